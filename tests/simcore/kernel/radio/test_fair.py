"""The proportional fair scheduler."""

from math import log2

import pytest
from support.build import BAND, ONE_WATT_CPU, cell, near, run, sender, tasks
from support.contents import outcome
from support.uploads import upload

import edgelark
from edgelark import Agent, InputError, Part, Simulation
from edgelark.simulation import make_run

FAIR = BAND | {"scheduler": "proportional_fair"}
ONE = FAIR | {"subcarriers": 1}
RAYLEIGH = {"model": "rayleigh", "coherence_time": "10 ms"}
# The mean of log₂(1 + 10 h), for the best h of four Rayleigh fades, by quadrature.
BEST_OF_FOUR = 4.2427


def ends_s(scenario, agent=None):
    return list(run(scenario, agent).tasks.end_s)


def grants(result):
    """Return the time, task and subcarriers of each new rate of an upload."""
    rows = result.trace.table().to_pylist()
    return [
        (row["time_s"], row["task"], [int(k) for k in row["detail"].partition(":")[2].split()])
        for row in rows
        if row["resource"] == "uplink" and row["kind"] in ("start", "rate")
    ]


def downloads(radio, count, mbit, watts):
    group = {"count": count, "cpu": {"frequency": "1 GHz"}}
    group["tasks"] = tasks(0, work_s=[0], download={"size": f"{mbit} Mbit"})
    scenario = cell({"model": "fixed", "rate": "1 Mbit/s", "downlink": radio}, d=group)
    scenario["stations"]["s"]["transmitter"] = {"power": f"{watts} W"}
    return scenario | {"agent": "local"}


def test_a_lone_transfer_has_the_whole_band_and_no_event_for_each_block():
    result = run(cell(FAIR, d=upload(watts=12, mbit=16)))
    assert list(result.tasks.end_s) == near([2])  # 4 log₂(1 + 3)
    assert len(grants(result)) == 1


def test_an_idle_cell_has_no_events():
    def events(duration):
        scenario = cell(FAIR | {"fading": RAYLEIGH}, a=upload(10), b=upload(10))
        simulation, count = Simulation(scenario | {"duration": duration}), 0
        while not simulation.finished:
            simulation.env.step()
            count += 1
        return count

    assert events("5 s") == events("5000 s")


def test_without_fading_a_strong_and_a_weak_device_get_equal_time():
    result = run(cell(ONE, a=upload(15, mbit=2), b=upload(1, mbit=1)))
    # At 4 and 1 Mbit/s for half of the time, a ends after 1 s, when b has 0.5 Mbit left.
    assert list(result.tasks.end_s) == pytest.approx([1, 1.5], abs=0.003)
    assert list(result.tasks.energy_j) == pytest.approx([15 * 0.5, 1 * 1])  # only while it sends


def test_each_block_follows_the_rule_as_worked_out_from_the_gains():
    seen = {}

    class Watching(Agent):
        tick_s = 0.01

        def on_task(self, task, view):
            self.on_tick(view)
            return Part("s-0")

        def on_tick(self, view):
            seen[round(view.now_s * 100)] = [list(each.gains(range(4))) for each in view.devices]

    # Each subcarrier has a power of its own, so a rate there does not depend on the grant.
    watts = (2, 20, 200)
    groups = {f"d{w}": upload(4 * w, mbit=1000, subcarrier_power=["0 W", f"{w} W"]) for w in watts}
    scenario = cell(FAIR | {"fading": RAYLEIGH, "average": 5}, **groups) | {"duration": "0.5 s"}
    held = {(round(s * 100), task): ks for s, task, ks in grants(run(scenario, Watching()))}
    means = [1e-15] * 3
    assert len(seen) >= 49
    for block in range(49):
        rates = [[log2(1 + w * h) for h in hs] for w, hs in zip(watts, seen[block], strict=True)]
        winners = [max(range(3), key=lambda d: rates[d][k] / means[d]) for k in range(4)]
        for device in range(3):
            won = [k for k in range(4) if winners[k] == device]
            assert not won or held[block, device] == won
            means[device] = 0.8 * means[device] + 0.2 * sum(rates[device][k] for k in won)


