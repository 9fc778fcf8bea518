"""Expands one part of a study into its cells: a checked scenario for each variant and agent."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from edgelark.analysis.study.metrics import signed
from edgelark.loading.drafts import Draft
from edgelark.simcore.errors import InputError, dotted, nearest
from edgelark.simcore.scenario.overrides import anchored, bare_path, origin_of
from edgelark.simcore.scenario.plugins import bare
from edgelark.studies import measures
from edgelark.studies.cells import Cell, CellScenarios, PartPlan, Point
from edgelark.studies.spec import Changes, TunedEntry, is_groups_agent, is_learner, is_tuned
from edgelark.studies.study_file import StudyFile, checked, metric_fault
from edgelark.studies.training_plan import plan_training
from edgelark.studies.tuning_plan import TuningPlanner


class _Variant(NamedTuple):
    labels: dict[str, str | float]  # by the varied key
    scenarios: CellScenarios
    agent_options: Changes  # keys such as agent.v, which can be set only once there is an agent
    line_of: Callable[[str], str]  # where a change is written, by its key


class Expansion:
    def __init__(
        self, file: StudyFile, part: PartPlan, overrides: Mapping[str, Any], quick: bool
    ) -> None:
        self.file, self.part, self.overrides, self.quick = file, part, overrides, quick
        self.line = partial(file.line, part.name)
        self.tuning = TuningPlanner(file, part, quick)

    def add_cells(self) -> Iterator[str]:
        """Give the part its measures, changes and cells, and yield all that is wrong with them."""
        part, design = self.part, self.part.design
        for key, problem in design.idle_keys():
            yield f"{self.line(*key)}: {dotted(key)} {problem}"
        yield from self._add_measures()
        for index, name in enumerate(design.metrics or ()):
            if unknown := metric_fault(signed(name)[0], design):
                yield f"{self.line('metrics', index)}: {unknown}"
        for index, pair in enumerate(design.trade_offs or ()):
            for axis, name in (("x", pair.x), ("y", pair.y)):
                if unknown := metric_fault(signed(name)[0], design):
                    yield f"{self.line('trade_offs', index, axis)}: {unknown}"
        try:
            scenario = self.file.scenario(design.scenario)
        except InputError as error:
            yield f"{self.line('scenario')}: {error}"
            return
        written = design.set | (design.quick if self.quick else {})
        part.changes = self.file.with_full_paths(written) | dict(self.overrides)
        for points in product(*part.dimensions):
            varied = {bare_path(key) for point in points for key in point.changes}
            if clash := [key for key in self.overrides if bare_path(key) in varied]:
                origin = origin_of(self.overrides, min(clash))
                yield f"{origin}: the study varies this key. Change the study's file."
            variant = self._variant(scenario, points)
            for label in part.agents:
                try:
                    part.cells.append(self._checked_cell(variant, label))
                except InputError as error:
                    yield from str(error).splitlines()
        yield from self._label_faults()

    def _add_measures(self) -> Iterator[str]:
        design, folder = self.part.design, self.file.folder
        recorded = {name for each in design.series or () for name in (each.name, each.against)}
        for name, given in design.measure.items():
            try:
                if name in recorded - {"time", "step"}:
                    raise InputError("has the name of a series. Rename it.")
                reference = anchored(given.strip(), folder) if isinstance(given, str) else given
                self.part.measures[name] = measures.checked(name, reference)
            except InputError as error:
                yield f"{self.line('measure', name)}: measure.{name} {error}"

    def _variant(self, scenario: Draft, points: Sequence[Point]) -> _Variant:
        lines = {key: self.line("set", key) for key in self.part.design.set}
        lines |= {key: origin_of(self.overrides, key) for key in self.overrides}
        lines |= {k: self.line(*key) for point in points for k, key in point.places.items()}
        varied = {key: value for point in points for key, value in point.changes.items()}
        changes = self.part.changes | self.file.with_full_paths(varied)
        options = {k: v for k, v in changes.items() if bare_path(k).startswith("agent.")}

        def line_of(key: str) -> str:
            return lines.get(key) or self.line("quick")

        def changed(changes: Changes) -> Draft:
            return scenario.changed({k: v for k, v in changes.items() if k not in options}, line_of)

        labels = {key: label for point in points for key, label in point.labels.items()}
        scenarios = CellScenarios(changed(self.part.changes), changed(changes))
        return _Variant(labels, scenarios, options, line_of)

    def _checked_cell(self, variant: _Variant, label: str) -> Cell:
        """Return an agent's cell, unless it varies or tunes an option that is given a value too."""
        agent, line = self.part.agents[label], self._agent_line(label)
        shared = [key.partition(".")[2] for key in variant.agent_options]
        self._refuse_undoing(agent.under, line)
        if agent.own:
            _refuse_fixed(agent.own, "varied", [*agent.entry, *shared], line)
        if not is_tuned(agent.entry):
            return self._cell(variant, label, agent.entry, variant.scenarios, {})
        rest = {k: v for k, v in agent.entry.items() if bare(k) not in TunedEntry.model_fields}
        keys = {k: v for k, v in agent.entry.items() if k not in rest}
        tuned: TunedEntry = checked(TunedEntry, keys, lambda key: line)
        _refuse_fixed(tuned.tune, "tuned", [*rest, *shared, *agent.own], line)
        make_cell = partial(self._cell, variant, label, rest)
        search_key = label, repr(variant.agent_options)
        return self.tuning.cell(tuned, make_cell, variant.scenarios, search_key, line)

    def _refuse_undoing(self, under: Changes, line: str) -> None:
        """Tables would show the study's value for an agent that ran with another."""
        if not under:
            return
        points = (point for dimension in self.part.dimensions for point in dimension)
        keys = {key: "is varied" for point in points for key in point.changes}
        keys |= dict.fromkeys(self.overrides, "is set for every run")
        for own, (key, how) in product(under, keys.items()):
            if f"{bare_path(key)}.".startswith(f"{bare_path(own)}."):
                raise InputError(f"{line}: under would undo {key}, which {how}. Keep one.")

    def _cell(
        self, variant: _Variant, label: str, entry: Any, scenarios: CellScenarios, tuned: Changes
    ) -> Cell:
        """Return the cell of an entry whose tuned options have these values."""
        line, scenario = self._agent_line(label), scenarios.variant
        own, under = self.part.agents[label].own | tuned, self.part.agents[label].under
        if is_learner(entry):
            if replaced := next(filter(is_groups_agent, under), None):
                raise InputError(f"{line}: a learner takes the place of {replaced}. Remove that.")
            scenarios = CellScenarios(*(self.file.changed(each, under, line) for each in scenarios))
            shared = {k.partition(".")[2].strip(): v for k, v in variant.agent_options.items()}
            training = plan_training(self.file, entry | shared | own, line, scenarios, self.quick)
            return Cell(variant.labels, label, scenarios.variant.checked(to_run=False), training)
        if self.part.design.agents:
            scenario = scenario.with_agent(anchored(entry, self.file.folder, "agent"), line)
        if under:  # after the agent, which replaces those of groups
            scenario = self.file.changed(scenario, under, line)
        scenario = scenario.changed(variant.agent_options, variant.line_of)
        if own:
            scenario = self.file.changed(scenario, {f"agent.{k}": v for k, v in own.items()}, line)
        ready = scenario.checked()
        return Cell(variant.labels, label or ready.agent_label(), ready)

    def _agent_line(self, label: str) -> str:
        return self.line("agents", self.part.agents[label].place)

    def _label_faults(self) -> Iterator[str]:
        """A learner's full label is known only once its cell is made."""
        part = self.part
        written: dict[str, str] = {}
        for cell in part.cells:
            if written.setdefault(label := cell.full_label, cell.agent) != cell.agent:
                line = self._agent_line(cell.agent)
                yield f'{line}: this is a second "{label}". Give it another label.'
        baseline, agents = part.design.baseline, part.design.agents or ()
        if baseline is not None and part.baseline not in agents:
            remedy = nearest(baseline, agents)
            yield f'{self.line("baseline")}: baseline "{baseline}" is not an agent. {remedy}'


def _refuse_fixed(keys: Iterable[str], how: str, fixed: Sequence[str], line: str) -> None:
    for key in keys:
        if bare_path(key) in (bare_path(str(each)) for each in fixed):
            raise InputError(f"{line}: {key} is {how}, and is given a value too. Keep one.")
