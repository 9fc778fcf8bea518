"""The tables of a study's page: a row for each agent, under a heading for each variant."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from edgelark.analysis.drawing.page import Marked, Table
from edgelark.analysis.formatting import UNDEFINED, counted, number
from edgelark.analysis.study import comparison, metrics, tables
from edgelark.analysis.study.part import Cell, StudyPart
from edgelark.analysis.study.rare_events import unseen_share
from edgelark.simcore.objective import MOST_BUDGET_EXCESS

MOST_ROWS = 400
_ROWS_UNDER_A_HEADER = 30
# The page's width on a laptop, a digit's in the widest of its fonts, and a cell's padding.
_PAGE_PX, _DIGIT_PX, _PADDING_PX = 1000, 8.6, 18
_IN_DIGITS = dict.fromkeys(" .,()-iljtfr", 0.6) | dict.fromkeys("±+−%★mwMW", 1.45)
_BOLD, _SMALL = 1.1, 0.9
_STAR = "★"


class _Column(NamedTuple):
    heading: str
    entries: dict[Cell, Marked]

    def width_px(self) -> float:
        widths = [_BOLD * _width_px(word) for word in self.heading.split()]
        for text, look, detail in self.entries.values():
            widths.append(_width_px(text) * (1 if look == "plain" else _BOLD))
            widths.append(_SMALL * _width_px(detail))
        return _PADDING_PX + max(widths)


def _width_px(text: str) -> float:
    return _DIGIT_PX * sum(_IN_DIGITS.get(letter, 1) for letter in text)


def means(part: StudyPart) -> Iterator[Table]:
    """Each metric's mean with the best marked, and after the first its saving or gain."""
    shown = comparison.shown_metrics(part)
    columns = [_means(part, metric) for metric in shown]
    caption = f"Means over {counted(len(part.seeds), 'seed')}"
    caption += ", ± the half-width of the 95% interval." if len(part.seeds) > 1 else "."
    if rare := [part.get(c, name)[0] for c in part.cells for name in shown if name in c.rare]:
        caption += " Where events are few, the interval's limits are in brackets."
        if 0 in rare:
            caption += (
                " Where no run saw one, the upper limit assumes that events come singly, or in "
                "bursts like those of the variant's other rows. Larger bursts may strike up to "
                f"{unseen_share(len(part.seeds)):.0%} of runs."
            )
    if any(each.look == "strong" for column in columns for each in column.entries.values()):
        caption += f" {_STAR} marks the best mean, whether or not its lead is significant."
    if any(map(part.has_free_drops, part.cells)):
        caption += f" A row gets no {_STAR} if it dropped tasks while a miss weighed nothing."
    if any(map(part.overspent, part.cells)):
        caption += (
            f" A row that overspent its budgets by more than {MOST_BUDGET_EXCESS:.0%} gets no "
            f"{_STAR}, which goes to the best of the others."
        )
    if shown and len(part.agents) > 1:
        savings = {c: Marked(tables.saving(part, c, shown[0]), "plain") for c in part.cells}
        columns.insert(1, _Column(tables.saving_heading(part, shown[0]), savings))
        if undirected := [metrics.title(name) for name in shown if not part.direction(name)]:
            caption += f" Neither more nor less is known to be better in: {'; '.join(undirected)}."
    for name in shown:
        if count := int(sum(part.get(cell, name, "undefined")[0] for cell in part.cells)):
            caption += (
                f" {name} is undefined in {counted(count, 'run')}, which its means leave out."
            )
    return _tables(part, part.cells, columns, caption)


def _means(part: StudyPart, metric: str) -> _Column:
    factor, heading = tables.scale(part, metric)
    entries = {}
    for cells in part.by_variant().values():
        best = comparison.best(part, cells, metric)
        for cell in cells:
            text = tables.mean(part, cell, metric, factor)
            marked = Marked(f"{_STAR} {text}", "strong")
            entries[cell] = marked if cell in best else Marked(text, "plain")
    return _Column(heading, entries)


def leads(part: StudyPart) -> Iterator[Table]:
    """In each variant, the best agent's paired lead over the runner-up on the first metric."""
    if not (found := comparison.leads(part)):
        return
    metric = comparison.shown_metrics(part)[0]
    factor, heading = tables.scale(part, metric)
    rows: list[list[str | Marked]] = []
    for lead in found:
        text = tables.with_margin(lead.size, lead.size + lead.margin, factor=factor)
        word = "tied" if lead.is_tied else "n.s." * (not math.isnan(lead.margin))
        if lead.is_significant:
            word = "significant" if lead.is_over_all else "significant, but not over all"
        row = [tables.variant_name(lead.best.variant)] * bool(part.keys)
        marked = Marked(text, "better" if lead.is_significant else "plain", word)
        rows.append([*row, lead.best.agent, lead.runner_up.agent, marked])
    header = [*["Variant"] * bool(part.keys), "Best", "Runner-up"]
    unit = heading.removeprefix(metrics.title(metric)).replace("(%)", "(points)")
    caption = f"{metrics.title(metric)}: the lead is taken seed by seed"
    caption += ", ± the half-width of its 95% interval." if len(part.seeds) > 1 else "."
    if len(found) < len(part.by_variant()):
        caption += f" A variant in which no row has the {_STAR} is left out."
    yield Table([*header, f"Lead{unit}"], rows, caption, len(header), MOST_ROWS)


