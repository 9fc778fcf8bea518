"""The table of where moving nodes were: at even times, and wherever they turned."""

from __future__ import annotations

from typing import Any

import numpy as np

from edgelark.simcore.record.sampler import Sampler
from edgelark.simcore.storage.columns import coded, flags, numbers, table, texts


def track_table(sampler: Sampler) -> Any:
    """A row is `joined` if the node came to it straight and steadily from its row before."""
    shape = len(sampler.times_s), len(sampler.tracks), 2
    sampled_m = np.reshape(list(sampler.positions_m), shape)
    found = [np.empty((0, 5))]
    for index, track in enumerate(sampler.tracks):
        samples = np.column_stack([sampler.times_s, sampled_m[:, index]])
        points = np.vstack([samples, np.reshape(list(track.turns), (-1, 3))])
        times_s, first = np.unique(points[:, 0], return_index=True)
        joined = np.searchsorted(list(track.gap_edges_s), times_s) % 2 == 0
        joined[:1] = False
        found.append(np.column_stack([points[first], joined, np.full(len(first), index)]))
    rows = np.vstack(found)
    time_s, x_m, y_m, joined, member = rows[np.argsort(rows[:, 0], kind="stable")].T.copy()
    return table(
        time_s=numbers(time_s),
        device=coded(member.astype(int), texts(node.name for node in sampler.movers)),
        x_m=numbers(x_m),
        y_m=numbers(y_m),
        joined=flags(joined.astype(bool).tolist()),
    )
