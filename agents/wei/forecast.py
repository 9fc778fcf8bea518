"""What a batch of held tasks would cost under any choices, if nothing else arrived.

A choice is a row of booleans with one entry for each member: first the uploads under way, then the
held tasks. Every method takes one row or a stack of them.

How the members delay each other on a shared link is the paper's formula, which its optimisers
evaluate for thousands of rows at once. All else is the look-ahead's.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgelark.agents.wei.clocks import slowest_clocks_hz
from edgelark.simcore.api import DeviceView, Floats, Part, Task, View, WorkView, square_root_weight
from edgelark.simcore.scenario.radio import SharedRadio

Choices = NDArray[np.bool_]
LOCAL, REMOTE = Part("local"), Part("serving")


class _Ways(NamedTuple):
    """A task's two ways, apart from the other members."""

    local_j: float = 0.0
    local_s: float = 0.0  # until it ends on its device
    occupies_s: float = 0.0  # what it adds to a later task's wait there
    beyond_s: float = 0.0  # from the end of its upload until it ends


def _ways(task: Task, kept: Part, view: View) -> _Ways:
    local, cpu = view.estimate(task, kept), view.device(task.device).cpu
    end_s = beyond_s = 0.0
    for stage in view.stages(task, REMOTE):
        taken_s = max(stage.ready_s - end_s, 0.0) + stage.length_s
        if stage.kind != "uplink":
            beyond_s += taken_s
        end_s += taken_s if taken_s < math.inf else 0.0  # infinity less itself would be NaN
    occupies_s = task.cycles / (kept.frequency_hz or cpu.frequency_hz) / cpu.cores if cpu else 0.0
    return _Ways(local.energy_j, local.delay_s, occupies_s, beyond_s)


def _slowed(tasks: Iterable[Task], view: View) -> dict[Task, Part]:
    """Return each task's plan on its device, at the slowest clock that is on time."""
    by_device: dict[str, list[Task]] = {}
    for task in tasks:
        by_device.setdefault(task.device, []).append(task)
    return {
        task: Part("local", frequency_hz=clock_hz)
        for name, own in by_device.items()
        if (cpu := view.device(name).cpu) and cpu.frequency_hz < math.inf
        for task, clock_hz in zip(own, slowest_clocks_hz(own, cpu, view), strict=True)
    }


def _rate_bps(device: DeviceView) -> float:
    """A link without a rate gets one that is too slow for any task, to keep sums finite."""
    return device.rate_bps() or 1e-9


