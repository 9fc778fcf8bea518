"""Finds a device's best stations without looking at all of them."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.radio.channel import MOST_DEVIATIONS, Channel
from edgelark.simcore.kernel.radio.headroom import Headroom
from edgelark.simcore.randomness import normal_share, uniform
from edgelark.simcore.state import State

_FEW: Final = 32  # stations, which share one cell
_PER_CELL: Final = 2.0  # stations, on average
_LEAST_CELL_M: Final = 1e-3  # for stations that all stand at one point
_SAFETY: Final = 1.001  # on a chance, since draws invert the normal law only approximately
_ROUNDING_DB: Final = 1e-9


def _antenna_gain_db(station: Node) -> float:
    return station.member.antenna_gain_db


@final
class StationSearch(State):
    """Goes outwards through a grid, until no shadowing could make up for the distance.

    The result is that of looking at every station.
    """

    def __init__(self, channel: Channel, stations: list[Node], count: float) -> None:
        self.channel = channel
        self.count: i64 = int(min(count, float(len(stations))))
        self.best: list[Node] = []
        self.heeds_reach = True
        self.headroom: Headroom | None = None  # hears of each link of the present search
        self.losses_db = vec[float]([0.0] * self.count)
        self.stations = vec[Node](stations)
        # The station whose antenna makes up for the most distance:
        self.keenest = max(stations, key=_antenna_gain_db) if stations else None
        self.west_m = self.south_m = 0.0
        self.cell_m = math.inf
        self.lowest_m = self.highest_m = 0.0  # of the stations, over a round Earth
        self.columns: i64 = 1
        self.rows: i64 = 1
        self.starts = vec[i64]([0, len(stations)])
        # In the ring being searched, only a link whose shadowing is among the best `chance` of all
        # draws can count. If its draw for sight is above `most_sight`, it is `blocked_chance`.
        self.chance = self.blocked_chance = self.most_sight = 1.0
        self.lay_out()

    def lay_out(self) -> None:
        """Sort the stations into cells, by where they are now."""
        if len(self.stations) <= _FEW:
            return
        at, stations = self.channel.positions, self.stations
        west_m = south_m = lowest_m = math.inf
        east_m = north_m = highest_m = -math.inf
        for station in stations:
            x_m, y_m, _ = at.point_m(station.row)
            z_m = at.z_m[station.row]
            west_m, south_m, lowest_m = min(west_m, x_m), min(south_m, y_m), min(lowest_m, z_m)
            east_m, north_m, highest_m = max(east_m, x_m), max(north_m, y_m), max(highest_m, z_m)
        if at.is_round:
            self.lowest_m, self.highest_m = lowest_m, highest_m
        self.west_m, self.south_m = west_m, south_m
        width_m, height_m = east_m - west_m, north_m - south_m
        share = _PER_CELL / float(len(stations))
        self.cell_m = max(
            math.sqrt(width_m * height_m * share), max(width_m, height_m) * share, _LEAST_CELL_M
        )
        self.columns, self.rows = int(width_m / self.cell_m) + 1, int(height_m / self.cell_m) + 1
        self._sort_by_cell()

    def _sort_by_cell(self) -> None:
        """A counting sort, which makes no object for a cell: satellites need it at each update."""
        stations, count = list(self.stations), self.columns * self.rows
        cells, starts = vec[i64]([0] * len(stations)), vec[i64]([0] * (count + 1))
        for index in range(len(stations)):
            column, row = self._cell(stations[index].row)
            cells[index] = row * self.columns + column
            starts[cells[index]] += 1
        for cell in range(count):
            starts[cell + 1] += starts[cell]  # for now, where each cell ends
        for index in range(len(stations) - 1, -1, -1):
            starts[cells[index]] -= 1
            self.stations[starts[cells[index]]] = stations[index]
        self.starts = starts

    def worst_db(self) -> float:
        """Return the loss that a station must not exceed to be among the best."""
        if not self.count:
            return -math.inf
        return self.losses_db[self.count - 1] if len(self.best) == self.count else math.inf

    def search(self, device: Node, headroom: Headroom | None) -> list[Node]:
        """Return the best that hear it, the earlier one on a tie. `losses_db` has their losses."""
        self.best, self.headroom = [], headroom
        law = self.channel.law
        column, row = self._cell(device.row)
        for ring in range(max(self.columns, self.rows) if self.count else i64(0)):
            self.chance = self.most_sight = 1.0
            if ring > 1:
                ground_m = float(ring - 1) * self.cell_m
                reach = self.stations[0].reach
                if (
                    self.heeds_reach
                    and reach is not None
                    and ground_m > reach.farthest_m(device.row, self.lowest_m, self.highest_m)
                ):
                    break
                gain_db = self.channel.antenna_gain_db(device, self.keenest or device)
                self.chance = self._chance(law.least_db(ground_m) - gain_db)
                if self.chance == 0.0:
                    if headroom is not None:
                        headroom.note_beyond(ground_m, self.worst_db())
                    break
                if law.sight_m > 0.0:
                    self.most_sight = law.most_sight(ground_m)
                    self.blocked_chance = self._chance(law.least_blocked_db(ground_m) - gain_db)
            self._look_around(device, column, row, ring)
        return self.best

    def search_anywhere(self, device: Node) -> list[Node]:
        """Return the best that are up, even out of range."""
        self.heeds_reach = False
        best = self.search(device, None)
        self.heeds_reach = True
        return best

    def _chance(self, least_db: float) -> float:
        """Return a bound above the chance that shadowing puts such a link among the best."""
        excess_db, spread_db = (
            least_db - self.worst_db() - _ROUNDING_DB,
            self.channel.law.shadowing_db,
        )
        if excess_db > MOST_DEVIATIONS * spread_db:
            return 0.0
        return normal_share(-excess_db / spread_db) * _SAFETY if excess_db > 0.0 else 1.0

    def _cell(self, node_row: i64) -> tuple[i64, i64]:
        x_m, y_m, _ = self.channel.positions.point_m(node_row)
        east = min(max((x_m - self.west_m) / self.cell_m, 0.0), float(self.columns - 1))
        north = min(max((y_m - self.south_m) / self.cell_m, 0.0), float(self.rows - 1))
        return i64(east), i64(north)

    def _look_around(self, device: Node, column: i64, row: i64, ring: i64) -> None:
        west, east = column - ring, column + ring
        for line in range(max(row - ring, 0), min(row + ring + 1, self.rows)):
            base = line * self.columns
            if line == row - ring or line == row + ring:
                self._look(device, base + max(west, 0), base + min(east, self.columns - 1))
                continue
            if west >= 0:
                self._look(device, base + west, base + west)
            if east < self.columns:
                self._look(device, base + east, base + east)

    def _look(self, device: Node, first_cell: i64, last_cell: i64) -> None:
        channel = self.channel
        travelled_m = channel.positions.travelled_m
        still = travelled_m[device.row] == 0.0
        for index in range(self.starts[first_cell], self.starts[last_cell + 1]):
            station, chance = self.stations[index], self.chance
            if self.most_sight < 1.0 and channel.sight_draw(device, station) > self.most_sight:
                chance = self.blocked_chance
                if chance == 0.0:
                    continue
            hopeless = still and uniform(device.key ^ station.key, 0) > chance
            if hopeless and travelled_m[station.row] == 0.0:
                continue
            if (
                station.hears(device) if self.heeds_reach else station.up
            ) and station is not device:
                loss_db = channel.loss_db(device, station)
                if self.headroom is not None:
                    self.headroom.note(station, loss_db)
                self._rank(station, loss_db)

    def _rank(self, station: Node, loss_db: float) -> None:
        best, losses_db = self.best, self.losses_db
        place: i64 = len(best)
        while place and (
            loss_db < losses_db[place - 1]
            or (loss_db == losses_db[place - 1] and station.row < best[place - 1].row)
        ):
            if place < self.count:
                losses_db[place] = losses_db[place - 1]
            place -= 1
        if place < self.count:
            losses_db[place] = loss_db
            best.insert(place, station)
            if len(best) > self.count:
                best.pop()
