"""One restartable timer for all predictions."""

from edgelark.simcore.kernel.clock import NEVER, Action, Clock


class Timer:
    """A prediction that can be moved.

    SimPy cannot cancel an event, so a timer pushes one only when its time moves earlier. An
    event that finds the time moved later pushes the next.
    """

    __slots__ = ("action", "clock", "due_ns", "pending_ns", "rank")

    def __init__(self, clock: Clock, rank: int, action: Action) -> None:
        self.clock = clock
        self.rank = rank
        self.action = action
        self.due_ns = NEVER
        self.pending_ns = NEVER

    def set(self, due_ns: int) -> None:
        self.due_ns = due_ns
        if due_ns < self.pending_ns:
            clock = self.clock
            if due_ns <= clock.end_ns:
                self.pending_ns = due_ns
                clock.push((due_ns, self.rank, clock.serial(), self._ring))

    def _ring(self) -> None:
        now_ns = self.clock.now_ns
        if now_ns == self.pending_ns:
            self.pending_ns = NEVER
            if now_ns == self.due_ns:
                self.due_ns = NEVER
                self.action()
            else:
                self.set(self.due_ns)
