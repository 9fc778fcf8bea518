import base64
import html
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import edgelark
from edgelark.analysis.drawing.page import write_page
from edgelark.analysis.report.sections import cases
from edgelark.analysis.report.sections.energy import sources_j
from edgelark.analysis.report.sections.series import outline
from edgelark.analysis.run import misses
from edgelark.analysis.run.data import RunData
from edgelark.simcore.errors import InputError, RunError
from edgelark.storing.opening import open_run

pytestmark = pytest.mark.filterwarnings("error")

NAME = "<script>alert(1)</script> $x^$"
EACH_SECOND = {"model": "periodic", "period": "1 s"}


class Recorder(edgelark.Agent):
    def on_task(self, task, view):
        view.record("_bits $a$", task.size_bits)
        return edgelark.Part(target="serving" if task.size_bits else "local")


def simulate(group, duration="10 s"):
    return edgelark.run(edgelark.load({"duration": duration, "devices": {"d": group}}))


def words(page):
    """Return what a reader sees, with the cells of a table between bars."""
    page = re.sub(r"</td><td[^>]*>", " | ", page)
    return html.unescape(re.sub(r"<[^>]+>", "", page)).replace("\xa0", " ")


def report_of(result, folder, **options):
    return words(result.report(folder / "a.html", **options).read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    """The camera sends for 0.4 s and is 0.1 s late; the sensor computes 0.2 s at 1 W, in time."""
    folder = tmp_path_factory.mktemp("private")
    (folder / "sites.csv").write_text("x,y\n10,20\n")
    camera = {
        "transmitter": {"power": "1 W"},
        "tasks": [
            {
                "name": "video",
                "arrivals": EACH_SECOND,
                "size": "400 kbit",
                "cycles": 1e8,
                "deadline": "400 ms",
            }
        ],
    }
    sensor = {
        "cpu": {"frequency": "1 GHz", "capacitance": 1e-27},
        "transmitter": {"power": "1 W"},
        "battery": {"capacity": "10 J"},
        "tasks": [{"name": "status", "arrivals": EACH_SECOND, "cycles": 2e8, "deadline": "1 s"}],
    }
    edge = {"position": {"file": str(folder / "sites.csv")}, "server": {"frequency": "1 GHz"}}
    scenario = {
        "name": NAME,
        "agent": "offload",
        "duration": "12 s",
        "warmup": "2 s",
        "radio": {"model": "fixed", "rate": "1 Mbit/s"},
        "stations": {"edge": edge},
        "devices": {"camera": camera, "sensor": sensor},
    }
    edgelark.run(edgelark.load(scenario), agent=Recorder(), out=folder / "run")
    return open_run(folder / "run")


@pytest.fixture(scope="module")
def page(result, tmp_path_factory):
    result.summary["warnings"].append("The server is <b>overloaded</b>.")
    path = result.report(tmp_path_factory.mktemp("pages") / "a.html", age_threshold_s=1)
    assert list(path.parent.iterdir()) == [path]
    return path.read_text(encoding="utf-8")


def test_the_report_states_the_hand_calculated_figures(page):
    text = words(page)
    # Video's age runs from 0.5 to 1.5 s and status's from 0.2 to 1.2 s.
    assert "video | device | 1 | 1 s | 1 s | 1.45 s | 1.49 s | 1.5 s | 1.5 s | 0" in text
    assert "status | device | 1 | 700 ms | 700 ms | 1.15 s | 1.19 s | 1.2 s | 1.2 s | 0" in text
    assert "video | 1 s | 50%" in text
    assert "status | 1 s | 20%" in text
    assert "Of 20 tasks with a deadline, 10 missed it (50%)" in text
    assert "own device 50%, edge server 50%" in text
    assert "cause was “sending”, with 100% of the misses" in text
    assert "sensor | 9.6 J | 0 J | 0 J | 2 J | 0 J | 7.6 J" in text
    assert "Edge servers | edge-0 | 10%" in text


def test_the_report_stands_alone_and_names_no_folder(page, result):
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.+?)"', page)
    )
    assert "sites.csv" in page
    assert result.folder.parent.name not in page


def test_users_text_stays_text(page):
    assert "<script" not in page
    assert NAME in words(page)
    assert words(page).index("<b>overloaded</b>") < words(page).index("Deadline miss rate")
    pictures = [base64.b64decode(data).decode() for data in re.findall(r'base64,(.+?)"', page)]
    assert any(">_bits $a$</text>" in picture for picture in pictures)


