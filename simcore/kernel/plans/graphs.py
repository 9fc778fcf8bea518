"""Checks an agent's answer for a graph or for one subtask: pins, mappings and schedules."""

import math
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, cast, final

from edgelark.simcore.errors import ImpossibleAction, nearest
from edgelark.simcore.hooks import Part, Schedule
from edgelark.simcore.kernel.core.graph import Graph, GraphState, ListedSubtask, SubtaskState
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.plan import CheckedPlan
from edgelark.simcore.kernel.core.route import Route
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.graphs.parts import GraphPlan, GraphSteps
from edgelark.simcore.kernel.plans.parts import PartChecker, only_target
from edgelark.simcore.state import State

Routes = list[Route | None]  # for each subtask; None leaves it to `on_ready`


@final
class GraphChecker(State):
    def __init__(self, parts: PartChecker, steps: GraphSteps) -> None:
        self.parts = parts
        self.steps = steps
        # With the nodes' own settings:
        self.local = Route(None)
        self.usual: Routes = []  # by the host's row
        self.answers: dict[str, object] = {}  # that name only a target
        self.groups: dict[str, list[Node]] = {}
        for station in parts.stations.values():
            self.add_host(station)

    def add_host(self, host: Node) -> None:
        """Let pins and `cycles_on` name a node's group."""
        self.groups.setdefault(host.member.group, []).append(host)

    def check(self, task: TaskState, graph: GraphState, answer: object) -> CheckedPlan:
        """Return the plan of a whole graph, or raise ImpossibleAction."""
        shape, given = graph.shape, cast(Any, answer)
        follows = None
        if isinstance(answer, Schedule):
            routes = self._mapped(task, shape, given.parts, False)
            follows = _follows(shape, given.follows)
        elif isinstance(answer, (tuple, list)):
            routes = self._all_at(task, shape, self._route(task, answer))
        else:
            routes = self._mapped(task, shape, answer, task.flow.decider.places_subtasks)
        problem = self._problem(task, graph, routes)
        if problem:
            raise ImpossibleAction(problem)
        plan = self._plan(shape, routes, answer)
        plan.follows = follows
        return plan

    def candidates(self, task: TaskState, graph: GraphState) -> list[CheckedPlan]:
        """Return the plans that can work, of those that put all unpinned subtasks in one place."""
        found: list[CheckedPlan] = []
        problem = ""
        for host in self.parts.hosts_for(task.flow):
            route = self.usual_route(host)
            routes = self._all_at(task, graph.shape, route)
            lack = self._problem(task, graph, routes)
            if not lack:
                found.append(self._plan(graph.shape, routes, self._answer(route)))
            problem = problem or lack
        if not found and task.flow.home is not None:
            return [self.check(task, graph, Part("home"))]
        if not found and self._servers_are_down(task.node):
            return [self.check(task, graph, Part("serving"))]
        for route in [] if found else self._further_off(task):
            routes = self._all_at(task, graph.shape, route)
            if not self._problem(task, graph, routes):
                found.append(self._plan(graph.shape, routes, self._answer(route)))
        if not found:
            raise ImpossibleAction(f"no one target can run all of its subtasks: {problem}")
        return found

    def check_subtask(self, task: TaskState, subtask: SubtaskState, answer: object) -> CheckedPlan:
        route = self._route(task, answer)
        self._keep_pin(task, subtask.listed, route)
        problem = self._subtask_problem(task, subtask.listed, route, None)
        if problem:
            raise ImpossibleAction(problem)
        return self._addition(subtask, route, answer)

    def subtask_candidates(self, task: TaskState, subtask: SubtaskState) -> list[CheckedPlan]:
        routes = self.subtask_routes(task, subtask)
        return [self._addition(subtask, route, self._answer(route)) for route in routes]

    def subtask_routes(self, task: TaskState, subtask: SubtaskState) -> list[Route]:
        """Return a route to each target that a subtask is offered."""
        flow, owner, listed = task.flow, task.node, subtask.listed
        if listed.pin:
            routes = [subtask.route or self._pinned(task, listed.pin)]
        else:
            in_view = [self.usual_route(host) for host in self.parts.hosts_for(flow)]
            routes = self._that_work(task, listed, in_view)
        if not routes:  # its `cycles_on` may name only groups that are further off
            groups = [group for group in listed.cycles_on if group in self.groups]
            pinned = [self._pinned(task, each) for each in groups]
            routes = self._that_work(task, listed, [r for r in pinned if (r.host or owner).up])
            if not (routes or self._servers_are_down(owner)):
                routes = self._that_work(task, listed, pinned)
        if not routes and self._servers_are_down(owner):
            routes = [self.usual_route(self.parts.serving.unbound)]
        if not routes:
            routes = self._that_work(task, listed, self._further_off(task))
        if not routes:
            lack = self.parts.why_too_small(task, owner.station or owner)
            cause = f": {lack}" if lack else "."
            raise ImpossibleAction(
                f'{owner.name} reaches nothing that can run "{listed.name}"{cause}'
            )
        return routes

    def usual_route(self, host: Node | None) -> Route:
        if host is None:
            return self.local
        while len(self.usual) <= host.row:
            self.usual.append(None)
        route = self.usual[host.row]
        if route is None:
            route = self.usual[host.row] = Route(host)
        return route

    def _answer(self, route: Route) -> object:
        target = route.target()
        if target not in self.answers:
            self.answers[target] = Part(target)
        return self.answers[target]

    def _plan(self, shape: Graph, routes: Routes, answer: object) -> GraphPlan:
        listed, placed = shape.listed, cast(list[Route], routes)
        if any(route is None for route in routes):
            listed = [each for each in listed if routes[each.index] is not None]
            placed = [route for route in routes if route is not None]
        return GraphPlan(placed, listed, self.steps, answer, False)

    def _addition(self, subtask: SubtaskState, route: Route, answer: object) -> CheckedPlan:
        return GraphPlan([route], [subtask.listed], self.steps, answer, True)

    def _route(self, task: TaskState, answer: Any) -> Route:
        is_list = type(answer) is list or type(answer) is tuple
        part: Any = answer[0] if is_list and len(answer) == 1 else answer
        target = only_target(part)
        if target is not None:
            return self.usual_route(self.parts.target_of(task, target))
        if not isinstance(cast(object, part), Part):
            raise ImpossibleAction(
                f"the plan is {answer!r}. A subtask runs whole in one place, so give it one Part."
            )
        if part.share != 1.0 or part.cores not in (None, 1):
            raise ImpossibleAction(
                "a subtask runs whole on one core, so its Part can have no share and no cores."
            )
        return self.parts.route(task, part, 1.0)

    def _further_off(self, task: TaskState) -> list[Route]:
        """Return the routes that are left to try, when no target in view can run a subtask."""
        routes = self._awaited_neighbour(task.node)
        if task.memory_bits() > 0.0 and task.node.station is not None:
            routes.insert(0, self.usual_route(self.parts.target_of(task, "serving")))
        return routes

    def _awaited_neighbour(self, owner: Node) -> list[Route]:
        """Return the route to the nearest serving device, for an owner with no other target."""
        neighbours = self.parts.neighbours
        if neighbours is None or owner.is_wired:
            return []
        return [self.usual_route(each) for each in neighbours.nearest_anywhere(owner)]

    def _servers_are_down(self, owner: Node) -> bool:
        return bool(self.parts.serving.servers) and not owner.attachment.best_servers

    def _pinned(self, task: TaskState, pin: str) -> Route:
        """A group stands for the owner's station, or else its best host in view, or its first."""
        if pin == "local":
            return self.local
        owner, members = task.node, self.groups.get(pin)
        if members is None:
            return self.usual_route(self.parts.target_of(task, pin))
        near = [] if members[0].is_wired else self.parts.hosts_in_view(owner)
        for station in [owner.station, *owner.attachment.best_servers, *near]:
            if station is not None and station.member.group == pin:
                return self.usual_route(station)
        return self.usual_route(None if members[0] is owner else members[0])

    def _keeps_pin(self, task: TaskState, pin: str, host: Node | None) -> bool:
        if pin == "" or (host is not None and host.member.group == pin):
            return True
        return host is self._pinned(task, pin).host

    def _keep_pin(self, task: TaskState, listed: ListedSubtask, route: Route) -> None:
        if not self._keeps_pin(task, listed.pin, route.host):
            raise ImpossibleAction(
                f'"{listed.name}" is pinned at {listed.pin}, and cannot go to {route.target()}.'
            )

    def _all_at(self, task: TaskState, shape: Graph, route: Route) -> Routes:
        """The route's settings hold for what is pinned at its target too."""
        return [
            route if self._keeps_pin(task, each.pin, route.host) else self._pinned(task, each.pin)
            for each in shape.listed
        ]

    def _mapped(self, task: TaskState, shape: Graph, parts: Any, may_leave: bool) -> Routes:
        if type(parts) is not dict and not isinstance(parts, Mapping):
            raise ImpossibleAction(
                f"the plan is {parts!r}. Give one Part, or a mapping from subtasks' names to Parts."
            )
        routes: Routes = [None] * shape.size
        by_name: dict[object, object] = parts if type(parts) is dict else dict(parts)
        route: Route | None = None
        last_part: object = None
        for name, part in by_name.items():
            listed = shape.listed[_index(shape, name)]
            if route is None or part is not last_part:  # neighbours mostly share one
                try:
                    route, last_part = self._route(task, part), part
                except ImpossibleAction as error:
                    raise ImpossibleAction(f'for "{listed.name}", {error}') from None
            routes[listed.index] = route
            self._keep_pin(task, listed, route)
        for listed in shape.listed:
            if routes[listed.index] is not None:
                continue
            if listed.pin:
                routes[listed.index] = self._pinned(task, listed.pin)
            elif not may_leave:
                raise ImpossibleAction(
                    f'the plan leaves out "{listed.name}". Give it a Part, or leave it to on_ready '
                    "with a plain mapping."
                )
        return routes

    def _that_work(
        self, task: TaskState, listed: ListedSubtask, routes: list[Route]
    ) -> list[Route]:
        return [each for each in routes if not self._subtask_problem(task, listed, each, None)]

    def _problem(self, task: TaskState, graph: GraphState, routes: Routes) -> str:
        for listed in graph.shape.listed:
            route = routes[listed.index]
            problem = "" if route is None else self._subtask_problem(task, listed, route, routes)
            if problem:
                return problem
        return ""

    def _subtask_problem(
        self, task: TaskState, listed: ListedSubtask, route: Route, others: Routes | None
    ) -> str:
        """Say what keeps a subtask from a route. By default the others are where they now are."""
        graph, host = cast(GraphState, task.graph), route.host or task.node
        cycles = graph.cycles_at(listed, host)
        if math.isnan(cycles):
            groups = ", ".join(listed.cycles_on)
            return f'"{listed.name}" has cycles only on {groups}, not on {host.name}.'
        if cycles > 0.0 and host.processor is None:
            lack = self.parts.why_no_processor(task.node, route.host)
            if lack:
                return f'"{listed.name}" has cycles, and {lack}.'
        if cycles > 0.0 and task.memory_bits() > 0.0:
            lack = self.parts.why_too_small(task, host)
            if lack:
                return lack
        if self.parts.has_plain_radio:
            return ""
        # Data that leaves a local subtask goes where its receiver is, which is checked there.
        if route.host is None and self.parts.neighbours is not None and not self.parts.has_radio:
            return ""
        mute = self.parts.why_mute(task.node, route)
        return mute if mute and _sends(task, graph, listed, route, others) else ""


