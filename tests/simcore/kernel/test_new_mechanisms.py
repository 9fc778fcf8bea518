"""A new medium and a new way to serve need nothing but their classes, their specs and an entry."""

import os
import pickle
import subprocess
import sys
from functools import partial
from typing import Annotated

import pytest
from support.build import CPU, FIXED, near, run, tasks

import edgelark
from edgelark import Agent, InputError, Part
from edgelark.simcore import compilation
from edgelark.simcore.kernel.compute.processor import Processor
from edgelark.simcore.kernel.events.clock import SCHEDULER, to_ns, to_s
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.kernel.radio.medium import Medium, Scheduler
from edgelark.simcore.scenario import processors, rules
from edgelark.simcore.scenario.assumptions import assumptions
from edgelark.simcore.scenario.medium import MODELS, Media, Radio
from edgelark.simcore.scenario.spec import fault


class NextFrame(Timer):
    def __init__(self, medium):
        super().__init__(medium.clock, SCHEDULER)
        self.medium = medium

    def ring(self):
        self.medium.begin_frame()


class Framed(Medium):
    """Transfers begin with the next frame, and those that send share the rate."""

    def __init__(self, clock, rate_bps, frame_s):
        super().__init__(clock, Scheduler(), rate_bps, 1.0)
        self.frame_ns, self.frames, self.timer = to_ns(frame_s), 0, NextFrame(self)

    def _wait_ns(self):
        return -self.clock.now_ns % self.frame_ns

    def is_divided(self):
        return True

    def admit(self, transfer):
        self.hold(transfer, "for the next frame")
        self.timer.set(self.clock.now_ns + self._wait_ns())

    def begin_frame(self):
        self.frames += 1
        for transfer in self.waiting.members():
            self.take_out(transfer)
            self.sending.append(transfer)
        self.refill()

    def refill(self):
        self.use(float(self.sending.size > 0))
        for transfer in self.sending.members():
            transfer.pace(self.rate_bps / self.sending.size, "shared")

    def outlook(self, device, station, power_w, subcarriers):
        return to_s(self._wait_ns()), self.rate_bps / (len(self.transfers()) + 1)

    def counts(self):
        return {"frames": self.frames}


class FramedRadio(Radio):
    model: str = "framed"
    rate: Annotated[float, rules.LINK_RATE]
    frame: Annotated[float, rules.FIXED_INTERVAL]

    def make(self, setting):
        return Media(partial(Framed, setting.context.clock, self.rate, self.frame))

    def faults(self):
        yield from super().faults()
        if self.frame > 10:
            yield fault("frame", "is too long.")

    @classmethod
    def sentence(cls, keys):
        return "Transfers begin with a frame."


class SetUpEnd(Timer):
    def __init__(self, server):
        super().__init__(server.clock, SCHEDULER)
        self.server = server

    def ring(self):
        Processor.serve(self.server, self.server.running.first)


class SettingUp(Processor):
    """Its one core must be set up whenever it has been idle."""

    def __init__(self, *usual, setup_s):
        super().__init__(*usual)
        self.setup_s, self.setups, self.timer = setup_s, 0, SetUpEnd(self)
        self.ended_ns = -1

    def serve(self, part):
        if self.ended_ns == self.clock.now_ns:
            super().serve(part)
        else:
            self.setups += 1
            self.pace(part, 0.0, 0.0, "for its set-up")
            self.timer.set(self.clock.now_ns + to_ns(self.setup_s))

    def release(self, part):
        self.ended_ns = self.clock.now_ns

    def foresee(self, part, amount, stages):
        stages.add(self, part, amount, self.setup_s + amount / self.frequency_hz, 0.0)

    def taken_by(self, stage):
        return 1.0 - self.setup_s / stage.length_s

    def stand_in(self, context):
        usual = context, self.name, self.kind, self.chip, self.discipline
        return SettingUp(*usual, setup_s=self.setup_s)

    def counts(self):
        return {"setups": self.setups}


class SettingUpServer(processors.Processor):
    setup: Annotated[float, rules.FIXED_INTERVAL]

    def make(self, slotted):
        return partial(SettingUp, setup_s=self.setup)

    @classmethod
    def sentence(cls, keys):
        return f"A core is set up for {keys['setup']}."


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(MODELS, "framed", FramedRadio)
    monkeypatch.setitem(processors.PROCESSOR.table, "setup", SettingUpServer)


FRAMED = {"model": "framed", "rate": "1 Mbit/s", "frame": "1 s"}


def scenario(flow, server=CPU, **keys):
    return {
        "duration": "20 s",
        "stations": {"edge": {"server": server}},
        "devices": {"d": {"tasks": flow}},
    } | keys