class Forecast:
    """`weights` has Ē/E for each of the agent's own tasks. Only those can be moved.

    `kept_plans` has each member's plan on its device, with a clock under `sets_clock`.
    """

    def __init__(
        self, held: Sequence[Task], view: View, weights: Mapping[Task, float], sets_clock: bool
    ) -> None:
        self.objective = view.objective
        self.sharing = view.radio.sharing if isinstance(view.radio, SharedRadio) else None
        uploads = list(_uploads(held, view))
        self.tasks = tasks = [upload.task for upload in uploads] + list(held)
        self.devices = devices = [view.device(task.device) for task in tasks]
        self.held = range(len(uploads), len(tasks))
        self.under_way: Choices = np.arange(len(tasks)) < len(uploads)
        self.movable = np.array([task in weights and task.target != "local" for task in tasks])
        self.weight = np.array([weights.get(task, 1.0) for task in tasks])
        self.priority = np.array([task.priority for task in tasks])
        self.power_w = np.array([device.drawn_w() for device in devices])
        dues_s = [math.inf if task.due_s is None else task.due_s for task in tasks]
        self.slack_s = np.array(dues_s) - view.now_s + 0.5e-9  # a sum that fills it may pass it
        slowed = _slowed(compress(tasks, self.movable), view) if sets_clock else {}
        self.kept_plans = {task: slowed.get(task, LOCAL) for task in tasks}
        ways = [
            _ways(task, self.kept_plans[task], view) if movable else _Ways()
            for task, movable in zip(tasks, self.movable, strict=True)
        ]
        self.local_j, self.local_s, occupies_s, self.beyond_s = np.array(ways).T

        sizes = [task.size_bits for task in held]
        bits = np.array([upload.remaining for upload in uploads] + sizes)
        rates_bps = [view.station(d.station or "").link.rate_bps or _rate_bps(d) for d in devices]
        self.alone_s = bits / rates_bps
        same_device = _same([device.name for device in devices])
        earlier = ~np.tri(len(tasks), dtype=bool)
        in_turn = same_device & np.array([device.uplink.servers == 1 for device in devices])
        self.same_link = _same([device.station for device in devices]) & bool(self.sharing)
        # Entry [j, i] is what sending j adds to i's time on air, or to the end of i's upload.
        if self.sharing == "serial":  # a radio that waits for its turn draws nothing
            in_turn |= self.same_link
        self._air_s = self._overlaps_s([upload.total for upload in uploads] + sizes)
        self._air_s *= self.same_link & ~in_turn
        np.fill_diagonal(self._air_s, self.alone_s)
        self.upload_s = self._air_s + (in_turn & earlier) * self.alone_s[:, None]
        self._queue_s = (same_device & earlier) * occupies_s[:, None]

    def _overlaps_s(self, sizes_bits: Sequence[float]) -> Floats:
        """Return the link time that j takes while i is on air.

        With rates in proportion to weights g, every transfer gets through (bits left)/g at the
        same pace. So by the time that i ends, j has sent g_j times the lesser of their two ratios,
        whoever else is sending.
        """
        shares = np.ones(len(sizes_bits))
        if self.sharing == "sqrt_battery":
            pairs = zip(self.devices, sizes_bits, strict=True)
            shares[:] = [square_root_weight(d.power_w, bits, d.charge) or 1.0 for d, bits in pairs]
        ratios = self.alone_s / shares
        overlaps_s: Floats = shares[:, None] * np.minimum.outer(ratios, ratios)
        return overlaps_s

    def remote_s(self, send: Choices) -> Floats:
        """Return the time until each member ends, for those that are sent."""
        left_s: Floats = send @ self.upload_s + self.beyond_s
        return left_s

    def kept_s(self, keep: Choices) -> Floats:
        """Return the time until each member ends, for those that stay on their devices."""
        left_s: Floats = keep @ self._queue_s + self.local_s
        return left_s

    def sending_j(self, send: Choices) -> Floats:
        """Return the energy that each upload still takes, for those that are sent."""
        energy_j: Floats = send @ self._air_s * self.power_w
        return energy_j

    def costs(self, send: Choices, keep: Choices) -> Floats:
        """Return each member's TSC and miss, weighed by `objective`; 0 if it is undecided."""
        tsc = send * self.weight * self.sending_j(send) + keep * self.local_j
        late = send & (self.remote_s(send) > self.slack_s)
        late |= keep & (self.kept_s(keep) > self.slack_s)
        costs: Floats = self.objective.energy * tsc + self.objective.miss * late
        return costs

    def total(self, send_held: Choices) -> Floats:
        """Return a cost for each row of choices for the held tasks. Uploads under way go on."""
        send = np.ones((len(send_held), len(self.tasks)), dtype=bool)
        send[:, self.held.start :] = send_held
        totals: Floats = self.costs(send, ~send).sum(axis=1)
        return totals


def _uploads(held: Sequence[Task], view: View) -> Iterator[WorkView]:
    """Yield what is on the links that the batch would use, then what waits on those devices."""
    names = [task.device for task in held]
    for station in dict.fromkeys(view.device(name).station for name in names):
        for transfer in view.station(station or "").link.transfers:
            names.append(transfer.device)
            yield transfer
    for name in dict.fromkeys(names):
        yield from view.device(name).uplink.waiting


def _same(labels: Sequence[str | None]) -> Choices:
    column = np.array(labels)
    same: Choices = column[:, None] == column
    return same
