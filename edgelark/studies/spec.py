"""Schema: a study file."""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Annotated, Any, NamedTuple

from pydantic import PlainValidator, ValidationError

from edgelark.analysis.study.starts import labelled
from edgelark.simcore.errors import Fault, Key
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.held import file_of, is_held
from edgelark.simcore.scenario.overrides import bare_path
from edgelark.simcore.scenario.plugins import Plugin, bare
from edgelark.simcore.scenario.schema import Scenario, parse_seed
from edgelark.simcore.scenario.spec import Spec, fault, faults_of, refuse
from edgelark.simcore.scenario.values import Rule
from edgelark.simcore.storage.references import mapped
from edgelark.studies.ranges import Range

FORMAT = 1
MOST_RUNS = 1_000_000
_MOST_AGENTS = 10_000  # of one entry
Changes = dict[str, Any]


def _as_list(raw: Any) -> list[Any]:
    if isinstance(raw, str | Mapping) or not isinstance(raw, Iterable):
        raise ValueError("must be a list, such as [10, 20, 40].")
    if isinstance(raw, range) and len(raw) > MOST_RUNS:
        raise ValueError(f"has {len(raw):,} values. A study is limited to {MOST_RUNS:,} runs.")
    if not (values := [item.item() if hasattr(item, "dtype") else item for item in raw]):
        raise ValueError("is empty. Give it a value, or remove it.")
    return values


def _seeds(raw: Any) -> Sequence[int]:
    if isinstance(raw, str) or not isinstance(raw, Iterable):
        if not str(raw).isdecimal() or int(raw) < 1:
            raise ValueError(f'is "{raw}". Give a count, such as 10 for seeds 1 to 10, or a list.')
        if int(raw) > MOST_RUNS:
            raise ValueError(f"is {int(raw):,}. A study is limited to {MOST_RUNS:,} runs.")
        return range(1, int(raw) + 1)  # takes no memory before the runs are counted
    seeds = [parse_seed(seed) for seed in _as_list(raw)]
    if len(set(seeds)) < len(seeds):
        raise ValueError("repeats a seed, which would make the intervals too narrow. Remove it.")
    return seeds


def shown(value: Any) -> str | float:
    """Return a varied value as a table shows it."""
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        return value
    return json.dumps(value, ensure_ascii=False, default=_name).replace('"', "")


def shown_briefly(value: Any) -> str:
    """Return a value for a page that is passed on: of a file's path, only its name."""

    def brief(_key: str, item: Any) -> Any:
        return os.path.basename(item) if isinstance(item, str) and os.path.isabs(item) else item

    return str(shown(mapped(mapped(value, _as_text), brief)))


