"""Builds the stations' side of an OFDMA downlink."""

import math

from edgelark.simcore.kernel.build.radio import Radio
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.resource import Context, Discipline
from edgelark.simcore.kernel.core.roaming import Roaming
from edgelark.simcore.kernel.core.waiting import Order
from edgelark.simcore.kernel.radio.hardware import Hardware
from edgelark.simcore.kernel.radio.station import DownlinkFollower, Sending
from edgelark.simcore.kernel.radio.transmitter import Transmitter
from edgelark.simcore.scenario import station_transmitter as specs
from edgelark.simcore.scenario.members import Members


def station_transmitters(
    context: Context,
    spec: specs.StationTransmitter,
    members: Members,
    names: list[str],
    downlink: Radio,
) -> list[Transmitter]:
    assert downlink.band
    subcarriers, losses = downlink.band.subcarriers, downlink.losses

    def one(power_w: float, efficiency: float) -> Hardware:
        return Hardware(
            math.inf,
            power_w,
            spec.subcarriers or losses.unwritten_width,
            0.0,
            losses.usual,
            subcarrier_w=(0.0, power_w / subcarriers),
            efficiency=efficiency,
        )

    each = zip(names, members.make(one, spec, "power efficiency"), strict=True)
    return [Transmitter(context, name, hardware, Discipline(Order())) for name, hardware in each]


def connect(downlink: Radio, stations: list[Node], roaming: Roaming) -> None:
    """Let each station pay for what it sends, and let rates follow the nodes' positions."""
    assert downlink.band
    for station in stations:
        station.sending = Sending(downlink.clock)
        if station.supply is not None:
            station.supply.carry(station.sending)
    roaming.followers.append(DownlinkFollower(downlink.band, stations))
