"""Command: validate."""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from edgelark.cli.terminal import Bar, say
from edgelark.simcore.showing import aligned

if TYPE_CHECKING:
    from edgelark.validation.runner import Row

_HEADER = ("case", "figure", "known", "simulated", "interval", "verdict")


def validate(
    scale: Annotated[
        float,
        typer.Option(help="Multiply each run's length. 4 halves the intervals, 0.25 doubles them."),
    ] = 1.0,
) -> None:
    """Compare simulated with known results. Exit 1 if any disagrees."""
    from edgelark.validation import runner
    from edgelark.validation.catalogue import CASES

    with closing(Bar("Validating")) as bar:
        rows = runner.validate(CASES, scale, bar.progress)
    say(aligned([_HEADER, *map(_cells, rows)], right=[2, 3]))
    seeds, level = runner.SEEDS, runner.row_level(len(rows))
    say(
        f"\nEach interval is Student's t at {level:.2%}, over {len(seeds)} independent runs with "
        f"the\nfixed seeds {seeds[0]} to {seeds[-1]}. At that level a correct kernel passes all "
        f"rows together\nfor about {runner.FAMILY_LEVEL:.0%} of seed sets (Bonferroni). "
        "No seed was picked for its result."
    )
    for case in CASES:
        if case.simulator:
            within = " and ".join(f"{figure.tolerance:.0%}" for figure in case.figures)
            say(
                f"\nThe reference for {case.name} is a simulator, {case.simulator}, and not a "
                f"measurement.\nIts rows agree if their means are within {within} of it."
            )
    if failed := sum(not row.agrees for row in rows):
        say(f"\nDisagreeing: {failed} of {len(rows)}. A fault persists at a larger --scale.")
        raise typer.Exit(1)
    say(f"\nAll {len(rows)} agree.")


def _cells(row: Row) -> tuple[str, ...]:
    exact, mean, low, high = (
        "none" if value is None else f"{value:.4f}" for value in (row.exact, *row.simulated[:3])
    )
    verdict = "agrees" if row.agrees else "DISAGREES"
    return row.case, row.figure, exact, mean, f"{low} to {high}", verdict
