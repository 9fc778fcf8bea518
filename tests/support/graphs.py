"""Random scenarios whose tasks are graphs, an agent that places them at random, and checks."""

import copy
import math
from collections import Counter, defaultdict

import numpy as np
from hypothesis import strategies as st

from edgelark import Drop, Hold, Place, Schedule, Submit
from support.chaos import Chaos
from support.scenarios import CHAOS, among, keys, scenarios, varied

BITS = varied("20 kbit", "100 kbit") | st.just(0)
NODES = keys(
    {"cycles": varied(2e7, 1e8) | st.just(0)},
    input=BITS,
    output=BITS,
    cycles_on={"s": 5e7, "cloud": {"uniform": [1e7, 9e7]}},
)


@st.composite
def graphs(draw):
    nodes = []
    for index in range(draw(st.integers(1, 6))):
        node = draw(NODES) | draw(among({}, {}, {}, {"at": "local"}, {"at": "cloud"}))
        parents = [parent for parent in range(index) if draw(st.booleans())]
        if parents:
            node["after"] = {f"t{parent}": draw(BITS) for parent in parents}
        nodes.append((f"t{index}", node))
    return dict(draw(st.permutations(nodes)))


class GraphChaos(Chaos):
    """Places graphs whole, by name, in order or one by one; also holds, restarts and drops them."""

    def on_task(self, task, view):
        if task.is_graph and self.chance(0.4):
            return {k: part for k, part in self.mapping(task, view).items() if self.chance(0.3)}
        return Hold() if self.chance(0.1) else self.plan(task, view)

    def on_ready(self, subtask, view):
        assert subtask.state == "ready"
        assert all(each.state == "done" for each in subtask.predecessors)
        assert min(view.estimates(subtask)).delay_s >= 0
        return Drop(subtask.task) if self.chance(0.02) else self.place(subtask, view)

    def place(self, subtask, view):
        target = self.pick(view.targets(subtask))
        return self.part(subtask.task, 1.0, view, target)

    def mapping(self, task, view):
        return {name: self.place(each, view) for name, each in task.subtasks.items()}

    def plan(self, task, view):
        if not task.is_graph:
            return super().plan(task, view)
        plan, order = self.mapping(task, view), task.order
        if self.chance(0.3):
            plan = Schedule(plan, dict(zip(order[2:], order, strict=False)))
        elif self.chance(0.3):
            plan = view.cheapest(task)
        assert view.estimate(task, plan).delay_s >= 0
        return plan

    def commands(self, view, submit):
        commands = []
        for task in view.tasks[:12]:
            if self.chance(0.03):
                commands.append(Drop(task))
            elif task in view.held or self.chance(0.05):
                commands.append(Place(task, self.plan(task, view)))
        for device in view.devices:
            if self.chance(0.2):
                commands.append(self.setting(device))
            if device.flows and self.chance(submit):
                commands.append(Submit(device, "default"))
        return commands


@st.composite
def graph_scenarios(draw, agents=(GraphChaos,)):
    """The first flow of each group is a graph."""
    scenario = copy.deepcopy(draw(scenarios(CHAOS)))
    scenario["agent"] = draw(among(*agents))
    if isinstance(scenario["agent"], str):
        scenario["radio"].pop("scheduler", None)
        for node in (scenario["cloud"], scenario["stations"]["s"].get("server", {})):
            node.pop("scheduler", None)
    scenario["stations"]["s"].setdefault("server", {"frequency": "2 GHz"})
    for group in scenario["devices"].values():
        group.pop("agent", None)
        flow = group["tasks"][0]
        for key in ("size", "cycles", "cycles_per_bit", "download"):
            flow.pop(key, None)
        if flow["arrivals"]["model"] == "file":
            flow["arrivals"] = {"model": "poisson", "rate": "4 /s"}
        flow["result"] = {"to": flow.get("result", {}).get("to", "device")}
        flow["subtasks"] = draw(graphs())
    return scenario


def check_subtasks(scenario, result):
    """No subtask starts before its data or runs twice, and the chain's times are the task's."""
    tasks = {row["id"]: row for row in result.tasks.to_dict("records")}
    events = _by_task(result.trace.table().select(["task", "part", "kind", "resource"]).to_pylist())
    for task, rows in _by_task(result.subtasks.to_dict("records")).items():
        row, end_s = tasks[task], {own["subtask"]: own["end_s"] for own in rows}
        graph = scenario["devices"][row["device"].rpartition("-")[0]]["tasks"][0]["subtasks"]
        assert [own["subtask"] for own in rows] == list(graph)
        if row["status"] in ("on_time", "late"):
            assert all(own["status"] == "done" and own["end_s"] <= row["end_s"] for own in rows)
        for own in (own for own in rows if not math.isnan(own["queued_s"])):
            assert not own["start_s"] < own["queued_s"]
            for parent in graph[own["subtask"]].get("after", ()):
                assert end_s[parent] <= own["ready_s"] <= own["queued_s"]
        for stage in ("cpu_s", "cpu_wait_s"):
            assert abs(np.nansum([o[stage] for o in rows if o["critical"]]) - row[stage]) < 1e-9
        _check_events(graph, events[task])


def _by_task(rows):
    found = defaultdict(list)
    for row in rows:
        found[row["task"]].append(row)
    return found


def _check_events(graph, events):
    names, size = list(graph), len(graph)
    consumers = dict(zip(range(size, 2 * size), range(size), strict=True))
    edges = [index for index, name in enumerate(names) for _ in graph[name].get("after", ())]
    consumers |= dict(enumerate(edges, 3 * size))
    queued, finished = set(), Counter()
    for event in events:
        part = event["part"]
        if event["kind"] == "recall":
            queued, finished = set(), Counter()
        elif event["resource"] == "cpu":
            assert not finished[part], "it runs again"
            queued.add(part)
            finished[part] += event["kind"] == "finish"
        else:
            assert consumers.get(part) not in queued, "its data is still on the way"
