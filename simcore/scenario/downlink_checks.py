"""Checks of a downlink's model, with the keys that it takes from the uplink, and of its senders."""

from collections.abc import Iterator

from edgelark.simcore.errors import Fault
from edgelark.simcore.scenario.channel_checks import channel_faults, heights_m
from edgelark.simcore.scenario.fading import FileFading
from edgelark.simcore.scenario.medium import Radio
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import fault

_KEY = ("radio", "downlink")


def downlink_faults(scenario: Scenario) -> Iterator[Fault]:
    down = scenario.radio.downlink_radio() if scenario.radio else None
    if scenario.radio:
        yield from scenario.radio.scenario_faults(scenario)
    found = [*_own_faults(down)] if down else []
    yield from (Fault((*_KEY, *key), message) for key, message in found)
    if down and scenario.radio and down.needs_same_uplink and down.model != scenario.radio.model:
        yield Fault((*_KEY, "model"), f"can be {down.model} only if the uplink's is.")
    if found:
        return
    for name, group in scenario.stations.items():
        sender, key = group.transmitter, ("stations", name, "transmitter")
        if down is None:
            if sender:
                yield Fault(key, 'has no effect without "radio.downlink: {model: ofdma}". Add it.')
        elif sender is None:
            if down.has_channel and not down.usual_station_w:
                message = 'is missing, and the downlink needs it. Give one, as "{power: 40 W}".'
                yield Fault(key, message)
        elif (sender.subcarriers or 0) > down.most_subcarriers:
            message = f"is above the downlink's {down.most_subcarriers:g}. Lower it."
            yield Fault((*key, "subcarriers"), message)
    if down and down.model_fields_set & {"path_loss", "fading"}:
        yield from _channel_faults(scenario, down)


def _own_faults(down: Radio) -> Iterator[Fault]:
    fields, written = type(down).model_fields, down.model_fields_set
    missing = [key for key in fields if fields[key].is_required() and key not in vars(down)]
    for key in missing:
        yield fault(key, "is missing, and the uplink has none to take over. Give it.")
    if missing:
        return
    if found := [*down.downlink_faults()]:
        yield from found
        return
    if down.scheduler == "agent":
        others = " or ".join(name for name in down.schedulers if name != "agent")
        yield fault("scheduler", f"cannot be agent: on_link divides the uplink. Give {others}.")
    if isinstance(getattr(down, "fading", None), FileFading) and "fading" not in written:
        yield fault("fading", "cannot be the uplink's file. Give its own file, a model, or none.")
    loss = down.loss if "loss" in written else None
    if loss and "probability" not in loss.model_fields_set and not down.loses_by_itself:
        yield fault("loss.probability", "is missing, and nothing else loses an attempt.")
    yield from down.faults()


def _channel_faults(scenario: Scenario, down: Radio) -> Iterator[Fault]:
    """Check its channel like an uplink's, with the heights that the real uplink gives the nodes."""
    update: dict[str, object] = {"radio": down, "direct": None}
    for section in ("stations", "devices"):
        update[section] = {
            name: group.model_copy(update={"height": heights_m(scenario, name)})
            for name, group in getattr(scenario, section).items()
        }
    for key, message in channel_faults(scenario.model_copy(update=update)):
        yield Fault((*_KEY, *key[1:]) if key[0] == "radio" else key, message)
