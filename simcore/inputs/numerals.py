"""Numbers as people write them: 1.5, 1,5, 1 000, 1,000.5, 2.4e8."""

import re
from decimal import Decimal

NUMERAL = (
    r"[-+−]?(?:[0-9]+(?:[.,_'’][0-9]+| [0-9]{3}(?![0-9]))*\.?|[.,][0-9]+)(?:[eE][-+−]?[0-9]{1,3})?"
)

_PARTS = re.compile(r"([-+]?)([0-9.,_'’ ]*[0-9][.,]?)([eE][-+]?[0-9]{1,3})?")
_EITHER_WAY = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_WITH_MARK = {
    mark: re.compile(
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<gap>[{other}_'’ ])(?:[0-9]{{3}}(?P=gap))*"
        r"[0-9]{3})"
        rf"(?:[{mark}](?P<fraction>[0-9]*))?"
    )
    for mark, other in (".,", ",.")
}


def read_with_mark(text: str, mark: str) -> str | None:
    """Return `text` as Python writes numbers, if it is one with `mark` as its decimal mark."""
    parts = _PARTS.fullmatch(" ".join(text.split()).replace("−", "-"))
    digits = parts and _WITH_MARK[mark].fullmatch(parts[2])
    if not parts or not digits:
        return None
    whole = digits["whole"].replace(digits["gap"] or " ", "")
    return f"{parts[1]}{whole}.{digits['fraction'] or ''}{parts[3] or ''}"


def reads_either_way(text: str) -> bool:
    """Say whether the one mark in `text` could be a decimal mark or a thousands separator."""
    return _EITHER_WAY.fullmatch(text) is not None


def parse_numeral(text: str) -> Decimal:
    """Return the value of a numeral that stands alone, where a lone point is a decimal point."""
    with_point, with_comma = read_with_mark(text, "."), read_with_mark(text, ",")
    if with_point and with_comma and "," in text:
        large, small = (f"{Decimal(each).normalize():f}"[:20] for each in (with_point, with_comma))
        raise ValueError(f"in which the comma is ambiguous. Write {large} or {small}.")
    if plain := with_point or with_comma:
        return Decimal(plain)
    raise ValueError("which is not a number. Write it as in 1500 or 1.5.")