def differences(part: StudyPart) -> Iterator[Table]:
    """Each metric's paired difference from the baseline, with a word on its significance."""
    cells = [cell for cell in part.cells if "difference" in cell.statistics]
    columns = []
    for metric in comparison.shown_metrics(part):
        factor, heading = tables.scale(part, metric)
        entries = {cell: _difference(part, cell, metric, factor) for cell in cells}
        columns.append(_Column(heading.replace("(%)", "(points)"), entries))
    caption = (
        f"Each agent minus {part.baseline}, seed by seed, and below that the relative change. "
        "Shares differ in percentage points. "
        "A difference in bold is significant in a two-sided paired t-test at 5%: its 95% "
        "interval leaves out 0. “n.s.” is not significant. The tests are not corrected for "
        "their number, so where agents are alike about one in twenty is bold by chance."
    )
    if len(part.seeds) == 1:
        caption = f"Each agent minus {part.baseline}. One seed allows no test of significance."
    return _tables(part, cells, columns, caption)


def _difference(part: StudyPart, cell: Cell, metric: str, factor: float) -> Marked:
    names = ("difference", "difference_high", "saving_percent")
    change, high, saving = part.get(cell, metric, *names)
    if math.isnan(change):
        return Marked(UNDEFINED, "plain")
    if comparison.is_equal(part, cell, metric):
        return Marked("0", "plain", "equal")
    text = "+" * (change > 0) + tables.with_margin(change, high, factor=factor)
    side, direction = comparison.side(part, cell, metric), part.direction(metric)
    words = (
        [] if math.isnan(saving) else [f"{'+' * (saving < 0)}{number(-saving)}%".replace("-", "−")]
    )
    look: Literal["plain", "strong", "better", "worse"] = "plain"
    if not side:
        words += ["n.s."] * (not math.isnan(high))
    elif direction:
        words.append(look := "better" if side == direction else "worse")
    else:
        look = "strong"
        words.append("higher" if side > 0 else "lower")
    return Marked(text, look, ", ".join(words))


def _tables(
    part: StudyPart, cells: Sequence[Cell], columns: Sequence[_Column], caption: str
) -> Iterator[Table]:
    """Split a table that is too wide for the page, and repeat the header of a long one."""
    if not (cells and columns):
        return
    if len(cells) > MOST_ROWS:
        caption += f" summary.csv has the {counted(len(cells) - MOST_ROWS, 'row')} left out here."
    # With one agent, a heading for each variant would only double the rows.
    is_grouped = bool(part.keys) and len(part.agents) > 1
    by_variant = bool(part.keys) and not is_grouped
    names = {c: tables.variant_name(c.variant) if by_variant else c.agent for c in cells}
    for cell in filter(part.overspent, cells):
        excess = metrics.written("budget_excess", part.get(cell, "budget_excess")[0])
        names[cell] += f" ({excess} over budget)"
    # A name may wrap, but a long one should not be squeezed into a word a line.
    unbroken = (text for name in names.values() for text in (name[: len(name) // 2], *name.split()))
    room_px = _PAGE_PX - _PADDING_PX - min(max(map(_width_px, unbroken)), _PAGE_PX / 4)
    labels = {cell: [names[cell], *[cell.choices] * part.shows_choices] for cell in cells}
    headings = ["Variant" if by_variant else "Agent"]
    if part.shows_choices:
        headings.append(tables.CHOICES_HEADING)
        room_px -= _PADDING_PX + max(_width_px(cell.choices) for cell in cells) / 2  # in two lines
    found: list[tuple[list[str], list[list[str | Marked]]]] = []
    for some in _side_by_side(columns, room_px):
        header = [*headings, *(column.heading for column in some)]
        rows: list[list[str | Marked]] = []
        variant = None
        for cell in cells[:MOST_ROWS]:
            if not rows or (cell.variant != variant and len(rows) >= _ROWS_UNDER_A_HEADER):
                found.append((header, rows := []))
            if is_grouped and cell.variant != variant:
                rows.append([tables.variant_name(cell.variant)])
            variant = cell.variant
            rows.append([*labels[cell], *(column.entries[cell] for column in some)])
    for index, (header, rows) in enumerate(found, start=1):
        yield Table(header, rows, caption if index == len(found) else "", len(headings), len(rows))


def _side_by_side(columns: Sequence[_Column], room_px: float) -> list[Sequence[_Column]]:
    """Return the fewest runs of columns, about equally long, that each fit the room."""
    widths = [column.width_px() for column in columns]
    for count in range(1, len(columns) + 1):
        size = math.ceil(len(columns) / count)
        starts = range(0, len(columns), size)
        if all(sum(widths[start : start + size]) <= room_px for start in starts):
            break
    return [columns[start : start + size] for start in starts]
