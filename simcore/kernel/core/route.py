"""A plan as the kernel holds it: a route for each part, and each route a list of steps."""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.state import State

if TYPE_CHECKING:
    from edgelark.simcore.kernel.core.forecast import Forecast
    from edgelark.simcore.kernel.core.graph import Layout, SubtaskState
    from edgelark.simcore.kernel.core.part import PartState
    from edgelark.simcore.kernel.core.task import TaskState


class Step(State):
    """One stretch of a route. It keeps nothing of a part: all of that is in the `Work`."""

    def enter(self, part: PartState) -> bool:
        """Begin, and return whether the part is now busy. If not, the next step follows at once."""
        raise NotImplementedError

    def resume(self, part: PartState) -> bool:
        """What kept the part busy has ended. Return whether it is busy again."""
        return False

    def foresee(self, part: PartState, forecast: Forecast) -> None:
        """Tell what `enter` would ask of which resources. Estimates and loads are made of that."""
        raise NotImplementedError


@final
class Steps(State):
    def __init__(self, steps: list[Step], alike: i64 = 0) -> None:
        self.steps = vec[Step](steps)
        self.alike = alike  # so many at the start are the same for any host


@final
class Route(State):
    """A checked `Part`. No `host` means the device itself. A setting of 0 is left to the node."""

    def __init__(
        self,
        steps: Steps,
        host: Node | None,
        share: float = 1.0,
        via: Node | None = None,
        power_w: float = 0.0,
        subcarriers: i64 = 0,
        frequency_hz: float = 0.0,
    ) -> None:
        self.steps = steps
        self.host = host
        self.share = share
        self.via = via
        self.power_w = power_w
        self.subcarriers = subcarriers
        self.frequency_hz = frequency_hz

    def target(self) -> str:
        return "local" if self.host is None else self.host.name

    def to(self, host: Node) -> Route:
        return Route(
            self.steps,
            host,
            self.share,
            self.via,
            self.power_w,
            self.subcarriers,
            self.frequency_hz,
        )

    def with_settings(self, power_w: float, subcarriers: i64, frequency_hz: float) -> Route:
        return Route(
            self.steps, self.host, self.share, self.via, power_w, subcarriers, frequency_hz
        )


@final
class CheckedPlan(State):
    """A checked plan."""

    def __init__(self, routes: list[Route], target: str, code: i64, plan: object) -> None:
        self.routes = vec[Route](routes)
        self.target = target
        self.code = code  # of `target` in the task log
        self.plan = plan  # as an agent would give it
        self.is_unbound = False  # a part is for `serving`, and its device has no station
        self.choices: i64 = 0  # that it makes, beside its targets
        self.layout: Layout | None = None  # of a graph, whose one route only stands in


class Decider(State):
    """Whoever places a device's tasks."""

    def __init__(self) -> None:
        self.places_subtasks = False

    def decide(self, task: TaskState) -> None:
        raise NotImplementedError

    def decide_subtask(self, task: TaskState, subtask: SubtaskState) -> None:
        """A subtask that its task's plan left out is ready."""
        raise NotImplementedError

    def notify(self, task: TaskState) -> None:
        """A task has ended."""
