"""What holds for every scenario."""

import copy
import os
import pickle
import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st
from support import chaos
from support.build import run
from support.chaos import Chaos
from support.contents import contents, outcome
from support.scenarios import BUILT_IN, CHAOS, device_groups, remove_schedulers, scenarios

import edgelark

HALF = settings(max_examples=settings().max_examples // 2)
FEWER = settings(max_examples=settings().max_examples // 4)


@given(scenarios(CHAOS))
def test_balances_hold_under_a_chaotic_agent(scenario):
    run(scenario)


@given(scenarios(BUILT_IN))
def test_balances_hold_under_the_built_in_agents(scenario):
    run(scenario)


@FEWER
@given(scenarios())
def test_tracing_changes_nothing(scenario):
    assert edgelark.run(scenario, trace=True).summary == edgelark.run(scenario, trace=False).summary


def test_the_plain_kernel_in_another_process_stores_the_same():
    drawn = []
    for agents in (CHAOS, BUILT_IN):
        HALF(given(scenarios(agents))(lambda scenario: drawn.append(scenario)))()
    environment = {"EDGELARK_PLAIN": "1", "PYTHONHASHSEED": "7"}
    output = subprocess.check_output(
        [sys.executable, "-m", "support.contents"],
        input=pickle.dumps(drawn),
        env=os.environ | environment | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    stored = pickle.loads(output)
    for scenario, plain in zip(drawn, stored, strict=True):
        assert contents(scenario) == plain, scenario
    assert len({each["summary"] for each in stored}) > 1


@FEWER
@given(scenarios(), st.sampled_from([0, 0.01, 0.5, 1.9]))
def test_the_calendar_changes_nothing_whenever_it_takes_over(scenario, time_s):
    simulation = edgelark.Simulation(scenario)
    simulation.run_until(time_s)
    simulation.env.clock.use_calendar()
    assert outcome(simulation.run()) == outcome(edgelark.run(scenario, trace=True))


class ChaosWithoutSubmit(Chaos):
    def commands(self, view, submit):
        return super().commands(view, submit=0)


ON_THE_GRID = {"grid_power": True, "battery": None, "harvester": None}


def world_seen(scenario, agent):
    """Return the arrivals, harvest and channels of group a, as a process sees them."""
    seen, scenario = [], copy.deepcopy(scenario)
    # A node stops where its battery runs out, and a station goes down. Both depend on the agent.
    scenario["devices"]["a"].pop("propulsion", None)
    scenario["stations"]["s"] |= ON_THE_GRID

    def watch(env, view):
        while True:
            for device in (device for device in view.devices if device.group == "a"):
                gains = device.gains([0, 1]) if scenario["radio"]["model"] == "ofdma" else None
                seen.append((device.position_m, device.station, device.harvest_w, gains))
            yield env.timeout(0.13)

    tasks = edgelark.run(scenario | {"processes": [watch]}, agent).tasks
    names = ["device", "flow", "arrival_s", "due_s", "size_bits", "cycles", "priority"]
    return seen, tasks[tasks["device"].str.startswith("a-") & (tasks["flow"] != "chain")][
        names
    ].to_csv(index=False)


@FEWER
@given(scenarios(CHAOS), st.sampled_from(["local", "offload", "random", "greedy"]))
def test_the_world_is_the_same_under_any_agent(scenario, agent):
    plain = copy.deepcopy(scenario)
    remove_schedulers(plain)
    assert world_seen(scenario, ChaosWithoutSubmit) == world_seen(plain, agent)


@FEWER
@given(scenarios(BUILT_IN))
def test_no_task_is_stranded_by_handovers_and_outages(scenario):
    """On the grid, with few tasks and all stations back by 1.5 s, every task ends."""
    scenario = copy.deepcopy(scenario) | {"duration": "60 s", "agent": "offload"}
    remove_schedulers(scenario)
    scenario["stations"]["s"]["outages"] = [
        {"start": {"uniform": ["0 s", "1 s"]}, "duration": "0.5 s"}
    ]
    for group in scenario["devices"].values():
        group.pop("agent", None)
        group |= ON_THE_GRID | {"position": "uniform"}
        group["mobility"] = {"model": chaos.Dash, "update": "200 ms"}
        for flow in group["tasks"]:
            flow["arrivals"]["limit"] = 5
    scenario["stations"]["s"] |= ON_THE_GRID | {"position": "grid"}
    assert edgelark.run(scenario).summary["tasks"]["unfinished"] == 0


@FEWER
@given(scenarios(CHAOS), st.data())
def test_a_new_group_leaves_the_world_of_the_others_alone(scenario, data):
    scenario = scenario | {"area": ["100 m", "100 m"]}  # which a file of positions would set
    added = {"new": data.draw(device_groups(scenario["radio"]))}
    if "mobility" in scenario["stations"]["s"]:  # which each update of a device brings up to date
        added["new"] = added["new"] | {"mobility": None, "propulsion": None}
    larger = scenario | {"devices": added | scenario["devices"]}
    assert world_seen(larger, ChaosWithoutSubmit) == world_seen(scenario, ChaosWithoutSubmit)
