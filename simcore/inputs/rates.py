"""A measured rate: a table in which each row's rate holds until the next row."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgelark.simcore.inputs.files import cached
from edgelark.simcore.inputs.header_units import require_unit
from edgelark.simcore.inputs.layout import Layout
from edgelark.simcore.inputs.table import Floats
from edgelark.simcore.inputs.times import Times, from_offset, times_of
from edgelark.simcore.inputs.units import DATA_RATE, to_si


class Rates(NamedTuple):
    times: Times  # increasing
    rates_bps: Floats


@cached(entries=16)
def read_rates(path: Path, layout: Layout, unit: str) -> Rates:
    """Read the roles `time` and `rate`. Rows with one time give their mean, as loggers round it."""
    clock, column = layout.read(layout.open(path, layout.names("rate")), "time", "rate")
    times = times_of(clock, layout.time_unit, layout.date_format, "s")
    require_unit(column, unit, DATA_RATE, 'Write "unit: {}" beside "file".')
    rates_bps = to_si(column.numbers(), unit, DATA_RATE)
    column.require(rates_bps >= 0, "which is negative. Write 0 where nothing gets through.")
    column.require(np.isfinite(rates_bps), "which is too large. Check its unit.")
    starts_s, steps, counts = np.unique(times.seconds, return_inverse=True, return_counts=True)
    distinct = Times(starts_s, times.origins_ns, times.zone_s)
    return Rates(from_offset(path, distinct, layout.offset), np.bincount(steps, rates_bps) / counts)
