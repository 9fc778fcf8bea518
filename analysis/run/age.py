"""Age of information, rebuilt exactly from the tasks.

Between two refreshes the age is t − s, where s is the arrival of the newest finished task. So a
flow's history is a set of ramps of slope 1, and each figure here is a closed form over them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from edgelark.analysis.run.data import Ints, RunData
from edgelark.analysis.run.stored import stays
from edgelark.simcore.arrays import Floats


@dataclass(frozen=True)
class Ramps:
    """One flow's age on all its devices: t − `stamp_s` from `start_s` to `stop_s`.

    The ramps of each device are in time order, and tile its measured time in the run.
    """

    device: Ints
    start_s: Floats
    stop_s: Floats
    stamp_s: Floats
    cap_s: Floats  # where the age stops growing

    @property
    def low_s(self) -> Floats:
        return np.minimum(self.start_s - self.stamp_s, self.cap_s)

    @property
    def high_s(self) -> Floats:
        return np.minimum(self.stop_s - self.stamp_s, self.cap_s)

    @property
    def capped_from_s(self) -> Floats:
        return np.clip(self.stamp_s + self.cap_s, self.start_s, self.stop_s)

    def mean_s(self) -> float:
        areas = self.high_s * (self.stop_s - self.start_s) - (self.high_s - self.low_s) ** 2 / 2
        return float(areas.sum() / self._total_s)

    @cached_property
    def _time_above_s(self) -> Callable[[Floats], Floats]:
        """A ramp from a to b spends max(b − x, 0) − max(a − x, 0) above x, before any cap."""
        over_high, over_low = _excess(self.high_s), _excess(self.low_s)
        sat_s = self.stop_s - self.capped_from_s
        caps_s, cap = np.unique(self.cap_s[sat_s > 0], return_inverse=True)
        at_cap_s = np.bincount(cap, sat_s[sat_s > 0], len(caps_s))
        return lambda ages_s: (
            over_high(ages_s) - over_low(ages_s) + (ages_s[:, None] < caps_s) @ at_cap_s
        )

    @cached_property
    def _total_s(self) -> float:
        return float((self.stop_s - self.start_s).sum())

    def share_above(self, ages_s: Floats) -> Floats:
        """Return the share of time spent above each of some ages."""
        return np.asarray(np.clip(self._time_above_s(ages_s) / self._total_s, 0, 1))

    def percentiles_s(self, shares: Floats) -> Floats:
        """Return the lowest age at or below which each share of the time is spent."""
        low_s, high_s = np.zeros(len(shares)), np.full(len(shares), self.high_s.max())
        for _ in range(60):  # halvings, to the last bit
            middle_s = (low_s + high_s) / 2
            enough = self.share_above(middle_s) <= 1 - shares + 1e-12
            low_s, high_s = np.where(enough, low_s, middle_s), np.where(enough, middle_s, high_s)
        return high_s

    @property
    def _ends_stay(self) -> NDArray[np.bool_]:
        other_device = self.device[1:] != self.device[:-1]
        return np.append(other_device | (self.start_s[1:] > self.stop_s[:-1]), True)

    def over_time(self, bins: int) -> tuple[Floats, Floats, Floats]:
        """Return the edges of equal intervals, and the mean and the highest age in each."""
        begin_s, end_s = self.start_s.min(), self.stop_s.max()
        edges_s = np.linspace(begin_s, end_s, bins + 1)
        width_s = (end_s - begin_s) / bins
        first = ((self.start_s - begin_s) / width_s).astype(np.intp).clip(0, bins - 1)
        last = (np.ceil((self.stop_s - begin_s) / width_s - 1e-9).astype(np.intp) - 1).clip(
            0, bins - 1
        )
        stamps = self._stamp_from(self.start_s, first, edges_s)
        stamps -= self._stamp_from(self.stop_s, last, edges_s)
        # The first start and last stop of each stay say how much of each interval it takes.
        changes = np.flatnonzero(np.append(True, self._ends_stay))
        stays = np.column_stack([self.start_s[changes[:-1]], self.stop_s[changes[1:] - 1]])
        stays, counts = np.unique(stays, axis=0, return_counts=True)
        inside_s = np.clip(edges_s[:, None], *stays.T)
        spans_s = np.diff(inside_s, axis=0) * counts
        times = (spans_s * (inside_s[:-1] + inside_s[1:]) / 2).sum(axis=1)
        present_s = spans_s.sum(axis=1)
        mean_s = (times - stamps - self._above_cap(edges_s)) / np.where(
            present_s, present_s, np.nan
        )
        return edges_s, mean_s, np.minimum(self._highest(last, edges_s), self.cap_s.max())

    def _above_cap(self, edges_s: Floats) -> Floats:
        """Integrate over each interval how far the ramps would rise above their caps."""
        over = self.capped_from_s < self.stop_s
        reached_s = (self.stamp_s + self.cap_s)[over]
        start_s, stop_s = self.capped_from_s[over], self.stop_s[over]
        totals = [((np.clip(edge, start_s, stop_s) - reached_s) ** 2).sum() / 2 for edge in edges_s]
        return np.diff(totals)

    def _stamp_from(self, since_s: Floats, place: Ints, edges_s: Floats) -> Floats:
        """Integrate over each interval the sum of the stamps, each counted from `since_s` on."""
        bins = len(edges_s) - 1
        own = np.bincount(place, self.stamp_s * (edges_s[place + 1] - since_s), bins)
        added = np.bincount(place, self.stamp_s, bins)
        return np.asarray(own + (np.cumsum(added) - added) * np.diff(edges_s))

    def _highest(self, last: Ints, edges_s: Floats) -> Floats:
        peak_s = np.zeros(len(edges_s) - 1)
        np.maximum.at(peak_s, last, self.high_s)
        # A ramp that runs past an edge is as high there as the edge is above its stamp.
        first = np.searchsorted(edges_s, self.start_s, side="right") - 1
        long = np.flatnonzero(first < last)
        counts = (last - first)[long]
        bins = np.repeat(first[long] - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        np.maximum.at(peak_s, bins, edges_s[bins + 1] - np.repeat(self.stamp_s[long], counts))
        return peak_s

    def sawtooth(self, device: int, teeth: int) -> tuple[Floats, Floats]:
        """Return the times and ages of the corners of a device's last ramps."""
        own = np.flatnonzero(self.device == device)[-teeth:]
        times_s = np.column_stack(
            [self.start_s[own], self.capped_from_s[own], *[self.stop_s[own]] * 2]
        )
        ages_s = np.minimum(times_s - self.stamp_s[own, None], self.cap_s[own, None])
        corners = np.ones(times_s.shape, dtype=bool)
        corners[:, 1] = times_s[:, 1] < times_s[:, 2]
        # A device has no age from when it leaves until it comes back.
        ages_s[:, 3], corners[:, 3] = 0.0, self._ends_stay[own]
        corners[-1:, 3] = False
        return times_s[corners], ages_s[corners]


