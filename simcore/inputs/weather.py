"""Global horizontal irradiance from a plain table, or from weather files through pvlib."""

import io
import re
import warnings
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgelark.simcore.errors import InputError, how_to_install, nearest
from edgelark.simcore.inputs.containers import read_unpacked
from edgelark.simcore.inputs.dates import zone_of
from edgelark.simcore.inputs.files import MB, cached, quoted
from edgelark.simcore.inputs.header_units import require_unit
from edgelark.simcore.inputs.layout import Layout
from edgelark.simcore.inputs.table import Floats
from edgelark.simcore.inputs.times import Times, times_of
from edgelark.simcore.inputs.units import IRRADIANCE, to_si

MAX_BYTES = 50 * MB
MAX_IRRADIANCE_W_M2 = 2000  # above any sunlight on the ground, and below the marker 9999
MIN_IRRADIANCE_W_M2 = -20  # a pyranometer cools at night, and reads a little below 0

_DAY_MIN = 24 * 60


class Weather(NamedTuple):
    """Steps of irradiance. Times are seconds from the file's own time 0."""

    irradiance_w_m2: Floats
    edges_s: Floats  # where each step begins, and then where the last one ends
    stamps: NDArray[np.datetime64] | None  # the file's clock at each step's beginning
    zone_s: int | None
    logged: Times | None = None  # the rows of a plain table

    def clock_at(self, time_s: float) -> datetime | None:
        if self.stamps is None:
            return None
        step = int(np.searchsorted(self.edges_s[1:-1], time_s, "right"))
        clock: datetime = self.stamps[step].astype("M8[us]").item()
        return clock + timedelta(seconds=time_s - self.edges_s[step])

    def time_of(self, local: datetime, any_year: bool) -> float | None:
        """Return when the file's clock first shows this, or None if it has no such day."""
        if self.stamps is None:
            return None
        days = self.stamps.astype("M8[D]")
        months = days.astype("M8[M]")
        same = months.astype(int) % 12 + 1 == local.month
        same &= (days - months).astype(int) + 1 == local.day
        if not any_year:
            same &= days.astype("M8[Y]").astype(int) + 1970 == local.year
        wanted = np.datetime64(local.replace(tzinfo=None), "us")
        later = wanted - wanted.astype("M8[D]") - (self.stamps - days)[same]
        times_s = self.edges_s[:-1][same] + later / np.timedelta64(1, "s")
        return next((float(time_s) for time_s in times_s if time_s >= self.edges_s[0]), None)


class _Format(NamedTuple):
    description: str
    last_header: str  # matches the line above the first record
    record: str
    read: Callable[[Any, str], Any]  # from pvlib.iotools and the text to (records, site)


_FORMATS = {
    "tmy3": _Format(
        "a TMY3 CSV file",
        r"Date \(MM/DD/YYYY\),",
        r"\d+/\d+/\d+,\d+:\d+,.*",
        lambda iotools, text: iotools.read_tmy3(io.StringIO(text), map_variables=True),
    ),
    "epw": _Format(
        "an EnergyPlus EPW file",
        r"DATA PERIODS,",
        r"( *\d+,){5}.*",
        lambda iotools, text: iotools.read_epw(io.StringIO(text)),
    ),
    "pvgis": _Format(
        "a PVGIS typical-year CSV file of 8,760 hours",
        r"time\(UTC\),",
        r"\d{8}:\d{4},[-+.,\deE ]*",
        lambda iotools, text: iotools.read_pvgis_tmy(io.BytesIO(text.encode()), "csv"),
    ),
    "nsrdb": _Format(
        "an NSRDB CSV file",
        r"Year,Month,Day,Hour,Minute,",
        r"(\d+,){5}[-+.,\deE ]*",
        lambda iotools, text: iotools.read_nsrdb_psm4(io.StringIO(text)),
    ),
}
FORMATS = (*_FORMATS, "csv")


