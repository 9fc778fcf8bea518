"""Checks an agent's `Part`s against the world, and turns them into routes."""

from typing import Any, Final, cast, final

from mypy_extensions import i64

from edgelark.simcore import limits
from edgelark.simcore.errors import ImpossibleAction, nearest
from edgelark.simcore.hooks import Part
from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.route import Route
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.core.variant import VariantState
from edgelark.simcore.kernel.plans import bounds, choices
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.routing.neighbours import Neighbours
from edgelark.simcore.kernel.routing.serving import Serving
from edgelark.simcore.kernel.workload.flow import Flow
from edgelark.simcore.state import State

# A `Part` is read by place, as a tuple: by name, mypyc would trust the types of its fields.
_TARGET: Final = 0
_SHARE: Final = 1
_VIA: Final = 2
_POWER: Final = 3
_SUBCARRIERS: Final = 4
_FREQUENCY: Final = 5
_CORES: Final = 6
_VARIANT: Final = 7
_BITS_PER_GIGABYTE: Final = 8e9
_PART: Final[Any] = Part
_SHARES_MAY_MISS: Final = 1e-6  # their sum of 1, as float32 does


@final
class PartChecker(State):
    def __init__(
        self,
        stations: dict[str, Node],
        serving: Serving,
        band: Band | None,
        has_radio: bool,
        neighbours: Neighbours | None,
    ) -> None:
        self.stations = stations
        self.serving = serving
        self.cloud = serving.cloud
        self.band = band
        self.has_radio = has_radio
        self.has_plain_radio = has_radio and band is None and neighbours is None  # all can send
        self.neighbours = neighbours  # None without direct links

    def routes(self, task: TaskState, answer: object) -> list[Route]:
        """Return a route for each core that each part of a plain task's plan is spread over."""
        owner, parts = task.node, _parts(answer)
        shares = [bounds.within("a share", part[_SHARE], 0.0, 1.0) for part in parts]
        total = sum(shares)
        if abs(total - 1.0) > _SHARES_MAY_MISS:
            raise ImpossibleAction(f"the shares add up to {total:.7g}. They must add up to 1.")
        routes: list[Route] = []
        for index, part in enumerate(parts):
            route = self.route(task, part, shares[index] / total)
            if route.share > 0.0:
                processor = self.processor_of(route.host or owner)
                cores = _checked_cores(processor, part[_CORES])
                route.choices |= choices.SPLIT if route.share < 1.0 else i64(0)
                route.choices |= choices.CORES if cores != usual_cores(processor) else i64(0)
                route.share, route.cores = route.share / float(cores), cores
                routes += [route] * cores
        return routes

    def route(self, task: TaskState, part: tuple[object, ...], share: float) -> Route:
        if part[_VARIANT] is not None and task.flow.graphs is not None:
            raise ImpossibleAction("a graph has no variants.")
        owner, route = task.node, Route(self.target_of(task, part[_TARGET]), share)
        if part[_VIA] is not None:
            self._set_way(owner, route, part[_VIA])
            if part[_TARGET] == "serving" and route.relays is not None:
                route.host = self.host(route.relays[-1], "serving", task.memory_bits())
        band = self._band_for(route)
        if part[_POWER] is not None and (band is None or owner.is_wired):
            raise ImpossibleAction("a power can be chosen only under ofdma, where it buys rate.")
        power_w, width = bounds.checked_sending(band, owner, part[_POWER], part[_SUBCARRIERS])
        route.choices = choices.in_sending(owner, None if part[_POWER] is None else power_w, width)
        route.power_w = 0.0 if power_w is None else power_w
        route.subcarriers = 0 if width is None else width
        stands_still = power_w is not None and power_w == 0.0
        if part[_FREQUENCY] is not None:
            host = route.host or owner
            processor = self.processor_of(host)
            clock_hz = bounds.checked_frequency_hz(processor, host.name, part[_FREQUENCY])
            route.frequency_hz, stands_still = clock_hz, stands_still or clock_hz == 0.0
            route.choices |= choices.in_clock(processor, clock_hz)
        if share > 0.0 and stands_still:
            raise ImpossibleAction("a part with zero power or frequency would never end. Use Hold.")
        return route

    def target_of(self, task: TaskState, name: object) -> Node | None:
        return self.target(task.flow, name, task.memory_bits())

    def target(self, flow: Flow, name: object, memory_bits: float = 0.0) -> Node | None:
        """Return the node that a target means for a flow's tasks; None for their owner."""
        is_home = isinstance(name, str) and name == "home"
        return self.home(flow) if is_home else self.host(flow.node, name, memory_bits)

    def home(self, flow: Flow) -> Node:
        if flow.home is None:
            raise ImpossibleAction(
                f'the flow "{flow.kind.name}" of {flow.node.name} has no home. Give it a state.'
            )
        return flow.home

    def host(self, owner: Node, name: object, memory_bits: float = 0.0) -> Node | None:
        """Return the node that any target but `home` means; None for the owner itself."""
        if not isinstance(name, str):
            raise ImpossibleAction(
                f"the target {name!r} is no name. Give one of view.targets(task)."
            )
        if name == "local":
            return None
        if name == "serving":
            if owner.station is not None:
                if memory_bits > 0.0:
                    return self.serving.host_with(owner, memory_bits)
                return self.serving.host(owner)
            if not self.stations and self.cloud.processor is None:
                raise ImpossibleAction('the scenario has no station or cloud for "serving".')
        elif name != "cloud":
            return self.stations.get(name) or self._serving_device(owner, name)
        if self.cloud.processor is None:
            raise ImpossibleAction("the scenario has no cloud to send it to.")
        return self.cloud

    def processor_of(self, host: Node) -> Processor | None:
        """Return the processor that a part's settings are checked against."""
        return self.serving.least_server if host.is_unbound else host.processor

    def hosts_for(self, flow: Flow) -> list[Node | None]:
        """Return those in view or, for a flow with a state, its owner and its home."""
        home = flow.home
        if home is None:
            return self.hosts_in_view(flow.node)
        home.offered = True
        is_needed = flow.node.processor is None
        return [None, home] if is_needed or (home.up and not home.is_unbound) else [None]

    def hosts_in_view(self, owner: Node) -> list[Node | None]:
        """Return the owner, its best servers, the cloud and its neighbours that serve."""
        hosts: list[Node | None] = [None, *owner.attachment.offer_servers()]
        station = owner.station
        if self.cloud.processor is not None:
            hosts.append(self.cloud)
        elif len(hosts) == 1 and station is not None and (station.hears(owner) or owner.is_wired):
            hosts.append(station)
        if self.neighbours is not None and not owner.is_wired:
            hosts += self.neighbours.nearest(owner)
        return hosts

    def why_no_processor(self, owner: Node, host: Node | None) -> str:
        """Say why a host cannot compute, if it cannot."""
        if host is None:
            return f"{owner.name} has no cpu" if owner.processor is None else ""
        has_one = self.serving.can_compute() if host.is_unbound else host.processor is not None
        return "" if has_one else f"{host.name} has no {'server' if host.is_wired else 'cpu'}"

    def why_too_small(self, task: TaskState, host: Node) -> str:
        """Say why a host's memory could never hold a task, if it could not."""
        bits, processor = task.memory_bits(), host.processor
        if host.is_unbound and not self.serving.can_hold(bits):
            return f"{_memory_need(task)}, and no server has that much."
        if processor is None or processor.can_hold(bits):
            return ""
        has = _gigabytes(processor.chip.memory_bits)
        return f"{_memory_need(task)}, and {host.name} has only {has}."

    def why_mute(self, owner: Node, route: Route) -> str:
        """Say why a node cannot send along a route, if it cannot."""
        if owner.is_wired:
            return ""
        if not self.has_radio and (route.host is None or route.host.is_wired):
            return "there are bits to send, and the scenario has no radio."
        if self._band_for(route) is not None and not owner.transmitter.hardware.max_w:
            return f"there are bits to send, and {owner.name} has no transmitter power."
        return ""

    def _band_for(self, route: Route) -> Band | None:
        """Return the band of a route's first hop."""
        is_direct = route.relays is not None or not (route.host is None or route.host.is_wired)
        return self.neighbours.band if is_direct and self.neighbours is not None else self.band

    def _serving_device(self, owner: Node, name: str) -> Node | None:
        neighbours = self.neighbours
        if neighbours is None or name not in neighbours.devices:
            raise self._unknown("target", name, ["local", "serving", "home", "cloud"])
        device = neighbours.devices[name]
        if device is owner:
            return None
        if not neighbours.serves(device):
            raise ImpossibleAction(f'{name} does not serve. Give its group "serves: true".')
        if owner.is_wired:
            raise ImpossibleAction("a station's own tasks cannot go to a device.")
        return device

    def _set_way(self, owner: Node, route: Route, via: object) -> None:
        """`via` is a station, or a list of relays that may end in one."""
        names = list(via) if isinstance(via, (list, tuple)) else [via]
        devices = {} if self.neighbours is None else self.neighbours.devices
        relays: list[Node] = []
        for name in names:
            if route.via is not None:
                raise ImpossibleAction(f"via goes on after {route.via.name}. A station ends it.")
            if not isinstance(name, str) or not (name in self.stations or name in devices):
                if self.neighbours is None and isinstance(via, (list, tuple)):
                    raise ImpossibleAction(f'via {name!r} is no station, and relays need "direct".')
                raise self._unknown("via", name, [])
            if name in self.stations:
                route.via = self.stations[name]
                continue
            relay = devices[name]
            if relay is owner or relay is route.host or relay in relays or owner.is_wired:
                raise ImpossibleAction(f"{name} cannot be a relay of this part: it is on its way.")
            if not relay.transmitter.hardware.max_w and self._needs_power():
                raise ImpossibleAction(f"{name} cannot relay: it has no transmitter power.")
            relays.append(relay)
        route.relays = relays or None

    def _needs_power(self) -> bool:
        return self.band is not None or cast(Neighbours, self.neighbours).band is not None

    def _unknown(self, key: str, name: object, others: list[str]) -> ImpossibleAction:
        devices = [] if self.neighbours is None else list(self.neighbours.devices)
        remedy = nearest(str(name), [*others, *self.stations, *devices])
        return ImpossibleAction(f"the {key} {name!r} is unknown. {remedy}")


