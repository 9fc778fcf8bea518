"""Processors: cores with a scalable clock, which parts queue for."""

import math
from typing import Final, cast, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from edgelark.simcore.kernel.compute.busy_power import BusyPower
from edgelark.simcore.kernel.compute.memory import Memory, need_bits
from edgelark.simcore.kernel.compute.reasons import WaitReason
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind, Resource
from edgelark.simcore.kernel.core.stage import Stages, StageState
from edgelark.simcore.kernel.core.waiting import Ranking
from edgelark.simcore.kernel.events.clock import CPU_ENDS, SERVER_ENDS, to_s
from edgelark.simcore.state import Constant
from edgelark.simcore.vocabulary import CPU, CPU_WAIT, FOR_MEMORY

DEVICE_CPU: Final = Kind("cpu", "cpu", CPU_ENDS, (CPU_WAIT, CPU), True)
SERVER: Final = Kind("server", "cpu", SERVER_ENDS, (CPU_WAIT, CPU), False)


def cycle_energy_j(capacitance: float, frequency_hz: float) -> float:
    """Return a cycle's dynamic energy, κ f² (voltage scales with the clock).

    A busy core so draws κ f³. Leakage is left to `idle_power`.
    """
    return capacitance * frequency_hz * frequency_hz if capacitance else 0.0


@final
class Chip(Constant):
    def __init__(
        self,
        cores: float,
        max_hz: float,
        min_hz: float,
        capacitance: float,
        idle_w: float,
        cores_per_part: i64,
        price: float = 0.0,
        memory_bits: float = math.inf,
        busy_w: float = 0.0,
    ) -> None:
        self.cores = cores
        self.max_hz = max_hz
        self.min_hz = min_hz
        self.capacitance = capacitance
        self.idle_w = idle_w
        self.cores_per_part = cores_per_part
        self.price = price  # until an agent sets another
        self.memory_bits = memory_bits
        self.busy_w = busy_w

    def power_w(self, frequency_hz: float) -> float:
        if not self.capacitance:
            return 0.0
        return cycle_energy_j(self.capacitance, frequency_hz) * frequency_hz


