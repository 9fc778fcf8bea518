"""Radios that an agent divides, through `on_link`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import count, islice
from numbers import Integral
from typing import TYPE_CHECKING

from edgelark.simcore.errors import ImpossibleAction
from edgelark.simcore.hooks import Grant
from edgelark.simcore.kernel.bounds import checked_power_w, checked_subcarriers, within
from edgelark.simcore.kernel.clock import SCHEDULER, Clock
from edgelark.simcore.kernel.media import EqualSharing, Medium
from edgelark.simcore.kernel.ofdma import Band, Ofdma
from edgelark.simcore.kernel.timer import Timer
from edgelark.simcore.kernel.work import Work

if TYPE_CHECKING:
    from edgelark.simcore.kernel.nodes import Station
    from edgelark.simcore.kernel.uplink import Uplink

    _Medium = Medium
else:
    _Medium = object  # with two compiled bases, an instance gets the wrong one's defaults


class Scheduled(_Medium):
    """Asks the agent once an instant, after all else that happens in it."""

    ask_agent: Callable[[Scheduled], None]
    question: Timer
    cause = 0

    def listen(self, ask_agent: Callable[[Scheduled], None]) -> None:
        self.ask_agent = ask_agent
        self.question = Timer(self.clock, SCHEDULER, self._ask)

    def join(self, uplink: Uplink, work: Work) -> None:
        self.members[work] = uplink
        uplink.pace(work, 0.0, 0.0, "scheduler")
        self.reschedule()

    def leave(self, work: Work) -> None:
        del self.members[work]
        work.channels = ()
        self.reschedule()

    def update(self, work: Work) -> None:
        self.reschedule()

    def reschedule(self) -> None:
        if self.clock.trace:
            self.cause = self.clock.trace.cause
        self.question.set(self.clock.now_ns)

    def _ask(self) -> None:
        if self.members:
            self.ask_agent(self)
        else:
            self.use(0)

    def grant(self, grants: Mapping[Work, Grant]) -> None:
        raise NotImplementedError


class ScheduledSharing(Scheduled, EqualSharing):
    def grant(self, grants: Mapping[Work, Grant]) -> None:
        shares = {}
        for work, grant in grants.items():
            if grant.subcarriers is not None or grant.power_w is not None:
                raise ImpossibleAction("under the shared radio a Grant has only a share.")
            shares[work] = 1.0 if grant.share is None else within("share", grant.share, 0, 1)
        if (total := sum(shares.values())) > 1 + 1e-6:
            raise ImpossibleAction(f"the granted shares add up to {total:g}, which is above 1.")
        self.use(total)
        for work, uplink in self.members.items():
            rate_bps = self.rate_bps * shares.get(work, 0.0)
            if rate_bps != work.rate:
                uplink.pace(work, rate_bps, work.asked_w, "scheduler")


class ScheduledOfdma(Scheduled, Ofdma):
    def __init__(self, clock: Clock, station: Station, band: Band) -> None:
        Ofdma.__init__(self, clock, station, band)

    def grant(self, grants: Mapping[Work, Grant]) -> None:
        channels = self._channels(grants)
        powers_w = {
            work: _granted_w(work, grant, len(channels[work])) for work, grant in grants.items()
        }
        # Pauses first, so that no subcarrier is ever seen in two hands.
        for work, uplink in self.members.items():
            if work.channels and work.channels != channels.get(work):
                work.channels = ()
                uplink.pace(work, 0.0, 0.0, "scheduler")
        self.sending = {}
        for work, power_w in powers_w.items():
            uplink = self.members[work]
            if power_w and channels[work]:
                work.channels = channels[work]
                self.sending[work] = uplink
                self.send(uplink, work, power_w, "grant")
            elif work.channels:
                work.channels = ()
                uplink.pace(work, 0.0, 0.0, "scheduler")
        self.use(sum(len(work.channels) for work in self.sending))
        if self.band.fading:
            self.band.fading.blocks.watch(self.listener)

    def _channels(self, grants: Mapping[Work, Grant]) -> dict[Work, tuple[int, ...]]:
        """Honour the subcarriers that are named, then give each count the lowest free ones."""
        channels: dict[Work, tuple[int, ...]] = {}
        counts: dict[Work, int] = {}
        taken: set[int] = set()
        for work, grant in grants.items():
            if grant.share is not None:
                raise ImpossibleAction("under ofdma a Grant has subcarriers and power, no share.")
            asked = work.asked_subcarriers if grant.subcarriers is None else grant.subcarriers
            if isinstance(asked, Integral | float):
                counts[work] = checked_subcarriers(work.job.device, asked) if asked else 0
            else:
                channels[work] = self._named(work, asked, taken)  # type: ignore[arg-type]
        if (total := len(taken) + sum(counts.values())) > self.capacity:
            raise ImpossibleAction(f"{total} subcarriers are granted, of {self.capacity:g}.")
        free = (subcarrier for subcarrier in count() if subcarrier not in taken)
        return channels | {work: tuple(islice(free, int(n))) for work, n in counts.items()}

    def _named(self, work: Work, asked: Sequence[int], taken: set[int]) -> tuple[int, ...]:
        if not hasattr(asked, "__iter__"):
            raise ImpossibleAction(f"subcarriers is {asked!r}. Give a count or a list of indices.")
        named = list(asked)
        for subcarrier in named:
            if not isinstance(subcarrier, Integral) or not 0 <= int(subcarrier) < self.capacity:
                raise ImpossibleAction(f"the station has no subcarrier {subcarrier!r}.")
            if subcarrier in taken:
                raise ImpossibleAction(f"subcarrier {subcarrier} is granted twice.")
            taken.add(subcarrier)
        if named:
            checked_subcarriers(work.job.device, len(named))
        return tuple(sorted(map(int, named)))

    def follow(self, group: str) -> None:
        if any(work.job.device.group == group for work in self.members):
            self.reschedule()

    def fade(self, end_ns: int) -> bool:
        if self.members:
            if self.clock.trace:
                self.clock.trace.faded(self.station.name, next(iter(self.members)))
            self.reschedule()
        return False  # the next grant asks again


def _granted_w(work: Work, grant: Grant, width: int) -> float:
    device = work.job.device
    if grant.power_w is not None:
        return checked_power_w(device, grant.power_w, width)
    least_w, most_w = device.uplink.power_range_w(width)
    return min(max(work.asked_w, least_w), most_w)
