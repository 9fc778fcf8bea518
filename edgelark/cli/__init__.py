"""The command line. Each command imports what it needs when it is called."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from edgelark.cli import learning, library, running, studying, tracing, validating, viewing, what_if
from edgelark.cli.terminal import complain, write_any_text
from edgelark.simcore import VERSION
from edgelark.simcore.errors import EdgelarkError, InputError

app = typer.Typer(
    help="Simulate wireless edge computing: energy, age of information and deadlines.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(running.run)
app.command()(running.check)
app.command()(running.report)
app.command()(tracing.trace)
app.command()(viewing.view)
app.command()(tracing.diff)
app.command()(what_if.what_if)
app.command()(learning.train)
app.command()(studying.study)
app.command()(validating.validate)
app.command("list")(library.list_bundled)
app.command()(library.new)
app.command()(library.schema)


def _show_version(asked: bool) -> None:
    if asked:
        from edgelark.simcore.compilation import is_compiled

        print(f"edgelark {VERSION}, with the {'compiled' if is_compiled() else 'plain'} kernel")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_show_version, help="Print the version, and the kind of kernel."
        ),
    ] = False,
) -> None:
    pass


def tune_process() -> None:
    """Settings for a process that only simulates, which a library must not make for its caller."""
    # A run's arrays are small: idle BLAS threads would only spin, and slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # spares a search of all packages
    atexit.register(gc.freeze)  # and this a last collection
    gc.set_threshold(100_000, 3, 3)  # imports make many objects, and little garbage


def main() -> None:
    """Exit 2 for bad input, 1 for a run that had to stop, and 130 after Ctrl-C."""
    tune_process()
    write_any_text()
    try:
        app(prog_name="edgelark")
    except EdgelarkError as error:
        complain(str(error))
        sys.exit(2 if isinstance(error, InputError) else 1)
    except SystemExit as stop:
        if stop.code == 130:
            complain("Interrupted. Nothing that was stored before is lost.")
        raise
