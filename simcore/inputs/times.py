"""Columns of times: numbers from the start of the run, Unix times or date-times."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.dates import ORDERS, Times, dated_times, moment_at, parse_moment
from edgelark.simcore.inputs.files import quoted
from edgelark.simcore.inputs.header_units import require_unit
from edgelark.simcore.inputs.numerals import read_with_mark
from edgelark.simcore.inputs.table import Column, Floats
from edgelark.simcore.inputs.units import TIME, to_si

__all__ = ["Times", "counted_times", "from_offset", "in_one", "times_of"]

_UNIX_FROM_S = 1e9  # September 2001
_UNIX_UNTIL_S = 1e10
_SPREADSHEET_DAYS = 30_000  # 1982 as a spreadsheet counts, and 2052 as a Unix time


def times_of(
    column: Column, unit: str | None, date_format: str | None, usual: str | None = None
) -> Times:
    """Numbers are in `unit`, or else in the `usual` one of this kind of file."""
    if date_format or not any(read_with_mark(column.cells[0], mark) for mark in ".,"):
        return dated_times(column, date_format)
    stated, unit = bool(unit), unit or usual
    if not unit:
        column.refuse(0, 'a number with no unit. Give the key "unit" under "time", such as "s".')
    numbers = column.numbers()
    try:
        times_s = to_si(numbers, unit, TIME)
    except ValueError as cause:
        column.table.refuse(column.table.header_line, f"the unit of the times {cause}")
    require_unit(column, unit, TIME, 'Write "unit: {}" under "time", or rename the column.')
    if to_si(1.0, unit, TIME) == 86_400 or not (stated or _could_be_seconds(numbers)):
        column.require(
            numbers < _SPREADSHEET_DAYS,
            "which looks like a spreadsheet's number for a date. Save the column as dates, or "
            'for seconds write "unit: s" under "time".',
        )
    column.require(
        abs(times_s) < _UNIX_UNTIL_S,
        f'out of range in {unit}, even as a Unix time. Give "unit" or "format" under "time".',
    )
    column.require(
        (times_s >= _UNIX_FROM_S) == (times_s[0] >= _UNIX_FROM_S),
        "but only some rows are Unix times (10^9 s or more). Count all from one start.",
    )
    return counted_times(times_s)


def counted_times(times_s: Floats) -> Times:
    first_s = float(times_s.min())
    if first_s < _UNIX_FROM_S:
        return Times(times_s)
    # A float of this size is exact to a microsecond, and no further.
    return Times((times_s - first_s).round(6), (round(first_s * 1e6) * 1000,), zone_s=0)


def from_offset(path: Path, times: Times, offset: float | str | None) -> Times:
    """Count a file's times from its `offset`, so that they no longer share a date with others.

    In a dated file, a length of time counts from the first row, unless it is a Unix time.
    """
    if offset is None:
        return times
    if isinstance(offset, str):
        offset = _seconds_until(path, times, offset)
    elif times.origins_ns and offset >= _UNIX_FROM_S:
        offset -= times.origin_ns / 1e9
    return Times((times.seconds - offset).round(9))


def _seconds_until(path: Path, times: Times, text: str) -> float:
    """The first row lends its year, its day and its zone to a text that has none."""
    if len(times.origins_ns) != 1:
        raise InputError(
            f"{path}:1: the file has no dates, or dates that can be read in two ways. "
            'Give the offset as a time, such as "8 h", or the key "format" under "time".'
        )
    first = moment_at(times.origin_ns, times.zone_s)
    readings = parse_moment(text, f"{first:%Y}"), parse_moment(text)
    moment = next(filter(None, readings), None) or parse_moment(f"{first:%Y-%m-%d} {text}")
    if moment is None:
        raise InputError(f"{path}:1: {quoted(text)} is no time of the year {first:%Y}.")
    moment = moment.replace(tzinfo=first.tzinfo and (moment.tzinfo or first.tzinfo))
    return (moment - first).total_seconds()


def in_one(parts: Mapping[Path, Times]) -> Times:
    """Return the rows of several files, one file after another."""
    (first_path, first), *_ = parts.items()
    for path, own in parts.items():
        if (not own.origins_ns, own.zone_s is None) != (not first.origins_ns, first.zone_s is None):
            problem = f"its times are not written as those of {first_path.name} are."
            raise InputError(f"{path}:1: {problem} Give dates and zones in all files, or in none.")
    if not first.origins_ns:
        return Times(np.concatenate([own.seconds for own in parts.values()]))
    readings = [[own.origin_in(order) for own in parts.values()] for order in range(ORDERS)]
    fitting = [
        [ns for ns in each if ns is not None] if None not in each else [] for each in readings
    ]
    shifts_ns = {tuple(np.subtract(each, min(each)).tolist()) for each in fitting if each}
    if len(shifts_ns) != 1:
        raise InputError(
            f"{first_path}:1: in the dates of these files, the day or the month could come first. "
            'Say which with the key "format" under "time", such as "%d/%m/%Y %H:%M:%S".'
        )
    shifted = [
        own.seconds + ns / 1e9 for own, ns in zip(parts.values(), shifts_ns.pop(), strict=True)
    ]
    origins_ns = tuple(min(each, default=None) for each in fitting)
    if len(distinct := set(origins_ns) - {None}) == 1:
        origins_ns = tuple(distinct)
    return Times(np.concatenate(shifted), origins_ns, first.zone_s)


def _could_be_seconds(numbers: Floats) -> bool:
    """A spreadsheet's dates lie close together, and their times of day have endless decimals."""
    as_dates = numbers.min() >= _SPREADSHEET_DAYS and numbers.max() < 2 * _SPREADSHEET_DAYS
    return not as_dates or bool((abs(numbers - numbers.round(3)) < 1e-9).all())
