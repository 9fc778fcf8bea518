"""Processors that run batches, and the power that a processor draws while busy."""

import pytest
from support.build import (
    CPU,
    FIXED,
    ONE_WATT_CPU,
    Script,
    alone,
    column,
    each,
    ends,
    near,
    run,
    tasks,
)

import edgelark
from edgelark import Agent, Part, Set


def gpu(size=3, overhead_s=1, wait_s=0, **keys):
    batch = {"size": size, "overhead": f"{overhead_s} s", "wait": f"{wait_s} s"}
    return ONE_WATT_CPU | {"batch": batch} | keys


def served(flow, server):
    stations = {"s": {"server": server}}
    scenario = {"duration": "20 s", "agent": "offload", "radio": FIXED, "stations": stations}
    return scenario | {"devices": {"d": {"tasks": flow}}}


def utilisation(result):
    table = result.resources
    return table[table["resource"].isin(["cpu", "server"])]["utilisation"].item()


def test_a_batch_starts_when_it_is_full_or_a_part_has_waited():
    result = run(alone(tasks(0, 0.5, 1, 6, 7, work_s=[1]), gpu(wait_s=2)))
    assert column(result, "end_s") == near([5, 5, 5, 11, 11])
    assert column(result, "cpu_wait_s") == near([1, 0.5, 0, 2, 1])
    assert column(result, "cpu_s") == near([4, 4, 4, 3, 3])
    assert utilisation(result) == near(7 / 20)
    assert result.summary["counts"]["cpu"] == {"batches": 2, "batched_parts": 5}
    why = result.trace.why(1)
    assert "It waited 500 ms for a batch to fill" in why and "in a batch of 3." in why


def test_parts_of_one_instant_join_one_batch_and_share_its_energy_by_cycles():
    result = run(alone(tasks(0, 0, work_s=[1, 3]), gpu(queue={"waiting_places": 0})))
    assert column(result, "end_s") == near([5, 5])
    assert column(result, "energy_j") == near([1.25, 3.75])


def test_a_batch_takes_parts_in_the_queues_order():
    flow = tasks(0, 1, 1, 1, work_s=[1], priority=each([1, 1, 3, 2]))
    assert ends(alone(flow, gpu(2, queue="priority"))) == near([2, 7, 5, 5])


def test_each_core_runs_a_batch():
    assert ends(alone(tasks(*[0] * 5, work_s=[1]), gpu(2, cores=2))) == near([3, 3, 3, 3, 5])


def test_a_batch_takes_what_fits_in_the_memory():
    flow = tasks(0, 0, 0, work_s=[1], memory="3 GB")
    assert ends(alone(flow, gpu(cores=2, memory="8 GB"))) == near([3, 3, 5])


def test_a_batch_gives_back_all_its_memory_before_the_next_is_formed():
    flow = tasks(0, 0, 0, 0, work_s=[1], memory="4 GB")
    result = run(alone(flow, gpu(2, cores=2, memory="8 GB")))
    assert column(result, "end_s") == near([3, 3, 6, 6])


def test_a_dropped_member_pays_for_its_progress_and_does_not_shorten_the_batch():
    flow = tasks(0, 0, work_s=[1, 2], deadline=each([1, 9], "s"), late="drop")
    result = run(served(flow, gpu(price=2, busy_power="10 W")))
    assert column(result, "end_s") == near([1, 4])
    assert column(result, "money") == near([2 * 1 / 4, 2 * 2])
    assert [utilisation(result), result.summary["energy"]["server_j"]] == near([4 / 20, 44])


def test_the_core_is_free_once_all_members_are_gone():
    flow = tasks(0, 0, 1, work_s=[2], deadline=each([2, 2, 9], "s"), late="drop")
    assert ends(alone(flow, gpu())) == near([2, 2, 5])


def test_a_new_clock_holds_for_the_rest_of_a_batch():
    # Half of 1 + 3 s is over. At half the clock, the other half is that of 1 + 6 s.
    slower = Script(at={2: lambda view: Set("d-0", frequency_hz=5e8)})
    assert ends(alone(tasks(0, 0, work_s=[1, 2]), gpu()), slower) == near([5.5, 5.5])


