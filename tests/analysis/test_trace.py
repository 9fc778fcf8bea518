import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.links import with_links
from support.scenarios import scenarios

import edgelark
from edgelark.analysis.trace.debugger import Debugger
from edgelark.analysis.trace.text import describe, state_text

# Three 1 s tasks at 0, 0.25 and 0.5 s, each due 1.5 s later. They end at 1, 2 and 3 s, at 1 W,
# so the 10 J battery passes 85% at 1.5 s.
QUEUE = {
    "duration": "5 s",
    "agent": "greedy",
    "devices": {
        "d": {
            "cpu": {"frequency": "1 GHz", "capacitance": 1e-27},
            "battery": {"capacity": "10 J"},
            "tasks": {
                "arrivals": {"model": "list", "times": ["0 s", "0.25 s", "0.5 s"]},
                "cycles": 1e9,
                "deadline": "1.5 s",
            },
        }
    },
}


def traced(base=QUEUE, changes=None):
    return edgelark.run(edgelark.load(base, changes), trace=True).trace


@pytest.fixture(scope="module")
def trace():
    return traced()


@settings(max_examples=30)
@given(scenarios() | with_links(scenarios()))
def test_state_from_the_trace_equals_the_live_state_forwards_and_back(scenario):
    simulation, live, events = edgelark.Simulation(scenario), [], []
    while len(live) < 120 and (step := simulation.step()):
        events += step
        live.append(simulation.state())
    result = simulation.run()
    assert result.summary["fingerprint"] == edgelark.run(scenario).summary["fingerprint"]
    trace = result.trace
    assert trace.events(event.event for event in events) == events
    for state in live[::3] + live[::-5]:
        rebuilt = trace.state(state.event)
        assert rebuilt == state
        assert rebuilt.battery_j == pytest.approx(state.battery_j, abs=1e-7)
        assert rebuilt.age_s == pytest.approx(state.age_s, abs=1e-9)
        assert state_text(rebuilt).startswith(f"After event #{state.event}")
    assert all(describe(event).startswith(f"#{event.event} ") for event in events)
    for task in {*trace.misses()[:3], *range(min(len(trace.tasks), 3))}:
        assert trace.why(task).startswith(f"Task {task} of")


def test_live_stepping_up_to_a_time():
    simulation = edgelark.Simulation(QUEUE)
    simulation.run_until("1.5 s")
    state = simulation.state()
    assert state.queues == {("d-0", "cpu"): (((1, 0),), ((2, 0),))}
    assert state.battery_j == {"d-0": pytest.approx(8.5)}
    assert simulation.view.device("d-0").cpu.backlog == pytest.approx(1.5e9)
    assert [event.kind for event in simulation.step()][:1] == ["finish"]
    with pytest.raises(edgelark.InputError, match="cannot go back"):
        simulation.run_until(1)


def test_why_names_the_choice_the_stages_and_the_tasks_ahead(trace):
    assert trace.misses() == [2, 1]
    assert trace.why(2).splitlines() == [
        "Task 2 of d-0 arrived at 0.5 s with 1.5 s to finish, and took 2.5 s: 1 s late.",
        f"The agent saw 2 parts at its cpu, the battery at 95% (asked at event "
        f"#{trace.of_task(2)[1]}).",
        "It estimated: local 2.5 s and 1 J.",
        "It chose local.",
        "Time (and share of the deadline): 1.5 s waiting for a core (100%), 1 s computing (66.7%).",
        "It waited 1.5 s for the cpu of d-0 behind tasks 0, 1.",
    ]


def test_why_blames_an_empty_battery_and_not_the_queue():
    # 0.5 J runs out at 0.5 s, and nothing refills it.
    why = traced(changes={"devices.d.battery.capacity": "0.5 J"}).why(1)
    assert "ran empty at 0.5 s" in why
    assert "waited 250 ms for the cpu" in why


@pytest.mark.parametrize(
    ("radio", "said"),
    [
        ({"model": "shared", "rate": "1 Mbit/s"}, "shared the link of s-0 with 1 task (0)"),
        (
            {"model": "shared", "rate": "1 Mbit/s", "sharing": "serial"},
            "waited 1 s for the radio of s-0 behind task 0",
        ),
        (
            {
                "model": "ofdma",
                "subcarriers": 2,
                "subcarrier_bandwidth": "100 kHz",
                "noise": "-100 dBm",
                "path_loss": {
                    "reference_loss": "120 dB",
                    "reference_distance": "1 m",
                    "exponent": 0,
                },
                "scheduler": "fcfs",
                "fading": {"model": "rayleigh", "coherence_time": "100 ms"},
            },
            "(fading)",
        ),
    ],
)
def test_why_tells_what_slowed_a_transfer(radio, said):
    flow = {"arrivals": {"model": "list", "times": [0]}, "size": "1 Mbit"}
    senders = {"d": {"count": 2, "transmitter": {"power": "1 W"}, "tasks": flow}}
    scenario = {"duration": "9 s", "agent": "offload", "stations": {"s": {}}, "devices": senders}
    assert said in traced(scenario | {"radio": radio}).why(1)


