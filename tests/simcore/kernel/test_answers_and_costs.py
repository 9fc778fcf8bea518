"""Answers come back, messages are sent, and unfinished work has its price."""

import math

import pytest
from support.build import (
    FIXED,
    ONE_WATT_CPU,
    alone,
    cell,
    column,
    device,
    each,
    ends,
    near,
    run,
    sender,
    tasks,
)

import edgelark
from edgelark import Agent, AgentError, Drop, InputError, Part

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


def test_unfinished_tasks_cost_their_time_and_a_miss_once_overdue():
    # None ends. They have waited 20, 3 and 1 s, and a tenth of the run is 2 s.
    scenario = alone(tasks(0, 17, 19, work_s=[50]))
    summary = run(scenario | {"objective": {"latency": 1, "miss": 100}}).summary
    assert summary["cost"] == near(24 + 200)
    assert "2 of the tasks are unfinished" in summary["warnings"][-1]


@pytest.mark.parametrize(("candidates", "servers"), [(1, 1), (None, 4), ("unlimited", 6)])
def test_candidates_are_the_best_stations_that_have_a_server(candidates, servers):
    class Listing(Agent):
        def on_task(self, task, view):
            self.targets = view.targets(task)
            return Part("local")

    far = {"count": 6, "position": [each(range(900, 300, -100), "m"), "0 m"]}
    scenario = cell(d=device(tasks(1, work_s=[1]), position=["0 m", "0 m"]))
    scenario["stations"] = {"ap": {"count": 5}, "mec": far | {"server": {"frequency": "1 GHz"}}}
    run(scenario | {"candidates": candidates}, agent := Listing())
    assert agent.targets == ["local", *(f"mec-{5 - n}" for n in range(servers))]


def test_stations_that_fail_together_cause_one_handover():
    outage = [{"start": "1 s", "duration": "1 h"}]
    near_by = {"count": 3, "position": [each([1, 2, 3], "m"), "0 m"], "outages": outage}
    stations = {"small": near_by, "macro": {"position": ["90 m", "0 m"]}}
    walker = {"position": ["0 m", "0 m"], "mobility": {"model": "linear", "velocity": [0, 0]}}
    assert run(cell(d=walker) | {"stations": stations}).summary["handovers"] == 1


def test_a_far_station_serves_when_very_many_near_ones_are_down():
    outage = [{"start": "1 s", "duration": "1 h"}]
    stations = {
        "small": {"count": 70, "position": ["0 m", "0 m"], "outages": outage},
        "macro": {"count": 5000, "position": ["90 m", "0 m"]},
    }
    crowd = sender(tasks(2, mbit=[1]), count=2100) | {"position": ["1 m", "0 m"]}
    summary = edgelark.run(cell(d=crowd) | {"stations": stations}).summary
    assert summary["tasks"]["on_time"] == 2100


@pytest.mark.parametrize(
    ("law", "mean"),
    [
        ({"exponential": 2, "min": 1}, 3),  # it has no memory
        ({"exponential": 1, "max": 1}, 1 - 1 / (math.e - 1)),
        ({"uniform": [0, 10], "min": 2, "max": 4}, 3),
        ({"normal": [5, 1], "min": 5}, 5 + math.sqrt(2 / math.pi)),
        ({"choice": [1, 2, 9], "max": 2}, 1.5),
        ({"sequence": [1, 2, 9], "min": 2}, 5.5),
    ],
)
def test_a_draw_outside_min_and_max_is_drawn_again(law, mean):
    flow = {"arrivals": {"model": "periodic", "period": "5 ms"}, "cycles": law}
    result = edgelark.run(alone(flow))
    cycles = result.tasks.cycles
    assert law.get("min", 0) <= cycles.min() <= cycles.max() <= law.get("max", math.inf)
    assert abs(cycles.mean() - mean) < 4 * cycles.std() / math.sqrt(len(cycles))
    assert edgelark.run(result.scenario).summary == result.summary


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"battery": {"capacity": {"normal": ["2 J", "2 J"]}}}, '2.58 J, not 2 J.*"min: 0"'),
        ({"battery": {"capacity": "1 J", "initial": {"exponential": "50%"}}}, '"max: 100%"'),
        ({"battery": {"capacity": {"uniform": ["1 J", "2 J"], "min": "3 J"}}}, "almost never"),
    ],
)
def test_a_range_that_would_shift_a_mean_must_be_written(keys, words):
    with pytest.raises(InputError, match=words):
        edgelark.load(alone(tasks(0), **keys))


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


def test_the_events_of_a_battery_that_flickers_are_foreseen(tmp_path, capsys):
    from edgelark.cli.running import check
    from edgelark.simcore.inputs.document import dump_yaml

    # 0.1 mJ comes in 1 ms and goes in 1/9 ms, so it switches 36,000 times in 20 s.
    battery = {"capacity": "10 mJ", "min_off": "0 s"}
    harvester = {"model": "constant", "power": "100 mW"}
    scenario = alone(tasks(0, work_s=[50]), ONE_WATT_CPU, battery=battery, harvester=harvester)
    (tmp_path / "s.yaml").write_text(dump_yaml(scenario))
    check(str(tmp_path / "s.yaml"))
    events = capsys.readouterr().out.split("About ")[1].split()[0]
    assert 18_000 < int(events.replace(",", "")) < 150_000
