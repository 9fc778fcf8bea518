"""Time in slots, against hand calculation."""

import numpy as np
import pytest
from pytest import approx
from support.build import Script, column, ends, run
from support.one_device import cell, flow

from edgelark import Agent, Part, Place
from edgelark.validation.slots import CASES


def local(tasks, **cpu):
    return cell({"cpu": {"frequency": "1 GHz", **cpu}, "tasks": tasks}, slot="1 s")


class Estimating(Agent):
    def __init__(self, plan):
        self.plan = plan

    def on_task(self, task, view):
        self.estimate = view.estimate(task, self.plan)
        return self.plan


@pytest.mark.parametrize(
    ("plan", "end_s"),
    [
        (Part("serving"), 5),  # sent from 1 to 2.5, computed from 3 to 4.2
        ([Part("serving", 0.5)] * 2, 4),  # each half takes a slot at each step
    ],
)
def test_steps_take_whole_slots_and_energy_only_while_they_work(plan, end_s):
    tasks = flow(0.3, size="1.5 Mbit", cycles=1.2e9)
    agent = Estimating(plan)
    result = run(cell({"transmitter": {"power": "2 W"}, "tasks": tasks}, slot="1 s"), agent)
    assert column(result, "end_s") == [end_s]
    assert column(result, "energy_j") == approx([3])
    assert (agent.estimate.delay_s, agent.estimate.energy_j) == approx((end_s - 0.3, 3))


def test_a_step_of_no_length_takes_no_slot():
    radio = {"model": "fixed", "rate": "unlimited"}
    scenario = cell({"tasks": flow(0, size="1 Mbit", cycles=1e9)}, radio=radio, slot="1 s")
    assert ends(scenario, "offload") == [1]


def test_preemption_waits_for_a_boundary():
    tasks = flow(0, 0.5, cycles={"sequence": [2.5e9, 1e8]})
    assert ends(local(tasks, queue={"order": "lcfs", "preemptive": True})) == [4, 2]


def test_work_that_is_done_mid_slot_misses_a_deadline_before_the_boundary():
    result = run(local(flow(0, cycles=1e8, deadline="0.5 s", late="drop")))
    assert column(result, "status") == ["dropped"]


def test_a_shared_processor_leaves_the_rest_of_a_slot_unused():
    # Half a core each in the first slot leaves 1.2e9 of the second, which takes two more.
    tasks = flow(0, 0, cycles={"sequence": [1e8, 1.7e9]})
    assert ends(local(tasks, queue="processor_sharing")) == [1, 3]


def test_a_serial_radio_is_held_to_the_end_of_the_slot():
    radio = {"model": "shared", "rate": "1 Mbit/s", "sharing": "serial"}
    scenario = cell({"count": 2, "tasks": flow(0, size="100 kbit")}, radio=radio, slot="1 s")
    assert ends(scenario, "offload") == [1, 2]


def test_each_attempt_takes_its_own_slot():
    radio = {"model": "fixed", "rate": "1 Mbit/s", "loss": {"probability": 1, "retries": 2}}
    device = {"transmitter": {"power": "1 W"}, "tasks": flow(0, size="100 kbit")}
    result = run(cell(device, radio=radio, slot="1 s"), "offload")
    assert column(result, "end_s") == [3]
    assert column(result, "energy_j") == approx([0.3])


def test_progress_is_kept_over_two_moves():
    def move(target):
        return lambda view: [Place(task, Part(target), keep_progress=True) for task in view.tasks]

    # A quarter by 1 s. The rest is sent by 1.75 s, and 1.25e9 of it is done by 3 s.
    device = {"cpu": {"frequency": "1 GHz"}, "tasks": flow(0, size="1 Mbit", cycles=4e9)}
    assert ends(cell(device), Script(at={1: move("serving"), 3: move("local")})) == approx([4.75])


def test_why_tells_what_slots_cost():
    text = run(local(flow(0.25, cycles=4e8))).trace.why(0)
    assert "waited 750 ms for a slot to begin" in text
    assert "600 ms to the end of the slot" in text


def test_the_chain_gives_the_drop_rate_of_tang_and_wongs_device():
    # From slot to slot, the wait grows by a task's length, up to its deadline, and falls by one.
    lengths = [-(-size * 297 // 2500) for size in range(20, 50)]
    moves = np.zeros((10, 10))
    for wait in range(10):
        moves[wait, max(wait - 1, 0)] += 0.7
        for length in lengths:
            moves[wait, min(wait + length, 10) - 1] += 0.3 / 30
    law = np.linalg.matrix_power(moves, 1024)[0]
    dropped = law @ (np.add.outer(range(10), lengths) > 10).mean(axis=1)
    assert CASES[0].figures[0].exact == approx(dropped)
