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
    """The power of a rotary-wing aircraft, by its speed."""
    weight: Annotated[float, _positive(units.FORCE)] = 20.0
    """The aircraft's weight W."""
    air_density: Annotated[float, _positive(units.DENSITY)] = 1.225
    """The density ρ of the air."""
    disc_area: Annotated[float, _positive(units.AREA)] = 0.503
    """The area A that the rotor sweeps."""
    tip_speed: Annotated[float, _positive(units.SPEED)] = 120.0
    """The speed U of a blade's tip."""
    solidity: Annotated[float, Rule(units.RATIO, high=1.0, positive=True, varies=False)] = 0.05
    """The blades' share s of the rotor's disc."""
    profile_drag: Annotated[float, _COEFFICIENT] = 0.012
    """The blades' profile drag coefficient δ."""
    induced_correction: Annotated[float, _COEFFICIENT] = 0.1
    """The share k by which induced power exceeds the ideal."""
    fuselage_drag: Annotated[float, _COEFFICIENT] = 0.6
    """The fuselage drag ratio d₀."""
    induced_speed: Annotated[float | None, _positive(units.SPEED)] = None
    """The mean speed v₀ of the air through the rotor in hover. Default: √(W/2ρA), to three
    digits."""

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
