"""Devices that compute for others, and relays."""

import math

import pytest
from support.build import BAND, CPU, FIXED, ONE_WATT_CPU, Script, column, near, run, tasks

import edgelark
from edgelark import Agent, InputError, Part

DIRECT = FIXED | {"range": "100 m"}
ONE_WATT = {"power": "1 W"}


def at(x_m, **keys):
    return {"position": [f"{x_m} m", "0 m"], "transmitter": ONE_WATT} | keys


def helper(x_m, **keys):
    return at(x_m, **{"serves": True, "cpu": ONE_WATT_CPU} | keys)


def driving(m_s):
    return {"model": "linear", "velocity": [f"{m_s} m/s", "0 m/s"], "update": "1 s"}


def street(direct=DIRECT, flow=None, **groups):
    """No station. The task of d takes 2 s there, 3 s of work, and 1 s back."""
    flow = flow or tasks(0, work_s=[3], mbit=[2], result={"size": "1 Mbit"})
    return {"duration": "30 s", "direct": direct, "devices": {"d": at(0, tasks=flow)} | groups}


class Foreseeing(Agent):
    """Gives one plan, and records its estimate."""

    def __init__(self, plan):
        self.plan = plan

    def on_task(self, task, view):
        estimate = view.estimate(task, self.plan)
        for name in ("delay_s", "energy_j", "others_j", "cost"):
            view.record(name, getattr(estimate, name))
        return self.plan


def foreseen(scenario, plan):
    """Return the first task, once its estimate has proved exact."""
    result = run(scenario, Foreseeing(plan))
    task, series = result.tasks.iloc[0], result.series
    assert series["value"].tolist()[:3] == near([task.latency_s, task.energy_j, task.others_j])
    assert series["value"].tolist()[3] == near(task.energy_j + task.others_j)
    return task


def test_each_device_pays_for_its_own_hardware():
    task = foreseen(street(h=helper(50)), Part("h-0"))
    assert [task.uplink_s, task.cpu_s, task.downlink_s] == near([2, 3, 1])
    assert [task.energy_j, task.others_j] == near([2, 3 + 1])


def test_receivers_draw_while_a_neighbour_sends_to_them():
    scenario = street(h=helper(50, receiver={"power": "0.25 W"}))
    scenario["devices"]["d"]["receiver"] = {"power": "0.5 W"}
    task = foreseen(scenario, Part("h-0"))
    assert [task.energy_j, task.others_j] == near([2 + 0.5, 4 + 2 * 0.25])


def test_the_result_retraces_the_relays():
    scenario = street(a=at(80), b=at(160), h=helper(240))
    task = foreseen(scenario, Part("h-0", via=["a-0", "b-0"]))
    assert [task.uplink_s, task.downlink_s] == near([3 * 2, 3 * 1])
    assert [task.energy_j, task.others_j] == near([2, 2 * 2 + 3 + 3 * 1])


@pytest.mark.parametrize("plan", [Part("serving", via=["a-0"]), Part("s-0", via=["a-0", "s-0"])])
def test_a_relay_leads_to_a_station_beyond_the_owners_range(plan):
    scenario = street(a=at(80)) | {"stations": {"s": {"position": ["160 m", "0 m"], "server": CPU}}}
    scenario["radio"] = DIRECT | {"rate": "2 Mbit/s", "downlink_rate": "4 Mbit/s"}
    task = foreseen(scenario, plan)
    assert [task.uplink_s, task.downlink_s, task.others_j] == near([2 + 1, 0.25 + 1, 1 + 1])


def test_a_result_waits_in_the_helpers_queue_and_counts_as_downlink():
    scenario = street(h=helper(50, tasks=tasks(4, mbit=[3])))
    scenario["devices"]["d"] |= {"serves": True, "cpu": ONE_WATT_CPU}
    scenario["devices"]["d"]["agent"] = {"model": "fixed", "parts": ["h-0"]}
    scenario["devices"]["h"]["agent"] = {"model": "fixed", "parts": ["d-0"]}
    # The helper sends its own message from 4 to 7 s, and the result is ready at 5 s.
    assert column(run(scenario), "downlink_s")[0] == near(2 + 1)


