"""Path loss, sight and heights. The losses at 5 GHz are those that ns-3 checks its models with."""

import math

import numpy as np
import pytest

import edgelark
from edgelark import Simulation
from edgelark.simcore.errors import InputError
from edgelark.simcore.kernel.radio.path_loss import Geometry
from edgelark.simcore.scenario.path_loss import Shadowing

BAND = {"model": "ofdma", "subcarriers": 1, "subcarrier_bandwidth": "1 MHz", "noise": "1 pW"}
LOG_DISTANCE = {"reference_loss": "40 dB", "reference_distance": "1 m", "exponent": 3}
MODELS = ["uma", "umi", "rma", "inh_mixed", "inh_open", "inf_sl", "inf_dl", "inf_sh", "inf_dh"]


def metres(value):
    return None if value is None else f"{value} m"


def site(law, xs_m, ghz=3.5, station_m=None, device_m=None, count=None, **radio):
    places = {"sequence": [[f"{x} m", "0 m"] for x in xs_m]}
    return {
        "duration": "1 s",
        "radio": BAND | {"carrier": f"{ghz} GHz", "path_loss": law} | radio,
        "stations": {"s": {"position": ["0 m", "0 m"], "height": metres(station_m)}},
        "devices": {
            "d": {"count": count or len(xs_m), "position": places, "height": metres(device_m)}
        },
    }


def losses(law, xs_m, *args):
    return edgelark.run(site(law, xs_m, *args, shadowing="0 dB")).devices.path_loss_db.tolist()


def law_of(model):
    return edgelark.load(site(model, [1])).radio.path_loss.make(3.5e9, Shadowing(None, None))


@pytest.mark.parametrize(
    ("model", "sight", "by_distance"),
    [
        ("rma", "always", {10: 77.3784, 100: 87.2965, 1000: 108.5577, 10000: 140.3896}),
        ("rma", "never", {10: 77.3784, 100: 95.7718, 1000: 133.5223, 5000: 160.5169}),
        ("uma", "always", {10: 72.9380, 100: 86.2362, 1000: 109.7252, 5000: 137.6794}),
        ("uma", "never", {10: 82.5131, 100: 106.1356, 1000: 144.7641, 5000: 172.0753}),
        ("umi", "always", {10: 69.8591, 100: 88.4122, 1000: 119.3114, 5000: 147.2696}),
        ("umi", "never", {10: 76.7563, 100: 107.9432, 1000: 143.1886, 5000: 167.8617}),
        ("inh_open", "always", {1: 50.8072, 10: 63.7630, 50: 75.7750, 100: 80.9802}),
        ("inh_mixed", "never", {1: 50.8072, 10: 73.1894, 50: 99.7824, 100: 111.3062}),
    ],
)
def test_losses_at_5_ghz(model, sight, by_distance):
    found = losses({"model": model, "sight": sight}, by_distance, 5, None, 1.5)
    assert found == pytest.approx(list(by_distance.values()), abs=1e-4)


@pytest.mark.parametrize(
    ("model", "ghz", "station_m", "device_m", "x_m", "expected"),
    [
        ("uma", 2, 25, 10, 300, [88.5292, 111.2877]),
        ("umi", 28, 10, 4.5, 100, [103.3569, 122.9476]),
        ("rma", 0.7, None, None, 3000, [112.4578, 134.8694]),
        ("inh_open", 3.5, None, None, 20, [65.8266, 80.7595]),
        ("inf_sl", 3.5, None, None, 50, [78.7051, 87.2051]),
        ("inf_dl", 3.5, None, None, 50, [78.7051, 90.1346]),
        ("inf_dl", 3.5, None, None, 0, [42.1773, 43.8814]),  # counts as 1 m
        ("inf_sh", 3.5, None, None, math.sqrt(50**2 - 6.5**2), [78.7051, 82.3577]),
        ("inf_dh", 3.5, 1.5, None, 200, [91.6494, 94.9039]),
        ("umi", 5, None, None, 2, [69.8591, 76.7563]),  # counts as 10 m
    ],
)
def test_other_carriers_and_heights(model, ghz, station_m, device_m, x_m, expected):
    laws = ({"model": model, "sight": sight} for sight in ("always", "never"))
    found = [losses(law, [x_m], ghz, station_m, device_m)[0] for law in laws]
    assert found == pytest.approx(expected, abs=1e-4)


def test_free_space_and_air_to_ground():
    assert losses("free_space", [60], 3.5, 80) == pytest.approx([83.3291], abs=1e-4)
    town = {"model": "air_to_ground", "environment": "dense_urban"}
    assert losses(town, [100, 500], 2, 100) == pytest.approx([88.3051, 114.1055], abs=1e-4)
    assert edgelark.run(site(town, [1])).devices.in_sight.isna().all()