def test_figures_are_the_reports_and_hold_the_runs_numbers(result, page):
    figures = result.figures()
    assert list(figures) == re.findall(r'<figure id="(\w+)"', page)
    assert len(figures) == 11

    def bars(name, panel=0):
        widths = [bar.get_width() for bar in figures[name].axes[panel].patches]
        return [width for width in widths if width]

    assert bars("misses", 0) == [1]  # the camera's rate
    assert bars("misses", 1) == bars("miss_causes") == [10]
    assert bars("stages") == pytest.approx([0.8, 0.2, 1])
    # The camera only transmits, from the grid; the sensor only computes, from its battery.
    assert bars("energy", 0) + bars("energy", 1) == pytest.approx([1] * 4)
    assert [note.get_text() for note in figures["energy"].axes[0].texts] == ["4 J", "2 J"]


def test_a_run_with_no_tasks_has_a_report(tmp_path):
    result = simulate({"cpu": {"frequency": "1 GHz"}, "tasks": {"arrivals": "on_demand"}})
    text = report_of(result, tmp_path)
    assert "No task arrived." in text
    assert not re.search(r"\b(nan|None)\b", text)


def test_misses_go_to_the_longest_stage_or_the_drop():
    # Of three 1 s tasks at once, one runs late, one waits 1 s and runs 0.5 s, one finds no place.
    tasks = {
        "arrivals": {"model": "list", "times": ["0 s"] * 3},
        "cycles": {"sequence": [1e9, 5e8, 1e9]},
        "deadline": "900 ms",
    }
    cpu = {"frequency": "1 GHz", "queue": {"order": "fcfs", "waiting_places": 1}}
    run = RunData(simulate({"cpu": cpu, "tasks": tasks}))
    found = [misses.CAUSES[cause] for cause in misses.causes(run, np.flatnonzero(run.missed))]
    assert found == ["Computing", "Waiting for a core", "Queue was full"]


def test_tasks_due_after_the_run_are_not_judged():
    # 2 s tasks end at 2, 4, ... 10. Seven fall due by 10 s, and the first three are on time.
    tasks = {"arrivals": EACH_SECOND, "cycles": 2e9, "deadline": "4 s"}
    run = RunData(simulate({"cpu": {"frequency": "1 GHz"}, "tasks": tasks}))
    assert (run.judged.sum(), run.missed.sum()) == (7, 4)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """All tasks go to the cloud, one a second. Each group misses for its own reason.

    A dead device never sends. A slow one sends for 0.2 s and computes for 0.3, 0.4 or 0.5 s.
    """
    flow = {"arrivals": EACH_SECOND, "size": "200 kbit", "deadline": "450 ms"}
    dead = {
        "count": 2,
        "battery": {"capacity": "1 J", "initial": "0%"},
        "transmitter": {"power": "1 W"},
        "tasks": flow | {"cycles": 1e8, "late": "drop"},
    }
    slow = {"tasks": flow | {"cycles": {"sequence": [3e8, 5e8, 4e8]}}}
    scenario = {
        "duration": "3 s",
        "agent": "cloud",
        "radio": {"model": "fixed", "rate": "1 Mbit/s"},
        "stations": {"s": {}},
        "cloud": {"frequency": "1 GHz"},
        "devices": {"dead": dead, "slow": slow},
    }
    folder = tmp_path_factory.mktemp("mixed") / "run"
    return edgelark.run(scenario, out=folder, report=False)


def test_each_group_has_its_own_causes_and_a_typical_case(mixed, tmp_path):
    text = report_of(mixed, tmp_path)
    assert "dead | battery empty 100% | 6 | 100%" in text
    assert "slow | computing 100% | 3 | 100%" in text
    # The last task is the slow one of median duration.
    case = r"Computing: 3 tasks of slow\s+Task 8 of slow-0 .* took 600 ms"
    assert re.search(case, text)
    assert "Battery empty: 6 tasks of dead" in text
    assert "edgelark trace . --html task-8.html --task 8" in text
    assert "The agent saw" in text


def test_a_long_trace_is_left_unread(mixed, tmp_path, monkeypatch):
    monkeypatch.setattr(cases, "MOST_EVENTS", 10)
    text = report_of(mixed, tmp_path)
    assert re.search(r"Task 8 of slow-0 .* took 600 ms", text)
    assert "--task 8" in text
    assert "too long to search" in text
    assert "The agent saw" not in text


def test_the_cloud_is_not_charged_with_tasks_that_never_left(mixed):
    run = RunData(mixed)
    found = Counter(misses.PLACES[place] for place in misses.places(run))
    assert found == {"Stuck on the device": 6, "Cloud": 3}


