"""A scenario as a study sends it to a worker, and the key under which its results are stored."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import edgelark.agents
import edgelark.simcore
from edgelark.loading.drafts import prepare
from edgelark.simcore.errors import InputError, RunError
from edgelark.simcore.inputs.files import matching
from edgelark.simcore.inputs.reads import Reads, digest
from edgelark.simcore.scenario.plugins import Plugin, blame, plugins_of
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.workspace import FILE_MODULE, Workspace
from edgelark.simcore.storage.references import mapped, split_reference
from edgelark.storing.inputs import Inputs
from edgelark.user_code import pickling

_checked: dict[object, tuple[Scenario, Any]] = {}  # a worker's latest scenario


@cache
def engine_digest() -> str:
    """Stand for the code that makes results, which in a checkout changes without its version."""
    found = hashlib.sha256(edgelark.simcore.VERSION.encode())
    for folder in (*edgelark.simcore.__path__, *edgelark.agents.__path__):
        for path in sorted(Path(folder).rglob("*.py"), key=Path.as_posix):
            found.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return found.hexdigest()


def under(root: Path | None, path: Path) -> Path:
    """Return where a user's file is on a worker. On a cluster, its copy is under a `root`."""
    return root / path.relative_to(path.anchor) if root else path


class WorkerScenario:
    def __init__(self, scenario: Scenario, extra: Any = None) -> None:
        """`extra` belongs to the request too: a learner and its options, or a study's measures."""
        data = mapped([scenario.plain(resolved=False), extra], _by_place_in_script)
        data[0].pop("seed", None)
        self.inputs = inputs = Inputs([data[0], {"agent": {"options": data[1]}}], ())
        plugins = [*plugins_of(scenario), *plugins_of(data[1])]
        modules = {plugin.kind.__module__ for plugin in plugins if plugin.value is not None}
        self.has_objects = bool(modules)
        self.is_built_in = inputs.is_built_in and not inputs.mentioned
        # What the code finds from its own place moves with it.
        self.anchor = next((str(p.parent) for p in sorted(inputs.files) if p.suffix == ".py"), "")
        self.engine = engine_digest()
        # Files count by their content, so that a study goes on after its folder has moved.
        # So does their order, which the names of their folders would change.
        contents = sorted((path.name, str(was)) for path, was in inputs.files.items())
        installed = [digest(path) for path in sorted(inputs.installed)]
        described = [self.engine, mapped(data, self._by_content), contents, installed]
        try:
            self.payload = pickling.dumps(data, modules)
            text = json.dumps(described, default=lambda value: pickling.digest_of(value, modules))
        except Exception as error:
            raise InputError(f"The scenario cannot be sent to a worker: {blame(error)}") from error
        self.key = hashlib.sha256(text.encode()).hexdigest()[:24]

    def _by_content(self, _key: str, value: Any) -> Any:
        if not isinstance(value, str) or not os.path.isabs(value):
            return value
        source, name = split_reference(value)
        files = sorted(self.inputs.files.items())
        named = set(matching(Path(source)))
        inside = [str(was) for path, was in files if path in named or source == str(path.parent)]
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
            elif digest(self.inputs.working / name) != was:
                return None
            found[name] = was
        return found

    @contextmanager
    def opened(self, root: Path | None, reads: Reads) -> Iterator[tuple[Scenario, Any]]:
        """On a worker: yield the scenario, with users' code as a fresh process would have it."""
        inputs = self.inputs
        if self.engine != engine_digest():
            raise RunError("The worker's Edgelark differs from the study's. Install the same one.")
        for path, was in () if root else inputs.files.items():
            if digest(path) != was:
                raise RunError(f"{path} has changed since the study began. Run it again.")
        if not self.has_objects and (key := (self.key, *inputs.files, root)) not in _checked:
            _checked.clear()
            with self._workspace(root).entered(), reads.watching() if root else nullcontext():
                _checked[key] = self._load(root)
        if not (inputs.has_code or inputs.mentioned or self.has_objects):
            yield _checked[key]
            return
        installed = set(map(str, inputs.installed))
        for name, module in list(sys.modules.items()) if installed else ():
            if getattr(module, "__dict__", {}).get("__file__") in installed:
                del sys.modules[name]
        with self._workspace(root).entered(), reads.watching():
            yield self._load(root) if self.has_objects else _checked[key]
            for name in inputs.mentioned:
                reads.presume(_moved(root, name))

    def _workspace(self, root: Path | None) -> Workspace:
        roots = (under(root, path) for path in sorted(self.inputs.roots))
        return Workspace(roots, root and under(root, self.inputs.working))

    def _load(self, root: Path | None) -> tuple[Scenario, Any]:
        data, extra = mapped(pickling.loads(self.payload), lambda _, v: _moved(root, v))
        return prepare(data).checked(to_run=False), extra


def _moved(root: Path | None, value: Any) -> Any:
    """Return a text that names a user's file or folder as it names the copy, if there is one."""
    if not (root and isinstance(value, str) and os.path.isabs(value)):
        return value
    source, name = split_reference(value)
    return (
        f"{copy}{name}"
        if any(map(os.path.exists, matching(copy := under(root, Path(source)))))
        else value
    )


def _by_place_in_script(_key: str, value: Any) -> Any:
    """Name each object that a script makes by its place there. Others go as they are."""
    plugin = value.get("model") if isinstance(value, dict) else None
    if isinstance(plugin, Plugin) and plugin.kind.__module__.startswith(FILE_MODULE):
        return plugin.plain() | {key: item for key, item in value.items() if key != "model"}
    return value
