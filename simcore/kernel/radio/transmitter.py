"""A device's transmitter."""

import math
from typing import Final, cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.forecast import Forecast, held_s
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind, Unit, is_drained
from edgelark.simcore.kernel.events.clock import UPLINK_ENDS
from edgelark.simcore.kernel.events.duration import duration_ns
from edgelark.simcore.kernel.radio.codewords import Attempt, Code, whole_codewords
from edgelark.simcore.kernel.radio.loss import Loss
from edgelark.simcore.kernel.radio.medium import STALLED_BPS, Medium, TransferState
from edgelark.simcore.kernel.radio.transceiver import Transceiver
from edgelark.simcore.state import Constant
from edgelark.simcore.vocabulary import UPLINK, UPLINK_WAIT

_KIND: Final = Kind("uplink", "uplink", UPLINK_ENDS, (UPLINK_WAIT, UPLINK), True)
_SLACK: Final = 1e-6  # of a subcarrier, for the rounding of powers


@final
class Hardware(Constant):
    """What never changes about one. A `rate_bps` of 0 leaves the rate to the radio."""

    def __init__(
        self,
        links: float,
        max_w: float,
        subcarriers: i64,
        rate_bps: float,
        loss: Loss,
        min_w: float = 0.0,
        subcarrier_w: tuple[float, float] = (0.0, math.inf),
        widths: tuple[float, float] = (1.0, math.inf),
        efficiency: float = 1.0,
        circuit_w: float = 0.0,
    ) -> None:
        self.links = links
        self.max_w = max_w
        self.rate_bps = rate_bps
        self.loss = loss
        self.min_w = min_w
        self.min_subcarrier_w, self.max_subcarrier_w = subcarrier_w
        self.min_subcarriers, self.max_subcarriers = widths
        self.efficiency = efficiency
        self.circuit_w = circuit_w
        # The widths that its bounds on power leave:
        self.fewest: i64 = max(int(widths[0]), math.ceil(min_w / subcarrier_w[1] - _SLACK))
        self.most = min(widths[1], self.filled_by(max_w))
        self.subcarriers: i64 = max(i64(min(float(subcarriers), self.most)), self.fewest)

    def drawn_w(self, radiated_w: float) -> float:
        """Return what a link draws while it sends. The amplifier is as efficient at any power."""
        return radiated_w / self.efficiency + self.circuit_w

    def filled_by(self, power_w: float) -> float:
        """Return on how many subcarriers a power reaches the least that each must have."""
        return power_w / self.min_subcarrier_w + _SLACK if self.min_subcarrier_w else math.inf

    def ties_power_to_width(self) -> bool:
        return self.max_subcarrier_w < math.inf

    def power_range_w(self, subcarriers: i64) -> tuple[float, float]:
        width = float(subcarriers)
        least_w = max(self.min_w, width * self.min_subcarrier_w)
        return least_w, min(self.max_w, width * self.max_subcarrier_w)


