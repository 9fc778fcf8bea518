"""Schema: link models, access schemes and the shared downlink."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator

from edgelark.simcore import extension
from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.kernel.radio import attenuated, cqi, link_model, short_packet, users_link
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.spec import Keys, Many, Spec, fault, models, one_of, refuse, spelling
from edgelark.simcore.scenario.values import Rule


def noise_rule(text: str) -> Rule:
    return Rule(units.NOISE_DENSITY if "hz" in text.lower() else units.POWER, positive=True)


def _checked_noise(text: str) -> str:
    noise_rule(text).number(text)
    return text


NOISE = AfterValidator(_checked_noise)


class AttenuatedLink(Spec):
    feature = "link models other than Shannon's"
    model: str = "attenuated"
    """The rate is a share of Shannon's, between a floor and a ceiling."""
    factor: Annotated[float, Rule(units.RATIO, high=1.0, positive=True, varies=False)] = 0.4
    """The share of the Shannon rate that the link reaches."""
    max_efficiency: Annotated[
        float, Rule(units.NUMBER, positive=True, unlimited=True, varies=False)
    ] = 2.0
    """The highest spectral efficiency, in bit/s/Hz."""
    min_sinr: Annotated[float, rules.SIGNED_DECIBELS] = -10.0
    """The SINR below which the link carries nothing."""

    def make(self) -> link_model.LinkModel:
        return attenuated.Attenuated(self.factor, self.max_efficiency, 10 ** (self.min_sinr / 10))

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "A link has a share of the Shannon capacity, from a least SINR up to a limit."


class CqiLink(Spec):
    feature = "link models other than Shannon's"
    model: str = "cqi"
    """The rate is that of the highest CQI whose threshold the SINR reaches."""
    table: Annotated[int, Rule(units.NUMBER, 1, 2, integer=True, varies=False)] = 1
    """The CQI table of TS 38.214: 1 goes to 64-QAM, and 2 to 256-QAM."""
    thresholds: Annotated[
        tuple[float, ...] | None, Many(units.DECIBEL, -300.0, 300.0, varies=False)
    ] = None
    """The SINR that each of the 15 CQIs needs. Default: Shannon's, with a gap of 7.43 dB."""

    def faults(self) -> Iterator[Fault]:
        if (given := self.thresholds) is None:
            return
        if len(given) != cqi.LEVELS:
            yield fault("thresholds", f"has {len(given)} values. Give one for each CQI, 1 to 15.")
        elif any(low > high for low, high in pairwise(given)):
            yield fault("thresholds", "must rise from CQI 1 to CQI 15.")

    def make(self) -> link_model.LinkModel:
        return cqi.Cqi(self.table, [10 ** (each / 10) for each in self.thresholds or ()])

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "A subcarrier has the efficiency of its CQI (TS 38.214), which follows the SINR."


class ShortPacketLink(Spec):
    feature = "link models other than Shannon's"
    model: str = "short_packet"
    """The rate is that of a code of finite length."""
    blocklength: Annotated[int, Rule(units.NUMBER, 1, 1e9, integer=True, varies=False)]
    """The length of a codeword, in complex channel uses."""
    error: Annotated[float, Rule(units.RATIO, high=0.5, positive=True, varies=False)]
    """The chance that one codeword is wrong, which loses its attempt."""

    def make(self) -> link_model.LinkModel:
        return short_packet.ShortPacket(float(self.blocklength), self.error)

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "A link has the finite-blocklength rate of its subcarriers."


Link = AttenuatedLink | CqiLink | ShortPacketLink | Plugin | None
LINK = models(
    {
        "shannon": None,
        "attenuated": AttenuatedLink,
        "cqi": CqiLink,
        "short_packet": ShortPacketLink,
    },
    extension.LinkModel,
)


def make_link_model(spec: Link) -> link_model.LinkModel:
    if isinstance(spec, Plugin):
        return users_link.UsersLink(spec.make())
    return spec.make() if spec else link_model.Shannon()


def loses_attempts(spec: Link) -> bool:
    if isinstance(spec, Plugin):
        return extension.gives_errors(spec.make())
    return isinstance(spec, ShortPacketLink)


class NomaAccess(Spec):
    model: str = "noma"
    """Several transfers share each subcarrier."""
    users: Annotated[int, Rule(units.NUMBER, 1, 1000, integer=True, varies=False)] = 2
    """How many transfers may share a subcarrier."""
    cancel: bool = True
    """Whether the station cancels the signals that it has decoded. If not, they all interfere."""

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        data = super().plain(resolved)
        if self.cancel:
            data.pop("cancel", None)
        return data

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        if keys.get("cancel") is False:
            return "Transfers share subcarriers, and each hears the others there as noise."
        return "Transfers share subcarriers by NOMA, with perfect cancellation, strongest first."


ACCESS = models({"orthogonal": None, "noma": NomaAccess})


def with_flat_scheduler(radio: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """Read `scheduler: {model: name, average: n}` as the two keys `scheduler` and `average`."""
    key = spelling("scheduler", radio)
    if not isinstance(radio.get(key), Mapping):
        return radio
    options = dict(radio[key])
    name = options.pop(spelling("model", options), None)
    if name is None:
        refuse([Fault((key,), 'needs a "model", such as proportional_fair.')])
    average = spelling("average", options)
    others = [str(each) for each in options if each != average]
    refuse(
        Fault((key, each), "is not a key. A scheduler has model and average.") for each in others
    )
    if options and spelling("average", radio) in radio:
        refuse([Fault((key, average), "is given twice. Keep one.")])
    return {**radio, **options, key: name}


class SharedDownlink(Spec):
    shorthand = "rate"
    rate: Annotated[float, Rule(units.DATA_RATE, positive=True, varies=False)]
    """The rate that each station divides among its results and downloads."""
    sharing: Annotated[str, one_of("equal", "serial")] = "equal"
    """Whether they get `equal` shares of it, or take it in turn under `serial`."""

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return "Each station's downloads share one rate, whatever the distance."
