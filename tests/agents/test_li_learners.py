import math
from dataclasses import replace

import numpy as np
import pytest

import edgelark
from edgelark import InputError
from edgelark.agents.catalogue import LEARNERS
from edgelark.agents.learning.learner import episode_seeds, make_learner
from edgelark.agents.learning.replay import Replay
from edgelark.agents.li.learner import Explorer
from edgelark.agents.li.optimum import OptimalSplit
from edgelark.agents.policy import Policy
from edgelark.simcore.stepper import Stepper
from edgelark.studies.plan import Plan

SHORT = {"devices.machine.tasks.arrivals.total": "300 kbit"}
ONE_TASK = {
    "devices.machine.tasks.size": "80 kbit",
    "devices.machine.tasks.arrivals.total": "80 kbit",
}
SHARED_RADIO = {
    "radio": {"model": "shared", "rate": "50 Mbit/s"},
    "devices.machine.transmitter": {"power": "1 W"},
    "devices.machine.tasks.arrivals": {"model": "poisson", "rate": "3 /s"},
    "duration": "2 s",
}


def factory(changes=SHORT):
    return edgelark.load("factory-offloading", changes)


def trained(name, scenario=None, seed=1, **options):
    learner = make_learner(name, {"steps": 20} | options)
    learner.start(scenario or factory(), seed, episode_seeds(seed, "test"))
    learner.learn(learner.steps)
    return learner


def figures(scenario, agent):
    summary = Stepper(scenario, agent).summary()
    return summary["energy"]["device_j"], summary["deadline_miss_rate"]


class Twin:
    """One device's network again, in torch, as it is before an update."""

    def __init__(self, torch, stack, device):
        self.torch, self.stack, self.device = torch, stack, device
        self.layers = [
            [torch.tensor(array[device].copy(), requires_grad=True) for array in layer]
            for layer in stack.layers
        ]
        self.parameters = [tensor for layer in self.layers for tensor in layer]

    def __call__(self, *inputs):
        x = self.torch.cat(inputs, 1)
        for index, (weight, bias) in enumerate(self.layers):
            x = (x.relu() if index else x) @ weight + bias
        return x

    def assert_gradient_of(self, loss):
        wanted = self.torch.autograd.grad(loss, self.parameters, retain_graph=True)
        wanted = np.concatenate([each.numpy().ravel() for each in wanted])
        scale = float(abs(wanted).max())
        assert scale > 0
        assert self.stack.last_gradient[self.device] == pytest.approx(wanted, abs=1e-4 * scale)


def one_update(name, *stacks, **options):
    """Return the third device's batch and twins, after the learner has learnt from that batch."""
    torch = pytest.importorskip("torch")
    options |= {"net_arch": [8, 6], "actor_rate": 0.01, "critic_rate": 0.01, "noise_decay": 1}
    learner = trained(name, gamma=0.9, noise=0.2, **options)
    batch = learner.scaled(learner.replay.sample(32, learner.rng))
    twins = [Twin(torch, stack(learner), 2) for stack in stacks]
    learner.update(batch)
    return type(batch)(*(torch.tensor(field[2]) for field in batch)), *twins


@pytest.mark.parametrize("leave_bounds", [False, True])
def test_ddpg_gradients_agree_with_autograd(leave_bounds):
    batch, actor, critic, old_actor, old_critic = one_update(
        "li-ddpg",
        lambda learner: learner.actor,
        lambda learner: learner.critic,
        lambda learner: learner.actor.target,
        lambda learner: learner.critic.target,
        leave_bounds=leave_bounds,
    )
    raw = actor(batch.state)
    action = raw.tanh()
    if leave_bounds:  # where the critic wants an action nearer to 0, the tanh has a slope of 1
        (rise,) = actor.torch.autograd.grad(critic(batch.state, action).sum(), action)
        inward = rise * action < 0
        assert 0 < inward.sum() < inward.numel()
        action = (raw + (action - raw).detach()).where(inward, action)
    actor.assert_gradient_of(-critic(batch.state, action).mean())
    after = old_critic(batch.next_state, old_actor(batch.next_state).tanh())
    error = critic(batch.state, batch.action) - batch.reward - 0.9 * batch.goes_on * after
    critic.assert_gradient_of((error**2).mean() / 2)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("li-dqn", lambda y: y),
        ("li-dueling-dqn", lambda y: y[:, :1] + y[:, 1:] - y[:, 1:].mean(1, keepdim=True)),
    ],
)
def test_dqn_gradients_agree_with_autograd(name, values):
    batch, q, old = one_update(name, lambda learner: learner.q, lambda learner: learner.q.target)
    wanted = batch.reward + 0.9 * batch.goes_on * values(old(batch.next_state)).amax(1, True)
    error = values(q(batch.state)).gather(1, batch.action.long()) - wanted
    q.assert_gradient_of((error**2).mean() / 2)


