"""The one time 0 that all of a scenario's dated files share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.dates import (
    ORDERS,
    Times,
    moment_at,
    parse_moment,
    since_1970_ns,
    zone_of,
)
from edgelark.simcore.inputs.files import quoted
from edgelark.simcore.inputs.table import Floats

_EXAMPLE = "2025-01-31 14:05:00"


def parse_start(raw: Any) -> str:
    moment = parse_moment(raw.isoformat() if isinstance(raw, date) else str(raw))
    if moment is None:
        raise ValueError(f"is {quoted(str(raw))}. Give a date and time, such as {_EXAMPLE}.")
    return str(moment)


def zone_name(zone_s: int) -> str:
    return str(moment_at(0, zone_s).tzname())


@dataclass(frozen=True)
class Timeline:
    start: datetime | None  # as the scenario gives it
    dated: Sequence[tuple[Path, Times]]

    def shift_s(self, times: Times) -> float:
        """Return what to add to a file's seconds to count them from time 0."""
        if not (times.origins_ns and self.dated):
            return 0.0
        return (self._origin_ns(times, order := self._orders()[0]) - self._zero_ns(order)) / 1e9

    def seconds(self, times: Times) -> Floats:
        return times.seconds + self.shift_s(times)

    def zero(self) -> datetime | None:
        """Return time 0, if it has a date that can be read in one way only."""
        if self.start or not self.dated:
            return self.start
        zeros = set(map(self._zero_ns, self._orders()))
        return moment_at(zeros.pop(), self.dated[0][1].zone_s) if len(zeros) == 1 else None

    def check(self) -> None:
        """Refuse files whose times cannot be set side by side."""
        zoned = [file for file, times in self.dated if times.zone_s is not None]
        local = [file for file, times in self.dated if times.zone_s is None]
        if zoned and (local or self.start) and self._zone_s() is None:
            other = f"those of {local[0]} have" if local else "start has"
            raise InputError(
                f"the times of {zoned[0]} have a time zone, or are Unix times, and {other} none. "
                f'Give "start" with the zone of the local times, as in "start: {_EXAMPLE}+01:00".'
            )
        shifts = {
            tuple(self._origin_ns(times, order) - self._zero_ns(order) for _, times in self.dated)
            for order in self._orders()
        }
        if len(shifts) != 1:
            file = next(file for file, times in self.dated if len(times.origins_ns) > 1)
            raise InputError(
                f"in the dates of {file}, the day or the month could come first. Say which with "
                'the key "format" under "time", such as "%d/%m/%Y %H:%M:%S".'
            )

    def _orders(self) -> list[int]:
        return [
            order
            for order in range(ORDERS)
            if all(times.origin_in(order) is not None for _, times in self.dated)
        ]

    def _zone_s(self) -> int | None:
        return zone_of(self.start) if self.start else None

    def _origin_ns(self, times: Times, order: int) -> int:
        origin_ns = times.origin_in(order) or 0
        return origin_ns - 10**9 * (self._zone_s() or 0) * (times.zone_s is None)

    def _zero_ns(self, order: int) -> int:
        if self.start:
            return since_1970_ns(self.start)
        return min(self._origin_ns(times, order) for _, times in self.dated)
