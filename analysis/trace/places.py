"""What a map of a run stands on: its nodes, where each is at any time, and the buildings."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgelark.analysis.formatting import counted
from edgelark.analysis.run.stored import StoredRun
from edgelark.analysis.trace.columns import Ints, to_codes, to_numpy
from edgelark.simcore.arrays import Floats

_SKY_M = 1.2e6  # shown around the ground nodes: about as far as a low satellite serves
_LEAP_M = 6e6  # a track bends, and so has a row, long before a satellite has gone this far
_LEAST_WIDTH_M = 10.0


def _columns(table: Any, *names: str) -> Floats:
    return np.column_stack([to_numpy(table[name], np.nan, np.float64) for name in names])


class Places:
    """Devices come first and then stations, in `names` and in every list and array.

    Attributes:
        device_count: How many of the nodes are devices.
        buildings: Each as its rings of corners, the outer wall first.
        extent_m: The least and the greatest x and y that a map should show, as two rows.
        missing: Sentences on what the folder does not tell.
    """

    def __init__(self, result: StoredRun) -> None:
        devices, stations = result.table("devices"), result.table("stations")
        self.device_count = len(devices)
        self.names: list[str] = devices["device"].to_pylist() + stations["station"].to_pylist()
        self.codes = {name: code for code, name in enumerate(self.names)}
        self.groups: list[str] = devices["group"].to_pylist() + stations["group"].to_pylist()
        groups = (result.scenario.get("stations") or {}) | result.scenario["devices"]
        own = [groups.get(group) or {} for group in self.groups]
        self.has_server = [bool(group.get("serves")) for group in own[: len(devices)]]
        self.has_server += stations["has_server"].to_pylist()
        models = [(group.get("mobility") or {}).get("model") for group in own]
        self.in_orbit = np.array([model == "orbit" for model in models])
        self.first_m = np.vstack([_columns(each, "x_m", "y_m") for each in (devices, stations)])
        self.missing: list[str] = []
        self._read_tracks(result)
        self.buildings = _buildings(result)
        self.extent_m = self._extent_m()

    def _read_tracks(self, result: StoredRun) -> None:
        tracks = result.table("tracks")
        node = to_codes(tracks["device"], dict(self.codes))
        order = np.argsort(node, kind="stable")  # each node's rows are in order of time
        self._node, self._rows = node[order], _columns(tracks, "time_s", "x_m", "y_m")[order]
        self.tracked, self._firsts = np.unique(self._node, return_index=True)
        self._lasts = np.append(self._firsts[1:], len(order))[: len(self._firsts)] - 1
        # Of a very large group, only some members have tracks.
        self.untracked = np.isin(self.groups, [self.groups[code] for code in self.tracked])
        self.untracked[self.tracked] = False
        if count := int(self.untracked.sum()):
            self.missing.append(
                f"The map leaves out {counted(count, 'moving node')}, whose paths were not stored."
            )
        if len(order) and "joined" not in tracks.column_names:
            self.missing.append("This run stored no turns, so nodes move straight between samples.")

    def _extent_m(self) -> Floats:
        grounded = ~self.in_orbit if not self.in_orbit.all() else self.in_orbit
        walls_m = [rings[0] for rings in self.buildings]
        points_m = np.vstack(
            [self.first_m[grounded], self._rows[grounded[self._node], 1:], *walls_m]
        )
        points_m = points_m[np.isfinite(points_m).all(axis=1)]
        low_m, high_m = (
            (points_m.min(axis=0), points_m.max(axis=0)) if len(points_m) else np.zeros((2, 2))
        )
        spare_m = max(_LEAST_WIDTH_M - (high_m - low_m).max(), 0.0) / 2
        spare_m += _SKY_M * bool(self.in_orbit.any())
        return np.array([low_m - spare_m, high_m + spare_m])

    def _rows_at(self, time_s: float) -> Ints:
        """Return each track's last row up to a time, by bisecting all tracks at once."""
        low, high = self._firsts, self._lasts
        while (low < high).any():
            middle = (low + high + 1) // 2
            is_past = self._rows[middle, 0] <= time_s
            low, high = np.where(is_past, middle, low), np.where(is_past, high, middle - 1)
            high = np.maximum(low, high)
        return low

    def _leaps(self, rows: Ints, following: Ints) -> Ints:
        """Say which steps take a satellite off one edge of the Earth's map and onto the other."""
        steps_m = self._rows[following, 1:] - self._rows[rows, 1:]
        found: Ints = self.in_orbit[self._node[rows]] & (np.hypot(*steps_m.T) > _LEAP_M)
        return found

    def at(self, time_s: float) -> Floats:
        """Return each node's x and y, or NaN where no path was stored."""
        rows = self._rows_at(time_s)
        following = np.minimum(rows + 1, self._lasts)
        following = np.where(self._leaps(rows, following), rows, following)
        before, step = self._rows[rows], self._rows[following] - self._rows[rows]
        share = np.divide(
            time_s - before[:, 0], step[:, 0], out=np.zeros(len(rows)), where=step[:, 0] > 0
        )
        found_m = self.first_m.copy()
        found_m[self.untracked] = np.nan
        found_m[self.tracked] = before[:, 1:] + share.clip(0, 1)[:, None] * step[:, 1:]
        return found_m

    def paths(self, start_s: float, end_s: float) -> dict[int, Floats]:
        """Return for each moving node rows of time, x and y, between which `at` is linear."""
        firsts = self._rows_at(start_s).tolist()
        lasts = np.minimum(self._rows_at(end_s) + 1, self._lasts).tolist()
        found = {}
        for node, first, last in zip(self.tracked.tolist(), firsts, lasts, strict=True):
            path = self._rows[first : last + 1]
            if self.in_orbit[node]:
                rows = np.arange(first, last)
                leaps = np.flatnonzero(self._leaps(rows, rows + 1))
                held = np.column_stack([path[leaps + 1, 0], path[leaps, 1:]])
                path = np.insert(path, leaps + 1, held, axis=0)
            found[node] = path
        return found


def _buildings(result: StoredRun) -> list[list[Floats]]:
    if not result.has_table("buildings") or not len(table := result.table("buildings")):
        return []
    corners = _columns(table, "building", "ring", "x_m", "y_m")
    starts = np.flatnonzero(np.diff(corners[:, :2], axis=0).any(axis=1)) + 1
    found: dict[float, list[Floats]] = {}
    for ring in np.split(corners, starts):
        found.setdefault(ring[0, 0], []).append(ring[:, 2:])
    return list(found.values())