@pytest.mark.parametrize("subcarriers", [1, 4])
def test_four_downloads_get_the_best_of_four_fades(subcarriers):
    radio = FAIR | {"subcarriers": subcarriers, "fading": RAYLEIGH}
    scenario = downloads(radio, 4, 15 * subcarriers, 10 * subcarriers)
    assert max(ends_s(scenario)) == pytest.approx(60 / BEST_OF_FOUR, rel=0.04)


def test_direct_links_get_the_best_of_four_fades():
    helper = {"cpu": ONE_WATT_CPU, "serves": True, "transmitter": {"power": "1 W"}}
    scenario = {"duration": "20 s", "direct": ONE | {"fading": RAYLEIGH}}
    scenario["devices"] = {"d": upload(10, mbit=15) | {"count": 4}, "h": helper}

    class ToHelper(Agent):
        def on_task(self, task, view):
            return Part("h-0")

    assert max(ends_s(scenario, ToHelper())) == pytest.approx(60 / BEST_OF_FOUR, rel=0.04)


def test_uploads_that_are_short_of_power_send_side_by_side():
    scenario = cell(FAIR, d=upload(1, mbit=0.2) | {"count": 4})
    # One subcarrier each gives 1 Mbit/s. Turns on the whole band would give log₂(1.25).
    assert ends_s(scenario) == pytest.approx([0.2] * 4, rel=0.01)


def test_a_grant_keeps_to_the_bounds_of_its_transmitter():
    radio = FAIR | {"subcarriers": 8, "fading": RAYLEIGH}
    groups = {"a": upload(9, 3, max_subcarriers=2), "b": upload(9, 3, min_subcarriers=5)}
    found = grants(run(cell(radio, **groups)))
    assert {len(ks) for _, task, ks in found if task == 0} <= {1, 2}
    assert min(len(ks) for _, task, ks in found if task == 1) >= 5


def test_a_narrow_transfer_takes_the_best_subcarrier():
    scenario = cell(FAIR | {"fading": RAYLEIGH}, d=upload(10, mbit=40, subcarriers=1))
    assert ends_s(scenario) == pytest.approx([40 / BEST_OF_FOUR], rel=0.03)


def test_a_weak_link_is_narrowed_and_one_without_a_rate_draws_nothing():
    radio = FAIR | {"link": {"model": "attenuated", "factor": 1, "min_sinr": "0 dB"}}
    result = run(cell(radio, a=upload(0.5), b=upload(2, mbit=2)))
    assert list(result.tasks.end_s) == near([None, 1])  # two subcarriers at a SINR of 1
    assert result.tasks.energy_j[0] == 0


def test_a_device_that_has_been_silent_goes_first():
    scenario = cell(ONE, a=upload(1, mbit=1.5), b=upload(1, mbit=0.02, at_s=1))
    assert ends_s(scenario) == near([1.52, 1.02])
    # With a mean over one block, whoever has just sent is last, and they take turns.
    scenario["radio"] = ONE | {"average": 1}
    assert ends_s(scenario) == near([1.52, 1.039])


def test_cells_keep_off_each_others_subcarriers_if_they_can():
    scenario = cell(FAIR | {"interference": "co_channel"}, d=upload(2, 2, subcarriers=2))
    scenario["devices"]["d"]["count"] = 2
    scenario["stations"]["s"]["count"] = 2

    class Apart(Agent):
        def on_task(self, task, view):
            return Part(f"s-{task.id}", via=f"s-{task.id}")

    assert ends_s(scenario, Apart()) == near([1, 1])


