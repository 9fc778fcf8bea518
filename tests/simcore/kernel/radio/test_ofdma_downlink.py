"""The OFDMA downlink. With no loss and 1 W of noise, 3 W on a subcarrier carry 2 Mbit/s."""

from math import log2

import pytest
from support.build import BAND, FIXED, column, near, run, sender, tasks

import edgelark
from edgelark import Agent, Part

SQUARE_LAW = {"reference_loss": "0 dB", "reference_distance": "1 m", "exponent": 2}
RAYLEIGH = {"model": "rayleigh", "coherence_time": "1 s"}


def station(x_m=0, **keys):
    server, position = {"frequency": "unlimited"}, [f"{x_m} m", "0 m"]
    return {"position": position, "transmitter": {"power": "12 W"}, "server": server} | keys


def user(mbit, x_m=0, times_s=(0,), **keys):
    flow = tasks(*times_s, cycles=1, result={"size": f"{mbit} Mbit"})
    return sender(flow) | {"position": [f"{x_m} m", "0 m"]} | keys


def world(devices, stations=None, uplink=BAND, **downlink):
    radio = uplink | {"downlink": {"model": "ofdma"} | downlink}
    scenario = {"duration": "20 s", "agent": "offload", "radio": radio, "devices": devices}
    return scenario | {"stations": stations or {"s": station()}}


def station_j(result):
    return result.summary["energy"]["station_j"]


class Estimates(Agent):
    def on_task(self, task, view):
        self.found = view.estimate(task, Part("s-0"))
        return Part("s-0")


def test_a_result_takes_all_subcarriers_and_the_station_pays():
    scenario = world({"d": user(16, receiver={"power": "1 W"})})
    scenario["objective"] = {"energy": 1, "station_energy": 0.5}
    result = run(scenario, agent := Estimates())
    assert column(result, "downlink_s") == near([2])
    assert column(result, "energy_j") == near([2])
    assert [station_j(result), result.stations.transmit_j[0]] == near([24, 24])
    assert [result.summary["cost"], agent.found.cost] == near([14, 14])
    assert agent.found.delay_s == near(2)


def test_two_results_share_the_band_until_one_ends():
    result = run(world({"a": user(4), "b": user(12)}))
    assert column(result, "end_s") == near([1, 2])
    assert station_j(result) == near(24)


def test_under_fcfs_only_subcarriers_in_use_draw():
    transmitter = {"power": "12 W", "subcarriers": 3, "efficiency": "50%"}
    result = run(world({"a": user(6), "b": user(6)}, {"s": station(transmitter=transmitter)}))
    assert column(result, "end_s") == near([1, 2])
    assert station_j(result) == near(2 * 9 / 0.5)


@pytest.mark.parametrize(("interference", "leak"), [("co_channel", 3 / 4), ("none", 0)])
def test_a_device_hears_the_other_station(interference, leak):
    uplink = BAND | {"path_loss": SQUARE_LAW, "interference": "co_channel"}
    devices, stations = {"a": user(4, 1), "b": user(100, 3.5)}, {"s": station(), "t": station(3)}
    result = run(world(devices, stations, uplink, interference=interference))
    assert result.tasks.end_s[0] == near(1 / log2(1 + 3 / (1 + leak)))


def test_it_has_the_uplinks_link_model_unless_it_gives_another():
    uplink = BAND | {"link": {"model": "attenuated", "factor": 0.5}}
    assert column(run(world({"d": user(8)}, None, uplink)), "end_s") == near([2])
    assert column(run(world({"d": user(8)}, None, uplink, link="shannon")), "end_s") == near([1])


def test_its_own_path_loss_holds_under_any_uplink():
    keys = BAND | {"path_loss": SQUARE_LAW}
    for uplink in BAND, FIXED:
        result = run(world({"d": user(4, 3**0.5)}, None, uplink, **keys))
        assert column(result, "end_s") == near([1])


def test_lost_attempts_are_sent_and_paid_again():
    uplink = BAND | {"loss": {"probability": 1, "retries": 2, "backoff": "0.5 s"}}
    result = run(world({"d": user(8)}, None, uplink))
    assert (column(result, "reason"), column(result, "end_s")) == (["lost"], near([4]))
    assert (station_j(result), result.summary["lost_attempts"]) == (near(36), 3)


def test_losses_are_independent_of_the_uplinks():
    device = user(0.01, times_s=[n / 50 for n in range(800)])
    device["tasks"]["size"] = "1 kbit"
    result = edgelark.run(world({"d": device}, None, BAND | {"loss": 0.5}))
    assert column(result, "reason").count("lost") / 800 == pytest.approx(0.75, abs=0.05)


def test_an_outage_pauses_a_download_and_keeps_its_attempts():
    stations = {"s": station(outages=[{"start": "1.5 s", "duration": "1 s"}])}
    result = run(world({"d": user(8)}, stations, loss={"probability": 1, "retries": 2}))
    assert column(result, "end_s") == near([4])
    assert station_j(result) == near(36)


