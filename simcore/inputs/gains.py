"""Files of fading gains: a row for each block, and a column for each device."""

from collections import Counter
from pathlib import Path

import numpy as np

from edgelark.simcore.inputs.files import cached, quoted
from edgelark.simcore.inputs.table import Floats, read_table

_NAMES_TO_FIND_THE_HEADER = 20


@cached(entries=4)
def read_gains(path: Path, devices: tuple[str, ...], skip_lines: int = 0) -> Floats:
    """Return a row of linear power gains for each device. Other columns are ignored."""
    table = read_table(path, devices[:_NAMES_TO_FIND_THE_HEADER], skip_lines)
    counts = Counter(table.header)
    exact = {name: place for place, name in enumerate(table.header) if counts[name] == 1}
    owners: dict[int, str] = {}
    for name in devices:
        place = exact[name] if name in exact else table.place([name])
        if (other := owners.setdefault(place, name)) != name:
            both = f"could be {quoted(other)} or {quoted(name)}"
            table.refuse(table.header_line, f"column {place + 1} {both}. Give each its own.")
    rows = []
    for column in table.columns(list(owners)):
        if "" in column.cells:
            line = column.lines[int(column.filled().argmin())]
            table.refuse(line, f"column {quoted(column.name)} is empty. Give each block a gain.")
        rows.append(column.numbers(mark_is_decimal=True))
        column.require(rows[-1] >= 0, "which is negative. Give linear power gains, not decibels.")
    gains = np.array(rows)
    gains.flags.writeable = False
    return gains
