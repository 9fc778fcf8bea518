"""Training into a policy folder, with a learning curve and a comparison on unseen seeds.

The comparison has the learner's rivals, the planner and the scenario's own agent. Every other
built-in agent that applies is tried with its defaults on the first seed, and on all if it comes
within 20% of the best there. It gets a row if it beats the others. The metaheuristics and
`exhaustive-search` are not tried.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgelark.agents.learning.learner import Learner, make_learner, with_start
from edgelark.agents.learning.training import POLICY_FILES, Training, refuse_others_files
from edgelark.loading.drafts import Source, load, prepare
from edgelark.simcore.errors import InputError
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.workspace import Workspace, current_roots
from edgelark.simcore.storage.folder import claimed, file_name
from edgelark.simulation import Watcher
from edgelark.studies.rivals import rival_runs
from edgelark.studies.worker import simulate
from edgelark.user_code.stepper import FreshStepper

_SEEDS, _SEEDS_IF_LONG = 10, 5  # of the final table
_KEPT = "Any policy there is whole, as it was last saved. --resume continues from its checkpoint."


@dataclass
class Trained:
    """The outcome of `train`.

    Attributes:
        folder: The policy folder, which can be given as an agent.
        steps: The steps that it has taken in all.
        curve: The columns of the learning curve, by name.
        table: The comparison with its rivals, as rows of text.
        method: How that comparison was made, in words.
        verdict: How it does against the best of its rivals, in words.
        text_columns: How many of the table's first columns hold text.
    """

    folder: Path
    steps: int
    curve: dict[str, list[Any]]
    table: list[list[str]]
    method: str
    verdict: str
    text_columns: int = 1


def train(
    scenario: Source,
    algo: Any = "ppo",
    steps: int | None = None,
    out: str | Path | None = None,
    *,
    seed: int = 1,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    force: bool = False,
    watcher: Watcher | None = None,
    **options: Any,
) -> Trained:
    """Train a learner, and keep its best policy.

    Args:
        scenario: Anything that `load` takes.
        algo: A built-in's name, "file.py:Class", "module:Class" or a subclass of `Learner`.
        steps: The budget in environment steps; by default, the learner's.
        out: The policy folder; by default, policies/NAME-ALGO.
        seed: The training seed.
        overrides: Dotted scenario keys, each with its new value.
        resume: Continue the training in `out`, until `steps` in all.
        force: Replace an earlier policy in `out`.
        **options: The learner's hyperparameters. Those of stable-baselines3 also take `observe`,
            `act` and `reward` with their spaces, as the environments do or as "file.py:name".
    """
    from edgelark.analysis.study import tables, training_report

    loaded = load(scenario, overrides, seed=seed)
    learner = _fresh_learner(algo, options | {"steps": steps})
    algo = Plugin.parse(algo).label
    if not resume:
        learner.check(loaded)
    folder = Path(out or Path("policies", file_name(f"{loaded.name}-{algo}")))
    training, start_s = Training(learner, loaded, seed), time.process_time()
    with claimed(folder, _KEPT):
        if resume:
            training.resume(folder)
            learner.check(loaded)  # only now does it have the stored policy's options
        elif any((folder / name).exists() for name in ("summary.json", "results.jsonl")):
            raise InputError(f"{folder} holds a run or a study. Choose another --out.")
        refuse_others_files(folder, POLICY_FILES)
        if not (resume or force) and any((folder / name).exists() for name in POLICY_FILES):
            raise InputError(
                f"{folder} already holds results. Choose another --out, add --resume to continue "
                "its training, or add --force to replace Edgelark's files there."
            )
        try:
            policy = training.run(folder, watcher.progress if watcher else lambda share: None)
        except KeyboardInterrupt:
            if watcher and training.best:
                watcher.warn(f"{folder} has the best policy so far. Add --resume to continue.")
            raise
        result = {"key": "", "curve": training.curve, "cpu_s": time.process_time() - start_s}
        start = learner.starts_from(loaded)
        label = with_start(start, algo)
        tried = training.judging_scenario(policy)
        is_long = training.trial_scenario.duration < loaded.duration
        seeds = list(range(1, 1 + (_SEEDS_IF_LONG if is_long else _SEEDS)))
        with_policy = prepare(tried, agent=str(folder.resolve())).checked()
        rivals = rival_runs(tried, learner.rivals, seeds, learner.judged_by)
        runs = {label: [simulate(with_policy, each, ()) for each in seeds]}
        runs |= {name: theirs for name, theirs in rivals.items() if name != label}
        part = training_report.as_part(runs, seeds, result, learner.judged_by)
        method = f"{training.steps:,} steps. "
        method += training_report.method(runs, seeds[-1], tried.duration)
        verdict = training_report.verdict(part, learner.judged_by)
        if not policy.settings.get("beat_start", True):
            verdict += f" Training never beat its start, the {start or 'untrained policy'}."
        about = f"{method} {verdict}".strip()
        table = training_report.write(folder, f"{label} on {loaded.name}", about, part)
    labels = tables.label_columns(part)
    return Trained(folder, training.steps, training.curve, table, method, verdict.strip(), labels)


def _fresh_learner(algo: Any, options: Mapping[str, Any]) -> Learner:
    """A file that it is named by is run anew, so that no training inherits another's state."""
    with Workspace(current_roots()).entered() if ".py:" in str(algo) else nullcontext():
        return make_learner(algo, options, FreshStepper)
