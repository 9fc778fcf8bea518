"""Independent simulations of one team, side by side, as arrays by group."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from edgelark.agents.envs.multi_agent import TeamParallel
from edgelark.agents.learning.debt_penalty import DebtPenalty
from edgelark.agents.learning.network import Array

ByGroup = dict[str, Array]  # each by simulation and member
_MOST_LISTED = 8  # members, that a critic sees one by one


def pooled(rows: Array) -> Array:
    """Flatten the last two axes. Of many rows, take the mean: a critic would fit their noise."""
    return rows.mean(-2) if rows.shape[-2] > _MOST_LISTED else rows.reshape(*rows.shape[:-2], -1)


class TeamBatch:
    """All episodes are equally long, so they end together.

    Attributes:
        observations: What each agent sees now.
        states: What a critic sees of each simulation's `state()`.
    """

    def __init__(self, envs: Sequence[TeamParallel], worlds: Iterator[int]) -> None:
        self.envs, self.worlds = envs, worlds
        self.members: dict[str, list[str]] = envs[0].env.members
        self._penalties: dict[tuple[str, str], DebtPenalty] = defaultdict(DebtPenalty)
        self._see(self._reset())

    @property
    def is_warming_up(self) -> bool:
        return bool(self.envs[0].env.episode.warming_up)

    def _reset(self) -> list[Any]:
        self._debts: dict[tuple[int, str, str], float] = defaultdict(float)
        return [env.reset(seed=next(self.worlds))[0] for env in self.envs]

    def _by_group(self, values: Sequence[Mapping[str, Any]]) -> ByGroup:
        return {
            name: np.array([[each[agent] for agent in agents] for each in values])
            for name, agents in self.members.items()
        }

    def _see(self, observations: Sequence[Any]) -> None:
        self.observations = self._by_group(observations)
        shapes, states = self.envs[0].state_shapes, np.array([env.state() for env in self.envs])
        parts = np.split(states, np.cumsum([rows * columns for rows, columns in shapes])[:-1], 1)
        self.states = np.hstack(
            [
                pooled(p.reshape(len(p), *shape))
                for p, shape in zip(parts, shapes, strict=True)
                if p.size
            ]
        )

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
        self._see(self._reset() if ended else observations)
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