def test_a_transfer_pauses_while_its_ends_are_out_of_range():
    result = run(street(h=helper(145, mobility=driving(-10))), Script(Part("h-0")))
    assert column(result, "end_s") == near([5 + 6])
    assert column(result, "cut_off_s") == near([5])


def test_a_helper_that_runs_empty_keeps_the_work():
    battery = {"capacity": "1 J", "restart": "100%"}
    solar = helper(50, battery=battery, harvester={"model": "constant", "power": "0.5 W"})
    result = run(street(flow=tasks(0, work_s=[3]), h=solar), Script(Part("h-0")))
    # It works for 2 s, charges for 2 s, and works for 1 s.
    assert column(result, "end_s") + column(result, "off_s") == near([5, 2])


def test_transfers_to_one_device_share_its_band_and_others_do_not():
    flow = tasks(0, mbit=[1])
    scenario = street(DIRECT | {"model": "shared"}, flow, h=helper(50, count=2))
    scenario["devices"] |= {"e": at(1, tasks=flow), "f": at(2, tasks=flow)}
    scenario["devices"]["f"]["agent"] = {"model": "fixed", "parts": ["h-1"]}
    scenario["agent"] = {"model": "fixed", "parts": ["h-0"]}
    assert column(run(scenario), "end_s") == near([2, 2, 1])


def test_a_band_of_their_own_gives_the_shannon_rate():
    task = foreseen(street(BAND, h=helper(50)), Part("h-0"))
    assert task.uplink_s + task.downlink_s == near(3 / (4 * math.log2(1 + 1 / 4)))


@pytest.mark.parametrize(
    ("direct", "sinr"), [({"band": "uplink"}, 1 / 2), (BAND | {"subcarriers": 1}, 1)]
)
def test_only_on_the_uplinks_band_do_they_disturb_each_other(direct, sinr):
    flow = tasks(0, mbit=[1])
    scenario = street(direct, flow, h=helper(50), u=at(9, tasks=flow, agent="offload"))
    scenario |= {"radio": BAND | {"subcarriers": 1}, "stations": {"s": {"server": CPU}}}
    scenario["agent"] = {"model": "fixed", "parts": ["h-0"]}
    assert column(run(scenario), "end_s") == near([1 / math.log2(1 + sinr)] * 2)


def test_the_targets_are_the_nearest_helpers_that_are_on_and_in_range():
    class Looking(Agent):
        def on_task(self, task, view):
            assert view.targets(task) == ["near-0", "next-0"]
            return Part("near-0")

    empty = {"capacity": "1 J", "initial": "0%"}
    off = helper(5, battery=empty, cpu=ONE_WATT_CPU | {"idle_power": "1 W"})
    helpers = {"next": helper(60), "near": helper(-30), "far": helper(101), "off": off}
    scenario = street(flow=tasks(1, work_s=[1]), idle=at(1, cpu=ONE_WATT_CPU), **helpers)
    assert column(run(scenario, Looking()), "target") == ["near-0"]
    scenario["devices"]["third"] = helper(70)
    assert column(run(scenario | {"candidates": 2}, Looking()), "target") == ["near-0"]


def test_the_subtasks_of_a_graph_run_on_two_helpers():
    subtasks = {
        "a": {"cycles": 1e9, "input": "1 Mbit"},
        "b": {"cycles": 2e9, "after": {"a": "3 Mbit"}, "output": "1 Mbit"},
    }
    scenario = street(flow=tasks(0, subtasks=subtasks), h=helper(50, count=2))
    task = foreseen(scenario, {"a": Part("h-0"), "b": Part("h-1")})
    assert [task.latency_s, task.energy_j, task.others_j] == near([8, 1, 7])


