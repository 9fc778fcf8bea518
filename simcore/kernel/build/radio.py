"""Composes the radio: channel, link model and interference for all, and each station's media."""

from __future__ import annotations

import math

from edgelark.simcore.kernel.build.channel import make_channel
from edgelark.simcore.kernel.build.links import Losses, link_model
from edgelark.simcore.kernel.core.positions import Positions
from edgelark.simcore.kernel.core.reach import Reach
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.radio.even import Even
from edgelark.simcore.kernel.radio.interference import CoChannel, Interference
from edgelark.simcore.kernel.radio.medium import Medium, Scheduler, fixed
from edgelark.simcore.kernel.radio.noma import Noma
from edgelark.simcore.kernel.radio.ofdma import Ofdma
from edgelark.simcore.kernel.radio.picking import RandomPick
from edgelark.simcore.scenario import radio as specs
from edgelark.simcore.scenario.direct import UplinkBand
from edgelark.simcore.scenario.links import SharedDownlink
from edgelark.simcore.scenario.radio import OfdmaRadio, ReachKeys
from edgelark.simcore.scenario.schema import Scenario

_DOWNLINK_KEY = 0x646F776E6C696E6B  # sets its fading apart from the uplink's


def make_reach(spec: ReachKeys | None, positions: Positions) -> Reach:
    spec = spec or ReachKeys.model_construct(model="")
    elevation_rad = None if spec.min_elevation is None else math.radians(spec.min_elevation)
    return Reach(positions, spec.range or math.inf, elevation_rad, spec.propagation)


class Radio:
    """The radio to the stations, that between devices, or an OFDMA downlink."""

    def __init__(
        self,
        scenario: Scenario,
        spec: specs.Radio | None,
        context: Context,
        positions: Positions,
        is_downlink: bool = False,
    ) -> None:
        self.spec = spec
        self.clock = context.clock
        self.scheduler = Scheduler()
        self.no_media = (fixed(self.clock, 0.0),) * 2  # of a node that nothing is sent to
        link = link_model(spec.link if isinstance(spec, OfdmaRadio) else None)
        self.losses = Losses(spec, is_downlink)
        self.channel = make_channel(scenario, spec, self.clock, positions)
        self.band: Band | None = None
        down = spec.ofdma_downlink() if spec else None
        self.down = Radio(scenario, down, context, positions, True) if down else None
        if not isinstance(spec, OfdmaRadio):
            return
        stations = sum(group.size for group in scenario.stations.values())
        interference, between_cells = Interference(), spec.interference == "co_channel"
        if between_cells or (isinstance(scenario.direct, UplinkBand) and not is_downlink):
            interference = CoChannel(
                self.channel, stations, spec.noise_w, between_cells, is_downlink
            )
        self.band = Band(
            context,
            self.channel,
            link,
            interference,
            spec.subcarriers,
            spec.subcarrier_bandwidth,
            spec.noise_w,
            to_ns(scenario.warmup),
            spec.access is not None,
            RandomPick() if spec.can_pick and spec.pick == "random" else None,
        )
        self.band.is_even = spec.scheduler == "even"
        self.band.is_downlink = is_downlink
        if is_downlink and self.channel.fading:
            self.channel.fading.band_key = _DOWNLINK_KEY
        shared = spec.downlink if isinstance(spec.downlink, SharedDownlink) else None
        downlink_bps = shared.rate if shared else spec.downlink_rate
        if math.isfinite(downlink_bps):
            self.channel.expect_downlink(downlink_bps, spec.noise_w / spec.subcarrier_bandwidth)

    def media(self) -> tuple[Medium, Medium]:
        """Return one station's uplink and downlink."""
        return self.uplink(), self.down.uplink() if self.down else self._downlink()

    def uplink(self) -> Medium:
        """Return the medium of one node that devices send to, or of one station of a downlink."""
        if self.band is not None and isinstance(self.spec, OfdmaRadio):
            users = self.spec.access.users if self.spec.access else 1
            if self.band.is_even:
                return Even(self.band, self.scheduler, users)
            if self.spec.access:
                return Noma(self.band, self.scheduler, users)
            return Ofdma(self.band, self.scheduler)
        if self.spec is None or isinstance(self.spec, OfdmaRadio):
            return fixed(self.clock, 0.0)
        return self.spec.make(self.clock, self.scheduler)

    def _downlink(self) -> Medium:
        if self.spec and isinstance(self.spec.downlink, SharedDownlink):
            return self.spec.downlink.make(self.clock)
        return fixed(self.clock, self.spec.downlink_rate if self.spec else math.inf)
