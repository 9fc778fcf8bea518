"""What the models announce. This tracer ignores it all; `record.recorder` has the one that writes.

`cause` holds the event that is being acted on. An event that comes from a prediction takes its
cause from whatever made the prediction, and becomes the cause of what follows.
"""

from math import nan

from mypy_extensions import i64

from edgelark.simcore.kernel.core.job import Job, Work
from edgelark.simcore.state import State


class Tracer(State):
    def __init__(self) -> None:
        self.count: i64 = 0
        self.cause: i64 = 0
        self.asked_at: i64 = -1

    def code(self, text: str) -> i64:
        """Return the number under which a text is stored."""
        return 0

    def note(
        self,
        kind: str,
        cause: i64,
        node: i64 = 0,
        target: i64 = 0,
        detail: str = "",
        a: float = nan,
        b: float = nan,
        c: float = nan,
        d: float = nan,
    ) -> i64:
        """Announce an event that concerns no task. It becomes the cause, and is returned."""
        return 0

    def note_task(self, kind: str, job: Job) -> None:
        """Announce an event of a task that has no details."""

    def forget_cause(self) -> None:
        self.cause = 0

    def asking(self) -> None:
        """An agent's hook is about to be called."""

    def arrived(self, job: Job) -> None: ...

    def estimated(
        self, job: Job, target: str, delay_s: float, energy_j: float, cost: float
    ) -> None: ...

    def placed(self, work: Work) -> None: ...

    def bound(self, job: Job, host: i64) -> None:
        """A task's parts for `serving` have got their target."""

    def queued(self, work: Work) -> None: ...

    def paced(self, work: Work, rate: float, power_w: float, why: str) -> None:
        """A part is about to get a rate."""

    def finished(self, work: Work) -> None:
        """A part is about to leave its resource."""

    def travelling(self, work: Work, node: i64, duration_ns: i64) -> None: ...

    def landed(self, work: Work, node: i64) -> None: ...

    def looked_up(self, kind: str, job: Job, station: i64) -> None:
        """A cache has a task's service ("hit") or lacks it ("miss")."""

    def lost(self, work: Work, station: i64) -> None: ...

    def ended(self, job: Job) -> None: ...

    def charged(self, node: i64, level_j: float, slope_w: float) -> i64:
        """A battery's level has a new slope. Return the event."""
        return 0
