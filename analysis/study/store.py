"""A study folder's own record: the results of its runs, and which of them the study is made of."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from edgelark.analysis.study.schema import Manifest, RunResult, TrainingResult
from edgelark.simcore.errors import InputError, dotted
from edgelark.simcore.storage.folder import replaced
from edgelark.simcore.storage.ownership import WRITTEN, Written, kind_of, not_ours

FORMAT = 1
RESULTS, MANIFEST = "results.jsonl", "study.json"
SCENARIOS, FIGURES, POLICIES = "scenarios", "figures", "policies"
TABLES = ("runs.csv", "summary.csv", "failures.csv", "times.csv", "table.tex")
_OWN = (MANIFEST, *TABLES, "tuned.csv", "report.html", SCENARIOS, FIGURES, POLICIES, WRITTEN)


def read_results(folder: Path) -> Iterator[dict[str, Any]]:
    """Yield each stored result. A line that is cut short or damaged is a run yet to be made."""
    try:
        with (folder / RESULTS).open("rb") as file:
            for line in file:
                try:
                    result = json.loads(line)
                    (TrainingResult if "curve" in result else RunResult).model_validate(result)
                except (ValueError, TypeError, RecursionError):
                    continue
                yield result
    except OSError as error:
        raise InputError(f"Cannot read {folder / RESULTS}: {error.strerror}.") from None


def _reads(result: dict[str, Any]) -> dict[str, Any]:
    return {"reads": result.get("reads", {}), "anchor": result.get("anchor", "")}


def _holds_results(path: Path) -> bool:
    """Tell a study's results from a user's file of that name, even if they are damaged."""
    with path.open("rb") as file:
        opening = file.read(40)
    marked = any((path.parent / name).exists() for name in (WRITTEN, MANIFEST))
    return marked or bool(re.match(rb'\{"key": "[0-9a-f]{24}-|$', opening))


class Results:
    """A line for each finished run. Lines are only ever added, each with one write."""

    def __init__(self, folder: Path) -> None:
        path = folder / RESULTS
        if path.exists() and not _holds_results(path):
            raise not_ours(path)
        if not path.exists() or not (path.stat().st_size or (folder / WRITTEN).exists()):
            for name in (*_OWN, "summary.json", "policy.json"):
                if (folder / name).exists():
                    raise InputError(f"{folder} holds {name}, but no study. Choose another folder.")
        elif (folder / MANIFEST).exists():
            read_manifest(folder)  # refuses a later format
        self._file = path.open("ab")
        # For each key, what its run read beyond the files that the key stands for.
        self.reads = {result["key"]: _reads(result) for result in read_results(folder)}
        self._opening = b"\n" if self._file.tell() else b""  # ends any line that was cut short

    def add(self, key: str, result: dict[str, Any]) -> None:
        self._file.write(self._opening + json.dumps({"key": key, **result}).encode() + b"\n")
        self._file.flush()
        self._opening = b""
        self.reads[key] = _reads(result)

    def close(self) -> None:
        self._file.close()


def write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    with replaced(folder / MANIFEST) as draft:
        draft.write_text(json.dumps({"format": FORMAT, **manifest}) + "\n", encoding="utf-8")


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} holds no finished study. Run `edgelark study` to resume it.")
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        if not (later := manifest["format"] > FORMAT):
            Manifest.model_validate(manifest)
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged(folder, error) from None
    if later:
        raise InputError(f"{path} is from a later Edgelark. Upgrade to open it.")
    return manifest


def damaged(folder: Path, error: Exception) -> InputError:
    cause = f"{type(error).__name__}: {error}"
    if isinstance(error, ValidationError):
        cause = f"{dotted(error.errors()[0]['loc'])}: {error.errors()[0]['msg']}"
    return InputError(
        f"{folder / MANIFEST} is damaged ({cause}). "
        "Delete it and run the study again, which keeps the finished runs."
    )


def drawn_files(folder: Path) -> list[Path]:
    """Return the report and the figures that it shows. A user's own figures are not among them."""
    report = folder / "report.html"
    if kind_of(report) != "report":
        return []
    page = report.read_text(encoding="utf-8", errors="replace")
    names = re.findall(r'<figure id="([\w-]+)"', page)
    return [*(folder / FIGURES / f"{n}.{kind}" for n in names for kind in ("pdf", "png")), report]


def written(folder: Path) -> Written:
    """Return the list of Edgelark's files in a study folder."""

    def earlier() -> Iterator[str]:
        found = [*drawn_files(folder), *(folder / SCENARIOS).glob("*.yaml")]
        yield from (*TABLES, *(path.relative_to(folder).as_posix() for path in found))

    return Written(folder, earlier() if (folder / RESULTS).stat().st_size else ())
