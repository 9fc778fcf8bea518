"""Schema: a data file, with the keys that say how to read its table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator

from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.dates import parse_moment
from edgelark.simcore.inputs.files import quoted
from edgelark.simcore.inputs.layout import Layout
from edgelark.simcore.inputs.movement import ONE_NODE
from edgelark.simcore.inputs.positions import DEGREES, METRES
from edgelark.simcore.scenario.spec import EXISTING_FILE, Spec, fault
from edgelark.simcore.scenario.values import Rule


def _parse_header(raw: Any) -> str:
    if isinstance(raw, bool) or not isinstance(raw, str | int) or raw in ("", 0):
        raise ValueError("must be a column's header, or its number from 1.")
    return str(raw)


def _parse_headers(raw: Any) -> str | tuple[str, ...]:
    is_list = isinstance(raw, list | tuple) and raw
    return tuple(map(_parse_header, raw)) if is_list else _parse_header(raw)


HEADERS = PlainValidator(_parse_headers)
Header = Annotated[str, PlainValidator(_parse_header)]
_Header = Annotated[str | None, PlainValidator(_parse_header)]
LINES = Rule(units.NUMBER, high=10**7, integer=True, varies=False)
LATEST_S = 4e9  # a Unix time in 2096
ANY_YEAR = "2000"  # a leap year


class Offset(Rule):
    """A rule for a time, or for a time of day with or without its date, which stays text."""

    def parse(self, raw: Any) -> Any:
        if not (isinstance(raw, datetime) or (isinstance(raw, str) and ":" in raw)):
            return super().parse(raw)
        text = str(raw)
        if not (
            parse_moment(text, ANY_YEAR)
            or parse_moment(text)
            or parse_moment(f"1 Jan {text}", ANY_YEAR)
        ):
            raise ValueError(f'is {quoted(text)}. Write it as in "10 h" or "21 Jun 12:00".')
        return text

    def show(self, value: Any) -> Any:
        return value if isinstance(value, str) else super().show(value)


OFFSET = Offset(units.TIME, -LATEST_S, LATEST_S, varies=False)


class Columns(Spec):
    time: Annotated[str | tuple[str, ...] | None, HEADERS] = None
    """The column of times. The cells of a list of columns are joined by spaces."""
    node: Annotated[
        str | bool | None, PlainValidator(lambda raw: raw is not False and _parse_header(raw))
    ] = None
    """The column that says whose row it is, or `false` if the file is one node's track."""
    x: _Header = None
    """The column of x, in metres."""
    y: _Header = None
    """The column of y, in metres."""
    latitude: _Header = None
    """The column of latitudes, in decimal degrees."""
    longitude: _Header = None
    """The column of longitudes, in decimal degrees."""
    name: _Header = None
    """The column of the members' labels."""
    ghi: _Header = None
    """The column of global horizontal irradiance."""

    def faults(self) -> Iterator[Fault]:
        if (self.x or self.y) and (self.latitude or self.longitude):
            yield fault("", "gives both metres and degrees. Keep one pair.")


class TimeSpelling(Spec):
    unit: str | None = None
    """The unit of times that are numbers."""
    format: str | None = None
    """The spelling of dates, in the codes of Python's `strptime`."""


class TableFile(Spec):
    file: Annotated[Path, EXISTING_FILE]
    """The file to read. In Python, a DataFrame or an Arrow table may stand for a table's."""
    skip_empty: bool | None = None
    """Whether to leave out a row whose cell is empty or `NA` in a column that is used. Default:
    `false`."""
    skip_lines: Annotated[int | None, LINES] = None
    """How many lines at the top of a table to leave out. Default: 0."""

    def layout_with(
        self, columns: Mapping[str, Any], time: TimeSpelling | None, offset: float | str | None
    ) -> Layout:
        """`columns` has the header of each role. That of `time` may be several."""
        given, more_time = dict(columns), list[str]()
        if isinstance(given.get("time"), list | tuple):
            given["time"], *more_time = given["time"]
        return Layout(
            tuple((role, name or ONE_NODE) for role, name in given.items()),
            bool(self.skip_empty),
            time.unit if time else None,
            time.format if time else None,
            self.skip_lines or 0,
            tuple(more_time),
            offset,
        )


class DataFile(TableFile):
    columns: Columns | None = None
    """The headers of a table to use in place of the usual ones, or the columns' numbers from 1."""

    def layout(self, time: TimeSpelling | None = None, offset: float | str | None = None) -> Layout:
        return self.layout_with(self.columns.plain() if self.columns else {}, time, offset)

    def unused(self, keys: str, roles: tuple[str, ...], what: str) -> Iterator[Fault]:
        """Refuse `keys`, and columns other than `roles`, which mean nothing in such a file."""
        columns = (role for role, _ in self.layout().columns if role not in roles)
        found = list(filter(self.changed, keys.split())) or [f"columns.{role}" for role in columns]
        return (fault(key, f"has no effect on {what}. Remove it.") for key in found)


POSITION_ROLES = (*METRES, *DEGREES)
