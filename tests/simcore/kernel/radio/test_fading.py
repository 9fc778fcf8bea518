"""Fading with a memory: correlated, from a file, or a user's series."""

import pickle

import numpy as np
import pytest
from support.build import OFDMA, cell, ends, near, sender, tasks

import edgelark
from edgelark import Agent, Simulation
from edgelark.simcore.errors import InputError, RunError
from edgelark.simcore.kernel.radio.gauss_markov import Bridge
from edgelark.simcore.randomness import bits

RAYLEIGH = {"model": "rayleigh", "coherence_time": "1 s"}


class Look(Agent):
    def __init__(self, tick_s=1.0, width=2):
        self.tick_s, self.width, self.seen = tick_s, width, {}

    def on_tick(self, view):
        self.seen[round(view.now_s)] = list(view.devices[0].gains(range(self.width)))


class Wander:
    coherence_time_s = 1.0

    def __init__(self):
        self.level = 1.0

    def series(self, rng):
        while True:
            self.level = 0.9 * self.level + 0.2 * rng.random()
            yield self.level


def faded(fading, seconds=20, flow=(), **radio):
    radio = OFDMA | {"subcarriers": 2000, "fading": fading} | radio
    return cell(radio, d=sender(flow)) | {"duration": f"{seconds} s"}


def seen(scenario, *look):
    return np.array(list(edgelark.run(scenario, agent := Look(*look)) and agent.seen.values()))


def correlation(gains, lag):
    return np.corrcoef(gains[:-lag].ravel(), gains[lag:].ravel())[0, 1]


@pytest.mark.parametrize(
    ("keys", "variance", "lag_1", "lag_5"),
    [
        ({"correlation": 0.9}, 1, 0.81, 0.9**10),
        ({"correlation": -0.7}, 1, 0.49, 0.7**10),
        ({"correlation": 1}, 1, 1, 1),
        # (r² + 2Kr) / (1 + 2K)
        ({"model": "rician", "k_factor": 4, "correlation": 0.9}, 0.36, 0.89, 0.5636),
        # f_d = 0.097290 Hz, so J₀(2π f_d T) = 0.908741 and J₀(10π f_d T) = -0.279
        ({"speed": "0.03 km/h"}, 1, 0.8258, 0.0778),
    ],
)
def test_correlated_gains_keep_their_law(keys, variance, lag_1, lag_5):
    carrier = "3.5 GHz" if "speed" in keys else None
    gains = seen(faded(RAYLEIGH | keys, 12, carrier=carrier), 1.0, 2000)
    assert gains.mean() == pytest.approx(1, abs=0.07)
    assert gains.var() == pytest.approx(variance, rel=0.15)
    assert [correlation(gains, 1), correlation(gains, 5)] == pytest.approx([lag_1, lag_5], abs=0.04)
    assert abs(correlation(gains.T, 1)) < 0.07


def test_a_look_is_the_same_in_any_order_and_after_any_gap():
    rng, used = np.random.default_rng(0), Bridge(0.99)
    for block in [*rng.integers(0, 300, 100).tolist(), *range(4090, 4100), 10**15 + 1, 5]:
        key = bits(1, block % 2)
        assert used.at(key, block, 0) == Bridge(0.99).at(key, block, 0)


def test_a_tap_is_the_same_in_any_order_and_among_any_number_of_links():
    rng, used = np.random.default_rng(0), Bridge(0.5)
    for number in range(1030):
        used.tap(bits(3, number), 0, 0, 0)
    for block in [*rng.integers(0, 200, 20).tolist(), *range(62, 67), 10**15 + 1, 0]:
        key = bits(3, 1028 + block % 2) if block % 3 else bits(3, 0)
        assert used.tap(key, 5, block, 0) == Bridge(0.5).tap(key, 5, block, 0)


def test_both_parts_of_a_tap_are_independent_normals_with_the_correlation_in_time():
    bridge = Bridge(0.5)
    blocks = range(2**bridge.depth - 2, 2**bridge.depth + 2)
    looks = [
        [[bridge.tap(bits(4, link), tap, block, 0) for tap in range(32)] for block in blocks]
        for link in range(200)
    ]
    z = 32**0.5 * np.array(looks).swapaxes(1, 2).reshape(-1, 8)
    lags = abs(np.subtract.outer(range(4), range(4)))
    assert np.cov(z.T) == pytest.approx(np.kron(0.5**lags, np.eye(2)), abs=0.06)
    shares = [(z < level).mean() for level in (-2.5, -1, 0, 2.5)]
    assert shares == pytest.approx([0.0062, 0.1587, 0.5, 0.9938], abs=0.008)


