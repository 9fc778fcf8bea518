"""One flow of one device: it makes jobs, and keeps their age."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from edgelark.simcore.errors import ImpossibleAction, nearest
from edgelark.simcore.kernel.age import Age, CappedAge
from edgelark.simcore.kernel.arrivals import DEFAULTS, Attributes, Times, task_attributes
from edgelark.simcore.kernel.bounds import within
from edgelark.simcore.kernel.clock import ARRIVAL, NEVER, Clock, to_ns
from edgelark.simcore.kernel.members import Members
from edgelark.simcore.kernel.work import Job
from edgelark.simcore.scenario import workload

if TYPE_CHECKING:
    from edgelark.simcore.kernel.nodes import Device
    from edgelark.simcore.kernel.router import Router

# What `Submit` takes: the attribute that it sets, the one that it replaces, and its rule.
_SUBMITTED = {
    "size_bits": ("size", None, workload.SIZE),
    "cycles": ("cycles", "cycles_per_bit", workload.CYCLES),
    "cycles_per_bit": ("cycles_per_bit", "cycles", workload.CYCLES),
    "deadline_s": ("deadline", None, workload.DEADLINE),
    "priority": ("priority", None, workload.PRIORITY),
    "result_bits": ("result.size", "result.ratio", workload.SIZE),
    "download_bits": ("download.size", None, workload.SIZE),
}
_WITH_UNITS = {"size": "size_bits", "deadline": "deadline_s"}


class FlowKind:
    """What the members of a group share for one flow."""

    def __init__(self, spec: workload.Flow, group: str, members: Members, of_station: bool) -> None:
        self.spec = spec
        self.group = group
        self.members = members
        self.name = spec.name
        self.drops_late = spec.late == "drop"
        # A station's own work needs no radio: its result comes back to it, as to a device.
        self.to_station = spec.result.to == "station" and not of_station
        self.tracks_age = spec.track_age and not of_station
        self.from_cloud = spec.download is not None and spec.download.source == "cloud"

    @cached_property
    def submitted(self) -> list[Attributes]:
        """Draws of their own, so that submitting a task leaves the flow's others as they were."""
        return task_attributes(self.spec, self.group, self.members.part("submitted"), True)

    @cached_property
    def totals_bits(self) -> list[float]:
        total = getattr(self.spec.arrivals, "total", None) or math.inf
        return self.members.part("arrivals").draw("total", total)

    @cached_property
    def submissions_left(self) -> list[float]:
        """For each member. Only on_demand's limit counts them: other arrivals ignore the agent."""
        arrivals = self.spec.arrivals
        if isinstance(arrivals, workload.OnDemand) and arrivals.limit is not None:
            return list(self.members.part("arrivals").draw("limit", arrivals.limit))
        return [math.inf] * self.members.count


class Flow:
    __slots__ = (
        "age",
        "arrives",
        "attributes",
        "awaited",
        "clock",
        "device",
        "event",
        "index",
        "kind",
        "router",
        "times",
    )
    router: Router

    def __init__(
        self,
        clock: Clock,
        index: int,
        device: Device,
        kind: FlowKind,
        times: Times,
        attributes: Attributes,
    ) -> None:
        self.clock = clock
        self.index = index  # also its turn among arrivals at one instant
        self.device = device
        self.kind = kind
        self.times = times
        self.attributes = attributes
        self.age = CappedAge(to_ns(cap_s)) if (cap_s := kind.spec.max_age) else Age()
        self.arrives = self._arrive  # bound once, not for each event
        self.event = 0
        self.awaited: Job | None = None  # a job whose end the flow must hear of

    def start(self, router: Router) -> None:
        self.router = router
        at_ns = next(self.times, NEVER)
        if at_ns < self.clock.end_ns:
            self.clock.push((at_ns, ARRIVAL, self.index, self.arrives))

    def _arrive(self) -> None:
        clock = self.clock
        at_ns = next(self.times, NEVER)
        if at_ns < clock.end_ns:
            clock.push((at_ns, ARRIVAL, self.index, self.arrives))
        if (trace := clock.trace) is not None:
            trace.cause, self.event = self.event, trace.count
        self.router.admit(Job(self, clock.now_ns, next(self.attributes)))

    def follow(self, job: Job) -> None:
        """The awaited job has ended."""

    def bits_left(self) -> float:
        return math.inf

    def takes_submissions(self) -> bool:
        return self.kind.submissions_left[self.device.index] >= 1

    def submission(self, given: Mapping[str, Any]) -> Sequence[float]:
        """Return the attributes of a submitted task: the flow's next, with the agent's on top."""
        drawn = next(self.kind.submitted[self.device.index])
        values = dict(zip(DEFAULTS, drawn, strict=True))
        for name, value in given.items():
            if (plain := _WITH_UNITS.get(name, name)) not in _SUBMITTED:
                raise ImpossibleAction(f'Submit has no "{name}". {nearest(name, _SUBMITTED)}')
            key, replaced, rule = _SUBMITTED[plain]
            if value is None and key == "deadline":
                values[key] = math.inf
            elif name in _WITH_UNITS or isinstance(value, str):
                try:
                    values[key] = rule.number(value)
                except ValueError as error:
                    raise ImpossibleAction(f"Submit's {name} {error}") from None
            else:
                values[key] = within(name, value, max(rule.low, -1e300), min(rule.high, 1e300))
            if replaced:
                values[replaced] = 0.0
        for key, value in values.items():
            if math.isnan(value):
                raise ImpossibleAction(f"the flow's {key} comes from a file, so Submit needs one.")
        return tuple(values.values())


class Chain(Flow):
    """A closed loop, whose `times` are gaps. The last task is cut to what is left of the total."""

    __slots__ = ("left_bits",)

    def start(self, router: Router) -> None:
        self.left_bits = self.kind.totals_bits[self.device.index]
        super().start(router)

    def bits_left(self) -> float:
        return self.left_bits

    def _arrive(self) -> None:
        size_bits, *others = next(self.attributes)
        size_bits = min(size_bits, self.left_bits)
        self.left_bits -= size_bits
        if self.clock.trace:
            self.clock.trace.cause = self.event
        self.awaited = job = Job(self, self.clock.now_ns, (size_bits, *others))
        self.router.admit(job)

    def follow(self, job: Job) -> None:
        clock = self.clock
        at_ns = clock.now_ns + next(self.times, NEVER)
        if self.left_bits > 1e-6 and at_ns < clock.end_ns:
            self.event = job.event if clock.trace else 0
            clock.push((at_ns, ARRIVAL, self.index, self.arrives))
