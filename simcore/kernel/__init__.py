"""The event kernel and the models that run on it.

Installing compiles the hot modules into a folder that is named after the sources. After an edit
there is no such folder, so stale code never runs: the plain modules do, with the same results.
"""

import hashlib
import os
from importlib.util import find_spec
from pathlib import Path

# CONTRIBUTING.md says what these modules must keep to.
# fmt: off
HOT = (
    "age", "agenda", "backhaul", "blocks", "candidates", "deadlines", "estimates", "fading", "flow",
    "ledger", "line", "media", "nodes", "ofdma", "outcomes", "processor", "queue", "roaming",
    "router", "routes", "spectrum", "supply", "timer", "tracer", "unreliable", "uplink", "work",
)
# fmt: on

_HERE = Path(__file__).parent
_SOURCES = b"".join(path.read_bytes() for path in sorted(_HERE.parent.rglob("[!.]*.py")))
BUILT = _HERE / f"_built_{hashlib.sha256(_SOURCES).hexdigest()[:16]}"
del _SOURCES

if not os.environ.get("EDGELARK_PLAIN"):
    __path__.insert(0, str(BUILT))


def is_compiled() -> bool:
    found = find_spec(f"{__name__}.queue")
    return found is not None and BUILT.name in str(found.origin)
