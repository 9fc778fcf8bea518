"""What this package's agents share: they hold tasks, and decide each batch at the next tick."""

from __future__ import annotations

from edgelark.agents.options import option
from edgelark.agents.wei.forecast import LOCAL, REMOTE, Choices, Forecast
from edgelark.agents.wei.meter import Meter
from edgelark.simcore.errors import InputError
from edgelark.simcore.hooks import Agent, Commands, Hold, Place
from edgelark.simcore.kernel.views import Task
from edgelark.simcore.kernel.world_view import View
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.schema import Scenario

TICK = "10 ms"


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
    """A tick follows the arrivals of its instant, so tasks that arrive on one do not wait."""

    def __init__(self, tick: str | float = TICK) -> None:
        self.tick_s = option("tick", tick, rules.FIXED_INTERVAL)
        self._waiting = False

    def choose(self, forecast: Forecast, view: View) -> Choices:
        """Return which members to send. An upload that is left out starts again on its device."""
        raise NotImplementedError

    def check(self, scenario: Scenario) -> None:
        check_two_ways(scenario)

    def on_start(self, view: View) -> None:
        self.meter = Meter(view)

    def on_task(self, task: Task, view: View) -> Hold:
        self.meter.open(task)
        self._waiting = True
        return Hold()

    def on_tick(self, view: View) -> Commands:
        if not (self._waiting and (held := view.held)):
            return None
        self._waiting = False
        forecast = Forecast(held, view, self.meter.weights)
        members = zip(forecast.tasks, self.choose(forecast, view), forecast.under_way, strict=True)
        plans = {
            task: REMOTE if send else LOCAL
            for task, send, under_way in members
            if not (send and under_way)
        }
        return [Place(task, plan) for task, plan in plans.items()]

    def on_done(self, task: Task, view: View) -> None:
        self.meter.close(task)