def test_work_on_a_helper_that_leaves_is_dropped(tmp_path):
    (tmp_path / "car.csv").write_text("id,time,x,y\n0,0,50,0\n0,3,50,0\n")
    leaving = helper(
        0,
        mobility={
            "model": "file",
            "format": "csv",
            "present": "traced",
            "file": str(tmp_path / "car.csv"),
        },
    )
    del leaving["position"]
    result = run(street(h=leaving), Script(Part("h-0")))
    assert (column(result, "reason"), column(result, "end_s")) == (["left"], [3])


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (Part("a-0"), "does not serve"),
        (Part("h-0", via=["a-0", "a-0"]), "cannot be a relay"),
        (Part("h-0", power_w=0.5), "only under ofdma"),
    ],
)
def test_an_impossible_plan_is_refused(plan, message):
    with pytest.raises(edgelark.AgentError, match=message):
        run(street(a=at(9), h=helper(50)), Script(plan))


@pytest.mark.parametrize(
    ("direct", "message"),
    [
        (None, "serves needs links"),
        ({"band": "uplink"}, "needs an ofdma radio"),
        (DIRECT | {"downlink_rate": "1 Mbit/s"}, "is about stations"),
        (DIRECT | {"scheduler": "even"}, "divides subcarriers"),
    ],
)
def test_what_cannot_work_is_refused_by_name(direct, message):
    with pytest.raises(InputError, match=message):
        edgelark.load(street(direct, h=helper(50)))


class InTurn(Agent):
    def __init__(self, *targets):
        self.targets = targets

    def on_task(self, task, view):
        return Part(self.targets[task.id])


def test_a_transfer_out_of_range_lets_the_next_pass_and_keeps_its_progress():
    # The helper is in range until 1 s. Then it turns, and is back at 6 s.
    class OutAndBack:
        def waypoints(self, start_m, rng):
            return [(3.5, 125, 0), (7, 90, 0)]

    away = helper(95, mobility={"model": OutAndBack(), "update": "1 s"})
    scenario = street(flow=tasks(0, 0, mbit=[2]), away=away, near=helper(10))
    result = run(scenario, InTurn("away-0", "near-0"))
    assert column(result, "end_s") == near([6 + 1, 1 + 2])
    assert column(result, "cut_off_s") == near([5, 0])


def test_an_upload_that_is_cut_off_lets_a_direct_transfer_pass():
    scenario = street(flow=tasks(0, 1, mbit=[2]), near=helper(10))
    scenario["devices"]["d"]["mobility"] = driving(-10)
    scenario |= {"radio": DIRECT, "stations": {"s": {"position": ["-150 m", "0 m"]}}}
    assert column(run(scenario, InTurn("s-0", "near-0")), "end_s") == near([5 + 2, 1 + 2])


def staying(folder, group, enters_s, leaves_s):
    """The group's one device is in the scenario only between two times."""
    x_m, file = group["position"][0].split()[0], folder / f"stay-{enters_s}-{leaves_s}.csv"
    file.write_text(f"id,time,x,y\n0,{enters_s},{x_m},0\n0,{leaves_s},{x_m},0\n")
    mobility = {"model": "file", "format": "csv", "present": "traced", "file": str(file)}
    return {key: group[key] for key in group if key != "position"} | {"mobility": mobility}


def with_station(scenario, x_m):
    radio = DIRECT | {"rate": "2 Mbit/s", "downlink_rate": "4 Mbit/s"}
    stations = {"s": {"position": [f"{x_m} m", "0 m"], "server": CPU}}
    return scenario | {"radio": radio, "stations": stations}


@pytest.mark.parametrize(
    ("result", "leaves_s", "status", "end_s"),
    [
        ({"to": "station"}, 1, "dropped", 1),
        ({"to": "station"}, 2.5, "dropped", 2.5),
        ({"to": "station"}, 4, "on_time", 2 + 1 + 3),
        ({"size": "1 Mbit"}, 4, "dropped", 4),
    ],
)
def test_a_relay_that_leaves_drops_only_what_is_yet_to_pass_it(
    tmp_path, result, leaves_s, status, end_s
):
    flow = tasks(0, work_s=[3], mbit=[2], result=result)
    scenario = with_station(street(flow=flow, a=staying(tmp_path, at(80), 0, leaves_s)), 160)
    done = run(scenario, Script(Part("s-0", via=["a-0"])))
    assert (column(done, "status"), column(done, "end_s")) == ([status], [end_s])


