"""Builds one kind of link from a radio's spec: uplinks, downlinks or direct links."""

from __future__ import annotations

import math

from edgelark.simcore.kernel.build.channel import make_channel
from edgelark.simcore.kernel.core.positions import Positions
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.kernel.radio.hardware import Hardware
from edgelark.simcore.kernel.radio.loss import Loss
from edgelark.simcore.kernel.radio.measured import MeasuredRate
from edgelark.simcore.laws import Certain, Law
from edgelark.simcore.scenario import dynamics
from edgelark.simcore.scenario.direct import UplinkBand
from edgelark.simcore.scenario.medium import Radio, Setting
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.nodes import Transmitter
from edgelark.simcore.scenario.rate_file import RateFile
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.station_transmitter import StationTransmitter
from edgelark.simcore.scenario.timeline import Timeline
from edgelark.simcore.scenario.values import Distribution, mean

_DOWNLINK_KEY = 0x646F776E6C696E6B  # sets its fading apart from the uplink's


class Links:
    """Their channel, their media, and the hardware of their senders."""

    def __init__(
        self,
        scenario: Scenario,
        spec: Radio,
        context: Context,
        positions: Positions,
        is_downlink: bool = False,
    ) -> None:
        self.spec, self.is_downlink = spec, is_downlink
        self.channel = channel = make_channel(scenario, spec, context.clock, positions)
        if is_downlink and channel.fading:
            channel.fading.band_key = _DOWNLINK_KEY
        stations = sum(group.size for group in scenario.stations.values())
        has_direct = isinstance(scenario.direct, UplinkBand) and not is_downlink
        self.media = spec.make(
            Setting(context, channel, stations, to_ns(scenario.warmup), is_downlink, has_direct)
        )
        self.loss = spec.loss or dynamics.Loss.model_construct()
        self.backoff: Law | None = None
        if backoff := self.loss.backoff:
            self.backoff = backoff.law() if isinstance(backoff, Distribution) else Certain(backoff)
        self.usual_loss = self._loss(self.loss.probability)
        self.unpowered = Hardware(math.inf, 0.0, 1, 0.0, self.usual_loss)

    def _loss(self, probability: float) -> Loss:
        band = self.media.band
        return Loss(
            probability,
            self.loss.retries,
            self.backoff,
            mean(self.loss.backoff or 0.0),
            self.spec.collides or (band is not None and band.link_model.has_errors()),
            self.media.code,
            self.is_downlink,
        )

    def device_hardware(
        self, spec: Transmitter, members: Members, timeline: Timeline
    ) -> list[Hardware]:
        def one(
            links: float,
            max_w: float,
            subcarriers: float,
            rate_bps: float,
            efficiency: float,
            circuit_w: float,
            chance: float,
            measured: MeasuredRate | None = None,
        ) -> Hardware:
            loss = self.usual_loss if spec.loss is None else self._loss(chance)
            widths = float(spec.min_subcarriers), float(spec.max_subcarriers)
            bounds_w = spec.subcarrier_power or (0.0, math.inf)
            return Hardware(
                links,
                max_w,
                int(subcarriers) if spec.writes_subcarriers else self.media.unwritten_width,
                rate_bps,
                loss,
                spec.min_power,
                bounds_w,
                widths,
                efficiency,
                circuit_w,
                measured,
            )

        keys = "links power subcarriers rate efficiency circuit_power loss"
        if not isinstance(spec.rate, RateFile):
            return list(members.make(one, spec, keys))
        drawn = members.draws(spec.model_copy(update={"rate": None}), keys)
        rates = spec.rate.make(members.part("rate"), timeline)
        return [one(*own) for own in zip(*zip(*drawn, strict=True), rates, strict=True)]

    def station_hardware(self, spec: StationTransmitter, members: Members) -> list[Hardware]:
        def one(power_w: float, efficiency: float) -> Hardware:
            subcarriers = self.spec.most_subcarriers
            return Hardware(
                math.inf,
                power_w,
                spec.subcarriers or self.media.unwritten_width,
                0.0,
                self.usual_loss,
                subcarrier_w=(0.0, power_w / subcarriers if subcarriers else math.inf),
                efficiency=efficiency,
            )

        return list(members.make(one, spec, "power efficiency"))