@final
class Transmitter(Transceiver):
    def __init__(
        self, context: Context, node: str, transmitter: Hardware, discipline: Discipline
    ) -> None:
        super().__init__(context, node, _KIND, transmitter.links, discipline)
        self.hardware = transmitter
        self.subcarriers = transmitter.subcarriers
        self.power_w = transmitter.power_range_w(transmitter.subcarriers)[1]
        self.paused = False  # by an agent's zero power; a default of 0 W only means "unpriced"
        self.changes: i64 = 0
        self.lost_attempts: i64 = 0
        self.known_sinr = self.known_rate_bps = 0.0
        self.width_question: tuple[float, float, i64] = (0.0, 0.0, 0)  # the last one, of `even`
        self.useful_width: i64 = 0  # its answer
        self.attempts: dict[PartState, Attempt] | None = (
            None if transmitter.loss.code is None else {}
        )

    def new_unit(self) -> Unit:
        transfer, own = TransferState(self), self.hardware
        transfer.efficiency, transfer.circuit_w = own.efficiency, own.circuit_w
        return transfer

    def chosen_station(self, part: PartState) -> Node | None:
        return part.route.via

    def medium_at(self, station: Node) -> Medium:
        return station.uplink

    def connect(self, part: PartState, transfer: TransferState, medium: Medium) -> None:
        self._ask(part, transfer)
        if part.backoff_ends_ns > self.clock.now_ns:
            self.pace(part, 0.0, 0.0, "backoff")
            transfer.set(part.backoff_ends_ns)
        elif self._is_paused(part):
            self.pace(part, 0.0, 0.0, "zero power")
        else:
            transfer.power_w = transfer.asked_w
            transfer.own_rate_bps = self.hardware.rate_bps
            medium.join(transfer)

    def pace(self, part: PartState, rate: float, power_w: float, why: str) -> None:
        super().pace(part, rate, power_w, why)
        if self.attempts is not None:
            self._end_with_codeword(part, self.attempts.setdefault(part, Attempt()))

    def release(self, part: PartState) -> None:
        super().release(part)
        if self.attempts is not None and part in self.attempts:
            self.attempts[part].go_on(self.clock.now_ns, 0.0)

    def withdraw(self, part: PartState) -> None:
        super().withdraw(part)
        if self.attempts is not None:
            self.attempts.pop(part, None)

    def _end_with_codeword(self, part: PartState, attempt: Attempt) -> None:
        """Put off the end that `pace` has just set, to that of the last codeword."""
        transfer, now_ns = cast(TransferState, part.unit), self.clock.now_ns
        if part.rate == 0.0 or (part.rate == STALLED_BPS and part.left > 0.0):
            attempt.go_on(now_ns, 0.0)
            return
        code = cast(Code, self.hardware.loss.code)
        attempt.go_on(now_ns, code.per_s(len(transfer.subcarriers)))
        transfer.set(now_ns + duration_ns(attempt.left_s(self.remaining(part) / part.rate)))

    def finish(self, part: PartState) -> None:
        loss, transfer = self.hardware.loss, cast(TransferState, part.unit)
        part.at = transfer.peer()
        if loss.is_possible:
            medium = transfer.medium
            if medium is None and not transfer.is_drained:  # its backoff has ended
                self.trace.cause = part.event
                self.serve(part)
                return
            if medium is not None:
                medium.judge()
                medium.note_attempt(part.collided)
            codewords = 1.0 if self.attempts is None else self.attempts.pop(part).needed
            if part.collided or loss.strikes(part, codewords):
                self._lose(part, transfer.peer(), loss)
                return
        super().finish(part)

    def _lose(self, part: PartState, station: Node, loss: Loss) -> None:
        self.settle(part)
        part.losses += 1
        part.task.lost_attempts += 1
        self.lost_attempts += 1
        self.trace.lost(part, station.member.code)
        part.collided = False
        if part.losses > loss.retries:
            self.router.drop([part.task], "lost")
            return
        part.left, backoff_ns = part.total, loss.backoff_ns(part)
        transfer = cast(TransferState, part.unit)
        if transfer.is_drained:
            transfer.is_drained = False
            if not backoff_ns and transfer.medium is not None and self._may_go_on(part):
                self.pace(part, transfer.kept_rate, transfer.kept_w, "retry")
                return
        if backoff_ns or part.rate == 0.0:
            part.backoff_ends_ns = self.clock.step_end_ns(self.clock.now_ns, backoff_ns)
            self.release(part)
            if self.on:
                self.serve(part)
            else:
                self.pace(part, 0.0, 0.0, "off")
        else:
            self.pace(part, part.rate, part.power_w, "retry")

    def _may_go_on(self, part: PartState) -> bool:
        """Say whether all is as it was when a part that has held its link stopped sending."""
        changed = self._ask(part, cast(TransferState, part.unit))
        return not (changed or self.is_misplaced(part) or self._is_paused(part))

    def reconsider(self) -> None:
        """Move, pause or resume each transfer as its station now asks. It keeps its progress."""
        for part in self.running.members():
            if self.on and self.is_misplaced(part):
                self.release(part)
                self.serve(part)

    def change(self, power_w: float | None, subcarriers: int | None) -> None:
        """Take new settings, which override those of the parts that are being sent."""
        self.changes += 1
        if power_w is not None:
            self.power_w, self.paused = power_w, power_w == 0.0
        if subcarriers is not None:
            self.subcarriers = subcarriers
        for part in self.running.members():
            route = part.route
            if route.power_w or route.subcarriers:
                part.route = route.with_settings(
                    route.power_w if power_w is None else 0.0,
                    route.subcarriers if subcarriers is None else 0,
                    route.frequency_hz,
                )
            if self.on and not is_drained(part):
                self._resend(part, cast(TransferState, part.unit))

    def foresee(self, part: PartState, bits: float, forecast: Forecast) -> None:
        device, route, station = part.task.node, part.route, self.station_for(part)
        power_w, ready_s, rate_bps = route.power_w or self.power_w, 0.0, 0.0
        width = route.subcarriers or self.subcarriers
        if station.up and not self._is_paused(part):
            ready_s, rate_bps = station.uplink.outlook(device, station, power_w, width)
            rate_bps = self.hardware.rate_bps or rate_bps
        loss = self.hardware.loss
        attempts = loss.mean_attempts
        collides = station.uplink.collision_share
        if loss.is_possible and self.has_room() and station.uplink.is_jammed(device):
            attempts = loss.mean_attempts_among(1.0, collides)
            rate_bps = rate_bps if loss.retries else 0.0
        elif collides > 0.0:
            # On clear air only later starts can hit it, which are half of those that would.
            first = 1.0 - math.sqrt(1.0 - collides) if self.has_room() else collides
            attempts = loss.mean_attempts_among(first, collides)
        if rate_bps == 0.0:
            forecast.use(self, part, bits, 0.0, math.inf, 0.0)
            return
        if not self.has_room():
            ready_s += self.backlog() / rate_bps / self.units
        attempt_s = bits / rate_bps
        if loss.code is not None or self.hardware.ties_power_to_width():
            width = station.uplink.width_for(device, station, power_w, width)
            power_w = min(power_w, float(width) * self.hardware.max_subcarrier_w)
        if loss.code is not None and bits > 0.0:
            per_s = loss.code.per_s(width)
            codewords = whole_codewords(attempt_s * per_s, per_s)
            attempt_s, attempts = codewords / per_s, loss.mean_attempts_of(codewords)
        air_s = attempt_s * attempts
        alone_s, energy_j = (
            air_s + loss.paused_s(attempts),
            self.hardware.drawn_w(power_w) * air_s,
        )
        if self.slots is not None and attempts > 1.0:  # each attempt takes whole slots
            alone_s = held_s(self.clock, attempt_s) * attempts + loss.paused_s(attempts)
        forecast.use(self, part, bits, ready_s + self.resumes_s(part), alone_s, energy_j)

    def _is_paused(self, part: PartState) -> bool:
        return self.paused and part.route.power_w == 0.0

    def _ask(self, part: PartState, transfer: TransferState) -> bool:
        """Note what a transfer asks for, and return whether that has changed."""
        power_w = part.route.power_w or self.power_w
        width = part.route.subcarriers or self.subcarriers
        changed = power_w != transfer.asked_w or width != transfer.asked_subcarriers
        transfer.asked_w, transfer.asked_subcarriers = power_w, width
        return changed

    def _resend(self, part: PartState, transfer: TransferState) -> None:
        medium = transfer.medium
        if medium is not None and not self._is_paused(part):
            if self._ask(part, transfer):
                medium.scheduler.changed(medium, transfer)
        elif medium is not None or not self.paused:
            self.release(part)
            self.serve(part)
