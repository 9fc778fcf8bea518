"""A built world with its agents and processes, which can stop at any time or decision and go on."""

from __future__ import annotations

from collections.abc import Generator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from edgelark.simcore.errors import EdgelarkError, RunError, Standstill
from edgelark.simcore.kernel.build.builder import Builder
from edgelark.simcore.kernel.events.clock import EVENTS_AT_ONCE, to_s
from edgelark.simcore.kernel.views.failures import failure
from edgelark.simcore.kernel.views.process import ProcessView
from edgelark.simcore.scenario.plugins import Plugin, blame, users_frames

if TYPE_CHECKING:
    from edgelark.simcore.kernel.events.environment import Environment


class Kernel:
    def __init__(self, built: Builder, keeps_series: bool = True) -> None:
        self.keeps_series = keeps_series
        self.world = built.world
        self.clock = built.world.clock
        self.callers = built.callers
        for each in built.starters:
            each.start()
        for index, plugin in enumerate(built.scenario.processes or ()):
            process = self._process(plugin, ProcessView(self.world, f"process/{index}", self.env))
            process.__qualname__ = plugin.label  # type: ignore[attr-defined]
            self.env.process(process)

    @cached_property
    def env(self) -> Environment:
        from edgelark.simcore.kernel.events.environment import Environment

        return Environment(self.clock, self.world.trace.forget_cause)

    def advance(self, until_ns: int, events: int = EVENTS_AT_ONCE) -> None:
        """Run up to and including a time, or until a hook returns `Ask`. Or take a single event."""
        clock, until_ns = self.clock, min(until_ns, self.clock.end_ns)
        try:
            while not clock.advance(until_ns, events):
                if events == 1:
                    return
                self._trim_series()
        except Exception as error:
            self.explain(error)
        self._trim_series()
        if clock.running:
            clock.skip_to(until_ns)

    def explain(self, error: Exception) -> NoReturn:
        """Raise what an event has raised, with the time and the culprit where those are known."""
        now_s = to_s(self.clock.now_ns)
        if isinstance(error, Standstill):
            raise Standstill(now_s, self._latest_node()) from None
        if isinstance(error, EdgelarkError):
            raise error
        if "env" in vars(self) and error is self.env.failure:
            raise failure(self.world, error, "A process", "SimPy") from error
        if not users_frames(error):
            raise error
        raise RunError(f"A model failed at {now_s:.9g} s: {blame(error)}") from error

    def _trim_series(self) -> None:
        """The summary needs only the last value of each series."""
        if not self.keeps_series:
            self.world.series[:] = {row[0]: row for row in self.world.series}.values()

    def _process(self, plugin: Plugin, view: ProcessView) -> Generator[Any, Any, None]:
        try:
            yield from plugin.target()(self.env, view, **plugin.options)
        except Exception as error:
            raise failure(self.world, error, plugin.label, "its process") from error

    def _latest_node(self) -> str:
        now_ns, latest = self.clock.now_ns, self.world.router.latest
        for node in [*self.world.devices, *self.world.stations.values()]:
            if node.supply and now_ns and node.supply.off_since_ns == now_ns:
                return node.name
        return latest.name if latest else "a process"
