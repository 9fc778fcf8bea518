import errno
import json
import shutil
import subprocess
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import Mock

import gymnasium
import numpy as np
import pytest
from support.build import cell, device, tasks

import edgelark
from edgelark.agents.learning.learner import episode_seeds, full_label, make_learner
from edgelark.agents.learning.sb3 import algorithm as sb3
from edgelark.agents.learning.sb3 import batch as sb3_batch
from edgelark.agents.learning.sb3 import rescaling
from edgelark.agents.learning.training import Training
from edgelark.agents.policy import Policy
from edgelark.analysis.study import training_report
from edgelark.environments import offload_env
from edgelark.studies.rivals import rival_runs

STORED = Path(__file__).parents[1] / "formats/1/policy"
SHORT = {"duration": "2 s"}
TINY = ["--set", "duration=2 s", "-o", "envs=2"]


@pytest.fixture
def sampling_less(monkeypatch):
    monkeypatch.setattr(sb3_batch, "_SAMPLED", 200)
    monkeypatch.setattr(sb3.Sb3, "trials", 2)


@pytest.mark.parametrize(
    ("costs", "judged_by", "words"),
    [
        ([12, 22, 32], "cost", "loses to the best built-in agent, low: its cost is 10.0% higher"),
        ([5, 14, 23], "cost", "beats the best built-in agent, low: its cost is 30.0% lower"),
        ([13, 17, 33], "cost", "is level with the best built-in agent, low: its cost is 5.0% h"),
        ([5, 14, 23], "-cost", "loses to the best built-in agent, high: its cost is 72.0% lower"),
    ],
)
def test_the_verdict_names_the_best_rival(costs, judged_by, words):
    agents = {"policy": costs, "high": [40, 50, 60], "low": [10, 20, 30]}
    run = {"fingerprint": "", "series": {}, "warnings": []}
    runs = {name: [run | {"figures": {"cost": c}} for c in each] for name, each in agents.items()}
    part = training_report.as_part(runs, [1, 2, 3], {"key": "", "curve": {}, "cpu_s": 0}, "cost")
    assert words in training_report.verdict(part, judged_by)
    assert "choices" not in training_report.verdict(part, judged_by)
    for label, theirs in runs.items():
        for each in theirs:
            each["choices"] = ["target", "split"] if label == "policy" else ["target"]
    part = training_report.as_part(runs, [1, 2, 3], {"key": "", "curve": {}, "cpu_s": 0}, "cost")
    assert "the policy used target, split;" in training_report.verdict(part, judged_by)


@pytest.mark.parametrize("algo", ["dqn", "td3", "sac"])
def test_an_untrained_correction_is_the_planner(algo, sampling_less):
    scenario, learner = (
        edgelark.load("minimal", SHORT),
        make_learner(algo, {"envs": 1, "base": "planner"}),
    )
    learner.start(scenario, 1, episode_seeds(1, "test"))
    runs = [edgelark.run(scenario, a).summary for a in ("planner", learner.policy().agent())]
    assert runs[0]["fingerprint"] == runs[1]["fingerprint"]


@pytest.mark.parametrize(
    ("options", "cut_s"),
    [({"base": "planner"}, 10), ({"steps": 10**6}, 30), ({"steps": 200_000}, 20)],
)
def test_a_long_scenario_is_cut_for_its_trials(options, cut_s):
    """A hundred tasks arrive in each second."""
    scenario = edgelark.load("congested-edge", {"duration": "1000 s"})
    learner = make_learner("ppo", options)
    learner.start(scenario, 1, episode_seeds(1, "test"))
    assert learner.trial_scenario(scenario).duration == pytest.approx(cut_s, rel=0.1)


def test_a_resumed_training_keeps_the_actions_of_its_policy(sampling_less):
    learner = make_learner("ppo", {"envs": 1})
    learner.resumes(Policy.load(STORED))
    learner.start(edgelark.load("minimal", SHORT), 1, episode_seeds(1, "test"))
    assert learner.policy().settings["actions"] == ["local", "server_0"]


