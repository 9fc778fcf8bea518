"""What steps tell of a part that is not placed yet."""

import math

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.events.clock import Clock, to_ns, to_s
from edgelark.simcore.kernel.events.duration import duration_ns
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.state import State


class Forecast(State):
    """Follows one part from now, as if the task had no other."""

    def __init__(self) -> None:
        self.time_s = 0.0
        self.active_s = 0.0  # until its device has done its share
        self.energy_j = 0.0
        self.server_j = 0.0
        self.at: Node | None = None  # where the part's bits will be by then

    def start_from(self, other: "Forecast") -> None:
        self.time_s, self.active_s = other.time_s, other.active_s
        self.energy_j, self.server_j = other.energy_j, other.server_j

    def use(
        self,
        resource: Resource,
        part: PartState,
        amount: float,
        ready_s: float,
        alone_s: float,
        energy_j: float,
    ) -> None:
        """The part needs a resource for `alone_s`, which has room for it `ready_s` from now."""
        if resource.slots is None:
            self.time_s = max(self.time_s, ready_s) + alone_s
        else:
            ready_s = max(self.time_s, slotted_ready_s(resource, ready_s))
            self.time_s = step_end_s(resource.clock, ready_s, alone_s)
        if resource.kind.of_device:
            self.energy_j += energy_j
            self.active_s = self.time_s

    def fetch(self, part: PartState, ready_s: float, fetch_s: float, kept: bool) -> None:
        """The part needs a service. A fetch that is under way, if any, ends `ready_s` from now."""
        if self.time_s < ready_s:
            self.delay(part, max(ready_s - step_start_s(part.task.flow.clock, self.time_s), 0.0))
        elif not (kept and ready_s > 0.0):
            self.delay(part, fetch_s)

    def delay(self, part: PartState, delay_s: float) -> None:
        """The part spends a time that holds no resource."""
        clock = part.task.flow.clock
        if clock.slot_ns:
            self.time_s = step_end_s(clock, self.time_s, delay_s)
        else:
            self.time_s += delay_s


def step_start_s(clock: Clock, ready_s: float) -> float:
    """Return when a step can start: with slots, on a boundary. Both times count from now."""
    return step_end_s(clock, ready_s, 0.0) if clock.slot_ns else ready_s


def step_end_s(clock: Clock, ready_s: float, length_s: float) -> float:
    """Return the boundary on which a step ends. Like `ready_s`, it counts from now."""
    end_ns = clock.step_end_ns(clock.now_ns + to_ns(ready_s), duration_ns(length_s))
    return math.inf if end_ns >= NEVER else to_s(end_ns - clock.now_ns)


def slotted_ready_s(resource: Resource, ready_s: float) -> float:
    """Add the half slot that each waiting part leaves unused, on average."""
    if ready_s == 0.0:
        return 0.0
    unused_s = 0.5 * to_s(resource.clock.slot_ns) * float(resource.waiting_parts)
    return ready_s + unused_s / float(resource.most_running)


def held_s(clock: Clock, length_s: float) -> float:
    """Return how long a step holds its core or link: with slots, a whole number of them."""
    if not clock.slot_ns or length_s == math.inf:
        return length_s
    return to_s(clock.boundary_ns(duration_ns(length_s)))
