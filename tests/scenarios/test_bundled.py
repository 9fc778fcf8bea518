import pytest

import edgelark
from edgelark.cli.library import new
from edgelark.loading.bundled import bundled

EXAMPLES = [
    "minimal",
    "own-agent",
    "status-updates",
    "street",
    "own-models",
    "simpy-process",
    "road",
    "station-failure",
]


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_copy_runs_and_its_run_folder_repeats_it(name, tmp_path):
    new(name, tmp_path)
    out = tmp_path / "run"
    result = edgelark.run(tmp_path / bundled()[name].name, out=out, trace=False, report=False)
    assert result.summary["completion_rate"] > 0.8
    assert edgelark.run(out / "scenario.yaml").summary == result.summary


def test_minimal_spends_its_power_for_its_time_on_air():
    # 200 kbit at 10 Mbit/s takes 20 ms, which at 200 mW is 4 mJ.
    tasks = edgelark.run("minimal").tasks.dropna(subset="latency_s")
    assert tasks.energy_j.to_numpy() == pytest.approx(0.004)


def test_own_agent_uses_both_processors_and_beats_either_alone():
    own, local, offload = (edgelark.run("own-agent", agent=a) for a in (None, "local", "offload"))
    assert set(own.tasks.target) == {"local", "edge-0"}
    for other in (local, offload):
        assert own.summary["latency"]["mean_s"] < other.summary["latency"]["mean_s"]


def test_max_age_first_drains_batteries_that_age_threshold_spares():
    # Max-age-first offers 20 updates a second of 1.6 mJ: 32 mW, against about 22 mW of harvest.
    assert edgelark.run("status-updates").summary["off_share"] > 0.1
    sparing = edgelark.run("status-updates", agent="age-threshold").summary
    assert sparing["off_share"] < 0.01
    assert sparing["aoi"]["never_refreshed"] == 0


def test_street_passes_work_along_its_backhaul():
    result = edgelark.run("street")
    assert len(result.devices) == 2 + 4 + 6 + 8 + 10
    assert (result.tasks.backhaul_s > 0).any()


def test_own_models_take_effect():
    result = edgelark.run("own-models")
    assert set(result.tasks.groupby(["device", "arrival_s"]).size()) == {3}
    # The machine runs from 5/14 to 5/6 of the time, give or take a last run of 5 s.
    assert result.devices.harvested_j.between(0.02 * 60 * 5 / 14, 0.02 * (50 + 5)).all()


def test_the_patrol_sets_off_a_camera_every_two_seconds():
    result = edgelark.run("simpy-process")
    assert result.tasks.arrival_s.tolist() == list(range(2, 61, 2))
    assert result.summary["custom"] == {"rounds": 5}
    # 2 Mbit at 10 Mbit/s, then 6e8 cycles at 3 GHz.
    assert result.tasks.latency_s.to_numpy() == pytest.approx(0.2 + 0.2)


def test_a_margin_spares_the_road_some_handovers():
    eager, patient = (
        edgelark.run(edgelark.load("road", {"duration": "10 s", "radio.handover.margin": margin}))
        for margin in ("0 dB", "6 dB")
    )
    assert eager.summary["handovers"] > patient.summary["handovers"] > 0


def test_the_misses_of_a_station_failure_fall_in_its_outage(tmp_path):
    tasks = edgelark.run("station-failure", out=tmp_path).tasks
    assert tasks.query("status == 'dropped'").arrival_s.between(14.7, 25.5).mean() > 0.9
    assert "middle-0 had an outage from 15 s to 25 s" in (tmp_path / "report.html").read_text()
