"""A shared link with more transfers than get a new rate at each change."""

import math

import pytest
from support.build import FIXED, SHARED, cell, column, run, sender, tasks

from edgelark import Agent, Part


def shared_ends_s(starts_s, sizes_mbit, weights):
    """Follow a link of 1 Mbit/s from each start or end to the next."""
    left, ends_s, now_s = {}, {}, 0.0
    coming = list(enumerate(starts_s))
    while left or coming:
        total = sum(weights[each] for each in left)
        steps_s = {each: mbit * total / weights[each] for each, mbit in left.items()}
        step_s = min([*steps_s.values(), coming[0][1] - now_s if coming else math.inf])
        now_s += step_s
        for each in steps_s:
            left[each] -= step_s * weights[each] / total
            if steps_s[each] == step_s:
                ends_s[each] = now_s
                del left[each]
        if coming and coming[0][1] <= now_s + 1e-12:
            each = coming.pop(0)[0]
            left[each] = sizes_mbit[each]
    return [ends_s[each] - start_s for each, start_s in enumerate(starts_s)]


STARTS_S = [round(0.01 * each, 2) for each in range(150)]
SIZES_MBIT = [(1 + each * 7 % 11) / 100 for each in range(150)]


def uploads(radio=SHARED, **keys):
    flow = tasks(*STARTS_S, mbit=SIZES_MBIT, cycles=1)
    return cell(radio, d=sender(flow, links="unlimited", **keys))


@pytest.mark.parametrize("sharing", ["equal", "sqrt_battery"])
def test_uploads_end_as_if_each_had_a_new_rate_at_each_change(sharing):
    weights = [math.sqrt(mbit) if sharing != "equal" else 1 for mbit in SIZES_MBIT]
    result = run(uploads(SHARED | {"sharing": sharing}))
    expected_s = shared_ends_s(STARTS_S, SIZES_MBIT, weights)
    assert column(result, "uplink_s") == pytest.approx(expected_s, abs=1e-5)
    assert column(result, "energy_j") == pytest.approx(expected_s, abs=1e-5)  # at 1 W


@pytest.mark.parametrize("watts", [0, 2])
def test_downloads_do_so_too_and_share_the_receivers_power(watts):
    results = {"size": {"sequence": [f"{mbit} Mbit" for mbit in SIZES_MBIT]}}
    group = sender(tasks(*STARTS_S, size=0, cycles=1, result=results))
    radio = FIXED | {"downlink": {"rate": "1 Mbit/s", "sharing": "equal"}}
    result = run(cell(radio, d=group | ({"receiver": {"power": f"{watts} W"}} if watts else {})))
    expected_s = shared_ends_s(STARTS_S, SIZES_MBIT, [1] * 150)
    assert column(result, "downlink_s") == pytest.approx(expected_s, abs=1e-5)
    # A download has the same share of the power as of the rate.
    expected_j = [watts * mbit for mbit in SIZES_MBIT]
    assert column(result, "energy_j") == pytest.approx(expected_j, abs=1e-5)


def test_equal_uploads_end_together_on_the_boundary_of_a_slot():
    flow = tasks(*[0] * 100, size="10 kbit", cycles=1)
    result = run(cell(SHARED, d=sender(flow, links="unlimited")) | {"slot": "100 ms"})
    assert column(result, "uplink_s") == pytest.approx([1.0] * 100, abs=1e-9)


def test_the_link_is_busy_with_every_attempt_that_is_lost():
    result = run(uploads(SHARED | {"loss": {"probability": "30%", "retries": 20}}))
    attempts = result.tasks["lost_attempts"] + 1
    assert attempts.max() > 2
    assert result.tasks["end_s"].max() == pytest.approx((attempts * SIZES_MBIT).sum(), abs=1e-5)


def test_uploads_stop_when_the_battery_is_empty():
    flow = tasks(*[0] * 50, size="1 Mbit", cycles=1)
    other = sender(tasks(0, size="1 Mbit", cycles=1))
    group = sender(flow, links="unlimited", battery={"capacity": "255 J"})
    result = run(cell(SHARED, d=group, other=other))
    # 50 W for 5.1 s, in which each of 51 sends 0.1 Mbit. The other then has the link to itself.
    assert column(result, "uplink_s")[-1] == pytest.approx(6.0, abs=1e-6)


def test_an_agent_sees_present_rates_and_progress():
    class Onlooker(Agent):
        tick_s = 0.5

        def __init__(self):
            self.seen = []

        def on_task(self, task, view):
            return Part("serving")

        def on_tick(self, view):
            if view.now_s == 0.5:
                self.seen = [(t.rate, t.remaining) for t in view.station("s-0").link.transfers]

    agent, flow = Onlooker(), tasks(*[0] * 100, size="10 kbit", cycles=1)
    run(cell(SHARED, d=sender(flow, links="unlimited")), agent)
    assert agent.seen == [pytest.approx((10_000, 5_000))] * 100


def test_the_trace_grows_with_the_number_of_uploads():
    def events(count):
        flow = tasks(*[0] * count, size="10 kbit", cycles=1)
        return run(cell(SHARED, d=sender(flow, links="unlimited"))).trace.table().num_rows

    assert events(400) < 4 * events(100)
