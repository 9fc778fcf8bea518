"""Checks of losses and of access to the radio, across a scenario's parts."""

from collections.abc import Iterator

from edgelark.simcore.errors import Fault
from edgelark.simcore.scenario.downlink_checks import downlink_faults
from edgelark.simcore.scenario.medium import Radio
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import fault
from edgelark.simcore.scenario.values import span


def link_faults(scenario: Scenario) -> Iterator[Fault]:
    radio = scenario.radio
    yield from downlink_faults(scenario)
    for name, group in scenario.devices.items():
        sender, key = group.transmitter, ("devices", name, "transmitter")
        if sender.changed("efficiency") and sender.power is None:
            yield Fault((*key, "efficiency"), "has no effect without a power. Give one.")
        if not scenario.radios():
            for unused in filter(sender.changed, ("loss", "circuit_power")):
                yield Fault((*key, unused), "has no effect without a radio. Add one.")
        elif any(each.collides for each in scenario.radios()) and span(sender.links)[1] > 1:
            message = "must be 1 under aloha, or a device's attempts would destroy each other."
            yield Fault((*key, "links"), message)
    for name, each in (("radio", radio), ("direct", scenario.direct)):
        if isinstance(each, Radio):
            yield from _radio_faults(scenario, name, each)


def _radio_faults(scenario: Scenario, name: str, radio: Radio) -> Iterator[Fault]:
    if radio.loss and "probability" not in radio.loss.model_fields_set:
        own = any(group.transmitter.loss is not None for group in scenario.devices.values())
        if not (own or radio.loses_by_itself or radio.loses_on_downlink):
            yield fault(
                f"{name}.loss.probability", "is missing, and nothing else loses an attempt."
            )
