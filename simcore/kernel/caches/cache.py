"""A server's cache of services, and the fetches that fill it from the cloud."""

from __future__ import annotations

from collections.abc import Iterable
from heapq import heappop, heappush
from typing import Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.backhaul.backhaul import Wire
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.route import Steps
from edgelark.simcore.kernel.core.stage import Stages
from edgelark.simcore.kernel.core.task import Follower, TaskState
from edgelark.simcore.kernel.events.clock import Clock, to_ns
from edgelark.simcore.kernel.events.duration import step_end_s
from edgelark.simcore.kernel.routing.network import Network
from edgelark.simcore.kernel.routing.steps import Send, uncounted_part
from edgelark.simcore.kernel.workload.flow import Flow
from edgelark.simcore.state import Constant, State
from edgelark.simcore.vocabulary import BACKHAUL

_ROUNDING: Final = 1.0 + 1e-12  # sizes that add up to the capacity do fit


@final
class Catalogue(Constant):
    def __init__(self, sizes_bits: Iterable[float]) -> None:
        self.sizes_bits = vec[float](sizes_bits)


@final
class Origin(State):
    """Where all caches fetch from, and since when their hits and misses count.

    A fetch is a task of the cache's station that is not counted, in a `flow` kept for that.
    """

    def __init__(
        self, network: Network, flow: Flow, catalogue: Catalogue, cloud: Node, warmup_ns: i64
    ) -> None:
        self.context = network.context
        self.flow = flow
        self.catalogue = catalogue
        self.cloud = cloud
        self.takes_time = network.backhaul is not None
        self.steps = Steps([Send(network)])
        self.warmup_ns = warmup_ns

    def part_for(self, station: Node, service: i64) -> PartState:
        """Return the one part of a new fetch."""
        bits = self.catalogue.sizes_bits[service]
        return uncounted_part(self.flow, self.steps, self.cloud, station, bits)


@final
class ServiceCache(State):
    """A service enters when its fetch ends. Those of the least rank make room for it."""

    def __init__(self, origin: Origin, station: Node, capacity_bits: float, policy: str) -> None:
        self.origin = origin
        self.clock = origin.context.clock
        self.trace = origin.context.trace
        self.station = station
        self.capacity_bits = capacity_bits
        self.policy = policy
        self.used_bits = 0.0
        self.turns: i64 = 0
        self.stored: dict[int, int] = {}  # the turn of each one's last use; under fifo, its entry
        self.requests: dict[int, int] = {}  # since time 0, stored or not
        self.ranks: list[tuple[int, int, int]] = []  # a heap, in which a rank may be too low
        self.wanted: set[int] = set()  # by the agent
        self.fetches: dict[int, Delivery] = {}
        self.probe: PartState | None = None  # stands for every fetch that is foreseen
        self.imagined: i64 = -1  # a service that is foreseen as stored if it is not, and vice versa
        self.hits: i64 = 0
        self.misses: i64 = 0

    def size_bits(self, service: i64) -> float:
        return self.origin.catalogue.sizes_bits[service]

    def fits(self, bits: float) -> bool:
        return bits <= self.capacity_bits * _ROUNDING

    def request(self, part: PartState) -> bool:
        """Look a part's service up, and return whether the part must wait for it."""
        service, counts = part.task.service, self.clock.now_ns >= self.origin.warmup_ns
        self.requests[service] = self.requests.get(service, 0) + 1
        if service in self.stored:
            self.hits += i64(counts)
            if self.policy != "fifo":
                self.turns += 1
                self.stored[service] = self.turns
            self.trace.looked_up("hit", part.task, self.station.member.code)
            return False
        self.misses += i64(counts)
        self.trace.looked_up("miss", part.task, self.station.member.code)
        delivery = self.fetches.get(service) or self._fetch(service)
        if delivery is None:
            return False
        delivery.waiting.append(part)
        part.stage = BACKHAUL
        self.trace.travelling(part, self.station.member.code, to_ns(delivery.left_s()))
        return True

    def choose(self, services: list[int]) -> None:
        """Drop all other services at once, and fetch those that are missing, in order."""
        cause = self.trace.cause
        self.wanted = set(services)
        for service in [each for each in self.stored if each not in self.wanted]:
            self._evict(service, cause)
        for service in services:
            if service not in self.stored and service not in self.fetches:
                self.trace.cause = cause
                self._fetch(service)

    def foresee(self, part: PartState, stages: Stages) -> None:
        """List the wait for a part's service, and behind it the stages of a fetch."""
        service, origin = part.task.service, self.origin
        if (service in self.stored) != (service == self.imagined) or not origin.takes_time:
            return
        wait, first, at = stages.delay(part, 0.0), stages.size, stages.at
        probe = self.probe = self.probe or origin.part_for(self.station, service)
        probe.size_bits = self.size_bits(service)
        stages.add_part(probe)
        stages.at, wait.fetch_stages, wait.is_kept = at, stages.size - first, self._keeps(service)
        wait.length_s = _end_s(self.clock, stages, first, 0.0) - step_end_s(self.clock, 0.0, 0.0)
        delivery = self.fetches.get(service)
        if delivery is not None and wait.fetch_stages:
            wait.ready_s = delivery.left_s()

    def displaced_by(self, service: i64) -> list[int]:
        """Return those that would make room for a service, after the ones that are on their way."""
        found: list[int] = []
        coming_bits = sum([self.size_bits(each) for each in self.fetches], 0.0)
        used_bits, spoken_for = self.used_bits + coming_bits, 0
        while self.ranks and not self.fits(used_bits + self.size_bits(service)):
            spoken_for += not self.fits(used_bits)
            found.append(self._least())
            used_bits -= self.size_bits(found[-1])
        for each in found:
            heappush(self.ranks, self._rank(each))
        return found[spoken_for:]

    def receive(self, service: i64, cause: i64) -> None:
        keeps = self._keeps(service)
        event = self._note("fetched", cause, service, "stored" if keeps else "not stored")
        if keeps:
            size_bits = self.size_bits(service)
            while self.ranks and not self.fits(self.used_bits + size_bits):
                self._evict(self._least(), event)
            self.turns += 1
            self.stored[service] = self.turns
            self.used_bits += size_bits
            if self.policy != "agent":
                heappush(self.ranks, self._rank(service))
        delivery = self.fetches.pop(service, None)
        if delivery is not None:
            for part in delivery.waiting:
                if not part.gone:
                    part.event = event
                    self.trace.landed(part, self.station.member.code)
                    part.spend(self.clock.now_ns)
                    self.origin.context.router.resume(part)

    def _keeps(self, service: i64) -> bool:
        if self.policy == "agent":
            return service in self.wanted
        return self.fits(self.size_bits(service))

    def _fetch(self, service: i64) -> Delivery | None:
        """Start a fetch, and return it unless it took no time."""
        delivery = Delivery(self, service, self._note("fetch", self.trace.cause, service, ""))
        self.origin.context.router.walk(delivery.part)
        if delivery.part.gone:
            return None
        self.fetches[service] = delivery
        return delivery

    def _rank(self, service: i64) -> tuple[int, int, int]:
        uses = self.requests[service] if self.policy == "lfu" else 0
        return uses, self.stored[service], service

    def _least(self) -> i64:
        """Ranks only rise, so a hit leaves the heap alone, and they are mended here."""
        while True:
            rank = heappop(self.ranks)
            present = self._rank(rank[2])
            if rank[1] == present[1]:
                return rank[2]
            heappush(self.ranks, present)

    def _evict(self, service: i64, cause: i64) -> None:
        del self.stored[service]
        self.used_bits = self.used_bits - self.size_bits(service) if self.stored else 0.0
        self._note("evict", cause, service, "")

    def _note(self, kind: str, cause: i64, service: i64, detail: str) -> i64:
        node, size_bits = self.station.member.code, self.size_bits(service)
        return self.trace.note(kind, cause, node, 0, detail, float(service), size_bits)


