"""Independent simulations as one of SB3's vector environments, with rewards made for learning.

A task's true cost replaces the estimate in the step that decided it. Under control, each device
is a row of its own, so that one network serves them all. Rewards are standardised.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from math import inf
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv

from edgelark.agents.envs.environments import ControlEnv, OffloadEnv, row_spaces
from edgelark.agents.envs.sampling import SampleEnv
from edgelark.agents.envs.steering import longest_crossing_s
from edgelark.agents.learning.debt_penalty import DebtPenalty
from edgelark.agents.learning.sample_rule import starting_rule
from edgelark.simcore.stepper import WholeSteps

_SAMPLED = 3000  # decisions, from which the size of a cost and the pace of a run are judged
_ROUNDING = 1e-6  # of a cost
_OVERLOAD = 5  # tasks under way, against those that arrive within a deadline
_BURSTS = 2  # likewise, against the most that arrive within a deadline
_CROSSINGS = 3  # of the area, for which the effects of a move count
_ROUNDS = 30  # of all sources, for which the effects of a sample count


class Batch(VecEnv):
    discount: float
    decisions_per_s: float

    def __init__(self, envs: Sequence[Any], rows: int, seeds: Iterator[int]) -> None:
        self.envs, self.rows, self.seeds = envs, rows, seeds
        super().__init__(len(envs) * rows, *self._spaces(envs[0]))
        self.corrections: list[tuple[int, int, float]] = []  # steps ago, row, change of reward
        self._standardise(self._sample(envs[0]))

    def _standardise(self, costs: Iterator[float]) -> None:
        """Equal costs differ by rounding, which is no scale."""
        sample = np.array(list(costs))
        self.mean_cost, spread = sample.mean(), sample.std()
        size = abs(self.mean_cost)
        self.scale = self.spread = spread if spread > _ROUNDING * size else size or 1.0

    def rescale(self, zero: float, unit: float) -> None:
        """From now on, give (r − zero) / unit for what would have been the reward r."""
        self.mean_cost -= zero * self.scale
        self.scale *= unit

    def starts_overloaded(self, seeds: Iterator[int]) -> bool:
        """Whether tasks pile up under an untrained policy's continuous actions."""
        return False

    def _spaces(self, env: Any) -> tuple[Any, Any]:
        """Return the spaces of one row's observation and action."""
        return env.observation_space, env.action_space

    def _sample(self, env: Any) -> Iterator[float]:
        """Yield costs under a plain rule, and set `discount` and `decisions_per_s`."""
        raise NotImplementedError

    def _costs(self, index: int) -> Sequence[float]:
        raise NotImplementedError

    def _ends(self, index: int) -> bool:
        return self.envs[index].episode.summary is not None

    def reset(self) -> Any:
        self.steps = WholeSteps()
        found = [env.reset_among(self.seeds)[0] for env in self.envs]
        return np.reshape(found, (self.num_envs, -1))

    def step_async(self, actions: Any) -> None:
        self.actions = actions.reshape(len(self.envs), -1) if self.rows > 1 else actions

    def step_wait(self) -> Any:
        stepped = self.steps.whole_step(self.envs[0].step_each, self.envs, self.actions)[0]
        observations, costs = np.array(stepped), list[float]()
        dones = np.zeros(self.num_envs, dtype=bool)
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        self.corrections = []
        for index, env in enumerate(self.envs):
            costs += self._costs(index)
            if self._ends(index):
                lasts = observations[index].reshape(self.rows, -1).copy()
                for row, last in enumerate(lasts, index * self.rows):
                    dones[row] = True
                    infos[row] = {"terminal_observation": last, "TimeLimit.truncated": True}
                observations[index] = env.reset_among(self.seeds)[0]
        rewards = ((self.mean_cost - np.array(costs)) / self.scale).astype(np.float32)
        return np.reshape(observations, (self.num_envs, -1)), rewards, dones, infos

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.envs[0], attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        raise NotImplementedError

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs


