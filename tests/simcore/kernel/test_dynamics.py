"""Movement, handover, interference, loss and outages, in round numbers."""

import math

import numpy as np
import pytest
from support.build import (
    FIXED,
    OFDMA,
    Script,
    cell,
    column,
    device,
    each,
    ends,
    near,
    run,
    sender,
    tasks,
)

import edgelark
from edgelark import Agent, InputError, Part
from edgelark.analysis.run.data import RunData
from edgelark.analysis.run.misses import CAUSES, causes

SERVER = {"frequency": "1 GHz"}
TWO = {
    "west": {"position": ["0 m", "0 m"], "server": SERVER},
    "east": {"position": ["100 m", "0 m"], "server": SERVER},
}
# It passes the middle at 0.95 s, which the update at 1 s finds.
DRIVING = {
    "position": ["40.5 m", "0 m"],
    "mobility": {"model": "linear", "velocity": ["10 m/s", "0 m/s"]},
}
BREAK = {"handover": {"interruption": "0.5 s"}}
SQUARE_LAW = OFDMA | {"noise": "1 uW", "path_loss": OFDMA["path_loss"] | {"exponent": 2}}


def two_cells(radio=FIXED, west=None, **groups):
    return cell(radio, **groups) | {"stations": TWO | {"west": TWO["west"] | (west or {})}}


def down(start_s, duration_s):
    return {"outages": [{"start": f"{start_s} s", "duration": f"{duration_s} s"}]}


def watched(scenario, look, times_s):
    simulation = edgelark.Simulation(scenario)
    return [(simulation.run_until(time_s), look(simulation.view))[1] for time_s in times_s]


def test_a_transfer_keeps_its_progress_through_a_handover_and_its_target_stays():
    result = run(two_cells(FIXED | BREAK, d=sender(tasks(0, 5, mbit=[2])) | DRIVING))
    assert column(result, "end_s") == near([2.5, 7])
    assert column(result, "target") == ["west-0", "east-0"]
    assert column(result, "cut_off_s") == near([0.5, 0])
    assert (result.summary["handovers"], result.summary["energy"]["transmit_j"]) == (1, near(4))
    assert result.devices.loc[0, ["x_m", "station"]].tolist() == [40.5, "west-0"]
    assert "handed over from west-0 to east-0 at 1 s" in result.trace.why(0)
    assert result.trace.state(len(result.trace) - 1).serving == {"d-0": "east-0"}


def test_a_transfer_with_its_own_via_ignores_a_handover():
    scenario = two_cells(FIXED | BREAK, d=sender(tasks(0, mbit=[2])) | DRIVING)
    assert ends(scenario, Script(Part("west-0", via="west-0"))) == near([2])


def test_the_margin_delays_a_handover():
    # The east station is 6.02 dB better once it is half as far away: from x = 66.7 m, at 2.62 s.
    radio = SQUARE_LAW | {"handover": {"margin": "6.0206 dB"}}
    trace = run(two_cells(radio, d=sender(tasks()) | DRIVING)).trace
    assert trace.time_s[trace.handovers].tolist() == near([2.7])


def test_the_rate_follows_the_distance():
    # SNR 3 at 1 m gives 2 Mbit/s for 1 s; at 1.732 m it is 1, and gives 1 Mbit/s.
    mobility = {"model": "linear", "velocity": [f"{3**0.5 - 1} m/s", 0], "update": "1 s"}
    group = sender(tasks(0, mbit=[2.5]), watts=3) | {"position": ["1 m", 0], "mobility": mobility}
    assert ends(two_cells(SQUARE_LAW | {"noise": "1 W"}, d=group)) == near([1.5])