def _sends(
    task: TaskState, graph: GraphState, listed: ListedSubtask, route: Route, others: Routes | None
) -> bool:
    """Say whether a subtask needs its owner's transmitter."""
    is_local = route.host is None
    if is_local and task.flow.kind.to_station and graph.output_bits(listed.index):
        return True
    if not is_local and graph.input_bits(listed.index):
        return True
    for edge in listed.edges_out if is_local else listed.edges_in:
        index = edge.target if is_local else edge.source
        other = graph.subtasks[index].route if others is None else others[index]
        if other is not None and (other.host is None) != is_local and graph.edge_bits(edge):
            return True
    return False


def _index(shape: Graph, subtask: Any) -> int:
    name = subtask if isinstance(subtask, str) else getattr(subtask, "name", repr(subtask))
    index = shape.indices.get(name)
    if index is None:
        raise ImpossibleAction(f'the subtask "{name}" is unknown. {nearest(name, shape.indices)}')
    return index


def _follows(shape: Graph, follows: Any) -> dict[int, int]:
    if not isinstance(follows, Mapping):
        raise ImpossibleAction(f"follows is {follows!r}. Give a mapping from name to name.")
    pairs = {_index(shape, name): _index(shape, earlier) for name, earlier in follows.items()}
    before: dict[int, list[int]] = {s.index: [e.source for e in s.edges_in] for s in shape.listed}
    for later, first in pairs.items():
        before[later].append(first)
    try:
        TopologicalSorter(before).prepare()
    except CycleError as error:
        names = " > ".join([shape.listed[index].name for index in error.args[1]])
        raise ImpossibleAction(f"these would wait for each other: {names}.") from None
    return dict(sorted(pairs.items()))
