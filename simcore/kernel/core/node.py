"""Nodes. Devices, stations and the cloud differ only in what they have."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, final

from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.budget import Budget
from edgelark.simcore.kernel.core.draw import Draw, drawn_j
from edgelark.simcore.kernel.core.reach import Reach
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.events.heap import Event
from edgelark.simcore.state import Constant, State

if TYPE_CHECKING:
    from edgelark.simcore.kernel.compute.processor import Processor
    from edgelark.simcore.kernel.core.plan import CheckedPlan
    from edgelark.simcore.kernel.energy.supply import Supply
    from edgelark.simcore.kernel.radio.medium import Medium
    from edgelark.simcore.kernel.radio.receiver import Receiver
    from edgelark.simcore.kernel.radio.transmitter import Transmitter
    from edgelark.simcore.kernel.workload.flow import Flow

Stays = list[tuple[int, int]]  # when a node enters and leaves, in order; at least one pair


@final
class Member(Constant):
    """Who a node is."""

    def __init__(
        self,
        name: str,
        group: str,
        index: i64,
        key: u64,
        code: i64,
        antennas: i64 = 1,
        antenna_gain_db: float = 0.0,
    ) -> None:
        self.name = name
        self.group = group
        self.index = index  # within its group
        self.key = key  # of its links' draws
        self.code = code  # of its name in the trace
        self.antennas = antennas
        self.antenna_gain_db = antenna_gain_db


@final
class Attachment(State):
    """A device's stations, as of its latest position."""

    def __init__(self) -> None:
        self.ranked: list[Node] = []
        self.ranked_servers: list[Node] = []
        self.ranking: Event | None = None  # ranks them anew
        self.is_stale = False  # it has moved since they were ranked, and kept its station
        self.kept_until_m = 0.0  # of its way: no other station can take it over before
        # The plans that were last found for it, and what the task needed; -1 after any change.
        self.offers: list[CheckedPlan] = []
        self.offered_for: i64 = -1
        self.offered_at: i64 = 0  # the count of changes among its neighbours
        self.worst_db = 0.0  # a station that comes up with a greater loss changes neither
        self.gain = 0.0  # to the serving station; -1 until the channel is next asked
        self.resumes_ns: i64 = 0  # after a handover's interruption
        self.changed = False  # from its first station
        self.handovers: i64 = 0

    @property
    def best(self) -> list[Node]:
        self._refresh()
        return self.ranked

    @property
    def best_servers(self) -> list[Node]:
        self._refresh()
        return self.ranked_servers

    def _refresh(self) -> None:
        if self.is_stale and self.ranking is not None:
            self.ranking.happen()

    def offer_servers(self) -> list[Node]:
        """Return the best servers, for an agent to choose among."""
        for station in self.best_servers:
            station.offered = True
        return self.best_servers


