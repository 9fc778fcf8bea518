"""The steps of parts: sending bits from node to node, and computing."""

import math
from typing import final

from edgelark.simcore.kernel.core.hop import Hop
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.route import Route, Step, Steps
from edgelark.simcore.kernel.core.stage import Stages
from edgelark.simcore.kernel.core.task import TaskState
from edgelark.simcore.kernel.events.clock import BACKHAUL_ENDS, to_s
from edgelark.simcore.kernel.radio.receiver import chosen_way_down
from edgelark.simcore.kernel.routing.network import Network
from edgelark.simcore.kernel.workload.flow import Flow
from edgelark.simcore.vocabulary import UPLINK_WAIT


def report_bits(task: TaskState) -> float:
    """Return what goes up if a task stays on its device. Without cycles, that is its input."""
    if not task.flow.kind.to_station:
        return 0.0
    return task.result_bits or (0.0 if task.cycles else task.size_bits)


class Send(Step):
    """Moves bits hop by hop, from where a part's data is to a goal.

    This one moves the part's `size_bits` to its host. The others differ in what goes where.
    """

    def __init__(self, network: Network) -> None:
        self.network = network
        self.clock = network.context.clock
        self.trace = network.context.trace

    def is_needed(self, part: PartState) -> bool:
        return True

    def bits(self, part: PartState) -> float:
        return part.size_bits

    def source(self, part: PartState, at: Node) -> Node:
        return at

    def goal(self, part: PartState, at: Node) -> Node:
        return part.host()

    def enter(self, part: PartState) -> bool:
        if not self.is_needed(part):
            return False
        part.bits, part.at, part.hop = self.bits(part), self.source(part, part.at), None
        return self.resume(part)

    def resume(self, part: PartState) -> bool:
        hop = part.hop
        while True:
            if hop is not None:
                may_travel = hop.receiver is not None or self.network.has_delays()
                if may_travel and not part.is_sent and self._travel(part, hop):
                    return True
                part.at, hop = hop.receiver or part.at, hop.onward
            if hop is None:
                goal = self.goal(part, part.at)
                part.is_homeward = goal is part.task.node
                if _must_wait(part.at, goal, part.bits):
                    part.hop, part.stage = None, UPLINK_WAIT
                    return True
                hop = self.network.next_hop(part, part.at, goal, part.bits)
                if hop is None:
                    part.at, part.hop = goal, None
                    return False
            part.hop, part.is_sent = hop, False
            if hop.link.take(part, part.bits):
                return True

    def foresee(self, part: PartState, stages: Stages) -> None:
        if self.is_needed(part):
            stages.at = self.source(part, stages.at or part.at)
            self._foresee_hops(part, None, self.bits(part), stages)

    def foresee_rest(self, part: PartState, stages: Stages) -> None:
        hop = part.hop
        if hop is None:  # it waits for `serving` to be bound
            stages.delay(part, math.inf)
            return
        link, stages.peer = hop.link, hop.receiver
        if part.is_sent:
            stages.delay(part, self._travel_left_s(part, hop))
        else:
            left, left_s = link.remaining(part), link.sending_left_s(part)
            if left > 0.0 and not math.isnan(left_s):
                stages.add(link, part, left, left_s, 0.0)
            elif left > 0.0:
                link.foresee(part, left, stages)
            self._foresee_travel(part, hop, stages)
        stages.at = hop.receiver or link.receiver(part)
        self._foresee_hops(part, hop.onward, part.bits, stages)

    def left_s(self, part: PartState) -> float:
        hop = part.hop
        if hop is None:
            return math.nan
        link = hop.link
        if part.is_sent:
            left_s = self._travel_left_s(part, hop)
        else:
            left_s = link.sent_in_s(part) + to_s(link.delay_ns(part, hop))
        while True:
            at = hop.receiver or hop.link.receiver(part)
            onward = hop.onward or self.network.next_hop(part, at, self.goal(part, at), part.bits)
            if onward is None:
                return left_s
            hop = onward
            left_s += hop.link.unqueued_s(part.bits) + to_s(hop.link.delay_ns(part, hop))

    def _foresee_hops(self, part: PartState, hop: Hop | None, bits: float, stages: Stages) -> None:
        at = stages.at or part.at
        while True:
            if hop is None:
                goal = self.goal(part, at)
                if _must_wait(at, goal, bits):
                    stages.delay(part, math.inf)
                    return
                hop = self.network.next_hop(part, at, goal, bits)
                if hop is None:
                    stages.at = goal
                    return
            stages.peer = hop.receiver
            hop.link.foresee(part, bits, stages)
            self._foresee_travel(part, hop, stages)
            at, hop = hop.receiver or hop.link.receiver(part), hop.onward

    def _foresee_travel(self, part: PartState, hop: Hop, stages: Stages) -> None:
        if hop.receiver is not None or self.network.has_delays():
            delay_ns = hop.link.delay_ns(part, hop)
            if delay_ns:
                stages.delay(part, to_s(delay_ns))

    def _travel_left_s(self, part: PartState, hop: Hop) -> float:
        lands_ns = self.clock.step_end_ns(part.since_ns, hop.link.delay_ns(part, hop))
        return to_s(max(lands_ns - self.clock.now_ns, 0))

    def _travel(self, part: PartState, hop: Hop) -> bool:
        """Let bits that have been sent spend a link's delay. Return whether it has one."""
        link = hop.link
        delay_ns, now_ns = link.delay_ns(part, hop), self.clock.now_ns
        if delay_ns:
            part.is_sent, part.stage = True, link.kind.busy_stage
            lands_ns = self.clock.step_end_ns(now_ns, delay_ns)
            self.trace.travelling(part, link.code, lands_ns - now_ns)
            self.clock.schedule(lands_ns, BACKHAUL_ENDS, part)
        return delay_ns > 0


