"""The energy of moving, integrated leg by leg."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.draw import Draw
from edgelark.simcore.kernel.core.node import Stays
from edgelark.simcore.kernel.events.clock import WORLD, Clock, to_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.kernel.mobility.movement import Movement
from edgelark.simcore.state import Constant


class Airframe(Constant):
    def power_w(self, speed_m_s: float) -> float:
        raise NotImplementedError


@final
class Drive(Draw):
    """Draws the power of the present leg's speed, while its node is present.

    When the supply runs out, the node stands where it is, and it goes on when that restarts.
    """

    def __init__(
        self,
        clock: Clock,
        airframe: Airframe,
        movement: Movement | None,
        index: i64,
        stays_ns: Stays,
    ) -> None:
        super().__init__(clock, 0.0)
        self.airframe = airframe
        self.movement = movement
        self.index = index  # in the group
        self.stays_ns = stays_ns
        self.stay: i64 = 0  # the present one, or else the next or the last
        self.halted = False
        self.leg_end = LegEnd(self)

    def start(self) -> None:
        self.follow()

    def follow(self) -> None:
        """Take up the present speed, until it next changes."""
        now_ns, speed_m_s, due_ns = self.clock.now_ns, 0.0, NEVER
        while self.stay + 1 < len(self.stays_ns) and self.stays_ns[self.stay][1] <= now_ns:
            self.stay += 1
        enters_ns: i64 = self.stays_ns[self.stay][0]
        leaves_ns: i64 = self.stays_ns[self.stay][1]
        if not enters_ns <= now_ns < leaves_ns:
            self.set_power(0.0)
            self.leg_end.set(enters_ns if now_ns < enters_ns else NEVER)
            return
        if self.movement is not None:
            path = self.movement.paths[self.index]
            path.go(to_s(now_ns))
            speed_m_s, due_ns = path.speed_m_s, path.leg_end_ns()
        self.set_power(self.airframe.power_w(speed_m_s))
        self.leg_end.set(min(due_ns, leaves_ns))

    def switched(self) -> None:
        supply, movement = self.supply, self.movement
        if supply is not None and movement is not None and supply.on == self.halted:
            self.halted = not supply.on
            movement.paths[self.index].halt(to_s(self.clock.now_ns), self.halted)
            movement.changed(self.index, supply.trace.cause)
            self.follow()


@final
class LegEnd(Timer):
    def __init__(self, drive: Drive) -> None:
        super().__init__(drive.clock, WORLD)
        self.drive = drive

    def ring(self) -> None:
        self.drive.follow()
