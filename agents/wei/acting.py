"""Algorithm 1's inner loop: a network decides each task in turn, and eviction corrects it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from edgelark.agents.learning.network import Array, Network
from edgelark.agents.options import option, switch
from edgelark.agents.policy import Policy
from edgelark.agents.wei.batches import BatchAgent
from edgelark.agents.wei.eviction import evict
from edgelark.agents.wei.forecast import Choices, Forecast
from edgelark.simcore.api import InputError, Task, View
from edgelark.simcore.scenario import rules

# The paper's state, as ratios, so that one policy serves any number of devices.
FEATURES = (
    "log of local over sending energy",
    "local energy over that and a miss",
    "log of local time over slack",
    "log of remote time over slack",
    "late if local",
    "log of priority",
    "charge",
    "mean charge",
    "log of transfers on the link",
    "log of tasks still to decide",
)


def eviction_base(evict: object, q: object) -> float | None:
    """Read the options `evict` and `q`. Return q, or None if nothing is evicted."""
    base = option("q", q, replace(rules.FIXED_NUMBER, low=1))
    return base if switch("evict", evict) else None


def _log_ratio(above: Array, below: Array) -> Array:
    ratio: Array = np.log(above.clip(1e-12, 1e12) / below.clip(1e-12, 1e12)).clip(-5, 5)
    return ratio


class Actor(BatchAgent):
    """`offloads` maps a state to a decision."""

    def __init__(
        self, offloads: Callable[[Array], bool], q: float | None, tick: str | float | None
    ) -> None:
        super().__init__(tick)
        self.offloads, self.q = offloads, q

    def choose(self, forecast: Forecast, view: View) -> Choices:
        send, keep = forecast.under_way.copy(), np.zeros_like(forecast.under_way)
        states = self._states(forecast)
        for i in forecast.held:
            states[i, -2] = np.log1p(np.count_nonzero(send & forecast.same_link[i]))
            self.decide(forecast, i, states[i], send, keep)
        return send

    def decide(
        self, forecast: Forecast, member: int, state: Array, send: Choices, keep: Choices
    ) -> bool:
        """Enter a member's fate in `send` and `keep`, and return what the network chose."""
        offload = self.offloads(state)
        send[member], keep[member] = offload, not offload
        if self.q:
            evict(forecast, send, keep, self.q)
        return offload

    def _states(self, forecast: Forecast) -> Array:
        count, objective = len(forecast.tasks), forecast.objective
        local_cost = objective.energy * forecast.local_j
        columns = [
            _log_ratio(forecast.local_j, forecast.power_w * forecast.alone_s),
            local_cost / (local_cost + objective.miss + 1e-12),
            _log_ratio(forecast.local_s, forecast.slack_s),
            _log_ratio(forecast.alone_s + forecast.beyond_s, forecast.slack_s),
            forecast.local_s > forecast.slack_s,
            _log_ratio(forecast.priority, np.ones(count)),
            np.array([device.charge for device in forecast.devices]),
            np.full(count, self.meter.mean_charge),
            np.zeros(count),  # depends on the decisions before it
            np.log(count - np.arange(count)),
        ]
        return np.array(columns, dtype=np.float32).T


class TrainedActor(Actor):
    """Takes the action of the higher output. `evict`, `q` and `tick` replace those of training."""

    def __init__(
        self,
        policy: Policy,
        evict: bool | None = None,
        q: float | None = None,
        tick: str | float | None = None,
    ) -> None:
        settings = policy.settings
        network = Network(policy.tensors, settings["activations"])
        if settings["features"] != list(FEATURES) or network.inputs != len(FEATURES):
            raise InputError("the policy was trained on another state. Train it again.")
        if network.outputs != 2:
            raise InputError(f"the policy is damaged: it has {network.outputs} actions, not 2.")
        base = eviction_base(
            settings["evict"] if evict is None else evict, settings["q"] if q is None else q
        )
        # The first policies spell the default as "0.01 s". A tick that was given is now in ms.
        if tick is None and settings["tick"] != "0.01 s":
            tick = settings["tick"]
        super().__init__(lambda state: bool(network(state).argmax()), base, tick)
        # A policy that learned at a fixed clock has never seen the states of a slower one.
        self.may_set_clock = settings.get("clock", False)


class Collector(Actor):
    """Keeps a state, an action and a cost for each decision.

    A decision is charged what it adds to the forecast, for the tasks that it slows or evicts too.
    When a task ends, its own decision gets the difference to its true cost, so the costs add up
    to the TSC and the misses of the run.
    """

    def on_start(self, view: View) -> None:
        super().on_start(view)
        self.states: list[Array] = []
        self.actions: list[bool] = []
        self.costs: list[float] = []
        self._step: dict[Task, int] = {}
        self._charged: dict[Task, float] = {}

    def decide(
        self, forecast: Forecast, member: int, state: Array, send: Choices, keep: Choices
    ) -> bool:
        before = forecast.costs(send, keep)
        offload = super().decide(forecast, member, state, send, keep)
        added = forecast.costs(send, keep) - before
        for i in np.flatnonzero(added):
            task = forecast.tasks[i]
            self._charged[task] = self._charged.get(task, 0.0) + added[i]
        self._step[forecast.tasks[member]] = len(self.costs)
        self.states.append(state)
        self.actions.append(offload)
        self.costs.append(added.sum())
        return offload

    def on_done(self, task: Task, view: View) -> None:
        cost = view.objective.energy * self.meter.close(task)
        cost += view.objective.miss * (task.status != "on_time")
        if task in self._step:  # not if it was dropped while held
            self.costs[self._step.pop(task)] += cost - self._charged.pop(task, 0.0)
