"""Calls one agent's hooks, and acts on its answers."""

from __future__ import annotations

import math
from typing import Any, Final, final

from mypy_extensions import i64

from edgelark.simcore.errors import AgentError, ImpossibleAction
from edgelark.simcore.hooks import (
    Ask,
    Command,
    Drop,
    Hold,
    HoldForTick,
    Part,
    check_hooks,
    overrides,
    skips_on_task,
    split_answer,
)
from edgelark.simcore.kernel.core.graph import SubtaskState
from edgelark.simcore.kernel.core.task import Decider, TaskState
from edgelark.simcore.kernel.events.clock import NOTICE, TICK, to_ns, to_s
from edgelark.simcore.kernel.events.heap import Event
from edgelark.simcore.kernel.plans.bounds import within
from edgelark.simcore.kernel.plans.choices import HOLD
from edgelark.simcore.kernel.views.commands import CheckedCommands
from edgelark.simcore.kernel.views.failures import failure
from edgelark.simcore.kernel.views.task import Task, subtask_of, task_of
from edgelark.simcore.kernel.views.world import View
from edgelark.simcore.kernel.world import World
from edgelark.simcore.vocabulary import UNFINISHED

_PART: Final[Any] = Part
_COMMAND: Final[Any] = Command
_MOST_ZERO_WAITS: Final = 100_000  # each asked for by the wake before it


