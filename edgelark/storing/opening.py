"""Opens a run folder, and hands its report the schema's sentences."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from edgelark.analysis.result import Result, read_run


def open_run(folder: str | Path) -> Result:
    """Open `folder`, a finished run. Its files are read as plain data, so no code runs."""
    return read_run(Path(folder), _assumptions)


def _assumptions(scenario: Mapping[str, Any]) -> dict[str, str]:
    from edgelark.simcore.scenario.assumptions import assumptions  # only a report needs the schema

    return assumptions(scenario)
