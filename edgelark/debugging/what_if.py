"""What would have happened, had one task been placed otherwise."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Any

from edgelark.agents.baselines.static import Fixed
from edgelark.analysis.formatting import as_variant
from edgelark.analysis.result import Result
from edgelark.analysis.what_if import AS_RUN, Tried, WhatIf
from edgelark.loading.drafts import load
from edgelark.simcore.api import Estimate, Task, View
from edgelark.simcore.errors import AgentError, ImpossibleAction, InputError
from edgelark.simcore.hooks import Agent, Drop, Hold, Part, Place, Schedule, split_answer
from edgelark.simcore.kernel.views.caller import HookCaller
from edgelark.simcore.scenario.plugins import IN_MEMORY, plugins_of
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simulation import Simulation
from edgelark.storing.opening import open_run

_DROP = "drop"
_is_loading = ContextVar("is_loading", default=False)


class Swap:
    """The change of one decision. Without a `plan` it only notes the task's targets."""

    def __init__(self, simulation: Simulation, task: int, plan: Any) -> None:
        self.task, self.plan = task, plan
        self.choices: list[Estimate] | None = None
        self.target: str | None = None  # not of a graph, whose subtasks may be placed later
        self.variant: str | None = None
        self.wrappers = [AgentWrapper(caller, self) for caller in simulation._run.kernel.callers]

    def decided(self, task: Task, view: View, answer: Any) -> Any:
        """Return what replaces a plan, a `Place` or a `Drop`, and remove the wrappers."""
        self.choices = view.estimates(task)
        for each in self.wrappers:
            each.remove()
        new = answer if self.plan is None else Drop(task) if self.plan == _DROP else self.plan
        if not (task.is_graph or isinstance(new, Drop)):
            chosen = view.estimate(task, new.parts if isinstance(new, Place) else new)
            self.target, self.variant = chosen.target, chosen.variant
        return new


class AgentWrapper:
    """Is called for an agent until the decision. The agent is still asked, and draws as it did."""

    def __init__(self, caller: HookCaller, swap: Swap) -> None:
        self._caller, self._swap = caller, swap
        self._own = self._agent, self._constant, self._skips = (
            caller.agent,
            caller.constant,
            caller.skips_on_task,
        )
        caller.agent, caller.constant, caller.skips_on_task = self, None, False

    def remove(self) -> None:
        self._caller.agent, self._caller.constant, self._caller.skips_on_task = self._own

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)

    def on_task(self, task: Task, view: View) -> Any:
        answer = self._constant
        if answer is None:
            answer = {} if task.is_graph and self._skips else self._agent.on_task(task, view)
        own, commands = split_answer(task, answer)
        if task.id == self._swap.task and not isinstance(own, Hold):
            own = self._swap.decided(task, view, own)
        else:
            commands = self._commands(commands, view)
        return [own, *commands] if commands else own

    def on_wake(self, tag: Any, view: View) -> Any:
        return self._commands(self._agent.on_wake(tag, view), view)

    def on_tick(self, view: View) -> Any:
        return self._commands(self._agent.on_tick(view), view)

    def on_done(self, task: Task, view: View) -> Any:
        return self._commands(self._agent.on_done(task, view), view)

    def _commands(self, given: Any, view: View) -> Any:
        if given is None:
            return None
        commands = list(given) if isinstance(given, Iterable) else [given]
        for index, each in enumerate(commands):
            if isinstance(each, Place | Drop) and each.task.id == self._swap.task:
                new = self._swap.decided(each.task, view, each)
                commands[index] = new if isinstance(new, Place | Drop) else Place(each.task, new)
                break
        return commands


def what_if(run: Result | str | Path, task: int, plans: Any = None) -> WhatIf:
    """Repeat a run with one task placed otherwise, in the same arrivals, fading and harvest.

    This runs the scenario's agent, and any other code that the scenario names.

    The agent still sees the task, and its answer is replaced. If it holds the task, its first
    `Place` or `Drop` is replaced. A graph tries each target for all subtasks that are not pinned.

    Args:
        run: A run folder, or a `Result`.
        task: The task's number.
        plans: A list of plans to try, or a mapping from a label to each. A plan is what `on_task`
            returns, the name of a target, "drop", or parts as a scenario file writes them. By
            default, each other target that the agent could have chosen is tried, as each variant.
    """
    stored = run if isinstance(run, Result) else open_run(run)
    tasks = stored.table("tasks")
    if isinstance(task, bool) or not hasattr(task, "__index__") or not 0 <= task < len(tasks):
        raise InputError(f"The run has no task {task}. It has {len(tasks):,}, numbered from 0.")
    if "generator" not in stored.summary:
        raise InputError(f"{stored.folder} has the random draws of 0.1.0. Run its scenario again.")
    if "forks" in stored.summary:
        raise InputError(
            "A fork with a new seed cannot be repeated. Use a run that was not forked."
        )
    has_edges = stored.has_table("edges")
    edges = stored.table("edges").select(["parent", "child"]).to_pydict() if has_edges else {}
    task, wanted = int(task), _plans(plans, {name for ends in edges.values() for name in ends})
    start = _starter(_scenario(stored), tasks["arrival_s"][task].as_py())
    swap = Swap(simulation := start(), task, None)
    original = simulation.run()
    was, now = stored.summary, original.summary
    if now["fingerprint"] != was["fingerprint"] or not math.isclose(now["cost"], was["cost"]):
        raise InputError(
            "The run does not repeat, so no difference could be put down to one decision. Its "
            "agent may draw from other than view.rng, or Edgelark has changed. Run it again."
        )
    if swap.choices is None:
        raise InputError(f"The agent never placed or dropped task {task}: it has no decision.")
    if wanted is None:
        others = (e for e in swap.choices if (e.target, e.variant) != (swap.target, swap.variant))
        wanted = {_label(each.plan): each.plan for each in others}
    tried = (_tried(start(), task, label, plan) for label, plan in wanted.items())
    return WhatIf(Tried(AS_RUN, original, swap.target, swap.variant), task, tried)


