"""Gives the nodes their media and transmitters, for the three kinds of link."""

from __future__ import annotations

import math

from edgelark.simcore.kernel.build.links import Links
from edgelark.simcore.kernel.build.resources import disciplines
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.positions import Positions
from edgelark.simcore.kernel.core.reach import Reach
from edgelark.simcore.kernel.core.resource import Context, Discipline
from edgelark.simcore.kernel.core.roaming import Roaming
from edgelark.simcore.kernel.core.waiting import Order
from edgelark.simcore.kernel.radio.direct import DirectTransfers, DirectTransmitter
from edgelark.simcore.kernel.radio.hardware import Hardware
from edgelark.simcore.kernel.radio.medium import fixed
from edgelark.simcore.kernel.radio.receiving import Sending
from edgelark.simcore.kernel.radio.station import DownlinkFollower
from edgelark.simcore.kernel.radio.transmitter import Transmitter
from edgelark.simcore.kernel.routing.neighbours import DeviceSwitch, Neighbours
from edgelark.simcore.scenario import nodes as specs
from edgelark.simcore.scenario.joined import rate_file_of
from edgelark.simcore.scenario.medium import Radio, ReachKeys
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.radio import FixedRadio, downlink_of
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.station_transmitter import StationTransmitter
from edgelark.simcore.scenario.timeline import Timeline


def _reach(spec: ReachKeys, positions: Positions) -> Reach:
    elevation_rad = None if spec.min_elevation is None else math.radians(spec.min_elevation)
    return Reach(positions, spec.range or math.inf, elevation_rad, spec.propagation)


class Radios:
    def __init__(self, scenario: Scenario, context: Context, positions: Positions) -> None:
        self.scenario, self.context, self.positions = scenario, context, positions
        spec = scenario.radio or FixedRadio.model_construct(rate=0.0)
        self.reach = _reach(spec, positions)
        self.no_media = (fixed(context.clock, 0.0),) * 2  # of a node that nothing is sent to
        self.up = self.direct = Links(scenario, spec, context, positions)
        self.down = Links(scenario, downlink_of(spec), context, positions, is_downlink=True)
        if isinstance(scenario.direct, Radio):
            self.direct = Links(scenario, scenario.direct, context, positions)
        kinds = dict.fromkeys([self.up, self.direct, self.down])
        self.bands = [each.media.band for each in kinds if each.media.band]
        self.neighbours = self._neighbours() if scenario.direct else None

    def uploads_are_predictable(self) -> bool:
        """Say whether an upload keeps its rate: none is shared, scheduled, measured or fades."""
        media = [each.media.new() for each in (self.up, self.direct)]
        shares_rate = any(m.is_slotted or (m.is_divided() and not m.has_band()) for m in media)
        is_measured = any(map(rate_file_of, self.scenario.devices.values()))
        return not (shares_rate or is_measured or any(band.channel.fading for band in self.bands))

    def _neighbours(self) -> Neighbours:
        band, scenario = self.direct.media.band, self.scenario
        bands = band, None if self.direct is self.up else band
        found = Neighbours(self.positions, DirectTransfers(), bands, scenario.candidates)
        found.serving_groups = [name for name, group in scenario.devices.items() if group.serves]
        return found

    def device_transmitters(
        self, spec: specs.Transmitter, members: Members, names: list[str], timeline: Timeline
    ) -> list[Transmitter]:
        main = self.up if self.scenario.radio else self.direct
        made = main.device_hardware(spec, members, timeline)
        queues = disciplines(spec.queue, members)
        if self.neighbours is None:
            return [Transmitter(self.context, *s) for s in zip(names, made, queues, strict=True)]
        # The transmitter's own rate stands in for that of a fixed radio to the stations.
        between = self.direct.device_hardware(
            spec.model_copy(update={"rate": None}), members, timeline
        )
        each = zip(names, zip(made, between, strict=True), queues, strict=True)
        return [DirectTransmitter(self.context, *s, self.neighbours.transfers) for s in each]

    def station_transmitters(
        self, spec: StationTransmitter | None, members: Members, names: list[str]
    ) -> list[Transmitter]:
        if spec is None and (usual_w := self.down.spec.usual_station_w):
            spec = StationTransmitter.model_construct(power=usual_w)
        if spec is None:
            return [self.wired_transmitter(name) for name in names]
        return [*map(self.wired_transmitter, names, self.down.station_hardware(spec, members))]

    def wired_transmitter(self, name: str, hardware: Hardware | None = None) -> Transmitter:
        return Transmitter(self.context, name, hardware or self.down.unpowered, Discipline(Order()))

    def connect(self, stations: list[Node], devices: list[Node], roaming: Roaming) -> None:
        """Let stations pay for what they send, devices hear each other, and both follow moves."""
        if self.up.spec.downlink_radio():
            for station in stations:
                station.sending = Sending(self.context.clock)
                if station.supply is not None:
                    station.supply.carry(station.sending)
            follower = DownlinkFollower(self.context.trace, self.down.media.band, stations)
            roaming.followers.append(follower)
        if (neighbours := self.neighbours) and self.scenario.direct:
            reach = _reach(self.scenario.direct, self.positions)
            for device in devices:
                device.uplink = self.direct.media.new()
                device.set_reach(reach)
                device.on_switch = DeviceSwitch(neighbours, device)
                if device.supply is not None:
                    device.supply.on_switch = device.on_switch
                neighbours.devices[device.name] = device
            neighbours.roaming, roaming.has_direct_links = roaming, True
            roaming.followers.append(neighbours)
