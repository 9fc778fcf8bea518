"""A hop: bits wait for a link, cross it at its rate, and arrive after its delay."""

from __future__ import annotations

import math
from typing import Final, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.state import State

_FEW: Final = 8  # waiting parts, of which each one's end is added up anew


class Link(Resource):
    """A resource that moves bits: a wire of the backhaul, or a device's end of a radio."""

    def take(self, part: PartState, bits: float) -> bool:
        """Let a part's bits enter, and return whether that keeps it busy."""
        self.enter(part, bits)
        return True

    def delay_ns(self, part: PartState, hop: Hop) -> i64:
        """Return how long bits travel once they are sent. They hold the link no longer."""
        return 0

    def unqueued_s(self, bits: float) -> float:
        """Return how long it takes to send some bits, if that is known beforehand; else NaN."""
        return math.nan

    def sending_left_s(self, part: PartState) -> float:
        """Return how long a part that is under way has yet to go; NaN for any other."""
        return self.remaining(part) / part.rate if part.rate > 0.0 else math.nan

    def sent_in_s(self, part: PartState) -> float:
        """Return when a part that is here will have been sent; NaN if that is not plain to see."""
        left_s = self.sending_left_s(part)
        if not math.isnan(left_s):
            return left_s
        first, waiting = self.running.first, self.waiting
        if first is None or waiting is None or first.rate == 0.0 or self.waiting_parts > _FEW:
            return math.nan
        if self.most_running > 1 or self.discipline.order.reorders or not self.has_one_rate():
            return math.nan
        bits, due_ns = self.remaining(first), first.task.due_ns
        for other in waiting.heap:
            if other.entry <= part.entry:
                bits += other.left
                due_ns = min(due_ns, other.task.due_ns)
        sent_s = bits / first.rate
        return (
            sent_s if sent_s <= to_s(due_ns - self.clock.now_ns) else math.nan
        )  # one may be dropped

    def has_one_rate(self) -> bool:
        """Say whether all parts get the same rate, whatever their settings."""
        return True

    def couples_parts(self) -> bool:
        """Say whether the parts that it serves side by side affect each other on any radio."""
        return False

    def divide(self, stages: list[StageState]) -> None:
        """Set the speed and power of stages that it would serve side by side."""

    def receiver(self, part: PartState) -> Node:
        """Return the node that would now get a part's bits, for a link that is not fixed."""
        raise NotImplementedError


@final
class Hop(State):
    """`receiver` is the next node to hold the bits; None leaves that to the link.

    Routers of the backhaul are no nodes. A hop to one has the hop from there as its `onward`.
    """

    def __init__(self, link: Link, receiver: Node | None, onward: Hop | None) -> None:
        self.link = link
        self.receiver = receiver
        self.onward = onward
        # On the last hop of a backhaul's path among orbits: its start, and the latency before here
        self.source: Node | None = None
        self.earlier_ns: i64 = 0
