"""Gong's meter, linear policies, learners and study, on the kernel."""

import numpy as np
import pytest

import edgelark
from edgelark import InputError
from edgelark.agents.gong.acting import RandomStart
from edgelark.agents.gong.domains import SIZES
from edgelark.agents.gong.enac import EPISODE_SLOTS
from edgelark.agents.learning.learner import episode_seeds, make_learner
from edgelark.agents.policy import Policy
from edgelark.studies.plan import Plan

GROUPS = ("grid", "green", "mixed")
METER = "edgelark.agents.gong.meter:meter"


def sensors(count, duration, more=None, name="solar-sensors"):
    counts = {f"devices.{group}.count": count for group in GROUPS}
    return edgelark.load(name, counts | {"duration": duration} | (more or {}))


def clockwork(more=None):
    """In the dark, one sensor a group takes 40 kbit every fifth slot, and sends it in that slot."""
    changes = {"radio.fading": "none", "radio.shadowing": "0 dB"}
    for group in GROUPS:
        changes |= {
            f"devices.{group}.position": ["600 m", "500 m"],
            f"devices.{group}.tasks.size": "40 kbit",
            f"devices.{group}.tasks.arrivals": {"model": "periodic", "period": "100 ms"},
        }
    dark = {f"devices.{group}.harvester.irradiance": "0 W/m2" for group in GROUPS[1:]}
    return sensors(1, "1 s", changes | dark | (more or {}))


def policy_of(scales=None, **thetas):
    tensors = {}
    for domain, theta in thetas.items():
        tensors[f"{domain}.basis"] = np.array(theta, float)[:, None]
        tensors[f"{domain}.code"] = np.array([0.5])
        tensors[f"{domain}.mean"] = np.zeros(len(theta))
    settings = {"tick": "20 ms", "domains": list(thetas)} | ({"scales": scales} if scales else {})
    return Policy("gong", settings, tensors | {"shared": np.array([[2.0]])})


def trained(name, scenario, steps, **options):
    learner = make_learner(name, {"steps": steps, "episodes": 30} | options)
    learner.start(scenario, 1, episode_seeds(1, "test"))
    learner.learn(steps)
    return learner.policy()


def test_the_meter_gives_the_papers_cost():
    # At 100 m the loss is 90.5 dB and the noise -121.45 dBm: 40.95 dB at 10 dBm, or 2.449 Mbit/s.
    # A packet takes 1.6 mJ to process and 8.17 ms at 10 mW to send. Ages run 1, 2, 3, 4, 5.
    slot_j = (1.6e-3 + 8.17e-5) / 5
    found = edgelark.run(clockwork()).summary["custom"]
    assert found["paper_age_in_slots"] == pytest.approx(3)
    assert found["grid_grid_energy_j"] == pytest.approx(slot_j, rel=1e-4)
    assert found["mixed_battery_energy_j"] == pytest.approx(slot_j, rel=1e-4)
    paying = 0.5 * 3 + 0.5 * slot_j / 0.2e-3
    costs = [found[f"{name}_cost"] for name in (*GROUPS, "paper")]
    assert costs == pytest.approx([paying, paying, 1.5, (2 * paying + 1.5) / 3], rel=1e-4)


def test_a_window_forgets_the_past():
    # With zero weights nothing is sent, and age has reached its cap of 30 slots by the last window.
    silent = policy_of(**{domain: [0] * size for domain, size in SIZES.items()}).agent()
    scenario = clockwork({"processes": [{"model": METER, "window": "200 ms"}]})
    assert edgelark.run(scenario, silent).summary["custom"]["paper_age_in_slots"] == pytest.approx(
        30
    )


def test_weights_set_the_power_and_split_the_energy():
    # The charge is about a half: full power is asked for, and battery and grid as 1 to 3.
    policy = policy_of(grid=[0, 0], green=[0, 0, 3], mixed=[0, 0, 3, 0, 0, 0.2, 0, 0, 0.6])
    found = edgelark.run(clockwork(), policy.agent()).summary["custom"]
    assert found["green_age_in_slots"] == found["mixed_age_in_slots"] == pytest.approx(3)
    assert found["mixed_grid_energy_j"] == pytest.approx(3 * found["mixed_battery_energy_j"])
    assert found["grid_grid_energy_j"] == pytest.approx(1.6e-3 / 5)  # it only computes


