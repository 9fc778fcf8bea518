"""Servers that are divided among devices, or by an agent."""

import pytest
from pytest import approx
from support.build import column, ends, run
from support.one_device import cell, flow

import edgelark
from edgelark import Agent, AgentError, InputError, Part


def test_a_device_has_one_share_however_many_tasks_it_sends():
    scenario = cell({"tasks": flow(0, 0, 0, cycles=1e9)}, {"queue": "device_sharing"})
    scenario["devices"]["e"] = {"tasks": flow(0, cycles=1.5e9)}
    assert ends(scenario, "offload") == approx([2, 3.5, 4.5, 3])


class Dividing(Agent):
    def __init__(self, divide):
        self.divide = divide

    def on_task(self, task, view):
        return Part("serving")

    def on_server(self, server, view):
        return self.divide(server.parts)


DIVIDED = cell({"tasks": flow(0, 0, cycles=1e9)}, {"scheduler": "agent", "capacitance": 1e-27})


def test_a_part_runs_and_draws_at_the_clock_that_it_is_given():
    result = run(DIVIDED, Dividing(lambda parts: {parts[-1]: 5e8}))
    assert column(result, "end_s") == approx([4, 2])
    assert result.stations["consumed_j"].sum() == approx(1e-27 * 5e8**2 * 2e9)
    assert "gave it no clock on the cpu of s-0 for 2 s" in result.trace.why(0)


@pytest.mark.parametrize(
    ("divide", "words"),
    [
        (lambda parts: None, "Give {part: hertz}"),
        (lambda parts: {0: 1e9}, "not one of server.parts"),
        (lambda parts: {parts[0]: 2e9}, "must be from 0 to 1e\\+09"),
        (lambda parts: dict.fromkeys(parts, 6e8), "add up to 1.2e\\+09"),
    ],
)
def test_an_impossible_division_is_refused(divide, words):
    with pytest.raises(AgentError, match=words):
        edgelark.run(DIVIDED, Dividing(divide))


def test_a_divided_server_needs_on_server():
    with pytest.raises(InputError, match="no on_server"):
        edgelark.run(DIVIDED, "offload")
