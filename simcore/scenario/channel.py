"""Schema: the channel, which is path loss, shadowing and fading."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, ClassVar

from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario.fading import FADING, Fading
from edgelark.simcore.scenario.path_loss import (
    ANY_HEIGHT,
    DISTANCE,
    PATH_LOSS,
    SHADOWING_DISTANCE_M,
    Heights,
    PathLossSpec,
)
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.spec import Spec, fault
from edgelark.simcore.scenario.values import Rule

SHADOWING = Rule(units.DECIBEL, high=30.0, varies=False)


class ChannelKeys(Spec):
    """The keys of a radio that describe its channel."""

    has_channel: ClassVar[bool] = True

    carrier: Annotated[float | None, Rule(units.FREQUENCY, 1e3, 1e13, varies=False)] = None
    """The carrier frequency, for the path losses that need one and for `fading.speed`."""
    path_loss: Annotated[PathLossSpec | Plugin, PATH_LOSS]
    """The mean loss by distance. One that names no model is `log_distance`."""
    shadowing: Annotated[float | None, SHADOWING] = None
    """The standard deviation of shadowing, at most 30 dB. Default: `0 dB`, or that of a 3GPP path
    loss."""
    shadowing_distance: Annotated[float | None, DISTANCE] = None
    """The distance over which shadowing decorrelates. Default: `50 m`, or that of a 3GPP path
    loss."""
    fading: Annotated[Fading, FADING] = None
    """The fast changes of a link's gain."""

    def heights(self, of_stations: bool) -> Heights:
        if not isinstance(self.path_loss, PathLossSpec):
            return ANY_HEIGHT
        return self.path_loss.heights()[0 if of_stations else 1]

    @property
    def uses_carrier(self) -> bool:
        by_loss = isinstance(self.path_loss, PathLossSpec) and self.path_loss.carriers_hz()
        return bool(by_loss) or getattr(self.fading, "speed", None) is not None

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        yield from self.carrier_faults()

    def channel_warnings(self) -> Iterator[str]:
        if self.shadowing_distance not in (None, SHADOWING_DISTANCE_M):
            has_own = hasattr(self.path_loss, "sight")  # as the models of TR 38.901 have
            if self.shadowing == 0 or (self.shadowing is None and not has_own):
                yield "shadowing_distance has no effect without shadowing."

    def carrier_faults(self) -> Iterator[Fault]:
        law = self.path_loss
        range_hz = law.carriers_hz() if isinstance(law, PathLossSpec) else None
        if self.carrier is None:
            if self.uses_carrier:
                user = law.model if range_hz else "fading.speed"
                yield fault("carrier", f'is missing, and {user} needs it. Give one, as "3.5 GHz".')
        elif range_hz and not range_hz[0] <= self.carrier <= range_hz[1]:
            yield fault(
                "carrier",
                f"is {self.carrier / 1e9:g} GHz, but {law.model} holds from {range_hz[0] / 1e9:g} "
                f"to {range_hz[1] / 1e9:g} GHz. Change it, or the path loss.",
            )
