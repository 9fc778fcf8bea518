"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent


class Cost(NamedTuple):
    cpu_s: float
    wall_s: float
    peak_mb: float


def measure(*words: object) -> Cost:
    """Run Python with some arguments as a whole process, and return what that took."""
    start_s = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {words}")
    wall_s = time.perf_counter() - start_s
    return Cost(usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss / 1024)


def edgelark(*words: object) -> Cost:
    return measure("-m", "edgelark", *words)
