"""Task files: a table with a row for each task. Every result is in the file's order."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgelark.simcore.inputs.files import cached
from edgelark.simcore.inputs.layout import Layout
from edgelark.simcore.inputs.table import Floats, Labels
from edgelark.simcore.inputs.times import Times, from_offset, times_of


class Tasks(NamedTuple):
    times: Times
    devices: Labels | None
    numbers: Mapping[str, Floats]
    lines: Sequence[int]
    in_time: NDArray[np.intp]  # the rows in time order


@cached(entries=16)
def read_tasks(path: Path, layout: Layout, numeric: tuple[str, ...] = ()) -> Tasks:
    """Read the roles `time` and, if it is given, `node`, and the columns named in `numeric`."""
    time, device = layout.names("time"), layout.given("node")
    table = layout.open(path, time)
    names = [time, *([name] for name in numeric), *([[device]] if device else [])]
    times, *others = layout.cells(table, list(map(table.place, names)))
    timed = from_offset(path, times_of(times, layout.time_unit, layout.date_format), layout.offset)
    return Tasks(
        timed,
        others[-1].labels() if device else None,
        {name: column.numbers() for name, column in zip(numeric, others, strict=False)},
        times.lines,
        np.argsort(timed.seconds, kind="stable"),
    )
