"""Writes docs/reference/api.md from the docstrings: `python tools/api_reference.py`.

griffe reads the sources and imports nothing, since compiled classes lose their docstrings.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/reference/api.md"
INTRO = """\
# Python API

<!-- Made by `python tools/api_reference.py`. Edit the docstrings, and not this page. -->

Import these names from `edgelark`, unless their entry names another module. `edgelark.__version__`
is the release, as text.

Numbers are in SI units, and a name ends in its unit: `power_w`, `size_bits`, `rate_bps`. Gains and
SINRs are linear, and shares are from 0 to 1. A class that is shown without arguments is one that
Edgelark gives you, or that you subclass.
"""
# A name with dots is outside `edgelark.__all__`, and one with "()" is a class that users call.
SECTIONS = {
    "Running": (
        "[Scenario keys](keys.md) has the keys, and [Forks](../guides/forks.md) the uses of "
        "a copy.",
        "run load Scenario Simulation() simulation.Watcher",
    ),
    "Results and traces": (
        "[Results](results.md) has the tables' columns, and "
        "[Debugging](../guides/debugging.md) the events.",
        """open_run Result analysis.trace.store.Trace simcore.storage.events.Event
        simcore.storage.events.State simcore.storage.events.QueueState what_if WhatIf
        analysis.trace.timeline.write_timeline analysis.trace.perfetto.write_perfetto""",
    ),
    "Studies": (
        "[Studies](../guides/studies.md) has the keys of a study file.",
        "study open_study Study",
    ),
    "Agents and commands": (
        "[Agents](../guides/agents.md) shows how to write one. A node is given by its name or "
        "its view.",
        """Agent Part() Schedule() Hold() Drop() Place() Submit() Set() Move() Cache()
        Migrate() Wake() Grant()""",
    ),
    "Views": (
        "What an agent's hooks can read.",
        """View ProcessView Task Variant Subtask DeviceView StationView simcore.api.CacheView
        QueueView
        ProcessorView ServerView WorkView LinkView Transfer Estimate Stage""",
    ),
    "Training": (
        "[Learning](../guides/learning.md) has the learners' options.",
        "train training.Trained Learner Policy network_policy export as_agent",
    ),
    "Environments": (
        "Make one with `gymnasium.make(ID, scenario=..., overrides=...)`, which takes those two\n"
        "as `load` does, and passes any other argument to the class.\n"
        "[Learning](../guides/learning.md#environments) has their observations, actions and "
        "rewards.",
        """agents.envs.environments.ScenarioEnv() agents.envs.environments.OffloadEnv()
        agents.envs.environments.ControlEnv()
        agents.envs.sampling.SampleEnv() aec_env parallel_env""",
    ),
    "Your own models": (
        "A [model of your own](scenarios.md#your-own-models) needs the method, and no base class.",
        """simcore.extension.PathLoss simcore.extension.Fading simcore.extension.FadingSeries
        simcore.extension.LinkModel simcore.extension.Arrivals simcore.extension.Harvester
        simcore.extension.Mobility simcore.extension.QueueOrder simcore.extension.check_model""",
    ),
    "Errors": ("", "EdgelarkError InputError RunError AgentError"),
}
# These classes also serve other parts of Edgelark, and only the named members are for users.
ONLY = {
    "Scenario": "files notes plain station_names warnings",
    "Trace": "at_time causes describe find frame misses state why why_age",
    "Study": "failures figures folder name new_runs runs size summary times tuned warnings",
    "ScenarioEnv": "reset view",
    "OffloadEnv": "layout step subtask task",
    "ControlEnv": "layout step",
    "SampleEnv": "action_masks layout step",
}
# Members and parameters of any class that are for Edgelark alone.
INTERNAL = {
    "code",
    "copied",
    "draw",
    "from_row",
    "has_table",
    "reseed",
    "spaces",
    "stepper",
    "trace_source",
}
UNITS = {
    "_m_s": "m/s",
    "_s2": "s²",
    "_s": "s",
    "_ns": "ns",
    "_m": "m",
    "_w": "W",
    "_j": "J",
    "_hz": "Hz",
    "_bits": "bit",
    "bits": "bit",
    "bits_left": "bit",
    "_bps": "bit/s",
    "_db": "dB",
}
Section = griffe.DocstringSectionKind


class Reference:
    """The page's `text`, and the `gaps`: public names and parameters that have no text."""

    def __init__(self, package: Any = None) -> None:
        self.package = package or _load()
        self.gaps: list[str] = []
        self.entries = {
            entry: self.package[entry.removesuffix("()")]
            for _, entries in SECTIONS.values()
            for entry in entries.split()
        }
        self.names = {each.name: each for each in self.entries.values()}
        listed = {*self.names, "__version__"}
        self.gaps += [str(name) for name in self.package.exports if str(name) not in listed]
        self.text = "\n\n".join(filter(None, self._page())) + "\n"

    def _page(self) -> Iterator[str]:
        yield INTRO.rstrip()
        rows = [
            (title, ", ".join(self._linked(self.entries[entry].name) for entry in entries.split()))
            for title, (_, entries) in SECTIONS.items()
        ]
        yield table(("Subject", "Names"), rows)
        for title, (text, entries) in SECTIONS.items():
            yield from (f"## {title}", text)
            for entry in entries.split():
                yield from self._entry(entry, self.entries[entry])

    def _entry(self, entry: str, found: Any) -> Iterator[str]:
        yield f"### {'class ' * found.is_class}`{found.name}`"
        module = entry.rpartition(".")[0]
        home = f"In `edgelark.{module}`." if module else ""
        if found.is_function:
            yield f"`{_signature(found)}`"
            yield from self._described(found, found.name, found.parameters, home)
            return
        given = list(found.parameters)[1:] if entry.endswith("()") else []
        if entry.endswith("()"):
            given = given or _fields(found)
            yield f"`{found.name}({_arguments(given)})`"
        bases = [
            base
            for base in found.mro()
            if base.name in self.names
            and base.canonical_path == self.names[base.name].canonical_path
        ]
        if bases:
            home += f" A subclass of {self._linked(bases[0].name)}."
        yield from self._described(found, found.name, given, home.strip())
        members = _members(found, bases)
        yield self._attributes(found, [each for each in members if each.is_attribute], given)
        for method in (each for each in members if each.is_function):
            yield f"#### `{found.name}.{method.name}`"
            yield f"`{_signature(method)}`"
            yield from self._described(method, f"{found.name}.{method.name}", method.parameters)

    def _described(self, found: Any, name: str, parameters: Any, note: str = "") -> Iterator[str]:
        """A parameter has its own line, or is named in the text, or has a type of this page."""
        text, lines = _prose(found), _listed(found, Section.parameters)
        if not text:
            self.gaps.append(name)
        yield f"{text}\n\n{note}".strip()
        rows = []
        for each in filter(_is_given, parameters):
            label = _starred(each)
            if meaning := lines.pop(label, ""):
                rows.append((f"`{label}`", _unit(each.name), meaning))
            elif f"`{each.name}`" not in text and not self._is_on_page(each.annotation):
                self.gaps.append(f"{name}({label})")
        self.gaps += [f"{name} describes {label}, which it does not take" for label in lines]
        yield table(("Parameter", "Unit", "Meaning"), rows)

    def _attributes(self, found: Any, members: list[Any], given: list[Any]) -> str:
        lines: dict[str, str] = {}
        for owner in (*reversed(found.mro()), found):
            lines |= _listed(owner, Section.attributes)
        rows = []
        for each in members:
            meaning = lines.get(each.name) or " ".join(_prose(each).split())
            if not meaning and any(each.name == parameter.name for parameter in given):
                continue  # it keeps an argument, which has its text already
            if not meaning:
                self.gaps.append(f"{found.name}.{each.name}")
            rows.append((f"`{each.name}`", self._type(each.annotation), _unit(each.name), meaning))
        return table(("Attribute", "Type", "Unit", "Meaning"), rows)

    def _is_on_page(self, annotation: object) -> bool:
        return set(str(annotation).split(" | ")) - {"None"} <= self.names.keys() and bool(
            annotation
        )

    def _type(self, annotation: object) -> str:
        if annotation is None or str(annotation) == "Any":
            return ""
        text = str(annotation).replace(" | ", " or ")
        known = [word for word in re.findall(r"\w+", text) if word in self.names]
        return self._linked(known[0], text) if known else f"`{text}`"

    def _linked(self, name: str, text: str = "") -> str:
        return f"[`{text or name}`](#{'class-' * self.names[name].is_class}{name.lower()})"


