"""Means, paired differences and savings, with their 95% intervals, for many figures at once.

Values come as an array of (figure, training seed, seed). NaN marks what is undefined.
"""

from __future__ import annotations

import numpy as np

from edgelark.simcore.arrays import Floats


@np.errstate(all="ignore")
def interval(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each figure's mean, the half-width of its interval, and its number of seeds.

    With one training seed this is Student's t over the seeds. With T of them, on S seeds
    each, the two kinds of seed are crossed random effects. The mean's variance is then
    (MS_seeds + max(MS_trainings − MS_rest, 0)) / (T S), with Satterthwaite's degrees of freedom.
    A seed counts only if every training seed has a value there.
    """
    from scipy.special import stdtrit

    trainings = values.shape[1]
    kept = ~np.isnan(values).any(axis=1, keepdims=True)
    seeds = kept.sum(axis=(1, 2)).astype(float)
    # Counting from one of the values leaves equal values a spread of exactly 0.
    origin = np.where(kept, values, -np.inf).max(axis=(1, 2))
    shifted = np.where(kept, values - origin[:, None, None], 0.0)
    mean = shifted.sum(axis=(1, 2)) / (trainings * seeds)
    centred = np.where(kept, shifted - mean[:, None, None], 0.0)
    by_seed = centred.mean(axis=1, keepdims=True)
    variance = trainings * (by_seed**2).sum(axis=(1, 2)) / (seeds - 1)
    freedom = seeds - 1
    if trainings > 1:
        by_training = centred.sum(axis=2, keepdims=True) / seeds[:, None, None]
        rest = (np.where(kept, centred - by_seed - by_training, 0.0) ** 2).sum(axis=(1, 2))
        rest /= (trainings - 1) * (seeds - 1)
        between = seeds * (by_training**2).sum(axis=(1, 2)) / (trainings - 1)
        spread = variance**2 / freedom + (between**2 + rest**2 / freedom) / (trainings - 1)
        variance = variance + np.maximum(between - rest, 0.0)
        freedom = np.where(between > rest, np.maximum(variance**2 / spread, 1.0), freedom)
    half_width = stdtrit(np.maximum(freedom, 1), 0.975) * np.sqrt(variance / (trainings * seeds))
    return origin + mean, np.where(seeds > 1, half_width, np.nan), seeds


def paired(values: Floats, others: Floats) -> tuple[Floats, Floats]:
    """Keep the training seeds that two learners share. An untrained agent pairs with each."""
    if values.shape[1] == 1 or others.shape[1] == 1:
        return values, others
    common = min(values.shape[1], others.shape[1])
    return values[:, :common], others[:, :common]


@np.errstate(all="ignore")
def compared(values: Floats, baseline: Floats) -> dict[str, Floats]:
    """Return the paired difference from a baseline, and the saving 1 − mean / baseline's mean.

    The saving's interval is Fieller's: the changes c for which the paired test does not reject
    a mean of 0 for difference − c × baseline. At c = 0 that is the difference's own test, so the
    two agree. It is left out where the baseline's interval reaches 0, since it then has no bound.
    """
    values, baseline = paired(values, baseline)
    differences = values - baseline
    difference, margin, pairs = interval(differences)
    base, base_margin, _ = interval(baseline + 0 * differences)
    base = np.where(base == 0, np.nan, base)
    change = difference / base

    def squared_margin(step: Floats) -> Floats:
        return interval(differences - (change + step)[:, None, None] * baseline)[1] ** 2

    # The squared margin is a parabola in the step from the estimate. With several training
    # seeds it is only nearly one, so its slope is taken at c = 0, where the tests must agree.
    middle, curvature = squared_margin(0 * change), base_margin**2
    least = 1e-3 * np.sqrt(middle) / np.abs(base)  # a shorter step would be lost in rounding
    step = np.where(np.abs(change) > least, -change, least)
    slope = np.where(step == 0, 0, (squared_margin(step) - middle) / step - curvature * step)
    room = np.where(base**2 > curvature, base**2 - curvature, np.nan)
    root = np.sqrt(slope**2 + 4 * room * middle)
    to_percent = -100 * np.sign(base)
    ends = [to_percent * (change + (slope + side * root) / (2 * room)) + 0.0 for side in (-1, 1)]
    return {
        "pairs": pairs,
        "difference": difference,
        "difference_low": difference - margin,
        "difference_high": difference + margin,
        "saving_percent": to_percent * change + 0.0,
        "saving_percent_low": np.minimum(*ends),
        "saving_percent_high": np.maximum(*ends),
    }
