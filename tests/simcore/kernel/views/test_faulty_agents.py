"""A faulty agent stops the run with its name, the time and the task."""

import math

import numpy as np
import pytest
from support.build import OFDMA, SHARED, Script, alone, cell, device, run, sender, tasks

import edgelark
from edgelark import Agent, AgentError, Drop, Grant, InputError, Part, Place, RunError, Set, Submit


def failure(agent, radio=OFDMA):
    flow = tasks(1.5, mbit=[1], work_s=[2])
    cpu = {"frequency": "1 GHz", "min_frequency": "1 MHz", "capacitance": 0}
    with pytest.raises(AgentError) as error:
        run(cell(radio, d=sender(flow, count=2) | {"cpu": cpu}), agent)
    return str(error.value)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ([Part("local", 0.5), Part("serving", 0.4)], "add up to 0.9"),
        ([Part("local", 1.5), Part("serving", -0.5)], "1.5"),
        (Part("local", math.nan), "NaN"),
        (Part("srving"), 'Did you mean "serving"'),
        (Part(np.array([0.2, 0.8])), "is no name"),
        (Part("cloud"), "no cloud"),
        (Part("serving", via="s-7"), "s-7"),
        (Part("serving", power_w=2), "from 0 to 1"),
        (Part("serving", power_w=0), "never end"),
        (Part("serving", subcarriers=5), "from 1 to 4"),
        (Part("serving", subcarriers=1.5), "whole number"),
        (Part("local", frequency_hz=2e9), "frequency_hz"),
        (Part("local", frequency_hz=1), "frequency_hz"),
        ("local", "Give a Part"),
        ([], "Give a Part"),
    ],
)
def test_an_impossible_plan(answer, words):
    message = failure(Script(answer))
    assert message.startswith("Script failed in on_task at 1.5 s, for task 0 of d-0")
    assert words in message


def test_a_power_is_refused_where_it_buys_no_rate():
    assert "only under ofdma" in failure(Script(Part("serving", power_w=0.5)), SHARED)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (lambda view: Set("d-9", power_w=1), "no device 'd-9'"),
        (lambda view: Set("d-0", power_w=math.nan), "NaN"),
        (lambda view: Set("d-0", battery_share=1), "needs a battery"),
        (lambda view: Submit("d-0", "video"), "no flow 'video'"),
        (lambda view: Submit("d-0", cycels=1), 'Did you mean "cycles"'),
        (lambda view: Submit("d-0", size_bits=-1), "size_bits is -1"),
        (lambda view: Drop(0), "no task"),
        (lambda view: [Drop(view.tasks[0]), Place(view.tasks[0], Part("local"))], "twice"),
        (lambda view: Part("local"), "no command"),
        (lambda view: view.record("x", math.nan), "NaN"),
    ],
)
def test_an_impossible_command(command, words):
    message = failure(Script(at={2: command}))
    assert message.startswith("Script failed in on_tick at 2 s")
    assert words in message


@pytest.mark.parametrize(
    ("radio", "grant", "words"),
    [
        (OFDMA, Grant(subcarriers=[2]), "subcarrier 2 is granted twice"),
        (OFDMA, Grant(subcarriers=3), "6 subcarriers are granted, of 4"),
        (OFDMA, Grant(subcarriers=[4]), "no subcarrier 4"),
        (OFDMA, Grant(power_w=3), "from 0 to 1"),
        (OFDMA, Grant(share=0.5), "no share"),
        (SHARED, Grant(share=0.6), "add up to 1.2"),
        (SHARED, 0.5, "no Grant"),
    ],
)
def test_an_impossible_grant(radio, grant, words):
    agent = Script(Part("serving"))
    agent.on_link = lambda link, view: dict.fromkeys(link.transfers, grant)
    message = failure(agent, radio | {"scheduler": "agent"})
    assert "on_link at s-0 at 1.5 s" in message
    assert words in message


@pytest.mark.parametrize("hook", ["on_start", "on_task", "on_tick", "on_done"])
def test_an_exception_comes_with_the_agents_own_traceback(hook):
    def broken(*arguments):
        return {}["missing"]

    message = failure(type("Mine", (Agent,), {hook: broken, "tick_s": 1})())
    assert message.startswith(f"Mine failed in {hook}")
    assert "KeyError" in message and 'return {}["missing"]' in message
    assert "desk.py" not in message


def test_a_task_that_has_ended_cannot_be_placed():
    class Retry(Agent):
        def on_done(self, task, view):
            return Place(task, Part("local"))

    assert "has ended already" in failure(Retry())


def test_a_scheduler_needs_on_link():
    with pytest.raises(InputError, match="on_link"):
        run(cell(SHARED | {"scheduler": "agent"}, d=device(tasks(0))))


def test_endless_events_at_one_instant_stop_the_run(monkeypatch):
    class Endless(Agent):
        def on_done(self, task, view):
            return Submit(task.device)

    monkeypatch.setattr("edgelark.simcore.limits.EVENTS_AT_ONE_INSTANT", 1000)
    with pytest.raises(RunError, match=r"stands still at 3 s.* d-0"):
        edgelark.run(alone(tasks(3)), Endless())
