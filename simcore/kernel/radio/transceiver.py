"""A device's end of a radio, in either direction.

Each of its links carries one part, at the rate that a station's medium gives it. A transfer follows
its device from station to station, waits while there is none, and is sent again if it is lost.
`Transmitter` and `Receiver` say only which station and medium that is, and what is drawn. On a
direct link, the device that receives stands in the station's place.
"""

import math
from typing import cast

from mypy_extensions import i64

from edgelark.simcore.kernel.core.hop import Hop, Link
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind, Unit
from edgelark.simcore.kernel.core.stage import Stages, StageState
from edgelark.simcore.kernel.core.waiting import Ranking
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.events.duration import duration_ns, held_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.events.stopwatch import Stopwatch
from edgelark.simcore.kernel.radio.attempts import Attempts
from edgelark.simcore.kernel.radio.codewords import Code, Codewords, whole_codewords
from edgelark.simcore.kernel.radio.hardware import Hardware
from edgelark.simcore.kernel.radio.loss import Loss, mean_attempts
from edgelark.simcore.kernel.radio.medium import STALLED_BPS, Medium, TransferState


def hindrance(device: Node, station: Node, chosen: bool) -> str:
    """Say what keeps a device from a station. A handover spares one that the agent has chosen."""
    if not station.hears(device):
        if station.in_outage:
            return "outage"
        return "off" if station.covers(device) else "out of range"
    is_spared = chosen or not station.is_wired
    return "handover" if not is_spared and device.now_ns() < device.attachment.resumes_ns else ""


def is_clear(device: Node, station: Node) -> bool:
    """Say, far more quickly, whether it is sure that there is no `hindrance`."""
    return station.hears_all and station.up and not device.attachment.handovers


def _retries_by_errors(stage: StageState, losses: list[float], most: i64) -> float:
    """Return the mean number of retries, given the chances that the first 1, 2, … attempts fail.

    The stage gets the one chance for every retry that gives the same chance of losing them all.
    """
    stage.first_loss, stage.retry_loss = losses[0], 0.0
    if most == 0 or losses[0] == 0.0:
        return 0.0
    later = losses[-1] / losses[-2] if len(losses) > 1 else 0.0  # of each that is not listed
    unlisted = most + 1 - len(losses)
    all_lost = losses[-1] * math.pow(later, float(unlisted))
    stage.retry_loss = min(math.pow(all_lost / losses[0], 1.0 / float(most)), 1.0)
    return math.fsum(losses[:-1]) + losses[-1] * mean_attempts(later, unlisted)


