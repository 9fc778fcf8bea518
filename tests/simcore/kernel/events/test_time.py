"""Rounding to nanoseconds, and ticks."""

import pytest
from support.build import CPU, alone, cell, column, run, tasks

import edgelark
from edgelark import Agent, Part


@pytest.mark.parametrize("queue", ["fcfs", "processor_sharing"])
@pytest.mark.parametrize("count", [3, 6, 7, 600])
def test_any_number_of_tasks_that_fill_a_frame_end_within_it(count, queue):
    flow = tasks(*[0] * count, work_s=[1 / count], deadline="1 s", late="drop")
    result = edgelark.run(alone(flow, CPU | {"queue": queue}))
    assert column(result, "status") == ["on_time"] * count


def test_steps_that_fill_a_deadline_are_on_time_and_are_estimated_so():
    class Asks(Agent):
        def on_task(self, task, view):
            self.on_time = view.estimate(task, Part("serving")).on_time
            return Part("serving")

    # Up, on the server and down, each for 2/3 s.
    radio = {"model": "fixed", "rate": "3 Mbit/s", "downlink_rate": "3 Mbit/s"}
    flow = tasks(0, work_s=[4 / 3], mbit=[2], result={"size": "2 Mbit"}, deadline="2 s")
    assert column(run(cell(radio, d={"tasks": flow}), agent := Asks()), "status") == ["on_time"]
    assert agent.on_time


def test_a_nanosecond_too_long_is_late():
    assert column(run(alone(tasks(0, work_s=[1 + 1e-9], deadline="1 s"))), "status") == ["late"]


def test_an_upload_of_under_a_nanosecond_can_be_lost_in_slots():
    radio = {"model": "fixed", "rate": "10 Gbit/s", "loss": {"probability": 0.5, "retries": 9}}
    group = {"transmitter": {"power": "1 W"}, "tasks": tasks(0, work_s=[1], size="1 bit")}
    assert column(run(cell(radio, d=group) | {"slot": "1 s"}), "status") == ["on_time"]


class Ticks(Agent):
    def __init__(self, tick_s, changes):
        self.tick_s, self.changes, self.times = tick_s, changes, []

    def on_task(self, task, view):
        self.tick_s = self.changes.get("task", self.tick_s)
        return Part("local")

    def on_tick(self, view):
        self.times.append(view.now_s)
        self.tick_s = self.changes.get(view.now_s, self.tick_s)


@pytest.mark.parametrize(
    ("tick_s", "changes", "times"),
    [
        (4, {4: 7}, [0, 4, 11, 18]),
        (4, {8: None}, [0, 4, 8]),
        (8, {"task": 5}, [0, 8, 13, 18]),
        (None, {"task": 6}, [7, 13, 19]),
    ],
)
def test_a_changed_tick_holds_from_the_next_one_that_is_set(tick_s, changes, times):
    result = run(alone(tasks(1, work_s=[1])), agent := Ticks(tick_s, changes))
    assert agent.times == times
    assert tick_s is None or not result.summary["warnings"]
