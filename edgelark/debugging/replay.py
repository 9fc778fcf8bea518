"""Runs a scenario again, and enters pdb just before a chosen event."""

from __future__ import annotations

import pdb
import sys
from bdb import BdbQuit

from edgelark.simcore.errors import AgentError, InputError
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simulation import Simulation


class Breakpoint:
    """Watches the numbers that events get. It stops inside the agent if that is asked next."""

    def __init__(self, simulation: Simulation, event: int | None, time_ns: int) -> None:
        recorder = simulation._run.recorder
        assert recorder is not None
        self.simulation, self.recorder, self.time_ns = simulation, recorder, time_ns
        self.reached = False
        if event is not None:  # one of those that open the run has passed already
            recorder.alarm = min(max(event, recorder.count), NEVER)
        recorder.before_alarm, recorder.before_hook = self._before_event, self._before_hook

    def _before_hook(self) -> None:
        recorder = self.recorder
        if recorder.count == recorder.alarm or recorder.clock.now_ns >= self.time_ns:
            self._announce("The agent is being asked: `next` steps, `args` shows what it got.")
            # Skipping our own modules makes the first stop the hook's call.
            pdb.Pdb(skip=["edgelark.simcore.*", __name__]).set_trace(sys._getframe(1))

    def _before_event(self) -> None:
        asked_at = self.recorder.asked_at
        asked = f" The agent was last asked at {asked_at}." if asked_at > 0 else ""
        self._announce(f"Look at `view` and `sim.state()`.{asked}")
        _inspect(self.simulation)

    def _announce(self, hint: str) -> None:
        self.reached = True
        self.recorder.before_alarm = self.recorder.before_hook = None
        print(f"Before event #{self.recorder.count}, at {self.simulation.now_s:.9g} s. {hint}")


def _inspect(sim: Simulation) -> None:
    view = sim.view
    pdb.Pdb().set_trace()
    del view  # `continue` goes on with the run


def replay(scenario: Scenario, event: int | None, time_ns: int = NEVER) -> Simulation:
    """Stop before an event, or in the first hook from a time on. Then run to the end."""
    simulation = Simulation(scenario)
    stop = Breakpoint(simulation, event, time_ns)
    try:
        simulation.run()
    except AgentError as error:
        if isinstance(error.__cause__, BdbQuit):
            raise error.__cause__ from None
        raise
    if not stop.reached:
        raise InputError(
            f"The run ended after event #{stop.recorder.count - 1}, short of --break-at."
        )
    return simulation
