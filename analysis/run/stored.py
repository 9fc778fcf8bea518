"""A finished run as plain data and Arrow tables, and how each is read from its folder."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Any, NamedTuple

from edgelark.analysis.run.earlier import add_figures, with_added_columns
from edgelark.simcore.errors import InputError
from edgelark.simcore.storage.references import located

if TYPE_CHECKING:
    import pyarrow as pa

NEWEST_FORMAT = 2
# From a resolved scenario to its sentences by heading. Only the schema knows them, so it is given.
Assumptions = Callable[[Mapping[str, Any]], dict[str, str]]
_SUMMARY_KEYS: dict[str, type | UnionType] = {
    "format": int,
    **dict.fromkeys(("duration_s", "warmup_s"), int | float),
    **dict.fromkeys(("tasks", "latency", "aoi", "energy", "groups", "flows"), dict),
}
_REMEDY = "Restore it from a copy, or run the scenario again."


class StoredRun:
    """All that the report and the trace queries know of a run. `Result` adds the users' methods."""

    def __init__(
        self,
        summary: dict[str, Any],
        scenario: dict[str, Any],
        table: Callable[[str], pa.Table],
        folder: Path | None = None,
        trace_source: Path | pa.Buffer | None = None,
        *,
        assumptions: Assumptions,
    ) -> None:
        self.summary = summary
        self.scenario = scenario
        self.table = _no_table if summary.get("summary_only") else table
        self.folder = folder
        self.trace_source = trace_source
        self.assumptions = assumptions

    def has_table(self, name: str) -> bool:
        """Say whether it has a table that the folders of earlier releases lack."""
        return self.folder is None or (self.folder / f"{name}.parquet").is_file()

    @property
    def has_limited_reach(self) -> bool:
        """Whether a station that is up can be out of a device's reach."""
        radio, stations = (self.scenario.get(key) or {} for key in ("radio", "stations"))
        moves = [(group.get("mobility") or {}).get("model") for group in stations.values()]
        has_range = radio.get("range", "unlimited") != "unlimited"
        return has_range or "min_elevation" in radio or "orbit" in moves

    @property
    def has_trace(self) -> bool:
        source = self.trace_source
        return source.is_file() if isinstance(source, Path) else source is not None


def _no_table(name: str) -> pa.Table:
    raise InputError("This run kept only its summary. Run it again with its tables.")


def read_summary(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise InputError(
            f"{path.parent} has no summary.json, so it is not a finished run. "
            "Wait for the run to end, or run the scenario again."
        )
    try:
        summary = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise damaged(path, str(error)) from None
    if not isinstance(summary, dict):
        raise damaged(path, "it is not a JSON object")
    refuse_newer(path, summary)
    for key, kind in _SUMMARY_KEYS.items():
        if not isinstance(summary.get(key), kind):
            raise damaged(path, f'"{key}" is missing or of the wrong kind')
    if "arrived" not in summary["tasks"]:
        raise damaged(path, "it has no count of tasks")
    add_figures(summary)
    return summary


def refuse_newer(path: Path, about: Any) -> None:
    """Refuse a file whose own description gives a format from a later release."""
    found = about.get("format") if isinstance(about, dict) else None
    if isinstance(found, int) and found > NEWEST_FORMAT:
        raise InputError(
            f"{path} has format {found}, and this Edgelark reads formats up to "
            f"{NEWEST_FORMAT}. Upgrade Edgelark to open it."
        )


def read_scenario(path: Path) -> dict[str, Any]:
    from edgelark.simcore.inputs.document import read_document

    if not path.is_file():
        raise InputError(f"{path} is missing. {_REMEDY}")
    document = read_document(path)
    if document.faults:
        raise damaged(path, document.faults[0])
    if not isinstance(document.data.get("devices"), dict):
        raise damaged(path, "it describes no devices")
    return located(document.data, path.parent.resolve())


def read_table(folder: Path, summary: Mapping[str, Any], name: str) -> pa.Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    path = folder / f"{name}.parquet"
    if not path.is_file():
        raise InputError(f"{path} is missing. {_REMEDY}")
    try:
        with pq.ParquetFile(path) as file:
            return with_added_columns(name, file.read(), summary)
    except (OSError, pa.ArrowException) as error:
        raise damaged(path, str(error)) from None


def damaged(path: Path, cause: str) -> InputError:
    """Return the error for a file of a run folder that cannot be used."""
    return InputError(f"{path} is damaged: {cause.strip().rstrip('.')}. {_REMEDY}")


class Stays(NamedTuple):
    """When the device of each flow is present: arrays in order of flow, and then of time."""

    flow: Any
    enters_s: Any
    leaves_s: Any


def stays(result: StoredRun) -> Stays:
    import numpy as np

    flows = result.table("flows")
    numbers = np.arange(len(flows))
    enters_s, leaves_s = (flows[name].to_pylist() for name in ("enters_s", "leaves_s"))
    gaps_s = flows["gaps_s"].to_pylist() if "gaps_s" in flows.column_names else [[]] * len(flows)
    each = zip(enters_s, gaps_s, leaves_s, strict=True)
    edges_s = np.array([edge for first, gaps, last in each for edge in (first, *gaps, last)])
    counts = [len(gaps) // 2 + 1 for gaps in gaps_s]
    return Stays(np.repeat(numbers, counts), edges_s[::2], edges_s[1::2])


def flat(figures: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return nested figures under dotted names."""
    found: dict[str, Any] = {}
    for name, value in figures.items():
        if isinstance(value, Mapping):
            found |= flat(value, f"{prefix}{name}.")
        else:
            found[f"{prefix}{name}"] = value
    return found
