"""Commands: trace and diff."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from edgelark.cli.terminal import complain, say
from edgelark.simcore.errors import InputError
from edgelark.simcore.showing import aligned

if TYPE_CHECKING:
    from edgelark.analysis.trace.debugger import Debugger

Run = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
_REPEATED = ("next", "n", "back", "b", "continue", "c", "reverse", "r")  # by an empty line


def trace(
    folder: Run,
    commands: Annotated[
        list[str] | None,
        typer.Option("-c", "--command", help="Run a debugger command and exit. May be repeated."),
    ] = None,
    html: Annotated[Path | None, typer.Option(help="Write a timeline as one page.")] = None,
    perfetto: Annotated[Path | None, typer.Option(help="Write Chrome trace JSON.")] = None,
    gif: Annotated[Path | None, typer.Option(help="Write an animation of the map.")] = None,
    start: Annotated[
        str | None, typer.Option("--from", help="The export's start, such as '2 s'.")
    ] = None,
    stop: Annotated[str | None, typer.Option("--to", help="The export's end.")] = None,
    task: Annotated[int | None, typer.Option(help="The task that the export opens on.")] = None,
) -> None:
    """Step through a run's trace, forwards and back, and ask why a deadline was missed."""
    from edgelark.analysis.trace.debugger import Debugger
    from edgelark.storing.opening import open_run

    if (start or stop or task is not None) and not (html or perfetto or gif):
        raise InputError(
            "--task, --from and --to choose a window for --html, --perfetto or --gif. Add one."
        )
    debugger = Debugger(open_run(folder).trace)
    if html or perfetto or gif:
        _export(debugger, html, perfetto, gif, task, start, stop)
        if not commands:
            return
    failed = False
    for line in commands or _typed_lines(debugger):
        if commands and len(commands) > 1:
            say(f"(trace) {line}")
        try:
            if answer := debugger.execute(line):
                say(answer)
        except InputError as error:
            complain(str(error))
            failed = True
        if debugger.done:
            break
    if failed and commands:
        raise typer.Exit(2)


def _export(
    debugger: Debugger,
    html: Path | None,
    perfetto: Path | None,
    gif: Path | None,
    task: int | None,
    *window: str | None,
) -> None:
    from edgelark.analysis.trace.conditions import quantity
    from edgelark.analysis.trace.perfetto import write_perfetto
    from edgelark.analysis.trace.timeline import write_timeline
    from edgelark.simcore.inputs.units import TIME
    from edgelark.storing.run_folder import RUN_FILES

    start_s, end_s = (
        quantity(text, TIME, "The window") if text is not None else None for text in window
    )
    for path, write in (html, write_timeline), (perfetto, write_perfetto), (gif, _write_gif):
        if path and path.name in RUN_FILES and (path.parent / "summary.json").exists():
            raise InputError(f"{path} is one of a run's own files. Choose another name.")
        if path:
            say(write(debugger.trace, path, start_s, end_s, task))


def _write_gif(*args: Any) -> str:
    from edgelark.analysis.trace.animation import write_animation  # only it needs pandas

    return write_animation(*args)


def _typed_lines(debugger: Debugger) -> Iterator[str]:
    if not sys.stdin.isatty():
        yield from sys.stdin
        return
    from prompt_toolkit import PromptSession
    from prompt_toolkit.completion import Completer, Completion

    class Words(Completer):
        def get_completions(self, document: Any, complete_event: Any) -> Iterator[Completion]:
            typed = document.text_before_cursor
            for word in debugger.completions(typed):
                yield Completion(word, -len(typed.split(" ")[-1]))

    trace = debugger.trace
    say(f"{len(trace):,} events, {len(trace.tasks):,} tasks. Try `misses`, `why TASK` or `help`.")
    session: PromptSession[str] = PromptSession(completer=Words(), complete_while_typing=False)
    last = ""
    while True:
        try:
            line = session.prompt(f"#{debugger.position}> ").strip() or last
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        last = line if line.partition(" ")[0] in _REPEATED else ""
        yield line


def diff(first: Run, second: Run) -> None:
    """Show the first event at which two runs diverge, and how their metrics differ (exit 1)."""
    from edgelark.analysis.trace.compare import changes, divergence, draws_note
    from edgelark.storing.opening import open_run

    results = open_run(first), open_run(second)
    say(f"A: {first}\nB: {second}\n")
    if note := draws_note(*results):
        say(f"{note}\n")
    lines = divergence(*results)
    say("\n".join(lines) or "The runs do not diverge.")
    figures = changes(*(result.summary for result in results))
    figures = [row for row in figures if not row[0].startswith(("groups.", "flows.", "warnings"))]
    if figures:
        rows = [(name, _shown(a), _shown(b), _change(name, a, b)) for name, a, b in figures]
        say("\n" + aligned([("", "A", "B", "change"), *rows], right=[1, 2, 3]))
    if lines:
        raise typer.Exit(1)


def _shown(value: object) -> str:
    return "–" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def _change(name: str, first: object, second: object) -> str:
    if (
        name not in ("seed", "format")
        and isinstance(first, int | float)
        and isinstance(second, int | float)
    ):
        return f"{second / first - 1:+.1%}" if first else ""
    return ""
