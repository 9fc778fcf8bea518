"""Commands: run, check and report."""

from __future__ import annotations

import shlex
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edgelark.cli import options
from edgelark.cli.terminal import Bar, complain, say
from edgelark.simcore.errors import AgentError, InputError
from edgelark.simcore.showing import aligned, as_text

if TYPE_CHECKING:
    from edgelark.simcore.scenario.schema import Scenario

_LOADS_SHOWN = 4  # of one kind of resource


def run(
    scenario: options.ScenarioName,
    out: options.Out = None,
    agent: options.AgentName = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
    no_trace: Annotated[bool, typer.Option("--no-trace", help="Keep no event trace.")] = False,
    no_report: Annotated[bool, typer.Option("--no-report", help="Write no report.")] = False,
    summary_only: Annotated[
        bool, typer.Option("--summary-only", help="Keep no tables, so that memory does not grow.")
    ] = False,
    force: options.Force = False,
    break_at: Annotated[
        str | None,
        typer.Option(metavar="EVENT|TIME", help="Enter pdb just before an event. Writes nothing."),
    ] = None,
) -> None:
    """Run a scenario, print its summary and write a run folder (by default under runs/)."""
    from edgelark import simulation
    from edgelark.analysis.run.summary import summary_blocks
    from edgelark.loading.drafts import prepare

    changes = options.parse_settings(settings)
    loaded = prepare(scenario, changes, options.parse_agent(agent), seed).checked()
    if break_at is not None:
        _replay(loaded, break_at)
        return
    out = out or options.unused_folder(loaded.name)
    try:
        with closing(Bar("Simulating")) as bar:
            result = simulation.run(
                loaded,
                out=out,
                trace=not (no_trace or summary_only),
                report=not no_report,
                summary_only=summary_only,
                force=force,
                _checked=True,
                watcher=bar,
            )
    except AgentError as error:
        words = ["edgelark", "run", scenario, *(f for s in settings or () for f in ("--set", s))]
        words += ["--agent", agent] if agent else []
        words += [] if seed is None else ["--seed", str(seed)]
        words += ["--break-at", str(error.event or f"{error.time_ns}ns")]
        raise AgentError(f"{error}\n\nTo stop just before it:\n  {shlex.join(words)}") from error
    say(as_text(summary_blocks(result.summary)))
    say(f"\nResults: {out}" if no_report or summary_only else f"\nReport: {out / 'report.html'}")


def _replay(scenario: Scenario, where: str) -> None:
    from bdb import BdbQuit

    from edgelark.agents.options import option
    from edgelark.analysis.run.summary import summary_blocks
    from edgelark.debugging.replay import replay
    from edgelark.simcore.kernel.events.clock import to_ns
    from edgelark.simcore.scenario.rules import FIXED_TIME

    with suppress(BdbQuit):
        if (event := where.strip().removeprefix("#")).isdecimal():
            simulation = replay(scenario, int(event))
        else:
            simulation = replay(scenario, None, to_ns(option("--break-at", where, FIXED_TIME)))
        say(as_text(summary_blocks(simulation.run().summary)))


def check(
    scenario: options.ScenarioName,
    agent: options.AgentName = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
) -> None:
    """Validate a scenario. Print it resolved, with each resource's offered load."""
    from edgelark.loading.drafts import prepare
    from edgelark.simcore.inputs.document import dump_yaml
    from edgelark.simulation import make_run

    changes = options.parse_settings(settings)
    loaded = prepare(scenario, changes, options.parse_agent(agent), seed).checked()
    demand = make_run(loaded, keep="summary").demand()
    say(dump_yaml(loaded.plain()))
    kinds = defaultdict(list)
    for each in sorted(demand.loads(), key=lambda load: -load.load):
        kinds[each.case, each.resource].append(each)
    rows = []
    for (case, resource), loads in kinds.items():
        rows += [(resource, each.node, f"{each.load:.3f}", case) for each in loads[:_LOADS_SHOWN]]
        if rest := loads[_LOADS_SHOWN:]:
            spread = f"{rest[-1].load:.3f} to {rest[0].load:.3f}"
            rows.append((resource, f"{len(rest):,} more", spread, case))
    table = aligned([("resource", "node", "offered load", ""), *rows], right=[2])
    # As comments, so that what is printed is still a scenario file.
    say("\n".join(f"# {line}" for line in table.splitlines()) if rows else "# No load is offered.")
    for note in loaded.notes():
        say(f"# {note}")
    say(f"# About {demand.events():,.0f} events.")
    for warning in demand.warnings(every_case=True):
        complain(f"Warning: {warning}")


def report(
    folder: Annotated[Path, typer.Argument(metavar="RUN_OR_STUDY", help="A run or study folder.")],
    age_threshold: Annotated[
        str | None, typer.Option(help="Show the share of time that age is above this: '500 ms'.")
    ] = None,
    trade_offs: Annotated[
        list[str] | None,
        typer.Option(
            "--trade-off", metavar="X,Y", help="Draw a study's metric Y against X. May be repeated."
        ),
    ] = None,
) -> None:
    """Write report.html again from the stored tables."""
    from edgelark.analysis.study import store
    from edgelark.simcore.storage.folder import claimed
    from edgelark.simcore.storage.ownership import require_own_page
    from edgelark.storing.opening import open_run

    if (folder / store.RESULTS).exists():
        from edgelark.analysis.study.result import open_study

        if age_threshold is not None:
            raise InputError("--age-threshold is for a run's report, and this is a study.")
        require_own_page(folder / "report.html")
        with claimed(folder):
            pairs = [[name.strip() for name in pair.split(",")] for pair in trade_offs or ()]
            open_study(folder, trade_offs=pairs).write()
        say(f"Report: {folder / 'report.html'}")
        return
    if trade_offs:
        raise InputError(f"--trade-off is for a study's report, and {folder} is no study.")
    threshold_s = None
    if age_threshold is not None:  # these import the whole scenario schema
        from edgelark.agents.options import option
        from edgelark.simcore.scenario.rules import FIXED_INTERVAL

        threshold_s = option("--age-threshold", age_threshold, FIXED_INTERVAL)
    result = open_run(folder)
    with claimed(folder):
        say(f"Report: {result.report(folder / 'report.html', threshold_s)}")
