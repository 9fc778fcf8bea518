"""Trains a learner, tries it on unseen seeds as it goes, and keeps its best policy."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from numbers import Integral
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np

from edgelark.agents.catalogue import KINDS
from edgelark.agents.learning.learner import Learner, episode_seeds
from edgelark.agents.policy import (
    SETTINGS,
    WEIGHTS,
    Policy,
    Tensors,
    read_json,
    read_tensors,
    write_tensors,
)
from edgelark.simcore.api import InputError, RunError, nearest
from edgelark.simcore.inputs.files import MB, read_bytes
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.storage.folder import replaced_together

CURVE, CHECKPOINT = "curve.json", "checkpoint.safetensors"
_REPORT, _PLOT = "report.html", "learning-curve.png"
# Each save removes the report, which is about the policy before. The settings come last.
POLICY_FILES = (_REPORT, _PLOT, CURVE, CHECKPOINT, WEIGHTS, SETTINGS)
_FOLLOWED = ("cost", "energy.device_j", "deadline_miss_rate")
_PAUSES = 100  # for the progress bar


def refuse_others_files(folder: Path, names: Sequence[str]) -> None:
    """Refuse to go on if one of these files is there, and is no part of a policy."""
    own = _own_files(folder)
    for name in names:
        if name not in own and os.path.lexists(folder / name):
            raise InputError(
                f"{folder / name} is not from an Edgelark policy, and would be lost. "
                "Move it, or choose another folder."
            )


def _own_files(folder: Path) -> set[str]:
    own: set[str] = set()
    with suppress(InputError):
        settings = read_json(folder / SETTINGS)
        if "format" in settings and str(settings.get("kind")) in KINDS:
            own |= {SETTINGS, WEIGHTS, CHECKPOINT}
            # An exported policy has neither a checkpoint nor a curve.
            if (folder / CHECKPOINT).exists() or "steps" in read_json(folder / CURVE):
                own.add(CURVE)
                if b"Edgelark training report" in read_bytes(folder / _REPORT, 100 * MB):
                    own |= {_REPORT, _PLOT}
    return own


def _figure(summary: dict[str, Any], name: str) -> float | None:
    """Return a figure by its dotted name. A custom one that was not recorded is undefined."""
    found: Any = summary
    for key in name.split("."):
        if not isinstance(found, dict) or key not in found:
            if name.startswith("custom."):
                return None
            known = found if isinstance(found, dict) else ()
            raise InputError(f'judged_by is "{name}", which is no figure. {nearest(key, known)}')
        found = found[key]
    if not isinstance(found, int | float | None):
        raise InputError(f'judged_by is "{name}". Name a number, such as latency.mean_s.')
    return found


class Training:
    """`curve` has a column for `steps`, and one for each figure that evaluations follow."""

    def __init__(self, learner: Learner, scenario: Scenario, seed: int) -> None:
        self.learner, self.scenario, self.seed = learner, scenario, seed
        self.curve: dict[str, list[Any]] = {"steps": []}
        self.best: Policy | None = None
        self.steps = 0
        self._state: Tensors = {}

    def resume(self, folder: Path) -> None:
        if not (folder / CHECKPOINT).is_file():
            raise InputError(f"{folder} holds no checkpoint to resume from.")
        self._state = read_tensors(folder / CHECKPOINT)
        steps = self._state.pop("steps", np.empty(0))
        if steps.shape != (1,) or not self._state:
            raise InputError(f"{folder / CHECKPOINT} is damaged. Train again, with --force.")
        self.steps, self.best = int(steps[0]), Policy.load(folder)
        self.best.agent()  # refuses weights that do not fit their settings
        self.learner.resumes(self.best)
        self.curve = read_json(folder / CURVE)
        try:
            table = np.array(list(self.curve.values()), dtype=float)
        except (TypeError, ValueError):
            table = np.empty(0)
        if table.ndim != 2 or not table.size or not {"steps", *_FOLLOWED} <= self.curve.keys():
            raise InputError(f"{folder / CURVE} is damaged. Train again, with --force.")

    def run(
        self, folder: Path | None = None, progress: Callable[[float], None] = lambda share: None
    ) -> Policy:
        """Return the best policy. A folder is updated at each evaluation, and on Ctrl-C."""
        learner = self.learner
        learner.start(self.scenario, self.seed, episode_seeds(self.seed, f"training/{self.steps}"))
        self.trial_scenario = learner.trial_scenario(self.scenario)
        if self._state:
            learner.restore(self._state, self.steps)
        else:
            self._try(None)  # an untrained policy replaces no earlier one
        try:
            while self.steps < learner.steps:
                before = self.steps
                taken: Any = learner.learn(
                    min(before + math.ceil(learner.steps / _PAUSES), learner.steps)
                )
                if not (isinstance(taken, Integral) and int(taken) > before):
                    raise RunError(
                        f"{type(learner).__name__}.learn returned {taken!r} after {before:,} "
                        "steps. It must take more, and return how many it has taken in all."
                    )
                self.steps = int(taken)
                if (
                    self.steps * learner.trials // learner.steps
                    > before * learner.trials // learner.steps
                ):
                    self._try(folder)
                progress(min(self.steps / learner.steps, 1.0))
        except KeyboardInterrupt:
            self._try(folder)
            raise
        judge = learner.judged_by.removeprefix("-")
        if all(value is None for value in self.curve.get(judge, [0.0])):
            raise RunError(
                f"{judge} is undefined in every evaluation, so no policy is known to be the best. "
                "Give the learner another judged_by."
            )
        assert self.best is not None
        return self.best

    def judging_scenario(self, policy: Policy) -> Scenario:
        """Return the evaluations' scenario, made longer if batteries would run down after it.

        It then lasts twice as long as their first charge, in the median, or is the whole scenario.
        """
        cut, whole_s = self.trial_scenario, self.scenario.duration
        if cut.duration >= whole_s:
            return cut
        run = self.learner.stepper(cut, policy.agent(), next(episode_seeds(0, "trials")))
        charges_j = [(each, each.battery_j) for each in run.view.devices if not each.has_grid]
        run.summary()
        lives_s = [cut.duration * j / d.consumed_j for d, j in charges_j if j and d.consumed_j]
        life_s = median([each for each in lives_s if each < whole_s] or [0.0])
        length_s = min(max(float(f"{2 * life_s:.2g}"), cut.duration), whole_s)
        return cut.model_copy(update={"duration": length_s})

    def _try(self, folder: Path | None) -> None:
        learner = self.learner
        policy, judge = learner.policy(), learner.judged_by.removeprefix("-")
        if not isinstance(policy, Policy) or policy.kind not in KINDS:
            raise RunError(
                f"{type(learner).__name__}.policy must return what edgelark.network_policy does."
            )
        if not all(np.isfinite(values).all() for values in policy.tensors.values()):
            raise RunError(
                f"Training has diverged by step {self.steps:,}. Lower the learning rate."
            )
        seeds = islice(episode_seeds(0, "trials"), learner.trial_worlds)
        runs = (learner.stepper(self.trial_scenario, policy.agent(), seed) for seed in seeds)
        summaries = [run.summary() for run in runs]
        row: dict[str, Any] = {"steps": self.steps}
        for name in dict.fromkeys((judge, *_FOLLOWED)):
            values: list[Any] = [_figure(summary, name) for summary in summaries]
            row[name] = None if None in values else fmean(values)
        row |= learner.notes()
        sign, blank = 1 if judge == learner.judged_by else -1, [None] * len(self.curve["steps"])

        def loss(value: float | None) -> float:
            return math.inf if value is None else sign * value

        # An untrained policy is kept only until there is another, unless it starts from a rule.
        pairs = zip(self.curve["steps"], self.curve.get(judge, blank), strict=True)
        rivals = (earlier for steps, earlier in pairs if steps or learner.starts_well)
        is_best = all(loss(row[judge]) <= loss(earlier) for earlier in rivals)
        if self.best is None or is_best or learner.keeps_last:
            self.best = policy
        self.curve = {n: [*self.curve.get(n, blank), row.get(n)] for n in self.curve | row}
        untrained, *trained = map(loss, self.curve[judge])
        facts = {
            "start": learner.starts_from(self.scenario),
            "beat_start": any(each < untrained for each in trained),
        }
        self.best = replace(self.best, settings=self.best.settings | facts)
        if folder:
            self._save(folder)

    def _save(self, folder: Path) -> None:
        assert self.best is not None
        with replaced_together(folder, POLICY_FILES) as staging:
            (staging / CURVE).write_text(json.dumps(self.curve) + "\n", encoding="utf-8")
            if state := self.learner.state():
                write_tensors(staging / CHECKPOINT, state | {"steps": np.array([self.steps])})
            self.best.save(staging)
