"""When each station is down: in an outage, or off for lack of energy."""

from __future__ import annotations

from collections.abc import Iterable
from heapq import heapify, heappop, heappush
from typing import final

from librt.vecs import append, vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.node import Node, Stays
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.roaming import Roaming
from edgelark.simcore.kernel.events.clock import WORLD, Clock, to_ns
from edgelark.simcore.kernel.events.heap import NEVER, Event
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.kernel.mobility.presence import schedule_stays
from edgelark.simcore.randomness import exponential, mixed
from edgelark.simcore.state import State


class Switches(State):
    """A cursor over one station's times of going down, coming up, going down again, and so on."""

    def __init__(self, station: Node) -> None:
        self.station = station
        self.count: i64 = 0
        self.event: i64 = 0

    def next_ns(self, now_ns: i64) -> i64:
        """Return the time of switch number `count`, which has not come by now."""
        raise NotImplementedError

    def rekey(self, salt: u64) -> None: ...


@final
class ListedOutages(Switches):
    """Outages that overlap or touch are one."""

    def __init__(self, station: Node, outages_s: Iterable[tuple[float, float]]) -> None:
        super().__init__(station)
        times_ns = vec[i64]()
        for start_s, duration_s in sorted(outages_s):
            start_ns = to_ns(start_s)
            end_ns = start_ns + min(to_ns(duration_s), NEVER - start_ns)
            if len(times_ns) and start_ns <= times_ns[-1]:
                times_ns[-1] = max(times_ns[-1], end_ns)
            else:
                times_ns = append(append(times_ns, start_ns), end_ns)
        self.times_ns = times_ns

    def next_ns(self, now_ns: i64) -> i64:
        return self.times_ns[self.count] if self.count < len(self.times_ns) else NEVER


@final
class RandomOutages(Switches):
    """Exponential spells, starting up."""

    def __init__(self, station: Node, mean_up_s: float, mean_down_s: float, key: u64) -> None:
        super().__init__(station)
        self.mean_up_s = mean_up_s
        self.mean_down_s = mean_down_s
        self.key = key

    def next_ns(self, now_ns: i64) -> i64:
        mean_s = self.mean_down_s if self.station.in_outage else self.mean_up_s
        return now_ns + max(to_ns(mean_s * exponential(self.key, self.count)), 1)

    def rekey(self, salt: u64) -> None:
        self.key = mixed(self.key ^ salt)


@final
class SupplySwitch(Event):
    """Tells `Outages` that a station's supply has gone off or on."""

    def __init__(self, outages: Outages, station: Node) -> None:
        super().__init__()
        self.outages = outages
        self.station = station

    def happen(self) -> None:
        supply = self.station.supply
        if supply is not None:
            self.outages.supply_switched(self.station, supply.switch_event)


@final
class SupplyPresence(Event):
    """A traced station neither harvests nor leaks outside its stays."""

    def __init__(self, clock: Clock, station: Node, stays_ns: Stays) -> None:
        super().__init__()
        self.clock = clock
        self.station = station
        self.stays_ns = stays_ns

    def start(self) -> None:
        schedule_stays(self.clock, self.stays_ns, self)

    def happen(self) -> None:
        supply = self.station.supply
        if supply is not None:
            supply.set_present(not supply.present)


@final
class Outages(Timer):
    """Takes stations down and up. As a timer, it is the next start or end of an outage."""

    def __init__(self, context: Context, roaming: Roaming, switches: list[Switches]) -> None:
        super().__init__(context.clock, WORLD)
        self.trace = context.trace
        self.roaming = roaming
        self.switches = switches
        self.coming: list[tuple[int, int]] = []  # a heap of times and places in `switches`
        self.can_go_off: list[Node] = []
        self.switched: dict[Node, int] = {}  # at this instant, each with its event
        self.is_switching = False

    def watch(self, station: Node) -> Event:
        """Return what a station's supply calls when it goes off or on."""
        self.can_go_off.append(station)
        return SupplySwitch(self, station)

    def supply_switched(self, station: Node, cause: i64) -> None:
        station.update_up(self.clock.now_ns)
        self.switched[station] = cause
        if not self.is_switching:
            self.ring()

    def start(self) -> None:
        now_ns = self.clock.now_ns
        self.coming = [(each.next_ns(now_ns), index) for index, each in enumerate(self.switches)]
        heapify(self.coming)
        self._await()

    def reseed(self, salt: u64) -> None:
        for each in self.switches:
            each.rekey(salt)
        self.start()

    def ring(self) -> None:
        """Switch all stations of this instant first, so that a device hands over only once."""
        now_ns = self.clock.now_ns
        self.is_switching = True
        while self.coming and self.coming[0][0] == now_ns:
            index = heappop(self.coming)[1]
            each = self.switches[index]
            station = each.station
            kind = "up" if station.in_outage else "down"
            station.switch_outage(now_ns)
            each.event = self.trace.note(kind, each.event, station.member.code)
            each.count += 1
            heappush(self.coming, (each.next_ns(now_ns), index))
            self.switched[station] = each.event
        for station in self.can_go_off:
            supply = station.supply
            if supply is not None and supply.due_ns == now_ns:
                supply.due_ns = NEVER
                supply.ring()
        self.is_switching = False
        if self.switched:
            switched, self.switched = self.switched, {}
            self._await()
            self.roaming.switched(list(switched), list(switched.values()))

    def _await(self) -> None:
        at_ns: i64 = self.coming[0][0] if self.coming else NEVER
        self.set(at_ns if at_ns < self.clock.end_ns else NEVER)
