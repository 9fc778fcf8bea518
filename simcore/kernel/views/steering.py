"""What agents see of a node's motion, and how they steer it."""

from __future__ import annotations

import math
from typing import Any, Final, final

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.mobility.propulsion import Drive
from edgelark.simcore.kernel.mobility.steered import Steered
from edgelark.simcore.kernel.plans.bounds import within
from edgelark.simcore.kernel.world import World

_FARTHEST_M: Final = 1e8
_SLOWEST_M_S: Final = 1e-9
_FASTEST_M_S: Final = 1e5


def steered_path(world: World, node: Node) -> Steered | None:
    movement = world.movements.get(node.member.group)
    path = None if movement is None else movement.paths[node.member.index]
    return path if isinstance(path, Steered) else None


def position_m(world: World, node: Node) -> tuple[float, float]:
    path = steered_path(world, node)
    return (
        world.positions.of(node.row) if path is None else path.position_m(to_s(world.clock.now_ns))
    )


def goal_m(world: World, node: Node) -> tuple[float, float] | None:
    path = steered_path(world, node)
    return None if path is None else path.goal_m(to_s(world.clock.now_ns))


def max_speed_m_s(world: World, node: Node) -> float | None:
    path = steered_path(world, node)
    return None if path is None else path.max_speed_m_s


@final
class Course:
    """A checked `Move`."""

    def __init__(self, world: World, node: Node, to_m: Any, speed_m_s: Any) -> None:
        path, name = steered_path(world, node), node.name
        if path is None:
            raise ImpossibleAction(
                f'{name} cannot be moved. Give the group {node.member.group} "mobility: steered".'
            )
        self.node = node
        self.path: Steered = path
        try:
            x_m, y_m = to_m
        except (TypeError, ValueError):
            raise ImpossibleAction(f"to_m of {name} is {to_m!r}. Give (x, y) in metres.") from None
        self.x_m = within("to_m[0]", x_m, -_FARTHEST_M, _FARTHEST_M, name)
        self.y_m = within("to_m[1]", y_m, -_FARTHEST_M, _FARTHEST_M, name)
        most_m_s = path.max_speed_m_s
        if speed_m_s is None and most_m_s == math.inf:
            raise ImpossibleAction(f"{name} has no mobility.max_speed to go at. Give speed_m_s.")
        self.speed_m_s = most_m_s
        if speed_m_s is not None:
            self.speed_m_s = within("speed_m_s", speed_m_s, 0.0, min(most_m_s, _FASTEST_M_S), name)
        if self.speed_m_s < _SLOWEST_M_S:
            if (self.x_m, self.y_m) != position_m(world, node):
                raise ImpossibleAction(
                    f"speed_m_s of {name} is {self.speed_m_s:g}, so it would never arrive. "
                    "To stop it, move it to its own position_m."
                )
            self.speed_m_s = min(most_m_s, 1.0)

    def take(self, world: World) -> None:
        trace, member = world.trace, self.node.member
        at = world.positions
        if at.buildings is not None:
            x_m, y_m = position_m(world, self.node)
            start = x_m, y_m, at.z_m[self.node.row]
            self.x_m, self.y_m = at.buildings.stop_m(start, (self.x_m, self.y_m))
        event = trace.note(
            "steer", trace.cause, member.code, a=self.x_m, b=self.y_m, c=self.speed_m_s
        )
        self.path.steer(to_s(world.clock.now_ns), self.x_m, self.y_m, self.speed_m_s)
        world.movements[member.group].changed(member.index, event)
        drive = self.node.propulsion
        if isinstance(drive, Drive):
            drive.follow()
