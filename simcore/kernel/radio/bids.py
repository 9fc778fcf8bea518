"""Which transfer gets which subcarrier in one block of the proportional fair scheduler."""

import math
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from edgelark.simcore.kernel.radio.link_model import LinkModel
from edgelark.simcore.kernel.radio.mean_rates import MeanRate
from edgelark.simcore.kernel.radio.medium import TransferState
from edgelark.simcore.kernel.radio.widths import Demand
from edgelark.simcore.state import State

_LEAST_MEAN_BPS: Final = 1e-9  # so that of two devices that have sent nothing, the faster wins
_LEAST_NET_SHARE: Final = 1e-6  # below it, the difference of two logarithms is mostly rounding


@final
class Bid(State):
    """What a transfer offers for the best of the subcarriers that are still free."""

    def __init__(self, transfer: TransferState, mean: MeanRate) -> None:
        self.transfer = transfer
        self.mean = mean
        self.granted_bps = 0.0  # its part of what `mean` counts
        # In the present division:
        self.demand: Demand | None = None  # None if it takes no part
        self.gains = vec[float]()  # of each subcarrier: the fade over the noise
        self.heap = vec[i64]()  # the first `size` are subcarriers, with the best on top
        self.size: i64 = 0
        self.wanted = vec[i64]()  # the first `count` are those that it bids for
        self.count: i64 = 0
        self.value = 0.0
        self.width: i64 = 0  # how many it has won
        # By the width so far, while the demand stays: the last gain that it priced, and its worth.
        self.priced: Demand | None = None
        self.priced_gains = vec[float]()
        self.worths = vec[float]()

    def enter(self, demand: Demand, subcarriers: i64) -> None:
        """Take part in a division. The caller then fills `gains`."""
        self.demand = demand
        if len(self.gains) != subcarriers:
            self.gains = vec[float]([0.0] * subcarriers)
            self.heap = vec[i64]([0] * subcarriers)
        if len(self.wanted) != demand.fewest:
            self.wanted = vec[i64]([0] * demand.fewest)
        if self.priced is None or not demand.is_like(self.priced):
            self.priced = demand
            if len(self.worths) != demand.most:
                self.priced_gains = vec[float]([0.0] * demand.most)
                self.worths = vec[float]([0.0] * demand.most)
            for width in range(demand.most):
                self.priced_gains[width] = -1.0

    def is_flat(self) -> bool:
        gains = self.gains
        for subcarrier in range(1, len(gains)):  # noqa: SIM110 (a generator is slow)
            if gains[subcarrier] != gains[0]:
                return False
        return True

    def begin(self) -> None:
        self.size, self.count = len(self.gains), 0
        for subcarrier in range(self.size):
            self.heap[subcarrier] = subcarrier
        for place in range((self.size >> 1) - 1, -1, -1):
            self._sink(place)

    def is_outbid(self, owners: vec[i64]) -> bool:
        for index in range(self.count):  # noqa: SIM110 (a generator is slow)
            if owners[self.wanted[index]] >= 0:
                return True
        return False

    def renew(self, owners: vec[i64], link_model: LinkModel) -> None:
        """Bid for its next subcarrier, or at first for its fewest together."""
        demand, wanted = self.demand, self.wanted
        self.value, earlier, self.count = 0.0, self.count, 0
        if demand is None or self.width >= demand.most:
            return
        needed = i64(1) if self.width else demand.fewest
        for index in range(earlier):
            if owners[wanted[index]] < 0:
                wanted[self.count] = wanted[index]
                self.count += 1
        while self.count < needed and self.size:
            subcarrier = self._pop()
            if owners[subcarrier] < 0:
                wanted[self.count] = subcarrier
                self.count += 1
        if self.count == needed:
            self._price(demand, link_model)

    def renew_for_any(self, link_model: LinkModel) -> None:
        """Bid where all subcarriers are alike, so that those last in `wanted` stand for any."""
        demand, self.value = self.demand, 0.0
        if demand is not None and self.width < demand.most:
            self.count = i64(1) if self.width else demand.fewest
            self._price(demand, link_model)

    def _price(self, demand: Demand, link_model: LinkModel) -> None:
        width, gain = self.width, self.gains[self.wanted[0]]
        if self.count > 1 or gain != self.priced_gains[width]:
            sinr, total = demand.sinr(width + self.count), 0.0
            for index in range(self.count):
                total += link_model.efficiency(sinr * self.gains[self.wanted[index]])
            if width and total > 0.0:
                total *= _net_share(demand.sinr(width) * gain, sinr * gain, width)
            self.priced_gains[width], self.worths[width] = gain, total / float(self.count)
        self.value = self.worths[width] / max(self.mean.mean_bps, _LEAST_MEAN_BPS)

    def _pop(self) -> i64:
        best = self.heap[0]
        self.size -= 1
        self.heap[0] = self.heap[self.size]
        self._sink(0)
        return best

    def _sink(self, place: i64) -> None:
        heap, size = self.heap, self.size
        subcarrier = heap[place]
        while 2 * place + 1 < size:
            child = 2 * place + 1
            if child + 1 < size and self._is_better(heap[child + 1], heap[child]):
                child += 1
            if not self._is_better(heap[child], subcarrier):
                break
            heap[place] = heap[child]
            place = child
        heap[place] = subcarrier

    def _is_better(self, one: i64, other: i64) -> bool:
        gain, other_gain = self.gains[one], self.gains[other]
        return gain > other_gain or (gain == other_gain and one < other)


