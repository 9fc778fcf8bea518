"""The starts of fading's coherence blocks. One event serves all the radios that are in use."""

from typing import Protocol

from edgelark.simcore.kernel.clock import WORLD, Clock


class Listener(Protocol):
    def fade(self, end_ns: int) -> bool:
        """A block begins that lasts until `end_ns`. Return whether to hear of the next."""


class Blocks:
    def __init__(self, clock: Clock, block_ns: int) -> None:
        self.clock = clock
        self.block_ns = block_ns
        self.listeners: dict[Listener, None] = {}

    def watch(self, listener: Listener) -> int:
        """Tell a radio when the present block ends, and return that time."""
        end_ns = (self.clock.now_ns // self.block_ns + 1) * self.block_ns
        if not self.listeners:
            self.clock.call(end_ns, WORLD, self._begin)
        self.listeners[listener] = None
        return end_ns

    def _begin(self) -> None:
        clock = self.clock
        if clock.now_ns < clock.end_ns:
            end_ns = clock.now_ns + self.block_ns
            self.listeners = {each: None for each in self.listeners if each.fade(end_ns)}
            if self.listeners:
                clock.call(end_ns, WORLD, self._begin)
