"""Ctrl-C stops a run between events, and the run then goes on as if nothing had happened."""

import signal
import threading
import time

import pytest

import edgelark
from edgelark import Agent, Part, RunError, Simulation
from edgelark.simcore import interrupts
from edgelark.simcore.stepper import ASK, Stepper

SCENARIO = edgelark.load("minimal", {"duration": "2 s"})


@pytest.fixture(autouse=True)
def usual_handler():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # off in a background job
    yield
    signal.signal(signal.SIGINT, before)


def press(times=1):
    for _ in range(times):
        signal.raise_signal(signal.SIGINT)


class Pressing(Agent):
    """Calls `action` while it decides on task 3."""

    def __init__(self, action=lambda: None):
        self.action, self.decided = action, 0

    def on_task(self, task, view):
        if task.id == 3:
            self.action()
        self.decided += 1
        return Part("serving")


def step_through(simulation, events):
    while found := simulation.step():
        events += found


DRIVERS = {
    "run": lambda simulation: simulation.run(),
    "run_until": lambda simulation: simulation.run_until(1.9),
    "step": lambda simulation: step_through(simulation, []),
    "env.run": lambda simulation: simulation.env.run(),
    "env.run to a time": lambda simulation: simulation.env.run(1.9),
    "env.run to an event": lambda simulation: simulation.env.run(simulation.env.timeout(1.9)),
    "env.step": lambda simulation: [simulation.env.step() for _ in range(1000)],
}


@pytest.fixture(scope="module")
def undisturbed():
    return Simulation(SCENARIO, Pressing()).run()


@pytest.mark.parametrize("drive", DRIVERS.values(), ids=DRIVERS)
def test_a_run_stops_after_the_event_and_then_ends_as_it_would_have(drive, undisturbed):
    simulation = Simulation(SCENARIO, Pressing(press))
    with pytest.raises(KeyboardInterrupt):
        drive(simulation)
    assert simulation.agent.decided == 4
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    for each in simulation.fork(), simulation:
        assert each.run().summary == undisturbed.summary
        assert each.run().trace.frame().equals(undisturbed.trace.frame())


def test_stepping_skips_no_event():
    expected, events, simulation = [], [], Simulation(SCENARIO, Pressing(press))
    step_through(Simulation(SCENARIO, Pressing()), expected)
    with pytest.raises(KeyboardInterrupt):
        step_through(simulation, events)
    step_through(simulation, events)
    assert events == expected


def test_simpy_forgets_where_an_interrupted_run_was_to_stop():
    env = Simulation(SCENARIO, Pressing(press)).env
    with pytest.raises(KeyboardInterrupt):
        env.run(1.8)
    env.run(1.9)
    assert env.now == 1.9


def spin():
    press(2)
    while True:
        pass


def sleep():
    press()
    main = threading.get_ident()
    threading.Timer(0.01, signal.pthread_kill, (main, signal.SIGINT)).start()
    time.sleep(1000)


def swallow():
    try:
        press(2)
    except KeyboardInterrupt:
        return


@pytest.mark.parametrize("action", [spin, sleep, swallow])
def test_a_second_press_breaks_into_a_hook_and_ends_the_run_for_good(action):
    simulation = Simulation(SCENARIO, Pressing(action))
    with pytest.raises(KeyboardInterrupt):
        simulation.run()
    for drive in DRIVERS.values():
        with pytest.raises(RunError, match="cannot go on, since a second Ctrl-C"):
            drive(simulation)


def test_a_run_does_not_go_on_without_the_task_on_which_its_agent_failed():
    simulation = Simulation(SCENARIO, Pressing(lambda: 1 / 0))
    with pytest.raises(edgelark.AgentError):
        simulation.run()
    with pytest.raises(RunError, match="cannot go on, since an error"):
        simulation.run()


