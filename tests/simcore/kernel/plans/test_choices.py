import numpy as np
import pytest
from support.build import OFDMA, ONE_WATT_CPU, Script, alone, cell, column, run, sender, tasks

import edgelark
from edgelark import Agent, AgentError, Drop, Grant, Hold, InputError, Part, Place, Set, Submit


def scenario(choices=None):
    group = sender(tasks(0.5, work_s=[1], mbit=[1]), subcarriers=2) | {"cpu": ONE_WATT_CPU}
    return cell(OFDMA, d=group) | {"choices": choices}


def commands(command):
    return Script(at={1: command})


CHOOSERS = [
    ("split", Script([Part("local", 0.5), Part("serving", 0.5)])),
    ("hold", Script(Hold())),
    ("power", Script(Part("serving", power_w=0.5))),
    ("subcarriers", Script(Part("serving", subcarriers=1))),
    ("clock", Script(Part("serving", frequency_hz=1e9))),
    ("cores", Script(Part("serving", cores=2))),
    ("drop", commands(lambda view: Drop(view.tasks[0]))),
    ("power", commands(lambda view: Set("d-0", power_w=0))),
    ("subcarriers", commands(lambda view: Set("d-0", subcarriers=3))),
    ("clock", commands(lambda view: Set("d-0", frequency_hz=5e8))),
    ("cores", commands(lambda view: Place(view.tasks[0], Part("serving", cores=2)))),
]


@pytest.mark.parametrize(("choice", "agent"), CHOOSERS)
def test_a_choice_is_listed_where_it_is_allowed_and_refused_elsewhere(choice, agent):
    for allowed in (None, ["target", choice]):
        assert run(scenario(allowed), agent).summary["choices"] == ["target", choice]
    with pytest.raises(AgentError, match=f"chooses {choice}.*choices"):
        edgelark.run(scenario(["target"]), agent)


def test_the_scenarios_own_settings_are_no_choice():
    own = Part("serving", power_w=1, subcarriers=2, frequency_hz=np.float32(2e9), cores=1)
    agent = Script([own, Part("local", 0.0)], {1: lambda view: Submit("d-0")})
    assert run(scenario(["target"]), agent).summary["choices"] == ["target"]


def test_a_subtask_keeps_to_them_too():
    graph = alone(tasks(0, subtasks={"a": {"cycles": 1e9}})) | {"choices": ["target"]}

    class Late(Agent):
        def on_ready(self, subtask, view):
            return Part("local", frequency_hz=5e8)

    for agent in (Late(), Script({"a": Part("local", frequency_hz=5e8)})):
        with pytest.raises(AgentError, match="chooses clock"):
            edgelark.run(graph, agent)


@pytest.mark.parametrize(("choices", "cause"), [(["power"], "lacks target"), (["pwr"], "power")])
def test_a_list_that_cannot_be_kept_is_refused(choices, cause):
    with pytest.raises(InputError, match=cause):
        edgelark.load(scenario(choices))


@pytest.mark.parametrize(("miss", "warns"), [(0, True), (1, False)])
def test_a_run_says_when_its_drops_were_free(miss, warns):
    late = alone(tasks(0, work_s=[2], deadline="1 s", late="drop")) | {"objective": {"miss": miss}}
    assert any("were free" in text for text in run(late).summary["warnings"]) == warns


@pytest.mark.parametrize("real", [np.float64, np.float32, np.int64])
def test_numpys_numbers_serve_wherever_pythons_do(real):
    def agent(real, whole, text, flag):
        class Everything(Agent):
            tick_s = real(1)

            def on_task(self, task, view):
                device = view.device(text("d-0"))
                view.record(text("rate"), device.rate_bps(text("s-0"), real(1), whole(2)))
                view.record("gain", device.gains([whole(1)])[0] * device.drawn_w(real(1)))
                view.record("wait", device.radio_wait_s(whole(1)) + device.rate_spread(real(1))[0])
                part = Part(text("s-0"), real(1), text("s-0"), real(1), whole(2), None, whole(1))
                view.record("flag", flag(view.estimate(task, part).on_time))
                return part

            def on_tick(self, view):
                if view.now_s == 1:
                    return [
                        Set(text("d-0"), real(1), real(5e8), whole(1)),
                        Submit(text("d-0"), size_bits=real(1e6), priority=whole(2)),
                        Place(view.tasks[0], Part("serving"), flag(True)),
                    ]

            def on_link(self, link, view):
                return {each: Grant(whole(1), real(1)) for each in link.transfers}

            def on_server(self, server, view):
                return {part: real(1e9 * (k == 0)) for k, part in enumerate(server.parts)}

        return Everything()

    divided = edgelark.load(
        scenario(),
        {"radio.scheduler": "agent", "stations.s.server.scheduler": "agent"},
        agent=agent(float, int, str, bool),
    )
    plain = edgelark.run(divided, agent(float, int, str, bool))
    assert column(plain, "status") == ["on_time"] * 2
    assert edgelark.run(divided, agent(real, np.int32, np.str_, np.bool_)).summary == plain.summary
