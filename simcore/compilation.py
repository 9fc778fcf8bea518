"""Says which modules are compiled, and sees to it that a stale build never runs.

Installing puts an extension beside each of these modules, and one library that they all load. A
stamp holds a hash of their sources, so after an edit it does not match, and the plain sources run.
This file imports nothing of Edgelark's, since setup.py runs it too.
"""

import hashlib
import os
import sys
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, SOURCE_SUFFIXES, FileFinder, SourceFileLoader
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent
STAMP = ROOT / f"_kernel{EXTENSION_SUFFIXES[0]}.stamp"
# CONTRIBUTING.md says what compiled modules must keep to.
_COMPILED = {
    "simcore": (
        *("state.py", "randomness.py", "laws.py", "vocabulary.py", "limits.py", "cloning.py"),
        "earth.py",
        "kernel/**/*.py",
        *("record/recorder.py", "record/ledger.py", "record/sampler.py"),
    ),
    "agents": (
        *("planner/**/*.py", "baselines/cuts.py"),
        *("envs/scales.py", "envs/devices.py", "envs/episodes.py", "envs/tick_rows.py"),
        *("envs/arrival_features.py", "envs/arrival_actions.py", "envs/arrival_steps.py"),
        *("envs/sources.py", "envs/sample_rows.py"),
    ),
}
_PLAIN = ("__init__.py", "environment.py", "failures.py", "admission.py", "agent.py", "filling.py")


def sources() -> list[Path]:
    patterns = ((ROOT.parent / part, each) for part, own in _COMPILED.items() for each in own)
    found = (path for folder, pattern in patterns for path in sorted(folder.glob(pattern)))
    return [path for path in found if not _is_plain(path)]


def _is_plain(path: Path) -> bool:
    """The builder runs once and speaks to the schema, so only its users' models are compiled."""
    builds = path.parent.name == "build" and path.name != "users.py"
    return builds or path.name in _PLAIN or path.name[0] == "."


def sources_digest() -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources())).hexdigest()


def is_built() -> bool:
    return STAMP.exists() and STAMP.read_text() == sources_digest()


@cache
def is_compiled() -> bool:
    return not os.environ.get("EDGELARK_PLAIN") and is_built()


def choose_kernel() -> None:
    """Python would take an extension before its source. Where that is wrong, hide extensions."""
    if not is_compiled():
        _hasten_native_ints()
        for folder in {str(path.parent) for path in sources()}:
            sys.path_importer_cache[folder] = FileFinder(
                folder, (SourceFileLoader, SOURCE_SUFFIXES)
            )


def _hasten_native_ints() -> None:
    """Uncompiled, `i64(x)` is `int(x)` by way of a Python function. Let it call `int` itself."""
    from mypy_extensions import i64

    metaclass: Any = type(i64)
    metaclass.__call__ = int


@cache
def warn_once() -> None:
    if is_compiled() or os.environ.get("EDGELARK_PLAIN"):
        return
    cause = (
        "is older than its sources" if STAMP.exists() else "was not built, which needs a C compiler"
    )
    print(
        f"Edgelark's compiled kernel {cause}. The plain one gives the same results, but takes "
        "50 to 70 times as long. Install again, or set EDGELARK_PLAIN=1 to hear no more of it.",
        file=sys.stderr,
    )