def _scenario(stored: Result) -> Scenario:
    """Take code that is in memory from there, since its file may be the program that is running."""
    ran: Scenario | None = stored._ran
    if ran is not None and any(plugin.value is not None for plugin in plugins_of(ran)):
        if isinstance(ran.agent.value, Agent) and IN_MEMORY in replace(ran.agent, model="").plain():
            raise InputError(
                f"The run's {ran.agent.label} is an object that differs from a new one, so its "
                "first state is unknown. Run with its class, or {'model': Class, 'option': 1}."
            )
        return ran
    if _is_loading.get():
        raise InputError(
            "what_if executes the file of the run's own code, which calls what_if again. Put that "
            'program under if __name__ == "__main__".'
        )
    token = _is_loading.set(True)
    try:
        return load(stored.folder / "scenario.yaml" if stored.folder else stored.scenario)
    finally:
        _is_loading.reset(token)


def _starter(scenario: Scenario, arrival_s: float) -> Callable[[], Simulation]:
    """Return a maker of runs that stand just before an arrival."""

    def replayed() -> Simulation:
        simulation = Simulation(scenario, trace=False, _checked=True)
        if arrival_s > 1e-6:
            simulation.run_until(arrival_s - 1e-6)
        return simulation

    # Forks share what code keeps in its modules, and cannot copy a SimPy process.
    if any(":" in plugin.model for plugin in plugins_of(scenario)):
        return replayed
    return replayed().fork


def _tried(simulation: Simulation, task: int, label: str, plan: Any) -> Tried:
    swap = Swap(simulation, task, plan)
    try:
        return Tried(label, simulation.run(), swap.target, swap.variant)
    except AgentError as error:
        if isinstance(error.__cause__, ImpossibleAction):
            raise InputError(f"The plan {label} cannot be followed: {error.__cause__}") from None
        raise


def _plans(given: Any, subtasks: set[str]) -> dict[str, Any] | None:
    if given is None:
        return None
    if isinstance(given, Mapping):
        if given and (given.keys() <= subtasks or "target" in given):
            raise InputError("A mapping gives a label for each plan. Put a single plan in a list.")
        if AS_RUN in given:
            raise InputError(f'"{AS_RUN}" is the label of the run itself. Choose another.')
        found = {str(label): _plan(each, bool(subtasks)) for label, each in given.items()}
    else:
        is_one = isinstance(given, str | Part) or not isinstance(given, Iterable)
        plans = [_plan(each, bool(subtasks)) for each in ([given] if is_one else given)]
        found = {_label(plan): plan for plan in plans}
    if not found:
        raise InputError("plans is empty. Leave it out to try each other target.")
    return found


def _plan(given: Any, has_graphs: bool) -> Any:
    if given == _DROP or isinstance(given, Schedule):
        return given
    if isinstance(given, Mapping) and has_graphs and "target" not in given:
        return {subtask: Fixed([part]).plan[0] for subtask, part in given.items()}
    if not isinstance(given, str | Mapping | list | tuple):
        raise InputError(f'{given!r} is no plan. Give a target, "drop", a part or a list of parts.')
    if isinstance(given, list | tuple) and not isinstance(given, Part):
        return Fixed(given).plan
    return Fixed([given]).plan[0]


def _label(plan: Any) -> str:
    if isinstance(plan, Part):
        changed = plan._asdict().items() - Part(plan.target, variant=plan.variant)._asdict().items()
        name = as_variant(plan.target, plan.variant)
        settings = ", ".join(f"{name}={value}" for name, value in sorted(changed))
        return f"{name} ({settings})" if settings else name
    if isinstance(plan, Mapping):
        return ", ".join(f"{subtask}: {_label(part)}" for subtask, part in plan.items())
    return " + ".join(map(_label, plan)) if isinstance(plan, tuple) else str(plan)
