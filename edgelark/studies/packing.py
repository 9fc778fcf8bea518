"""A scenario with its files: what a study sends to a worker, and what names a result."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from edgelark.loading.drafts import prepare
from edgelark.simcore.errors import InputError, RunError
from edgelark.simcore.inputs.reads import Reads, digest
from edgelark.simcore.scenario.plugins import Plugin, blame, plugins_of
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.workspace import FILE_MODULE, Workspace
from edgelark.simcore.storage.references import mapped, split_reference
from edgelark.storing.sources import Sources, engine_digest
from edgelark.studies.mirror import Mirror
from edgelark.user_code import pickling

_checked: dict[object, tuple[Scenario, Any]] = {}  # a worker's latest scenario


class PackedScenario:
    def __init__(self, scenario: Scenario, extra: Any = None) -> None:
        """`extra` belongs to the request too: a learner and its options, or a study's measures."""
        data = mapped([scenario.plain(resolved=False), extra], _portable)
        data[0].pop("seed", None)
        sources = Sources([data[0], {"agent": {"options": data[1]}}])
        plugins = [*plugins_of(scenario), *plugins_of(data[1])]
        kinds = {plugin.kind.__module__ for plugin in plugins if plugin.value is not None}
        homes = sorted(filter(_is_copied, kinds))
        self.has_objects, self.has_code = bool(kinds), sources.has_code
        self.is_built_in = not sources.mentioned and _is_inert(data)
        self.files = {path: digest(path) for path in sorted(sources.files)}
        self.mentioned = sorted(sources.mentioned)
        self.roots = sorted(sources.roots)
        self.installed = {str(path) for path in sources.installed}
        folders = (plugin.stored_with.get("working_folder") for plugin in plugins)
        self.working = Path(next(filter(None, folders), Path.cwd()))
        # What the code finds from its own place moves with it.
        self.anchor = next((str(path.parent) for path in self.files if path.suffix == ".py"), "")
        self.engine = engine_digest()
        # Files count by their content, so that a study goes on after its folder has moved.
        # So does their order, which the names of their folders would change.
        contents = sorted((path.name, str(was)) for path, was in self.files.items())
        described = [self.engine, mapped(data, self._by_content), contents]
        described.append([digest(path) for path in sorted(self.installed)])
        try:
            self.payload = pickling.dumps(data, homes)
            text = json.dumps(described, default=lambda value: pickling.digest_of(value, homes))
        except Exception as error:
            raise InputError(f"The scenario cannot be sent to a worker: {blame(error)}") from error
        self.key = hashlib.sha256(text.encode()).hexdigest()[:24]

    def _by_content(self, _key: str, value: Any) -> Any:
        if not isinstance(value, str) or not os.path.isabs(value):
            return value
        source, name = split_reference(value)
        inside = [str(was) for path, was in self.files.items() if source in map(str, _up(path))]
        return "".join(inside) + name if inside else value

    def reads_now(self, result: Mapping[str, Any]) -> dict[str, str | None] | None:
        """Return the files that a stored run read, or None if any of them has changed."""
        found: dict[str, str | None] = {}
        for name, was in result.get("reads", {}).items():
            if os.path.isabs(name) and (anchor := result["anchor"]) != self.anchor:
                # The code has moved. It names this file in full, or from its own place.
                moved = os.path.normpath(os.path.join(self.anchor, os.path.relpath(name, anchor)))
                now = {place: each for place in (name, moved) if (each := digest(place))}
                if set(now.values()) != ({was} if was else set()) or moved not in now:
                    return None
                name = moved
            elif digest(self.working / name) != was:
                return None
            found[name] = was
        return found

    @contextmanager
    def opened(self, mirror: Mirror | None, reads: Reads) -> Iterator[tuple[Scenario, Any]]:
        """On a worker: yield the scenario, with users' code as a fresh process would have it."""
        if self.engine != engine_digest():
            raise RunError("The worker's Edgelark differs from the study's. Install the same one.")
        for path, was in () if mirror else self.files.items():
            if digest(path) != was:
                raise RunError(f"{path} has changed since the study began. Run it again.")
        if not self.has_objects and (key := (self.key, *self.files, mirror)) not in _checked:
            _checked.clear()
            with self._workspace(mirror).entered(), reads.watching() if mirror else nullcontext():
                _checked[key] = self._unpack(mirror)
        if not (self.has_code or self.mentioned or self.has_objects):
            yield _checked[key]
            return
        for name, module in list(sys.modules.items()) if self.installed else ():
            if getattr(module, "__dict__", {}).get("__file__") in self.installed:
                del sys.modules[name]
        with self._workspace(mirror).entered(), reads.watching():
            yield self._unpack(mirror) if self.has_objects else _checked[key]
            for name in self.mentioned:
                reads.presume(mirror.moved(name) if mirror else name)

    def _workspace(self, mirror: Mirror | None) -> Workspace:
        if mirror is None:
            return Workspace(self.roots)
        return Workspace(map(mirror.place, self.roots), mirror.place(self.working))

    def _unpack(self, mirror: Mirror | None) -> tuple[Scenario, Any]:
        data, extra = pickling.loads(self.payload)
        if mirror:
            data, extra = mapped([data, extra], lambda _, value: mirror.moved(value))
        return prepare(data).checked(to_run=False), extra


def _is_inert(value: Any, key: str = "") -> bool:
    """Say whether data holds no object, and no text that could name code or a policy's folder."""
    if type(value) is dict:
        return all(_is_inert(item, str(name)) for name, item in value.items())
    if type(value) in (list, tuple):
        return all(_is_inert(item, key) for item in value)
    if type(value) is str:
        return key in ("description", "file") or not (":" in value or os.path.isdir(value))
    return value is None or type(value) in (int, float, bool)


def _is_copied(module: str) -> bool:
    is_pythons = module.partition(".")[0] in sys.stdlib_module_names  # as that of a partial is
    return not (is_pythons or module.startswith(("edgelark.", FILE_MODULE)))


def _up(path: Path) -> tuple[Path, Path]:
    """Return the names by which a scenario can mean a file: its own, and its folder's."""
    return path, path.parent


def _portable(_key: str, value: Any) -> Any:
    """Name each object that a script makes by its place there. Others go as they are."""
    plugin = value.get("model") if isinstance(value, dict) else None
    if isinstance(plugin, Plugin) and plugin.kind.__module__.startswith(FILE_MODULE):
        return plugin.plain() | {key: item for key, item in value.items() if key != "model"}
    return value
