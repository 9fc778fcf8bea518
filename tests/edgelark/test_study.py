import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support.build import DATA

import edgelark
from edgelark import Agent, InputError, Part
from edgelark.studies.worker_scenario import WorkerScenario, engine_digest

SMALL = {"scenario": "minimal", "set": {"duration": "2 s"}, "seeds": 3}
COUNT = "devices.phone.count"
AGENT = """
from pathlib import Path
from edgelark import Agent, Part
from helper_of_study import TARGET

class Mine(Agent):
    def on_start(self, view):
        view.record("number", float(Path(__file__).with_name("number.txt").read_text()))
        with open(Path(__file__).with_name("log.txt"), "a") as log:
            log.write("run")

    def on_task(self, task, view):
        return Part(TARGET)
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(out="out", jobs=1, report=False, **keys):
        return edgelark.study(SMALL | keys, out, jobs=jobs, report=report)

    return run


def test_a_study_writes_tables_figures_and_commands_that_repeat_its_runs(cli, monkeypatch):
    Path("s.yaml").write_text(
        "scenario: minimal\nset: {duration: 2 s}\nseeds: 3\nagents: [local, offload]\n"
        f"vary: {{{COUNT}: [1, 2]}}\nmetrics: [energy.device_j, aoi.mean_s]\n"
    )
    done = cli("study", "s.yaml", "--out", "out", "--jobs", 2)
    assert (done.code, "12 runs, 12 of them new" in done.out) == (0, True)
    runs = pd.read_csv("out/runs.csv")
    assert list(runs.columns[:3]) == [COUNT, "agent", "seed"]
    assert (runs.groupby([COUNT, "seed"])["tasks.arrived"].nunique() == 1).all()
    # A task costs 0.15 J locally and 4 mJ to send, but for the few that the end cuts off.
    summary = pd.read_csv("out/summary.csv").query("metric == 'energy.device_j'")
    savings = summary.query("agent == 'offload'").saving_percent
    assert savings.to_numpy() == pytest.approx(100 * (1 - 0.004 / 0.15), abs=1)
    figures = sorted(path.name for path in Path("out/figures").iterdir())
    assert len(figures) == 6
    assert {"energy-and-age.pdf", "energy-device_j-by-devices-phone-count.png"} < set(figures)
    page = Path("out/report.html").read_text()
    Path("out/figures/mine.png").touch()
    assert cli("report", "out").code == 0
    assert Path("out/report.html").read_text() == page
    assert Path("out/figures/mine.png").exists()
    monkeypatch.chdir("out")
    last = runs.iloc[-1]
    assert last.fingerprint in cli(*shlex.split(last["repeat"])[1:], "--no-report").out


@pytest.mark.usefixtures("no_lone_worker")
def test_dimensions_combine_and_parts_inherit(study):
    parts = {
        "a": {"in_step": {COUNT: [1, 2], "radio.rate": ["5 Mbit/s", "1 Gbit/s"]}},
        "b": {"cases": {"plain": None, "slow": {"agent.v": 9}}, "agents": ["lyapunov"]},
    }
    runs = study(
        vary={"devices.phone.tasks.size": ["1 kbit", "2 kbit"]}, seeds=[7], parts=parts
    ).runs
    assert runs.part.tolist() == ["a"] * 4 + ["b"] * 4
    assert runs["radio.rate"][:4].tolist() == ["5 Mbit/s", "1 Gbit/s"] * 2
    assert runs.case[4:].tolist() == ["plain", "slow"] * 2
    assert "v: 9" in Path("out", runs["repeat"][5].split()[2]).read_text()
    assert pd.read_csv("out/summary.csv").low.isna().all()


@pytest.mark.usefixtures("no_lone_worker")
def test_only_what_is_new_is_run_and_the_tables_do_not_depend_on_the_way_there(study):
    assert study(agents=["local"], seeds=2).new_runs == 2
    with open("out/results.jsonl", "ab") as file:
        file.write(b'{"key": "cut sho')
    assert study(agents=["local", "random"]).new_runs == 4
    assert study(agents=["local", "random"]).new_runs == 0
    study("other", jobs=2, agents=["local", "random"])
    for name in ("runs.csv", "summary.csv", "table.tex"):
        assert Path("out", name).read_bytes() == Path("other", name).read_bytes()
    assert study(agents=["local"], set={"duration": "3 s"}).new_runs == 3


def test_a_change_to_any_file_or_to_edgelark_is_never_served_from_old_results(study, monkeypatch):
    shutil.copy(DATA / "sites.csv", "sites.csv")
    files = {"mine.py": AGENT, "helper_of_study.py": "TARGET = 'local'", "number.txt": "1"}
    for name, text in files.items():
        Path(name).write_text(text)
    changes = SMALL["set"] | {"devices.phone.position": {"file": "sites.csv"}, COUNT: 2}
    keys = {"agents": ["mine.py:Mine"], "seeds": 1, "set": changes}
    assert study(**keys).runs["energy.transmit_j"][0] == 0
    assert study(**keys).new_runs == 0  # though the agent's log has appeared
    Path("helper_of_study.py").write_text("TARGET = 'edge-0'")
    assert study(**keys).runs["energy.compute_j"][0] == 0
    assert study(**keys).new_runs == 0  # though the log has grown
    Path("number.txt").write_text("22")
    assert study(**keys).runs["custom.number"][0] == 22
    Path("sites.csv").write_text(Path("sites.csv").read_text() + "\n")
    assert study(**keys).new_runs == 1
    keys = engine_digest(), monkeypatch.setattr(edgelark.simcore, "VERSION", "9")
    assert engine_digest.__wrapped__() != keys[0]


def test_agents_may_be_objects_and_a_failure_spares_the_other_runs(study):
    class Fragile(Agent):
        def __init__(self, most):
            self.most = most

        def on_task(self, task, view):
            return Part("local", share=1 / (len(view.devices) <= self.most))

    keys = {"agents": {"ok": "local", "mine": Fragile(1)}, "vary": {COUNT: [1, 2]}}
    with pytest.raises(edgelark.RunError, match=r"(?s)3 of 12 runs failed.*ZeroDivisionError"):
        study(**keys)
    stored = edgelark.open_study("out")
    assert (len(stored.runs), len(stored.failures)) == (9, 3)
    assert stored.summary.query("metric == 'cost'").failed.tolist() == [0, 0, 0, 3]
    assert study(**keys | {"agents": {"ok": "local", "mine": Fragile(2)}}).new_runs == 6
    assert not Path("out/failures.csv").exists()


@pytest.mark.usefixtures("no_lone_worker")
def test_undefined_figures_are_counted(study):
    summary = study(vary={"devices.phone.tasks.arrivals.rate": ["0 /s", "5 /s"]}).summary
    rows = summary.query("metric == 'latency.mean_s'")
    assert (rows.n.tolist(), rows.undefined.tolist()) == ([0, 3], [3, 0])
    assert rows["mean"].isna().tolist() == [True, False]


@pytest.mark.usefixtures("no_lone_worker")
def test_labels_stay_text(study):
    agents = {"=1+1": "local", r"a_b & 5% $x$ \input{<b>}": "offload"}
    study(agents=agents, metrics=["cost"], report=True)
    assert pd.read_csv("out/runs.csv").agent[0] == "'=1+1"
    assert r"a\_b \& 5\% \$x\$ \textbackslash{}input\{" in Path("out/table.tex").read_text()
    assert "<b>}" not in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"vary: {{{COUNT}: [1, -2]}}", "s.yaml:2: devices.phone.count is"),
        ("vary: {devices.phon.count: [1]}", 'Did you mean "phone"'),
        ("agents: [local, gready]", 's.yaml:2: agent cannot be used: "gready"'),
        ("agents: [local, local]", 'a second "local"'),
        ("baseline: greedy", "is not an agent"),
        ("seeds: [1, 1]", "repeats a seed"),
        ("seed: 3", 'Did you mean "seeds"'),
        ("metrics: [energy]", "is no figure"),
        ("vary: {seed: [1, 2]}", "List them under seeds"),
        ("in_step: {a: [1, 2], b: [1]}", "different lengths"),
        (f"vary: { ({key: list(range(9)) for key in 'abcdefghijk'}) }", "the limit is 1,000,000"),
    ],
)
def test_a_bad_study_is_refused_before_any_run(cli, line, message):
    Path("s.yaml").write_text(f"scenario: minimal\n{line}\n")
    done = cli("study", "s.yaml", "--out", "out")
    assert (done.code, Path("out").exists()) == (2, False)
    assert message in done.err


def test_a_folder_with_other_results_is_left_alone(study):
    Path("out").mkdir()
    Path("out/runs.csv").write_text("mine")
    with pytest.raises(InputError, match="but no study"):
        study()
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]


@pytest.mark.usefixtures("no_lone_worker")
def test_intervals_cover_the_mean_delay_of_mm1_about_95_times_in_100(study):
    # The mean is 1 / (μ − λ) = 1 / 0.7. Each of 150 studies has 5 seeds of its own.
    from edgelark.analysis.study.estimates import interval

    flow = {"arrivals": {"model": "poisson", "rate": "0.3 /s"}, "cycles": {"exponential": 1e9}}
    devices = {"d": {"cpu": {"frequency": "1 GHz"}, "tasks": flow}}
    scenario = {"duration": "1000 s", "warmup": "20 s", "devices": devices}
    runs = study(scenario=scenario, set={}, seeds=750).runs
    mean, margin, _ = interval(runs["latency.mean_s"].to_numpy().reshape(150, 1, 5))
    # The count has a standard deviation of 2.7 around 142.5.
    assert 135 <= (abs(mean - 1 / 0.7) <= margin).sum() <= 149
    first = study(scenario=scenario, set={}, seeds=5).summary.set_index("metric")
    assert first.high["latency.mean_s"] == pytest.approx(mean[0] + margin[0])


@pytest.mark.usefixtures("no_lone_worker")
def test_a_warning_of_several_combinations_is_given_once(study):
    """At 2 tasks a second, 1e9 cycles load a 1 GHz phone twice over, and 1.5e8 do not."""
    cases = {"light": {}, "a": (heavy := {"devices.phone.tasks.cycles": 1e9}), "b": heavy}
    unfinished, warning = study(agents=["local"], cases=cases).warnings()
    assert "unfinished" in unfinished  # a second kind of warning is not hidden by the first
    assert warning.startswith("local, case = a or b: The offered load on the cpu of phone-0 is 2")


def test_a_warning_of_several_parts_is_given_once_and_names_them(study):
    heavy = {"set": {"devices.phone.tasks.cycles": 1e9}}
    _, warning = study(agents=["local"], parts={"light": {}, "a": heavy, "b": heavy}).warnings()
    assert warning.startswith("In the sub-studies a and b: The offered load")


def test_only_built_in_runs_are_made_in_the_calling_process():
    def is_built_in(agent):
        return WorkerScenario(edgelark.load("minimal", agent=agent), [[], {}]).is_built_in

    assert is_built_in({"model": "lyapunov", "v": 2})
    assert not is_built_in(Agent)
    assert not is_built_in("edgelark:Agent")
    measured = [[], {"x": {"model": "math:sqrt"}}]
    assert not WorkerScenario(edgelark.load("minimal"), measured).is_built_in


@pytest.mark.parametrize("options", [{"seeds": 0}, {"jobs": 0}, {"overrides": {"seed": 1}}])
def test_errors_in_python_name_no_option_of_the_command_line(options):
    with pytest.raises(InputError) as error:
        edgelark.study(SMALL, **options)
    assert "--" not in str(error.value)


DQN = {"train": "dqn", "steps": 16, "seeds": 1}  # too few steps for one update


@pytest.mark.usefixtures("no_lone_worker")
def test_a_learners_label_has_its_start_and_a_study_says_if_it_never_beat_that(study):
    done = study(agents=[DQN, DQN | {"base": "planner"}], baseline="planner + dqn", seeds=2)
    assert list(done.runs["agent"].unique()) == ["dqn", "planner + dqn"]
    assert set(done.summary["baseline"]) == {"planner + dqn"}
    assert "planner + dqn: Training never beat its start, the planner." in done.warnings()


@pytest.mark.parametrize("baseline", ["mine", "planner + mine"])
@pytest.mark.usefixtures("no_lone_worker")
def test_a_label_of_ones_own_gains_the_start_and_a_baseline_may_name_either(study, baseline):
    done = study(agents={"local": "local", "mine": DQN | {"base": "planner"}}, baseline=baseline)
    cost = done.summary.query("metric == 'cost'").set_index("agent")
    gap = cost["mean"]["local"] - cost["mean"]["planner + mine"]
    assert cost["difference"]["local"] == pytest.approx(gap)


def test_two_labels_that_their_starts_make_alike_are_refused(study):
    with pytest.raises(InputError, match=r'second "planner \+ a"'):
        study(agents={"a": DQN | {"base": "planner"}, "planner + a": "planner"})


@pytest.mark.usefixtures("no_lone_worker")
def test_a_folder_that_noted_no_start_takes_it_from_the_policy(study):
    study(agents={"dqn": DQN | {"base": "planner"}}, seeds=1)
    manifest = json.loads(Path("out/study.json").read_text())
    del manifest["parts"][0]["cells"][0]["start"]
    Path("out/study.json").write_text(json.dumps(manifest))
    assert list(edgelark.open_study("out").runs["agent"]) == ["planner + dqn"]


@pytest.mark.usefixtures("no_lone_worker")
def test_a_folder_under_another_name_repeats_nothing(study):
    """The measure's file sorts after the first name, and before the second."""
    Path("m.py").write_text("def one(result):\n    return 1\n")
    keys = {"agents": [DQN], "measure": {"one": "m.py:one"}}
    assert study("a", **keys).new_runs == 3
    shutil.move("a", "z")
    stored = Path("z/results.jsonl").read_text()
    assert study("z", **keys).new_runs == 0
    assert Path("z/results.jsonl").read_text() == stored


def test_tables_show_choices_where_they_differ(study):
    slow = {"model": "fixed", "parts": [{"target": "local", "frequency": "100 MHz"}]}
    done = study(agents={"local": "local", "slow": slow}, report=True)
    assert list(done.runs["choices_used"].unique()) == ["target", "target, clock"]
    assert list(done.summary["choices_used"].unique()) == ["target", "target, clock"]
    assert "slow & target, clock & " in Path("out/table.tex").read_text()
    assert "target, clock" in repr(done) and "target, clock" in Path("out/report.html").read_text()
    study(agents=["local", "offload"])
    assert "Choices" not in Path("out/table.tex").read_text()
