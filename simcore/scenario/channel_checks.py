"""What to refuse where the channel meets a scenario's nodes."""

import math
from collections.abc import Iterator
from typing import Any

from edgelark.simcore.errors import Fault, InputError
from edgelark.simcore.scenario.channel import ChannelKeys
from edgelark.simcore.scenario.fading import AUTO, FileFading
from edgelark.simcore.scenario.path_loss import PathLossSpec
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.spec import fault, unreadable
from edgelark.simcore.scenario.values import Value, span


def device_names(scenario: Scenario) -> list[str]:
    return [member for name, group in scenario.devices.items() for member in group.members(name)]


def heights_m(scenario: Scenario, group: str) -> Value:
    """Return the height of a group's antennas: its own, or else a path loss model's."""
    is_station = group in scenario.stations
    height = (scenario.stations[group] if is_station else scenario.devices[group]).height
    if height is not None:
        return height
    channels = [c for key, c in scenario.channels().items() if key == "radio" or not is_station]
    return next(filter(None, (each.heights(is_station).usual_m for each in channels)), 0.0)


def channel_faults(scenario: Scenario) -> Iterator[Fault]:
    channels = scenario.channels()
    if radio := channels.get("radio"):
        yield from _height_faults(scenario, radio, ("stations", "devices"))
        yield from _file_faults(scenario, radio)
    if direct := channels.get("direct"):
        yield from _direct_faults(scenario, direct, radio)
    down = scenario.radio.downlink_radio() if scenario.radio else None
    to_stations = [each for each in (radio, down) if isinstance(each, ChannelKeys)]
    yield from _antenna_faults(scenario, "stations", to_stations)
    yield from _antenna_faults(
        scenario, "devices", [*to_stations, direct] if direct else to_stations
    )
    yield from _delay_faults("radio", to_stations)
    if isinstance(scenario.direct, ChannelKeys):
        yield from _delay_faults("direct", [scenario.direct])


def _antenna_faults(
    scenario: Scenario, section: str, channels: list[ChannelKeys]
) -> Iterator[Fault]:
    is_recorded = any(isinstance(each.fading, FileFading) for each in channels)
    for name, group in getattr(scenario, section).items():
        for key in filter(group.changed, () if channels else ("antennas", "antenna_gain")):
            message = "has no effect on a radio without a path loss. Remove it, or use ofdma."
            yield Fault((section, name, key), message)
        if is_recorded and span(group.antennas or 1)[1] > 1:
            yield Fault(
                (section, name, "antennas"),
                "needs a fade for each antenna, but the fading file has one for each device. "
                "Remove it, and put the combined gains in the file.",
            )


def _delay_faults(key: str, channels: list[Any]) -> Iterator[Fault]:
    """`channels` are a radio and any downlink, which may take over its fading."""
    spread_s = getattr(channels[0].fading, "delay_spread", AUTO) if channels else AUTO
    if spread_s not in (AUTO, math.inf) and all(each.subcarriers == 1 for each in channels):
        yield fault(f"{key}.fading.delay_spread", "has no effect on one subcarrier. Remove it.")


def _direct_faults(
    scenario: Scenario, direct: ChannelKeys, radio: ChannelKeys | None
) -> Iterator[Fault]:
    law = direct.path_loss
    is_uplinks = radio is not None and law is radio.path_loss
    if isinstance(law, PathLossSpec) and law.needs_high_station:
        found = (
            f"is missing, so it is the uplink's {law.model}" if is_uplinks else f"is {law.model}"
        )
        yield fault(
            "direct.path_loss",
            f"{found}, which holds only for links to a high station. Give one for links between "
            "devices: v2v_urban, v2v_highway, free_space or log_distance.",
        )
    elif not is_uplinks:
        yield from _height_faults(scenario, direct, ("devices",))
        # On a band of its own, it has passed this check already.
        yield from (Fault(("radio", *key), text) for key, text in direct.carrier_faults())


def _height_faults(
    scenario: Scenario, radio: ChannelKeys, sections: tuple[str, ...]
) -> Iterator[Fault]:
    for section in sections:
        _, least_m, most_m = radio.heights(section == "stations")
        for name, group in getattr(scenario, section).items():
            height = group.height
            low_m, high_m = span(heights_m(scenario, name) if height is None else height)
            if low_m < least_m or high_m > most_m:
                found = f"is {low_m:g}" if low_m == high_m else f"goes from {low_m:g} to {high_m:g}"
                yield Fault(
                    (section, name, "height"),
                    f"{found} m, but {radio.path_loss.model} holds for {section} from {least_m:g} "
                    f"to {most_m:g} m. Keep it within that, or change the path loss.",
                )


def _file_faults(scenario: Scenario, radio: ChannelKeys) -> Iterator[Fault]:
    if isinstance(source := radio.fading, FileFading) and (names := device_names(scenario)):
        try:
            rows = source.gains(names).shape[1]
        except InputError as error:
            yield unreadable("radio.fading.file", error)
            return
        if rows < (blocks := source.blocks(scenario.duration)):
            yield fault(
                "radio.fading.file",
                f"has {rows:,} rows of gains, but the run has {blocks:,} blocks. "
                "Shorten the run, or use a longer file.",
            )