def uncounted_part(flow: Flow, steps: Steps, source: Node, goal: Node, bits: float) -> PartState:
    """Return the one part of a task with which a server gets bits on its own account."""
    task = TaskState(flow, goal, bits, 0.0, math.inf)
    part = task.first = PartState(task, 0, Route(None), steps)
    task.shares, task.open_parts, part.at = 1, 1, source
    return part


def _must_wait(at: Node, goal: Node, bits: float) -> bool:
    """Say whether a part waits for `serving` outside any queue, as it has no upload to make."""
    return (goal.is_unbound and (at.is_wired or bits == 0.0)) or at.is_unbound


class SendToOwner(Send):
    """Bits follow the task's own node, wherever it is by then."""

    def goal(self, part: PartState, at: Node) -> Node:
        return part.task.node


@final
class SendToStation(Send):
    """Bits go up to whichever station receives them."""

    def goal(self, part: PartState, at: Node) -> Node:
        return _station_for(part, at)


def _station_for(part: PartState, at: Node) -> Node:
    return at if at.is_wired else part.route.via or at.station or at


@final
class Download(SendToOwner):
    """What a part of a plain task brings to its device before it starts."""

    def __init__(self, network: Network, cloud: Node) -> None:
        super().__init__(network)
        self.cloud = cloud

    def is_needed(self, part: PartState) -> bool:
        return part.task.download_bits > 0.0

    def bits(self, part: PartState) -> float:
        return part.task.download_bits * part.route.share

    def source(self, part: PartState, at: Node) -> Node:
        if part.task.flow.kind.from_cloud:
            return self.cloud
        gateway = part.route.gateway(at)
        return at if at.is_wired else chosen_way_down(part, gateway) or gateway.station or at


@final
class Input(Send):
    """A plain task's input. With cycles, it incurs the backhaul's latency even without bits."""

    def is_needed(self, part: PartState) -> bool:
        return part.route.host is not None and (part.size_bits > 0.0 or part.cycles > 0.0)

    def enter(self, part: PartState) -> bool:
        processor = part.processor()
        if processor is not None and self.is_needed(part):
            processor.expect(part)
        return super().enter(part)


@final
class Forward(Send):
    """A `fraction` of the input of a part that was moved, from the node that holds it."""

    def __init__(self, network: Network, holder: Node, fraction: float) -> None:
        super().__init__(network)
        self.holder = holder
        self.fraction = fraction

    def bits(self, part: PartState) -> float:
        return part.size_bits * self.fraction

    def source(self, part: PartState, at: Node) -> Node:
        return self.holder

    def enter(self, part: PartState) -> bool:
        processor = part.processor()
        if processor is not None:
            processor.expect(part)
        return super().enter(part)


@final
class Result(Send):
    """A plain task's result: back from its host, or from a device up to a station."""

    def is_needed(self, part: PartState) -> bool:
        task = part.task
        if task.flow.kind.to_station:
            host = part.route.host
            return (host is None or not host.is_wired) and report_bits(task) > 0.0
        return part.route.host is not None and (task.cycles > 0.0 or task.result_bits > 0.0)

    def bits(self, part: PartState) -> float:
        task = part.task
        bits = report_bits(task) if task.flow.kind.to_station else task.result_bits
        return bits * part.route.share

    def source(self, part: PartState, at: Node) -> Node:
        return part.host()

    def goal(self, part: PartState, at: Node) -> Node:
        return _station_for(part, at) if part.task.flow.kind.to_station else part.task.node


@final
class Compute(Step):
    def enter(self, part: PartState) -> bool:
        processor = part.processor()
        if processor is None:
            return self.resume(part)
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
        if part.price:
            part.pay()
        return False

    def foresee(self, part: PartState, stages: Stages) -> None:
        processor = part.processor()
        if processor is not None and part.cycles > 0.0:
            processor.foresee(part, part.cycles, stages)

    def foresee_rest(self, part: PartState, stages: Stages) -> None:
        processor = part.processor()
        if processor is not None and processor.remaining(part) > 0.0:
            processor.foresee(part, processor.remaining(part), stages)


def plain_steps(network: Network, cloud: Node, first: list[Step], at_host: list[Step]) -> Steps:
    """Return the steps of a plain task's part: `first` before it sets out, and `at_host` there."""
    return Steps([*first, Download(network, cloud), Input(network), *at_host, Result(network)])
