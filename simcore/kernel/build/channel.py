"""Composes the channel, of a law of path loss and a model of fading."""

from __future__ import annotations

import math
from typing import Any

from edgelark.simcore.cloning import vec_of_numbers
from edgelark.simcore.extension import CheckedFading, gives_series
from edgelark.simcore.kernel.build.users import UsersFading, UsersPathLoss, UsersSeries
from edgelark.simcore.kernel.core.buildings import Buildings
from edgelark.simcore.kernel.core.positions import Positions
from edgelark.simcore.kernel.events.clock import Clock
from edgelark.simcore.kernel.radio.channel import Channel
from edgelark.simcore.kernel.radio.fading import Fading
from edgelark.simcore.kernel.radio.path_loss import PathLoss
from edgelark.simcore.kernel.radio.recorded import Recorded, Recording
from edgelark.simcore.kernel.radio.selective import Selective
from edgelark.simcore.scenario.channel import ChannelKeys
from edgelark.simcore.scenario.channel_checks import device_names, heights_m
from edgelark.simcore.scenario.direct import UplinkBand
from edgelark.simcore.scenario.fading import DrawnFading, FileFading
from edgelark.simcore.scenario.path_loss import Shadowing
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.values import span

_PAIRS_TRIED = 10**7  # of device and station, under a user's law


def make_buildings(scenario: Scenario) -> Buildings | None:
    if scenario.buildings is None:
        return None
    outlines = scenario.outlines()
    rings_m = [[ring_m.tolist() for ring_m in each.rings_m] for each in outlines]
    return Buildings(rings_m, [each.height_m for each in outlines])


def make_channel(scenario: Scenario, spec: object, clock: Clock, positions: Positions) -> Channel:
    if not isinstance(spec, ChannelKeys):
        channel = Channel(positions, PathLoss(0.0, 1.0), None)
        channel.checks_gain = False  # its losses only rank the stations by distance
        return channel
    channel = Channel(
        positions, _path_loss(scenario, spec, positions), _fading(scenario, spec, clock)
    )
    groups = *scenario.stations.values(), *scenario.devices.values()
    channel.has_antenna_gains = any(group.antenna_gain for group in groups)
    if isinstance(scenario.direct, UplinkBand):
        between_devices = scenario.direct.channel(spec)
        if between_devices is not spec:
            channel.direct_law = _path_loss(scenario, between_devices, positions)
    _spread_delays(channel, spec)
    return channel


def _spread_delays(channel: Channel, spec: Any) -> None:
    """Correlate the subcarriers of a radio, if any of its links has a delay spread."""
    drawn, independent = spec.fading, channel.fading
    if independent is None or not isinstance(drawn, DrawnFading):
        return
    laws = [channel.law, channel.direct_law or channel.law]
    if not isinstance(drawn.delay_spread, str):
        for law in laws:
            law.clear_delay_s = law.blocked_delay_s = drawn.delay_spread
    if drawn.flat or spec.subcarriers == 1 or all(law.clear_delay_s == math.inf for law in laws):
        return
    taps = drawn.taps(independent)
    channel.fading = Selective(independent, taps, channel, spec.subcarrier_bandwidth)
    channel.fades_by_sight = any(law.clear_delay_s != law.blocked_delay_s for law in laws)


def _path_loss(scenario: Scenario, spec: ChannelKeys, positions: Positions) -> PathLoss:
    shadowing = Shadowing(spec.shadowing, spec.shadowing_distance)
    if isinstance(spec.path_loss, Plugin):
        stations = sum(group.size for group in scenario.stations.values())
        many = stations * sum(group.size for group in scenario.devices.values()) > _PAIRS_TRIED
        return UsersPathLoss(spec.path_loss.make(), *shadowing.or_none(), many)
    law = spec.path_loss.make(spec.carrier or 0.0, shadowing)
    law.top_station_m, law.top_device_m = (
        max((span(heights_m(scenario, name))[1] for name in groups), default=0.0)
        for groups in (scenario.stations, scenario.devices)
    )
    if positions.buildings is not None:
        law.set_buildings(positions.buildings)
    return law


def _fading(scenario: Scenario, spec: ChannelKeys, clock: Clock) -> Fading | None:
    if isinstance(source := spec.fading, Plugin):
        if gives_series(model := source.make()):
            return UsersSeries(clock, model)
        return UsersFading(clock, CheckedFading(model))
    if isinstance(source, FileFading):
        names, blocks = device_names(scenario), source.blocks(scenario.duration)
        gains = vec_of_numbers("d", source.gains(names)[:, :blocks].tobytes())
        starts = {name: index * blocks for index, name in enumerate(names)}
        return Recorded(clock, source.coherence_time, Recording(gains, starts))
    return source.make(clock, spec.carrier or 0.0) if source else None
