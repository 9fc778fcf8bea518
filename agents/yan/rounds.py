"""A round as tasks: train and upload on each chosen device, then merge and forward on its edge."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from edgelark.agents.accepting import accept_only
from edgelark.agents.learning.network import Array
from edgelark.agents.yan.checks import ACCEPTS, check_federation
from edgelark.agents.yan.population import Population
from edgelark.agents.yan.server import Server
from edgelark.agents.yan.settings import TrainingSettings, Traits
from edgelark.simcore.api import Agent, Commands, Part, Submit, Task, View, stream
from edgelark.simcore.scenario.plugins import construct
from edgelark.simcore.scenario.schema import Scenario

BITS_PER_WEIGHT = 32
_MARGIN_S = 1e-6  # so that rounding to nanoseconds makes no upload late
_PLACES = {
    "train": Part("local"),
    "upload": Part("serving"),
    "merge": Part("local"),
    "forward": Part("cloud"),
}


class Federation(Agent):
    """Runs the rounds. A subclass says who takes part."""

    tick_s = 1e10  # longer than any run: the one tick starts the first round
    takes_partial_work = True

    def __init__(self, **options: Any) -> None:
        self.job: TrainingSettings = construct(TrainingSettings, options)

    def select(self, rng: np.random.Generator) -> Array:
        """Return the indices of the next round's devices: at least one, and none twice."""
        raise NotImplementedError

    def check(self, scenario: Scenario) -> None:
        accept_only(ACCEPTS, self, scenario)
        check_federation(scenario, self.job)

    def on_start(self, view: View) -> None:
        seed = int(view.rng.integers(2**63))  # the first draw, so the same for every selector
        traits = [Traits(device.attributes) for device in view.devices]
        self.population = Population(self.job, traits, seed)
        self.server = Server(self.population, stream(seed, "model"))
        self._index = {device.name: index for index, device in enumerate(view.devices)}
        self._measure(traits, view)
        self.round, self._energy_j = 0, 0.0

    def _measure(self, traits: list[Traits], view: View) -> None:
        """Work out each device's speeds (eq. 1 and 2), and from them the times of a round."""
        job, classifier = self.job, self.population.classifier
        cpus = [device.cpu for device in view.devices if device.cpu]
        per_cycle = np.array([each.flops_per_cycle for each in traits])
        self.flops = per_cycle * [cpu.frequency_hz * cpu.cores_per_part for cpu in cpus]
        self.rate_bps = np.array([device.rate_bps() for device in view.devices])
        self._bits = BITS_PER_WEIGHT * classifier.size
        step_flop = classifier.flops * job.batch_size
        self._cycles = job.local_steps * step_flop / per_cycle
        self._least_steps = 1 if self.takes_partial_work else job.local_steps
        assert view.radio is not None
        self._upload_s = self._bits / self.rate_bps
        transfers_s = self._bits / view.radio.downlink_rate + self._upload_s
        step_s = step_flop / self.flops
        self.full_work_s = transfers_s + job.local_steps * step_s
        self.deadline_s = traits[0].deadline_s or (
            float(np.quantile(transfers_s + step_s, 1 - traits[0].late_share)) + 2 * _MARGIN_S
        )
        self.in_time = transfers_s + self._least_steps * step_s + _MARGIN_S < self.deadline_s

    def on_tick(self, view: View) -> Commands:
        return self._open_round(view)

    def on_task(self, task: Task, view: View) -> Part:
        return _PLACES[task.flow]

    def _open_round(self, view: View) -> Commands:
        chosen = self.select(view.rng)
        self._due_s = view.now_s + self.deadline_s
        self._steps: dict[int, int] = {}
        self._arrived: list[int] = []
        self._awaited = Counter(view.devices[index].station for index in chosen)
        # A device stops in time to upload. One that cannot make it works on until it is cut off.
        budgets_s = self.deadline_s - np.where(self.in_time, self._upload_s + _MARGIN_S, 0)
        return [
            Submit(
                view.devices[index],
                "train",
                cycles=float(self._cycles[index]),
                download_bits=self._bits,
                deadline_s=float(budgets_s[index]),
            )
            for index in chosen
        ]

    def on_done(self, task: Task, view: View) -> Commands:
        if task.flow == "merge":
            size = self.population.classifier.size
            return Submit(task.device, "forward", size_bits=self._bits, cycles=size)
        if task.flow == "forward":
            del self._awaited[task.device]
            return None if self._awaited else self._close_round(view)
        self._energy_j += task.energy_j
        index, left_s = self._index[task.device], self._due_s - view.now_s
        if task.flow == "train":
            self._steps[index] = int(task.progress * self.job.local_steps)
            if left_s > _MARGIN_S / 2:
                return Submit(task.device, "upload", size_bits=self._bits, deadline_s=left_s)
        elif task.status == "on_time" and self._steps[index] >= self._least_steps:
            self._arrived.append(index)
        return self._merge_if_last(view.devices[index].station, view)

    def _merge_if_last(self, station: str | None, view: View) -> Commands:
        assert station is not None
        self._awaited[station] -= 1
        if self._awaited[station]:
            return None
        updates = sum(view.devices[index].station == station for index in self._arrived)
        return Submit(station, "merge", cycles=updates * self.population.classifier.size)

    def _close_round(self, view: View) -> Commands:
        arrived = np.array(sorted(self._arrived), np.intp)
        self.server.aggregate(arrived, np.array([self._steps[index] for index in arrived]))
        self.round += 1
        self.report(view)
        return self._open_round(view) if self.round < self.job.rounds else None

    def report(self, view: View) -> None:
        """Called when a round has changed the global model."""
        view.record("accuracy", self.server.accuracy())
        view.record("energy_j", self._energy_j)
        view.record("elapsed_s", view.now_s)
        view.record("rounds", self.round)
        view.record("updates", len(self._arrived))
