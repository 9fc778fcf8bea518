"""Why a device's age grew as it did."""

from __future__ import annotations

import numpy as np

from edgelark.analysis.formatting import counted, seconds
from edgelark.analysis.trace.explain import why
from edgelark.analysis.trace.index import TraceIndex
from edgelark.analysis.trace.outcomes import TaskTable
from edgelark.analysis.trace.text import listed, moment
from edgelark.simcore.errors import InputError, nearest


def why_age(tasks: TaskTable, trace: TraceIndex | None, device: str) -> str:
    """Explain a device's worst age after the warm-up, over all its flows that track one."""
    if device not in tasks.devices:
        raise InputError(f'There is no device "{device}". {nearest(device, tasks.devices)}')
    tracked = tasks.result.table("flows")["track_age"].to_pylist()
    flows = [n for n, (name, _) in enumerate(tasks.flows) if name == device and tracked[n]]
    if not flows:
        raise InputError(f"{device} has no flow that tracks its age.")
    stays = np.flatnonzero(np.isin(tasks.stays.flow, flows)).tolist()
    peak_s, peak_at_s, fresh_s, task, stay = max(_worst_age(tasks, stay) for stay in stays)
    flow = tasks.stays.flow[stay]
    name = tasks.flows[flow][1]
    whose = device if name == "default" else f"{device} ({name})"
    lines = [f"The age of {whose} peaked at {seconds(peak_s)}, at {moment(peak_at_s)}."]
    if peak_s > (cap_s := float(tasks.max_age_s[flow])):
        lines[0] += f" It counts as its max_age of {seconds(cap_s)}."
    until_s = tasks.arrival_s[task] if task >= 0 else peak_at_s
    since = (tasks.flow == flow) & (tasks.arrival_s > fresh_s)
    between = np.flatnonzero(since & (tasks.arrival_s < until_s)).tolist()
    first_s = float(tasks.arrival_s[between[0]]) if between else until_s
    origin = f"its newest finished task, at {moment(fresh_s)}"
    if fresh_s == tasks.stays.enters_s[stay]:
        origin = f"it entered, at {moment(fresh_s)}" if fresh_s else "the start"
    lines.append(f"After {origin}, no task arrived for {seconds(first_s - fresh_s)}.")
    if between:
        count = counted(len(between), "task")
        lines.append(
            f"Over the next {seconds(until_s - first_s)}, {count} arrived that "
            f"did not finish in time to refresh it: {listed(between)}."
        )
    if task >= 0:
        lines.append(f"Task {task} refreshed it, {seconds(peak_at_s - until_s)} after it arrived.")
    else:
        last = "it left" if peak_at_s < tasks.duration_s else "the run ended"
        lines.append(f"Nothing refreshed it before {last}.")
    # The longer of the two delays is the one worth explaining.
    culprit = (
        between[0] if between and (task < 0 or until_s - first_s > peak_at_s - until_s) else task
    )
    return "\n".join(lines + (["", why(tasks, trace, culprit)] if culprit >= 0 else []))


def _worst_age(tasks: TaskTable, stay: int) -> tuple[float, float, float, int, int]:
    """Return the peak, its time, the arrival that it counts from, the refreshing task, the stay."""
    flow, enters_s, leaves_s = (column[stay] for column in tasks.stays)
    done = np.flatnonzero((tasks.flow == flow) & tasks.has("on_time", "late"))
    done = done[(enters_s <= tasks.arrival_s[done]) & (tasks.arrival_s[done] <= leaves_s)]
    done = done[np.argsort(tasks.end_s[done], kind="stable")]
    fresh_s = np.maximum.accumulate(np.append(enters_s, tasks.arrival_s[done]))
    at_s = np.append(tasks.end_s[done], leaves_s)
    counts = np.append(tasks.arrival_s[done] > fresh_s[:-1], True) & (at_s > tasks.warmup_s)
    ages_s = np.where(counts, at_s - fresh_s, -1.0)
    worst = int(ages_s.argmax())
    task = int(done[worst]) if worst < len(done) else -1
    return (
        float(ages_s[worst]),
        float(at_s[worst]),
        float(fresh_s[worst]),
        task,
        stay,
    )
