"""A study's tables for a reader, as rows of rounded text and as LaTeX."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from edgelark.analysis.formatting import UNDEFINED, unit_for, visible
from edgelark.analysis.study import metrics
from edgelark.analysis.study.comparison import shown_metrics
from edgelark.analysis.study.part import Cell, StudyPart

CHOICES_HEADING = "Choices used"
_LATEX = str.maketrans(
    {letter: f"\\{letter}" for letter in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "*": "{*}"}  # either would be read as an option of the line's end before it
    | {"±": r"$\pm$", "µ": r"$\mu$", "−": "$-$", UNDEFINED: "--"}
)


def _digits(centre: float, margin: float) -> int:
    """Return the decimals that show two digits of a margin and at least three of its centre."""
    digits = 2 - math.floor(math.log10(abs(centre))) if centre else 0
    if margin > 0:
        digits = min(1 - math.floor(math.log10(margin)), max(digits + 2, 0) if centre else 9)
    return min(max(digits, 0), 9)


def _rounded(value: float, digits: int) -> str:
    return f"{round(value, digits) + 0.0:,.{digits}f}".replace("-", "−")


def with_margin(centre: float, high: float, *, factor: float = 1.0) -> str:
    """Write mean ± half-width."""
    if math.isnan(centre):
        return UNDEFINED
    centre, margin = centre / factor, (high - centre) / factor
    text = _rounded(centre, digits := _digits(centre, margin))
    return text if math.isnan(margin) else f"{text} ± {margin:,.{digits}f}"


def with_limits(centre: float, low: float, high: float) -> str:
    """Write an estimate with an interval that need not be even around it."""
    if math.isnan(low):
        return with_margin(centre, math.nan)
    digits = _digits(centre, min(centre - low, high - centre))
    return f"{_rounded(centre, digits)} ({_rounded(low, digits)} to {_rounded(high, digits)})"


def mean(part: StudyPart, cell: Cell, metric: str, factor: float) -> str:
    """Write a cell's mean with its interval: by its limits for a rare event, or else with ±."""
    centre, low, high = part.get(cell, metric)
    if metric not in cell.rare:
        return with_margin(centre, high, factor=factor)
    # The digits of a share near 1 are those of what it lacks.
    size = min(centre, 1 - centre) if metrics.is_share(metric) else centre
    digits = _digits(size / factor, (min(centre - low, high - centre) or high - low) / factor)
    texts = [_rounded(value / factor, digits) if value else "0" for value in (centre, low, high)]
    if low and not texts[1].strip("0."):  # a limit above 0 must not read as 0
        texts[1] = _rounded(low / factor, -math.floor(math.log10(low / factor)))
    return "{} ({} to {})".format(*texts)


def scale(part: StudyPart, metric: str) -> tuple[float, str]:
    """Return the unit in which a part shows a metric: its size, and the metric's heading."""
    factor, unit = 1.0, metrics.unit(metric)
    if unit == "%":
        factor = 0.01
    elif unit:
        means = (abs(part.get(cell, metric)[0]) for cell in part.cells)
        factor, unit = unit_for(max(mean for mean in means if mean == mean), unit)
    return factor, metrics.title(metric) + (f" ({unit})" if unit else "")


def variant_name(variant: Mapping[str, object]) -> str:
    """Name a variant by its values, each after the last two words of its key if those are clear."""
    names = [".".join(key.split(".")[-2:]) for key in variant]
    return ", ".join(
        str(value) if key == "case" else f"{name if names.count(name) == 1 else key} = {value}"
        for name, (key, value) in zip(names, variant.items(), strict=True)
    )


def saving_heading(part: StudyPart, metric: str) -> str:
    words = {-1: "saving on", 0: "change from", 1: "gain on"}[part.direction(metric)]
    return f"{metrics.title(metric)}: {words} {part.baseline} (%)"


def saving(part: StudyPart, cell: Cell, metric: str) -> str:
    """Write the fall from the baseline where less is better, and otherwise the rise."""
    names = (f"saving_percent{end}" for end in ("", "_low", "_high"))
    fall, low, high = part.get(cell, metric, *names)
    limits = (fall, low, high) if part.direction(metric) < 0 else (-fall, -high, -low)
    return with_limits(*limits)


def label_columns(part: StudyPart) -> int:
    """Return how many of the overview's columns hold text: the variant, agent and choices."""
    return len(part.keys) + 1 + part.shows_choices


def overview(part: StudyPart) -> list[list[str]]:
    """Return a header, and a row for each cell: its metrics, and its saving on the first."""
    scales = {metric: scale(part, metric) for metric in shown_metrics(part)}
    first = list(scales)[:1] if len(part.agents) > 1 else []
    rows = [[*part.keys, "Agent", *[CHOICES_HEADING] * part.shows_choices]]
    rows[0] += [heading for _, heading in scales.values()]
    rows[0] += [saving_heading(part, metric) for metric in first]
    for cell in part.cells:
        row = [*map(str, cell.variant.values()), cell.agent]
        row += [cell.choices or UNDEFINED] * part.shows_choices
        row += [mean(part, cell, metric, factor) for metric, (factor, _) in scales.items()]
        rows.append([*row, *(saving(part, cell, metric) for metric in first)])
    return rows


def tuned_values(part: StudyPart) -> list[list[str]]:
    """Return a header and a row for each tuned cell, or nothing if there is none.

    An agent that has the same values in every variant has one row.
    """
    rows = []
    for agent in part.agents:
        cells = [cell for cell in part.cells if cell.agent == agent]
        is_shared = len(cells) > 1 and all(cell.tuned == cells[0].tuned for cell in cells)
        for cell in cells[:1] if is_shared else cells:
            if tuned := cell.tuned:
                variant = ["all" if is_shared else str(each) for each in cell.variant.values()]
                values = ", ".join(f"{key}: {value}" for key, value in tuned["values"].items())
                score = metrics.written(tuned["metric"], tuned["score"])
                best = f"{metrics.title(tuned['metric'])} {score}"
                rows.append([*variant, agent, values, best, f"{tuned['trials']:,}"])
    return (
        [[*part.keys, "Agent", "Tuned values", "On the tuning seeds", "Trials"], *rows]
        if rows
        else []
    )


def latex(parts: Sequence[StudyPart]) -> str:
    """Return a tabular for each part. It needs no package."""
    blocks = ["% Means with 95% intervals: a half-width, or limits for a saving or a rare event."]
    for part in parts:
        cells = ([visible(cell).translate(_LATEX) for cell in row] for row in overview(part))
        header, *rows = map(" & ".join, cells)
        labels = label_columns(part)
        columns = "l" * labels + "r" * (header.count(" & ") + 1 - labels)
        lines = [f"% {part.name}"] * bool(part.name) + [rf"\begin{{tabular}}{{{columns}}}"]
        lines += [r"\hline", rf"{header} \\", r"\hline", *(rf"{row} \\" for row in rows)]
        blocks.append("\n".join([*lines, r"\hline", r"\end{tabular}"]))
    return "\n\n".join(blocks) + "\n"