@final
class HookCaller(Decider):
    def __init__(self, world: World, agent: Any, group: str, groups: set[str]) -> None:
        """`group` is the one that has this agent to itself, if any. `groups` are all of its own."""
        super().__init__()
        check_hooks(agent)
        self.places_subtasks = overrides(agent, "on_ready")
        self.skips_on_task = skips_on_task(agent)
        self.world = world
        self.agent = agent
        self.name: str = type(agent).__name__
        self.view = View(world, f"group/{group}" if group else "", groups)
        self.hears_done = overrides(agent, "on_done")
        self.can_wake = overrides(agent, "on_wake")
        self.constant: object = None  # the plan of an agent that never varies, which spares asking
        self.at_ticks: list[Event] = []  # what else happens at each of its ticks
        self.tick_event: i64 = -1  # the latest in the trace
        self.awaits_tick_s = False
        # The hook that is being called, which a copy that is made meanwhile must call again:
        self.deciding: TaskState | None = None
        self.calling: Question | None = None
        # For a stepper:
        self.asking = False
        self.asked_about: TaskState | None = None
        self.asked_subtask: SubtaskState | None = None
        self.ended: list[Task] | None = None

    def copied(self) -> None:
        clock = self.world.clock
        if self.deciding is not None or self.calling is not None:
            clock.schedule_in_turn(clock.now_ns, 0, 0, Again(self))

    def start(self) -> None:
        agent = self.agent
        try:
            cause = self.world.trace.cause
            commands = agent.on_start(self.view)
            self.hears_done = overrides(agent, "on_done")  # which it may have set only now
            if not (self.skips_on_task and any(flow.graphs for flow in self.world.flows)):
                self.constant = agent.constant_plan() or None
            self.schedule_tick(is_first=True)
        except Exception as error:
            raise self.failure(error, "on_start") from error
        self.command(commands, "on_start")
        self.world.trace.cause = cause

    def schedule_tick(self, is_first: bool = False) -> None:
        """Read `tick_s` anew. Without one, a later hook may still set it."""
        clock, tick_s = self.world.clock, self.agent.tick_s
        self.awaits_tick_s = tick_s is None and overrides(self.agent, "on_tick")
        if tick_s is not None:
            period_ns = to_ns(within("tick_s", tick_s, 1e-9, math.inf))
            at_ns = clock.now_ns + (i64(0) if is_first else period_ns)
            if at_ns < clock.end_ns:
                clock.schedule(at_ns, TICK, Tick(self))

    def hook_returned(self) -> None:
        if self.awaits_tick_s and self.agent.tick_s is not None:
            self.schedule_tick()

    def warnings(self) -> list[str]:
        if self.awaits_tick_s and self.tick_event < 0:
            return [f"{self.name} sets no tick_s, so on_tick never runs."]
        return []

    def decide(self, task: TaskState) -> None:
        answer = self.constant
        if answer is None:
            if task.graph is not None and self.skips_on_task:
                self._take(task, {})
                return
            self.world.trace.asking()
            self.deciding = task
            try:
                answer = self.agent.on_task(task_of(task), self.view)
                self.hook_returned()
            except Exception as error:
                raise self.failure(error, "on_task", task) from error
            self.deciding = None
        self._take(task, answer)

    def decide_subtask(self, task: TaskState, subtask: SubtaskState) -> None:
        self.world.clock.schedule(self.world.clock.now_ns, NOTICE, Ready(self, task, subtask))

    def take_subtask(self, task: TaskState, subtask: SubtaskState, answer: Any) -> None:
        world = self.world
        if isinstance(answer, Ask):
            self._pause(task)
            self.asked_subtask = subtask
        elif isinstance(answer, Drop):
            self._drop(task, answer, "on_ready")
        else:
            try:
                plan = world.plans.graphs.check_subtask(task, subtask, answer)
                world.choices.make(plan.choices)
            except ImpossibleAction as error:
                raise self.failure(error, f'on_ready of "{subtask.listed.name}"', task) from error
            world.router.place(task, plan)

    def notify(self, task: TaskState) -> None:
        """Tell the agent of an end in an event of its own, when the queues are in order again."""
        if self.ended is not None:
            self.ended.append(task_of(task))
        if self.hears_done:
            self.world.clock.schedule(self.world.clock.now_ns, NOTICE, Notice(self, task))

    def answer(self, reply: Any) -> None:
        """Go on from an `Ask` with what the hook would have returned."""
        task, self.asked_about, self.asking = self.asked_about, None, False
        subtask, self.asked_subtask = self.asked_subtask, None
        if task is None:
            self.command(reply, "on_tick")
        elif subtask is not None:
            self.take_subtask(task, subtask, reply)
        else:
            self._take(task, reply)

    def command(
        self, commands: Any, hook: str, task: TaskState | None = None, zero_waits: i64 = 0
    ) -> None:
        """Carry commands out. So many `zero_waits` in a row have led to this hook."""
        if commands is None:
            return
        if isinstance(commands, Ask):
            self._pause(None)
            return
        try:
            checked = CheckedCommands(self.world, commands, self.can_wake)
            self.world.choices.make(checked.choices)
            for after_s, tag in checked.wakes:
                self._set_alarm(to_ns(after_s), tag, zero_waits)
            checked.carry_out()
        except Exception as error:
            raise self.failure(error, hook, task) from error

    def failure(self, error: Exception, hook: str, task: TaskState | None = None) -> AgentError:
        return failure(self.world, error, self.name, hook, task)

    def _set_alarm(self, wait_ns: i64, tag: object, zero_waits: i64) -> None:
        clock, in_a_row = self.world.clock, i64(0) if wait_ns else zero_waits + 1
        if in_a_row > _MOST_ZERO_WAITS:
            raise ImpossibleAction(
                f"time stands still after {_MOST_ZERO_WAITS:,} wakes in a row without a wait. "
                "Give Wake at least 1 ns."
            )
        if wait_ns < clock.end_ns - clock.now_ns:
            clock.schedule(clock.now_ns + wait_ns, TICK, Alarm(self, wait_ns, tag, in_a_row))

    def _take(self, task: TaskState, answer: Any) -> None:
        if type(answer) is _PART or answer is self.constant or _is_only_plan(answer):
            self._take_own(task, answer)
            return
        own, commands = split_answer(task_of(task), answer)
        cause = self.world.trace.cause
        self._take_own(task, own)
        if commands:
            self.world.trace.cause = cause
            self.command(commands, "on_task", task)

    def _take_own(self, task: TaskState, answer: Any) -> None:
        world = self.world
        if not isinstance(answer, (tuple, list)) and self._takes_no_plan(task, answer):
            return
        try:
            plan = world.plans.check(task, answer)
            world.choices.make(plan.choices)
        except ImpossibleAction as error:
            raise self.failure(error, "on_task", task) from error
        world.router.place(task, plan)

    def _takes_no_plan(self, task: TaskState, answer: Any) -> bool:
        if isinstance(answer, Ask):
            self._pause(task)
        elif isinstance(answer, Hold):
            try:
                if not isinstance(answer, HoldForTick):
                    self.world.choices.make(HOLD)
            except ImpossibleAction as error:
                raise self.failure(error, "on_task", task) from error
            self.world.router.hold(task)
        elif isinstance(answer, Drop):
            self._drop(task, answer, "on_task")
        elif isinstance(answer, _COMMAND):
            problem = ImpossibleAction(
                f"{type(answer).__name__} does not say what becomes of the task. "
                "Return it in a list, beside a plan or Hold()."
            )
            raise self.failure(problem, "on_task", task) from problem
        else:
            return False
        return True

    def _drop(self, task: TaskState, answer: Any, hook: str) -> None:
        if answer.task != task_of(task):
            problem = ImpossibleAction(f"{hook} can drop only the task that it is given.")
            raise self.failure(problem, hook, task) from problem
        self.command(answer, hook, task)

    def _pause(self, task: TaskState | None) -> None:
        self.asking, self.asked_about = True, task
        self.world.clock.running = False


