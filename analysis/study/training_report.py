"""How a trained policy compares with its rivals, in words and as a page."""

from __future__ import annotations

from collections.abc import Mapping
from math import isfinite
from pathlib import Path
from typing import Any

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import Section, Table, write_page
from edgelark.analysis.study import tables
from edgelark.analysis.study.curves import learning
from edgelark.analysis.study.estimates import compared
from edgelark.analysis.study.figure_layout import FigureLayout
from edgelark.analysis.study.metrics import signed
from edgelark.analysis.study.part import StudyPart
from edgelark.analysis.study.selection import Selection
from edgelark.simcore.storage.folder import replaced


def method(by_agent: Mapping[str, list[Any]], last_seed: int, duration_s: float) -> str:
    seeds = f"seeds 1 to {last_seed}"
    if all(run["figures"] == runs[0]["figures"] for runs in by_agent.values() for run in runs):
        return (
            f"The {seeds} all give the same run of {duration_s:g} s. Nothing in it is random, "
            "so the policy is judged on the run that it was trained on."
        )
    return f"Means with 95% intervals on the unseen {seeds}, for {duration_s:g} s each."


def verdict(part: StudyPart, judged_by: str) -> str:
    metric, direction = signed(judged_by)
    sign, (policy, *rivals) = -1 if direction > 0 else 1, part.cells
    means = {cell: sign * float(cell.values([metric]).mean()) for cell in rivals}
    if not (known := [cell for cell in rivals if isfinite(means[cell])]):
        return ""
    best = min(known, key=means.__getitem__)
    found = compared(policy.values([metric]), best.values([metric]))
    change, low, high = (float(found[f"difference{end}"][0]) for end in ("", "_low", "_high"))
    if not isfinite(change):
        return ""
    rival = f"the best built-in agent, {best.agent}"
    size = f"{abs(change / means[best]):.1%}" if means[best] else f"{abs(change):.3g}"
    gap = f"its {metric} is {size} {'higher' if change > 0 else 'lower'}"
    if low <= 0 <= high:
        outcome = f"is level with {rival}" + (f": {gap}, within the noise" if change else "")
    else:
        outcome = f"{'loses to' if sign * change > 0 else 'beats'} {rival}: {gap}"
    text = f"The policy {outcome}."
    if policy.choices != best.choices:
        text += f" Their choices differ: the policy used {policy.choices};"
        text += f" {best.agent} used {best.choices}."
    return text


def as_part(
    by_agent: Mapping[str, list[Any]], seeds: list[int], training: dict[str, Any], judged_by: str
) -> StudyPart:
    """Return the agents' runs as a part whose first cell is the policy's."""
    results: dict[str, Any] = {"training": training}
    cells = []
    for index, (label, runs) in enumerate(by_agent.items()):
        results |= {f"{index}-{seed}": run for seed, run in zip(seeds, runs, strict=True)}
        replica = {"key": str(index), "scenario": "", "training": None if index else "training"}
        cells.append({"variant": {}, "agent": label, "replicas": [replica]})
    metrics = [judged_by, "energy.device_j", "deadline_miss_rate", "aoi.mean_s"]
    entry = {"name": "", "description": None, "dimensions": [], "series": [], "metrics": metrics}
    return StudyPart(
        entry | {"baseline": cells[0]["agent"], "seeds": seeds, "cells": cells}, results, {}
    )


def write(folder: Path, title: str, about: str, part: StudyPart) -> list[list[str]]:
    """Write the page for a policy, whose cell is the part's first. Return the page's table."""
    policy, metric = part.cells[0], part.metrics[0]
    labels = tables.label_columns(part)
    header, *rows = (row[: labels + len(part.metrics)] for row in tables.overview(part))
    header.append(f"{policy.agent} against it (%)")
    for row, cell in zip(rows, part.cells, strict=True):
        found = compared(policy.values([metric]), cell.values([metric]))
        change = (-float(found[f"saving_percent{end}"][0]) for end in ("", "_high", "_low"))
        row.append("" if cell is policy else tables.with_limits(*change))
    with style.styled():
        curves = list(learning(FigureLayout(Selection(part), part.agents), set()))
    with replaced(folder / "learning-curve.png") as draft:
        style.save(curves[0].figure, draft)
    caption = "The last column is the paired change in the first figure, from that agent's."
    write_page(
        folder / "report.html",
        kind="training report",
        title=title,
        about=[about],
        warnings=[],
        headlines=[],
        sections=[Section("Results", [Table(header, rows, caption, text_columns=labels), *curves])],
        footer="The curves are means on evaluation seeds, which neither train nor test.",
    )
    return [header, *rows]