def _memory_need(task: TaskState) -> str:
    name = "" if task.variant is None else task.variant.name
    variant = f' as the variant "{name}"' if name else ""
    return f"the task needs {_gigabytes(task.memory_bits())} of memory{variant}"


def _gigabytes(bits: float) -> str:
    return f"{bits / _BITS_PER_GIGABYTE:.6g} GB"


def only_target(answer: object) -> object:
    """Return the target of an answer that is one `Part` and gives nothing else; otherwise None."""
    if type(answer) is not _PART:
        return None
    part = cast("tuple[object, ...]", answer)
    share = part[_SHARE]
    if not isinstance(share, float) or share != 1.0:
        return None
    for place in range(_VIA, _VARIANT + 1):
        if part[place] is not None:
            return None
    return part[_TARGET]


def named_variant(task: TaskState, answer: object) -> VariantState | None:
    """Return the variant that a plan's parts name, if any do."""
    variants = [each for each in task.variants or [] if each.name]
    found: VariantState | None = None
    for part in _parts(answer):
        name = part[_VARIANT]
        if name is None:
            continue
        named = [each for each in variants if isinstance(name, str) and each.name == name]
        if not variants:
            raise ImpossibleAction(f'the flow "{task.flow.kind.name}" has no variants.')
        if not named:
            remedy = nearest(str(name), [each.name for each in variants])
            raise ImpossibleAction(f"the variant {name!r} is unknown. {remedy}")
        if found is not None and found is not named[0]:
            raise ImpossibleAction("the parts name different variants, and a task has one.")
        found = named[0]
    return found


def usual_cores(processor: Processor | None) -> i64:
    return i64(1) if processor is None else processor.chip.cores_per_part


def _checked_cores(processor: Processor | None, cores: object) -> i64:
    if cores is None:
        return usual_cores(processor)
    most = min(1.0 if processor is None else processor.units, limits.CORES_PER_PART)
    return bounds.whole("cores", cores, 1, most)


def _parts(answer: object) -> list[tuple[object, ...]]:
    given: Any = answer if isinstance(answer, list) or not isinstance(answer, _PART) else [answer]
    parts = list(given) if isinstance(given, (list, tuple)) else []
    if not parts or not all(type(part) is _PART or isinstance(part, _PART) for part in parts):
        raise ImpossibleAction(f"the plan is {answer!r}. Give a Part, or a list of them.")
    return parts
