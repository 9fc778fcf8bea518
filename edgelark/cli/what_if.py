"""Command: what-if."""

from typing import Annotated

import typer

from edgelark.cli.terminal import say
from edgelark.cli.tracing import Run


def what_if(
    folder: Run,
    task: Annotated[int, typer.Option(metavar="N", help="The task whose placement changes.")],
    plans: Annotated[
        list[str] | None,
        typer.Option(
            "--plan",
            help="A target, drop, or parts such as '{target: edge, power: 50 mW}'. May be "
            "repeated. By default, each other target, as each variant.",
        ),
    ] = None,
) -> None:
    """Repeat a run with one task placed otherwise. This runs the scenario's agent."""
    import edgelark
    from edgelark.simcore.inputs.document import parse_value

    given = {
        text: parse_value(text) if text.lstrip().startswith(("{", "[")) else text
        for text in plans or ()
    }
    say(str(edgelark.what_if(folder, task, given or None)))
