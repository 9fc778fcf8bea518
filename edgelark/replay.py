"""Runs a scenario again, and enters pdb just before a chosen event."""

from __future__ import annotations

import pdb
import sys
from bdb import BdbQuit
from functools import partial
from typing import Any, Self

from edgelark.simcore.errors import AgentError, InputError
from edgelark.simcore.kernel.clock import NEVER, Clock
from edgelark.simcore.kernel.tracer import Tracer
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simulation import Simulation


class _WatchedRows(bytearray):
    tracer: Tripwire

    def __iadd__(self, row: Any) -> Self:  # type: ignore[misc]
        self.tracer.before_event()
        return super().__iadd__(row)


class Tripwire(Tracer):
    """Numbers events as a stored trace does. It stops inside the agent if that is asked next."""

    simulation: Simulation | None = None

    def __init__(self, clock: Clock, event: int | None, time_ns: int) -> None:
        self.event, self.time_ns = event, time_ns
        self.tripped = False
        super().__init__(clock, None)
        self.flush()

    def flush(self) -> None:
        super().flush()
        self.rows = _WatchedRows()
        self.rows.tracer = self

    def asking(self) -> None:
        super().asking()
        if not self.tripped and (self.count == self.event or self.clock.now_ns >= self.time_ns):
            self._announce("The agent is being asked: `next` steps, `args` shows what it got.")
            # Skipping our own modules makes the first stop the hook's call.
            pdb.Pdb(skip=["edgelark.simcore.*", __name__]).set_trace(sys._getframe(1))

    def before_event(self) -> None:
        if self.simulation and not self.tripped and self.count == self.event:
            asked = f" The agent was last asked at {self.asked_at}." if self.asked_at else ""
            self._announce(f"Look at `view` and `sim.state()`.{asked}")
            _inspect(self.simulation)

    def _announce(self, hint: str) -> None:
        self.tripped = True
        print(f"Before event #{self.count}, at {self.clock.now:.9g} s. {hint}")


def _inspect(sim: Simulation) -> None:
    view = sim.view
    pdb.Pdb().set_trace()
    del view  # `continue` goes on with the run


def replay(scenario: Scenario, event: int | None, time_ns: int = NEVER) -> Simulation:
    """Stop before an event, or in the first hook from a time on. Then run to the end."""
    simulation = Simulation(scenario, trace=partial(Tripwire, event=event, time_ns=time_ns))
    tracer = simulation.kernel.clock.trace
    assert isinstance(tracer, Tripwire)
    tracer.simulation = simulation
    if event is not None and event < tracer.count:  # one of those that open the run
        tracer.event = tracer.count
    try:
        simulation.run()
    except AgentError as error:
        if isinstance(error.__cause__, BdbQuit):
            raise error.__cause__ from None
        raise
    if not tracer.tripped:
        raise InputError(f"The run ended after event #{tracer.count - 1}, short of --break-at.")
    return simulation
