"""Columns of date-times, as seconds from the earliest and the date of that."""

import functools
import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from edgelark.simcore.inputs.containers import DAY_OF_CLOCKS, has_cells
from edgelark.simcore.inputs.table import Column, Floats, Labels

_NS = 10**9
_DAY_S = 86_400
_EPOCH = datetime(1970, 1, 1)
_WORTH_ARROW_ROWS = 2000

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
_MINUTES = (
    r"^(?P<head>[^:]*):(?P<minute>[0-5][0-9])(?P<second>:[0-5][0-9])?"
    r"(?P<fraction>[.,][0-9]{1,%d})?(?P<tail>[^0-9:.,].*)?$"
)
_HOUR_AT_END = re.compile(r"(.{0,60}[^0-9])?[0-9]{1,2}")
_FORMAT_WITH_MINUTES = re.compile(r"[^:]*%[HI]:%M(:%S([.,]%f)?)?( ?(%[zpZ]|Z))*")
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


class _Stamp(NamedTuple):
    day: str
    clock_ns: int  # from that day's midnight; in UTC if there is a zone
    zone_s: int | None


def parse_moment(text: str, year: str = "") -> datetime | None:
    """Return a date-time that can be read in one way only. `year` is added to its date."""
    if (stamp := _stamp(text)) is None:
        return None
    days = {_day_number(f"{stamp.day} {year}", order) for order in _orders(stamp)} - {0}
    if len(days) != 1 or not 1000 < (day := date.fromordinal(days.pop())).year < 9999:
        return None
    return moment_at(_since_1970_ns(day.toordinal(), stamp), stamp.zone_s)


