"""A round as tasks: train and upload on each chosen device, then merge and forward on its edge."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from edgelark.agents.accepting import accept_only
from edgelark.agents.learning.network import Array
from edgelark.agents.yan.checks import ACCEPTS, check_federation
from edgelark.agents.yan.population import Population
from edgelark.agents.yan.resources import Resources, Work
from edgelark.agents.yan.server import Server
from edgelark.agents.yan.settings import TrainingSettings, Traits
from edgelark.simcore.api import Agent, Commands, ImpossibleAction, Part, Submit, Task, View, stream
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
        self.round, self._energy_j = 0, 0.0
        job, classifier = self.job, self.population.classifier
        self._bits = BITS_PER_WEIGHT * classifier.size
        per_cycle = np.array([each.flops_per_cycle for each in traits])
        step_flop = classifier.flops * job.batch_size
        self._work = Work(job.local_steps, step_flop, self._bits, per_cycle)
        self._least_steps = 1 if self.takes_partial_work else job.local_steps
        self.deadline_s = traits[0].deadline_s or self._deadline_s(traits[0].late_share, view)

    def _deadline_s(self, late_share: float, view: View) -> float:
        """Return the time that this share of the devices with a link cannot meet at the start."""
        start = Resources(self._work, view)
        times_s = (start.transfers_s + start.step_s)[np.isfinite(start.upload_s)]
        if not len(times_s):
            raise ImpossibleAction(
                "no device has a link at the start, so a share of late devices sets no deadline. "
                'Give the attribute deadline as a time, such as "2 s".'
            )
        return float(np.quantile(times_s, 1 - late_share)) + 2 * _MARGIN_S

    def _measure(self, view: View) -> None:
        """Read the devices anew, and work out which of them can report in this round."""
        self.resources = now = Resources(self._work, view)
        able = now.steps >= self._least_steps
        self.full_work_s = np.where(
            able, now.transfers_s + self.job.local_steps * now.step_s, np.inf
        )
        least_s = now.transfers_s + self._least_steps * now.step_s
        self.in_time = least_s + _MARGIN_S < self.deadline_s
        self._can_report = able & self.in_time

    def on_tick(self, view: View) -> Commands:
        return self._open_round(view)

    def on_task(self, task: Task, view: View) -> Part:
        return _PLACES[task.flow]

    def _open_round(self, view: View) -> Commands:
        self._measure(view)
        chosen = self.select(view.rng)
        self._due_s = view.now_s + self.deadline_s
        self._steps: dict[int, int] = {}
        self._arrived: list[int] = []
        # A device reports to this edge node even if it hands over, or that would wait for ever.
        self._edge = {index: view.devices[index].station for index in chosen}
        self._awaited = Counter(self._edge.values())
        # A device keeps the time and the energy to upload. One that cannot make it works on until
        # it is cut off.
        now, work = self.resources, self._work
        budgets_s = self.deadline_s - np.where(self._can_report, now.upload_s + _MARGIN_S, 0)
        self._planned_steps = np.where(self._can_report, now.steps, work.steps)
        cycles = self._planned_steps * work.step_flop / work.flops_per_cycle
        return [
            Submit(
                view.devices[index],
                "train",
                cycles=float(cycles[index]),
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
            self._steps[index] = int(task.progress * self._planned_steps[index])
            if left_s > _MARGIN_S / 2:
                return Submit(task.device, "upload", size_bits=self._bits, deadline_s=left_s)
        elif task.status == "on_time" and self._steps[index] >= self._least_steps:
            self._arrived.append(index)
        return self._merge_if_last(self._edge[index])

    def _merge_if_last(self, station: str | None) -> Commands:
        assert station is not None
        self._awaited[station] -= 1
        if self._awaited[station]:
            return None
        updates = sum(self._edge[index] == station for index in self._arrived)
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
