"""Writes docs/reference/keys.md from the specs' docstrings: `python tools/key_reference.py`."""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args, get_origin

from api_reference import table
from key_descriptions import (
    BESIDE_A_DISTRIBUTION,
    DISTRIBUTIONS,
    OF_A_COLUMN,
    Key,
    has_chosen_model,
    key_of,
)
from scenario_schema import Schema

from edgelark.analysis.study.cell_names import joined
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario.buildings import Corners
from edgelark.simcore.scenario.downlink import Downlink
from edgelark.simcore.scenario.graphs import _ByName
from edgelark.simcore.scenario.spec import Choosing, Many, Pair, Spec
from edgelark.simcore.scenario.values import Rule

PAGE = Path(__file__).resolve().parents[1] / "docs/reference/keys.md"
INTRO = """\
# Scenario keys

<!-- Made by `python tools/key_reference.py`. Edit the specs' docstrings, and not this page. -->

This page has every key of a scenario file. [Scenarios](scenarios.md) shows how to use one.
A quantity is written with one of its [units](#units), as in `20 ms`. A model that needs no other
key may be written by its name alone, as in `position: grid`. Three marks say what else a key takes:

| Mark | The value may also be |
|---|---|
| ∞ | `unlimited` |
| † | a [distribution](#distributions) |
| ‡ | a [column of the task file](#columns-of-a-task-file) |

Follow a key down from the top level to the keys within it:"""
# Each section has its guide and its specs. A spec that no `model` chooses may have a subheading
# after a colon. The subclasses of a spec that `model` chooses come with it.
SECTIONS = {
    "Top level": ("reference/scenarios", "Scenario"),
    "Objective": ("guides/objective", "Objective"),
    "Radio": ("guides/radio guides/cell guides/links", "Radio"),
    "Path loss": ("guides/channels", "PathLossSpec"),
    "Fading": ("guides/channels", "DrawnFading, FileFading"),
    "Link": ("guides/radio", "AttenuatedLink, CqiLink, ShortPacketLink"),
    "Access": ("guides/radio", "NomaAccess"),
    "Loss": ("guides/radio", "Loss"),
    "Handover": ("guides/dynamics", "Handover"),
    "HARQ": ("guides/cell", "Harq"),
    "Downlink": ("guides/radio", "SharedDownlink: A shared rate, Downlink"),
    "Direct links on the uplink's band": ("guides/links", "UplinkBand"),
    "Buildings": ("guides/channels", "Building: Each building of a list, BuildingsFile: A file"),
    "Services": ("guides/caches", "Services"),
    "Groups": ("reference/models", "StationGroup: Stations, DeviceGroup: Devices"),
    "Position": (
        "reference/files",
        "UniformPositions, GridPositions, DiscPositions, FilePositions",
    ),
    "Mobility": ("guides/dynamics", "_Mobility"),
    "Propulsion": ("guides/dynamics", "RotaryWing"),
    "Battery": ("guides/energy", "Battery, UnlimitedBattery: An unlimited battery"),
    "Harvester": ("guides/energy", "_Harvester, RfHarvester"),
    "Weather": ("reference/files", "WeatherFile"),
    "Processor": ("guides/servers", "Processor, BatchingServer"),
    "Queue": ("guides/servers", "Queue"),
    "Batch": ("guides/servers", "Batch"),
    "Cache": ("guides/caches", "Cache"),
    "Station's transmitter": ("guides/radio", "StationTransmitter"),
    "Charger": ("guides/energy", "Charger"),
    "Outages": ("guides/dynamics", "Outage: Each outage of a list, RandomOutages: Random outages"),
    "Device's transmitter": ("guides/radio", "Transmitter"),
    "Measured rate": ("reference/files", "RateFile"),
    "Receiver": ("guides/energy", "Receiver"),
    "Budget": ("guides/objective", "Budget"),
    "Flow": ("reference/models", "Flow"),
    "Arrivals": ("reference/models reference/files", "_Arrivals"),
    "Result": ("reference/models", "TaskResult"),
    "Variant": ("guides/objective", "Variant"),
    "Download": ("guides/radio", "Download"),
    "Popularity of services": ("guides/caches", "Zipf"),
    "Subtask": ("guides/graphs", "Subtask"),
    "Workflow": ("guides/graphs", "WorkflowFile"),
    "Neural network": ("guides/graphs", "Network"),
    "Backhaul": ("guides/servers guides/dynamics", "Backhaul"),
    "Backhaul link": ("guides/dynamics", "BackhaulLink"),
    "Columns": ("reference/files", "Columns"),
    "Times in a table": ("reference/files", "TimeSpelling"),
    "Column of times": ("reference/files", "TimeColumn"),
    "Column of devices": ("reference/files", "DeviceColumn"),
}
# Named here, so that a change to a page's title does not make this page stale.
GUIDES = {
    "reference/scenarios": "scenarios",
    "reference/models": "the models",
    "reference/files": "data files",
    "guides/objective": "the objective",
    "guides/radio": "the radio",
    "guides/cell": "the 5G cell",
    "guides/links": "direct links and range",
    "guides/channels": "channels",
    "guides/dynamics": "movement and failures",
    "guides/caches": "caches",
    "guides/energy": "energy",
    "guides/servers": "servers",
    "guides/graphs": "task graphs",
}
HEADER = ("Key", "Takes", "Default", "Meaning")


