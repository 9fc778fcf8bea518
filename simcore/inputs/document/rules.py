"""What the reader and the writer agree on: a file's size, and the meaning of unquoted text."""

import math
import re
from functools import lru_cache

from edgelark.simcore.inputs.files import MB

MAX_BYTES = 10 * MB
# With its defaults written out, a scenario is many times the size of its source.
MAX_WRITTEN_BYTES = 1000 * MB
WRITTEN = "# Written by Edgelark. This line lets the file be larger than others.\n"

Scalar = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **dict.fromkeys((".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF"), math.inf),
    **dict.fromkeys(("-.inf", "-.Inf", "-.INF"), -math.inf),
}
_NUMBER = re.compile(
    r"(?P<integer>[-+]?[0-9]{1,300}(_[0-9]{3}){0,9})"
    r"|(?P<other_base>0o[0-7]{1,200}|0x[0-9a-fA-F]{1,200})"
    r"|[-+]?(\.[0-9]++|[0-9]++(\.[0-9]*+)?)([eE][-+]?[0-9]+)?"
)


@lru_cache(1024)
def resolve(text: str) -> Scalar:
    """Return what unquoted text means in YAML 1.2's core schema, which has no dates."""
    if not (number := _NUMBER.fullmatch(text)):
        return _WORDS.get(text, text)
    if number["integer"]:
        return int(text)
    return int(text, 0) if number["other_base"] else float(text)
