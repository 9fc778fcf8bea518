"""Yan 2023: rounds on the kernel, the selectors, and the learner."""

import math

import numpy as np
import pytest

import edgelark
from edgelark import InputError
from edgelark.agents.learning.learner import episode_seeds, make_learner
from edgelark.agents.policy import Policy
from edgelark.agents.yan import credibility, selection
from edgelark.agents.yan.learner import latest_advantages, log_probability_gradient
from edgelark.agents.yan.rivals import CredibleFirst, FastestFirst, FedAvg, FedProx
from edgelark.studies.plan import Plan

NODE = "devices.node."
# The model has 650 weights of 32 bits, and a step is 4 x 650 x 12 = 31,200 operations. So a step
# takes 0.1, 0.25 and 0.1 s, a download 0.1 s, and an upload 1, 1 and 4 s.
THREE = {
    NODE + "count": 3,
    NODE + "cpu.frequency": {"sequence": ["312 kHz", "124.8 kHz", "312 kHz"]},
    NODE + "cpu.capacitance": 0,
    NODE + "transmitter.rate": {"sequence": ["20.8 kbit/s", "20.8 kbit/s", "5.2 kbit/s"]},
    NODE + "attributes": {"flops_per_cycle": 1, "deadline": "2.2 s"},
    "radio.downlink_rate": "208 kbit/s",
    "backhaul": {"rate": "unlimited", "latency": "10 ms"},
    "stations.edge.count": 1,
    "stations.edge.server.frequency": "6.5 kHz",
    "cloud.frequency": "13 kHz",
}


def run(agent, changes=None, **options):
    return edgelark.run(
        edgelark.load("federated-learning", changes, agent=agent), agent=agent, **options
    )


def test_a_round_by_hand(tmp_path):
    agent = FedProx(rounds=1, per_round=3)
    result = run(agent, THREE, out=tmp_path, report=False)
    ends = result.tasks.set_index(["device", "flow"]).end_s.to_dict()
    assert ends == pytest.approx(
        {
            ("node-0", "train"): 0.11 + 0.9,
            ("node-0", "upload"): 2.01,
            ("node-1", "train"): 1.2,  # it stops in time to upload, after 1.09 / 0.25 steps
            ("node-1", "upload"): 2.2,
            ("node-2", "train"): 1.01,
            ("node-2", "upload"): 2.2,  # cut off
            ("edge-0", "merge"): 2.2 + 2 * 0.1,
            ("edge-0", "forward"): 2.4 + 0.01 + 0.05 + 0.01,  # to the cloud and back
        },
        abs=1e-5,
    )
    assert agent._steps == {0: 9, 1: 4, 2: 9}
    custom = result.summary["custom"]
    assert (custom["updates"], custom["rounds"]) == (2, 1)
    assert custom["elapsed_s"] == pytest.approx(2.47)
    assert custom["energy_j"] == pytest.approx(0.1 * (1 + 1 + 1.19))
    assert custom["energy_j"] == pytest.approx(result.summary["energy"]["device_j"])
    assert "edge-0 (forward)" in result.trace.why(7)


def test_fedavg_takes_only_finished_work():
    assert run(FedAvg(rounds=1, per_round=3), THREE).summary["custom"]["updates"] == 1


def test_a_round_ends_early_when_all_have_reported():
    result = run(FastestFirst(rounds=2, per_round=1), THREE)
    assert set(result.tasks.device) == {"node-0", "edge-0"}
    assert result.summary["custom"]["elapsed_s"] == pytest.approx(2 * (2.01 + 0.1 + 0.07))


def test_a_round_without_updates_leaves_the_model_alone():
    agent = FedProx(rounds=2)
    custom = run(agent, {NODE + "attributes.deadline": "1 ms"}).summary["custom"]
    assert (custom["rounds"], custom["updates"]) == (2, 0)
    assert not agent.server.history[-1].any()


def test_selectors_meet_the_same_population_with_half_of_it_late():
    first, second = FedProx(rounds=1, per_round=100), CredibleFirst(rounds=1)
    # The backhaul's 2 ms can cost a device on the edge of the deadline its only step.
    assert run(first).summary["custom"]["updates"] in (49, 50)
    assert run(second).summary["custom"]["updates"] == 10
    assert first.in_time.sum() == 50
    assert (first.population.rows == second.population.rows).all()
    assert (first.population.faults == second.population.faults).all()


def test_the_rule_leaves_out_devices_that_it_has_caught():
    agent = CredibleFirst(rounds=15)
    run(agent, {NODE + "attributes.fault": "sign-flipped"})
    picks = np.concatenate([agent.select(np.random.default_rng(seed)) for seed in range(10)])
    assert agent.in_time[picks].all()
    assert np.mean(agent.population.faults[picks] != "none") < 0.1  # 0.3 by chance


def test_the_cnn_learns():
    calm = {NODE + "attributes": {"split": "iid"}}
    assert run(FedProx(network="cnn", rounds=12), calm).summary["custom"]["accuracy"] > 0.7


