"""The channel: the power gain of any link at the present time."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.positions import Positions
from edgelark.simcore.kernel.radio.fading import Fading
from edgelark.simcore.kernel.radio.path_loss import (
    BLOCKED,
    IN_SIGHT,
    Geometry,
    PathLoss,
    from_decibels,
)
from edgelark.simcore.randomness import mixed, normal, uniform
from edgelark.simcore.state import Constant, State

MOST_DEVIATIONS: Final = 6.0  # of shadowing. One link in 10⁹ would have more.
_MOST_STATION_W: Final = 100.0  # more than a macro cell radiates
_QUARTER_TURN: Final = 1.5707963267948966  # π/2
_MOST_STEPS: Final = 1e18  # along a path, so that their number fits 64 bits
_SIGHT: Final = 0x7369676874  # sets those draws apart from the shadowing


def antennas_of(device: Node, station: Node) -> i64:
    """Return how many are combined on a link: the larger array of its two ends."""
    return max(device.member.antennas, station.member.antennas)


@final
class Fork(Constant):
    """Shadowing and sight further on than each node had come are drawn anew, with `salt`."""

    def __init__(self, salt: u64, travelled_m: vec[float]) -> None:
        self.salt = salt
        self.travelled_m = travelled_m[:]


@final
class Channel(State):
    def __init__(self, positions: Positions, law: PathLoss, fading: Fading | None) -> None:
        self.positions = positions
        self.law = law
        self.direct_law: PathLoss | None = None  # between two devices, if they have another
        self.fading = fading
        self.has_antenna_gains = False  # some node has one, and the losses are in decibels
        self.fades_by_sight = False  # so that a move can change the fades within a block
        self.link = Geometry()
        self.angle, self.cosine, self.sine = 0.0, 1.0, 0.0  # the last blend, which links share
        self.forks: list[Fork] = []
        self.warnings: list[str] = []
        self.checks_reach = law.reach_m < math.inf
        self.checks_gain = True
        self.least_downlink_gain = 0.0  # below it, no station could deliver the downlink's rate

    def reseed(self, salt: u64) -> None:
        self.forks.insert(0, Fork(mixed(salt), self.positions.travelled_m))

    def loss_db(self, device: Node, station: Node) -> float:
        """Return the path loss and shadowing, less the antenna gains of both ends."""
        link, law, at = self.link, self._law_of(device, station), self.positions
        east_m = at.x_m[device.row] - at.x_m[station.row]
        north_m = at.y_m[device.row] - at.y_m[station.row]
        link.device_height_m, link.station_height_m = at.z_m[device.row], at.z_m[station.row]
        up_m = link.station_height_m - link.device_height_m
        ground_m2 = east_m * east_m + north_m * north_m
        link.ground_m = math.sqrt(ground_m2)
        link.distance_m = math.sqrt(ground_m2 + up_m * up_m) if up_m else link.ground_m
        if at.is_round:
            link.distance_m = at.distance_m(device.row, station.row)
        link.key = device.key ^ station.key
        link.travelled_m = at.travelled_m[device.row] + at.travelled_m[station.row]
        link.shadowing_db, link.shadowing_m = law.shadowing_db, law.shadowing_m
        if law.sight_m > 0.0:
            link.sight_draw = self.sight_draw(device, station)
        buildings = law.buildings
        if buildings is not None:
            start = at.x_m[device.row], at.y_m[device.row], link.device_height_m
            end = at.x_m[station.row], at.y_m[station.row], link.station_height_m
            link.among_buildings = BLOCKED if buildings.blocks(start, end) else IN_SIGHT
        loss_db = law.mean_db(link)
        if link.shadowing_db:
            loss_db += link.shadowing_db * self._shadow(device, station)
        return loss_db - self.antenna_gain_db(device, station)

    def antenna_gain_db(self, device: Node, station: Node) -> float:
        if not self.has_antenna_gains:
            return 0.0
        return device.member.antenna_gain_db + station.member.antenna_gain_db

    def _law_of(self, device: Node, station: Node) -> PathLoss:
        direct_law = self.direct_law
        return self.law if direct_law is None or station.is_wired or device.is_wired else direct_law

    def delay_spread_s(self, device: Node, station: Node) -> float:
        """Return that of a link, by its present line of sight."""
        law = self._law_of(device, station)
        if law.clear_delay_s == law.blocked_delay_s:
            return law.clear_delay_s
        self.loss_db(device, station)
        return law.blocked_delay_s if self.link.sight == BLOCKED else law.clear_delay_s

    def steady_m(self) -> float:
        """Return how far an end of the last link may move within `steepest_db_per_m`."""
        link = self.link
        steady_m = link.distance_m / 2.0
        if link.shadowing_db != 0.0:  # up to its next independent draw
            spacings = link.travelled_m / link.shadowing_m
            ahead = float(i64(min(spacings, _MOST_STEPS)) + 1) - spacings
            steady_m = min(steady_m, ahead * link.shadowing_m)
        return steady_m

    def steepest_db_per_m(self) -> float:
        """Return a bound above the change of the last link's loss for each metre moved."""
        link = self.link
        swing_db = link.shadowing_db * math.sqrt(link.swing_squared)
        law_db_per_m = self.law.steepest_db_per_m(link.distance_m / 2.0)
        return law_db_per_m + swing_db * _QUARTER_TURN / link.shadowing_m

    def sight_draw(self, device: Node, station: Node) -> float:
        """Return a uniform draw that holds for `sight_m` of the way. Links change out of step."""
        key, at = device.key ^ station.key ^ _SIGHT, self.positions
        travelled_m = at.travelled_m[device.row] + at.travelled_m[station.row]
        if travelled_m == 0.0:
            return uniform(key, 1)
        sight_m = self._law_of(device, station).sight_m
        stretch = self._stretch(key, travelled_m / sight_m)
        for fork in self.forks:
            known_m = fork.travelled_m[device.row] + fork.travelled_m[station.row]
            if stretch > self._stretch(key, known_m / sight_m):
                return uniform(key ^ fork.salt, stretch)
        return uniform(key, stretch)

    def _stretch(self, key: u64, stretches: float) -> i64:
        return 1 + i64(min(stretches + uniform(key, 0), _MOST_STEPS))

    def check_reach(self, device: Node, station: Node | None) -> None:
        """Warn of the first serving link that is longer than the law holds for."""
        if not self.checks_reach or station is None:
            return
        self.loss_db(device, station)
        if self.law.is_beyond(self.link):
            self.checks_reach = False
            self.warnings.append(
                f"{device.name} is served by {station.name} from {self.link.distance_m:,.0f} m, "
                "beyond the range of the path loss model. The loss of such links is extrapolated."
            )

    def check_gain(self, device: Node, station: Node, loss_db: float) -> None:
        """Warn of the first serving link that would deliver more than is sent."""
        if loss_db < 0.0 and self.checks_gain:
            self.checks_gain = False
            self.warnings.append(
                f"{device.name} reaches {station.name} with a loss of {loss_db:.3g} dB, so more "
                "arrives than is sent. Check radio.path_loss, which may not hold so near."
            )

    def expect_downlink(self, rate_bps: float, noise_w_per_hz: float) -> None:
        """On a band of any width, a bit needs a received energy of N₀ ln 2 (Shannon, 1948)."""
        self.least_downlink_gain = rate_bps * noise_w_per_hz * math.log(2.0) / _MOST_STATION_W

    def check_downlink(self, device: Node, station: Node) -> None:
        """Warn of the first download through a loss that its rate could not overcome."""
        least = self.least_downlink_gain
        if least > 0.0 and self.mean_gain(device, station) < least:
            self.least_downlink_gain = 0.0
            self.warnings.append(
                f"{device.name} receives from {station.name} through a loss of "
                f"{self.loss_db(device, station):.0f} dB, at a downlink rate that even "
                f"{_MOST_STATION_W:g} W could not carry. The downlink ignores the channel, so "
                "lower radio.downlink_rate or radio.downlink, or check the path loss."
            )

    def mean_gain(self, device: Node, station: Node) -> float:
        if station is not device.station:
            return from_decibels(-self.loss_db(device, station))
        attachment = device.attachment
        if attachment.gain < 0.0:
            loss_db = self.loss_db(device, station)
            self.check_gain(device, station, loss_db)
            attachment.gain = from_decibels(-loss_db)
        return attachment.gain

    def fill(self, fades: vec[float], device: Node, station: Node, subcarriers: vec[i64]) -> None:
        """Write the wanted signal's present fades on some subcarriers to the start of `fades`."""
        self.fill_at(fades, device, station, self.block(), subcarriers)

    def fill_at(
        self, fades: vec[float], device: Node, station: Node, block: i64, subcarriers: vec[i64]
    ) -> None:
        """Write those of any block. Each is the sum over the link's antennas."""
        fading, antennas = self.fading, antennas_of(device, station)
        if fading is None:
            for index in range(len(subcarriers)):
                fades[index] = float(antennas)
            return
        fading.fill(fades, device, station, block, subcarriers, len(subcarriers))
        if antennas > 1:
            fading.add_antennas(fades, device, station, block, subcarriers, antennas)

    def fill_single(
        self, fades: vec[float], device: Node, station: Node, subcarriers: vec[i64]
    ) -> None:
        """Write the present fades of a signal that no antennas are combined for."""
        fading = self.fading
        if fading is None:
            for index in range(len(subcarriers)):
                fades[index] = 1.0
        else:
            fading.fill(fades, device, station, fading.block(), subcarriers, len(subcarriers))

    def block(self) -> i64:
        fading = self.fading
        return i64(0) if fading is None else fading.block()

    def _shadow(self, device: Node, station: Node) -> float:
        """Blend independent draws that lie `shadowing_m` apart along the path.

        The blend cos θ z₀ + sin θ z₁ is a standard normal everywhere. Its correlation is 1/π on
        average after that distance, near the 1/e of Gudmundson's model, and 0 after twice it.
        """
        spacings = self.link.travelled_m / self.link.shadowing_m
        passed = i64(min(spacings, _MOST_STEPS))
        z = self._anchor(device, station, passed)
        if spacings != 0.0:
            angle = _QUARTER_TURN * (spacings - float(passed))
            if angle != self.angle:
                self.angle, self.cosine, self.sine = angle, math.cos(angle), math.sin(angle)
            next_z = self._anchor(device, station, passed + 1)
            self.link.swing_squared = z * z + next_z * next_z
            z = self.cosine * z + self.sine * next_z
        return max(min(z, MOST_DEVIATIONS), -MOST_DEVIATIONS)

    def _anchor(self, device: Node, station: Node, number: i64) -> float:
        link, key = self.link, self.link.key
        if link.sight == BLOCKED and number:  # its draws lie at other places than those in sight
            key = mixed(key)
        for fork in self.forks:
            known_m = fork.travelled_m[device.row] + fork.travelled_m[station.row]
            if float(number - 1) * link.shadowing_m >= known_m:
                return normal(key ^ fork.salt, number)
        return normal(key, number)
