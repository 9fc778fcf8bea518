"""Which station serves a device, and which others it keeps in view."""

from __future__ import annotations

import math
from typing import Final, final

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.heap import Event
from edgelark.simcore.kernel.radio.channel import Channel
from edgelark.simcore.kernel.radio.headroom import Headroom
from edgelark.simcore.kernel.radio.path_loss import from_decibels
from edgelark.simcore.kernel.radio.search import StationSearch
from edgelark.simcore.state import State

IN_VIEW: Final = 4  # stations, which an agent sees as a device's best


@final
class LateRanking(Event):
    """Ranks the stations of a device that has moved, once something asks for them."""

    def __init__(self, association: Association, device: Node) -> None:
        super().__init__()
        self.association = association
        self.device = device

    def happen(self) -> None:
        self.association.reassess(self.device)


@final
class Association(State):
    def __init__(
        self, channel: Channel, stations: list[Node], candidates: float, margin_db: float
    ) -> None:
        self.channel = channel
        self.margin_db = margin_db
        reach = stations[0].reach
        self.is_limited = reach is not None and reach.is_limited
        # Headroom needs a law that bounds its slope, and stations that do not move.
        self.finds_headroom = channel.law.steepest_db_per_m(1.0) < math.inf and not self.is_limited
        self.headrooms: dict[Node, Headroom] = {}  # by device
        self.stations = self.servers = StationSearch(channel, stations, IN_VIEW)
        servers = [station for station in stations if station.processor is not None]
        if len(servers) < len(stations) or candidates != IN_VIEW:
            self.servers = StationSearch(channel, servers, candidates)

    def lay_out(self) -> None:
        """Stations have moved."""
        self.finds_headroom = False
        self.stations.lay_out()
        self.servers.lay_out()

    def switched(self) -> None:
        """Stations have gone down or come up, so that devices have other rivals."""
        for device in self.headrooms:
            device.attachment.kept_until_m = 0.0
        self.headrooms.clear()

    def keeps(self, device: Node) -> bool:
        """Say whether a device that has moved is sure to keep its station. The rest can wait."""
        attachment = device.attachment
        if self.channel.positions.travelled_m[device.row] >= attachment.kept_until_m:
            headroom = self.headrooms.get(device)
            if headroom is None or headroom.serving is not device.station or not headroom.extend():
                return False
            attachment.kept_until_m = headroom.until_m
        if attachment.ranking is None:
            attachment.ranking = LateRanking(self, device)
        attachment.is_stale, attachment.gain, attachment.offered_for = True, -1.0, -1
        return True

    def reassess(self, device: Node) -> Node | None:
        """Bring a device's attachment up to date, and return the station that should serve it."""
        serving, attachment = device.station, device.attachment
        best = servers = self._search(device)
        attachment.is_stale = False
        if self.servers is not self.stations:
            servers = self.servers.search(device, None)
        worst_db, loss_db = max(self.stations.worst_db(), self.servers.worst_db()), 0.0
        if self.is_limited and not best:  # it is cut off, but needs some station to wait for
            serving = serving or self.stations.search_anywhere(device)[0]
        elif self.is_limited and not servers:  # the backhaul leads to those out of range
            servers, worst_db = self.servers.search_anywhere(device), math.inf
        if best and (serving is None or serving is best[0] or not serving.hears(device)):
            serving, loss_db = best[0], self.stations.losses_db[0]
        elif serving is not None:
            loss_db = self.channel.loss_db(device, serving)
            if best and self.stations.losses_db[0] < loss_db - self.margin_db:
                serving, loss_db = best[0], self.stations.losses_db[0]
        if best:
            self.channel.check_reach(device, serving)
        if serving is not None:
            self.channel.check_gain(device, serving, loss_db)
        attachment.gain = from_decibels(-loss_db)
        attachment.worst_db = worst_db
        attachment.ranked = _led_by(serving, best)
        has_server = serving is not None and serving.processor is not None
        attachment.ranked_servers = _led_by(serving, servers) if has_server else servers
        attachment.offered_for = -1
        return serving

    def _search(self, device: Node) -> list[Node]:
        """Return the best stations, and find the headroom of a device that has used its own up."""
        serving, attachment = device.station, device.attachment
        travelled_m = self.channel.positions.travelled_m[device.row]
        is_used_up = travelled_m > 0.0 and travelled_m >= attachment.kept_until_m
        if not (self.finds_headroom and is_used_up and serving is not None and serving.up):
            return self.stations.search(device, None)
        headroom = self.headrooms[device] = Headroom(self.channel, self.margin_db, device, serving)
        best = self.stations.search(device, headroom)
        attachment.kept_until_m = headroom.until_m
        return best

    def concerns(self, device: Node, stations: list[Node]) -> bool:
        """Say whether a device's attachment may change as some stations go down or come up."""
        if device.attachment.is_stale:
            return True
        for station in stations:
            if station is device.station:
                return True
            if self.channel.loss_db(device, station) <= device.attachment.worst_db:
                return True
        return False

    def follows(self, device: Node, stations: list[Node]) -> bool:
        """Say whether a device's attachment may have changed as some stations moved."""
        if len(stations) > IN_VIEW:  # a new search is then the cheaper
            return True
        attachment = device.attachment
        for station in stations:
            if station in attachment.best or station in attachment.best_servers:
                return True
        return self.concerns(device, stations)


def _led_by(serving: Node | None, best: list[Node]) -> list[Node]:
    if serving is None or not best or serving is best[0]:
        return best
    return [serving, *[station for station in best if station is not serving]][: len(best)]