def test_why_age_finds_the_worst_peak(trace):
    # The last task arrived at 0.5 s, so the age is 4.5 s at the end.
    assert trace.why_age("d-0").splitlines() == [
        "The age of d-0 peaked at 4.5 s, at 5 s.",
        "After its newest finished task, at 0.5 s, no task arrived for 4.5 s.",
        "Nothing refreshed it before the run ended.",
    ]
    assert "Task 2 refreshed it, 2.5 s after" in traced(changes={"duration": "3 s"}).why_age("d-0")


@pytest.mark.parametrize(
    ("condition", "times_s"),
    [
        ("kind done", [1, 2, 3]),
        ("DONE", [1, 2, 3]),
        ("detail = late and task != 2", [2]),
        ("kind done and delay > 2 s", [3]),
        ("task 1 and kind start", [1]),
        ("node d-0 and kind arrive and time >= 250 ms", [0.25, 0.5]),
        ("battery < 85%", [2]),
        ("battery<=7.5 J and node d-0", [3]),
        ("battery < 1%", []),
    ],
)
def test_conditions(trace, condition, times_s):
    assert trace.time_s[trace.find(condition)].tolist() == times_s


def test_the_debugger_goes_forwards_and_back(trace):
    debugger = Debugger(trace)
    debugger.execute("break kind done")
    for command, time_s in [("continue", 1), ("c", 2), ("reverse", 1), ("goto 2.5 s", 2)]:
        debugger.execute(command)
        assert trace.time_s[debugger.position] == time_s
    assert "d-0 cpu: running 2\n" in debugger.execute("state d-0")
    debugger.execute("follow 1")
    assert debugger.execute("next 99").splitlines()[-2].split()[3:7] == ["done", "d-0", "task", "1"]
    assert "finish" in debugger.execute("back")
    assert debugger.execute("why").startswith("Task 1 ")
    assert debugger.execute("cause").splitlines()[0].startswith("#0 ")
    assert debugger.completions("break kind do") == ["done", "down"]
    assert debugger.completions("st") == ["state"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("nxet", 'Did you mean "next"'),
        ("why 3", "no task 3"),
        ("why age d-1", 'Did you mean "d-0"'),
        ("state x", 'no node "x"'),
        ("goto 2.5", "unit"),
        ("goto 9 s", "from 0 to 5 s"),
        ("break __import__('os')", "no condition"),
        ("break battery < 5", "unit"),
    ],
)
def test_a_mistake_gets_a_message(trace, line, said):
    with pytest.raises(edgelark.InputError, match=said):
        Debugger(trace).execute(line)


WORDS = (
    "kind node task battery time delay rate detail age and < >= = != 0 1 -1 99999999999999999999 "
)
WORDS += "1e400 nan 2.5 s % J d-0 done late end # ² ٣"


@settings(max_examples=300)
@given(data=st.data())
def test_any_commands_get_an_answer_or_a_refusal(trace, data):
    debugger = Debugger(trace)
    word = st.sampled_from(WORDS.split()) | st.text(max_size=4)
    line = st.tuples(st.sampled_from(list(debugger.commands)), st.lists(word, max_size=5))
    for command, words in data.draw(st.lists(line, max_size=4)):
        try:
            debugger.execute(" ".join([command, *words]))
        except edgelark.InputError as refusal:
            assert str(refusal)
        assert 0 <= debugger.position < len(trace)


def test_the_frame_has_a_row_for_each_event(trace):
    frame = trace.frame()
    assert frame["event"].tolist() == list(range(len(trace)))
    assert math.isclose(frame.query("kind == 'done'")["energy_j"].sum(), 3)


def upload(x_m, time, size):
    return {
        "position": [f"{x_m} m", 0],
        "tasks": {"arrivals": {"model": "list", "times": [time]}, "size": size},
    }


def two_cells(devices, *outages):
    a, b = ({"outages": [{"start": at, "duration": "9 s"}]} if at else {} for at in outages)
    return traced(
        {
            "duration": "5 s",
            "agent": "cloud",
            "radio": {"model": "shared", "rate": "1 Mbit/s", "handover": {"interruption": "0.5 s"}},
            "cloud": {"frequency": "unlimited"},
            "stations": {"a": {"position": [0, 0], **a}, "b": {"position": ["100 m", 0], **b}},
            "devices": devices,
        }
    )


def test_why_names_only_those_that_sent_to_the_same_station_at_the_same_time():
    # Task 0 sends to a until 1 s, with task 1 from 0.2 to 0.4 s, and to b from 1.5 s.
    # Task 2 has b to itself from 1.1 to 1.2 s, and task 3 shares it from 1.6 to 1.8 s.
    devices = {
        "w": upload(1, "0 s", "1.5 Mbit"),
        "x": upload(1, "0.2 s", "100 kbit"),
        "y": upload(99, "1.1 s", "100 kbit"),
        "z": upload(99, "1.6 s", "100 kbit"),
    }
    trace = two_cells(devices, "1 s", None)
    assert "shared the link of a-0 with 1 task (1), and got 900 kbit/s" in trace.why(0)
    assert "shared the link of b-0 with 1 task (3), and got 857 kbit/s" in trace.why(0)
    assert "shared" not in trace.why(2)


def test_why_does_not_blame_a_station_that_the_device_had_left():
    said = two_cells({"d": upload(1, "3 s", "1 kbit")}, "1 s", "2 s").why(0)
    assert "The station b-0 was down." in said
