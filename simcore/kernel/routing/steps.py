"""The steps of a route. Each can be entered, and can foresee what entering would take."""

import math
from typing import Final, cast, final

from edgelark.simcore.kernel.backhaul.backhaul import Backhaul
from edgelark.simcore.kernel.core.forecast import Forecast
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.route import Step, Steps
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.radio.receiver import Receiver, chosen_way_down
from edgelark.simcore.kernel.radio.transceiver import hindrance

ON_THE_WAY: Final = 0
RECEIVED: Final = -1  # as a part's `hop`: once it is off the downlink, its bits have come


def report_bits(task: TaskState) -> float:
    """Return what goes up if a task stays on its device. A message is its own result."""
    if not task.flow.kind.to_station:
        return 0.0
    return task.result_bits or (0.0 if task.cycles else task.size_bits)


def entry(part: PartState) -> Node | None:
    return part.route.via or part.task.node.station


@final
class Upload(Step):
    """The input goes to a station."""

    def enter(self, part: PartState) -> bool:
        device, server = part.task.node, part.processor()
        if server is not None and (part.size_bits or part.cycles):
            server.expect(part)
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
class Cross(Step):
    """The input goes on to the target. A task with cycles takes the latency even without bits."""

    def __init__(self, backhaul: Backhaul) -> None:
        self.backhaul = backhaul

    def enter(self, part: PartState) -> bool:
        part.bits = part.size_bits
        if not (part.bits or part.cycles):
            return part.await_station()
        return part.await_station() or self.backhaul.cross(part, cast(Node, part.route.host))

    def resume(self, part: PartState) -> bool:
        return self.backhaul.go_on(part)

    def foresee(self, part: PartState, forecast: Forecast) -> None:
        station = entry(part)
        if station is not None and not part.is_unbound() and (part.size_bits or part.cycles):
            host = cast(Node, part.route.host)
            self.backhaul.foresee(part, station, host, part.size_bits, forecast)


@final
class Compute(Step):
    def enter(self, part: PartState) -> bool:
        processor = part.processor()
        if processor is None:
            return part.await_station() or self.resume(part)
        if part.cycles and processor.is_down():
            processor.router.drop([part.task], "outage")
            return True
        processor.stop_expecting(part)
        if not part.cycles:
            return self.resume(part)
        processor.enter(part, part.cycles)
        return True

    def resume(self, part: PartState) -> bool:
        part.computed = True
        return False

    def foresee(self, part: PartState, forecast: Forecast) -> None:
        processor = part.processor()
        if processor is not None and part.cycles:
            processor.foresee(part, forecast)
        elif part.is_unbound():
            forecast.delay(part, math.inf)


@final
class Report(Step):
    """A result that was computed on the device goes up to its station."""

    def enter(self, part: PartState) -> bool:
        bits = report_bits(part.task) * part.route.share
        if bits:
            part.task.node.transmitter.enter(part, bits)
        return bits > 0.0

    def foresee(self, part: PartState, forecast: Forecast) -> None:
        bits = report_bits(part.task) * part.route.share
        if bits:
            part.task.node.transmitter.foresee(part, bits, forecast)


class Deliver(Step):
    """Bits follow the device: over the backhaul to its station, as often as it takes, then down."""

    def __init__(self, context: Context, backhaul: Backhaul | None) -> None:
        self.context = context
        self.backhaul = backhaul

    def is_needed(self, task: TaskState) -> bool:
        raise NotImplementedError

    def bits(self, part: PartState) -> float:
        raise NotImplementedError

    def source(self, part: PartState) -> Node | None:
        """Return where the bits are. None is the device's own station."""
        raise NotImplementedError

    def enter(self, part: PartState) -> bool:
        if not self.is_needed(part.task):
            return False
        part.bits = self.bits(part) * part.route.share
        part.at = self.source(part)
        part.hop = ON_THE_WAY
        return self.resume(part)

    def resume(self, part: PartState) -> bool:
        device, backhaul = part.task.node, self.backhaul
        if part.hop == RECEIVED:
            return False
        if backhaul is not None and part.path is not None and backhaul.go_on(part):
            return True
        chosen = chosen_way_down(part)
        station = chosen or device.station
        if station is None:
            return False
        if backhaul is not None and backhaul.cross(part, station):
            return True
        if not self._needs_downlink(part, part.bits, station, chosen is not None):
            return False
        part.hop = RECEIVED
        self._downlink(device).enter(part, part.bits)
        return True

    def foresee(self, part: PartState, forecast: Forecast) -> None:
        task = part.task
        if not self.is_needed(task) or part.is_unbound():
            return
        chosen, source = chosen_way_down(part), self.source(part)
        station, bits = chosen or task.node.station, self.bits(part) * part.route.share
        if station is None:
            return
        if self.backhaul is not None and source is not None:
            self.backhaul.foresee(part, source, station, bits, forecast)
        if self._needs_downlink(part, bits, station, chosen is not None):
            self._downlink(task.node).foresee(part, bits, forecast)

    def _needs_downlink(self, part: PartState, bits: float, station: Node, chosen: bool) -> bool:
        if part.task.node.is_wired:
            return False
        takes_time = bits > 0.0 and station.downlink.rate_bps < math.inf
        return takes_time or bool(hindrance(part, station, chosen))

    def _downlink(self, device: Node) -> Receiver:
        if device.receiver is None:
            device.receiver = Receiver(self.context, device.name)
        return device.receiver


@final
class Download(Deliver):
    """What a part brings to its device before it starts."""

    def __init__(self, context: Context, backhaul: Backhaul | None, cloud: Node) -> None:
        super().__init__(context, backhaul)
        self.cloud = cloud

    def is_needed(self, task: TaskState) -> bool:
        return task.download_bits > 0.0

    def bits(self, part: PartState) -> float:
        return part.task.download_bits

    def source(self, part: PartState) -> Node | None:
        return self.cloud if part.task.flow.kind.from_cloud else None


@final
class Answer(Deliver):
    """A result comes back from a server. A task with cycles has one, even of no bits."""

    def is_needed(self, task: TaskState) -> bool:
        return not task.flow.kind.to_station and (task.cycles > 0.0 or task.result_bits > 0.0)

    def bits(self, part: PartState) -> float:
        return part.task.result_bits

    def source(self, part: PartState) -> Node | None:
        return part.route.host


def local_steps(context: Context, backhaul: Backhaul | None, cloud: Node) -> Steps:
    return Steps([Download(context, backhaul, cloud), Compute(), Report()])


def remote_steps(context: Context, backhaul: Backhaul | None, cloud: Node) -> Steps:
    out: list[Step] = [Download(context, backhaul, cloud), Upload()]
    onward: list[Step] = [] if backhaul is None else [Cross(backhaul)]
    return Steps([*out, *onward, Compute(), Answer(context, backhaul)], len(out))
