"""Movement, and the rates and shadowing that follow it."""

import math

import numpy as np
import pytest
from support.build import (
    OFDMA,
    cell,
    device,
    ends,
    near,
    sender,
    tasks,
)
from support.two_cells import SQUARE_LAW, two_cells, watched


def test_the_rate_follows_the_distance():
    # SNR 3 at 1 m gives 2 Mbit/s for 1 s; at 1.732 m it is 1, and gives 1 Mbit/s.
    mobility = {"model": "linear", "velocity": [f"{3**0.5 - 1} m/s", 0], "update": "1 s"}
    group = sender(tasks(0, mbit=[2.5]), watts=3) | {"position": ["1 m", 0], "mobility": mobility}
    assert ends(two_cells(SQUARE_LAW | {"noise": "1 W"}, d=group)) == near([1.5])


def test_shadowing_keeps_its_spread_and_fades_with_distance():
    radio = OFDMA | {"shadowing": "8 dB", "shadowing_distance": "10 m"}
    still = cell(radio, d=sender(tasks(), count=3000))
    moving = cell(
        radio,
        d=still["devices"]["d"]
        | {"mobility": {"model": "linear", "velocity": ["1 m/s", 0], "update": "1 s"}},
    )

    def decibels(view):
        return [10 * math.log10(each.mean_gain()) for each in view.devices]

    seen = watched(moving | {"duration": "21 s"}, decibels, [0, 1, 5, 20])
    assert seen[0] == pytest.approx(watched(still, decibels, [0])[0])
    assert np.std(seen, axis=1) == pytest.approx(8, rel=0.05)
    assert np.corrcoef(seen)[0, 1:] == pytest.approx(
        [math.cos(math.pi / 20), 0.5**0.5, 0], abs=0.05
    )


def test_random_waypoints_keep_their_speed_and_the_area():
    walk = {"mobility": {"model": "random_waypoint", "speed": "30 m/s"}}
    scenario = cell(d=device(tasks(), count=5) | walk)
    ways = np.array(
        watched(
            scenario, lambda view: [d.position_m for d in view.devices], np.arange(0.05, 19, 0.1)
        )
    )
    steps_m = np.hypot(*np.diff(ways, axis=0).T)
    assert (np.median(steps_m), steps_m.max()) == pytest.approx((3, 3))
    assert 0 <= ways.min() < 15 < 85 < ways.max() <= 100


def test_a_users_class_gives_waypoints():
    class North:
        def waypoints(self, start_m, rng):
            yield 2.0, start_m[0], start_m[1] + 10

    group = device(tasks(), position=["1 m", "2 m"], mobility={"model": North, "update": "1 s"})
    seen = watched(cell(d=group), lambda view: view.devices[0].position_m, [1.5, 9])
    assert seen == [(1, 7), (1, 12)]
