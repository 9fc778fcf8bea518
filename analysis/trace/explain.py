"""Why a task ended as it did."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from edgelark.analysis.formatting import counted, number, percent, quantity, seconds
from edgelark.analysis.run.wording import REASON_WORDS, STAGE_WORDS, whole_backhaul
from edgelark.analysis.trace.backhaul import divided_s
from edgelark.analysis.trace.cell import cause_lines
from edgelark.analysis.trace.chains import CriticalChain
from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.delays import delay_lines
from edgelark.analysis.trace.index import TraceIndex
from edgelark.analysis.trace.links import range_lines
from edgelark.analysis.trace.mishaps import downtime_lines
from edgelark.analysis.trace.outcomes import TaskTable
from edgelark.analysis.trace.rebuild import RUNNING, OpenParts, serving
from edgelark.analysis.trace.text import (
    estimate,
    estimate_with_cost,
    listed,
    moment,
    placement,
    variant,
)
from edgelark.simcore.objective import TERMS, weights_of
from edgelark.simcore.storage.events import Event
from edgelark.simcore.vocabulary import STAGES

_MOST_ESTIMATES = 6
_MOST_DECISIONS = 40  # events of a task, beside its estimates
_MOST_COMPARED = 400
_ROUNDING_S = 1e-8


def why(tasks: TaskTable, trace: TraceIndex | None, task: int) -> str:
    """Explain a task in a few lines. Without a trace, only its outcome and stages are known."""
    row = tasks.row(task)
    lines = [outcome(row, tasks.duration_s)]
    if shape := tasks.graphs.shape(task):
        end_s = tasks.duration_s if row["end_s"] is None else row["end_s"]
        chain = CriticalChain(shape, tasks.graphs.rows(task), end_s)
        lines += _graph_lines(tasks, trace, row, chain)
    elif trace is None:
        lines += _stages(tasks, None, row)
    else:
        events = trace.of_task(task)
        decisions = _decisions(trace, events)
        lines += [*_decision(trace, row, int(events[0]), decisions), *_choices(decisions)]
        lines += _stages(tasks, trace, row)
        lines += [*delay_lines(trace, events), *cause_lines(trace, row, events)]
    return "\n".join([*lines, *downtime_lines(tasks, trace, row), *_terms(row)])


def misses(trace: TraceIndex, most: int) -> str:
    """Count the misses, and give the outcomes of the worst, with who was out of range."""
    tasks = trace.tasks
    missed = tasks.misses()
    lines = [f"{counted(len(missed), 'task')} missed."]
    if undated := int(np.isnan(tasks.due_s[missed]).sum()):
        lines.append(f"That counts {counted(undated, 'dropped task')} with no deadline.")
    for task in missed[:most].tolist():
        lines.append(outcome(tasks.row(task), tasks.duration_s))
        lines += [f"  {line}" for line in range_lines(trace, trace.of_task(task))]
    return "\n".join(lines)


def _decisions(trace: TraceIndex, events: Ints) -> list[Event]:
    choices = events[trace.is_kind(("hold", "variant", "place", "effect"), events)]
    estimates = events[trace.is_kind(["estimate"], events)]
    return trace.events([*choices[:_MOST_DECISIONS], *estimates[:_MOST_COMPARED]])


def _graph_lines(
    tasks: TaskTable, trace: TraceIndex | None, row: dict[str, Any], chain: CriticalChain
) -> Iterator[str]:
    told = [chain.placement(), *_stages(tasks, trace, row), *chain.lines()]
    if trace is None:
        yield from told
        return
    events = trace.of_task(row["id"])
    decisions = _decisions(trace, events)
    # Later estimates are of single subtasks, and would read as the whole graph's.
    placed = next((each.event for each in decisions if each.kind == "place"), len(trace))
    decisions = [each for each in decisions if each.kind != "estimate" or each.event < placed]
    yield from _decision(trace, row, int(events[0]), decisions)
    if len(recalls := events[trace.is_kind(["recall"], events)]):
        yield f"It was called back at {listed([*map(moment, trace.time_s[recalls])], 3)}."
    yield from _effect(decisions)
    yield from told
    yield from delay_lines(trace, events, set(chain.parts()))
    yield from cause_lines(trace, row, events)


def outcome(row: dict[str, Any], duration_s: float) -> str:
    flow = "" if row["flow"] == "default" else f" ({row['flow']})"
    who = f"Task {row['id']} of {row['device']}{flow} arrived at {moment(row['arrival_s'])}"
    allowed = (
        "no deadline"
        if row["due_s"] is None
        else f"{seconds(row['due_s'] - row['arrival_s'])} to finish"
    )
    took = seconds((duration_s if row["end_s"] is None else row["end_s"]) - row["arrival_s"])
    if row["status"] == "late":
        return (
            f"{who} with {allowed}, and took {took}: {seconds(row['end_s'] - row['due_s'])} late."
        )
    if row["status"] == "dropped":
        cause = REASON_WORDS[row["reason"]].phrase
        return f"{who} with {allowed}, and was dropped {cause} after {took}."
    if row["status"] == "unfinished":
        return f"{who} with {allowed}, and was still open when the run ended {took} later."
    return f"{who} with {allowed}, and took {took}: on time."


def _decision(
    trace: TraceIndex, row: dict[str, Any], arrival: int, events: list[Event]
) -> Iterator[str]:
    places = [event for event in events if event.kind == "place"]
    device = row["device"]
    queues = {(device, "cpu"): "its cpu", (device, "uplink"): "its uplink"}
    code = trace.tasks.devices.get(device)  # None for a station's own task
    first = None if code is None else trace.tasks.stations[code]
    station = serving(trace, arrival).get(device, first)
    if trace.result.has_limited_reach and station not in {event.target for event in events}:
        station = None  # it may have been out of reach
    servers = [station, *(event.target for event in places)]
    queues |= {(name, "cpu"): name for name in servers if name and name != "local"}
    parts = OpenParts(trace, arrival)
    present = parts.of_kind(*RUNNING, "wait")
    seen = []
    for (node, resource), name in queues.items():
        there = trace.node[present] == trace.nodes.get(node, -2)
        if count := int((there & (trace.queue[present] == trace.resources[resource])).sum()):
            seen.append(f"{counted(count, 'part')} at {name}")
    whose = "its own or its server's" if any(node != device for node, _ in queues) else "its own"
    seen = seen or [f"no work in {whose} queues"]
    if code is not None and (capacity_j := trace.tasks.capacity_j[code]) > 0:
        level_j = trace.batteries.level_of(device, arrival, row["arrival_s"])
        share = percent(round(level_j / capacity_j, 4))
        seen.append(
            f"the battery at {share if np.isfinite(capacity_j) else quantity(level_j, 'J')}"
        )
    yield f"The agent saw {', '.join(seen)} (asked at event #{arrival + 1})."
    if estimates := [event for event in events if event.kind == "estimate"]:
        # The cheapest, since the chosen plan is most likely among them.
        by_cost = sorted(estimates, key=lambda event: event.numbers.get("value", np.inf))
        # Delay and energy alone do not explain a choice that weighs quality or money.
        words = estimate_with_cost if _weighs_terms(trace) else estimate
        told = [words(event) for event in estimates if event in by_cost[:_MOST_ESTIMATES]]
        left = len(estimates) - len(told)
        yield f"It estimated: {'; '.join(told)}{f'; and {left} more' if left else ''}."
    if any(event.kind == "hold" for event in events):
        yield (
            f"It held the task until {moment(places[0].time_s)}." if places else "It held the task."
        )


def _choices(events: list[Event]) -> Iterator[str]:
    places = [event for event in events if event.kind == "place"]
    firsts = [index for index, event in enumerate(places) if event.part == 0]
    for start, stop in list(zip(firsts, [*firsts[1:], len(places)], strict=False))[:4]:
        when = f"At {moment(places[start].time_s)} it started again:" if start else "It chose"
        # A plan's variant is the event before its first part.
        chosen = [
            each
            for each in events
            if (each.kind, each.event + 1) == ("variant", places[start].event)
        ]
        way = f", as {variant(chosen[0])}" if chosen else ""
        yield f"{when} {listed([placement(event) for event in places[start:stop]])}{way}."
    yield from _effect(events)


def _effect(events: list[Event]) -> Iterator[str]:
    if effects := [event for event in events if event.kind == "effect"]:
        yield f"The plan took effect at {moment(effects[0].time_s)}, after the decision delay."


def _weighs_terms(trace: TraceIndex) -> bool:
    weights = weights_of(trace.result.scenario.get("objective") or {})
    return any(term.model and term.key in weights for term in TERMS)


def _terms(row: dict[str, Any]) -> Iterator[str]:
    """Tell a task's own values of the cost's terms, but for costs of 0."""
    values = [(term, row.get(term.column)) for term in TERMS if term.model]
    said = [
        f"{term.column.replace('_', ' ')} {number(value)}"
        for term, value in values
        if value is not None and (value or term.is_gain)
    ]
    if said:
        yield f"In the end: {', '.join(said)}."


def _stages(tasks: TaskTable, trace: TraceIndex | None, row: dict[str, Any]) -> Iterator[str]:
    allowed_s = row["due_s"] - row["arrival_s"] if row["due_s"] is not None else 0.0
    times_s = {stage: {STAGE_WORDS[stage].phrase: row[stage]} for stage in STAGES}
    uses_s: dict[str, float] = {}
    if row["backhaul_s"] and (whole := whole_backhaul(tasks.result)) != STAGE_WORDS["backhaul_s"]:
        uses_s = divided_s(trace, trace.of_task(row["id"])) if trace else {}
        # The stages are those of one part, and the uses those of all.
        if abs(sum(uses_s.values()) - row["backhaul_s"]) < _ROUNDING_S:
            times_s["backhaul_s"], uses_s = uses_s, {}
        else:
            times_s["backhaul_s"] = {whole.phrase: row["backhaul_s"]}
    spent = [
        f"{seconds(time_s)} {phrase}" + (f" ({percent(time_s / allowed_s)})" if allowed_s else "")
        for each in times_s.values()
        for phrase, time_s in each.items()
        if time_s
    ]
    if spent:
        yield f"Time{' (and share of the deadline)' if allowed_s else ''}: {', '.join(spent)}."
    if told := [f"{seconds(time_s)} {phrase}" for phrase, time_s in uses_s.items()]:
        yield f"Its parts together spent {', '.join(told)}."
