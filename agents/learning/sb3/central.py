"""Networks whose critic sees a whole row of inputs, and whose actor only the start of it.

A row is an agent's own observation, and then what only the critic may know.
"""

from __future__ import annotations

from typing import Any

from stable_baselines3.common.policies import ActorCriticPolicy, ContinuousCritic
from stable_baselines3.common.preprocessing import get_action_dim
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, create_mlp
from stable_baselines3.td3.policies import Actor, TD3Policy
from torch import Tensor, nn

_SLOPE_GAIN = 0.3  # makes slopes learn more slowly than bends, which keeps their noise low


class _Own(BaseFeaturesExtractor):
    def forward(self, rows: Tensor) -> Tensor:
        return rows[:, : self.features_dim]


def _zero(layer: nn.Module) -> None:
    """Levels of 0 are the scenario's own settings."""
    for values in layer.parameters():
        nn.init.zeros_(values)


class CentralValue(ActorCriticPolicy):
    def __init__(self, *arguments: Any, own: int, **options: Any) -> None:
        self.own = own
        super().__init__(*arguments, **options)
        _zero(self.action_net)

    def _build_mlp_extractor(self) -> None:
        super()._build_mlp_extractor()
        widths: Any = self.net_arch
        layers = create_mlp(self.own, 0, widths, self.activation_fn)
        self.mlp_extractor.policy_net = nn.Sequential(
            _Own(self.observation_space, self.own), *layers
        )
        self.mlp_extractor.latent_dim_pi = [self.own, *widths][-1]

    def actor_layers(self) -> list[nn.Module]:
        return [*self.mlp_extractor.policy_net, self.action_net][1:]


class _Worth(nn.Module):
    """Q: a network of all inputs, plus a parabola in each of the agent's own levels.

    The parabolas' coefficients are linear in its observation. One agent moves the reward so little
    that the network alone takes many times the steps to find which way.
    """

    def __init__(self, whole: nn.Module, own: int, levels: int) -> None:
        super().__init__()
        self.whole, self.own, self.levels = whole, own, levels
        self.coefficients = nn.Linear(own, 2 * levels)
        _zero(self.coefficients)

    def forward(self, rows: Tensor) -> Tensor:
        action = rows[:, -self.levels :]
        slope, bend = self.coefficients(rows[:, : self.own]).chunk(2, 1)
        parabolas = _SLOPE_GAIN * slope * action - (1 + bend).abs() * action**2
        worth: Tensor = self.whole(rows) + parabolas.sum(1, keepdim=True)
        return worth


class CentralQ(TD3Policy):
    def __init__(self, *arguments: Any, own: int, **options: Any) -> None:
        self.own = own
        super().__init__(*arguments, **options)

    def make_actor(self, features_extractor: BaseFeaturesExtractor | None = None) -> Actor:
        actor = super().make_actor(_Own(self.observation_space, self.own))
        _zero(actor.mu[-2])
        return actor

    def make_critic(
        self, features_extractor: BaseFeaturesExtractor | None = None
    ) -> ContinuousCritic:
        critic = super().make_critic(features_extractor)
        critic.qf0 = _Worth(critic.q_networks[0], self.own, get_action_dim(self.action_space))
        critic.q_networks = [critic.qf0]
        return critic

    def actor_layers(self) -> list[nn.Module]:
        return [*self.actor.mu]
