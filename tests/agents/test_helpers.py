"""Built-in agents and environments among devices that serve, and under a range."""

import gymnasium
import numpy as np
import pytest
from support.build import BAND, FIXED, ONE_WATT_CPU, column, near, run, tasks

import edgelark
from edgelark import Agent, InputError, Part
from edgelark.agents.envs.environments import OffloadEnv
from edgelark.agents.envs.slots import SlotEnv
from edgelark.agents.learning.acting import OffloadPolicy, network_policy

DECIDERS = ["greedy", "lyapunov", "planner", "heft", "cpop", "best-cut"]
WEIGHING_ENERGY = ["greedy", "lyapunov", "planner", "best-cut"]
DIRECT = FIXED | {"range": "100 m"}
CHAIN = {
    "subtasks": {
        "first": {"cycles": 1e8, "input": "100 kbit"},
        "second": {"cycles": 2e8, "after": {"first": "50 kbit"}, "output": "10 kbit"},
    }
}


def at(x_m, **keys):
    return {"position": [f"{x_m} m", "0 m"], "transmitter": {"power": "1 W"}} | keys


def helper(x_m, watts=1, **keys):
    return at(x_m, serves=True, cpu={"frequency": "1 GHz", "capacitance": watts * 1e-27}, **keys)


def street(cpu=None, **groups):
    """No station. The task of d takes 2 s to a helper, 3 s of work there, and 1 s back."""
    flow = tasks(1, work_s=[3], mbit=[2], result={"size": "1 Mbit"}, deadline="8 s")
    owner = at(0, tasks=flow) | ({"cpu": cpu} if cpu else {})
    scenario = {"duration": "20 s", "direct": DIRECT, "devices": {"d": owner} | groups}
    return scenario | {"objective": {"energy": 1, "miss": 100}, "choices": ["target"]}


def target(scenario, agent):
    return column(run(scenario, agent), "target")[0]


@pytest.mark.parametrize("agent", DECIDERS)
def test_a_slow_device_gives_its_task_to_a_neighbour_in_range(agent):
    scenario = street(ONE_WATT_CPU | {"frequency": "100 MHz"}, far=helper(150), h=helper(50))
    assert target(scenario, agent) == "h-0"


@pytest.mark.parametrize("agent", WEIGHING_ENERGY)
def test_a_helpers_energy_counts(agent):
    assert target(street(costly=helper(10, watts=2), frugal=helper(50)), agent) == "frugal-0"
    # Sending takes 2 J and helping 4 J, so 1.5 W for 3 s at home is cheaper.
    cpu = {"frequency": "1 GHz", "capacitance": 1.5e-27}
    assert target(street(cpu, h=helper(50)), agent) == "local"


@pytest.mark.parametrize("agent", WEIGHING_ENERGY)
def test_the_receivers_of_a_direct_link_count(agent):
    costly = helper(10, receiver={"power": "1 W"})
    assert target(street(costly=costly, frugal=helper(50)), agent) == "frugal-0"


@pytest.mark.parametrize("agent", DECIDERS)
def test_a_helper_that_would_run_out_is_passed_over(agent):
    weak = helper(10, battery={"capacity": "10 J", "initial": "20%"})
    assert target(street(weak=weak, h=helper(50)), agent) == "h-0"


def test_lyapunov_spares_the_emptier_of_two_helpers():
    low, full = ({"capacity": "100 J", "initial": level} for level in ("20%", "90%"))
    scenario = street(low=helper(10, battery=low), full=helper(50, battery=full))
    assert [target(scenario, agent) for agent in ("greedy", "lyapunov")] == ["low-0", "full-0"]


def test_the_planner_counts_the_signals_time():
    # 0.5 s each way to the far helper make the 6 s too long.
    scenario = street(far=helper(1.5e8 / 100), h=helper(50, watts=2))
    scenario["direct"] = FIXED
    scenario["devices"]["d"]["tasks"]["deadline"] = "6.005 s"
    assert target(scenario, "planner") == "h-0"
    assert target(scenario | {"direct": FIXED | {"propagation": False}}, "planner") == "far-0"


class Looking(Agent):
    def on_task(self, task, view):
        assert [device.name for device in view.devices] == ["d-0"]
        assert view.helper("local") is None and view.helper("d-0") is None
        name = view.device(task.device).neighbours[0]
        view.record("level_j", view.helper(name).battery_j)
        view.record("clock_hz", view.server(name).frequency_hz)
        return Part(name)


def test_a_groups_agent_sees_a_neighbour_of_another_group():
    scenario = street(h=helper(50, battery={"capacity": "10 J", "initial": "70%"}))
    scenario["devices"]["d"]["agent"] = Looking()
    assert run(scenario).series["value"].tolist() == near([7, 1e9])


def road(radio, direct, has_cpu, is_graph):
    """Cars leave the station's range, and each other's."""
    work = CHAIN if is_graph else {"size": "100 kbit", "cycles": 3e8, "result": {"size": "10 kbit"}}
    flow = {"arrivals": {"model": "poisson", "rate": "1 /s"}, "deadline": "1 s", "late": "drop"}

    def car(m_s, **keys):
        return at(0, mobility={"model": "linear", "velocity": [f"{m_s} m/s", "0 m/s"]}, **keys)

    devices = {
        "d": car(40, count=2, tasks=flow | work) | ({"cpu": ONE_WATT_CPU} if has_cpu else {})
    }
    scenario = {"duration": "8 s", "devices": devices, "objective": {"energy": 1, "latency": 1}}
    if direct:
        devices["h"] = car(
            20, count=2, serves=True, cpu={"frequency": "4 GHz", "capacitance": 1e-29}
        )
        scenario["direct"] = direct
    if radio:
        scenario["radio"] = radio | {"range": "60 m", "propagation": True}
        scenario["stations"] = {"s": {"position": ["0 m", "0 m"], "server": {"frequency": "4 GHz"}}}
    return scenario


