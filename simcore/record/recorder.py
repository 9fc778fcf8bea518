"""Turns what the models announce into numbered events, each with its cause."""

from __future__ import annotations

from collections.abc import Callable
from math import nan
from typing import Final, cast, final

from librt.vecs import append, vec
from mypy_extensions import i32, i64

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Resource
from edgelark.simcore.kernel.core.route import Route
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.tracer import Tracer
from edgelark.simcore.kernel.events.clock import Clock, to_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.radio.medium import STALLED_BPS, TransferState
from edgelark.simcore.kernel.radio.transceiver import Transceiver
from edgelark.simcore.state import State
from edgelark.simcore.vocabulary import DOWNLINK, DROPPED, KINDS, REASONS, RESOURCES, STATUSES

_CODES: Final = {kind: code for code, kind in enumerate(KINDS)}
_ARRIVE: Final[i64] = _CODES["arrive"]
_ESTIMATE: Final[i64] = _CODES["estimate"]
_PLACE: Final[i64] = _CODES["place"]
_WAIT: Final[i64] = _CODES["wait"]
_START: Final[i64] = _CODES["start"]
_RATE: Final[i64] = _CODES["rate"]
_PAUSE: Final[i64] = _CODES["pause"]
_FINISH: Final[i64] = _CODES["finish"]
_TRAVEL: Final[i64] = _CODES["travel"]
_DONE: Final[i64] = _CODES["done"]
_BATTERY: Final[i64] = _CODES["battery"]
_UPLINK: Final[i64] = RESOURCES.index("uplink")
_BACKHAUL: Final[i64] = RESOURCES.index("backhaul")
_DOWNLINK: Final[i64] = RESOURCES.index("downlink")

LONG: Final = ("time_ns", "cause", "task")
SHORT: Final = ("kind", "node", "part", "resource", "target", "detail")
REAL: Final = ("a", "b", "c", "d")
_FEWEST_ROWS: Final = 1 << 10
_PADDING: Final = 16  # or all columns would fall on the same lines of the processor's cache
_LOCAL: Final[i64] = 1
_ESTIMATES_KEPT: Final = 12  # of one hook's call, for each variant: a search may ask for thousands


def _counted_as(resource: Resource, part: PartState) -> i64:
    """Bits on their way home count as downlink, also in a helper's transmitter."""
    code = resource.kind.code
    return _DOWNLINK if code == _UPLINK and part.is_homeward else code


def _way(part: PartState) -> i64:
    """Return what a part's delay counts as. One on no hop is the wait for a fetch."""
    return _BACKHAUL if part.hop is None else _counted_as(part.hop.link, part)


@final
class Batch(State):
    """Events from number `first` on, as columns: each of LONG, of SHORT and of REAL."""

    def __init__(self, capacity: i64) -> None:
        self.first: i64 = 0
        self.size: i64 = 0
        self.capacity = capacity
        self.stride = stride = capacity + _PADDING
        self.long = vec[i64]([0] * (len(LONG) * stride))
        self.short = vec[i32]([0] * (len(SHORT) * stride))
        self.real = vec[float]([0.0] * (len(REAL) * stride))
        self.runs = vec[i32]()  # the first and the stop of each run of granted subcarriers
        self.run_starts = vec[i32]([0] * stride)  # where each event's begin among those


