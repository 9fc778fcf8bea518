"""Schema: the radio."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import field_validator

from edgelark.simcore import limits
from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.kernel.events.clock import Clock
from edgelark.simcore.kernel.radio import aloha, medium, shared
from edgelark.simcore.scenario import links, rules
from edgelark.simcore.scenario.channel import ChannelKeys
from edgelark.simcore.scenario.downlink import DOWNLINK, OfdmaDownlink
from edgelark.simcore.scenario.dynamics import Handover, Loss
from edgelark.simcore.scenario.nodes import Transmitter
from edgelark.simcore.scenario.spec import Keys, Spec, fault, models, one_of
from edgelark.simcore.scenario.station_transmitter import StationTransmitter
from edgelark.simcore.scenario.values import Rule

_S = TypeVar("_S", bound=Spec)
_SHARING: dict[str, Callable[[Clock, medium.Scheduler, float], medium.Medium]] = {
    "equal": shared.EqualSharing,
    "sqrt_battery": shared.SquareRootSharing,
    "serial": shared.SerialSharing,
    "aloha": aloha.Aloha,
}
_SCHEDULERS = {
    "fcfs": "Transfers get the subcarriers that they ask for, first come, first served.",
    "even": "Each station divides its subcarriers evenly among its transfers.",
    "agent": "The agent grants the subcarriers.",
}


def _with_default(spec: _S, key: str, value: object) -> _S:
    """The key does not count as written by this, so that an override chooses anew."""
    return spec.model_construct(set(spec.model_fields_set), **(vars(spec) | {key: value}))


class ReachKeys(Spec):
    """How far a radio's links go, and whether a signal takes time."""

    model: str
    range: Annotated[
        float | None, Rule(units.LENGTH, positive=True, unlimited=True, varies=False)
    ] = None
    min_elevation: Annotated[float | None, Rule(units.ANGLE, high=90.0, varies=False)] = None
    propagation: Annotated[str, one_of("auto", "true", "false")] = "auto"

    @property
    def is_limited(self) -> bool:
        return math.isfinite(self.range or math.inf) or self.min_elevation is not None

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        data = super().plain(resolved)
        if not self.changed("propagation"):
            data.pop("propagation", None)
        return data


class _Radio(ReachKeys):
    downlink_rate: Annotated[float, rules.LINK_RATE] = math.inf
    downlink: Annotated[OfdmaDownlink | links.SharedDownlink | None, DOWNLINK] = None
    scheduler: Annotated[str, one_of(*_SCHEDULERS)] = "fcfs"
    handover: Handover | None = None
    loss: Loss | None = None

    @property
    def collides(self) -> bool:
        return False

    @property
    def loses_by_itself(self) -> bool:
        """Whether attempts get lost without any probability of loss."""
        return self.collides

    @property
    def loses_on_downlink(self) -> bool:
        """Whether a downlink takes over this radio's `loss`, and loses attempts."""
        down = self.ofdma_downlink()
        if down is None or "loss" in down.model_fields_set:
            return False
        return down.loses_by_itself or bool(down.loss and down.loss.probability)

    def scheduled_for(self, transmitters: Iterable[Transmitter]) -> Self:
        """Return it with the scheduler that is the default for a scenario's transmitters."""
        return self

    def downlink_scheduled_for(self, transmitters: Iterable[StationTransmitter]) -> Self:
        """Return it with its downlink's scheduler: as written, or else by the uplink's rule."""
        downlink = self.downlink
        if not isinstance(downlink, OfdmaDownlink) or "scheduler" in downlink.model_fields_set:
            return self
        scheduler = "fcfs" if any(each.subcarriers for each in transmitters) else "even"
        if self.model == "ofdma" and "scheduler" in self.model_fields_set:
            scheduler = self.scheduler
        return _with_default(self, "downlink", _with_default(downlink, "scheduler", scheduler))

    def ofdma_downlink(self) -> OfdmaRadio | None:
        """Return an OFDMA downlink as a radio, with the uplink's keys where it has none."""
        if not isinstance(downlink := self.downlink, OfdmaDownlink):
            return None
        shared = OfdmaDownlink.model_fields.keys() - {"model", "scheduler"}
        inherited = {key: value for key, value in vars(self).items() if key in shared}
        own = {key: getattr(downlink, key) for key in downlink.model_fields_set}
        keys = inherited | own | {"scheduler": downlink.scheduler}
        return OfdmaRadio.model_construct(set(own), **keys)

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        data = super().plain(resolved)
        if "downlink_rate" not in self.model_fields_set:  # written, it says that this is meant
            data.pop("downlink_rate", None)
        return data

    def faults(self) -> Iterator[Fault]:
        if self.model != "ofdma" and self.scheduler == "even":
            yield fault("scheduler", "is even, which divides subcarriers. Use ofdma, or remove it.")
        if self.downlink and self.changed("downlink_rate"):
            yield fault("downlink", "takes the place of downlink_rate. Remove one of them.")
        if self.model != "ofdma" and self.handover and self.handover.margin:
            yield fault("handover.margin", "is in decibels, which only ofdma has. Remove it.")


