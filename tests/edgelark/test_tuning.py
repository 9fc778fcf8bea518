import importlib.util
import inspect
import json
from pathlib import Path

import pandas as pd
import pytest
from support.build import ONE_WATT_CPU, alone, tasks

import edgelark
from edgelark import InputError, RunError
from edgelark.studies import runner, worker
from edgelark.studies.ranges import Range

# One task of 1e9 cycles costs 1e-18 f² + w 1e9 / f, which is least at f = (w / 2)^(1/3) GHz.
ONE_TASK = alone(tasks(0, work_s=[1]), ONE_WATT_CPU) | {"objective": {"latency": 1}}
CLOCK = "parts.0.frequency"
CLOCKED = {"model": "fixed", "parts": [{"target": "local"}], "tune": {CLOCK: ["100 MHz", "1 GHz"]}}
SOURCE = """
import edgelark, gymnasium, numpy as np

class Peak(edgelark.Agent):
    def __init__(self, n=3):
        self.n = n

    def on_start(self, view):
        assert self.n != 1, "one is too few"
        view.record("height", -abs(self.n - 3))

class Always(edgelark.Learner):
    steps, trials, trial_worlds = 1, 1, 1

    def __init__(self, target=0):
        self.target = target

    def start(self, scenario, seed, episode_seeds):
        self.env = gymnasium.make("edgelark/Offload-v0", scenario=scenario)

    def learn(self, until_steps):
        return until_steps

    def policy(self):
        weight = np.zeros((self.env.observation_space.shape[0], 2))
        return edgelark.network_policy(self.env, [(weight, np.eye(2)[self.target])], ["Identity"])
"""


class InThisProcess:
    """Saves the start of a worker, and gives the outcomes in another order than it would."""

    def run(self, listed):
        return ((each, worker.work(each)) for each in reversed(listed))

    def close(self):
        pass


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_pool", lambda *_: InThisProcess())
    monkeypatch.chdir(tmp_path)
    Path("own.py").write_text(SOURCE)

    def run(agent, out="out", **keys):
        design = {"scenario": ONE_TASK, "seeds": 2, "agents": [agent]} | keys
        return edgelark.study(design, out, jobs=1, report=False)

    return run


def test_tuning_finds_each_variants_best_clock_and_goes_on_after_a_stop(study, cli, monkeypatch):
    entry = CLOCKED | {"tuning": {"trials": 24, "seeds": 1}}
    design = {
        "agents": {"slow": entry},
        "vary": {"objective.latency": [0.25, 1]},
        "metrics": ["cost"],
    }
    done = study(None, **design)
    clocks_mhz = [float(value.removesuffix(" MHz")) for value in done.tuned.value]
    assert clocks_mhz == pytest.approx([500, 793.7], rel=0.05)
    costs = done.runs.groupby("objective.latency").cost.mean()
    assert list(costs) == pytest.approx([0.75, 1.8899], rel=0.003)

    lines = Path("out/results.jsonl").read_text().splitlines(keepends=True)
    seeds = [int(json.loads(line)["key"].partition("-")[2]) for line in lines]
    assert min(seeds[:-4]) >= 2**40
    assert sorted(seeds[-4:]) == [1, 1, 2, 2]

    Path("out/results.jsonl").write_text("".join(lines[:30]))
    Path("s.yaml").write_text(json.dumps({"scenario": ONE_TASK, "seeds": 2} | design))
    monkeypatch.setattr(runner, "_pool", lambda *_: runner.LocalPool(1))
    again = cli("study", "s.yaml", "--out", "out", "--jobs", 1)
    assert len(Path("out/results.jsonl").read_text().split("\n{")) == len(lines)
    assert list(pd.read_csv("out/tuned.csv").value) == list(done.tuned.value)
    for text in (again.out, Path("out/report.html").read_text()):
        assert f"{CLOCK}: {done.tuned.value[1]}" in text


def test_variants_share_one_tuning_and_a_narrow_range_is_pointed_out(study):
    once = {"trials": 2, "seeds": 1, "each_variant": False}
    entry = CLOCKED | {"tune": {CLOCK: ["1 Hz", "2 Hz"]}, "tuning": once}
    done = study(entry, vary={"duration": ["1 s", "2 s"]})
    assert len(Path("out/results.jsonl").read_text().splitlines()) == 2 + 2 * 2
    assert done.tuned.value.nunique() == 1

    tuning = {"trials": 8, "seeds": 1, "metric": "custom.height"}
    done = study({"model": "own.py:Peak", "tune": {"n": [3, 4]}, "tuning": tuning})
    assert list(done.tuned.value) == [4]
    assert any("n is at an end of its range" in warning for warning in done.warnings())
    study("local")
    assert not Path("out/tuned.csv").exists()


