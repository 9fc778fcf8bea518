"""A server's energy in an estimate."""

from support.build import near
from support.receiving import receiving

import edgelark


def test_an_estimate_counts_the_servers_energy_at_its_weight():
    class Asking(edgelark.Agent):
        def on_task(self, task, view):
            self.cost = view.estimate(task, edgelark.Part("s-0")).cost
            return edgelark.Part("s-0")

    scenario = receiving([0]) | {"objective": {"station_energy": 3}}
    scenario["stations"]["s"]["server"] = {"frequency": "1 GHz", "capacitance": 1e-27}
    scenario["devices"]["d"]["tasks"]["cycles"] = 2e9
    result = edgelark.run(scenario, agent := Asking())
    assert [agent.cost, result.summary["cost"]] == near([6, 6])
