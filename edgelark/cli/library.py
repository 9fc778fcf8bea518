"""Commands: list, new and schema."""

from __future__ import annotations

import os
import re
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from edgelark.cli.terminal import say
from edgelark.simcore.errors import InputError, nearest
from edgelark.simcore.showing import aligned

_MODELINE = "# yaml-language-server: $schema={}"


def list_bundled() -> None:
    """List the bundled scenarios and studies, and the built-in agents."""
    from edgelark.agents.catalogue import AGENTS, LEARNERS
    from edgelark.loading.bundled import bundled, described

    say(aligned([(name, *described(path)) for name, path in bundled().items()]))
    say(f"\nAgents: {', '.join(AGENTS)}")
    say(f"Learners: {', '.join(LEARNERS)}")
    say("Copy one to edit with `edgelark new NAME`.")


def new(
    name: Annotated[str, typer.Argument(help="A name from `edgelark list`.")],
    file: Annotated[Path | None, typer.Argument(help="Where to put the copy.")] = None,
    with_schema: Annotated[
        bool, typer.Option("--schema", help="Add the JSON Schema, so that editors complete keys.")
    ] = False,
) -> None:
    """Copy a bundled scenario or study to edit, with any files that it names."""
    from edgelark.loading.bundled import FOLDER, SCHEMA, bundled, described

    known = bundled()
    if (source := known.get(name.lower().replace("_", "-"))) is None:
        raise InputError(f'Nothing bundled is called "{name}". {nearest(name, known)}')
    target = file / source.name if file and file.is_dir() else file or Path(source.name)
    if (target.suffix == ".py") != (source.suffix == ".py"):
        raise InputError(f"{name} is a {source.suffix} file. Give the copy that ending too.")
    if with_schema and (kind := described(source)[0]) != "scenario":
        raise InputError(f"{name} is a {kind}, and --schema is for scenario files. Leave it out.")
    words = set(re.findall(r"[\w-]+\.(?:py|csv|yaml)\b", source.read_text(encoding="utf-8")))
    named = [FOLDER / word for word in sorted(words - {source.name}) if (FOLDER / word).is_file()]
    copies = {target: source} | {target.parent / path.name: path for path in named}
    missing = {copy: original for copy, original in copies.items() if not os.path.lexists(copy)}
    for copy, original in copies.items():
        if copy not in missing and (
            copy == target or not copy.is_file() or copy.read_bytes() != original.read_bytes()
        ):
            raise InputError(f"{copy} exists already. Choose another place, or move it.")
    contents = {copy: original.read_bytes() for copy, original in missing.items()}
    if with_schema:
        contents[target] = f"{_MODELINE.format(SCHEMA.name)}\n".encode() + contents[target]
        contents[target.parent / SCHEMA.name] = _schema_for(target.parent / SCHEMA.name)
    _write(contents)


def schema(
    file: Annotated[Path | None, typer.Argument(help="Where to put it.")] = None,
) -> None:
    """Write the JSON Schema of a scenario file, so that editors complete keys."""
    from edgelark.loading.bundled import SCHEMA

    target = file / SCHEMA.name if file and file.is_dir() else file or Path(SCHEMA.name)
    _write({target: _schema_for(target)})
    say(f"Start a scenario file beside it with this line:\n{_MODELINE.format(target.name)}")


def _schema_for(target: Path) -> bytes:
    """Return the schema, if `target` is free or holds one of any release."""
    from edgelark.loading.bundled import SCHEMA
    from edgelark.simcore.storage.ownership import require_own

    require_own(target, r'\{\s*"title": "Edgelark scenario"')
    return SCHEMA.read_bytes()


def _write(contents: dict[Path, bytes]) -> None:
    from edgelark.simcore.storage.folder import replaced

    with ExitStack() as drafts:  # no file appears until all are written
        for path, content in contents.items():
            drafts.enter_context(replaced(path)).write_bytes(content)
    for path in contents:
        say(f"Wrote {path}")
