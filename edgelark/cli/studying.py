"""Command: study."""

from __future__ import annotations

from contextlib import closing
from typing import Annotated

import typer

from edgelark.cli import options
from edgelark.cli.terminal import Bar, complain, say
from edgelark.simcore.showing import as_text

_ROWS_SHOWN = 40


def study(
    source: Annotated[str, typer.Argument(metavar="STUDY", help="A study file or a bundled name.")],
    out: options.Out = None,
    jobs: Annotated[int | None, typer.Option(help="Local processes. Default: one a core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
    settings: options.Settings = None,
    seeds: Annotated[int | None, typer.Option(help="Use the seeds 1 to this.")] = None,
    parts: Annotated[
        list[str] | None, typer.Option("--part", help="Run only this sub-study. May be repeated.")
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="A quick test, to see that it runs.")
    ] = False,
    no_report: Annotated[bool, typer.Option("--no-report", help="Write the tables only.")] = False,
) -> None:
    """Run or resume a study, and write its tables, figures and report (under studies/)."""
    from edgelark.studies.worker_start import start_fork_server

    if scheduler is None and jobs != 1:
        start_fork_server()  # first, so that its imports go beside those below

    from edgelark.analysis.formatting import counted
    from edgelark.analysis.study.result import part_blocks
    from edgelark.studies.runner import study

    with closing(Bar("Running")) as bar:
        done = study(
            source,
            out,
            jobs=jobs,
            scheduler=scheduler,
            overrides=options.parse_settings(settings),
            seeds=seeds,
            parts=parts or (),
            quick=quick,
            report=not no_report,
            watcher=bar,
        )
    runs = f"{counted(done.size, 'run')}, {done.new_runs:,} of them new"
    say(f"{done.name}: {runs}. Means with 95% intervals:")
    for part in done.parts:
        say("\n" + as_text(list(part_blocks(part, _ROWS_SHOWN))))
    for warning in done.warnings():
        complain(f"Warning: {warning}")
    say(f"\nResults: {done.folder}" if no_report else f"\nReport: {done.folder / 'report.html'}")