class Reference:
    """The page's `text`, and the `gaps`: specs without a section, and models without a text."""

    def __init__(self, schema: Schema) -> None:
        self.models = schema.models
        self.subheadings: dict[type[Spec], str] = {}
        self.sections = {
            title: list(self._specs(entries, schema.specs))
            for title, (_, entries) in SECTIONS.items()
        }
        self.titles = {spec: title for title, specs in self.sections.items() for spec in specs}
        self.gaps = [f"{s.__name__} has no section" for s in schema.specs if s not in self.titles]
        self.dimensions: dict[str, units.Dimension] = {}
        self.text = "\n\n".join(filter(None, self._page())) + "\n"

    def _specs(self, entries: str, known: list[type[Spec]]) -> Iterator[type[Spec]]:
        for name, _, subheading in (entry.partition(": ") for entry in entries.split(", ")):
            for spec in known:
                bases = spec.__mro__ if has_chosen_model(spec) else [spec]
                if name in (base.__name__ for base in bases):
                    self.subheadings[spec] = subheading
                    yield spec

    def _page(self) -> Iterator[str]:
        yield INTRO
        yield self._outline()
        for title in SECTIONS:
            yield from self._section(title)
        yield "## Distributions"
        yield "[Scenarios](scenarios.md) says when a value is drawn."
        rows = [(f"`{{{kind}: {given}}}`", draws) for kind, (given, draws) in DISTRIBUTIONS.items()]
        yield table(("Distribution", "Draws"), rows)
        yield "A shape is a plain number from 0.05 to 1,000,000. These keys may stand beside one:"
        yield _plain_table(BESIDE_A_DISTRIBUTION)
        yield "## Columns of a task file"
        yield (
            "With `arrivals: {model: file, file: jobs.csv, time: {column: time, unit: s}}`, a "
            "task's size can be `{column: kilobytes, unit: kB}`."
        )
        yield _plain_table(OF_A_COLUMN)
        yield "## Units"
        rows = [
            (noun, _listed(_unit_names(each), "or"))
            for noun, each in sorted(self.dimensions.items())
            if any(each.units)
        ]
        yield "Other usual spellings, such as `seconds`, work too. A ratio may be a plain number."
        yield table(("Quantity", "Units"), rows)

    def _outline(self) -> str:
        rows = []
        for title in SECTIONS:
            children = self._children(title)
            if children and title != "Downlink":  # which repeats the radio's
                names = [name for name, _ in children]
                links = (
                    f"[`{name}`](#{_anchor(inner)})" + f" ({inner})" * (names.count(name) > 1)
                    for name, inner in children
                )
                rows.append((_linked(title), ", ".join(links)))
        return table(("Section", "Its keys that have sections of their own"), rows)

    def _children(self, title: str) -> list[tuple[str, str]]:
        found = (
            (name, inner)
            for spec in self.sections[title]
            for name in spec.model_fields
            for inner in self._inner(spec, name)
        )
        return list(dict.fromkeys(found))

    def _inner(self, spec: type[Spec], name: str) -> list[str]:
        """Return the sections that have the keys under a key."""
        field = spec.model_fields[name]
        chosen = [s for each in _choosings(field) for s in each.table.values()]
        found = (self.titles.get(each) for each in (*chosen, *_classes(field.annotation)))
        return list(dict.fromkeys(filter(None, found)))

    def _section(self, title: str) -> Iterator[str]:
        specs = self.sections[title]
        yield f"## {title}"
        yield " ".join(self._preface(title))
        keys = {spec: _keys(spec) for spec in specs}
        listed: dict[Key, str] = {}
        common = [key for key in keys[specs[0]] if all(key in own for own in keys.values())]
        headed = [spec for spec in specs if self._heading(spec)]
        if len(headed) < len(specs):
            common = [key for spec in specs if spec not in headed for key in keys[spec]]
        elif len(specs) == 1:
            common = []
        elif common:
            yield "Every model takes these:" if specs[0] in self.models else "Both take these:"
        yield self._table(specs, dict.fromkeys(common))
        for spec in headed:
            yield f"### {(heading := self._heading(spec))}"
            own = [key for key in keys[spec] if key not in common]
            yield self._about(spec, own, listed)
            if not issubclass(spec, Downlink):
                yield self._table([spec], (key for key in own if key not in listed))
                listed = dict.fromkeys(own, heading.partition(": ")[2]) | listed

    def _preface(self, title: str) -> Iterator[str]:
        places: dict[str, list[str]] = {}
        for outer in SECTIONS:
            for name, inner in self._children(outer):
                if inner == title and outer != "Downlink":
                    places.setdefault(outer, []).append(name)
        under = [f"{_listed(names, 'or')} in {_linked(outer)}" for outer, names in places.items()]
        if under:
            yield f"These keys stand under {joined(under, 'and')}."
        if lone := self.sections[title][0].shorthand:
            yield f"A lone value stands for `{lone}`."
        guides = [f"[{GUIDES[page]}](../{page}.md)" for page in SECTIONS[title][0].split()]
        yield f"See also {joined(guides, 'and')}."

    def _heading(self, spec: type[Spec]) -> str:
        if spec in self.models:
            return f"{self.titles[spec]}: {', '.join(f'`{name}`' for name in self.models[spec])}"
        return self.subheadings[spec]

    def _about(self, spec: type[Spec], own: list[Key], listed: dict[Key, str]) -> str:
        if issubclass(spec, Downlink):
            radio = f"[that radio](#{_anchor(self._heading(spec.radio))})"
            names = _listed((key.name for key in own), "and")
            return f"It takes these keys of {radio}, each by default the uplink's: {names}."
        text = key_of(spec, "model").meaning if spec in self.models else ""
        if spec in self.models and not text:
            self.gaps.append(f"{spec.__name__}.model")
        if again := [key for key in own if key in listed]:
            text += f" It also takes {_listed((key.name for key in again), 'and')}, as above."
        return text.strip()

    def _table(self, specs: list[type[Spec]], keys: Iterable[Key]) -> str:
        rows = []
        for key in keys:
            spec = next(each for each in specs if key.name in each.model_fields)
            default = "**required**" if key.is_required else key.default or _unsaid(spec, key)
            rows.append((f"`{key.name}`", self._takes(spec, key), default, key.meaning))
        return table(HEADER, rows)

    def _takes(self, spec: type[Spec], key: Key) -> str:
        field = spec.model_fields[key.name]
        forms = [self._quantity(key.rule)] if key.rule else []
        forms += map(_linked, self._inner(spec, key.name))
        for each in _choosings(field):
            forms += [f"`{word}`" for word, chosen in each.table.items() if chosen is None]
            forms += ["your class"] * bool(each.interface)
        if forms:
            return ", ".join(forms)
        plain = {Path: "path", dict: "mapping", list: "list", tuple: "pair", str: "text"}
        plain |= {bool: "`true`, `false`", int: "whole number"}
        kinds = list(_classes(field.annotation))
        return next((text for kind, text in plain.items() if kind in kinds), "name")

    def _quantity(self, rule: Rule) -> str:
        noun = re.sub(r"^an? ", "", rule.dimension.noun)
        if rule.dimension is units.NUMBER:
            noun = "whole number" if rule.integer else "number"
        self.dimensions[noun] = rule.dimension
        shapes = {Corners: "[[{0}, {0}], ...]", Pair: "[{0}, {0}]"}
        shapes |= {Many: "[{0}, ...]", _ByName: "{0} by name", Rule: "{0}"}
        shape = next(text for kind, text in shapes.items() if isinstance(rule, kind))
        marks = "∞" * rule.unlimited + "†" * rule.varies + "‡" * rule.column
        return f"{shape.format(noun)} {marks}".strip()


