"""Events happen by time, then phase, then turn, from the heap and from the calendar alike."""

import random
from functools import partial

import pytest

from edgelark.simcore.kernel.events.call import Call
from edgelark.simcore.kernel.events.clock import Clock

END_NS = 10**15


def happenings(seed, first_span_ns, calendar):
    """Each event schedules up to two more: at once, soon, or far beyond the calendar's pages."""
    rng, clock = random.Random(seed), Clock(END_NS, 10**6)
    planned, happened = [], []

    def plan(delay_ns, phase):
        entry = (clock.now_ns + delay_ns, phase, len(planned))
        planned.append(entry)
        clock.schedule(entry[0], phase, Call(partial(happen, entry)))

    def happen(entry):
        assert clock.now_ns == entry[0]
        happened.append(entry)
        for _ in range(rng.randrange(3) if len(planned) < 3000 else 0):
            delay_ns = rng.randrange(10 ** rng.randrange(13))
            plan(delay_ns, rng.randrange(0 if delay_ns else entry[1], 8))

    for _ in range(600):
        plan(rng.randrange(first_span_ns), rng.randrange(8))
    if calendar:
        clock.use_calendar()
    assert clock.advance(END_NS, 10**6)
    return happened, planned


@pytest.mark.parametrize("calendar", [False, True], ids=["heap", "calendar"])
@pytest.mark.parametrize("first_span_ns", [1, 50, 10**6, 10**12])
def test_events_happen_in_sorted_order(first_span_ns, calendar):
    happened, planned = happenings(first_span_ns, first_span_ns, calendar)
    assert len(planned) > 2000
    assert happened == sorted(planned)
