"""The energy of receiving."""

from support.build import near, run
from support.receiving import receiving

import edgelark


def test_downloads_share_the_power_of_one_receiver():
    result = run(receiving(["1 Mbit", "3 Mbit"]))
    assert result.summary["energy"]["receive_j"] == near(6)
    assert result.tasks["energy_j"].tolist() == near([1, 5])


def test_a_device_that_is_off_receives_nothing():
    # Each charge of 1 J lasts for 1 s, and takes 1 s to come back.
    battery = {"capacity": "1 J", "restart": "100%"}
    result = run(
        receiving(["2.5 Mbit"], battery=battery, harvester={"model": "constant", "power": "1 W"})
    )
    assert result.tasks.loc[0, ["end_s", "off_s", "energy_j"]].tolist() == near([4.5, 2, 5])


def test_an_estimate_counts_receiving():
    class Asking(edgelark.Agent):
        def on_task(self, task, view):
            self.seen = view.estimates(task)[-1]
            return self.seen.plan

    edgelark.run(receiving(["3 Mbit"]), agent := Asking())
    assert agent.seen.energy_j == near(6)
