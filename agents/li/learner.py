"""What the paper's learners share: episodes on the kernel, the reward, and the policy's export."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from itertools import islice, zip_longest
from statistics import fmean
from typing import Any, ClassVar, NamedTuple

import numpy as np

from edgelark.agents.accepting import accept_only
from edgelark.agents.envs.episodes import MOST_EMPTY_EPISODES
from edgelark.agents.learning.adam import Adam
from edgelark.agents.learning.learner import Learner
from edgelark.agents.learning.mlp import Trainable
from edgelark.agents.learning.network import Array, as_tensors
from edgelark.agents.learning.replay import Batch, Replay
from edgelark.agents.li.acting import DevicePolicies
from edgelark.agents.li.layouts import FullLayout, GridLayout, Layout
from edgelark.agents.li.problem import LEARNERS_ACCEPT
from edgelark.agents.options import POSITIVE, layer_widths, option, switch, whole
from edgelark.agents.policy import Policy
from edgelark.simcore.api import InputError, Part, Plan, Task, View, stream
from edgelark.simcore.inputs import units
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.values import Rule

_FRACTION = Rule(units.NUMBER, high=1.0, varies=False)
_DECAY = Rule(units.NUMBER, positive=True, high=1.0, varies=False)
_LOCAL = Part("local")
_WARM_UP = 0.1  # of the steps: random actions, and no updates
_CLIP = 5.0  # standard deviations of an input
_LEAST_RATIO = 1e-6  # of a task's energy to its whole energy, so that the logarithm is finite
_LAST_LAYER = 3e-3  # small first weights start in the middle of the range (Lillicrap et al., 2016)
_PER_DEADLINE = 10  # further miss penalties for each deadline of lateness, so that less late pays
_SCALING_SAMPLES = 256  # stored states, from which the inputs' mean and spread are taken
_CONSTANT = 1e-5  # an input with a spread below this share of its mean varies only by rounding


class Decision(NamedTuple):
    task: Task
    observation: list[float]
    action: list[float]
    goes_on: bool
    whole_j: float  # the whole task on its device, or if that is free, sent


class Explorer(DevicePolicies):
    """Disturbs a policy's actions, and keeps each device's decisions."""

    def __init__(self, policy: Policy, explore: Callable[[Any], Any]) -> None:
        super().__init__(policy)
        self.explore = explore
        self.decisions: dict[int, list[Decision]] = {}

    def on_task(self, task: Task, view: View) -> Plan:
        observation = self.layout.observe(task, view)
        action = np.asarray(self.explore(self.action(task, observation)))
        whole_j = view.estimate(task, _LOCAL).energy_j or next(
            (way.energy_j for way in view.estimates(task) if way.energy_j), 0.0
        )
        goes_on = view.device(task.device).bits_left(task.flow) > 0
        decision = Decision(task, observation, action.ravel().tolist(), goes_on, whole_j)
        self.decisions.setdefault(self.index[task.device], []).append(decision)
        return self.layout.plan(action.tolist(), task, view)


class DeviceLearner(Learner):
    """A learner on each device. A step is the paper's epoch: a task on each, and its updates.

    An episode is a run with a new seed, and its steps' updates follow it.

    `steps` counts tasks on each device, with `updates` updates for each. The best of `trials`
    policies is kept. Over a training, `actor_rate` and `critic_rate` fall to the share
    `rate_decay`, and `noise` to `noise_decay`. `log_reward` takes the logarithm of the energy, so
    that small savings count. `enforce_deadline` sends what the clocks cannot finish to the nearest
    server, and `miss_penalty` is left to deal with a slow link or server. Under DDPG,
    `leave_bounds` lets an action leave a bound undamped. `gamma`, `tau`, `net_arch`, `batch_size`
    and `buffer_size` are as in stable-baselines3.

    The paper has 1,500 steps, rates of 1e-4 and 2e-4, no decay, the reward -100 E, and none of
    `enforce_deadline`, `miss_penalty` and `leave_bounds`.
    """

    steps = 6000
    trial_worlds = 2
    rivals = {  # noqa: RUF012
        "optimal-split": "optimal-split",
        "local": {"model": "local", "clock": "slowest"},
    }
    layout_kind: ClassVar[type[Layout]] = FullLayout
    last_activation = "Tanh"
    energy_scale = 1.0

    def __init__(
        self,
        *,
        enforce_deadline: bool = True,
        log_reward: bool = True,
        actor_rate: float = 1e-3,
        critic_rate: float = 5e-3,
        gamma: float = 0.001,
        tau: float = 0.01,
        noise: float = 0.3,
        noise_decay: float = 0.3,
        rate_decay: float = 0.1,
        updates: int = 1,
        trials: int = 10,
        miss_penalty: float = 0.5,
        batch_size: int = 64,
        buffer_size: int = 2000,
        net_arch: Sequence[int] = (32, 32),
    ) -> None:
        self.enforce_deadline = switch("enforce_deadline", enforce_deadline)
        self.log_reward = switch("log_reward", log_reward)
        self.actor_rate = option("actor_rate", actor_rate, POSITIVE)
        self.critic_rate = option("critic_rate", critic_rate, POSITIVE)
        self.gamma = option("gamma", gamma, _FRACTION)
        self.tau = option("tau", tau, _FRACTION)
        self.first_noise = option("noise", noise, POSITIVE)
        self.noise_decay = option("noise_decay", noise_decay, _DECAY)
        self.rate_decay = option("rate_decay", rate_decay, _DECAY)
        self.updates_per_step = whole("updates", updates)
        self.trials = whole("trials", trials)
        self.miss_penalty = option("miss_penalty", miss_penalty, Rule(units.NUMBER, varies=False))
        self.batch_size = whole("batch_size", batch_size)
        self.buffer_size = whole("buffer_size", buffer_size)
        self.hidden = layer_widths("net_arch", net_arch)

    def _decayed(self, value: float, last_share: float) -> float:
        """Return a value that falls in a straight line, to a share of itself at the last step."""
        return value * (1 - (1 - last_share) * min(self.taken / self.steps, 1))

    @property
    def noise(self) -> float:
        return self._decayed(self.first_noise, self.noise_decay)

    def build(self) -> None:
        """Make the networks."""
        raise NotImplementedError

    def acting_layers(self) -> list[tuple[Array, Array]]:
        """Return the stacked weights and biases that choose actions."""
        raise NotImplementedError

    def update(self, batch: Batch) -> None:
        """Improve every device's networks once."""
        raise NotImplementedError

    def network(self, inputs: int, outputs: int, rate: float) -> Trainable:
        made = Trainable(self.devices, [inputs, *self.hidden, outputs], rate, self.rng, _LAST_LAYER)
        self.first_rates[made.optimiser] = rate
        return made

    def explore(self, action: Any) -> Any:
        return (action + self.rng.normal(0, self.noise, action.shape)).clip(-1, 1)

    def random_action(self, action: Any) -> Any:
        return self.rng.uniform(-1, 1, action.shape)

    def experience(self, age: int) -> Batch:
        """Return what to learn from, for the step that lies so many before the newest."""
        return self.replay.sample(self.batch_size, self.rng)

    def check(self, scenario: Scenario) -> None:
        accept_only(LEARNERS_ACCEPT, self, scenario)
        self.layout_kind.of(scenario, self.enforce_deadline)

    def start(self, scenario: Scenario, seed: int, episode_seeds: Iterator[int]) -> None:
        self.scenario, self.episode_seeds, self.rng = (
            scenario,
            episode_seeds,
            stream(seed, "li/learner"),
        )
        self.layout = layout = self.layout_kind.of(scenario, self.enforce_deadline)
        self.devices = sum(group.size for group in scenario.devices.values())
        actions = 1 if isinstance(layout, GridLayout) else layout.outputs
        self.replay = Replay(self.devices, self.buffer_size, layout.inputs, actions)
        self.mean = np.zeros(layout.inputs, np.float32)
        self.std = np.ones(layout.inputs, np.float32)
        self.taken = 0
        self.rewards: list[float] = []  # of each episode since the last evaluation
        self.first_rates: dict[Adam, float] = {}
        self.build()

    def learn(self, until_steps: int) -> int:
        while self.taken < until_steps:
            warming_up = self.taken < _WARM_UP * self.steps
            steps = self._episode(self.random_action if warming_up else self.explore)
            if warming_up:
                self._fit_scaling()
            else:
                for optimiser, rate in self.first_rates.items():
                    optimiser.rate = self._decayed(rate, self.rate_decay)
                for age in reversed(range(min(steps, self.steps - self.taken))):
                    for _ in range(self.updates_per_step):
                        self.update(self.scaled(self.experience(age)))
            self.taken += steps
        return self.taken

    def _episode(self, explore: Callable[[Any], Any]) -> int:
        """Run one episode, store its transitions, and return its steps."""
        for seed in islice(self.episode_seeds, MOST_EMPTY_EPISODES):
            agent = Explorer(self.policy(), explore)
            self.stepper(self.scenario, agent, seed).advance()
            if any(d.task.end_s is not None for own in agent.decisions.values() for d in own):
                break
        else:
            raise InputError("No task ended in a training run. Raise the scenario's duration.")
        if not self.taken:
            whole_j = fmean(d.whole_j for own in agent.decisions.values() for d in own)
            self.energy_scale = self.layout.energy_scale(whole_j)
        rewards = []
        for device, decisions in agent.decisions.items():
            for now, then in zip_longest(decisions, decisions[1:]):
                if now.task.end_s is not None:
                    rewards.append(self.reward(now))
                    after = [*(then or now).observation, now.goes_on]
                    self.replay.add(device, [*now.observation, *now.action, rewards[-1], *after])
        self.rewards.append(sum(rewards))
        return math.ceil(len(rewards) / self.devices)

    def reward(self, decision: Decision) -> float:
        """Reward energy, less a penalty for a miss that doubles a tenth of the deadline late."""
        task = decision.task
        if self.log_reward:
            # A saving of 1% counts the same beside a wasteful action as beside the best.
            ratio = task.energy_j / decision.whole_j if decision.whole_j else 1.0
            # Energy saved by a miss earns nothing, or it could outweigh the penalty.
            reward = -math.log(max(ratio, _LEAST_RATIO if task.status == "on_time" else 1.0))
        else:
            reward = self.energy_scale * self.layout.reward(task, decision.observation)
        if task.status == "on_time":
            return reward
        assert task.due_s is not None and task.end_s is not None
        late = (task.end_s - task.due_s) / max(task.due_s - task.arrival_s, 1e-9)
        # A dropped task counts as a whole deadline late.
        return reward - self.miss_penalty * (
            1 + _PER_DEADLINE * (late if task.status == "late" else 1)
        )

    def _fit_scaling(self) -> None:
        states = self.replay.sample(_SCALING_SAMPLES, self.rng).state.astype(float)
        mean, std = states.mean(axis=(0, 1)), states.std(axis=(0, 1))
        std = np.where(
            std > _CONSTANT * abs(mean), std, abs(mean)
        )  # a constant, such as the deadline
        self.mean, self.std = mean.astype(np.float32), np.where(std, std, 1).astype(np.float32)

    def scaled(self, batch: Batch) -> Batch:
        """Standardise the states, as the policy does."""
        state, next_state = (
            ((raw - self.mean) / self.std).clip(-_CLIP, _CLIP)
            for raw in (batch.state, batch.next_state)
        )
        return batch._replace(state=state, next_state=next_state)

    def policy(self) -> Policy:
        tensors = {"input.mean": self.mean, "input.std": self.std}
        tensors["input.clip"] = np.full(1, _CLIP, np.float32)
        tensors |= as_tensors(self.acting_layers())
        settings = {
            "layout": {"name": self.layout.name, **asdict(self.layout)},
            "activations": ["ReLU"] * len(self.hidden) + [self.last_activation],
        }
        return Policy("li", settings, tensors)

    def notes(self) -> dict[str, float]:
        rewards, self.rewards = self.rewards, []
        return {"episode_reward": fmean(rewards)} if rewards else {}
