"""One direction of a station's radio: its transfers, its access scheme and its scheduler."""

from __future__ import annotations

import math
from typing import Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Resource, Unit
from edgelark.simcore.kernel.core.stage import StageState
from edgelark.simcore.kernel.events.clock import WORLD, Clock
from edgelark.simcore.kernel.events.linked_set import LinkedSet
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.kernel.radio.attempts import Attempts
from edgelark.simcore.kernel.radio.hardware import Hardware
from edgelark.simcore.kernel.radio.loss import Loss
from edgelark.simcore.kernel.radio.measured import MeasuredRate
from edgelark.simcore.state import State

# The rate of a transfer that sends in vain. At 0 it would count as waiting, and draw no power.
STALLED_BPS: Final = 1e-30


@final
class TransferState(Unit):
    """One link of a device, and what it has of a station's radio while it carries a part."""

    def __init__(self, resource: Resource, sender: Hardware) -> None:
        super().__init__(resource)
        self.sender = sender
        self.station: Node | None = None  # or the device that receives it directly
        self.medium: Medium | None = None  # None while it is paused or cut off
        self.attempts: Attempts | None = None  # of its part, if that can be lost
        self.cut_off_ns: i64 = -1  # since when it has waited for a station
        self.entry: i64 = 0
        self.waits = False
        self.asked_w = 0.0
        self.asked_subcarriers: i64 = 0
        self.power_w = 0.0  # radiated
        self.station_w = 0.0  # what its station draws to send it down
        self.busy_s = 0.0  # the subcarrier-seconds that it waits for
        self.rate_change: RateChange | None = None  # once it has sent at a measured rate
        # On a shared link:
        self.weight = 0.0
        self.is_pooled = False  # then only its medium knows its rate and what is left
        self.virtual_end_bits = 0.0
        # On an OFDMA band:
        self.place: i64 = -1
        self.subcarriers = vec[i64]()
        self.snr = 0.0  # on one of them, at the mean gain
        self.noises = vec[float]()  # on each, as multiples of the thermal noise
        self.rated_noises = vec[float]()  # those from which its rate was last found
        self.fades = vec[float]()  # of its own signal, on each
        self.fades_block: i64 = -1
        self.leaks = vec[float]()  # like `snr`, at each station
        self.sharers: list[TransferState] | None = None  # of its subcarriers, at its station
        self.aside: LinkedSet[TransferState] | None = None  # where it waits for a better signal
        # For the band's histograms:
        self.noted_ns: i64 = 0
        self.noted_sinr = 0.0
        self.noted_bps = 0.0
        self.sinr_bin: i64 = 0
        self.rate_bin: i64 = 0

    def carried(self) -> PartState:
        return cast(PartState, self.part)

    def device(self) -> Node:
        return cast(Node, self.resource.node)

    def peer(self) -> Node:
        return cast(Node, self.station)

    def rate_bps(self) -> float:
        return cast(Medium, self.medium).pooled_bps(self) if self.is_pooled else self.carried().rate

    def granted(self) -> list[int]:
        return list(self.subcarriers) if self.place >= 0 else []

    def clear_noises(self) -> None:
        """Give each of its subcarriers the thermal noise alone."""
        width = len(self.subcarriers)
        if len(self.noises) != width:
            self.noises = vec[float]([1.0] * width)
            self.rated_noises, self.fades = self.noises[:], self.noises[:]
        for index in range(width):
            self.noises[index] = 1.0

    def power_on_w(self, width: i64) -> float:
        """Return the power that it asks for, as far as so many subcarriers may carry it."""
        return min(self.asked_w, float(width) * self.sender.max_subcarrier_w)

    def pace(self, rate_bps: float, why: str) -> None:
        self.resource.pace(self.carried(), rate_bps, self.sender.drawn_w(self.power_w), why)

    def follow(self, measured: MeasuredRate, why: str) -> None:
        """Send at the present rate, until it changes."""
        now_ns = self.clock.now_ns
        self.pace(measured.at_bps(now_ns) or STALLED_BPS, why)
        if self.rate_change is None:
            self.rate_change = RateChange(self)
        self.rate_change.set(measured.next_change_ns(now_ns))