class FixedRadio(_Radio):
    model: str = "fixed"
    rate: Annotated[float, rules.LINK_RATE]

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        if self.scheduler == "agent":
            yield fault("scheduler", "has nothing to divide under fixed. Use shared or ofdma.")

    def make(self, clock: Clock, scheduler: medium.Scheduler) -> medium.Medium:
        return medium.fixed(clock, self.rate)

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "Each link has a fixed rate to itself, whatever the distance or the load."


class SharedRadio(_Radio):
    model: str = "shared"
    rate: Annotated[float, Rule(units.DATA_RATE, positive=True, varies=False)]
    sharing: Annotated[str, one_of(*_SHARING)] = "equal"

    @property
    def collides(self) -> bool:
        return self.sharing == "aloha"

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        if self.scheduler == "agent" and self.changed("sharing"):
            yield fault("sharing", "has no effect when an agent schedules. Remove one of them.")

    def make(self, clock: Clock, scheduler: medium.Scheduler) -> medium.Medium:
        return _SHARING[self.sharing](clock, scheduler, self.rate)

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        if keys.get("sharing") == "aloha":
            return (
                "ALOHA. Each attempt starts at once at the whole rate, and those that overlap at a "
                "station are all lost. There is no carrier sensing or capture."
            )
        return "Each station divides a fixed rate among its transfers, whatever the distance."


class OfdmaRadio(ChannelKeys, _Radio):
    model: str = "ofdma"
    subcarriers: Annotated[
        float,
        Rule(units.NUMBER, 1, limits.SUBCARRIERS, integer=True, unlimited=True, varies=False),
    ]
    subcarrier_bandwidth: Annotated[float, Rule(units.FREQUENCY, positive=True, varies=False)]
    noise: str
    interference: Annotated[str, one_of("none", "co_channel")] = "none"
    pick: Annotated[str, one_of("random", "lowest")] = "random"
    link: Annotated[links.Link, links.LINK] = None
    access: Annotated[links.NomaAccess | None, links.ACCESS] = None

    @property
    def loses_by_itself(self) -> bool:
        return isinstance(self.link, links.ShortPacketLink)

    @property
    def can_pick(self) -> bool:
        """Whether it matters which subcarriers a station picks, and it can draw them."""
        is_finite = math.isfinite(self.subcarriers)
        return self.interference == "co_channel" and is_finite and self.scheduler != "agent"

    def scheduled_for(self, transmitters: Iterable[Transmitter]) -> Self:
        written = self.model_fields_set
        if "scheduler" in written or math.isinf(self.subcarriers):
            return self
        scheduler = "fcfs" if any(each.writes_subcarriers for each in transmitters) else "even"
        return _with_default(self, "scheduler", scheduler)

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        data = super().plain(resolved)
        if not (self.can_pick or "pick" in self.model_fields_set):
            data.pop("pick", None)
        return data

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        if self.scheduler == "even" and math.isinf(self.subcarriers):
            yield fault("scheduler", "cannot divide unlimited subcarriers. Give their number.")
        if "pick" in self.model_fields_set:
            if self.interference != "co_channel":
                yield fault("pick", 'has no effect without "interference: co_channel". Remove it.')
            elif self.pick == "random" and not self.can_pick:
                yield fault("pick", "needs a finite band and a built-in scheduler. Remove it.")

    @field_validator("noise")
    @classmethod
    def _check_noise(cls, text: str) -> str:
        links.noise_rule(text).number(text)
        return text

    @property
    def noise_w(self) -> float:
        """The noise on one subcarrier, whether it was given as that or as a density."""
        rule = links.noise_rule(self.noise)
        per_hz = rule.dimension is units.NOISE_DENSITY
        return rule.number(self.noise) * (self.subcarrier_bandwidth if per_hz else 1)

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        text = f"OFDMA. {_SCHEDULERS[keys.get('scheduler', 'fcfs')]}"
        if keys.get("pick") == "random":
            text += " They are drawn at random."
        text += " A transfer spreads its power evenly."
        if "link" not in keys:
            text += " It runs at the Shannon capacity of its subcarriers, with no coding overhead."
        if not isinstance(keys.get("fading"), Mapping):
            text += " There is no fading."
        return text


Radio = FixedRadio | SharedRadio | OfdmaRadio
RADIO = models({"ofdma": OfdmaRadio, "fixed": FixedRadio, "shared": SharedRadio})
