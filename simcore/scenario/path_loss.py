"""Schema: path loss.

Under TR 38.901 and TR 37.885 a carrier lies from 0.5 to 100 GHz, and under `rma` to 30 GHz. The
ranges of heights indoors, of `uma` and `umi` stations and under TR 37.885 are Edgelark's own. A
device has one height for all its links: by default that of the radio's path loss, or else that of
the direct one. The search for the best station is exact, but with a user's path loss and more than
10⁷ pairs of device and station, it takes the loss to grow with distance.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Annotated, NamedTuple

from edgelark.simcore import extension
from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.kernel.radio import air_to_ground, path_loss, tr37885, tr38901
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.spec import Keys, Spec, fault, models, one_of
from edgelark.simcore.scenario.values import Rule

DISTANCE = Rule(units.LENGTH, positive=True, varies=False)
SHADOWING_DISTANCE_M = 50.0  # over which shadowing decorrelates, where nothing else says


class Shadowing(NamedTuple):
    """What a scenario says of shadowing. None leaves it to the law."""

    deviation_db: float | None
    distance_m: float | None

    def or_none(self) -> tuple[float, float]:
        """Return it for a law that has no shadowing of its own."""
        return self.deviation_db or 0.0, self.distance_m or SHADOWING_DISTANCE_M


class Heights(NamedTuple):
    usual_m: float
    least_m: float
    most_m: float


ANY_HEIGHT = Heights(0.0, 0.0, math.inf)


class PathLossSpec(Spec):
    feature = "path loss"
    model: str

    def heights(self) -> tuple[Heights, Heights]:
        """Return those of stations and of devices."""
        return ANY_HEIGHT, ANY_HEIGHT

    @property
    def needs_high_station(self) -> bool:
        """Whether it was fitted to links with one end far above the other."""
        return False

    def carriers_hz(self) -> tuple[float, float] | None:
        """Return the range of carriers, if it needs one."""
        return 0.0, math.inf

    def make(self, carrier_hz: float, shadowing: Shadowing) -> path_loss.PathLoss:
        raise NotImplementedError


class LogDistance(PathLossSpec):
    model: str = "log_distance"
    """The loss grows with the logarithm of the distance."""
    reference_loss: Annotated[float, rules.SIGNED_DECIBELS]
    """The loss at `reference_distance`."""
    reference_distance: Annotated[float, DISTANCE]
    """The distance at which the loss is `reference_loss`."""
    exponent: Annotated[float, Rule(units.NUMBER, high=10.0, varies=False)]
    """The exponent n, at most 10: ten times the distance adds 10 n dB."""
    min_distance: Annotated[float, DISTANCE] = 1.0
    """A shorter distance counts as this one."""

    def carriers_hz(self) -> None:
        return None

    def make(self, carrier_hz: float, shadowing: Shadowing) -> path_loss.PathLoss:
        law = self.reference_loss, self.reference_distance, self.exponent, self.min_distance
        return path_loss.LogDistance(*law, *shadowing.or_none())

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "The loss grows with the logarithm of the distance."


class FreeSpace(PathLossSpec):
    model: str = "free_space"
    """The loss of free space at `carrier`."""
    min_distance: Annotated[float, DISTANCE] = 1.0
    """A shorter distance counts as this one."""

    def make(self, carrier_hz: float, shadowing: Shadowing) -> path_loss.PathLoss:
        metre_db = path_loss.free_space_db(carrier_hz)
        least_m = max(self.min_distance, 10 ** (-metre_db / 20))  # nearer, the loss would be a gain
        return path_loss.LogDistance(metre_db, 1.0, 2.0, least_m, *shadowing.or_none())

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "The loss is that of free space."


class AirToGround(PathLossSpec):
    model: str = "air_to_ground"
    """The loss between the ground and an aircraft, by the angle of elevation."""
    environment: Annotated[str, one_of(*air_to_ground.ENVIRONMENTS)]
    """Chooses the model's constants."""

    @property
    def needs_high_station(self) -> bool:
        return True

    def make(self, carrier_hz: float, shadowing: Shadowing) -> path_loss.PathLoss:
        return air_to_ground.AirToGround(carrier_hz, self.environment, *shadowing.or_none())

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "The loss is Al-Hourani's mean for a link from the air to the ground."


