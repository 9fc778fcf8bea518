"""The planner, the environments and stored policies under a scenario's `choices`."""

import numpy as np
import pytest

import edgelark
from edgelark.agents.learning.acting import network_policy
from edgelark.agents.planner.deciding import Decisions
from edgelark.agents.planner.prices import PriceFactors
from edgelark.environments import control_env, offload_env

SHORT = {"duration": "2 s", "warmup": 0}
HALL = SHORT | {"devices.robot.count": 6}
FURTHER = ("split", "drop", "power", "subcarriers", "clock")


def blank_policy(env, outputs):
    inputs = len(env.layout.features)
    return network_policy(env, [(np.zeros((inputs, outputs)), np.zeros(outputs))], ["Identity"])


@pytest.mark.parametrize("further", [(), *((each,) for each in FURTHER)])
def test_the_planner_uses_the_choices_that_it_has_and_no_other(further):
    dear = {"objective": {"energy": 1, "miss": 0.01}} if further == ("drop",) else {}
    scenario = edgelark.load("factory-hall", HALL | dear | {"choices": ["target", *further]})
    assert set(edgelark.run(scenario, "planner").summary["choices"]) <= {"target", *further}


def test_without_the_clock_the_planner_prices_the_clock_that_it_gets():
    """At 1 GHz a task takes 0.15 J, and its upload 0.04 J. Only a slower clock would beat that."""

    class Asks(edgelark.Agent):
        def on_task(self, task, view):
            return Decisions(view, False, False).decide(task, view, PriceFactors())

    changes = SHORT | {"devices.phone.tasks.deadline": "1 s", "devices.phone.count": 1}
    changes["devices.phone.transmitter.power"] = "2 W"
    for choices, target in ((["target"], "edge-0"), (["target", "clock"], "local")):
        tasks = edgelark.run(edgelark.load("minimal", changes | {"choices": choices}), Asks()).tasks
        assert tasks.target.iloc[0] == target


@pytest.mark.parametrize("actions", ["grid", "continuous"])
@pytest.mark.parametrize("further", [(), ("split",), ("power",), ("subcarriers",), ("clock",)])
def test_random_actions_make_just_the_choices_that_are_allowed(actions, further):
    env = offload_env("factory-hall", HALL | {"choices": ["target", *further]}, actions=actions)
    env.reset(seed=1)
    ended = False
    while not ended:
        *_, ended, info = env.step(env.action_space.sample())
    possible = {"target", *further} - ({"split"} if actions == "grid" else set())
    assert set(info["summary"]["choices"]) == possible


def test_a_policy_that_needs_a_choice_is_refused_and_one_that_lacks_it_is_not():
    free = edgelark.load("minimal", SHORT)
    narrow = edgelark.load(free, {"choices": ["target"]})
    splitting = blank_policy(offload_env(free, actions="continuous"), 3)
    with pytest.raises(edgelark.InputError, match="split, clock, which the scenario's choices"):
        edgelark.run(narrow, splitting.agent())
    whole = blank_policy(offload_env(narrow, actions="continuous"), 2)
    assert edgelark.run(free, whole.agent()).summary["choices"] == ["target"]


def test_a_correction_keeps_to_the_choices_through_the_planner():
    policy = blank_policy(offload_env("minimal", SHORT, actions="continuous", base="planner"), 5)
    narrow = edgelark.load("minimal", SHORT | {"choices": ["target"]})
    runs = [edgelark.run(narrow, agent).summary for agent in ("planner", policy.agent())]
    assert runs[0]["fingerprint"] == runs[1]["fingerprint"]


def test_control_has_no_power_unless_that_is_a_choice():
    narrow = SHORT | {"choices": ["target"]}
    assert control_env("status-updates", narrow).layout.actions == ["sample"]
    with pytest.raises(edgelark.InputError, match="no power among the choices"):
        control_env("harvest-control", narrow)
    policy = blank_policy(control_env("harvest-control", SHORT), 1)
    with pytest.raises(edgelark.InputError, match="power, which the scenario's choices"):
        edgelark.run(edgelark.load("harvest-control", narrow), policy.agent())


def test_slots_need_hold_only_if_their_tick_is_not_the_slot():
    env = edgelark.parallel_env("tang-wong", SHORT | {"devices.mobile.count": 2})
    env.reset(seed=1)
    while env.agents:
        *_, infos = env.step(dict.fromkeys(env.agents, 1))
    assert infos["mobile_0"]["summary"]["choices"] == ["target"]
    with pytest.raises(edgelark.InputError, match="choices leave out hold"):
        edgelark.parallel_env("tang-wong", tick="300 ms")


@pytest.mark.parametrize("size_bits", [1000, 1])
def test_sensors_that_all_send_at_once_stay_above_kadotas_bound(size_bits):
    """The bound is (√16 + √6 + √(8/3) + 1)² / 8 + 2.5 = 12.81 slots."""

    class All(edgelark.Agent):
        tick_s = 0.01

        def on_task(self, task, view):
            return edgelark.Part("serving")

        def on_tick(self, view):
            busy = {task.device for task in view.tasks}
            idle = (device for device in view.devices if device.name not in busy)
            return [edgelark.Submit(device, size_bits=size_bits) for device in idle]

    scenario = edgelark.load("unreliable-sensors", {"duration": "20 s", "objective.age": 1.25})
    for agent in (All(), {"model": "planner", "tick": "10 ms"}):
        assert edgelark.run(scenario, agent).summary["cost"] > 12.81