def test_actor_critic_gradients_agree_with_autograd():
    batch, actor, critic = one_update(
        "li-actor-critic", lambda learner: learner.actor, lambda learner: learner.critic
    )
    wanted = batch.reward + 0.9 * batch.goes_on * critic(batch.next_state).detach()
    advantage = wanted - critic(batch.state)
    critic.assert_gradient_of((advantage**2).mean() / 2)
    normal = actor.torch.distributions.Normal(actor(batch.state).tanh(), 0.2)
    log_chance = normal.log_prob(batch.action).sum(1, keepdim=True)
    actor.assert_gradient_of(-(advantage.detach() * log_chance).mean())


def test_adam_and_the_target_agree_with_torch():
    torch = pytest.importorskip("torch")
    stack = trained("li-ddpg").network(3, 2, 0.01)
    twin, start = Twin(torch, stack, 1), stack.values.copy()
    adam = torch.optim.Adam(twin.parameters, 0.01)
    for x in np.random.default_rng(1).normal(size=(5, 4, 16, 3)).astype(np.float32):
        stack.descend(stack(x) - 1)
        adam.zero_grad()
        ((twin(torch.tensor(x[1])) - 1) ** 2 / 2).sum().backward()
        adam.step()
    wanted = torch.cat([each.detach().ravel() for each in twin.parameters]).numpy()
    assert stack.values[1] == pytest.approx(wanted, abs=1e-4)
    stack.update_target(0.25)
    assert stack.target.values == pytest.approx(0.25 * stack.values + 0.75 * start, abs=1e-6)


def test_federation_averages_actors_and_critics_at_its_period():
    # The first 5 steps are the warm-up, so there are 15 updates.
    alone, federated = trained("li-ddpg"), trained("if-ddpg", period=15)
    assert federated.updates == 15
    for name in "actor", "critic":
        own, shared = getattr(alone, name).values, getattr(federated, name).values
        assert own.std(axis=0).max() > 1e-4
        assert shared == pytest.approx(np.tile(own.mean(axis=0), (4, 1)), abs=1e-6)
    assert (trained("if-ddpg", period=16).actor.values == alone.actor.values).all()


def test_a_device_replays_only_its_own_latest_experience():
    replay = Replay(devices=2, capacity=3, inputs=1, actions=1)
    for device, reward in [(0, 1), (0, 2), (0, 3), (0, 4), (1, 9)]:
        replay.add(device, [0, 0, reward, 0, 1])
    rewards = replay.sample(50, np.random.default_rng(1)).reward
    assert [set(each.ravel()) for each in rewards] == [{2, 3, 4}, {9}]
    assert replay.recent(1).reward.ravel().tolist() == [3, 9]


@pytest.mark.parametrize(
    ("deadline", "options", "reward"),
    [
        ("100 ms", {"log_reward": False, "miss_penalty": 0}, -0.08),
        ("100 ms", {"log_reward": False}, -5.58),
        ("100 ms", {}, -5.5),
        ("200 ms", {}, math.log(4)),
    ],
)
def test_the_reward(deadline, options, reward):
    # 8e7 cycles at 100 MHz take 0.8 mJ, a quarter of that at 200 MHz, and 0.2 s. A whole deadline
    # late costs 11 times the penalty.
    learner = make_learner("if-ddpg", {"enforce_deadline": False} | options)
    world = factory(ONE_TASK | {"devices.machine.tasks.deadline": deadline})
    learner.start(world, 1, episode_seeds(1, "test"))
    learner.random_action = lambda action: -np.ones_like(action)
    learner.learn(1)
    batch = learner.replay.recent(0)
    assert batch.reward.ravel() == pytest.approx([reward] * 4)
    assert not batch.goes_on.any()
    assert learner.notes() == {"episode_reward": pytest.approx(4 * reward)}


def fixed(layout, output):
    """Return the agent of a stored policy whose network always gives this output."""
    tensors = {"weight.0": np.zeros((1, 9, len(output))), "bias.0": np.array([[output]], float)}
    layout = {"servers": 2, "cores": 4, "ofdma": True} | layout
    return Policy("li", {"layout": layout, "activations": ["Identity"]}, tensors).agent()


@pytest.mark.parametrize(
    ("name", "output", "kept", "compute_j"),
    [
        # Clocks of 100, 100, 150 and 200 MHz do 5.5e7 of the 8e7 cycles in 0.1 s.
        ("full", [-1, -1, 0, 1] + [-1] * 6, 5.5 / 8, 1e-4 * (1 + 1 + 1.5**3 + 2**3)),
        ("grid", [1] + [0] * 104, 0.5, 4e-4),
    ],
)
def test_what_the_clocks_cannot_finish_goes_to_the_nearest_server(name, output, kept, compute_j):
    places = {
        "devices.machine.count": 1,
        "devices.machine.position": ["0 m", "0 m"],
        "stations": {
            label: {"position": [x, "0 m"], "server": {"frequency": "unlimited"}}
            for label, x in [("far", "50 m"), ("near", "10 m")]
        },
    }
    world = factory(ONE_TASK | places)
    send_j = (1 - kept) * 80e3 / (1e6 * math.log2(1 + 1e6))  # 1 W, and an SNR of 60 dB at 10 m
    enforced = fixed({"name": name, "enforce_deadline": True}, output)
    assert figures(world, enforced) == (pytest.approx(compute_j + send_j, rel=1e-5), 0)
    # A policy that was stored without the key keeps all of the task, and is late.
    assert figures(world, fixed({"name": name}, output)) == (pytest.approx(compute_j / kept), 1)


