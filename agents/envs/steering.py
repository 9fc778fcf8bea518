"""What a policy sees of a steered node, and how its action moves it."""

from __future__ import annotations

from collections.abc import Iterator
from math import dist, hypot, inf, log10

from edgelark.agents.envs.scales import LIMIT, ratio
from edgelark.simcore.api import DeviceView, Move, StationView, View
from edgelark.simcore.scenario.dynamics import Steered
from edgelark.simcore.scenario.nodes import DeviceGroup, StationGroup
from edgelark.simcore.scenario.placement import Area
from edgelark.simcore.scenario.schema import Scenario

CONTROLS = ("east", "north")
FEATURES = (
    *("x", "y", "pace", "peer_east", "peer_north"),
    *("centre_east", "centre_north", "peer_age"),
)
TOP_SPEED_M_S = 20.0  # without a max_speed


def is_steered(group: DeviceGroup | StationGroup) -> bool:
    return isinstance(group.mobility, Steered) and group.size > 0


def any_steered(scenario: Scenario) -> bool:
    devices, stations = scenario.devices.values(), scenario.stations.values()
    return any(map(is_steered, devices)) or any(map(is_steered, stations))


def crossing_s(scenario: Scenario, group: DeviceGroup | StationGroup) -> float:
    """Return how long a steered node takes along the longer side of the area."""
    top_m_s = getattr(group.mobility, "max_speed", inf)
    return max(scenario.joined().area[1]) / (TOP_SPEED_M_S if top_m_s == inf else top_m_s)


def longest_crossing_s(scenario: Scenario) -> float:
    """It is 0 if nothing is steered."""
    groups: list[DeviceGroup | StationGroup]
    groups = [*scenario.devices.values(), *scenario.stations.values()]
    return max((crossing_s(scenario, each) for each in groups if is_steered(each)), default=0.0)


def _top_speed_m_s(node: DeviceView | StationView) -> float:
    most_m_s = node.max_speed_m_s
    return TOP_SPEED_M_S if most_m_s is None or most_m_s == inf else most_m_s


def features(node: DeviceView | StationView, view: View, area: Area, tick_s: float) -> list[float]:
    """A device's peer is its station. A station's is the oldest of the devices that it serves.

    The centre is their mean position, weighted by age. Lengths are in halves of the longer side.
    """
    (west_m, south_m), (width_m, height_m) = area
    here_m = peer_m = centre_m = node.position_m
    age_s = 0.0
    if isinstance(node, DeviceView):
        if node.station:
            peer_m = centre_m = view.station(node.station).position_m
    elif present := [device for device in view.devices if device.present]:
        own = [device for device in present if device.station == node.name] or present
        aged = [(max(map(d.age_s, d.flows), default=0.0) + tick_s, d.position_m) for d in own]
        (age_s, peer_m), total_s = max(aged), sum(each_s for each_s, _ in aged)
        x_m, y_m = (sum(each_s * at_m[axis] for each_s, at_m in aged) for axis in (0, 1))
        centre_m = x_m / total_s, y_m / total_s
    half_m = max(width_m, height_m, 1.0) / 2

    def way(from_m: tuple[float, float], to_m: tuple[float, float]) -> list[float]:
        return [
            min(max((b - a) / half_m, -LIMIT), LIMIT) for a, b in zip(from_m, to_m, strict=True)
        ]

    return [
        *way((west_m + width_m / 2, south_m + height_m / 2), here_m),
        ratio(node.speed_m_s / _top_speed_m_s(node)),
        *way(here_m, peer_m),
        *way(here_m, centre_m),
        min(log10(max(age_s / tick_s, 1.0)), 4),
    ]


def moves(
    node: DeviceView | StationView, levels: dict[str, float], area: Area, tick_s: float
) -> Iterator[Move]:
    """The levels are a velocity, as shares of the top speed. It never leads out of the area."""
    if node.max_speed_m_s is None:
        return
    heading, top_m_s, here_m = [levels[n] for n in CONTROLS], _top_speed_m_s(node), node.position_m
    reach_m = top_m_s * tick_s / max(hypot(*heading), 1.0)
    goal_m = [
        min(max(at_m + level * reach_m, min(low_m, at_m)), max(low_m + size_m, at_m))
        for at_m, level, low_m, size_m in zip(here_m, heading, *area, strict=True)
    ]
    if (speed_m_s := min(dist(here_m, goal_m) / tick_s, top_m_s)) > 1e-6:
        # A shade slower, so that the next tick finds it under way and sees its speed.
        yield Move(node, goal_m, speed_m_s * (1 - 1e-7))
    elif node.goal_m:
        yield Move(node, here_m, 0.0)