def test_the_default_is_tried_first_and_failed_trials_are_told(study):
    tuning = {"trials": 1, "seeds": 1, "metric": "-custom.height"}
    entry = {"model": "own.py:Peak", "tune": {"n": [1, 1000]}, "tuning": tuning}
    assert list(study(entry).tuned.value) == [3]

    done = study(entry | {"tune": {"n": [1, 2]}, "tuning": tuning | {"trials": 8}})
    assert (list(done.tuned.value), list(done.tuned.score)) == ([2], [-1])
    assert any("one is too few" in warning for warning in done.warnings())
    with pytest.raises(RunError, match=r"Every trial.*custom\.width is undefined"):
        study(entry | {"tuning": tuning | {"metric": "custom.width"}})


def test_a_learner_is_trained_for_each_trial_and_then_with_the_best_values(study):
    entry = {"train": "own.py:Always", "seeds": 2, "tune": {"target": {"choice": [0, 1]}}}
    entry["tuning"] = {"trials": 6, "seeds": 1}
    done = study(None, scenario="minimal", set={"duration": "2 s"}, agents=["offload", entry])
    # Sending costs 4 mJ, and computing 150 mJ.
    assert list(done.tuned.value) == [1]
    costs = done.runs.groupby("agent").cost.mean()
    assert costs["Always (tuned)"] == pytest.approx(costs["offload"])
    assert len(list(Path("out/policies").iterdir())) == 2 + 1


@pytest.mark.parametrize(
    ("raw", "default", "log", "value"),
    [
        ([1, 8], 2, False, 2),
        ([1, 8], 0.5, False, 2.346),
        ([1.0, 8], 2, False, 2.346),
        ([0.1, 10], None, True, 2.346),
        ({"low": 0.1, "high": 10, "log": False}, None, False, 2.346),
        (["1 ms", "2 s"], None, True, "2.346 ms"),
        (["0%", "50%"], None, False, "2.346%"),
        (["0.1 dBm", "30 dBm"], None, False, "2.346 dBm"),
        ([2.34, 2.35], None, False, 2.34568),
        ({"choice": ["a", "b", "c"]}, None, False, "c"),
    ],
)
def test_a_range_is_read_as_it_is_written(raw, default, log, value):
    option = inspect.Parameter("x", inspect.Parameter.KEYWORD_ONLY, default=default)
    found = Range.parse(raw).of(option)
    assert (found.log, found.value(2.345678)) == (log, value)


def test_a_default_is_found_in_the_ranges_unit():
    seconds = Range.parse(["100 ms", "5 s"])
    assert [seconds.number(each) for each in ("1 s", "6 s", "1 W", None)] == [1000, *[None] * 3]
    assert Range.parse(["0%", "50%"]).number(0.05) == pytest.approx(5)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"tune": {"v": [2, 1]}}, "must rise"),
        ({"tune": {"v": [1, 2, 3]}}, "must be .low, high."),
        ({"tune": {"v": ["1 s", "2 W"]}}, "of one kind"),
        ({"tune": {"v": {"low": 0, "high": 1, "log": True}}}, "reaches 0"),
        ({"tune": {"v": [-1, 1]}}, "at least 0"),
        ({"tune": {"w": [1, 2]}}, 'no option "w"'),
        ({"tune": {"v": [1, 2]}, "v": 3}, "given a value too"),
        ({"tune": {"v": [1, 2]}, "tuning": {"metric": "cots"}}, "is no figure"),
        ({"tune": {"v": [1, 2]}, "tuning": {"set": {"seed": 2}}}, "no effect"),
        ({"tune": {}}, "is empty"),
        ({"tuning": {"trials": 3}}, "tune is missing"),
    ],
)
def test_mistakes_are_refused_before_any_run(keys, words, study):
    with pytest.raises(InputError, match=words):
        study({"model": "lyapunov"} | keys)
    assert not Path("out").exists()


def test_without_optuna_it_names_the_extra(study, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"needs Optuna.*\[tune\]"):
        study(CLOCKED)


def test_a_metric_of_which_more_is_better_is_maximised(tmp_path, no_lone_worker):
    # Only the faster clock ends the task by its deadline.
    scenario = alone(tasks(0, work_s=[1], deadline="2 s"))
    tune = {"tune": {CLOCK: {"choice": ["100 MHz", "1 GHz"]}}}
    entry = CLOCKED | tune | {"tuning": {"trials": 8, "seeds": 1, "metric": "completion_rate"}}
    study = {"scenario": scenario, "agents": [entry], "seeds": 1}
    tuned = edgelark.study(study, tmp_path, jobs=1, report=False).tuned
    assert list(tuned["value"]) == ["1 GHz"]
