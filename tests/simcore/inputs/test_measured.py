"""Measured rates, and subtasks that take their numbers from a task file."""

import pytest

import edgelark
from edgelark.simcore.errors import InputError


@pytest.fixture
def uplink(save):
    def scenario(times=("0 s",), text="time,up\n0,1\n1,0\n2,2\n3,4\n9,4\n", count=1, **keys):
        rate = {"file": save(text), "column": "up", "unit": "Mbit/s", **keys}
        tasks = {"arrivals": {"model": "list", "times": list(times)}, "size": "4 Mbit"}
        sender = {"rate": rate, "power": "1 W"}
        return {
            "duration": "8 s",
            "agent": "offload",
            "radio": {"model": "fixed", "rate": "1 kbit/s"},
            "stations": {"edge": {"server": {"frequency": "unlimited"}}},
            "devices": {"phone": {"count": count, "transmitter": sender, "tasks": tasks}},
        }

    return scenario


def test_each_row_holds_until_the_next(uplink):
    # 1 Mbit, a second of nothing, 2 Mbit, and 1 Mbit at 4 Mbit/s. The second task waits for it.
    result = edgelark.run(uplink(["0 s", "1.5 s"]), trace=True)
    assert result.tasks["end_s"].tolist() == pytest.approx([3.25, 4.25])
    assert result.tasks["energy_j"].tolist() == pytest.approx([3.25, 1])


def test_each_device_may_draw_its_offset(uplink):
    tasks = edgelark.run(uplink(count=2, offset={"sequence": ["2 s", "3 s"]})).tasks
    assert sorted(tasks["latency_s"]) == pytest.approx([1, 1.5])


def test_estimates_take_the_present_rate(uplink):
    seen = []

    class Watcher(edgelark.Agent):
        def on_task(self, task, view):
            seen.append(
                (
                    view.device(task.device).rate_bps(),
                    view.estimate(task, edgelark.Part("serving")).delay_s,
                )
            )
            return edgelark.Part("serving")

    edgelark.run(uplink(["2.5 s", "6 s"]), agent=Watcher())
    assert seen == [(2e6, pytest.approx(2)), (4e6, pytest.approx(1))]


def test_a_fork_in_mid_transfer_meets_the_later_rates(uplink):
    simulation = edgelark.Simulation(uplink())
    simulation.run_until(1.5)
    assert simulation.fork().run().tasks["end_s"].tolist() == pytest.approx([3.25])


def test_a_file_that_ends_early_warns(uplink):
    result = edgelark.run(uplink(text="time,up\n0,1\n1,3\n"))
    assert result.tasks["end_s"].tolist() == pytest.approx([2])
    assert any("last rate holds" in each for each in result.summary["warnings"])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"text": "time,up\n0,-1\n"}, "negative"),
        ({"text": "time,up\n60,1\n"}, "offset: 60 s"),
        ({"text": "time,up (kbps)\n0,1\n", "column": "up (kbps)"}, "unit: kbit/s"),
        ({"unit": "W"}, "rate.unit"),
    ],
)
def test_doubtful_rates_are_refused(uplink, keys, words):
    with pytest.raises(InputError, match=words):
        edgelark.load(uplink(**keys))


def test_subtasks_take_their_numbers_from_their_tasks_row(save):
    file = save("time,who,work,kB\n5,b,3,1\n0,a,1,2\n1,b,2,4\n")
    subtasks = {
        "first": {"cycles": {"column": "work", "unit": "Gcycles"}},
        "last": {"cycles": 5e8, "after": ["first"], "input": {"column": "kB", "unit": "kB"}},
    }
    arrivals = {"model": "file", "file": file, "time": {"column": "time", "unit": "s"}}
    flow = {"arrivals": arrivals | {"device": "who"}, "subtasks": subtasks}
    group = {"count": 2, "cpu": {"frequency": "1 GHz"}, "tasks": flow}
    tasks = edgelark.run({"duration": "10 s", "devices": {"d": group}}).tasks
    assert tasks["latency_s"].tolist() == pytest.approx([1.5, 2.5, 3.5])
    assert tasks["size_bits"].tolist() == [16_000, 32_000, 8_000]


def test_a_subtasks_sequence_begins_with_its_first_value():
    flow = {
        "arrivals": {"model": "periodic", "period": "1 s"},
        "subtasks": {"only": {"cycles": {"sequence": [1, 2, 3]}}},
    }
    scenario = {"duration": "4 s", "devices": {"d": {"cpu": {"frequency": "1 GHz"}, "tasks": flow}}}
    assert edgelark.run(scenario).tasks["cycles"].tolist() == [1, 2, 3, 1]
