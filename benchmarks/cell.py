"""The radio nr beside isaac-net on the same cell: python cell.py [--delays [CASE ...]]

Without an option it compares CPU times, and shows how they grow with the cells.
"""

import argparse
import math
import sys
import time

import common  # noqa: F401
import numpy as np

import edgelark
from edgelark.validation import cell

ROUNDS = 3
FRAME_BYTES = 4000
BATCH = 36  # cells that the peer simulates at once
SNR_BANDWIDTH_HZ = 10 * 360e3  # the peer takes the SNR of the whole power on ten resource blocks
# A variant's keys under Edgelark's radio, and the same for the peer.
VARIANTS = {
    "tdd": ({}, {}),
    "fdd": ({"radio.pattern": "fdd"}, {"duplex": "fdd"}),
    "configured": ({"radio.grant": "configured"}, {"proactive_grant": "every_ul_slot"}),
}
CASES = ["tdd:300", "tdd:2000", "tdd:8000", "tdd:16000", "fdd:20000", "configured:100"]
COMPARED_S = 3  # of frames, in each of BATCH cells
DRAIN_S = 1  # for the last of them to arrive


def scenario(size_bytes: int, seconds: float, changes: dict, seed: int = 1, cells: int = 1):
    return edgelark.load(cell.reference_cell(size_bytes, seconds, seed, cells), changes)


def own_cpu_s(seconds: float, cells: int = 1, interference: str = "none") -> float:
    """Return the CPU time of a simulated second, with the run's set-up."""
    loaded = scenario(FRAME_BYTES, seconds, {"radio.interference": interference}, cells=cells)
    start_s = time.process_time()
    edgelark.run(loaded)
    return (time.process_time() - start_s) / loaded.duration


class Peer:
    """A batch of independent cells in isaac-net's slot-level engine. A step is one frame period."""

    def __init__(self, size_bytes: int, cells: int, keys: dict) -> None:
        import torch
        from isaac_net.core import NRConfig, make_engine
        from isaac_net.core.traffic import TrafficModel

        torch.set_num_threads(1)
        config = NRConfig(
            ue_speed_mps=cell.SPEED_KM_H / 3.6,
            control_step_ms=cell.PERIOD_MS,
            traffic=[TrafficModel.periodic(size_bytes, cell.PERIOD_MS, cell.JITTER_MS)],
            **keys,
        )
        losses_db = edgelark.run(scenario(size_bytes, 1, {})).devices.path_loss_db.to_numpy()
        noise_dbm = cell.NOISE_DBM_PER_HZ + 10 * math.log10(SNR_BANDWIDTH_HZ)
        snrs_db = torch.tensor(cell.POWER_DBM - losses_db - noise_dbm, dtype=torch.float32)
        self.snrs_db = snrs_db.repeat(cells, 1)
        self.engine = make_engine("L2", cells, len(losses_db), config=config, seed=1)

    def steps(self, seconds: float) -> list[dict]:
        count = round(1e3 * seconds / cell.PERIOD_MS)
        return [self.engine.step(None, self.snrs_db) for _ in range(count)]

    def cpu_s(self, seconds: float) -> float:
        """Return the CPU time of a simulated second of one cell, without any set-up."""
        self.steps(0.1)
        start_s = time.process_time()
        self.steps(seconds)
        return (time.process_time() - start_s) / seconds / len(self.snrs_db)


def has_peer() -> bool:
    try:
        import isaac_net  # noqa: F401
    except ModuleNotFoundError as error:
        message = f"The comparison needs {error.name}: pip install isaac-net==0.2.0"
        print(message, file=sys.stderr)
        return False
    return True


def compare_times() -> None:
    cases = {
        "one cell": (100,),
        "ten cells": (10, 10),
        "ten cells, co_channel": (10, 10, "co_channel"),
    }
    # In turns, so that a change in the machine's pace falls on all cases alike.
    rounds = [{name: own_cpu_s(*case) for name, case in cases.items()} for _ in range(ROUNDS)]
    costs_s = {name: min(found[name] for found in rounds) for name in cases}
    if has_peer():
        for name, cells in (("alone", 1), (f"in a batch of {BATCH}", BATCH)):
            peer = Peer(FRAME_BYTES, cells, {})
            costs_s[f"isaac-net, one cell {name}"] = min(peer.cpu_s(0.5) for _ in range(ROUNDS))
    for name, cost_s in costs_s.items():
        times = cost_s / costs_s["one cell"]
        print(f"{name:<38}{1e3 * cost_s:8.1f} CPU ms a simulated second, {times:.1f} times")


def own_delays_ms(size_bytes: int, changes: dict) -> np.ndarray:
    """A frame that never arrives has an infinite delay."""
    found = []
    for seed in range(1, BATCH + 1):
        tasks = edgelark.run(scenario(size_bytes, COMPARED_S + DRAIN_S, changes, seed)).tasks
        compared = tasks.arrival_s.between(cell.WARMUP_S, cell.WARMUP_S + COMPARED_S, "left")
        found += list(1e3 * tasks.latency_s[compared].fillna(math.inf))
    return np.array(found)


def peer_delays_ms(size_bytes: int, keys: dict) -> np.ndarray:
    steps = Peer(size_bytes, BATCH, keys).steps(cell.WARMUP_S + COMPARED_S + DRAIN_S)
    first, last = (
        round(1e3 * s / cell.PERIOD_MS) for s in (cell.WARMUP_S, cell.WARMUP_S + COMPARED_S)
    )
    found = []
    for step in steps:
        compared = step["delivered"] & (first <= step["arrival"]) & (step["arrival"] < last)
        found += (cell.PERIOD_MS * step["delay"][compared]).tolist()
    arrived = sum(int(step["gen_accepted"].sum()) for step in steps[first:last])
    return np.array(found + [math.inf] * (arrived - len(found)))


def compare_delays(cases: list[tuple[str, int]]) -> None:
    print("Upload delays in ms: Edgelark, isaac-net, and the difference")
    tolerances = {50: cell.MEDIAN_TOLERANCE, 95: cell.TAIL_TOLERANCE}
    for variant, size_bytes in cases:
        changes, keys = VARIANTS[variant]
        both_ms = own_delays_ms(size_bytes, changes), peer_delays_ms(size_bytes, keys)
        line = f"{variant:<11}{size_bytes:>6} B"
        for percent, tolerance in tolerances.items():
            own, peer = (float(np.percentile(ms, percent, method="nearest")) for ms in both_ms)
            verdict = "" if abs(own / peer - 1) <= tolerance else " DIFFERS"
            line += f"   {percent}%: {own:6.1f} {peer:6.1f} {own / peer - 1:+5.0%}{verdict}"
        print(line, flush=True)


def case(text: str) -> tuple[str, int]:
    variant, _, size = text.partition(":")
    if variant not in VARIANTS or not size.isdecimal() or not int(size):
        raise argparse.ArgumentTypeError(f"give {', '.join(VARIANTS)}, and bytes, as in tdd:300")
    return variant, int(size)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delays", nargs="*", type=case, metavar="CASE", help="such as fdd:2000")
    cases = parser.parse_args().delays
    if cases is None:
        compare_times()
    elif has_peer():
        compare_delays(cases or [case(text) for text in CASES])
    else:
        sys.exit(1)
