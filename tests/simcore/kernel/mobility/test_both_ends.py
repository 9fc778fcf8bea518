"""A gain is brought up to date with both ends where they then are."""

from support.build import OFDMA, cell, ends, near, sender, tasks


class Eastward:
    def waypoints(self, start_m, rng):
        return [(100.0, start_m[0] + 1000.0, start_m[1])]


def test_a_convoy_keeps_its_gain_whatever_each_group_s_interval():
    """10 m apart, 300 W arrive as 3 W, which carry 2 Mbit/s."""
    loss = {"reference_loss": "0 dB", "reference_distance": "1 m", "exponent": 2}
    car = sender(tasks(0, mbit=[16]), 300)
    car |= {"position": ["10 m", "0 m"], "mobility": {"model": Eastward(), "update": "1 s"}}
    scenario = cell(OFDMA | {"subcarriers": 1, "path_loss": loss}, car=car)
    bus = {"position": ["0 m", "0 m"], "mobility": {"model": Eastward(), "update": "3.5 s"}}
    scenario["stations"]["s"] |= bus
    assert ends(scenario) == near([8])
