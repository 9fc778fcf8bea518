"""Turns placed subtasks into parts: one that computes each, and one for each transfer of data.

Data between two subtasks on one node needs no part. Parts are numbered as `core.graph` says.
"""

from typing import Final, cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.graph import GraphState, ListedSubtask
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.plan import CheckedPlan
from edgelark.simcore.kernel.core.route import Route, Step, Steps
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.graphs.progress import EndOfSubtask, note_placed
from edgelark.simcore.kernel.routing.network import Network
from edgelark.simcore.kernel.routing.steps import Send, SendToOwner, SendToStation
from edgelark.simcore.state import State

_MOST_PROBES: Final[i64] = 256  # that are kept, so that one large graph does not stay in memory


@final
class GraphSteps(State):
    """The steps of a graph's parts. They are a plain task's, in shorter lists."""

    def __init__(self, network: Network, first: list[Step], at_host: list[Step]) -> None:
        self.network = network
        self.subtask = Steps([*first, *at_host, EndOfSubtask()])
        self.input = Steps([*first, Send(network)])
        self.to_host = Steps([Send(network)])
        self.to_owner = Steps([SendToOwner(network)])
        self.to_station = Steps([SendToStation(network)])
        # Parts that are only foreseen are used again, since each decision may weigh many plans.
        self.probes: list[PartState] = []
        self.probes_used: i64 = 0
        self.is_foreseeing = False

    def computing(self, task: TaskState, listed: ListedSubtask, route: Route) -> PartState:
        """Return the part that computes a subtask."""
        graph, part = (
            cast(GraphState, task.graph),
            self._part(task, listed.index, route, self.subtask),
        )
        part.size_bits, part.cycles = 0.0, graph.cycles_at(listed, part.host())
        part.share = graph.share_of(listed.index)
        part.awaited = len(listed.edges_in)
        return part

    def transfer(
        self, task: TaskState, index: i64, bits: float, source: Route, target: Route
    ) -> PartState | None:
        """Return the part that takes data from one host to another; None if that is free."""
        if source.host is target.host:
            return None
        if target.host is None:
            return self.sending(task, index, bits, source, source, self.to_owner)
        if source.host is None:
            needs_radio = bits > 0.0 or target.relays is not None or self.network.reach.may_delay()
        else:
            needs_radio = not source.host.is_wired
        needs_radio = needs_radio or not target.host.is_wired
        if needs_radio or self.network.backhaul is not None or target.is_unbound():
            route = _route_between(task.node, source, target)
            return self.sending(task, index, bits, source, route, self.to_host)
        return None

    def sending(
        self, task: TaskState, index: i64, bits: float, source: Route, route: Route, steps: Steps
    ) -> PartState:
        """Return a part that takes data from its source through some steps."""
        part = self._part(task, index, route, steps)
        part.size_bits, part.cycles, part.share, part.is_transfer = bits, 0.0, 0.0, True
        part.at = source.host or task.node
        return part

    def _part(self, task: TaskState, index: i64, route: Route, steps: Steps) -> PartState:
        if not self.is_foreseeing or self.probes_used == _MOST_PROBES:
            return PartState(task, index, route, steps)
        if self.probes_used == len(self.probes):
            self.probes.append(PartState(task, index, route, steps))
        part = self.probes[self.probes_used]
        self.probes_used += 1
        part.assign(task, route)
        part.index, part.steps, part.awaited = index, steps, 0
        part.is_transfer = part.awaits_turn = False
        part.follower = part.more_followers = part.next_in_turn = part.waited_for = None
        return part


def _route_between(owner: Node, source: Route, target: Route) -> Route:
    """Return the route of an edge: back along its source's relays, and on along its target's."""
    first, last = source.host, cast(Node, target.host)
    if first is None or (source.relays is None and target.relays is None):
        return target
    back, on = [owner, *(source.relays or [])][::-1], [owner, *(target.relays or [])]
    if (first.is_wired and last.is_wired) or back[0] is on[-1]:
        relays: list[Node] = []
    elif first in on:
        relays = on[on.index(first) + 1 :]
    elif last in back:
        relays = back[: back.index(last)]
    else:
        turn = next(each for each in back if each in on)
        relays = back[: back.index(turn)] + on[on.index(turn) :]
    route = target.copy()
    route.relays = relays or None
    return route


_AT_HOME: Final = Route(None)