def test_with_slots_a_transfer_begins_on_a_boundary():
    scenario = cell(ONE, a=upload(1, mbit=0.03), b=upload(1, mbit=0.03)) | {"slot": "100 ms"}
    result = run(scenario)
    assert list(result.tasks.end_s) == near([0.1, 0.2])
    assert list(result.tasks.energy_j) == near([0.03, 0.03])


def test_codewords_count_only_the_time_on_the_air():
    link = {"model": "short_packet", "blocklength": 100_000, "error": 1e-12}
    result = run(cell(ONE | {"link": link}, d=upload(3, mbit=0.25) | {"count": 2}))
    assert list(result.tasks.energy_j) == pytest.approx([3 * 0.2] * 2)  # two codewords of 0.1 s
    assert max(result.tasks.end_s) == pytest.approx(0.4)


class Last(Agent):
    def on_task(self, task, view):
        Last.estimate = view.estimate(task, Part("s-0"))
        return Part("s-0")


@pytest.mark.parametrize(
    ("radio", "mbit"),
    [
        (ONE | {"fading": RAYLEIGH}, 10),
        (FAIR | {"subcarriers": 12, "fading": RAYLEIGH}, 40),
        (FAIR | {"subcarriers": 12, "fading": RAYLEIGH, "link": "cqi"}, 10),
        (ONE | {"average": 300}, 0.3),  # all of it before its mean has caught up
    ],
)
def test_the_estimate_beside_three_endless_uploads_comes_true(radio, mbit):
    groups = {"a": upload(10, mbit=1e4) | {"count": 3}, "b": upload(10, mbit=mbit, at_s=2)}
    task = edgelark.run(cell(radio, **groups) | {"duration": "16 s"}, Last()).tasks.iloc[3]
    assert Last.estimate.delay_s == pytest.approx(task.latency_s, rel=0.12)
    assert Last.estimate.energy_j == pytest.approx(task.energy_j, rel=0.2)


def test_the_offered_load_counts_the_good_fades():
    flow = {"arrivals": {"model": "poisson", "rate": "1 /s"}, "size": "1 Mbit"}
    scenario = cell(ONE | {"fading": RAYLEIGH}, d=sender(flow, watts=10, count=4))
    loads = make_run(edgelark.load(scenario), keep="summary").demand().loads()
    [radio] = {each.load for each in loads if each.resource == "radio"}
    assert radio == pytest.approx(4 / BEST_OF_FOUR, rel=0.02)  # and not 4 / 2.9065


def test_a_fork_ends_as_its_parent_does():
    scenario = cell(FAIR | {"fading": RAYLEIGH}, d=upload(10) | {"count": 3})
    parent = Simulation(scenario)
    for _ in range(20):
        parent.env.step()
    assert outcome(parent.fork().run()) == outcome(parent.run())


def test_the_average_may_stand_within_the_scheduler():
    nested = ONE | {"scheduler": {"model": "proportional_fair", "average": 1}}
    scenario = cell(nested, a=upload(1, mbit=1.5), b=upload(1, mbit=0.02, at_s=1))
    assert ends_s(scenario) == near([1.52, 1.039])


@pytest.mark.parametrize(
    ("radio", "message"),
    [
        (FAIR | {"access": "noma"}, "access cannot be noma under proportional_fair"),
        (FAIR | {"subcarriers": "unlimited"}, "cannot divide unlimited"),
        (FAIR | {"interference": "co_channel", "pick": "lowest"}, "picks by rate"),
        (BAND | {"average": 10}, "average has no effect without"),
        (FAIR | {"average": 0}, "average"),
        (BAND | {"scheduler": {"model": "proportional_fair", "window": 3}}, "window is not a key"),
        ({"model": "shared", "rate": "1 Mbit/s", "scheduler": "proportional_fair"}, "Use ofdma"),
    ],
)
def test_what_it_cannot_work_with_is_refused(radio, message):
    with pytest.raises(InputError, match=message):
        edgelark.run(cell(radio, d=upload()))
