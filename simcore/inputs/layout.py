"""What a scenario says of a table: which column is which, and how its times are written."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import NamedTuple

from edgelark.simcore.inputs.table import Column, Table, read_table

_DEGREES = ("", " deg", " degrees")
_IRRADIANCES = ("W/m", "kW/m", "mW/cm", "uW/cm", "µW/cm")
USUAL_NAMES: Mapping[str, Sequence[str]] = {
    "time": ["time", "t", "time s", "t s", "timestamp"],
    "node": ["node", "id", "device", "node id", "device id", "vehicle", "vehicle id"],
    "x": ["x", "x m"],
    "y": ["y", "y m"],
    "latitude": [name + unit for name in ("latitude", "lat") for unit in _DEGREES],
    "longitude": [name + unit for name in ("longitude", "lon", "lng", "long") for unit in _DEGREES],
    "name": ["name", "label"],
    "ghi": ["ghi", *(f"ghi {unit}{power}" for unit in _IRRADIANCES for power in ("2", "^2"))],
}


class Layout(NamedTuple):
    columns: tuple[tuple[str, str], ...] = ()  # a role, and its header or number
    skip_empty: bool = False
    time_unit: str | None = None
    date_format: str | None = None
    skip_lines: int = 0
    more_time: tuple[str, ...] = ()  # further columns, whose cells follow those of `time`
    offset: float | str | None = None  # the file's time at which the run starts

    def given(self, role: str) -> str | None:
        return dict(self.columns).get(role)

    def names(self, *roles: str) -> list[str]:
        """Return the headers that these roles may have."""
        known = USUAL_NAMES | {role: [name] for role, name in self.columns}  # type: ignore[operator]
        return [name for role in roles for name in known[role]]

    def read(self, table: Table, *roles: str) -> list[Column]:
        places = []
        for role in roles:
            remedy = f'Say which it is, as in "columns: {{{role}: HEADER}}".'
            if not self.given(role) and not table.has(self.names(role)):
                table.refuse(table.header_line, f'there is no column "{role}". {remedy}')
            places.append(table.place(self.names(role), remedy))
            if places[-1] in places[:-1]:
                other = roles[places.index(places[-1])]
                problem = f"column {places[-1] + 1} would be both {other} and {role}."
                table.refuse(table.header_line, f'{problem} Correct "columns".')
        return self.cells(table, places)

    def cells(self, table: Table, places: Sequence[int]) -> list[Column]:
        """Return the columns at `places`. If there is a column of times, it must be the first."""
        more = [table.place([name]) for name in self.more_time]
        columns = table.columns([*places, *more], self.skip_empty)
        first, *others = columns[: len(places)]
        return [reduce(Column.joined, columns[len(places) :], first), *others]

    def open(self, path: Path, names: Sequence[str], most_rows: int | None = None) -> Table:
        return read_table(path, names, self.skip_lines, most_rows)
