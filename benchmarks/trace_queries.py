"""How long the debugger takes on a trace of over 5 million events: python trace_queries.py [RUN]"""

import resource
import sys
import tempfile
import threading
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from common import edgelark

from edgelark import open_run
from edgelark.analysis.trace.debugger import Debugger
from edgelark.analysis.trace.store import Trace
from edgelark.analysis.trace.viewer import Viewer

JUMPS = 12  # of each kind, spread over the run


def time_jumps(trace: Trace) -> None:
    """Time what the page of `edgelark view` asks, until it has the whole answer."""
    shares = [(jump * 5 % JUMPS + 0.9) / JUMPS for jump in range(JUMPS)]  # back and forth
    tasks = [int(share * len(trace.tasks)) for share in shares]
    questions = {
        "window?time=": [share * trace.tasks.duration_s for share in shares],
        "window?event=": [int(share * len(trace)) for share in shares],
        "window?task=": tasks,
        "window?miss_from=": tasks,
        "why?task=": tasks + trace.misses()[:JUMPS],
    }
    start_s, opener = time.perf_counter(), build_opener(ProxyHandler({}))
    with Viewer(trace) as viewer:
        print(f"{'view: start':<26} {time.perf_counter() - start_s:6.2f} s")
        threading.Thread(target=viewer.serve_forever, daemon=True).start()
        for question, values in questions.items():
            took_s = []
            for value in values:
                start_s = time.perf_counter()
                with opener.open(f"{viewer.url}{question}{value}") as response:
                    response.read()
                took_s.append(time.perf_counter() - start_s)
            print(f"view: {question:<20} {max(took_s):6.2f} s at worst")
        viewer.shutdown()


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
    time_jumps(trace)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(trace):,} events, {peak_mb:.0f} MB at most")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) < 2:
            edgelark("run", "campus", "--set", "duration=2400 s", "--no-report", "--out", scratch)
        time_queries(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
