"""Moving running work and flows' states between servers. All values are worked out by hand."""

import pytest
from support.build import CPU, FIXED, Script, column, near, run, sender, tasks

import edgelark
from edgelark import AgentError, InputError, Migrate, Part, Place

HOME = Part("home")


def three(flow, outages=None, **keys):
    """a-0, b-0 and c-0 have a 1 GHz core each, and are 2 Mbit/s and 100 ms from each other."""
    stations = {
        name: {"position": [f"{x_m} m", "0 m"], "server": CPU}
        for name, x_m in (("a", 0), ("b", 1000), ("c", 5000))
    }
    for name, (start_s, duration_s) in (outages or {}).items():
        stations[name]["outages"] = [{"start": f"{start_s} s", "duration": f"{duration_s} s"}]
    links = [
        {"between": list(ends), "rate": "2 Mbit/s", "latency": "100 ms"}
        for ends in (("a-0", "b-0"), ("a-0", "c-0"), ("b-0", "c-0"))
    ]
    device = sender(flow) | {"position": ["0 m", "0 m"]} | keys
    network = {"radio": FIXED, "stations": stations, "backhaul": {"links": links}}
    return {"duration": "30 s", "devices": {"d": device}} | network


def move(*parts):
    plan = [Part(each) if isinstance(each, str) else each for each in parts]
    return lambda view: Place(view.tasks[0], plan, keep_progress=True)


def migrate(station):
    return lambda view: Migrate("d-0", station)


HALVES = [Part("a-0", 0.5), Part("b-0", 0.5)]


@pytest.mark.parametrize(
    ("first", "moves", "end_s", "energy_j"),
    [
        # It computes from 2 s. Three quarters cross in 0.85 s, take 3 s, and return in 0.1 s.
        (Part("a-0"), {3: move("b-0")}, 6.95, 2),
        (Part("a-0"), {3: move("a-0")}, 6, 2),
        (Part("a-0"), {2: move("b-0")}, 7.2, 2),
        # Half is uploaded, so the device starts again: 2 s up, 1.1 s across, 4 s, 0.1 s back.
        (Part("a-0"), {1: move("b-0")}, 8.2, 3),
        # At 3 s it is still crossing, so a-0 sends all of it to c-0.
        (Part("a-0"), {2: move("b-0"), 3: move("c-0")}, 8.2, 2),
        # Half of the rest stays. The other 0.75 Mbit cross in 0.475 s, and take 1.5 s.
        (Part("a-0"), {3: move(*HALVES)}, 5.075, 2),
        # At 2 s, a-0 has 0.5 Mbit left. b-0's 1 Mbit has not got there, and is sent again.
        (HALVES, {2: move("a-0")}, 6, 3),
        (Part("a-0"), {3: move("local")}, 6, 2),
    ],
)
def test_what_is_left_comes_from_where_it_is(first, moves, end_s, energy_j):
    scenario = three(tasks(0, mbit=[2], work_s=[4]), cpu=CPU | {"capacitance": 0})
    result = run(scenario, Script(first, moves))
    assert column(result, "end_s") + column(result, "energy_j") == near([end_s, energy_j])
    assert result.trace.why(0)


def test_a_part_gathers_from_two_servers_and_takes_one_core():
    # At 4 s, a-0 has done 3 s of its 4, and b-0 1.4 s: 0.25 and 0.65 Mbit cross in turn.
    result = run(three(tasks(0, mbit=[2], work_s=[8])), Script(HALVES, {4: move("c-0")}))
    assert column(result, "end_s") == near([4 + 0.225 + 0.425 + 3.6 + 0.1])


@pytest.mark.parametrize(("goal", "end_s"), [("h-0", 6), ("a-0", 7.5)])
def test_a_serving_device_keeps_its_bits_but_forwards_none(goal, end_s):
    scenario = three(tasks(0, mbit=[2], work_s=[4])) | {"direct": FIXED}
    scenario["devices"]["h"] = {"cpu": CPU, "serves": True, "position": ["0 m", "5 m"]}
    assert column(run(scenario, Script(Part("h-0"), {3: move(goal)})), "end_s") == near([end_s])


def stateful(*times_s, **keys):
    """Its state takes 2.1 s from one server to another."""
    return tasks(*times_s, cycles=1e8, state="4 Mbit", **keys)


@pytest.mark.parametrize(
    ("commands", "outages", "homes", "migrations"),
    [
        ({1: "b-0"}, {}, "abb", 1),
        ({1: "b-0", 2: "b-0"}, {}, "abb", 1),
        ({1: "b-0", 2: "c-0"}, {}, "aac", 1),
        ({1: "b-0", 2: "a-0"}, {}, "aaa", 0),
        ({1: "a-0"}, {}, "aaa", 0),
        ({1: "b-0", 4: "a-0"}, {}, "aba", 2),
        ({1: "b-0"}, {"b": (1.5, 0.1)}, "aaa", 0),
        ({1: "b-0"}, {"a": (1.5, 0.1)}, "aaa", 0),
        ({1: "b-0"}, {"b": (0.5, 1)}, "aaa", 0),
        ({}, {"a": (0, 1)}, "bbb", 0),
    ],
)
def test_the_home_changes_when_the_state_has_arrived(commands, outages, homes, migrations):
    script = Script(HOME, {second: migrate(goal) for second, goal in commands.items()})
    result = run(three(stateful(3.05, 3.15, 8), outages), script)
    assert column(result, "target") == [f"{home}-0" for home in homes]
    assert (result.summary["migrations"], result.summary["tasks"]["arrived"]) == (migrations, 3)