def flow(name, period, size, to="station", **more):
    arrivals, result = {"model": "periodic", "period": period}, {"ratio": 0.5, "to": to}
    keys = {"name": name, "arrivals": arrivals, "size": size, "result": result}
    return keys | {"cycles_per_bit": 40} | more


def one_sensor(flows, duration, more=None):
    alone = {f"devices.{group}.count": 0 for group in GROUPS[1:]}
    return edgelark.load(
        clockwork(alone), {"devices.grid.tasks": flows, "duration": duration} | (more or {})
    )


@pytest.mark.parametrize(("scales", "power_w"), [(None, 4e-3), ("measured", 2e-3)])
def test_backlog_counts_in_mean_packets_or_without_scales_in_20_kbit(scales, power_w):
    # 40 kbit wait to be sent: one packet, or twice 20 kbit. Each unit asks for a fifth of 10 mW.
    scenario = one_sensor([flow("a", "100 ms", "80 kbit")], "1 s")
    simulation = edgelark.Simulation(scenario, policy_of(scales, grid=[0, 0.2]).agent())
    simulation.env.run(until=0.001)
    assert simulation.view.devices[0].power_w == pytest.approx(power_w)


def test_measured_scales_make_a_policy_act_alike_at_another_scale():
    # Packets and times are 50 times as large, so at equal powers each takes as many slots.
    found = []
    for k in (1, 50):
        meter = {"processes": [{"model": METER, "slot": f"{20 * k} ms"}]}
        scenario = one_sensor([flow("a", f"{100 * k} ms", f"{200 * k} kbit")], f"{2 * k} s", meter)
        agent = policy_of("measured", grid=[0.02, 0.01]).agent(tick=f"{20 * k} ms")
        custom = edgelark.run(scenario, agent).summary["custom"]
        found.append([custom["paper_age_in_slots"], custom["paper_grid_energy_j"] / k])
    assert found[1] == pytest.approx(found[0], rel=1e-6)


def test_several_flows_count_by_their_weights():
    # Each packet is sent within its slot, so the ages run from 1 to 5 and from 1 to 10 slots.
    flows = [flow("a", "100 ms", "20 kbit", age_weight=3), flow("b", "200 ms", "20 kbit")]
    flows.append(flow("log", "200 ms", "1 kbit", to="device", track_age=False))
    scenario = one_sensor(flows, "10 s", {"objective.energy": 0})
    agent = policy_of("measured", grid=[0, 10]).agent()
    found = edgelark.run(scenario, agent).summary["custom"]
    assert found["paper_age_in_slots"] == pytest.approx((3 * 3 + 5.5) / 4)
    assert found["paper_cost"] == pytest.approx(0.5 * (3 * 3 + 5.5))
    # Packets come every 125 ms on that weighting, and the log's results stay on the device.
    assert agent.features.units[0] == pytest.approx([0.25, 10e3, 1], rel=0.03)


def test_enac_learns_on_several_flows():
    flows = [flow(name, "100 ms", "20 kbit", max_age="600 ms") for name in "ab"]
    scenario = one_sensor(flows, "30 s", {"processes": [{"model": METER, "window": "6 s"}]})
    silent = policy_of("measured", grid=[0, 0])
    noisy, taught = (
        edgelark.run(scenario, silent.agent(learn=True, episodes=30, step=step)).summary["custom"]
        for step in (1e-9, 0.1)
    )
    assert 3 <= taught["grid_age_in_slots"] < noisy["grid_age_in_slots"] - 0.5


def test_the_meter_counts_iterations():
    scenario = clockwork({"processes": [{"model": METER, "window": "0.5 s", "batch": "0.1 s"}]})
    assert edgelark.run(scenario).summary["custom"]["iteration"] == 10


def test_policies_have_two_three_and_nine_parameters():
    agent = RandomStart(weights="positive")
    edgelark.run(sensors(1, "0.1 s"), agent)
    assert [len(agent.theta(row)) for row in range(3)] == [2, 3, 9]
    assert all((agent.theta(row) > 0).all() for row in range(3))


