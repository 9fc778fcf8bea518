"""Wireless power. A device receives P = Σ pₛ min(gₛ hₛ, 1) from the chargers s.

pₛ is what a charger radiates, gₛ the link's gain from path loss and shadowing, and hₛ its fading on
the first subcarrier: a charger sends one tone, over the channel that uploads take the other way.
Where those gains add up to more than 1 over all devices, they are scaled down to a sum of 1.
The powers are added, and then rectified. This is the usual model of a wireless-powered cell, with
charging on a band of its own: it neither interferes with transfers nor takes time from them. It
leaves out beamforming, the chargers' own losses, and harvest from other devices' signals.
"""

from __future__ import annotations

from typing import Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.draw import Draw
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.core.roaming import Follower
from edgelark.simcore.kernel.energy.rectifier import Rectifier
from edgelark.simcore.kernel.energy.supply import Source, Supply
from edgelark.simcore.kernel.events.clock import WORLD
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.events.timer import Timer
from edgelark.simcore.state import State

# Mean gains that add up to less would need fades of 20 dB upward to pass 1.
_FAR_FROM_ALL: Final = 0.01


class Air(State):
    """The gains that power meets. `routing.air` has the one that asks the radio's channel."""

    def mean_gain(self, device: Node, station: Node) -> float:
        raise NotImplementedError

    def fade(self, device: Node, station: Node) -> float:
        raise NotImplementedError


@final
class Charger(Draw):
    def __init__(self, charging: Charging, station: Node, max_w: float) -> None:
        super().__init__(charging.clock, max_w)
        self.charging = charging
        self.station = station
        self.max_w = max_w
        self.event: i64 = 0
        self.mean_gains = 0.0  # the sum over all antennas
        self.scale = 1.0  # of each gain, so that no more is received than radiated

    def radiate(self, power_w: float) -> None:
        if power_w != self.asked_w:
            self.set_power(power_w)
            self.announce(self.charging.trace.cause, "set")
            self.charging.refresh(self.event)

    def switched(self) -> None:
        if not self.charging.has_started:
            return
        why = "up" if self.on else "outage" if self.station.in_outage else "off"
        self.announce(self.event, why)
        self.charging.refresh(self.event)

    def announce(self, cause: i64, why: str) -> None:
        code = self.station.member.code
        self.event = self.charging.trace.note("charger", cause, code, detail=why, a=self.power_w)


@final
class Antenna(Source):
    """A device's RF harvester."""

    def __init__(self, device: Node, rectifier: Rectifier) -> None:
        super().__init__(cast(Supply, device.supply), 0.0)
        self.device = device
        self.rectifier = rectifier
        self.gains = vec[float]()  # without fading, from each charger


@final
class Charging(Timer):
    """Keeps each antenna's power up to date. As a timer, it is the next fading block."""

    def __init__(self, context: Context, air: Air, block_ns: i64, warnings: list[str]) -> None:
        super().__init__(context.clock, WORLD)
        self.trace = context.trace
        self.air = air
        self.block_ns = block_ns  # 0 without fading
        self.warnings = warnings
        self.has_warned = False
        self.has_started = False
        self.chargers: list[Charger] = []
        self.antennas: list[Antenna] = []

    def start(self) -> None:
        self.has_started = True
        for charger in self.chargers:
            charger.announce(0, "")
        for antenna in self.antennas:
            antenna.gains = vec[float]([0.0] * len(self.chargers))
        self.survey(self.antennas, 0)

    def ring(self) -> None:
        self.refresh(0)

    def survey(self, antennas: list[Antenna], cause: i64) -> None:
        """Read the mean gains of some antennas anew."""
        for antenna in antennas:
            for index, charger in enumerate(self.chargers):
                gain = self.air.mean_gain(antenna.device, charger.station)
                charger.mean_gains += min(gain, 1.0) - min(antenna.gains[index], 1.0)
                antenna.gains[index] = gain
        self._feed(antennas, cause)

    def refresh(self, cause: i64) -> None:
        self._feed(self.antennas, cause)

    def _feed(self, antennas: list[Antenna], cause: i64) -> None:
        chargers, block_ns, radiating = self.chargers, self.block_ns, False
        if self._rescale():
            antennas = self.antennas
        for antenna in antennas:
            received_w = 0.0
            for index in range(len(chargers)):
                charger = chargers[index]
                if charger.power_w != 0.0:
                    radiating = True
                    received_w += charger.power_w * charger.scale * self._gain(antenna, index)
            power_w = antenna.rectifier.output_w(received_w)
            if power_w != antenna.power_w:
                antenna.set_power(power_w, cause)
        if block_ns and radiating and antennas is self.antennas:  # or the others would miss a block
            next_ns = (self.clock.now_ns // block_ns + 1) * block_ns
            self.set(next_ns if next_ns < self.clock.end_ns else NEVER)

    def _gain(self, antenna: Antenna, index: i64) -> float:
        fade = self.air.fade(antenna.device, self.chargers[index].station) if self.block_ns else 1.0
        return min(antenna.gains[index] * fade, 1.0)

    def _rescale(self) -> bool:
        """Keep what each charger delivers within what it radiates. Say if a scale has changed."""
        changed = False
        for index, charger in enumerate(self.chargers):
            total = 0.0
            if charger.mean_gains > _FAR_FROM_ALL and charger.power_w != 0.0:
                for antenna in self.antennas:
                    total += self._gain(antenna, index)
            scale = 1.0 / max(total, 1.0)
            changed = changed or scale != charger.scale
            charger.scale = scale
            if scale < 1.0 and not self.has_warned:
                self.has_warned = True
                self.warnings.append(
                    f"By their path loss, harvesters would receive {total:.3g} times what the "
                    f"charger of {charger.station.name} radiates. They share what it radiates "
                    "instead. Check radio.path_loss, which may not hold so near."
                )
        return changed


@final
class Tracking(Follower):
    """Surveys the links of which an end has moved."""

    def __init__(self, charging: Charging) -> None:
        self.charging = charging
        self.by_row = {antenna.device.row: antenna for antenna in charging.antennas}

    def moved(self, nodes: list[Node], cause: i64) -> None:
        antennas: list[Antenna] = []
        for node in nodes:
            if node.charger is not None:
                antennas = self.charging.antennas
                break
            if node.row in self.by_row:
                antennas.append(self.by_row[node.row])
        self.charging.survey(antennas, cause)
        self.charging.trace.cause = cause
