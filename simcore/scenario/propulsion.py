"""Schema: the power that it takes to move."""

from __future__ import annotations

import math
from typing import Annotated

from edgelark.simcore.inputs import units
from edgelark.simcore.kernel.mobility import propulsion, rotary_wing
from edgelark.simcore.scenario.spec import Spec, models
from edgelark.simcore.scenario.values import Rule

_COEFFICIENT = Rule(units.NUMBER, high=10.0, varies=False)


def _positive(dimension: units.Dimension) -> Rule:
    return Rule(dimension, 1e-6, 1e6, varies=False)


class RotaryWing(Spec):
    feature = "propulsion"
    model: str = "rotary_wing"
    weight: Annotated[float, _positive(units.FORCE)] = 20.0
    air_density: Annotated[float, _positive(units.DENSITY)] = 1.225
    disc_area: Annotated[float, _positive(units.AREA)] = 0.503
    tip_speed: Annotated[float, _positive(units.SPEED)] = 120.0
    solidity: Annotated[float, Rule(units.RATIO, high=1.0, positive=True, varies=False)] = 0.05
    profile_drag: Annotated[float, _COEFFICIENT] = 0.012
    induced_correction: Annotated[float, _COEFFICIENT] = 0.1
    fuselage_drag: Annotated[float, _COEFFICIENT] = 0.6
    induced_speed: Annotated[float | None, _positive(units.SPEED)] = None

    def make(self) -> propulsion.Airframe:
        # v₀ = √(W / 2ρA), to the three digits of the usual 4.03 m/s.
        hover_m_s = float(f"{math.sqrt(self.weight / (2 * self.air_density * self.disc_area)):.3g}")
        return rotary_wing.RotaryWing(
            self.weight,
            self.air_density,
            self.disc_area,
            self.tip_speed,
            self.solidity,
            self.profile_drag,
            self.induced_correction,
            self.fuselage_drag,
            self.induced_speed or hover_m_s,
        )


Propulsion = RotaryWing
PROPULSION = models({"rotary_wing": RotaryWing, "none": None})
