"""A device's transmitter."""

import math
from typing import Final, cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.forecast import Forecast, held_s
from edgelark.simcore.kernel.core.job import Work
from edgelark.simcore.kernel.core.nodes import Station
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind, Unit, is_drained
from edgelark.simcore.kernel.events.clock import UPLINK_ENDS
from edgelark.simcore.kernel.events.duration import duration_ns
from edgelark.simcore.kernel.radio.codewords import Attempt, Code, whole_codewords
from edgelark.simcore.kernel.radio.loss import Loss
from edgelark.simcore.kernel.radio.medium import STALLED_BPS, Medium, Transfer
from edgelark.simcore.kernel.radio.transceiver import Transceiver
from edgelark.simcore.state import Constant
from edgelark.simcore.vocabulary import UPLINK, UPLINK_WAIT

_KIND: Final = Kind("uplink", "uplink", UPLINK_ENDS, (UPLINK_WAIT, UPLINK), True)
_SLACK: Final = 1e-6  # of a subcarrier, for the rounding of powers


@final
class Transmitter(Constant):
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
class Uplink(Transceiver):
    def __init__(
        self, context: Context, node: str, transmitter: Transmitter, discipline: Discipline
    ) -> None:
        super().__init__(context, node, _KIND, transmitter.links, discipline)
        self.transmitter = transmitter
        self.subcarriers = transmitter.subcarriers
        self.power_w = transmitter.power_range_w(transmitter.subcarriers)[1]
        self.paused = False  # by an agent's zero power; a default of 0 W only means "unpriced"
        self.changes: i64 = 0
        self.lost_attempts: i64 = 0
        self.known_sinr = self.known_rate_bps = 0.0
        self.width_question: tuple[float, float, i64] = (0.0, 0.0, 0)  # the last one, of `even`
        self.useful_width: i64 = 0  # its answer
        self.attempts: dict[Work, Attempt] | None = None if transmitter.loss.code is None else {}

    def new_unit(self) -> Unit:
        transfer, own = Transfer(self), self.transmitter
        transfer.efficiency, transfer.circuit_w = own.efficiency, own.circuit_w
        return transfer

    def chosen_station(self, work: Work) -> Station | None:
        return work.route.via

    def medium_at(self, station: Station) -> Medium:
        return station.uplink

    def connect(self, work: Work, transfer: Transfer, medium: Medium) -> None:
        self._ask(work, transfer)
        if work.backoff_ends_ns > self.clock.now_ns:
            self.pace(work, 0.0, 0.0, "backoff")
            transfer.set(work.backoff_ends_ns)
        elif self._is_paused(work):
            self.pace(work, 0.0, 0.0, "zero power")
        else:
            transfer.power_w = transfer.asked_w
            transfer.own_rate_bps = self.transmitter.rate_bps
            medium.join(transfer)

    def pace(self, work: Work, rate: float, power_w: float, why: str) -> None:
        super().pace(work, rate, power_w, why)
        if self.attempts is not None:
            self._end_with_codeword(work, self.attempts.setdefault(work, Attempt()))

    def release(self, work: Work) -> None:
        super().release(work)
        if self.attempts is not None and work in self.attempts:
            self.attempts[work].go_on(self.clock.now_ns, 0.0)

    def withdraw(self, work: Work) -> None:
        super().withdraw(work)
        if self.attempts is not None:
            self.attempts.pop(work, None)

    def _end_with_codeword(self, work: Work, attempt: Attempt) -> None:
        """Put off the end that `pace` has just set, to that of the last codeword."""
        transfer, now_ns = cast(Transfer, work.unit), self.clock.now_ns
        if work.rate == 0.0 or (work.rate == STALLED_BPS and work.left > 0.0):
            attempt.go_on(now_ns, 0.0)
            return
        code = cast(Code, self.transmitter.loss.code)
        attempt.go_on(now_ns, code.per_s(len(transfer.subcarriers)))
        transfer.set(now_ns + duration_ns(attempt.left_s(self.remaining(work) / work.rate)))

    def finish(self, work: Work) -> None:
        loss, transfer = self.transmitter.loss, cast(Transfer, work.unit)
        work.at = transfer.peer()
        if loss.is_possible:
            medium = transfer.medium
            if medium is None and not transfer.is_drained:  # its backoff has ended
                self.trace.cause = work.event
                self.serve(work)
                return
            if medium is not None:
                medium.judge()
            codewords = 1.0 if self.attempts is None else self.attempts.pop(work).needed
            if work.collided or loss.strikes(work, codewords):
                self._lose(work, transfer.peer(), loss)
                return
        super().finish(work)

    def _lose(self, work: Work, station: Station, loss: Loss) -> None:
        self.settle(work)
        work.losses += 1
        work.job.lost_attempts += 1
        self.lost_attempts += 1
        self.trace.lost(work, station.member.code)
        work.collided = False
        if work.losses > loss.retries:
            self.router.drop([work.job], "lost")
            return
        work.left, backoff_ns = work.total, loss.backoff_ns(work)
        transfer = cast(Transfer, work.unit)
        if transfer.is_drained:
            transfer.is_drained = False
            if not backoff_ns and transfer.medium is not None and self._may_go_on(work):
                self.pace(work, transfer.kept_rate, transfer.kept_w, "retry")
                return
        if backoff_ns or work.rate == 0.0:
            work.backoff_ends_ns = self.clock.step_end_ns(self.clock.now_ns, backoff_ns)
            self.release(work)
            if self.on:
                self.serve(work)
            else:
                self.pace(work, 0.0, 0.0, "off")
        else:
            self.pace(work, work.rate, work.power_w, "retry")

    def _may_go_on(self, work: Work) -> bool:
        """Say whether all is as it was when a part that has held its link stopped sending."""
        changed = self._ask(work, cast(Transfer, work.unit))
        return not (changed or self.is_misplaced(work) or self._is_paused(work))

    def reconsider(self) -> None:
        """Move, pause or resume each transfer as its station now asks. It keeps its progress."""
        for work in self.running.members():
            if self.on and self.is_misplaced(work):
                self.release(work)
                self.serve(work)

    def change(self, power_w: float | None, subcarriers: int | None) -> None:
        """Take new settings, which override those of the parts that are being sent."""
        self.changes += 1
        if power_w is not None:
            self.power_w, self.paused = power_w, power_w == 0.0
        if subcarriers is not None:
            self.subcarriers = subcarriers
        for work in self.running.members():
            route = work.route
            if route.power_w or route.subcarriers:
                work.route = route.with_settings(
                    route.power_w if power_w is None else 0.0,
                    route.subcarriers if subcarriers is None else 0,
                    route.frequency_hz,
                )
            if self.on and not is_drained(work):
                self._resend(work, cast(Transfer, work.unit))

    def foresee(self, work: Work, bits: float, forecast: Forecast) -> None:
        device, route, station = work.job.device, work.route, self.station_for(work)
        power_w, ready_s, rate_bps = route.power_w or self.power_w, 0.0, 0.0
        width = route.subcarriers or self.subcarriers
        if station.up and not self._is_paused(work):
            ready_s, rate_bps = station.uplink.outlook(device, station, power_w, width)
            rate_bps = self.transmitter.rate_bps or rate_bps
        loss = self.transmitter.loss
        attempts = loss.mean_attempts
        if loss.is_possible and self.has_room() and station.uplink.is_jammed(device):
            attempts = loss.mean_attempts_if_first_lost
            rate_bps = rate_bps if loss.retries else 0.0
        if rate_bps == 0.0:
            forecast.use(self, work, bits, 0.0, math.inf, 0.0)
            return
        if not self.has_room():
            ready_s += self.backlog() / rate_bps / self.units
        attempt_s = bits / rate_bps
        if loss.code is not None or self.transmitter.ties_power_to_width():
            width = station.uplink.width_for(device, station, power_w, width)
            power_w = min(power_w, float(width) * self.transmitter.max_subcarrier_w)
        if loss.code is not None and bits > 0.0:
            per_s = loss.code.per_s(width)
            codewords = whole_codewords(attempt_s * per_s, per_s)
            attempt_s, attempts = codewords / per_s, loss.mean_attempts_of(codewords)
        air_s = attempt_s * attempts
        alone_s, energy_j = (
            air_s + loss.paused_s(attempts),
            self.transmitter.drawn_w(power_w) * air_s,
        )
        if self.slots is not None and attempts > 1.0:  # each attempt takes whole slots
            alone_s = held_s(self.clock, attempt_s) * attempts + loss.paused_s(attempts)
        forecast.use(self, work, bits, ready_s + self.resumes_s(work), alone_s, energy_j)

    def _is_paused(self, work: Work) -> bool:
        return self.paused and work.route.power_w == 0.0

    def _ask(self, work: Work, transfer: Transfer) -> bool:
        """Note what a transfer asks for, and return whether that has changed."""
        power_w = work.route.power_w or self.power_w
        width = work.route.subcarriers or self.subcarriers
        changed = power_w != transfer.asked_w or width != transfer.asked_subcarriers
        transfer.asked_w, transfer.asked_subcarriers = power_w, width
        return changed

    def _resend(self, work: Work, transfer: Transfer) -> None:
        medium = transfer.medium
        if medium is not None and not self._is_paused(work):
            if self._ask(work, transfer):
                medium.scheduler.changed(medium, transfer)
        elif medium is not None or not self.paused:
            self.release(work)
            self.serve(work)
