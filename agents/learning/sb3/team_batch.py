"""Independent simulations of one team, side by side, as arrays by group."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.running_mean_std import RunningMeanStd

from edgelark.agents.envs.multi_agent import TeamParallel
from edgelark.agents.envs.scales import LIMIT
from edgelark.agents.learning.debt_penalty import DebtPenalty
from edgelark.agents.learning.network import Array
from edgelark.agents.policy import Tensors

ByGroup = dict[str, Array]  # each by simulation and member
_MOST_LISTED = 8  # members, that a critic sees one by one
_LEAST_SPREAD = 0.05  # of a feature


class Moments(RunningMeanStd):
    """Of all values so far. Features that vary little would otherwise be the last to be learned."""

    def __init__(self) -> None:
        super().__init__(epsilon=1e-12)  # the weight of SB3's first guess

    def scaling(self) -> Tensors:
        """Return the arrays by which a `Network` standardises alike."""
        spread = np.sqrt(self.var + _LEAST_SPREAD**2)
        return {
            "input.mean": self.mean.copy(),
            "input.std": spread,
            "input.clip": np.array([LIMIT]),
        }

    def standardised(self, values: Array) -> Array:
        """Count these values too. The last axis has the features."""
        self.update(values.reshape(-1, values.shape[-1]))
        mean, spread, _ = self.scaling().values()
        found: Array = ((values - mean) / spread).clip(-LIMIT, LIMIT).astype(np.float32)
        return found


def pooled(rows: Array) -> Array:
    """Flatten each matrix. Of many rows, take the mean, since a critic would fit their noise."""
    return rows.mean(-2) if rows.shape[-2] > _MOST_LISTED else rows.reshape(len(rows), -1)


class TeamBatch:
    """All episodes are equally long, so they end together.

    Attributes:
        observations: What each agent sees now, standardised by `of_groups`.
        states: What a critic sees of each simulation's `state()`, standardised by `of_states`.
    """

    def __init__(self, envs: Sequence[TeamParallel], seeds: Iterator[int]) -> None:
        self.envs, self.seeds = envs, seeds
        self.members: dict[str, list[str]] = envs[0].env.members
        self._penalties: dict[tuple[str, str], DebtPenalty] = defaultdict(DebtPenalty)
        self.of_states = Moments()
        self.of_groups = {name: Moments() for name in self.members}
        self.reset()

    @property
    def is_warming_up(self) -> bool:
        return bool(self.envs[0].env.episode.warming_up)

    def reset(self) -> None:
        self._debts: dict[tuple[int, str, str], float] = defaultdict(float)
        self._see([env.reset(seed=next(self.seeds))[0] for env in self.envs])

    def _by_group(self, values: Sequence[Mapping[str, Any]]) -> ByGroup:
        return {
            name: np.array([[each[agent] for agent in agents] for each in values])
            for name, agents in self.members.items()
        }

    def _see(self, observations: Sequence[Any]) -> None:
        self.observations = {
            name: self.of_groups[name].standardised(rows)
            for name, rows in self._by_group(observations).items()
        }
        shapes, states = self.envs[0].state_shapes, np.array([env.state() for env in self.envs])
        parts = np.split(states, np.cumsum([rows * columns for rows, columns in shapes])[:-1], 1)
        shaped = [
            part.reshape(len(part), *shape) for part, shape in zip(parts, shapes, strict=True)
        ]
        states = np.hstack([pooled(part) for part in shaped])
        self.states = self.of_states.standardised(states)

    def step(self, actions: ByGroup) -> tuple[ByGroup, ByGroup, bool]:
        """Return the rewards, the penalties for drawing on budgets, and whether episodes ended."""
        observations, rewards = [], []
        for index, env in enumerate(self.envs):
            own: dict[str, Any] = {}
            for name, agents in self.members.items():
                own.update(zip(agents, actions[name][index], strict=True))
            seen, earned, *_ = env.step(own)
            observations.append(seen)
            rewards.append(earned)
        penalties, ended = self._charged(), not self.envs[0].agents
        if ended:
            self.reset()
        else:
            self._see(observations)
        return self._by_group(rewards), penalties, ended

    def _charged(self) -> ByGroup:
        """Nothing is added to a user's own reward."""
        found = {n: np.zeros((len(self.envs), len(own))) for n, own in self.members.items()}
        for index, env in enumerate(self.envs):
            team = env.env.team
            if env.has_own_reward or not team.observer.has_budgets:
                break
            devices = team.observer.in_order()
            for name, rows in team.rows.items():
                for member, row in enumerate(row for row in rows if row < len(devices)):
                    found[name][index, member] = self._penalty(index, devices[row].debts)
        return found

    def _penalty(self, index: int, debts: Any) -> float:
        """A debt grows by the use, and falls by the budget. At 0 the use is unknown, and free."""
        device, total = debts.device, 0.0
        for budget in debts.limits:
            key, debt = (index, device.name, budget), device.debt(budget)
            use = debt - self._debts[key] + device.budget(budget) * self.envs[0].env.tick_s
            self._debts[key] = debt
            total += self._penalties[device.group, budget].charge(debts.share(budget), max(use, 0))
        return total
