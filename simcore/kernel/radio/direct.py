"""The transmitter of a device that can also send straight to other devices."""

from typing import cast, final

from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context, Discipline
from edgelark.simcore.kernel.core.stage import Stages
from edgelark.simcore.kernel.radio.hardware import Hardware
from edgelark.simcore.kernel.radio.medium import TransferState
from edgelark.simcore.kernel.radio.transmitter import Transmitter
from edgelark.simcore.state import State


@final
class DirectTransfers(State):
    """The parts that hold a link to another device, by that device."""

    def __init__(self) -> None:
        self.by_receiver: dict[Node, dict[PartState, None]] = {}


@final
class DirectTransmitter(Transmitter):
    """Uplink and direct transfers share its links and its queue."""

    def __init__(
        self,
        context: Context,
        name: str,
        hardware: tuple[Hardware, Hardware],
        discipline: Discipline,
        transfers: DirectTransfers,
    ) -> None:
        """`hardware` is for links to stations, and for those to devices."""
        super().__init__(context, name, hardware[0], discipline)
        self.direct = hardware[1]
        self.transfers = transfers
        if self.direct.loss.is_possible:
            self.attempts = {}

    def hardware_for(self, peer: Node) -> Hardware:
        return self.hardware if peer.is_wired else self.direct

    def asked_w(self, part: PartState, peer: Node) -> float:
        has_band = peer.uplink.has_band()  # without one, a lower power would buy the same rate
        return super().asked_w(part, peer) if has_band else self.hardware.max_w

    def asked_subcarriers(self, part: PartState, peer: Node) -> i64:
        width = super().asked_subcarriers(part, peer)
        is_chosen = self.is_owners(part) and part.route.subcarriers != 0
        if not (is_chosen or peer.is_wired) and width == self.hardware.subcarriers:
            width = self.direct.subcarriers
        return i64(min(float(width), peer.uplink.capacity))

    def serve(self, part: PartState) -> None:
        peer = self.station_for(part)
        if not peer.is_wired:
            self.transfers.by_receiver.setdefault(peer, {})[part] = None
        super().serve(part)

    def pace(self, part: PartState, rate: float, power_w: float, why: str) -> None:
        super().pace(part, rate, power_w, why)
        _let_receive(part, part.rate != 0.0)

    def settle(self, part: PartState) -> None:
        super().settle(part)
        _let_receive(part, part.rate != 0.0)

    def release(self, part: PartState) -> None:
        peer, by_receiver = cast(TransferState, part.unit).peer(), self.transfers.by_receiver
        super().release(part)
        _let_receive(part, False)
        if peer in by_receiver:
            by_receiver[peer].pop(part, None)
            if not by_receiver[peer]:
                del by_receiver[peer]

    def foresee(self, part: PartState, amount: float, stages: Stages) -> None:
        size, peer = stages.size, stages.peer
        super().foresee(part, amount, stages)
        if peer is not None and peer.receiver is not None and stages.size > size:
            stages.kept[size].peer_w = peer.receiver.receiving_w


def _let_receive(part: PartState, receives: bool) -> None:
    """The other device's receiver draws its power while bits come in."""
    peer = None if part.unit is None else cast(TransferState, part.unit).station
    if peer is not None and peer.receiver is not None:
        peer.receiver.receive(part, receives)