_STREET = Heights(1.5, 1.5, 22.5)
_OFFICE = Heights(3.0, 0.0, 10.0), Heights(1.0, 0.0, 10.0)
_HEIGHTS = {
    "uma": (Heights(25.0, 10.0, 50.0), _STREET),
    "umi": (Heights(10.0, 2.0, 25.0), _STREET),
    "rma": (Heights(35.0, 10.0, 150.0), Heights(1.5, 1.0, 10.0)),
    "inh_mixed": _OFFICE,
    "inh_open": _OFFICE,
}
_OUTDOORS = {"uma": tr38901.UrbanMacro, "umi": tr38901.UrbanMicro, "rma": tr38901.RuralMacro}
CLUTTER_KEYS = "clutter_density", "clutter_size", "clutter_height"
_CEILING_M = 25.0  # the highest hall for which the factory models hold
_SITES = {
    "uma": "urban macro cell (UMa)",
    "umi": "urban street canyon (UMi)",
    "rma": "rural macro cell (RMa)",
    "inh_mixed": "mixed office (InH)",
    "inh_open": "open office (InH)",
    "inf_sl": "factory with sparse clutter and low stations (InF-SL)",
    "inf_dl": "factory with dense clutter and low stations (InF-DL)",
    "inf_sh": "factory with sparse clutter and high stations (InF-SH)",
    "inf_dh": "factory with dense clutter and high stations (InF-DH)",
}
_SIGHTS = {
    "random": "Unless buildings decide it, line of sight is drawn for each link, and anew as an "
    "end moves.",
    "always": "Every link is in sight.",
    "never": "No link is in sight.",
}


class Sighted(PathLossSpec):
    """A law whose links are in sight or out of it, with shadowing of its own."""

    sight: Annotated[str, one_of(*_SIGHTS)] = "random"
    """Whether a link has line of sight: at `random` by its distance, `always` or `never`."""

    def _law(self, carrier_hz: float) -> path_loss.SightedLoss:
        raise NotImplementedError

    def make(self, carrier_hz: float, shadowing: Shadowing) -> path_loss.PathLoss:
        law = self._law(carrier_hz)
        if self.sight != "random":
            law.fix_sight(self.sight == "always")
        if (deviation_db := shadowing.deviation_db) is not None:
            law.shadow(deviation_db, deviation_db, deviation_db)
        if shadowing.distance_m:
            law.clear_m = law.blocked_m = shadowing.distance_m
        return law


class Tr38901(Sighted):
    model: str
    """The urban, rural and office scenarios of 3GPP TR 38.901."""

    @property
    def needs_high_station(self) -> bool:
        return self.model in _OUTDOORS

    def heights(self) -> tuple[Heights, Heights]:
        return _HEIGHTS[self.model]

    def carriers_hz(self) -> tuple[float, float]:
        return 0.5e9, 30e9 if self.model == "rma" else 100e9

    def _law(self, carrier_hz: float) -> tr38901.Tr38901:
        if self.model in _OUTDOORS:
            law: tr38901.Tr38901 = _OUTDOORS[self.model](carrier_hz)
            return law
        return tr38901.Office(carrier_hz, self.model == "inh_open")

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return (
            f"The loss is that of 3GPP TR 38.901 for the {_SITES[keys['model']]}, with no loss "
            f"through walls. {_SIGHTS[keys.get('sight', 'random')]} Its own shadowing and heights "
            "hold where the scenario gives none."
        )


