"""A run that stops at each decision, for environments and learners."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from edgelark.simcore.copying import Copyable
from edgelark.simcore.errors import RunError
from edgelark.simcore.hooks import Agent, Ask, HoldForTick
from edgelark.simcore.interrupts import between_events, patiently
from edgelark.simcore.kernel.core.draw import drawn_j
from edgelark.simcore.kernel.events.clock import to_ns, to_s
from edgelark.simcore.kernel.views.pause import Clocks, Pause
from edgelark.simcore.kernel.views.subtask import Subtask
from edgelark.simcore.kernel.views.task import Task
from edgelark.simcore.record.garbage import rare_collections
from edgelark.simcore.run import Run
from edgelark.simcore.scenario.schema import Scenario

__all__ = ["ASK", "HoldForTick", "Pause", "Stepper", "WholeSteps", "together"]

T = TypeVar("T")
ASK: Any = Ask()  # what a hook returns to leave its answer to the stepper


class WholeSteps(Copyable):
    """Takes steps that Ctrl-C does not cut in two."""

    def __init__(self) -> None:
        self._is_answered = False  # by a call that Ctrl-C kept from returning
        self._outcome: list[Any] = []  # of a `whole_step` that Ctrl-C kept from returning
        self._is_cut = False  # whether Ctrl-C could not wait for the end of one

    def whole_step(self, step: Callable[..., T], *args: Any) -> T:
        """Take an environment's step, for whose end Ctrl-C waits a moment.

        The next call then takes no step, and returns the outcome of the interrupted one.
        """
        if not self._outcome:
            if self._is_cut or self._is_answered:
                raise RunError(
                    "The last step was stopped half-way. Call reset() for a new episode."
                )
            patiently(self._keep_outcome, step, args)
        outcome: T = self._outcome.pop()
        return outcome

    def _keep_outcome(self, step: Callable[..., Any], args: tuple[Any, ...]) -> None:
        try:
            self._outcome.append(step(*args))
        except KeyboardInterrupt:
            self._is_cut = True
            raise


class Stepper(WholeSteps):
    """Runs `agent` on a scenario. It stops whenever the agent returns ASK."""

    needs_own_call = False  # whether `Pause.answer` would skip something that `answer` does

    def __init__(
        self,
        scenario: Scenario,
        agent: Agent,
        seed: int | None = None,
        group_agents: Mapping[str, Agent] | None = None,
    ) -> None:
        super().__init__()
        self.scenario = scenario if seed is None else scenario.model_copy(update={"seed": seed})
        self._run = Run(self.scenario, agent, group_agents or {}, keep="series")
        self._caller = self._run.kernel.callers[0]
        self._end_ns = self._run.world.clock.end_ns
        self.pause = Pause(self._caller, self._run.kernel)
        self.view = self._caller.view
        self.end_s = to_s(self._end_ns)
        self.warmup_s = to_s(to_ns(scenario.warmup))  # on the clock's grid, as `view.now_s` is

    @property
    def asking(self) -> bool:
        """Whether it waits for `answer`. If not, it has reached the time that it was to run to."""
        return self.pause.asking

    @property
    def task(self) -> Task | None:
        """The task that it asks about; None at a tick."""
        return self.pause.task

    @property
    def subtask(self) -> Subtask | None:
        """The subtask of that task that it asks about, if `on_ready` asked."""
        return self.pause.subtask

    def advance(self, until_s: float | None = None) -> None:
        """Run to the next question, but not past a time, by default the end."""
        if not self._caller.asking:
            self._advance(until_s)
        self._is_answered = False

    def answer(self, reply: Any, until_s: float | None = None) -> None:
        """Give what the hook would have returned, and advance.

        After Ctrl-C it finishes the interrupted call, whose reply stands.
        """
        if self._is_answered:
            self.advance(until_s)
        else:
            self._advance(until_s, reply)
            self._is_answered = False

    def _advance(self, until_s: float | None, *reply: Any) -> None:
        self._run.change(self._go_on, self._end_ns if until_s is None else to_ns(until_s), reply)

    def _go_on(self, until_ns: int, reply: tuple[Any, ...]) -> None:
        if reply:
            self._caller.answer(reply[0])
            self._is_answered = True
        self._run.kernel.advance(until_ns)

    def take_ended(self) -> list[Task]:
        """Return the tasks that have ended since the last call. The first call starts the list."""
        return self.pause.take_ended()

    def summary(self) -> dict[str, Any]:
        """Run to the end, and return the summary. `view.tasks` then has the unfinished tasks."""
        self.advance()
        return self._run.summary()

    def flows_with_age(self) -> list[tuple[str, str]]:
        """Return the device and the name of each flow whose age the objective counts."""
        flows = self._run.world.flows
        return [(flow.node.name, flow.kind.name) for flow in flows if flow.kind.tracks_age]

    def uploads(self) -> list[tuple[str, str]]:
        """Return the sender and the receiver of each transfer that a device has under way."""
        return [
            (device.name, device.transmitter.station_for(part).name)
            for device in self._run.world.devices
            for part in device.transmitter.running.members()
        ]

    def series(self) -> list[tuple[str, float, float]]:
        """Return the name, time and value of all that was recorded."""
        return self._run.world.series

    def cost(
        self,
        energy_j: float = 0.0,
        misses: float = 0.0,
        latency_s: float = 0.0,
        age_s2: float = 0.0,
    ) -> float:
        """Weigh amounts as the scenario's objective does."""
        return self.pause.cost(energy_j, misses, latency_s, age_s2)

    def station_cost(self) -> float:
        """Return the cost of the stations' and the cloud's energy since time 0."""
        weight = self.scenario.objective.station_energy
        return weight * self._run.ledger.station_total_j() if weight else 0.0

    def propulsion_cost(self, station: str) -> float:
        """Return the part of `station_cost` that is one station's propulsion."""
        used_j = drawn_j(self.view.station(station)._station.propulsion)
        return self.scenario.objective.station_energy * used_j

    def outcome_cost(self, task: Task) -> float:
        """Return a task's cost beside its energy and age, once it or the run has ended."""
        return self.pause.outcome_cost(task)


def together(pauses: list[Pause], devices: int, work: Callable[..., T], *args: Any) -> T:
    """Do work that answers several runs' pauses, with one guard against Ctrl-C for all.

    The runs have so many `devices` together.
    """
    with rare_collections(devices):
        return between_events(Clocks(pauses), work, *args)
