"""Reads satellites' two-line element sets, and has the sgp4 package say where they are."""

import functools
import math
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from edgelark.simcore.earth import J2000
from edgelark.simcore.errors import InputError, how_to_install
from edgelark.simcore.inputs.files import MB, cached, quoted, read_text

_LIMIT_BYTES = 20 * MB  # more than the limit of stations takes
_LINE_LENGTH = 69
_J2000_DAY = 2_451_545.0  # as a Julian date
_DAY = timedelta(days=1)


class Elements(NamedTuple):
    where: str  # the file and line, for messages
    first: str
    second: str

    @property
    def epoch(self) -> datetime:
        model = _model(self.first, self.second)
        days: float = model.jdsatepoch - _J2000_DAY + model.jdsatepochF
        return J2000 + days * _DAY

    def state(self, since_epoch_s: float) -> tuple[float, float, float, float]:
        """Return x, y and z in metres in SGP4's frame, which does not turn, and the speed."""
        model = _model(self.first, self.second)
        code, (x_km, y_km, z_km), velocity_km_s = model.sgp4_tsince(since_epoch_s / 60.0)
        if code or not math.isfinite(x_km):
            from sgp4.api import SGP4_ERRORS

            raise InputError(
                f"{self.where}: SGP4 fails {since_epoch_s / 86_400:,.1f} days from the epoch of "
                f"these elements: {SGP4_ERRORS.get(code, 'they give no position')}. "
                "Remove them, or use elements from the time of the run."
            )
        return x_km * 1e3, y_km * 1e3, z_km * 1e3, math.hypot(*velocity_km_s) * 1e3


def sidereal_rad(moment: datetime) -> float:
    """Return how far Greenwich is east of the x axis of SGP4's frame. UTC stands in for UT1."""
    from sgp4.propagation import gstime

    return float(gstime(_J2000_DAY + (moment - J2000) / _DAY))


@functools.cache
def _model(first: str, second: str) -> Any:
    """It is kept here and not in a run, since it cannot be copied."""
    from sgp4.api import Satrec

    return Satrec.twoline2rv(first, second)


@cached(4)
def read_elements(path: Path) -> tuple[Elements, ...]:
    """Return the file's satellites in order. A line with a name may stand before each."""
    try:
        from sgp4 import earth_gravity, io
    except ImportError:
        message = f"{path}:1: orbits from a file need sgp4. {how_to_install('orbits')}"
        raise InputError(message) from None
    numbered = enumerate(read_text(path, _LIMIT_BYTES).splitlines(), 1)
    lines = [(number, line.strip()) for number, line in numbered if line.strip()]
    found: dict[str, Elements] = {}
    at = 0
    while at < len(lines):
        at += not lines[at][1].startswith(("1 ", "2 ")) and at + 1 < len(lines)  # a name
        where, pair = f"{path}:{lines[at][0]}", [line for _, line in lines[at : at + 2]]
        if [(line[:2], len(line)) for line in pair] != [("1 ", _LINE_LENGTH), ("2 ", _LINE_LENGTH)]:
            raise InputError(
                f"{where}: {quoted(pair[0])} starts no two-line element set (TLE). Each has two "
                f'lines of {_LINE_LENGTH} characters, which begin with "1 " and "2 ".'
            )
        try:  # the fast reader checks nothing
            io.verify_checksum(*pair)
            io.twoline2rv(*pair, earth_gravity.wgs72)
        except (ValueError, ArithmeticError, TypeError) as error:
            cause = str(error).splitlines()[0].rstrip(":.")
            raise InputError(f"{where}: {cause}. Copy the two lines again, unchanged.") from None
        if (number := pair[0][2:7]) in found:
            raise InputError(
                f"{where}: satellite {number.strip()} is also at {found[number].where}. "
                "Keep the elements that are nearest to the time of the run."
            )
        found[number] = Elements(where, *pair)
        at += 2
    if not found:
        raise InputError(f"{path}:1: the file is empty. Give it two-line element sets (TLE).")
    return tuple(found.values())
