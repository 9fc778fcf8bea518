"""A study's report page, and its figures as files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.text import Text

from edgelark.analysis.drawing import style
from edgelark.analysis.drawing.page import Block, Command, Facts, Plot, Section, Table, write_page
from edgelark.analysis.formatting import counted, seconds
from edgelark.analysis.study import (
    cell_names,
    comparison,
    csv_tables,
    metrics,
    page_tables,
    store,
    tables,
)
from edgelark.analysis.study.curves import learning, series
from edgelark.analysis.study.figure_layout import FigureLayout
from edgelark.analysis.study.own_sweeps import own_sweeps
from edgelark.analysis.study.page_tables import MOST_ROWS
from edgelark.analysis.study.part import Cell, StudyPart, describe
from edgelark.analysis.study.plots import of_metrics
from edgelark.analysis.study.selection import Selection, is_large
from edgelark.analysis.study.trade_offs import trade_offs
from edgelark.simcore.objective import TERMS
from edgelark.simcore.storage.folder import replaced, reserve

_MOST_LISTED = 8
_METHOD = (
    "Each figure is a mean over seeds, with the half-width of its Student-t 95% interval. All "
    "agents run on the same seeds, so differences and savings are taken in pairs; a saving has "
    "Fieller's interval. A learner's interval also counts the spread between its training "
    "seeds. A rare event has Korn and Graubard's interval. summary.csv has every figure."
)


def plots(parts: Sequence[StudyPart], *, for_page: bool = False) -> dict[StudyPart, list[Plot]]:
    """Return each part's figures. The page has a selection of a large part's."""
    agents = list(dict.fromkeys(agent for part in parts for agent in part.agents))
    drawn: set[object] = set()
    with style.styled():
        return {
            part: [*_plots(FigureLayout(Selection(part, for_page), agents), drawn)]
            for part in parts
        }


def _plots(layout: FigureLayout, drawn: set[object]) -> Iterator[Plot]:
    yield from own_sweeps(layout)
    yield from of_metrics(layout)
    yield from trade_offs(layout)
    for name, against in layout.part.series:
        yield from series(layout, name, against)
    yield from learning(layout, drawn)


def _lay_out_once(figure: Figure) -> None:
    """Otherwise each of its three files lays a figure out anew, and draws it twice."""
    with style.styled():
        if engine := figure.get_layout_engine():
            # A ligature, as in "offload", has a PDF embed its font twice (matplotlib 3.11 on).
            for text in figure.findobj(Text) if hasattr(Text, "set_fontfeatures") else ():
                text.set(fontfeatures=["-liga"])
            engine.execute(figure)
            figure.set_layout_engine(None)


def write_report(
    folder: Path, manifest: dict[str, Any], parts: Sequence[StudyPart], warnings: Sequence[str]
) -> Path:
    drawn = plots(parts, for_page=True)
    files = {
        f"{store.FIGURES}/{plot.name}.{kind}": plot.figure
        for found in drawn.values()
        for plot in found
        for kind in ("pdf", "png")
    }
    reserve(store.written(folder), list(files))
    for name, figure in files.items():
        _lay_out_once(figure)
        with replaced(folder / name) as draft:
            style.save(figure, draft)
    sections = [section for part in parts for section in _sections(part, drawn[part])]
    runs = sum(len(cell.runs) for part in parts for cell in part.cells)
    agents = {agent for part in parts for agent in part.agents}
    return write_page(
        folder / "report.html",
        kind="study report",
        title=manifest["name"],
        about=[
            *filter(None, [manifest["description"]]),
            counted(runs, "run"),
            counted(len(agents), "agent"),
        ],
        warnings=warnings,
        headlines=[],
        sections=[*sections, Section("Repeating a run", list(_repeating(parts)))],
        footer=f"Edgelark {manifest['version']} · {_METHOD}",
    )


def _sections(part: StudyPart, figures: Sequence[Plot]) -> Iterator[Section]:
    verdict = _verdict(part)
    if verdict and any(map(part.overspent, part.cells)):
        verdict += " That leaves out the rows that overspent their budgets."
    if verdict and part.shows_choices:
        verdict += " The rows differ in the choices that their agents used, as the tables show."
    about: list[Block] = [*filter(None, [part.description, verdict]), *page_tables.leads(part)]
    about.append(_facts(part))
    if tuned := tables.tuned_values(part):
        caption = "Each is the best of its trials, on seeds that the results do not use."
        about.append(Table(tuned[0], tuned[1:], caption, len(part.keys) + 3, MOST_ROWS))
    yield Section(part.name or "Summary", about)
    found: list[tuple[str, list[Block]]] = [
        ("Means", list(page_tables.means(part))),
        ("Paired differences", list(page_tables.differences(part))),
    ]
    drawn: list[Block] = [*figures]
    if figures and Selection(part, for_page=True).leaves_some_out():
        drawn.insert(
            0, "A large study gets a selection. open_study(folder).figures() has them all."
        )
    # A large part's tables are too long to scroll past.
    found.insert(0 if is_large(part) else len(found), ("Figures", drawn))
    for title, blocks in found:
        if blocks:
            yield Section(f"{part.name}: {title.lower()}" if part.name else title, blocks)


def _verdict(part: StudyPart) -> str:
    """Say which agents are best on the first metric, and whether their lead is significant."""
    variants = list(part.by_variant().values())
    if not (shown := comparison.shown_metrics(part)):
        return ""
    metric = shown[0]
    best = [comparison.best(part, cells, metric) for cells in variants]
    wins = Counter(cell.agent for found in best for cell in found)
    if not wins:
        return ""
    leads = comparison.leads(part)
    clear = [lead.best for lead in leads if lead.is_significant]
    partly = [lead.best for lead in leads if lead.is_significant and not lead.is_over_all]
    text = f"{metrics.title(metric)}: the {'highest' if part.direction(metric) > 0 else 'lowest'}"
    if len(variants) == 1:
        mean = metrics.written(metric, part.get(best[0][0], metric)[0])
        text += f" mean, {mean}, is that of {_listed([*wins])}{' alike' * (len(wins) > 1)}."
        if len(wins) > 1 or len(part.seeds) == 1 or not leads:
            return text
        if clear and not partly:
            return f"{text} Its lead over each other agent is significant."
        return f"{text} Its lead over at least one other agent is not significant."
    counts = [f"{agent} in {count:,}" for agent, count in wins.most_common()]
    counts[0] += f" of {len(variants):,} variants"
    text += f" mean is that of {_listed(counts)}."
    if any(len(found) > 1 for found in best):
        text += " A tie counts for each agent in it."
    if len(part.seeds) > 1:
        text += f" The lead over the runner-up is significant in {_variants(part, clear)}."
        if partly:
            text += f" That over some other agent is not, in {_variants(part, partly)}."
    return text


def _variants(part: StudyPart, cells: Sequence[Cell]) -> str:
    if not cells:
        return "no variant"
    names = cell_names.of_variants(part, cells)
    return f"{counted(len(cells), 'variant')} ({names})" if names else "every variant"


def _facts(part: StudyPart) -> Facts:
    """A folder of an earlier release does not hold its scenario's name, changes or objective."""
    entries = []
    if part.scenario is not None:
        changes = "\n".join(f"{key}: {value}" for key, value in part.changes.items())
        entries += [("Scenario", part.scenario), ("Changes", changes or "none")]
    varied: dict[str, dict[str, None]] = {}
    for cell in part.cells:
        for key, value in cell.settings.items():
            varied.setdefault(key, {})[str(value)] = None
    if varied:
        entries.append(("Varied", "\n".join(f"{k}: {_listed([*v])}" for k, v in varied.items())))
    lacks = {term.key: term.amount for term in TERMS if term.is_gain}
    weights = [f"{w:g} × {lacks.get(name, name)}" for name, w in part.objective.items() if w]
    if weights and not metrics.varies_objective(part.keys):
        entries.append(
            ("Cost", " + ".join(weights) + ", in the first case" * ("case" in part.keys))
        )
    entries.append(("Agents", ", ".join(dict.fromkeys(cell.family for cell in part.cells))))
    entries += [("Baseline", part.baseline)] * (len(part.agents) > 1)
    seeds = part.seeds
    is_range = len(seeds) > 2 and seeds == list(range(seeds[0], seeds[0] + len(seeds)))
    named = f"{seeds[0]} to {seeds[-1]}" if is_range else _listed([*map(str, seeds)])
    if goal := part.precision:
        named += f", aiming at a precision of {100 * goal['share']:g}% in {goal['metric']}"
    return Facts([*entries, ("Seeds", named)])


def _listed(items: Sequence[str]) -> str:
    if len(items) > _MOST_LISTED:
        return f"{', '.join(items[: _MOST_LISTED - 2])}, … {items[-1]} ({len(items):,} in all)"
    return ", ".join(items)


def _repeating(parts: Sequence[StudyPart]) -> Iterator[Block]:
    yield (
        "In the study's folder, each command repeats a run with its trace and report. Put any of "
        "the seeds after --seed. runs.csv has the command of every run."
    )
    rows = [
        [
            ": ".join(filter(None, [part.name, describe(cell)])),
            Command(cell.runs[0].command),
            *(seconds(csv_tables.mean_cpu_s(each)) for each in (cell.results, cell.trainings)),
        ]
        for part in parts
        for cell in part.cells
    ]
    width = 4 if any(cell.trainings for part in parts for cell in part.cells) else 3
    header = ["Agent and variant", "Command", "CPU time of a run", "Of training"][:width]
    yield Table(header, [row[:width] for row in rows], "", 2, MOST_ROWS)