def test_a_graphs_output_outlives_a_relay_that_it_has_passed(tmp_path):
    flow = tasks(0, subtasks={"a": {"cycles": 1e9, "input": "1 Mbit", "output": "1 Mbit"}})
    scenario = street(flow=flow, a=at(10), b=staying(tmp_path, at(20), 0, 6.5), h=helper(30))
    result = run(scenario, Script(Part("h-0", via=["a-0", "b-0"])))
    assert (column(result, "status"), column(result, "end_s")) == (["on_time"], [3 + 1 + 3])


def test_a_helper_that_leaves_during_the_download_drops_the_task(tmp_path):
    flow = tasks(0, work_s=[3], mbit=[2], download={"size": "8 Mbit"})
    scenario = with_station(street(flow=flow, h=staying(tmp_path, helper(80), 0, 1)), -50)
    result = run(scenario, Script(Part("h-0")))
    assert (column(result, "reason"), column(result, "end_s")) == (["left"], [1])


def test_a_device_without_a_target_waits_for_the_next_helper_to_enter(tmp_path):
    late, soon = staying(tmp_path, helper(5), 20, 30), staying(tmp_path, helper(9), 4, 30)
    result = run(street(late=late, soon=soon), "greedy")
    assert (column(result, "target"), column(result, "end_s")) == (["soon-0"], [4 + 6])


BEHIND_A, BEHIND_C = Part("h-0", via=["a-0"]), Part("k-0", via=["c-0"])


@pytest.mark.parametrize(
    ("first", "second", "latency_s"),
    [  # the input, 1 s of work, the edge, 2 s of work, and the output
        (BEHIND_A, BEHIND_C, 2 + 1 + 4 * 3 + 2 + 2),
        (BEHIND_A, Part("s-0"), 2 + 1 + (3 + 3 + 1.5) + 2 + 0.25),
        (Part("s-0"), BEHIND_A, 0.5 + 1 + (0.75 + 3 + 3) + 2 + 2),
        (BEHIND_A, Part("a-0"), 2 + 1 + 3 + 2 + 1),
        (Part("a-0"), BEHIND_A, 1 + 1 + 3 + 2 + 2),
    ],
)
def test_an_edge_follows_the_relays_of_both_its_hosts(first, second, latency_s):
    subtasks = {
        "a": {"cycles": 1e9, "input": "1 Mbit"},
        "b": {"cycles": 2e9, "after": {"a": "3 Mbit"}, "output": "1 Mbit"},
    }
    others = {"a": helper(80), "h": helper(160), "c": at(-80), "k": helper(-160)}
    scenario = with_station(street(flow=tasks(0, subtasks=subtasks), **others), -50)
    assert foreseen(scenario, {"a": first, "b": second}).latency_s == near(latency_s)


def test_a_station_that_a_helpers_task_would_not_use_is_refused():
    with pytest.raises(edgelark.AgentError, match="not through s-0"):
        run(with_station(street(h=helper(150)), 75), Script(Part("h-0", via="s-0")))


def test_serving_is_refused_without_a_station():
    with pytest.raises(edgelark.AgentError, match="no station or cloud"):
        run(street(h=helper(50)), Script(Part("serving")))


def test_a_helper_needs_a_power_under_an_ofdma_uplink():
    scenario = with_station(street(h=helper(50, transmitter={})), 75) | {"radio": BAND}
    with pytest.raises(InputError, match=r"h\.transmitter\.power is needed"):
        edgelark.load(scenario)


def test_relays_are_refused_without_direct_links():
    scenario = with_station(street(None, a=at(80)), 160)
    with pytest.raises(edgelark.AgentError, match='relays need "direct"'):
        run(scenario, Script(Part("s-0", via=["a-0"])))


@pytest.mark.parametrize("moves", [True, False])
def test_a_device_that_may_drive_into_range_is_not_called_overloaded(moves):
    scenario = with_station(street(), 120)
    if moves:
        scenario["devices"]["d"]["mobility"] = driving(5)
    warnings = run(scenario, "offload").summary["warnings"]
    assert any("offered load" in warning for warning in warnings) != moves