@pytest.mark.parametrize("algo", ["ppo", "dqn"])
def test_true_costs_are_written_back_to_their_own_steps(algo, sampling_less, monkeypatch):
    monkeypatch.setattr(rescaling, "_FOLLOWING", 0.0)  # so that the rewards keep their unit
    scenario = edgelark.load("congested-edge", SHORT)
    learner = make_learner(
        algo,
        {"envs": 1, "gamma": 0.0, "batch_size": 20, "actions": "discrete"}
        | ({"n_steps": 500} if algo == "ppo" else {}),
    )
    learner.start(scenario, 1, iter([5] * 99))
    learner.learn(500)
    buffer, batch = (
        getattr(learner.model, "replay_buffer", None) or learner.model.rollout_buffer,
        learner.batch,
    )
    actions = iter(buffer.actions.ravel())

    class Replay(edgelark.Agent):
        def on_task(self, task, view):
            return edgelark.Part(["local", "serving"][int(next(actions))])

    tasks = edgelark.run(scenario, Replay(), seed=5).tasks.dropna(subset="latency_s")
    costs = batch.mean_cost - batch.scale * buffer.rewards.ravel()[tasks.id]
    assert (tasks.status == "late").any()
    assert costs == pytest.approx(tasks.energy_j + (tasks.status == "late"), abs=1e-5)


@pytest.mark.parametrize(
    ("algo", "name", "actions"),
    [
        *[(algo, "Offload", "discrete") for algo in ("PPO", "A2C", "DQN")],
        *[(algo, "Offload", "continuous") for algo in ("PPO", "DDPG", "SAC")],
        ("TD3", "Control", "continuous"),
        ("PPO", "Control", "discrete"),
    ],
)
def test_an_exported_model_acts_as_sb3_does(algo, name, actions, tmp_path):
    import stable_baselines3
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    small = (
        SHORT | {"warmup": 0} | {f"devices.{n}.count": 2 for n in ("camera", "sensor", "headset")}
    )
    make = partial(
        gymnasium.make, f"edgelark/{name}-v0", scenario="campus", overrides=small, actions=actions
    )
    env = VecNormalize(DummyVecEnv([make]))
    options = {"n_steps": 64} if algo == "PPO" else {} if algo == "A2C" else {"buffer_size": 99}
    model = getattr(stable_baselines3, algo)("MlpPolicy", env, seed=0, **options).learn(64)
    agent = Policy.load(edgelark.export(model, tmp_path)).agent()
    plain = make()
    observation, _ = plain.reset(seed=1)
    for _ in range(15):
        expected = model.predict(env.normalize_obs(observation), deterministic=True)[0]
        assert agent.action(observation) == pytest.approx(expected, abs=1e-5)
        observation = plain.step(expected)[0]
    if actions == "discrete":
        scenario = plain.unwrapped.scenario
        runs = [edgelark.run(scenario, a).summary for a in (tmp_path, edgelark.as_agent(model))]
        assert runs[0]["fingerprint"] == runs[1]["fingerprint"]


def test_environments_work_in_subprocesses(tmp_path):
    from stable_baselines3 import A2C
    from stable_baselines3.common.vec_env import SubprocVecEnv

    env = SubprocVecEnv([partial(offload_env, "minimal", SHORT)] * 2)
    try:
        edgelark.export(A2C("MlpPolicy", env, seed=0).learn(100), tmp_path)
    finally:
        env.close()
    assert edgelark.run("minimal", tmp_path).summary["tasks"]["on_time"] > 0


