"""Builds the direct links between devices."""

from edgelark.simcore.kernel.build import resources
from edgelark.simcore.kernel.build.radio import Radio, make_reach
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.positions import Positions
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.roaming import Roaming
from edgelark.simcore.kernel.radio.direct import DirectTransfers, DirectTransmitter
from edgelark.simcore.kernel.radio.transmitter import Transmitter
from edgelark.simcore.kernel.routing.neighbours import DeviceSwitch, Neighbours
from edgelark.simcore.scenario import nodes as specs
from edgelark.simcore.scenario.direct import UplinkBand
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.schema import Scenario


class DirectLinks:
    def __init__(
        self, scenario: Scenario, context: Context, positions: Positions, uplink: Radio
    ) -> None:
        self.context, self.uplink = context, uplink
        self.radio = radio = uplink
        if not isinstance(scenario.direct, UplinkBand):
            self.radio = radio = Radio(scenario, scenario.direct, context, positions)
        self.reach = make_reach(scenario.direct, positions)
        self.transfers = DirectTransfers()
        bands = radio.band, None if radio is uplink else radio.band
        self.neighbours = Neighbours(positions, self.transfers, bands, scenario.candidates)
        self.neighbours.serving_groups = [
            n for n, group in scenario.devices.items() if group.serves
        ]

    def transmitters(
        self, spec: specs.Transmitter, members: Members, names: list[str]
    ) -> list[Transmitter]:
        main = self.uplink if self.uplink.spec else self.radio
        to_stations = resources.hardware(spec, members, main.losses)
        # The transmitter's own rate stands in for that of a fixed radio to the stations.
        between = resources.hardware(
            spec.model_copy(update={"rate": None}), members, self.radio.losses
        )
        each = zip(
            names,
            zip(to_stations, between, strict=True),
            resources.disciplines(spec.queue, members),
            strict=True,
        )
        return [DirectTransmitter(self.context, *settings, self.transfers) for settings in each]

    def join(self, devices: list[Node], roaming: Roaming) -> None:
        """Let every device receive from the others."""
        neighbours = self.neighbours
        for device in devices:
            device.uplink = self.radio.uplink()
            device.set_reach(self.reach)
            device.on_switch = DeviceSwitch(neighbours, device)
            if device.supply is not None:
                device.supply.on_switch = device.on_switch
            neighbours.devices[device.name] = device
        neighbours.roaming, roaming.has_direct_links = roaming, True
        roaming.followers.append(neighbours)
