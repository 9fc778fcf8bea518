"""Draws the figure of docs/guides/cell.md from real runs: `python tools/cell_figure.py`."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import edgelark
from edgelark.validation.cell import WARMUP_S, reference_cell

PICTURE = Path(__file__).resolve().parents[1] / "docs/images/rate-and-slots.png"
SIZES_BYTES = (100, 300, 1000, 2000, 4000, 8000, 12_000)
SEEDS = range(1, 9)
COMPARED_S, DRAIN_S = 3, 1
# The same 51 resource blocks, with a rate in place of slots.
OFDMA = {
    "model": "ofdma",
    "carrier": "3.5 GHz",
    "subcarriers": 51,
    "subcarrier_bandwidth": "360 kHz",
    "link": "cqi",
}
RADIOS = {
    "nr, DDDSU": ({}, "#0072B2"),
    "nr, FDD": ({"pattern": "fdd"}, "#009E73"),
    "ofdma with cqi": (OFDMA, "#D55E00"),
}


def delays_ms(keys: dict[str, object], size_bytes: int) -> list[float]:
    """Return the median and the 95% delay of the uploads."""
    found: list[float] = []
    for seed in SEEDS:
        scenario = reference_cell(size_bytes, COMPARED_S + DRAIN_S, seed)
        scenario["radio"] |= keys
        if keys is OFDMA:
            scenario["radio"]["fading"] |= {"coherence_time": "1 ms"}
        tasks = edgelark.run(scenario).tasks
        compared = tasks.arrival_s.between(WARMUP_S, WARMUP_S + COMPARED_S)
        found += list(1e3 * tasks.latency_s[compared].fillna(math.inf))
    return list(np.percentile(found, [50, 95], method="nearest"))


def draw() -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, (keys, colour) in RADIOS.items():
        medians_ms, tails_ms = zip(*(delays_ms(keys, size) for size in SIZES_BYTES), strict=True)
        axes.plot(SIZES_BYTES, medians_ms, "o-", color=colour, label=name)
        axes.fill_between(SIZES_BYTES, medians_ms, tails_ms, color=colour, alpha=0.15, linewidth=0)
        print(name, *(f"{m:.3g}/{t:.3g}" for m, t in zip(medians_ms, tails_ms, strict=True)))
    axes.set(xscale="log", yscale="log", xlabel="Frame size (bytes)", ylabel="Upload delay (ms)")
    axes.set_title("The median, and shaded up to 95%, on the same cell")
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(PICTURE, dpi=100)


if __name__ == "__main__":
    draw()
