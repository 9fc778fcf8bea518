"""Schema: the models of a radio, and their table."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Annotated, Any, Self

from edgelark.simcore import limits
from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.kernel.events.clock import Clock
from edgelark.simcore.kernel.radio import aloha, medium, shared
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.radio.codewords import Code
from edgelark.simcore.kernel.radio.even import Even
from edgelark.simcore.kernel.radio.fair import STEADY_BLOCK_NS, Fair
from edgelark.simcore.kernel.radio.mean_rates import MeanRates
from edgelark.simcore.kernel.radio.noma import Noma
from edgelark.simcore.kernel.radio.ofdma import Ofdma
from edgelark.simcore.kernel.radio.picking import RandomPick
from edgelark.simcore.scenario import links, rules
from edgelark.simcore.scenario.band import interference_warnings, make_band
from edgelark.simcore.scenario.channel import ChannelKeys
from edgelark.simcore.scenario.fair import FAIR, FairKeys
from edgelark.simcore.scenario.medium import MODELS, Media, Radio, Setting
from edgelark.simcore.scenario.nodes import OFDMA_ONLY
from edgelark.simcore.scenario.nr import NrRadio
from edgelark.simcore.scenario.spec import Keys, fault, models, one_of
from edgelark.simcore.scenario.values import Rule

_SHARING: dict[str, Callable[[Clock, medium.Scheduler, float], medium.Medium]] = {
    "equal": shared.EqualSharing,
    "sqrt_battery": shared.SquareRootSharing,
    "serial": shared.SerialSharing,
    "aloha": aloha.Aloha,
}
_SCHEDULERS = {
    "fcfs": "Transfers get the subcarriers that they ask for, first come, first served.",
    "even": "Each station divides its subcarriers evenly among its transfers.",
    FAIR: "In each block, a subcarrier goes to the best rate against the device's mean rate.",
    "agent": "The agent grants the subcarriers.",
}


class FixedRadio(Radio):
    transmitter_keys = ("rate",)
    can_be_downlink = False  # that is written as downlink_rate

    model: str = "fixed"
    """Each upload has a rate to itself."""
    rate: Annotated[float, rules.LINK_RATE]
    """The rate of each upload."""

    def make(self, setting: Setting) -> Media:
        return Media(partial(medium.fixed, setting.context.clock, self.rate))

    @classmethod
    def direct_sentence(cls, keys: Keys) -> str:
        return "Each link between two devices has a fixed rate to itself."

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "Each link has a fixed rate to itself, whatever the distance or the load."


class SharedRadio(Radio):
    schedulers = ("fcfs", "agent")
    can_be_downlink = False  # that is written without a model

    model: str = "shared"
    """Each station divides one rate among its uploads."""
    rate: Annotated[float, Rule(units.DATA_RATE, positive=True, varies=False)]
    """The rate that each station divides."""
    sharing: Annotated[str, one_of(*_SHARING)] = "equal"
    """How it is divided: in `equal` shares, in turn under `serial`, by contention under `aloha`, or
    under `sqrt_battery` in proportion to √(power × size / charge)."""

    @property
    def collides(self) -> bool:
        return self.sharing == "aloha"

    @property
    def weighs_power(self) -> bool:
        return self.sharing == "sqrt_battery"

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        if self.scheduler == "agent" and self.changed("sharing"):
            yield fault("sharing", "has no effect when an agent schedules. Remove one of them.")

    def make(self, setting: Setting) -> Media:
        scheme = _SHARING[self.sharing]
        return Media(partial(scheme, setting.context.clock, medium.Scheduler(), self.rate))

    @classmethod
    def direct_sentence(cls, keys: Keys) -> str:
        return "The transfers to one device share a fixed rate."

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        if keys.get("sharing") == "aloha":
            return (
                "ALOHA. Each attempt starts at once at the whole rate, and those that overlap at a "
                "station are all lost. There is no carrier sensing or capture."
            )
        return "Each station divides a fixed rate among its transfers, whatever the distance."


class OfdmaRadio(ChannelKeys, FairKeys):
    schedulers = tuple(_SCHEDULERS)
    transmitter_keys = OFDMA_ONLY

    model: str = "ofdma"
    """Transfers get subcarriers, and their rate follows from the SINR."""
    subcarriers: Annotated[
        float,
        Rule(units.NUMBER, 1, limits.SUBCARRIERS, integer=True, unlimited=True, varies=False),
    ]
    """The number of subcarriers that each station has."""
    subcarrier_bandwidth: Annotated[float, Rule(units.FREQUENCY, positive=True, varies=False)]
    """The width of one subcarrier."""
    noise: Annotated[str, links.NOISE]
    """A density such as `-174 dBm/Hz`, or a power for each subcarrier. Add any noise figure to
    it."""
    interference: Annotated[str, one_of("none", "co_channel")] = "none"
    """`co_channel` puts all stations on one band."""
    pick: Annotated[str, one_of("random", "lowest")] = "random"
    """Which free subcarriers a transfer gets under `co_channel`."""
    link: Annotated[links.Link, links.LINK] = None
    """How the SINR gives the rate. Default: `shannon`."""
    access: Annotated[links.NomaAccess | None, links.ACCESS] = None
    """Whether each subcarrier carries one transfer, which is `orthogonal`, or several. Default:
    `orthogonal`."""

    @property
    def most_subcarriers(self) -> float:
        return self.subcarriers

    @property
    def loses_by_itself(self) -> bool:
        return links.loses_attempts(self.link)

    @property
    def can_pick(self) -> bool:
        """Whether it matters which subcarriers a station picks, and it can draw them."""
        is_finite = math.isfinite(self.subcarriers)
        return (
            self.interference == "co_channel" and is_finite and self.scheduler in ("fcfs", "even")
        )

    @classmethod
    def usual_scheduler(cls, asks_subcarriers: bool) -> str:
        return "fcfs" if asks_subcarriers else "even"

    def scheduled(self, asks_subcarriers: bool) -> Self:
        return self if math.isinf(self.subcarriers) else super().scheduled(asks_subcarriers)

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        data = super().plain(resolved)
        if not (self.can_pick or "pick" in self.model_fields_set):
            data.pop("pick", None)
        return data

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        if self.scheduler in ("even", FAIR) and math.isinf(self.subcarriers):
            yield fault("scheduler", "cannot divide unlimited subcarriers. Give their number.")
        if self.access and self.is_fair:
            message = f"cannot be noma under {FAIR}, which gives a subcarrier to one transfer."
            yield fault("access", f"{message} Remove one of them.")
        elif self.access and math.isinf(self.subcarriers) and self.scheduler != "agent":
            yield fault("access", "has no effect, since free subcarriers never run out.")
        if "pick" in self.model_fields_set:
            if self.interference != "co_channel":
                yield fault("pick", 'has no effect without "interference: co_channel". Remove it.')
            elif self.is_fair:
                yield fault("pick", f"has no effect, since {FAIR} picks by rate. Remove it.")
            elif self.pick == "random" and not self.can_pick:
                yield fault("pick", "needs a finite band and a built-in scheduler. Remove it.")

    def downlink_faults(self) -> Iterator[Fault]:
        if math.isinf(self.subcarriers):
            whose = "" if "subcarriers" in self.model_fields_set else "the uplink's "
            yield fault("subcarriers", f"cannot be {whose}unlimited ones. Give their number.")
        elif self.access:
            yield fault("access", 'cannot be noma on the downlink. Give it "access: orthogonal".')

    def warnings(self, stations: int) -> Iterator[str]:
        yield from interference_warnings(self, stations)
        if self.access and self.access.users == 1:
            yield "access has no effect with users: 1, since no subcarrier is shared."
        yield from self.channel_warnings()

    def make(self, setting: Setting) -> Media:
        band, code = self._band(setting), None
        if isinstance(self.link, links.ShortPacketLink):
            code = Code(self.link.blocklength / self.subcarrier_bandwidth, self.link.error)
        scheduler, users = medium.Scheduler(), self.access.users if self.access else 1
        if self.is_fair:
            fading = band.channel.fading
            means = MeanRates(self.average, fading.block_ns if fading else STEADY_BLOCK_NS)
            return Media(partial(Fair, band, scheduler, means), band, code, int(self.subcarriers))
        if band.is_even:  # a transfer asks for all that it can get
            return Media(partial(Even, band, scheduler, users), band, code, int(self.subcarriers))
        if self.access:
            return Media(partial(Noma, band, scheduler, users), band, code)
        return Media(partial(Ofdma, band, scheduler), band, code)

    def _band(self, setting: Setting) -> Band:
        pick = RandomPick() if self.can_pick and self.pick == "random" else None
        link_model = links.make_link_model(self.link)
        band = make_band(self, setting, link_model, self.access is not None, pick)
        band.is_even = self.scheduler in ("even", FAIR)
        if self.access and band.cancellation:
            band.cancellation.cancels = self.access.cancel
        down = self.downlink
        downlink_bps = down.rate if isinstance(down, links.SharedDownlink) else self.downlink_rate
        if math.isfinite(downlink_bps):
            band.channel.expect_downlink(downlink_bps, self.noise_w / self.subcarrier_bandwidth)
        return band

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

    @classmethod
    def direct_sentence(cls, keys: Keys) -> str:
        if "band" in keys:
            return "They use the uplink's subcarriers, so each disturbs the other."
        return "OFDMA on a band of their own, which each receiver divides."

    @classmethod
    def downlink_sentence(cls) -> str:
        return "The downlink is OFDMA on a band of its own, and fades independently."


BandRadio = OfdmaRadio | NrRadio  # those under which power and subcarriers buy rate


def downlink_of(radio: Radio) -> Radio:
    """Return a radio's downlink as a radio, however it is written."""
    if named := radio.downlink_radio():
        return named
    if isinstance(down := radio.downlink, links.SharedDownlink):
        return SharedRadio.model_construct(rate=down.rate, sharing=down.sharing)
    return FixedRadio.model_construct(rate=radio.downlink_rate)


MODELS.update(ofdma=OfdmaRadio, fixed=FixedRadio, shared=SharedRadio, nr=NrRadio)
RADIO = models(MODELS)