def _net_share(before: float, after: float, width: i64) -> float:
    """Return the share of a further subcarrier's rate that is left once the others have paid.

    Spreading the power lowers the SINR on `width` others, which count as being like this one.
    Shannon's law gives the cost under any link model, since a table's steps would make it erratic.
    """
    if after >= before:
        return 1.0
    own, cost = math.log(1.0 + after), float(width) * math.log((1.0 + before) / (1.0 + after))
    return max(1.0 - cost / own, _LEAST_NET_SHARE) if own > 0.0 else _LEAST_NET_SHARE


def award(bids: list[Bid], owners: vec[i64], link_model: LinkModel) -> None:
    """Serve the highest bid until none is left; of equal ones, the first.

    `owners` comes with −1 for each subcarrier, and gets the index of the bid that has won it.
    """
    if all([bid.is_flat() for bid in bids]):  # noqa: C419 (a generator is slow)
        _award_in_order(bids, owners, link_model)
        return
    for bid in bids:
        bid.begin()
        bid.renew(owners, link_model)
    while True:
        winner: i64 = -1
        highest = 0.0
        for index in range(len(bids)):
            bid = bids[index]
            if bid.value > 0.0 and bid.is_outbid(owners):
                bid.renew(owners, link_model)
            if bid.value > highest:
                winner, highest = index, bid.value
        if winner < 0:
            return
        bid = bids[winner]
        for index in range(bid.count):
            owners[bid.wanted[index]] = winner
        bid.width += bid.count


def _award_in_order(bids: list[Bid], owners: vec[i64], link_model: LinkModel) -> None:
    """Do the same where no bidder prefers a subcarrier. Only a winner's bid then changes."""
    for bid in bids:
        bid.renew_for_any(link_model)
    given: i64 = 0
    while True:
        winner: i64 = -1
        highest, free = 0.0, i64(len(owners)) - given
        for index in range(len(bids)):
            bid = bids[index]
            if bid.value > highest and bid.count <= free:
                winner, highest = index, bid.value
        if winner < 0:
            return
        bid = bids[winner]
        for subcarrier in range(given, given + bid.count):
            owners[subcarrier] = winner
        given += bid.count
        bid.width += bid.count
        bid.renew_for_any(link_model)
