"""Schema: the radio `nr`, a 5G cell that is scheduled slot by slot.

These are the details that docs/guides/cell.md leaves out. A device asks at the end of the first S
or U of five slots. The 3 dB that an uplink grant keeps are those after combining antennas. Under
`co_channel`, cells' slots are in step, and each starts at a random group. The interference in a
channel report is the band's mean at the device's last block. The outer loop moves by 0.5 dB times
the target less the outcome of each first transmission, within ±10 dB. A link class's `error`
replaces the curves and combining. Under an agent's scheduler, the downlink stays proportionally
fair. A transfer that changes cell or is interrupted keeps what has been decoded, with the sent
share of a block that is cut short, and asks anew.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Annotated, Any, Self

from pydantic import PlainValidator, model_validator

from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.kernel.radio.nr.carrier import Carrier, Rules, group_sizes
from edgelark.simcore.kernel.radio.nr.coding import SUBCARRIERS, Coding, elements_in
from edgelark.simcore.kernel.radio.nr.estimates import EstimatedCell
from edgelark.simcore.kernel.radio.nr.frame import FDD, Frame
from edgelark.simcore.kernel.radio.nr.outlook import Outlook
from edgelark.simcore.scenario import links
from edgelark.simcore.scenario.band import interference_warnings, make_band
from edgelark.simcore.scenario.channel import ChannelKeys
from edgelark.simcore.scenario.fair import FAIR, FairKeys
from edgelark.simcore.scenario.medium import Media, Radio, Setting
from edgelark.simcore.scenario.plugins import Plugin, bare
from edgelark.simcore.scenario.spec import Keys, Spec, fault, is_given, is_users, one_of, spelling
from edgelark.simcore.scenario.values import Rule

# Resource blocks, by the spacing in kHz and the bandwidth in MHz: TS 38.101, Table 5.3.2-1.
_BELOW_FR2 = {
    15: {5: 25, 10: 52, 15: 79, 20: 106, 25: 133, 30: 160, 40: 216, 50: 270},
    30: {5: 11, 10: 24, 15: 38, 20: 51, 25: 65, 30: 78, 40: 106, 50: 133, 60: 162}
    | {70: 189, 80: 217, 90: 245, 100: 273},
    60: {10: 11, 15: 18, 20: 24, 25: 31, 30: 38, 40: 51, 50: 65, 60: 79, 70: 93}
    | {80: 107, 90: 121, 100: 135},
}
_IN_FR2 = {60: {50: 66, 100: 132, 200: 264}, 120: {50: 32, 100: 66, 200: 132, 400: 264}}
_FR2_FROM_HZ = 24e9
_SLOT_S_HZ = 15.0  # a slot's length times the spacing
_LONGEST_PATTERN = 160  # slots, which is 20 ms at the widest spacing
_USUAL_SPACING_HZ = 30e3
_FREQUENCY = Rule(units.FREQUENCY, positive=True, varies=False)
_OF_THE_FRAME = ("spacing", "pattern", "grant")


def _pattern(raw: object) -> str:
    text = str(raw).strip().upper()
    if text.lower() == FDD:
        return FDD
    if set(text) - set("DSU") or not ("U" in text and text.strip("U")):
        raise ValueError(
            f'is "{raw}". Give fdd, or a D, S or U for each slot, with both directions, as DDDSU.'
        )
    if len(text) > _LONGEST_PATTERN:
        raise ValueError(f"has {len(text)} slots, and {_LONGEST_PATTERN} are the most.")
    return text


def _written(name: str, raw: Any) -> Any:
    return raw.get(spelling(name, raw)) if isinstance(raw, Mapping) else None


def _lacks_block(radio: Any) -> bool:
    """Say whether a radio or downlink, as written, is `nr` with a fading but no coherence time."""
    fading = _written("fading", radio)
    if not isinstance(fading, Mapping | str) or bare(_written("model", radio) or "") != "nr":
        return False
    keys = _as_keys(fading)
    model = _written("model", keys) or "file"
    return not (is_given("coherence_time", keys) or is_users(model) or bare(model) == "none")


def _as_keys(fading: Any) -> dict[Any, Any]:
    return dict(fading) if isinstance(fading, Mapping) else {"model": fading}


def _with_slot_as_block(radio: Mapping[Any, Any], spacing: Any) -> dict[Any, Any]:
    """Return a radio or downlink as written, with the slot as its fading's coherence time."""
    try:
        slot_s = _SLOT_S_HZ / (_USUAL_SPACING_HZ if spacing is None else _FREQUENCY.number(spacing))
    except ValueError:  # which the key itself reports
        slot_s = 1.0
    keys = _as_keys(_written("fading", radio))
    keys[spelling("coherence_time", keys)] = f"{slot_s * 1e3:g} ms"
    return {**radio, spelling("fading", radio): keys}


