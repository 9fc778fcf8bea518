"""The unit that a column's header states, which must be the one that its numbers are read in."""

import re

from edgelark.simcore.inputs.files import quoted
from edgelark.simcore.inputs.table import Column, tidied
from edgelark.simcore.inputs.units import DATA_RATE, IRRADIANCE, LENGTH, TIME, Dimension, to_si

_SHORT = {"micro": "u", "μ": "u", "milli": "m", "kilo": "k", "watts": "w", "watt": "w"}
_LAST_WORD = r"(?<![a-z])(?<!of.)(?P<unit>{})[)\]]?$"  # "time of day" states no unit
_STATED = {
    TIME: re.compile(_LAST_WORD.format("[num]s|(?<=.)[sh]|[num]?sec(ond)?s?|min(ute)?s?|hours?")),
    LENGTH: re.compile(_LAST_WORD.format("[mck]m|ft|feet")),
    DATA_RATE: re.compile(
        r"(?i)(?<![a-z])(?P<unit>(?:[kmg]?(?:bit|byte|b)s?/s|[kmg]?bps))(?![a-z])"
    ),
    IRRADIANCE: re.compile(
        r"(?<![a-z])(?:(?P<unit>[umk]?(?:wh?|j))(?:[ _/.·*]|per)*(?P<area>c?m)[-−^(]*2"
        r"|(?P<light>k?lu?x)(?![a-z]))"
    ),
}


def require_unit(
    column: Column, unit: str, dimension: Dimension, remedy: str, hourly: bool = False
) -> None:
    """Refuse a header that states another unit. In `hourly` rows, a watt-hour is a watt."""
    heading = column.table.heading(column.name)
    if "\N{REPLACEMENT CHARACTER}" in heading:  # it may have been µ or ²
        problem = f"the header {quoted(heading)} cannot be read."
        column.table.refuse(column.table.header_line, problem)
    words = re.sub("|".join(_SHORT), lambda word: _SHORT[word[0]], tidied(heading).casefold())
    words = heading if dimension is DATA_RATE else words  # only letter case tells bits from bytes
    if not (found := _STATED[dimension].search(words)):
        return
    stated = found["unit"] or found["light"]
    if dimension is TIME:
        stated = re.sub("sec.*", "s", stated)
    elif dimension is DATA_RATE:
        is_bytes = re.search("B[/p]|[bB]yte", stated)
        prefix = {"k": "k", "m": "M", "g": "G"}.get(stated[0].lower(), "")
        stated = f"{prefix}{'B' if is_bytes else 'bit'}/s"
    elif dimension is IRRADIANCE and found["area"]:
        stated = f"{stated.removesuffix('h') if hourly else stated}/{found['area']}2".replace(
            "w", "W"
        )
    if stated not in dimension.units:
        remedy = f"Convert them to {unit}, and rename the column."
    elif to_si(1.0, stated, dimension) == to_si(1.0, unit, dimension):
        return
    column.table.refuse(
        column.table.header_line,
        f"the header {quoted(heading)} states another unit than {unit}, in which its numbers "
        f"would be read. {remedy.format(stated)}",
    )
