"""Episodic natural actor-critic (Peters and Schaal, 2008), for many devices in one long run."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from edgelark.simcore.api import Floats

EPISODE_SLOTS = 10
_RIDGE = 0.1  # of the mean curvature; without it, the weight of a nearly empty battery runs away
_VALUE_RIDGE = 1e-3  # for each episode; a feature may never vary, like the charge without a battery
_DISCOUNT = 0.98  # for each episode: a horizon of 500 slots, far beyond the time to drain a battery
_LEAST_CURVATURE = 0.01  # of the mean; it keeps Γ invertible where a feature never varies


def natural_gradient(scores: Floats, luck: Floats, states: Floats, costs: Floats) -> Floats:
    """Return w in: cost + γ V(next state) = score · w + luck · u + V(state) + a constant.

    A row is an episode, and its score the sum of ∇ log π; `luck` must not depend on its actions.
    `states` has one more row, and V is linear in it. The next state does depend on the actions, so
    the fit is by least-squares temporal differences, with the first state as the instrument.
    """
    luck = luck / np.abs(luck).max(axis=0).clip(1e-300)  # in any unit, the fit is well conditioned
    known = np.column_stack((scores, luck, states[:-1]))
    design = np.column_stack((scores, luck, states[:-1] - _DISCOUNT * states[1:]))
    known -= known.mean(axis=0)
    gram, size = known.T @ design, scores.shape[1]
    ridges = np.zeros(len(gram))
    ridges[:size] = _RIDGE * np.trace(gram[:size, :size]) / size
    ridges[-states.shape[1] :] = _VALUE_RIDGE * len(costs)
    fit = np.linalg.lstsq(gram + np.diag(ridges), known.T @ costs, rcond=None)[0]
    return np.asarray(fit[:size], dtype=np.float64)


def curvature(moments: Floats, actions: int) -> Floats:
    """Return Γ: the Fisher matrix, scaled to a mean eigenvalue of 1, plus 0.01 I.

    `moments` is the mean of φ φᵀ. Unlike an estimated Hessian, Γ is always positive definite.
    """
    fisher = np.kron(np.eye(actions), moments)
    return fisher / (np.trace(fisher) / len(fisher) or 1.0) + _LEAST_CURVATURE * np.eye(len(fisher))


class Enac:
    """Explores, collects a batch of episodes from each device, and improves `weights` in place.

    A `careful` device takes a short step where little is to be gained. Whole steps would take it
    past the power that its harvest can pay for, where age sticks at its cap and has no gradient.
    """

    def __init__(
        self,
        weights: Floats,
        shapes: list[tuple[int, int]],
        careful: list[bool],
        rng: np.random.Generator,
        noise: float,
        step: float,
        episodes: int,
        halving: float = 10,
    ) -> None:
        self.weights, self.shapes, self.careful, self.rng = weights, shapes, careful, rng
        self.noise, self.step, self.halving = noise, step, halving
        self.updates = self.episode = 0
        self.curvatures = [np.eye(rows * columns) for rows, columns in shapes]
        batch = (episodes, len(shapes))
        self.scores = np.zeros((*batch, 3, 3))
        self.starts = np.zeros((*batch, 3))
        self.luck = np.zeros((*batch, 2))
        self.costs = np.zeros(batch)
        self.moments = np.zeros((len(shapes), 3, 3))
        self.decisions = np.zeros(len(shapes))
        self._explored: list[tuple[list[int], Floats, Floats]] = []  # in this episode

    def explore(self, rows: list[int], state: Floats) -> Floats:
        """Return the noise to add to the actions of some devices."""
        draws = self.rng.standard_normal((len(rows), 3))
        self._explored.append((rows, draws, state))
        return self.noise * draws

    def _add_up(self) -> None:
        """Book the episode's decisions at once, which is far cheaper than slot by slot."""
        rows, draws, state = map(np.concatenate, zip(*self._explored, strict=True))
        self._explored.clear()
        self.scores[self.episode] = self._sums(rows, draws, state) / self.noise
        self.moments += self._sums(rows, state, state)
        self.decisions += np.bincount(rows, minlength=len(self.shapes))

    def _sums(self, rows: NDArray[np.intp], left: Floats, right: Floats) -> Floats:
        """Return each device's sum of outer products."""
        places = (9 * rows[:, None] + np.arange(9)).ravel()
        products = (left[:, :, None] * right[:, None, :]).ravel()
        return np.bincount(places, products, 9 * len(self.shapes)).reshape(-1, 3, 3).astype(float)

    def end_episode(self, start: Floats, luck: Floats, costs: Floats) -> None:
        """Take each device's first state, figures of its arrivals, and cost."""
        if self._explored:
            self._add_up()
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
        starts, costs = self.starts[:, device], self.costs[:-1, device]
        states = np.column_stack((starts, np.sqrt(starts[:, 2])))  # the last joules are worth most
        scores = self.scores[:-1, device, :actions, :inputs].reshape(len(costs), -1)
        gradient = natural_gradient(scores, self.luck[:-1, device], states, costs)
        gradient = gradient.reshape(actions, inputs)
        # Over σ² and the mean cost, w is the relative change of cost for a unit of weight.
        least = self.noise**2 * costs.mean() if self.careful[device] else 0.0
        lengths = np.linalg.norm(gradient, axis=1).clip(max(least, 1e-12))  # one for each action
        step = self.step / (1 + self.updates / self.halving)
        self.weights[device, :actions, :inputs] -= step * gradient / lengths[:, None]
        moments = self.moments[device, :inputs, :inputs] / self.decisions[device]
        self.curvatures[device] = curvature(moments, actions)
