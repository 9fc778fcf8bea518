"""Quantities as people write them ("20 MHz", "23 dBm"), to and from SI floats."""

import math
import numbers
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from edgelark.simcore.inputs.numerals import NUMERAL, parse_numeral

if TYPE_CHECKING:
    from numpy.typing import NDArray

Numbers = TypeVar("Numbers", float, "NDArray[Any]")

MAX_CHARACTERS = 100


class Level(NamedTuple):
    """A logarithmic unit, in which `one_db` stands for one SI unit."""

    one_db: int


Scale = Fraction | Level


@dataclass(frozen=True, eq=False)
class Dimension:
    """What a quantity measures, and the units that it may be written in."""

    noun: str
    example: str
    usual: tuple[str, ...]  # offered in messages and preferred in writing; the SI unit is first
    occasional: tuple[str, ...] = field(repr=False)  # written only where they are much shorter
    units: Mapping[str, Scale] = field(repr=False)

    @cached_property
    def ratios(self) -> dict[str, tuple[int, int]]:
        """The numerator and denominator of each unit that is not logarithmic."""
        linear = self.units.items()
        return {name: each.as_integer_ratio() for name, each in linear if type(each) is Fraction}


_PREFIX_POWERS = {"p": -12, "n": -9, "u": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12}


def _same(spellings: str, scale: Fraction | int) -> dict[str, Scale]:
    return dict.fromkeys(spellings.split(), Fraction(scale))


def _prefixed(spellings: str, prefixes: str, scale: int = 1) -> dict[str, Scale]:
    units = _same(spellings, scale)
    for prefix in prefixes:
        factor = Fraction(10) ** _PREFIX_POWERS[prefix]
        units |= {prefix + unit: scale * factor for unit in spellings.split()}
    return units


def _dimension(
    noun: str, example: str, usual: str, *tables: Mapping[str, Scale], occasional: str = ""
) -> Dimension:
    units = {unit: scale for table in tables for unit, scale in table.items()}
    return Dimension(noun, example, tuple(usual.split()), tuple(occasional.split()), units)


_BARE = {"": Fraction(1)}
_SECONDS = {"s sec second": 1, "min minute": 60, "h hr hour": 3600, "d day": 86400}
_PERIODS = {name: length_s for names, length_s in _SECONDS.items() for name in names.split()}
_DATA = _prefixed("bit bits b", "kMGT") | _prefixed("B byte bytes", "kMGT", 8)
_DATA |= {
    f"{prefix}i{unit}": Fraction(bits * 1024**power)
    for power, prefix in enumerate("KMG", 1)
    for unit, bits in (("B", 8), ("b", 1), ("bit", 1))
}

