"""When each station is down."""

from __future__ import annotations

from collections.abc import Iterable
from heapq import heapify, heappop, heappush
from typing import final

from librt.vecs import append, vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.roaming import Roaming
from edgelark.simcore.kernel.events.clock import WORLD, to_ns
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.events.timer import Timer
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
        mean_s = self.mean_up_s if self.station.up else self.mean_down_s
        return now_ns + max(to_ns(mean_s * exponential(self.key, self.count)), 1)

    def rekey(self, salt: u64) -> None:
        self.key = mixed(self.key ^ salt)


@final
class Outages(Timer):
    def __init__(self, context: Context, roaming: Roaming, switches: list[Switches]) -> None:
        super().__init__(context.clock, WORLD)
        self.trace = context.trace
        self.roaming = roaming
        self.switches = switches
        self.coming: list[tuple[int, int]] = []  # a heap of times and places in `switches`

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
        stations: list[Node] = []
        causes: list[int] = []
        while self.coming and self.coming[0][0] == now_ns:
            index = heappop(self.coming)[1]
            each = self.switches[index]
            station = each.station
            station.switch(now_ns)
            each.event = self.trace.note(
                "up" if station.up else "down", each.event, station.member.code
            )
            each.count += 1
            heappush(self.coming, (each.next_ns(now_ns), index))
            stations.append(station)
            causes.append(each.event)
        if stations:
            self._await()
            self.roaming.switched(stations, causes)

    def _await(self) -> None:
        at_ns: i64 = self.coming[0][0] if self.coming else NEVER
        self.set(at_ns if at_ns < self.clock.end_ns else NEVER)
