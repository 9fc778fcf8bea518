"""Names for sets of a part's cells and variants, which leave none out and are still short."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from edgelark.analysis.study.part import Cell, StudyPart

_Values = tuple[str | float, ...]
_SHORTEST_RANGE = 4


def joined(names: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def of_cells(part: StudyPart, cells: Iterable[Cell]) -> str:
    """Name agents together if the same variants of theirs are meant. All cells need no name."""
    by_agent: dict[str, list[Cell]] = {agent: [] for agent in part.agents}
    for cell in cells:
        by_agent[cell.agent].append(cell)
    by_variants: dict[str, list[str]] = {}
    for agent, own in by_agent.items():
        if own:
            by_variants.setdefault(of_variants(part, own), []).append(agent)
    names = []
    for variants, agents in by_variants.items():
        if 1 < len(agents) == len(part.agents):
            names.append(f"every agent, {variants}" if variants else "")
        elif variants or len(part.agents) > 1:
            names.append(", ".join(filter(None, [joined(agents), variants])))
    return "; ".join(names)


def of_variants(part: StudyPart, cells: Iterable[Cell]) -> str:
    """Name the cells' variants by the keys that set them apart. All variants need no name."""
    steps = [part.steps(keys) for keys in part.dimensions]
    chosen = {
        tuple(tuple(cell.variant[key] for key in keys) for keys in part.dimensions): None
        for cell in cells
    }
    names = (
        ", ".join(
            f"{keys[0]} = {_some(some, every)}"
            for keys, some, every in zip(part.dimensions, block, steps, strict=True)
            if len(some) < len(every)
        )
        for block in _blocks(list(chosen))
    )
    return ", and ".join(names)


def _blocks(variants: list[tuple[_Values, ...]]) -> list[list[list[_Values]]]:
    """Split variants into blocks, each of which is every combination of some steps."""
    used = [list(dict.fromkeys(steps)) for steps in zip(*variants, strict=True)]
    if math.prod(map(len, used)) == len(variants):
        return [used]
    rests: dict[_Values, list[tuple[_Values, ...]]] = {}
    for first, *rest in variants:
        rests.setdefault(first, []).append(tuple(rest))
    alike: dict[tuple[tuple[_Values, ...], ...], list[_Values]] = {}
    for first, others in rests.items():
        alike.setdefault(tuple(others), []).append(first)
    return [[firsts, *block] for rest, firsts in alike.items() for block in _blocks(list(rest))]


def _some(some: list[_Values], every: list[_Values]) -> str:
    """Write steps that follow each other in the study as a range."""
    wanted = set(some)
    # Keys that advance together are named by the first, if its values tell the steps apart.
    width = 1 if len({step[0] for step in every}) == len(every) else None
    ranges: list[list[str]] = [[]]
    for step in every:
        if step in wanted:
            ranges[-1].append(" with ".join(map(str, step[:width])))
        else:
            ranges.append([])
    short = ([f"{r[0]} to {r[-1]}"] if len(r) >= _SHORTEST_RANGE else r for r in ranges)
    return joined([name for names in short for name in names], "or")