@cached(entries=16)
def read_weather(path: Path, format: str, layout: Layout = Layout(), unit: str = "W/m2") -> Weather:  # noqa: B008
    if format == "csv":
        return _logged(path, layout, unit)
    if format not in _FORMATS:
        remedy = nearest(format, FORMATS)
        raise InputError(f"{path}:1: {quoted(format)} is not a weather format. {remedy}")
    # Only numbers are used, so a place name in another encoding does no harm.
    text = read_unpacked(path, MAX_BYTES).decode("utf-8-sig", errors="replace")
    numbered = enumerate(io.StringIO(text, newline=None), 1)
    lines = {number: line.strip() for number, line in numbered if line.strip(", \t\n")}
    record_lines = _record_lines(path, lines, format)
    irradiance_w_m2, index = _parse(path, "\n".join(lines.values()) + "\n", format)
    if len(irradiance_w_m2) != len(record_lines):
        raise _not_the_format(path, format, f"it has {len(record_lines)} records")
    measured = (irradiance_w_m2 >= 0) & (irradiance_w_m2 <= MAX_IRRADIANCE_W_M2)
    if not measured.all():
        raise InputError(
            f"{path}:{record_lines[measured.argmin()]}: the global horizontal irradiance is "
            f"missing ({irradiance_w_m2[measured.argmin()]:g}). "
            f"Fill in a value from 0 to {MAX_IRRADIANCE_W_M2} W/m2."
        )
    irradiance_w_m2.flags.writeable = False
    clock_min = np.asarray(60.0 * index.hour + index.minute)
    interval_s = _interval_s(path, format, clock_min, record_lines)
    edges_s = np.arange(len(clock_min) + 1, dtype=np.float64) * interval_s
    stamps = index.tz_localize(None).to_numpy("M8[s]")
    if format == "tmy3":  # stamped at the end of the hour
        stamps = stamps - np.timedelta64(1, "h")
    elif format == "epw":
        stamps = stamps + (edges_s[:-1] % 3600).astype("m8[s]")
    elif format == "nsrdb":  # a value at an instant, which holds for half a step on each side
        first_s = 60 * clock_min[0] % interval_s
        stamps_s = edges_s[:-1] + first_s
        edges_s[1:-1] = stamps_s[1:] - interval_s / 2
        edges_s[-1] = max(edges_s[-1], stamps_s[-1] + interval_s / 2)
        stamps = stamps - (stamps_s - edges_s[:-1]).astype("m8[s]")
    return Weather(irradiance_w_m2, edges_s, stamps, zone_of(index[0]) or 0)