def test_a_run_within_a_hook_does_not_break_that_hook(undisturbed):
    inner = Simulation(SCENARIO, Pressing(press))
    outer = Simulation(SCENARIO, Pressing(inner.run))
    with pytest.raises(KeyboardInterrupt):
        outer.run()
    assert inner.finished
    assert outer.run().summary == undisturbed.summary


def test_a_users_handler_is_called_between_events_and_need_not_stop_the_run(undisturbed):
    agent, heard = Pressing(press), []
    signal.signal(signal.SIGINT, lambda *_: heard.append(agent.decided))
    assert Simulation(SCENARIO, agent).run().summary == undisturbed.summary
    assert heard == [4]


def test_an_ignored_signal_stays_ignored(undisturbed):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    assert Simulation(SCENARIO, Pressing(press)).run().summary == undisturbed.summary


def test_a_run_in_another_thread_is_left_alone(undisturbed):
    found = []
    thread = threading.Thread(target=lambda: found.append(Simulation(SCENARIO, Pressing()).run()))
    thread.start()
    thread.join()
    assert found[0].summary == undisturbed.summary


def test_a_build_stops_at_once():
    class Starting(Pressing):
        def on_start(self, view):
            press()
            self.decided = None

    agent = Starting()
    with pytest.raises(KeyboardInterrupt):
        Simulation(SCENARIO, agent)
    assert agent.decided == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGUSR1])
def test_no_handler_raises_within_native_code(number, request):
    """`map` stands for compiled code: it makes all its calls within one instruction."""
    made, before = [], signal.signal(signal.SIGUSR1, lambda *_: press())
    request.addfinalizer(lambda: signal.signal(signal.SIGUSR1, before))

    def work():
        made.extend(map(signal.raise_signal, [number] * 3))
        made.append("too far")

    with pytest.raises(KeyboardInterrupt):
        interrupts.promptly(work)
    assert made == [None] * 3


class Asking(Agent):
    def __init__(self, presses):
        self.presses = presses

    def on_task(self, task, view):
        return ASK

    def on_done(self, task, view):
        press(self.presses * (task.id == 3))


@pytest.mark.parametrize("is_whole", [False, True])
def test_a_stepper_finishes_the_interrupted_step_when_it_is_repeated(is_whole):
    def episode(presses):
        stepper, seen, stops = Stepper(SCENARIO, Asking(presses)), [], 0

        def step():
            stepper.answer(Part("local" if len(seen) % 2 else "serving"))
            return stepper.view.now_s, stepper.asking

        stepper.advance()
        while not seen or seen[-1][1]:
            try:
                seen.append(stepper.whole_step(step) if is_whole else step())
            except KeyboardInterrupt:
                stops += 1
        assert stops == presses
        return seen, stepper.summary()

    assert episode(1) == episode(0)


def test_a_step_that_is_slow_to_end_is_stopped_and_not_taken_again(monkeypatch):
    monkeypatch.setattr(interrupts, "_PATIENCE_S", -1.0)
    stepper = Stepper(SCENARIO, Pressing(press))
    with pytest.raises(KeyboardInterrupt):
        stepper.whole_step(stepper.advance)
    assert stepper.view.now_s < stepper.end_s
    with pytest.raises(RunError, match="Call reset"):
        stepper.whole_step(stepper.advance)


@pytest.mark.parametrize("name", ["Offload-v0", "Control-v0"])
def test_an_environments_interrupted_step_is_returned_by_the_next(name):
    gymnasium = pytest.importorskip("gymnasium")

    def episode(presses):
        steps, stops = [], 0

        def reward(value, *_):
            press(presses * (len(steps) == 3))
            return value

        env = gymnasium.make(f"edgelark/{name}", scenario=SCENARIO, reward=reward)
        env.reset(seed=1)
        env.action_space.seed(1)
        action = env.action_space.sample()
        while not (steps and steps[-1][-1]):
            try:
                seen, value, _, ended, _ = env.step(action)
            except KeyboardInterrupt:
                stops += 1
            else:
                steps.append((seen.tolist(), value, ended))
        assert stops == presses
        return steps

    assert episode(1) == episode(0)
