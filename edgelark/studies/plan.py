"""From a study file to its cells: a checked scenario for each variant and agent."""

from __future__ import annotations

import importlib.util
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from os.path import expanduser, isfile
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from edgelark.agents.registry import make_agent
from edgelark.analysis.study.metrics import FIGURES, direction, signed
from edgelark.analysis.study.precision import FIRST_SEEDS
from edgelark.loading import Draft, draft, locate
from edgelark.simcore.errors import InputError, Key, dotted, how_to_install, nearest
from edgelark.simcore.inputs.document import read_document
from edgelark.simcore.scenario.overrides import Settings, anchored, bare_path, origin_of
from edgelark.simcore.scenario.plugins import bare
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import Spec, faults_of
from edgelark.studies import measures
from edgelark.studies.cells import Cell, PartPlan, TrainingPlan, TuningPlan, dimensions_of
from edgelark.studies.spec import (
    MOST_RUNS,
    Changes,
    Design,
    LearnerEntry,
    Precision,
    Seat,
    StudySpec,
    TunedEntry,
    is_learner,
    is_tuned,
)

DEFAULT_SEEDS = 10
_FAULTS_SHOWN = 30
_QUICK_DIVISOR = 100  # of a learner's steps
_TRIALS, _LEARNERS_TRIALS = 40, 16
_Worlds = tuple[Draft, Draft]


