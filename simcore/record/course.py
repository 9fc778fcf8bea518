"""Notes a run's totals at even times, to tell whether its figures drift. It changes no run."""

from __future__ import annotations

import numpy as np

from edgelark.simcore.drift import BATCHES, FIGURES, Course
from edgelark.simcore.kernel.events.call import Call
from edgelark.simcore.kernel.events.clock import to_ns, to_s
from edgelark.simcore.record.ledger import Ledger


class CourseKeeper:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.start_ns = to_ns(ledger.world.scenario.warmup)
        self.totals: list[list[float]] = []
        self._schedule()

    def __call__(self) -> None:
        ended, misses, latency_s, energy_j, age_s2 = self.ledger.running_totals()
        world = self.ledger.world
        cost = world.weights.cost(energy_j, misses, latency_s, age_s2)
        cost += sum(tally.terms_cost for tally in world.tallies)
        if weight := world.scenario.objective.station_energy:
            cost += weight * self.ledger.station_total_j()
        arrived = float(world.router.log.count)
        self.totals.append([arrived, ended, cost, misses, latency_s, energy_j, age_s2])
        self._schedule()

    def _schedule(self) -> None:
        self.ledger.world.clock.look_after(self._edge_ns(len(self.totals)), Call(self))

    def _edge_ns(self, batch: int) -> int:
        return self.start_ns + (self.ledger.world.clock.end_ns - self.start_ns) * batch // BATCHES

    def course(self) -> Course:
        """Call it at the end of the run, which closes the last batch."""
        while len(self.totals) <= BATCHES:
            self()
        added = zip(
            ("arrived", "ended", *FIGURES), np.diff(self.totals, axis=0).T.tolist(), strict=True
        )
        return {"end_s": [to_s(self._edge_ns(n + 1)) for n in range(BATCHES)], **dict(added)}
