"""Forks, deep copies and pickles of a run."""

import copy
import os
import pickle
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.build import alone, tasks
from support.chaos import Chaos
from support.contents import outcome
from support.scenarios import CHAOS, scenarios

import edgelark
from edgelark import RunError, Simulation

FEWER = settings(max_examples=settings().max_examples // 4)
EVENTS = st.integers(0, 300)
POISSON = alone({"arrivals": {"model": "poisson", "rate": "5 /s"}, "cycles": {"exponential": 1e8}})


def after(events, scenario):
    simulation = Simulation(scenario)
    for _ in range(events):
        if not simulation.finished:
            simulation.env.step()
    return simulation


@given(scenarios(), EVENTS)
def test_a_fork_at_any_event_ends_as_its_parent_does(scenario, events):
    parent = after(events, scenario)
    forked = outcome(parent.fork().run())
    assert forked == outcome(parent.run())
    assert forked == outcome(edgelark.run(scenario, trace=True))


@FEWER
@given(scenarios(), EVENTS)
def test_a_seeded_fork_is_repeatable_and_leaves_its_parent_alone(scenario, events):
    parent = after(events, scenario)
    assert outcome(parent.fork(seed=1).run()) == outcome(parent.fork(seed=1).run())
    assert outcome(parent.run()) == outcome(edgelark.run(scenario, trace=True))


def test_a_seeded_fork_keeps_the_past_and_draws_the_future_anew():
    parent = Simulation(POISSON)
    parent.run_until(10)
    runs = [each.run().tasks for each in (parent.fork(seed=1), parent.fork(seed=2), parent)]
    for name in ("arrival_s", "cycles"):
        pasts = [list(run[name][run["arrival_s"] <= 10]) for run in runs]
        futures = [value for run in runs for value in run[name][run["arrival_s"] > 10]]
        assert pasts[0] == pasts[1] == pasts[2] != []
        assert len(set(futures)) == len(futures) > 100


class ForksInAHook(Chaos):
    def __init__(self, calls):
        self.calls, self.simulation, self.fork = calls, None, None

    def count(self):
        self.calls -= 1
        if self.calls == 0:
            self.fork = self.simulation.fork()

    def on_task(self, task, view):
        self.count()
        return super().on_task(task, view)

    def on_tick(self, view):
        self.count()
        return super().on_tick(view)

    def on_wake(self, tag, view):
        self.count()
        return super().on_wake(tag, view)

    def on_done(self, task, view):
        self.count()
        return super().on_done(task, view)

    def on_link(self, link, view):
        self.count()
        return super().on_link(link, view)

    def on_server(self, server, view):
        self.count()
        return super().on_server(server, view)


@settings(max_examples=settings().max_examples // 2)
@given(scenarios(CHAOS), st.integers(1, 20))
def test_a_fork_made_in_a_hook_ends_as_its_parent_does(scenario, calls):
    agent = ForksInAHook(calls)
    agent.simulation = Simulation(scenario, agent)
    assert outcome(agent.simulation.run()) == outcome(agent.fork.run())


def test_a_deep_copy_and_a_pickle_in_another_process_end_as_the_original_does():
    drawn = []
    FEWER(given(scenarios(), EVENTS)(lambda scenario, n: drawn.append(after(n, scenario))))()
    code = (
        "import pickle, sys; from support.contents import outcome; "
        "pickle.dump([outcome(s.run()) for s in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", code],
        input=pickle.dumps(drawn),
        env=os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": os.pathsep.join(sys.path)},
    )
    for simulation, elsewhere in zip(drawn, pickle.loads(output), strict=True):
        assert outcome(copy.deepcopy(simulation).run()) == elsewhere == outcome(simulation.run())


def heartbeat(env, view):
    yield env.timeout(5)


class EverySecond:
    def times_s(self, rng):
        yield from range(20)


@pytest.mark.parametrize("copier", [Simulation.fork, copy.deepcopy, pickle.dumps])
@pytest.mark.parametrize(
    ("scenario", "name"),
    [
        (POISSON | {"processes": [heartbeat]}, "heartbeat"),
        (alone({"arrivals": {"model": EverySecond}, "cycles": 1e8}), "EverySecond.times_s"),
    ],
)
def test_a_live_generator_is_named_and_the_run_goes_on(copier, scenario, name):
    simulation = Simulation(scenario)
    simulation.run_until(1)
    with pytest.raises(RunError, match=f"cannot be copied.*{name}"):
        copier(simulation)
    assert simulation.run().summary == edgelark.run(scenario).summary


def test_a_process_that_has_ended_hinders_no_fork():
    simulation = Simulation(alone(tasks(7, work_s=[2])) | {"processes": [heartbeat]})
    simulation.run_until(8)
    assert list(simulation.fork().run().tasks["end_s"]) == [9]


def test_a_fork_ends_a_submitted_task_without_waking_its_parent():
    simulation = Simulation(alone({"arrivals": {"model": "on_demand"}, "cycles": 2e9}))
    ended = simulation.view.submit("d-0")
    assert list(simulation.fork().run().tasks["end_s"]) == [2]
    assert not ended.triggered
    assert simulation.env.run(ended).end_s == 2