def test_credibility_by_hand():
    updates = np.array([[1.0, 0], [0, 1], [-1, 0], [8, 0], [0.6, 0.8]])
    scores = credibility.scores(updates, np.array([5.0, 0]))
    assert scores == pytest.approx([1, 0, -1, 1 - 0.2 * math.log(4), 0.6])
    assert credibility.clipped(updates)[:, 0] == pytest.approx([1, 0, -1, 2, 0.6])
    record = credibility.Credibility(2)
    for score in (0.9, 0, 0, 1):
        record.observe(np.array([1]), np.array([score]))
    assert record.values == pytest.approx([0, 0.7 * 0.3 + 0.3])


def test_sampling_follows_plackett_and_luce():
    rng, logits = np.random.default_rng(1), np.log([0.5, 0.3, 0.2])
    draws = [selection.sample(logits, 2, rng).tolist() for _ in range(4000)]
    assert draws.count([0, 1]) / 4000 == pytest.approx(0.5 * 0.3 / 0.5, abs=0.022)  # 3 errors


def test_the_threshold_rule_never_chooses_nobody():
    logits = np.log([0.3, 0.1, 0.4, 0.2])
    assert selection.above(logits, 1).tolist() == [0, 2]
    assert selection.above(logits, 3).tolist() == [2]


@pytest.fixture
def learner():
    made = make_learner("yan-reinforce", {"rounds": 3})
    made.start(edgelark.load("federated-learning"), 1, episode_seeds(1, "test"))
    return made


def test_the_policy_gradient_matches_finite_differences(learner):
    features, chosen = np.random.default_rng(1).normal(size=(5, 4)), np.array([3, 0])
    tensors = learner.policy().tensors

    def log_probability(name, step):
        network = selection.policy_network(tensors | {name: tensors[name] + step})
        odds = np.exp(network(features)[:, 0])
        return math.log(odds[3] / odds.sum() * odds[0] / (odds.sum() - odds[3]))

    layers = learner.network.as_layers(log_probability_gradient(learner.network, features, chosen))
    (first, first_bias), (second, _) = layers  # a softmax ignores the last bias
    gradients = {"weight.0": first[0], "bias.0": first_bias[0, 0], "weight.1": second[0]}
    for name, gradient in gradients.items():
        step = 1e-7 * np.random.default_rng(2).normal(size=gradient.shape)
        change = log_probability(name, step) - log_probability(name, 0)
        assert np.sum(gradient * step) == pytest.approx(change, rel=1e-3)


def test_a_later_gain_is_credited_only_with_a_discount():
    # The two episodes differ only in their second round.
    log_losses = np.array([[2.0, 1, 1], [2, 1, 0]])
    assert latest_advantages(log_losses, 0) == pytest.approx([0, 1], abs=1e-4)
    assert latest_advantages(log_losses, 0.8) == pytest.approx([1, 1], abs=1e-4)


def test_reinforce_learns_to_prefer_devices_that_are_in_time(learner):
    learner.learn(450)
    agent = learner.policy().agent()
    run(agent)
    picks = [agent.select(np.random.default_rng(seed)) for seed in range(30)]
    assert agent.in_time[picks].mean() > 0.7  # 0.5 by chance


def test_a_saved_policy_runs_on_any_number_of_devices(learner, tmp_path):
    folder = str(learner.policy().save(tmp_path))
    for options in ({}, {"rule": "threshold"}):
        result = run({"model": folder} | options, {NODE + "count": 30})
        assert result.summary["custom"]["rounds"] == 3
    with pytest.raises(InputError, match="needs rule: threshold"):
        learner.policy().agent(threshold=2)


@pytest.mark.parametrize("damage", [{"weight.0": np.ones((3, 8))}, {"weight.1": np.ones((5, 1))}])
def test_a_damaged_policy_is_refused(learner, damage):
    policy = learner.policy()
    with pytest.raises(InputError, match="damaged"):
        Policy("yan", policy.settings, policy.tensors | damage).agent()


def test_training_needs_time_for_its_rounds(learner):
    learner.scenario = edgelark.load("federated-learning", {"duration": "0.1 s"})
    with pytest.raises(InputError, match="after 0 of 3 rounds"):
        learner.learn(1)


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"agent.dataset": "minst"}, "mnist"),
        ({"agent.dataset": "fashion-mnist"}, "folder is missing.*zalando"),
        ({"agent.folder": "data"}, "folder needs a dataset"),
        ({"agent.rounds": 0}, "rounds"),
        ({"agent.round": 3}, "no option"),
        ({"agent.pool": 3}, "fewer than 4 pixels"),
        ({"agent.per_round": 101}, "only 100 devices"),
        ({NODE + "count": 601}, "too few for 601 devices"),
        ({NODE + "attributes.fault": "stael"}, "stale"),
        ({NODE + "attributes.deadline": "soon"}, "50% late"),
        ({NODE + "attributes.split": {"sequence": ["iid", "shards"]}}, "the same on all"),
        ({NODE + "tasks.upload.late": "finish"}, "late: drop"),
        ({NODE + "tasks.upload.name": "send"}, "train and upload"),
    ],
)
def test_what_does_not_fit_is_refused(changes, problem):
    with pytest.raises(InputError, match=problem):
        edgelark.load("federated-learning", changes)