@pytest.mark.parametrize("name", ["if-ddpg", "li-dqn"])
@pytest.mark.parametrize(
    "changes", [{}, {"devices.machine.tasks.result": {"size": "20 kbit", "to": "station"}}]
)
def test_no_action_misses_the_deadline_in_the_factory(name, changes):
    learner = make_learner(name, {})
    learner.start(factory(changes), 1, episode_seeds(1, "test"))
    agent = Explorer(learner.policy(), learner.random_action)
    assert figures(learner.scenario, agent)[1] == 0


def test_noise_and_rates_decay_and_a_step_may_have_several_updates():
    # Episodes have 5 steps. The first is the warm-up, and the last begins 3/4 of the way.
    learner = trained("li-ddpg", updates=4, noise=0.4, noise_decay=0.5, critic_rate=0.01)
    assert (learner.updates, learner.noise) == (60, pytest.approx(0.2))
    assert learner.critic.optimiser.rate == pytest.approx(0.01 * (1 - 0.9 * 3 / 4))


@pytest.mark.parametrize(("name", "most"), [("split-ddpg", 1.01), ("if-ddpg", 1.1)])
def test_a_short_training_comes_near_the_optimum(name, most):
    # Computing everything on the device, at the slowest clock that is on time, gives 1.13.
    policy = trained(name, factory({}), steps=1500).policy()
    unseen = [factory({"seed": seed}) for seed in range(1, 5)]
    energy_j, misses = np.sum([figures(world, policy.agent()) for world in unseen], axis=0)
    assert 1 <= energy_j / sum(figures(world, OptimalSplit())[0] for world in unseen) < most
    assert misses == 0


@pytest.mark.parametrize("name", [name for name, at in LEARNERS.items() if at.startswith("li.")])
def test_a_policy_follows_its_seed_and_serves_more_devices_on_another_radio(name, tmp_path):
    first, again, other = (trained(name, factory(SHARED_RADIO), s).policy() for s in (1, 1, 2))
    assert (first.tensors["weight.0"] == again.tensors["weight.0"]).all()
    assert (first.tensors["weight.0"] != other.tensors["weight.0"]).any()
    more = factory(SHARED_RADIO | {"devices.machine.count": 7})
    from_folder = edgelark.run(more, agent=str(first.save(tmp_path))).summary
    assert from_folder["energy"]["device_j"] == figures(more, first.agent())[0] > 0


def test_a_policy_that_does_not_fit_says_what_differs(tmp_path):
    policy = trained("li-dqn").policy()
    with pytest.raises(InputError, match="servers: 2, not 3"):
        policy.agent().check(factory({"stations.edge.count": 3}))
    layout = policy.settings["layout"] | {"servers": 3}
    replace(policy, settings=policy.settings | {"layout": layout}).save(tmp_path)
    with pytest.raises(InputError, match="damaged"):
        Policy.load(tmp_path).agent()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"period": 0}, "period"),
        ({"gamma": 2}, "gamma"),
        ({"net_arch": 64}, "list of layer widths"),
        ({"noise_decay": 0}, "noise_decay"),
        ({"enforce_deadline": "no"}, "true or false"),
        ({"actor_rat": 1}, "actor_rate"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        make_learner("if-ddpg", options)


def test_the_better_posed_learner_cannot_be_let_off_the_deadline():
    with pytest.raises(InputError, match="always on time"):
        make_learner("split-ddpg", {"enforce_deadline": False}).check(factory())


@pytest.mark.usefixtures("no_lone_worker")
def test_the_quick_study(tmp_path):
    runs = edgelark.study("li-2023", tmp_path, quick=True, jobs=1, report=False).runs
    sweeps = {"rates", "servers", "devices", "cores"}
    assert set(runs.part) == {"convergence", "search", "placements", "scarce", *sweeps}
    search = runs[runs.part == "search"]
    on_time = search[search.deadline_miss_rate == 0]
    thriftiest = on_time.loc[on_time.groupby("seed")["energy.device_j"].idxmin()]
    assert set(thriftiest.agent) == {"optimal-split"}


def test_the_sweeps_train_the_papers_five_methods_alike():
    for part in Plan("li-2023").parts:
        if part.name not in ("servers", "devices"):
            continue
        cells = [cell for cell in part.cells if cell.training]
        methods = {cell.training.entry.train for cell in cells}
        assert methods == {"if-ddpg", "li-ddpg", "li-dqn", "li-dueling-dqn", "li-actor-critic"}
        assert len(cells) == 5 * 3
        for cell in cells:
            assert (cell.training.options, len(cell.training.seeds)) == ({"steps": 1500}, 8)
            assert cell.training.scenario.devices == cell.scenario.devices
            assert cell.training.scenario.stations == cell.scenario.stations