UPLOAD = tasks(0.25, work_s=[1], mbit=[2])
WITH_HELPER = {"d": {"tasks": UPLOAD}, "helper": {"cpu": CPU, "serves": True}}
# In each, the task waits 0.75 s, is sent for 2 s and runs for 1 s.
CASES = {
    "uplink": (scenario(UPLOAD, radio=FRAMED), "edge-0"),
    "downlink": (
        scenario(
            None,
            radio=FIXED | {"downlink": {"model": "framed", "frame": "1 s"}},
            devices={
                "d": {"cpu": CPU, "tasks": tasks(0.25, work_s=[1], download={"size": "2 Mbit"})}
            },
        ),
        "local",
    ),
    "direct": (scenario(UPLOAD, direct=FRAMED, stations={}, devices=WITH_HELPER), "helper-0"),
    "server": (scenario(UPLOAD, CPU | {"setup": "0.75 s"}, radio=FIXED), "edge-0"),
}


class Placing(Agent):
    def __init__(self, target):
        self.target, self.expected_s = target, None

    def on_task(self, task, view):
        self.expected_s = view.estimate(task, Part(self.target)).delay_s
        return Part(self.target)


def test_they_work_in_the_plain_kernel():
    """Only compiled classes can derive from compiled ones, as those in the kernel's folders do."""
    if not compilation.is_compiled():
        pytest.skip("the other tests run in this process")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__]
    plain = os.environ | {"EDGELARK_PLAIN": "1"}
    done = subprocess.run(command, env=plain, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout


@pytest.mark.skipif(compilation.is_compiled(), reason="the test above runs these")
class TestPlain:
    @pytest.mark.parametrize("use", CASES)
    def test_a_task_takes_what_was_estimated(self, use):
        data, target = CASES[use]
        result = run(data, agent := Placing(target))
        assert list(result.tasks.latency_s) == near([3.75])
        assert agent.expected_s == near(3.75)

    @pytest.mark.parametrize("use", CASES)
    def test_a_fork_and_a_pickle_in_the_wait_go_on_alike(self, use):
        data, target = CASES[use]
        simulation = edgelark.Simulation(data, Placing(target))
        simulation.run_until(2.5 if use == "server" else 0.5)
        for each in simulation.fork(), pickle.loads(pickle.dumps(simulation)), simulation:
            assert each.run().summary["latency"]["mean_s"] == near(3.75)

    @pytest.mark.parametrize("use", CASES)
    def test_why_and_the_summary_have_its_own_words(self, use):
        data, target = CASES[use]
        result = run(data, Placing(target))
        reason, count = (
            ("its set-up", "setups") if use == "server" else ("the next frame", "frames")
        )
        assert f"It waited 750 ms for {reason}" in str(result.trace.why(0))
        assert result.summary["counts"] == {use: {count: 1}}

    def test_parts_side_by_side_are_played_on_a_stand_in(self):
        """Each half is sent for 1 s and runs for 0.5 s. The second finds the core still warm."""
        data, expected_s = CASES["server"][0], []
        halves = [Part("edge-0", share=0.5), Part("edge-0", share=0.5)]

        class Halving(Agent):
            def on_task(self, task, view):
                expected_s.append(view.estimate(task, halves).delay_s)
                return halves

        assert list(run(data, Halving()).tasks.latency_s) == near([1 + 0.75 + 0.5 + 0.5])
        assert expected_s == near([2.75])

    def test_counts_begin_after_the_warm_up(self):
        data = scenario(tasks(0.25, 6, 12, work_s=[1], mbit=[2]), radio=FRAMED, warmup="5 s")
        assert run(data, "offload").summary["counts"] == {"uplink": {"frames": 2}}

    def test_their_offered_loads_are_warned_of(self):
        flow = {"arrivals": {"model": "periodic", "period": "1 s"}, "size": "0.75 Mbit"}
        devices = {"d": {"count": 2, "tasks": flow | {"cycles": 6e8}}}
        data = scenario(flow, CPU | {"setup": "0.2 s"}, radio=FRAMED, devices=devices)
        warnings = " ".join(run(data, "offload").summary["warnings"])
        assert "the radio of edge-0 is 1.5" in warnings
        assert "the server of edge-0 is 1.2" in warnings

    @pytest.mark.parametrize(
        ("use", "key", "words"),
        [
            ("uplink", "radio", "begin with a frame"),
            ("downlink", "radio", "The downlink's model is framed"),
            ("direct", "direct", "begin with a frame"),
            ("server", "stations", "is set up for"),
        ],
    )
    def test_the_report_has_their_sentences(self, use, key, words):
        assert words in assumptions(edgelark.load(CASES[use][0]).plain())[key]

    @pytest.mark.parametrize("key", ["radio", "radio.downlink", "direct"])
    def test_its_checks_hold_under_each_key(self, key):
        data = scenario(UPLOAD, radio=FRAMED | {"downlink": {"model": "framed"}}, direct=FRAMED)
        with pytest.raises(InputError, match=f"{key}.frame is too long"):
            edgelark.load(data, {f"{key}.frame": "11 s"})
