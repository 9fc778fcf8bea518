"""Finds the next hop of a part's bits, between any two nodes.

Bits are forwarded hop by hop, since the device that they come from or follow may change its station
meanwhile. They go straight from device to device, through the relays of their route if it has any.
Or they go from a device up to a station, over the backhaul, and down to a device.
"""

import math
from typing import final

from edgelark.simcore.kernel.backhaul.backhaul import Backhaul
from edgelark.simcore.kernel.core.hop import Hop
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.core.reach import Reach
from edgelark.simcore.kernel.core.resource import Context
from edgelark.simcore.kernel.radio.receiver import Receiver, chosen_way_down
from edgelark.simcore.kernel.radio.transceiver import hindrance, is_clear
from edgelark.simcore.state import State


@final
class Network(State):
    def __init__(self, context: Context, backhaul: Backhaul | None, reach: Reach) -> None:
        self.context = context
        self.backhaul = backhaul  # without one, stations reach each other at once
        self.reach = reach  # of the stations' radio

    def next_hop(self, part: PartState, at: Node, goal: Node, bits: float) -> Hop | None:
        """Return the hop that leads on from a node, or None if the rest takes no time."""
        if at is goal:
            return None
        if not at.is_wired:
            if part.route.relays is not None or not goal.is_wired:
                peer = _next_device(part, at, goal)
                if peer is not None:
                    return Hop(at.transmitter, peer, None)
            if bits > 0.0:
                return at.transmitter.hop()
            # A call without bits needs no radio, but takes the signal's time.
            station = part.route.via or at.station or goal
            if self.reach.delay_ns(at.row, station.row) and not hindrance(at, station, True):
                return at.transmitter.hop()
            at = station
        if goal.is_wired:
            return self._wire(at, goal)
        relays = part.route.relays
        if relays is None:
            return self._way_down(part, at, goal, bits)
        device = part.route.gateway(goal) if goal is part.task.node else relays[0]
        hop = self._way_down(part, at, device, bits)
        return hop or self.next_hop(part, device, goal, bits)

    def has_delays(self) -> bool:
        """Say whether bits may travel on after they have left a wire, or a station's radio."""
        return self.backhaul is not None or self.reach.may_delay()

    def _wire(self, at: Node, goal: Node) -> Hop | None:
        backhaul = self.backhaul
        return None if backhaul is None or at is goal else backhaul.first_hop(at, goal)

    def _way_down(self, part: PartState, at: Node, device: Node, bits: float) -> Hop | None:
        chosen = None if part.route.via is None else chosen_way_down(part, device)
        station = chosen or device.station
        if station is None:
            return None
        if at is not station and self.backhaul is not None:
            return self.backhaul.first_hop(at, station)
        takes_time = bits > 0.0 and station.downlink.rate_bps < math.inf
        if not takes_time and is_clear(device, station) and not self.reach.may_delay():
            return None
        if takes_time or hindrance(device, station, chosen is not None):
            return self._receiver(device).hop()
        return (
            self._receiver(device).hop() if self.reach.delay_ns(device.row, station.row) else None
        )

    def _receiver(self, device: Node) -> Receiver:
        if device.receiver is None:
            device.receiver = Receiver(self.context, device)
        return device.receiver


def _next_device(part: PartState, at: Node, goal: Node) -> Node | None:
    """Return the device that another sends to; None if it sends to a station."""
    owner, relays = part.task.node, part.route.relays or []
    if goal is owner:  # the way home retraces the relays
        place = relays.index(at) if at in relays else len(relays)
        return relays[place - 1] if place else owner
    place = relays.index(at) + 1 if at in relays else len(relays) if at is part.route.host else 0
    if place < len(relays):
        return relays[place]
    return None if goal.is_wired else goal
