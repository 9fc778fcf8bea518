"""Which figures a part gets. The page of a large one has only a few.

With more than 20 variants, the page draws the first five metrics with three panels each: the first
against every key, and the others against the key with most values. `Study.figures` gives all
figures, with up to 12 panels.
"""

from __future__ import annotations

from collections import Counter

from edgelark.analysis.study.axes import MOST_NAMES
from edgelark.analysis.study.comparison import shown_metrics
from edgelark.analysis.study.part import StudyPart

_LARGE_VARIANTS = 20
_MOST_PANELS, _BRIEF_PANELS = 12, 3
_BRIEF_METRICS = 5  # each figure takes half a second


def is_large(part: StudyPart) -> bool:
    """The values of an agent's own `vary` count as variants too."""
    return max(Counter(cell.family for cell in part.cells).values()) > _LARGE_VARIANTS


class Selection:
    """A brief one has few metrics and panels, and only the first metric against every key."""

    def __init__(self, part: StudyPart, for_page: bool = False) -> None:
        self.part, self.is_brief = part, for_page and is_large(part)
        self.most_panels = _BRIEF_PANELS if self.is_brief else _MOST_PANELS
        self.dimensions = [keys for keys in part.dimensions if len(part.steps(keys)) > 1]
        self.longest = max(self.dimensions, key=lambda keys: len(part.steps(keys)), default=[])

    def wanted(self) -> dict[str, list[list[str]]]:
        """Return the metrics to draw, each with the dimensions to draw it against."""
        shown = shown_metrics(self.part)
        if not self.part.asked and _mirrors_misses(self.part):
            shown = [metric for metric in shown if metric != "completion_rate"]
        if not self.is_brief:
            return dict.fromkeys(shown, self.dimensions)
        longest = [self.longest] if self.dimensions else []
        return {m: self.dimensions if m == shown[0] else longest for m in shown[:_BRIEF_METRICS]}

    def is_own_sweep(self) -> bool:
        """A colour for each of many values of an option says less than the curve over them."""
        return self.is_brief and len({str(c.own) for c in self.part.cells if c.own}) > MOST_NAMES

    def leaves_some_out(self) -> bool:
        return self.is_own_sweep() or self.wanted() != Selection(self.part).wanted()


def _mirrors_misses(part: StudyPart) -> bool:
    """Where every task has a deadline, a figure of completion is that of misses, upturned."""
    rates = ("completion_rate", "deadline_miss_rate")
    totals = (sum(part.get(cell, name)[0] for name in rates) for cell in part.cells)
    return part.defined(rates[1]) and not any(abs(total - 1) > 1e-9 for total in totals)
