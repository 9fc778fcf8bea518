"""SimPy as the front of the one event queue."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import simpy
from simpy.core import EmptySchedule, StopSimulation
from simpy.events import NORMAL, URGENT, EventPriority

from edgelark.simcore.interrupts import between_events
from edgelark.simcore.kernel.events.call import Call
from edgelark.simcore.kernel.events.clock import (
    EVENTS_AT_ONCE,
    PROCESS,
    SCHEDULER,
    TICK,
    Clock,
    to_ns,
    to_s,
)
from edgelark.simcore.kernel.events.heap import NEVER


class Environment(simpy.Environment):
    """A SimPy environment in seconds, whose `run`, `step` and `peek` drive the built-in models too.

    Delays are rounded to nanoseconds, and nothing happens after the scenario's duration.
    """

    def __init__(self, clock: Clock, before_event: Callable[[], None]) -> None:
        super().__init__()
        self.clock = clock
        self.failure: BaseException | None = None  # of a process, that nothing caught
        self._before_event = before_event
        self._until_ns: int | None = None  # where the `run` that is under way stops
        self._unfinished_ns: int | None = None  # the same of the last `run`, unless it returned

    def __reduce__(self) -> tuple[Any, ...]:
        return Environment, (self.clock, self._before_event)

    @property
    def now(self) -> float:
        return to_s(self.clock.now_ns)

    def schedule(
        self, event: simpy.Event, priority: EventPriority = NORMAL, delay: float = 0
    ) -> None:
        if not delay >= 0:
            raise ValueError(f"a delay of {delay} s")
        phase = min(max(PROCESS + priority, TICK + 1), SCHEDULER - 1)
        at_ns = self.clock.now_ns + to_ns(float(delay))
        self.clock.schedule(at_ns, phase, Call(partial(self._fire, event)))

    def peek(self) -> float:
        at_ns = self.clock.next_ns()
        return to_s(at_ns) if at_ns < NEVER else math.inf

    def step(self) -> None:
        if self.clock.next_ns() == NEVER:
            raise EmptySchedule
        if stop := self._take_events(self.clock.step):
            raise stop

    def run(self, until: float | simpy.Event | None = None) -> Any:
        """Run as SimPy does. A time past the duration runs to the end."""
        clock, stop = self.clock, until if isinstance(until, simpy.Event) else None
        if stop is not None:
            if stop.processed:
                return stop.value
            stop.callbacks.append(StopSimulation.callback)
        elif until is not None:
            self._stop_at(float(until))  # type: ignore[arg-type]
        try:
            stopped = self._take_events(self._run_out)
        finally:  # after Ctrl-C, this call's `until` must not stop a later one
            self._until_ns = None
            if stop is not None and StopSimulation.callback in (stop.callbacks or ()):
                stop.callbacks.remove(StopSimulation.callback)
        self._unfinished_ns = None
        if stopped:
            return stopped.args[0]
        if stop is not None:
            raise RuntimeError(
                f'No scheduled events left but "until" event was not triggered: {stop}'
            )
        if until is not None:
            between_events(clock, clock.skip_to, clock.end_ns)
        return None

    def _run_out(self) -> None:
        while self.clock.next_ns() < NEVER:
            self.clock.advance(self.clock.end_ns, EVENTS_AT_ONCE)

    def _take_events(self, take: Callable[[], None]) -> StopSimulation | None:
        """SimPy's own exceptions end an event properly, so the run can go on after them."""

        def caught() -> Exception | None:
            try:
                take()
            except Exception as error:
                if isinstance(error, StopSimulation) or error is self.failure:
                    return error
                raise
            return None

        error = between_events(self.clock, caught)
        if error is None or isinstance(error, StopSimulation):
            return error
        raise error

    def _stop_at(self, time_s: float) -> None:
        is_resumed = self._unfinished_ns == self.clock.now_ns and time_s == self.now
        if time_s <= self.now and not is_resumed:
            raise ValueError(f"until ({time_s:g}) must be greater than the current simulation time")
        at_ns = self._until_ns = self._unfinished_ns = to_ns(time_s)
        self.clock.schedule(at_ns, PROCESS + URGENT, Call(self._stop_if_due))

    def _stop_if_due(self) -> None:
        if self.clock.now_ns == self._until_ns:
            raise StopSimulation(None)

    def _fire(self, event: simpy.Event) -> None:
        self._before_event()
        callbacks, event.callbacks = event.callbacks, None  # type: ignore[assignment]
        for done, callback in enumerate(callbacks, 1):
            try:
                callback(event)
            except StopSimulation:  # the others hear of the event when the run resumes
                if callbacks[done:]:
                    event.callbacks = callbacks[done:]
                    self.schedule(event, EventPriority(URGENT - 1))
                raise
        if not event.ok and not event.defused:
            error: Any = event.value
            self.failure = error
            raise error
