"""Checks an agent's `Part`s against the world, and turns them into routes."""

from typing import Any, Final, cast, final

from mypy_extensions import i64

from edgelark.simcore import limits
from edgelark.simcore.errors import ImpossibleAction, nearest
from edgelark.simcore.hooks import Part
from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.route import Route
from edgelark.simcore.kernel.plans import bounds, choices
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.routing.serving import Serving
from edgelark.simcore.state import State

# A `Part` is read by place, as a tuple: by name, mypyc would trust the types of its fields.
_TARGET: Final = 0
_SHARE: Final = 1
_VIA: Final = 2
_POWER: Final = 3
_SUBCARRIERS: Final = 4
_FREQUENCY: Final = 5
_CORES: Final = 6
_PART: Final[Any] = Part
_SHARES_MAY_MISS: Final = 1e-6  # their sum of 1, as float32 does


@final
class PartChecker(State):
    def __init__(
        self, stations: dict[str, Node], serving: Serving, band: Band | None, has_radio: bool
    ) -> None:
        self.stations = stations
        self.serving = serving
        self.cloud = serving.cloud
        self.band = band
        self.has_radio = has_radio

    def routes(self, owner: Node, answer: object) -> list[Route]:
        """Return a route for each core that each part of a plain task's plan is spread over."""
        parts = _parts(answer)
        shares = [bounds.within("a share", part[_SHARE], 0.0, 1.0) for part in parts]
        total = sum(shares)
        if abs(total - 1.0) > _SHARES_MAY_MISS:
            raise ImpossibleAction(f"the shares add up to {total:.7g}. They must add up to 1.")
        routes: list[Route] = []
        for index, part in enumerate(parts):
            route = self.route(owner, part, shares[index] / total)
            if route.share > 0.0:
                processor = self.processor_of(route.host or owner)
                cores = _checked_cores(processor, part[_CORES])
                route.choices |= choices.SPLIT if route.share < 1.0 else i64(0)
                route.choices |= choices.CORES if cores != usual_cores(processor) else i64(0)
                route.share /= float(cores)
                routes += [route] * cores
        return routes

    def route(self, owner: Node, part: tuple[object, ...], share: float) -> Route:
        route = Route(self.host(owner, part[_TARGET]), share)
        if part[_VIA] is not None:
            route.via = self._station(part[_VIA], "via", [])
        if part[_POWER] is not None and (self.band is None or owner.is_wired):
            raise ImpossibleAction("a power can be chosen only under ofdma, where it buys rate.")
        power_w, width = bounds.checked_sending(self.band, owner, part[_POWER], part[_SUBCARRIERS])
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

    def host(self, owner: Node, name: object) -> Node | None:
        """Return the node that a target means for a task's owner; None for the owner itself."""
        if not isinstance(name, str):
            raise ImpossibleAction(
                f"the target {name!r} is no name. Give one of view.targets(task)."
            )
        if name == "local":
            return None
        if name == "serving":
            if owner.station is not None:
                return self.serving.host(owner)
        elif name != "cloud":
            return self.stations.get(name) or self._station(
                name, "target", ["local", "serving", "cloud"]
            )
        if self.cloud.processor is None:
            raise ImpossibleAction("the scenario has no cloud to send it to.")
        return self.cloud

    def processor_of(self, host: Node) -> Processor | None:
        """Return the processor that a part's settings are checked against."""
        return self.serving.least_server if host.is_unbound else host.processor

    def hosts_in_view(self, owner: Node) -> list[Node | None]:
        """Return the owner, its best servers and the cloud. Work without cycles needs no server."""
        hosts: list[Node | None] = [None, *owner.attachment.offer_servers()]
        station = owner.station
        if self.cloud.processor is not None:
            hosts.append(self.cloud)
        elif len(hosts) == 1 and station is not None and (station.up or owner.is_wired):
            hosts.append(station)
        return hosts

    def why_no_processor(self, owner: Node, host: Node | None) -> str:
        """Say why a host cannot compute, if it cannot."""
        if host is None:
            return f"{owner.name} has no cpu" if owner.processor is None else ""
        has_one = self.serving.can_compute() if host.is_unbound else host.processor is not None
        return "" if has_one else f"{host.name} has no server"

    def why_mute(self, owner: Node) -> str:
        """Say why a node cannot send, if it cannot."""
        if not owner.is_wired:
            if not self.has_radio:
                return "there are bits to send, and the scenario has no radio."
            if self.band is not None and not owner.transmitter.hardware.max_w:
                return f"there are bits to send, and {owner.name} has no transmitter power."
        return ""

    def _station(self, name: object, key: str, others: list[str]) -> Node:
        if not isinstance(name, str) or name not in self.stations:
            remedy = nearest(str(name), [*others, *self.stations])
            raise ImpossibleAction(f"the {key} {name!r} is unknown. {remedy}")
        return self.stations[name]


def only_target(answer: object) -> object:
    """Return the target of an answer that is one `Part` and gives nothing else; otherwise None."""
    if type(answer) is not _PART:
        return None
    part = cast("tuple[object, ...]", answer)
    share = part[_SHARE]
    if not isinstance(share, float) or share != 1.0:
        return None
    for place in range(_VIA, _CORES + 1):
        if part[place] is not None:
            return None
    return part[_TARGET]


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
