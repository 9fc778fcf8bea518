"""What every reader of a user's file needs: its text within a limit, and a cache."""

import functools
import gc
import glob
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from edgelark.simcore.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")

MB = 1_000_000
_CACHED_BYTES = 100 * MB  # of the files whose results one reader keeps
_ENTRY_BYTES = 2000


def absolute(name: str | Path, base: Path = Path()) -> Path:
    """Return the path that a user's text names. If none is possible, its reader will say so."""
    path = base / os.path.expanduser(name)
    return path if "\0" in str(path) else Path(os.path.realpath(path))


def matching(path: Path) -> list[Path]:
    """Return the files that a path names: itself, or those that fit a `*` in its name."""
    if "*" not in path.name or os.path.isfile(path):
        return [path]
    pattern = "*".join(map(glob.escape, path.name.split("*")))
    found = (path.parent / name for name in sorted(glob.glob(pattern, root_dir=path.parent)))
    return list(filter(os.path.isfile, found))


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    try:
        with open(path, "rb") as file:
            size_bytes = os.fstat(file.fileno()).st_size  # 0 for a pipe
            content = b"" if size_bytes > limit_bytes else file.read(limit_bytes + 1)
    except FileNotFoundError:
        raise InputError(f"{path}:1: there is no such file. Check the path.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"{path}:1: cannot be read ({cause}). Name a readable file.") from None
    if max(size_bytes, len(content)) > limit_bytes:
        raise InputError(
            f"{path}:1: the file is larger than the limit of {limit_bytes // MB} MB. "
            "Cut it down to what the run needs."
        )
    return content


def read_text(path: Path, limit_bytes: int) -> str:
    return decoded(path, read_bytes(path, limit_bytes))


def decoded(path: Path, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: the file is not UTF-8 text. Save it as UTF-8.") from None


def cached(
    entries: int,
) -> Callable[[Callable[Concatenate[Path, P], T]], Callable[Concatenate[Path, P], T]]:
    """Keep a reader's latest results for as long as their files stay the same.

    It keeps more than `entries` while their files are small, so that a scenario with a file for
    each group still reads each once.
    """

    def decorate(reader: Callable[Concatenate[Path, P], T]) -> Callable[Concatenate[Path, P], T]:
        kept: OrderedDict[object, tuple[T, int]] = OrderedDict()
        kept_bytes, lock = 0, threading.Lock()

        @functools.wraps(reader)
        def read(path: Path, /, *args: P.args, **kwargs: P.kwargs) -> T:
            nonlocal kept_bytes
            path = Path(path)
            try:
                stats = {each.name: each.stat() for each in matching(path)}
            except (OSError, ValueError):
                return reader(path, *args, **kwargs)  # which says what is wrong
            versions = tuple((name, own.st_mtime_ns, own.st_size) for name, own in stats.items())
            key = (path, path.absolute(), versions, args, *kwargs.items())
            with lock:
                if key in kept:
                    kept.move_to_end(key)
                    return kept[key][0]
            result = reader(path, *args, **kwargs)
            with lock:
                if key not in kept:
                    kept[key] = result, sum(own.st_size for own in stats.values()) + _ENTRY_BYTES
                    kept_bytes += kept[key][1]
                while len(kept) > entries and kept_bytes > _CACHED_BYTES:
                    kept_bytes -= kept.popitem(last=False)[1][1]
            return result

        return read

    return decorate


@contextmanager
def uncollected() -> Iterator[None]:
    """Hold back the search for garbage, which would walk a large document again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def quoted(text: str) -> str:
    """Return a user's text for a one-line message: short, and without control characters."""
    shown = "".join(char if char.isprintable() else " " for char in text[:60])
    return f'"{shown}{"..." if len(text) > 60 else ""}"'
