"""Checks an agent's answer for a graph or a subtask, and turns it into sites."""

from __future__ import annotations

import math
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any, cast, final

from mypy_extensions import i64

from edgelark.simcore.errors import ImpossibleAction, nearest
from edgelark.simcore.hooks import Part, Schedule
from edgelark.simcore.kernel.core.graph import (
    Graph,
    GraphState,
    Layout,
    ListedSubtask,
    Site,
    SubtaskState,
)
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.route import CheckedPlan
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.plans.choices import CORES
from edgelark.simcore.kernel.routing.graph_steps import Ways, group_of
from edgelark.simcore.state import State

if TYPE_CHECKING:
    from edgelark.simcore.kernel.plans.checks import Plans


@final
class GraphPlans(State):
    def __init__(self, plans: Plans, ways: Ways) -> None:
        self.plans = plans
        self.ways = ways
        self.plain: dict[str, Site] = {"local": ways.home}  # with the nodes' own settings
        self.groups: dict[str, list[Node]] = {}
        for station in plans.stations.values():
            self.groups.setdefault(station.member.group, []).append(station)

    def check(self, state: TaskState, answer: object) -> CheckedPlan:
        """Return the plan of a whole graph, or raise ImpossibleAction."""
        task, device = cast(GraphState, state.graph), state.node
        graph, given = task.graph, cast(Any, answer)
        followers: dict[int, list[int]] = {}
        if isinstance(answer, Schedule):
            sites = self._mapped(device, graph, given.parts, False)
            followers = _followers(graph, given.follows)
        elif isinstance(answer, tuple | list):
            sites = self._all_at(device, graph, self.site(device, answer))
        else:
            sites = self._mapped(device, graph, answer, state.flow.decider.places_subtasks)
        problem = self._problem(state, task, sites)
        if problem:
            raise ImpossibleAction(problem)
        return self._routes(Layout(sites, followers), answer)

    def candidates(self, state: TaskState) -> list[CheckedPlan]:
        """Return the plans that can work, of those that put all unpinned subtasks in one place."""
        task, found, problem = cast(GraphState, state.graph), [], ""
        for site in self._places(state.node):
            sites = self._all_at(state.node, task.graph, site)
            lack = self._problem(state, task, sites)
            if not lack:
                found.append(self._routes(Layout(sites, {}), Part(site.compute.target())))
            problem = problem or lack
        if not found and self._has_no_server(state.node):
            return [self.check(state, Part("serving"))]
        if not found:
            raise ImpossibleAction(f"no one target can run all of its subtasks: {problem}")
        return found

    def check_subtask(self, task: TaskState, subtask: SubtaskState, answer: object) -> Site:
        site, listed = self.site(task.node, answer), subtask.listed
        self._keep_pin(task.node, listed, site)
        problem = self._subtask_problem(task, listed, site)
        if problem:
            raise ImpossibleAction(problem)
        return site

    def subtask_candidates(self, task: TaskState, subtask: SubtaskState) -> list[Site]:
        device, listed = task.node, subtask.listed
        if listed.pin:
            return [subtask.site or self._pinned(device, listed.pin)]
        found = [s for s in self._places(device) if not self._subtask_problem(task, listed, s)]
        if not found:  # its `cycles_on` may name only groups that are further off
            for group in listed.cycles_on:
                if group in self.groups:
                    site = self._pinned(device, group)
                    if not self._subtask_problem(task, listed, site):
                        found.append(site)
        if not found and self._has_no_server(device):
            found.append(self._plain(device, self.plans.serving.unbound))
        if not found:
            raise ImpossibleAction(f'{device.name} reaches nothing that can run "{listed.name}".')
        return found

    def site(self, device: Node, answer: Any) -> Site:
        part = answer[0] if type(answer) in (list, tuple) and len(answer) == 1 else answer
        if not isinstance(part, Part):
            raise ImpossibleAction(
                f"the plan is {answer!r}. A subtask runs whole in one place, so give it one Part."
            )
        given = cast(Any, part)
        if given.share != 1.0 or given.cores not in (None, 1):
            raise ImpossibleAction(
                "a subtask runs whole on one core, so its Part can have no share and no cores."
            )
        plan = self.plans.of(device, part)
        route = plan.routes[0]
        if route.via is not None or route.power_w or route.subcarriers or route.frequency_hz:
            site = self.ways.site(route)
            site.choices = plan.choices & ~CORES  # a subtask has one core in any case
            return site
        return self._plain(device, route.host)

    def named(self, device: Node, target: Any) -> Site:
        return self._plain(device, self.plans.host(device, target))

    def _plain(self, device: Node, host: Node | None) -> Site:
        if host is None:
            return self.ways.home
        site = self.plain.get(host.name)
        if site is None:
            site = self.plain[host.name] = self.ways.site(self.plans.whole(device, host).routes[0])
        return site

    def _places(self, device: Node) -> list[Site]:
        hosts = [*device.attachment.offer_servers(), self.plans.last_resort(device)]
        return [self.ways.home, *[self._plain(device, host) for host in hosts if host is not None]]

    def _has_no_server(self, device: Node) -> bool:
        """Say whether the scenario has servers, but all are down."""
        return bool(self.plans.serving.servers) and not device.attachment.best_servers

    def _pinned(self, device: Node, pin: str) -> Site:
        """A group stands for the device's own station, or else its best server, or its first."""
        if pin == "local":
            return self.ways.home
        members = self.groups.get(pin)
        if members is None:
            return self.named(device, pin)
        for station in [device.station, *device.attachment.best_servers]:
            if station is not None and station.member.group == pin:
                return self._plain(device, station)
        return self._plain(device, members[0])

    def _keep_pin(self, device: Node, listed: ListedSubtask, site: Site) -> None:
        pin, host = listed.pin, site.host
        if not pin or (host is not None and host.member.group == pin):
            return
        if host is not self._pinned(device, pin).host:
            raise ImpossibleAction(
                f'"{listed.name}" is pinned at {pin}, and cannot go to {site.compute.target()}.'
            )

    def _all_at(self, device: Node, graph: Graph, site: Site) -> list[Site | None]:
        """The part's settings hold for what is pinned at its target too."""
        sites: list[Site | None] = []
        for listed in graph.listed_subtasks:
            own = self._pinned(device, listed.pin) if listed.pin else site
            host = site.host
            fits = own.host is host or (host is not None and host.member.group == listed.pin)
            sites.append(site if fits else own)
        return sites

    def _mapped(self, device: Node, graph: Graph, parts: Any, may_leave: bool) -> list[Site | None]:
        if not isinstance(parts, Mapping):
            raise ImpossibleAction(
                f"the plan is {parts!r}. Give one Part, or a mapping from subtasks' names to Parts."
            )
        sites: list[Site | None] = [None] * graph.size
        for name, part in parts.items():
            listed = graph.listed_subtasks[_index(graph, name)]
            try:
                site = sites[listed.index] = self.site(device, part)
            except ImpossibleAction as error:
                raise ImpossibleAction(f'for "{listed.name}", {error}') from None
            self._keep_pin(device, listed, site)
        for listed in graph.listed_subtasks:
            if sites[listed.index] is not None:
                continue
            if listed.pin:
                sites[listed.index] = self._pinned(device, listed.pin)
            elif not may_leave:
                raise ImpossibleAction(
                    f'the plan leaves out "{listed.name}". Give it a Part, or leave it to on_ready '
                    "with a plain mapping."
                )
        return sites

    def _problem(self, state: TaskState, task: GraphState, sites: list[Site | None]) -> str:
        mute = self.plans.why_mute(state.node)
        for listed in task.graph.listed_subtasks:
            site = sites[listed.index]
            if site is None:
                continue
            problem = _cannot_run(state, task, listed, site)
            if problem:
                return problem
            if mute and _sends(state, task, listed, site, sites):
                return mute
        return ""

    def _subtask_problem(self, state: TaskState, listed: ListedSubtask, site: Site) -> str:
        task, mute = cast(GraphState, state.graph), self.plans.why_mute(state.node)
        problem = _cannot_run(state, task, listed, site)
        if problem or not mute:
            return problem
        return mute if _sends(state, task, listed, site, None) else ""

    def _routes(self, layout: Layout, answer: object) -> CheckedPlan:
        names: dict[str, None] = {}
        previous: Site | None = None
        chosen: i64 = 0
        for site in layout.sites:
            if site is not None and site is not previous:
                names[site.compute.target()], previous = None, site
                chosen |= site.choices
        target = "+".join(names)
        route = (previous or self.ways.home).compute
        plan = CheckedPlan([route], target, self.plans.log.code(target), answer)
        plan.layout, plan.choices = layout, chosen
        plan.is_unbound = self.plans.serving.unbound.name in names
        return plan


