"""Values for a reader: numbers in three digits and a fitting unit, and names as plain text."""

import math
import re
from decimal import Decimal

UNDEFINED = "–"
_RARE = 1e-3
_CONTROLS = re.compile("[\\x00-\\x1f\\x7f-\\x9f\\u2028-\\u202e\\u2066-\\u2069\\ud800-\\udfff]")
_PREFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, ""), (1e-3, "m"), (1e-6, "µ"), (1e-9, "n"))
_UNITS = {"j": "J", "s": "s", "w": "W", "hz": "Hz", "m": "m"}
_UNITS |= {"bps": "bit/s", "bits": "bit", "bytes": "B"}


def unit_for(value: float, unit: str) -> tuple[float, str]:
    """Return the size and name of the multiple of `unit` that suits `value`.

    >>> unit_for(0.25, "s")
    (0.001, 'ms')
    """
    size = abs(float(f"{value:.3g}"))
    if unit == "s" and size >= 1:
        return (3600.0, "h") if size >= 10_800 else (1.0, "s")
    if size == 0 or not math.isfinite(size):
        return 1.0, unit
    factor, prefix = next((pair for pair in _PREFIXES if size >= pair[0]), _PREFIXES[-1])
    return factor, prefix + unit


def number(value: float | None) -> str:
    """Round to three significant digits, keeping every digit before the point."""
    if value is None or math.isnan(value):
        return UNDEFINED
    if math.isinf(value):
        return "unlimited"
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e12 else f"{value + 0.0:.3g}"


def quantity(value: float | None, unit: str) -> str:
    if value is None or not math.isfinite(value):
        return number(value)
    factor, name = unit_for(value, unit)
    return f"{number(value / factor)} {name}"


def seconds(time_s: float | None) -> str:
    return quantity(time_s, "s")


def percent(share: float | None) -> str:
    """Write a share as a percentage that reads 0% or 100% only if it is."""
    if share is None or math.isnan(share):
        return UNDEFINED
    if 1e-12 < share < 1e-5:  # three digits, without an exponent
        return f"{Decimal(f'{100 * share:.3g}'):f}%"
    if 0.9995 <= share < 1 - 1e-12:
        return ">99.9%"
    return f"{number(round(100 * share, 9))}%"


def miss_rate(missed: int, judged: int) -> str:
    """Write a miss rate. A rare one has its count, which says how far to trust its digits."""
    rate = percent(missed / judged if judged else None)
    return f"{rate} ({missed:,} of {judged:,})" if 0 < missed < _RARE * judged else rate


def without_unit(name: str) -> tuple[str, str]:
    """Split a name from the SI unit that its ending stands for, if it has one."""
    stem, _, ending = name.rpartition("_")
    # tasks_per_s is not in seconds.
    return (
        (stem, _UNITS[ending]) if stem and ending in _UNITS and stem[-4:] != "_per" else (name, "")
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_variant(what: object, variant: str | None) -> str:
    """Name a target or a task with its variant, if it has one."""
    return f"{what} as {variant}" if variant else str(what)


def printable(name: str) -> str:
    """A name may be a stranger's text, which must not steer a terminal or break a line."""
    return "".join(letter if letter.isprintable() else " " for letter in name)


def visible(text: str) -> str:
    """Spell out control characters, so that names that differ only in them still differ."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
