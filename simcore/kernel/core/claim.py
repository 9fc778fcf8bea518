"""What a part would ask of one resource."""

from typing import final

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.state import State


@final
class Claim(State):
    def __init__(
        self, part: PartState, amount: float, ready_s: float, alone_s: float, energy_j: float
    ) -> None:
        self.part = part
        self.amount = amount  # bits or cycles
        self.ready_s = ready_s  # from now, until other tasks leave room
        self.alone_s = alone_s  # how long it takes without the task's other parts
        self.energy_j = energy_j
        self.left_s = alone_s
        # Beside those other parts, as shares of what it has alone:
        self.speed = 1.0
        self.power = 1.0
        self.subcarriers: list[int] = []  # that it holds, where that matters
