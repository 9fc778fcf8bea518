"""Finds the next hop of a part's bits, between any two nodes.

Bits are forwarded hop by hop, since the device that they come from or follow may change its station
meanwhile. They go from a device up to a station, over the backhaul, and down to a device.
"""

import math
from typing import final

from edgelark.simcore.kernel.backhaul.backhaul import Backhaul
from edgelark.simcore.kernel.core.hop import Hop
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.radio.receiver import Receiver, chosen_way_down
from edgelark.simcore.kernel.radio.transceiver import hindrance
from edgelark.simcore.state import State


@final
class Network(State):
    def __init__(self, context: Context, backhaul: Backhaul | None) -> None:
        self.context = context
        self.backhaul = backhaul  # without one, stations reach each other at once

    def next_hop(self, part: PartState, at: Node, goal: Node, bits: float) -> Hop | None:
        """Return the hop that leads on from a node, or None if the rest takes no time."""
        if at is goal:
            return None
        if not at.is_wired:
            if bits > 0.0:
                return at.transmitter.hop()
            at = part.route.via or at.station or goal  # a call without bits needs no radio
        chosen = None if goal.is_wired or part.route.via is None else chosen_way_down(part)
        station = chosen or goal.station
        if station is None:
            return None
        if at is not station and self.backhaul is not None:
            return self.backhaul.first_hop(at, station)
        if station is goal:
            return None
        takes_time = bits > 0.0 and station.downlink.rate_bps < math.inf
        if takes_time or hindrance(part, station, chosen is not None):
            return self._receiver(goal).hop()
        return None

    def _receiver(self, device: Node) -> Receiver:
        if device.receiver is None:
            device.receiver = Receiver(self.context, device.name)
        return device.receiver
