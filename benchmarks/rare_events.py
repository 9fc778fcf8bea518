"""How often a study's interval holds a rare event's true rate: python benchmarks/rare_events.py

Each of ten runs has 100,000 tasks and a Poisson number of bursts of misses.
"""

import numpy as np

from edgelark.analysis.study.estimates import interval
from edgelark.analysis.study.rare_events import Sample, limits

METRIC, SEEDS, TASKS, STUDIES = "deadline_miss_rate", 10, 100_000, 2000
BURSTS = (0.5, 1, 2, 5, 10, 30, 100, 300)  # expected in all runs together
TRIALS = np.full((1, SEEDS), float(TASKS))


def rates(random: np.random.Generator, bursts: float, size: int) -> np.ndarray:
    """Return each study's runs. A burst's size is geometric, with a mean of `size`."""
    counts = random.poisson(bursts / SEEDS, (STUDIES, 1, SEEDS))
    more = random.negative_binomial(np.maximum(counts, 1), 1 / size) * (counts > 0)
    return (counts + more) / TASKS


def main() -> None:
    random = np.random.default_rng(1)
    print("size  bursts  Student's t  rare, alone  rare, beside a cell with 10 bursts")
    for size in (1, 20):
        others = [limits(METRIC, each, TRIALS).burst for each in rates(random, 10, size)]
        for bursts in BURSTS:
            true, studies = bursts * size / (SEEDS * TASKS), rates(random, bursts, size)
            mean, margin, _ = interval(studies)
            alone = [limits(METRIC, each, TRIALS) for each in studies]
            beside = [
                own if own.mean else Sample(METRIC, each, TRIALS, 0, 0).limits(burst)
                for own, each, burst in zip(alone, studies, others, strict=True)
            ]
            shares = [np.mean(abs(mean - true) <= margin)]
            shares += [
                np.mean([e.low <= true <= e.high for e in found]) for found in (alone, beside)
            ]
            print(f"{size:4}  {bursts:6}", *(f"{share:12.1%}" for share in shares))


if __name__ == "__main__":
    main()
