"""Processors that give each part a rate of its own: by device, equally, or as an agent says."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.compute.processor import Chip, Processor
from edgelark.simcore.kernel.compute.sharing import Sharing
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.state import State


class Divided(Sharing):
    """Every part may run at once. Its `mark` is the share of a core that it has."""

    def __init__(
        self, context: Context, node: str, kind: Kind, chip: Chip, discipline: Discipline
    ) -> None:
        super().__init__(context, node, kind, chip, discipline)
        self.most_running = NEVER

    def settle(self, part: PartState) -> None:
        before_ns = self.busy_ns
        super().settle(part)
        self.busy_ns = before_ns + (self.busy_ns - before_ns) * part.mark

    def give(self, part: PartState, cores: float, rate: float, power_w: float, why: str) -> None:
        self.settle(part)
        part.mark = cores
        self.pace(part, rate, power_w, why)


class EquallyDivided(Divided):
    """Processor sharing at O(n) an event, for where a part's end is not fixed in virtual time."""

    def __init__(
        self, context: Context, node: str, kind: Kind, chip: Chip, discipline: Discipline
    ) -> None:
        super().__init__(context, node, kind, chip, discipline)
        self.share = 1.0

    def serve(self, part: PartState) -> None:
        if not self._divide_anew():
            self._give_share(part)

    def dispatch(self) -> None:
        # Only now, so that the others are left alone if a part takes the place of one that went.
        self.start_waiting()
        if self.on and self.running.size:
            self._divide_anew()

    def start_waiting(self) -> None:
        super().dispatch()

    def _divide_anew(self) -> bool:
        share = self.equal_share()
        if share == self.share:
            return False
        self.share = share
        for part in self.running.members():
            self._give_share(part)
        return True

    def _give_share(self, part: PartState) -> None:
        share, clock_hz = self.share, self.clock_hz(part)
        self.give(part, share, share * clock_hz, share * self.chip.power_w(clock_hz), "shared")


@final
class Line(State):
    """One device's parts at a server, in order of entry."""

    def __init__(self) -> None:
        self.parts: list[PartState] = []
        self.cycles = 0.0  # as they came


@final
class DeviceSharing(EquallyDivided):
    """The first part of each of n devices has min(1, m / n) of a core, on m cores."""

    def __init__(
        self, context: Context, node: str, kind: Kind, chip: Chip, discipline: Discipline
    ) -> None:
        super().__init__(context, node, kind, chip, discipline)
        self.lines: dict[int, Line] = {}  # by the device's row
        self.heads: list[PartState] = []  # that have yet to start

    def enter(self, part: PartState, amount: float) -> None:
        self.register(part, amount)
        line = self.lines.get(part.task.node.row)
        if line is None:
            line = self.lines[part.task.node.row] = Line()
        line.parts.append(part)
        line.cycles += amount
        if len(line.parts) > 1:
            self._wait(part)
        elif self.on and (self.slots is None or self.slots.admits()):
            self._start(part)
        else:
            self.heads.append(part)
            self._wait(part)

    def withdraw(self, part: PartState) -> None:
        line = self.lines[part.task.node.row]
        was_first = line.parts[0] is part
        if was_first and part.unit is None:
            self.heads.remove(part)
        line.parts.remove(part)
        line.cycles -= part.total
        if not line.parts:
            del self.lines[part.task.node.row]
        elif was_first:
            self.heads.append(line.parts[0])
        super().withdraw(part)

    def start_waiting(self) -> None:
        if self.heads and self.on and (self.slots is None or not self.slots.is_closed()):
            heads, self.heads = self.heads, []
            for part in heads:
                self._stop_waiting(part)
                self._start(part)

    def has_room_beside(self, others: i64) -> bool:
        return others == 0

    def line_of(self, part: PartState) -> i64:
        return part.task.node.row

    def sharers(self, part: PartState) -> i64:
        return len(self.lines) - i64(part.task.node.row in self.lines) + len(self.inbound)

    def backlog_s(self, like: StageState) -> float:
        line = self.lines.get(like.part.task.node.row)
        if line is None:
            return 0.0
        first = line.parts[0]
        ahead = max(line.cycles - first.total, 0.0) + self.remaining(first)
        return self.length_s(like.part, ahead, like) * self.slowdown(like.part)


class Divider(State):
    def changed(self) -> None:
        """A part has come to the server or left it."""


@final
class AgentDivided(Divided):
    """A part runs at the clock that it is given, and draws what a core draws at that clock."""

    def __init__(
        self, context: Context, node: str, kind: Kind, chip: Chip, discipline: Discipline
    ) -> None:
        super().__init__(context, node, kind, chip, discipline)
        self.divider = Divider()

    def stand_in(self, context: Context) -> Processor:
        """The agent cannot be asked, so it is taken to divide equally."""
        return EquallyDivided(context, self.name, self.kind, self.chip, self.discipline)

    def serve(self, part: PartState) -> None:
        self.give(part, 0.0, 0.0, 0.0, "scheduler")
        self.divider.changed()

    def release(self, part: PartState) -> None:
        self.divider.changed()

    def grant(self, clocks_hz: dict[PartState, float]) -> None:
        chip = self.chip
        for part in self.running.members():
            clock_hz = clocks_hz.get(part, 0.0)
            if clock_hz != part.rate:
                self.give(
                    part, clock_hz / chip.max_hz, clock_hz, chip.power_w(clock_hz), "scheduler"
                )
