"""What the views say about a flow's home, and the checks of the `Migrate` command."""

import math
from typing import cast

from edgelark.simcore.errors import ImpossibleAction, nearest
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.routing.homes import can_move
from edgelark.simcore.kernel.workload.flow import Flow
from edgelark.simcore.kernel.world import World


def checked_goal(world: World, flow: Flow, name: object) -> Node:
    """Return the server that a flow's state could move to."""
    parts = world.plans.parts
    parts.home(flow)
    names = ["serving", "home", "cloud"]
    if not (isinstance(name, str) and (name in names or name in world.stations)):
        remedy = nearest(str(name), [*names, *world.stations])
        raise ImpossibleAction(f"{name!r} is no station, and cannot be a home. {remedy}")
    goal = cast(Node, parts.target(flow, name))
    if goal.processor is None and not goal.is_unbound:
        raise ImpossibleAction(f"{goal.name} has no server, and cannot be a home.")
    return goal


def home_name(flow: Flow) -> str | None:
    home = flow.home
    return None if home is None or home.is_unbound else home.name


def migration_s(world: World, flow: Flow, name: object) -> float:
    goal = checked_goal(world, flow, name)
    if goal is flow.home:
        return 0.0
    if not can_move(flow, goal):
        return math.inf
    ahead = world.look_ahead
    ahead.compare(False)
    ahead.sum_part(world.homes.part_for(flow, goal), None)
    return ahead.delay_s
