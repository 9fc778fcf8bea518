"""Handing out the band: the even scheduler, transfers without a rate, and the random pick.

Under `BAND`, p watts on w subcarriers give w log2(1 + p/w) Mbit/s.
"""

from collections import Counter
from math import log2

import pytest
from pytest import approx
from support.build import BAND, SHARED, cell, column, ends, near, run, sender, tasks

import edgelark
from edgelark import Agent, InputError, Part, Set

# 1 Mbit/s on each subcarrier that has 1 W or more, and nothing on one that has less.
STEP = {"model": "attenuated", "factor": 1, "max_efficiency": 1, "min_sinr": "0 dB"}
STEPPED = BAND | {"link": STEP}


def upload(watts, mbit, at_s=0, **transmitter):
    return sender(tasks(at_s, mbit=[mbit]), watts, **transmitter)


class Watching(Agent):
    """Notes each estimate, and each device's subcarriers at every tick."""

    tick_s = 0.25

    def __init__(self, **settings):
        self.part, self.foreseen_s, self.granted = Part("serving", **settings), [], []

    def on_task(self, task, view):
        self.foreseen_s.append(view.estimate(task, self.part).delay_s)
        return self.part

    def on_tick(self, view):
        transfers = [each for station in view.stations for each in station.link.transfers]
        self.granted.append({each.device: each.granted for each in transfers})


def widths(radio, **groups):
    agent = Watching()
    run(cell(radio, **groups), agent)
    return [len(agent.granted[1][f"{name}-0"]) for name in groups]


def test_the_band_is_divided_anew_at_each_start_and_end():
    """12 W give 8 Mbit/s on four subcarriers, and 2 log2(7) on two."""
    beside_s = 4 / (2 * log2(7))
    scenario = cell(BAND, a=upload(12, 20), b=upload(12, 4, at_s=1))
    assert ends(scenario) == near([1 + beside_s + 1, 1 + beside_s])


def test_the_earliest_get_what_does_not_divide():
    assert widths(STEPPED, a=upload(9, 9), b=upload(9, 9), c=upload(9, 9)) == [2, 1, 1]


@pytest.mark.parametrize("cap", ["subcarriers", "max_subcarriers"])
def test_what_a_transmitter_leaves_goes_to_the_others(cap):
    radio = STEPPED | {"scheduler": "even"}
    assert widths(radio, a=upload(9, 9, **{cap: 1}), b=upload(9, 9)) == [1, 3]


def test_a_part_and_a_set_give_the_most():
    class Narrowing(Agent):
        tick_s = 1

        def on_task(self, task, view):
            return Part("serving", subcarriers=3)

        def on_tick(self, view):
            return [Set("a-0", subcarriers=1)] if view.now_s == 1 else []

    assert ends(cell(STEPPED, a=upload(9, 5)), Narrowing()) == near([3])


def test_a_weak_link_gets_no_more_than_raise_its_rate():
    radio = STEPPED | {"subcarriers": 10}
    assert widths(radio, weak=upload(2.5, 9), strong=upload(99, 9)) == [2, 8]
    assert widths(radio, weak=upload(3.5, 9)) == [3]


def test_bounds_on_each_subcarrier_hold_at_every_width():
    bounded = {"subcarrier_power": ["0 W", "3 W"]}
    result = run(cell(BAND, a=upload(12, 4, **bounded), b=upload(12, 4, **bounded)))
    assert column(result, "energy_j") == near([6, 6])  # 6 W on two give 4 Mbit/s
    assert widths(BAND, a=upload(6, 9, subcarrier_power=["2 W", "9 W"])) == [3]


def test_a_power_alone_narrows_to_what_it_can_fill():
    agent = Watching(power_w=4)
    run(cell(BAND, a=upload(8, 9, subcarrier_power=["2 W", "9 W"])), agent)
    assert len(agent.granted[1]["a-0"]) == 2


def test_the_latest_wait_for_their_fewest():
    groups = {name: upload(9, 3, min_subcarriers=3) for name in "ab"}
    assert ends(cell(STEPPED, **groups)) == near([0.75, 1.5])
    groups = {name: upload(9, 1) for name in "abcde"}
    assert ends(cell(STEPPED, **groups)) == near([1, 1, 1, 1, 1.25])


def test_under_noma_each_subcarrier_counts_for_each_user():
    radio = BAND | {"subcarriers": 3, "access": {"model": "noma", "users": 2}}
    agent = Watching()
    run(cell(radio, a=upload(1, 9), b=upload(9, 9), c=upload(99, 9)), agent)
    held = agent.granted[1].values()
    assert [len(each) for each in held] == [2, 2, 2]
    assert Counter(index for each in held for index in each) == {0: 2, 1: 2, 2: 2}


def test_an_estimate_has_the_share_that_the_transfer_gets():
    agent = Watching()
    scenario = cell(STEPPED, a=upload(9, 40), b=upload(9, 2, at_s=1), c=upload(1.5, 2, at_s=3))
    latencies_s = column(run(scenario, agent), "latency_s")
    assert agent.foreseen_s == near([10, 1, 2])
    assert latencies_s[1:] == near([1, 2])


def test_a_resolved_scenario_keeps_its_scheduler_and_an_override_chooses_anew():
    scenario = edgelark.load(cell(BAND, a=upload(1, 1)))
    resolved = scenario.plain()
    assert resolved["radio"]["scheduler"] == "even"
    assert "subcarriers" not in resolved["devices"]["a"]["transmitter"]
    written = edgelark.load(scenario, overrides={"devices.a.transmitter.subcarriers": 1})
    assert written.radio.scheduler == "fcfs"
    unlimited = edgelark.load(cell(BAND | {"subcarriers": "unlimited"}, a=upload(1, 1)))
    assert unlimited.radio.scheduler == "fcfs"