@final
class Recorder(Tracer):
    """Gives each full batch to `sink`, and then writes over it."""

    def __init__(self, clock: Clock, sink: Callable[[Batch], None], most_rows: i64) -> None:
        super().__init__()
        self.most_rows = most_rows
        self.clock = clock
        self.sink = sink
        self.batch = Batch(_FEWEST_ROWS)
        self.texts = {"": 0, "local": _LOCAL}
        self.names = list(self.texts)
        self.statuses = vec[i64]([self.code(status) for status in STATUSES])
        self.estimates_left = 0.0
        # For a debugger:
        self.kept: list[Batch] | None = None  # these are not written over
        self.alarm: i64 = -1
        self.before_alarm: Callable[[], None] | None = None
        self.before_hook: Callable[[], None] | None = None
        self.note("begin", -1)

    def code(self, text: str) -> i64:
        code = self.texts.get(text)
        if code is None:
            code = self.texts[text] = len(self.texts)
            self.names.append(text)
        return code

    def flush(self) -> None:
        batch = self.batch
        self.sink(batch)
        if batch.size == batch.capacity < self.most_rows or self.kept is not None:
            batch = self.batch = Batch(min(4 * batch.capacity, self.most_rows))
            if self.kept is not None:
                self.kept.append(batch)
        batch.first, batch.size, batch.runs = self.count, 0, vec[i32]()

    def note(
        self,
        kind: str,
        cause: i64,
        node: i64 = 0,
        target: i64 = 0,
        detail: str = "",
        a: float = nan,
        b: float = nan,
        c: float = nan,
        d: float = nan,
    ) -> i64:
        self.cause = self._add(
            _CODES[kind], cause, node, -1, -1, 0, target, self.code(detail), a, b, c, d
        )
        return self.cause

    def note_task(self, kind: str, task: TaskState) -> None:
        self.estimates_left = 0.0
        self._of_task(_CODES[kind], task, 0, 0, nan, nan, nan)

    def asking(self) -> None:
        self.asked_at = self.count
        self.estimates_left = float(_ESTIMATES_KEPT)
        if self.before_hook is not None:
            self.before_hook()

    def arrived(self, task: TaskState) -> None:
        due_s = to_s(task.due_ns) if task.due_ns < NEVER else nan
        task.event = self._of_task(
            _ARRIVE, task, 0, task.flow.kind.code, task.size_bits, task.cycles, due_s
        )
        self.cause = task.event

    def estimated(
        self,
        task: TaskState,
        target: str,
        delay_s: float,
        energy_j: float,
        others_j: float,
        cost: float,
    ) -> None:
        if self.estimates_left > 0.0:
            variant = task.variant
            self.estimates_left -= 1.0 if task.variants is None else 1.0 / float(len(task.variants))
            node, where, helped_j = task.node.member.code, self.code(target), others_j or nan
            self._add(
                _ESTIMATE,
                self.cause,
                node,
                task.id,
                -1,
                0,
                where,
                i64(0) if variant is None else self.code(variant.name),
                delay_s,
                energy_j,
                cost,
                helped_j,
            )

    def placed(self, part: PartState) -> None:
        self.estimates_left = 0.0
        task, route = part.task, part.route
        part.event = self._add(
            _PLACE,
            self.cause,
            task.node.member.code,
            task.id,
            part.index,
            0,
            _LOCAL if route.host is None else route.host.member.code,
            self._via(route),
            route.share,
            route.power_w or nan,
            float(route.subcarriers) or nan,
            route.frequency_hz or nan,
        )

    def chose_variant(self, task: TaskState) -> None:
        variant = task.variant
        if variant is not None and variant.name:
            name = self.code(variant.name)
            self._of_task(
                _CODES["variant"], task, 0, name, task.size_bits, task.cycles, variant.quality
            )

    def took_effect(self, part: PartState) -> None:
        task, node = part.task, part.task.node.member.code
        self.cause = part.event = self._add(
            _CODES["effect"], part.event, node, task.id, part.index, 0, 0, 0, nan, nan, nan, nan
        )

    def _via(self, route: Route) -> i64:
        relays, via = route.relays, route.via
        if relays is None:
            return i64(0) if via is None else via.member.code
        return self.code(", ".join([node.name for node in relays + ([] if via is None else [via])]))

    def bound(self, task: TaskState, host: i64) -> None:
        self.cause = self._of_task(_CODES["bind"], task, host, 0, nan, nan, nan)

    def queued(self, part: PartState) -> None:
        if part.stage == DOWNLINK:  # for a slot: nothing else makes a download wait
            part.event = self._at_resource(_TRAVEL, self.cause, part, 0, 0, nan, nan, nan)
            return
        why = self.code("slot") if self.clock.is_mid_slot() else i64(0)
        reason = None if part.resource is None else part.resource.wait_reason
        if reason is not None and reason.text:
            why = self.code(reason.text)
        hop, peer = part.hop, i64(0)
        if hop is not None and hop.receiver is not None and not hop.receiver.is_wired:
            peer = hop.receiver.member.code
        part.event = self._at_resource(
            _WAIT, self.cause, part, peer, why, part.left, part.rank, nan
        )

    def paced(self, part: PartState, rate: float, power_w: float, why: str) -> None:
        kind, unit = (_RATE if part.rate else _START) if rate else _PAUSE, part.unit
        station = unit.peer().member.code if isinstance(unit, TransferState) else i64(0)
        detail = self.code(why) if why else i64(0)
        shown = 0.0 if rate == STALLED_BPS else rate
        if part.stage == DOWNLINK:
            left_s, rate_bps = (part.left / shown, shown) if shown else (nan, nan)
            part.event = self._at_resource(
                _TRAVEL, self.cause, part, station, detail, left_s, rate_bps, nan
            )
        else:
            part.event = self._at_resource(
                kind, self.cause, part, station, detail, part.left, shown, power_w
            )
        if rate and isinstance(unit, TransferState) and unit.place >= 0:
            self._add_runs(unit.subcarriers)

    def stepped_aside(self, part: PartState, peer: i64, why: str) -> None:
        self.cause = part.event = self._at_resource(
            _CODES["aside"], self.cause, part, peer, self.code(why), part.left, nan, nan
        )

    def finished(self, part: PartState) -> None:
        self.cause = self._at_resource(_FINISH, part.event, part, 0, 0, nan, nan, nan)

    def travelling(self, state: PartState, node: i64, duration_ns: i64) -> None:
        task, part, delay_s = state.task.id, state.index, to_s(duration_ns)
        hop, way, target, detail = state.hop, _way(state), i64(0), i64(0)
        if hop is not None and isinstance(link := hop.link, Transceiver):
            target, detail = (hop.receiver or state.at).member.code, self.code("propagation")
            if link.kind.code == _DOWNLINK:  # the link is the receiver's
                node = link.station_for(state).member.code
        state.event = self._add(
            _TRAVEL, self.cause, node, task, part, way, target, detail, delay_s, nan, nan, nan
        )

    def landed(self, state: PartState, node: i64) -> None:
        task, part, way = state.task.id, state.index, _way(state)
        detail = i64(0) if way == _BACKHAUL else self.code("propagation")
        self.cause = self._add(
            _FINISH, state.event, node, task, part, way, 0, detail, nan, nan, nan, nan
        )

    def looked_up(self, kind: str, task: TaskState, station: i64) -> None:
        self.cause = self._of_task(_CODES[kind], task, station, 0, float(task.service), nan, nan)

    def lost(self, part: PartState, station: i64, attempt: i64, collided: bool) -> None:
        detail = self.code("collision") if collided else i64(0)
        kind, at, task = _CODES["lost"], cast(Resource, part.resource), part.task.id
        way = _DOWNLINK if at.kind.code == _DOWNLINK else i64(0)  # only then has `station` sent it
        self.cause = self._add(
            kind, part.event, at.code, task, -1, way, station, detail, float(attempt), nan, nan, nan
        )

    def ended(self, task: TaskState) -> None:
        if not task.is_counted:
            return
        after_s = to_s(self.clock.now_ns - task.arrival_ns)
        if task.status == DROPPED:
            reason = self.code(REASONS[task.reason] or "")
            self.cause = task.event = self._of_task(
                _CODES["drop"], task, 0, reason, after_s, nan, nan
            )
        else:
            status = self.statuses[task.status]
            task.event = self._of_task(
                _DONE, task, 0, status, after_s, task.energy_j, task.money or nan
            )

    def charged(self, node: i64, level_j: float, slope_w: float) -> i64:
        return self._add(_BATTERY, self.cause, node, -1, -1, 0, 0, 0, level_j, slope_w, nan, nan)

    def _of_task(
        self, kind: i64, task: TaskState, target: i64, detail: i64, a: float, b: float, c: float
    ) -> i64:
        node = task.node.member.code
        return self._add(kind, self.cause, node, task.id, -1, 0, target, detail, a, b, c, nan)

    def _at_resource(
        self,
        kind: i64,
        cause: i64,
        part: PartState,
        target: i64,
        detail: i64,
        a: float,
        b: float,
        c: float,
    ) -> i64:
        at, task = cast(Resource, part.resource), part.task.id
        return self._add(
            kind,
            cause,
            at.code,
            task,
            part.index,
            _counted_as(at, part),
            target,
            detail,
            a,
            b,
            c,
            nan,
        )

    def _add_runs(self, subcarriers: vec[i64]) -> None:
        batch = self.batch
        for index in range(len(subcarriers)):
            subcarrier = i32(subcarriers[index])
            if index and batch.runs[-1] == subcarrier:
                batch.runs[-1] += 1
            else:
                batch.runs = append(append(batch.runs, subcarrier), subcarrier + 1)

    def _add(
        self,
        kind: i64,
        cause: i64,
        node: i64,
        task: i64,
        part: i64,
        resource: i64,
        target: i64,
        detail: i64,
        a: float,
        b: float,
        c: float,
        d: float,
    ) -> i64:
        """Add an event, and return its number."""
        if task < 0 and resource:  # a fetch on the backhaul, which its cache tells of
            return cause
        if self.count == self.alarm and self.before_alarm is not None:
            self.before_alarm()
        if self.batch.size == self.batch.capacity:
            self.flush()
        batch = self.batch
        at, stride, long, short, real = (
            batch.size,
            batch.stride,
            batch.long,
            batch.short,
            batch.real,
        )
        long[at] = self.clock.now_ns
        long[at + stride] = cause
        long[at + 2 * stride] = task
        short[at] = i32(kind)
        short[at + stride] = i32(node)
        short[at + 2 * stride] = i32(part)
        short[at + 3 * stride] = i32(resource)
        short[at + 4 * stride] = i32(target)
        short[at + 5 * stride] = i32(detail)
        real[at] = a
        real[at + stride] = b
        real[at + 2 * stride] = c
        real[at + 3 * stride] = d
        batch.run_starts[at] = i32(len(batch.runs))
        batch.size = at + 1
        self.count += 1
        return self.count - 1