@final
class RateChange(Timer):
    """The next step of a measured rate. Only a transfer sets it, so an idle link has no events."""

    def __init__(self, transfer: TransferState) -> None:
        super().__init__(transfer.clock, WORLD)
        self.transfer = transfer

    def ring(self) -> None:
        transfer = self.transfer
        measured = transfer.sender.measured
        if transfer.medium is not None and measured is not None:
            transfer.resource.trace.cause = transfer.carried().event
            transfer.follow(measured, "measured rate")


def in_order_of_entry(transfers: list[TransferState]) -> list[TransferState]:
    return [pair[1] for pair in sorted([(each.entry, each) for each in transfers])]


@final
class Allotment(State):
    """What an agent grants a transfer, checked."""

    def __init__(
        self, transfer: TransferState, share: float, subcarriers: list[int], power_w: float
    ) -> None:
        self.transfer = transfer
        self.share = share
        self.subcarriers = subcarriers
        self.power_w = power_w


class Scheduler(State):
    """Says who sends. This one leaves that to the access scheme's own rule."""

    def joined(self, medium: Medium, transfer: TransferState) -> None:
        medium.admit(transfer)

    def left(self, medium: Medium) -> None:
        medium.refill()

    def changed(self, medium: Medium, transfer: TransferState) -> None:
        medium.readmit(transfer)

    def moved(self, medium: Medium, group: str) -> None:
        """The nodes of a group have new positions."""
        medium.reconsider()

    def stalled(self, medium: Medium) -> None:
        """A transfer that is on the air has no rate."""
        medium.note_stall()

    def asks_agent(self) -> bool:
        """Have an agent grant later in this instant, if one does. Return whether one will."""
        return False