def _load() -> Any:
    """Join the checkout's top-level packages under `edgelark`, as an install does."""
    modules = griffe.ModulesCollection()
    package = griffe.visit("edgelark", *_source(ROOT / "edgelark"), modules_collection=modules)
    modules["edgelark"] = package
    for folder in ("simcore", "agents", "analysis"):
        _add(package, ROOT / folder)
    for path in sorted((ROOT / "edgelark").iterdir()):
        if path.stem not in package.modules and path.stem != "scenarios":
            _add(package, path)
    return package


def _add(parent: Any, path: Path) -> None:
    is_package = (path / "__init__.py").is_file()
    if path.name.startswith("_") or not (is_package or path.suffix == ".py"):
        return
    module = griffe.visit(
        path.stem, *_source(path), parent=parent, modules_collection=parent.modules_collection
    )
    parent.set_member(path.stem, module)
    for each in sorted(path.iterdir()) if is_package else ():
        _add(module, each)


def _source(path: Path) -> tuple[Path, str]:
    file = path / "__init__.py" if path.is_dir() else path
    return file, file.read_text(encoding="utf-8")


def _fields(found: Any) -> list[Any]:
    """Return the parameters of a dataclass or a named tuple."""
    return [
        griffe.Parameter(each.name, annotation=each.annotation, default=each.value)
        for each in found.attributes.values()
    ]


