"""A finished study: its tables, figures and report."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgelark.analysis.formatting import counted
from edgelark.analysis.study import cautions, csv_tables, store, tables
from edgelark.analysis.study.metrics import signed
from edgelark.analysis.study.part import Cell, Run, StudyPart, describe
from edgelark.analysis.study.starts import stored_start
from edgelark.simcore.errors import InputError, nearest
from edgelark.simcore.showing import Blocks, Grid, Shown
from edgelark.simcore.storage.folder import reserve, write_text

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_FAILURES_SHOWN = 3
_ROWS_SHOWN, _PARTS_SHOWN, _WARNINGS_SHOWN = 24, 4, 5  # at a prompt; the parts share the rows


class Study(Shown):
    """A finished study. Its tables are those of its CSV files.

    Attributes:
        folder: The study folder.
        name: Its name.
        size: The number of its runs.
        is_quick: Whether it is a short test, made with `quick`.
        new_runs: How many of them the latest call of `study` had to make.
    """

    new_runs = 0

    def __init__(self, folder: Path, manifest: dict[str, Any], parts: list[StudyPart]) -> None:
        self.folder = folder
        self.name: str = manifest["name"]
        self.is_quick: bool = manifest["quick"]
        self.parts = parts
        self._manifest = manifest
        self._tables = csv_tables.Tables(parts)
        cells = [cell for part in parts for cell in part.cells]
        self.size = sum(len(cell.runs) for cell in cells)
        self.failed = [(cell, run) for cell in cells for run in cell.runs if run.error]

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run, with the varied keys, the agent, the seed and every figure."""
        return _frame(self._tables.runs())

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each variant, agent and figure, with its mean and interval."""
        return _frame(self._tables.summary())

    @cached_property
    def failures(self) -> pd.DataFrame:
        """A row for each failed run, with its cause."""
        return _frame(self._tables.failures())

    @cached_property
    def times(self) -> pd.DataFrame:
        """Mean CPU seconds."""
        return _frame(self._tables.times())

    @cached_property
    def tuned(self) -> pd.DataFrame:
        """A row for each tuned option, with its value and score."""
        return _frame(self._tables.tuned())

    def figures(self) -> dict[str, Figure]:
        """Return the figures under the names of their files."""
        from edgelark.analysis.study.report import plots

        return {plot.name: plot.figure for found in plots(self.parts).values() for plot in found}

    def warnings(self) -> list[str]:
        """Return the reasons to read its figures with care, as sentences."""
        found = list(cautions.warnings(self.parts))
        if self.is_quick:
            found.insert(0, "This is a quick test. Its figures show only that the study runs.")
        if self.failed:
            found.insert(0, f"{counted(len(self.failed), 'run')} failed. See failures.csv.")
        return found

    def write(self, report: bool = True) -> None:
        """Write the tables, and the figures and report, and remove those of an earlier state."""
        folder = self.folder
        is_tuned = any(cell.tuned for part in self.parts for cell in part.cells)
        wanted = {"failures": bool(self.failed), "tuned": is_tuned}
        names = ["runs", "summary", "times", *filter(wanted.get, wanted)]
        written = store.written(folder)
        for file in (f"{name}.csv" for name in wanted if name not in names):
            if written.holds(file):
                (folder / file).unlink(missing_ok=True)
                del written.files[file]
        reserve(written, ["table.tex", *(f"{name}.csv" for name in names)])
        for name in names:
            csv_tables.write_csv(folder / f"{name}.csv", getattr(self._tables, name)())
        write_text(folder / "table.tex", tables.latex(self.parts))
        outdated = set(store.drawn_files(folder))
        if report:
            from edgelark.analysis.study.report import write_report

            write_report(folder, self._manifest, self.parts, self.warnings())
            outdated -= set(store.drawn_files(folder))
        for path in outdated:  # last, so that a failure to write costs no figure
            path.unlink(missing_ok=True)

    def describe_failures(self) -> str:
        lines = [f"{len(self.failed):,} of {counted(self.size, 'run')} failed."]
        first: dict[Cell, Run] = {}
        for cell, run in self.failed:
            first.setdefault(cell, run)
        for cell, run in list(first.items())[:_FAILURES_SHOWN]:
            lines.append(f"\n{describe(cell)}, seed {run.seed}: {run.error}")
            lines += [f"To repeat it, in {self.folder}: {run.command}"] * bool(run.command)
        lines.append(f"\nThe rest are stored. {self.folder / 'failures.csv'} has every cause.")
        return "\n".join(lines)

    def _blocks(self) -> Blocks:
        parts, warnings = self.parts[:_PARTS_SHOWN], self.warnings()
        rest = ", ".join(part.name for part in self.parts[_PARTS_SHOWN:])
        more = len(warnings) - _WARNINGS_SHOWN
        return [
            f"{self.name}: {counted(self.size, 'run')} in {self.folder}. Means with 95% intervals:",
            *(block for part in parts for block in part_blocks(part, _ROWS_SHOWN // len(parts))),
            *[f"summary.csv also has the sub-studies {rest}."] * bool(rest),
            *(f"Warning: {text}" for text in warnings[:_WARNINGS_SHOWN]),
            *[f"... and {more:,} more, which warnings() gives"] * (more > 0),
        ]


def part_blocks(part: StudyPart, most_rows: int) -> Iterator[str | Grid]:
    """Yield a part's tables for a terminal or a notebook."""
    seeds = counted(len(part.seeds), "seed")
    if goal := part.precision:
        seeds += f", for a precision of {100 * goal['share']:g}% in {goal['metric']}"
    yield f"{part.name}: {seeds}" if part.name else seeds
    for file, rows, labels in (
        ("summary.csv", tables.overview(part), tables.label_columns(part)),
        ("tuned.csv", tables.tuned_values(part), len(part.keys) + 3),
    ):
        if rows:
            yield Grid(rows[1 : most_rows + 1], rows[0], labels)
        if (more := len(rows) - 1 - most_rows) > 0:
            yield f"... and {counted(more, 'more row')} in {file}"