TIME = _dimension(
    "a time",
    '"100 ms"',
    "s ns us ms min h d",
    {name: Fraction(length_s) for name, length_s in _PERIODS.items()},
    {f"{name}s": Fraction(length_s) for name, length_s in _PERIODS.items() if len(name) > 1},
    _prefixed("s sec", "num"),
    _same("millisecond milliseconds", Fraction(1, 10**3)),
    _same("microsecond microseconds", Fraction(1, 10**6)),
)
FREQUENCY = _dimension("a frequency", '"20 MHz"', "Hz kHz MHz GHz", _prefixed("Hz", "kMGT"))
POWER = _dimension(
    "a power",
    '"200 mW"',
    "W uW mW kW",
    _prefixed("W", "pnumk"),
    _same("watt watts", 1),
    {"dBm": Level(30), "dBW": Level(0)},
    occasional="dBm dBW",
)
NOISE_DENSITY = _dimension(
    "a noise density",
    '"-174 dBm/Hz"',
    "W/Hz dBm/Hz",
    _prefixed("W/Hz", "m"),
    {"dBm/Hz": Level(30), "dBW/Hz": Level(0)},
)
ENERGY = _dimension(
    "an energy",
    '"10 J"',
    "J uJ mJ kJ",
    _prefixed("J", "pnumk"),
    _same("joule joules", 1),
    _prefixed("Wh", "umk", 3600),
    occasional="mWh Wh",
)
DATA = _dimension("a data size", '"1.5 Mbit"', "bit kbit Mbit Gbit", _DATA, occasional="B kB MB")
WIDTH = _dimension("a number of bits", '32 or "4 B"', "", _BARE, _DATA)
DATA_RATE = _dimension(
    "a data rate",
    '"80 Mbit/s"',
    "bit/s kbit/s Mbit/s Gbit/s",
    {f"{unit}/{second}": scale for unit, scale in _DATA.items() for second in ("s", "sec")},
    _prefixed("bps", "kMGT") | _same("mbps", 10**6) | _same("gbps", 10**9),
    _prefixed("Bps", "kMGT", 8),
)
EVENT_RATE = _dimension(
    "a rate of events",
    '"5 /s"',
    "/s",
    {f"{one}/{name}": Fraction(1, s) for name, s in _PERIODS.items() for one in ("", "1")},
    _same("/ms 1/ms", 1000) | _prefixed("Hz", "kM"),
    occasional="/min /h Hz",
)
MONEY_RATE = _dimension(
    "money over time",
    '"0.01 /s"',
    "/s",
    {f"/{name}": Fraction(1, length_s) for name, length_s in _PERIODS.items()},
    occasional="/min /h /d",
)
ANGLE = _dimension(
    "an angle",
    '"25 deg"',
    "deg",
    _same("deg degree degrees °", 1),
    _same("rad", Fraction(180 / math.pi)),
)
LENGTH = _dimension(
    "a length",
    '"100 m"',
    "m km",
    _prefixed("m", "mk") | _same("cm", Fraction(1, 100)) | _same("metre metres meter meters", 1),
)
AREA = _dimension(
    "an area",
    '"34.2 cm2"',
    "m2 cm2",
    _same("m2", 1) | _same("cm2", Fraction(1, 10**4)) | _same("mm2", Fraction(1, 10**6)),
    _same("km2", 10**6),
)
IRRADIANCE = _dimension(
    "an irradiance", '"300 W/m2"', "W/m2", _prefixed("W/m2", "mk"), _prefixed("W/cm2", "um", 10**4)
)
SPEED = _dimension(
    "a speed",
    '"10 m/s"',
    "m/s",
    _prefixed("m/s", "k") | _same("km/h kph", Fraction(1000, 3600)),
    occasional="km/h",
)
FORCE = _dimension("a force", '"20 N"', "N", _prefixed("N", "k"))
DENSITY = _dimension("a density", '"1.225 kg/m3"', "kg/m3", _same("kg/m3 kg/m³", 1))
DECIBEL = _dimension("a level in decibels", '"8 dB"', "dB", _same("dB", 1))
RATIO = _dimension("a ratio", '0.5 or "50%"', "", _BARE, _same("%", Fraction(1, 100)))
CYCLES = _dimension(
    "a number of cycles", '2.4e8 or "240 Mcycles"', "", _BARE, _prefixed("cycles cycle", "kMGT")
)
NUMBER = _dimension("a plain number", "2.5", "", _BARE)

_DIMENSIONS = (
    *(TIME, FREQUENCY, POWER, NOISE_DENSITY, ENERGY, DATA, DATA_RATE, EVENT_RATE),
    *(LENGTH, AREA, IRRADIANCE, SPEED, FORCE, DENSITY, DECIBEL, RATIO, CYCLES),
)
_QUANTITY = re.compile(rf"({NUMERAL})\s*(1\s*/.*|[^0-9.,].*|)")
_USUAL = re.compile(r"(-?[0-9]{1,30})(?:\.([0-9]{1,30}))?(?: (\S+))?")
_PLAIN_LETTERS = str.maketrans({"µ": "u", "μ": "u", "²": "2", "^": None})
# A slip of the shift key here is a factor of 1e9, so no other letter case is tried.
_MILLI_OR_MEGA = re.compile(r"M[WwJj].*|mHz")


