"""What each missed deadline is put down to."""

import numpy as np

from edgelark.analysis.run_data import STAGES, Ints, RunData

DROPS = {
    "queue_full": "Queue was full",
    "agent": "Dropped by the agent",
    "lost": "Lost on the air",
    "outage": "Station outage",
}
CAUSES = (*STAGES.values(), *DROPS.values())


def causes(run: RunData, rows: Ints) -> Ints:
    """Return a place in `CAUSES` for each of some tasks.

    That is the stage in which the task spent longest (the earlier on a tie), unless something
    other than its deadline dropped it.
    """
    cause = np.zeros(len(rows), dtype=np.intp)
    longest_s = np.zeros(len(rows))
    for place, stage in enumerate(STAGES):
        spent_s = run.column(stage)[rows]
        cause[spent_s > longest_s] = place
        longest_s = np.fmax(longest_s, spent_s)
    drop = run.codes("reason", list(DROPS))[rows]
    return np.where(drop >= 0, len(STAGES) + drop, cause)
