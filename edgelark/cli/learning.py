"""Command: train."""

from __future__ import annotations

import shlex
from contextlib import closing
from inspect import signature
from typing import Annotated

import typer

from edgelark.cli import options
from edgelark.cli.terminal import Bar, say
from edgelark.simcore.errors import InputError
from edgelark.simcore.showing import aligned

_INSTEAD = {"scenario": "the first argument", "overrides": "--set", "watcher": "Python for it"}
_BARS = "▁▂▃▄▅▆▇█"


def train(
    scenario: options.ScenarioName,
    algo: Annotated[
        str,
        typer.Option(
            help="ppo, a2c, dqn, ddpg, td3, sac, one from `edgelark list`, or file.py:Class."
        ),
    ] = "ppo",
    steps: Annotated[int | None, typer.Option(help="The budget. Default: the algorithm's.")] = None,
    out: options.Out = None,
    seed: Annotated[int, typer.Option(help="The training seed.")] = 1,
    settings: options.Settings = None,
    hyperparameters: Annotated[
        list[str] | None,
        typer.Option("--option", "-o", metavar="KEY=VALUE", help="Such as learning_rate=3e-4."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Resume from --out's checkpoint.")
    ] = False,
    force: options.Force = False,
) -> None:
    """Train a policy (by default under policies/), and compare it with built-in agents."""
    from edgelark import training
    from edgelark.analysis.formatting import number

    given = options.parse_settings(hyperparameters, "--option")
    for name in given.keys() & (signature(training.train).parameters.keys() - {"options"}):
        flag = _INSTEAD.get(name, f"--{name}")
        raise InputError(f"--option {name}: that is no hyperparameter. Use {flag}.")
    with closing(Bar("Training")) as bar:
        done = training.train(
            scenario,
            algo,
            steps,
            out,
            seed=seed,
            overrides=options.parse_settings(settings),
            resume=resume,
            force=force,
            watcher=bar,
            **given,
        )
    name, trials = list(done.curve.items())[1]
    values = [value for value in trials if value is not None]
    low, spread = min(values), max(values) - min(values) or 1
    line = "".join(_BARS[round(7 * (value - low) / spread)] for value in values)
    say(f"{name} during training: {number(values[0])} {line} {number(values[-1])}\n")
    say(f"{done.method}\n\n{aligned(done.table, range(done.text_columns, len(done.table[0])))}")
    if done.verdict:
        say(f"\n{done.verdict}")
    say(f"\nReport: {done.folder / 'report.html'}")
    say(f"Use it with: --agent {shlex.quote(done.folder.as_posix())}")
