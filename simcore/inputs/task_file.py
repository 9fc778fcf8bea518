"""Task files: a table with a row for each task. Every result is in the file's order."""

from collections.abc import Sequence
from pathlib import Path

from edgelark.simcore.inputs.dates import seconds_from_earliest
from edgelark.simcore.inputs.files import cached
from edgelark.simcore.inputs.numerals import read_with_mark
from edgelark.simcore.inputs.table import Column, Floats, read_table
from edgelark.simcore.inputs.units import TIME, to_si


@cached(entries=16)
def read_times_s(path: Path, column: str, unit: str | None, date_format: str | None) -> Floats:
    """Return arrival times: numbers in `unit` as they stand, or date-times from the earliest."""
    times = _column(path, column)
    if date_format or not any(read_with_mark(times.cells[0], mark) for mark in ".,"):
        times_s = seconds_from_earliest(times, date_format)
    else:
        times_s = _in_seconds(times, unit)
    times_s.flags.writeable = False
    return times_s


@cached(entries=64)
def read_numbers(path: Path, column: str) -> Floats:
    return _column(path, column).numbers()


def read_labels(path: Path, column: str) -> list[str]:
    return list(_labels(path, column))


def line_of(path: Path, column: str, row: int) -> int:
    """Return the line in the file of item `row` (from 0) of a column."""
    return _lines(path, column)[row]


def _column(path: Path, name: str) -> Column:
    return read_table(path, [name]).column(name)


def _in_seconds(times: Column, unit: str | None) -> Floats:
    if not unit:
        times.refuse(0, 'a number with no unit. Give the key "unit" under "time", such as "s".')
    numbers = times.numbers()
    times.require(numbers >= 0, "a negative time. Count times from 0.")
    try:
        return to_si(numbers, unit, TIME)
    except ValueError as cause:
        times.table.refuse(times.table.header_line, f"the unit of the times {cause}")


@cached(entries=16)
def _labels(path: Path, name: str) -> tuple[str, ...]:
    return tuple(_column(path, name).labels())


@cached(entries=4)
def _lines(path: Path, name: str) -> Sequence[int]:
    return _column(path, name).lines