class Processor(Resource):
    def __init__(
        self, context: Context, node: str, kind: Kind, chip: Chip, discipline: Discipline
    ) -> None:
        super().__init__(context, node, kind, chip.cores, discipline)
        self.chip = chip
        self.frequency_hz = chip.max_hz
        # Parts that are placed here and still on their way: a decision should see them too.
        self.inbound = vec[PartState]()
        self.inbound_cycles = 0.0
        self.hidden_parts: i64 = 0  # on a stand-in, those that share it but are not there
        if chip.memory_bits < math.inf:
            self.memory, self.wait_reason = Memory(chip.memory_bits), WaitReason(self)
        if chip.busy_w > 0.0:
            self.busy_power = BusyPower(self, chip.busy_w)

    def clock_hz(self, part: PartState) -> float:
        return part.route.frequency_hz or self.frequency_hz

    def serve(self, part: PartState) -> None:
        frequency_hz = self.clock_hz(part)
        self.pace(part, frequency_hz, self.chip.power_w(frequency_hz), "")

    def can_hold(self, memory_bits: float) -> bool:
        """Say whether a task that needs so much memory could ever run here."""
        return self.memory is None or self.memory.can_hold(memory_bits)

    def first_fits(self) -> bool:
        return self.memory is None or self.memory.fits(cast(Ranking, self.waiting).first())

    def why_waiting(self) -> str:
        is_kept = self.waiting_parts > 0 and self.has_room() and not self.first_fits()
        return FOR_MEMORY if is_kept else ""

    def expect(self, part: PartState) -> None:
        if not part.is_inbound():
            part.inbound_place = len(self.inbound)
            self.inbound = append(self.inbound, part)
            self.inbound_cycles += part.cycles

    def stop_expecting(self, part: PartState) -> None:
        if part.is_inbound():
            self.inbound, last = pop(self.inbound)
            if last is not part:
                self.inbound[part.inbound_place], last.inbound_place = last, part.inbound_place
            part.inbound_place = -1
            self.inbound_cycles = self.inbound_cycles - part.cycles if len(self.inbound) else 0.0

    def is_down(self) -> bool:
        """Whether its station has an outage. One that is only off keeps and accepts work."""
        return not self.on and self.node is not None and self.node.in_outage

    def set_frequency(self, frequency_hz: float) -> None:
        """Take a new clock, which overrides those of the running parts."""
        self.frequency_hz = frequency_hz
        for part in self.running.members():
            if part.route.frequency_hz:
                part.route = part.route.copy()
                part.route.frequency_hz = 0.0
            self.serve_again(part)

    def serve_again(self, part: PartState) -> None:
        if self.on:
            self.serve(part)

    def foresee(self, part: PartState, amount: float, stages: Stages) -> None:
        energy_j = cycle_energy_j(self.chip.capacitance, self.clock_hz(part)) * amount
        length_s = self.run_s(part, amount)
        if self.busy_power is not None and length_s < math.inf:
            energy_j += self.chip.busy_w * length_s / float(part.route.cores)
        stages.add(self, part, amount, math.inf if self.is_down() else length_s, energy_j)

    def length_s(self, part: PartState, amount: float, like: StageState) -> float:
        return self.run_s(part, amount)

    def backlog_s(self, like: StageState) -> float:
        if float(self.others()) < self.at_once(like):
            return 0.0
        if self.frequency_hz == 0.0:
            return math.inf
        busy_s = (self.waiting_amount + self.inbound_cycles) / self.frequency_hz
        busy_s += 0.5 * to_s(self.clock.slot_ns) * float(self.waiting_parts)
        part = self.running.first
        while part is not None:
            busy_s += self.run_s(part, self.remaining(part))
            part = cast("PartState | None", part.after)
        return busy_s / self.at_once(like)

    def has_room_beside(self, others: i64) -> bool:
        return float(others) < self.units and (self.memory is None or others == 0)

    def at_once(self, like: StageState) -> float:
        return self.units if self.memory is None else min(self.units, self.fitting(like))

    def fitting(self, like: StageState) -> float:
        """Return how many parts its memory holds, if they are like a stage's and those that run."""
        memory = self.memory
        if memory is None:
            return math.inf
        mean_bits = (memory.used_bits + need_bits(like.part)) / float(self.running.size + 1)
        return memory.alike(mean_bits)

    def others(self) -> i64:
        return self.running.size + self.waiting_parts + len(self.inbound)

    def parts_here_or_coming(self) -> list[PartState]:
        return super().parts_here_or_coming() + list(self.inbound)

    def taken_by(self, stage: StageState) -> float:
        """Return how many cores a stage keeps busy for its length, under full load."""
        return 1.0

    def loaded_energy_j(self, stage: StageState) -> float:
        """Return a stage's energy under full load, when all cores share the busy power."""
        busy_j = self.chip.busy_w * stage.length_s
        spared_j = busy_j / float(stage.part.route.cores) - busy_j / self.at_once(stage)
        return stage.energy_j - spared_j

    def counts(self) -> dict[str, float]:
        """Return totals of its own since time 0, which the summary adds up over the nodes."""
        return {}

    def stand_in(self, context: Context) -> "Processor":
        """Return an empty one that serves by the same rules, for the look-ahead."""
        return type(self)(context, self.name, self.kind, self.chip, self.discipline)

    def take_copy(self, copy: PartState, stage: StageState, has_waited: bool) -> None:
        """As a stand-in, take the copy of a stage's part, which may have waited for its turn."""
        self.enter(copy, stage.amount)

    def restore(self, copy: PartState, stage: StageState) -> None:
        """As a stand-in, put a copy where its original is. `dispatch` follows once all are in."""
        self.register(copy, stage.amount)
        if stage.part.unit is None:
            copy.paced_ns = stage.part.paced_ns
            self._wait(copy)
        else:
            self.start_copy(copy, stage)

    def start_copy(self, copy: PartState, stage: StageState) -> None:
        self._start(copy)

    def run_s(self, part: PartState, cycles: float) -> float:
        frequency_hz = self.clock_hz(part)
        return cycles / frequency_hz if frequency_hz > 0.0 else math.inf
