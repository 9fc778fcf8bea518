"""What a steered node sees around it where each node is an agent: its peers, and the devices."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import pi, sqrt

import numpy as np
from numpy.typing import NDArray

from edgelark.agents.envs.devices import Observer
from edgelark.agents.envs.scales import LIMIT
from edgelark.agents.envs.steering import is_steered
from edgelark.simcore.api import DeviceView, StationView
from edgelark.simcore.scenario.schema import Scenario

_MOST_PEERS = 3
_RADII = np.array([1 / 8, 1 / 4, 1 / 2])  # of the side of a station's share of the area
_FEWEST_DEVICES = 0.1  # added to a crowd's size, so that the offset to an empty one is 0


@dataclass(frozen=True)
class Surroundings:
    """Offsets to the nearest steered `peers` and, for a station, the `crowds` of devices near it.

    A crowd is the devices that are nearer to this steered station than to any other, weighted by
    a Gaussian of their distance. There is one for each of three radii.
    """

    peers: int = 0
    crowds: bool = False

    @classmethod
    def of(cls, scenario: Scenario) -> Surroundings:
        stations = sum(group.size for group in scenario.stations.values() if is_steered(group))
        devices = sum(group.size for group in scenario.devices.values() if is_steered(group))
        return cls(min(max(stations + devices - 1, 0), _MOST_PEERS), stations > 0)

    @property
    def features(self) -> list[str]:
        near = [f"near_{i}.{n}" for i in range(self.peers) for n in ("present", "east", "north")]
        ranks = range(len(_RADII) * self.crowds)
        return near + [f"crowd_{i}.{n}" for i in ranks for n in ("density", "east", "north")]

    def observe(
        self, nodes: Sequence[DeviceView | StationView], observer: Observer
    ) -> NDArray[np.float32]:
        """Return a row for each node. One that is not steered has zeros."""
        found = np.zeros((len(nodes), self.peers + len(_RADII) * self.crowds, 3), np.float32)
        rows = [
            row
            for row, node in enumerate(nodes if found.size else ())
            if node.max_speed_m_s is not None and (isinstance(node, StationView) or node.present)
        ]
        places_m = np.array([nodes[row].position_m for row in rows]).reshape(-1, 2)
        if count := max(min(self.peers, len(rows) - 1), 0):
            offsets = (places_m - places_m[:, None]) / (max(*observer.area[1], 1.0) / 2)
            distances = np.hypot(offsets[..., 0], offsets[..., 1])
            np.fill_diagonal(distances, np.inf)
            nearest = distances.argsort(kind="stable")[:, :count, None]
            found[rows, :count, 0] = 1.0
            found[rows, :count, 1:] = np.take_along_axis(offsets, nearest, 1)
        flying = [at for at, row in enumerate(rows) if isinstance(nodes[row], StationView)]
        if self.crowds and flying:
            found[[rows[at] for at in flying], self.peers :] = _crowds(places_m[flying], observer)
        return found.reshape(len(nodes), -1).clip(-LIMIT, LIMIT)


def _crowds(stations_m: NDArray[np.float64], observer: Observer) -> NDArray[np.float64]:
    """Return, by station and radius, the density against an even one, and the offset in radii."""
    devices_m = [device.position_m for device in observer.view.devices if device.present]
    area_m2 = max(observer.area[1][0], 1.0) * max(observer.area[1][1], 1.0)
    radii_m = _RADII * sqrt(area_m2 / len(stations_m))
    offsets_m = np.array(devices_m).reshape(-1, 2) - stations_m[:, None]
    squares_m2 = (offsets_m**2).sum(-1)
    is_own = squares_m2 == squares_m2.min(0)
    weights = np.exp(squares_m2[:, None] / (-2 * radii_m[:, None] ** 2)) * is_own[:, None]
    sizes = weights.sum(-1, keepdims=True)
    even = max(len(devices_m), 1) * 2 * pi * radii_m[:, None] ** 2 / area_m2
    centres = weights @ offsets_m / (sizes + _FEWEST_DEVICES) / radii_m[:, None]
    return np.concatenate([sizes / even - 1, centres], -1)
