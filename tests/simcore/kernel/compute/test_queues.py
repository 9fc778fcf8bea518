"""Orders of service, waiting places, and what happens first at one instant."""

import pytest
from support.build import CPU, alone, cell, column, each, ends, near, run, sender, tasks


def queue(order, **keys):
    return CPU | {"queue": {"order": order} | keys}


@pytest.mark.parametrize(
    ("order", "expected_s"),
    [
        # The first takes the free core until 2 s, whatever the order.
        ("fcfs", [2, 5, 6, 10, 12]),
        ("lcfs", [2, 12, 9, 8, 4]),
        ("edf", [2, 9, 12, 6, 11]),  # 3, 1, 4, 2
        ("priority", [2, 5, 10, 9, 12]),  # 1 and 3 tie, and 1 came first; then 2, 4
        ("shortest", [2, 8, 3, 12, 5]),
    ],
)
def test_the_order_applies_to_all_but_the_first(order, expected_s):
    deadlines, priorities = each([19, 14, 18, 13, 15], "s"), each([0, 3, 2, 3, 1])
    flow = tasks(0, 0, 0, 0, 0, work_s=[2, 3, 1, 4, 2], deadline=deadlines, priority=priorities)
    assert ends(alone(flow, queue(order))) == near(expected_s)


@pytest.mark.parametrize("order", ["lcfs", "edf", "priority", "shortest"])
def test_preempted_work_resumes_where_it_stopped(order):
    flow = tasks(0, 1, work_s=[4, 2], deadline=each([9, 3], "s"), priority=each([1, 2]))
    result = run(alone(flow, queue(order, preemptive=True)))
    assert column(result, "end_s") == near([6, 3])
    assert column(result, "cpu_wait_s") == near([2, 0])


def test_shortest_compares_what_remains():
    # At 3 s the first has 1 s left, less than the newcomer's 2 s.
    assert ends(alone(tasks(0, 3, work_s=[4, 2]), queue("shortest", preemptive=True))) == [4, 6]


def test_an_equal_rank_does_not_preempt():
    assert ends(alone(tasks(0, 1, work_s=[2]), queue("priority", preemptive=True))) == [2, 4]


def test_preemption_takes_the_core_of_the_lowest_priority():
    flow = tasks(0, 0, 1, work_s=[3, 3, 1], priority=each([1, 2, 3]))
    assert ends(alone(flow, queue("priority", preemptive=True) | {"cores": 2})) == [4, 3, 2]


def test_preempted_work_needs_a_waiting_place():
    result = run(alone(tasks(0, 1, work_s=[2]), queue("lcfs", preemptive=True, waiting_places=0)))
    assert column(result, "status") == ["dropped", "on_time"]


@pytest.mark.parametrize(
    ("overflow", "dropped", "expected_s"),
    [("drop_new", 3, [4, 8, 12, 3]), ("drop_oldest", 1, [4, 3, 8, 12])],
)
def test_overflow(overflow, dropped, expected_s):
    cpu = queue("fcfs", waiting_places=2, overflow=overflow)
    result = run(alone(tasks(0, 1, 2, 3, work_s=[4]), cpu))
    assert column(result, "end_s") == expected_s
    assert result.tasks.query("reason == 'queue_full'")["id"].tolist() == [dropped]


@pytest.mark.parametrize(("cores", "expected_s"), [(2, [1, 3, 3]), ("unlimited", [1, 3, 2])])
def test_cores_serve_one_part_each(cores, expected_s):
    assert ends(alone(tasks(0, 0, 0, work_s=[1, 3, 2]), CPU | {"cores": cores})) == expected_s


def test_processor_sharing_gives_no_part_more_than_a_core():
    # Three parts on two cores run at 2/3 until 3 s; the others then have 1 s and 3 s left.
    cpu = queue("processor_sharing") | {"cores": 2, "capacitance": 1e-27}
    result = run(alone(tasks(0, 0, 0, work_s=[2, 3, 5]), cpu))
    assert column(result, "end_s") == near([3, 4, 6])
    assert column(result, "energy_j") == near([2, 3, 5])


def test_an_unlimited_frequency_takes_no_time():
    assert ends(alone(tasks(1, 1, work_s=[5]), {"frequency": "unlimited"})) == [1, 1]


def test_the_uplink_has_an_order_and_links():
    group = sender(tasks(0, 0, 0, 0, mbit=[2, 5, 4, 1]), links=2, queue="shortest")
    assert ends(cell(d=group)) == near([2, 5, 7, 3])


def test_work_ends_before_its_deadline_falls():
    flow = tasks(0, 5, work_s=[2, 2.000000001], deadline="2 s", late="drop")
    result = run(alone(flow))
    assert column(result, "status") == ["on_time", "dropped"]
    assert column(result, "end_s") == [2, 7]
    assert column(result, "reason")[1] == "deadline"


def test_ends_and_deadlines_free_the_core_before_tasks_arrive():
    flow = tasks(0, 1, 3, work_s=[1, 9, 1], deadline="2 s", late="drop")
    assert ends(alone(flow, queue("fcfs", waiting_places=0))) == [1, 3, 4]


def test_arrivals_at_one_instant_go_by_group_member_and_flow():
    flows = [tasks(1, name="y"), tasks(1, name="x")]
    groups = {"z": {"count": 2, "tasks": flows}, "a": {"tasks": tasks(1)}}
    result = run({"duration": "2 s", "devices": groups})
    assert column(result, "device") == ["z-0", "z-0", "z-1", "z-1", "a-0"]
    assert column(result, "flow") == ["y", "x", "y", "x", "default"]


def test_the_horizon_counts_ends_and_deadlines_but_not_arrivals():
    flow = tasks(18, 18, 19, 20, work_s=[2, 3, 3], deadline="2 s", late="drop")
    result = run(alone(flow, CPU | {"cores": 3}))
    assert column(result, "status") == ["on_time", "dropped", "unfinished"]


def test_durations_are_rounded_down_to_nanoseconds():
    flow = tasks(0, 1, cycles=each([1, 2]))
    assert column(run(alone(flow, {"frequency": "3 Hz"})), "cpu_s") == [0.333333333, 0.666666666]


def test_deadlines_fall_in_their_own_order_and_not_in_that_of_arrival():
    flow = tasks(0, 1, 2, 3, 4, work_s=[50], deadline=each([9, 2, 7, 1, 8], "s"), late="drop")
    assert ends(alone(flow)) == near([9, 3, 9, 4, 12])


def test_edf_tells_nanoseconds_apart_after_a_year():
    year_s = 365 * 86_400
    flow = tasks(*[year_s] * 3, work_s=[1], deadline=each([1, 10.000000001, 10], "s"))
    scenario = alone(flow, CPU | {"queue": "edf"}) | {"duration": "400 d"}
    assert [end_s - year_s for end_s in ends(scenario)] == [1, 3, 2]
