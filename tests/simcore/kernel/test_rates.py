"""Link models, NOMA, ALOHA, backoff, the shared downlink and what a transmitter draws.

Under `OFDMA` a power in watts is the SNR, and bit/s/Hz are Mbit/s.
"""

from math import inf, log2

import pytest
from pytest import approx
from support.build import FIXED, OFDMA, SHARED, cell, column, each, ends, near, run, sender, tasks

import edgelark
from edgelark import Agent, AgentError, Grant, InputError, Part, RunError, Set

ONE = OFDMA | {"subcarriers": 1}
NOMA = ONE | {"access": {"model": "noma", "users": 2}}
ALOHA = SHARED | {"sharing": "aloha"}


def upload(watts=1, mbit=1, at_s=0, **transmitter):
    return sender(tasks(at_s, mbit=[mbit]), watts, **transmitter)


class Estimating(Agent):
    def __init__(self):
        self.seen = []

    def on_task(self, task, view):
        self.seen.append(view.estimate(task, Part("s-0")))
        return Part("s-0")


class Linear:
    def efficiency(self, sinr):
        return sinr / 4


class Broken:
    def efficiency(self, sinr):
        return -1 if sinr == 3 else 1


@pytest.mark.parametrize(
    ("link", "snr", "bps_per_hz"),
    [
        ("shannon", 3, 2),
        ("attenuated", 3, 0.8),
        ("attenuated", 100, 2),
        ("attenuated", 0.1, 0.4 * log2(1.1)),
        ("cqi", 10, 4 * 378 / 1024),  # CQI 7 begins at 9.94 dB
        ("cqi", 9.8, 2 * 602 / 1024),
        ({"model": "cqi", "table": 2}, 1000, 8 * 948 / 1024),
        ({"model": "cqi", "thresholds": [f"{db} dB" for db in range(8, 23)]}, 10, 2 * 193 / 1024),
        # 0.613903 bits in each use, so half a megabit fills 8,145 codewords
        ({"model": "short_packet", "blocklength": 100, "error": 1e-3}, 1, 0.5 / 0.8145),
        (Linear, 2, 0.5),
    ],
)
def test_a_link_model_sets_the_rate_and_its_estimate(link, snr, bps_per_hz):
    agent = Estimating()
    assert ends(cell(ONE | {"link": link}, d=upload(snr, 0.5)), agent) == [
        approx(0.5 / bps_per_hz, rel=1e-6)
    ]
    assert agent.seen[0].delay_s == approx(0.5 / bps_per_hz, rel=1e-6)


def test_a_users_link_must_give_a_rate():
    with pytest.raises(RunError, match="Broken gave the efficiency -1"):
        run(cell(ONE | {"link": Broken}, d=upload(3)))


def test_a_link_without_a_rate_waits_aside_for_nothing():
    agent = Estimating()
    result = run(cell(ONE | {"link": "attenuated"}, far=upload(0.01), near=upload(3, 0.8)), agent)
    assert column(result, "end_s") == near([None, 1])
    assert column(result, "energy_j") == near([0, 3])
    assert agent.seen[0].delay_s == inf
    assert "too weak" in str(result.trace.why(0))


def test_it_starts_when_its_power_is_raised():
    class Raising(Estimating):
        tick_s = 1

        def on_tick(self, view):
            return [Set("d-0", power_w=3 if view.now_s >= 2 else 0.01)]

    scenario = cell(ONE | {"link": "attenuated"}, d=upload(3, 0.8, at_s=0.5))
    assert ends(scenario, Raising()) == near([3])


