"""What a transfer in a 5G cell does after an event, as the event's detail says."""

from __future__ import annotations

import re
from typing import NamedTuple

# The four waits come first, in the order of their words in `run.wording.CELL_WAITS`.
USES = FOR_GRANT, FOR_SLOT, FOR_RESEND, IN_QUEUE, ON_AIR, NO_LINK = range(6)
NOT_OF_A_CELL = -1
_WAITS = {
    "for a grant": FOR_GRANT,
    "for an uplink slot": FOR_SLOT,
    "for a downlink slot": FOR_SLOT,
    "for a resend": FOR_RESEND,
}
_BLOCK = re.compile(r"(resend, )?MCS (\d+)(, not decoded)?")


class Transmission(NamedTuple):
    """A transport block's slot on the air."""

    mcs: int
    is_resend: bool
    is_decoded: bool


def transmission(reason: str) -> Transmission | None:
    found = _BLOCK.fullmatch(reason)
    return Transmission(int(found[2]), bool(found[1]), not found[3]) if found else None


def use(reason: str) -> int:
    """Return what the time after an event counts as. A failed slot counts with the resends."""
    if block := transmission(reason):
        return ON_AIR if block.is_decoded and not block.is_resend else FOR_RESEND
    return _WAITS.get(reason, NOT_OF_A_CELL)