@pytest.mark.parametrize(
    ("work_s", "end_s"),
    [
        (2, 2 + 0.4 + 1),  # it is ready after the handover, and crosses two links first
        (0.5, 1.5 + 0.5),  # half is down by then; the rest crosses during the interruption
    ],
)
def test_a_result_follows_its_device(work_s, end_s):
    flow = tasks(0, work_s=[work_s], result={"size": "1 Mbit"})
    radio = FIXED | BREAK | {"downlink_rate": "1 Mbit/s"}
    scenario = two_cells(radio, d=sender(flow) | DRIVING) | {"backhaul": {"latency": "0.2 s"}}
    assert ends(scenario) == near([end_s])


def test_shadowing_keeps_its_spread_and_fades_with_distance():
    radio = OFDMA | {"shadowing": "8 dB", "shadowing_distance": "10 m"}
    still = cell(radio, d=sender(tasks(), count=3000))
    moving = cell(
        radio,
        d=still["devices"]["d"]
        | {"mobility": {"model": "linear", "velocity": ["1 m/s", 0], "update": "1 s"}},
    )

    def decibels(view):
        return [10 * math.log10(each.mean_gain()) for each in view.devices]

    seen = watched(moving | {"duration": "21 s"}, decibels, [0, 1, 5, 20])
    assert seen[0] == pytest.approx(watched(still, decibels, [0])[0])
    assert np.std(seen, axis=1) == pytest.approx(8, rel=0.05)
    assert np.corrcoef(seen)[0, 1:] == pytest.approx(
        [math.cos(math.pi / 20), 0.5**0.5, 0], abs=0.05
    )


def test_without_a_margin_devices_follow_the_best_station_through_new_shadowing():
    walk = {"model": "linear", "velocity": [{"uniform": ["1 m/s", "9 m/s"]}, 0], "update": "1 s"}
    radio = {"shadowing": "8 dB", "shadowing_distance": "10 m", "handover": {"margin": "0 dB"}}
    group = sender(tasks(), count=50) | {"mobility": walk}
    scenario = cell(OFDMA | radio, d=group, e=group) | {"stations": {"s": {"count": 6}}}

    def of_best(view):
        names = [station.name for station in view.stations]
        return [each.mean_gain() / max(map(each.mean_gain, names)) for each in view.devices]

    seen = watched(scenario | {"duration": "9 s"}, of_best, [2, 5, 8])
    assert np.array(seen) == pytest.approx(np.ones((3, 100)))


def test_random_waypoints_keep_their_speed_and_the_area():
    walk = {"mobility": {"model": "random_waypoint", "speed": "30 m/s"}}
    scenario = cell(d=device(tasks(), count=5) | walk)
    ways = np.array(
        watched(
            scenario, lambda view: [d.position_m for d in view.devices], np.arange(0.05, 19, 0.1)
        )
    )
    steps_m = np.hypot(*np.diff(ways, axis=0).T)
    assert (np.median(steps_m), steps_m.max()) == pytest.approx((3, 3))
    assert 0 <= ways.min() < 15 < 85 < ways.max() <= 100


def test_a_users_class_gives_waypoints():
    class North:
        def waypoints(self, start_m, rng):
            yield 2.0, start_m[0], start_m[1] + 10

    group = device(tasks(), position=["1 m", "2 m"], mobility={"model": North, "update": "1 s"})
    seen = watched(cell(d=group), lambda view: view.devices[0].position_m, [1.5, 9])
    assert seen == [(1, 7), (1, 12)]


def test_interference_changes_rates_in_flight():
    # Alone, the SNR is 255: 8 Mbit/s. Together, the other adds 16 times the noise: 4 Mbit/s.
    radio = SQUARE_LAW | {"interference": "co_channel", "noise": f"{1 / 255 / 20**2} W"}
    far_m = 20 * math.sqrt(255 / 16)
    stations = {"s": {"count": 2, "position": [each([0, 20 + far_m], "m"), 0], "server": SERVER}}
    a = sender(tasks(0, mbit=[20])) | {"position": ["20 m", 0]}
    b = sender(tasks(1, mbit=[4])) | {"position": [f"{far_m} m", 0]}
    result = run(cell(radio, a=a, b=b) | {"stations": stations})
    assert column(result, "end_s") == near([3, 2])
    assert "(interference)" in result.trace.why(0)


