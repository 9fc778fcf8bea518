"""An agent that moves each flow's state after its device."""

from __future__ import annotations

import math

from edgelark.agents.options import option
from edgelark.simcore.api import Agent, Commands, Migrate, Part, Plan, Task, View
from edgelark.simcore.scenario import rules

_HOME, _SERVING = Part("home"), Part("serving")


class Follow(Agent):
    """Tasks run at their home, which moves to the serving server once that would have paid.

    Each task adds the delay that a home there would have saved it. The state moves when the sum
    since the last move exceeds `patience` times the duration of a move. Tasks without a state go
    to `serving`.
    """

    def __init__(self, patience: float = 1.0) -> None:
        self.patience = option("patience", patience, rules.FIXED_NUMBER)
        self.saved_s: dict[tuple[str, str], dict[str, float]] = {}  # by device and flow, and server

    def on_start(self, view: View) -> None:
        self.saved_s = {}

    def on_task(self, task: Task, view: View) -> Plan:
        device = view.device(task.device)
        if device.state_bits(task.flow) is None:
            return _SERVING
        server = device.serving_server
        if server not in (None, device.home(task.flow)) and not device.migrating_to(task.flow):
            self._add_saving(task, str(server), view)
        return _HOME

    def on_done(self, task: Task, view: View) -> Commands:
        """`on_task` can give no command, so a move starts when a task ends."""
        device, key = view.device(task.device), (task.device, task.flow)
        server = device.serving_server
        if server is None or not (saved_s := self.saved_s.get(key, {}).get(server)):
            return None
        if saved_s > self.patience * device.migration_s(server, task.flow):
            del self.saved_s[key]
            return Migrate(device, server, task.flow)
        return None

    def _add_saving(self, task: Task, server: str, view: View) -> None:
        there_s = view.estimate_with_home(task, server).delay_s
        saving_s = view.estimate(task, _HOME).delay_s - there_s
        if math.isfinite(saving_s):  # not while the device is cut off, or its home is down
            by_server = self.saved_s.setdefault((task.device, task.flow), {})
            by_server[server] = max(by_server.get(server, 0.0) + saving_s, 0.0)
