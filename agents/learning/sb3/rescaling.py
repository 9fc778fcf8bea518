"""Keeps the returns of PPO and A2C near 0 ± 1 as costs fall, as PopArt does.

A good policy may cost a hundredth of the first one. On a fixed scale, the critic would either
fail to reach the early returns, or be blind to the late ones.
"""

from __future__ import annotations

from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback

_FOLLOWING = 0.3  # how far the units move towards those of each rollout
_LEAST_SPREAD = 0.1  # of the present unit, for a rollout whose returns are all alike
_LEAST_UNIT = 1e-6  # of the first one, since it would shrink without end while costs stay alike


class Rescale(BaseCallback):
    """Changes the unit and the zero of rewards after each rollout, and the critic's with them."""

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        model: Any = self.model
        buffer, critic = model.rollout_buffer, model.policy.value_net
        zero = _FOLLOWING * float(buffer.returns.mean())
        unit = max(float(buffer.returns.std()), _LEAST_SPREAD) ** _FOLLOWING
        unit = max(unit, _LEAST_UNIT * model.env.spread / model.env.scale)
        reward_zero = zero * (1 - model.gamma)
        carried = getattr(buffer, "carried", {})
        for values in (buffer.returns, buffer.values, carried.get("values")):
            if values is not None:
                values[:] = (values - zero) / unit
        if carried:
            carried["rewards"][:] = (carried["rewards"] - reward_zero) / unit
        buffer.advantages /= unit
        with torch.no_grad():
            critic.bias.sub_(zero).div_(unit)
            critic.weight.div_(unit)
        model.env.rescale(reward_zero, unit)
