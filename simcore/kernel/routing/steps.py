"""The steps of a route. Each can be entered, and can foresee what entering would take."""

import math
from typing import Final, cast, final

from edgelark.simcore.kernel.core.forecast import Forecast
from edgelark.simcore.kernel.core.job import Job, Work
from edgelark.simcore.kernel.core.nodes import Device, Station
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.route import Step, Steps
from edgelark.simcore.kernel.radio.downlink import Downlink, chosen_way_down
from edgelark.simcore.kernel.radio.transceiver import hindrance
from edgelark.simcore.kernel.routing.backhaul import Backhaul

ON_THE_WAY: Final = 0
RECEIVED: Final = -1  # as a part's `hop`: once it is off the downlink, its bits have come


def report_bits(job: Job) -> float:
    """Return what goes up if a task stays on its device. A message is its own result."""
    if not job.flow.kind.to_station:
        return 0.0
    return job.result_bits or (0.0 if job.cycles else job.size_bits)


def entry(work: Work) -> Station | None:
    return work.route.via or work.job.device.station


@final
class Upload(Step):
    """The input goes to a station."""

    def enter(self, work: Work) -> bool:
        device, server = work.job.device, work.processor()
        if server is not None and (work.size_bits or work.cycles):
            server.expect(work)
        if not work.size_bits or device.wired:
            work.at = entry(work)
            return work.await_station()
        device.uplink.enter(work, work.size_bits)
        return True

    def foresee(self, work: Work, forecast: Forecast) -> None:
        device = work.job.device
        if work.size_bits and not device.wired:
            device.uplink.foresee(work, work.size_bits, forecast)


@final
class Cross(Step):
    """The input goes on to the target. A task with cycles takes the latency even without bits."""

    def __init__(self, backhaul: Backhaul) -> None:
        self.backhaul = backhaul

    def enter(self, work: Work) -> bool:
        work.bits = work.size_bits
        if not (work.bits or work.cycles):
            return work.await_station()
        return work.await_station() or self.backhaul.cross(work, cast(Station, work.route.host))

    def resume(self, work: Work) -> bool:
        return self.backhaul.go_on(work)

    def foresee(self, work: Work, forecast: Forecast) -> None:
        station = entry(work)
        if station is not None and not work.is_unbound() and (work.size_bits or work.cycles):
            host = cast(Station, work.route.host)
            self.backhaul.foresee(work, station, host, work.size_bits, forecast)


@final
class Compute(Step):
    def enter(self, work: Work) -> bool:
        processor = work.processor()
        if processor is None:
            return work.await_station() or self.resume(work)
        if work.cycles and processor.is_down():
            processor.router.drop([work.job], "outage")
            return True
        processor.stop_expecting(work)
        if not work.cycles:
            return self.resume(work)
        processor.enter(work, work.cycles)
        return True

    def resume(self, work: Work) -> bool:
        work.computed = True
        return False

    def foresee(self, work: Work, forecast: Forecast) -> None:
        processor = work.processor()
        if processor is not None and work.cycles:
            processor.foresee(work, forecast)
        elif work.is_unbound():
            forecast.delay(work, math.inf)


@final
class Report(Step):
    """A result that was computed on the device goes up to its station."""

    def enter(self, work: Work) -> bool:
        bits = report_bits(work.job) * work.route.share
        if bits:
            work.job.device.uplink.enter(work, bits)
        return bits > 0.0

    def foresee(self, work: Work, forecast: Forecast) -> None:
        bits = report_bits(work.job) * work.route.share
        if bits:
            work.job.device.uplink.foresee(work, bits, forecast)


class Deliver(Step):
    """Bits follow the device: over the backhaul to its station, as often as it takes, then down."""

    def __init__(self, context: Context, backhaul: Backhaul | None) -> None:
        self.context = context
        self.backhaul = backhaul

    def is_needed(self, job: Job) -> bool:
        raise NotImplementedError

    def bits(self, work: Work) -> float:
        raise NotImplementedError

    def source(self, work: Work) -> Station | None:
        """Return where the bits are. None is the device's own station."""
        raise NotImplementedError

    def enter(self, work: Work) -> bool:
        if not self.is_needed(work.job):
            return False
        work.bits = self.bits(work) * work.route.share
        work.at = self.source(work)
        work.hop = ON_THE_WAY
        return self.resume(work)

    def resume(self, work: Work) -> bool:
        device, backhaul = work.job.device, self.backhaul
        if work.hop == RECEIVED:
            return False
        if backhaul is not None and work.path is not None and backhaul.go_on(work):
            return True
        chosen = chosen_way_down(work)
        station = chosen or device.station
        if station is None:
            return False
        if backhaul is not None and backhaul.cross(work, station):
            return True
        if not self._needs_downlink(work, work.bits, station, chosen is not None):
            return False
        work.hop = RECEIVED
        self._downlink(device).enter(work, work.bits)
        return True

    def foresee(self, work: Work, forecast: Forecast) -> None:
        job = work.job
        if not self.is_needed(job) or work.is_unbound():
            return
        chosen, source = chosen_way_down(work), self.source(work)
        station, bits = chosen or job.device.station, self.bits(work) * work.route.share
        if station is None:
            return
        if self.backhaul is not None and source is not None:
            self.backhaul.foresee(work, source, station, bits, forecast)
        if self._needs_downlink(work, bits, station, chosen is not None):
            self._downlink(job.device).foresee(work, bits, forecast)

    def _needs_downlink(self, work: Work, bits: float, station: Station, chosen: bool) -> bool:
        if work.job.device.wired:
            return False
        takes_time = bits > 0.0 and station.downlink.rate_bps < math.inf
        return takes_time or bool(hindrance(work, station, chosen))

    def _downlink(self, device: Device) -> Downlink:
        if device.downlink is None:
            device.downlink = Downlink(self.context, device.name)
        return device.downlink


@final
class Download(Deliver):
    """What a part brings to its device before it starts."""

    def __init__(self, context: Context, backhaul: Backhaul | None, cloud: Station) -> None:
        super().__init__(context, backhaul)
        self.cloud = cloud

    def is_needed(self, job: Job) -> bool:
        return job.download_bits > 0.0

    def bits(self, work: Work) -> float:
        return work.job.download_bits

    def source(self, work: Work) -> Station | None:
        return self.cloud if work.job.flow.kind.from_cloud else None


@final
class Answer(Deliver):
    """A result comes back from a server. A task with cycles has one, even of no bits."""

    def is_needed(self, job: Job) -> bool:
        return not job.flow.kind.to_station and (job.cycles > 0.0 or job.result_bits > 0.0)

    def bits(self, work: Work) -> float:
        return work.job.result_bits

    def source(self, work: Work) -> Station | None:
        return work.route.host


def local_steps(context: Context, backhaul: Backhaul | None, cloud: Station) -> Steps:
    return Steps([Download(context, backhaul, cloud), Compute(), Report()])


def remote_steps(context: Context, backhaul: Backhaul | None, cloud: Station) -> Steps:
    out: list[Step] = [Download(context, backhaul, cloud), Upload()]
    onward: list[Step] = [] if backhaul is None else [Cross(backhaul)]
    return Steps([*out, *onward, Compute(), Answer(context, backhaul)], len(out))
