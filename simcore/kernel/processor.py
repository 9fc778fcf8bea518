"""Processors: cores with a scalable clock, queued for or shared."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from edgelark.simcore.kernel.clock import NEVER, Clock, to_ns
from edgelark.simcore.kernel.line import Line
from edgelark.simcore.kernel.own_methods import give_own_methods
from edgelark.simcore.kernel.queue import Discipline, Queue
from edgelark.simcore.kernel.timer import Timer
from edgelark.simcore.kernel.work import CPU, Work


@dataclass(frozen=True, slots=True)
class Chip:
    cores: float
    max_hz: float
    min_hz: float
    capacitance: float
    idle_w: float
    cores_per_part: float


def core_power_w(capacitance: float, frequency_hz: float) -> float:
    """Return a busy core's dynamic power, κ f³ (voltage scales with the clock).

    Leakage is left to `idle_power`.
    """
    return capacitance * frequency_hz**3 if capacitance else 0.0


class Processor(Queue):
    __slots__ = ("chip", "frequency_hz", "inbound", "inbound_cycles", "power_w")

    def __init__(
        self, clock: Clock, node: str, rank: int, chip: Chip, discipline: Discipline
    ) -> None:
        super().__init__(clock, node, rank, chip.cores, discipline)
        self.chip = chip
        self.frequency_hz = chip.max_hz
        self.power_w = core_power_w(chip.capacitance, chip.max_hz)
        # Parts that are placed here and still on their way: a decision should see them too.
        self.inbound = 0
        self.inbound_cycles = 0.0

    def serve(self, work: Work) -> None:
        if (chosen_hz := work.route.frequency_hz) is None:
            self.pace(work, self.frequency_hz, self.power_w, "")
        else:
            self.pace(work, chosen_hz, core_power_w(self.chip.capacitance, chosen_hz), "")

    def set_frequency(self, frequency_hz: float) -> None:
        self.frequency_hz = frequency_hz
        self.power_w = core_power_w(self.chip.capacitance, frequency_hz)
        for work in self.running:
            if work.route.frequency_hz:
                work.route = replace(work.route, frequency_hz=None)
            if self.on:
                self.serve(work)

    def delay_s(self, cycles: float, frequency_hz: float, ahead_s: float) -> float:
        """Estimate the wait and run time of work that gets here in `ahead_s`."""
        try:
            run_s = cycles / frequency_hz
            if self.running_parts + self.inbound < self.servers and self.on:
                return run_s
            if not self.on and self.supply is None:  # its station is down
                return math.inf
            busy_s = (self.waiting_amount + self.inbound_cycles) / self.frequency_hz
            if self.on:
                now_ns, server = self.clock.now_ns, self.first
                while server is not None:
                    busy_s += (server.due_ns - now_ns) * 1e-9
                    server = server.after
            else:
                for work in self.running:
                    busy_s += work.left / self.frequency_hz
        except ZeroDivisionError:  # an agent has stopped the clock
            return math.inf
        wait_s = busy_s / self.servers - ahead_s
        return run_s + wait_s if wait_s > 0.0 else run_s


give_own_methods(Processor)


class SharedProcessor(Processor):
    """Processor sharing: each of n parts has min(1, cores / n) of a core.

    Virtual time counts the core-seconds that each part has had, so a part's virtual end is
    fixed at entry and an event costs O(log n), not O(n).
    """

    def __init__(
        self, clock: Clock, node: str, rank: int, chip: Chip, discipline: Discipline
    ) -> None:
        super().__init__(clock, node, rank, chip, discipline)
        self.ends = Line(lambda work: work.mark + work.left / work.rate if work.rate else math.inf)
        self.timer = Timer(clock, rank, self._finish_first)
        self.virtual_s = 0.0
        self.settled_ns = 0
        self.share = 0.0
        self.full_power_w = 0.0  # what all parts would draw with a core each
        self.draw_w = 0.0

    @property
    def running(self) -> list[Work]:
        return list(self.ends.members)

    def enter(self, work: Work, amount: float) -> None:
        self._advance()
        work.total = work.left = amount
        work.queue = self
        work.stage = CPU
        work.entry = self.entries = self.entries + 1
        work.off_mark_ns = self.supply.off_ns() if self.supply else 0
        self.running_parts += 1
        self.serve(work)
        self._predict()

    def serve(self, work: Work) -> None:
        rate = work.route.frequency_hz or self.frequency_hz
        work.power_w = core_power_w(self.chip.capacitance, rate)
        if self.clock.trace:
            self.clock.trace.paced(self, work, rate, work.power_w, "shared")
        work.rate = rate
        work.mark = self.virtual_s
        self.full_power_w += work.power_w
        self.ends.push(work)

    def release(self, work: Work) -> None:
        self.settle(work)
        self.ends.remove(work)
        self.full_power_w = self.full_power_w - work.power_w if self.ends.members else 0.0

    def settle(self, work: Work) -> None:
        self._advance()
        self._book_off_time(work)
        work.spend(self.clock.now_ns)
        served_s, work.mark = self.virtual_s - work.mark, self.virtual_s
        if served_s:
            work.left = max(work.left - work.rate * served_s, 0.0)
            if self.bills_task:
                work.job.energy_j += work.power_w * served_s

    def withdraw(self, work: Work) -> None:
        self.release(work)
        self.running_parts -= 1
        work.rate = work.power_w = 0.0
        work.queue = None
        self._predict()

    def set_frequency(self, frequency_hz: float) -> None:
        self.frequency_hz = frequency_hz
        for work in self.running:
            self.release(work)
            work.route = replace(work.route, frequency_hz=None)
            self.serve(work)
        self._predict()

    def freeze(self) -> None:
        self._advance()
        self.on = False
        self._predict()

    def thaw(self) -> None:
        self._advance()
        self.on = True
        self._predict()

    def remaining(self, work: Work) -> float:
        served_s = self._virtual_now_s() - work.mark
        return max(work.left - work.rate * served_s, 0.0) if served_s else work.left

    def unsettled_j(self) -> float:
        return self.draw_w * (self.clock.now_ns - self.settled_ns) / 1e9

    def delay_s(self, cycles: float, frequency_hz: float, ahead_s: float) -> float:
        crowd = (self.running_parts + self.inbound + 1) / self.servers
        return (
            cycles / frequency_hz * max(crowd, 1.0)
            if frequency_hz and (self.on or self.supply)
            else math.inf
        )

    def _virtual_now_s(self) -> float:
        return self.virtual_s + self.share * (self.clock.now_ns - self.settled_ns) / 1e9

    def _advance(self) -> None:
        self.used_j += self.unsettled_j()
        self.busy_ns += self.share * self.running_parts * (self.clock.now_ns - self.settled_ns)
        self.virtual_s = self._virtual_now_s() if self.running_parts else 0.0
        self.settled_ns = self.clock.now_ns

    def _predict(self) -> None:
        busy = self.on and self.running_parts > 0
        self.share = min(1.0, self.servers / self.running_parts) if busy else 0.0
        was_w, self.draw_w = self.draw_w, self.share * self.full_power_w
        if self.supply and was_w != self.draw_w:
            self.supply.change_load(was_w, self.draw_w)
        if busy:
            left_s = max(self.ends.members[self.ends.first()][0] - self.virtual_s, 0.0)
            self.timer.set(self.clock.now_ns + to_ns(left_s / self.share))
        else:
            self.timer.set(NEVER)

    def _finish_first(self) -> None:
        work = self.ends.first()
        if self.clock.trace:
            self.clock.trace.finished(self, work)
        self.withdraw(work)
        work.then(work)
