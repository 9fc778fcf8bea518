"""The scene at a moment, and the spans in which a page looks it up."""

from pathlib import Path

import numpy as np
import pytest
from support.build import FIXED, ONE_WATT_CPU, Script, alone, run, tasks
from support.scenes import crossing

import edgelark
from edgelark import Part
from edgelark.analysis.trace import scene_spans, slices
from edgelark.analysis.trace.places import Places
from edgelark.analysis.trace.scene import Scenes
from edgelark.analysis.trace.timeline import write_timeline
from edgelark.analysis.trace.windows import around_event, choose_window

FORMATS = Path(__file__).parents[1] / "formats"


def test_a_scene_by_hand():
    scenes = Scenes(crossing().trace)
    assert scenes.places.names == ["car-0", "post-0", "west-0", "east-0"]
    assert scenes.places.extent_m == pytest.approx(np.array([[0, 0], [100, 30]]), abs=0.6)
    assert [scenes.at_time(time_s).down for time_s in (0.1, 0.5, 1)] == [set(), {"east-0"}, set()]
    up, computing, down = map(scenes.at_time, (1.52, 2.5, 3.2))
    assert up.positions_m[0] == pytest.approx([15.2, 0])
    assert up.transfers == [(0, 0, "car-0", "west-0", 1e6)] and not up.queues
    assert up.battery_share == pytest.approx({"car-0": 0.948})
    assert (computing.transfers, computing.queues) == ([], {"west-0": (1, 0)})
    assert down.transfers == [(0, 0, "west-0", "car-0", 1e6)]
    assert [scenes.at_time(time_s).serving["car-0"] for time_s in (4, 9)] == ["west-0", "east-0"]


def relayed():
    def at(x_m, **keys):
        return {"position": [f"{x_m} m", "0 m"], "transmitter": {"power": "1 W"}} | keys

    flow = tasks(0, 0.5, work_s=[3], mbit=[2], result={"size": "1 Mbit"})
    devices = {"d": at(0, tasks=flow), "a": at(80), "h": at(160, serves=True, cpu=ONE_WATT_CPU)}
    scenario = {"duration": "20 s", "direct": FIXED | {"range": "100 m"}, "devices": devices}
    return run(scenario, Script(Part("h-0", via=["a-0"])))


def test_a_relayed_task_has_an_arrow_for_each_hop():
    scenes = Scenes(relayed().trace)
    hops = [
        each[2:4]
        for time_s in (1, 3, 7.5, 8.5)
        for each in scenes.at_time(time_s).transfers
        if each.task == 0
    ]
    assert hops == [("d-0", "a-0"), ("a-0", "h-0"), ("h-0", "a-0"), ("a-0", "d-0")]
    assert scenes.at_time(6.5).queues == {"h-0": (1, 1)}


def test_a_device_is_absent_outside_its_stay(tmp_path):
    (tmp_path / "m.csv").write_text("time,node,x,y\n2,a,0,0\n4,a,9,0\n0,b,0,0\n20,b,5,5\n")
    path = {"model": "file", "file": str(tmp_path / "m.csv"), "present": "traced"}
    trace = run(alone(tasks(3, work_s=[0.1]), count=2, mobility=path | {"format": "csv"})).trace
    assert [Scenes(trace).at_time(t).absent for t in (1, 3, 5)] == [{"d-0"}, set(), {"d-0"}]
    assert_spans_agree(trace, choose_window(trace, None, None, 10_000))


def test_a_traced_run_has_the_paths_of_all_devices_and_another_says_what_it_lacks():
    moving = {"model": "linear", "velocity": ["2 m/s", "0 m/s"], "update": "1 s"}
    scenario = alone(tasks(1, work_s=[0.1]), count=600, mobility=moving) | {"duration": "2 s"}
    whole, half = (Places(edgelark.run(scenario, trace=trace)) for trace in (True, False))
    assert whole.at(1) - whole.first_m == pytest.approx(np.tile([2, 0], (600, 1)))
    assert not whole.missing and "300 moving nodes" in half.missing[0]
    assert np.isnan(half.at(1)[:, 0]).sum() == 300