def test_the_study_trains_on_each_setting_that_it_judges():
    cells = [cell for part in Plan("yan-2023").parts for cell in part.cells if cell.training]
    assert all(cell.training.scenario.devices == cell.scenario.devices for cell in cells)
    sweep = {
        (cell.scenario.devices["node"].size, cell.training.options["per_round"])
        for cell in cells
        if "agent.per_round" in cell.variant
    }
    assert sweep == {(20, 2), (50, 5), (100, 10), (200, 20)}


def test_the_study_runs(tmp_path):
    study = edgelark.study("yan-2023", tmp_path, parts=["mixed"], quick=True, jobs=1, report=False)
    assert {"random and filter", "learned", "learned with threshold"} <= set(study.runs.agent)
    assert study.runs["custom.accuracy"].between(0, 1).all()


class Watched(selection.Selector):
    """Always takes the first device, and keeps what it saw."""

    def on_start(self, view):
        super().on_start(view)
        self.seen = []

    def select(self, rng):
        self.seen.append((self.resources, self.features()))
        return np.array([0])


# The first device computes at 0.1 W, so a step takes 0.01 J, an upload 0.1 J and a round 0.19 J.
ON_BATTERIES = THREE | {
    NODE + "cpu.capacitance": 0.1 / 312e3**3,
    NODE + "battery": {"capacity": {"sequence": ["0.335 J", "9 J", "9 J"]}},
}


def test_the_features_follow_a_battery_as_it_is_used_up():
    agent = Watched(rounds=4, per_round=1)
    result = run(agent, ON_BATTERIES)
    resources, features = zip(*agent.seen, strict=True)
    # 0.145 J pay for four steps and the upload. The last 0.005 J go in the third round.
    assert [each.flops[0] for each in resources] == pytest.approx([312e3, 312e3 * 4 / 9, 0, 0])
    assert [each.rate_bps[0] for each in resources] == pytest.approx([20_800] * 3 + [0])
    uploads = result.tasks.query("flow == 'upload'")
    assert uploads.status.tolist()[:2] == ["on_time", "on_time"]
    assert uploads.end_s.iloc[1] == pytest.approx(2.18 + 0.11 + 0.4 + 1)
    # Two equal values and a lower one are √½, √½ and −√2; two that differ are 1 and −1.
    assert features[0][:, 0] == pytest.approx([0.5**0.5, -(2**0.5), 0.5**0.5])
    assert features[3][:, :2] == pytest.approx(np.array([[-3, -3], [-1, 1], [1, -1]]))


def test_the_rate_is_read_anew_in_each_round():
    # At 1 km the SNR is 0.1 W × 1e-6 / 1e-7 W = 1, and at 500 m it is 4.
    radio = {"model": "ofdma", "subcarriers": "unlimited", "subcarrier_bandwidth": "100 kHz"}
    radio |= {"noise": "1e-7 W", "downlink_rate": "208 kbit/s"}
    radio["path_loss"] = {"reference_loss": "0 dB", "reference_distance": "1 m", "exponent": 2}
    changes = {key: value for key, value in THREE.items() if "rate" not in key} | {
        "radio": radio,
        "stations.edge.position": ["0 m", "0 m"],
        NODE + "transmitter": {"power": "100 mW"},
        NODE + "position": ["1 km", "0 m"],
        NODE + "mobility": {"model": "steered", "max_speed": "1000 m/s"},
    }

    class Approaching(Watched):
        def on_tick(self, view):
            return [*super().on_tick(view), edgelark.Move("node-1", (500, 0))]

    agent = Approaching(rounds=2, per_round=1)
    run(agent, changes)
    assert [now.rate_bps[1] for now, _ in agent.seen] == pytest.approx([1e5, 1e5 * math.log2(5)])
    assert agent.seen[1][1][1, 1] == pytest.approx(2**0.5)


def test_the_rivals_see_the_same_resources():
    # The first device is the fastest until its battery pays for no step.
    trains = run(FastestFirst(rounds=3, per_round=1), ON_BATTERIES).tasks.query("flow == 'train'")
    assert trains.device.tolist() == ["node-0", "node-0", "node-1"]
    # An empty device goes off when it is first asked to work.
    empty = ON_BATTERIES | {NODE + "battery.initial": {"sequence": [0, 1, 1]}}
    trains = run(FedProx(rounds=8, per_round=2), empty).tasks.query("flow == 'train'")
    assert (trains.device == "node-0").sum() == 1


def test_a_station_that_is_down_takes_its_devices_rates_away():
    agent = Watched(rounds=3, per_round=1)
    run(agent, THREE | {"stations.edge.outages": {"start": "0 s", "duration": "1 s"}})
    assert [now.rate_bps[0] for now, _ in agent.seen] == [0, 20_800, 20_800]


def test_rounds_go_on_when_devices_hand_over_within_one():
    outages = {"stations.edge.outages": {"mean_up": "5 s", "mean_down": "2 s"}, "duration": "20 s"}
    summary = run(FedProx(rounds=4), outages).summary
    assert summary["handovers"] > 0
    assert summary["custom"]["rounds"] == 4
