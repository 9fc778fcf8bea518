"""Settings of the radio, a transmitter or a receiver that have no effect, or cannot work."""

from __future__ import annotations

import math
from collections.abc import Iterator

from edgelark.simcore.scenario.medium import Radio
from edgelark.simcore.scenario.nodes import OFDMA_ONLY, DeviceGroup
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.values import span
from edgelark.simcore.scenario.workload import Flow


def radio_warnings(scenario: Scenario) -> Iterator[str]:
    radio = scenario.radio
    groups_by_text: dict[str, list[str]] = {}
    for name, group in scenario.devices.items():
        for text in _of_device(radio, group, scenario.direct is not None):
            groups_by_text.setdefault(text, []).append(name)
    for text, (first, *others) in groups_by_text.items():
        yield f"devices.{first}.{text}" + f" (and {len(others):,} more like it)" * bool(others)
    if radio is None:
        return
    yield from _of_losses(scenario, radio)
    yield from _of_downlink(scenario, radio)
    stations = scenario.stations.values()
    count = sum(group.size for group in stations)
    changes = any(group.mobility for group in (*stations, *scenario.devices.values()))
    changes |= any(group.outages for group in stations)
    if radio.handover and (count == 1 or not changes):
        cause = "there is one station" if count == 1 else "nothing moves or goes down"
        for key in filter(radio.handover.changed, ("margin", "interruption")):
            yield f"radio.handover.{key} has no effect, since {cause}."
    yield from (f"radio.{text}" for text in radio.warnings(count))


def _of_losses(scenario: Scenario, radio: Radio) -> Iterator[str]:
    if (loss := radio.loss) is None:
        return
    own = [group.transmitter.loss for group in scenario.devices.values()]
    chances = [span(loss.probability if each is None else each) for each in own]
    if loss.probability and None not in own and not radio.loses_on_downlink:
        yield "radio.loss.probability has no effect, since every transmitter has a loss of its own."
    if not (radio.loses_by_itself or radio.loses_on_downlink) and not any(
        most for _, most in chances
    ):
        for key in filter(loss.changed, ("retries", "backoff")):
            yield f"radio.loss.{key} has no effect, since no attempt is lost."
    shortest_s, longest_s = span(loss.backoff or 0.0)
    if radio.collides and loss.retries and shortest_s == longest_s:
        yield (
            "radio.loss.backoff is not random, so under aloha, attempts of equal length that "
            'collide do so on every retry. Give one such as "backoff: {uniform: [0 s, 1 s]}".'
        )


def _of_downlink(scenario: Scenario, radio: Radio) -> Iterator[str]:
    groups = scenario.devices.items()
    receiving = [name for name, group in groups if any(map(_comes_down, group.tasks))]
    if _is_instant_down(radio):
        if receiving and "downlink_rate" not in radio.model_fields_set:
            yield (
                f"What comes down to devices.{receiving[0]} takes no time and no energy, since the "
                'radio has no downlink. Give radio.downlink_rate, or write "unlimited" there.'
            )
    elif (radio.downlink or radio.changed("downlink_rate")) and not any(
        map(_may_receive, scenario.devices.values())
    ):
        key = "downlink" if radio.downlink else "downlink_rate"
        yield f"radio.{key} has no effect, since no task has a download or a result with a size."


def _of_device(radio: Radio | None, group: DeviceGroup, has_direct: bool) -> Iterator[str]:
    sender = group.transmitter
    if radio is None and not has_direct:
        keys = ("power", "links", "queue", *OFDMA_ONLY)
        for key in filter(sender.changed, keys):
            if getattr(sender, key):
                yield f"transmitter.{key} has no effect without a radio."
    if group.receiver and span(group.receiver.power)[1] and not has_direct:
        if radio is None or not _may_receive(group):
            yield "receiver.power has no effect, since nothing comes down to these devices."
        elif _is_instant_down(radio):
            yield "receiver.power has no effect, since the downlink takes no time."
    if radio and radio.has_channel and sender.power == 0 and any(f.reports for f in group.tasks):
        yield f"transmitter.power is 0, so under {radio.model} nothing reaches a station."


def _is_instant_down(radio: Radio) -> bool:
    return not (radio.downlink or radio.downlink_radio()) and math.isinf(radio.downlink_rate)


def _may_receive(group: DeviceGroup) -> bool:
    """A subtask on the device may get its input from a server."""
    return any(_comes_down(flow) or flow.graph() for flow in group.tasks)


def _comes_down(flow: Flow) -> bool:
    return bool(flow.download) or (flow.has_result and flow.result.to != "station")