class Transceiver(Link):
    """`hardware` is the sender's: the device's own on the way up, a station's on the way down."""

    def __init__(
        self, context: Context, name: str, kind: Kind, hardware: Hardware, discipline: Discipline
    ) -> None:
        super().__init__(context, name, kind, hardware.links, discipline)
        self.hardware = hardware
        self.subcarriers = hardware.subcarriers
        self.power_w = hardware.power_range_w(hardware.subcarriers)[1]
        self.lost_attempts: i64 = 0
        self.attempts: dict[PartState, Attempts] | None = {} if hardware.loss.is_possible else None
        self.own_hop: Hop | None = None  # until it is first needed
        # An agent asks the same of a medium for each of its targets, so the last answers are kept:
        self.known_sinr = self.known_rate_bps = 0.0
        self.width_question: tuple[float, float, i64, i64] = (0.0, 0.0, 0, 0)
        self.useful_width: i64 = 0

    # What the directions differ in:

    def chosen_station(self, part: PartState) -> Node | None:
        """Return the station that the part's own `via` gives it, if it does."""
        raise NotImplementedError

    def medium_at(self, station: Node) -> Medium:
        raise NotImplementedError

    def receiver_by(self, part: PartState, station: Node) -> Node:
        """Return the node that gets a part's bits, given the station at the other end."""
        raise NotImplementedError

    def hardware_for(self, peer: Node) -> Hardware:
        return self.hardware

    def asked_w(self, part: PartState, peer: Node) -> float:
        return self.power_w

    def asked_subcarriers(self, part: PartState, peer: Node) -> i64:
        return self.subcarriers

    def is_paused(self, part: PartState) -> bool:
        return False

    def drawn_w(self, radiated_w: float) -> float:
        """Return what the device draws for one transfer."""
        return self.hardware.drawn_w(radiated_w)

    def station_w(self, sender: Hardware, radiated_w: float) -> float:
        """Return what the station draws for one transfer."""
        return 0.0

    # What they share:

    def hop(self) -> Hop:
        if self.own_hop is None:
            self.own_hop = Hop(self, None, None)
        return self.own_hop

    def receiver(self, part: PartState) -> Node:
        return self.receiver_by(part, self._peer(part, None))

    def device(self) -> Node:
        return cast(Node, self.node)

    def take(self, part: PartState, bits: float) -> bool:
        if bits == 0.0 and not self.obstacle(part):
            part.at = self.receiver_by(part, self.station_for(part))
            return False
        return super().take(part, bits)

    def delay_ns(self, part: PartState, hop: Hop) -> i64:
        peer = self._peer(part, hop.receiver)
        reach = peer.reach
        return i64(0) if reach is None else reach.delay_ns(self.device().row, peer.row)

    def has_one_rate(self) -> bool:
        medium = cast(TransferState, cast(PartState, self.running.first).unit).medium
        return medium is not None and not medium.is_divided()

    def sending_left_s(self, part: PartState) -> float:
        transfer = cast("TransferState | None", part.unit)
        if transfer is not None and transfer.medium is not None and transfer.medium.is_slotted:
            return transfer.medium.left_s(transfer)
        return super().sending_left_s(part)

    def start_next_to(self, station: Node) -> None:
        """Let the first waiting part share a link whose part is all in blocks, if it can follow."""
        if self.waiting_parts and self.on:
            part = cast(Ranking, self.waiting).first()
            if self.station_for(part) is station and not (
                self.obstacle(part) or self.is_paused(part)
            ):
                self.start_queued(part)

    def queued_since_ns(self) -> i64:
        """Return since when the first waiting part has been here. There must be one."""
        return cast(Ranking, self.waiting).first().since_ns

    def new_unit(self) -> Unit:
        return TransferState(self, self.hardware)

    def station_for(self, part: PartState) -> Node:
        """Return the other end of the link, for a part that is at this hop."""
        return self._peer(part, None if part.hop is None else part.hop.receiver)

    def _peer(self, part: PartState, given: Node | None) -> Node:
        # Plans are checked before they are placed, so there is a station.
        return given or self.chosen_station(part) or cast(Node, self.device().station)

    def obstacle(self, part: PartState) -> str:
        return hindrance(
            self.device(), self.station_for(part), self.chosen_station(part) is not None
        )

    def serve(self, part: PartState) -> None:
        transfer = cast(TransferState, part.unit)
        if self.attempts is not None:
            transfer.attempts = self.attempts.setdefault(part, Attempts()) if part.total else None
        device, given = cast(Node, self.node), cast(Hop, part.hop).receiver
        station = given or self.chosen_station(part) or cast(Node, device.station)
        if station is not transfer.station:
            transfer.station, transfer.sender = station, self.hardware_for(station)
        if not is_clear(device, station) and (why := self.obstacle(part)):
            transfer.cut_off_ns = self.clock.now_ns
            self.cut_off = self.cut_off or Stopwatch()
            self.cut_off.change(1, self.clock.now_ns)
            self.pace(part, 0.0, 0.0, why)
        elif part.total == 0.0:  # it has only waited for the other end
            self.pace(part, math.inf, 0.0, "")
        else:
            self.connect(part, transfer, self.medium_at(station))

    def pace(self, part: PartState, rate: float, power_w: float, why: str) -> None:
        super().pace(part, rate, power_w, why)
        transfer = cast(TransferState, part.unit)
        if (attempts := transfer.attempts) is not None:
            if transfer.sender.loss.code is not None:
                self._end_with_codeword(part, attempts.codewords, transfer.sender.loss.code)
            if attempts.reception is not None:
                attempts.reception.go_on(self.clock.now_ns, part.rate > STALLED_BPS)
        if transfer.is_pooled:  # the pool times its end
            transfer.due_ns = NEVER

    def remaining(self, part: PartState) -> float:
        transfer = cast("TransferState | None", part.unit)
        if transfer is not None and transfer.is_pooled:
            return cast(Medium, transfer.medium).pooled_bits(transfer)
        return super().remaining(part)

    def release(self, part: PartState) -> None:
        transfer = cast(TransferState, part.unit)
        if transfer.medium is not None:
            transfer.medium.leave(transfer)
        else:
            self._book_cut_off(part, transfer)
        if transfer.attempts is not None:
            transfer.attempts.codewords.go_on(self.clock.now_ns, 0.0)
            if transfer.attempts.reception is not None:
                transfer.attempts.reception.go_on(self.clock.now_ns, False)

    def withdraw(self, part: PartState) -> None:
        super().withdraw(part)
        if self.attempts is not None:
            self.attempts.pop(part, None)

    def finish(self, part: PartState) -> None:
        transfer = cast(TransferState, part.unit)
        attempts, medium = transfer.attempts, transfer.medium
        if attempts is not None:
            if medium is None and not transfer.is_drained:  # its backoff has ended
                self.trace.cause = part.event
                self.serve(part)
                return
            if medium is not None:
                medium.judge()
                medium.note_attempt(attempts.collided)
            codewords, error, loss = attempts.codewords.needed, 0.0, transfer.sender.loss
            if attempts.reception is not None:
                error = attempts.reception.close(self.clock.now_ns, part.total, attempts.lost + 1)
            if attempts.collided or loss.strikes(part, attempts.lost, codewords, error):
                self._lose(part, transfer, attempts)
                return
        part.at = self.receiver_by(part, transfer.peer())
        super().finish(part)

    def close(self, part: PartState) -> None:
        if part.unit is not None:
            self._book_cut_off(part, cast(TransferState, part.unit))
        super().close(part)

    def is_misplaced(self, part: PartState) -> bool:
        """Say whether a running part should be at another station, or start or stop waiting."""
        transfer = cast(TransferState, part.unit)
        if transfer.is_drained:
            return False
        if self.station_for(part) is not transfer.station:
            return True
        return bool(self.obstacle(part)) != (transfer.cut_off_ns >= 0)

    def resumes_s(self, part: PartState) -> float:
        """Return what is left of a handover's interruption."""
        left_ns = self.device().attachment.resumes_ns - self.clock.now_ns
        return to_s(left_ns) if left_ns > 0 and self.chosen_station(part) is None else 0.0

    def reconsider(self) -> None:
        """Move, pause or resume each transfer as its station now asks. It keeps its progress."""
        for part in self.running.members():
            self.reconsider_part(part)

    def reconsider_part(self, part: PartState) -> None:
        if self.on and self.is_misplaced(part):
            self.release(part)
            self.serve(part)

    def ask(self, part: PartState, transfer: TransferState) -> bool:
        """Note what a transfer asks for, and return whether that has changed."""
        peer = transfer.peer()
        power_w, width = self.asked_w(part, peer), self.asked_subcarriers(part, peer)
        changed = power_w != transfer.asked_w or width != transfer.asked_subcarriers
        transfer.asked_w, transfer.asked_subcarriers = power_w, width
        return changed

    def foresee(self, part: PartState, amount: float, stages: Stages) -> None:
        if stages.repeat(self, part, amount):
            return
        device, station = self.device(), self._peer(part, stages.peer)
        is_heard = station.hears(device)
        resumes_s = self.resumes_s(part) if station.is_wired else 0.0
        if amount == 0.0 and is_heard:
            if resumes_s:
                stages.add(self, part, amount, 0.0, 0.0).ready_s = resumes_s
            return
        medium, hardware = self.medium_at(station), self.hardware_for(station)
        power_w, width = self.asked_w(part, station), self.asked_subcarriers(part, station)
        ready_s = rate_bps = 0.0
        if is_heard and not self.is_paused(part):
            ready_s, rate_bps = medium.outlook(device, station, power_w, width)
            rate_bps = hardware.rate_at_bps(self.clock.now_ns, rate_bps)
        if rate_bps == 0.0:
            stages.add(self, part, amount, math.inf, 0.0)
            return
        attempt_s = sending_s = amount / rate_bps
        sent_w, sent_width, codewords, code = power_w, width, 1.0, hardware.loss.code
        if code is not None or hardware.ties_power_to_width():
            sent_width = medium.width_for(device, station, power_w, width)
            sent_w = min(power_w, float(sent_width) * hardware.max_subcarrier_w)
        if medium.is_slotted:
            timing = medium.timing(self, station, amount, power_w, width, not stages.size)
            ready_s, attempt_s, sending_s, sent_w = timing
        if code is not None and amount > 0.0:
            per_s, pauses_s = code.per_s(sent_width), attempt_s - sending_s
            codewords = whole_codewords(sending_s * per_s, per_s)
            sending_s = codewords / per_s
            attempt_s = sending_s + pauses_s
        stage = stages.add(self, part, amount, attempt_s, self.drawn_w(sent_w) * sending_s)
        stage.station_j = self.station_w(hardware, sent_w) * sending_s
        # Codewords and the run's slots round each part up, which no steady rate would count.
        is_steady = medium.is_slotted and code is None and not self.clock.slot_ns
        stage.steady_bps = rate_bps if is_steady else 0.0
        if stage.station_j:
            stage.peer = station
        stage.ready_s, stage.is_divided = ready_s + resumes_s, medium.is_divided()
        if hardware.loss.is_possible:
            loss, chance = hardware.loss, hardware.loss.chance(codewords)
            losses = medium.foreseen_losses(stage, station, power_w, width, loss, chance)
            if losses:
                self._add_retries(stage, loss, _retries_by_errors(stage, losses, loss.retries))
            else:
                self._add_retries(stage, loss, self._mean_retries(stage, medium, loss, chance))

    def _mean_retries(self, stage: StageState, medium: Medium, loss: Loss, chance: float) -> float:
        """Note a stage's chances of a loss too. `chance` leaves out collisions."""
        first_collides = collides = medium.collision_share
        if self.has_room():
            # On clear air only later starts can hit it, which are half of those that would.
            is_jammed = medium.is_jammed(self.device())
            first_collides = 1.0 if is_jammed else 1.0 - math.sqrt(1.0 - collides)
        stage.first_loss = 1.0 - (1.0 - chance) * (1.0 - first_collides)
        stage.retry_loss = 1.0 - (1.0 - chance) * (1.0 - collides)
        return stage.first_loss * mean_attempts(stage.retry_loss, loss.retries)

    def _add_retries(self, stage: StageState, loss: Loss, retries: float) -> None:
        """Make a stage of one attempt one of the mean number."""
        stage.retries = float(loss.retries)
        stage.retry_s = held_s(self.clock, stage.length_s) + loss.mean_backoff_s
        stage.retries_s = retries * stage.retry_s
        stage.length_s += stage.retries_s
        stage.energy_j *= 1.0 + retries
        stage.station_j *= 1.0 + retries
        if stage.steady_bps and stage.retries_s:
            stage.steady_bps = stage.amount / (stage.amount / stage.steady_bps + stage.retries_s)
        if stage.first_loss == 1.0 and not loss.retries:
            stage.length_s = math.inf

    def describe(self, stage: StageState) -> Node:
        """Note in a stage what it asks of which node, for a medium to read. Return that node."""
        peer = stage.peer = self._peer(stage.part, stage.peer)
        stage.comparison = 0  # it is no longer as it was listed
        stage.power_w = self.asked_w(stage.part, peer)
        stage.width = self.asked_subcarriers(stage.part, peer)
        return peer

    def divide(self, stages: list[StageState]) -> None:
        by_station: dict[Node, list[StageState]] = {}
        for stage in stages:
            by_station.setdefault(self.describe(stage), []).append(stage)
        for station, together in by_station.items():
            medium = self.medium_at(station)
            medium.divide(together)
        if len(by_station) > 1:
            medium.disturb(by_station)

    def connect(self, part: PartState, transfer: TransferState, medium: Medium) -> None:
        self.ask(part, transfer)
        attempts = transfer.attempts
        if attempts is not None and attempts.backoff_ends_ns > self.clock.now_ns:
            self.pace(part, 0.0, 0.0, "backoff")
            transfer.set(attempts.backoff_ends_ns)
        elif self.is_paused(part):
            self.pace(part, 0.0, 0.0, "zero power")
        else:
            transfer.power_w = transfer.asked_w
            medium.join(transfer)

    def _end_with_codeword(self, part: PartState, codewords: Codewords, code: Code) -> None:
        """Put off the end that `pace` has just set, to that of the last codeword."""
        transfer, now_ns = cast(TransferState, part.unit), self.clock.now_ns
        if part.rate == 0.0 or (part.rate == STALLED_BPS and part.left > 0.0):
            codewords.go_on(now_ns, 0.0)
            return
        codewords.go_on(now_ns, code.per_s(len(transfer.subcarriers)))
        transfer.set(now_ns + duration_ns(codewords.left_s(self.remaining(part) / part.rate)))

    def _lose(self, part: PartState, transfer: TransferState, attempts: Attempts) -> None:
        loss = transfer.sender.loss
        self.settle(part)
        attempts.lost += 1
        part.task.lost_attempts += 1
        self.lost_attempts += 1
        self.trace.lost(part, transfer.peer().member.code, attempts.lost, attempts.collided)
        attempts.collided, attempts.codewords = False, Codewords()
        if attempts.lost > loss.retries:
            self.router.drop([part.task], "lost")
            return
        part.left, backoff_ns = part.total, loss.backoff_ns(part, attempts.lost)
        if transfer.is_drained:
            transfer.is_drained = False
            if not backoff_ns and transfer.medium is not None and self._may_go_on(part):
                self.pace(part, transfer.kept_rate, transfer.kept_w, "retry")
                return
        if backoff_ns or part.rate == 0.0:
            attempts.backoff_ends_ns = self.clock.step_end_ns(self.clock.now_ns, backoff_ns)
            self.release(part)
            if self.on:
                self.serve(part)
            else:
                self.pace(part, 0.0, 0.0, "off")
        else:
            self.pace(part, part.rate, part.power_w, "retry")

    def _may_go_on(self, part: PartState) -> bool:
        """Say whether all is as it was when a part that has held its link stopped sending."""
        changed = self.ask(part, cast(TransferState, part.unit))
        return not (changed or self.is_misplaced(part) or self.is_paused(part))

    def _book_cut_off(self, part: PartState, transfer: TransferState) -> None:
        if transfer.cut_off_ns >= 0:
            part.add_cut_off(self.clock.now_ns - transfer.cut_off_ns)
            cast(Stopwatch, self.cut_off).change(-1, self.clock.now_ns)
            transfer.cut_off_ns = -1