def _logged(path: Path, layout: Layout, unit: str) -> Weather:
    table = layout.open(path, layout.names("ghi" if layout.given("ghi") else "time"))
    clock, ghi = layout.read(table, "time", "ghi")
    times = times_of(clock, layout.time_unit, layout.date_format, "s")
    starts_s, rows, steps = np.unique(times.seconds, return_index=True, return_inverse=True)
    if len(rows) < 2:
        clock.refuse(0, "the only time. A value holds until the next, so give two or more.")
    step_s = np.median(np.diff(starts_s))
    require_unit(ghi, unit, IRRADIANCE, 'Write "unit: {}" beside "file".', hourly=step_s == 3600)
    values = to_si(ghi.numbers(), unit, IRRADIANCE)
    ghi.require(
        (values >= MIN_IRRADIANCE_W_M2) & (values <= MAX_IRRADIANCE_W_M2),
        f"outside {MIN_IRRADIANCE_W_M2} to {MAX_IRRADIANCE_W_M2} W/m2. If it marks a missing "
        'value, remove the row. For another unit, write "unit" beside "file".',
    )
    clock.require(values == values[rows][steps], "as in a row with another value. Keep one.")
    stamps = None
    if len(times.origins_ns) == 1:
        first = np.datetime64(times.origin_ns // 1000 + (times.zone_s or 0) * 10**6, "us")
        stamps = first + np.rint(starts_s * 1e6).astype("m8[us]")
    edges_s = np.append(starts_s, starts_s[-1] + step_s)
    return Weather(np.maximum(values[rows], 0.0), edges_s, stamps, times.zone_s, times)


def _header_line(lines: dict[int, str], format: str) -> int | None:
    header = re.compile(_FORMATS[format].last_header)
    return next((number for number, line in lines.items() if header.match(line)), None)


def _record_lines(path: Path, lines: dict[int, str], format: str) -> list[int]:
    """Return the line of each record. pvlib would pad a broken one, or fail without a line."""
    if (header := _header_line(lines, format)) is None:
        if actual := next((other for other in _FORMATS if _header_line(lines, other)), None):
            raise InputError(
                f"{path}:1: this is {_FORMATS[actual].description}, but the format is given as "
                f'{format}. Write "format: {actual}".'
            )
        for mark, name in ((";", "semicolons"), ("\t", "tabs"), ("|", "bars")):
            with_commas = {n: line.replace(mark, ",").replace('"', "") for n, line in lines.items()}
            if (line := _header_line(with_commas, format)) and mark in lines[line]:
                raise InputError(
                    f"{path}:{line}: this file was saved again with {name} in place of commas, "
                    "as spreadsheets do. Use it as it was downloaded."
                )
        raise _not_the_format(path, format, "its comma-separated header is missing")
    record = re.compile(_FORMATS[format].record)
    numbers = [number for number in lines if number > header]
    while format == "pvgis" and numbers and not lines[numbers[-1]][0].isdigit():
        numbers.pop()  # the legend under the table
    if not numbers:
        raise _not_the_format(path, format, "it has no records")
    commas = lines[numbers[0]].count(",")
    for number in numbers:
        if not record.fullmatch(lines[number]) or lines[number].count(",") != commas:
            raise InputError(
                f"{path}:{number}: this record has a value that is missing, extra or not a "
                "number. Correct it, or download the file again."
            )
    return numbers


def _parse(path: Path, text: str, format: str) -> tuple[Floats, Any]:
    """Return each record's irradiance, and pvlib's index of their stamps."""
    try:
        import pandas as pd
        from pvlib import iotools
    except ImportError:
        raise InputError(
            f"{path}:1: reading a weather file needs pvlib. {how_to_install('weather')}"
        ) from None
    try:
        with warnings.catch_warnings(action="ignore"):  # about columns that are not used
            records, _ = _FORMATS[format].read(iotools, text)
        irradiance = pd.to_numeric(records["ghi"], errors="coerce").to_numpy(float)
        return irradiance + 0.0, records.index
    except Exception as error:  # pvlib validates nothing, so a bad file can raise anything
        raise _not_the_format(path, format, f"pvlib says {quoted(str(error))}") from None


def _interval_s(path: Path, format: str, clock_min: Floats, record_lines: list[int]) -> float:
    # Dates are no guide: a typical year takes each month from another year.
    order = np.arange(len(clock_min))
    steps_min = np.diff(clock_min) % _DAY_MIN
    if format == "nsrdb" and steps_min.any():
        interval_min = float(steps_min[steps_min > 0].min())
        expected_min = order * interval_min
    else:
        # pvlib stamps every EPW record of an hour with that hour.
        per_hour = int(np.append(steps_min, 1).nonzero()[0][0]) + 1 if format == "epw" else 1
        interval_min, expected_min = 60 / per_hour, order // per_hour * 60.0
    in_step = (clock_min - clock_min[0] - expected_min) % _DAY_MIN == 0
    if not in_step.all():
        raise InputError(
            f"{path}:{record_lines[in_step.argmin()]}: this record is not {interval_min:g} min "
            "after the one before. Add the missing records, or remove the repeated ones."
        )
    return 60 * interval_min


def _not_the_format(path: Path, format: str, cause: str) -> InputError:
    return InputError(
        f"{path}:1: this is not {_FORMATS[format].description}: {cause}. "
        f"Use the file as it was downloaded, and check the format ({', '.join(FORMATS)})."
    )
