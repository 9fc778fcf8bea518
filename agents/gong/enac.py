"""Episodic natural actor-critic (Peters and Schaal, 2008), for many devices in one long run."""

from __future__ import annotations

import numpy as np

from edgelark.agents.gong.domains import Array

EPISODE_SLOTS = 10
_RIDGE = 0.1  # of the mean curvature; without it, the weight of a nearly empty battery runs away
_HALVING_UPDATES = 10


def natural_gradient(scores: Array, baselines: Array, returns: Array) -> Array:
    """Return w of the least-squares fit: return = score · w + baseline · v + a constant.

    A row is an episode, and its score the sum of ∇ log π. Baselines must not depend on its actions.
    """
    design = np.column_stack((scores, baselines))
    design = design - design.mean(axis=0)
    gram, size = design.T @ design, scores.shape[1]
    gram[range(size), range(size)] += _RIDGE * np.trace(gram[:size, :size]) / size
    fit: Array = np.linalg.lstsq(gram, design.T @ returns, rcond=None)[0]
    return fit[:size]


def curvature(moments: Array, actions: int) -> Array:
    """Return Γ: the Fisher matrix, scaled to a mean eigenvalue of 1, plus 0.01 I.

    `moments` is the mean of φ φᵀ. Unlike an estimated Hessian, Γ is always positive definite.
    """
    fisher = np.kron(np.eye(actions), moments)
    return fisher / (np.trace(fisher) / len(fisher) or 1.0) + 0.01 * np.eye(len(fisher))


class Enac:
    """Explores, collects a batch of episodes from each device, and improves `weights` in place."""

    def __init__(
        self,
        weights: Array,
        shapes: list[tuple[int, int]],
        rng: np.random.Generator,
        noise: float,
        step: float,
        episodes: int,
    ) -> None:
        self.weights, self.shapes, self.rng = weights, shapes, rng
        self.noise, self.step = noise, step
        self.updates = self.episode = 0
        self.curvatures = [np.eye(rows * columns) for rows, columns in shapes]
        batch = (episodes, len(shapes))
        self.scores = np.zeros((*batch, 3, 3))
        self.starts = np.zeros((*batch, 3))
        self.luck = np.zeros((*batch, 2))
        self.costs = np.zeros(batch)
        self.moments = np.zeros((len(shapes), 3, 3))
        self.decisions = np.zeros(len(shapes))

    def explore(self, rows: list[int], state: Array) -> Array:
        """Return the noise to add to the actions of some devices."""
        draws = self.rng.standard_normal((len(rows), 3))
        self.scores[self.episode, rows] += draws[:, :, None] * state[:, None, :] / self.noise
        self.moments[rows] += state[:, :, None] * state[:, None, :]
        self.decisions[rows] += 1
        return self.noise * draws

    def end_episode(self, start: Array, luck: Array, costs: Array) -> None:
        """Take each device's first state, figures of its arrivals, and cost."""
        at = self.episode
        self.starts[at], self.luck[at], self.costs[at] = start, luck, costs
        self.episode = (at + 1) % len(self.costs)
        if self.episode == 0:
            for device in np.flatnonzero(self.decisions):
                self._improve(int(device))
            self.updates += 1
            self.scores[:] = self.moments[:] = self.decisions[:] = 0

    def _improve(self, device: int) -> None:
        actions, inputs = self.shapes[device]
        # An episode's last actions pay off in the next one, so its return runs on through that.
        returns = self.costs[:-1, device] + self.costs[1:, device]
        luck = self.luck[:, device]
        baselines = np.column_stack((self.starts[:-1, device], luck[:-1], luck[1:]))
        scores = self.scores[:-1, device, :actions, :inputs].reshape(len(returns), -1)
        gradient = natural_gradient(scores, baselines, returns).reshape(actions, inputs)
        lengths = np.linalg.norm(gradient, axis=1).clip(1e-12)  # so each action gets a whole step
        step = self.step / (1 + self.updates / _HALVING_UPDATES)
        self.weights[device, :actions, :inputs] -= step * gradient / lengths[:, None]
        moments = self.moments[device, :inputs, :inputs] / self.decisions[device]
        self.curvatures[device] = curvature(moments, actions)