def test_a_transfer_on_other_subcarriers_is_not_touched():
    radio = SQUARE_LAW | {"interference": "co_channel", "pick": "lowest"}
    a = sender(tasks(0, mbit=[50]), count=2) | {"position": ["20 m", 0]}
    b = sender(tasks(1, mbit=[1])) | {"position": ["80 m", 0]}
    changes = run(two_cells(radio, a=a, b=b)).trace.frame().query("kind == 'rate'")
    assert changes.node.tolist() == ["a-0", "a-0"]


def test_lost_attempts_are_sent_again_whole_and_are_the_same_under_any_agent():
    radio = FIXED | {"loss": {"probability": "50%", "retries": 2}}
    flow = {"arrivals": {"model": "periodic", "period": "40 ms"}, "size": "10 kbit"}
    scenario = cell(radio, d=sender(flow, count=4)) | {"cloud": SERVER}
    table = run(scenario).tasks
    assert table.uplink_s.tolist() == near((0.01 * np.minimum(table.lost_attempts + 1, 3)).tolist())
    shares = table.lost_attempts.value_counts(normalize=True).sort_index()
    assert shares.tolist() == pytest.approx([0.5, 0.25, 0.125, 0.125], abs=0.035)
    assert ((table.reason == "lost") == (table.lost_attempts == 3)).all()
    assert edgelark.run(scenario, "cloud").tasks.lost_attempts.equals(table.lost_attempts)


def test_an_outage_drops_the_servers_work_and_its_devices_hand_over_and_back():
    flow = tasks(0, 2, 6, mbit=[0.5], work_s=[1])
    result = run(two_cells(FIXED, down(1, 4), d=sender(flow) | {"position": ["10 m", 0]}))
    assert column(result, "end_s") == near([1, 3.5, 7.5])
    assert column(result, "target") == ["west-0", "east-0", "west-0"]
    assert (result.tasks.reason[0], result.summary["handovers"]) == ("outage", 2)
    assert result.summary["down_share"] == near(4 / 40)
    assert "west-0 went down at 1 s" in result.trace.why(0)


def test_with_no_station_up_devices_wait_and_the_report_says_why():
    scenario = cell(d=sender(tasks(0, mbit=[2], deadline="3 s")))
    scenario["stations"]["s"]["outages"] = [*down(1, 2)["outages"], *down(2, 3)["outages"]]
    result = run(scenario)
    assert (column(result, "end_s"), column(result, "energy_j")) == (near([6]), near([2]))
    assert CAUSES[causes(RunData(result), np.array([0]))[0]] == "Handover or outage"


def test_agents_see_an_outage():
    class Looking(Agent):
        def on_task(self, task, view):
            self.seen = view.targets(task), view.estimate(task, Part("west-0")).delay_s
            self.facts = view.station("west-0").up, view.device(task.device).connected
            return Part("west-0")

    agent, group = Looking(), device(tasks(1.2, mbit=[1], work_s=[1]), position=["10 m", 0])
    result = run(two_cells(FIXED | BREAK, down(1, 4), d=group), agent)
    assert (agent.seen, agent.facts) == ((["local", "east-0"], math.inf), (False, False))
    assert (result.tasks.reason[0], result.tasks.end_s[0]) == ("outage", near(2.5))


@pytest.mark.parametrize(
    ("radio", "message"),
    [
        ({"handover": {"margin": "3 dB"}}, "only ofdma has"),
        ({"interference": "co_channel"}, "is not a key of fixed"),
        ({"loss": {"probability": "120%"}}, "at most 100%"),
    ],
)
def test_settings_that_a_radio_would_ignore_are_refused(radio, message):
    with pytest.raises(InputError, match=message):
        edgelark.load(cell(FIXED | radio, d=sender(tasks(0))))
