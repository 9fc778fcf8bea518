"""Built-in agents and environments under the radio nr."""

import numpy as np
import pytest

import edgelark
from edgelark.agents.learning.acting import network_policy
from edgelark.environments import control_env, offload_env

FRAMES = {"arrivals": {"model": "periodic", "period": "100 ms"}, "size": "4 kB", "cycles": 1e6}
# 23 dBm less 100 dB, over 13 groups with −169 dBm/Hz on 1.44 MHz each, is an SNR of 19.28 dB.
LOSS = {"reference_loss": "100 dB", "reference_distance": "1 m", "exponent": 0}
CELL = {
    "duration": "1 s",
    "radio": {"model": "nr", "path_loss": LOSS},
    "stations": {"cell": {"server": {"frequency": "4 GHz"}}},
    "devices": {"robot": {"transmitter": {"power": "23 dBm"}, "tasks": FRAMES}},
}


def fixed(**part):
    return edgelark.run(CELL, {"model": "fixed", "parts": [{"target": "serving", **part}]})


@pytest.mark.parametrize("part", [{"power": "0 dBm"}, {"subcarriers": 2}])
def test_less_power_or_fewer_groups_make_an_upload_longer(part):
    assert fixed(**part).tasks.latency_s[0] > 1.5 * fixed().tasks.latency_s[0]


def test_more_groups_than_the_carrier_has_are_refused():
    with pytest.raises(edgelark.InputError, match="more than the 13"):
        fixed(subcarriers=14)


def test_offload_observes_the_snr_and_chooses_power_and_width():
    env = offload_env(CELL, actions="continuous")
    observation, _ = env.reset(seed=1)
    assert observation[env.layout.features.index("snr")] == pytest.approx(19.28 / 20, abs=1e-3)
    ended = False
    while not ended:
        *_, ended, info = env.step(np.zeros(env.action_space.shape))
    assert {"power", "subcarriers"} <= set(info["summary"]["choices"])


def test_control_sets_the_power_once_in_a_radio_frame():
    env = control_env(CELL, {"radio.fading": {"model": "rayleigh", "speed": "3 km/h"}})
    assert env.layout.actions == ["power"]
    env.reset(seed=1)
    steps, ended = 0, False
    while not ended:
        *_, ended, _ = env.step(np.zeros(env.action_space.shape))
        steps += 1
    assert steps == 100


def test_a_policy_from_ofdma_is_stored_and_acts_under_nr(tmp_path):
    band = {"subcarriers": 24, "subcarrier_bandwidth": "360 kHz", "noise": "-169 dBm/Hz"}
    radio = {"model": "ofdma", "path_loss": LOSS, **band}
    env = offload_env(CELL | {"radio": radio}, actions="continuous")
    shape = len(env.layout.features), env.action_space.shape[0]
    network_policy(env, [(np.zeros(shape), np.zeros(shape[1]))], ["Identity"]).save(tmp_path / "p")
    summary = edgelark.run(CELL, str(tmp_path / "p")).summary
    assert {"power", "subcarriers"} <= set(summary["choices"])


@pytest.mark.parametrize("agent", ["lodco", "max-weight", "optimal-split", "gto", "fedavg"])
def test_a_papers_agent_refuses_it_by_name(agent):
    with pytest.raises(edgelark.InputError, match=f"{agent} does not model a 5G cell"):
        edgelark.run(CELL, agent)


def test_a_transfer_that_ends_is_expected_to_be_replaced_in_a_cell_that_is_always_busy():
    """A slot carries 36,896 bits each 2.5 ms, so half of the cell sends 1 Mbit in 0.136 s."""
    expected_s = []

    class Asks(edgelark.Agent):
        def on_task(self, task, view):
            if task.device.startswith("late"):
                stages = view.stages(task, edgelark.Part("serving"))
                expected_s.extend(each.length_s for each in stages if each.kind == "uplink")
            return edgelark.Part("serving")

    def group(arrivals, size):
        return {"transmitter": {"power": "200 W"}, "tasks": {"arrivals": arrivals, "size": size}}

    # Each frame is 13 slots and 2 for its grant, so 87% of the cell is in use.
    busy = group({"model": "periodic", "period": "37.5 ms"}, "479 kbit")
    late = group({"model": "list", "times": ["4.07 s"]}, "1 Mbit")
    edgelark.run(CELL | {"duration": "4.1 s", "devices": {"busy": busy, "late": late}}, Asks())
    assert expected_s == [pytest.approx(0.136, rel=0.1)]


def test_a_full_cell_is_seen_as_full_between_its_uplink_slots():
    """1 Mbit takes over 67 ms, and each tick falls on a downlink slot."""
    seen = []

    class Watches(edgelark.Agent):
        tick_s = 0.05

        def on_task(self, task, view):
            return edgelark.Part("serving")

        def on_tick(self, view):
            seen.append((round(view.now_s, 2), view.stations[0].link.utilisation))

    once = {"arrivals": {"model": "list", "times": ["1 ms"]}, "size": "1 Mbit"}
    edgelark.run(CELL, Watches(), overrides={"devices.robot.tasks": once})
    assert (dict(seen)[0.05], dict(seen)[0.5]) == (1.0, 0.0)
