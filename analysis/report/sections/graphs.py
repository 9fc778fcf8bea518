"""The report's section on task graphs: how long each subtask took, and where it ran."""

import numpy as np
import pandas as pd

from edgelark.analysis.drawing.graph import draw_graph
from edgelark.analysis.drawing.page import Block, Plot, Section, Table
from edgelark.analysis.formatting import counted, percent, seconds
from edgelark.analysis.run.data import RunData
from edgelark.analysis.trace.graphs import Graphs, Shape

MOST_GRAPHS = 6
MOST_ROWS = 25
_TIMES = {
    "time_s": "Mean time",
    "data_s": "Until its data is there",
    "cpu_wait_s": "Waiting for a core",
    "cpu_s": "Computing",
}


def graph_section(run: RunData) -> Section | None:
    if not (graphs := Graphs(run.result)) or graphs.table is None:
        return None
    rows = graphs.table.to_pandas()[run.measured[graphs.task]]
    if rows.empty:
        return None
    hosts = dict.fromkeys(run.devices["device"], "neighbour")
    hosts |= zip(run.stations["station"], run.stations["group"], strict=True)
    rows = rows.assign(
        group=rows["device"].map(graphs.groups),
        place=rows["target"].map({"local": "local", "cloud": "cloud"} | hosts),
        time_s=rows["end_s"] - rows["ready_s"],
        data_s=rows["queued_s"] - rows["ready_s"],
    )
    used = set(rows["place"])
    places = [name for name in dict.fromkeys(["local", *hosts.values(), "cloud"]) if name in used]
    flows = rows.groupby(["group", "flow"], sort=False)
    blocks: list[Block] = [
        "A subtask's time runs from the end of its predecessors to its own. The figures are "
        "over the subtasks that ended, in tasks that arrived after the warm-up."
    ]
    for _, ((group, flow), own) in zip(range(MOST_GRAPHS), flows, strict=False):
        if shape := graphs.shape(int(own["task"].iloc[0])):
            name = group if flow == "default" else f"{group}.{flow}"
            blocks += _blocks(name, shape, own[own["status"] == "done"], places)
    if len(flows) > MOST_GRAPHS:
        blocks.append(f"These are {MOST_GRAPHS} of {len(flows):,} graphs. result.subtasks has all.")
    return Section("Task graphs", blocks)


def _blocks(name: str, shape: Shape, done: pd.DataFrame, places: list[str]) -> list[Block]:
    means = done.groupby("subtask")[[*_TIMES, "critical"]].mean().reindex(shape.names)
    counts = done.groupby(["subtask", "place"]).size().unstack(fill_value=0)
    ran = counts.reindex(index=shape.names, columns=places, fill_value=0).to_numpy(float)
    shares = ran / np.maximum(ran.sum(axis=1, keepdims=True), 1)
    times_s = means["time_s"].to_numpy(float)
    figure, for_phone, key = draw_graph(
        shape.names, shape.levels, shape.edges, times_s, shares, places
    )
    size = f"{counted(len(shape.names), 'subtask')} and {counted(len(shape.edges), 'edge')}"
    shown, caption = list(shape.order), ""
    if len(shown) > MOST_ROWS:
        shown = np.argsort(-np.nan_to_num(times_s), kind="stable")[:10].tolist()
        caption = "The ten subtasks that took longest."
    rows = [
        [
            shape.names[index],
            ", ".join(
                f"{p}\u00a0{percent(s)}" for p, s in zip(places, shares[index], strict=True) if s
            )
            or "never ended",
            *(seconds(means[column].iloc[index]) for column in _TIMES),
            percent(means["critical"].iloc[index]),
        ]
        for index in shown
    ]
    header = ["Subtask", "Where it ran", *_TIMES.values(), "On the critical chain"]
    return [
        Plot(f"graph_{name}", figure, f"The graph of {name}", f"It has {size}. {key}", for_phone),
        Table(header, rows, caption, text_columns=2),
    ]
