"""Where a run's moving nodes were, as far as its table of tracks tells."""

import numpy as np
import pandas as pd

from edgelark.simcore.arrays import Floats

_SHORT_STEP = 0.05  # of the width of all tracks together


def with_joins(tracks: pd.DataFrame) -> pd.DataFrame:
    """Return tracks that have the column `joined`.

    Release 0.2 stored samples at even times only. A long step between two may hide any detour.
    """
    if "joined" in tracks:
        return tracks
    places_m = tracks[["x_m", "y_m"]]
    steps_m = places_m.groupby(tracks["device"], observed=True).diff()
    longest_m = _SHORT_STEP * (places_m.max() - places_m.min()).max()
    return tracks.assign(joined=np.hypot(steps_m["x_m"], steps_m["y_m"]) <= longest_m)


def line_m(track: pd.DataFrame) -> Floats:
    """Return one node's path as rows of x and y, with a row of NaN wherever it is not known."""
    breaks = np.flatnonzero(~track["joined"].to_numpy()[1:]) + 1
    points_m: Floats = track[["x_m", "y_m"]].to_numpy(float)
    return np.insert(points_m, breaks, np.nan, axis=0)


def lone_points(track: pd.DataFrame) -> pd.DataFrame:
    """Return one node's rows that are joined to neither of their neighbours."""
    return track[~(track["joined"] | track["joined"].shift(-1, fill_value=False))]


def places_m(track: pd.DataFrame, times_s: Floats) -> Floats:
    """Return where one node was at some times, as rows of x and y; NaN where it is not known."""
    known_s = track["time_s"].to_numpy()
    found_m = np.column_stack([np.interp(times_s, known_s, track[name]) for name in ("x_m", "y_m")])
    after = np.searchsorted(known_s, times_s).clip(max=len(track) - 1)
    found_m[~track["joined"].to_numpy()[after] & (known_s[after] != times_s)] = np.nan
    return found_m
