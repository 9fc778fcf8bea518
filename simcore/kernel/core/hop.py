"""A hop: bits wait for a link, cross it at its rate, and arrive after its delay."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.forecast import Forecast
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.state import State


class Link(Resource):
    """A resource that moves bits: a wire of the backhaul, or a device's end of a radio."""

    def take(self, part: PartState, bits: float) -> bool:
        """Let a part's bits enter, and return whether that keeps it busy."""
        self.enter(part, bits)
        return True

    def delay_ns(self, part: PartState) -> i64:
        """Return how long bits travel once they are sent. They hold the link no longer."""
        return 0

    def foresee(self, part: PartState, bits: float, forecast: Forecast) -> None:
        raise NotImplementedError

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
