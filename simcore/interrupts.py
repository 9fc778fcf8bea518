"""Ctrl-C waits for a point at which a run can stop.

Python calls a signal's handler wherever it happens to be. An exception from there would leave an
event half done, and within compiled arithmetic on large integers it aborts the process. So while
the kernel works, a `_Guard` stands in for the caller's handler. It counts the presses, and calls
that handler, which usually raises KeyboardInterrupt, at a safe point:

- `promptly` is for work that can be thrown away. That point is Python's next instruction.
- `whole` is for work that must not be cut. It is the end of that work.
- `between_events` is for a run. It is the clock's next `check`.

A second press stops a user's code at its next instruction, in case that code never returns.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` adds microseconds to each call
import _thread
import inspect
import sys
import threading
import time
from collections.abc import Callable, Iterator
from signal import SIGINT
from types import FrameType
from typing import Any, Protocol, TypeVar

from edgelark.simcore.errors import RunError

T = TypeVar("T")
_PATIENCE_S = 0.25  # half of the time within which a run must stop
_BLOCKED_AFTER_S = 0.05
_PROMPTLY, _WHOLE, _PATIENTLY = "promptly", "whole", "patiently"


class Stoppable(Protocol):
    """A run's clock."""

    broken_by: str  # what stopped the run within an event, if anything did

    def check_soon(self) -> None:
        """Call `check` before the next event."""


def promptly(work: Callable[..., T], *args: Any) -> T:
    return _guarded(_PROMPTLY, work, args)


def whole(work: Callable[..., T], *args: Any) -> T:
    return _guarded(_WHOLE, work, args)


def patiently(work: Callable[..., T], *args: Any) -> T:
    """Like `whole`, but a run within the work stops between events if the end is slow to come."""
    return _guarded(_PATIENTLY, work, args)


def between_events(clock: Stoppable, work: Callable[..., T], *args: Any) -> T:
    """Do work that takes a clock's events. Refuse it if an earlier event was left half done."""
    if clock.broken_by:
        raise RunError(
            f"This run cannot go on, since {clock.broken_by} stopped it in the middle of an "
            "event. Start it again."
        )
    outcome: T = _guarded(clock, _take_events, (clock, work, args))
    return outcome


def check() -> None:
    """Act on Ctrl-C between two events. Entering this function lets Python notice the signal."""
    guard = _guard
    if guard is None or not (guard.presses or guard.break_in) or not guard.is_in_this_thread():
        return
    if guard.break_in:  # the hook, or SimPy, has caught it
        raise guard.break_in
    if guard.can_stop():
        guard.deliver(sys._getframe(1), within_event=False)


def _take_events(clock: Stoppable, work: Callable[..., T], args: tuple[Any, ...]) -> T:
    try:
        outcome = work(*args)
        if clock.broken_by:
            check()
        return outcome
    except BaseException as error:
        if not (_guard and error is _guard.clean_stop):
            clock.broken_by = clock.broken_by or f"an error ({type(error).__name__})"
        raise


def _guarded(level: Stoppable | str, work: Callable[..., T], args: tuple[Any, ...]) -> T:
    global _guard
    if (thread := _thread.get_ident()) != threading.main_thread().ident:
        return work(*args)  # Python calls handlers in the main thread only
    guard = _guard
    if guard is None:
        if not callable(handler := _signal.getsignal(SIGINT)):
            return work(*args)  # the signal is ignored, or ends the process
        guard = _Guard(handler, thread)
        _signal.signal(SIGINT, guard)
    levels = guard.levels
    try:
        levels.append(level)
        _guard = guard
        return work(*args)
    finally:
        if len(levels) == 1:
            _guard = None
            if _signal.getsignal(SIGINT) is guard:  # else a user's code has set its own meanwhile
                _signal.signal(SIGINT, guard.handler)
        levels.pop()
        if guard.presses and guard.is_prompt():
            guard.deliver(sys._getframe(1), within_event=False)


