"""Writes the JSON Schema of a scenario file: `python tools/scenario_schema.py`.

Keys, models, units and defaults come from the classes that check a scenario, and meanings from the
manual. Ranges, and rules between keys, are left to `edgelark check`.
"""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, get_args, get_origin

from key_meanings import row_of, tables
from pydantic import PlainValidator
from pydantic.fields import FieldInfo

from edgelark.agents.catalogue import AGENTS
from edgelark.loading.bundled import SCHEMA
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario import (
    buildings,
    direct,
    dynamics,
    energy,
    graphs,
    links,
    medium,
    nodes,
    placement,
    processors,
    services,
    workload,
)
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import Choosing, Many, Pair, Spec
from edgelark.simcore.scenario.values import ARITY, Rule

Json = dict[str, Any]

# Where the manual has the keys of some classes and of their subclasses.
SOURCES = {
    "reference/scenarios.md#top-level": "Scenario",
    "reference/scenarios.md#radio": "ReachKeys",
    "reference/scenarios.md#stations": "_Group Charger Processor",
    "reference/scenarios.md#backhaul": "Backhaul",
    "reference/scenarios.md#devices": "DeviceGroup Transmitter Receiver Battery Budget",
    "reference/scenarios.md#processors": "Processor",
    "reference/scenarios.md#queues": "Queue",
    "reference/scenarios.md#harvesters": "_Harvester RfHarvester",
    "reference/scenarios.md#flows": "Flow TaskResult",
    "guides/caches.md#service-caches": "Services Cache",
    "guides/graphs.md#the-model": "Subtask",
    "guides/graphs.md#neural-networks": "Network",
    "guides/objective.md#what-is-optimised": "Objective",
    "guides/objective.md#variants-and-quality": "Variant",
    "reference/scenarios.md#batches": "Batch",
    "guides/channels.md#buildings": "_Buildings",
    "reference/keys.md#path-loss": "PathLossSpec",
    "reference/keys.md#fading": "DrawnFading FileFading",
    "reference/keys.md#links": (
        "AttenuatedLink CqiLink ShortPacketLink NomaAccess SharedDownlink Loss Handover"
    ),
    "guides/cell.md#a-5g-cell": "NrRadio NrDownlink Harq",
    "reference/keys.md#direct-links": "UplinkBand",
    "reference/keys.md#ofdma-downlink": "OfdmaDownlink NrDownlink StationTransmitter",
    "reference/keys.md#backhaul-links": "BackhaulLink",
    "reference/keys.md#nodes": "_Group Battery DiscPositions FilePositions Outage RandomOutages",
    "reference/keys.md#mobility": "_Mobility",
    "reference/keys.md#propulsion": "RotaryWing",
    "reference/keys.md#arrivals": "_Arrivals",
    "reference/keys.md#tasks": "Flow Download Zipf WorkflowFile",
    "reference/keys.md#data-files": "DataFile Columns TimeSpelling DeviceColumn FileArrivals",
}
_REQUIRED_AT_TIMES = ("coherence_time",)  # nr gives it a default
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
    """The `text` of the file, and the `gaps`: keys of which the manual says nothing."""

    def __init__(self) -> None:
        self.definitions: Json = {}
        self.gaps: list[str] = []
        head = {"title": "Edgelark scenario", "$schema": "http://json-schema.org/draft-07/schema#"}
        body = self._keys(Scenario, "")
        self.data = head | body | {"definitions": dict(sorted(self.definitions.items()))}
        self.text = json.dumps(self.data, indent=1, ensure_ascii=False) + "\n"

    def _defined(self, name: str, schema: Json) -> Json:
        self.definitions.setdefault(name, schema)
        return {"$ref": f"#/definitions/{name}"}

    def _class(self, spec: type[Spec], parent: str) -> Json:
        name = spec.__name__
        known = self.definitions.get(name)
        return self._defined(name, known or self._forms(spec, parent))

    def _forms(self, spec: type[Spec], parent: str) -> Json:
        forms = [keys := self._keys(spec, parent)]
        if spec.shorthand and {spec.shorthand} >= {*keys.get("required", ())}:
            lone = self._value(spec.model_fields[spec.shorthand], spec.shorthand)
            forms.append({"not": {"type": "object"}, **any_of(lone)})
        return any_of(*forms)

    def _keys(self, spec: type[Spec], parent: str) -> Json:
        fields = dict(spec.model_fields)
        properties: Json = {}
        if "model" in fields and not fields["model"].metadata:  # its chooser has the names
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
            properties[name] = self._described(spec, parent, name) | value
        required = [name for name, each in fields.items() if each.is_required()]
        return mapping(properties, (name for name in required if name not in _REQUIRED_AT_TIMES))

    def _described(self, spec: type[Spec], parent: str, name: str) -> Json:
        field = spec.model_fields[name]
        sources = [
            source
            for owner in spec.__mro__
            for source, owners in SOURCES.items()
            if owner.__name__ in owners.split()
        ]
        model = getattr(spec.model_fields.get("model"), "default", "")
        row = row_of("server" if name == "cache" else parent, name, str(model), sources)
        if row is None:
            self.gaps.append(f"{spec.__name__}.{name}")
            return {}
        lines, default = [_sentence(row.meaning)], {}
        rule = next((each for each in field.metadata if isinstance(each, Rule)), None)
        if rule:
            each = "Each is " if isinstance(rule, Many | graphs._ByName) else ""
            lines.append(_sentence(each + _wanted(rule)))
        if field.is_required() and name not in _REQUIRED_AT_TIMES:
            lines.append("Required.")
        elif isinstance(field.default, str | float | int) and (rule or not row.default):
            default["default"] = shown = rule.show(field.default) if rule else field.default
            lines.append(f"Default: {shown if isinstance(shown, str) else json.dumps(shown)}.")
        elif row.default:
            lines.append(f"Default: {row.default}.")
        return {"description": "\n".join([*lines, f"See docs/{row.source}"]), **default}

    def _value(self, field: FieldInfo, name: str) -> Json:
        return self._typed(field.annotation, field.metadata, name)

    def _typed(self, kind: Any, metadata: Iterable[Any], name: str) -> Json:
        for each in metadata:
            if isinstance(each, Rule):
                return self._rule(each)
            if each is direct.DIRECT:
                on_uplink, own = self._class(direct.UplinkBand, name), self._choice(each, name)
                return {
                    "if": {"type": "object", "required": ["band"]},
                    "then": on_uplink,
                    "else": own,
                }
            if each is medium.DOWNLINK:
                return any_of(self._choice(each, name), self._class(links.SharedDownlink, name))
            if each is processors.PROCESSOR:
                return self._by_own_key(each.table, name)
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
            return self._class(kind, name)
        return {str: TEXT, bool: {"type": "boolean"}}[kind]

    def _parsed(self, validator: PlainValidator, kind: Any, name: str) -> Json:
        """Return the forms that a key's own function reads."""
        if validator is nodes.AGENT:
            named = any_of({"enum": list(AGENTS)}, {"type": "string"})
            return self._defined("agent", any_of(named, _with_model(named)))
        if validator is workload.FLOWS:
            flow = self._class(workload.Flow, name)
            return any_of(flow, list_of(flow))
        if validator is buildings.BUILDINGS:
            listed = list_of(self._class(buildings.Building, name))
            return any_of(listed, self._class(buildings.BuildingsFile, name))
        if validator is energy.BATTERY:
            capacity = {
                "properties": {"capacity": {"const": "unlimited"}},
                "required": ["capacity"],
            }
            large, usual = (self._class(c, name) for c in (energy.UnlimitedBattery, energy.Battery))
            return {"type": "object", "if": capacity, "then": large, "else": usual}
        if validator is dynamics.OUTAGES:
            outage = self._class(dynamics.Outage, name)
            return any_of(list_of(outage), outage, self._class(dynamics.RandomOutages, name))
        if validator is placement.POSITION:
            point = self._rule(placement.POINT)
            in_turn = mapping({"sequence": list_of(point)}, ["sequence"])
            return any_of(self._choice(placement.BY_MODEL, name), point, in_turn)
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

    def _by_own_key(self, table: Any, name: str) -> Json:
        found = self._class(usual := table[""], name)
        for key, spec in table.items():
            if spec.model_fields.keys() != usual.model_fields.keys():
                found = {"if": {"required": [key]}, "then": self._class(spec, name), "else": found}
        return found

    def _choice(self, choosing: Choosing, name: str) -> Json:
        if choosing.implied is None:
            flags = [json.loads(word) for word in choosing.table if word in ("true", "false")]
            return {"enum": [*choosing.table, *flags]}
        specs = {
            model: self._class(spec, name) if spec else mapping({"model": {}})
            for model, spec in choosing.table.items()
        }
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
        forms += [self._class(services.Zipf, "service")] if rule is services.SERVICE else []
        traits = [each for each in ("integer", "unlimited", "varies", "column") if vars(rule)[each]]
        traits += ["zipf"] * (rule is services.SERVICE)
        kind = "number" if "" in rule.dimension.units else "quantity"
        one = self._defined("-".join([kind, *traits]), any_of(*forms))
        if isinstance(rule, buildings.Corners):
            return list_of(list_of(one, 2))
        if isinstance(rule, Many):
            return list_of(one, 2 if isinstance(rule, Pair) else None)
        if isinstance(rule, graphs._Edges):
            return any_of(by_name(any_of(one, {"type": "null"})), list_of(TEXT), TEXT)
        return by_name(one) if isinstance(rule, graphs._ByName) else one

    def _distribution(self) -> Json:
        rows = [
            row
            for table in tables("reference/scenarios.md#values")
            for row in table
            if "Draws" in row
        ]
        keys: Json = {}
        for kind, length in ARITY.items():
            row = next(row for row in rows if f"{{{kind}:" in row["Distribution"])
            keys[kind] = {"description": _sentence(f"{row['Distribution']} draws {row['Draws']}")}
            keys[kind] |= list_of({}, length) if length and length > 1 else {}
        for name in ("min", "max", "weights"):
            keys[name] = self._plainly(name)
        one_law = {"oneOf": [{"required": [kind]} for kind in ARITY]}
        return self._defined("distribution", mapping(keys) | one_law)

    def _column(self) -> Json:
        keys = {name: self._plainly(name) | TEXT for name in ("column", "unit")}
        return self._defined("column", mapping(keys, ["column"]))

    def _plainly(self, name: str) -> Json:
        """Describe a key of a value, which has no class."""
        if row := row_of("", name, "", ["reference/keys.md#values"]):
            return {"description": _sentence(row.meaning)}
        self.gaps.append(name)
        return {}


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
        sys.exit("The manual says nothing of these keys:\n" + "\n".join(schema.gaps))
