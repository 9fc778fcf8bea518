"""Writes the manual's tables of results from finished studies: python tools/results.py FOLDER...

A comment above a table says what it holds:

    <!-- results: {study: planner, parts: [road], metrics: [cost], across: true} -->

`parts`, `agents` and `metrics` default to the study's own. With `across`, each agent is a column,
with its first metric, and `saving: AGENT` adds that agent's choices and its saving on the baseline.
`without` lists columns to leave out. A column whose heading begins with "Published" or "Derived" is
written by hand, and stays with its rows. Of several folders of one study, each part is taken from
the last that has it.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import yaml

import edgelark
from edgelark.analysis.study import metrics, tables
from edgelark.analysis.study.comparison import shown_metrics
from edgelark.analysis.study.csv_tables import mean_cpu_s
from edgelark.analysis.study.part import Cell, StudyPart

ROOT = Path(__file__).resolve().parents[1]
TABLE = re.compile(r"(?m)^(?P<mark><!-- results: (?P<asked>.*) -->\n\n)(?P<table>(?:\|.*\n)*)")
SETTING, AGENT, BY_HAND = "Setting", "Agent", ("Published", "Derived")
Row = dict[str, str]


def cells(parts: list[StudyPart], asked: dict[str, Any]) -> Iterator[tuple[str, StudyPart, Cell]]:
    """Yield each wanted cell, with the name of its setting and its part."""
    named = {part.name: part for part in parts}
    wanted = [named[name] for name in asked.get("parts", named)]
    for part in wanted:
        for cell in part.cells:
            if cell.written_label in asked.get("agents", [cell.written_label]):
                names = [part.name] * (len(wanted) > 1) + [tables.variant_name(cell.variant)]
                yield ", ".join(filter(None, names)), part, cell


def mean(part: StudyPart, cell: Cell, metric: str) -> tuple[str, str]:
    """Return a metric's heading, and a cell's mean with its interval."""
    factor, heading = tables.scale(part, metric)
    return heading, tables.mean(part, cell, metric, factor)


def saving(part: StudyPart, cell: Cell, metric: str) -> tuple[str, str]:
    """Return a heading, and a cell's paired saving or gain on the baseline."""
    heading = "Saving (%)" if part.direction(metric) < 0 else "Gain (%)"
    return heading, "baseline" if cell.agent == part.baseline else tables.saving(part, cell, metric)


def row_for_each_cell(parts: list[StudyPart], asked: dict[str, Any]) -> Iterator[Row]:
    for setting, part, cell in cells(parts, asked):
        shown = asked.get("metrics") or shown_metrics(part)
        row = {SETTING: setting, AGENT: cell.agent, "Choices": cell.choices}
        row |= dict(mean(part, cell, metric) for metric in shown)
        row.update([saving(part, cell, shown[0])])
        if training_s := mean_cpu_s(cell.trainings):
            row["Training (CPU s)"] = f"{training_s:.0f}"
        yield row


def row_for_each_setting(parts: list[StudyPart], asked: dict[str, Any]) -> Iterator[Row]:
    rows: dict[str, Row] = {}
    for setting, part, cell in cells(parts, asked):
        metric = (asked.get("metrics") or shown_metrics(part))[0]
        unit = tables.scale(part, metric)[1].removeprefix(metrics.title(metric))
        row = rows.setdefault(setting, {SETTING: setting + unit})
        row[cell.agent] = mean(part, cell, metric)[1]
        if cell.written_label == asked.get("saving"):
            row.update([saving(part, cell, metric), ("Choices", cell.choices)])
    yield from rows.values()


def read_rows(table: str) -> list[Row]:
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]
    rows = [dict(zip(lines[0], line, strict=True)) for line in lines[2:]]
    setting = ""
    for row in rows:
        row[SETTING] = setting = row.get(SETTING) or setting
    return rows


def written(rows: list[Row], earlier: list[Row], without: list[str]) -> str:
    """Return a Markdown table without its empty columns. A setting is named in its first row."""
    by_hand = {
        (old[SETTING], old.get(AGENT)): {k: v for k, v in old.items() if k.startswith(BY_HAND)}
        for old in earlier
    }
    rows = [row | by_hand.pop((row[SETTING], row.get(AGENT)), {}) for row in rows]
    if lost := [name for name, texts in by_hand.items() if any(texts.values())]:
        sys.exit(f"The study has no row for the figures that were written by hand in {lost}.")
    filled = {heading: None for row in rows for heading, text in row.items() if text}
    header = [heading for heading in filled if heading not in without]
    if len({row.get("Choices") for row in rows}) == 1 and "Choices" in header:
        header.remove("Choices")
    lines, setting = [header, ["---"] * len(header)], None
    for row in rows:
        is_same, setting = row[SETTING] == setting, row[SETTING]
        lines.append(["" if is_same and name == SETTING else row.get(name, "") for name in header])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def rewrite(text: str, name: str, parts: list[StudyPart]) -> str:
    """Return a page with each table of this study written anew, if the study has its parts."""

    def table(found: re.Match[str]) -> str:
        asked = yaml.safe_load(found["asked"])
        has_parts = set(asked.get("parts", ())) <= {part.name for part in parts}
        if asked["study"] != name or not has_parts:
            return found[0]
        rows = row_for_each_setting if asked.get("across") else row_for_each_cell
        earlier = read_rows(found["table"])
        new = written(list(rows(parts, asked)), earlier, asked.get("without", []))
        gap = "\n" if text[found.end() :][:1].strip() else ""  # or the text would join the table
        return found["mark"] + new + gap

    return TABLE.sub(table, text)


def main(folders: list[str]) -> None:
    studies: dict[str, dict[str, StudyPart]] = defaultdict(dict)
    for study in map(edgelark.open_study, folders):
        if study.failed or study.is_quick:
            sys.exit(f"{study.folder} is a quick test, or has failed runs.")
        studies[study.name] |= {part.name: part for part in study.parts}
    for (name, parts), page in product(studies.items(), sorted(ROOT.glob("docs/**/*.md"))):
        text = page.read_text(encoding="utf-8")
        if (new := rewrite(text, name, list(parts.values()))) != text:
            page.write_text(new, encoding="utf-8")
            print(f"{name}: {page.relative_to(ROOT)}")


if __name__ == "__main__":
    main(sys.argv[1:])
