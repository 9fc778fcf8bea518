"""When stations were down: in an outage, or off with an empty battery."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgelark.analysis.run.stored import StoredRun
from edgelark.analysis.trace.files import open_trace
from edgelark.analysis.trace.text import listed, moment
from edgelark.simcore.arrays import Floats
from edgelark.simcore.inputs import units
from edgelark.simcore.vocabulary import KINDS

MOST_NAMED = 3
_ENDS = {"up": "down", "on": "off"}


class Downtime(NamedTuple):
    station: str
    start_s: float
    end_s: float
    is_off: bool = False  # with an empty battery, and not in an outage

    def __str__(self) -> str:
        why = "had an empty battery" if self.is_off else "had an outage"
        return f"{self.station} {why} from {moment(self.start_s)} to {moment(self.end_s)}"


def downtimes(result: StoredRun) -> list[Downtime]:
    """Return them by start. Without a trace, only outages at fixed times are known."""
    if not result.summary.get("down_share"):
        return []
    found = _traced(result) if result.has_trace else _listed(result)
    return sorted((each for each in found if each.end_s > each.start_s), key=lambda d: d.start_s)


def _traced(result: StoredRun) -> Iterator[Downtime]:
    codes = {name: code for code, name in enumerate(KINDS)}
    file = open_trace(result.trace_source)
    kinds = file.whole("kind", np.int8, codes)  # a byte for each event
    rows = np.flatnonzero(np.isin(kinds, [codes[kind] for kind in (*_ENDS, *_ENDS.values())]))
    stations = set(result.table("stations")["station"].to_pylist())
    rows = rows[np.array([node in stations for node in file.texts("node", rows)], bool)]
    since_s: dict[tuple[str, str], float] = {}
    for event in file.events(rows):
        key = event.node or "", _ENDS.get(event.kind, event.kind)
        if event.kind not in _ENDS:
            since_s[key] = event.time_s
        elif key in since_s:
            yield Downtime(key[0], since_s.pop(key), event.time_s, key[1] == "off")
    for (station, kind), start_s in since_s.items():
        yield Downtime(station, start_s, result.summary["duration_s"], kind == "off")


def _listed(result: StoredRun) -> Iterator[Downtime]:
    groups = result.scenario.get("stations") or {}
    for row in result.table("stations").select(["station", "group"]).to_pylist():
        outages = groups.get(row["group"], {}).get("outages")
        for outage in outages if isinstance(outages, list) else ():
            times = outage["start"], outage["duration"]
            if all(isinstance(time, str | int | float) for time in times):
                start_s, lasts_s = (units.parse_quantity(time, units.TIME) for time in times)
                end_s = min(start_s + lasts_s, result.summary["duration_s"])
                yield Downtime(row["station"], start_s, end_s)


def merged_s(downs: Sequence[Downtime]) -> tuple[Floats, Floats]:
    """Return the starts and ends of the times in which any station was down."""
    starts_s = np.array([each.start_s for each in downs])
    ends_s = np.maximum.accumulate([each.end_s for each in downs])
    is_new = np.append(True, starts_s[1:] > ends_s[:-1])
    return starts_s[is_new], ends_s[np.roll(is_new, -1)]


def overlaps(downs: Sequence[Downtime], from_s: Floats, to_s: Floats) -> NDArray[np.bool_]:
    """Say which of some spans of time meet a downtime. One that ends as it begins does."""
    starts_s, ends_s = merged_s(downs)
    return np.asarray(np.append(starts_s, np.inf)[np.searchsorted(ends_s, from_s, "right")] <= to_s)


def named(downs: Sequence[Downtime]) -> str:
    return listed(downs, MOST_NAMED)
