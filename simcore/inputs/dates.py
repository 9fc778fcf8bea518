"""Columns of date-times, as seconds from the earliest and the date of that.

With a format, pandas reads them. Without one, Arrow parts each cell into its day and its clock,
and the days, which are few, are read in each order of day and month to see whether it matters.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgelark.simcore.inputs.containers import DAY_OF_CLOCKS, has_cells
from edgelark.simcore.inputs.table import Column, Floats, Labels

if TYPE_CHECKING:
    from edgelark.simcore.inputs.arrow_cells import ArrowCells

Ints = NDArray[np.int64]

ORDERS = 3  # the day, the month or the year first
_NS = 10**9
_EPOCH = datetime(1970, 1, 1)

# It fits any text. What lies around the clock is the day.
_CELL = (
    r"(?is)^(?:(?P<before>|.*?\D)(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?\pZ*(?:(?P<half>[ap])\.?m\.?)?"
    r"\pZ*(?P<zone>(?:z|utc|gmt)?(?:\pZ*[-+][01]?\d(?::?[0-5]\d)?)?))?(?P<after>.*)$"
)
_OFFSET = re.compile(r"([-+])([0-9]{1,2}?):?([0-9]{2})?$")
_FILLER = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=[0-9])(st|nd|rd|th|t)\b|\bat\b|(?<=sep)t\b"
    r"|[,./_:年月日-]",
    re.IGNORECASE,
)
_UNAMBIGUOUS = (
    "%Y %m %d",
    *(f"%d {month} {year}" for month in ("%b", "%B") for year in ("%Y", "%y")),
    *(f"{month} %d %Y" for month in ("%b", "%B")),
    "%Y %b %d",
)
_ORDERS = (("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y"))
_YEAR_FIRST = ("%y %m %d",)
_THREE_PAIRS = re.compile(r"[0-9]{2}([-/])[0-9]{2}\1[0-9]{2}\b")  # with points, the day is first
_COMPACT = r"^(\d{8}T\d\d)(\d\d)(\d\d)"  # ISO 8601's basic format
_OF_CELL = re.compile(r"(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d{4})?")
_EXAMPLE = '"%d/%m/%Y %H:%M:%S"'


@dataclass(frozen=True, eq=False)
class Times:
    """Seconds from the start of the run, or from the earliest row if the rows are dated."""

    seconds: Floats
    # The earliest row, since 1970. If its date can be read in several ways: with the day, the
    # month and the year first, or None for a way that does not fit.
    origins_ns: tuple[int | None, ...] = ()
    zone_s: int | None = None  # the first row's offset from UTC; without one, origins are local

    def __post_init__(self) -> None:
        self.seconds.flags.writeable = False

    @property
    def origin_ns(self) -> int:
        return next(origin for origin in self.origins_ns if origin is not None)

    def origin_in(self, order: int) -> int | None:
        """Return the earliest row in one of the ORDERS, or None if the dates do not fit it."""
        return self.origins_ns[0] if len(self.origins_ns) == 1 else (*self.origins_ns, None)[order]


class _Stamps(NamedTuple):
    days: Labels
    clock_s: Ints  # from that day's midnight; in UTC if there is a zone
    fraction_ns: Ints
    zoned: Ints
    zone_s: int | None  # of the first

    def orders(self) -> tuple[tuple[str, ...], ...]:
        return (*_ORDERS, _YEAR_FIRST) if _THREE_PAIRS.match(self.days.names[0]) else _ORDERS


def parse_moment(text: str, year: str = "") -> datetime | None:
    """Return a date-time that can be read in one way only. `year` is added to its date."""
    from edgelark.simcore.inputs.arrow_cells import ArrowCells

    stamps = _stamps(ArrowCells.of([text]))
    days = {_day(f"{stamps.days.names[0]} {year}", order) for order in stamps.orders()}
    found = [day for day in days if day]
    if len(found) != 1 or not 1000 < found[0].year < 9999:
        return None
    clock_ns = int(stamps.clock_s[0]) * _NS + int(stamps.fraction_ns[0])
    return moment_at(since_1970_ns(found[0]) + clock_ns, stamps.zone_s)


def moment_at(since_1970_ns: int, zone_s: int | None) -> datetime:
    local = _EPOCH + timedelta(seconds=zone_s or 0, microseconds=since_1970_ns // 1000)
    return local if zone_s is None else local.replace(tzinfo=timezone(timedelta(seconds=zone_s)))


def since_1970_ns(moment: datetime) -> int:
    elapsed = moment.replace(tzinfo=None) - _EPOCH - (moment.utcoffset() or timedelta())
    return elapsed // timedelta(microseconds=1) * 1000


def zone_of(moment: datetime) -> int | None:
    offset = moment.utcoffset()
    return None if offset is None else int(offset.total_seconds())


def dated_times(column: Column, date_format: str | None) -> Times:
    if date_format and has_cells(column.table.path) and all(map(_OF_CELL.fullmatch, column.cells)):
        # A cell that holds a time has no spelling, however the workbook shows it.
        day = f"{DAY_OF_CLOCKS:%Y-%m-%d} "
        cells = [cell if cell[4] == "-" else day + cell for cell in column.cells]
        return _unformatted(replace(column, cells=cells))
    return _formatted(column, date_format) if date_format else _unformatted(column)


def _formatted(column: Column, date_format: str) -> Times:
    import pandas as pd

    misfit = (
        f'which does not fit the format "{date_format}". '
        f'Correct the row, or the key "format" under "time" (such as {_EXAMPLE}).'
    )
    try:
        zone_s = zone_of(datetime.strptime(column.cells[0], date_format))
        moments = pd.to_datetime(list(column.cells), format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error):
        column.refuse(0, misfit)
    column.require(moments.notna(), misfit)
    return _from_earliest(moments.as_unit("us").asi8, 10**6, zone_s)


def _from_earliest(ticks: Ints, per_s: int, zone_s: int | None) -> Times:
    earliest = int(ticks.min())
    return Times((ticks - earliest).view(np.uint64) / per_s, (earliest * _NS // per_s,), zone_s)


def _unformatted(column: Column) -> Times:
    cells = column.in_arrow()
    zone_s = _stamps(cells.of([cells[0]])).zone_s
    if (iso_ns := cells.iso_times_ns(zone_s is not None)) is not None:
        return _from_earliest(iso_ns, _NS, zone_s)
    stamps = _stamps(cells)
    (names, codes), orders = stamps.days, stamps.orders()
    readings = [list(takewhile(bool, (_day(name, order) for name in names))) for order in orders]
    column.require(
        codes < max(map(len, readings)),
        "not a number, nor a date and time that fits the other rows. Write it as in "
        f'2025-01-31 14:05:00, or give the key "format" under "time", such as {_EXAMPLE}.',
    )
    column.require(
        stamps.zoned == stamps.zoned[0],
        "but only some rows have a time zone. Give one in every row, or in none.",
    )
    found = [_elapsed(stamps, days) if len(days) == len(names) else None for days in readings]
    possible = [each[1] for each in found if each]
    either = "the day, the month or the year" if _YEAR_FIRST in orders else "the day or the month"
    column.require(
        np.ptp(np.array(possible), axis=0) == 0,
        f"in which {either} could come first. "
        f'Say which with the key "format" under "time", such as {_EXAMPLE}.',
    )
    origins_ns = tuple(each[0] if each else None for each in found)
    if len(distinct := set(origins_ns) - {None}) == 1:
        origins_ns = tuple(distinct)
    return Times(possible[0], origins_ns, zone_s)


def _stamps(cells: ArrowCells) -> _Stamps:
    parts = cells.replaced(_COMPACT, r"\1:\2:\3").parts(_CELL)
    before, hours, minutes, seconds, fractions, halves, zones, after = parts
    hour, minute, second = (_each(t, lambda t: int(t or 0)) for t in (hours, minutes, seconds))
    half = _each(halves, lambda text: ["", "a", "p"].index(text.lower()))
    hour = np.where((half > 0) & (hour <= 12), hour % 12 + 12 * (half - 1), hour)
    zones_s = _each(zones, _offset_s)
    return _Stamps(
        Labels(*before.joined(after).trimmed(" ").distinct()),
        3600 * hour + 60 * minute + second - zones_s,
        _each(fractions, lambda text: int(text[:9].ljust(9, "0"))),
        _each(zones, bool),
        int(zones_s[0]) if zones[0] else None,
    )


def _each(cells: ArrowCells, read: Callable[[str], int]) -> Ints:
    texts, codes = cells.distinct()
    return np.array(list(map(read, texts)), np.int64)[codes]


def _offset_s(zone: str) -> int:
    sign, hours, minutes = found.groups("0") if (found := _OFFSET.search(zone)) else "+00"
    return int(f"{sign}60") * (60 * int(hours) + int(minutes))


def _day(text: str, order: tuple[str, ...]) -> datetime | None:
    """Return the day, or None if `text` is no date when read in this order."""
    words = " ".join(_FILLER.sub(" ", text).split())
    if len(words) == 8 and words.isdigit():
        words = f"{words[:4]} {words[4:6]} {words[6:]}"
    for spelling in _UNAMBIGUOUS + order:
        with suppress(ValueError):
            return datetime.strptime(words, spelling)
    return None


def _elapsed(stamps: _Stamps, days: list[datetime | None]) -> tuple[int, Floats]:
    """Return the earliest row's time since 1970, and each row's seconds from that."""
    days_s = np.array(days, "M8[s]").astype(np.int64)
    whole_s = days_s[stamps.days.codes] + stamps.clock_s
    times_ns = (whole_s - whole_s.min()) * 1e9 + stamps.fraction_ns
    return int(whole_s.min()) * _NS + int(times_ns.min()), (times_ns - times_ns.min()) / _NS
