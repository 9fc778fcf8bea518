"""Global horizontal irradiance from weather files, through pvlib's readers."""

import io
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgelark.simcore.errors import InputError, nearest
from edgelark.simcore.inputs.files import MB, cached, quoted, read_bytes
from edgelark.simcore.inputs.table import Floats

MAX_BYTES = 50 * MB
MAX_IRRADIANCE_W_M2 = 2000  # above any sunlight on the ground, and below the marker 9999

_DAY_MIN = 24 * 60


class Weather(NamedTuple):
    interval_s: float
    irradiance_w_m2: Floats  # one value for each record, in file order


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
FORMATS = tuple(_FORMATS)


@cached(entries=16)
def read_weather(path: Path, format: str) -> Weather:
    if format not in _FORMATS:
        remedy = nearest(format, FORMATS)
        raise InputError(f"{path}:1: {quoted(format)} is not a weather format. {remedy}")
    # Only numbers are used, so a place name in another encoding does no harm.
    text = read_bytes(path, MAX_BYTES).decode("utf-8-sig", errors="replace")
    numbered = enumerate(io.StringIO(text, newline=None), 1)
    lines = {number: line.strip() for number, line in numbered if line.strip(", \t\n")}
    record_lines = _record_lines(path, lines, format)
    irradiance_w_m2, clock_min = _parse(path, "\n".join(lines.values()) + "\n", format)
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
    return Weather(_interval_s(path, format, clock_min, record_lines), irradiance_w_m2)


def _header_line(lines: dict[int, str], format: str) -> int | None:
    header = re.compile(_FORMATS[format].last_header)
    return next((number for number, line in lines.items() if header.match(line)), None)


def _record_lines(path: Path, lines: dict[int, str], format: str) -> list[int]:
    """Return the line of each record. pvlib would pad a broken one, or fail without a line."""
    if (header := _header_line(lines, format)) is None:
        if actual := next((other for other in FORMATS if _header_line(lines, other)), None):
            raise InputError(
                f"{path}:1: this is {_FORMATS[actual].description}, but the format is given as "
                f'{format}. Write "format: {actual}".'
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


def _parse(path: Path, text: str, format: str) -> tuple[Floats, Floats]:
    """Return each record's irradiance and its minute of the day."""
    try:
        import pandas as pd
        from pvlib import iotools
    except ImportError:
        raise InputError(
            f"{path}:1: reading a weather file needs pvlib. "
            'In your clone of Edgelark, run: pip install ".[weather]"'
        ) from None
    try:
        with warnings.catch_warnings(action="ignore"):  # about columns that are not used
            records, _ = _FORMATS[format].read(iotools, text)
        irradiance = pd.to_numeric(records["ghi"], errors="coerce").to_numpy(float)
        return irradiance + 0.0, np.asarray(60.0 * records.index.hour + records.index.minute)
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