def test_a_handover_moves_the_rest_and_its_cost():
    stations = {"s": station(outages=[{"start": "1 s", "duration": "9 s"}]), "t": station(5)}
    result = run(world({"d": user(24)}, stations))
    assert column(result, "end_s") == near([3])
    assert result.stations.transmit_j.tolist() == near([12, 24])


def test_a_relay_sends_on_the_whole_of_an_interrupted_result():
    class Relayed(Agent):
        def on_task(self, task, view):
            return Part("s-0", via=["r-0"])

    stations = {"s": station(outages=[{"start": "1 s", "duration": "1 s"}])}
    scenario = world({"d": user(16), "r": {"transmitter": {"power": "1 W"}}}, stations)
    scenario["direct"] = {"model": "fixed", "rate": "4 Mbit/s"}
    assert column(run(scenario, Relayed()), "end_s") == near([3 + 16 / 4])


def test_a_seeded_fork_fades_anew():
    parent = edgelark.Simulation(world({"d": user(30)}, fading=RAYLEIGH))
    parent.run_until(0.5)
    runs = [each.run() for each in (parent.fork(seed=1), parent.fork(), parent)]
    seeded, plain, own = (each.tasks.end_s[0] for each in runs)
    assert seeded != plain == own


def test_an_estimate_counts_the_mean_number_of_attempts():
    scenario = world({"d": user(8)}, loss={"probability": 0.5, "retries": 1})
    scenario["objective"] = {"energy": 0, "station_energy": 1}
    run(scenario, agent := Estimates())
    assert [agent.found.delay_s, agent.found.cost] == near([1.5, 1.5 * 12 + 0.5**2])  # and a miss


def test_the_rate_follows_a_moving_device():
    mobility = {"model": "linear", "velocity": ["1 m/s", "0 m/s"], "update": "1 s"}
    device = user(8 + 2 * log2(1 + 3 / 4), 1, mobility=mobility)
    result = run(world({"d": device}, None, BAND | {"path_loss": SQUARE_LAW}))
    assert result.tasks.end_s[0] == pytest.approx(1.5, abs=1e-6)


def test_sending_empties_the_stations_battery():
    result = run(world({"d": user(16)}, {"s": station(battery={"capacity": "12 J"})}))
    assert column(result, "status") == ["unfinished"]
    assert [station_j(result), result.summary["down_share"]] == near([12, 0.95])


def test_slots_and_warm_up_count_only_the_time_on_the_air():
    scenario = world({"d": user(4, times_s=(0, 5))}) | {"slot": "1 s", "warmup": "4 s"}
    assert station_j(run(scenario)) == near(6)


@pytest.mark.parametrize("fading", [RAYLEIGH, RAYLEIGH | {"correlation": 0.5}])
def test_it_fades_by_draws_of_its_own(fading):
    device = user(0.001, transmitter={"power": "12 W"})
    device["tasks"]["size"] = "1 kbit"
    both = run(world({"d": device}, None, BAND | {"fading": fading})).tasks
    assert both.downlink_s[0] != pytest.approx(both.uplink_s[0], rel=1e-3)
    steady = run(world({"d": device}, None, BAND | {"fading": fading}, fading="none")).tasks
    assert [steady.downlink_s[0], steady.uplink_s[0]] == near([1e3 / 8e6, both.uplink_s[0]])


def test_the_resolved_scenario_gives_the_same_run():
    uplink = BAND | {"fading": RAYLEIGH, "link": "cqi", "access": "noma", "loss": 0.5}
    off = {"fading": "none", "link": "shannon", "access": "orthogonal", "loss": "none"}
    first = run(
        world({"d": user(8, transmitter={"power": "1 W", "subcarriers": 1})}, None, uplink, **off)
    )
    assert column(first, "end_s") == column(run(first.scenario), "end_s") == near([1])


@pytest.mark.parametrize(
    ("scenario", "key"),
    [
        (world({"d": user(1)}, scheduler="agent"), "downlink.scheduler"),
        (world({"d": user(1)}, None, BAND | {"access": "noma"}), "downlink.access"),
        (world({"d": user(1)}, None, BAND | {"subcarriers": "unlimited"}), "downlink.subcarriers"),
        (world({"d": user(1)}, None, FIXED), "downlink.path_loss"),
        (world({"d": user(1)}, path_loss="uma", carrier="2 GHz"), "s.height"),
        (world({"d": user(1)}, {"s": station(transmitter=None)}), "s.transmitter"),
        (world({"d": user(1)}) | {"radio": BAND}, "s.transmitter"),
    ],
)
def test_what_cannot_be_combined_is_refused_by_name(scenario, key):
    with pytest.raises(edgelark.EdgelarkError, match=key):
        edgelark.load(scenario)
