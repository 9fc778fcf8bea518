import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from support.build import alone, near, tasks

import edgelark

ROOT = Path(__file__).parents[2]


def test_the_tutorial_runs_in_a_kernel_and_shows_its_results(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "docs/start/tutorial.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [each for cell in notebook.cells for each in cell.get("outputs", ())]
    shown = [each["data"] for each in outputs if "data" in each]
    for words in "Objective", "Deadline misses", "as run", "95% intervals", "saving on":
        assert any(words in d["text/plain"] and words in d.get("text/html", "") for d in shown)
    assert sum("image/svg+xml" in data for data in shown) == 2
    assert not [each for each in outputs if each.get("name") == "stderr"]


def test_a_large_study_shows_a_short_table(tmp_path):
    cases = {f"<i>{n}": {"devices.d.cpu.frequency": f"{n} GHz"} for n in range(1, 31)}
    design = {"scenario": alone(tasks(0, work_s=[1])), "cases": cases, "seeds": 2}
    study = edgelark.study(design | {"metrics": ["latency.mean_s"]}, tmp_path, jobs=1, report=False)
    text, html = repr(study), study._repr_html_()
    assert re.search(r"<i>4 +local +0\.250 ± 0\.000", text) and len(text.splitlines()) < 35
    for words in "60 runs", "Mean latency (s)", "0.250 ± 0.000", "6 more rows in summary.csv":
        assert words in text and words in html
    assert "&lt;i&gt;4" in html and "<i>" not in html


def test_names_stay_text():
    scenario = edgelark.load("minimal", {"name": "<i>\x1b[2J", "duration": "1 s"})
    for each in scenario, edgelark.run(scenario):
        assert "<i>\\x1b[2J" in repr(each)
        assert "&lt;i&gt;" in each._repr_html_() and "<i>" not in each._repr_html_()


def test_errors_in_python_name_no_option_of_the_command_line():
    with pytest.raises(edgelark.InputError, match=r'overrides\["duraton"\]') as error:
        edgelark.run("minimal", "gready", -1, overrides={"duraton": "1 s"})
    assert "--" not in str(error.value)


def test_the_sawtooth_and_the_time_above_a_limit():
    # Refreshes at 3 s and 10 s leave ages of 1 s and 2 s. Age is above 5 s in 7-10 s and 13-20 s.
    flow = tasks(2, 8, work_s=[1, 2], age_limit="5 s", age_weight=3)
    result = edgelark.run(alone(flow) | {"objective": {"energy": 0, "age": 1}})
    teeth = result.age("d-0", "default")
    assert list(teeth["time_s"]) == near([0, 3, 3, 10, 10, 20])
    assert list(teeth["age_s"]) == near([0, 3, 1, 8, 2, 12])
    summary = result.summary
    for figures in summary, summary["groups"]["d"], summary["flows"]["default"]:
        assert figures["aoi"]["violation_share"] == near(0.5)
    assert list(result.devices["aoi_violation_share"]) == near([0.5])
    assert summary["cost"] == near(3 * (4.5 + 31.5 + 70))
    assert summary["latency"]["p999_s"] == near(1.999)
    with pytest.raises(edgelark.InputError, match='no device "d-1"'):
        result.age("d-1")


def test_overrides_set_the_options_of_the_agent_that_is_given():
    changes = {"duration": "1 s", "agent.v": 100}
    assert edgelark.run("minimal", "lyapunov", overrides=changes).scenario["agent"]["v"] == 100
    for agent, words in ("offload", 'no option "v"'), (edgelark.Agent(), "an object already"):
        with pytest.raises(edgelark.InputError, match=words):
            edgelark.run("minimal", agent, overrides=changes)
    with pytest.raises(edgelark.InputError, match="must be a dictionary"):
        edgelark.run("minimal", overrides={3: 3})
