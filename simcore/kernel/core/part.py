"""One part of a task, on its way through the resources."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from mypy_extensions import i64, mypyc_attr

from edgelark.simcore import vocabulary as words
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.route import Route, Steps
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.events.heap import Event

if TYPE_CHECKING:
    from edgelark.simcore.kernel.compute.processor import Processor
    from edgelark.simcore.kernel.core.hop import Hop
    from edgelark.simcore.kernel.core.resource import Resource, Unit
    from edgelark.simcore.kernel.core.task import TaskState

CYCLES_PER_PRICE: Final = 1e9


@mypyc_attr(free_list_len=1)
class PartState(Event):
    """A share of a plain task, a subtask, or the data between two. As an event, it ends a delay."""

    def __init__(self, task: TaskState, index: i64, route: Route, steps: Steps) -> None:
        super().__init__()
        now_ns = task.flow.clock.now_ns
        self.assign(task, route)
        self.index = index
        self.steps = steps
        self.step: i64 = 0
        self.sibling: PartState | None = None
        self.gone = False  # ended or withdrawn
        self.computed = False
        self.inbound_place: i64 = -1  # among those that are on their way to its processor
        self.event: i64 = 0  # its latest in the trace
        # The parts whose data it needs, and those that need its own:
        self.awaited: i64 = 0  # how many have yet to end
        self.queued_ns = now_ns  # when the last of them ended
        self.waited_for: PartState | None = None  # the one that ended last
        self.follower: PartState | None = None  # the first, which spares most parts a list
        self.more_followers: list[PartState] | None = None
        self.is_transfer = False  # it only carries data, and is placed when that is there
        # The order of a `Schedule`:
        self.awaits_turn = False
        self.next_in_turn: list[PartState] | None = None
        # Its bits between nodes:
        self.bits = 0.0
        self.hop: Hop | None = None
        self.is_homeward = False  # to its task's owner, so that all radios count as downlink
        self.is_sent = False  # over that hop's link, so that only the delay is left
        # In a resource. `left` is what remains of `total`, in bits or cycles, as of `paced_ns`.
        self.resource: Resource | None = None
        self.unit: Unit | None = None
        self.total = 0.0
        self.left = 0.0
        self.rate = 0.0
        self.power_w = 0.0
        self.paced_ns = now_ns
        self.entry: i64 = 0  # its place in the order of entry
        self.rank = 0.0
        self.place: i64 = -1  # its index in the heap of those that wait
        self.mark = 0.0  # under processor sharing, the virtual time of its last settling
        self.off_mark_ns: i64 = 0
        self.cut_off_mark_ns: i64 = 0
        # The time in each stage, up to `since_ns`:
        self.stage: i64 = words.HELD
        self.since_ns = now_ns
        self.held_ns: i64 = now_ns - task.arrival_ns
        self.uplink_wait_ns: i64 = 0
        self.uplink_ns: i64 = 0
        self.backhaul_ns: i64 = 0
        self.cpu_wait_ns: i64 = 0
        self.cpu_ns: i64 = 0
        self.downlink_ns: i64 = 0
        self.off_ns: i64 = 0
        self.cut_off_s = 0.0  # without a station; it is part of the times above

    def assign(self, task: TaskState, route: Route) -> None:
        self.task = task
        self.route = route
        self.share = route.share  # of its task's cycles
        self.size_bits = task.size_bits * route.share
        self.cycles = task.cycles * route.share
        self.price = self.present_price()  # when it was placed
        self.at = task.node  # where its bits are
        self.home: Node | None = task.flow.home  # when it was placed
        gateway = task.node if route.relays is None else route.gateway(task.node)
        self.handovers = gateway.attachment.handovers  # by the time that it was placed

    def happen(self) -> None:
        self.task.router.land(self)

    def host(self) -> Node:
        return self.route.host or self.task.node

    def processor(self) -> Processor | None:
        return self.host().processor

    def is_inbound(self) -> bool:
        return self.inbound_place >= 0

    def computed_share(self) -> float:
        resource = self.resource
        if resource is not None and resource.kind.busy_stage == words.CPU:
            return 1.0 - resource.remaining(self) / self.total
        return 1.0 if self.gone or self.computed else 0.0

    def present_price(self) -> float:
        """A station's own tasks are free on its server, by whichever name a plan calls that."""
        host = self.route.host
        return 0.0 if host is None or host is self.task.node else host.price

    def pay(self) -> None:
        """Pay for the cycles that are done, once, as it leaves its processor or is cut off."""
        task, money = self.task, self.price * self.cycles * self.computed_share() / CYCLES_PER_PRICE
        self.price = 0.0
        if task.is_counted:
            task.money += money
            task.node.paid += money
            if task.node.money_budget is not None:
                task.node.money_budget.use_at_once(money)
            self.host().revenue += money if task.arrival_ns >= task.flow.tally.start_ns else 0.0

    def lead_to(self, follower: PartState) -> None:
        if self.follower is None:
            self.follower = follower
        elif self.more_followers is None:
            self.more_followers = [follower]
        else:
            self.more_followers.append(follower)

    def followers(self) -> list[PartState]:
        return [] if self.follower is None else [self.follower, *(self.more_followers or [])]

    def receive(self, earlier: PartState, now_ns: i64) -> None:
        """A part that it awaits has ended. With the last, it goes on from their stage times."""
        latest = self.waited_for
        if latest is None or earlier.since_ns >= latest.since_ns:
            latest = self.waited_for = earlier
        self.awaited -= 1
        if not self.awaited:
            self._take_over(latest, now_ns)

    def _take_over(self, earlier: PartState, now_ns: i64) -> None:
        """So the part that ends a task has the times of its whole chain. A gap counts as held."""
        self.stage, self.since_ns, self.queued_ns = words.HELD, now_ns, now_ns
        self.held_ns = earlier.held_ns + now_ns - earlier.since_ns
        self.uplink_wait_ns = earlier.uplink_wait_ns
        self.uplink_ns = earlier.uplink_ns
        self.backhaul_ns = earlier.backhaul_ns
        self.cpu_wait_ns = earlier.cpu_wait_ns
        self.cpu_ns = earlier.cpu_ns
        self.downlink_ns = earlier.downlink_ns
        self.off_ns = earlier.off_ns
        self.cut_off_s = earlier.cut_off_s

    def awaits_station(self) -> bool:
        """Say whether it waits outside any queue, for `serving` to be bound."""
        return self.stage == words.UPLINK_WAIT and self.resource is None and not self.gone

    def add_cut_off(self, elapsed_ns: i64) -> None:
        """A task's time without a station is the mean of its shares', or that of its last chain."""
        self.cut_off_s += to_s(elapsed_ns)
        self.task.cut_off_s += to_s(elapsed_ns) / float(self.task.shares)

    def stop_idling(self, now_ns: i64) -> None:
        """Book the time of a part that is in no resource."""
        if self.awaits_station():
            self.add_cut_off(now_ns - self.since_ns)
        self.spend(now_ns)
        self.stage = words.HELD

    def spend(self, now_ns: i64) -> i64:
        """Book the time since the last change to the present stage, and return it."""
        elapsed_ns, stage = now_ns - self.since_ns, self.stage
        self.since_ns = now_ns
        if self.is_homeward and (stage == words.UPLINK or stage == words.UPLINK_WAIT):
            self.downlink_ns += elapsed_ns
        elif stage == words.UPLINK:
            self.uplink_ns += elapsed_ns
        elif stage == words.CPU:
            self.cpu_ns += elapsed_ns
        elif stage == words.CPU_WAIT:
            self.cpu_wait_ns += elapsed_ns
        elif stage == words.UPLINK_WAIT:
            self.uplink_wait_ns += elapsed_ns
        elif stage == words.BACKHAUL:
            self.backhaul_ns += elapsed_ns
        elif stage == words.DOWNLINK:
            self.downlink_ns += elapsed_ns
        elif stage == words.OFF:
            self.off_ns += elapsed_ns
        else:
            self.held_ns += elapsed_ns
        return elapsed_ns
