"""The table of the buildings' corners, so that a map needs no input file."""

from typing import Any

import numpy as np

from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.storage.columns import numbers, table


def building_table(scenario: Scenario) -> Any:
    rings = [
        np.column_stack([corners_m, np.tile([building, ring, each.height_m], (len(corners_m), 1))])
        for building, each in enumerate(scenario.outlines())
        for ring, corners_m in enumerate(each.rings_m)
    ]
    x_m, y_m, buildings, ring_numbers, height_m = np.vstack([np.empty((0, 5)), *rings]).T
    return table(
        building=numbers(buildings.astype(np.int64)),
        ring=numbers(ring_numbers.astype(np.int64)),
        x_m=numbers(x_m),
        y_m=numbers(y_m),
        height_m=numbers(height_m),
    )
