"""Finds the subcarriers that one transfer shares with each of many others."""

from typing import final

from librt.vecs import append, vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.radio.medium import TransferState
from edgelark.simcore.state import State


@final
class Overlap(State):
    """A place is a subcarrier's index among those of one transfer."""

    def __init__(self) -> None:
        self.receiver: Node | None = None  # of our transfer
        # For each subcarrier of the band, `first_mark` plus its place if it is ours, or else less.
        self.marks = vec[i64]()
        self.first_mark: i64 = 1
        self.width: i64 = 0
        # The first `count` of each of these stand for the subcarriers that were last found:
        self.count: i64 = 0
        self.subcarriers = vec[i64]()
        self.our_places = vec[i64]()
        self.their_places = vec[i64]()
        self.fades = vec[float]()  # for the caller to fill; 1 until then

    def compare_with(self, transfer: TransferState) -> None:
        """Make a transfer ours. Each must have been so once before it is passed to `finds`."""
        ours = transfer.subcarriers
        self.receiver = transfer.station
        self.first_mark += self.width
        self.width = len(ours)
        while len(self.marks) <= ours[len(ours) - 1]:
            self.marks = append(self.marks, 0)
        while len(self.subcarriers) < self.width:
            self.subcarriers, self.fades = append(self.subcarriers, 0), append(self.fades, 1.0)
            self.our_places = append(self.our_places, 0)
            self.their_places = append(self.their_places, 0)
        marks, mark = self.marks, self.first_mark
        for subcarrier in ours:
            marks[subcarrier] = mark
            mark += 1

    def finds(self, other: TransferState) -> bool:
        """Say whether a transfer to another receiver shares any subcarrier with ours."""
        if other.station is self.receiver:
            return False
        theirs, marks, places = other.subcarriers, self.marks, self.their_places
        first_mark = self.first_mark
        count: i64 = 0
        for place in range(len(theirs)):  # without a branch, which could not be predicted
            places[count] = place
            count += i64(marks[theirs[place]] >= first_mark)
        shared, our_places = self.subcarriers, self.our_places
        for index in range(count):
            shared[index] = subcarrier = theirs[places[index]]
            our_places[index] = marks[subcarrier] - first_mark
        self.count = count
        return count > 0