def test_a_server_is_charged_with_what_it_turns_away_and_not_with_a_long_upload():
    # Uploads end at 0.1, 0.2 and 1.2 s. The second finds the server busy, and the third is overdue.
    tasks = {
        "arrivals": {"model": "list", "times": ["0 s"] * 3},
        "size": {"sequence": ["100 kbit", "100 kbit", "1 Mbit"]},
        "cycles": 5e8,
        "deadline": "1 s",
    }
    server = {"frequency": "1 GHz", "queue": {"order": "fcfs", "waiting_places": 0}}
    scenario = {
        "duration": "3 s",
        "radio": {"model": "fixed", "rate": "1 Mbit/s"},
        "stations": {"s": {"server": server}},
        "devices": {"d": {"tasks": tasks}},
    }
    result = edgelark.run(scenario, "offload")
    assert list(result.tasks.status) == ["on_time", "dropped", "late"]
    found = [misses.PLACES[place] for place in misses.places(RunData(result))]
    assert found == ["Edge server", "Edge server", "Stuck on the device"]


def test_a_replaced_folder_lends_no_tasks_to_an_earlier_result(tmp_path):
    scenario = {
        "devices": {"d": {"cpu": {"frequency": "1 GHz"}, "tasks": {"arrivals": EACH_SECOND}}}
    }
    options = {"out": tmp_path / "run", "report": False, "force": True}
    first = edgelark.run(scenario | {"duration": "3 s"}, **options)
    edgelark.run(scenario | {"duration": "5 s"}, **options)
    assert list(RunData(first).arrival_s) == [0, 1, 2]


def test_the_headline_says_why_it_counts_fewer_tasks_than_the_table(tmp_path):
    # 0.5 s tasks come at 0, 1, ... 10. The last two fall due after the run, and one of them ends.
    tasks = {"arrivals": EACH_SECOND, "cycles": 5e8, "deadline": "2 s"}
    text = report_of(simulate({"cpu": {"frequency": "1 GHz"}, "tasks": tasks}, "10.2 s"), tmp_path)
    assert "9 of 9 tasks on time; leaves out 2 due after the run, 1 of them on time" in text
    assert "d | 11 | 10 | 0 | 0 | 1" in text
    assert "99.9th" not in text


def test_a_flows_limit_is_its_threshold_and_many_tasks_give_a_far_tail(tmp_path):
    # After the first second, the age runs from 0.25 to 1.25 s: a quarter of the time above 1 s.
    tasks = {"arrivals": EACH_SECOND, "cycles": 2.5e8, "age_limit": "1 s", "age_weight": 3}
    group = {"cpu": {"frequency": "1 GHz"}, "tasks": tasks}
    result = edgelark.run({"duration": "1001 s", "warmup": "1 s", "devices": {"d": group}})
    text = report_of(result, tmp_path)
    assert "above the limit 25% of the time" in text
    assert "default | 3 | 1 s | 25%\n" in text
    assert "99.9th percentile" in text
    assert "default" + " | 250 ms" * 6 in text
    assert "default | 3 | 1 s | 25% | 500 ms | 75%" in report_of(
        result, tmp_path, age_threshold_s=0.5
    )


def test_harvest_that_stays_in_a_battery_is_not_a_source():
    devices = pd.DataFrame(
        {
            "consumed_j": [5, 5, 5],
            "grid_j": [0, 1, 5],
            "harvested_j": [9, 1, 0],
            "battery_initial_j": [1, 4, None],
            "battery_final_j": [3, 1, None],
        }
    )
    assert sources_j(devices).to_numpy().tolist() == [[5, 0, 0], [1, 3, 1], [0, 0, 5]]


def test_a_recorded_series_is_shown_in_the_unit_of_its_name():
    class Recording(edgelark.Agent):
        def on_start(self, view):
            view.record("queue_bits", 2.5e6)
            view.record("price", 2.5e6)

    run = edgelark.run("minimal", Recording, overrides={"duration": "1 s"})
    assert [panel.get_ylabel() for panel in run.figures()["series"].axes] == ["Value (Mbit)", ""]
    assert re.search(r"queue_bits \(last\) +2.5 Mbit\nprice \(last\) +2,500,000", repr(run))


def test_thinning_a_series_keeps_its_spikes():
    values = np.zeros(100_000)
    values[[123, 77_777]] = 5, -5
    kept = outline(values)
    assert {0, 123, 77_777, 99_999} <= set(kept)
    assert len(kept) < 1500


@pytest.mark.parametrize("threshold", [0, -1, float("nan"), "1 s"])
def test_a_senseless_threshold_is_refused(result, threshold):
    with pytest.raises(InputError, match="seconds above zero"):
        result.figures(age_threshold_s=threshold)


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    content = dict.fromkeys(("kind", "title", "about", "warnings", "headlines", "sections"), "")
    with pytest.raises(RunError, match="Cannot write"):
        write_page(tmp_path / "taken", footer="", **content)
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
