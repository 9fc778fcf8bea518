"""Schema: direct links between devices, which take any radio's keys."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any

from edgelark.simcore.errors import Fault
from edgelark.simcore.scenario.channel import SHADOWING, ChannelKeys
from edgelark.simcore.scenario.path_loss import DISTANCE, PATH_LOSS, PathLossSpec
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.radio import FixedRadio, OfdmaRadio, ReachKeys, SharedRadio
from edgelark.simcore.scenario.spec import Keys, Spec, fault, models, one_of, spelling

_OF_STATIONS = ("downlink", "downlink_rate", "handover", "min_elevation")
_BOTH_WAYS = "A device can send and receive at once, and finding neighbours is free."


class _Direct(Spec):
    """Refuses the keys that are about stations, before a radio's own checks."""

    feature = "direct links"

    def faults(self) -> Iterator[Fault]:
        for key in _OF_STATIONS:
            if key in type(self).model_fields and self.changed(key):
                yield fault(key, "is about stations. Give it under radio.")
        if getattr(self, "scheduler", "") == "agent":
            yield fault("scheduler", "cannot be agent: on_link divides only a station's radio.")
        else:
            yield from super().faults()


class FixedDirect(_Direct, FixedRadio):
    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return f"Each link between two devices has a fixed rate to itself. {_BOTH_WAYS}"


class SharedDirect(_Direct, SharedRadio):
    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return f"The transfers to one device share a fixed rate. {_BOTH_WAYS}"


class OfdmaDirect(_Direct, OfdmaRadio):
    @classmethod
    def sentence(cls, keys: Keys) -> str:
        if "band" in keys:
            return f"They use the uplink's subcarriers, so each disturbs the other. {_BOTH_WAYS}"
        return f"OFDMA on a band of their own, which each receiver divides. {_BOTH_WAYS}"


class UplinkBand(_Direct, ReachKeys):
    """Direct links with the uplink's keys, on its very subcarriers."""

    model: Annotated[str, one_of("ofdma")] = "ofdma"
    band: Annotated[str, one_of("uplink")]
    path_loss: Annotated[PathLossSpec | Plugin | None, PATH_LOSS] = None
    shadowing: Annotated[float | None, SHADOWING] = None
    shadowing_distance: Annotated[float | None, DISTANCE] = None

    def channel(self, uplink: ChannelKeys) -> ChannelKeys:
        """Return the uplink's channel, with the keys that are given here."""
        keys = filter(self.changed, ("path_loss", "shadowing", "shadowing_distance"))
        own = {key: getattr(self, key) for key in keys}
        return uplink.model_copy(update=own) if own else uplink


Direct = FixedDirect | SharedDirect | OfdmaDirect | UplinkBand
_BY_MODEL = models({"ofdma": OfdmaDirect, "fixed": FixedDirect, "shared": SharedDirect})


def _parse(raw: Any) -> Any:
    if isinstance(raw, Mapping) and spelling("band", raw) in raw:
        return UplinkBand.model_validate(dict(raw))
    choose: Any = _BY_MODEL.func
    return choose(raw)


DIRECT = replace(_BY_MODEL, func=_parse)
