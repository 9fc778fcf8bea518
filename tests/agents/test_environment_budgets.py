"""The built-in actions keep to budgets, and policies see the debts."""

import gymnasium
import numpy as np
import pytest

import edgelark
from edgelark.agents.learning.debt_penalty import DebtPenalty


def scenario(budget, tasks, **keys):
    """A task takes 0.1 J on the device, or 1 mJ and 0.1 of money at the server."""
    device = {
        "budget": budget,
        "cpu": {"frequency": "1 GHz", "capacitance": 1e-27},
        "transmitter": {"power": "10 mW"},
        "tasks": {"size": "100 kbit", "cycles": 1e8} | tasks,
    }
    return {
        "duration": "100 s",
        "radio": {"model": "fixed", "rate": "1 Mbit/s"},
        "stations": {"e": {"server": {"frequency": "10 GHz", "price": 1}}},
        "devices": {"d": device},
    } | keys


STEADY = {"arrivals": {"model": "periodic", "period": "250 ms"}}


def always(env, action):
    env.reset(seed=1)
    total, ended = 0.0, False
    while not ended:
        _, reward, _, ended, info = env.step(action)
        total += reward
    assert total == pytest.approx(-info["summary"]["cost"])
    return info["summary"]


@pytest.mark.parametrize(("actions", "local"), [("discrete", 0), ("continuous", [1, -1, 1])])
def test_a_policy_that_always_computes_spends_its_power_and_2_percent(actions, local):
    given = scenario({"power": "100 mW"}, STEADY)
    env = gymnasium.make("edgelark/Offload-v0", scenario=given, actions=actions)
    assert always(env, local)["energy"]["device_j"] == pytest.approx(10.2, abs=0.1)


def test_a_stored_policy_keeps_to_a_budget_of_money_as_in_the_environment():
    given = scenario({"money": "0.1 /s"}, STEADY)
    env = gymnasium.make("edgelark/Offload-v0", scenario=given)
    summary = always(env, 1)
    assert summary["money"] == pytest.approx(10.2, abs=0.1)
    layer = np.zeros((env.observation_space.shape[0], 2)), np.array([0.0, 1.0])
    agent = edgelark.network_policy(env, [layer], ["Identity"]).agent()
    assert edgelark.run(given, agent, seed=1).summary["fingerprint"] == summary["fingerprint"]


def test_a_debt_is_seen_against_its_limit():
    env = gymnasium.make("edgelark/Offload-v0", scenario=scenario({"power": "100 mW"}, STEADY))
    env.reset(seed=1)
    seen = dict(zip(env.unwrapped.layout.features, env.step(0)[0], strict=True))
    share = (0.1 - 0.025) / 0.2  # after one task and 250 ms
    assert seen["power_debt"] == pytest.approx(2 * share / (1 + share))
    assert "money_debt" not in seen


@pytest.mark.parametrize(("name", "action"), [("Sample-v0", 0), ("Control-v0", [1, 1])])
def test_a_device_stops_sampling_at_its_limit(name, action):
    given = scenario({"power": "2 mW"}, {"arrivals": "on_demand"}, objective={"age": 1})
    env = gymnasium.make(f"edgelark/{name}", scenario=given, placement="offload")
    assert always(env, action)["energy"]["device_j"] == pytest.approx(0.204, abs=0.0011)


def test_a_learners_penalty_grows_while_debts_are_high_and_fades_while_they_are_low():
    penalty = DebtPenalty()
    assert penalty.charge(0.5, 3.0) == pytest.approx(0.5)
    assert [penalty.charge(1.0, 3.0) for _ in range(10_000)][-1] == pytest.approx(np.e)
    assert {penalty.charge(0.0, 3.0) for _ in range(20_000)} == {0}
    assert penalty.charge(0.5, 3.0) == pytest.approx(0.5 / np.e)