def test_the_correlation_holds_across_the_ends_of_the_longest_intervals():
    bridge = Bridge(0.5)
    blocks = range(2**bridge.depth - 2, 2**bridge.depth + 2)
    z = np.array([[bridge.at(bits(2, key), t, 0)[0] for t in blocks] for key in range(3000)])
    lags = abs(np.subtract.outer(range(4), range(4)))
    assert np.cov(z.T) == pytest.approx(0.5**lags, abs=0.08)


@pytest.mark.parametrize("fading", [RAYLEIGH, RAYLEIGH | {"correlation": 0.5}])
def test_flat_fading_has_one_gain(fading):
    gains = seen(faded(fading | {"flat": True}))
    assert (gains[:, 0] == gains[:, 1]).all()
    assert gains.std() > 0.1


@pytest.mark.parametrize("fading", [RAYLEIGH | {"correlation": 0.9}, Wander])
def test_neither_looks_nor_copies_change_the_channel(fading):
    always = seen(faded(fading))
    assert (seen(faded(fading), 7.0) == always[::7]).all()
    run = Simulation(faded(fading), Look(), trace=False)
    run.run_until(5.5)
    copy, fork = pickle.loads(pickle.dumps(run)), run.fork(3)
    assert list(fork.view.devices[0].gains([0, 1])) == always[5].tolist()
    for each in (copy, fork):
        each.run_until(6.5)
    assert copy.agent.seen[6] == always[6].tolist() != fork.agent.seen[6]


def test_forks_of_forks_go_on_from_the_present_gains():
    run = Simulation(faded(RAYLEIGH | {"correlation": 0.9}), Look(1.0, 2000), trace=False)
    for time_s in (1.5, 1.6, 2.5, 3.5):
        run.run_until(time_s)
        parent, run = run, run.fork(4)
    for each in (parent, run):
        each.run_until(4.5)
    gains = np.array(list(run.agent.seen.values()))
    assert [correlation(gains[t : t + 2], 1) for t in range(4)] == pytest.approx(
        [0.81] * 4, abs=0.04
    )
    assert np.corrcoef(gains[4], parent.agent.seen[4])[0, 1] == pytest.approx(0.81**2, abs=0.06)


def from_file(tmp_path, text, seconds=3):
    (tmp_path / "gains.csv").write_text(text)
    fading = {"model": "file", "file": str(tmp_path / "gains.csv"), "coherence_time": "1 s"}
    return faded(fading, seconds, tasks(0, mbit=[4.5]))


@pytest.mark.parametrize(
    "text", ["d-0\n1\n3\n7\n", "Measured\n\nnote;D-0\na;1,0\nb;3,0\n\nc;7,0\nd;9\n"]
)
def test_gains_from_a_file_set_the_rate_and_go_with_the_run(tmp_path, text):
    # 1, 2 and 3 Mbit/s
    result = edgelark.run(from_file(tmp_path, text), out=tmp_path / "run")
    assert result.tasks.end_s.tolist() == near([2.5])
    (tmp_path / "gains.csv").unlink()
    assert edgelark.run(tmp_path / "run/scenario.yaml").tasks.end_s.tolist() == near([2.5])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("d-0\n1\n3\n", "2 rows of gains, but the run has 3"),
        ("d-1\n1\n3\n7\n", 'no column "d-0"'),
        ("d-0\n1\n-3\n7\n", "gains.csv:3.*not decibels"),
        ("t,d-0\n0,1\n1,\n2,7\n", "gains.csv:3.*empty"),
    ],
)
def test_a_bad_file_of_gains_is_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        edgelark.load(from_file(tmp_path, text))


class Three:
    coherence_time_s = 1.0

    def series(self, rng):
        return [1, 3, 7]


def test_a_series_sets_the_rate_and_must_last():
    assert ends(faded(Three, 3, tasks(0, mbit=[4.5]))) == near([2.5])
    with pytest.raises(RunError, match="after 3 blocks"):
        edgelark.run(faded(Three, 5, tasks(0, mbit=[9])))


def test_gains_that_keep_state_are_refused():
    class Remembers:
        coherence_time_s, last = 1.0, 1.0

        def gains(self, rng, count):
            self.last = (self.last + rng.exponential()) / 2
            return np.full(count, self.last)

    with pytest.raises(InputError, match=r"keeps state.*series\(rng\)"):
        edgelark.load(faded(Remembers))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"speed": "1 m/s"}, "carrier is missing"),
        ({"speed": "1 m/s", "correlation": 0}, "Keep one"),
    ],
)
def test_speed_needs_a_carrier_and_no_correlation(keys, words):
    with pytest.raises(InputError, match=words):
        edgelark.load(faded(RAYLEIGH | keys))
