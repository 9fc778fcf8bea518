"""Columns of times: numbers from the start of the run, Unix times or date-times."""

from edgelark.simcore.inputs.dates import Times, dated_times
from edgelark.simcore.inputs.header_units import require_unit
from edgelark.simcore.inputs.numerals import read_with_mark
from edgelark.simcore.inputs.table import Column, Floats
from edgelark.simcore.inputs.units import TIME, to_si

__all__ = ["Times", "counted_times", "times_of"]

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
    column.require(numbers >= 0, "a negative time, which is out of range. Count times from 0.")
    if to_si(1.0, unit, TIME) == 86_400 or not (stated or _could_be_seconds(numbers)):
        column.require(
            numbers < _SPREADSHEET_DAYS,
            "which looks like a spreadsheet's number for a date. Save the column as dates, or "
            'for seconds write "unit: s" under "time".',
        )
    column.require(
        times_s < _UNIX_UNTIL_S,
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


def _could_be_seconds(numbers: Floats) -> bool:
    """A spreadsheet's dates lie close together, and their times of day have endless decimals."""
    as_dates = numbers.min() >= _SPREADSHEET_DAYS and numbers.max() < 2 * _SPREADSHEET_DAYS
    return not as_dates or bool((abs(numbers - numbers.round(3)) < 1e-9).all())
