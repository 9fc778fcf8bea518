"""Users' own learners."""

import json
import runpy
from dataclasses import replace

import pytest

import edgelark
from edgelark import InputError, RunError
from edgelark.agents.learning import training

SOURCE = """
import edgelark, gymnasium, numpy as np

STARTS = []


class Always(edgelark.Learner):
    steps, trials, trial_worlds, rivals = 2, 1, 1, {}

    def __init__(self, target=0):
        self.target = target

    def start(self, scenario, seed, episode_seeds):
        STARTS.append(seed)
        self.env = gymnasium.make("edgelark/Offload-v0", scenario=scenario)

    def learn(self, until_steps):
        return until_steps

    def notes(self):
        return {"starts": len(STARTS)}

    def policy(self):
        weight = np.zeros((self.env.observation_space.shape[0], 2))
        return edgelark.network_policy(self.env, [(weight, np.eye(2)[self.target])], ["Identity"])


class Stuck(Always):
    def learn(self, until_steps):
        return 0


class Misspelt(Always):
    judged_by = "latency.mean"


class Unjudged(Always):
    judged_by = "custom.unrecorded"


class Shapeless(Always):
    def policy(self):
        return edgelark.Agent()
"""
SHORT = edgelark.load("minimal", {"duration": "2 s"})


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (path := tmp_path / "own_learner.py").write_text(SOURCE)
    return path


@pytest.mark.parametrize("form", ["file", "module", "class"])
def test_its_policy_acts_without_its_code(form, file, tmp_path):
    forms = {"file": f"{file}:Always", "module": "own_learner:Always"}
    algo = forms.get(form) or runpy.run_path(str(file))["Always"]
    done = edgelark.train(SHORT, algo, out=tmp_path / "policy", target=1)
    file.unlink()
    ours, offload = (edgelark.run(SHORT, agent).summary for agent in (done.folder, "offload"))
    assert ours["fingerprint"] == offload["fingerprint"]


def test_its_file_starts_fresh_for_each_training(file, tmp_path):
    for name in "ab":
        assert edgelark.train(SHORT, f"{file}:Always", out=tmp_path / name).curve["starts"] == [
            1,
            1,
        ]


@pytest.mark.parametrize(
    ("name", "error", "words"),
    [
        ("", InputError, "names no class"),
        (":STARTS", InputError, "subclass of edgelark.Learner"),
        (":Stuck", RunError, "returned 0 after 0 steps"),
        (":Shapeless", RunError, "network_policy"),
        (":Misspelt", InputError, 'Did you mean "mean_s"'),
        (":Unjudged", RunError, "undefined in every evaluation"),
    ],
)
def test_mistakes_are_explained(name, error, words, file, tmp_path):
    with pytest.raises(error, match=words):
        edgelark.train(SHORT, f"{file}{name}", out=tmp_path / "policy")


def test_a_trial_whose_figure_is_undefined_counts_as_the_worst(file, monkeypatch):
    learner = runpy.run_path(str(file))["Always"]()
    learner.steps = learner.trials = 4
    costs = iter([None, None, 7.0, None, 9.0])  # untrained, and after each step
    figure = training._figure
    monkeypatch.setattr(
        training, "_figure", lambda s, name: next(costs) if name == "cost" else figure(s, name)
    )
    run = training.Training(learner, SHORT, 1)
    policy = learner.policy
    learner.policy = lambda: replace(made := policy(), settings=made.settings | {"at": run.steps})
    assert run.run().settings["at"] == 2


@pytest.mark.parametrize("form", ["file", "module", "class"])
def test_a_study_trains_it(form, file, tmp_path):
    names = {"file": "own_learner.py:Always", "module": "own_learner:Always"}
    learner = {"train": names.get(form) or runpy.run_path(str(file))["Always"], "target": 1}
    design = {"scenario": "minimal", "set": {"duration": "2 s"}, "seeds": 2}
    design["agents"] = ["offload", learner | {"seeds": 1}]
    if form == "file":  # which is found beside the study's file
        (tmp_path / "study.yaml").write_text(json.dumps(design))
    source = tmp_path / "study.yaml" if form == "file" else design
    runs = edgelark.study(source, tmp_path / "out", jobs=1, report=False).runs
    costs = runs.groupby("agent").cost.sum()
    assert costs["Always"] == costs["offload"]
