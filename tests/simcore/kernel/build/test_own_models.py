"""A user's model classes and SimPy processes."""

import math

import pytest
import simpy
from support.build import CPU, OFDMA, alone, cell, column, ends, near, run, sender, tasks
from support.chaos import LongestFirst

from edgelark import EdgelarkError, RunError, Set, Submit


def test_own_path_loss_and_fading():
    class TenDecibels:
        def loss_db(self, distance_m):
            return 10

    class Flat:
        coherence_time_s = 0.3

        def gains(self, rng, count):
            return [1] * count

    radio = OFDMA | {"path_loss": TenDecibels(), "fading": Flat}
    assert ends(cell(radio, d=sender(tasks(0, mbit=[4]), watts=30))) == near([2])  # SNR 3


def test_own_arrivals_with_options_and_a_limit():
    class Squares:
        def __init__(self, scale_s):
            self.scale_s = scale_s

        def times_s(self, rng):
            return (self.scale_s * n * n for n in range(99))

    flow = {"arrivals": {"model": Squares, "scale_s": 0.5, "limit": 4}}
    assert column(run(alone(flow)), "arrival_s") == [0, 0.5, 2, 4.5]


def test_own_queue_order():
    cpu = CPU | {"queue": {"order": LongestFirst}}
    assert ends(alone(tasks(0, 0, 0, work_s=[1, 2, 3]), cpu)) == [1, 6, 4]


def test_own_harvester_gives_nothing_after_its_last_step():
    class Dawn:
        def steps(self, rng):
            return [(2, 1), (3, 4)]

    assert run(alone([], harvester=Dawn)).summary["energy"]["harvested_j"] == near(14)


class Backwards:
    def times_s(self, rng):
        return [*(n / 100 for n in range(100)), 0.5]


class Negative:
    def steps(self, rng):
        return [(1, -1)]


class Undecided:
    def rank(self, work):
        return math.nan


class Careless:
    def rank(self, work):
        return work.deadline


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        (alone({"arrivals": Backwards}), "Backwards .*never go back"),
        (alone([], harvester=Negative), "Negative .*power of 0 or more"),
        (alone(tasks(0, 0, work_s=[1]), CPU | {"queue": {"order": Undecided}}), "Undecided .*NaN"),
        (
            alone(tasks(1, 1, work_s=[1]), CPU | {"queue": {"order": Careless}}),
            r"at 1 s: .*test_own_models.py:\d+: AttributeError",
        ),
    ],
)
def test_a_model_that_breaks_its_interface_is_named(scenario, words):
    with pytest.raises(EdgelarkError, match=words):
        run(scenario)


def test_a_process_counts_seconds_uses_simpy_and_gives_commands():
    def operator(env, view):
        door = simpy.Resource(env)

        def visit():
            with door.request() as turn:
                yield turn
                yield env.timeout(1.5)
                view.apply(Submit("d-0"))

        yield env.process(visit()) & env.process(visit())
        view.record("left_s", env.now)
        view.apply(Set("d-0", frequency_hz=5e8))

    result = run(alone({"arrivals": "on_demand", "cycles": 1e9}) | {"processes": [operator]})
    assert column(result, "end_s") == near([2.5, 5])
    assert result.summary["custom"] == {"left_s": 3}


@pytest.mark.parametrize("nested", [False, True])
def test_a_process_that_fails_stops_the_run_with_the_time_and_its_line(nested):
    def doomed(env, view):
        yield env.timeout(2)
        raise KeyError("lost")

    def parent(env, view):
        env.process(doomed(env, view))
        yield env.timeout(9)

    with pytest.raises(RunError, match=r'(?s)at 2 s.*raise KeyError\("lost"\)'):
        run(alone([]) | {"processes": [parent if nested else doomed]})