def _as_text(_key: str, value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _name(value: Any) -> str:
    if is_held(value):
        return file_of(value).stem
    return str(getattr(value, "__name__", type(value).__name__))


def _label(entry: Any) -> str:
    if not isinstance(entry, Mapping):
        return Plugin.parse(entry).label
    options = {bare(key): value for key, value in entry.items()}
    name = Plugin.parse(options.pop("train", None) or options.pop("model", None)).label
    if is_learner(entry) and isinstance(base := options.get("base"), str) and base != "none":
        name = labelled(name, base)  # so that a list may hold a learner with and without it
    ours = (*TunedEntry.model_fields, *VariedEntry.model_fields, *ChangingEntry.model_fields)
    fixed = {} if is_learner(entry) else {k: v for k, v in options.items() if k not in ours}
    if isinstance(under := options.get("under"), Mapping):
        fixed |= under
    return _noted(
        name, [*(f"{k}: {shown(v)}" for k, v in fixed.items()), *["tuned"] * is_tuned(entry)]
    )


def _noted(label: str, notes: Sequence[str]) -> str:
    if not notes:
        return label
    opening = f"{label[:-1]}, " if label.endswith(")") else f"{label} ("
    return f"{opening}{', '.join(notes)})"


class ListedAgent(NamedTuple):
    """An agent under `agents`. An entry with a `vary` of its own gives one for each value."""

    entry: Any
    place: str | int  # its key or index under `agents`
    family: str  # the entry's label
    own: Changes  # the values of the options that it varies
    is_at_ends: bool = True  # each of them is the first or the last of its list
    under: Changes = {}  # noqa: RUF012 (the scenario's keys that differ for it, never changed)


def _taken(kind: type[Spec], entry: Any, place: str | int) -> tuple[Any, Any]:
    """Return an entry's keys of one kind as a spec, or None, and the entry without them."""
    keys = entry if isinstance(entry, Mapping) else {}
    if not (ours := {k: v for k, v in keys.items() if bare(k) in kind.model_fields}):
        return None, entry
    try:
        spec = kind.model_validate(ours)
    except ValidationError as error:
        refuse(Fault((place, *key), text) for key, text in faults_of(error))
    return spec, {key: value for key, value in entry.items() if key not in ours}


def _listed_agents(label: str, entry: Any, place: str | int) -> Iterator[tuple[str, ListedAgent]]:
    changing, rest = _taken(ChangingEntry, entry, place)
    varied, rest = _taken(VariedEntry, rest, place)
    under, lists = changing.under if changing else {}, varied.options() if varied else {}
    for indices in product(*(range(len(values)) for values in lists.values())):
        chosen = list(zip(lists.items(), indices, strict=True))
        own = {name: values[index] for (name, values), index in chosen}
        is_at_ends = all(index in (0, len(values) - 1) for (_, values), index in chosen)
        notes = [f"{name}: {shown(value)}" for name, value in own.items()]
        yield _noted(label, notes), ListedAgent(rest, place, label, own, is_at_ends, under)


def _agents(raw: Any) -> dict[str, ListedAgent]:
    entries: list[tuple[str, Any, str | int]]
    if isinstance(raw, Mapping):
        if {"model", "train"} & set(map(bare, raw)):
            raise ValueError("must be a list, or a mapping from label to agent. Put it in [ ].")
        entries = [(str(label), raw[label], str(label)) for label in _as_list(list(raw))]
        remedy = "Give it another label."
    else:
        listed = [raw] if isinstance(raw, str) else _as_list(raw)
        entries = [(_label(entry), entry, index) for index, entry in enumerate(listed)]
        remedy = "Give agents as a mapping from label to agent."
    agents: dict[str, ListedAgent] = {}
    repeats = {}
    for label, agent in (each for entry in entries for each in _listed_agents(*entry)):
        if agents.setdefault(label, agent) is not agent:
            repeats[agent.place] = f'is a second "{label}". {remedy}'
    refuse(Fault((place,), text) for place, text in repeats.items())
    return agents


def _repeats(vary: Mapping[str, Sequence[Any]]) -> Iterator[Fault]:
    for key, values in vary.items():
        if len(set(map(shown, values))) < len(values):
            yield Fault(("vary", key), "repeats a value. Remove it.")


Values = Annotated[list[Any], PlainValidator(_as_list)]


class Series(Spec):
    """A series that an agent records, drawn against time, its step or another series."""

    shorthand = "name"
    name: str
    against: str = "time"


class TradeOff(Spec):
    """A figure of one metric against another."""

    x: str
    y: str


class LearnerEntry(Spec):
    """An entry under `agents` that is trained first. Its other keys are the learner's options."""

    train: Any  # a name, a reference or a class
    seeds: Annotated[Sequence[int], PlainValidator(_seeds)] = (1, 2, 3)
    each_variant: bool = False
    set: Changes = {}  # noqa: RUF012
    use: Changes = {}  # noqa: RUF012


class Tuning(Spec):
    """How an entry's options are tuned. What is None depends on whether it is a learner."""

    trials: Annotated[int | None, Rule(units.NUMBER, 1, 10_000, integer=True, varies=False)] = None
    seeds: Annotated[int, Rule(units.NUMBER, 1, 1000, integer=True, varies=False)] = 4
    metric: str | None = None
    each_variant: bool | None = None
    set: Changes = {}  # noqa: RUF012

    def faults(self) -> Iterator[Fault]:
        for key in self.set:
            if bare_path(key).partition(".")[0] in ("seed", "agent"):
                yield Fault(("set", key), "has no effect on tuning. Remove it.")


class TunedEntry(Spec):
    """The keys of an entry under `agents` that is tuned first."""

    tune: dict[str, Annotated[Any, PlainValidator(Range.parse)]]
    tuning: Tuning = Tuning.model_construct()

    def faults(self) -> Iterator[Fault]:
        if not self.tune:
            yield fault("tune", "is empty. Give an option and its range, such as {v: [0.1, 10]}.")


class ChangingEntry(Spec):
    """The key of an entry under `agents` that runs with some of the scenario's keys changed."""

    under: Changes = {}  # noqa: RUF012

    def faults(self) -> Iterator[Fault]:
        for key in self.under:
            if (first := bare_path(key).partition(".")[0]) == "seed":
                yield Fault(("under", key), "would undo the pairing. Use the study's seeds.")
            elif first == "agent":
                yield Fault(("under", key), "is the entry's own. Write an option beside model.")


class VariedEntry(Spec):
    """The key of an entry under `agents` that is run with several values of its options."""

    vary: dict[str, Values]

    def options(self) -> dict[str, list[Any]]:
        return {_option(key): values for key, values in self.vary.items()}

    def faults(self) -> Iterator[Fault]:
        yield from _repeats(self.vary)
        if not self.vary:
            yield fault("vary", "is empty. Give an option and its values, such as {v: [1, 10]}.")
        if (count := math.prod(map(len, self.vary.values()))) > _MOST_AGENTS:
            yield fault("vary", f"has {count:,} combinations. The limit is {_MOST_AGENTS:,}.")
        names = [bare_path(_option(key)) for key in self.vary]
        for index, (key, name) in enumerate(zip(self.vary, names, strict=True)):
            first, dot, _ = bare_path(key).partition(".")
            if name in names[:index]:
                yield Fault(("vary", key), "is given twice. Keep one.")
            elif name in ("model", "train", "vary", "under", *TunedEntry.model_fields):
                yield Fault(("vary", key), "is no option. List an entry for each.")
            elif dot and first != "agent" and first in Scenario.model_fields:
                yield Fault(("vary", key), "is the scenario's key. Put it in the study's vary.")


def _option(key: str) -> str:
    return re.sub(r"(?i)^agent\s*\.\s*", "", key.strip())


class Precision(Spec):
    """Seeds are added until the first metric's interval is this narrow, or there are `max`."""

    precision: Annotated[float, Rule(units.RATIO, positive=True, varies=False)]
    max: Annotated[int, Rule(units.NUMBER, 2, MOST_RUNS, integer=True, varies=False)] = 200

    def faults(self) -> Iterator[Fault]:
        if self.precision >= 1:
            yield fault("precision", "is a share of the mean. Give one below 100%, such as 1%.")


def _study_seeds(raw: Any) -> Sequence[int] | Precision:
    return Precision.model_validate(raw) if isinstance(raw, Mapping) else _seeds(raw)


def is_tuned(entry: Any) -> bool:
    return isinstance(entry, Mapping) and any(bare(k) in TunedEntry.model_fields for k in entry)


def is_learner(entry: Any) -> bool:
    return isinstance(entry, Mapping) and "train" in map(bare, entry)


def is_groups_agent(key: str) -> bool:
    """Say whether a dotted key is the agent of a group of devices, or one of its options."""
    return bare_path(key).split(".")[:3:2] == ["devices", "agent"]


class Design(Spec):
    """What a study, or a sub-study, varies and compares."""

    description: str | None = None
    scenario: Any = None
    set: Changes = {}  # noqa: RUF012 (pydantic copies it)
    vary: dict[str, Values] = {}  # noqa: RUF012
    in_step: dict[str, Values] = {}  # noqa: RUF012
    cases: dict[str, Changes | None] = {}  # noqa: RUF012
    agents: Annotated[dict[str, ListedAgent] | None, PlainValidator(_agents)] = None
    baseline: str | None = None
    seeds: Annotated[Sequence[int] | Precision | None, PlainValidator(_study_seeds)] = None
    measure: dict[str, Any] = {}  # noqa: RUF012
    metrics: list[str] | None = None
    series: list[Series] | None = None
    trade_offs: list[TradeOff] | None = None
    quick: Changes = {}  # noqa: RUF012

    def faults(self) -> Iterator[Fault]:
        if len({len(values) for values in self.in_step.values()}) > 1:
            yield fault("in_step", "has lists of different lengths. Give each key as many values.")
        yield from _repeats(self.vary)
        steps = list(zip(*(map(shown, each) for each in self.in_step.values()), strict=False))
        if len(set(steps)) < len(steps):
            yield fault("in_step", "repeats a step. Remove it.")

    def idle_keys(self) -> Iterator[Fault]:
        """Yield the changes that another would undo, while the tables still showed them."""
        yield from self._replaced_agents()
        varied: dict[str, str] = {}
        for section in ("vary", "in_step"):
            for key in getattr(self, section):
                if (name := bare_path(key)) in ("seed", "agent"):
                    yield Fault((section, key), f"cannot be varied here. List them under {name}s.")
                elif name in varied:
                    yield Fault((section, key), f"is under {varied[name]} too. Keep one.")
                varied[name] = section
        cases = {("cases", label): changes or {} for label, changes in self.cases.items()}
        for place, changes in ({("set",): self.set, ("quick",): self.quick} | cases).items():
            names = list(map(bare_path, changes))
            for index, (key, name) in enumerate(zip(changes, names, strict=True)):
                if name == "seed" or (name == "agent" and self.agents and place in cases):
                    yield Fault((*place, key), f"has no effect in a study. Use {name}s.")
                elif name in names[:index]:
                    yield Fault((*place, key), "is given twice. Keep one.")
                elif name in varied and place in cases:
                    yield Fault((*place, key), f"is under {varied[name]} too. Keep one.")

    def _replaced_agents(self) -> Iterator[Fault]:
        places: dict[Key, Changes] = {
            (section,): getattr(self, section) for section in ("set", "quick", "vary", "in_step")
        }
        places |= {("cases", label): changes or {} for label, changes in self.cases.items()}
        for place, changes in places.items() if self.agents else ():
            for key in filter(is_groups_agent, changes):
                problem = "has no effect, since each of agents replaces every agent."
                yield Fault((*place, key), f'{problem} Put it in an entry\'s "under".')


class StudySpec(Design):
    format: Annotated[int, Rule(units.NUMBER, low=1, integer=True, varies=False)] = FORMAT
    name: str | None = None
    parts: dict[str, Design] = {}  # noqa: RUF012

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        if self.format > FORMAT:
            yield fault("format", f"is {self.format}, from a later Edgelark. Upgrade to read it.")
        if self.scenario is None and not (
            self.parts and all(p.scenario for p in self.parts.values())
        ):
            yield fault("scenario", "is missing. Name a scenario file or a bundled scenario.")
        for name in self.parts:
            if not re.fullmatch(r"[\w-]{1,40}", name):
                yield Fault(("parts", name), "names files. Use letters, digits, - and _ only.")

    def designs(self) -> dict[str, Design]:
        """Return each part, with what it leaves out taken from the top. The whole is called ""."""
        shared = {key: getattr(self, key) for key in Design.model_fields if key != "description"}
        found = {}
        for name, part in self.parts.items():
            own = {key: getattr(part, key) for key in part.model_fields_set}
            merged = {key: shared[key] | getattr(part, key) for key in ("set", "quick", "measure")}
            if part.agents and part.baseline is None and self.baseline not in part.agents:
                merged["baseline"] = None
            found[name] = Design.model_construct(**shared | own | merged)
        return found or {"": self}