@pytest.mark.parametrize("format", ["1", "2"])
def test_an_earlier_folder_has_a_map(format, tmp_path):
    trace = edgelark.open_run(FORMATS / format / "run").trace
    assert_spans_agree(trace, around_event(trace, len(trace) // 2, 40, 0.5))
    assert np.isfinite(Scenes(trace).at(len(trace) - 1).positions_m).all()


def assert_spans_agree(trace, window, stride=1):
    """Look up each event as the page does, and compare with the debugger's state."""
    scenes = Scenes(trace)
    spans = scene_spans.spans(scenes, window)
    names = [*scenes.places.names, "cloud"]
    curves = slices.picture(trace, window).batteries
    for event in range(window.first, window.stop, stride):
        scene = scenes.at(event)
        held = {
            kind: [span[2:] for span in spans[kind] if span[0] <= event < span[1]]
            for kind in ("transfers", "work", "serving", "off", "down", "absent")
        }
        assert [(task, names[a], names[b], rate) for a, b, task, rate in held["transfers"]] == [
            (each.task, *each[2:]) for each in scene.transfers
        ]
        assert {names[node]: tuple(counts) for node, *counts in held["work"]} == scene.queues
        assert {names[a]: names[b] for a, b in held["serving"]} == scene.serving
        for kind in "off", "down", "absent":
            assert {names[node] for (node,) in held[kind]} == getattr(scene, kind)
        for node, path in list(spans["paths"].items())[:5]:
            times_s, *axes_m = np.transpose(path)
            found_m = [np.interp(scene.time_s, times_s, axis_m) for axis_m in axes_m]
            assert found_m == pytest.approx(scene.positions_m[node], abs=0.01)
        levels_j = {
            name: np.interp(scene.time_s, *np.transpose(curve)) for name, curve in curves.items()
        }
        assert levels_j == pytest.approx(scene.battery_j, abs=1e-6)


@pytest.mark.parametrize("made", [crossing, relayed])
def test_spans_agree_with_the_state_at_every_event(made):
    trace = made().trace
    assert_spans_agree(trace, choose_window(trace, None, None, 10_000))


@pytest.mark.parametrize(
    ("name", "duration"),
    [("road", "2 s"), ("video-pipeline", "1 s"), ("cars-helping", "2 s"), ("low-orbit", "30 s")],
)
def test_spans_agree_in_a_window_that_begins_amid_the_work(name, duration):
    scenario = edgelark.load(name, {"duration": duration, "warmup": "0 s"})
    trace = edgelark.run(scenario, trace=True).trace
    assert_spans_agree(trace, around_event(trace, len(trace) * 2 // 3, 300, 0.5), stride=11)


def test_too_many_moves_leave_the_chosen_task_and_a_note(tmp_path, monkeypatch):
    monkeypatch.setattr(scene_spans, "MOST_MOVES", 20)
    write_timeline(relayed().trace, tmp_path / "t.html", task=1)
    assert "only the transfers of task 1" in (tmp_path / "t.html").read_text()


def test_a_satellite_that_passes_the_far_side_does_not_cross_the_map():
    """The first satellite starts at (0, 0), and soon passes the point opposite the origin."""
    scenario = edgelark.load("low-orbit", {"duration": "20 s", "origin": [-0.5, -179.65]})
    places = Places(edgelark.run(scenario))
    paths = places.paths(0, 20)
    leaps = [
        (node, path[row, 0])
        for node, path in paths.items()
        for row in np.flatnonzero(np.diff(path[:, 0]) == 0)
    ]
    assert leaps
    for node, time_s in leaps:
        assert np.hypot(*places.at(time_s - 0.05)[node]) > 19_000e3
