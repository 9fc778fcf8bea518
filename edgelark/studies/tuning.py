"""Optuna's search for an entry's options.

A search stores nothing. Its sampler is seeded and its trials are a study's ordinary runs, so it
goes on after a stop by being played again on the stored results.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from statistics import fmean
from typing import Any

from edgelark.analysis.study.metrics import signed
from edgelark.simcore.errors import RunError
from edgelark.simcore.objective import MOST_BUDGET_EXCESS
from edgelark.studies.cells import TuningPlan
from edgelark.studies.spec import Changes, shown

_AT_ONCE = 4  # trials; fixed, so that results do not depend on the number of workers
_AT_RANDOM = 8  # the first trials


def tuning_seeds(count: int) -> list[int]:
    """Return seeds on which nothing is trained, and no study is judged."""
    from edgelark.agents.learning.learner import episode_seeds

    return list(islice(episode_seeds(0, "tuning"), count))


@dataclass(eq=False)
class Trial:
    """The runner gives it `figures`, one mapping for each tuning seed, or an `error`."""

    plan: TuningPlan
    asked: Any  # Optuna's own
    values: Changes
    figures: list[Mapping[str, Any]] = field(default_factory=list)
    error: str | None = None
    loss: float = math.inf

    def overspent(self) -> bool:
        excesses = [each.get("budget_excess") or 0.0 for each in self.figures]
        return bool(excesses) and fmean(excesses) > MOST_BUDGET_EXCESS

    def rank(self) -> tuple[bool, bool, float]:
        """The least is the best. Overspending would else be an easy way to a low loss."""
        return bool(self.error), self.overspent(), self.loss


class Search:
    def __init__(self, plan: TuningPlan) -> None:
        self.plan, (self.metric, direction) = plan, signed(plan.metric)
        self.sign = -1 if direction > 0 else 1
        self.trials: list[Trial] = []
        self.open: list[Trial] = []
        with _quiet() as optuna:
            kinds, self.space = optuna.distributions, {}
            for name, each in plan.ranges.items():
                if each.choices:
                    self.space[name] = kinds.CategoricalDistribution(range(len(each.choices)))
                elif each.integer:
                    self.space[name] = kinds.IntDistribution(
                        int(each.low), int(each.high), each.log
                    )
                else:
                    self.space[name] = kinds.FloatDistribution(each.low, each.high, each.log)
            sampler = optuna.samplers.TPESampler(
                n_startup_trials=_AT_RANDOM, seed=0, constant_liar=True
            )
            self.study = optuna.create_study(sampler=sampler)
            own = {key: plan.ranges[key].number(value) for key, value in plan.defaults.items()}
            if inside := {key: number for key, number in own.items() if number is not None}:
                self.study.enqueue_trial(inside)

    def ask(self) -> list[Trial]:
        """Return the next trials; none once all are made."""
        ranges, self.open = self.plan.ranges, []
        with _quiet():
            for _ in range(min(_AT_ONCE, self.plan.trials - len(self.trials))):
                asked = self.study.ask(self.space)
                values = {name: each.value(asked.params[name]) for name, each in ranges.items()}
                self.open.append(Trial(self.plan, asked, values))
        self.trials += self.open
        return self.open

    def tell(self) -> None:
        """A trial that failed or overspent counts as the worst, so the search turns away."""
        with _quiet():
            for trial in self.open:
                scores: list[Any] = [each.get(self.metric) for each in trial.figures]
                if None in scores:
                    trial.error = f"{self.metric} is undefined in a run. Choose another metric."
                if not trial.error:
                    trial.loss = self.sign * fmean(scores)
                self.study.tell(trial.asked, math.inf if trial.overspent() else trial.loss)

    def best(self) -> tuple[Changes, dict[str, Any]]:
        """Return the best values, the earliest on a tie, and what the study keeps of them."""
        errors = [trial.error for trial in self.trials if trial.error]
        if len(errors) == len(self.trials):
            raise RunError(f"Every trial of its tuning failed. The first: {errors[0]}")
        best, ranges = min(self.trials, key=Trial.rank), self.plan.ranges
        return best.values, {
            "values": {name: shown(value) for name, value in best.values.items()},
            "at_an_end": [
                n for n, each in ranges.items() if each.is_at_an_end(best.asked.params[n])
            ],
            "metric": self.metric,
            "score": self.sign * best.loss,
            "seeds": self.plan.seeds,
            "trials": len(self.trials),
            "failed": len(errors),
            "error": errors[0] if errors else None,
        }


@contextmanager
def _quiet() -> Iterator[Any]:
    """Yield Optuna without its log of each trial, and leave a user's own setting as it was."""
    import optuna

    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield optuna
    finally:
        optuna.logging.set_verbosity(before)
