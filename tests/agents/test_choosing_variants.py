"""The planner and the environments, where tasks have variants, a quality and a price."""

import gymnasium
import numpy as np
import pytest

import edgelark

VARIANTS = {
    "rough": {"cycles": 2e8, "quality": 0.4},
    "fine": {"cycles": 4e8, "quality": 0.9},
    "slow": {"cycles": 9e9, "quality": 1.0},
}


def camera(objective, price=None, **keys):
    """Five tasks. Each 10⁸ cycles take the device 0.1 s and 0.1 J, and the server 0.02 s."""
    tasks = {"arrivals": {"model": "periodic", "period": "2 s"}, "deadline": "1 s"}
    device = {
        "cpu": {"frequency": "1 GHz", "capacitance": 1e-27},
        "tasks": tasks | {"variants": VARIANTS},
    }
    scenario = {"duration": "10 s", "objective": objective, "devices": {"d": device}}
    if price is not None:
        device["transmitter"] = {"power": 0}
        scenario["radio"] = {"model": "fixed", "rate": "1 Gbit/s"}
        scenario["stations"] = {"e": {"server": {"frequency": "5 GHz", "price": price}}}
    return scenario | keys


def planned(scenario, choices=("target", "variant", "drop")):
    return edgelark.run(scenario | {"choices": list(choices)}, "planner")


@pytest.mark.parametrize(
    ("weight", "variant", "each"), [(0.3, "rough", 0.2 + 0.3 * 0.6), (2, "fine", 0.4 + 2 * 0.1)]
)
def test_the_planner_weighs_quality_against_energy(weight, variant, each):
    result = planned(camera({"quality": weight}))
    assert set(result.tasks.variant) == {variant}
    assert result.summary["cost"] == pytest.approx(5 * each)


def test_the_planner_keeps_the_default_where_variants_are_no_choice():
    assert set(planned(camera({"quality": 2}), ["target"]).tasks.variant) == {"rough"}


@pytest.mark.parametrize(("price", "target"), [(1.9, "e-0"), (2.1, "local")])
def test_the_planner_pays_up_to_what_the_device_would_spend(price, target):
    # 10⁹ cycles take the device 1 J, which is worth 2 units of money.
    tasks = planned(camera({"quality": 2, "money": 0.5}, price)).tasks
    assert set(zip(tasks.target, tasks.variant, strict=True)) == {(target, "fine")}


@pytest.mark.parametrize(("weight", "status"), [(0.2, "dropped"), (0.6, "on_time")])
def test_the_planner_counts_the_quality_that_a_drop_loses(weight, status):
    # With free misses a drop costs w, against 0.2 + 0.6 w and 0.4 + 0.1 w.
    assert set(planned(camera({"quality": weight, "miss": 0})).tasks.status) == {status}


def test_both_parts_of_a_split_are_the_chosen_variant():
    scenario = camera({"energy": 0, "quality": 1}, 0)
    scenario["devices"]["d"]["tasks"]["deadline"] = "1.7 s"  # "slow" takes the server 1.8 s
    result = edgelark.run(scenario, "planner")
    assert set(result.tasks.variant) == {"slow"}
    assert result.summary["quality"]["mean"] == 1


def lateness(task):
    return task.latency_s or 0.7


def busy(**keys):
    scenario = camera({"quality": 2, "money": 0.5, "custom": lateness}, 1.5, warmup="1 s", **keys)
    scenario["devices"]["d"]["count"] = 3
    scenario["devices"]["d"]["tasks"]["arrivals"] = {"model": "poisson", "rate": "2 /s"}
    plain = {"count": 1, "tasks": {"arrivals": {"model": "poisson", "rate": "1 /s"}, "cycles": 1e8}}
    scenario["devices"]["plain"] = plain
    return scenario


def play(env, choose):
    (seen, _), total, ended = env.reset(seed=4), 0.0, False
    while not ended:
        assert seen in env.observation_space
        seen, reward, _, ended, info = env.step(choose(seen))
        total += reward
    return total, info["summary"]


