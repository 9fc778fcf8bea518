"""A station's radio that an agent divides, through `on_link`."""

from __future__ import annotations

from typing import final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.clock import SCHEDULER
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.kernel.radio.medium import Medium, Scheduler, TransferState
from edgelark.simcore.kernel.views.caller import HookCaller, Question
from edgelark.simcore.kernel.views.grants import checked_grants
from edgelark.simcore.kernel.views.resources import LinkView


class Division(Question):
    """Has an agent divide something. As an event, it is a tick, at which that is done anew."""

    def __init__(self, caller: HookCaller) -> None:
        super().__init__(caller)
        self.cause: i64 = 0
        self.timer = EndOfInstant(self)

    def is_busy(self) -> bool:
        raise NotImplementedError

    def pose(self) -> None:
        clock = self.timer.clock
        self.cause = self.caller.world.trace.cause
        self.timer.set(clock.boundary_ns(clock.now_ns))

    def happen(self) -> None:
        if self.is_busy():
            self.pose()


@final
class LinkQuestion(Division):
    def __init__(self, caller: HookCaller, station: Node) -> None:
        super().__init__(caller)
        self.station = station

    def ask(self) -> None:
        station, world = self.station, self.caller.world
        if not station.uplink.takes_grants():
            return
        if not self.is_busy():
            station.uplink.use(0.0)
            return
        self.cause = world.trace.note("schedule", self.cause, station.member.code)
        self.ask_again()

    def ask_again(self) -> None:
        station, world = self.station, self.caller.world
        place = f" at {station.name}"
        answer = self.call("on_link", LinkView(station), None, place)
        try:
            allotments = checked_grants(station.uplink, answer)
        except Exception as error:
            raise self.caller.failure(error, f"on_link{place}") from error
        station.uplink.grant(allotments)
        band = None if station.uplink.is_slotted else world.band  # which asks for each slot itself
        if band is not None and band.block_end_ns() < world.clock.end_ns:
            self.timer.set(world.clock.boundary_ns(band.block_end_ns()))

    def is_busy(self) -> bool:
        return self.station.uplink.sending.size + self.station.uplink.waiting.size > 0


@final
class EndOfInstant(Timer):
    """Asks once an instant, after all else that happens in it."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.caller.world.clock, SCHEDULER)
        self.question = question

    def ring(self) -> None:
        self.question.ask()


@final
class AgentScheduler(Scheduler):
    def __init__(self, caller: HookCaller, station: Node) -> None:
        self.question = LinkQuestion(caller, station)
        caller.at_ticks.append(self.question)

    def joined(self, medium: Medium, transfer: TransferState) -> None:
        medium.hold(transfer, "scheduler")
        self.question.pose()

    def left(self, medium: Medium) -> None:
        self.question.pose()

    def changed(self, medium: Medium, transfer: TransferState) -> None:
        self.question.pose()

    def asks_agent(self) -> bool:
        self.question.pose()
        return True

    def stalled(self, medium: Medium) -> None:
        """The agent's grants hold, whatever they carry."""

    def moved(self, medium: Medium, group: str) -> None:
        for transfer in medium.transfers():
            if group in (transfer.device().member.group, transfer.peer().member.group):
                self.question.pose()
