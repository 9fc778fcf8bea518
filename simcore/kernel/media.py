"""How a station's radio is divided among transfers, under the fixed and shared models."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from mypy_extensions import mypyc_attr

from edgelark.simcore.kernel.clock import Clock
from edgelark.simcore.kernel.work import Work

if TYPE_CHECKING:
    from edgelark.simcore.kernel.nodes import Device, Station
    from edgelark.simcore.kernel.uplink import Uplink


@mypyc_attr(allow_interpreted_subclasses=True)
class Medium:
    """The fixed model, in which each link has the rate to itself, and the base of the others."""

    capacity = math.inf  # what there is to divide: subcarriers, or one link
    divided = False

    def __init__(self, clock: Clock, station: Station, rate_bps: float) -> None:
        self.clock = clock
        self.station = station
        self.rate_bps = rate_bps
        self.members: dict[Work, Uplink] = {}
        self.used = 0.0
        self.used_ns = 0.0
        self.settled_ns = 0

    def join(self, uplink: Uplink, work: Work) -> None:
        self.members[work] = uplink
        uplink.pace(work, uplink.rate_bps or self.rate_bps, work.asked_w)

    def leave(self, work: Work) -> None:
        del self.members[work]

    def update(self, work: Work) -> None:
        """A member asks for another power or number of subcarriers."""

    def outlook(self, device: Device, power_w: float, subcarriers: int) -> tuple[float, float]:
        """Estimate the wait in seconds, and then the rate, of a transfer that joins now."""
        return 0.0, device.uplink.rate_bps or self.rate_bps

    def interference(self) -> float:
        return 0.0

    def follow(self, group: str) -> None:
        """The devices of a group have moved."""

    def use(self, used: float) -> None:
        """Note how much of the capacity is in use from now on."""
        now_ns = self.clock.now_ns
        self.used_ns += self.used * (now_ns - self.settled_ns)
        self.settled_ns = now_ns
        self.used = used


@mypyc_attr(allow_interpreted_subclasses=True)
class EqualSharing(Medium):
    """The station's rate, divided anew whenever a transfer starts or ends."""

    capacity = 1.0
    divided = True

    def join(self, uplink: Uplink, work: Work) -> None:
        self.members[work] = uplink
        self._divide()

    def leave(self, work: Work) -> None:
        del self.members[work]
        self._divide()

    def outlook(self, device: Device, power_w: float, subcarriers: int) -> tuple[float, float]:
        return 0.0, self.rate_bps / (len(self.members) + 1)

    def weight(self, work: Work) -> float:
        return 1.0

    def _divide(self) -> None:
        self.use(1 if self.members else 0)
        weights = [self.weight(work) for work in self.members]
        total = sum(weights)
        for (work, uplink), weight in zip(self.members.items(), weights, strict=True):
            if not work.gone:
                uplink.pace(work, self.rate_bps * weight / total, work.asked_w, "shared")


def square_root_weight(power_w: float, size_bits: float, charge: float) -> float:
    """Return √(p D / E), the share that minimises Σ p D / (E r) (Wei et al., 2022, eq. 8).

    `charge` is the battery's level as a share of its capacity, counted as at least 1%.
    """
    return math.sqrt(power_w * size_bits / max(charge, 0.01))


class SquareRootSharing(EqualSharing):
    def weight(self, work: Work) -> float:
        return square_root_weight(work.asked_w, work.total, work.job.device.charge())


class SerialSharing(Medium):
    """One transfer at a time, in order of entry."""

    capacity = 1.0
    divided = True

    def join(self, uplink: Uplink, work: Work) -> None:
        self.members[work] = uplink
        self.use(1)
        uplink.pace(work, self.rate_bps if len(self.members) == 1 else 0.0, work.asked_w, "turn")

    def leave(self, work: Work) -> None:
        del self.members[work]
        self.use(1 if self.members else 0)
        for first, uplink in self.members.items():
            if not first.rate:
                uplink.pace(first, self.rate_bps, first.asked_w, "turn")
            break

    def outlook(self, device: Device, power_w: float, subcarriers: int) -> tuple[float, float]:
        members = self.members.items()
        left = [uplink.remaining(work) for work, uplink in members if work.job.device is not device]
        return sum(left) / self.rate_bps, self.rate_bps
