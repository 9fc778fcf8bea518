"""Buildings as one shape on a map."""

import numpy as np
import pandas as pd
from matplotlib.path import Path


def footprints(corners: pd.DataFrame) -> Path:
    """Return the table `buildings` as a path, in which courtyards stay empty."""
    starts = np.flatnonzero(corners[["building", "ring"]].diff().ne(0).any(axis=1))
    rings_m = np.split(corners[["x_m", "y_m"]].to_numpy(), starts[1:])
    paths = []
    for ring_m, is_wall in zip(rings_m, corners["ring"].to_numpy()[starts] == 0, strict=True):
        x_m, y_m = (ring_m - ring_m[0]).T
        is_anticlockwise = x_m[:-1] @ y_m[1:] > x_m[1:] @ y_m[:-1]
        # Matplotlib leaves a ring empty only if it runs against the one around it.
        turned_m = ring_m if is_anticlockwise == is_wall else ring_m[::-1]
        paths.append(Path(np.vstack([turned_m, turned_m[:1]]), closed=True))
    return Path.make_compound_path(*paths)
