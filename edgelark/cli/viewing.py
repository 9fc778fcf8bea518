"""Command: view."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated

import typer

from edgelark.cli.terminal import say
from edgelark.cli.tracing import Run


def view(
    folder: Run,
    task: Annotated[int | None, typer.Option(help="The task that the page opens on.")] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, show_default=False, help="By default, a free one.")
    ] = 0,
    no_open: Annotated[
        bool, typer.Option("--no-open", help="Print the address, and open no browser.")
    ] = False,
) -> None:
    """Watch a whole run in the browser: its map, its timeline, and why for any task."""
    import threading
    import webbrowser

    from edgelark.analysis.trace.viewer import Viewer
    from edgelark.storing.opening import open_run

    with Viewer(open_run(folder).trace, port, task) as viewer, suppress(KeyboardInterrupt):
        say(f"The run is at {viewer.url}\nOnly this machine can open it. Ctrl-C stops.")
        if not no_open:  # with some browsers, the call lasts until they are closed
            threading.Thread(target=webbrowser.open, args=[viewer.url], daemon=True).start()
        viewer.serve_forever()