class Harq(Spec):
    transmissions: Annotated[int, Rule(units.NUMBER, 1, 16, integer=True, varies=False)] = 4
    """The most transmissions of one block."""
    target: Annotated[float, Rule(units.RATIO, 1e-9, 0.5, varies=False)] = 0.1
    """The share of first transmissions that may fail."""


class NrRadio(ChannelKeys, FairKeys):
    feature = "a 5G cell"
    schedulers = (FAIR, "even", "agent")
    transmitter_keys = ("subcarriers", "min_power")
    can_be_direct = False
    needs_same_uplink = True
    usual_station_w = 20.0

    model: str = "nr"
    """A 5G cell, with slots, grants and retransmissions."""
    carrier: Annotated[float, Rule(units.FREQUENCY, 1e3, 1e13, varies=False)] = 3.5e9
    """The carrier frequency. From 24 GHz on, the bandwidths and spacings are those of FR2."""
    bandwidth: Annotated[float, _FREQUENCY] = 20e6
    """The channel's bandwidth. With `spacing`, it gives the resource blocks of TS 38.101."""
    spacing: Annotated[float, _FREQUENCY] = _USUAL_SPACING_HZ
    """The subcarrier spacing, which gives the length of a slot."""
    pattern: Annotated[str, PlainValidator(_pattern)] = "DDDSU"
    """A D, S or U for each slot, or `fdd`, under which each direction has the whole bandwidth."""
    grant: Annotated[str, one_of("request", "configured")] = "request"
    """Whether a device must `request` a grant, or has a `configured` one and need not ask."""
    harq: Harq = Harq.model_construct()
    """The rules of resending."""
    scheduler: Annotated[str, one_of(*schedulers)] = FAIR
    """Who divides each slot's resource blocks."""
    noise: Annotated[str, links.NOISE] = "-169 dBm/Hz"
    """The noise density, with the noise figure."""
    interference: Annotated[str, one_of("none", "co_channel")] = "none"
    """`co_channel` puts all cells on one band, with their slots in step."""
    link: Annotated[links.Link, links.LINK] = None
    """A link model of your own, whose `error` takes the place of the curves and of combining."""

    @model_validator(mode="wrap")
    @classmethod
    def _default_blocks(cls, raw: Any, handler: Callable[[Any], Self]) -> Self:
        """A fading block is a slot. That does not count as written, so it follows an override."""
        spacing, downlink = _written("spacing", raw), _written("downlink", raw)
        if lacks_up := _lacks_block(raw):
            raw = _with_slot_as_block(raw, spacing)
        if lacks_down := _lacks_block(downlink):
            raw = {**raw, spelling("downlink", raw): _with_slot_as_block(downlink, spacing)}
        radio = handler(raw)
        defaulted: list[Any] = [radio] * lacks_up + [radio.downlink] * lacks_down
        for each in defaulted:
            each.fading.model_fields_set.discard("coherence_time")
        return radio

    @property
    def uses_carrier(self) -> bool:
        return True

    @property
    def _by_spacing(self) -> dict[int, dict[int, int]]:
        return _IN_FR2 if self.carrier >= _FR2_FROM_HZ else _BELOW_FR2

    @property
    def resource_blocks(self) -> int:
        return self._by_spacing[round(self.spacing / 1e3)][round(self.bandwidth / 1e6)]

    @property
    def subcarriers(self) -> float:
        """What is granted and has one gain, which here is a group of resource blocks."""
        return float(len(group_sizes(self.resource_blocks)))

    @property
    def most_subcarriers(self) -> float:
        return self.subcarriers

    @property
    def subcarrier_bandwidth(self) -> float:
        return group_sizes(self.resource_blocks)[0] * SUBCARRIERS * self.spacing

    @property
    def noise_w(self) -> float:
        return links.noise_rule(self.noise).number(self.noise) * self.subcarrier_bandwidth

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        widths = self._by_spacing.get(self.spacing / 1e3)  # type: ignore[call-overload]
        if widths is None:
            spacings = ", ".join(map(str, self._by_spacing))
            yield fault("spacing", f"must be one of {spacings} kHz at this carrier.")
        elif self.bandwidth / 1e6 not in widths:
            listed = ", ".join(map(str, widths))
            yield fault("bandwidth", f"must be one of {listed} MHz at this spacing.")
        if links.noise_rule(self.noise).dimension is not units.NOISE_DENSITY:
            yield fault("noise", 'must be a density under nr, such as "-169 dBm/Hz".')
        if self.link and not (isinstance(self.link, Plugin) and links.loses_attempts(self.link)):
            yield fault("link", "must be your own class with error(), since nr has its own rates.")
        if self.loss:
            yield fault("loss", "is not for nr, whose blocks are lost by their SINR. See harq.")

    def scenario_faults(self, scenario: Any) -> Iterator[Fault]:
        if scenario.slot:
            yield fault("slot", "cannot be used with nr, which has slots of its own. Remove it.")
        for name, group in scenario.devices.items():
            if group.transmitter.loss is not None and not scenario.direct:
                message = "is not for nr, whose blocks are lost by their SINR. Remove it."
                yield Fault(("devices", name, "transmitter", "loss"), message)

    def downlink_faults(self) -> Iterator[Fault]:
        for key in self.model_fields_set.intersection(_OF_THE_FRAME):
            yield fault(key, "is the uplink's. Give it under radio.")

    def downlink_radio(self) -> Radio | None:
        if self.downlink or "downlink_rate" in self.model_fields_set:
            return super().downlink_radio()
        keys = vars(self) | {"scheduler": FAIR if self.scheduler == "agent" else self.scheduler}
        return NrRadio.model_construct(set(), **keys)

    def warnings(self, stations: int) -> Iterator[str]:
        yield from interference_warnings(self, stations)
        yield from self.channel_warnings()

    def make(self, setting: Setting) -> Media:
        frame = Frame(self.pattern, to_ns(_SLOT_S_HZ / self.spacing), setting.is_downlink)
        elements_per_s = elements_in(frame.mean_symbols) / frame.spacing_s
        users = links.make_link_model(self.link) if self.link else None
        coding = Coding(self.harq.target, elements_per_s / (SUBCARRIERS * self.spacing), users)
        band = make_band(self, setting, coding)
        band.is_even, band.slot_s = True, frame.spacing_s
        rules = Rules(
            self.grant == "request" and not setting.is_downlink,
            self.harq.transmissions,
            self.scheduler == "even",
            float(self.average),
        )
        carrier = Carrier(band, frame, coding, group_sizes(self.resource_blocks), rules)
        return Media(partial(EstimatedCell, Outlook(carrier)), band, None, int(self.subcarriers))

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        frame = "FDD" if keys["pattern"] == FDD else f"the TDD pattern {keys['pattern']}"
        access = "must ask for a grant" if keys["grant"] == "request" else "has configured grants"
        who = {FAIR: "proportionally fairly", "even": "evenly", "agent": "by the agent"}
        text = (
            f"5G NR, slot by slot, with {frame}. A device {access}, and groups of resource blocks "
            f"are shared {who[keys['scheduler']]}. The MCS follows the last report, and HARQ "
            "resends what fails. There is one layer, and no headers or power control."
        )
        return text if isinstance(keys.get("fading"), Mapping) else f"{text} There is no fading."

    @classmethod
    def downlink_sentence(cls) -> str:
        return "The downlink is 5G NR too, and fades independently."
