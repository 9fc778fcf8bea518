"""Output folders: results appear whole or not at all, and nothing else is touched."""

from __future__ import annotations

import errno
import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from edgelark.simcore.errors import InputError, RunError
from edgelark.simcore.inputs.reads import digest
from edgelark.simcore.storage.ownership import WRITTEN, Written, not_ours, refuse_foreign

_STAGING = ".edgelark-unfinished"
_MOVES = ".moves.json"  # in the staging folder, once all its files are whole
_MOST_HASHED_BYTES = 10_000_000  # nobody edits a larger file in place, so its size will do
_LOCK = ".edgelark-lock"
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_INTACT = "Nothing that it held is lost."
# A name, whether a new file takes it, and the version of the file that had it.
Move = tuple[str, bool, str | None]


def file_name(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:100] or "run"


class WriteError(RunError):
    """The system refused to write a file. Its cause is the system's error."""


def _cannot_write(path: Path, error: BaseException | None) -> str:
    number = getattr(error, "errno", None)
    remedy = "Make room" if number in _FULL else "Choose a place that can be written to"
    meant = Path(*(part for part in path.parts if part != _STAGING))
    return f"Cannot write to {meant}: {os.strerror(number) if number else error}. {remedy}."


@contextmanager
def claimed(folder: Path, kept: str = _INTACT) -> Iterator[bool]:
    """Make a folder, keep other commands out of it, and explain a failure to write there.

    `kept` says what the folder holds after a failure within the block. The lock is the operating
    system's, so a killed command leaves none behind. Yield whether such a command had left its
    files half moved into place, which is put right first.
    """
    made, state = not os.path.exists(folder), _INTACT  # unlike Path.exists, it never raises
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK, timeout=0):
            state = kept
            try:
                yield _finish_moves(folder)
            finally:
                with suppress(OSError):
                    (folder / _LOCK).unlink()
    except Timeout:
        raise InputError(
            f"Another command is writing to {folder}. Wait for it, or choose another --out."
        ) from None
    except (OSError, WriteError) as error:
        cause = error.__cause__ if isinstance(error, WriteError) else error
        raise RunError(f"{_cannot_write(folder, cause)} {state}") from error
    finally:
        if made:
            with suppress(OSError):
                folder.rmdir()  # only if nothing was left in it


@contextmanager
def replaced_together(folder: Path, own: Sequence[str]) -> Iterator[Path]:
    """Yield a place to write files, which then replace `own` in the folder.

    The last of `own` marks a finished folder: it is removed first and put in place last. The moves
    are listed before they begin, so that the next command can finish them after a kill.
    """
    _finish_moves(folder)
    refuse_foreign(folder, own)
    staging = folder / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
        new = set(files_under(staging))
        names = dict.fromkeys([*sorted(new - {own[-1]}), *own])
        moves = [(name, name in new, _version(folder / name)) for name in names]
        write_text(staging / _MOVES, json.dumps(moves))
        _move(folder, moves)
    except KeyboardInterrupt:  # half-way, neither the old files nor the new are whole
        _finish_moves(folder)
        raise
    finally:
        if not (staging / _MOVES).exists():
            shutil.rmtree(staging, ignore_errors=True)


def files_under(folder: Path, inner: str = "") -> list[str]:
    """Return the names, counted from a folder, of the files in it or in its folder `inner`."""
    found = (path for path in (folder / inner).rglob("*") if path.is_symlink() or path.is_file())
    return [path.relative_to(folder).as_posix() for path in found]


def name_within(folder: Path, path: Path) -> str | None:
    """Return a file's name, counted from a folder, or None if it lies elsewhere."""
    place, root = path.parent.resolve() / path.name, folder.resolve()
    return place.relative_to(root).as_posix() if place.is_relative_to(root) else None


def _version(path: Path) -> str | None:
    """Return what tells a file from a later one of its name, or None if there is none."""
    if not os.path.lexists(path):
        return None
    size = path.lstat().st_size
    return f"{size} {digest(path) if size <= _MOST_HASHED_BYTES else ''}"


def _finish_moves(folder: Path) -> bool:
    return (folder / _STAGING / _MOVES).exists() and _move(folder, _listed_moves(folder))


def _move(folder: Path, moves: Sequence[Move]) -> bool:
    """Make the moves that are still to be made. Return whether the mark was among them."""
    staging = folder / _STAGING
    due = {name: new for name, new, _ in moves if not new or os.path.lexists(staging / name)}
    for name, _, version in moves:
        if name in due and _version(folder / name) not in (None, version):
            raise not_ours(folder / name)  # a user has written it since the moves were listed
    if is_unfinished := (mark := moves[-1][0]) in due:
        (folder / mark).unlink(missing_ok=True)
    for name, is_new in due.items():
        if is_new:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(folder / name)
        else:
            (folder / name).unlink(missing_ok=True)
    (staging / _MOVES).unlink()
    shutil.rmtree(staging, ignore_errors=True)
    return is_unfinished


def _listed_moves(folder: Path) -> list[Move]:
    path = folder / _STAGING / _MOVES
    with suppress(ValueError, TypeError):
        moves = [(Path(name), new, old) for name, new, old in json.loads(path.read_bytes())]
        # The folder may be somebody else's, and its list must not reach out of it.
        if moves and all(name_within(folder, folder / name) for name, _, _ in moves):
            return [(name.as_posix(), new, old) for name, new, old in moves]
    raise not_ours(path)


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
        raise WriteError(_cannot_write(path, error)) from error


def write_text(path: Path, text: str) -> None:
    with replaced(path) as draft:
        draft.write_bytes(text.encode())


def note_derived(folder: Path | None, path: Path | str) -> None:
    """List a file that was made from a run, if it lies in the run's folder, so that it goes too."""
    if folder and (folder / WRITTEN).exists() and (name := name_within(folder, Path(path))):
        written = Written(folder)
        if written.files.get(name, "") is not None:  # else it is one of the run's own files
            written.files[name] = digest(path)
            write_text(folder / WRITTEN, written.text())


def reserve(written: Written, names: Sequence[str]) -> None:
    """Refuse if any of these files is a user's, and list them as Edgelark's before they appear."""
    written.check(names)
    written.files |= dict.fromkeys(names)
    write_text(written.folder / WRITTEN, written.text())
