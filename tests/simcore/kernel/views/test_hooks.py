"""When an agent's hooks are called, what they see, and what they may answer."""

import numpy as np
import pytest
from support.build import (
    OFDMA,
    Script,
    alone,
    cell,
    column,
    device,
    near,
    run,
    sender,
    tasks,
)

import edgelark
from edgelark import Agent, AgentError, Drop, InputError, Part, Submit


def test_a_misspelt_hook_is_refused():
    class Typo(Agent):
        def on_ticks(self, view):
            return None

    with pytest.raises(InputError, match=r'Typo\.on_ticks is no hook.*"on_tick"'):
        edgelark.run(alone(tasks(0)), Typo)


def test_on_task_may_drop_its_own_task_and_no_other():
    class Choosy(Agent):
        def __init__(self, which):
            self.which = which

        def on_task(self, task, view):
            return Drop(view.tasks[self.which]) if task.id else Part("local")

    scenario = alone(tasks(0, 1, work_s=[5]))
    assert column(run(scenario, Choosy(-1)), "status") == ["on_time", "dropped"]
    with pytest.raises(AgentError, match="only the task that it is given"):
        run(scenario, Choosy(0))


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


def test_on_done_hears_of_ends_and_drops_and_may_submit():
    class Again(Agent):
        def on_done(self, task, view):
            view.record(task.status, view.now_s)
            return Submit(task.device, cycles=9e9) if task.id == 0 else None

    result = run(alone(tasks(0, work_s=[2], deadline="3 s", late="drop")), Again())
    assert result.summary["custom"] == {"on_time": 2, "dropped": 5}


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