def _frame(rows: csv_tables.Rows) -> pd.DataFrame:
    import pandas as pd

    header = next(rows)
    frame = pd.DataFrame(rows, columns=header)
    return frame.astype({name: float for name in header if frame[name].isna().all()})


def _add_trade_offs(parts: list[StudyPart], pairs: Iterable[Sequence[str]]) -> None:
    known = list(dict.fromkeys(name for part in parts for name in part.figures))
    for pair in pairs:
        is_pair = isinstance(pair, tuple | list) and len(pair) == 2
        if not (is_pair and all(isinstance(name, str) for name in pair)):
            raise InputError(
                f"A trade-off is two metrics, such as latency.mean_s and cost, not {pair!r}."
            )
        for name, _ in map(signed, pair):
            if name not in known:
                raise InputError(f'The study has no metric "{name}". {nearest(name, known)}')
        for part in parts:
            part.trade_offs = [*part.trade_offs, list(pair)]


def open_study(folder: str | Path, *, trade_offs: Iterable[Sequence[str]] = ()) -> Study:
    """Open `folder`, a finished study. Its files are read as plain data, so no code runs.

    `trade_offs` are pairs of metrics, x and y, that its figures and report also draw.
    """
    folder = Path(folder)
    manifest = store.read_manifest(folder)
    try:
        replicas = [r for part in manifest["parts"] for c in part["cells"] for r in c["replicas"]]
        used = {
            str(r.get(name)).partition("-")[0] for r in replicas for name in ("key", "training")
        }
        results = {
            r["key"]: r for r in store.read_results(folder) if r["key"].partition("-")[0] in used
        }
        for cell in (cell for part in manifest["parts"] for cell in part["cells"]):
            if not cell.get("start") and (training := cell["replicas"][0].get("training")):
                cell["start"] = stored_start(folder / store.POLICIES / Path(training).name)
        parts = [StudyPart(entry, results, manifest["errors"]) for entry in manifest["parts"]]
        study = Study(folder, manifest, parts)
    except (KeyError, TypeError, IndexError, AttributeError) as error:
        raise store.damaged(folder, error) from None
    _add_trade_offs(parts, trade_offs)
    return study
