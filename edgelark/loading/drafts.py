"""Reads a scenario as a draft, changes its keys, and tells each fault with its line."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from os.path import expanduser, isdir, isfile
from pathlib import Path
from typing import Any

from edgelark.loading.bundled import bundled
from edgelark.loading.faults import too_many, validate
from edgelark.simcore.errors import InputError, Key, dotted, nearest
from edgelark.simcore.hooks import Agent
from edgelark.simcore.inputs.document import read_document
from edgelark.simcore.inputs.files import uncollected
from edgelark.simcore.scenario.overrides import Settings, anchored, bare_path, origin_of, override
from edgelark.simcore.scenario.plugins import Plugin, bare, resolve
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import is_users, spelling
from edgelark.simcore.scenario.stored import with_paths
from edgelark.simcore.scenario.workload import Flow
from edgelark.simcore.scenario.workspace import Workspace

Source = str | Path | Mapping[str, Any] | Scenario
_FAULTS_SHOWN = 50


@dataclass(frozen=True)
class Draft:
    """A scenario's plain data, before checking, and where each of its keys came from."""

    data: dict[str, Any]
    where: Callable[[Key], str]
    early_faults: list[str] = field(default_factory=list)

    def changed(self, changes: Mapping[str, Any], origin: Callable[[str], str]) -> Draft:
        """Return a draft with dotted keys set. `origin` names the place of each change."""
        data, faults = anchored(self.data, Path()), list(self.early_faults)
        for key, value in changes.items():
            try:
                override(data, key, anchored(value, Path(), key.rpartition(".")[2]))
            except InputError as error:
                faults.append(f"{origin(key)}: {key} {error}")

        def where(key: Key) -> str:
            return next((origin(k) for k in changes if _concerns(k, key)), None) or self.where(key)

        return Draft(data, where, faults)

    def with_agent(self, agent: Any, origin: str) -> Draft:
        """Return a draft in which one agent replaces every agent."""
        draft = self.changed({"agent": agent}, lambda key: origin)
        groups = draft.data.get(spelling("devices", draft.data))
        for group in groups.values() if isinstance(groups, dict) else ():
            for key in list(group) if isinstance(group, dict) else ():
                if bare(key) == "agent":
                    del group[key]
        return draft

    def checked(self, to_run: bool = True) -> Scenario:
        """Return the scenario. Unless it is to run as it is, its agent may yet be replaced."""
        with uncollected():
            scenario, faults = None, list(too_many(self.data))
            if not faults:
                scenario, faults = validate(with_paths(self.data), to_run)
            lines = self.early_faults + [
                f"{self.where(key)}: {dotted(_in_file(self.data, key)) or 'the scenario'} {message}"
                for key, message in faults
            ]
        if lines or scenario is None:
            lines = sorted(dict.fromkeys(lines), key=_line_number)
            more = [f"... and {len(lines) - _FAULTS_SHOWN} more."] * (len(lines) > _FAULTS_SHOWN)
            raise InputError("\n".join(lines[:_FAULTS_SHOWN] + more))
        return scenario


def load(
    source: Source,
    overrides: Mapping[str, Any] | None = None,
    *,
    agent: Any = None,
    seed: int | None = None,
) -> Scenario:
    """Return a checked scenario, or raise InputError with all that is wrong with it.

    Args:
        source: A YAML or JSON file, a Python script that defines `scenario`, a bundled name, a
            mapping in the file's layout, or a scenario.
        overrides: Dotted scenario keys, each with its new value.
        agent: Replaces every agent, as for `run`.
        seed: Replaces the scenario's seed.
    """
    with uncollected():
        return prepare(source, overrides, agent, seed).checked(to_run=agent is not None)


