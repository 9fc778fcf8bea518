"""A study's file: its checked keys, the line of each, and the paths that are relative to it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from os.path import expanduser, isfile
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from edgelark.analysis.study.metrics import FIGURES
from edgelark.loading.drafts import Draft, draft, locate
from edgelark.simcore.errors import InputError, Key, dotted, nearest
from edgelark.simcore.inputs.document import read_document
from edgelark.simcore.scenario.overrides import anchored
from edgelark.simcore.scenario.plugins import bare
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import Spec, faults_of
from edgelark.studies import measures
from edgelark.studies.spec import Changes, Design, StudySpec


class StudyFile:
    """A study that is given as a mapping has no lines, and its folder is the working one."""

    def __init__(self, source: str | Path | Mapping[str, Any]) -> None:
        self.where: Callable[[Key], str] = lambda key: "study"
        self.folder, stem = Path(), "study"
        if not isinstance(source, Mapping):
            path = locate(source, "study")
            document = read_document(path)
            if document.faults:
                raise InputError("\n".join(document.faults))
            if "devices" in map(bare, document.data):
                raise InputError(f"{path}:1: this is a scenario. Use `edgelark run`.")
            self.where, self.folder, stem = document.where, path.parent, path.stem
            source = document.data
        self.spec: StudySpec = checked(StudySpec, source, self.where)
        self.name = self.spec.name or stem

    def line(self, part_name: str, *key: str | int) -> str:
        """Return the line of a key, in the part if it is written there."""
        own = getattr(self.spec.parts.get(part_name), str(key[0]), None)
        inside = own and (key[0] not in ("set", "measure") or key[-1] in own)
        return self.where(("parts", part_name, *key) if inside else key)

    def scenario(self, source: Any) -> Draft:
        """Return the scenario that the key `scenario` names or holds."""
        if isinstance(source, str | Path):
            beside = self.folder / expanduser(source)
            return draft(beside if isfile(beside) or Path(source).suffix else source)
        if not isinstance(source, Mapping | Scenario):
            raise InputError("scenario must be a file, a bundled name or a scenario's keys.")
        return Draft(anchored(source, self.folder), lambda key: self.where(("scenario", *key)))

    def with_full_paths(self, changes: Changes) -> Changes:
        return {k: anchored(v, self.folder, k.rpartition(".")[2]) for k, v in changes.items()}

    def changed(self, scenario: Draft, changes: Changes, line: str) -> Draft:
        """Return a scenario with changes that are written on one line of the file."""
        return scenario.changed(self.with_full_paths(changes), lambda key: line)


def checked(kind: type[Spec], data: Any, where: Callable[[Key], str]) -> Any:
    """Return keys as a spec, or raise InputError with the line of each fault."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        lines = (f"{where(key)}: {dotted(key)} {text}" for key, text in faults_of(error))
        raise InputError("\n".join(lines)) from None


def metric_fault(name: str, design: Design) -> str | None:
    """Say why a name is no metric of a study, if it is none."""
    if name in FIGURES or name.startswith(("custom.", "groups.", "flows.")):
        return None
    if name in design.measure:
        return f'"{name}" is a measure, whose figure is {measures.figure_of(name)}. Write that.'
    return f'"{name}" is no figure. {nearest(name, FIGURES)}'