def _members(found: Any, bases: list[Any]) -> list[Any]:
    """Return its public members, with those that it inherits from classes outside the page."""
    shown = {each.name for base in bases for each in _members(base, [])}
    hidden = {*shown, *INTERNAL}
    members: dict[str, Any] = {}
    for owner in (found, *found.mro()):
        for name, each in owner.members.items():
            if name not in members or (each.docstring and not members[name].docstring):
                members[name] = each
    names = ONLY[found.name].split() if found.name in ONLY else members
    return [members[name] for name in names if name not in hidden and name[0] != "_"]


def _sections(found: Any) -> list[Any]:
    return found.docstring.parse("google", warnings=False) if found.docstring else []


def _prose(found: Any) -> str:
    return "\n\n".join(each.value for each in _sections(found) if each.kind is Section.text)


def _listed(found: Any, kind: object) -> dict[str, str]:
    items = (item for each in _sections(found) if each.kind is kind for item in each.value)
    return {item.name: " ".join(item.description.split()) for item in items}


def _is_given(parameter: Any) -> bool:
    return parameter.name not in ("self", "cls", *INTERNAL) and parameter.name[0] != "_"


def _starred(parameter: Any) -> str:
    stars = {griffe.ParameterKind.var_positional: "*", griffe.ParameterKind.var_keyword: "**"}
    return f"{stars.get(parameter.kind, '')}{parameter.name}"


def _arguments(parameters: Any) -> str:
    words: list[str] = []
    for each in filter(_is_given, parameters):
        if each.kind is griffe.ParameterKind.keyword_only and "*" not in words:
            words.append("*")
        word = _starred(each)
        words.append(word if each.default is None or word[0] == "*" else f"{word}={each.default}")
    return ", ".join(words)


def _signature(function: Any) -> str:
    returns = "" if str(function.returns) in ("None", "Any") else f" -> {function.returns}"
    return f"{function.name}({_arguments(function.parameters)}){returns}"


def _unit(name: str) -> str:
    return next((unit for ending, unit in UNITS.items() if name.endswith(ending)), "")


def table(header: tuple[str, ...], rows: list[Any]) -> str:
    """Leave out a column that is empty."""
    kept = [at for at in range(len(header)) if any(row[at] for row in rows)]
    lines = [
        "| " + " | ".join(row[at].replace("|", r"\|") for at in kept) + " |"
        for row in (header, *rows)
    ]
    return "\n".join([lines[0], "|" + "---|" * len(kept), *lines[1:]]) if rows else ""


if __name__ == "__main__":
    reference = Reference()
    PAGE.write_text(reference.text, encoding="utf-8")
    if reference.gaps:
        sys.exit("These need a docstring, or a line in one:\n" + "\n".join(reference.gaps))
