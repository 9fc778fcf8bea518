"""Schema: direct links between devices, which take any radio's keys.

A direct transfer that is out of range steps aside, and holds no link or waiting place, and so does
an upload that is cut off. A device with no other target is offered the nearest helper out of range,
or else the next to enter. A result for the station goes up from the helper. A part's `power_w` and
`subcarriers` hold only for its owner's transmitter. Without a station at the end of a `via`, the
last relay uses its own, which is then what `serving` means. An estimate of a split task leaves out
that two devices may carry its parts on one divided radio at once.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any

from edgelark.simcore.errors import Fault
from edgelark.simcore.scenario.channel import SHADOWING, ChannelKeys
from edgelark.simcore.scenario.medium import ReachKeys
from edgelark.simcore.scenario.path_loss import DISTANCE, PATH_LOSS, PathLossSpec
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.radio import RADIO
from edgelark.simcore.scenario.spec import Keys, fault, is_given, one_of, refuse, spelling

_OF_STATIONS = ("downlink", "downlink_rate", "handover", "min_elevation")


class UplinkBand(ReachKeys):
    """Direct links with the uplink's keys, on its very subcarriers."""

    model: Annotated[str, one_of("ofdma")] = "ofdma"
    """The only model whose band direct links can share."""
    band: Annotated[str, one_of("uplink")]
    """Puts the links on the uplink's subcarriers, with the uplink's keys but `range` and
    `propagation`."""
    path_loss: Annotated[PathLossSpec | Plugin | None, PATH_LOSS] = None
    """The mean loss between devices. Default: the uplink's."""
    shadowing: Annotated[float | None, SHADOWING] = None
    """The standard deviation of shadowing between devices. Default: the uplink's."""
    shadowing_distance: Annotated[float | None, DISTANCE] = None
    """The distance over which that shadowing decorrelates. Default: the uplink's."""

    def channel(self, uplink: ChannelKeys) -> ChannelKeys:
        """Return the uplink's channel, with the keys that are given here."""
        keys = filter(self.changed, ("path_loss", "shadowing", "shadowing_distance"))
        own = {key: getattr(self, key) for key in keys}
        return uplink.model_copy(update=own) if own else uplink


def _station_faults(raw: Mapping[Any, Any]) -> Iterator[Fault]:
    for key in _OF_STATIONS:
        if is_given(key, raw):
            yield fault(key, "is about stations. Give it under radio.")
    if str(raw.get(spelling("scheduler", raw))).strip().lower() == "agent":
        yield fault("scheduler", "cannot be agent: on_link divides only a station's radio.")


def _parse(raw: Any) -> Any:
    if isinstance(raw, Mapping):
        refuse(_station_faults(raw))
        if spelling("band", raw) in raw:
            return UplinkBand.model_validate(dict(raw))
    choose: Any = RADIO.func
    radio = choose(raw)
    if not radio.can_be_direct:
        refuse([fault("model", f"cannot be {radio.model}, which needs a station. Use ofdma.")])
    return radio


def _sentence(radio: Any, keys: Keys) -> str:
    both_ways = "A device can send and receive at once, and finding neighbours is free."
    return f"{radio.direct_sentence(keys)} {both_ways}"


DIRECT = replace(RADIO, func=_parse, feature="direct links", sentence=_sentence)