class Plan:
    """A study, checked whole. Making one runs nothing."""

    def __init__(
        self,
        source: str | Path | Mapping[str, Any],
        overrides: Mapping[str, Any] | None = None,
        seeds: int | Sequence[int] | Mapping[str, Any] | None = None,
        only: Sequence[str] = (),
        quick: bool = False,
    ) -> None:
        if not isinstance(overrides, Mapping | None):
            raise InputError('overrides must be a dictionary, such as {"duration": "10 s"}.')
        self.overrides = {} if overrides is None else overrides
        origin = "--seeds" if isinstance(overrides, Settings) else "study()"
        if "seed" in map(bare_path, self.overrides):
            remedy = "Give its seeds" + ", or --seeds" * isinstance(overrides, Settings)
            raise InputError(f"Setting seed has no effect in a study. {remedy}.")
        self.quick = quick
        self._tunings: dict[object, TuningPlan] = {}
        self.spec = self._read(source)
        self.name = self.spec.name or self._stem
        designs = self.spec.designs()
        for name in only:
            if name not in self.spec.parts:
                raise InputError(
                    f'The study has no part "{name}". {nearest(name, self.spec.parts)}'
                )
        chosen = self._checked(Design, {"seeds": seeds}, lambda key: origin).seeds
        self.parts = [
            self._part(name, design, chosen)
            for name, design in designs.items()
            if not only or name in only
        ]
        self._limit(runs := sum(part.runs for part in self.parts))
        faults: dict[str, None] = {}
        for line in (line for part in self.parts for line in self._fill(part)):
            faults[line] = None
            if len(faults) == _FAULTS_SHOWN:
                break
        if faults:
            raise InputError("\n".join(faults))
        tunings = {cell.tuning for part in self.parts for cell in part.cells}
        self._limit(runs + sum(each.trials * each.seeds for each in tunings if each))

    def _limit(self, runs: int) -> None:
        if runs > MOST_RUNS:
            problem = f"the study has {runs:,} runs, and the limit is {MOST_RUNS:,}."
            raise InputError(f"{self._where(())}: {problem} Vary less, or use fewer seeds.")

    def _read(self, source: str | Path | Mapping[str, Any]) -> StudySpec:
        self._where: Callable[[Key], str] = lambda key: "study"
        self._base, self._stem = Path(), "study"
        if not isinstance(source, Mapping):
            path = locate(source, "study")
            document = read_document(path)
            if document.faults:
                raise InputError("\n".join(document.faults))
            if "devices" in map(bare, document.data):
                raise InputError(f"{path}:1: this is a scenario. Use `edgelark run`.")
            self._where, self._base, self._stem = document.where, path.parent, path.stem
            source = document.data
        spec: StudySpec = self._checked(StudySpec, source, self._where)
        return spec

    @staticmethod
    def _checked(kind: type[Spec], data: Any, where: Callable[[Key], str]) -> Any:
        try:
            return kind.model_validate(data)
        except ValidationError as error:
            lines = (f"{where(key)}: {dotted(key)} {text}" for key, text in faults_of(error))
            raise InputError("\n".join(lines)) from None

    def _part(self, name: str, design: Design, seeds: Sequence[int] | Precision | None) -> PartPlan:
        dimensions = list(dimensions_of(design))
        seats = design.agents or {"": Seat(None, 0, "", {})}
        wanted = seeds or design.seeds or range(1, DEFAULT_SEEDS + 1)
        precision = wanted if isinstance(wanted, Precision) else None
        if isinstance(wanted, Precision):
            wanted = range(1, min(FIRST_SEEDS, wanted.max) + 1)
        if self.quick:
            dimensions = [points[:1] + points[1:][-1:] for points in dimensions]
            seats = {
                k: seat for k, seat in seats.items() if seat.is_at_ends or k == design.baseline
            }
            if not seeds:
                wanted, precision = wanted[:2], None
        return PartPlan(name, design, dimensions, seats, wanted, precision)

    def _place(self, part: PartPlan, *key: str | int) -> str:
        """Return the line of a key, in the part if it is written there."""
        own = getattr(self.spec.parts.get(part.name), str(key[0]), None)
        inside = own and (key[0] not in ("set", "measure") or key[-1] in own)
        return self._where(("parts", part.name, *key) if inside else key)

    def _fill(self, part: PartPlan) -> Iterator[str]:
        """Add the part's cells, and yield all that is wrong with them."""
        design, place = part.design, partial(self._place, part)
        for key, problem in design.idle_keys():
            yield f"{place(*key)}: {dotted(key)} {problem}"
        recorded = {name for each in design.series or () for name in (each.name, each.against)}
        for name, given in design.measure.items():
            try:
                if name in recorded - {"time", "step"}:
                    raise InputError("has the name of a series. Rename it.")
                reference = anchored(given.strip(), self._base) if isinstance(given, str) else given
                part.measures[name] = measures.checked(name, reference)
            except InputError as error:
                yield f"{place('measure', name)}: measure.{name} {error}"
        for index, name in enumerate(design.metrics or ()):
            if unknown := _no_figure(signed(name)[0], design):
                yield f"{place('metrics', index)}: {unknown}"
        try:
            start = self._scenario(design.scenario)
        except InputError as error:
            yield f"{place('scenario')}: {error}"
            return
        changes = self._anchored(design.set | (design.quick if self.quick else {})) | dict(
            self.overrides
        )
        part.changes = changes
        places = {key: place("set", key) for key in design.set} | {
            key: origin_of(self.overrides, key) for key in self.overrides
        }
        for points in product(*part.dimensions):
            variant = {key: label for point in points for key, label in point.labels.items()}
            varied = {key: value for point in points for key, value in point.changes.items()}
            if clash := [k for k in self.overrides if bare_path(k) in map(bare_path, varied)]:
                origin = origin_of(self.overrides, min(clash))
                yield f"{origin}: the study varies this key. Change the study's file."
            at = places | {k: place(*key) for point in points for k, key in point.places.items()}
            yield from self._add_variant(part, start, variant, changes, self._anchored(varied), at)
        yield from self._label_faults(part)

    def _label_faults(self, part: PartPlan) -> Iterator[str]:
        """A learner's full label is known only once its cell is made."""
        written: dict[str, str] = {}
        for cell in part.cells:
            if written.setdefault(label := cell.full_label, cell.agent) != cell.agent:
                where = self._place(part, "agents", part.seats[cell.agent].place)
                yield f'{where}: this is a second "{label}". Give it another label.'
        baseline, agents = part.design.baseline, part.design.agents or ()
        if baseline is not None and part.baseline not in agents:
            where, remedy = self._place(part, "baseline"), nearest(baseline, agents)
            yield f'{where}: baseline "{baseline}" is not an agent. {remedy}'

    def _add_variant(
        self,
        part: PartPlan,
        start: Draft,
        variant: dict[str, str | float],
        fixed: Changes,
        varied: Changes,
        places: Mapping[str, str],
    ) -> Iterator[str]:
        def origin(key: str) -> str:
            return places.get(key) or self._place(part, "quick")

        def world(changes: Changes) -> Draft:
            return start.changed({k: v for k, v in changes.items() if k not in options}, origin)

        def seat(label: str, entry: Any, where: str, worlds: _Worlds, tuned: Changes) -> Cell:
            """`worlds` are the one that a learner trains in by default, and the cell's own."""
            base, own = worlds
            chosen = part.seats[label].own | tuned
            if is_learner(entry):
                given = {key.partition(".")[2].strip(): value for key, value in options.items()}
                training = self._training(entry | given | chosen, where, base, own)
                return Cell(variant, label, own.checked(to_run=False), training)
            if part.design.agents:
                own = own.with_agent(anchored(entry, self._base, "agent"), where)
            own = own.changed(options, origin)
            if chosen:
                changes = {f"agent.{key}": value for key, value in chosen.items()}
                own = own.changed(self._anchored(changes), lambda key: where)
            scenario = own.checked()
            return Cell(variant, label or scenario.agent_label(), scenario)

        # An agent's options are set once it has taken its seat.
        options = {k: v for k, v in (fixed | varied).items() if bare_path(k).startswith("agent.")}
        worlds = world(fixed), world(fixed | varied)
        shared = [key.partition(".")[2] for key in options]
        for label, (entry, place, _, own, _) in part.seats.items():
            where = self._place(part, "agents", place)
            try:
                _refuse_fixed(own, "varied", [*entry, *shared] if own else (), where)
                if is_tuned(entry):
                    rest = {
                        k: v for k, v in entry.items() if bare(k) not in TunedEntry.model_fields
                    }
                    keys = {k: v for k, v in entry.items() if k not in rest}
                    tuned: TunedEntry = self._checked(TunedEntry, keys, lambda key: where)  # noqa: B023
                    _refuse_fixed(tuned.tune, "tuned", [*rest, *shared, *own], where)
                    seated = partial(seat, label, rest, where)
                    sharers = part.name, label, repr(options)
                    part.cells.append(self._tuned(part, tuned, seated, worlds, sharers, where))
                else:
                    part.cells.append(seat(label, entry, where, worlds, {}))
            except InputError as error:
                yield from str(error).splitlines()

    def _tuned(
        self,
        part: PartPlan,
        entry: TunedEntry,
        seat: Callable[[_Worlds, Changes], Cell],
        worlds: _Worlds,
        sharers: object,
        where: str,
    ) -> Cell:
        """Check both ends, and return a cell with the low ones, for the runner to replace."""
        if not importlib.util.find_spec("optuna"):
            raise InputError(
                f"{where}: tune needs Optuna, which comes with the tune extra. "
                f"{how_to_install('tune')}"
            )
        tuning, whole = entry.tuning, {key: each.of(None) for key, each in entry.tune.items()}
        lowest = {key: each.value(each.low) for key, each in whole.items()}
        cell = seat(worlds, lowest)
        seat(worlds, {key: each.value(each.high) for key, each in whole.items()})
        subject, each_variant = _subject(cell), tuning.each_variant
        if each_variant is None:
            each_variant = bool(cell.training and cell.training.entry.each_variant)
        metric = tuning.metric or (subject.judged_by if cell.training else "cost")
        if problem := _no_figure(figure := signed(metric)[0], part.design):
            raise InputError(f"{where}: {problem}")
        if tuning.metric:  # as in the report, a sign goes before what the name suggests
            stated = signed(metric)[1] or dict(map(signed, part.design.metrics or ())).get(figure)
            metric = "-" * ((stated or direction(figure)) > 0) + figure
        if each_variant or sharers not in self._tunings:
            school = worlds[each_variant].changed(self._anchored(tuning.set), lambda key: where)
            candidate = partial(seat, (school, school))
            candidate(lowest)
            known = {bare(k): p for k, p in inspect.signature(type(subject)).parameters.items()}
            trials = tuning.trials or (_LEARNERS_TRIALS if cell.training else _TRIALS)
            self._tunings[sharers] = TuningPlan(
                {key: each.of(known.get(bare(key))) for key, each in entry.tune.items()},
                {key: known[bare(key)].default for key in entry.tune if bare(key) in known},
                *((min(trials, 2), 1) if self.quick else (trials, tuning.seeds)),
                metric,
                candidate,
                {n: each for n, each in part.measures.items() if measures.figure_of(n) == figure},
            )
        cell.tuning, cell.with_options = self._tunings[sharers], partial(seat, worlds)
        return cell

    def _training(self, given: Changes, where: str, base: Draft, variant: Draft) -> TrainingPlan:
        from edgelark.agents.learning.learner import make_learner

        ours = {k: v for k, v in given.items() if bare(k) in LearnerEntry.model_fields}
        options = anchored({bare(k): v for k, v in given.items() if k not in ours}, self._base)
        ours = {k: anchored(v, self._base) if bare(k) == "train" else v for k, v in ours.items()}
        entry: LearnerEntry = self._checked(LearnerEntry, ours, lambda key: where)
        school = variant if entry.each_variant else base
        scenario = school.changed(self._anchored(entry.set), lambda key: where).checked(False)
        try:
            learner = make_learner(entry.train, options)
            learner.check(scenario)
            start = learner.starts_from(scenario)
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
        if self.quick:
            options["steps"] = max(learner.steps // _QUICK_DIVISOR, 1)
        seeds = entry.seeds[:1] if self.quick else entry.seeds
        return TrainingPlan(entry, options, scenario, seeds, start)

    def _scenario(self, source: Any) -> Draft:
        if isinstance(source, str | Path):
            beside = self._base / expanduser(source)
            return draft(beside if isfile(beside) or Path(source).suffix else source)
        if not isinstance(source, Mapping | Scenario):
            raise InputError("scenario must be a file, a bundled name or a scenario's keys.")
        return Draft(anchored(source, self._base), lambda key: self._where(("scenario", *key)))

    def _anchored(self, changes: Changes) -> Changes:
        return {k: anchored(v, self._base, k.rpartition(".")[2]) for k, v in changes.items()}


def _no_figure(name: str, design: Design) -> str | None:
    if name in FIGURES or name.startswith(("custom.", "groups.", "flows.")):
        return None
    if name in design.measure:
        return f'"{name}" is a measure, whose figure is {measures.figure_of(name)}. Write that.'
    return f'"{name}" is no figure. {nearest(name, FIGURES)}'


def _refuse_fixed(keys: Iterable[str], how: str, taken: Sequence[str], where: str) -> None:
    for key in keys:
        if bare_path(key) in (bare_path(str(each)) for each in taken):
            raise InputError(f"{where}: {key} is {how}, and is given a value too. Keep one.")


def _subject(cell: Cell) -> Any:
    """Return the learner or agent whose options are tuned."""
    if cell.training is None:
        return make_agent(cell.scenario.agent)
    from edgelark.agents.learning.learner import make_learner

    return make_learner(cell.training.entry.train, cell.training.options)