def test_a_batch_starts_and_ends_on_a_slots_boundary():
    result = run(alone(tasks(0.2, 0.7, 1.1, work_s=[0.1]), gpu()) | {"slot": "1 s"})
    assert column(result, "end_s") == near([3, 3, 5])
    assert [sum(column(result, "energy_j")), utilisation(result)] == near([2.3, 4 / 20])


@pytest.mark.parametrize(
    ("times_s", "delay_s", "energy_j"),
    [([0], 2 + 2, 2), ([0, 1], 1 + 3, 1.5), ([0, 0, 1], 4, 4 / 3), ([0, 0, 0, 1], 3 + 2, 2)],
)
def test_an_estimate_knows_the_wait_and_the_batch(times_s, delay_s, energy_j):
    class Asks(Agent):
        def on_task(self, task, view):
            self.estimate = view.estimate(task, Part("local"))
            self.stage = view.stages(task, Part("local"))[-1]
            return Part("local")

    run(alone(tasks(*times_s, work_s=[1]), gpu(wait_s=2)), agent := Asks())
    assert [agent.estimate.delay_s, agent.estimate.energy_j] == near([delay_s, energy_j])
    assert agent.stage.ready_s + agent.stage.length_s == near(delay_s)


def test_under_a_steady_load_an_estimate_expects_the_parts_that_will_join():
    estimates_s = {}

    class Asks(Agent):
        def on_task(self, task, view):
            estimates_s[task.id] = view.estimate(task, Part("local")).delay_s
            return Part("local")

    # Batches settle at ten parts and 1 s. Without those who join, an estimate is 0.2 s too short.
    flow = {"arrivals": {"model": "periodic", "period": "0.1 s"}, "cycles": 5e7}
    latencies_s = run(alone(flow, gpu(32, overhead_s=0.5)), Asks).tasks["latency_s"]
    errors_s = [estimates_s[task] - latencies_s[task] for task in range(100, 170)]
    assert max(map(abs, errors_s)) < 0.11 and abs(sum(errors_s) / len(errors_s)) < 0.05


@pytest.mark.parametrize(("size", "warns"), [(2, True), (8, False)])
def test_the_offered_load_is_that_of_full_batches(size, warns):
    flow = {"arrivals": {"model": "poisson", "rate": "2 /s"}, "cycles": 2.5e8}
    warnings = edgelark.run(served(flow, gpu(size))).summary["warnings"]
    found = [each for each in warnings if "offered load" in each]
    assert [" is 1.5" in each for each in found] == [True] * warns


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"queue": "processor_sharing"}, "processor_sharing with batch"),
        ({"queue": {"order": "edf", "preemptive": True}}, "preemptive.* with batch"),
        ({"scheduler": "agent"}, "scheduler.* with batch"),
        ({"cores": 2, "cores_per_part": 2}, "cores_per_part.* with batch"),
        ({"wait_s": 1, "queue": {"waiting_places": 0}}, "no place in which to wait"),
        ({"wait_s": 1, "size": 1}, "wait.* has no effect"),
    ],
)
def test_what_a_batch_cannot_be_combined_with_is_refused(keys, named):
    with pytest.raises(edgelark.InputError, match=named):
        edgelark.load(served(tasks(0, work_s=[1]), gpu(**keys)))


@pytest.mark.parametrize("queue", ["fcfs", "processor_sharing", "device_sharing"])
def test_busy_power_is_drawn_once_and_shared_by_the_parts_that_work(queue):
    cpu = ONE_WATT_CPU | {"cores": 2, "busy_power": "10 W", "idle_power": "1 W", "queue": queue}
    result = run(alone(tasks(0, 1, work_s=[2, 3]), cpu))
    # Side by side from 1 s to 2 s, unless a device's parts go in order.
    shares_j = [20, 30] if queue == "device_sharing" else [15, 25]
    assert column(result, "energy_j") == near([shares_j[0] + 2, shares_j[1] + 3])
    assert result.summary["energy"]["device_j"] == near(sum(shares_j) + 5 + 20)


@pytest.mark.parametrize("keys", [{}, {"queue": "processor_sharing"}, {"batch": 2}])
def test_busy_power_empties_a_battery(keys):
    cpu = CPU | {"busy_power": "2 W"} | keys
    result = run(alone(tasks(0, 0, work_s=[4]), cpu, battery={"capacity": "6 J"}))
    assert sum(column(result, "energy_j")) == near(6)
    assert column(result, "off_s") == near([17, 17])