class Factory(Tr38901):
    """The clutter's defaults are those of the report's calibration, table 7.8-7."""

    model: str
    """The factory halls of TR 38.901, with sparse or dense clutter and low or high stations."""
    clutter_density: Annotated[
        float | None, Rule(units.RATIO, high=0.99, positive=True, varies=False)
    ] = None
    """The share of the floor that clutter covers. Default: `20%` if sparse, `60%` if dense."""
    clutter_size: Annotated[float | None, Rule(units.LENGTH, 0.01, 1e3, varies=False)] = None
    """The typical width of the clutter. Default: `10 m` if sparse, `2 m` if dense."""
    clutter_height: Annotated[float | None, Rule(units.LENGTH, 0.1, 10.0, varies=False)] = None
    """The height of the clutter. Default: `2 m` if sparse, `6 m` if dense."""

    @property
    def dense(self) -> bool:
        return self.model in ("inf_dl", "inf_dh")

    @property
    def high(self) -> bool:
        return self.model in ("inf_sh", "inf_dh")

    @property
    def needs_high_station(self) -> bool:
        return self.high

    @property
    def clutter_m(self) -> float:
        return self.clutter_height or (6.0 if self.dense else 2.0)

    def faults(self) -> Iterator[Fault]:
        for key in filter(self.changed, CLUTTER_KEYS):
            if self.sight != "random":
                yield fault(key, f"has no effect with sight: {self.sight}. Remove it.")
            elif key == "clutter_height" and not self.high:
                yield fault(key, "has no effect with low stations. Remove it.")

    def heights(self) -> tuple[Heights, Heights]:
        if not self.high or self.sight != "random":
            return Heights(8.0 if self.high else 1.5, 0.0, _CEILING_M), Heights(
                1.5, 0.0, _CEILING_M
            )
        # The chance of sight takes stations to be above the clutter, and devices within it.
        return Heights(8.0, self.clutter_m, _CEILING_M), Heights(1.5, 0.0, self.clutter_m - 0.01)

    def _law(self, carrier_hz: float) -> tr38901.Tr38901:
        density = self.clutter_density or (0.6 if self.dense else 0.2)
        size_m = self.clutter_size or (2.0 if self.dense else 10.0)
        return tr38901.Factory(carrier_hz, self.dense, self.high, density, size_m, self.clutter_m)


class Vehicles(Sighted):
    """The usual heights are those of the report's roadside unit and passenger car."""

    model: str
    """The links between vehicles of 3GPP TR 37.885."""
    blocker_height: Annotated[float, Rule(units.LENGTH, high=10.0, varies=False)] = 1.6
    """The height of the vehicles that may block a link."""

    def faults(self) -> Iterator[Fault]:
        if self.changed("blocker_height") and self.sight != "random":
            yield fault("blocker_height", f"has no effect with sight: {self.sight}. Remove it.")

    def heights(self) -> tuple[Heights, Heights]:
        return Heights(5.0, 0.0, 10.0), Heights(1.6, 0.0, 10.0)

    def carriers_hz(self) -> tuple[float, float]:
        return 0.5e9, 100e9

    def _law(self, carrier_hz: float) -> tr37885.Vehicles:
        return tr37885.Vehicles(carrier_hz, self.model == "v2v_highway", self.blocker_height)

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        where = "on a highway" if keys["model"] == "v2v_highway" else "in town"
        sight = {
            "random": "Other vehicles block a link at random, and only the scenario's buildings, "
            "if it has any, put it on another street.",
            "always": _SIGHTS["always"],
            "never": "Every link is blocked by a building.",
        }[keys.get("sight", "random")]
        return f"The loss is that of 3GPP TR 37.885 for vehicles {where}. {sight}"


PATH_LOSS = models(
    {
        "log_distance": LogDistance,
        "free_space": FreeSpace,
        "air_to_ground": AirToGround,
        **dict.fromkeys(_HEIGHTS, Tr38901),
        **dict.fromkeys(("inf_sl", "inf_dl", "inf_sh", "inf_dh"), Factory),
        **dict.fromkeys(("v2v_urban", "v2v_highway"), Vehicles),
    },
    extension.PathLoss,
    lambda raw: "log_distance",
)