@pytest.mark.parametrize(
    ("radio", "key"),
    [
        (SHARED | {"scheduler": "even"}, "scheduler"),
        (BAND | {"scheduler": "even", "subcarriers": "unlimited"}, "scheduler"),
        (BAND | {"pick": "random"}, "pick"),
    ],
)
def test_a_scheduler_or_pick_that_cannot_work_is_refused(radio, key):
    with pytest.raises(InputError, match=f"radio.{key}"):
        edgelark.load(cell(radio, a=upload(1, 1)))


@pytest.mark.parametrize("scheduler", ["fcfs", "even"])
class TestWithoutRate:
    def faded(self, tmp_path, scheduler, gains, **groups):
        rows = [f"{gain},1" for gain in gains + [1] * (20 - len(gains))]
        (tmp_path / "gains.csv").write_text("\n".join(["a-0,b-0", *rows]))
        fading = {"file": str(tmp_path / "gains.csv"), "coherence_time": "1 s"}
        radio = STEPPED | {"subcarriers": 1, "scheduler": scheduler, "fading": fading}
        return cell(radio, **groups)

    def test_a_hopeless_link_gives_way(self, tmp_path, scheduler):
        groups = {"a": upload(0.01, 1), "b": upload(2, 1, at_s=0.5)}
        assert ends(self.faded(tmp_path, scheduler, [], **groups)) == near([None, 1.5])

    def test_a_link_gives_way_in_a_fade_and_then_goes_on(self, tmp_path, scheduler):
        groups = {"a": upload(2, 2), "b": upload(2, 0.5, at_s=0.5)}
        result = run(self.faded(tmp_path, scheduler, [1, 0.1], **groups))
        assert column(result, "end_s") == near([3, 1.5])
        assert column(result, "energy_j") == near([4, 1])

    def test_a_link_that_another_cell_drowns_gives_way(self, scheduler):
        """c adds about 4 W to the noise of a, which has 2 W, and of b."""
        loss = {"reference_loss": "0 dB", "reference_distance": "1 m", "exponent": 0.001}
        radio = STEPPED | {"subcarriers": 1, "scheduler": scheduler, "path_loss": loss}
        near_by, far = {"position": ["0 m", "0 m"]}, {"position": ["9 m", "0 m"]}
        scenario = cell(
            radio | {"interference": "co_channel"},
            c=upload(4, 1) | far,
            a=upload(2, 1, at_s=0.25) | near_by,
            b=upload(6, 0.25, at_s=0.5) | near_by,
        )
        scenario["stations"] = {"s": scenario["stations"]["s"] | near_by, "t": far}
        # b drowns c in turn, which makes up for that quarter of a second.
        assert ends(scenario) == near([1.25, 2.25, 0.75])


def two_cells(width, **radio):
    loss = {"reference_loss": "0 dB", "reference_distance": "1 m", "exponent": 1}
    radio = BAND | {"subcarriers": 8, "interference": "co_channel", "path_loss": loss} | radio
    places = {"position": {"sequence": [["0 m", "0 m"], ["900 m", "0 m"]]}, "count": 2}
    flow = {"arrivals": {"model": "periodic", "period": "0.25 s"}, "size": "1 kbit"}
    scenario = cell(radio, d=sender(flow, subcarriers=width) | places)
    return scenario | {"duration": "100 s", "stations": {"s": places}}


class Picks(Watching):
    def on_task(self, task, view):
        return self.part


@pytest.mark.parametrize("width", [1, 2, 5])
def test_cells_draw_their_subcarriers_evenly_and_apart(width):
    agent = Picks()
    edgelark.run(two_cells(width), agent)
    pairs = [(set(each["d-0"]), set(each["d-1"])) for each in agent.granted if each]
    assert len(pairs) == 400 and {len(ours) for ours, _ in pairs} == {width}
    shared = sum(len(ours & theirs) for ours, theirs in pairs) / 400
    assert shared == approx(width**2 / 8, abs=0.1)
    counts = Counter(index for ours, _ in pairs for index in ours)
    assert [counts[index] / 400 for index in range(8)] == approx([width / 8] * 8, abs=0.08)


def test_pick_lowest_takes_the_lowest():
    agent = Picks()
    edgelark.run(two_cells(2, pick="lowest") | {"duration": "1 s"}, agent)
    assert {held for each in agent.granted for held in each.values()} == {(0, 1)}


def test_a_fork_picks_as_its_parent_unless_it_is_seeded():
    simulation = edgelark.Simulation(two_cells(5) | {"duration": "5 s"})
    simulation.run_until("1.1 s")
    twin, seeded = simulation.fork(), simulation.fork(2)
    ends_s = column(simulation.run(), "end_s")
    assert column(twin.run(), "end_s") == ends_s
    other_s = column(seeded.run(), "end_s")
    assert other_s[:8] == ends_s[:8] and other_s != ends_s


def test_a_link_is_narrowed_only_while_another_cell_disturbs_it():
    """From 1 to 2 s, c adds nearly 1 W to each subcarrier's noise, so 4.4 W fill two, not four."""
    loss = {"reference_loss": "0 dB", "reference_distance": "1 m", "exponent": 1}
    radio = STEPPED | {"path_loss": loss, "interference": "co_channel"}
    near_by, far = {"position": ["0 m", "0 m"]}, {"position": ["100 m", "0 m"]}
    scenario = cell(radio, a=upload(4.4, 10) | near_by, c=upload(390, 4, at_s=1) | far)
    scenario["stations"] = {"s": scenario["stations"]["s"] | near_by, "t": far}
    assert ends(scenario) == near([3, 2])
