"""Writes the JSON Schema of a scenario file: `python tools/scenario_schema.py`.

Keys, models, units, defaults and meanings come from the classes that check a scenario.
Ranges, and rules between keys, are left to `edgelark check`.
"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, get_args, get_origin

from key_descriptions import (
    BESIDE_A_DISTRIBUTION,
    DISTRIBUTIONS,
    OF_A_COLUMN,
    REQUIRED_AT_TIMES,
    has_chosen_model,
    key_of,
)
from pydantic import PlainValidator
from pydantic.fields import FieldInfo

from edgelark.agents.catalogue import AGENTS
from edgelark.loading.bundled import SCHEMA
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario import (
    buildings,
    columns,
    direct,
    dynamics,
    energy,
    graphs,
    links,
    medium,
    nodes,
    placement,
    processors,
    rate_file,
    services,
    workload,
)
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import Choosing, Many, Pair, Spec
from edgelark.simcore.scenario.values import ARITY, Rule

Json = dict[str, Any]

TEXT: Json = {"type": ["string", "number"]}
OWN_CLASS: Json = {"type": "string", "pattern": ":"}


def any_of(*forms: Json) -> Json:
    """Return a schema for any of some forms, with those of nested ones in the same list."""
    flat = [each for form in forms for each in (form["anyOf"] if [*form] == ["anyOf"] else [form])]
    return flat[0] if len(flat) == 1 else {"anyOf": flat}


def list_of(item: Json, length: int | None = None) -> Json:
    ends = {"minItems": length, "maxItems": length} if length else {}
    return {"type": "array", "items": item, **ends}


def by_name(item: Json) -> Json:
    return {"type": "object", "additionalProperties": item}


def mapping(properties: Json, required: Iterable[str] = ()) -> Json:
    needs = {"required": names} if (names := list(required)) else {}
    return {"type": "object", "properties": properties, **needs, "additionalProperties": False}


class Schema:
    """The `text` of the file, and the `gaps`: keys that have no docstring."""

    def __init__(self) -> None:
        self.definitions: Json = {}
        self.gaps: list[str] = []
        self.specs: list[type[Spec]] = []
        self.models: dict[type[Spec], list[str]] = {}  # the names that choose each spec
        head = {"title": "Edgelark scenario", "$schema": "http://json-schema.org/draft-07/schema#"}
        body = self._keys(Scenario)
        self.data = head | body | {"definitions": dict(sorted(self.definitions.items()))}
        self.text = json.dumps(self.data, indent=1, ensure_ascii=False) + "\n"

    def _defined(self, name: str, schema: Json) -> Json:
        self.definitions.setdefault(name, schema)
        return {"$ref": f"#/definitions/{name}"}

    def _class(self, spec: type[Spec]) -> Json:
        name = spec.__name__
        known = self.definitions.get(name)
        return self._defined(name, known or self._forms(spec))

    def _forms(self, spec: type[Spec]) -> Json:
        forms = [keys := self._keys(spec)]
        if spec.shorthand and {spec.shorthand} >= {*keys.get("required", ())}:
            lone = self._value(spec.model_fields[spec.shorthand], spec.shorthand)
            forms.append({"not": {"type": "object"}, **any_of(lone)})
        return any_of(*forms)

    def _keys(self, spec: type[Spec]) -> Json:
        self.specs.append(spec)
        fields = dict(spec.model_fields)
        properties: Json = {}
        if has_chosen_model(spec):  # its chooser has the names
            properties["model"] = {}
            del fields["model"]
        for name, field in fields.items():
            forms = [self._value(field, name)]
            if not field.is_required():
                forms.append(
                    {"enum": [None, "none"]} if field.default is None else {"type": "null"}
                )
            if "$ref" in (value := any_of(*forms)):  # draft 7 ignores what stands beside one
                value = {"allOf": [value]}
            properties[name] = self._described(spec, name) | value
        required = [name for name, each in fields.items() if each.is_required()]
        return mapping(properties, (name for name in required if name not in REQUIRED_AT_TIMES))

    def _described(self, spec: type[Spec], name: str) -> Json:
        key = key_of(spec, name)
        if not key.meaning:
            self.gaps.append(f"{key.owner.__name__}.{name}")
        lines = [key.meaning]
        if key.rule:
            each = "Each is " if isinstance(key.rule, Many | graphs._ByName) else ""
            lines.append(_sentence(each + _wanted(key.rule)))
        if key.is_required and name not in REQUIRED_AT_TIMES:
            lines.append("Required.")
        elif key.default:
            lines.append(f"Default: {key.default}.")
        default = {} if key.value is None else {"default": key.value}
        return {"description": "\n".join(lines), **default}

    def _value(self, field: FieldInfo, name: str) -> Json:
        return self._typed(field.annotation, field.metadata, name)

    def _typed(self, kind: Any, metadata: Iterable[Any], name: str) -> Json:
        for each in metadata:
            if isinstance(each, Rule):
                return self._rule(each)
            if each is direct.DIRECT:
                on_uplink, own = self._class(direct.UplinkBand), self._choice(each, name)
                return {
                    "if": {"type": "object", "required": ["band"]},
                    "then": on_uplink,
                    "else": own,
                }
            if each is medium.DOWNLINK:
                return any_of(self._choice(each, name), self._class(links.SharedDownlink))
            if each is processors.PROCESSOR:
                return self._by_own_key(each.table)
            if isinstance(each, Choosing):
                return self._choice(each, name)
            if isinstance(each, PlainValidator):
                return self._parsed(each, kind, name)
        origin, inner = get_origin(kind), [each for each in get_args(kind) if each is not NoneType]
        if origin is Annotated:
            return self._typed(inner[0], inner[1:], name)
        if origin is UnionType or len(inner) < len(get_args(kind)):
            return any_of(*(self._typed(each, (), name) for each in inner))
        if origin is dict:
            item = self._typed(inner[1], (), "")
            return by_name(any_of(item, {"type": "null"}))
        if origin in (list, tuple):
            return list_of(self._typed(inner[0], (), ""), len(inner) if origin is tuple else None)
        if issubclass(kind, Spec):
            return self._class(kind)
        return {str: TEXT, bool: {"type": "boolean"}}[kind]

    def _parsed(self, validator: PlainValidator, kind: Any, name: str) -> Json:
        """Return the forms that a key's own function reads."""
        if validator is nodes.AGENT:
            named = any_of({"enum": list(AGENTS)}, {"type": "string"})
            return self._defined("agent", any_of(named, _with_model(named)))
        if validator is workload.FLOWS:
            flow = self._class(workload.Flow)
            return any_of(flow, list_of(flow))
        if validator is buildings.BUILDINGS:
            listed = list_of(self._class(buildings.Building))
            return any_of(listed, self._class(buildings.BuildingsFile))
        if validator is energy.BATTERY:
            capacity = {
                "properties": {"capacity": {"const": "unlimited"}},
                "required": ["capacity"],
            }
            large, usual = (self._class(c) for c in (energy.UnlimitedBattery, energy.Battery))
            return {"type": "object", "if": capacity, "then": large, "else": usual}
        if validator is dynamics.OUTAGES:
            outage = self._class(dynamics.Outage)
            return any_of(list_of(outage), outage, self._class(dynamics.RandomOutages))
        if validator is placement.POSITION:
            point = self._rule(placement.POINT)
            in_turn = mapping({"sequence": list_of(point)}, ["sequence"])
            return any_of(self._choice(placement.BY_MODEL, name), point, in_turn)
        if validator is columns.HEADERS:
            return any_of(TEXT, list_of(TEXT))
        if name == "order":
            return any_of({"enum": list(processors.ORDERS)}, OWN_CLASS, _with_model(OWN_CLASS))
        if name == "custom":
            return any_of(OWN_CLASS, _with_model(OWN_CLASS))
        if kind is Any:  # a free-form attribute
            scalar = {"type": ["string", "number", "boolean"]}
            return any_of(scalar, self._distribution(), self._column())
        if Path in (kind, *get_args(kind)):
            return {"type": "string"}
        plain = {str: TEXT, int: {"type": ["integer", "string"]}, bool: {"type": "boolean"}}
        return any_of(*(plain[each] for each in get_args(kind) or [kind] if each is not NoneType))

    def _by_own_key(self, table: Any) -> Json:
        found = self._class(usual := table[""])
        for key, spec in table.items():
            if spec.model_fields.keys() != usual.model_fields.keys():
                found = {"if": {"required": [key]}, "then": self._class(spec), "else": found}
        return found

    def _choice(self, choosing: Choosing, name: str) -> Json:
        if choosing.implied is None:
            flags = [json.loads(word) for word in choosing.table if word in ("true", "false")]
            return {"enum": [*choosing.table, *flags]}
        specs = {
            model: self._class(spec) if spec else mapping({"model": {}})
            for model, spec in choosing.table.items()
        }
        for spec in filter(None, choosing.table.values()):
            self.models[spec] = [model for model, each in choosing.table.items() if each is spec]
        own = [OWN_CLASS] if choosing.interface else []
        cases = [
            {"if": _with_model({"const": model}), "then": keys} for model, keys in specs.items()
        ]
        model = any_of({"enum": list(specs)}, *own)
        if implied := choosing.implied({"file": ""}):
            cases.append({"if": {"required": ["model"]}, "else": specs[implied]})
        written = {"type": "object", "properties": {"model": model}, "allOf": cases}
        lone = [model for model, spec in choosing.table.items() if not _needs_keys(spec)]
        return self._defined(
            name,
            any_of(
                *([{"enum": lone}] if lone else []),
                *own,
                written | ({} if implied else {"required": ["model"]}),
            ),
        )

    def _rule(self, rule: Rule) -> Json:
        forms: list[Json] = [{"type": "string"}]
        if "" in rule.dimension.units:
            forms.append({"type": "integer" if rule.integer else "number"})
        else:
            forms.append({"const": 0})  # any other number needs its unit
        forms += [{"const": "unlimited"}] * rule.unlimited
        forms += [self._distribution()] if rule.varies else []
        forms += [self._column()] if rule.column else []
        forms += [self._class(services.Zipf)] if rule is services.SERVICE else []
        traits = [each for each in ("integer", "unlimited", "varies", "column") if vars(rule)[each]]
        traits += ["zipf"] * (rule is services.SERVICE)
        kind = "number" if "" in rule.dimension.units else "quantity"
        one = self._defined("-".join([kind, *traits]), any_of(*forms))
        if isinstance(rule, rate_file.RateOrFile):
            return any_of(one, self._class(rate_file.RateFile))
        if isinstance(rule, buildings.Corners):
            return list_of(list_of(one, 2))
        if isinstance(rule, Many):
            return list_of(one, 2 if isinstance(rule, Pair) else None)
        if isinstance(rule, graphs._Edges):
            return any_of(by_name(any_of(one, {"type": "null"})), list_of(TEXT), TEXT)
        return by_name(one) if isinstance(rule, graphs._ByName) else one

    def _distribution(self) -> Json:
        keys: Json = {}
        for kind, length in ARITY.items():
            given, draws = DISTRIBUTIONS[kind]
            keys[kind] = {"description": f"`{{{kind}: {given}}}` draws {draws}."}
            keys[kind] |= list_of({}, length) if length and length > 1 else {}
        keys |= {name: {"description": text} for name, text in BESIDE_A_DISTRIBUTION.items()}
        one_law = {"oneOf": [{"required": [kind]} for kind in ARITY]}
        return self._defined("distribution", mapping(keys) | one_law)

    def _column(self) -> Json:
        keys = {name: {"description": text} | TEXT for name, text in OF_A_COLUMN.items()}
        return self._defined("column", mapping(keys, ["column"]))


def _with_model(model: Json) -> Json:
    return {"type": "object", "properties": {"model": model}, "required": ["model"]}


def _needs_keys(spec: type[Spec] | None) -> bool:
    fields = spec.model_fields if spec else {}
    return any(field.is_required() for name, field in fields.items() if name != "model")


def _wanted(rule: Rule) -> str:
    dimension = rule.dimension
    if dimension is units.NUMBER:
        text = "a whole number" if rule.integer else "a number"
    else:
        text = f"{dimension.noun}, as in {dimension.example}"
    return text + ", or unlimited" * rule.unlimited


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:].rstrip(".:") + "."


if __name__ == "__main__":
    schema = Schema()
    SCHEMA.write_text(schema.text, encoding="utf-8")
    if schema.gaps:
        sys.exit("These keys need a docstring:\n" + "\n".join(schema.gaps))