def _is_only_plan(answer: Any) -> bool:
    """Tell the common answers quickly from those that may have commands."""
    if isinstance(answer, (list, tuple)):
        return all(type(each) is _PART for each in answer)
    return isinstance(answer, (Ask, dict, Hold))


class Question(Event):
    """An event that calls a hook."""

    def __init__(self, caller: HookCaller) -> None:
        super().__init__()
        self.caller = caller

    def ask(self) -> None:
        raise NotImplementedError

    def ask_again(self) -> None:
        """Call the hook in a copy that was made during it, whose trace has the question already."""
        self.ask()

    def returned(self) -> None:
        self.caller.hook_returned()

    def call(self, hook: str, about: object, task: TaskState | None = None, place: str = "") -> Any:
        caller = self.caller
        method = getattr(caller.agent, hook)
        caller.world.trace.asking()
        caller.calling = self
        try:
            answer = method(caller.view) if hook == "on_tick" else method(about, caller.view)
            self.returned()
        except Exception as error:
            raise caller.failure(error, hook + place, task) from error
        caller.calling = None
        return answer


@final
class Again(Event):
    def __init__(self, caller: HookCaller) -> None:
        super().__init__()
        self.caller = caller

    def happen(self) -> None:
        caller = self.caller
        if caller.deciding is not None:
            caller.decide(caller.deciding)
        elif caller.calling is not None:
            caller.calling.ask_again()


@final
class Notice(Question):
    def __init__(self, caller: HookCaller, task: TaskState) -> None:
        super().__init__(caller)
        self.task = task

    def happen(self) -> None:
        self.caller.world.trace.cause = self.task.event
        self.ask()

    def ask(self) -> None:
        self.caller.command(
            self.call("on_done", task_of(self.task), self.task), "on_done", self.task
        )


@final
class Ready(Question):
    def __init__(self, caller: HookCaller, task: TaskState, subtask: SubtaskState) -> None:
        super().__init__(caller)
        self.task = task
        self.subtask = subtask
        self.cause = caller.world.trace.cause

    def happen(self) -> None:
        task, graph = self.task, self.task.graph
        # Meanwhile its task may have been dropped, or placed anew.
        if (
            task.status == UNFINISHED
            and graph
            and graph.subtasks[self.subtask.listed.index] is self.subtask
        ):
            self.caller.world.trace.cause = self.cause
            self.ask()

    def ask(self) -> None:
        task, subtask = self.task, self.subtask
        answer = self.call("on_ready", subtask_of(task, subtask.listed.index), task)
        self.caller.take_subtask(task, subtask, answer)


@final
class Alarm(Question):
    """The end of a `Wake`'s wait."""

    def __init__(self, caller: HookCaller, wait_ns: i64, tag: object, zero_waits: i64) -> None:
        super().__init__(caller)
        self.wait_ns = wait_ns
        self.tag = tag
        self.zero_waits = zero_waits
        self.cause = caller.world.trace.cause

    def happen(self) -> None:
        caller = self.caller
        caller.world.trace.note("wake", self.cause, detail=caller.name, a=to_s(self.wait_ns))
        self.ask()

    def ask(self) -> None:
        self.caller.command(self.call("on_wake", self.tag), "on_wake", None, self.zero_waits)


@final
class Tick(Question):
    def returned(self) -> None:
        self.caller.schedule_tick()

    def happen(self) -> None:
        caller = self.caller
        cause = max(caller.tick_event, 0)
        caller.tick_event = caller.world.trace.note("tick", cause, detail=caller.name)
        for event in caller.at_ticks:
            event.happen()
        self.ask()

    def ask(self) -> None:
        self.caller.command(self.call("on_tick", None), "on_tick")
