"""The runs of the built-in agents that `train` compares a policy with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import inf, isfinite
from statistics import fmean
from typing import Any

from edgelark.agents.catalogue import AGENTS
from edgelark.analysis.study.metrics import signed
from edgelark.loading.drafts import prepare
from edgelark.simcore.errors import InputError, RunError
from edgelark.simcore.scenario.schema import Scenario
from edgelark.studies.worker import Outcome, simulate

# Each takes long to come near what best-batch or optimal-split finds exactly.
_SLOW_SEARCHES = ("gto", "bwoa", "eegwo", "avoa", "dtbo", "exhaustive-search")
_NEAR = 0.2  # of the best figure: an agent so near on the first seed is run on all


def rival_runs(
    scenario: Scenario, named: Mapping[str, Any], seeds: list[int], judged_by: str
) -> dict[str, list[Outcome]]:
    """Return the runs of the `named` agents, the planner and the scenario's own agent, by label.

    Any other built-in agent joins them if it does better than all of these.
    An agent that cannot work here, such as local without a cpu, is left out.
    """
    metric, direction = signed(judged_by)

    def loss(run: Outcome) -> float:
        value = run["figures"].get(metric)
        if value is None or not isfinite(value):
            return inf
        return float(-value if direction > 0 else value)

    listed = {**named, "planner": named.get("planner", "planner")}
    found = {label: _runs(scenario, agent, seeds) for label, agent in listed.items()}
    own, label = _runs(scenario, None, seeds), scenario.agent_label()
    if not found.get(label):
        found[label] = own
    elif [run["figures"] for run in own] != [run["figures"] for run in found[label]]:
        found[f"{label} (the scenario's)"] = own
    found = {k: runs for k, runs in found.items() if runs and (k in named or loss(runs[0]) < inf)}

    def mean_loss(runs: list[Outcome]) -> float:
        return fmean(map(loss, runs))

    seen = [runs[0]["figures"] for runs in found.values()]
    for name in AGENTS:
        if name in found or name in listed or name in _SLOW_SEARCHES:
            continue
        runs = _runs(scenario, name, seeds[:1])
        least = min((loss(theirs[0]) for theirs in found.values()), default=inf)
        # Many act as greedy does where their own method has nothing to decide.
        if runs and runs[0]["figures"] not in seen and loss(runs[0]) <= least + _NEAR * abs(least):
            seen.append(runs[0]["figures"])
            runs += _runs(scenario, name, seeds[1:])
            best = min(map(mean_loss, found.values()), default=inf)
            if len(runs) == len(seeds) and mean_loss(runs) < best:
                found[name] = runs
    return found


def _runs(scenario: Scenario, agent: Any, seeds: Sequence[int]) -> list[Outcome]:
    with suppress(InputError, RunError):
        with_agent = prepare(scenario, agent=agent).checked()
        return [simulate(with_agent, seed, ()) for seed in seeds]
    return []
