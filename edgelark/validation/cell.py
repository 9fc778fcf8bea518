"""The uplink of a 5G cell. Its reference is another simulator, and not a formula or measurement.

The reference delays are those of isaac-net at its level L2, over about 1,200 frames.
"""

from __future__ import annotations

import numpy as np

from edgelark.validation.case import Case, Data, Figure, Summary, read

DISTANCES_M = range(20, 201, 20)
SPEED_KM_H = 3
POWER_DBM = 23
NOISE_DBM_PER_HZ = -169
PERIOD_MS, JITTER_MS, SLOT_MS = 100, 20, 0.5
WARMUP_S = 1
CELL_SPACING_M = 500
# How far a median and a 95% delay may lie from the other simulator's.
MEDIAN_TOLERANCE, TAIL_TOLERANCE = 0.25, 0.4
PEER = "isaac-net 0.2.0"


def reference_cell(size_bytes: int, seconds: float, seed: int, cells: int = 1) -> Data:
    """Return ten devices in each cell, that upload a frame each 100 ms. The cells form a row."""
    generator = np.random.default_rng(seed)
    stations, devices = {}, {}
    for cell in range(cells):
        y = f"{cell * CELL_SPACING_M} m"
        stations[f"cell{cell}"] = {"position": ["0 m", y]}
        for distance_m in DISTANCES_M:
            arrivals = {"model": "list", "times": _frame_times(generator, WARMUP_S + seconds)}
            devices[f"cell{cell}_at{distance_m}"] = {
                "position": [f"{distance_m} m", y],
                "transmitter": {"power": f"{POWER_DBM} dBm"},
                "tasks": {
                    "name": "frame",
                    "arrivals": arrivals,
                    "size": f"{size_bytes} B",
                    "result": {"to": "station"},
                },
            }
    fading = {"model": "rayleigh", "speed": f"{SPEED_KM_H} km/h", "delay_spread": "unlimited"}
    return {
        "duration": f"{WARMUP_S + seconds} s",
        "warmup": f"{WARMUP_S} s",
        "seed": seed,
        "agent": "offload",
        "radio": {
            "model": "nr",
            "noise": f"{NOISE_DBM_PER_HZ} dBm/Hz",
            "path_loss": {"model": "umi", "sight": "never"},
            "shadowing": "0 dB",
            "fading": fading,
        },
        "stations": stations,
        "devices": devices,
    }


def _frame_times(generator: np.random.Generator, seconds: float) -> list[str]:
    """The peer counts a delay from the start of the arrival's slot, so frames arrive there."""
    due_ms = np.arange(generator.uniform(0, PERIOD_MS), 1e3 * seconds, PERIOD_MS)
    times_ms = (due_ms + generator.uniform(0, JITTER_MS, len(due_ms))) // SLOT_MS * SLOT_MS
    return [f"{time_ms} ms" for time_ms in times_ms if time_ms < 1e3 * seconds]


def _frames_of_4_kb(scale: float, seed: int) -> Data:
    return reference_cell(4000, max(3 * scale, 1), seed)


def _delay(name: str, key: str, peer_ms: float, tolerance: float) -> Figure:
    def read_ms(summary: Summary) -> float | None:
        delay_s = read(summary, "latency", key)
        return None if delay_s is None else 1e3 * delay_s

    return Figure(name, peer_ms, read_ms, tolerance)


CASES = [
    Case(
        "5G cell",
        _frames_of_4_kb,
        [
            _delay("median (ms)", "p50_s", 13.0, MEDIAN_TOLERANCE),
            _delay("95% (ms)", "p95_s", 23.5, TAIL_TOLERANCE),
        ],
        takes_seed=True,
        simulator=PEER,
    )
]
