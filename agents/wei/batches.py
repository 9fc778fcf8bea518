"""What this package's agents share: they hold tasks, and decide each batch at the next tick."""

from __future__ import annotations

from edgelark.agents.accepting import DOWNLINK, LINK_MODELS, SLOTS, USUAL, accept_only
from edgelark.agents.options import option
from edgelark.agents.wei.forecast import REMOTE, Choices, Forecast
from edgelark.agents.wei.meter import Meter
from edgelark.simcore.api import (
    Agent,
    Commands,
    Hold,
    InputError,
    Place,
    Plan,
    Task,
    View,
    scenario_of,
)
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.schema import Scenario

# Not ALOHA: these methods plan how uploads divide a link, and there they collide.
ACCEPTS = USUAL | SLOTS | LINK_MODELS | DOWNLINK

TICK = "10 ms"
_PATIENCE = 0.01  # of the time to its deadline, for which a task waits for the default tick


def check_two_ways(scenario: Scenario) -> None:
    """Refuse a scenario in which a task cannot both stay on its device and be offloaded."""
    needs = "This method chooses between a device's own cpu and its serving station, but"
    if scenario.radio is None:
        raise InputError(f"{needs} the scenario has no radio.")
    for name, stations in scenario.stations.items():
        if not (stations.server or scenario.cloud):
            raise InputError(f"{needs} stations.{name} has no server, and there is no cloud.")
    for name, devices in scenario.devices.items():
        if devices.tasks and not (devices.cpu or devices.agent):
            raise InputError(f"{needs} devices.{name} has no cpu. Give it one, or its own agent.")


class BatchAgent(Agent):
    """A tick follows the arrivals of its instant, so tasks that arrive on one do not wait.

    Unless a `tick` is given, a task that cannot spare the wait is decided as it arrives.
    A task that stays on its device gets a slower clock, if the scenario's `choices` allow it.
    """

    may_set_clock = True

    def __init__(self, tick: str | float | None = None) -> None:
        self.tick_s = self._period_s = option(
            "tick", TICK if tick is None else tick, rules.FIXED_INTERVAL
        )
        self._always_holds = tick is not None
        self._waiting = False

    def choose(self, forecast: Forecast, view: View) -> Choices:
        """Return which members to send. An upload that is left out starts again on its device."""
        raise NotImplementedError

    def check(self, scenario: Scenario) -> None:
        accept_only(ACCEPTS, self, scenario)
        check_two_ways(scenario)

    def on_start(self, view: View) -> None:
        self.meter = Meter(view)
        self._next_tick_s = 0.0
        self._sets_clock = self.may_set_clock and scenario_of(view).allows("clock")

    def on_task(self, task: Task, view: View) -> Plan | Hold:
        self.meter.open(task)
        if not self._always_holds and task.due_s is not None:
            wait_s = round(self._next_tick_s - view.now_s, 9)
            if wait_s > _PATIENCE * (task.due_s - view.now_s):
                forecast = Forecast([task], view, self.meter.weights, self._sets_clock)
                forecast.movable &= ~forecast.under_way  # only a tick can call an upload back
                return self._plan(task, self.choose(forecast, view)[-1], forecast)
        self._waiting = True
        return Hold()

    def on_tick(self, view: View) -> Commands:
        self._next_tick_s = view.now_s + self._period_s
        if not (self._waiting and (held := view.held)):
            return None
        self._waiting = False
        forecast = Forecast(held, view, self.meter.weights, self._sets_clock)
        members = zip(forecast.tasks, self.choose(forecast, view), forecast.under_way, strict=True)
        plans = {
            task: self._plan(task, send, forecast)
            for task, send, under_way in members
            if not (send and under_way)
        }
        return [Place(task, plan) for task, plan in plans.items()]

    def _plan(self, task: Task, send: bool, forecast: Forecast) -> Plan:
        if send:
            return REMOTE
        plan = forecast.kept_plans[task]
        self.meter.clocks_hz[task] = plan.frequency_hz
        return plan

    def on_done(self, task: Task, view: View) -> None:
        self.meter.close(task)
