"""A lone task in a still world takes just what its estimate said, under any plan."""

import math

from hypothesis import given
from pytest import approx
from support.build import FIXED, cell, device, tasks
from support.chaos import Chaos
from support.links import with_fixed_rates, with_links
from support.scenarios import CHAOS, scenarios, still

import edgelark
from edgelark import Submit

TASKS = 25


class OneAtATime(Chaos):
    """Submits a task as the last one ends, with new settings, and gives it a random plan."""

    tick_s = 1e6

    def __init__(self):
        self.promised, self.ended = {}, []

    def on_tick(self, view):
        device = self.pick(view.devices)
        setting = self.setting(device)
        pauses = 0 in (setting.power_w, setting.frequency_hz)
        return [*([] if pauses else [setting]), Submit(device, self.pick(device.flows))]

    def on_task(self, task, view):
        plan = self.plan(task, view)
        spent_j = task.energy_j  # on a download that came first
        self.promised[task] = view.now_s, spent_j, plan, view.estimate(task, plan)
        return plan

    def on_done(self, task, view):
        self.ended.append(task)
        return self.on_tick(view) if len(self.ended) < TASKS else None


@given(scenarios(CHAOS).map(still))
def test_a_lone_task_takes_the_time_and_energy_of_its_estimate(scenario):
    check_estimates(scenario, OneAtATime())


class InOnePart(OneAtATime):
    def plan(self, task, view):
        return self.part(task, 1.0, view)._replace(cores=1)


@given(with_links(scenarios(CHAOS)).map(still))
def test_one_part_does_so_over_links_between_any_nodes(scenario):
    check_estimates(scenario, InOnePart())


@given(with_links(scenarios(CHAOS)).map(still).map(with_fixed_rates))
def test_any_plan_does_so_where_devices_share_no_radio(scenario):
    check_estimates(scenario, OneAtATime())


def check_estimates(scenario, agent):
    edgelark.run(scenario, agent)
    assert len(agent.ended) == TASKS
    for task in agent.ended:
        placed_s, spent_j, plan, estimate = agent.promised[task]
        if task.status == "dropped":  # one part found the queue full of the others
            assert estimate.delay_s == math.inf, plan
        else:
            assert task.end_s - placed_s == approx(estimate.delay_s, rel=1e-9, abs=2e-8), plan
            assert task.energy_j - spent_j == approx(estimate.energy_j, rel=1e-6, abs=1e-7), plan
            assert task.others_j == approx(estimate.others_j, rel=1e-6, abs=1e-7), plan


def test_a_download_that_is_done_keeps_its_share_to_the_end_of_the_slot():
    class Splitting(edgelark.Agent):
        def on_task(self, task, view):
            plan = [edgelark.Part("local", 0.25), edgelark.Part("local", 0.75)]
            view.record("energy_j", view.estimate(task, plan).energy_j)
            return plan

    # Each has 1 Mbit/s until 2 s. The larger has 1 Mbit left then, which takes 0.5 s.
    radio = FIXED | {"downlink": {"rate": "2 Mbit/s"}}
    group = device(tasks(0, download="4 Mbit"), receiver={"power": "1 W"})
    result = edgelark.run(cell(radio, d=group) | {"slot": "2 s"}, Splitting())
    assert [*result.series["value"], *result.tasks["energy_j"]] == approx([2.5, 2.5])
