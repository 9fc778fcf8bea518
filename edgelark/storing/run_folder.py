"""Writes a run folder: whole or not at all, and over nothing but an earlier run."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.document import dump_yaml, read_document
from edgelark.simcore.inputs.reads import digest
from edgelark.simcore.storage.folder import claimed, files_under, name_within, replaced_together
from edgelark.simcore.storage.ownership import WRITTEN, Written, kind_of, refuse_foreign
from edgelark.simcore.storage.references import INPUTS
from edgelark.simcore.vocabulary import TABLES
from edgelark.storing.copies import Copies
from edgelark.storing.inputs import Inputs

# summary.json comes last, since it marks the folder as finished.
RUN_FILES = (
    WRITTEN,
    "scenario.yaml",
    *(f"{name}.parquet" for name in (*TABLES, "trace")),
    "report.html",
    "summary.json",
)


@contextmanager
def staged(folder: Path, inputs: Inputs, force: bool) -> Iterator[Path]:
    """Claim a folder, and yield a place for a run's files. They replace a run only by `force`."""
    with claimed(folder) as was_unfinished:
        force = force or was_unfinished  # a killed command left nothing that could be opened
        written = Written(folder, _of_format_1(folder))
        refuse_foreign(folder, RUN_FILES)
        written.check(name for name in RUN_FILES if name not in (WRITTEN, "report.html"))
        if not force and (present := [name for name in RUN_FILES if (folder / name).exists()]):
            raise InputError(
                f"{folder} already holds {present[-1]}. Choose another --out, "
                "or add --force to replace Edgelark's files there."
            )
        if (folder / "results.jsonl").exists() and (folder / WRITTEN).exists():
            raise InputError(f"{folder} holds a study. Choose another --out.")
        stored = [name for name in files_under(folder, INPUTS) if "__pycache__" not in name]
        if inputs.files or inputs.mentioned or inputs.has_code:
            written.check(stored)
        old = [*filter(written.holds, stored), *_derived(written)]
        with replaced_together(folder, [*old, *RUN_FILES]) as staging:
            yield staging.absolute()  # a stored scenario may have a working folder of its own
            listed = Written(staging)
            for name in files_under(staging):
                is_source = name.startswith((INPUTS, "scenario"))
                is_link = (staging / name).is_symlink()
                listed.files[name] = digest(staging / name) if is_source and not is_link else None
            (staging / WRITTEN).write_text(listed.text(), encoding="utf-8")


def _derived(written: Written) -> Iterator[str]:
    """Yield the timelines and other files that were made from the run, unless they were edited."""
    for name, listed in written.files.items():
        is_inside = name_within(written.folder, written.folder / name) == name
        if listed and is_inside and name not in RUN_FILES and written.holds(name):
            yield name


def _of_format_1(folder: Path) -> Iterator[str]:
    """Yield the files of a run that kept no list. An edit of its scenario mostly shows."""
    if kind_of(folder / "summary.json") == "summary.json":
        yield from (name for name in RUN_FILES if name != "scenario.yaml")
        with suppress(InputError):
            path = folder / "scenario.yaml"
            ours, found = dump_yaml(read_document(path).data), path.read_text(encoding="utf-8")
            if ours.split() == found.split():  # that format indented its lists
                yield path.name


def write_scenario(folder: Path, plain: dict[str, Any], inputs: Inputs) -> None:
    copies = Copies([inputs])
    data, linked = copies.scenario(plain, inputs, INPUTS)
    copies.write(folder / INPUTS, linked)
    (folder / "scenario.yaml").write_text(dump_yaml(data), encoding="utf-8")


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    text = json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False)
    (folder / "summary.json").write_text(text + "\n", encoding="utf-8")
