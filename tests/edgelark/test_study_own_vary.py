"""An entry of `agents` with a `vary` of its own."""

import pytest
from support.build import ONE_WATT_CPU, alone, near, tasks

import edgelark
from edgelark import InputError
from edgelark.studies.plan import Plan

# One task of 1e9 cycles takes 1 / f seconds and f² joules, at f GHz.
ONE_TASK = alone(tasks(0, work_s=[1]), ONE_WATT_CPU)
CLOCK = "parts.0.frequency"
CLOCKED = {"model": "fixed", "parts": [{"target": "local"}]}
SWEPT = CLOCKED | {"vary": {f"agent.{CLOCK}": ["250 MHz", "500 MHz", "1 GHz"]}}
LEARNER = """
import edgelark

class Always(edgelark.Learner):
    def __init__(self, target=0): ...
    def start(self, scenario, seed, episode_seeds): ...
    def learn(self, until_steps): ...
    def policy(self): ...
"""


def cells(*agents, quick=False, **keys):
    plan = Plan({"scenario": "minimal", "agents": list(agents)} | keys, quick=quick)
    return {cell.agent: cell for cell in plan.parts[0].cells}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    design = {"scenario": ONE_TASK, "seeds": 2, "agents": {"slow": SWEPT, "flat": "local"}}
    design["metrics"] = ["energy.device_j"]
    return edgelark.study(design, tmp_path_factory.mktemp("out"), jobs=1, report=False)


def test_each_value_has_a_row_and_is_compared_with_a_baseline_that_runs_once(done):
    energy = done.summary.query("metric == 'energy.device_j'")
    assert done.new_runs == 8
    assert energy["agent"].iloc[1] == f"slow ({CLOCK}: 500 MHz)"
    assert list(energy[f"agent.{CLOCK}"][:3]) == ["250 MHz", "500 MHz", "1 GHz"]
    assert set(energy["baseline"]) == {"flat"}
    assert list(energy["saving_percent"][:3]) == near([93.75, 75, 0])


def test_the_figure_has_a_curve_and_a_flat_line(done):
    figure = done.figures()["energy-device_j-by-own-parts-0-frequency"]
    lines = [list(line.get_ydata()) for line in figure.axes[0].lines]
    assert near([1 / 16, 1 / 4, 1]) in lines and near([1, 1]) in lines
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["slow", "flat"]


def test_values_reach_agents_and_learners(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(LEARNER)
    found = cells("lyapunov", {"model": "lyapunov", "vary": {"v": [1, 2, 3]}}, quick=True)
    assert {label: cell.scenario.agent.options for label, cell in found.items()} == {
        "lyapunov": {},
        "lyapunov (v: 1)": {"v": 1},
        "lyapunov (v: 3)": {"v": 3},
    }
    found = cells({"train": "own.py:Always", "vary": {"target": [0, 1]}})
    assert [cell.training.options for cell in found.values()] == [{"target": 0}, {"target": 1}]


@pytest.mark.parametrize(
    ("entry", "keys", "words"),
    [
        ({"vary": {"w": [1, 2]}}, {}, 'no option "w"'),
        ({"vary": {"v": 1}}, {}, r"agents\.0\.vary\.v must be a list"),
        ({"vary": {"v": [1, 1]}}, {}, "repeats a value"),
        ({"vary": {}}, {}, "is empty"),
        ({"vary": {"v": [1], "agent.v": [2]}}, {}, "given twice"),
        ({"vary": {"devices.phone.count": [1]}}, {}, "in the study's vary"),
        ({"vary": {"v": [1]}, "v": 2}, {}, "is varied, and is given a value too"),
        ({"vary": {"v": [1]}}, {"vary": {"agent.v": [2]}}, "is varied, and is given a value too"),
        ({"vary": {"v": [1]}, "tune": {"v": [1, 2]}}, {}, "is tuned, and is given a value too"),
        ({"vary": {"v": [1]}}, {"baseline": "lyapunov"}, r"lyapunov \(v: 1\)"),
    ],
)
def test_a_wrong_vary_is_refused(entry, keys, words):
    with pytest.raises(InputError, match=words):
        cells({"model": "lyapunov"} | entry, **keys)
