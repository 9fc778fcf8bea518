"""TR 37.885's losses between vehicles, and which law holds between two devices."""

import math

import pytest
import yaml

import edgelark
from edgelark.simcore.errors import InputError
from tests.simcore.kernel.radio.test_path_loss import BAND, LOG_DISTANCE, losses, site
from tests.support.build import sender, tasks


@pytest.mark.parametrize(
    ("model", "sight", "expected_db"),
    [
        ("v2v_urban", "always", 84.8913),
        ("v2v_highway", "always", 86.3794),
        ("v2v_urban", "never", 110.0605),
        ("v2v_highway", "never", 110.0605),
    ],
)
def test_losses_at_100_m_and_5_ghz(model, sight, expected_db):
    found = losses({"model": model, "sight": sight}, [100], 5, 1.6, 1.6)
    assert found == pytest.approx([expected_db], abs=1e-4)


def links(law, x_m, height_m=1.6, **radio):
    return edgelark.run(site(law, [x_m], 5, height_m, height_m, 1500, **radio)).devices


@pytest.mark.parametrize(
    ("model", "x_m", "chance"),
    [("v2v_urban", 100, 0.3358), ("v2v_highway", 100, 0.8403), ("v2v_highway", 800, 0.215)],
)
def test_chance_that_no_vehicle_blocks(model, x_m, chance):
    assert links(model, x_m).in_sight.mean() == pytest.approx(chance, abs=0.04)


@pytest.mark.parametrize(("height_m", "mean_db", "spread_db"), [(1.6, 9, 4), (0.75, 13, 4.5)])
def test_a_vehicle_adds_a_normal_loss(height_m, mean_db, spread_db):
    """At 1 km the mean has grown by 15 × 3 − 41 = 4 dB, and clipping at 0 hardly matters."""
    added_db = links("v2v_urban", 1000, height_m, shadowing="0 dB").path_loss_db - 101.5913
    assert added_db.mean() == pytest.approx(mean_db, abs=0.4)
    assert added_db.std() == pytest.approx(spread_db, abs=0.3)


def test_no_vehicle_blocks_antennas_above_it():
    assert links("v2v_urban", 300, 3).in_sight.all()


@pytest.mark.parametrize(("sight", "spread_db"), [("always", 3), ("never", 4)])
def test_shadowing(sight, spread_db):
    found = links({"model": "v2v_urban", "sight": sight}, 100).path_loss_db.std()
    assert found == pytest.approx(spread_db, abs=0.25)


def cars(uplink_law, direct):
    """One car sends 1 Mbit to another, 100 m away. Later, a third sends to a station 10 m away."""
    helper = {"serves": True, "cpu": {"frequency": "unlimited", "capacitance": 0}}
    to_helper = {"agent": {"model": "fixed", "parts": [{"target": "helper-0"}]}}
    return {
        "duration": "9 s",
        "agent": "offload",
        "radio": BAND | {"carrier": "5 GHz", "path_loss": uplink_law, "shadowing": "0 dB"},
        "direct": direct,
        "stations": {"s": {"position": ["0 m", "0 m"], "server": {"frequency": "unlimited"}}},
        "devices": {
            "car": sender(tasks(0, mbit=[1], cycles=1)) | to_helper | {"position": ["0 m", "5 m"]},
            "helper": helper | {"position": ["100 m", "5 m"], "transmitter": {"power": "1 W"}},
            "third": sender(tasks(5, mbit=[1])) | {"position": ["10 m", "0 m"]},
        },
    }


ON_UPLINK = {"model": "ofdma", "band": "uplink"}
OWN_BAND = BAND | {"carrier": "5 GHz", "shadowing": "0 dB"}
CLEAR = {"path_loss": {"model": "v2v_urban", "sight": "always"}}


@pytest.mark.parametrize("band", [ON_UPLINK, OWN_BAND])
def test_direct_links_have_their_own_law(band):
    scenario = edgelark.load(cars(LOG_DISTANCE, band | CLEAR))
    to_station_db = 40 + 30 * math.log10(math.hypot(10, 1.6))  # cars are 1.6 m high
    expected_s = [1 / math.log2(1 + 10 ** (12 - db / 10)) for db in (84.8913, to_station_db)]
    for each in scenario, yaml.safe_load(yaml.safe_dump(scenario.plain())):
        assert edgelark.run(each).tasks.uplink_s.tolist() == pytest.approx(expected_s, rel=1e-5)


def test_direct_shadowing_leaves_the_uplink_alone():
    plain, shadowed = (
        edgelark.run(cars(LOG_DISTANCE, ON_UPLINK | own)).tasks.uplink_s
        for own in ({}, {"shadowing": "6 dB"})
    )
    assert (plain == shadowed).tolist() == [False, True]


@pytest.mark.parametrize(
    "law", ["umi", "uma", "rma", "inf_sh", {"model": "air_to_ground", "environment": "urban"}]
)
def test_a_law_for_high_stations_is_refused_between_devices(law):
    own = {"path_loss": law}
    for scenario in (
        cars(law, ON_UPLINK),
        cars(LOG_DISTANCE, ON_UPLINK | own),
        cars(LOG_DISTANCE, OWN_BAND | own),
    ):
        with pytest.raises(InputError, match=r"direct\.path_loss.*high station.*v2v_urban"):
            edgelark.load(scenario)
    edgelark.load(cars(law, ON_UPLINK | CLEAR))


def test_a_direct_law_needs_the_uplinks_carrier():
    scenario = cars(LOG_DISTANCE, ON_UPLINK | CLEAR)
    assert not list(edgelark.load(scenario).warnings())
    del scenario["radio"]["carrier"]
    with pytest.raises(InputError, match=r"radio\.carrier is missing, and v2v_urban"):
        edgelark.load(scenario)
