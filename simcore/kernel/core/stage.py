"""What a part would ask of each resource in turn. Steps list it, and the look-ahead times it."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, cast, final

from librt.vecs import append, vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.state import State

if TYPE_CHECKING:
    from edgelark.simcore.kernel.core.resource import Resource


@final
class StageState(State):
    """A time at one resource or, with None, a delay that holds none. Times count from now."""

    def __init__(self, part: PartState) -> None:
        self.subcarriers: list[int] = []  # that it holds, where that matters
        self.comparison: i64 = 0  # in which it was listed
        self.peer: Node | None = None  # at the other end of its radio link
        # What it asks of that link, once its transceiver has been asked to `describe` it:
        self.power_w = 0.0
        self.width: i64 = 0
        self.assign(None, part, 0.0, 0.0, 0.0)

    def assign(
        self,
        resource: Resource | None,
        part: PartState,
        amount: float,
        length_s: float,
        energy_j: float,
    ) -> None:
        self.resource = resource
        self.part = part
        self.amount = amount  # bits or cycles
        self.length_s = length_s  # with a core or link to itself, and the mean number of attempts
        self.energy_j = energy_j
        self.station_j = 0.0  # what its peer, a station, draws to send it down
        self.peer_w = 0.0  # what a device draws that receives it from another
        self.ready_s = 0.0  # the wait for something outside the resource, such as a busy radio
        self.is_decision = False  # the wait for a plan to take effect, which no slot rounds
        self.is_divided = False  # it shares a radio, so that parts side by side slow each other
        self.steady_bps = 0.0  # of a full queue, on a link whose slots add to a lone part's time
        # If an attempt can be lost:
        self.first_loss = 0.0  # the chance of that, for the first attempt
        self.retry_loss = 0.0  # and for each later one
        self.retries = 0.0
        self.retry_s = 0.0  # what each adds
        self.retries_s = 0.0  # what they add on average, which is in `length_s`
        # If it waits for a service: the number of stages after it that are the fetch.
        self.fetch_stages: i64 = 0
        self.is_kept = False  # that service, once it is fetched
        # What the look-ahead finds:
        self.turn_s = 0.0  # when the resource has room for it
        self.slowdown = 1.0  # through sharing or preemption
        # Beside other parts on one radio, as shares of what it has alone:
        self.speed = 1.0
        self.power = 1.0
        self.is_sending = True

    def device(self) -> Node:
        """Return the device whose radio it uses."""
        return cast(Node, cast("Resource", self.resource).node)

    def peer_j(self) -> float:
        return self.peer_w * self.length_s if self.peer_w and self.length_s < math.inf else 0.0

    def chance_within(self, spare_s: float) -> float:
        """Return the chance that an attempt gets through, with so much time for retries."""
        fitting = spare_s / self.retry_s if self.retry_s > 0.0 else math.inf
        retries = float(math.floor(min(fitting, self.retries)))
        return 1.0 - self.first_loss * math.pow(self.retry_loss, retries)


@final
class Stages(State):
    """A list that keeps its objects, since an agent may ask for millions of estimates."""

    def __init__(self) -> None:
        self.kept = vec[StageState]()
        self.size: i64 = 0
        self.at: Node | None = None  # where the bits of the part at hand will be by now
        self.peer: Node | None = None  # the receiver of the hop at hand, if the route says
        # Plans that differ only in their hosts are listed under one number, to share their upload.
        self.comparison: i64 = 0

    def add(
        self,
        resource: Resource | None,
        part: PartState,
        amount: float,
        length_s: float,
        energy_j: float,
    ) -> StageState:
        if self.size == len(self.kept):
            self.kept = append(self.kept, StageState(part))
        stage = self.kept[self.size]
        self.size += 1
        stage.assign(resource, part, amount, length_s, energy_j)
        stage.comparison, stage.peer = self.comparison, self.peer
        return stage

    def delay(self, part: PartState, delay_s: float) -> StageState:
        return self.add(None, part, 0.0, delay_s, 0.0)

    def repeat(self, resource: Resource, part: PartState, amount: float) -> bool:
        """Take the stage that the last plan had here, if it is the same. Return whether it is."""
        if not self.comparison or self.size == len(self.kept):
            return False
        stage = self.kept[self.size]
        is_same = stage.resource is resource and stage.part is part and stage.amount == amount
        if is_same and stage.comparison == self.comparison and stage.peer is self.peer:
            self.size += 1
            return True
        return False

    def add_part(self, part: PartState) -> None:
        """List all stages of a part that has not set out."""
        self.at = part.at
        for step in part.steps.steps:
            step.foresee(part, self)

    def add_rest(self, part: PartState) -> None:
        """List the stages that are left of a part that is under way."""
        self.at = part.at
        steps = part.steps.steps
        steps[part.step].foresee_rest(part, self)
        for index in range(part.step + 1, len(steps)):
            steps[index].foresee(part, self)
