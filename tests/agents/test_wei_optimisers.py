"""The metaheuristics on benchmark functions whose minimum, 0, is moved away from the origin."""

import numpy as np
import pytest

from edgelark.agents.wei.optimisers import avoa, bwoa, dtbo, eegwo, gto
from edgelark.agents.wei.swarm import minimise

ALL = [gto, bwoa, eegwo, avoa, dtbo]
SHIFT = np.array([0.5, -0.3, 0.4, -0.6, 0.2])
BUDGET = 2000


def sphere(x):
    return (x**2).sum(axis=-1)


def ackley(x):
    z = 5 * x
    bowl = 20 * np.exp(-0.2 * np.sqrt((z**2).mean(axis=-1)))
    return 20 + np.e - bowl - np.exp(np.cos(2 * np.pi * z).mean(axis=-1))


def rastrigin(x):
    z = 5.12 * x
    return (z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum(axis=-1)


def at_random(swarm):
    swarm.move(2 * swarm.every() - 1)


def median_found(optimiser, function, shift):
    def objective(points):
        return function(points - shift)

    rngs = map(np.random.default_rng, range(7))
    return np.median([objective(minimise(optimiser, objective, 5, 20, BUDGET, r)) for r in rngs])


@pytest.mark.parametrize("optimiser", ALL)
@pytest.mark.parametrize("budget", [20, 21, 95, 300])
def test_each_spends_exactly_its_budget_in_the_box_and_returns_its_best(optimiser, budget):
    seen = []

    def objective(points):
        seen.extend(points.copy())
        return sphere(points - SHIFT)

    best = minimise(optimiser, objective, 5, 20, budget, np.random.default_rng(1))
    assert len(seen) == budget
    assert np.abs(seen).max() <= 1
    assert sphere(best - SHIFT) == sphere(np.array(seen) - SHIFT).min()


@pytest.mark.parametrize("optimiser", [gto, bwoa, avoa, dtbo])
@pytest.mark.parametrize("function", [sphere, ackley, rastrigin])
def test_on_a_shifted_function_it_beats_random_search(optimiser, function):
    assert median_found(optimiser, function, SHIFT) < median_found(at_random, function, SHIFT)


@pytest.mark.parametrize("function", [sphere, ackley, rastrigin])
def test_eegwo_finds_a_minimum_only_at_the_origin(function):
    # Its rule keeps a tenth of the leaders' position at most, so the pack shrinks to 0.
    assert median_found(eegwo, function, 0) < 1e-6
    assert median_found(eegwo, function, SHIFT) > median_found(at_random, function, SHIFT)


@pytest.mark.parametrize("optimiser", ALL)
def test_a_flat_function_breaks_no_rule(optimiser):
    with np.errstate(divide="raise", invalid="raise"):
        best = minimise(optimiser, lambda x: np.ones(len(x)), 3, 5, 200, np.random.default_rng(0))
    assert np.isfinite(best).all()
