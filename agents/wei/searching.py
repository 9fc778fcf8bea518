"""Agents that search a batch's choices for the least forecast cost."""

from __future__ import annotations

import numpy as np

from edgelark.agents.options import whole
from edgelark.agents.wei import optimisers
from edgelark.agents.wei.batches import BatchAgent
from edgelark.agents.wei.forecast import Choices, Forecast
from edgelark.agents.wei.swarm import LEADERS, Optimiser, minimise
from edgelark.simcore.api import View


def every_choice(tasks: int) -> Choices:
    return (np.arange(2**tasks)[:, None] >> np.arange(tasks) & 1).astype(bool)


def best_by_blocks(forecast: Forecast, limit: int) -> Choices:
    """Return the best choices for the held tasks: exactly, if there are at most `limit`.

    Otherwise each block of `limit` tasks is enumerated with the rest fixed, until none improves.
    """
    count = len(forecast.held)
    best, least = np.zeros(count, dtype=bool), np.inf
    while True:
        before = least
        for start in range(0, count, limit):
            block = every_choice(min(limit, count - start))
            rows = np.tile(best, (len(block), 1))
            rows[:, start : start + limit] = block
            costs = forecast.total(rows)
            if costs.min() < least:
                best, least = rows[costs.argmin()], costs.min()
        if count <= limit or least == before:
            return best


class BestBatch(BatchAgent):
    """Tries all 2ⁿ choices for a batch of up to `limit` tasks, and larger ones block by block."""

    def __init__(self, limit: int = 12, tick: str | float | None = None) -> None:
        super().__init__(tick)
        self.limit = whole("limit", limit, high=16)

    def choose(self, forecast: Forecast, view: View) -> Choices:
        send = forecast.under_way.copy()
        send[forecast.held] = best_by_blocks(forecast, self.limit)
        return send


class Metaheuristic(BatchAgent):
    """A point has a coordinate for each held task, and a positive one offloads it.

    The box is centred, so that a method's pull toward the origin favours neither choice.

    It prices `evaluations` choices for each batch, with a population of `population`.
    """

    iterate: Optimiser

    def __init__(
        self, evaluations: int = 300, population: int = 20, tick: str | float | None = None
    ) -> None:
        super().__init__(tick)
        self.population = whole("population", population, LEADERS, 10_000)
        self.evaluations = whole("evaluations", evaluations, self.population)

    def choose(self, forecast: Forecast, view: View) -> Choices:
        send, count = forecast.under_way.copy(), len(forecast.held)
        if 2**count <= self.population:  # one population holds every choice
            send[forecast.held] = best_by_blocks(forecast, count)
            return send
        point = minimise(
            self.iterate,
            lambda points: forecast.total(points > 0),
            count,
            self.population,
            self.evaluations,
            view.rng,
        )
        send[forecast.held] = point > 0
        return send


class Gto(Metaheuristic):
    iterate = staticmethod(optimisers.gto)


class Bwoa(Metaheuristic):
    iterate = staticmethod(optimisers.bwoa)


class Eegwo(Metaheuristic):
    iterate = staticmethod(optimisers.eegwo)


class Avoa(Metaheuristic):
    iterate = staticmethod(optimisers.avoa)


class Dtbo(Metaheuristic):
    iterate = staticmethod(optimisers.dtbo)
