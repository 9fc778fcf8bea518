"""The report's section on the work that devices did for each other."""

import numpy as np
import pandas as pd

from edgelark.analysis.drawing.page import Block, Section, Table
from edgelark.analysis.formatting import counted, miss_rate, percent, quantity, seconds
from edgelark.analysis.run.data import NEIGHBOUR, SEVERAL, Mask, RunData

MOST_HELPERS = 5


def neighbour_section(run: RunData) -> Section | None:
    if not run.has_direct_links or not run.measured.any():
        return None
    others_j = run.column("others_j")
    helped = run.measured & (run.placement == NEIGHBOUR)
    total, cycles = int(run.measured.sum()), run.column("cycles")
    text = f"Of {counted(total, 'task')}, {helped.sum():,} ({percent(helped.sum() / total)}) "
    text += "went to one neighbour as a whole"
    if helped.any() and (all_cycles := cycles[run.measured].sum()):
        text += f", with {percent(cycles[helped].sum() / all_cycles)} of all cycles"
    if partly := _partly_helped(run):
        text += f", and {partly:,} more in part"
    spent_j = others_j[run.measured].sum()
    text += f". Hosts and relays spent {quantity(spent_j, 'J')} on the tasks of others"
    if spent_j:
        share = spent_j / (spent_j + run.column("energy_j")[run.measured].sum())
        text += f", which is {percent(share)} of what devices spent on tasks"
    blocks: list[Block] = [f"{text}."]
    if helped.any() or spent_j:
        blocks.append(_by_group(run, helped))
    if helped.any():
        blocks.append(_busiest(run, helped))
    return Section("Neighbours", blocks)


def _partly_helped(run: RunData) -> int:
    """Count the split tasks and graphs that had a device among their targets."""
    rows = np.flatnonzero(run.measured & (run.placement == SEVERAL))
    targets = run.tasks.column("target").take(rows).to_pandas().value_counts()
    devices = set(run.devices["device"])
    return sum(count for names, count in targets.items() if devices & {*str(names).split("+")})


def _miss_rate(run: RunData, tasks: Mask) -> str:
    return miss_rate(int((tasks & run.missed).sum()), int((tasks & run.judged).sum()))


def _by_group(run: RunData, helped: Mask) -> Table:
    energy_j, others_j = run.column("energy_j"), run.column("others_j")
    rows = []
    for code in np.unique(run.group[run.measured]).tolist():
        own = run.measured & (run.group == code)
        latencies_s = run.latency_s[own & helped & run.finished]
        rows.append(
            [
                run.group_names[code],
                percent((own & helped).sum() / own.sum()),
                _miss_rate(run, own & helped),
                seconds(latencies_s.mean() if len(latencies_s) else None),
                quantity(energy_j[own].sum(), "J"),
                quantity(others_j[own].sum(), "J"),
            ]
        )
    header = ["Group", "Tasks on neighbours", "Their miss rate", "Their mean latency"]
    caption = "The energy is what all of the group's tasks took, wherever they ran."
    return Table([*header, "Owners' energy", "Helpers' energy"], rows, caption)


def _busiest(run: RunData, helped: Mask) -> Table:
    names = run.devices["device"].to_numpy()
    tasks = pd.DataFrame(
        {
            "host": names[run.codes("target", list(names))[helped]],
            "tasks": 1,
            "cpu_s": run.column("cpu_s")[helped],
            "others_j": run.column("others_j")[helped],
        }
    )
    hosts = tasks.groupby("host").sum()
    rows = [
        [host, f"{count:,}", seconds(cpu_s), quantity(others_j, "J")]
        for host, count, cpu_s, others_j in hosts.nlargest(MOST_HELPERS, "cpu_s").itertuples()
    ]
    caption = f"Whole tasks went to {counted(len(hosts), 'device')}. Those that computed longest "
    caption += "come first. The energy includes that of any relays on the way."
    return Table(["Helper", "Tasks", "Computing", "Helpers' energy"], rows, caption)
