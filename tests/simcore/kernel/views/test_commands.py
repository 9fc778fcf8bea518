"""The commands that an agent gives."""

import pytest
from support.build import (
    OFDMA,
    ONE_WATT_CPU,
    SHARED,
    Script,
    alone,
    cell,
    column,
    holding,
    near,
    run,
    sender,
    tasks,
)

from edgelark import Drop, Part, Place, Set, Submit

LOCAL = Part("local")


def test_a_held_task_waits_for_place():
    agent = holding({3: lambda view: Place(view.held[0], LOCAL)})
    result = run(alone(tasks(1, 2, work_s=[2])), agent)
    assert column(result, "end_s") == near([5, None])
    assert column(result, "held_s") == [2, 18]


def test_a_held_task_is_dropped_at_its_deadline():
    agent = holding({4: lambda view: view.record("held", len(view.held))})
    result = run(alone(tasks(1, deadline="2 s", late="drop")), agent)
    assert (column(result, "end_s"), result.summary["custom"]) == ([3], {"held": 0})


def test_a_started_task_starts_again_and_its_energy_stays_spent():
    agent = Script(at={3: lambda view: Place(view.tasks[0], LOCAL)})
    result = run(alone(tasks(0, work_s=[4]), ONE_WATT_CPU), agent)
    assert result.tasks.loc[0, ["end_s", "energy_j"]].tolist() == near([7, 7])


def test_the_commands_of_one_call_apply_together():
    # The drop frees the only core, though it is listed after the task that needs it.
    agent = holding(
        {
            0: lambda view: Place(view.held[0], LOCAL),
            1: lambda view: [Place(view.held[0], LOCAL), Drop(view.tasks[0])],
        }
    )
    cpu = ONE_WATT_CPU | {"queue": {"waiting_places": 0}}
    result = run(alone(tasks(0, 0, work_s=[5]), cpu), agent)
    assert column(result, "end_s") == [1, 6]
    assert column(result, "reason")[0] == "agent"


@pytest.mark.parametrize("radio", [OFDMA, SHARED])
def test_transfers_that_are_dropped_together_never_take_each_others_place(radio):
    groups = {name: sender(tasks(0, mbit=[9])) for name in "abc"}
    if radio is OFDMA:  # b waits for the whole pool, and c behind it
        groups["b"]["transmitter"]["subcarriers"] = 4
    agent = Script(Part("serving"), {1: lambda view: [Drop(task) for task in view.tasks[1:]]})
    trace = run(cell(radio, **groups), agent).trace.frame()
    assert trace.query("task == 2 and time_s > 0")["kind"].tolist() == ["drop"]


def test_submit_takes_the_flows_attributes_unless_given_others():
    flows = [tasks(), {"name": "x", "arrivals": "on_demand", "size": "1 kbit", "cycles": 1e9}]
    commands = [Submit("d-0", "x"), Submit("d-0", flow="x", size="2 kB", cycles=3e9, deadline_s=1)]
    result = run(alone(flows), Script(at={2: lambda view: commands}))
    assert column(result, "size_bits") == [1000, 16000]
    assert column(result, "end_s") == [3, 6]
    assert column(result, "status") == ["on_time", "late"]


@pytest.mark.parametrize("order", ["fcfs", "processor_sharing"])
def test_set_changes_the_clock_of_running_and_later_work(order):
    agent = Script(at={2: lambda view: Set("d-0", frequency_hz=5e8)})
    result = run(alone(tasks(0, 10, work_s=[4, 1]), ONE_WATT_CPU | {"queue": order}), agent)
    assert column(result, "end_s") == near([6, 12])
    assert column(result, "energy_j") == near([2 + 4 / 8, 2 / 8])


@pytest.mark.parametrize(
    ("setting", "end_s", "energy_j"),
    [({"power_w": 1}, 5, 7), ({"subcarriers": 3}, 1 + 4 / 3, 7)],  # from 2 Mbit/s to 1 or 3
)
def test_set_changes_a_transfer_in_flight(setting, end_s, energy_j):
    agent = Script(Part("serving"), {1: lambda view: Set("d-0", **setting)})
    result = run(cell(OFDMA, d=sender(tasks(0, mbit=[6]), watts=3)), agent)
    assert result.tasks.loc[0, ["end_s", "energy_j"]].tolist() == near([end_s, energy_j])


@pytest.mark.parametrize("radio", [OFDMA, SHARED])
def test_zero_power_pauses_sending(radio):
    at = {1: lambda view: Set("d-0", power_w=0), 4: lambda view: Set("d-0", power_w=1)}
    result = run(cell(radio, d=sender(tasks(0, mbit=[2]))), Script(Part("serving"), at))
    assert result.tasks.loc[0, ["end_s", "uplink_wait_s", "energy_j"]].tolist() == near([5, 3, 2])