def moment_at(since_1970_ns: int, zone_s: int | None) -> datetime:
    local = _EPOCH + timedelta(seconds=zone_s or 0, microseconds=since_1970_ns // 1000)
    return local if zone_s is None else local.replace(tzinfo=timezone(timedelta(seconds=zone_s)))


def since_1970_ns(moment: datetime) -> int:
    elapsed = moment.replace(tzinfo=None) - _EPOCH - (moment.utcoffset() or timedelta())
    return elapsed // timedelta(microseconds=1) * 1000


def dated_times(column: Column, date_format: str | None) -> Times:
    if date_format and has_cells(column.table.path) and all(map(_OF_CELL.fullmatch, column.cells)):
        # A cell that holds a time has no spelling, however the workbook shows it.
        day = f"{DAY_OF_CLOCKS:%Y-%m-%d} "
        cells = [cell if cell[4] == "-" else day + cell for cell in column.cells]
        column, date_format = replace(column, cells=cells), None
    if not date_format and (times := _iso_times(column)):
        return times
    (texts, codes), within_ns = _hours(column, date_format) or (column.distinct(), 0)
    rows = np.unique(codes, return_index=True)[1].tolist()  # where each text first is
    if date_format:
        stamps = [
            _formatted_stamp(column, *each, date_format) for each in zip(rows, texts, strict=True)
        ]
    else:
        stamps = [
            _stamp(text) or _refuse_date(column, row) for row, text in zip(rows, texts, strict=True)
        ]
    column.require(
        np.array([(stamp.zone_s is None) == (stamps[0].zone_s is None) for stamp in stamps])[codes],
        "but only some rows have a time zone. Give one in every row, or in none.",
    )
    orders = _orders(stamps[0])
    readings = [[_day_number(stamp.day, order) for stamp in stamps] for order in orders]
    found = [
        _elapsed(list(map(_since_1970_ns, days, stamps)), codes, within_ns) if all(days) else None
        for days in readings
    ]
    origins_ns = tuple(each[0] if each else None for each in found)
    if not (possible := [each[1] for each in found if each]):
        _refuse_date(column, rows[max(days.index(0) for days in readings)])
    either = "the day, the month or the year" if _YEAR_FIRST in orders else "the day or the month"
    column.require(
        np.ptp(np.array(possible), axis=0) == 0,
        f"in which {either} could come first. "
        f'Say which with the key "format" under "time", such as {_EXAMPLE}.',
    )
    if len(distinct := set(origins_ns) - {None}) == 1:
        origins_ns = tuple(distinct)
    return Times(possible[0], origins_ns, stamps[0].zone_s)


def _hours(column: Column, date_format: str | None) -> tuple[Labels, NDArray[np.int64]] | None:
    """Return a long column's cells at their full hours, which are few, and the time past those."""
    fits = not date_format or _FORMAT_WITH_MINUTES.fullmatch(date_format)
    if len(column.cells) < _WORTH_ARROW_ROWS or not fits:
        return None
    if not (parts := column.in_arrow().parts(_MINUTES % (6 if date_format else 9))):
        return None
    heads, minutes, seconds, fractions, tails = (Labels(*part.distinct()) for part in parts)
    # A format asks for seconds and fractions in every cell or in none.
    shapes = [{text[:1] for text in each.names} for each in (seconds, fractions)]
    if date_format and max(map(len, shapes)) > 1:
        return None
    if "" in shapes[0] and shapes[1] != {""}:
        return None
    if max(map(len, tails.names)) > 20 or not all(
        _HOUR_AT_END.fullmatch(head) and not _COMPACT.match(head) for head in heads.names
    ):
        return None
    zero = ":00" + ":00" * bool(seconds.names[0]) + re.sub("[0-9]+", "0", fractions.names[0])
    pairs, rows, codes = np.unique(
        heads.codes * len(tails.names) + tails.codes, return_index=True, return_inverse=True
    )
    order = np.argsort(rows)
    ends = (divmod(pair, len(tails.names)) for pair in pairs[order].tolist())
    texts = [heads.names[head] + zero + tails.names[tail] for head, tail in ends]
    within_ns = np.array([60 * _NS * int(text) for text in minutes.names])[minutes.codes]
    within_ns += np.array([_NS * int(text[1:] or 0) for text in seconds.names])[seconds.codes]
    within_ns += np.array([int(t[1:].ljust(9, "0")) for t in fractions.names])[fractions.codes]
    return Labels(texts, np.argsort(order)[codes]), within_ns


def _iso_times(column: Column) -> Times | None:
    """Read a long column quickly, if all of it is ISO 8601."""
    if len(cells := column.cells) < _WORTH_ARROW_ROWS or not (first := _stamp(cells[0])):
        return None
    if (times_ns := column.in_arrow().iso_times_ns(first.zone_s is not None)) is None:
        return None
    earliest_ns = int(times_ns.min())
    return Times((times_ns - earliest_ns).view(np.uint64) / _NS, (earliest_ns,), first.zone_s)


def _orders(stamp: _Stamp) -> tuple[tuple[str, ...], ...]:
    return (*_ORDERS, _YEAR_FIRST) if _THREE_PAIRS.match(stamp.day) else _ORDERS


def _since_1970_ns(day: int, stamp: _Stamp) -> int:
    return (day - _EPOCH.toordinal()) * _DAY_S * _NS + stamp.clock_ns


def _elapsed(texts_ns: list[int], codes: NDArray[np.intp], within_ns: Any) -> tuple[int, Floats]:
    """Return the earliest row's time, and each row's seconds from that, rounded only once."""
    base_ns = min(texts_ns)
    kind = np.int64 if max(texts_ns) - base_ns < 2**53 - 3600 * _NS else object
    times_ns = np.array([each - base_ns for each in texts_ns], kind)[codes] + within_ns
    earliest_ns = int(times_ns.min())
    return base_ns + earliest_ns, ((times_ns - earliest_ns) / _NS).astype(float)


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


def _stamp(text: str) -> _Stamp | None:
    cell = _COMPACT.sub(r"\1:\2:\3", text)
    if len(cell) > 100:
        return None
    if not (clock := _CLOCK.search(cell)):
        return _Stamp(cell, 0, None)
    hour = int(clock["hour"])
    if hour > (12 if clock["half"] else 24):
        return None
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] in "pP")
    zone_min = 60 * int(clock["zone_h"] or 0) + int(clock["zone_min"] or 0)
    zone_min *= -1 if clock["sign"] == "-" else 1
    minutes = 60 * hour + int(clock["minute"]) - zone_min
    fraction_ns = int((clock["fraction"] or "")[:9].ljust(9, "0"))
    return _Stamp(
        f"{cell[: clock.start()]} {cell[clock.end() :]}",
        (60 * minutes + int(clock["second"] or 0)) * _NS + fraction_ns,
        60 * zone_min if clock["utc"] or clock["sign"] else None,
    )


def _formatted_stamp(column: Column, row: int, text: str, date_format: str) -> _Stamp:
    try:
        moment = datetime.strptime(text, date_format)
    except (ValueError, re.error):
        column.refuse(
            row,
            f'which does not fit the format "{date_format}". '
            f'Correct the row, or the key "format" under "time" (such as {_EXAMPLE}).',
        )
    day = moment.date()
    clock = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.combine(day, time(), UTC)
    return _Stamp(day.isoformat(), clock // timedelta(microseconds=1) * 1000, zone_of(moment))


def zone_of(moment: datetime) -> int | None:
    offset = moment.utcoffset()
    return None if offset is None else int(offset.total_seconds())


def _refuse_date(column: Column, row: int) -> NoReturn:
    column.refuse(
        row,
        "not a number, nor a date and time that fits the other rows. Write it as in "
        f'2025-01-31 14:05:00, or give the key "format" under "time", such as {_EXAMPLE}.',
    )
