"""How long the debugger takes on a trace of over 5 million events: python trace_queries.py [RUN]"""

import resource
import sys
import tempfile
import time
from pathlib import Path

from common import edgelark

from edgelark import open_run
from edgelark.analysis.trace.debugger import Debugger


def time_queries(folder: Path) -> None:
    print(f"open, as a whole process   {edgelark('trace', folder, '-c', 'quit').wall_s:6.2f} s")
    debugger = Debugger(open_run(folder).trace)
    trace = debugger.trace
    device = next(iter(trace.tasks.devices))
    for command in (
        *(f"goto {len(trace) * 9 // 10}", "next", "back 1000", "list", "state", f"state {device}"),
        *(
            "misses",
            f"why {trace.misses()[0]}",
            f"why {len(trace.tasks) // 2}",
            f"why age {device}",
        ),
        *("break battery < 10%", "break kind done and delay > 1 s", "reverse", "continue"),
        *(f"follow {device}", "next"),
    ):
        start_s = time.perf_counter()
        debugger.execute(command)
        print(f"{command[:26]:<26} {time.perf_counter() - start_s:6.2f} s")
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(trace):,} events, {peak_mb:.0f} MB at most")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) < 2:
            edgelark("run", "campus", "--set", "duration=2400 s", "--no-report", "--out", scratch)
        time_queries(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
