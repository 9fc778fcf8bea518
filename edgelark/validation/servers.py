"""Servers that are limited by their memory, and servers that run batches."""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy.stats import poisson

from edgelark.validation.case import Case, Data, Figure, Summary, read, steady

CLOCK_HZ = 1e9
MEMORY_GB = 8
ERLANGS_BY_GB = {1: 2.0, 2: 1.0, 4: 0.5}  # tasks take 1 s, so these are their rates too
ARRIVAL_PER_S, OVERHEAD_S, EACH_S = 0.5, 4.0, 1.0
LARGEST_BATCH = 200  # so rare that the limit makes no difference


def kaufman_roberts_blocking(capacity: int, erlangs_by_size: dict[int, float]) -> dict[int, float]:
    """Return each size's chance not to fit, from j q(j) = Σ a b q(j − b), for any law of service.

    q(j) is the chance that j units are held, and a the offered load of the tasks of size b.
    """
    weights = [1.0]
    for held in range(1, capacity + 1):
        terms = (a * b * weights[held - b] for b, a in erlangs_by_size.items() if b <= held)
        weights.append(sum(terms) / held)
    return {size: sum(weights[-size:]) / sum(weights) for size in erlangs_by_size}


def batch_means(arrival_per_s: float, overhead_s: float, each_s: float) -> tuple[float, float]:
    """Return the mean latency and batch size of one core that takes all who wait.

    A batch of b takes s = overhead + b × each. The next has those who came meanwhile, or else the
    next to come, so the sizes are a Markov chain. Over that batch, its members spend b s in
    service, and the newcomers wait λ s²/2 on average.
    """
    sizes = np.arange(1, LARGEST_BATCH + 1)
    lengths_s = overhead_s + each_s * sizes
    steps = poisson.pmf(sizes, arrival_per_s * lengths_s[:, None])
    steps[:, 0] += np.exp(-arrival_per_s * lengths_s)
    balance = steps.T - np.eye(LARGEST_BATCH)
    balance[-1] = 1.0  # the chances add up to 1
    chances = np.linalg.solve(balance, np.eye(LARGEST_BATCH)[-1])
    spent_s = sizes * lengths_s + arrival_per_s * lengths_s**2 / 2
    return float(chances @ spent_s / (chances @ sizes)), float(chances @ sizes)


def _poisson(rate_per_s: float) -> Data:
    return {"model": "poisson", "rate": f"{rate_per_s} /s"}


def memory_scenario(scale: float) -> Data:
    cpu = {
        "frequency": f"{CLOCK_HZ} Hz",
        "cores": "unlimited",
        "memory": f"{MEMORY_GB} GB",
        "queue": {"waiting_places": 0},
    }
    each = {"cycles": CLOCK_HZ, "deadline": "2 s"}
    flows = [
        {"name": f"gb{size}", "arrivals": _poisson(erlangs), "memory": f"{size} GB"} | each
        for size, erlangs in ERLANGS_BY_GB.items()
    ]
    return steady(4_000 * scale, "memory", {"cpu": cpu, "tasks": flows})


def batch_scenario(scale: float) -> Data:
    batch = {"size": LARGEST_BATCH, "overhead": f"{OVERHEAD_S} s"}
    flow = {"arrivals": _poisson(ARRIVAL_PER_S), "cycles": EACH_S * CLOCK_HZ}
    device = {"cpu": {"frequency": f"{CLOCK_HZ} Hz", "batch": batch}, "tasks": flow}
    return steady(20_000 * scale, "batching", device)


def _refused(size: int, summary: Summary) -> float | None:
    return read(summary, "flows", f"gb{size}", "deadline_miss_rate")


def _batch_size(summary: Summary) -> float | None:
    counts = summary["counts"]["cpu"]
    return float(counts["batched_parts"] / counts["batches"])


_BLOCKING = kaufman_roberts_blocking(MEMORY_GB, ERLANGS_BY_GB)
_LATENCY_S, _SIZE = batch_means(ARRIVAL_PER_S, OVERHEAD_S, EACH_S)

CASES = [
    Case(
        "Kaufman-Roberts",
        memory_scenario,
        [Figure(f"{gb} GB refused", _BLOCKING[gb], partial(_refused, gb)) for gb in _BLOCKING],
    ),
    Case(
        "Batching queue",
        batch_scenario,
        [
            Figure("latency (s)", _LATENCY_S, lambda s: read(s, "latency", "mean_s")),
            Figure("batch size", _SIZE, _batch_size),
        ],
    ),
]