def _excess(values: Floats) -> Callable[[Floats], Floats]:
    """Return the function that gives Σ max(value − level, 0) for each of some levels."""
    rising = np.sort(values)
    sums = np.append(np.cumsum(rising[::-1])[::-1], 0.0)

    def excess(levels: Floats) -> Floats:
        below = np.searchsorted(rising, levels, side="right")
        return np.asarray(sums[below] - (len(rising) - below) * levels)

    return excess


def tracked_flows(run: RunData) -> dict[str, pd.DataFrame]:
    """Return the rows of `flows` that track age, by flow, with each device's number as `code`."""
    rows = run.flows[run.flows["track_age"].astype(bool)]
    rows = rows.assign(code=pd.Index(run.devices["device"]).get_indexer(rows["device"]))
    for name, default in ("age_weight", 1.0), ("age_limit_s", np.nan):  # format 1 has neither
        rows[name] = rows[name].astype(float) if name in rows else default
    return dict(iter(rows.groupby("flow", sort=False)))


def tasks_of(run: RunData, flow: str, devices: Ints) -> Ints:
    """Return the rows of the tasks of a flow on some devices."""
    rows = np.flatnonzero(run.flow == run.flow_names.index(flow))
    chosen = np.zeros(len(run.devices) + len(run.stations), dtype=bool)
    chosen[devices] = True
    return np.asarray(rows[chosen[run.device[rows]]])


def ramps(run: RunData, flow: str, devices: Ints) -> Ramps:
    rows = tasks_of(run, flow, devices)
    rows = rows[run.finished[rows]]
    present = stays(run.result)
    owner = pd.Index(run.devices["device"]).get_indexer(run.flows["device"])[present.flow]
    mine = (run.flows["flow"] == flow).to_numpy()[present.flow] & np.isin(owner, devices)
    enters_s, leaves_s = present.enters_s[mine], present.leaves_s[mine]
    # A device starts each stay as if a task had arrived and finished as it entered.
    device = np.concatenate([owner[mine], run.device[rows]])
    stamp_s = np.concatenate([enters_s, run.arrival_s[rows]])
    narrow = device.astype(np.min_scalar_type(len(run.devices)))  # 16 bits sort by radix
    order = np.lexsort((stamp_s, narrow))
    device, stamp_s = device[order], stamp_s[order]
    end_s = np.concatenate([enters_s, run.end_s[rows]])[order]
    entering = order < len(enters_s)
    stay = order[entering][np.cumsum(entering) - 1]
    # A task that a newer one overtook takes that one's end, which leaves its ramp empty.
    start_s = pd.Series(end_s[::-1]).groupby(device[::-1], sort=False).cummin().to_numpy()[::-1]
    start_s = np.maximum(start_s, run.warmup_s)
    goes_on = np.append(device[1:] == device[:-1], False)
    stop_s = np.minimum(np.where(goes_on, np.roll(start_s, -1), np.inf), leaves_s[stay])
    keep = stop_s > start_s
    own = run.flows[run.flows["flow"] == flow].set_index("device").reindex(run.devices["device"])
    caps_s = own["max_age_s"].astype(float).fillna(np.inf).to_numpy()
    return Ramps(device[keep], start_s[keep], stop_s[keep], stamp_s[keep], caps_s[device[keep]])


def default_threshold_s(run: RunData, flow: str, devices: Ints) -> float:
    """Return twice the mean gap between a device's tasks, to two digits, at most half the run.

    It rests on the arrivals and not on the ages, so that agents are held to the same threshold.
    """
    arrived = int(run.measured[tasks_of(run, flow, devices)].sum())
    gap_s = run.span_s * len(devices) / arrived if arrived else np.inf
    return float(f"{min(2 * gap_s, run.duration_s / 2):.2g}")
