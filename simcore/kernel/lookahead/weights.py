"""The objective."""

from typing import final

from edgelark.simcore.state import Constant


@final
class Weights(Constant):
    """What `cost` charges for each joule, miss, second and second of age held."""

    def __init__(
        self, energy: float, miss: float, latency: float, age: float, station_energy: float = 0.0
    ) -> None:
        self.energy = energy
        self.miss = miss
        self.latency = latency
        self.age = age
        self.station_energy = station_energy

    def cost(self, energy_j: float, misses: float, latency_s: float, age_s2: float) -> float:
        cost = self.energy * energy_j + self.miss * misses
        # A weight of 0 leaves out even a task that never ends.
        if self.latency:
            cost += self.latency * latency_s
        return cost + self.age * age_s2 if self.age else cost