class _Guard:
    """The handler of Ctrl-C. Its `levels` are the guarded calls under way, the outermost first."""

    presses = 0  # that the caller's handler has yet to hear of
    pressed_at_s = 0.0
    clean_stop: BaseException | None = None  # what that handler raised between two events
    break_in: BaseException | None = None  # what it raised within one
    trap: _Trap | None = None

    def __init__(self, handler: Callable[[int, FrameType | None], object], thread: int) -> None:
        self.handler = handler
        self.thread = thread
        self.levels: list[Stoppable | str] = []

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if _guard is not self:
            self.handler(number, frame)
        elif self.trap and self.trap.is_blocked:  # the trap's own signal, which is no press
            self.deliver(frame, within_event=True)
        else:
            self._note_press(frame)

    def is_in_this_thread(self) -> bool:
        return self.thread == _thread.get_ident()

    def is_prompt(self) -> bool:
        return all(level is _PROMPTLY for level in self.levels)

    def can_stop(self) -> bool:
        """Whether the innermost run may stop. One within another's hook would break that hook."""
        waited = time.monotonic() - self.pressed_at_s > _PATIENCE_S
        yielding = (_PROMPTLY, _PATIENTLY) if waited else (_PROMPTLY,)
        return self.presses > 1 or all(level in yielding for level in self.levels[:-1])

    def deliver(self, frame: FrameType | None, within_event: bool) -> None:
        """Call the caller's handler for each press. If it raises nothing, the work goes on."""
        self._remove_trap()
        presses, self.presses = self.presses, 0
        try:
            for _ in range(presses):
                self.handler(SIGINT, frame)
        except BaseException as stop:
            self.clean_stop = stop
            for clock in _clocks(self.levels if within_event else self.levels[:-1]):
                clock.broken_by, self.break_in = "a second Ctrl-C", stop
                clock.check_soon()
            raise

    def _note_press(self, frame: FrameType | None) -> None:
        if not self.presses:
            self.pressed_at_s = time.monotonic()
        self.presses += 1
        for clock in _clocks(self.levels):
            clock.check_soon()
        frame = _beneath_handlers(frame)
        if frame is None or frame.f_globals is globals():
            return
        if self.is_prompt() or (self.presses > 1 and self._is_in_users_code(frame)):
            self._remove_trap()
            self.trap = _Trap(self, frame)

    def _is_in_users_code(self, frame: FrameType) -> bool:
        """Whether the innermost guarded call has led out of simcore, as into a hook."""
        modules = [each.f_globals.get("__name__", "") for each in _frames_in_guarded_call(frame)]
        has_left = not all(name.startswith("edgelark.simcore.") for name in modules)
        return has_left and self.levels[-1] is not _WHOLE

    def _remove_trap(self) -> None:
        if trap := self.trap:
            self.trap = None
            trap.remove()


class _Trap:
    """Delivers Ctrl-C at a frame's next instruction, through a trace function, as pdb does.

    By then any compiled call has returned. A call that blocks, such as `sleep`, does not return.
    But unlike compiled code it lets another thread run, which then sends the signal again.
    """

    def __init__(self, guard: _Guard, frame: FrameType) -> None:
        self.guard, self.frame, self.is_blocked = guard, frame, False
        self.before = sys.gettrace(), frame.f_trace, frame.f_trace_opcodes
        frame.f_trace, frame.f_trace_opcodes = self._spring, True
        sys.settrace(lambda *_: None)  # turns tracing on, but for no other frame
        _thread.start_new_thread(self._wake_if_blocked, ())

    def remove(self) -> None:
        tracer, self.frame.f_trace, self.frame.f_trace_opcodes = self.before
        sys.settrace(tracer)

    def _spring(self, frame: FrameType, event: str, argument: Any) -> None:
        self.guard.deliver(frame, within_event=True)

    def _wake_if_blocked(self) -> None:
        time.sleep(_BLOCKED_AFTER_S)
        thread = self.guard.thread
        if self.guard.trap is self and sys._current_frames().get(thread) is self.frame:
            self.is_blocked = True
            if sys.platform == "win32":
                _signal.raise_signal(SIGINT)
            else:
                _signal.pthread_kill(thread, SIGINT)


def _beneath_handlers(frame: FrameType | None) -> FrameType | None:
    """Ctrl-C may come within another signal's handler, and that within compiled code."""
    handlers = filter(callable, map(_signal.getsignal, _signal.valid_signals()))
    functions = (each if inspect.isroutine(each) else type(each).__call__ for each in handlers)
    codes = {getattr(each, "__code__", None) for each in functions}
    for each in _frames_in_guarded_call(frame):
        if each.f_code in codes:
            frame = each.f_back
    return frame


def _frames_in_guarded_call(frame: FrameType | None) -> Iterator[FrameType]:
    while frame and frame.f_code is not _guarded.__code__:
        yield frame
        frame = frame.f_back


def _clocks(levels: list[Stoppable | str]) -> list[Stoppable]:
    return [level for level in levels if not isinstance(level, str)]


_guard: _Guard | None = None
