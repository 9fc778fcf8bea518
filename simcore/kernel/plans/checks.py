"""Checks an agent's parts against the world, and turns them into routes."""

from typing import Any, Final, cast, final

from mypy_extensions import i64

from edgelark.simcore import limits
from edgelark.simcore.errors import ImpossibleAction, nearest
from edgelark.simcore.hooks import Part
from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.route import CheckedPlan, Route, Steps
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.task_log import TaskLog
from edgelark.simcore.kernel.plans import bounds, choices
from edgelark.simcore.kernel.plans.subtasks import GraphPlans
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.routing.serving import Serving
from edgelark.simcore.kernel.routing.steps import report_bits
from edgelark.simcore.state import State

_PART: Final[Any] = Part


@final
class Plans(State):
    def __init__(
        self,
        log: TaskLog,
        stations: dict[str, Node],
        serving: Serving,
        band: Band | None,
        has_radio: bool,
        local: Steps,
        remote: Steps,
    ) -> None:
        self.log = log
        self.stations = stations
        self.serving = serving
        self.cloud = serving.cloud
        self.band = band
        self.has_radio = has_radio
        self.local = local
        self.remote = remote
        self.graphs: GraphPlans | None = None  # if a flow has a graph
        # Whole tasks with the nodes' own settings, which are the same for all devices:
        self.on_stations: list[CheckedPlan | None] = [None] * (len(stations) + 2)
        self.on_devices: list[CheckedPlan | None] = [None] * (limits.CORES_PER_PART + 1)  # by cores
        # An agent's answer is mostly the plan that it had estimated last.
        self.latest: CheckedPlan | None = None
        self.latest_task: i64 = -1
        self.latest_ns: i64 = -1
        self.latest_changes: i64 = 0

    def check(self, task: TaskState, answer: object) -> CheckedPlan:
        """Return the routes of a task, or raise ImpossibleAction."""
        if task.graph is not None:
            return self._unchanged(task, answer) or cast(GraphPlans, self.graphs).check(
                task, answer
            )
        plan = self._unchanged(task, answer) or self.of(task.node, answer)
        problem = self.problem(task, plan)
        if problem:
            raise ImpossibleAction(problem)
        return plan

    def remember(self, task: TaskState, plan: CheckedPlan) -> None:
        if isinstance(plan.plan, tuple):  # a list may be changed before it is given as the answer
            self.latest, self.latest_task = plan, task.id
            self.latest_ns, self.latest_changes = task.node.now_ns(), task.node.transmitter.changes

    def of(self, device: Node, answer: object) -> CheckedPlan:
        if type(answer) is _PART and _is_whole(cast("tuple[object, ...]", answer)):
            return self.whole(device, self.host(device, cast("tuple[object, ...]", answer)[0]))
        parts = _parts(answer)
        total = 0.0
        for part in parts:
            total += _share(part)
        if abs(total - 1.0) > 1e-6:
            raise ImpossibleAction(f"the shares add up to {total:.7g}. They must add up to 1.")
        routes: list[Route] = []
        chosen: i64 = 0
        for part in parts:
            share = _share(part) / total
            in_part = self._add_routes(routes, device, part, share)
            if share > 0.0:
                chosen |= in_part | (choices.SPLIT if share < 1.0 else i64(0))
        plan = self._routes(routes, answer)
        plan.choices = chosen
        return plan

    def whole(self, device: Node, host: Node | None) -> CheckedPlan:
        cores = _cores(device.processor if host is None else host.processor)
        known = self.on_devices if host is None else self.on_stations
        place = cores if host is None else host.row
        plan = known[place]
        if plan is None:
            route = Route(self._steps(host), host, 1.0 / float(cores))
            plan = known[place] = self._routes([route] * cores, _PART(route.target()))
        return plan

    def candidates(self, task: TaskState) -> list[CheckedPlan]:
        """Return the whole plans that can work: local, the best servers, the cloud."""
        if task.graph is not None:
            return cast(GraphPlans, self.graphs).candidates(task)
        device, attachment = task.node, task.node.attachment
        needs = i64(task.cycles > 0.0) + 2 * i64(task.size_bits > 0.0)
        needs += 4 * i64(report_bits(task) > 0.0)
        if needs != attachment.offered_for:
            attachment.offers, attachment.offered_for = self._offers(task, device), needs
        return attachment.offers

    def _offers(self, task: TaskState, device: Node) -> list[CheckedPlan]:
        found: list[CheckedPlan] = []
        self._offer(found, task, None)
        for station in device.attachment.offer_servers():
            self._offer(found, task, station)
        last = self.last_resort(device)
        if last is not None:
            self._offer(found, task, last)
        if not found and device.station is not None:
            self._offer(found, task, self.serving.unbound)
        if not found:
            raise ImpossibleAction(f"{device.name} has no cpu, and reaches no server.")
        return found

    def last_resort(self, device: Node) -> Node | None:
        """Return the target after a device's best servers. Work without cycles needs no server."""
        if self.cloud.processor is not None:
            return self.cloud
        station = device.station
        return station if station and station.up and not device.attachment.best_servers else None

    def problem(self, task: TaskState, plan: CheckedPlan) -> str:
        """Say what a task needs that a plan lacks, if anything."""
        device, sends = task.node, False
        for route in plan.routes:
            host = route.host
            if task.cycles and not self.can_compute(device, host):
                lack = f"{device.name} has no cpu" if host is None else f"{host.name} has no server"
                return f"the task has cycles, and {lack}."
            sends = sends or (report_bits(task) if host is None else task.size_bits) > 0.0
        return self.why_mute(device) if sends else ""

    def can_compute(self, device: Node, host: Node | None) -> bool:
        if host is None:
            return device.processor is not None
        return self.serving.can_compute() if host.is_unbound else host.processor is not None

    def why_mute(self, device: Node) -> str:
        """Say why a device cannot send, if it cannot."""
        if not device.is_wired:
            if not self.has_radio:
                return "there are bits to send, and the scenario has no radio."
            if self.band is not None and not device.transmitter.hardware.max_w:
                return f"there are bits to send, and {device.name} has no transmitter power."
        return ""

    def _unchanged(self, task: TaskState, answer: object) -> CheckedPlan | None:
        plan, device = self.latest, task.node
        if plan is None or plan.plan is not answer or task.id != self.latest_task:
            return None
        same = (
            device.now_ns() == self.latest_ns and device.transmitter.changes == self.latest_changes
        )
        return plan if same else None

    def _offer(self, found: list[CheckedPlan], task: TaskState, host: Node | None) -> None:
        plan = self.whole(task.node, host)
        if not self.problem(task, plan):
            found.append(plan)

    def _steps(self, host: Node | None) -> Steps:
        return self.local if host is None else self.remote

    def _routes(self, routes: list[Route], answer: object) -> CheckedPlan:
        names = [routes[0].target()]
        for route in routes:
            if route.target() not in names:
                names.append(route.target())
        target = names[0] if len(names) == 1 else "+".join(names)
        plan = CheckedPlan(routes, target, self.log.code(target), answer)
        plan.is_unbound = self.serving.unbound.name in names
        return plan

    def _add_routes(
        self, routes: list[Route], device: Node, part: tuple[object, ...], share: float
    ) -> i64:
        """Add a route for each core that a part is spread over, and return its choices."""
        host = self.host(device, part[0])
        processor = device.processor if host is None else host.processor
        via = None if part[2] is None else self._station(part[2], "via", [])
        if part[3] is not None and (self.band is None or device.is_wired):
            raise ImpossibleAction("a power can be chosen only under ofdma, where it buys rate.")
        power_w, width = bounds.checked_sending(self.band, device, part[3], part[4])
        chosen = choices.in_sending(device, None if part[3] is None else power_w, width)
        frequency_hz = 0.0
        if part[5] is not None:
            node = device.name if host is None else host.name
            frequency_hz = bounds.checked_frequency_hz(processor, node, part[5])
            chosen |= choices.in_clock(processor, frequency_hz)
        if share and (
            (power_w is not None and power_w == 0.0)
            or (part[5] is not None and frequency_hz == 0.0)
        ):
            raise ImpossibleAction("a part with zero power or frequency would never end. Use Hold.")
        cores = _cores(processor)
        if part[6] is not None:
            most = min(1.0 if processor is None else processor.units, limits.CORES_PER_PART)
            cores = bounds.whole("cores", part[6], 1, most)
            chosen |= choices.CORES if cores != _cores(processor) else i64(0)
        share /= float(cores)
        route = Route(
            self._steps(host),
            host,
            share,
            via,
            0.0 if power_w is None else power_w,
            0 if width is None else width,
            frequency_hz,
        )
        for _ in range(cores if share else i64(0)):
            routes.append(route)
        return chosen

    def host(self, device: Node, name: object) -> Node | None:
        if not isinstance(name, str):
            raise ImpossibleAction(
                f"the target {name!r} is no name. Give one of view.targets(task)."
            )
        if name == "local":
            return None
        if name == "serving":
            if device.station is not None:
                return self.serving.host(device)
        elif name != "cloud":
            return self.stations.get(name) or self._station(
                name, "target", ["local", "serving", "cloud"]
            )
        if self.cloud.processor is None:
            raise ImpossibleAction("the scenario has no cloud to send it to.")
        return self.cloud

    def _station(self, name: object, key: str, others: list[str]) -> Node:
        if not isinstance(name, str) or name not in self.stations:
            remedy = nearest(str(name), [*others, *self.stations])
            raise ImpossibleAction(f"the {key} {name!r} is unknown. {remedy}")
        return self.stations[name]


def _cores(processor: Processor | None) -> i64:
    return i64(1) if processor is None else processor.chip.cores_per_part


def _is_whole(part: tuple[object, ...]) -> bool:
    """Say whether a `Part` gives only its target. Its fields are unchecked, so read by place."""
    share = part[1]
    if not isinstance(share, float) or share != 1.0:
        return False
    return (
        part[2] is None
        and part[3] is None
        and part[4] is None
        and part[5] is None
        and part[6] is None
    )


def _parts(answer: object) -> list[tuple[object, ...]]:
    given: Any = answer if isinstance(answer, list) or not isinstance(answer, _PART) else [answer]
    parts = list(given) if isinstance(given, (list, tuple)) else []
    if not parts or not all(type(part) is _PART or isinstance(part, _PART) for part in parts):
        raise ImpossibleAction(f"the plan is {answer!r}. Give a Part, or a list of them.")
    return parts


def _share(part: tuple[object, ...]) -> float:
    return bounds.within("a share", part[1], 0.0, 1.0)