def test_enac_teaches_a_silent_device_to_send():
    silent = policy_of(grid=[0, 0])
    alone = {f"devices.{group}.count": 0 for group in GROUPS[1:]}
    changes = alone | {"duration": "30 s", "processes": [{"model": METER, "window": "6 s"}]}
    noisy, taught = (
        edgelark.run(clockwork(changes), silent.agent(learn=True, episodes=30, step=step)).summary
        for step in (1e-9, 0.1)
    )
    # Sending each packet in its own slot gives 3, the least.
    assert 3 <= taught["custom"]["grid_age_in_slots"] < noisy["custom"]["grid_age_in_slots"] - 0.5


@pytest.mark.parametrize("name", ["gong-transfer", "pg-ella"])
def test_a_saved_base_warm_starts_unseen_devices(name, tmp_path):
    folder = trained(name, sensors(2, "1 s"), 9000).save(tmp_path)
    unseen = sensors(8, "3 s")
    warm, cold = (edgelark.run(unseen, a).summary["custom"] for a in (folder, "random-linear"))
    assert warm["paper_cost"] < 0.7 * cold["paper_cost"]


@pytest.mark.parametrize(
    ("name", "green"), [("solar-sensors", False), ("solar-sensors-tight", True)]
)
def test_only_a_device_that_can_run_dry_learns_carefully(name, green):
    # A batch of 20 s at 10 mW takes 0.2 J. The batteries hold 10 J and 1 mJ.
    agent = RandomStart(learn=True)
    edgelark.run(sensors(1, "0.1 s", name=name), agent)
    assert agent.enac.careful == [False, green, False]


def test_training_depends_on_its_seeds_alone():
    first, second = (trained("gong-transfer", sensors(1, "1 s"), 1000).tensors for _ in range(2))
    assert all(np.array_equal(first[name], second[name]) for name in first)


def test_too_high_a_learning_rate_is_named():
    with pytest.raises(edgelark.RunError, match="diverged"):
        trained("gong-transfer", sensors(3, "1 s"), 9000, learning_rate=1e9)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: RandomStart(weights="big"), "normal, positive"),
        (lambda: RandomStart(nois=0.1), "noise"),
        (lambda: RandomStart(learn="maybe"), "true or false"),
        (lambda: RandomStart(episodes=2), "episodes"),
        (lambda: make_learner("gong-transfer", {"width": 2}), "at least codes"),
        (lambda: edgelark.run("minimal", "random-linear"), "ofdma"),
        (lambda: policy_of(grid=[1, 1]).agent(start="own"), "knowledge, mean"),
        (lambda: RandomStart(halving=0), "halving"),
        (lambda: policy_of("guessed", grid=[1, 1]).agent(), "damaged"),
        (lambda: policy_of(grid=[1, 1, 1]).agent(), "damaged"),
        (lambda: Policy("gong", {"tick": "20 ms", "domains": ["grid"]}, {}).agent(), "damaged"),
        (lambda: edgelark.run("solar-sensors", policy_of(grid=[1, 1]).agent()), "green or mixed"),
    ],
)
def test_what_cannot_work_is_refused(make, words):
    with pytest.raises(InputError, match=words):
        make()


def test_the_studys_curves_have_the_papers_thousand_iterations():
    parts = [part for part in Plan("gong-2024").parts if part.name.startswith("learning")]
    assert [part.design.scenario for part in parts] == ["solar-sensors", "solar-sensors-tight"]
    for cell in (cell for part in parts for cell in part.cells):
        options = cell.training.entry.use if cell.training else cell.scenario.agent.options
        batch_s = options["episodes"] * EPISODE_SLOTS * 0.02
        assert cell.scenario.duration / batch_s == pytest.approx(1000)


def test_the_study_runs_at_its_smallest(tmp_path):
    parts = ["against-constant", "learning-tight"]
    study = edgelark.study("gong-2024", tmp_path, parts=parts, quick=True, jobs=1, report=False)
    costs = study.summary.query("metric == 'custom.paper_cost'")
    assert set(costs.part) == set(parts)
    assert (costs["mean"] > 0).all()