def test_train_makes_a_folder_that_runs_without_torch_and_says_where_it_does_not_fit(
    cli, sampling_less
):
    words = [
        "train",
        "minimal",
        "--out",
        "policy",
        *TINY,
        "-o",
        "n_steps=32",
        "-o",
        "batch_size=64",
    ]
    done = cli(*words, "--steps", 128)
    assert done.code == 0, done.err
    assert all(
        word in done.out for word in ("local", "greedy", "planner", "±", "best built-in agent")
    )
    assert Path("policy/learning-curve.png").stat().st_size > 1000
    assert "--resume" in cli(*words).err
    assert cli(*words, "--steps", 256, "--resume").code == 0
    assert json.loads(Path("policy/curve.json").read_text())["steps"] == [0, 64, 128, 256]
    assert (
        "another algorithm"
        in cli("train", "minimal", "--algo", "dqn", "--out", "policy", "--resume").err
    )
    code = (
        "import edgelark, sys; scenario = edgelark.load('minimal', {'devices.phone.count': 9})\n"
        "edgelark.run(scenario, 'policy'); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    done = cli("run", "campus", "--agent", "policy")
    assert done.code == 2
    assert "servers in view: 1 in training, 4 here; a cloud: no in training, yes here" in done.err
    settings = Path("policy/policy.json").read_text()
    for name, text in [
        ("policy.json", settings.replace('"offload"', '"os:system"')),
        ("policy.json", settings.replace("Tanh", "Other")),
        ("weights.safetensors", "cut"),
    ]:
        Path("policy", name).write_text(text)
        done = cli("run", "minimal", "--agent", "policy")
        assert (done.code, "damaged" in done.err) == (2, True)


@pytest.mark.parametrize("algo", ["a2c", "ddpg", "td3", "sac"])
def test_the_other_algorithms_update_and_go_on(algo, sampling_less):
    options = {"steps": 80, "envs": 2} | ({} if algo == "a2c" else {"learning_starts": 60})
    first, second = make_learner(algo, options), make_learner(algo, options)
    for learner in (first, second):
        learner.start(edgelark.load("minimal", SHORT), 1, episode_seeds(1, "test"))
    before = first.policy().tensors["weight.2"]
    steps = first.learn(80)
    assert not np.array_equal(first.policy().tensors["weight.2"], before)
    second.restore(first.state(), steps)
    np.testing.assert_equal(second.state(), first.state())


def test_ctrl_c_saves(cli, monkeypatch, sampling_less):
    def learn(self, until_steps, learn=sb3.Sb3.learn):
        if self.model.num_timesteps:
            raise KeyboardInterrupt
        return learn(self, until_steps)

    monkeypatch.setattr(sb3.Sb3, "learn", learn)
    shutil.copytree(STORED, "policy")
    Path("policy/report.html").write_text(
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        "<title>a · Edgelark training report</title>",
        encoding="utf-8",
    )
    done = cli(
        "train", "minimal", "--algo", "a2c", "--steps", 6400, "--out", "policy", "--force", *TINY
    )
    assert (done.code, "--resume" in done.err) == (130, True)
    assert not Path("policy/report.html").exists()
    assert json.loads(Path("policy/curve.json").read_text())["steps"] == [0, 128]


def test_a_training_that_fails_before_its_first_trial_replaces_nothing(
    cli, monkeypatch, sampling_less
):
    monkeypatch.setattr(sb3.Sb3, "learn", Mock(side_effect=edgelark.RunError("It has diverged.")))
    shutil.copytree(STORED, "policy")
    done = cli("train", "minimal", "--algo", "a2c", "--out", "policy", "--force", *TINY)
    assert (done.code, "diverged" in done.err) == (1, True)
    assert Path("policy/policy.json").read_text() == (STORED / "policy.json").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--algo", "pop"], 'Did you mean "ppo"'),
        (["-o", "gama=0.9"], 'Did you mean "gamma"'),
        (["-o", "overrides=1"], "Use --set"),
        (["-o", "learning_rate=0"], 'learning_rate is "0". It must be above 0'),
        (["-o", "gamma=2"], 'gamma is "2". It must be at least 0 and at most 1'),
        (["-o", "ent_coef=auto"], "ent_coef"),
        (["-o", "net_arch=64"], "list of layer widths"),
        (["-o", "policy_kwargs=3"], "must be a dictionary"),
        (["--algo", "a2c", "-o", "n_steps=0"], 'n_steps is "0"'),
        (["--algo", "sac", "-o", "batch_size=0"], 'batch_size is "0"'),
        (["--algo", "dqn", "-o", "exploration_fraction=0"], 'exploration_fraction is "0"'),
        (["-o", "envs=0"], 'envs is "0". It must be at least 1'),
        (["-o", "env=control", "-o", "tick=0"], 'tick is "0"'),
        (["--algo", "dqn", "-o", "actions=continuous"], "DQN takes discrete"),
        (["--steps", 0], "at least 1"),
    ],
)
def test_bad_options_are_refused(cli, words, message):
    done = cli("train", "minimal", *words)
    assert (done.code, message in done.err) == (2, True), done.err


@pytest.mark.parametrize(("scenario", "algo"), [("minimal", "ppo"), ("status-updates", "dqn")])
def test_an_empty_net_arch_is_a_linear_policy(scenario, algo):
    learner = make_learner(algo, {"envs": 1, "net_arch": []})
    learner.start(edgelark.load(scenario, {"duration": "12 s"}), 1, episode_seeds(1, "training"))
    assert learner.policy().settings["activations"] == ["Identity"]


def test_without_the_extra_train_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setattr(sb3.Sb3, "needs", ("no_such_module",))
    done = cli("train", "minimal")
    assert (done.code, 'pip install ".[rl]"' in done.err) == (2, True)


