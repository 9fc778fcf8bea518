"""What users stored must open in every later version. The folders here are never remade."""

import shutil
from pathlib import Path

import pytest
from pytest import approx

import edgelark
from edgelark.analysis.run.stored import flat

POWER = "devices.phone.transmitter.power"


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    for name in ("1", "2"):
        shutil.copytree(Path(__file__).parent / name, tmp_path / name)
    monkeypatch.chdir(tmp_path / "1")


def check_pair(result):
    """Four uploads of 0.1 s at 0.2 W, each then served in 0.05 s."""
    assert result.summary["energy"]["device_j"] == approx(0.08)
    assert list(result.tasks["latency_s"]) == approx([0.15] * 4)


def check_sweep(study):
    """A local task takes 1e-27 × (1 GHz)² × 5e8 = 0.5 J, and an upload 0.1 s of the power."""
    energy_j = study.runs.groupby([POWER, "agent"])["energy.device_j"].mean()
    assert len(study.runs) == 8
    assert dict(energy_j) == approx(
        {
            ("200 mW", "local"): 2.0,
            ("400 mW", "local"): 2.0,
            ("200 mW", "offload"): 0.08,
            ("400 mW", "offload"): 0.16,
        }
    )


@pytest.mark.parametrize("file", ["pair.yaml", "run/scenario.yaml", "../2/run/scenario.yaml"])
def test_scenario_file_runs(file):
    check_pair(edgelark.run(file))


@pytest.mark.parametrize("folder", ["run", "../2/run"])
def test_run_folder_opens_with_its_trace_and_report(folder):
    result = edgelark.open_run(folder)
    check_pair(result)
    assert "100 ms sending" in str(result.trace.why(0))
    assert "phone" in result.report("report.html").read_text(encoding="utf-8")


def test_a_narrow_trace_keeps_its_numbers_and_subcarriers():
    """0.1 W over 0.1 W of noise on each of two 5 MHz subcarriers gives 10 Mbit/s."""
    events = edgelark.open_run("../2/run").trace.frame()
    uploads = events.query("kind == 'start' and resource == 'uplink'")
    assert list(uploads["time_s"]) == [0, 1, 2, 3]
    assert list(uploads["rate"]) == approx([1e7] * 4)
    assert list(uploads["detail"]) == [":0 1"] * 4


@pytest.mark.usefixtures("no_lone_worker")
def test_study_file_runs():
    check_sweep(edgelark.study("sweep.yaml", out="again", jobs=1, report=False))


def test_study_folder_opens():
    check_sweep(edgelark.open_study("study"))


@pytest.mark.usefixtures("no_lone_worker")
def test_study_folder_is_extended_and_its_scenarios_run():
    assert len(edgelark.study("sweep.yaml", out="study", seeds=3, jobs=1, report=False).runs) == 12
    tasks = edgelark.run("study/scenarios/offload-ca50ed2d69.yaml").tasks
    assert list(tasks["latency_s"]) == approx([0.15] * 4)


@pytest.mark.parametrize("folder", ["run", "../2/run"])
def test_run_folder_is_replaced_by_force(folder):
    check_pair(edgelark.run(f"{folder}/scenario.yaml", out=folder, force=True, report=False))


def test_policy_folder_offloads_as_it_learned_to():
    check_pair(edgelark.run("pair.yaml", agent="policy"))


def test_a_correction_to_the_planner_runs_and_resumes():
    check_pair(edgelark.run("pair.yaml", agent="../2/policy"))
    resumed = edgelark.train("../2/pair.yaml", "ppo", 128, "../2/policy", resume=True, net_arch=[2])
    check_pair(edgelark.run("pair.yaml", agent=resumed.folder))


def test_a_study_of_a_learner_opens_with_its_start_in_the_label():
    """Four local tasks take 0.5 J each, and four uploads 0.02 J each."""
    runs = edgelark.open_study("../2/study").runs
    energy_j = runs.groupby("agent")["energy.device_j"].mean()
    assert dict(energy_j) == approx({"local": 2.0, "planner + ppo": 0.08})
    check_pair(edgelark.run("../2/study/scenarios/ppo-2e8abde42f.yaml"))


@pytest.mark.parametrize("folder", ["run", "../2/run"])
def test_run_folder_has_every_column_and_figure_of_a_new_run(folder):
    old, new = edgelark.open_run(folder), edgelark.run(f"{folder}/scenario.yaml")
    for name in ("tasks", "devices", "stations", "flows"):
        assert {*old.table(name).column_names} == {*new.table(name).column_names}
    not_kept = {"choices", "generator", "cost_terms.energy", "cost_terms.miss"}
    assert {*flat(new.summary)} - {*flat(old.summary)} <= not_kept
    assert (old.summary["cost_terms"], old.summary["money"]) == ({}, 0)
    assert list(old.tasks["others_j"]) == [0] * 4
    for name in ("consumed_j", "server_j", "grid_j"):
        assert list(old.stations[name]) == approx(list(new.stations[name]))
