"""A server whose clock an agent divides, through `on_server`."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import Any, final

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.kernel.compute.divided import AgentDivided, Divider
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.plans.bounds import checked_frequency_hz
from edgelark.simcore.kernel.views.caller import HookCaller
from edgelark.simcore.kernel.views.resources import ServerView
from edgelark.simcore.kernel.views.scheduling import Division
from edgelark.simcore.kernel.views.task import WorkView


@final
class ServerQuestion(Division):
    def __init__(self, caller: HookCaller, server: AgentDivided) -> None:
        super().__init__(caller)
        self.server = server

    def is_busy(self) -> bool:
        return self.server.on and self.server.running.size > 0

    def ask(self) -> None:
        server = self.server
        if not self.is_busy():
            return
        self.cause = self.caller.world.trace.note("schedule", self.cause, server.code, 0, "server")
        self.ask_again()

    def ask_again(self) -> None:
        server = self.server
        place = f" at {server.name}"
        answer = self.call("on_server", ServerView(server), None, place)
        try:
            clocks_hz = checked_clocks_hz(server, answer)
        except Exception as error:
            raise self.caller.failure(error, f"on_server{place}") from error
        server.grant(clocks_hz)


@final
class AgentDivider(Divider):
    def __init__(self, caller: HookCaller, server: AgentDivided) -> None:
        self.question = ServerQuestion(caller, server)
        caller.at_ticks.append(self.question)

    def changed(self) -> None:
        self.question.pose()


def checked_clocks_hz(server: AgentDivided, answer: Any) -> dict[PartState, float]:
    if not isinstance(answer, Mapping):
        raise ImpossibleAction(f"the answer is {answer!r}. Give {{part: hertz}}.")
    clocks_hz: dict[PartState, float] = {}
    total_hz = 0.0
    for view, given in answer.items():
        if (
            not isinstance(view, WorkView)
            or view._state.resource is not server
            or view._state.unit is None
        ):
            raise ImpossibleAction(f"{view!r} is not one of server.parts.")
        pauses = isinstance(given, Real) and not isinstance(given, bool) and float(given) == 0.0
        clock_hz = 0.0 if pauses else checked_frequency_hz(server, server.name, given)
        clocks_hz[view._state] = clock_hz
        total_hz += clock_hz
    most_hz = server.units * server.chip.max_hz
    if total_hz > most_hz * (1.0 + 1e-6):
        raise ImpossibleAction(
            f"the clocks add up to {total_hz:g} Hz, and {server.name} has {most_hz:g} Hz in all."
        )
    return clocks_hz
