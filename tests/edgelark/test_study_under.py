"""An entry of `agents` that changes the scenario for itself."""

import pytest
from support.build import ONE_WATT_CPU, alone, near, tasks

import edgelark
from edgelark import InputError
from edgelark.studies.plan import Plan

# One task of 1e9 cycles takes f² joules at f GHz.
ONE_TASK = alone(tasks(0, work_s=[1]), ONE_WATT_CPU)
CLOCK = "devices.d.cpu.frequency"
PHONES_AGENT = "devices.phone.agent"


class Idle(edgelark.Learner):
    def start(self, scenario, seed, episode_seeds): ...
    def learn(self, until_steps): ...
    def policy(self): ...


def cells(*agents, overrides=None, **keys):
    return Plan({"scenario": "minimal", "agents": list(agents)} | keys, overrides).parts[0].cells


def test_an_agent_runs_under_its_own_keys_and_is_paired_with_the_baseline(tmp_path):
    agents = ["local", {"model": "local", "under": {CLOCK: "500 MHz"}}]
    design = {"scenario": ONE_TASK, "seeds": 2, "agents": agents, "metrics": ["energy.device_j"]}
    done = edgelark.study(design, tmp_path, jobs=1, report=False)
    energy = done.summary.query("metric == 'energy.device_j'")
    assert list(energy["agent"]) == ["local", f"local ({CLOCK}: 500 MHz)"]
    assert list(energy["mean"]) == near([1, 0.25])
    assert (energy["pairs"].iloc[1], energy["saving_percent"].iloc[1]) == near((2, 75))


def test_a_rival_needs_no_on_link_under_its_own_scheduler():
    divided = {"radio": {"model": "shared", "rate": "1 Mbit/s", "scheduler": "agent"}}
    with pytest.raises(InputError, match=r'no on_link.*"under"'):
        cells("greedy", set=divided)
    (cell,) = cells({"model": "greedy", "under": {"radio.scheduler": None}}, set=divided)
    assert cell.scenario.radio.scheduler != "agent"


def test_it_gives_a_group_its_own_agent_for_each_varied_option():
    entry = {"model": "lyapunov", "vary": {"v": [1, 2]}, "under": {PHONES_AGENT: "local"}}
    found = [cell.scenario for cell in cells(entry)]
    assert [each.agent.options["v"] for each in found] == [1, 2]
    assert [each.agent_of("phone").label for each in found] == ["local", "local"]


def test_a_learner_is_trained_and_run_under_it():
    (cell,) = cells({"train": Idle, "under": {"duration": "3 s"}})
    assert (cell.training.scenario.duration, cell.scenario.duration) == (3, 3)


@pytest.mark.parametrize(
    ("under", "keys", "message"),
    [
        ({"seed": 3}, {}, "would undo the pairing"),
        ({"agent.v": 3}, {}, "Write an option beside model"),
        ({"durration": "1 s"}, {}, "durration is not a key"),
        (["duration"], {}, "under must be a mapping"),
        ({"Duration": "1 s"}, {"vary": {"duration": ["2 s"]}}, "undo duration, which is varied"),
        ({"radio": None}, {"cases": {"a": {"radio.rate": "1 bit/s"}}}, "undo radio.rate"),
        ({"duration": "1 s"}, {"overrides": {"duration": "2 s"}}, "set for every run"),
    ],
)
def test_what_is_refused(under, keys, message):
    with pytest.raises(InputError, match=message):
        cells({"model": "local", "under": under}, **keys)


@pytest.mark.parametrize(
    "keys",
    [
        {"set": {PHONES_AGENT: "offload"}},
        {"vary": {PHONES_AGENT: ["offload", "greedy"]}},
        {"cases": {"sending": {PHONES_AGENT: "offload"}}},
    ],
)
def test_a_groups_agent_that_the_studys_agents_would_replace_is_refused(keys):
    with pytest.raises(InputError, match="replaces every agent"):
        cells("local", **keys)
    assert Plan({"scenario": "minimal"} | keys).parts[0].cells


def test_a_learner_leaves_no_group_its_own_agent():
    with pytest.raises(InputError, match="a learner takes the place of"):
        cells({"train": Idle, "under": {PHONES_AGENT: "local"}})
