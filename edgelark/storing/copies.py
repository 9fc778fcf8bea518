"""The copies of a user's code and data that a run or study folder keeps under inputs/."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from edgelark.simcore.errors import RunError
from edgelark.simcore.inputs.files import MB
from edgelark.simcore.inputs.held import was_held
from edgelark.simcore.inputs.reads import digest
from edgelark.simcore.scenario.plugins import plugins_of
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.stored import STORED_WITH, as_path
from edgelark.simcore.storage.folder import replaced
from edgelark.simcore.storage.references import mapped, split_reference
from edgelark.storing.inputs import Inputs, shared_depth

LARGE_BYTES = 50 * MB


class Copies:
    """The files lie as they did around each other, so code finds what is beside it.

    A large file, or one that has changed since it was read, is named with its hash instead.
    One that stands for a DataFrame or a graph has no other home, and is always copied.
    """

    def __init__(self, inputs: Iterable[Inputs], stored: Path | None = None) -> None:
        """Files under `stored` are in the folder already."""
        self.files: dict[Path, str | None] = {}
        folders = set()
        for each in inputs:
            self.files |= {
                path: was
                for path, was in each.files.items()
                if not (stored and path.is_relative_to(stored))
            }
            folders |= each.roots | ({each.working} if each.by_relative_name else set())
        self.named = {
            path
            for path, was in self.files.items()
            if digest(path) != was
            or not was
            or (path.stat().st_size > LARGE_BYTES and not was_held(path))
        }
        self.folders = folders | {path.parent for path in self.files if not was_held(path)}
        self._depth = shared_depth(self.folders)
        listing = sorted((self._name(path), was) for path, was in self.files.items())
        self.key = hashlib.sha256(ascii(listing).encode()).hexdigest()[:10]

    def _name(self, path: Path, home: str = "") -> str:
        if was_held(path):
            return Path(home, path.name).as_posix()
        # Only on Windows can files share no part, and then a drive's letter becomes a folder.
        parts = (part.rstrip(":\\") or part for part in path.parts[self._depth :])
        return Path(home, *parts).as_posix()

    def write(self, home: Path, linked: Iterable[Path]) -> None:
        """Make the copies that `home` lacks. Of the files named by hash, `linked` get a link."""
        for path in self.files.keys() - self.named:
            if not (copy := home / self._name(path)).exists():
                with replaced(copy) as draft:
                    shutil.copyfile(path, draft)
        for folder in self.folders:
            (home / self._name(folder)).mkdir(parents=True, exist_ok=True)
        for path in self.named.intersection(linked):
            with suppress(OSError):  # it is there, or this file system has no links
                (home / self._name(path)).symlink_to(path)

    def scenario(
        self, plain: dict[str, Any], inputs: Inputs, home: str
    ) -> tuple[dict[str, Any], set[Path]]:
        """Return the scenario as it names the copies in `home`, and the files to link."""
        unnamed = self.named.intersection(inputs.files)

        def renamed(key: str, value: Any) -> Any:
            if not isinstance(value, str) or key in ("name", "description"):
                return value
            source, rest = split_reference(value)
            if not os.path.isabs(source) and key != "folder":
                return value
            if (path := Path(os.path.abspath(source))) in self.named and not rest:
                unnamed.discard(path)
                return as_path(source, self.files[path])
            is_pattern = key == "file" and "*" in path.name and path.parent in self.folders
            is_folder = key in ("model", "folder") and path in self.folders
            if not (path in self.files or is_pattern or is_folder):
                return value
            name = self._name(path, home)
            return name + rest if rest or key in ("file", "model") else as_path(name)

        def explained(key: str, value: Any) -> Any:
            if not isinstance(value, dict) or not isinstance(model := value.get("model"), str):
                return value
            value.pop(STORED_WITH, None)
            if ":" not in model and key != "agent":
                return value
            notes = self._notes(inputs, model, home) if ":" in model else {}
            return value | ({STORED_WITH: notes} if notes else {})

        data: dict[str, Any] = mapped(plain, explained)
        if self.folders or self.files:
            data = mapped(data, renamed)
        if unnamed:
            hashes = [as_path(str(path), self.files[path]) for path in sorted(unnamed)]
            data["agent"].setdefault(STORED_WITH, {})["unchanged"] = hashes
        return data, unnamed | self.named.intersection(inputs.read)

    def _notes(self, inputs: Inputs, model: str, home: str) -> dict[str, Any]:
        source, rest = split_reference(model)
        roots = sorted(inputs.roots - ({Path(source).parent} if rest else set()))
        notes = {
            "working_folder": inputs.by_relative_name and as_path(self._name(inputs.working, home)),
            "import_from": [as_path(self._name(root, home)) for root in roots],
            "copies": bool(inputs.read) and as_path(home),
            "class_values": inputs.class_values.get(model),
        }
        return {name: note for name, note in notes.items() if note}


def refuse_changed_originals(scenario: Scenario, reads: Mapping[str, str | None]) -> None:
    """Code that names a file in full reads the original, which must still be as its copy is."""
    homes = {plugin.stored_with.get("copies") for plugin in plugins_of(scenario)}
    for home in map(Path, filter(None, homes)):
        for name, was in reads.items():
            if os.path.isabs(name) and not Path(name).is_relative_to(home):
                copies = [c for c in home.rglob("*") if Path(name).match(str(c.relative_to(home)))]
                if copies and was not in map(digest, copies):
                    raise RunError(
                        f"{name} has changed since this scenario was stored, and the code names "
                        f"it in full. Let it read the copy, {copies[0]}."
                    )
