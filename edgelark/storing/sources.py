"""The files that a scenario names, and the modules of a user's that its code imports."""

from __future__ import annotations

import ast
import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

import edgelark.agents
import edgelark.simcore
from edgelark.simcore.inputs.files import cached
from edgelark.simcore.inputs.reads import is_installed
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.stored import STORED_WITH
from edgelark.simcore.storage.references import split_reference

_OURS = tuple(
    Path(str(part.__file__)).resolve().parent for part in (edgelark.simcore, edgelark.agents)
)
_NAMING = ("model", "folder", "file")  # the keys under which any text may name a file
_POLICY = ("policy.json", "weights.safetensors")


@cache
def engine_digest() -> str:
    """Stand for the code that makes results, which in a checkout changes without its version."""
    digest = hashlib.sha256(edgelark.simcore.VERSION.encode())
    for folder in _OURS:
        for path in sorted(folder.rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def shared_depth(paths: Iterable[Path]) -> int:
    """Return how many leading parts some paths have in common."""
    levels = zip(*(path.parts for path in paths), strict=False)
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, levels)))


def is_private(path: Path, beside: Path) -> bool:
    """Say whether the way to a file passes a hidden name, as that to a key or a password does."""
    shared = shared_depth([path, beside])
    return any(part.startswith(".") for part in path.parts[shared:])


class Sources:
    """What can be told of a scenario's plain data before it runs."""

    def __init__(self, data: Any) -> None:
        self.files: set[Path] = set()
        self.mentioned: set[str] = set()  # by options, as written: they may be outputs
        self.installed: set[Path] = set()  # a worker has its own copy of these
        self.roots: set[Path] = set()  # where the imported modules are found
        self.has_code = False
        self._walk(data, "", False)

    def _walk(self, value: Any, key: str, is_option: bool) -> None:
        if type(value) is str and not (is_option or key in _NAMING or ".py:" in value):
            return  # most of a large scenario
        if isinstance(value, (dict, Mapping)):
            is_option = is_option or key == "agent" or ":" in str(value.get("model"))
            if STORED_WITH in value:
                self.roots.update(map(Path, value[STORED_WITH].get("import_from", ())))
            for name, item in value.items():
                if name != STORED_WITH and type(item) not in (int, float, bool):
                    self._walk(item, str(name), is_option)
        elif isinstance(value, list | tuple):
            for item in value:
                self._walk(item, key, is_option)
        elif isinstance(value, Plugin):
            self.has_code = True
            self._walk([value.model, value.options], "model", True)
        elif isinstance(value, str | Path) and (is_option or key not in ("name", "description")):
            self._add_text(str(value), key, is_option)

    def _add_text(self, text: str, key: str, is_option: bool) -> None:
        source, name = split_reference(text)
        if name:
            self.has_code = True
            self._add(Path(source))
        elif key == "model" and os.path.isabs(text):
            self.files.update(Path(text, name) for name in _POLICY)
        elif key == "model" and ":" in text:
            self.has_code = True
            self._add_module(text.rpartition(":")[0], None, named=True)
        elif key == "folder" and os.path.isdir(text):  # of a data set
            inside = Path(os.path.abspath(text)).iterdir()
            self.files.update(path for path in inside if path.is_file() and path.name[0] != ".")
        elif key == "file":
            self._add(Path(text))
        elif is_option and key != "model" and os.path.isfile(text):
            self.mentioned.add(os.path.normpath(text))

    def _add(self, path: Path) -> None:
        if os.path.isfile(path) and path not in self.files:
            self.files.add(path)
            for name in _imports(path) if path.suffix == ".py" else ():
                self._add_module(name, path.parent)

    def _add_module(self, name: str, beside: Path | None, named: bool = False) -> None:
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or top in ("edgelark", "__main__", "<notebook>"):
            return
        folders = filter(None, [beside, *sorted(self.roots)])
        near = (folder / each for folder in folders for each in (f"{top}.py", top))
        home = next((p for p in near if p.exists() and any(_code_files(p))), None) or _home(top)
        if home is None:
            return
        if is_installed(home) and home.parent != beside:
            self.installed.update(_code_files(home) if named else ())
            return
        self.roots.add(home.parent)
        for path in _code_files(home):
            self._add(path)


def _home(module: str) -> Path | None:
    with suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(module):
            place = next(iter(spec.submodule_search_locations or ()), spec.origin)
            return Path(place).resolve() if place else None
    return None


def _code_files(home: Path) -> Iterator[Path]:
    return home.rglob("*.py") if home.is_dir() else iter([home])


@cached(1024)
def _imports(script: Path) -> list[str]:
    modules = set[str]()
    with suppress(SyntaxError):  # a file of a package that is never imported
        for node in ast.walk(ast.parse(script.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules.add(node.module)
    return sorted(modules)
