"""A limit on a device's long-run mean use of energy or money, and its virtual queue."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from mypy_extensions import i64

from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.state import State

if TYPE_CHECKING:
    from edgelark.simcore.kernel.core.node import Node


@final
class Budget(State):
    """Amounts are joules or money, and its time passes only while the device is present.

    Between two changes the debt is a straight line that stops at 0, so it needs no events.
    """

    def __init__(self, node: Node, allowed_per_s: float) -> None:
        self.node = node
        self.allowed_per_s = allowed_per_s
        self.using_per_s = 0.0
        self.settled_ns: i64 = 0
        self.settled_debt = 0.0
        self.settled_use = 0.0  # since `start_ns`
        self.start_ns: i64 = 0  # the end of the warm-up, once that has passed

    def debt(self) -> float:
        growth = (self.using_per_s - self.allowed_per_s) * self._unsettled_s()
        return max(self.settled_debt + growth, 0.0)

    def used(self) -> float:
        return self.settled_use + self.using_per_s * self._unsettled_s()

    def allowed(self) -> float:
        """Return what it might have used in the time that `used` counts."""
        return self.allowed_per_s * to_s(self.node.present_ns() - self.start_ns)

    def use_steadily(self, per_s: float) -> None:
        if per_s != self.using_per_s:
            self._settle()
            self.using_per_s = per_s

    def use_at_once(self, amount: float) -> None:
        self._settle()
        self.settled_debt += amount
        self.settled_use += amount

    def restart(self) -> None:
        """The warm-up ends. The debt stays."""
        self._settle()
        self.settled_use, self.start_ns = 0.0, self.settled_ns

    def _settle(self) -> None:
        self.settled_debt, self.settled_use = self.debt(), self.used()
        self.settled_ns = self.node.present_ns()

    def _unsettled_s(self) -> float:
        return to_s(self.node.present_ns() - self.settled_ns)
