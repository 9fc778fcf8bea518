"""Intervals of rare events."""

import numpy as np
import pytest

from edgelark.analysis.study.estimates import interval
from edgelark.analysis.study.rare_events import limits, trials

MISSES, TASKS = "deadline_miss_rate", 100_000
TRIALS = np.full((1, 10), float(TASKS))


@pytest.mark.parametrize(
    ("bursts", "size", "least", "students"),
    [(0.5, 1, 0.95, 0.5), (2, 1, 0.95, 0.9), (5, 20, 0.9, 0.88), (30, 20, 0.93, 0.95)],
)
def test_it_covers_the_true_rate_where_students_interval_does_not(bursts, size, least, students):
    random = np.random.default_rng(1)
    counts = random.poisson(bursts / 10, (1000, 1, 10))
    counts += random.negative_binomial(np.maximum(counts, 1), 1 / size) * (counts > 0)
    true, studies = bursts * size / (10 * TASKS), counts / TASKS
    found = [limits(MISSES, each, TRIALS) for each in studies]
    assert all((each.low > 0) == (each.mean > 0) and each.high > 0 for each in found)
    assert np.mean([each.low <= true <= each.high for each in found]) >= least
    mean, margin, _ = interval(studies)
    assert np.mean(abs(mean - true) <= margin) < students


def test_completion_mirrors_misses():
    rates = np.array([[7, 0, 0, 1, 0, 0, 0, 0, 0, 0]]) / TASKS
    missed, done = limits(MISSES, rates, TRIALS), limits("completion_rate", 1 - rates, TRIALS)
    assert (1 - done.high, 1 - done.low) == pytest.approx((missed.low, missed.high), rel=1e-5)


@pytest.mark.parametrize(
    ("metric", "values"),
    [(MISSES, [0.1, 0.11] * 5), ("cost", [1] + [0] * 9), ("custom.x_share", [3] + [0] * 9)],
)
def test_what_is_no_rare_event_keeps_students_interval(metric, values):
    found = limits(metric, np.array([values], dtype=float), TRIALS)
    assert not found.is_rare
    assert found.high - found.mean == pytest.approx(2.262 * np.std(values) / 3, rel=1e-3)


def test_tasks_without_a_deadline_are_no_chances_of_a_miss():
    figures = {"tasks.on_time": 108, "tasks.late": 2, f"groups.a.{MISSES}": 0.2}
    figures |= {"groups.a.tasks.on_time": 8, "groups.a.tasks.late": 2}
    figures |= {f"groups.b.{MISSES}": None, "groups.b.tasks.on_time": 100}
    assert (trials(MISSES, figures), trials("completion_rate", figures)) == (10, 110)
