"""Stand-ins for resources, on which copies of parts are served without touching the run."""

import math
from typing import Final, cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.core.hop import Link
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Resource
from edgelark.simcore.kernel.core.route import Step
from edgelark.simcore.kernel.core.slots import SLOT_END
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.state import State

# Parts on one radio at once. Beyond this they queue, which leaves the total time the same.
_MOST_DIVIDED: Final = 64


class Served(Step):
    """The one step of a copy, which knows the stage that it is at."""

    def stage(self) -> StageState:
        raise NotImplementedError


def stage_of(part: PartState) -> StageState:
    return cast(Served, part.steps.steps[0]).stage()


@final
class StandInLink(Resource):
    """Serves each part at its stage's mean rate, as slowed by the others that it serves."""

    def __init__(self, context: Context, link: Link) -> None:
        super().__init__(context, link.name, link.kind, link.units, link.discipline)
        self.link = link

    def enter(self, part: PartState, amount: float) -> None:
        if stage_of(part).is_divided:
            self.most_running = min(self.most_running, _MOST_DIVIDED)
        super().enter(part, amount)

    def serve(self, part: PartState) -> None:
        stage_of(part).subcarriers = []
        self._pace_all(self.running.members() if self._interact(part) else [part])

    def pace(self, part: PartState, rate: float, power_w: float, why: str) -> None:
        super().pace(part, rate, power_w, why)
        if why == SLOT_END and self.link.couples_parts():  # it draws no more, but keeps its share
            self._pace_all(self.running.members(), True)

    def dispatch(self) -> None:
        super().dispatch()
        first = self.running.first
        if first is not None and self._interact(first):
            self._pace_all(self.running.members())

    def _interact(self, part: PartState) -> bool:
        return stage_of(part).is_divided or self.link.couples_parts()

    def _pace_all(self, parts: list[PartState], only_unfinished: bool = False) -> None:
        stages = [stage_of(part) for part in parts]
        for index, stage in enumerate(stages):
            stage.speed = stage.power = 1.0
            stage.is_sending = self.slots is None or self.remaining(parts[index]) > 0.0
        if len(stages) > 1:
            self.link.divide(stages)
        for index, part in enumerate(parts):
            if only_unfinished and part.left == 0.0:
                continue
            stage = stages[index]
            rate, power_w = math.inf, 0.0
            if stage.length_s > 0.0:
                rate = stage.amount / stage.length_s * stage.speed
                power_w = stage.energy_j / stage.length_s * stage.power
            if rate != part.rate or power_w != part.power_w or rate == 0.0:
                self.pace(part, rate, power_w, "")


@final
class StandIns(State):
    """Makes each stand-in when it is first needed, and keeps it."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.made: dict[Resource, Resource] = {}

    def of(self, resource: Resource, hidden_parts: i64) -> Resource:
        """`hidden_parts` share a server with the copies, but are not copied themselves."""
        stand_in = self.made.get(resource)
        if isinstance(resource, Processor):
            server = resource.stand_in(self.context) if stand_in is None else stand_in
            cast(Processor, server).frequency_hz = resource.frequency_hz
            cast(Processor, server).hidden_parts = hidden_parts
            stand_in = server
        elif stand_in is None:
            stand_in = StandInLink(self.context, cast(Link, resource))
        self.made[resource], stand_in.node = stand_in, resource.node
        return stand_in
