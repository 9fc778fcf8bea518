"""Estimates at resources that other tasks use."""

from pytest import approx
from support.build import (
    CPU,
    Script,
    alone,
    cell,
    near,
    run,
    sender,
    tasks,
)
from support.sounding import ALOHA, Estimating

import edgelark
from edgelark import Part, Set


def test_an_estimate_sees_what_is_left_on_every_core_after_a_change_of_clock():
    delays_s = []

    class Asking(Script):
        def on_task(self, task, view):
            delays_s.append(view.estimate(task, Part("local")).delay_s)
            return Part("local")

    flow = tasks(0, 0, 0.5, 2, work_s=[3, 5, 1, 1])
    halve = {1: lambda view: Set("d-0", frequency_hz=0.5e9)}
    run(alone(flow, CPU | {"cores": 2}), Asking(at=halve))
    # At 0.5 s a core is free in 2.5 s. At 2 s, at half the clock, that core has 3 + 2 s left.
    assert delays_s == near([3, 5, 2.5 + 1, 5 + 2])


def test_an_estimate_under_aloha_counts_the_collisions_of_late():
    class Summing(Estimating):
        total_s = 0.0

        def on_task(self, task, view):
            part = super().on_task(task, view)
            self.total_s += self.foreseen_s
            return part

    radio = ALOHA | {"loss": {"retries": 20, "backoff": {"uniform": ["0 s", "50 ms"]}}}
    flow = {"arrivals": {"model": "poisson", "rate": "2.5 /s"}, "size": "1 kbit"}
    agent = Summing()
    result = edgelark.run(cell(radio, d=sender(flow, count=50)), agent)
    assert agent.total_s == approx(result.tasks.latency_s.sum(), rel=0.3)