@pytest.mark.parametrize(
    ("model", "heights_m", "by_distance"),
    [
        ("rma", (35, 1.5), {10: 1, 100: 0.913931, 1000: 0.371577}),
        ("uma", (25, 1.5), {18: 1, 50: 0.649402, 100: 0.347671}),
        ("uma", (25, 15), {50: 0.655905, 100: 0.367628}),
        ("umi", (10, 1.5), {18: 1, 50: 0.519585, 100: 0.230985}),
        ("inh_mixed", (3, 1), {1.2: 1, 5: 0.445521, 10: 0.287424}),
        ("inh_open", (3, 1), {5: 1, 30: 0.702502, 100: 0.424394}),
        ("inf_sl", (1.5, 1.5), {5: 0.894427, 20: 0.64}),
        ("inf_dl", (1.5, 1.5), {5: 0.101193}),
        ("inf_sh", (8, 1.5), {20: 0.966253}),
        ("inf_dh", (8, 1.5), {5: 0.204766}),
    ],
)
def test_chances_of_sight(model, heights_m, by_distance):
    found = [law_of(model).sight_chance(float(x), *map(float, heights_m)) for x in by_distance]
    assert found == pytest.approx(list(by_distance.values()), abs=1e-6)


def test_sight_is_drawn_for_each_link_and_sets_its_shadowing():
    devices = edgelark.run(site("umi", [50], count=2000)).devices
    assert devices.in_sight.mean() == pytest.approx(0.5196, abs=0.04)
    by_sight = devices.groupby("in_sight").path_loss_db
    assert by_sight.mean().tolist() == pytest.approx([94.18, 79.09], abs=0.8)
    assert by_sight.std().tolist() == pytest.approx([7.82, 4], rel=0.08)


@pytest.mark.parametrize("model", [*MODELS, {"model": "air_to_ground", "environment": "urban"}])
def test_the_bounds_of_the_search_hold_at_all_heights(model):
    law, link, rng = law_of(model), Geometry(), np.random.default_rng(1)
    ranges = [
        (h.least_m, min(h.most_m, 300))
        for h in edgelark.load(site(model, [1])).radio.path_loss.heights()
    ]
    for key in range(1000):
        stations_m, devices_m = (np.sort(rng.uniform(*ends, 2)).tolist() for ends in ranges)
        law.top_station_m, law.top_device_m = stations_m[1], devices_m[1]
        link.station_height_m, link.device_height_m = stations_m[key % 2], devices_m[key % 2]
        near_m = 10 ** rng.uniform(-1, 4.5)
        link.key, link.ground_m, link.sight_draw = key, near_m * rng.uniform(1, 1.3), rng.random()
        link.distance_m = math.hypot(link.ground_m, link.station_height_m - link.device_height_m)
        blocked = link.sight_draw > law.most_sight(near_m)
        least_db = law.least_blocked_db(near_m) if blocked else law.least_db(near_m)
        assert law.mean_db(link) >= least_db - 1e-9 >= law.least_db(near_m) - 2e-9


def driving(**radio):
    scenario = site("inh_open", [60], count=200, **radio) | {"duration": "4 s"}
    moving = {"model": "linear", "velocity": ["0 m/s", "10 m/s"], "update": "1 s"}
    scenario["devices"]["d"]["mobility"] = moving
    return Simulation(scenario, trace=False)


def gains(simulation, time_s):
    simulation.run_until(time_s)
    return np.array([device.attachment.gain for device in simulation._run.world.devices])


def test_sight_changes_along_the_way_and_a_fork_redraws_only_what_is_ahead():
    run = driving(shadowing="0 dB")
    before = gains(run, 1.5)
    same, other = run.fork(), run.fork(7)
    channel, devices = other._run.world.band.channel, other._run.world.devices
    assert [10 ** (-channel.loss_db(d, d.station) / 10) for d in devices] == pytest.approx(before)
    later = gains(run, 3.5)
    assert (gains(same, 3.5) == later).all()
    # The chance is about a half, so half of all new draws give the other state.
    assert 0.35 < (gains(other, 3.5) != later).mean() < 0.65
    assert 0.35 < ((before > before.mean()) != (later > later.mean())).mean() < 0.65


def test_a_serving_link_beyond_the_range_is_extrapolated_with_one_warning():
    assert not edgelark.run(site("inh_open", [140])).summary["warnings"]
    (warning,) = edgelark.run(site("inh_open", [140, 200, 300])).summary["warnings"]
    assert "d-1" in warning
    assert "extrapolated" in warning
    leaving = site("inh_open", [140])
    leaving["devices"]["d"]["mobility"] = {"model": "linear", "velocity": ["20 m/s", "0 m/s"]}
    assert "extrapolated" in edgelark.run(leaving).summary["warnings"][0]


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        (site("uma", [1], carrier=None), "carrier is missing"),
        (site("rma", [1], 60), "0.5 to 30 GHz"),
        (site("umi", [1], device_m=1), "d.height is 1 m"),
        (site("umi", [1], station_m=100), "s.height is 100 m"),
        (site("inf_sh", [1], device_m=2), "d.height is 2 m"),
        (site({"model": "inf_sl", "clutter_height": "3 m"}, [1]), "no effect"),
        (site({"model": "free_space", "sight": "never"}, [1]), "not a key"),
    ],
)
def test_refusals(scenario, words):
    with pytest.raises(InputError, match=words):
        edgelark.load(scenario)


def test_a_carrier_that_nothing_uses_is_warned_of():
    (warning,) = edgelark.run(site(LOG_DISTANCE, [1])).summary["warnings"]
    assert "carrier has no effect" in warning