class ArrivalBatch(Batch):
    def __init__(self, envs: Sequence[OffloadEnv], seeds: Iterator[int]) -> None:
        self.estimates: list[dict[int, float]] = [{} for _ in envs]
        self.penalties: dict[tuple[str, str], DebtPenalty] = defaultdict(DebtPenalty)
        super().__init__(envs, 1, seeds)

    def _sample(self, env: OffloadEnv) -> Iterator[float]:
        time_s = patience_s = 0.0
        settled = most_steps = 0
        times_s = []
        env.reset_among(self.seeds)
        for _ in range(_SAMPLED):
            episode = env.episode
            task, subject = episode.task, episode.subject
            best = min(filter(None, env.layout.options(subject, env.view)))
            if env.layout.base == "planner":
                env.step(0 if env.layout.discrete else np.zeros(len(env.layout.controls)))
            else:
                episode.step(subject, best.plan, best)
            times_s.append(time_s)
            time_s += episode.elapsed_s
            if entry := episode.open.get(task.id):
                most_steps = max(most_steps, len(entry.steps))
            settled += len(episode.settled)
            due_s = task.due_s
            patience_s += min(best.delay_s, 1e3) if due_s is None else due_s - task.arrival_s
            yield from (each.cost + episode.shared_cost for each in episode.settled)
            if episode.summary is not None:
                env.reset_among(self.seeds)
        if env.episode.open and not settled:  # one graph has taken all the steps
            yield from (task.each_estimate() for task in env.episode.open.values())
        self.decisions_per_s = _SAMPLED / (time_s or 1.0)
        # A decision's effects last about as long as the arrivals within one deadline.
        horizon = max(10, patience_s / (time_s or 1.0))
        self.discount = 1 - 1 / min(horizon, 200)
        # Neither a burst of arrivals nor the subtasks of a large graph are an overload.
        within = np.searchsorted(times_s, np.add(times_s, patience_s / _SAMPLED), "right")
        burst = (within - np.arange(_SAMPLED)).max()
        self.most_open = max(_OVERLOAD * max(horizon, most_steps), _BURSTS * burst)

    def starts_overloaded(self, seeds: Iterator[int]) -> bool:
        env = self.envs[0]
        if env.layout.discrete:
            return False
        env.reset_among(seeds)
        zeros = np.zeros(env.action_space.shape)
        for _ in range(_SAMPLED):
            if env.step(zeros)[3]:
                break
            if len(env.episode.open) > self.most_open:
                return True
        return False

    def _ends(self, index: int) -> bool:
        """In a deep overload every choice is late, so the rest of the run would teach nothing."""
        if len(self.estimates[index]) > self.most_open:
            self.estimates[index].clear()  # their estimates stand
            return True
        return super()._ends(index)

    def unsettled(self) -> Iterator[tuple[int, int]]:
        """Yield (steps ago, row) for each step whose task has not ended. The latest is 1 ago."""
        for row, (env, estimates) in enumerate(zip(self.envs, self.estimates, strict=True)):
            yield from ((env.episode.steps - step, row) for step in estimates)

    def _costs(self, index: int) -> Sequence[float]:
        episode, estimates = self.envs[index].episode, self.estimates[index]
        step = episode.steps - 1
        cost = estimates[step] = episode.estimate
        for decided, true in episode.settled:
            difference = true - estimates.pop(decided)
            if decided == step:
                cost = true
            elif difference:
                self.corrections.append((step - decided, index, -difference / self.scale))
        if episode.draws and self.envs[index].layout.base != "planner":  # which has its own prices
            for budget, share, use in episode.draws:
                cost += self.spread * self.penalties[budget].charge(
                    share, use if use < inf else 0.0
                )
        return (cost + episode.shared_cost,)


class TickBatch(Batch):
    discount = 0.98

    def _spaces(self, env: ControlEnv) -> tuple[Any, Any]:
        return row_spaces(len(env.features), env.layout)

    def _sample(self, env: ControlEnv) -> Iterator[float]:
        layout = env.layout
        if layout.steers:
            ticks = 1 + _CROSSINGS * longest_crossing_s(env.scenario) / layout.tick_s
            self.discount = min(1 - 1 / max(ticks, 2), self.discount)
        self.decisions_per_s = self.rows / layout.tick_s / 5  # a tick is cheaper than a task
        env.reset_among(self.seeds)
        for _ in range(max(_SAMPLED // self.rows, 200)):
            ended = env.step(env.action_space.sample())[3]
            yield from env.row_costs()
            if ended:
                env.reset_among(self.seeds)

    def _costs(self, index: int) -> Sequence[float]:
        costs: list[float] = self.envs[index].row_costs()
        return costs


class SampleBatch(Batch):
    def __init__(self, envs: Sequence[SampleEnv], seeds: Iterator[int]) -> None:
        super().__init__(envs, 1, seeds)
        # A sample then gains about a tenth, for any number of sources, and values are near 1.
        self.scale = 10 * self.mean_cost or 1.0

    def _sample(self, env: SampleEnv) -> Iterator[float]:
        self.decisions_per_s = 1 / env.layout.tick_s
        self.discount = 1 - 1 / (_ROUNDS * env.count)
        self.rule, costs = starting_rule(env, self.seeds, _SAMPLED)
        yield from costs

    def _costs(self, index: int) -> Sequence[float]:
        return (sum(self.envs[index].episode.costs),)


def batch(make: Callable[[], Any], rows: int, seeds: Iterator[int]) -> Batch:
    """Return a batch of about `rows` rows."""
    first = make()
    if isinstance(first, OffloadEnv):
        return ArrivalBatch([first, *(make() for _ in range(rows - 1))], seeds)
    if isinstance(first, SampleEnv):
        return SampleBatch([first, *(make() for _ in range(rows - 1))], seeds)
    others = (make() for _ in range((rows - 1) // first.rows))
    return TickBatch([first, *others], first.rows, seeds)


class WriteBack(BaseCallback):
    """Puts a batch's corrections into SB3's buffer, which does not have this step yet."""

    def _on_step(self) -> bool:
        model: Any = self.model
        buffer = getattr(model, "replay_buffer", None) or model.rollout_buffer
        kept = buffer.buffer_size if buffer.full else buffer.pos
        for ago, row, change in model.env.corrections:
            if ago <= kept:
                buffer.rewards[buffer.pos - ago, row] += change
        return True
