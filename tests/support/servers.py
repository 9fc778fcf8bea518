"""Gives random scenarios' processors memory, batches and a busy power."""

import copy
import math

from hypothesis import strategies as st

from support.scenarios import among, keys

NEEDS_GB = (1, 2, 3)
BATCHES = among(
    {"size": 1, "overhead": "20 ms"},
    {"size": 2},
    {"size": 4, "overhead": "50 ms"},
    {"size": 2, "overhead": "30 ms", "wait": "70 ms"},
    {"size": 5, "overhead": "100 ms", "wait": "300 ms"},
)


@st.composite
def equipped(draw, processor):
    """Return a processor with some of the three, as far as its other keys allow."""
    found = processor | draw(keys(memory=among("3 GB", "4 GB", "7 GB"), busy_power="500 mW"))
    queue = processor.get("queue", {})
    queue = {"order": queue} if isinstance(queue, str) else queue
    if queue.get("order") == "device_sharing":
        found.pop("memory", None)
    is_shared = "scheduler" in found or queue.get("order") in (
        "processor_sharing",
        "device_sharing",
    )
    if not (is_shared or queue.get("preemptive")) and draw(among(True, True, False)):
        found.pop("cores_per_part", None)
        found["batch"] = dict(draw(BATCHES))
        if queue.get("waiting_places") == 0:
            found["batch"].pop("wait", None)
    return found


def _places(scenario):
    """Yield the name of each group with a processor, and where in the scenario that stands."""
    groups = [("cloud", scenario, "cloud")]
    groups += [(name, each, "server") for name, each in scenario.get("stations", {}).items()]
    groups += [(name, each, "cpu") for name, each in scenario["devices"].items()]
    return [(name, holder, key) for name, holder, key in groups if holder.get(key)]


@st.composite
def with_servers(draw, scenarios):
    scenario = copy.deepcopy(draw(scenarios))
    for _, holder, key in _places(scenario):
        holder[key] = draw(equipped(holder[key]))
    for group in scenario["devices"].values():
        flows = group["tasks"]
        for flow in flows if isinstance(flows, list) else [flows]:
            flow["memory"] = f"{draw(among(*NEEDS_GB))} GB"
        if group.get("cpu", {}).get("busy_power"):
            group["transmitter"] = {"power": 0} | group.get("transmitter", {})
    return scenario


def check_memory(scenario, result):
    """Replay who is on a core. Within an instant memory changes hands, so look when time moves on.

    No part may be spread over cores, since the trace shows that as several parts.
    """
    sizes_gb = {name: _gb(holder[key], math.inf) for name, holder, key in _places(scenario)}
    groups = scenario["devices"].items()
    needs_gb = {(name, f["name"]): _gb(f, 0) for name, group in groups for f in group["tasks"]}
    tasks, events = result.table("tasks").to_pydict(), result.trace.table().to_pydict()
    held_gb, now_s = {}, 0.0
    names = "time_s", "kind", "node", "resource", "task", "part"
    for time_s, kind, node, resource, task, part in zip(*map(events.get, names), strict=True):
        if time_s > now_s:
            for host in {key[0] for key in held_gb}:
                used_gb = sum(gb for key, gb in held_gb.items() if key[0] == host)
                assert used_gb <= sizes_gb[_group(host)], f"{host} is overdrawn at {now_s} s"
            now_s = time_s
        if kind in ("drop", "recall"):
            held_gb = {key: gb for key, gb in held_gb.items() if key[1] != task}
        elif resource == "cpu" and kind in ("wait", "finish"):
            held_gb.pop((node, task, part), None)
        elif resource == "cpu" and kind in ("start", "rate", "pause"):
            owner = _group(tasks["device"][task])
            is_devices = owner in scenario["devices"]
            held_gb[node, task, part] = needs_gb[owner, tasks["flow"][task]] if is_devices else 0


def _gb(keys, default):
    return int(keys["memory"].split()[0]) if "memory" in keys else default


def _group(node):
    return node.partition("-")[0]
