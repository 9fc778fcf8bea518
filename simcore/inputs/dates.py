"""Columns of date-times, as seconds from the earliest."""

import functools
import re
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple, NoReturn

import numpy as np

from edgelark.simcore.inputs.table import Column, Floats

_NS = 10**9
_DAY_S = 86_400

_CLOCK = re.compile(
    r"(?<![0-9])(?P<hour>[0-9]{1,2}):(?P<minute>[0-5][0-9])"
    r"(?::(?P<second>[0-5][0-9])(?:[.,](?P<fraction>[0-9]+))?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<utc>z|utc|gmt)?"
    r"\s*(?:(?P<sign>[-+])(?P<zone_h>[01]?[0-9])(?::?(?P<zone_min>[0-5][0-9]))?)?",
    re.IGNORECASE,
)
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
_COMPACT = re.compile(r"^([0-9]{8}T[0-9]{2})([0-9]{2})([0-9]{2})")  # ISO 8601's basic format
_EXAMPLE = '"%d/%m/%Y %H:%M:%S"'


class _Stamp(NamedTuple):
    day: str
    clock_ns: int  # from that day's midnight; in UTC if `zoned`
    zoned: bool


def seconds_from_earliest(column: Column, date_format: str | None) -> Floats:
    rows = range(len(column.cells))
    if date_format:
        stamps = [_formatted_stamp(column, row, date_format) for row in rows]
    else:
        stamps = [_stamp(column, row) for row in rows]
    column.require(
        np.array([stamp.zoned == stamps[0].zoned for stamp in stamps]),
        "but only some rows have a time zone. Give one in every row, or in none.",
    )
    orders = (*_ORDERS, _YEAR_FIRST) if _THREE_PAIRS.match(stamps[0].day) else _ORDERS
    readings = [[_day_number(stamp.day, order) for stamp in stamps] for order in orders]
    possible = [_elapsed_s(days, stamps) for days in readings if all(days)]
    if not possible:
        _refuse_date(column, max(days.index(0) for days in readings))
    either = "the day, the month or the year" if _YEAR_FIRST in orders else "the day or the month"
    column.require(
        np.ptp(np.array(possible), axis=0) == 0,
        f"in which {either} could come first. "
        f'Say which with the key "format" under "time", such as {_EXAMPLE}.',
    )
    return possible[0]


def _elapsed_s(days: list[int], stamps: list[_Stamp]) -> Floats:
    times_ns = [day * _DAY_S * _NS + at.clock_ns for day, at in zip(days, stamps, strict=True)]
    earliest_ns = min(times_ns)
    return np.array([(time_ns - earliest_ns) / _NS for time_ns in times_ns])


@functools.lru_cache(4096)
def _day_number(text: str, order: tuple[str, ...]) -> int:
    """Return the day's ordinal, or 0 if `text` is no date when read in this order."""
    words = " ".join(_FILLER.sub(" ", text).split())
    if len(words) == 8 and words.isdigit():
        words = f"{words[:4]} {words[4:6]} {words[6:]}"
    for spelling in _UNAMBIGUOUS + order:
        try:
            return datetime.strptime(words, spelling).toordinal()
        except ValueError:
            continue
    return 0


def _stamp(column: Column, row: int) -> _Stamp:
    cell = _COMPACT.sub(r"\1:\2:\3", column.cells[row])
    if len(cell) > 100:
        _refuse_date(column, row)
    if not (clock := _CLOCK.search(cell)):
        return _Stamp(cell, 0, zoned=False)
    hour = int(clock["hour"])
    if hour > (12 if clock["half"] else 24):
        _refuse_date(column, row)
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] in "pP")
    zone_min = 60 * int(clock["zone_h"] or 0) + int(clock["zone_min"] or 0)
    minutes = 60 * hour + int(clock["minute"]) + (zone_min if clock["sign"] == "-" else -zone_min)
    fraction_ns = int((clock["fraction"] or "")[:9].ljust(9, "0"))
    return _Stamp(
        f"{cell[: clock.start()]} {cell[clock.end() :]}",
        (60 * minutes + int(clock["second"] or 0)) * _NS + fraction_ns,
        zoned=bool(clock["utc"] or clock["sign"]),
    )


def _formatted_stamp(column: Column, row: int, date_format: str) -> _Stamp:
    try:
        moment = datetime.strptime(column.cells[row], date_format)
    except (ValueError, re.error):
        column.refuse(
            row,
            f'which does not fit the format "{date_format}". '
            f'Correct the row, or the key "format" under "time" (such as {_EXAMPLE}).',
        )
    day = moment.date()
    clock = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.combine(day, time(), UTC)
    return _Stamp(day.isoformat(), clock // timedelta(microseconds=1) * 1000, bool(moment.tzinfo))


def _refuse_date(column: Column, row: int) -> NoReturn:
    column.refuse(
        row,
        "not a number, nor a date and time that fits the other rows. Write it as in "
        f'2025-01-31 14:05:00, or give the key "format" under "time", such as {_EXAMPLE}.',
    )
