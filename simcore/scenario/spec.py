"""The base of every schema class: strict keys, helpful faults, and the way back to plain data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from os import PathLike
from os.path import isdir, isfile
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from edgelark.simcore.errors import EdgelarkError, Fault, Key, nearest
from edgelark.simcore.extension import check_model
from edgelark.simcore.inputs.files import absolute, matching
from edgelark.simcore.inputs.held import file_of, is_held
from edgelark.simcore.scenario.attributes import Attribute
from edgelark.simcore.scenario.plugins import SCALARS, Plugin, bare, blame
from edgelark.simcore.scenario.values import Rule

Keys = Mapping[str, Any]  # a spec as a resolved scenario file has it, such as {"rate": "2 /s"}

_WORDING = {
    "missing": "is missing.",
    "bool_type": "must be true or false.",
    "bool_parsing": "must be true or false.",
    "string_type": "must be text.",
    "dict_type": "must be a mapping, with a name for each entry.",
    "model_type": "must be a mapping of keys to values.",
    "list_type": "must be a list.",
    "tuple_type": "must be a list.",
}


def faults_of(error: ValidationError) -> list[Fault]:
    """Turn pydantic's errors into sentences."""
    found = []
    for item in error.errors(include_url=False):
        cause = item.get("ctx", {}).get("error") if item["type"] == "value_error" else None
        message = _WORDING.get(item["type"], f"is wrong: {item['msg']}.")
        found.append(Fault(item["loc"], message if cause is None else str(cause)))
    return found


def refuse(faults: Iterable[Fault]) -> None:
    """Raise any faults so that pydantic puts the enclosing key in front of each."""
    details = [
        InitErrorDetails(type="value_error", loc=key, input=None, ctx={"error": ValueError(text)})
        for key, text in faults
    ]
    if details:
        raise ValidationError.from_exception_data("scenario", details)


def fault(key: str, message: str) -> Fault:
    return Fault(tuple(key.split(".")) if key else (), message)


class _Field(NamedTuple):
    default: Any
    rule: Rule | None
    choosing: Choosing | None


@cache
def fields_of(kind: type[Spec]) -> dict[str, _Field]:
    """Pydantic's own table is too slow to consult for each key of a large scenario."""

    def first(metadata: list[Any], wanted: type) -> Any:
        return next((each for each in metadata if isinstance(each, wanted)), None)

    return {
        name: _Field(info.default, first(info.metadata, Rule), first(info.metadata, Choosing))
        for name, info in kind.model_fields.items()
    }


@lru_cache(1024)
def _nearest_key(name: str, kind: type[Spec]) -> str:
    return kind.mistaken.get(name) or nearest(name, kind.model_fields)


