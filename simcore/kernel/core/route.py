"""A plan as the kernel holds it: a route for each part, and the steps that parts go through."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.state import State

if TYPE_CHECKING:
    from edgelark.simcore.kernel.core.part import PartState
    from edgelark.simcore.kernel.core.stage import Stages


class Step(State):
    """One thing that a part does, such as computing. All parts share it, so it keeps no state."""

    def enter(self, part: PartState) -> bool:
        """Begin, and return whether the part is now busy. If not, the next step follows at once."""
        raise NotImplementedError

    def resume(self, part: PartState) -> bool:
        """What kept the part busy has ended. Return whether it is busy again."""
        return False

    def foresee(self, part: PartState, stages: Stages) -> None:
        """List what the step would ask of which resources. Estimates and loads are made of that."""

    def foresee_rest(self, part: PartState, stages: Stages) -> None:
        """List what is left of it, for a part that it keeps busy now."""
        self.foresee(part, stages)

    def left_s(self, part: PartState) -> float:
        """Return how much longer it will keep a part busy; NaN if that depends on a queue."""
        return math.nan


@final
class Steps(State):
    def __init__(self, steps: list[Step]) -> None:
        self.steps = vec[Step](steps)


@final
class Route(State):
    """A checked `Part`: where a share of a task runs, and with which settings.

    No `host` means the task's own node, and a setting of 0 is left to the node.
    """

    def __init__(self, host: Node | None, share: float = 1.0) -> None:
        self.host = host
        self.share = share
        self.cores: i64 = 1  # that its part is spread over, each of which has this route
        self.relays: list[Node] | None = None  # the devices on the way there, in order
        self.via: Node | None = None  # the station that receives the upload
        self.power_w = 0.0
        self.subcarriers: i64 = 0
        self.frequency_hz = 0.0
        self.choices: i64 = 0  # a bit for each of the scenario's `choices` that it uses

    def target(self) -> str:
        return "local" if self.host is None else self.host.name

    def gateway(self, owner: Node) -> Node:
        """Return the device that talks to a station for a task's owner."""
        relays, host = self.relays, self.host
        return relays[-1] if relays is not None and (host is None or host.is_wired) else owner

    def is_unbound(self) -> bool:
        """Say whether it is for `serving`, on a device that has no station yet."""
        return self.host is not None and self.host.is_unbound

    def copy(self) -> Route:
        """Return one to change. Many parts may share this one."""
        route = Route(self.host, self.share)
        route.via, route.power_w, route.subcarriers = self.via, self.power_w, self.subcarriers
        route.frequency_hz, route.choices = self.frequency_hz, self.choices
        route.relays, route.cores = self.relays, self.cores
        return route
