"""Finds every file that a run depends on, so that a change is noticed and a worker gets it."""

from __future__ import annotations

import ast
import hashlib
import importlib.util
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import edgelark.agents
import edgelark.simcore
from edgelark.simcore.inputs.files import cached
from edgelark.simcore.scenario.plugins import Plugin

_OURS = tuple(
    Path(str(part.__file__)).resolve().parent for part in (edgelark.simcore, edgelark.agents)
)


@cache
def engine_digest() -> str:
    """Stand for the code that makes results, which in a checkout changes without its version."""
    digest = hashlib.sha256(edgelark.simcore.VERSION.encode())
    for folder in _OURS:
        for path in sorted(folder.rglob("*.py"), key=Path.as_posix):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


@cached(4096)
def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Sources:
    """The files that plain data names, and those that its code imports or names in turn."""

    def __init__(self, data: Any) -> None:
        self.files: set[Path] = set()
        self.mentioned: set[Path] = set()  # by code or options: they may be outputs, such as logs
        self.installed: set[Path] = set()  # a worker has its own copy of these
        self.roots: set[Path] = set()  # where the imported modules are found
        self._walk(data, "")

    def _walk(self, value: Any, key: str) -> None:
        if isinstance(value, Mapping):
            for name, item in value.items():
                self._walk(item, str(name))
        elif isinstance(value, list | tuple):
            for item in value:
                self._walk(item, key)
        elif isinstance(value, Plugin):
            self._walk([value.model, value.options], "model")
        elif isinstance(value, str) and key not in ("name", "description"):
            source = value.rpartition(":")[0]
            if source.endswith(".py"):
                self._add(Path(source))
            elif source and key == "model":
                self._add_module(source, None, named=True)
            elif Path(value).is_absolute():
                self._add(Path(value), declared=key in ("model", "file", "folder"))

    def _add(self, path: Path, declared: bool = True) -> None:
        with suppress(OSError, ValueError):  # a text need not be a possible path
            if declared and path.is_dir():
                self.files.update(inner for inner in path.rglob("*") if inner.is_file())
            elif not declared and path.suffix != ".py":
                self.mentioned.update([path.resolve()] if path.is_file() else [])
            elif path.is_file() and path not in self.files:
                self.files.add(path)
                if path.suffix == ".py":
                    self._add_mentions(path)

    def _add_mentions(self, script: Path) -> None:
        modules, texts = _mentions(script)
        for name in modules:
            self._add_module(name, script.parent)
        for text in texts:
            source = text.rpartition(":")[0] if ".py:" in text else text
            # A script that starts a study names its results too.
            if not source.endswith((".html", ".png", ".pdf", ".svg", "runs.csv", "summary.csv")):
                self._add(script.parent / source, declared=False)

    def _add_module(self, name: str, beside: Path | None, named: bool = False) -> None:
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or top in ("edgelark", "__main__"):
            return
        near = [beside / f"{top}.py", beside / top] if beside else []
        if (home := next((p for p in near if p.exists()), None) or _home(top)) is None:
            return
        if {"site-packages", "dist-packages"} & set(home.parts):
            self.installed.update(_code_files(home) if named else ())
            return
        self.roots.add(home.parent)
        for path in _code_files(home):
            self._add(path)


@cache
def _home(module: str) -> Path | None:
    with suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(module):
            place = next(iter(spec.submodule_search_locations or ()), spec.origin)
            return Path(place).resolve() if place else None
    return None


def _code_files(home: Path) -> Iterator[Path]:
    return home.rglob("*.py") if home.is_dir() else iter([home])


@cached(1024)
def _mentions(script: Path) -> tuple[set[str], set[str]]:
    """Return the modules that a file imports, and its texts that could be names of files."""
    modules, texts = set[str](), set[str]()
    with suppress(SyntaxError):  # a file of a package that is never imported
        for node in ast.walk(ast.parse(script.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules.add(node.module)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                texts.update([node.value] if "." in node.value and "\n" not in node.value else [])
    return modules, texts
