"""Which members of a moving group need updates: a long trace names far more than are present."""

from heapq import heapify, heappop, heappush
from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.state import State


@final
class Attendance(State):
    """A member is updated from the last update before it enters to the first after it has left."""

    def __init__(self, members: list[Node]) -> None:
        self.members = members
        self.nodes: list[Node] = []  # those that need the present update, in the group's order
        # Two heaps of a time, a member's index and the number of its stay:
        self.entering = [(node.stays_ns[0][0], index, 0) for index, node in enumerate(members)]
        self.leaving: list[tuple[int, int, int]] = []
        heapify(self.entering)
        self.attending: set[int] = set()

    def advance(self, last_ns: i64, next_ns: i64) -> None:
        """Find who needs an update now, given the times of the updates before and after."""
        entering, leaving, changed = self.entering, self.leaving, False
        while leaving and leaving[0][0] < last_ns:
            _, index, stay = heappop(leaving)
            self.attending.remove(index)
            changed, stays_ns = True, self.members[index].stays_ns
            while stay < len(stays_ns) and stays_ns[stay][1] < last_ns:
                stay += 1
            if stay < len(stays_ns):
                heappush(entering, (stays_ns[stay][0], index, stay))
        while entering and entering[0][0] <= next_ns:
            _, index, stay = heappop(entering)
            self.attending.add(index)
            changed, leaves_ns = True, self.members[index].stays_ns[stay][1]
            if leaves_ns < NEVER:
                heappush(leaving, (leaves_ns, index, stay))
        if changed:
            self.nodes = [self.members[index] for index in sorted(self.attending)]