class Medium(State):
    """The fixed radio, on which each link has the rate to itself, and the base of all schemes."""

    def __init__(
        self, clock: Clock, scheduler: Scheduler, rate_bps: float, capacity: float
    ) -> None:
        self.clock = clock
        self.scheduler = scheduler
        self.rate_bps = rate_bps
        self.capacity = capacity  # what there is to divide: subcarriers, or one link
        self.sending: LinkedSet[TransferState] = LinkedSet()
        self.waiting: LinkedSet[TransferState] = LinkedSet()
        self.entries: i64 = 0
        self.used = 0.0
        self.used_ns = 0.0
        self.settled_ns: i64 = 0
        self.collision_share = 0.0  # of recent attempts
        self.is_slotted = False  # a transfer's present rate says nothing of the time that it needs

    def join(self, transfer: TransferState) -> None:
        self.entries += 1
        transfer.medium = self
        transfer.entry = self.entries
        self.scheduler.joined(self, transfer)

    def leave(self, transfer: TransferState) -> None:
        self.take_out(transfer)
        transfer.medium = None
        self.scheduler.left(self)

    def transfers(self) -> list[TransferState]:
        """Return those that send and those that wait, in order of entry."""
        return in_order_of_entry(self.sending.members() + self.waiting.members())

    def hold(self, transfer: TransferState, why: str) -> None:
        """A reason that begins with "for ", as "for a grant", is told as it is in the trace."""
        transfer.waits = True
        self.waiting.append(transfer)
        transfer.pace(0.0, why)

    def use(self, used: float) -> None:
        """Note how much of the capacity is in use from now on."""
        now_ns = self.clock.now_ns
        self.used_ns += self.used * float(now_ns - self.settled_ns)
        self.settled_ns = now_ns
        self.used = used

    # What an access scheme overrides:

    def utilisation(self) -> float:
        return self.used / self.capacity

    def is_divided(self) -> bool:
        return False

    def has_band(self) -> bool:
        return False

    def admit(self, transfer: TransferState) -> None:
        """Let a new transfer send or wait."""
        self.sending.append(transfer)
        measured = transfer.sender.measured
        if measured is None:
            transfer.pace(transfer.sender.rate_bps or self.rate_bps, "")
        else:
            transfer.follow(measured, "")

    def take_out(self, transfer: TransferState) -> None:
        """Free what a transfer has, or its place among the waiting."""
        if transfer.waits:
            transfer.waits = False
            self.waiting.remove(transfer)
        else:
            self.sending.remove(transfer)

    def pooled_bits(self, transfer: TransferState) -> float:
        """Return what is left of a transfer that `is_pooled`."""
        raise NotImplementedError

    def pooled_bps(self, transfer: TransferState) -> float:
        raise NotImplementedError

    def refill(self) -> None:
        """Hand out what has been freed."""

    def readmit(self, transfer: TransferState) -> None:
        """A transfer asks for another power or number of subcarriers."""

    def reconsider(self) -> None:
        """Gains have changed, so that some may have come into reach, or left it."""

    def note_stall(self) -> None:
        """A transfer that is on the air has no rate."""

    def judge(self) -> None:
        """Mark the attempts that have collided by now."""

    def note_attempt(self, collided: bool) -> None:
        """An attempt has run to its end."""

    def is_jammed(self, device: Node) -> bool:
        """Say whether an attempt that starts now is sure to collide."""
        return False

    def takes_grants(self) -> bool:
        return True

    def grant(self, allotments: list[Allotment]) -> None:
        """Divide it as an agent says. Other transfers pause."""
        raise NotImplementedError

    def outlook(
        self, device: Node, station: Node, power_w: float, subcarriers: i64
    ) -> tuple[float, float]:
        """Estimate the wait in seconds, and then the rate, of a transfer that joins now."""
        return 0.0, self.rate_bps

    def timing(
        self, link: Resource, station: Node, bits: float, power_w: float, asked: i64, is_next: bool
    ) -> tuple[float, float, float, float]:
        """If it `is_slotted`: estimate a transfer's wait, length, time on the air and mean power.

        It would join now if it `is_next`, and otherwise at some later time.
        """
        raise NotImplementedError

    def left_s(self, transfer: TransferState) -> float:
        """If it `is_slotted`: estimate how long one of its transfers has yet to go."""
        raise NotImplementedError

    def foreseen_losses(
        self,
        stage: StageState,
        station: Node,
        power_w: float,
        asked: i64,
        loss: Loss,
        chance: float,
    ) -> list[float]:
        """If its link model has errors: estimate the chance that the first 1, 2, … attempts fail.

        `stage` is one attempt, and `chance` that of its loss for any other cause.
        """
        return []

    def gain_among(
        self, devices: float, device: Node, station: Node, power_w: float, asked: i64
    ) -> float:
        """Return how many times as much a device's share carries when so many devices compete."""
        return 1.0

    def width_for(self, device: Node, station: Node, power_w: float, asked: i64) -> i64:
        """Return how many subcarriers a transfer that joins now would get."""
        return asked

    def divide(self, stages: list[StageState]) -> None:
        """Set the speed and power of one task's parts that would be here together."""

    def disturb(self, by_station: dict[Node, list[StageState]]) -> None:
        """Slow stages down that are sent to different stations at once, once each is divided."""

    def check_downlink(self, device: Node, station: Node) -> None:
        """Warn if its own channel says that the station's downlink could not reach a device."""

    def taken_by(self, stage: StageState) -> float:
        """Return how much of the capacity a stage has while it sends alone."""
        return 1.0

    def interference(self, listener: Node) -> float:
        """Return what a new transfer can expect where it arrives, as a multiple of the noise."""
        return 0.0

    def rate_spread(
        self, device: Node, station: Node, power_w: float, subcarriers: i64
    ) -> tuple[float, float]:
        """Return the relative deviation of a new transfer's rate, and how long a fade lasts."""
        return 0.0, math.inf

    def counts(self) -> dict[str, float]:
        """Return totals of its own since time 0, which the summary adds up over the nodes."""
        return {}


def fixed(clock: Clock, rate_bps: float) -> Medium:
    return Medium(clock, Scheduler(), rate_bps, math.inf)
