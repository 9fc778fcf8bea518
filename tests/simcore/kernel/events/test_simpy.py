"""SimPy is the front of the one event queue."""

import math

import pytest
import simpy
from hypothesis import given, settings
from support.build import alone, cell, near, sender, tasks
from support.contents import outcome
from support.scenarios import scenarios

import edgelark
from edgelark import Drop, Simulation

ON_DEMAND = {"arrivals": {"model": "on_demand"}, "cycles": 1e9}


@settings(max_examples=settings().max_examples // 4)
@given(scenarios())
def test_run_and_step_each_drive_the_whole_simulation(scenario):
    ran, stepped = Simulation(scenario), Simulation(scenario)
    ran.env.run()
    while stepped.env.peek() < math.inf:
        stepped.env.step()
    assert ran.finished and stepped.finished
    expected = outcome(edgelark.run(scenario, trace=True))
    assert outcome(ran.run()) == outcome(stepped.run()) == expected


def test_run_stops_at_a_time_and_peek_sees_the_models_events():
    simulation = Simulation(alone(tasks(1, work_s=[2])))
    env = simulation.env
    assert isinstance(env, simpy.Environment) and env.peek() == 1
    env.run(until=2)
    assert (env.now, simulation.now_s, env.peek()) == (2, 2, 3)
    (task,) = simulation.view.tasks
    assert task.progress == near(0.5)
    env.step()
    assert (env.now, task.status) == (3, "on_time")
    with pytest.raises(simpy.core.EmptySchedule):
        env.step()


def test_a_process_submits_a_task_and_waits_for_its_end():
    """1 s to send and 0.5 s to serve, and then 1 s to think."""
    seen = []

    def user(env, view):
        for _ in range(3):
            task = yield view.submit("d-0", size="1 Mbit")
            seen.extend([env.now, task.latency_s])
            yield env.timeout(1)

    edgelark.run(cell(d=sender(ON_DEMAND)) | {"processes": [user]})
    assert seen == near([1.5, 1.5, 4, 1.5, 6.5, 1.5])


def test_a_process_gives_a_task_up_after_a_timeout():
    simulation = Simulation(alone(ON_DEMAND))
    env, view = simulation.env, simulation.view

    def impatient():
        ended = view.submit("d-0")
        yield ended | env.timeout(0.25)
        view.apply(Drop(view.tasks[0]))
        return (yield ended)

    task = env.run(env.process(impatient()))
    assert (env.now, task.status, task.progress) == (0.25, "dropped", near(0.25))


def test_simpys_resources_share_the_clock_with_the_models():
    simulation = Simulation(alone(ON_DEMAND, cpu={"frequency": "1 GHz", "cores": 3}))
    env, licence = simulation.env, simpy.Resource(simulation.env)

    def licensed():
        with licence.request() as turn:
            yield turn
            yield simulation.view.submit("d-0")

    env.run(env.all_of([env.process(licensed()) for _ in range(3)]))
    assert list(simulation.run().tasks["end_s"]) == near([1, 2, 3])
