"""A scenario's inputs: the files that it names, and those that its code imports or reads.

In a stored scenario, `{file: PATH, as: path}` is a path under any key, counted from the scenario;
with `sha256`, the file must have that hash. `stored_with` says how to load a user's `model` again:
the `working_folder` to run in, the folders to `import_from`, where the `copies` are, and the files
that must be `unchanged`. Its `class_values` is a hash of the class's values in memory, which the
class in the file must match.
"""

from __future__ import annotations

import ast
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from edgelark.simcore.inputs.files import cached, matching
from edgelark.simcore.inputs.reads import digest, is_installed
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.stored import STORED_WITH, class_values
from edgelark.simcore.storage.references import split_reference

_NAMING = ("model", "folder", "file")  # the keys under which any text may name a file
_POLICY = ("policy.json", "weights.safetensors")


def shared_depth(paths: Iterable[Path]) -> int:
    """Return how many leading parts some paths have in common."""
    levels = zip(*(path.parts for path in paths), strict=False)
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, levels)))


class Inputs:
    """What a scenario's plain data and plugins tell before it runs. `add` notes what it read."""

    def __init__(self, data: Any, plugins: Iterable[Plugin]) -> None:
        self.files: dict[Path, str | None] = {}  # each with its digest
        self.mentioned: set[str] = set()  # by options, as written: they may be outputs
        self.installed: set[Path] = set()  # a worker has its own copy of these
        self.roots: set[Path] = set()  # where the imported modules are found
        self.read: set[Path] = set()  # the files that only a run brought to light
        self.has_code = self.by_relative_name = False
        self.is_built_in = True  # no object, and no text that could name code or a policy
        self.working = Path.cwd()
        self._walk(data, "", False)
        in_memory = (each for each in plugins if each.value is not None and not each.origin)
        self.class_values = {each.model: class_values(each.kind) for each in in_memory}

    def add(self, reads: Mapping[str, str | None]) -> None:
        for name, was in reads.items():
            if was and (path := self.file_to_copy(name)):
                self.by_relative_name |= not os.path.isabs(name)
                if path not in self.files:
                    self.files[path] = was
                    self.read.add(path)

    def file_to_copy(self, name: str) -> Path | None:
        """Return a file that was read, unless a hidden name is on its way, as with a password."""
        path = Path(os.path.abspath(self.working / name))
        own_parts = path.parts[shared_depth([path, self.working]) :]
        return path if path.is_file() and not any(p.startswith(".") for p in own_parts) else None

    def _walk(self, value: Any, key: str, is_option: bool) -> None:
        if type(value) is str and not (is_option or key in _NAMING or ".py:" in value):
            return  # most of a large scenario
        if isinstance(value, (dict, Mapping)):
            is_option = is_option or key == "agent" or ":" in str(value.get("model"))
            if notes := value.get(STORED_WITH):
                self.roots.update(map(Path, notes.get("import_from", ())))
                self.working = Path(notes.get("working_folder") or self.working)
            for name, item in value.items():
                if name != STORED_WITH and type(item) not in (int, float, bool):
                    self._walk(item, str(name), is_option)
        elif isinstance(value, list | tuple):
            for item in value:
                self._walk(item, key, is_option)
        elif isinstance(value, Plugin):
            self.has_code, self.is_built_in = True, False
            self._walk([value.model, value.options], "model", True)
        elif isinstance(value, str | Path) and (is_option or key not in ("name", "description")):
            self._add_text(str(value), key, is_option)
        elif not isinstance(value, str | int | float | None):
            self.is_built_in = False

    def _add_text(self, text: str, key: str, is_option: bool) -> None:
        self.is_built_in &= key == "file" or not (":" in text or os.path.isdir(text))
        source, name = split_reference(text)
        if name:
            self.has_code = True
            self._add(Path(source))
        elif key == "model" and os.path.isabs(text):
            self.files |= {Path(text, name): digest(Path(text, name)) for name in _POLICY}
        elif key == "model" and ":" in text:
            self.has_code = True
            self._add_module(text.rpartition(":")[0], None, named=True)
        elif key == "folder" and os.path.isdir(text):  # of a data set
            inside = Path(os.path.abspath(text)).iterdir()
            self.files |= {p: digest(p) for p in inside if p.is_file() and p.name[0] != "."}
        elif key == "file":
            for path in matching(Path(text)):
                self._add(path)
        elif is_option and key != "model" and os.path.isfile(text):
            self.mentioned.add(os.path.normpath(text))

    def _add(self, path: Path) -> None:
        if os.path.isfile(path) and path not in self.files:
            self.files[path] = digest(path)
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
