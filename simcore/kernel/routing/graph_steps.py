"""The ways of a graph's data, and the work that stands for a subtask or a transfer."""

from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.forecast import Forecast
from edgelark.simcore.kernel.core.graph import GraphTask, Site, Vertex
from edgelark.simcore.kernel.core.job import Job, Work
from edgelark.simcore.kernel.core.nodes import Device, Station
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.route import Route, Step, Steps
from edgelark.simcore.kernel.routing.backhaul import Backhaul
from edgelark.simcore.kernel.routing.steps import Cross, Deliver, Report, Upload, entry
from edgelark.simcore.state import State


@final
class Send(Step):
    """Data goes from the device to a station."""

    def enter(self, work: Work) -> bool:
        device = work.job.device
        if not work.size_bits or device.wired:
            work.at = entry(work)
            return work.await_station()
        device.uplink.enter(work, work.size_bits)
        return True

    def foresee(self, work: Work, forecast: Forecast) -> None:
        device = work.job.device
        if work.size_bits and not device.wired:
            device.uplink.foresee(work, work.size_bits, forecast)


@final
class Carry(Step):
    """Data goes on to its consumer's server. It takes the latency even without bits."""

    def __init__(self, backhaul: Backhaul) -> None:
        self.backhaul = backhaul

    def enter(self, work: Work) -> bool:
        work.bits = work.size_bits
        return work.await_station() or self.backhaul.cross(work, cast(Station, work.route.host))

    def resume(self, work: Work) -> bool:
        return self.backhaul.go_on(work)

    def foresee(self, work: Work, forecast: Forecast) -> None:
        source, host = work.at or entry(work), cast(Station, work.route.host)
        if source is not None and not (host.is_unbound or source.is_unbound):
            self.backhaul.foresee(work, source, host, work.size_bits, forecast)


@final
class Return(Deliver):
    """Data goes from a server to the device."""

    def is_needed(self, job: Job) -> bool:
        return True

    def bits(self, work: Work) -> float:
        return work.size_bits

    def source(self, work: Work) -> Station | None:
        return work.route.host


@final
class Ways(State):
    """The steps of subtasks and transfers, each ending in `last`.

    A subtask takes those steps of a plain task that do not move its data.
    """

    def __init__(
        self, context: Context, backhaul: Backhaul | None, local: Steps, remote: Steps, last: Step
    ) -> None:
        self.has_backhaul = backhaul is not None
        carry: list[Step] = [] if backhaul is None else [Carry(backhaul)]
        self.local = Steps([*_in_place(local), last])
        self.remote = Steps([*_in_place(remote), last])
        self.up = Steps([Send(), *carry, last])
        self.across = Steps([*carry, last])
        self.down = Steps([Return(context, backhaul), last])
        self.report = Steps([Send(), last])
        self.home = self.site(Route(local, None))

    def site(self, route: Route) -> Site:
        return Site(
            _along(self.local if route.host is None else self.remote, route),
            _along(self.up, route),
            _along(self.across, route),
            _along(self.down, route),
            _along(self.report, route),
        )

    def edge(self, job: Job, part: i64, bits: float, source: Site, target: Site) -> Work | None:
        """Return the transfer between two sites, or None if that is free."""
        if source.host is target.host:
            return None
        if target.host is None:
            return _transfer(job, part, bits, source.down, None)
        if source.host is None and (bits or self.has_backhaul or target.host.is_unbound):
            return _transfer(job, part, bits, target.up, None)
        return _transfer(job, part, bits, target.across, source.host) if self.has_backhaul else None

    def input(self, job: Job, task: GraphTask, vertex: Vertex, site: Site) -> Work | None:
        """As with a plain task, the call to a first subtask travels even without bits."""
        bits = task.input_bits(vertex.index)
        if vertex.ins and not bits and not (site.host is not None and site.host.is_unbound):
            return None
        return self.edge(job, task.graph.size + vertex.index, bits, self.home, site)

    def output(self, job: Job, task: GraphTask, vertex: Vertex, site: Site) -> Work | None:
        """And so does the word that a last subtask has ended."""
        bits, part = task.output_bits(vertex.index), 2 * task.graph.size + vertex.index
        if job.flow.kind.to_station:
            sends = site.host is None and bits > 0.0
            return _transfer(job, part, bits, site.report, None) if sends else None
        return None if vertex.outs and not bits else self.edge(job, part, bits, site, self.home)


def group_of(device: Device, site: Site) -> str:
    host = site.host
    return device.member.group if host is None else host.member.group


def computing(job: Job, task: GraphTask, vertex: Vertex, site: Site) -> Work:
    work = Work(job, vertex.index, site.compute, job.flow.clock.now_ns)
    work.size_bits = 0.0
    work.cycles = task.cycles_on(vertex, group_of(job.device, site))
    if work.is_unbound():
        work.cycles = task.amounts.values[vertex.index]
    return work


def _transfer(job: Job, part: i64, bits: float, route: Route, at: Station | None) -> Work:
    work = Work(job, part, route, job.flow.clock.now_ns)
    work.size_bits, work.cycles, work.at = bits, 0.0, at
    return work


def _in_place(steps: Steps) -> list[Step]:
    return [step for step in steps.steps if not isinstance(step, (Deliver, Upload, Cross, Report))]


def _along(steps: Steps, like: Route) -> Route:
    return Route(steps, like.host, 1.0, like.via, like.power_w, like.subcarriers, like.frequency_hz)
