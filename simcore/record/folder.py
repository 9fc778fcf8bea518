"""Output folders: results appear whole or not at all, and nothing else is touched."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from edgelark.simcore.errors import InputError, RunError

_STAGING = ".edgelark-unfinished"
_LOCK = ".edgelark-lock"


def file_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:100] or "run"


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Make a folder, keep other commands out of it, and explain a failure to write there.

    The lock is the operating system's, so a killed command leaves none behind.
    """
    made = not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK, timeout=0):
            try:
                yield
            finally:
                with suppress(OSError):
                    (folder / _LOCK).unlink()
    except Timeout:
        raise InputError(f"Another command is writing to {folder}. Choose another --out.") from None
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise RunError(f"Cannot write to {folder}: {cause}. What it held is unchanged.") from error
    finally:
        if made:
            with suppress(OSError):
                folder.rmdir()  # only if nothing was left in it


@contextmanager
def staged(folder: Path, own: Sequence[str], force: bool) -> Iterator[Path]:
    """Yield a place to write files, which then replace `own` in the folder.

    The last of `own` marks a finished folder: it is removed first and put in place last.
    """
    with claimed(folder):
        present = [name for name in own if (folder / name).exists()]
        if present and not force:
            raise InputError(
                f"{folder} already holds {present[-1]}. Choose another --out, "
                "or add --force to replace Edgelark's files there."
            )
        staging = folder / _STAGING
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            yield staging
            for name in reversed(present):
                (folder / name).unlink()
            for name in own:
                if (staging / name).exists():
                    (staging / name).replace(folder / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def replaced(path: Path) -> Iterator[Path]:
    """Yield a place to write one file, which then appears at `path` whole or not at all."""
    draft = path.parent / f".{os.getpid()}.part.{path.name}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise RunError(
            f"Cannot write {path}: {error.strerror}. Choose a file name in a writable folder."
        ) from None
