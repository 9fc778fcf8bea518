"""Processors with a memory."""

import math
from itertools import product

import pytest
from support.build import CPU, FIXED, Script, alone, column, each, ends, near, run, tasks

import edgelark
from edgelark import Agent, Part
from edgelark.validation.servers import kaufman_roberts_blocking

FOUR_CORES = CPU | {"cores": 4, "memory": "8 GB"}


def needing(*gigabytes, times_s=None, work_s=(1,), **keys):
    times_s = times_s or [0] * len(gigabytes)
    return tasks(*times_s, work_s=work_s, memory=each(gigabytes, "GB"), **keys)


def test_a_part_that_does_not_fit_holds_up_one_that_would():
    result = run(alone(needing(5, 4, 1), FOUR_CORES))
    assert column(result, "end_s") == near([1, 2, 2])
    assert "It waited 1 s for memory at the cpu of d-0 behind task 0." in result.trace.why(2)


def test_a_wait_for_a_core_and_one_for_memory_are_told_apart():
    why = run(alone(needing(1, 6, 4, work_s=[1, 3, 1]), FOUR_CORES | {"cores": 2})).trace.why(2)
    assert "It waited 1 s for the cpu" in why and "It waited 2 s for memory" in why


def test_without_a_waiting_place_it_is_dropped():
    result = run(alone(needing(5, 4, 3), FOUR_CORES | {"queue": {"waiting_places": 0}}))
    assert column(result, "end_s") == near([1, 0, 1])
    assert result.tasks["reason"][1] == "queue_full"


def test_those_behind_start_when_the_first_is_dropped():
    flow = needing(5, 4, 1, deadline=each([9, 0.25, 9], "s"), late="drop")
    assert ends(alone(flow, FOUR_CORES)) == near([1, 0.25, 1.25])


def test_a_more_urgent_part_that_fits_passes_one_that_does_not():
    flow = needing(5, 4, 1, priority=each([1, 1, 2]))
    assert ends(alone(flow, FOUR_CORES | {"queue": "priority"})) == near([1, 2, 1])


@pytest.mark.parametrize(("urgent_gb", "ends_s"), [(4, [2, 3, 2]), (5, [2, 2, 3])])
def test_a_part_preempts_only_if_it_then_fits(urgent_gb, ends_s):
    cpu = FOUR_CORES | {"cores": 2, "queue": {"order": "priority", "preemptive": True}}
    flow = needing(4, 3, urgent_gb, times_s=[0, 0, 1], work_s=[2, 2, 1], priority=each([2, 1, 3]))
    assert ends(alone(flow, cpu)) == near(ends_s)


def test_those_that_fit_share_the_processor():
    cpu = CPU | {"memory": "8 GB", "queue": "processor_sharing"}
    assert ends(alone(needing(4, 4, 4), cpu)) == near([2, 2, 3])


def test_a_part_on_several_cores_holds_its_memory_once():
    cpu = FOUR_CORES | {"cores": 6, "cores_per_part": 3}
    assert ends(alone(needing(8, work_s=[3]), cpu)) == near([1])


def test_each_subtask_holds_its_tasks_memory():
    flow = tasks(0, subtasks={name: {"cycles": 1e9} for name in "abc"}, memory="3 GB")
    assert ends(alone(flow, FOUR_CORES)) == near([2])


def three_sizes(flow, **keys):
    stations = {
        "near": {"position": ["0 m", "0 m"], "server": CPU | {"memory": "2 GB"}},
        "far": {"position": ["90 m", "0 m"], "server": CPU | {"memory": "4 GB"}},
    }
    phone = {"position": ["1 m", "0 m"], "cpu": CPU | {"memory": "1 GB"}, "tasks": flow}
    scenario = {"duration": "20 s", "radio": FIXED, "stations": stations, "devices": {"d": phone}}
    return scenario | keys


GRAPH = tasks(0, 0, 0, subtasks={"a": {"cycles": 1e9}}, memory=each([1, 2, 3], "GB"))


@pytest.mark.parametrize("flow", [needing(1, 2, 3), GRAPH])
def test_a_processor_that_is_too_small_is_no_target(flow):
    seen = []

    class Looks(Agent):
        def on_task(self, task, view):
            seen.append(list(view.targets(task)))
            assert [each.target for each in view.estimates(task)] == seen[-1]
            return Part("serving")

    result = run(three_sizes(flow), Looks)
    assert seen == [["local", "near-0", "far-0"], ["near-0", "far-0"], ["far-0"]]
    assert column(result, "target") == ["near-0", "near-0", "far-0"]


def test_serving_goes_by_the_memory_of_the_chosen_variant():
    flow = tasks(0, work_s=[1], variants={"small": {"memory": "1 GB"}, "big": {"memory": "5 GB"}})
    result = run(three_sizes(flow, cloud=CPU), Script(Part("serving", variant="big")))
    assert column(result, "target") == ["cloud"]


@pytest.mark.parametrize("agent", [Script(Part("near-0")), "offload", "greedy"])
def test_a_plan_that_could_never_fit_is_refused(agent):
    with pytest.raises(edgelark.EdgelarkError, match=r"needs 5 GB of memory, and \S+ has only"):
        edgelark.run(three_sizes(needing(5)), agent)


def test_the_kaufman_roberts_recursion_agrees_with_the_product_form():
    loads, weights = {1: 2.0, 2: 1.0, 4: 0.5}, [0.0] * 9
    for counts in product(range(9), repeat=3):
        pairs = list(zip(counts, loads, strict=True))
        if (held := sum(n * size for n, size in pairs)) <= 8:
            weights[held] += math.prod(loads[size] ** n / math.factorial(n) for n, size in pairs)
    refused = {size: sum(weights[9 - size :]) / sum(weights) for size in loads}
    assert kaufman_roberts_blocking(8, loads) == pytest.approx(refused)


def test_an_agent_sees_what_is_free():
    seen = []
    look = {1: lambda view: seen.append(view.devices[0].cpu.free_memory_bits)}
    run(alone(needing(5, 1, 4, work_s=[2]), FOUR_CORES), Script(at=look))
    assert seen == [2 * 8e9]


def test_the_offered_load_counts_the_cores_that_memory_leaves_of_use():
    flow = {"arrivals": {"model": "poisson", "rate": "3 /s"}, "cycles": 1e9, "memory": "3 GB"}
    warnings = edgelark.run(alone(flow, FOUR_CORES)).summary["warnings"]
    assert any("offered load on the cpu of d-0 is 1.5" in each for each in warnings)


def test_a_queue_matters_under_unlimited_cores_and_a_memory_only_if_tasks_need_some():
    cpu = FOUR_CORES | {"cores": "unlimited", "queue": {"waiting_places": 0}}
    assert edgelark.run(alone(needing(1), cpu)).summary["warnings"] == []
    (warning,) = edgelark.run(alone(tasks(0, work_s=[1]), cpu)).summary["warnings"]
    assert "memory has no effect, since no task needs any" in warning
