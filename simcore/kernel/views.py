"""Read-only windows on tasks, queues, devices and stations. Each value is read when asked for."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.kernel.clock import NEVER
from edgelark.simcore.kernel.ofdma import Ofdma
from edgelark.simcore.kernel.work import DROPPED, REASONS, STATUSES, UNFINISHED, Job, Work

if TYPE_CHECKING:
    from edgelark.simcore.kernel.media import Medium
    from edgelark.simcore.kernel.nodes import Device, Station
    from edgelark.simcore.kernel.processor import Processor
    from edgelark.simcore.kernel.queue import Queue


def _count(number: float) -> float:
    """Return an int, which `range` takes, unless there is no limit."""
    return number if number == math.inf else int(number)


class Task:
    """A task. Two views of one task are equal, so a task can be a key."""

    __slots__ = ("_job",)

    def __init__(self, job: Job) -> None:
        self._job = job

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Task) and other._job is self._job

    def __hash__(self) -> int:
        return self._job.id

    def __repr__(self) -> str:
        return f"Task({self.id} of {self.device}, {self.size_bits:g} bit, {self.cycles:g} cycles)"

    @property
    def id(self) -> int:
        return self._job.id

    @property
    def device(self) -> str:
        return self._job.device.name

    @property
    def flow(self) -> str:
        return self._job.flow.kind.name

    @property
    def arrival_s(self) -> float:
        return self._job.arrival_ns / 1e9

    @property
    def due_s(self) -> float | None:
        return self._job.due_ns / 1e9 if self._job.due_ns < NEVER else None

    @property
    def size_bits(self) -> float:
        return self._job.size_bits

    @property
    def cycles(self) -> float:
        return self._job.cycles

    @property
    def result_bits(self) -> float:
        return self._job.result_bits

    @property
    def priority(self) -> float:
        return self._job.priority

    @property
    def status(self) -> str:
        """One of unfinished, on_time, late and dropped."""
        return STATUSES[self._job.status]

    @property
    def reason(self) -> str | None:
        return REASONS[self._job.reason]

    @property
    def target(self) -> str | None:
        """Where it was placed; None while it is held."""
        return self._job.target or None

    @property
    def end_s(self) -> float | None:
        return None if self._job.status == UNFINISHED else self._job.end_ns / 1e9

    @property
    def latency_s(self) -> float | None:
        job = self._job
        return None if job.status in (UNFINISHED, DROPPED) else (job.end_ns - job.arrival_ns) / 1e9

    @property
    def progress(self) -> float:
        """The share of its cycles that are done; for a dropped task, that were done by then."""
        job = self._job
        if job.status == UNFINISHED:
            return job.computed_share()
        return job.progress if job.status == DROPPED else 1.0

    @property
    def energy_j(self) -> float:
        """The device's energy for this task, complete once the task has ended."""
        return self._job.energy_j


class WorkView:
    """A part of a task in a queue. Amounts are cycles on a processor and bits on a link."""

    __slots__ = ("_work",)

    def __init__(self, work: Work) -> None:
        self._work = work

    def __eq__(self, other: object) -> bool:
        return isinstance(other, WorkView) and other._work is self._work

    def __hash__(self) -> int:
        return hash((self._work.job.id, self._work.index))

    def __repr__(self) -> str:
        return f"<part {self.part} of task {self.task.id}, {self.remaining:g} left>"

    @property
    def task(self) -> Task:
        return Task(self._work.job)

    @property
    def part(self) -> int:
        return self._work.index

    @property
    def total(self) -> float:
        return self._work.total

    @property
    def remaining(self) -> float:
        work = self._work
        return work.queue.remaining(work) if work.queue else 0.0

    @property
    def rate(self) -> float:
        """Bits or cycles a second; under processor sharing, while it has a core."""
        return self._work.rate


class Transfer(WorkView):
    """A part that is on a station's radio, or waiting for it."""

    __slots__ = ()

    @property
    def device(self) -> str:
        return self._work.job.device.name

    @property
    def size_bits(self) -> float:
        return self.total

    @property
    def remaining_bits(self) -> float:
        return self.remaining

    @property
    def power_w(self) -> float:
        """The power that it asks for."""
        return self._work.asked_w

    @property
    def subcarriers(self) -> int:
        """The number that it asks for."""
        return self._work.asked_subcarriers

    @property
    def granted(self) -> tuple[int, ...]:
        """The subcarriers that it holds."""
        return self._work.channels

    def gains(self, subcarriers: Iterable[int]) -> list[float]:
        """Return its power gain on each of some subcarriers, in the present fading block."""
        return gains_now(self._work.job.device, self._work.station, subcarriers)


