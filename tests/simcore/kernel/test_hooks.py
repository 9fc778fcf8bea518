"""The four hooks and their commands."""

import numpy as np
import pytest
from support.build import (
    CPU,
    OFDMA,
    ONE_WATT_CPU,
    SHARED,
    Script,
    alone,
    cell,
    column,
    device,
    ends,
    holding,
    near,
    run,
    sender,
    tasks,
)

from edgelark import Agent, Drop, Grant, Part, Place, Set, Submit

LOCAL = Part("local")


def test_a_task_shows_its_attributes():
    class Look(Agent):
        def on_task(self, task, view):
            self.seen = task, view.now_s
            return LOCAL

    flow = tasks(2, mbit=[1], cycles_per_bit=30, deadline="3 s", priority=4, name="video")
    run(alone(flow), agent := Look())
    task, now_s = agent.seen
    assert (task.id, task.device, task.flow, task.arrival_s, now_s) == (0, "d-0", "video", 2, 2)
    assert (task.size_bits, task.cycles, task.due_s, task.priority) == (1e6, 3e7, 5, 4)


def test_an_agent_is_one_fresh_instance_for_all_its_devices():
    class Count(Agent):
        def __init__(self, series="shared"):
            self.series, self.count = series, 0

        def on_task(self, task, view):
            self.count += 1
            view.record(self.series, self.count)
            return LOCAL

    own = device(tasks(0), count=2, agent={"model": Count, "series": "own"})
    groups = {"a": device(tasks(0), count=3), "b": device(tasks(0)), "c": own}
    scenario = {"duration": "1 s", "agent": Count, "devices": groups}
    assert [run(scenario).summary["custom"] for _ in range(2)] == [{"shared": 4, "own": 2}] * 2


def test_ticks_fire_from_zero_and_after_the_arrivals_of_their_instant():
    class Tick(Agent):
        tick_s = 8

        def on_tick(self, view):
            view.record("open", len(view.tasks))

    series = run(alone(tasks(0, 8, 8, work_s=[1])), Tick()).series
    assert series[["time_s", "value"]].values.tolist() == [[0, 1], [8, 2], [16, 0]]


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


def test_on_done_hears_of_ends_and_drops_and_may_submit():
    class Again(Agent):
        def on_done(self, task, view):
            view.record(task.status, view.now_s)
            return Submit(task.device, cycles=9e9) if task.id == 0 else None

    result = run(alone(tasks(0, work_s=[2], deadline="3 s", late="drop")), Again())
    assert result.summary["custom"] == {"on_time": 2, "dropped": 5}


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


def test_a_part_chooses_its_power_and_subcarriers():
    agent = Script(Part("serving", power_w=4, subcarriers=4))
    assert ends(cell(OFDMA, d=sender(tasks(0, mbit=[8]), watts=9)), agent) == near([2])


class Newest(Agent):
    """Grants the radio to the latest transfer alone."""

    def __init__(self, grant, tick_s=None):
        self.grant, self.tick_s, self.asked_s = grant, tick_s, []

    def on_task(self, task, view):
        return Part("serving")

    def on_link(self, link, view):
        self.asked_s.append(view.now_s)
        return {link.transfers[-1]: self.grant}


@pytest.mark.parametrize(
    ("radio", "grant", "watts"),
    [
        (SHARED | {"rate": "4 Mbit/s"}, Grant(share=0.5), 3),
        (OFDMA, Grant(subcarriers=2, power_w=2), 2),
        (OFDMA, Grant(subcarriers=[3]), 3),
    ],
)
def test_transfers_without_a_grant_pause(radio, grant, watts):
    # Each grant is worth 2 Mbit/s.
    groups = {"a": sender(tasks(0, mbit=[6]), watts=3), "b": sender(tasks(1, mbit=[4]), watts=3)}
    result = run(cell(radio | {"scheduler": "agent"}, **groups), agent := Newest(grant))
    assert column(result, "end_s") == near([5, 3])
    assert column(result, "energy_j") == near([3 * watts, 2 * watts])
    assert agent.asked_s == [0, 1, 3]


def test_on_link_is_asked_at_ticks_and_busy_fading_blocks():
    class Flat:
        coherence_time_s = 2

        def gains(self, rng, count):
            return [1.0] * count

    radio = OFDMA | {"scheduler": "agent", "fading": Flat}
    run(cell(radio, d=sender(tasks(3, mbit=[4]))), agent := Newest(Grant(), tick_s=5))
    assert agent.asked_s == [3, 4, 5, 6]


def test_views_take_numpy_numbers_and_give_counts_as_ints():
    seen = []

    def look(view):
        sensor, station = view.device("d-0"), view.station("s-0")
        seen.append(sensor.rate_bps(power_w=np.float32(6), subcarriers=np.int64(2)))
        seen.append(sensor.power_range_w(np.int64(2)))
        seen.append(len(sensor.gains(np.arange(3))))
        seen.append([*range(station.server.cores), *range(station.link.subcarriers)])

    radio = OFDMA | {"fading": {"model": "rician", "k_factor": 1e12, "coherence_time": "1 s"}}
    run(cell(radio, d=sender(tasks(), watts=6)), Script(at={0: look}))
    assert seen == [pytest.approx(4e6, rel=1e-4), (0, 6), 3, [0, 1, 0, 1, 2, 3]]  # 2 log2(1 + 3)


def test_a_part_takes_numpy_numbers():
    class Numeric(Agent):
        def on_task(self, task, view):
            return Part("serving", np.float32(1), power_w=np.float32(6), subcarriers=np.int64(2))

    result = run(cell(OFDMA, d=sender(tasks(0, mbit=[4]), watts=6)), Numeric())
    assert column(result, "uplink_s") == near([1])  # 2 log2(1 + 3) Mbit/s


def test_the_answer_is_placed_and_not_the_plan_that_was_estimated():
    class Fickle(Agent):
        def on_task(self, task, view):
            parts = [Part("local")]
            view.cheapest(task)
            view.estimate(task, parts)
            parts[0] = Part("serving")
            return parts

    scenario = cell(d=device(tasks(0, work_s=[1], mbit=[5])))
    assert column(run(scenario, Fickle), "target") == ["s-0"]


def test_an_estimate_sees_what_is_left_on_every_core_after_a_change_of_clock():
    delays_s = []

    class Asking(Script):
        def on_task(self, task, view):
            delays_s.append(view.estimate(task, Part("local")).delay_s)
            return Part("local")

    flow = tasks(0, 0, 0.5, 2, work_s=[3, 5, 1, 1])
    halve = {1: lambda view: Set("d-0", frequency_hz=0.5e9)}
    run(alone(flow, CPU | {"cores": 2}), Asking(at=halve))
    # At 0.5 s: (2.5 + 4.5) / 2 + 1. At 2 s, at half the clock: (3 + 7 + 2) / 2 + 2.
    assert delays_s == near([3, 5, 4.5, 8])


def test_a_rate_that_the_agent_shares_out_is_among_the_resources():
    class Halves(Script):
        def on_link(self, link, view):
            return {transfer: Grant(share=0.5) for transfer in link.transfers}

    scenario = cell(SHARED | {"scheduler": "agent"}, d=sender(tasks(0, mbit=[4])))
    resources = run(scenario, Halves(Part("serving"))).resources.set_index("resource")
    assert resources.loc["radio", "utilisation"] == near(0.5 * 8 / 20)