def test_a_study_trains_its_learners_once_or_for_each_variant(tmp_path, request):
    learner = {"train": "a2c", "steps": 64, "envs": 2, "seeds": 2}
    agents = {
        "local": "local",
        "once": learner,
        "each": learner | {"each_variant": True, "seeds": [7]},
    }
    keys = {"scenario": "minimal", "set": SHORT, "seeds": 2, "agents": agents, "metrics": ["cost"]}
    keys["vary"] = {"devices.phone.count": [2, 3]}
    study = edgelark.study(keys, tmp_path, jobs=1)
    assert study.runs.training_seed.fillna(0).tolist() == [0, 0, 1, 1, 2, 2, 7, 7] * 2
    assert len(list((tmp_path / "policies").iterdir())) == 2 + 2
    assert (tmp_path / "figures/learning-cost.pdf").exists()
    assert edgelark.study(keys, tmp_path, jobs=1, report=False).new_runs == 0
    request.getfixturevalue("no_lone_worker")  # this process must train as the worker did
    weights = min(tmp_path.glob("policies/*/weights.safetensors"))
    whole = weights.read_bytes()
    weights.write_bytes(whole[:100])
    assert edgelark.study(keys, tmp_path, jobs=1, report=False).runs.equals(study.runs)
    assert weights.read_bytes() == whole  # trained again
    last = study.runs.iloc[-1]
    again = edgelark.run(tmp_path / last["repeat"].split()[2], seed=2)
    assert again.summary["fingerprint"] == last.fingerprint


def test_a_full_disk_leaves_a_whole_policy_and_damage_is_named(cli, monkeypatch, sampling_less):
    def full(policy, folder):
        raise OSError(errno.ENOSPC, "full")

    def train(steps, *more):
        return cli("train", "minimal", "--algo", "a2c", "--steps", steps, "--out", "p", *more)

    monkeypatch.setattr(sb3.Sb3, "learn", Mock(side_effect=KeyboardInterrupt))  # saves, and stops
    train(64, *TINY)
    before = {path: path.read_bytes() for path in Path("p").iterdir()}
    monkeypatch.setattr(Policy, "save", full)
    done = train(64, *TINY, "--resume")
    assert (done.code, "No space left" in done.err, "--resume" in done.err) == (1, True, True)
    assert {path: path.read_bytes() for path in Path("p").iterdir()} == before
    Path("p/curve.json").write_text("{}")
    assert "curve.json is damaged" in train(64, *TINY, "--resume").err
    shutil.copy("p/weights.safetensors", "p/checkpoint.safetensors")
    assert "checkpoint.safetensors is damaged" in train(64, *TINY, "--resume").err


@pytest.mark.parametrize("beside_a_policy", [False, True])
@pytest.mark.parametrize("name", ["report.html", "learning-curve.png", "policy.json"])
def test_force_keeps_a_file_of_the_users(cli, name, beside_a_policy):
    shutil.copytree(STORED, "out") if beside_a_policy else Path("out").mkdir()
    Path("out", name).write_text('{"mine": 1}')
    done = cli("train", "factory-offloading", "--algo", "split-ddpg", "--out", "out", "--force")
    assert (done.code, "would be lost" in done.err) == (2, True), done.err
    assert Path("out", name).read_text() == '{"mine": 1}'


def test_train_says_when_nothing_is_random_and_quotes_its_folder(cli):
    flow = tasks(1, 2, work_s=[0.5], mbit=[0.1], deadline="1 s")
    Path("plain.yaml").write_text(json.dumps(cell(d=device(flow))))
    words = ("train", "plain.yaml", "--algo", "split-ddpg", "--steps", 4, "--out", "my policy")
    for done in (cli(*words), cli(*words, "--force")):
        assert done.code == 0, done.err
        assert ("unseen" in done.out, "Nothing in it is random" in done.out) == (False, True)
        assert "--agent 'my policy'" in done.out


def test_sac_with_state_dependent_noise_is_exported_with_its_clipped_mean(tmp_path):
    from stable_baselines3 import SAC

    env = offload_env("minimal", SHORT, actions="continuous")
    model = SAC("MlpPolicy", env, use_sde=True, buffer_size=10, seed=1)
    model.actor.mu[0].weight.data *= 20
    agent = Policy.load(edgelark.export(model, tmp_path / "sac")).agent()
    seen = np.random.default_rng(1).normal(size=(50, *env.observation_space.shape))
    wanted = model.predict(seen, deterministic=True)[0]
    assert 0 < np.isclose(abs(wanted), np.tanh(2)).mean() < 1
    assert agent.action(seen) == pytest.approx(wanted, abs=1e-4)

    (tmp_path / "weights.safetensors").write_text("mine")
    with pytest.raises(edgelark.InputError, match="would be lost"):
        edgelark.export(model, tmp_path, force=True)


