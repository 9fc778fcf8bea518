"""A power that belongs to no task, such as a charger's or a rotor's, and its meter."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy_extensions import i64

from edgelark.simcore.kernel.events.clock import Clock, to_s
from edgelark.simcore.state import State

if TYPE_CHECKING:
    from edgelark.simcore.kernel.energy.supply import Supply


class Draw(State):
    """Draws `asked_w` while it is on. A supply that carries it switches it with its node."""

    def __init__(self, clock: Clock, power_w: float) -> None:
        self.clock = clock
        self.supply: Supply | None = None
        self.is_fed = True
        self.is_suspended = False  # by an outage
        self.on = True
        self.asked_w = power_w
        self.power_w = power_w
        self.since_ns: i64 = 0
        self.past_j = 0.0

    def set_power(self, power_w: float) -> None:
        self.asked_w = power_w
        self._update()

    def switch(self, is_fed: bool) -> None:
        self.is_fed = is_fed
        self._follow()

    def suspend(self, is_suspended: bool) -> None:
        self.is_suspended = is_suspended
        self._follow()

    def _follow(self) -> None:
        on = self.is_fed and not self.is_suspended
        if on != self.on:
            self.on = on
            self._update()
            self.switched()

    def switched(self) -> None:
        """`on` has just changed."""

    def used_j(self) -> float:
        return self.past_j + self.power_w * to_s(self.clock.now_ns - self.since_ns)

    def _update(self) -> None:
        was_w, power_w = self.power_w, self.asked_w if self.on else 0.0
        if power_w != was_w:
            self.past_j, self.since_ns = self.used_j(), self.clock.now_ns
            self.power_w = power_w
            if self.supply is not None:
                self.supply.change_load(was_w, power_w)


def drawn_j(draw: Draw | None) -> float:
    return 0.0 if draw is None else draw.used_j()
