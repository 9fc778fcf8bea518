"""Downloads, results and messages: where each goes, and how long it takes."""

import pytest
from support.build import (
    FIXED,
    cell,
    column,
    device,
    ends,
    near,
    run,
    sender,
    tasks,
)

import edgelark
from edgelark import Agent, InputError, Part

FAR_CLOUD = {"cloud": {"frequency": "4 GHz"}, "backhaul": {"latency": "2 s"}}


class Estimating(Agent):
    def __init__(self, target):
        self.target, self.seen = target, []

    def on_task(self, task, view):
        self.seen.append(view.estimate(task, Part(self.target)))
        return Part(self.target)


@pytest.mark.parametrize(
    ("flow", "latency_s"),
    [
        (tasks(0, mbit=[1], work_s=[2]), 1 + 2 + 0.5 + 2),
        (tasks(0, work_s=[2]), 2 + 0.5 + 2),
        (tasks(0, mbit=[1], work_s=[2], result={"to": "station"}), 1 + 2 + 0.5),
        (tasks(0, mbit=[1]), 1 + 2),  # a message ends where it is delivered
    ],
)
def test_an_answer_takes_the_backhauls_latency_with_or_without_bits(flow, latency_s):
    agent = Estimating("cloud")
    assert ends(cell(d=sender(flow)) | FAR_CLOUD, agent) == near([latency_s])
    assert agent.seen[0].delay_s == near(latency_s)


def test_a_message_that_stays_local_still_goes_up():
    agent = Estimating("local")
    result = run(cell(d=sender(tasks(1, mbit=[3], result={"to": "station"}), watts=2)), agent)
    assert (column(result, "end_s"), column(result, "energy_j")) == (near([4]), near([6]))
    assert (agent.seen[0].delay_s, agent.seen[0].energy_j) == (near(3), near(6))


def test_a_sensor_that_loses_everything_has_no_fresh_age():
    flow = tasks(*range(20), mbit=[0.1], result={"to": "station"})
    result = run(cell(FIXED | {"loss": "100%"}, d=sender(flow)), "local")
    assert result.summary["aoi"]["mean_s"] == near(10)


def test_a_computed_result_for_the_station_must_write_its_size():
    scenario = cell(d=device(tasks(0, work_s=[1], result={"to": "station"})))
    with pytest.raises(InputError, match='write "size: 0"'):
        edgelark.load(scenario)
    assert "for free" in edgelark.run(scenario | {"format": 1}).summary["warnings"][0]
    scenario["devices"]["d"]["tasks"]["result"]["size"] = 0
    assert ends(scenario, "local") == near([1])


STAR = {"cloud": {"frequency": "4 GHz"}, "backhaul": {"rate": "4 Mbit/s", "latency": "0.5 s"}}


@pytest.mark.parametrize(("source", "backhaul_s"), [("station", 0), ("cloud", 1 + 0.5)])
def test_a_download_comes_before_the_work(source, backhaul_s):
    flow = tasks(0, work_s=[1], download={"size": "4 Mbit", "source": source})
    scenario = cell(FIXED | {"downlink_rate": "2 Mbit/s"}, d=device(flow)) | STAR

    class Estimating(Agent):
        def on_task(self, task, view):
            view.record("delay_s", view.estimate(task, Part("local")).delay_s)
            return Part("local")

    result = run(scenario, Estimating())
    row = result.tasks.iloc[0]
    assert [row.backhaul_s, row.downlink_s, row.end_s] == near([backhaul_s, 2, backhaul_s + 3])
    assert result.summary["custom"]["delay_s"] == near(row.end_s)
