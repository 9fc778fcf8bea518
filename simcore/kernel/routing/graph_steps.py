"""The ways of a graph's data, and the work that stands for a subtask or a transfer."""

from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.backhaul.backhaul import Backhaul
from edgelark.simcore.kernel.core.forecast import Forecast
from edgelark.simcore.kernel.core.graph import GraphState, ListedSubtask, Site
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.route import Route, Step, Steps
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.routing.steps import Cross, Deliver, Report, Upload, entry
from edgelark.simcore.state import State


@final
class Send(Step):
    """Data goes from the device to a station."""

    def enter(self, part: PartState) -> bool:
        device = part.task.node
        if not part.size_bits or device.is_wired:
            part.at = entry(part)
            return part.await_station()
        device.transmitter.enter(part, part.size_bits)
        return True

    def foresee(self, part: PartState, forecast: Forecast) -> None:
        device = part.task.node
        if part.size_bits and not device.is_wired:
            device.transmitter.foresee(part, part.size_bits, forecast)


@final
class Carry(Step):
    """Data goes on to its consumer's server. It takes the latency even without bits."""

    def __init__(self, backhaul: Backhaul) -> None:
        self.backhaul = backhaul

    def enter(self, part: PartState) -> bool:
        part.bits = part.size_bits
        return part.await_station() or self.backhaul.cross(part, cast(Node, part.route.host))

    def resume(self, part: PartState) -> bool:
        return self.backhaul.go_on(part)

    def foresee(self, part: PartState, forecast: Forecast) -> None:
        source, host = part.at or entry(part), cast(Node, part.route.host)
        if source is not None and not (host.is_unbound or source.is_unbound):
            self.backhaul.foresee(part, source, host, part.size_bits, forecast)


@final
class Return(Deliver):
    """Data goes from a server to the device."""

    def is_needed(self, task: TaskState) -> bool:
        return True

    def bits(self, part: PartState) -> float:
        return part.size_bits

    def source(self, part: PartState) -> Node | None:
        return part.route.host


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

    def edge(
        self, task: TaskState, part: i64, bits: float, source: Site, target: Site
    ) -> PartState | None:
        """Return the transfer between two sites, or None if that is free."""
        if source.host is target.host:
            return None
        if target.host is None:
            return _transfer(task, part, bits, source.down, None)
        if source.host is None and (bits or self.has_backhaul or target.host.is_unbound):
            return _transfer(task, part, bits, target.up, None)
        return (
            _transfer(task, part, bits, target.across, source.host) if self.has_backhaul else None
        )

    def input(
        self, state: TaskState, task: GraphState, listed: ListedSubtask, site: Site
    ) -> PartState | None:
        """As with a plain task, the call to a first subtask travels even without bits."""
        bits = task.input_bits(listed.index)
        if listed.edges_in and not bits and not (site.host is not None and site.host.is_unbound):
            return None
        return self.edge(state, task.graph.size + listed.index, bits, self.home, site)

    def output(
        self, state: TaskState, task: GraphState, listed: ListedSubtask, site: Site
    ) -> PartState | None:
        """And so does the word that a last subtask has ended."""
        bits, part = task.output_bits(listed.index), 2 * task.graph.size + listed.index
        if state.flow.kind.to_station:
            sends = site.host is None and bits > 0.0
            return _transfer(state, part, bits, site.report, None) if sends else None
        return (
            None if listed.edges_out and not bits else self.edge(state, part, bits, site, self.home)
        )


def group_of(device: Node, site: Site) -> str:
    host = site.host
    return device.member.group if host is None else host.member.group


def computing(state: TaskState, task: GraphState, listed: ListedSubtask, site: Site) -> PartState:
    part = PartState(state, listed.index, site.compute, state.flow.clock.now_ns)
    part.size_bits = 0.0
    part.cycles = task.cycles_on(listed, group_of(state.node, site))
    if part.is_unbound():
        part.cycles = task.amounts.values[listed.index]
    return part


def _transfer(task: TaskState, part: i64, bits: float, route: Route, at: Node | None) -> PartState:
    state = PartState(task, part, route, task.flow.clock.now_ns)
    state.size_bits, state.cycles, state.at = bits, 0.0, at
    return state


def _in_place(steps: Steps) -> list[Step]:
    return [step for step in steps.steps if not isinstance(step, (Deliver, Upload, Cross, Report))]


def _along(steps: Steps, like: Route) -> Route:
    return Route(steps, like.host, 1.0, like.via, like.power_w, like.subcarriers, like.frequency_hz)