class Spec(BaseModel):
    """A part of a scenario. Keys may come in any letter case; unknown ones are refused."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        arbitrary_types_allowed=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )
    shared_by_forks: ClassVar[bool] = True
    shorthand: ClassVar[str | None] = None  # the key that a lone value stands for
    # The feature that it is, with all its keys. Without one, each key is a feature of its own.
    feature: ClassVar[str | None] = None
    # Remedies for keys that people expect, where the nearest spelling means something else.
    mistaken: ClassVar[Mapping[str, str]] = {}

    @model_validator(mode="wrap")
    @classmethod
    def _validate(cls, raw: Any, handler: Callable[[Any], Self]) -> Self:
        if type(raw) is not dict:
            if isinstance(raw, cls):
                return raw
            raw = cls._as_mapping(raw)
        known, found = cls._sort_keys(raw)
        try:
            spec = handler(known)
        except ValidationError as error:
            found += map(cls._with_words, faults_of(error))
        else:
            # A misspelt key would make these checks complain of its absence too.
            found = found or list(spec.faults())
        if found:
            refuse(found)
        return spec

    @classmethod
    def _with_words(cls, found: Fault) -> Fault:
        """Add to the fault of a missing key the words that it takes, if it takes only words."""
        key, message = found
        if message != _WORDING["missing"] or len(key) != 1:
            return found
        choosing = fields_of(cls)[str(key[0])].choosing
        if choosing is None or not choosing.table or any(choosing.table.values()):
            return found
        return Fault(key, f"{message} Give one of: {', '.join(choosing.table)}.")

    @classmethod
    def _as_mapping(cls, raw: Any) -> Mapping[Any, Any]:
        if isinstance(raw, Mapping | None):
            return raw or {}
        if cls.shorthand is None:
            raise ValueError(f"must be a mapping with keys from: {', '.join(cls.model_fields)}.")
        return {cls.shorthand: raw}

    @classmethod
    def _sort_keys(cls, raw: Mapping[Any, Any]) -> tuple[dict[str, Any], list[Fault]]:
        known: dict[str, Any] = {}
        found, fields = [], fields_of(cls)
        for written, value in raw.items():
            if (name := written if written in fields else bare(written)) not in fields:
                whose = f" of {raw['model']}" if isinstance(raw.get("model"), str) else ""
                remedy = _nearest_key(name, cls)
                found.append(Fault((str(written),), f"is not a key{whose}. {remedy}"))
            elif name in known:
                found.append(Fault((str(written),), "is given twice. Keep one."))
            elif value is not None and not (fields[name].default is None and _says_none(value)):
                known[name] = value
        return known, found

    def faults(self) -> Iterator[Fault]:
        """Yield what is wrong between keys that are each right on their own."""
        yield from ()

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        """Say what it assumes, for the report. `keys` may be those of an earlier release."""
        return ""

    def changed(self, name: str) -> bool:
        """Say whether a key differs from its default."""
        return bool(getattr(self, name) != fields_of(type(self))[name].default)

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        """Return plain data: resolved for a file, or as written, with objects, for changing."""
        data, given, values = {}, self.model_fields_set, vars(self)
        for name, (_, rule, _) in fields_of(type(self)).items():
            value = values[name]
            if value is not None and (resolved or name in given or name == "model"):
                data[name] = _plain(value, rule, resolved)
        return data


def specs_in(value: object, key: Key) -> Iterator[tuple[Spec, Key]]:
    """Yield the spec that stands at a key, or those of a list or mapping there, with their keys."""
    if isinstance(value, Spec):
        yield value, key
    elif isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        yield from ((item, (*key, step)) for step, item in items if isinstance(item, Spec))


def _says_none(value: object) -> bool:
    return isinstance(value, str) and value.strip().lower() == "none"


def _plain(value: Any, rule: Rule | None, resolved: bool) -> Any:
    if type(value) in SCALARS:
        return rule.show(value) if rule else value
    if isinstance(value, Spec):
        return value.plain(resolved)
    if isinstance(value, Plugin):
        return value.plain() if resolved else value.expanded()
    if isinstance(value, dict):
        return {name: _plain(item, rule, resolved) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, rule, resolved) for item in value]
    if isinstance(value, Attribute):
        return value.written
    if isinstance(value, Path):
        return str(value)
    return rule.show(value) if rule else value


class Many(Rule):
    """A rule for a list of quantities."""

    def parse(self, raw: Any) -> Any:
        if type(raw) is not list and (
            isinstance(raw, str | Mapping) or not isinstance(raw, Iterable)
        ):
            raise ValueError("must be a list.")
        values, found = [], []
        for index, item in enumerate(raw):
            try:
                values.append(super().parse(item))
            except ValueError as error:
                found.append(Fault((index,), str(error)))
        if found:
            refuse(found)
        return tuple(values)


class Pair(Many):
    """A rule for [x, y]."""

    def parse(self, raw: Any) -> Any:
        if len(values := super().parse(raw)) != 2:
            raise ValueError("must be a pair, [x, y].")
        return values


def spelling(name: str, keys: Iterable[Any]) -> Any:
    """Return the key that stands for `name`, or else `name`."""
    for key in keys:
        if key == name or bare(key) == name:
            return key
    return name


def is_given(name: str, raw: Mapping[Any, Any]) -> bool:
    """Say whether a key that is none by default has another value."""
    value = raw.get(spelling(name, raw))
    return value is not None and not _says_none(value)


def pick(raw: object, words: Iterable[str], otherwise: str = "") -> str:
    if (word := str(raw).strip().lower()) not in words:
        raise ValueError(
            f'is "{raw}", which is unknown. {nearest(word, words)} {otherwise}'.strip()
        )
    return word


@dataclass(frozen=True)
class Choosing(PlainValidator):
    """A validator that keeps its choices, for the JSON Schema. Plain words have no `implied`."""

    table: Mapping[str, type[Spec] | None] = field(default_factory=dict, compare=False)
    interface: type | None = None
    implied: Callable[[Mapping[str, Any]], str | None] | None = None
    # Where specs serve under a second key, what they are there, in place of what they say:
    feature: str | None = None
    sentence: Callable[[Any, Keys], str] | None = None


def one_of(*words: str, otherwise: str = "") -> Choosing:
    """`otherwise` is the remedy for one who means none of the words."""
    return Choosing(lambda raw: pick(raw, words, otherwise), table=dict.fromkeys(words))


def is_users(raw: object) -> bool:
    """Say whether a value names a user's class or is their object."""
    if isinstance(raw, str):
        return ":" in raw
    if isinstance(raw, Plugin):
        return raw.value is not None or ":" in raw.model
    return not isinstance(raw, int | float | list | dict | Spec | None)