FADING = BAND | {"fading": {"model": "rayleigh", "coherence_time": "50 ms"}}
ROADS = [
    pytest.param(road(radio, direct, has_cpu, is_graph), id=f"{name}-{has_cpu}-{is_graph}")
    for name, (radio, direct) in {
        "range": (FADING, None),
        "no station": (None, FADING | {"range": "100 m"}),
        "two radios": (FADING, DIRECT),
        "one band": (BAND, {"band": "uplink", "range": "100 m"}),
    }.items()
    for has_cpu in (True, False)
    for is_graph in (True, False)
]


@pytest.mark.parametrize("scenario", ROADS)
def test_agents_go_on_when_a_device_is_cut_off(scenario):
    for agent in ["random", *DECIDERS]:
        found = run(scenario, agent).tasks
        assert (found["status"] == "on_time").any(), agent
        assert found["arrival_s"].max() > 6, agent


@pytest.mark.parametrize("scenario", ROADS)
def test_rewards_add_up_without_a_rest_for_helpers(scenario):
    for actions in ("discrete", "grid", "continuous"):
        env = OffloadEnv(edgelark.load(scenario), actions)
        env.reset(seed=1)
        ended, settled = False, 0.0
        while not ended:
            seen, _, _, ended, info = env.step(env.action_space.sample())
            assert env.observation_space.contains(seen)
            settled += sum(each.cost for each in info["settled"])
        assert settled == pytest.approx(info["summary"]["cost"])


def test_neighbours_have_slots_of_their_own():
    scenario = street(ONE_WATT_CPU, far=helper(150), h=helper(50, battery={"capacity": "12 J"}))
    env = OffloadEnv(edgelark.load(scenario))
    assert env.layout.actions == ["local", "neighbour_0", "neighbour_1"]
    assert env.action_space == gymnasium.spaces.Discrete(3)
    seen = dict(zip(env.layout.features, env.reset(seed=1)[0], strict=True))
    assert [seen["neighbour_0.possible"], seen["neighbour_1.possible"]] == [1, 0]
    assert seen["neighbour_0.distance"] == pytest.approx(2 - 2 / 1.5)
    assert seen["neighbour_0.of_its_battery"] == pytest.approx(2 * 4 / (4 + 12))
    _, reward, _, _, info = env.step(1)
    assert [reward, info["settled"][0].cost] == near([-6, 6])


def test_in_slots_the_owner_pays_for_the_help_that_it_chose():
    scenario = street(ONE_WATT_CPU, h=helper(50)) | {"choices": ["target", "hold"]}
    env = SlotEnv(edgelark.load(scenario), tick="1 s")
    env.reset(seed=1)
    ended, costs = False, np.zeros(2)
    while not ended:
        ended = env.step([1, 0])[3]
        costs += env.episode.costs
    assert costs.tolist() == near([6, 0])


def test_a_policy_without_slots_for_neighbours_is_refused():
    alone = street(ONE_WATT_CPU)
    del alone["direct"], alone["devices"]["d"]["transmitter"]
    env = OffloadEnv(edgelark.load(alone))
    weights = np.zeros((len(env.layout.features), 1))
    policy = network_policy(env, [(weights, np.zeros(1))], ["Identity"])
    with pytest.raises(InputError, match="neighbours in view: 0 in training, 1 here"):
        edgelark.run(street(ONE_WATT_CPU, h=helper(50)), OffloadPolicy(policy))


PAPERS = {
    "harvesting-device": "lodco",
    "unreliable-sensors": "max-weight",
    "powered-frames": "droo",
    "factory-offloading": "optimal-split",
    "gas-leak": "best-batch",
    "solar-sensors": "random-linear",
    "federated-learning": "fedavg",
}
UNMODELLED = {
    "direct": DIRECT,
    "radio.range": "1 km",
    "radio.min_elevation": "1 deg",
    "radio.propagation": True,
}


@pytest.mark.parametrize("key", UNMODELLED)
@pytest.mark.parametrize(("name", "agent"), PAPERS.items())
def test_the_papers_agents_refuse_what_they_do_not_model(name, agent, key):
    with pytest.raises(InputError, match=f"does not model {key}"):
        edgelark.run(edgelark.load(name, {key: UNMODELLED[key]}, agent=agent))


@pytest.mark.parametrize("agent", ["greedy", "planner"])
def test_the_stations_energy_on_a_downlink_counts(agent):
    # The result takes 2 s at 12 W, and computing at home 3 J.
    flow = tasks(1, work_s=[3], result={"size": "16 Mbit"}, deadline="8 s")
    station = at(0, transmitter={"power": "12 W"}, server={"frequency": "4 GHz"})
    scenario = {
        "duration": "20 s",
        "choices": ["target"],
        "radio": BAND | {"downlink": {"model": "ofdma"}},
        "stations": {"s": station},
        "devices": {"d": at(0, cpu=ONE_WATT_CPU, tasks=flow)},
    }
    chosen = [target(scenario | {"objective": {"station_energy": w}}, agent) for w in (0.1, 0.2)]
    assert chosen == ["s-0", "local"]
