"""How runs that differ in one task's placement compare."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from edgelark.analysis.formatting import as_variant, counted, number, quantity, seconds
from edgelark.analysis.run.stored import StoredRun
from edgelark.simcore.objective import TERMS
from edgelark.simcore.showing import Blocks, Grid, Shown
from edgelark.simcore.vocabulary import OVERDUE_SHARE

AS_RUN = "as run"
_WHOSE = ["device", "flow", "turn"]  # numbers shift where a decision moves later arrivals
_MISSES = ("late", "dropped", "overdue")
_OUTCOME = ("target", "status", "reason", "latency_s", "energy_j", "others_j")
_TERMS = {term.column: term for term in TERMS if term.model}
_IF_KEPT = ("variant", *_TERMS)  # columns that only some runs have
_DEVICES_NAMED = 4


class Tried(NamedTuple):
    """A plan's run, and the target and variant that the plan gave the task, if known."""

    label: str
    result: StoredRun
    target: str | None
    variant: str | None = None


class WhatIf(Shown):
    """One task under several plans.

    Attributes:
        task: The task's number.
        outcomes: A row for each plan, the run's own first. It has the task's `target`, `status`,
            `reason`, `latency_s`, `energy_j`, `others_j` and `money`, and any `variant`, `quality`
            and `custom_cost`; the whole run's `cost` and `cost_change`; how many
            other tasks would be `newly_missed`, or `spared` a miss; and the `tasks_change` in
            the number of arrivals. An unfinished task that counts as a miss is `overdue`.
        others: A row for each plan and each other task whose status, latency or energy changes,
            with its `id` in the run, `device`, `flow`, `status_before`, `status`,
            `latency_change_s` and `energy_change_j`.
    """

    def __init__(self, original: Tried, task: int, tried: Iterable[Tried]) -> None:
        self.task = task
        self._summary = original.result.summary
        self._planned = {AS_RUN: original.target and as_variant(original.target, original.variant)}
        before = _tasks(original.result)
        self._count = len(before)
        self._own = before.iloc[task]
        rows, others = [self._row(AS_RUN, original.result, before)], [self._changed(before, before)]
        for label, result, target, variant in tried:
            self._planned[label] = target and as_variant(target, variant)
            after = _tasks(result)
            changed = self._changed(before, after)
            missed, spared = _missed_and_spared(changed)
            counts = {"newly_missed": len(missed), "spared": len(spared)}
            rows.append(self._row(label, result, after) | counts)
            others.append(changed.assign(plan=label))
        self.outcomes = pd.DataFrame(rows).set_index("plan")
        self.others = pd.concat(others, ignore_index=True)

    def _row(self, label: str, result: StoredRun, tasks: pd.DataFrame) -> dict[str, Any]:
        own, cost = tasks.iloc[self.task], result.summary["cost"]
        return {
            "plan": label,
            **{name: own[name] for name in (*_OUTCOME, *_IF_KEPT) if name in own},
            "cost": cost,
            "cost_change": cost - self._summary["cost"],
            "newly_missed": 0,
            "spared": 0,
            "tasks_change": len(tasks) - self._count,
        }

    def _changed(self, before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
        both = before.merge(after, on=_WHOSE, suffixes=("_before", ""))
        found = both[["id_before", "device", "flow", "status_before", "status"]].assign(
            latency_change_s=both["latency_s"] - both["latency_s_before"],
            energy_change_j=both["energy_j"] - both["energy_j_before"],
        )
        differs = (
            (found["status"] != found["status_before"])
            | (found["latency_change_s"].abs() > 1e-8)
            | (found["energy_change_j"].abs() > 1e-6 * both["energy_j"])
        )
        found = found.rename(columns={"id_before": "id"})[
            differs & (both["id_before"] != self.task)
        ]
        return found.assign(plan=AS_RUN)[["plan", *found.columns]]

    def _blocks(self) -> Blocks:
        own = self._own
        title = f"Task {self.task} of {own['device']} arrived at {own['arrival_s']:.6g} s"
        if pd.notna(own["due_s"]):
            title += f", with a deadline of {seconds(own['due_s'] - own['arrival_s'])}"
        is_helped = bool(self.outcomes["others_j"].any())
        kept = [name for name in _TERMS if name in self.outcomes]
        terms = [name for name in kept if _TERMS[name].is_gain or self.outcomes[name].any()]
        header = (
            "Plan",
            "Outcome",
            "Latency",
            "Energy",
            *["Helpers' energy"] * is_helped,
            *(name.replace("_", " ").capitalize() for name in terms),
            "Run's cost",
            "Change",
        )
        rows = [
            (
                self._name(str(plan), row),
                row.status.replace("_", " ") + (f" ({row.reason})" if pd.notna(row.reason) else ""),
                seconds(row.latency_s),
                quantity(row.energy_j, "J"),
                *[quantity(row.others_j, "J")] * is_helped,
                *(number(row[name]) for name in terms),
                number(row.cost),
                "" if plan == AS_RUN else "+" * (row.cost_change > 0) + number(row.cost_change),
            )
            for plan, row in self.outcomes.iterrows()
        ]
        paid = [(plan, text) for plan in self.outcomes.index[1:] if (text := self._who_pays(plan))]
        unpaid = "No other task would be later." if len(rows) > 1 else "It had no other target."
        notes: list[str | Grid] = [Grid(paid) if paid else unpaid]
        if own["arrival_s"] < self._summary["warmup_s"]:
            notes.append("It arrived in the warm-up, so the cost leaves out its delay and miss.")
        return [title, Grid(rows, header, text_columns=2), *notes]

    def _name(self, plan: str, row: Any) -> str:
        first, known = self._planned[plan], row.dropna()
        last = as_variant(known["target"], known.get("variant")) if "target" in known else None
        name = f"{AS_RUN}: {first or last}" if plan == AS_RUN and (first or last) else plan
        return f"{name}, then moved to {last}" if first and last and first != last else name

    def _who_pays(self, plan: str) -> str:
        changed = self.others[self.others["plan"] == plan]
        missed, spared = _missed_and_spared(changed)
        delays_s = changed["latency_change_s"]
        was_finished = changed["status_before"].isin(("on_time", "late"))
        is_open = changed["status"].isin(("unfinished", "overdue"))
        effects = [
            (missed, "would miss"),
            (spared, "would no longer miss"),
            (changed[delays_s > 1e-8], f"would wait up to {seconds(delays_s.max())} longer"),
            (changed[was_finished & is_open], "would not finish within the run"),
        ]
        said = [f"{_whose(tasks)} {words}" for tasks, words in effects if len(tasks)]
        if more := self.outcomes.at[plan, "tasks_change"]:
            said.append(
                f"{counted(abs(more), 'task')} {'more' if more > 0 else 'fewer'} would arrive"
            )
        return "; ".join(said)


def _tasks(result: StoredRun) -> pd.DataFrame:
    names = ["id", "device", "flow", "target", "status", "reason"]
    names += ["arrival_s", "due_s", "latency_s", "energy_j", "others_j"]
    table = result.table("tasks")
    tasks = table.select(names + [n for n in _IF_KEPT if n in table.column_names]).to_pandas()
    end_s = result.summary["duration_s"]
    is_old = end_s - tasks["arrival_s"] > OVERDUE_SHARE * (end_s - result.summary["warmup_s"])
    is_due = (tasks["due_s"] <= end_s) | (tasks["due_s"].isna() & is_old)
    return tasks.assign(
        status=tasks["status"]
        .astype(str)
        .mask(is_due & (tasks["status"] == "unfinished"), "overdue"),
        turn=tasks.groupby(["device", "flow"], observed=True).cumcount(),
    )


def _missed_and_spared(changed: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    was, now = (changed[name].isin(_MISSES) for name in ("status_before", "status"))
    return changed[now & ~was], changed[was & ~now]


def _whose(tasks: pd.DataFrame) -> str:
    names = list(tasks["device"].astype(str).value_counts().index)
    owners = ", ".join(names) if len(names) <= _DEVICES_NAMED else counted(len(names), "device")
    return f"{counted(len(tasks), 'task')} of {owners}"