class _BadUnit(Exception):
    """The message says what the unit is instead."""


def parse_quantity(value: object, dimension: Dimension) -> float:
    """Return `value` in SI units, rounded once, so that "100 ms" is exactly 0.1.

    The text of a ValueError follows the name of the value's key in a sentence.
    """
    if (si := _usual_quantity(value, dimension)) is not None:
        return si
    number, unit = _split(value, dimension)
    if number == 0 and not unit:
        return 0.0
    try:
        return _convert(number, _scale(unit, dimension))
    except _BadUnit as cause:
        raise _refusal(value, str(cause), dimension) from None
    except OverflowError:
        raise _refusal(value, "which is out of range", dimension) from None


def _usual_quantity(value: object, dimension: Dimension) -> float | None:
    """Read the spelling that programs write, many times faster than all others."""
    if type(value) is str:
        if (match := _USUAL.fullmatch(value)) and (ratio := dimension.ratios.get(match[3] or "")):
            return _scaled(match[1], match[2] or "", *ratio)
    elif (type(value) is int or type(value) is float) and "" in dimension.units:
        return value + 0.0 if abs(value) < 1e300 else None
    return None


def _scaled(whole: str, fraction: str, numerator: int, denominator: int) -> float:
    below: int = 10 ** len(fraction) * denominator
    return int(whole + fraction) * numerator / below


def to_si(number: Numbers, unit: str, dimension: Dimension) -> Numbers:
    """Return a number, or an array of them, in SI units. A bare number's unit is ""."""
    try:
        scale = _scale(unit, dimension)
        if isinstance(scale, Level):
            si: Numbers = 10.0 ** ((number - scale.one_db) / 10)
        else:
            si = number * float(scale.numerator) / float(scale.denominator)
    except _BadUnit as cause:
        raise _refusal(unit, str(cause), dimension) from None
    except OverflowError:
        raise _refusal(f"{number} {unit}", "which is out of range", dimension) from None
    return si


@lru_cache(4096)
def format_quantity(value: float, dimension: Dimension) -> str | float:
    """Return the most readable form that `parse_quantity` turns back into exactly `value`."""
    value = float(value) + 0.0  # the cache cannot tell -0.0 from 0.0
    if not dimension.usual:
        percent = _numeral(value, dimension, "%", 5) if dimension is RATIO else None
        return f"{percent}%" if percent and len(percent) <= 5 else value
    least, best = math.inf, ""
    for unit in dimension.usual + dimension.occasional:
        # A size in bytes is shorter only by chance, as one in eight is.
        effort = (4 if dimension is DATA else 2.25) * (unit in dimension.occasional)
        if numeral := _numeral(value, dimension, unit, least - effort):
            effort += len(numeral) + 0.5 * (abs(float(numeral)) < 1) + 2 * ("e" in numeral)
            if effort < least:
                least, best = effort, f"{numeral} {unit}"
    return best


def in_one_unit(values: Sequence[object]) -> tuple[list[float], str] | None:
    """Return quantities as numbers of the first one's unit, or None if they are of no one kind."""
    for dimension in (NUMBER, *_DIMENSIONS):
        try:
            si = [parse_quantity(value, dimension) for value in values]
        except ValueError:
            continue
        numbers, written = zip(*(_split(value, dimension) for value in values), strict=True)
        unit = max(written, key=bool)
        if len(set(written)) == 1:
            return list(map(float, numbers)), unit
        if to_si(0.0, unit, dimension) == 0:  # not in decibels
            return [value / to_si(1.0, unit, dimension) for value in si], unit
    return None


def _split(value: object, dimension: Dimension) -> tuple[Decimal, str]:
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = Decimal(value if isinstance(value, int) else float(value))
        if not number.is_finite():
            raise _refusal(value, "not a finite number", dimension)
        return number, ""
    if not isinstance(value, str):
        raise _refusal(value, f"not {dimension.noun}", dimension)
    match = len(value) <= MAX_CHARACTERS and _QUANTITY.fullmatch(" ".join(value.split()))
    if not match:
        raise _refusal(value, f"not {dimension.noun}", dimension)
    try:
        return parse_numeral(match[1]), match[2]
    except ValueError as cause:
        raise ValueError(f"is {_shown(value)}, {cause}") from None