def users_model(raw: object, interface: type) -> Plugin:
    """Read a reference to a user's model, and try it against its interface."""
    plugin = Plugin.parse(raw)
    try:
        check_model(plugin.make(), interface)
    except EdgelarkError as error:
        raise ValueError(f"cannot be used: {error}") from error
    except Exception as error:
        raise ValueError(f"cannot be used: {blame(error)}") from error
    return plugin


def models(
    table: Mapping[str, type[Spec] | None],
    interface: type | None = None,
    implied: Callable[[Mapping[str, Any]], str | None] = lambda raw: None,
) -> Choosing:
    """Choose a schema class by the `model` key, or take a user's class for `interface`."""

    def parse(raw: Any) -> Any:
        data = dict(raw) if isinstance(raw, (dict, Mapping)) else {"model": raw}
        name = data.pop(spelling("model", data), None) or implied(data)
        if name is None:
            raise ValueError(f'needs a "model": {", ".join(table)}.')
        if interface and is_users(name):
            return users_model(data | {"model": name}, interface)
        try:
            name = pick(name, table)
        except ValueError as error:
            refuse([Fault(("model",) if isinstance(raw, Mapping) else (), str(error))])
        if (spec := table[name]) is None:
            refuse(Fault((key,), f"has no effect with the model {name}.") for key in data)
            return None
        return spec.model_validate(data | {"model": name})

    return Choosing(parse, table=table, interface=interface, implied=implied)


def by_own_key(table: Mapping[str, type[Spec]]) -> Choosing:
    """Choose the schema class whose own key is given, or else the one that is entered as ""."""

    def implied(raw: Mapping[str, Any]) -> str:
        return next((key for key in table if key and is_given(key, raw)), "")

    def parse(raw: Any) -> Any:
        return table[implied(raw) if isinstance(raw, Mapping) else ""].model_validate(raw)

    return Choosing(parse, table=table, implied=implied)


class Wrapped(Spec):
    """A user's model, beside the keys that every model of its kind takes."""

    plugin: Plugin

    def plain(self, resolved: bool = True) -> dict[str, Any]:
        data = super().plain(resolved)
        del data["model"]
        return dict(data.pop("plugin")) | data


def wrapping(by_model: Choosing, wrapper: type[Wrapped], shared_key: str) -> Choosing:
    """Like `by_model`, but a user's model comes in `wrapper`, which takes `shared_key`."""
    choose: Any = by_model.func

    def parse(raw: Any) -> Any:
        options = dict(raw) if isinstance(raw, (dict, Mapping)) else {"model": raw}
        if not is_users(options.get(spelling("model", options))):
            return choose(raw)
        shared = {shared_key: options.pop(spelling(shared_key, options), None)}
        return wrapper.model_validate(shared | {"plugin": choose(options)})

    return replace(by_model, func=parse)


def _existing_file(raw: object) -> Path:
    if not isinstance(raw, str | int | float | PathLike) and not is_held(raw):
        raise ValueError("must be a path, a DataFrame, an Arrow table or a networkx graph.")
    path = file_of(raw) if is_held(raw) else absolute(str(raw))
    if not isfile(path):
        beside = [p.name for p in path.parent.glob("*")] if isdir(path.parent) else []
        remedy = nearest(path.name, beside) if beside else "Paths are relative to the scenario."
        raise ValueError(f"names {path}, which is not a file. {remedy}")
    return path


def _existing_files(raw: object) -> Path:
    if not (isinstance(raw, str | Path) and "*" in (path := absolute(raw)).name):
        return _existing_file(raw)
    if not matching(path):
        raise ValueError(f"names {path}, which fits no file. A * may stand only in a file's name.")
    return path


EXISTING_FILE = PlainValidator(_existing_file)
EXISTING_FILES = PlainValidator(_existing_files)


def unreadable(key: str, error: EdgelarkError) -> Fault:
    return fault(key, f"cannot be used: {error}")