def test_a_move_shows_in_views_and_the_trace_and_counts_after_the_warm_up():
    seen = []

    def look(view):
        device = view.device("d-0")
        seen.append((device.home(), device.migrating_to(), device.migration_s("c-0")))

    script = Script(HOME, {1: migrate("b-0"), 2: look, 4: look, 6: migrate("c-0")})
    result = run(three(stateful(0)) | {"warmup": "5 s"}, script)
    assert seen == [("a-0", "b-0", near(2.1)), ("b-0", None, near(2.1))]
    assert result.summary["migrations"] == 1
    events = result.trace.frame()
    assert events[events.kind == "migrated"].time_s.tolist() == near([3.1, 8.1])


def test_a_task_under_way_ends_at_the_old_home():
    result = run(three(stateful(3, size="1 Mbit")), Script(HOME, {1: migrate("b-0")}))
    assert column(result, "latency_s") == near([1.1])


def test_a_task_away_from_home_waits_for_the_state_as_its_estimate_says():
    class Away(edgelark.Agent):
        def on_task(self, task, view):
            view.record("targets", view.targets(task) == ["a-0"])
            view.record("away", view.estimate(task, Part("b-0")).delay_s)
            view.record("moved", view.estimate_with_home(task, "b-0").delay_s)
            return Part("b-0")

    result = run(three(stateful(0)), Away)
    assert column(result, "latency_s") == near([2.4])
    assert result.summary["custom"] == {"targets": 1, "away": near(2.4), "moved": near(0.3)}


def test_no_server_runs_a_task_while_its_home_is_down():
    result = run(three(stateful(2), {"a": (1, 5)}), Script(Part("b-0")))
    assert column(result, "reason") == ["outage"]


def test_a_device_without_a_station_gets_its_home_with_its_first():
    outages = {"a": (0, 9), "b": (0, 2), "c": (0, 9)}
    result = run(three(stateful(1, 12), outages), Script(HOME))
    assert column(result, "target") == ["b-0", "b-0"]


def test_a_pin_follows_the_home():
    flow = tasks(0, 5, state="4 Mbit", subtasks={"x": {"cycles": 1e8, "at": "home"}})
    result = run(three(flow), Script({}, {1: migrate("b-0")}))
    assert column(result, "target") == ["a-0", "b-0"]


def test_a_subtask_on_a_serving_device_gets_its_share_of_the_state():
    flow = tasks(0, state="4 Mbit", subtasks={"x": {"cycles": 1e8}, "y": {"cycles": 3e8}})
    scenario = three(flow) | {"direct": FIXED, "radio": FIXED | {"downlink_rate": "1 Mbit/s"}}
    scenario["devices"]["h"] = {"cpu": CPU, "serves": True, "position": ["0 m", "5 m"]}
    result = run(scenario, Script({"x": Part("h-0"), "y": HOME}))
    assert result.subtasks.target.tolist() == ["h-0", "a-0"]
    assert column(result, "latency_s") == near([1.1])


@pytest.fixture
def moved_away(tmp_path):
    """From 1 s on, b-0 serves the device. A task comes each second from 2 s on."""
    path = tmp_path / "path.csv"
    path.write_text("time,node,x,y\n0,d,0,0\n1,d,1000,0\n2,d,1000,0\n30,d,1000,0\n")
    mobility = {"model": "file", "format": "csv", "file": str(path)}
    scenario = three(stateful(*range(2, 22)), mobility=mobility)
    del scenario["devices"]["d"]["position"]
    return scenario


@pytest.mark.parametrize(
    "agent",
    ["offload", "greedy", "lyapunov", "random", "planner", {"model": "fixed", "parts": ["home"]}],
)
def test_built_in_agents_send_tasks_home(moved_away, agent):
    assert column(run(moved_away | {"agent": agent}), "latency_s") == near([0.3] * 20)


def test_follow_moves_once_the_delay_saved_exceeds_a_move(moved_away):
    # The 11th task brings the saving to 2.2 s. It ends at 12.3 s, so the state arrives at 14.4 s.
    result = run(moved_away | {"agent": "follow"})
    assert column(result, "target") == ["a-0"] * 13 + ["b-0"] * 7
    assert result.summary["migrations"] == 1


def test_a_fork_goes_on_with_a_move(moved_away):
    simulation = edgelark.Simulation(moved_away | {"agent": "follow"})
    simulation.run_until("13 s")
    assert simulation.fork().run().summary == simulation.run().summary


@pytest.mark.parametrize(
    ("flow", "script", "problem"),
    [
        (tasks(0, cycles=1), Script(HOME), "has no home"),
        (tasks(cycles=1), Script(HOME, {0: migrate("b-0")}), "no flow of d-0 has a home"),
        (stateful(0), Script(HOME, {0: migrate("d-0")}), "is no station"),
        (stateful(0), Script(HOME, {0: migrate("cloud")}), "no cloud"),
    ],
)
def test_impossible_homes_are_refused(flow, script, problem):
    with pytest.raises(AgentError, match=problem):
        run(three(flow), script)


def test_a_state_needs_a_server():
    with pytest.raises(InputError, match="needs a home"):
        run({"duration": "1 s", "devices": {"d": {"cpu": CPU, "tasks": stateful(0)}}})