@pytest.mark.parametrize(
    ("name", "algo", "options", "label"),
    [
        ("minimal", "sac", {}, "sac"),
        ("minimal", "td3", {"base": "planner"}, "planner + td3"),
        ("status-updates", "ppo", {"base": "rule"}, "rule + ppo"),
        ("status-updates", "ppo", {}, "ppo"),
        ("status-updates", "sac", {}, "sac"),  # which cannot use Sample-v0
    ],
)
def test_a_label_names_what_the_learner_starts_from(name, algo, options, label):
    assert full_label(algo, options, edgelark.load(name)) == label


def test_train_says_when_it_never_beat_its_start_and_whose_choices_differ(tmp_path, sampling_less):
    options = {"base": "planner", "envs": np.int64(2), "train_freq": np.int64(1)}
    done = edgelark.train("minimal", "td3", 20, tmp_path, overrides=SHORT, **options)
    assert "never beat its start, the planner" in done.verdict  # no update comes so early
    rows = {row[0]: row for row in done.table}
    assert "target" in rows["greedy"]
    assert any("split" in text for text in rows["planner + td3"])
    stored = Policy.load(tmp_path).settings
    assert (stored["start"], stored["beat_start"]) == ("planner", False)


def test_rivals_include_the_planner_the_scenarios_agent_and_any_better_one():
    """A cloud that is 50 times as fast and no further away has the least latency."""
    own = {"model": "fixed", "parts": ["local"]}
    changes = SHORT | {"agent": own, "cloud": {"frequency": "150 GHz"}}
    runs = rival_runs(edgelark.load("minimal", changes), {}, [1, 2, 3, 4], "cost")
    assert {"planner", "fixed"} <= runs.keys()
    changes["objective"] = {"energy": 1, "miss": 0}  # for which the planner slows its clock
    runs = rival_runs(edgelark.load("minimal", changes), {}, [1, 2, 3, 4], "latency.mean_s")
    assert len(runs["cloud"]) == 4


@pytest.mark.parametrize("algo", ["ppo", "a2c"])
def test_each_step_is_learnt_once_at_its_true_cost_however_late_its_task_ends(algo, sampling_less):
    """Each task slows those before it, which no estimate foresees."""
    flow = {"arrivals": {"model": "periodic", "period": "1 s"}, "size": "1 bit", "cycles": 1.5e9}
    scenario = edgelark.load(
        {
            "duration": "12 s",
            "objective": {"latency": 1},
            "radio": {"model": "fixed", "rate": "1 Gbit/s"},
            "stations": {"edge": {"server": {"frequency": "1 GHz", "queue": "processor_sharing"}}},
            "devices": {"d": {"tasks": flow}},
        }
    )
    options = {"env": "offload", "envs": 2, "n_steps": 4, "gamma": 0.0, "actions": "discrete"}
    learner = make_learner(algo, options)
    learner.start(scenario, 1, episode_seeds(1, "test"))
    buffer, batch, costs = learner.model.rollout_buffer, learner.batch, []
    for steps in (8, 16, 24):
        learner.learn(steps)
        costs += list(batch.mean_cost - batch.scale * buffer.returns[buffer.ready])
    assert len(costs) == 24
    assert sum(costs) == pytest.approx(2 * edgelark.run(scenario, "offload").summary["cost"], 1e-5)


def test_tensorboard_log_is_written_or_refused(tmp_path, sampling_less):
    learner = make_learner("a2c", {"envs": 1, "tensorboard_log": str(tmp_path)})
    scenario = edgelark.load("minimal", SHORT)
    if not find_spec("tensorboard"):
        with pytest.raises(edgelark.InputError, match="pip install tensorboard"):
            learner.check(scenario)
        return
    learner.start(scenario, 1, episode_seeds(1, "test"))
    learner.learn(32)
    (log,) = tmp_path.glob("A2C_1/events.*")
    assert b"train/value_loss" in log.read_bytes()


@pytest.mark.parametrize(("capacity", "length_s"), [("30 J", 60), ("70 J", 100), ("1 kJ", 10)])
def test_the_verdict_waits_for_batteries_to_run_down(capacity, length_s):
    """The device draws 1 W and has no tasks."""
    changes = {"duration": "100 s", "devices.phone.battery": {"capacity": capacity}}
    changes |= {"devices.phone.cpu.idle_power": "1 W", "devices.phone.tasks.arrivals": "on_demand"}
    scenario = edgelark.load("minimal", changes)
    training = Training(edgelark.Learner(), scenario, 1)
    training.trial_scenario = edgelark.load(scenario, {"duration": "10 s"})
    assert training.judging_scenario(Policy.load(STORED)).duration == length_s
