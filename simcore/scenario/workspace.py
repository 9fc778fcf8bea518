"""A private set of users' modules, so that a run starts as it would in a fresh process."""

from __future__ import annotations

import hashlib
import os
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, chdir, contextmanager
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from edgelark.simcore.inputs.reads import Reads, digest, is_installed

FILE_MODULE = "_edgelark_"  # starts the name of a module that a user's file was run as
# Debuggers live outside site-packages, and must not lose their modules.
_NEVER_OWN = ("edgelark.", FILE_MODULE, "__main__.", "__mp_main__.", "debugpy", "pydev", "_pydev")
_not_own: set[str] = set()
_entered: list[Workspace] = []
_lock = threading.RLock()  # threads share sys.modules
_shared: dict[object, Workspace] = {}


def own_modules() -> dict[str, ModuleType]:
    """Return the imported modules that are users' Python files, and not installed."""
    found = {}
    for name in sys.modules.keys() - _not_own:
        keys = getattr(module := sys.modules[name], "__dict__", {})
        if not (place := keys.get("__file__")) and (spec := keys.get("__spec__")):
            folders = getattr(spec.submodule_search_locations, "_path", ())  # with no __init__.py
            place = next((os.path.join(folder, "__init__.py") for folder in folders), None)
        if is_own_module(name, place):
            found[name] = module
        else:
            _not_own.add(name)
    return found


@lru_cache(4096)
def is_own_module(name: str, place: object) -> bool:
    is_source = isinstance(place, str) and os.path.isabs(place) and place.endswith(".py")
    return is_source and not f"{name}.".startswith(_NEVER_OWN) and not is_installed(str(place))


@lru_cache(256)
def _compiled(source: bytes, path: str) -> CodeType:
    return compile(source, path, "exec", dont_inherit=True)


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Go by the text, since a cached file is trusted on its size and whole second."""
        return _compiled(self.get_data(self.path), self.path)


class Workspace:
    """While it is entered, its modules stand in for the caller's, and its reads are noted.

    `roots` are folders to import from, and `folder` is the working folder, if not the caller's.
    """

    def __init__(self, roots: Iterable[str | Path] = (), folder: str | Path | None = None) -> None:
        self.roots = list(dict.fromkeys(map(str, roots)))
        self.folder = folder
        self.modules: dict[str, ModuleType] = {}
        self.reads = Reads()
        self._files: dict[Path, ModuleType] = {}
        self._path: list[str] | None = None

    @contextmanager
    def entered(self) -> Iterator[Workspace]:
        with _lock, ExitStack() as stack:
            if _entered[-1:] != [self]:
                if self.folder:
                    stack.enter_context(chdir(self.folder))
                stack.enter_context(self._swapped())
                stack.enter_context(self.reads.watching())
            yield self

    @contextmanager
    def _swapped(self) -> Iterator[None]:
        outer, path = _take_own_modules(), sys.path[:]
        sys.modules.update(self.modules | {m.__name__: m for m in self._files.values()})
        sys.path[:] = self._path or path + [root for root in self.roots if root not in path]
        sys.meta_path.insert(0, self)
        _entered.append(self)
        try:
            yield
        finally:
            _entered.pop()
            sys.meta_path.remove(self)
            self.modules, self._path = _take_own_modules(), sys.path[:]
            sys.modules.update(outer)
            # An environment's episode enters no workspace, and its hooks may yet import.
            sys.path[:] = path + [str(f.parent) for f in self._files if str(f.parent) not in path]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Prefer the roots to any other place of a user's, but never to an installed package."""
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or top == "edgelark" or (path and top in _not_own):
            return None
        spec = PathFinder.find_spec(name, path)
        if path is None and not (spec and spec.origin and is_installed(spec.origin)):
            near = PathFinder.find_spec(name, self.roots)
            spec = near if near and (near.origin or not spec) else spec
        if spec is None or not is_own_module(name, spec.origin):
            return None
        spec.loader = _Loader(name, str(spec.origin))
        _not_own.discard(name)
        return spec

    def add_root(self, folder: str) -> None:
        self.roots[:] = dict.fromkeys([folder, *self.roots])
        sys.path += [root for root in self.roots if root not in sys.path]

    def run_file(self, path: Path) -> ModuleType:
        """Run a user's file as a module, once. The workspace must be entered."""
        if path not in self._files:
            source = path.read_bytes()
            # A name of its own keeps a user's agents.py or random.py from shadowing anything.
            name = FILE_MODULE + hashlib.sha256(bytes(path)).hexdigest()[:16]
            module = sys.modules[name] = self._files[path] = ModuleType(name)
            vars(module).update(__file__=str(path), __workspace__=self)
            self.add_root(str(path.parent))
            try:
                exec(_compiled(source, str(path)), vars(module))
            except BaseException:
                del self._files[path]
                raise
        return self._files[path]

    def is_current(self) -> bool:
        files = self.reads.files.items()
        return all(digest(os.path.join(self.folder or "", name)) == was for name, was in files)


def _take_own_modules() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in own_modules()}


def current_roots() -> list[str]:
    return _entered[-1].roots[:] if _entered else []


def current(file: str, roots: Sequence[str] = (), folder: str | None = None) -> Workspace:
    """Return the run's workspace. Outside a run, one serves until a file that it read changes."""
    with _lock:
        inner = _entered[-1] if _entered else None
        if inner and folder in (None, inner.folder) and set(roots) <= set(inner.roots):
            return inner
        key = os.path.dirname(file), *roots, folder, os.getcwd()
        if key not in _shared or not _shared[key].is_current():
            _shared[key] = Workspace(roots, folder)
        return _shared[key]
