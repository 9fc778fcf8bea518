"""Members of one group that differ."""

import pytest
from support.build import (
    CPU,
    FIXED,
    alone,
    cell,
    each,
    ends,
    near,
    sender,
    tasks,
)

import edgelark
from edgelark import Agent, InputError


def test_a_parameter_is_drawn_once_for_each_device(tmp_path):
    size = {"normal": [{"uniform": ["20 kbit", "60 kbit"]}, "10%"]}
    flow = {"arrivals": {"model": "periodic", "period": "50 ms"}, "size": size}
    result = edgelark.run(alone(flow, count=30), out=tmp_path, report=False, trace=False)
    sizes = result.tasks.groupby("device").size_bits
    assert sizes.mean().between(19e3, 61e3).all()
    assert sizes.mean().std() == pytest.approx(40e3 / 12**0.5, rel=0.25)
    assert (sizes.std() / sizes.mean()).mean() == pytest.approx(0.1, abs=0.004)
    assert edgelark.run(tmp_path / "scenario.yaml").summary == result.summary
    with pytest.raises(InputError, match="within a distribution"):
        edgelark.load(alone(flow, {"frequency": {"exponential": each([1], "GHz")}}))


def test_each_device_may_have_its_own_fixed_rate():
    senders = sender(tasks(0, mbit=[4]), count=2, rate=each([2, 8], "Mbit/s"))
    assert ends(cell(d=senders)) == near([2, 0.5])
    with pytest.raises(InputError, match="except under the fixed"):
        edgelark.load(cell(FIXED | {"model": "shared"}, d=senders))


def test_attributes_are_dealt_to_devices(tmp_path):
    class Reading(Agent):
        def on_start(self, view):
            self.seen = [dict(each.attributes) for each in view.devices]

    attributes = {"site": "north", "fault": each(["none", "stale"]), "trust": {"uniform": [-1, 0]}}
    agent = Reading()
    scenario = alone(tasks(0), CPU, count=3, attributes=attributes)
    table = edgelark.run(scenario, agent, out=tmp_path, report=False).devices
    assert [(each["site"], each["fault"]) for each in agent.seen] == [
        ("north", f) for f in ("none", "stale", "none")
    ]
    assert table["attributes.trust"].between(-1, 0).all()
    assert table["attributes.trust"].tolist() == [each["trust"] for each in agent.seen]
    assert edgelark.load(scenario).plain()["devices"]["d"]["attributes"] == attributes