def test_it_starts_when_it_comes_into_reach():
    # The SNR is 1/d², so it reaches 0.1 within 3.16 m: at 7 s. The cap holds from there on.
    law = {"reference_loss": "0 dB", "reference_distance": "1 m", "exponent": 2}
    link = {"model": "attenuated", "factor": 1, "max_efficiency": 0.1}
    walk = {"model": "linear", "velocity": ["-1 m/s", "0 m/s"], "update": "1 s"}
    walker = upload(1, 0.1) | {"position": ["10 m", "0 m"], "mobility": walk}
    scenario = cell(ONE | {"link": link, "path_loss": law}, d=walker)
    scenario["stations"]["s"]["position"] = ["0 m", "0 m"]
    assert ends(scenario) == near([8])


def test_short_packets_are_lost_without_a_loss_block():
    link = {"model": "short_packet", "blocklength": 100, "error": 0.3}
    result = run(cell(OFDMA | {"link": link}, d=sender(tasks(0, mbit=[0.0001]), 10, count=400)))
    assert result.summary["lost_attempts"] == approx(120, abs=28)  # three deviations


def test_noma_decodes_the_strongest_first():
    weak_s = 1 / log2(11)
    strong_s = weak_s + (1 - weak_s * log2(1 + 100 / 11)) / log2(101)
    result = run(cell(NOMA, strong=upload(100), weak=upload(10)))
    assert column(result, "end_s") == near([strong_s, weak_s])
    assert "NOMA" in str(result.trace.why(0))


def test_noma_takes_free_subcarriers_first_and_no_more_than_its_users():
    radio = NOMA | {"subcarriers": 2}
    assert ends(cell(radio, a=upload(3, 2), b=upload(1))) == near([1, 1])
    # a and b have 1 Mbit/s each. c waits for them.
    assert ends(cell(NOMA, a=upload(2), b=upload(1), c=upload(1))) == near([1, 1, 2])


def test_a_noma_estimate_counts_the_weaker_as_noise():
    agent = Estimating()
    assert ends(cell(NOMA, a=upload(1, 5), b=upload(2, 1, at_s=1)), agent) == near([5, 2])
    assert agent.seen[1].delay_s == near(1)


def test_noma_adds_other_cells_to_the_noise():
    class Apart(Agent):
        def on_task(self, task, view):
            return Part("s-0", via="s-1" if task.device == "c-0" else "s-0")

    # At s-0, b has 2 / (1 + 1) and a has 4 / (1 + 1 + 2).
    radio = NOMA | {"interference": "co_channel"}
    scenario = cell(radio, a=upload(4), b=upload(2), c=upload(1, 9))
    scenario["stations"]["s"]["count"] = 2
    assert ends(scenario, Apart())[:2] == near([1, 1])


@pytest.mark.parametrize("grant", [Grant([0]), Grant(1)])
def test_an_agent_grants_a_subcarrier_to_as_many_as_noma_allows(grant):
    class All(Estimating):
        def on_link(self, link, view):
            return dict.fromkeys(link.transfers, grant)

    radio = NOMA | {"scheduler": "agent"}
    assert ends(cell(radio, a=upload(2), b=upload(1)), All()) == near([1, 1])
    with pytest.raises(AgentError, match="2 users"):
        run(cell(radio, a=upload(count=3)), All())


def test_a_tasks_parts_at_two_stations_disturb_each_other_in_its_estimate():
    class Both(Agent):
        def on_task(self, task, view):
            plan = [Part("s-0", 0.5, via="s-0"), Part("s-1", 0.5, via="s-1")]
            self.delay_s = view.estimate(task, plan).delay_s
            return plan

    scenario, agent = cell(ONE | {"interference": "co_channel"}, d=upload(1, 2, links=2)), Both()
    scenario["stations"]["s"]["count"] = 2
    assert [*ends(scenario, agent), agent.delay_s] == near([1 / log2(1.5)] * 2)


def test_aloha_loses_attempts_that_overlap_but_not_those_that_touch():
    agent = Estimating()
    groups = {"a": upload(), "b": upload(at_s=0.5), "c": upload(at_s=1.5), "d": upload(at_s=2.5)}
    result = run(cell(ALOHA, **groups), agent)
    assert column(result, "status") == ["dropped", "dropped", "on_time", "on_time"]
    assert [estimate.delay_s for estimate in agent.seen] == [1, inf, 1, 1]
    assert "1 in a collision" in str(result.trace.why(0))


