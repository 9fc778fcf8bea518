"""The Earth's shadow on a satellite's solar panels."""

from typing import Final, Protocol, final

from mypy_extensions import i64

from edgelark.simcore.kernel.energy.harvest import Profile
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.events.heap import NEVER

_LOOK_NS: Final = 30_000_000_000  # a shorter eclipse may be missed
_EDGE_NS: Final = 1_000_000  # how closely the shadow's edge is found


class Light(Protocol):
    def shines(self, now_s: float) -> bool: ...


@final
class Eclipsed(Profile):
    """Another profile, while a light shines. It looks for changes until `end_ns`."""

    def __init__(self, base: Profile, light: Light, end_ns: i64) -> None:
        super().__init__(0.0)
        self.base = base
        self.light = light
        self.end_ns = end_ns
        self.is_lit = False
        self.changes_ns: i64 = 0

    def advance(self) -> None:
        base, now_ns = self.base, self.until_ns
        if now_ns == base.until_ns:
            base.advance()
        if now_ns == self.changes_ns:
            self.is_lit = self._lit_at(now_ns)
            self.changes_ns = self._next_change_ns(now_ns)
        self.until_ns = min(self.changes_ns, base.until_ns)
        self.power_w = base.power_w if self.is_lit else 0.0

    def _lit_at(self, at_ns: i64) -> bool:
        return self.light.shines(to_s(at_ns))

    def _next_change_ns(self, from_ns: i64) -> i64:
        while from_ns < self.end_ns:
            until_ns = min(from_ns + _LOOK_NS, self.end_ns)
            if self._lit_at(until_ns) != self.is_lit:
                return self._edge_ns(from_ns, until_ns)
            from_ns = until_ns
        return NEVER

    def _edge_ns(self, before_ns: i64, after_ns: i64) -> i64:
        while after_ns - before_ns > _EDGE_NS:
            middle_ns = before_ns + (after_ns - before_ns) // 2
            if self._lit_at(middle_ns) == self.is_lit:
                before_ns = middle_ns
            else:
                after_ns = middle_ns
        return after_ns