def _keys(spec: type[Spec]) -> list[Key]:
    """Return its keys, the required ones first."""
    names = (name for name in spec.model_fields if name != "model" or not has_chosen_model(spec))
    return sorted((key_of(spec, name) for name in names), key=lambda key: not key.is_required)


def _unit_names(dimension: units.Dimension) -> Iterable[str]:
    """Return the first name of each unit."""
    names: dict[object, str] = {}
    for name in filter(None, dimension.units):
        names.setdefault(dimension.units[name], name)
    return names.values()


def _unsaid(spec: type[Spec], key: Key) -> str:
    return "its keys' own" if isinstance(spec.model_fields[key.name].default, Spec) else "none"


def _choosings(field: Any) -> list[Choosing]:
    found = (*field.metadata, *_classes(field.annotation))
    return [each for each in found if isinstance(each, Choosing)]


def _classes(annotation: Any) -> Iterator[Any]:
    yield get_origin(annotation) or annotation
    for each in get_args(annotation):
        yield from _classes(each)


def _plain_table(meanings: dict[str, str]) -> str:
    return table(("Key", "Meaning"), [(f"`{name}`", text) for name, text in meanings.items()])


def _listed(names: Iterable[str], word: str) -> str:
    return joined([f"`{name}`" for name in names], word)


def _linked(title: str) -> str:
    return f"[{title}](#{_anchor(title)})"


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


if __name__ == "__main__":
    schema = Schema()
    reference = Reference(schema)
    PAGE.write_text(reference.text, encoding="utf-8")
    if gaps := schema.gaps + reference.gaps:
        sys.exit("These need a docstring, or a place in SECTIONS:\n" + "\n".join(gaps))