def gains_now(device: Device, station: Station, subcarriers: Iterable[int]) -> list[float]:
    indices, mean = list(map(operator.index, subcarriers)), mean_gain(device, station)
    if device.band and (fading := device.band.fading):
        fades = fading.gains(device.key ^ station.key, device.uplink.clock.now_ns, indices)
        return [mean * fade for fade in fades]
    return [mean] * len(indices)


def mean_gain(device: Device, station: Station) -> float:
    if device.band is None:
        raise ImpossibleAction("links have a gain only under ofdma.")
    return device.gain(station)


class QueueView:
    """A processor or an uplink."""

    __slots__ = ("_queue",)

    def __init__(self, queue: Queue) -> None:
        self._queue = queue

    def __repr__(self) -> str:
        queue = self._queue
        return f"<{queue.node} {queue.resource}: running {self.running}, waiting {self.waiting}>"

    @property
    def servers(self) -> float:
        """Its cores or links."""
        return _count(self._queue.servers)

    @property
    def running(self) -> list[WorkView]:
        return [WorkView(work) for work in self._queue.running]

    @property
    def waiting(self) -> list[WorkView]:
        """The waiting parts, the next to be served first."""
        return [WorkView(work) for work in self._queue.waiting.in_order()]

    @property
    def length(self) -> int:
        """The number of parts, running or waiting."""
        return self._queue.running_parts + self._queue.waiting_parts

    @property
    def backlog(self) -> float:
        """The cycles or bits that are left, running or waiting."""
        return self._queue.backlog()


class ProcessorView(QueueView):
    __slots__ = ()
    _queue: Processor

    @property
    def cores(self) -> float:
        return self.servers

    @property
    def cores_per_part(self) -> int:
        """The cores that a part is spread over by default."""
        return int(self._queue.chip.cores_per_part)

    @property
    def frequency_hz(self) -> float:
        """The clock that a part gets by default."""
        return self._queue.frequency_hz

    @property
    def max_frequency_hz(self) -> float:
        return self._queue.chip.max_hz

    @property
    def min_frequency_hz(self) -> float:
        return self._queue.chip.min_hz

    @property
    def capacitance(self) -> float:
        return self._queue.chip.capacitance

    @property
    def inbound_cycles(self) -> float:
        """The cycles of parts that are placed here and still on their way."""
        return self._queue.inbound_cycles


class LinkView:
    """A station's radio."""

    __slots__ = ("_medium",)

    def __init__(self, medium: Medium) -> None:
        self._medium = medium

    @property
    def station(self) -> str:
        return self._medium.station.name

    @property
    def transfers(self) -> list[Transfer]:
        """Those that send and those that wait to, in order of entry."""
        return [Transfer(work) for work in self._medium.members]

    @property
    def subcarriers(self) -> float | None:
        """The size of the pool; None unless the radio is ofdma."""
        return _count(self._medium.capacity) if isinstance(self._medium, Ofdma) else None

    @property
    def rate_bps(self) -> float | None:
        """The rate of a fixed or shared radio."""
        return None if isinstance(self._medium, Ofdma) else self._medium.rate_bps

    @property
    def interference(self) -> float:
        """The mean power of other stations' devices on the next free subcarrier, over its noise."""
        return self._medium.interference()

    @property
    def in_use(self) -> float:
        """The subcarriers that are granted, or the share of a shared rate."""
        return float(self._medium.used)


class StationView:
    __slots__ = ("_station",)

    def __init__(self, station: Station) -> None:
        self._station = station

    def __repr__(self) -> str:
        return f"<station {self.name}>"

    @property
    def name(self) -> str:
        return self._station.name

    @property
    def position_m(self) -> tuple[float, float]:
        return self._station.position_m

    @property
    def up(self) -> bool:
        return self._station.up

    @property
    def server(self) -> ProcessorView | None:
        return ProcessorView(self._station.server) if self._station.server else None

    @property
    def link(self) -> LinkView:
        return LinkView(self._station.medium)