def test_backoff_takes_time_and_no_energy():
    # Both collide. a is sent again from 3 s, and b from 4 s, after the first has got through.
    radio = ALOHA | {"loss": {"retries": 1, "backoff": "2 s"}}
    result = run(cell(radio, a=upload(), b=upload(mbit=1.5, at_s=0.5)))
    assert column(result, "end_s") == near([4, 5.5])
    assert column(result, "energy_j") == near([2, 3])
    assert "backed off for 2 s" in str(result.trace.why(0))


def test_a_device_has_a_loss_of_its_own():
    radio, agent = (
        FIXED | {"loss": {"probability": 0.5, "retries": 2, "backoff": "1 s"}},
        Estimating(),
    )
    result = run(cell(radio, d=upload(count=2, loss=each([0, 1]))), agent)
    assert column(result, "end_s") == near([1, 5])
    assert column(result, "lost_attempts") == [0, 3]
    assert [(each.delay_s, each.energy_j) for each in agent.seen] == [(1, 1), (5, 3)]


@pytest.mark.parametrize(("sharing", "ends_s"), [("equal", [2, 4]), ("serial", [1, 4])])
def test_results_share_the_downlink(sharing, ends_s):
    radio = {"model": "fixed", "rate": "unlimited"}
    radio["downlink"] = {"rate": "1 Mbit/s", "sharing": sharing}
    flow = tasks(0, 0, work_s=[1e-12], result={"size": each([1, 3], "Mbit")})
    assert ends(cell(radio, d=sender(flow))) == near(ends_s)


def test_a_link_draws_for_its_amplifier_and_circuits_but_radiates_only_its_power():
    agent, battery = Estimating(), {"capacity": "10 J"}
    device = upload(3, 2, battery=battery, efficiency="50%", circuit_power="1 W")
    result = run(cell(ONE, d=device), agent)
    assert [*column(result, "end_s"), agent.seen[0].energy_j] == near([1, 7])
    assert result.devices.battery_final_j.tolist() == near([3])


def test_air_time_is_recorded_after_the_warm_up():
    # 0 dB and 1 Mbit/s from 0 to 3 s; 20 dB from 5 s to the end.
    scenario = cell(OFDMA, a=upload(1, 3), b=upload(100, 999, at_s=5)) | {"warmup": "1 s"}
    bins = run(scenario).air_time
    assert bins.quantity.tolist() == ["sinr_db"] * 2 + ["rate_bps"] * 2
    assert bins.value.tolist() == approx([0, 20, 1e6, 1e6 * log2(101)], rel=0.06)
    assert bins.air_s.tolist() == near([2, 15, 2, 15])


@pytest.mark.parametrize(
    ("radio", "transmitter", "cause"),
    [
        (ONE | {"link": {"model": "cqi", "thresholds": ["1 dB"]}}, {}, "one for each CQI"),
        (NOMA | {"subcarriers": "unlimited"}, {}, "never run out"),
        (ALOHA, {"links": 2}, "must be 1 under aloha"),
        (ALOHA | {"scheduler": "agent"}, {}, "no effect when an agent"),
        (ALOHA | {"loss": {"backoff": "1 s"}}, {}, "without retries"),
        (FIXED | {"loss": {"retries": 1}}, {}, "nothing else loses"),
        (FIXED | {"downlink": "1 Mbit/s", "downlink_rate": "1 Mbit/s"}, {}, "takes the place"),
        (FIXED, {"efficiency": 0}, "above 0"),
    ],
)
def test_what_cannot_hold_is_refused(radio, transmitter, cause):
    with pytest.raises(InputError, match=cause):
        edgelark.load(cell(radio, d=upload(**transmitter)))
