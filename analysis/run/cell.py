"""What a run's summary says of its 5G cells."""

from collections.abc import Mapping
from typing import Any

_MCS = "mcs_"


def cell_counts(summary: Mapping[str, Any]) -> dict[str, Mapping[str, float]]:
    """Return the counts of each direction that is scheduled slot by slot, used or not."""
    counts = summary.get("counts") or {}
    directions = [each for each in ("uplink", "downlink") if each in counts]
    return {each: counts[each] for each in directions if "first_failures" in counts[each]}


def blocks_by_mcs(counts: Mapping[str, float]) -> dict[int, float]:
    """Return the first transmissions at each MCS that was used, in rising order."""
    named = ((name, count) for name, count in counts.items() if name.startswith(_MCS) and count)
    return dict(sorted((int(name.removeprefix(_MCS)), count) for name, count in named))
