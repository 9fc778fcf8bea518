"""Tells the files that Edgelark wrote from a user's, which no command may replace."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.reads import digest

WRITTEN = "written.json"
_HEAD_BYTES = 65_536
_PAGE = r'\s*<!doctype html>\s*<html lang="en">\s*<head>(?:\s*<meta [^>]*>)+\s*<title>[^<]*'
_OPENINGS = {
    "report": _PAGE + r" · Edgelark [\w ]+</title>",
    "timeline": _PAGE + ": timeline</title>",
    "summary.json": r'\{\s*"format": \d+,\s*"version": .*"fingerprint": ',
    "policy.json": r'\{\s*"format": \d+,\s*"kind": ',
}
_MARKS = ("summary.json", "policy.json")  # of a finished folder


def _head(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES).decode(errors="replace")
    except OSError as error:
        raise InputError(f"{path} exists and cannot be read: {error.strerror}.") from None


def kind_of(path: Path) -> str | None:
    """Return which of Edgelark's kinds of file this is, if its opening tells."""
    if not os.path.isfile(path):
        return None
    head = _head(path)
    return next((kind for kind, text in _OPENINGS.items() if re.match(text, head, re.DOTALL)), None)


def require_own(path: Path, opening: str) -> None:
    """Refuse a file that holds something, unless it begins with the pattern `opening`."""
    if os.path.isfile(path) and (head := _head(path)) and not re.match(opening, head):
        raise InputError(
            f"{path} exists, and this command did not write it. Move it, or choose another name."
        )


def require_own_page(path: Path, kind: str = "report") -> None:
    require_own(path, _OPENINGS[kind])


def not_ours(path: Path) -> InputError:
    return InputError(
        f"{path} is not as Edgelark wrote it, or is not Edgelark's, so it is not replaced. "
        "Move it, or choose another place."
    )


def refuse_foreign(folder: Path, names: Iterable[str]) -> None:
    """Refuse to replace the files of a run or policy where there is none, or a user's page."""
    *_, mark = names = list(names)
    if mark not in _MARKS:
        return
    is_ours = kind_of(folder / mark) == mark or (folder / WRITTEN).exists()
    for path in (folder / name for name in names if os.path.lexists(folder / name)):
        if not is_ours or (path == folder / "report.html" and kind_of(path) != "report"):
            raise not_ours(path)


class Written:
    """A folder's list of Edgelark's files. Those that users may well edit have their digests."""

    def __init__(self, folder: Path, earlier: Iterable[str] = ()) -> None:
        """`earlier` are Edgelark's files if the folder has no list, as none of format 1 has."""
        self.folder = folder
        self.files: dict[str, str | None]
        if not (path := folder / WRITTEN).exists():
            self.files = dict.fromkeys(earlier)
            return
        try:
            self.files = dict(json.loads(path.read_bytes())["edgelark_wrote"])
        except (ValueError, TypeError, KeyError, RecursionError):
            raise not_ours(path) from None

    def holds(self, name: str) -> bool:
        was = self.files.get(name)
        return name in self.files and (was is None or was == digest(self.folder / name))

    def check(self, names: Iterable[str]) -> None:
        for name in names:
            if os.path.lexists(self.folder / name) and not self.holds(name):
                raise not_ours(self.folder / name)

    def text(self) -> str:
        return json.dumps({"edgelark_wrote": self.files}, indent=2, sort_keys=True) + "\n"