@final
class Delivery(Follower):
    """One fetch. It goes on whatever becomes of the parts that wait for it."""

    def __init__(self, cache: ServiceCache, service: i64, event: i64) -> None:
        self.cache = cache
        self.service = service
        self.event = event
        self.waiting: list[PartState] = []
        self.part = cache.origin.part_for(cache.station, service)
        self.part.task.follower = self

    def follow(self, task: TaskState | None) -> None:
        self.cache.receive(self.service, self.event)

    def left_s(self) -> float:
        """Estimate the time until it arrives, behind what is on its links now."""
        part, rest = self.part, Stages()
        rest.add_rest(part)
        wire, clock = part.resource, self.cache.clock
        if wire is not None and wire.remaining(part) == 0.0:
            return _end_s(clock, rest, 0, 0.0)
        present = rest.kept[0]
        if wire is None or part.rate > 0.0:  # under way, so it needs no new slot
            return _end_s(clock, rest, 1, present.length_s)
        return _end_s(
            clock, rest, 1, step_end_s(clock, _wait_s(cast(Wire, wire), part), present.length_s)
        )


def _end_s(clock: Clock, stages: Stages, first: i64, time_s: float) -> float:
    """Return when a fetch's stages would end from some time on, each behind its wire's backlog."""
    for index in range(first, stages.size):
        stage = stages.kept[index]
        ready_s = 0.0 if stage.resource is None else stage.resource.backlog_s(stage)
        time_s = step_end_s(clock, max(time_s, ready_s), stage.length_s)
    return step_end_s(clock, time_s, 0.0)


def _wait_s(wire: Wire, part: PartState) -> float:
    if part.unit is not None:
        return 0.0
    behind_bits = part.left
    if part.entry != wire.entries:
        behind_bits += sum([w.left for w in wire.waiting_in_order() if w.entry > part.entry])
    return (wire.backlog() - behind_bits) / wire.rate_bps / wire.units
