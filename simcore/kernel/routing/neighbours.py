"""The devices that serve others, and the direct links between devices as those move and go off."""

from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.positions import Positions
from edgelark.simcore.kernel.core.roaming import Follower, Roaming
from edgelark.simcore.kernel.events.heap import NEVER, Event
from edgelark.simcore.kernel.radio.band import Band
from edgelark.simcore.kernel.radio.channel import Channel
from edgelark.simcore.kernel.radio.direct import DirectTransfers, DirectTransmitter
from edgelark.simcore.kernel.radio.path_loss import PathLoss
from edgelark.simcore.kernel.radio.search import StationSearch


@final
class Neighbours(Follower):
    def __init__(
        self,
        positions: Positions,
        transfers: DirectTransfers,
        bands: tuple[Band | None, Band | None],
        candidates: float,
    ) -> None:
        """`bands` are that of the direct links, and the same again unless it is the uplink's."""
        self.transfers = transfers
        self.band, self.own_band = bands
        self.candidates = candidates
        self.by_distance = Channel(positions, PathLoss(0.0, 1.0), None)
        self.roaming = Roaming([])  # until the run's own is made
        self.devices: dict[str, Node] = {}
        self.serving_groups: list[str] = []
        self.search: StationSearch | None = None  # until it is next needed
        self.changes: i64 = 0  # what was found before the latest one no longer holds

    def serves(self, device: Node) -> bool:
        return device.member.group in self.serving_groups

    def nearest(self, device: Node) -> list[Node]:
        """Return up to `candidates` serving devices that are on and in range, the nearest first."""
        return self._search().search(device, None)

    def nearest_anywhere(self, device: Node) -> list[Node]:
        """Return the nearest serving device, for one that has no other target.

        If none is on, that is the first to be in the scenario from now on.
        """
        found = self._search().search_anywhere(device)[:1]
        if found:
            return found
        others = [d for d in self.devices.values() if d is not device and self.serves(d)]
        return [min(others, key=_present_from_ns)] if others else []

    def _search(self) -> StationSearch:
        if self.search is None:
            attending = self.roaming.attending
            present = [each for group in self.serving_groups for each in attending.get(group, [])]
            self.search = StationSearch(self.by_distance, present, self.candidates)
        return self.search

    def moved(self, nodes: list[Node], cause: i64) -> None:
        if nodes[0].is_wired:
            return
        self.search = None
        self.changes += 1
        if self.own_band is not None:
            self.own_band.follow()
        for receiver in list(self.transfers.by_receiver):
            receiver.uplink.reconsider()
            self.reconsider(receiver)

    def reconsider(self, receiver: Node) -> None:
        """Pause or resume what is being sent to a device."""
        for part in list(self.transfers.by_receiver.get(receiver, {})):
            if part.resource is not None and not part.gone:
                cast(DirectTransmitter, part.resource).reconsider_part(part)


def _present_from_ns(device: Node) -> int:
    now_ns = device.now_ns()
    return next((start for start, end in device.stays_ns if end > now_ns), NEVER)


@final
class DeviceSwitch(Event):
    """A device has gone off or on, or has entered or left."""

    def __init__(self, neighbours: Neighbours, device: Node) -> None:
        super().__init__()
        self.neighbours = neighbours
        self.device = device

    def happen(self) -> None:
        self.neighbours.changes += 1
        self.neighbours.reconsider(self.device)