def _cannot_run(state: TaskState, task: GraphState, listed: ListedSubtask, site: Site) -> str:
    device, host = state.node, site.host
    if host is not None and host.is_unbound:
        return ""
    cycles = task.cycles_on(listed, group_of(device, site))
    if math.isnan(cycles):
        where = device.name if host is None else host.name
        return f'"{listed.name}" has cycles only on {", ".join(listed.cycles_on)}, not on {where}.'
    if cycles and (device.processor if host is None else host.processor) is None:
        lack = f"{device.name} has no cpu" if host is None else f"{host.name} has no server"
        return f'"{listed.name}" has cycles, and {lack}.'
    return ""


def _sends(
    state: TaskState,
    task: GraphState,
    listed: ListedSubtask,
    site: Site,
    sites: list[Site | None] | None,
) -> bool:
    """Say whether a subtask needs the uplink, with the others at `sites` or where they now are."""
    is_local = site.host is None
    if is_local and state.flow.kind.to_station and task.output_bits(listed.index):
        return True
    if not is_local and task.input_bits(listed.index):
        return True
    for edge in listed.edges_out if is_local else listed.edges_in:
        index = edge.target if is_local else edge.source
        other = task.subtasks[index].site if sites is None else sites[index]
        is_across = other is not None and (other.host is None) != is_local
        if is_across and task.amounts.values[edge.part]:
            return True
    return False


def _index(graph: Graph, subtask: Any) -> int:
    name = subtask if isinstance(subtask, str) else getattr(subtask, "name", repr(subtask))
    index = graph.indices.get(name)
    if index is None:
        raise ImpossibleAction(f'the subtask "{name}" is unknown. {nearest(name, graph.indices)}')
    return index


def _followers(graph: Graph, follows: Any) -> dict[int, list[int]]:
    if not isinstance(follows, Mapping):
        raise ImpossibleAction(f"follows is {follows!r}. Give a mapping from name to name.")
    followers: dict[int, list[int]] = {}
    before: dict[int, list[int]] = {
        v.index: [e.source for e in v.edges_in] for v in graph.listed_subtasks
    }
    pairs = {_index(graph, name): _index(graph, earlier) for name, earlier in follows.items()}
    for later, first in sorted(pairs.items()):
        followers.setdefault(first, []).append(later)
        before[later].append(first)
    try:
        TopologicalSorter(before).prepare()
    except CycleError as error:
        names = " > ".join([graph.listed_subtasks[index].name for index in error.args[1]])
        raise ImpossibleAction(f"these would wait for each other: {names}.") from None
    return followers