def test_an_action_is_a_target_and_a_variant_whose_terms_are_seen():
    env = gymnasium.make("edgelark/Offload-v0", scenario=camera({"quality": 2, "money": 1}, 0.25))
    layout = env.unwrapped.layout
    assert env.action_space.n == 6
    seen = dict(zip(layout.features, env.reset(seed=1)[0], strict=True))
    assert seen["local.variant_1.quality"] == pytest.approx(2 * 0.9 - 1)
    assert seen["local.variant_2.quality"] == -1  # it would be late
    assert seen["local.variant_1.run_time"] == pytest.approx(2 * 0.4)
    assert seen["server_0.variant_1.money_share"] == pytest.approx(4 / 90)
    assert seen["server_0.variant_1.extra_cost"] == 0
    reward = env.step(layout.actions.index("server_0.variant_1"))[1]
    assert reward == pytest.approx(-(2 * 0.1 + 0.25 * 0.4))


def test_without_the_choice_an_action_is_a_target():
    env = gymnasium.make("edgelark/Offload-v0", scenario=busy(choices=["target"]))
    assert env.unwrapped.layout.actions == ["local", "server_0"]
    assert play(env, lambda _: env.action_space.sample())[1]["choices"] == ["target"]


@pytest.mark.parametrize("base", ["none", "planner"])
@pytest.mark.parametrize("actions", ["discrete", "grid", "continuous"])
def test_a_stored_policy_acts_as_in_the_environment_whose_rewards_add_up(actions, base, tmp_path):
    env = gymnasium.make("edgelark/Offload-v0", scenario=busy(), actions=actions, base=base)
    layout = env.unwrapped.layout
    weight = np.random.default_rng(2).normal(0, 0.1, (len(layout.features), len(layout.actions)))
    bias = np.array([-9.0 * ("variant_0" in name) for name in layout.actions])
    policy = edgelark.network_policy(env, [(weight, bias)], ["Identity"])
    total, summary = play(env, policy.agent().action)
    assert "variant" in summary["choices"]
    assert total == pytest.approx(-summary["cost"])
    run = edgelark.run(busy(), policy.save(tmp_path), seed=4)
    assert run.summary["fingerprint"] == summary["fingerprint"]


def test_each_step_is_settled_with_all_terms():
    env = gymnasium.make(
        "edgelark/Offload-v0", scenario=camera({"quality": 2, "money": 1, "custom": lateness}, 0.25)
    )
    env.reset(seed=1)
    (settled,) = env.step(3)[4]["settled"]
    assert settled.cost == pytest.approx(2 * 0.1 + 0.25 * 0.4 + 0.08)


def test_a_policy_that_chooses_variants_is_refused_where_they_are_no_choice():
    env = gymnasium.make("edgelark/Offload-v0", scenario=busy())
    layer = np.zeros((env.observation_space.shape[0], 6)), np.zeros(6)
    agent = edgelark.network_policy(env, [layer], ["Identity"]).agent()
    with pytest.raises(edgelark.InputError, match="it chooses variant"):
        edgelark.run(busy(choices=["target"]), agent)


@pytest.mark.parametrize("actions", ["discrete", "continuous"])
def test_devices_in_slots_choose_variants_and_pay_the_cost(actions):
    env = edgelark.parallel_env(busy(slot="100 ms"), env="offload", actions=actions)
    env.reset(seed=4)
    total = 0.0
    while env.agents:
        _, rewards, _, _, infos = env.step({a: env.action_space(a).sample() for a in env.agents})
        total += sum(rewards.values())
    assert "variant" in infos["d_0"]["summary"]["choices"]
    assert total == pytest.approx(-infos["d_0"]["summary"]["cost"])


def test_devices_in_turn_pay_for_their_own_variants():
    env = edgelark.aec_env(camera({"quality": 2}))
    env.reset(seed=1)
    env.step(1)
    assert env.rewards["d_0"] == pytest.approx(-(0.4 + 2 * 0.1))
