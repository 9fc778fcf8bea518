"""Keeps each device, and its transfers, with the right station as nodes move and stations fail."""

from __future__ import annotations

from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.roaming import Roaming
from edgelark.simcore.kernel.events.clock import WORLD
from edgelark.simcore.kernel.events.heap import Event
from edgelark.simcore.kernel.radio.association import Association
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.radio.medium import TransferState
from edgelark.simcore.kernel.routing.serving import Serving


@final
class Reconnection(Event):
    """Brings a device's transfers in line with its station and that station's state."""

    def __init__(self, context: Context, device: Node, cause: i64) -> None:
        super().__init__()
        self.context = context
        self.device = device
        self.cause = cause

    def happen(self) -> None:
        trace, downlink = self.context.trace, self.device.receiver
        trace.cause = self.cause
        self.device.transmitter.reconsider()
        if downlink is None:
            return
        for part in downlink.running.members():
            if not part.gone and downlink.is_misplaced(part):
                # What is left sets out again from the station that it was at.
                part.at, part.event = cast(TransferState, part.unit).peer(), self.cause
                trace.finished(part)
                downlink.withdraw(part)
                part.bits, part.hop = part.left, None
                self.context.router.resume(part)


@final
class Handovers(Roaming):
    def __init__(
        self,
        context: Context,
        association: Association,
        serving: Serving,
        band: Band | None,
        stations: list[Node],
        devices: list[Node],
        interruption_ns: i64,
    ) -> None:
        super().__init__(devices)
        self.context = context
        self.association = association
        self.serving = serving
        self.band = band
        self.stations = stations
        self.interruption_ns = interruption_ns

    def moved(self, nodes: list[Node], cause: i64) -> None:
        if nodes[0].is_wired:
            association = self.association
            association.lay_out()
            self._reassess([d for d in self._devices() if association.follows(d, nodes)], cause)
        elif self.moving_stations:
            self._reassess(nodes, cause)
        else:
            self._reassess([d for d in nodes if not self.association.keeps(d)], cause)
        self.context.trace.cause = cause
        if self.band is not None:
            self.band.follow()
            for station in self.stations:
                station.uplink.scheduler.moved(station.uplink, nodes[0].member.group)
        if self.association.is_limited:
            self.serving.bind_waiting()
            self._reconnect(self._devices() if nodes[0].is_wired else nodes, cause)
        super().moved(nodes, cause)

    def lay_out(self) -> None:
        self.association.lay_out()

    def switched(self, stations: list[Node], causes: list[int]) -> None:
        context, cause = self.context, causes[-1]
        for index, station in enumerate(stations):
            server = station.processor
            if server is not None and station.in_outage:
                parts = server.running.members() + server.waiting_in_order()
                context.trace.cause = causes[index]
                context.router.drop(list({part.task: None for part in parts}), "outage")
        devices = self._devices()
        self.association.switched()
        self._reassess([d for d in devices if self.association.concerns(d, stations)], cause)
        context.trace.cause = cause
        self.serving.switched()
        self._reconnect(devices, cause)

    def _reconnect(self, devices: list[Node], cause: i64) -> None:
        for device in devices:
            receiver = device.receiver
            if device.transmitter.has_transfers() or (
                receiver is not None and receiver.running.size
            ):
                Reconnection(self.context, device, cause).happen()

    def _devices(self) -> list[Node]:
        return [device for group in self.attending.values() for device in group]

    def _reassess(self, devices: list[Node], cause: i64) -> None:
        for device in devices:
            station = self.association.reassess(device)
            if station is not None and station is not device.station:
                self._hand_over(device, station, cause)

    def _hand_over(self, device: Node, station: Node, cause: i64) -> None:
        clock, attachment = self.context.clock, device.attachment
        old = cast(Node, device.station).name
        cause = self.context.trace.note(
            "handover", cause, device.member.code, station.member.code, old
        )
        device.station, attachment.changed = station, True
        reconnection = Reconnection(self.context, device, cause)
        if device.present:
            attachment.handovers += 1
            attachment.resumes_ns = clock.now_ns + self.interruption_ns
            reconnection.happen()
            if self.interruption_ns:
                clock.schedule(attachment.resumes_ns, WORLD, reconnection)
