"""Schema: the OFDMA downlink, which has the uplink's keys wherever it writes none."""

from collections.abc import Mapping
from copy import copy
from typing import Annotated, Any

from pydantic import PlainValidator, field_validator

from edgelark.simcore import limits
from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario import links
from edgelark.simcore.scenario.channel import SHADOWING
from edgelark.simcore.scenario.dynamics import Loss
from edgelark.simcore.scenario.fading import FADING, Fading
from edgelark.simcore.scenario.path_loss import DISTANCE, PATH_LOSS, PathLossSpec
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.spec import Keys, Spec, models, one_of, spelling
from edgelark.simcore.scenario.values import Rule

# What switches off a key of the uplink. Elsewhere "none" is the same as leaving the key out.
_OFF = {
    "fading": {"model": "none"},
    "interference": "none",
    "link": {"model": "shannon"},
    "access": {"model": "orthogonal"},
    "shadowing": "0 dB",
    "loss": "0%",
}


class OfdmaDownlink(Spec):
    feature = "an OFDMA downlink"
    model: str = "ofdma"
    subcarriers: Annotated[
        float | None, Rule(units.NUMBER, 1, limits.SUBCARRIERS, integer=True, varies=False)
    ] = None
    subcarrier_bandwidth: Annotated[
        float | None, Rule(units.FREQUENCY, positive=True, varies=False)
    ] = None
    noise: str | None = None
    scheduler: Annotated[str | None, one_of("even", "fcfs", "agent")] = None
    interference: Annotated[str | None, one_of("none", "co_channel")] = None
    pick: Annotated[str | None, one_of("random", "lowest")] = None
    link: Annotated[links.Link, links.LINK] = None
    access: Annotated[links.NomaAccess | None, links.ACCESS] = None
    loss: Loss | None = None
    carrier: Annotated[float | None, Rule(units.FREQUENCY, 1e3, 1e13, varies=False)] = None
    path_loss: Annotated[PathLossSpec | Plugin | None, PATH_LOSS] = None
    shadowing: Annotated[float | None, SHADOWING] = None
    shadowing_distance: Annotated[float | None, DISTANCE] = None
    fading: Annotated[Fading, FADING] = None

    @field_validator("noise")
    @classmethod
    def _check_noise(cls, text: str) -> str:
        links.noise_rule(text).number(text)
        return text

    @classmethod
    def _sort_keys(cls, raw: Mapping[Any, Any]) -> tuple[dict[str, Any], list[Fault]]:
        known, found = super()._sort_keys(raw)
        written = {key: off for key, off in _OFF.items() if raw.get(spelling(key, raw)) is not None}
        return written | known, found

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        data = super().plain(resolved)
        switched_off = self.model_fields_set - data.keys()
        return data | {key: copy(off) for key, off in _OFF.items() if key in switched_off}

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return (
            "The downlink is OFDMA on a band of its own. It has the uplink's settings unless "
            "it gives others, and fades independently."
        )


BY_MODEL = models({"ofdma": OfdmaDownlink})


def _parse(raw: Any) -> Any:
    """A downlink that names no model is a shared rate."""
    names_model = spelling("model", raw) in raw if isinstance(raw, Mapping) else raw == "ofdma"
    choose: Any = BY_MODEL.func
    return choose(raw) if names_model else links.SharedDownlink.model_validate(raw)


DOWNLINK = PlainValidator(_parse)
