"""Means, paired differences and savings, with their 95% intervals, for many figures at once.

Values come as an array of (figure, training seed, world). NaN marks what is undefined.
"""

from __future__ import annotations

import numpy as np

from edgelark.simcore.randomness import Floats


@np.errstate(all="ignore")
def interval(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each figure's mean, the half-width of its interval, and its number of worlds.

    With one training seed this is Student's t over the worlds. With T of them, on W worlds
    each, seeds and worlds are crossed random effects. The mean's variance is then
    (MS_worlds + max(MS_seeds − MS_rest, 0)) / (T W), with Satterthwaite's degrees of freedom.
    A world counts only if every training seed has a value there.
    """
    from scipy.special import stdtrit

    seeds = values.shape[1]
    kept = ~np.isnan(values).any(axis=1, keepdims=True)
    worlds = kept.sum(axis=(1, 2)).astype(float)
    # Counting from one of the values leaves equal values a spread of exactly 0.
    origin = np.where(kept, values, -np.inf).max(axis=(1, 2))
    shifted = np.where(kept, values - origin[:, None, None], 0.0)
    mean = shifted.sum(axis=(1, 2)) / (seeds * worlds)
    centred = np.where(kept, shifted - mean[:, None, None], 0.0)
    by_world = centred.mean(axis=1, keepdims=True)
    variance = seeds * (by_world**2).sum(axis=(1, 2)) / (worlds - 1)
    freedom = worlds - 1
    if seeds > 1:
        by_seed = centred.sum(axis=2, keepdims=True) / worlds[:, None, None]
        rest = (np.where(kept, centred - by_world - by_seed, 0.0) ** 2).sum(axis=(1, 2))
        rest /= (seeds - 1) * (worlds - 1)
        between = worlds * (by_seed**2).sum(axis=(1, 2)) / (seeds - 1)
        spread = variance**2 / freedom + (between**2 + rest**2 / freedom) / (seeds - 1)
        variance = variance + np.maximum(between - rest, 0.0)
        freedom = np.where(between > rest, np.maximum(variance**2 / spread, 1.0), freedom)
    half_width = stdtrit(np.maximum(freedom, 1), 0.975) * np.sqrt(variance / (seeds * worlds))
    return origin + mean, np.where(worlds > 1, half_width, np.nan), worlds


@np.errstate(all="ignore")
def compared(values: Floats, baseline: Floats) -> dict[str, Floats]:
    """Return the paired difference from a baseline, and the saving 1 − mean / baseline's mean.

    The saving's interval is the delta method's for a ratio of paired means. It is left out
    where the baseline's own interval reaches 0, since a ratio then has no bound.
    """
    if baseline.shape[1] > 1 and values.shape[1] > 1:
        common = min(values.shape[1], baseline.shape[1])
        values, baseline = values[:, :common], baseline[:, :common]
    differences = values - baseline
    difference, margin, pairs = interval(differences)
    base, base_margin, _ = interval(baseline + 0 * differences)
    base = np.where(base == 0, np.nan, base)
    change = difference / base
    change_margin = interval(differences - change[:, None, None] * baseline)[1] / np.abs(base)
    change_margin = np.where(base_margin < np.abs(base), change_margin, np.nan)
    saving = -100 * difference / np.abs(base) + 0.0
    return {
        "pairs": pairs,
        **_bounds("difference", difference, margin),
        **_bounds("saving_percent", saving, 100 * change_margin),
    }


def _bounds(name: str, centre: Floats, margin: Floats) -> dict[str, Floats]:
    return {name: centre, f"{name}_low": centre - margin, f"{name}_high": centre + margin}
