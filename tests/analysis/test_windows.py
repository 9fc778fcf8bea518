"""Which part of a run the timeline and the Perfetto export show."""

import json
import re

import pytest

import edgelark
from edgelark.analysis.trace import slices, timeline
from edgelark.analysis.trace.windows import choose_window
from edgelark.simcore.errors import InputError

CPU = {"frequency": "1 GHz", "capacitance": 1e-27}


def device(period, cycles, **tasks):
    arrivals = {"model": "periodic", "period": period}
    return {
        "cpu": CPU,
        "tasks": {"arrivals": arrivals, "size": "1 kbit", "cycles": cycles, **tasks},
    }


def simulate(devices, **scenario):
    scenario = {
        "duration": "20 s",
        "warmup": "5 s",
        "agent": "local",
        "devices": devices,
        **scenario,
    }
    return edgelark.run(edgelark.load(scenario), trace=True).trace


def task_at(trace, name, time_s):
    frame = trace.frame().query("kind == 'arrive' and node == @name and time_s == @time_s")
    return int(frame["task"].iloc[0])


@pytest.fixture(scope="module")
def trace():
    """Beside a task each 0.1 s, one comes at 0 s and at 12 s, takes 3 s and misses its 1 s."""
    return simulate({"busy": device("0.1 s", 5e7), "slow": device("12 s", 3e9, deadline="1 s")})


@pytest.mark.parametrize("most", [20, 100, 200, 400, 900])
def test_the_default_window_holds_the_miss_after_the_warm_up(trace, most):
    window = choose_window(trace, None, None, most)
    assert window.task == task_at(trace, "slow-0", 12)
    assert 5 <= window.start_s <= 12 and 15 <= window.end_s <= 20
    assert len(window.events) <= most
    assert set(trace.of_task(window.task)) <= set(window.events)


def test_without_a_miss_it_begins_as_the_warm_up_ends_and_a_short_run_is_whole():
    calm = simulate({"busy": device("0.1 s", 5e7)})
    assert choose_window(calm, None, None, 100).start_s == 5
    assert choose_window(calm, 0, None, 100).start_s == 0
    assert choose_window(calm, None, None, 10_000)[:2] == (0, 20)


def test_every_task_lies_in_its_window(trace):
    for task in range(len(trace.tasks)):
        window = choose_window(trace, None, None, 25, task)
        assert len(window.events) <= 25 and set(trace.of_task(task)) <= set(window.events)


def test_a_long_task_keeps_its_nodes_and_says_so(trace, tmp_path, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_EVENTS", 20)
    task = task_at(trace, "slow-0", 12)
    said = timeline.write_timeline(trace, str(tmp_path / "t.html"), task=task)
    assert "Only the work at slow-0 is drawn" in said
    *_, embedded = re.findall('json">(.*)</script>', (tmp_path / "t.html").read_text())
    data = json.loads(embedded)
    assert [(lane["node"], lane["bars"][0][:3]) for lane in data["lanes"]] == [
        ("slow-0", [12, 15, task])
    ]


def test_a_task_behind_too_many_others_is_drawn_alone():
    """Task n comes at n/10 s and computes from n/5 s, so task 80 finds 40 before it."""
    overloaded = simulate({"d": device("0.1 s", 2e8)})
    with pytest.raises(InputError, match="tasks are open"):
        choose_window(overloaded, 8, None, 20)
    picture = slices.picture(overloaded, choose_window(overloaded, None, None, 20, 80))
    assert [piece[:5] for piece in picture.slices] == [
        (8, 16, 80, 0, "waiting"),
        (16, 16.2, 80, 0, "served"),
    ]
    assert picture.notes == ["Only that task is drawn."]


def test_a_task_with_too_many_events_of_its_own_stays_small():
    """It draws 1 W and harvests 0.5 W, so its device goes off and on each 0.1 s or so."""
    battery = {"capacity": "0.1 J", "restart": "50%"}
    supply = {"battery": battery, "harvester": {"model": "constant", "power": "0.5 W"}}
    flickering = simulate({"d": device("100 s", 8e9) | supply}, warmup="0 s")
    assert len(flickering.of_task(0)) > 100
    window = choose_window(flickering, None, None, 20, 0)
    picture = slices.picture(flickering, window)
    assert [piece[:2] for piece in picture.slices] == [(0, flickering.tasks.end_s[0])]
    assert max(map(len, [window.events, picture.batteries["d-0"], picture.off["d-0"]])) <= 20
    assert {flickering.arrivals[0], flickering.ends[0]} <= set(window.events)
    assert "Pauses are drawn as service." in picture.notes


def test_a_window_may_be_given_with_a_task_that_is_in_it(trace):
    task = task_at(trace, "slow-0", 12)
    window = choose_window(trace, 13, 14, 1000, task)
    (own,) = (piece for piece in slices.picture(trace, window).slices if piece.task == task)
    assert (own.start_s, own.end_s, own.cut_start, own.cut_end) == (13, 14, True, True)
    for outside in (16, None), (None, 11):
        with pytest.raises(InputError, match="from 12 s to 15 s, outside"):
            choose_window(trace, *outside, 1000, task)
    with pytest.raises(InputError, match="There is no task -1"):
        choose_window(trace, None, None, 1000, -1)
