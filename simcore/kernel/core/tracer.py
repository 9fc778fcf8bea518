"""What the models announce. This tracer ignores it all; `record.recorder` has the one that writes.

`cause` holds the event that is being acted on. An event that comes from a prediction takes its
cause from whatever made the prediction, and becomes the cause of what follows.
"""

from math import nan

from mypy_extensions import i64

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.task import TaskState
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

    def note_task(self, kind: str, task: TaskState) -> None:
        """Announce an event of a task that has no details."""

    def forget_cause(self) -> None:
        self.cause = 0

    def asking(self) -> None:
        """An agent's hook is about to be called."""

    def arrived(self, task: TaskState) -> None: ...

    def estimated(
        self,
        task: TaskState,
        target: str,
        delay_s: float,
        energy_j: float,
        others_j: float,
        cost: float,
    ) -> None: ...

    def placed(self, part: PartState) -> None: ...

    def chose_variant(self, task: TaskState) -> None: ...

    def took_effect(self, part: PartState) -> None:
        """The decision delay of a placed part is over."""

    def bound(self, task: TaskState, host: i64) -> None:
        """A task's parts for `serving` have got their target."""

    def queued(self, part: PartState) -> None: ...

    def paced(self, part: PartState, rate: float, power_w: float, why: str) -> None:
        """A part is about to get a rate."""

    def stepped_aside(self, part: PartState, peer: i64, why: str) -> None:
        """A transfer has given up its link, until it can reach its receiver."""

    def finished(self, part: PartState) -> None:
        """A part is about to leave its resource."""

    def travelling(self, part: PartState, node: i64, duration_ns: i64) -> None: ...

    def landed(self, part: PartState, node: i64) -> None: ...

    def looked_up(self, kind: str, task: TaskState, station: i64) -> None:
        """A cache has a task's service ("hit") or lacks it ("miss")."""

    def lost(self, part: PartState, station: i64, attempt: i64, collided: bool) -> None: ...

    def ended(self, task: TaskState) -> None: ...

    def charged(self, node: i64, level_j: float, slope_w: float) -> i64:
        """A battery's level has a new slope. Return the event."""
        return 0