def _convert(number: Decimal, scale: Scale) -> float:
    if isinstance(scale, Level):
        si = math.pow(10, (number - scale.one_db) / 10)
    else:
        numerator, denominator = number.as_integer_ratio()
        si = numerator * scale.numerator / (denominator * scale.denominator)
    if math.isinf(si) or (si == 0 and number != 0):
        raise OverflowError
    return si


@lru_cache(256)
def _scale(written: str, dimension: Dimension) -> Scale:
    unit = re.sub(r"\s*(/|\bper\b)\s*", "/", written.strip()).translate(_PLAIN_LETTERS)
    for spelling in (unit, re.sub("^K", "k", unit)):
        if spelling in dimension.units:
            return dimension.units[spelling]
    scales = _caseless(unit, dimension)
    if len(scales) > 1:
        raise _BadUnit("which could be bits or bytes")
    if scales and _MILLI_OR_MEGA.fullmatch(unit):
        raise _BadUnit("in which m means milli and M means mega")
    if scales:
        return scales.pop()
    raise _BadUnit(_what_it_is(unit))


def _caseless(unit: str, dimension: Dimension) -> set[Scale]:
    return {scale for name, scale in dimension.units.items() if name.lower() == unit.lower()}


def _what_it_is(unit: str) -> str:
    if not unit:
        return "with no unit"
    if unit.lower() in ("mah", "ah"):
        return "a charge, which needs a voltage to be an energy (mAh × V = mWh)"
    nouns = (other.noun for other in _DIMENSIONS if _caseless(unit, other))
    return next(nouns, "with an unknown unit")


def _refusal(value: object, cause: str, dimension: Dimension) -> ValueError:
    units = ", ".join(dimension.usual + dimension.occasional)
    remedy = f"Give {dimension.noun}, such as {dimension.example}"
    return ValueError(f"is {_shown(value)}, {cause}. {remedy}{f' ({units})' if units else ''}.")


def _shown(value: object) -> str:
    if isinstance(value, str):
        return f'"{" ".join(value[:60].split())}{"..." if len(value) > 60 else ""}"'
    if isinstance(value, Mapping | list | tuple):
        return "a mapping" if isinstance(value, Mapping) else "a list"
    if isinstance(value, int) and abs(value) > 10**60:
        return f"{Decimal(value):.3e}"
    return "empty" if value is None else str(value).lower()[:60]


def _numeral(value: float, dimension: Dimension, unit: str, longest: float) -> str | None:
    """Return the shortest numeral that gives exactly `value` in this unit, if there is one.

    One of more than `longest` characters may be missed.
    """
    scale, lengths = dimension.units[unit], range(17)
    if isinstance(scale, Level):
        if not value > 0:
            return None
        wanted = Decimal(10 * math.log10(value) + scale.one_db)
    else:
        numerator, denominator = dimension.ratios[unit]
        if 1e-250 < abs(value) < 1e250:
            # A float holds 15 digits, so a numeral of fewer shows in them, with zeros after it.
            near, lengths = value * denominator / numerator, range(14, 17)
            if 1e-4 < abs(near) < 1e11:  # where "g" writes no exponent
                if len(numeral := f"{near:.15g}") > longest:
                    return None
                if _scaled(*numeral.partition(".")[::2], numerator, denominator) == value:
                    return numeral
            elif len(f"{abs(near):.14e}"[:16].rstrip("0")) - 1 > longest:
                return None
        wanted = Decimal(value) * denominator / numerator
    for digits in lengths:
        number = Decimal(f"{wanted:.{digits}e}").normalize()
        try:
            if _convert(number, scale) == value:
                return f"{number:f}" if -6 <= number.adjusted() < 12 else f"{number:e}"
        except OverflowError:
            continue
    return None