@final
class GraphPlan(CheckedPlan):
    """Routes for the subtasks that are `listed`.

    A plan that `is_addition` places one subtask that is ready, after its task's plan has left it
    out. `follows` has, for a subtask of a `Schedule`, the one whose end it waits for.
    """

    def __init__(
        self,
        routes: list[Route],
        listed: list[ListedSubtask],
        graph_steps: GraphSteps,
        answer: object,
        is_addition: bool,
    ) -> None:
        super().__init__(routes, graph_steps.subtask, answer)
        self.listed = listed
        self.graph_steps = graph_steps
        self.is_addition = is_addition
        self.follows: dict[int, int] | None = None

    def has_one_part(self) -> bool:
        return False

    def parts(self, task: TaskState) -> list[PartState]:
        return self._parts(task, cast(GraphState, task.graph))

    def probes(self, task: TaskState) -> list[PartState]:
        steps = self.graph_steps
        steps.is_foreseeing, steps.probes_used = True, 0
        parts = self.parts(task)
        steps.is_foreseeing = False
        return parts

    def begin(self, task: TaskState) -> list[PartState]:
        graph = cast(GraphState, task.graph)
        if not self.is_addition:
            if task.shares:  # it has been placed before, and starts again
                graph = task.graph = GraphState(graph.shape, graph.amounts)
            task.first, task.target, task.shares, task.open_parts = None, "", 1, graph.shape.size
        parts = self._parts(task, graph)
        task.open_parts += len(parts) - len(self.listed)  # each subtask has counted from the start
        task.target = _joined(task.target, self.target)
        note_placed(task, graph, parts, len(self.listed), self.is_addition)
        return parts

    def _parts(self, task: TaskState, graph: GraphState) -> list[PartState]:
        steps = self.graph_steps
        if self.is_addition:
            listed = self.listed[0]
            added = steps.computing(task, listed, self.routes[0])
            parts = [added]
            self._add_input(parts, graph, listed, added)
            self._add_ended_edges(parts, graph, listed, added)
            self._add_data_out(parts, graph, listed, added, None)
            return parts
        computing: list[PartState | None] = [None] * graph.shape.size  # by subtask
        for place in range(len(self.routes)):
            listed = self.listed[place]
            computing[listed.index] = steps.computing(task, listed, self.routes[place])
        parts = []
        for listed in self.listed:
            part = cast(PartState, computing[listed.index])
            parts.append(part)
            self._add_input(parts, graph, listed, part)
            self._add_data_out(parts, graph, listed, part, computing)
        if self.follows is not None:
            for later, first in self.follows.items():
                earlier, part = cast(PartState, computing[first]), cast(PartState, computing[later])
                earlier.next_in_turn = [*(earlier.next_in_turn or []), part]
                part.awaits_turn = True
        return parts

    def _add_input(
        self, parts: list[PartState], graph: GraphState, listed: ListedSubtask, part: PartState
    ) -> None:
        task, steps, bits = part.task, self.graph_steps, graph.input_bits(listed.index)
        # As with a plain task, the call to a first subtask travels even without bits.
        if bits > 0.0 or not listed.edges_in or part.route.is_unbound():
            index = graph.shape.input_part(listed.index)
            transfer = steps.transfer(task, index, bits, _AT_HOME, part.route)
            if transfer is not None:
                transfer.steps = steps.input
                part.awaited += 1
                transfer.lead_to(part)
                parts.append(transfer)

    def _add_ended_edges(
        self, parts: list[PartState], graph: GraphState, listed: ListedSubtask, part: PartState
    ) -> None:
        """Add the data of its predecessors, which have ended."""
        task, steps, now_ns = part.task, self.graph_steps, part.task.flow.clock.now_ns
        for edge in listed.edges_in:
            source = cast(PartState, graph.subtasks[edge.source].part)
            transfer = steps.transfer(
                task, edge.part, graph.edge_bits(edge), source.route, part.route
            )
            if transfer is None:
                part.receive(source, now_ns)
            else:
                transfer.awaited, transfer.handovers = 1, source.handovers
                transfer.receive(source, now_ns)
                transfer.lead_to(part)
                parts.append(transfer)

    def _add_data_out(
        self,
        parts: list[PartState],
        graph: GraphState,
        listed: ListedSubtask,
        part: PartState,
        computing: list[PartState | None] | None,
    ) -> None:
        """Add the data for those of its successors that are placed, and its output."""
        task, steps = part.task, self.graph_steps
        for edge in listed.edges_out:
            target = (
                graph.subtasks[edge.target].part if computing is None else computing[edge.target]
            )
            if target is not None:
                bits = graph.edge_bits(edge)
                transfer = steps.transfer(task, edge.part, bits, part.route, target.route)
                _follow(parts, part, transfer)
                if not (self.is_addition and steps.is_foreseeing):  # which ends with its own parts
                    (transfer or part).lead_to(target)
        bits, index = graph.output_bits(listed.index), graph.shape.output_part(listed.index)
        if task.flow.kind.to_station:
            if (part.route.host is None or not part.host().is_wired) and bits > 0.0:
                route = part.route
                _follow(
                    parts, part, steps.sending(task, index, bits, route, route, steps.to_station)
                )
        elif bits > 0.0 or not listed.edges_out:
            # A last subtask tells its device that it has ended, even without bits.
            _follow(parts, part, steps.transfer(task, index, bits, part.route, _AT_HOME))


def _follow(parts: list[PartState], producer: PartState, transfer: PartState | None) -> None:
    if transfer is not None:
        transfer.awaited = 1
        producer.lead_to(transfer)
        parts.append(transfer)


def _joined(known: str, new: str) -> str:
    """Return a task's target, such as "local+edge-0", with one more host."""
    if not known or known == new:
        return new
    return known if new in known.split("+") else f"{known}+{new}"