@final
class Node(State):
    """A node `is_wired` if it is on the backhaul. It is then its own station.

    Devices reach a station over its two media, `uplink` and `downlink`, and another device over
    that one's `uplink`. Media that nothing can use have no rate.
    """

    def __init__(
        self,
        member: Member,
        row: i64,
        attributes: dict[str, Any] | None,
        processor: Processor | None,
        transmitter: Transmitter,
        media: tuple[Medium, Medium],
        supply: Supply | None,
        stays_ns: Stays,
        is_wired: bool,
    ) -> None:
        self.member = member
        self.name = member.name
        self.key = member.key
        self.row = row  # in `Positions`
        self.attributes = attributes
        self.flows: list[Flow] = []
        # What it has:
        self.processor = processor
        self.price = 0.0 if processor is None else processor.chip.price  # of others' cycles here
        self.target_code: i64 = 0  # of its name in the table of tasks, once it has been a target
        self.revenue = 0.0  # from tasks that arrived after the warm-up
        self.paid = 0.0  # for its own tasks, since time 0
        self.power_budget: Budget | None = None
        self.money_budget: Budget | None = None
        self.transmitter = transmitter
        self.receiver: Receiver | None = None  # until something first comes down
        self.uplink, self.downlink = media
        self.reach: Reach | None = None  # of those media
        self.hears_all = is_wired  # while it is up, since it has no range
        self.supply = supply  # None on the grid alone, which needs no events
        self.propulsion: Draw | None = None
        self.charger: Draw | None = None
        self.sending: Draw | None = None  # what a station's downlink draws
        # Its place in the network:
        self.is_wired = is_wired
        self.station: Node | None = self if is_wired else None
        self.attachment = Attachment()
        self.is_unbound = False  # it stands in for `serving`, while a device has no station
        self.offered = False  # whether an agent has had it among a device's targets
        self.on_switch: Event | None = None  # hears when it goes off or on, enters or leaves
        # A station is down in an outage, and while it is off:
        self.in_outage = False
        self.up = True
        self.switched_ns: i64 = 0
        self.past_down_ns: i64 = 0
        # When it exists:
        self.stays_ns = stays_ns
        self.stay: i64 = 0  # the latest that has begun, or else the first
        self.enters_ns: i64 = stays_ns[0][0]  # of that stay
        self.leaves_ns: i64 = stays_ns[0][1]
        self.stayed_ns: i64 = 0  # in those before it
        self.present = self.enters_ns == 0 and self.leaves_ns > 0
        transmitter.node = self
        if processor is not None:
            processor.node = self

    def switch_outage(self, now_ns: i64) -> None:
        self.in_outage = not self.in_outage
        self.update_up(now_ns)
        if self.supply is not None and self.processor is not None:
            self.supply.set_idle_w(0.0 if self.in_outage else self.processor.chip.idle_w)
        if self.charger is not None:
            self.charger.suspend(self.in_outage)

    def update_up(self, now_ns: i64) -> None:
        self.past_down_ns, self.switched_ns = self.down_ns(now_ns), now_ns
        self.up = not self.in_outage and self.is_on()
        if self.processor is not None:
            self.processor.on = self.up

    def down_ns(self, now_ns: i64) -> i64:
        return self.past_down_ns + (i64(0) if self.up else now_ns - self.switched_ns)

    def come_back(self) -> None:
        """Begin the next stay."""
        self.stayed_ns += self.leaves_ns - self.enters_ns
        self.stay += 1
        self.enters_ns = self.stays_ns[self.stay][0]
        self.leaves_ns = self.stays_ns[self.stay][1]
        for flow in self.flows:
            flow.come_back()

    def now_ns(self) -> i64:
        return self.transmitter.clock.now_ns

    def is_on(self) -> bool:
        return self.present and (self.supply is None or self.supply.on)

    def is_connected(self) -> bool:
        station = self.station
        is_heard = station is not None and station.hears(self)
        return is_heard and self.now_ns() >= self.attachment.resumes_ns

    def hears(self, device: Node) -> bool:
        """Say whether a device can send to this node now, and receive from it."""
        if self.hears_all:
            return self.up
        return self.up and (self.is_wired or self.is_on()) and self.covers(device)

    def set_reach(self, reach: Reach) -> None:
        self.reach, self.hears_all = reach, self.is_wired and not reach.is_limited

    def covers(self, device: Node) -> bool:
        reach = self.reach
        return reach is None or device.is_wired or reach.covers(device.row, self.row)

    def charge(self) -> float:
        """Return the battery's level as a share of its capacity; 1 without a battery."""
        return 1.0 if self.supply is None else self.supply.charge()

    def present_ns(self) -> i64:
        return self.stayed_ns + max(min(self.now_ns(), self.leaves_ns) - self.enters_ns, 0)

    def off_ns(self) -> i64:
        return i64(0) if self.supply is None else self.supply.off_ns()

    def idle_j(self) -> float:
        idle_w = 0.0 if self.processor is None else self.processor.chip.idle_w
        resting_ns = self.down_ns(self.now_ns()) if self.is_wired else self.off_ns()
        return idle_w * to_s(self.present_ns() - resting_ns)

    def compute_j(self) -> float:
        return 0.0 if self.processor is None else self.processor.consumed_j()

    def receive_j(self) -> float:
        return 0.0 if self.receiver is None else self.receiver.consumed_j()

    def consumed_j(self) -> float:
        """Return all that it has drawn since time 0."""
        used_j = self.compute_j() + self.transmitter.consumed_j() + self.idle_j()
        used_j = used_j + self.receive_j() + drawn_j(self.propulsion)
        return used_j + drawn_j(self.charger) + drawn_j(self.sending)
