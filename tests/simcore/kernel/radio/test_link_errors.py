"""A user's link class that gives the chance of losing an attempt."""

from math import exp, log2

import pytest
from support.build import BAND, OFDMA, cell, near, run, sender, tasks
from support.contents import outcome
from support.uploads import NOMA, ONE, upload

import edgelark
from edgelark import Agent, EdgelarkError, InputError, Part, Simulation

ASKED = []


class Steady:
    """1 bit/s/Hz at any SINR. It loses so many attempts."""

    def __init__(self, lost=0):
        self.lost = lost

    def efficiency(self, sinr):
        return 1.0

    def error(self, sinr, bits, attempt):
        ASKED.append((sinr, bits, attempt))
        return float(attempt <= self.lost)


class Threshold(Steady):
    def error(self, sinr, bits, attempt):
        return float(sinr < 3)


class Half(Steady):
    def error(self, sinr, bits, attempt):
        return 0.5


class Broken(Steady):
    def error(self, sinr, bits, attempt):
        return 0.0 if bits < self.lost else 1.5


class Quiet(Agent):
    """Makes no estimate, so that only real attempts are asked about."""

    def on_task(self, task, view):
        ASKED.clear()
        return Part("s-0")


class Staging(Agent):
    def on_task(self, task, view):
        Staging.stage = view.stages(task, Part("s-0"))[0]
        return Part("s-0")


def linked(link, radio=ONE, lost=0, **keys):
    return radio | {"link": {"model": link, "lost": lost}} | keys


def test_attempts_count_from_one_and_are_sent_again_after_the_backoff():
    radio = linked(Steady, lost=2, loss={"retries": 5, "backoff": "0.25 s"})
    task = run(cell(radio, d=upload(15)), Quiet()).tasks.iloc[0]
    assert ASKED == [(15, 1e6, 1), (15, 1e6, 2), (15, 1e6, 3)]
    assert [task.end_s, task.energy_j] == near([3.5, 45])


def test_without_retries_the_task_is_lost():
    assert list(run(cell(linked(Steady, lost=1), d=upload())).tasks.reason) == ["lost"]


def test_a_steady_sinr_on_a_threshold_is_not_rounded_below_it():
    scenario = cell(linked(Threshold, OFDMA), d=upload(9, subcarriers=3))
    assert list(run(scenario).tasks.end_s) == near([1 / 3])


def test_the_effective_sinr_keeps_the_mean_capacity_over_time():
    # For half of its second, a has 15 / (4 + 1), although its rate stays the same.
    groups = {"a": upload(15), "b": upload(4, mbit=2, at_s=0.5)}
    run(cell(linked(Steady, NOMA), **groups), Quiet())
    assert ASKED[0][0] == pytest.approx(2 ** ((log2(16) + log2(4)) / 2) - 1)


def test_it_weighs_each_time_by_its_subcarriers():
    # 4 subcarriers at 3 for 0.25 s, and then 2 at 6 for 0.5 s.
    run(cell(linked(Steady, BAND), a=upload(12, mbit=2), b=upload(1, 9, at_s=0.25)), Quiet())
    assert ASKED[0][0] == pytest.approx((4 * 7) ** 0.5 - 1)


def test_a_downlink_asks_too():
    down = linked(Steady, BAND, lost=1, loss={"retries": 1})
    group = {"cpu": {"frequency": "1 GHz"}, "tasks": tasks(0, download={"size": "4 Mbit"})}
    scenario = cell({"model": "fixed", "rate": "1 Mbit/s", "downlink": down}, d=group)
    scenario["stations"]["s"]["transmitter"] = {"power": "4 W"}
    assert list(run(scenario, "local").tasks.end_s) == near([2])


def test_estimates_follow_the_chance_of_each_attempt():
    radio = linked(Steady, lost=2, loss={"retries": 50, "backoff": "0.25 s"})
    run(cell(radio, d=upload(15)), Staging())
    assert [Staging.stage.length_s, Staging.stage.energy_j, Staging.stage.loss] == near(
        [3.5, 45, 0]
    )
    run(cell(linked(Half, loss={"retries": 2, "probability": 0.5}), d=upload()), Staging())
    assert [Staging.stage.length_s, Staging.stage.loss] == near([1 + 0.75 + 0.75**2, 0.75**3])


@pytest.mark.parametrize("retries", [0, 2])
def test_a_slow_fade_loses_its_share_of_tasks_and_their_retries(retries):
    fading = {"model": "rayleigh", "coherence_time": "1 s"}
    flow = {"arrivals": {"model": "periodic", "period": "1 s"}, "size": "1 kbit"}
    scenario = cell(linked(Threshold, fading=fading, loss={"retries": retries}), d=sender(flow, 10))
    lost = edgelark.run(scenario | {"duration": "1000 s"}, Staging()).tasks.reason == "lost"
    assert lost.mean() == pytest.approx(1 - exp(-0.3), abs=0.045)
    assert Staging.stage.loss == pytest.approx(1 - exp(-0.3), abs=1 / 32)


def test_it_meets_the_draws_of_a_plain_loss_and_a_fork_repeats_them():
    flow = tasks(*range(19), mbit=[0.1] * 19)
    by_class = cell(linked(Half), d=sender(flow))
    found = run(by_class).tasks
    lost = list(found[found.reason == "lost"].index)
    plain = run(cell(ONE | {"loss": 0.5}, d=sender(flow))).tasks
    assert 0 < len(lost) < 19 and lost == list(plain[plain.reason == "lost"].index)
    parent = Simulation(by_class)
    for _ in range(9):
        parent.env.step()
    assert outcome(parent.fork().run()) == outcome(parent.run())


def test_a_chance_above_one_is_refused_at_once_or_when_it_comes():
    with pytest.raises(InputError, match=r"Broken gave the error 1\.5 .* from 0 to 1"):
        edgelark.run(cell(linked(Broken), d=upload()))
    with pytest.raises(EdgelarkError, match=r"1\.5 for attempt 1 of 1e\+06 bit"):
        edgelark.run(cell(linked(Broken, lost=1e5), d=upload()))