def prepare(
    source: Source,
    overrides: Mapping[str, Any] | None = None,
    agent: Any = None,
    seed: int | None = None,
) -> Draft:
    overrides = {} if overrides is None else overrides
    if not isinstance(overrides, Mapping) or not all(isinstance(key, str) for key in overrides):
        raise InputError('overrides must be a dictionary, such as {"duration": "10 s"}.')
    found, dashes = draft(source), "--" * isinstance(overrides, Settings)
    # Options are for the agent that will run, so they are set after it is.
    options = {k: v for k, v in overrides.items() if agent and bare_path(k).startswith("agent.")}
    if options and isinstance(agent, Agent):
        raise InputError(f"The agent is an object already, so {next(iter(options))} cannot be set.")
    origin = partial(origin_of, overrides)
    if others := {key: value for key, value in overrides.items() if key not in options}:
        found = found.changed(others, origin)
    if seed is not None:
        found = found.changed({"seed": seed}, lambda key: f"{dashes}seed")
    if agent is not None:
        found = found.with_agent(agent, f"{dashes}agent")
    return found.changed(options, origin) if options else found


def locate(name: str | Path, what: str = "scenario") -> Path:
    """Return the file that a path or a bundled name means."""
    path = Path(expanduser(name))
    if isfile(path):
        return path
    known = bundled()
    if found := known.get(str(name).lower().replace("_", "-")):
        return found
    files = path.parent.glob("*") if isdir(path.parent) else ()
    beside = [str(p) for p in files if p.suffix in (".yaml", ".yml", ".json", ".py")]
    raise InputError(
        f"{name} is neither a file nor a bundled {what}. {nearest(str(name), [*known, *beside])}"
    )


def draft(source: Source) -> Draft:
    if isinstance(source, Mapping | Scenario):
        return Draft(anchored(source, Path()), lambda key: "scenario")
    path = locate(source)
    found = _script_draft(path) if path.suffix.lower() == ".py" else _file_draft(path)
    if "name" not in map(bare, found.data):
        found.data["name"] = path.stem
    return found


@uncollected()
def _file_draft(path: Path) -> Draft:
    document = read_document(path)
    keys = set(map(bare, document.data))
    if "scenario" in keys and "devices" not in keys:
        raise InputError(f"{document.where(('scenario',))}: this is a study. Use `edgelark study`.")
    data = anchored(document.data, path.parent)
    return Draft(data, lambda key: document.where(_in_file(document.data, key)), document.faults)


def _in_file(data: Any, key: Key) -> Key:
    """Leave out the index of a flow that the file gives alone, not in a list."""
    kept: list[str | int] = []
    for step in key:
        if isinstance(data, dict) and isinstance(step, int):
            continue
        kept.append(step)
        if isinstance(data, list):
            data = data[step] if isinstance(step, int) and step < len(data) else None
        else:
            data = data.get(step) if isinstance(data, dict) else None
    return tuple(kept)


def _script_draft(path: Path) -> Draft:
    reference = f"{path.resolve()}:scenario"
    with Workspace().entered():  # its objects start anew with each load
        found = resolve(reference)
    lines = path.read_bytes().splitlines()
    line = next((n for n, text in enumerate(lines, 1) if re.match(rb"scenario\b", text)), 1)
    if not isinstance(found, Mapping | Scenario):
        raise InputError(f"{path}:{line}: scenario must be a dict or an edgelark.Scenario.")
    data = _with_origins(anchored(found, path.parent), reference)
    return Draft(data, lambda key: f"{path}:{line}")


def _with_origins(value: Any, reference: str) -> Any:
    """Note where in its script each of a user's objects is, so that a file can name it."""
    if isinstance(value, dict):
        return {key: _with_origins(item, f"{reference}.{key}") for key, item in value.items()}
    if isinstance(value, list):
        return [_with_origins(item, f"{reference}.{index}") for index, item in enumerate(value)]
    if isinstance(value, str) or not is_users(value):
        return value
    return replace(Plugin.parse(value), origin=reference)


def _concerns(changed: str, key: Key) -> bool:
    """Say whether a fault lies on the path of a changed key, whatever a flow is called."""
    ours = [step for step in bare_path(changed).split(".") if not step.isdecimal()]
    theirs = [bare(step) for step in key if isinstance(step, str)]
    if len(ours) > 4 and ours[2] == "tasks" and ours[3] not in Flow.model_fields:
        del ours[3]
    return theirs[: len(ours)] == ours or (len(theirs) > 2 and ours[: len(theirs)] == theirs)


def _line_number(line: str) -> int:
    found = re.match(r".*?:(\d+): ", line)
    return int(found[1]) if found else 0
