"""Runs a linear Gaussian policy on each device, and lets eNAC improve it during the run."""

from __future__ import annotations

import numpy as np

from edgelark.agents.accepting import accept_only
from edgelark.agents.gong import domains
from edgelark.agents.gong.domains import ACCEPTS, SHAPES
from edgelark.agents.gong.enac import EPISODE_SLOTS, Enac
from edgelark.agents.gong.features import Ages, Features
from edgelark.agents.options import POSITIVE, option, switch, whole
from edgelark.simcore.api import Agent, Commands, Floats, Part, Plan, Set, Task, View
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.schema import Scenario

_LOCAL = Part("local")


class Linear(Agent):
    """Actions are weights times features, clipped to [0, 1]. Only learning adds noise.

    A subclass says where the weights start. A device with nothing to send keeps its settings.

    It acts at each `tick`. With `learn`, eNAC continues: actions have the deviation `noise`, an
    update follows `episodes` episodes of ten slots, and update i moves step / (1 + i / halving).
    """

    measures_scales = True

    def __init__(
        self,
        learn: bool = False,
        tick: str = "20 ms",
        noise: float = 0.2,
        step: float = 0.1,
        episodes: int = 100,
        halving: float = 10,
    ) -> None:
        self.learn = switch("learn", learn)
        self.tick_s = self.slot_s = option("tick", tick, rules.FIXED_INTERVAL)
        self.noise, self.step = option("noise", noise, POSITIVE), option("step", step, POSITIVE)
        self.episodes = whole("episodes", episodes, 20, 100_000)
        self.halving = option("halving", halving, POSITIVE)

    def first_weights(self, domain: str, rng: np.random.Generator) -> Floats:
        """Return θ for a new device of a domain."""
        raise NotImplementedError

    def check(self, scenario: Scenario) -> None:
        accept_only(ACCEPTS, self, scenario)
        domains.check_scenario(scenario)

    def on_start(self, view: View) -> None:
        self.devices = devices = view.devices
        self.rows = {device.name: row for row, device in enumerate(devices)}
        self.ages = Ages(devices)
        self.features = Features(self.ages, self.slot_s, self.measures_scales)
        self.queues = [(device.uplink, device.cpu) for device in devices]
        self.ranges_w = [device.power_range_w() for device in devices]
        self.domains = [domains.domain_of(bool(d.capacity_j), d.has_grid) for d in devices]
        shapes = [SHAPES[domain] for domain in self.domains]
        self.weights = np.zeros((len(devices), 3, 3))
        for row, (actions, inputs) in enumerate(shapes):
            theta = self.first_weights(self.domains[row], view.rng)
            self.weights[row, :actions, :inputs] = theta.reshape(actions, inputs)
        if self.learn:
            batch_s = self.episodes * EPISODE_SLOTS * self.slot_s
            careful = [domains.can_run_dry(device, batch_s) for device in devices]
            options = self.noise, self.step, self.episodes, self.halving
            self.enac = Enac(self.weights, shapes, careful, view.rng, *options)
            self.slots = 0
            self.arrivals: list[tuple[int, str, float, float]] = []  # since the last tick
            self.newest_of_flow_s = [dict.fromkeys(device.flows, 0.0) for device in devices]
            self.newest_s, self.paid_j = np.zeros((2, len(devices)))
            self._open_episode(view.now_s)

    def theta(self, row: int) -> Floats:
        """Return a copy of a device's 2, 3 or 9 parameters."""
        actions, inputs = SHAPES[self.domains[row]]
        return self.weights[row, :actions, :inputs].flatten()

    def on_task(self, task: Task, view: View) -> Plan:
        row = self.rows[task.device]
        self.features.count(row, task)
        if self.learn:
            self.arrivals.append((row, task.flow, task.arrival_s, task.size_bits))
        return _LOCAL

    def on_tick(self, view: View) -> Commands:
        if self.learn:
            self._account(view)
        busy = [
            row
            for row, (uplink, cpu) in enumerate(self.queues)
            if uplink.length or (cpu and cpu.length)
        ]
        if not busy:
            return None
        state = self.features.read(busy, view.now_s)
        actions = np.einsum("daf,df->da", self.weights.take(busy, axis=0), state)
        if self.learn:
            actions += self.enac.explore(busy, state)
        return list(map(self._setting, busy, actions.clip(0, 1).tolist()))

    def _setting(self, row: int, action: list[float]) -> Set:
        power, battery, grid = action
        low_w, high_w = self.ranges_w[row]
        share = domains.battery_share(battery, grid) if self.domains[row] == "mixed" else None
        return Set(self.devices[row], power and max(power * high_w, low_w), battery_share=share)

    def _open_episode(self, now_s: float) -> None:
        self.start = self.features.read(range(len(self.devices)), now_s)
        self.ages_s = np.zeros(len(self.devices))
        # What no action changes: the age that instant delivery would give, and the bits sensed.
        self.luck = np.zeros((len(self.devices), 2))

    def _account(self, view: View) -> None:
        """Book the slot that has just ended, then the arrivals that open the next."""
        self.ages_s += self.ages.now_s()
        self.luck[:, 0] += view.now_s - self.newest_s
        if self.slots and self.slots % EPISODE_SLOTS == 0:
            paid_j = np.array([domains.paid_j(device) for device in self.devices])
            ages_s = self.ages.weights * self.ages_s
            costs = domains.cost(view.objective, self.slot_s, ages_s, paid_j - self.paid_j)
            self.enac.end_episode(self.start, self.luck, costs)
            self.paid_j = paid_j
            self._open_episode(view.now_s)
        self.slots += 1
        for row, flow, arrival_s, size_bits in self.arrivals:
            newest_s = self.newest_of_flow_s[row]
            self.newest_s[row] += self.ages.shares[row][flow] * (arrival_s - newest_s[flow])
            newest_s[flow] = arrival_s
            self.luck[row, 1] += size_bits
        self.arrivals.clear()
