"""Schema: a downlink that names a model, and has the uplink's keys wherever it writes none.

Its waits and backoffs count as `downlink_s`, and its lost attempts in the device's `lost_attempts`.
After a handover, the rest of a download follows over the backhaul. If that attempt is lost, the new
station sends all bits again, without fetching the others.
"""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, ClassVar

from pydantic import create_model

from edgelark.simcore.errors import Fault
from edgelark.simcore.scenario import links
from edgelark.simcore.scenario.spec import Choosing, Keys, Spec, fields_of, models, spelling

_OF_BOTH_WAYS = ("range", "min_elevation", "propagation", "downlink_rate", "downlink", "handover")
# What switches off a key of the uplink. Elsewhere "none" is the same as leaving the key out.
_OFF = {
    "fading": {"model": "none"},
    "interference": "none",
    "link": {"model": "shannon"},
    "access": {"model": "orthogonal"},
    "shadowing": "0 dB",
    "loss": "0%",
}


class Downlink(Spec):
    """Each model of a radio gets a subclass with its keys, none of which is required."""

    feature = "a downlink with a model"
    radio: ClassVar[Any]  # the spec of that model

    model: str
    scheduler: str | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Its class has no name that could be imported."""
        return _blank, (self.radio,), self.__getstate__()

    @classmethod
    def _sort_keys(cls, raw: Mapping[Any, Any]) -> tuple[dict[str, Any], list[Fault]]:
        known, found = super()._sort_keys(links.with_flat_scheduler(raw))
        keys = (key for key in fields_of(cls) if key in _OFF)
        written = {key: _OFF[key] for key in keys if raw.get(spelling(key, raw)) is not None}
        return written | known, found

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        data = super().plain(resolved)
        switched_off = self.model_fields_set - data.keys()
        return data | {key: copy(off) for key, off in _OFF.items() if key in switched_off}

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        return (
            f"{cls.radio.downlink_sentence()} It has the uplink's settings unless it gives others."
        )


@cache
def _spec_of(radio: type[Spec]) -> type[Downlink]:
    fields: dict[str, Any] = {"model": (str, radio.model_fields["model"].default)}
    for name, field in radio.model_fields.items():
        if name not in (*_OF_BOTH_WAYS, "model"):
            optional = field.annotation | None  # type: ignore[operator]
            fields[name] = (
                Annotated[optional, *field.metadata] if field.metadata else optional,
                None,
            )
    name = f"{radio.__name__.removesuffix('Radio')}Downlink"
    spec = create_model(name, __base__=Downlink, **fields)
    spec.radio = radio
    return spec


def _blank(radio: type[Spec]) -> Downlink:
    return object.__new__(_spec_of(radio))


class _Table(Mapping[str, type[Downlink]]):
    """Follows the table of radios, so that a model is entered once."""

    def __init__(self, radios: Mapping[str, Any]) -> None:
        self.radios = radios

    def __getitem__(self, model: str) -> type[Downlink]:
        if not self.radios[model].can_be_downlink:
            raise KeyError(model)
        return _spec_of(self.radios[model])

    def __iter__(self) -> Iterator[str]:
        return (model for model, radio in self.radios.items() if radio.can_be_downlink)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def downlinks(radios: Mapping[str, type[Spec]]) -> Choosing:
    """Choose a downlink's spec by its model. One that names none is a shared rate."""
    by_model = models(_Table(radios))
    choose: Any = by_model.func

    def parse(raw: Any) -> Any:
        is_named = spelling("model", raw) in raw if isinstance(raw, Mapping) else str(raw) in radios
        return choose(raw) if is_named else links.SharedDownlink.model_validate(raw)

    return replace(by_model, func=parse)
