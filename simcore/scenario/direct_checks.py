"""Checks of direct links, and of the devices that serve and relay over them."""

from collections.abc import Iterator

from edgelark.simcore.errors import Fault
from edgelark.simcore.scenario.channel import ChannelKeys
from edgelark.simcore.scenario.direct import UplinkBand
from edgelark.simcore.scenario.fading import FileFading
from edgelark.simcore.scenario.nodes import DeviceGroup
from edgelark.simcore.scenario.radio import OfdmaRadio
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import fault
from edgelark.simcore.scenario.values import span


def direct_faults(scenario: Scenario) -> Iterator[Fault]:
    for name, group in scenario.devices.items():
        found = _group_faults(scenario, group)
        yield from (Fault(("devices", name, *key), message) for key, message in found)
    radio = scenario.direct_radio()
    if isinstance(scenario.direct, UplinkBand):
        if not isinstance(radio, OfdmaRadio):
            yield fault("direct.band", "is uplink, which needs an ofdma radio. Add one.")
        elif radio.scheduler == "agent":
            yield fault("direct.band", "cannot be an uplink that an agent schedules. Give its own.")
    if isinstance(radio, ChannelKeys) and isinstance(radio.fading, FileFading):
        yield fault("direct", "cannot fade as a file says, which has a gain for each device only.")


def _group_faults(scenario: Scenario, group: DeviceGroup) -> Iterator[Fault]:
    radio, sender = scenario.direct_radio(), group.transmitter
    if group.serves and scenario.direct is None:
        yield fault("serves", 'needs links between devices. Add "direct: {model: fixed, ...}".')
    if group.serves and group.cpu is None:
        yield fault("serves", "needs a cpu. Give one; a relay need not serve.")
    if radio is None:
        return
    # A serving device sends results, which may go up to a station too.
    has_channel = any(each.has_channel for each in scenario.radios())
    if (radio.weighs_power or (group.serves and has_channel)) and not span(sender.power or 0.0)[0]:
        yield fault("transmitter.power", 'is needed to send to other nodes, such as "23 dBm".')
    if 0 < radio.most_subcarriers < sender.min_subcarriers:
        message = f"is above the {radio.most_subcarriers:g} of a direct link. Lower it."
        yield fault("transmitter.min_subcarriers", message)
