"""Plain data as YAML."""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from io import StringIO
from typing import Any

import yaml
from yaml import MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from edgelark.simcore.inputs.document.rules import (
    MAX_BYTES,
    MAX_WRITTEN_BYTES,
    WRITTEN,
    Scalar,
    resolve,
)


def dump_yaml(data: object) -> str:
    """Return readable YAML, in key order, that reads back equal to `data`."""
    stream = StringIO()
    emit = yaml.CBaseDumper(stream, width=MAX_WRITTEN_BYTES, allow_unicode=True).emit
    emit(yaml.StreamStartEvent())
    emit(yaml.DocumentStartEvent())
    _emit(data, emit, top=True)
    emit(yaml.DocumentEndEvent())
    emit(yaml.StreamEndEvent())
    text = stream.getvalue()
    # Near the limit too, since a line's end takes two bytes on Windows.
    return WRITTEN + text if len(text.encode()) + text.count("\n") > MAX_BYTES else text


_MAPPING_END, _SEQUENCE_END = MappingEndEvent(), SequenceEndEvent()


def _emit(data: object, emit: Callable[[Any], None], top: bool = False) -> None:
    if isinstance(data, str | float | int) or data is None:
        emit(_scalar_event(data))
    elif isinstance(data, list | tuple):
        emit(_start_event(yaml.SequenceStartEvent, _is_short(data, data)))
        for value in data:
            _emit(value, emit)
        emit(_SEQUENCE_END)
    elif isinstance(data, dict | Mapping):
        emit(_start_event(MappingStartEvent, not top and _is_short(data, data.values())))
        for key, value in data.items():
            emit(_scalar_event(str(key)))
            _emit(value, emit)
        emit(_MAPPING_END)
    else:
        raise TypeError(f"{type(data).__name__} is not plain data")


def _is_short(data: Any, values: Any) -> bool:
    if len(data) > 26 or any(isinstance(value, dict) for value in values):  # 3 characters each
        return False
    return len(str(data)) <= 80


@cache
def _start_event(kind: Any, on_one_line: bool) -> object:
    return kind(None, None, True, flow_style=on_one_line)


def _scalar_event(value: Scalar) -> object:
    if isinstance(value, str):
        return _text_event(value)
    if value is None or isinstance(value, bool):
        return _plain_event("null" if value is None else str(value).lower())
    return _plain_event(str(value).replace("inf", ".inf").replace("nan", ".nan"))


@lru_cache(1024)
def _plain_event(text: str) -> object:
    return ScalarEvent(None, None, (True, True), text)


@lru_cache(1024)
def _text_event(text: str) -> object:
    misread = not isinstance(resolve(text), str) or text == "<<" or text.startswith(("?", ":"))
    style = '"' if misread or not text.isprintable() else None
    return ScalarEvent(None, None, (True, True), str.__str__(text), style=style)
