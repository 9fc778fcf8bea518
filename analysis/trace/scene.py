"""What a map shows of a run at one moment, from the debugger's state."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edgelark.analysis.trace import rebuild
from edgelark.analysis.trace.columns import Ints
from edgelark.analysis.trace.index import TraceIndex
from edgelark.analysis.trace.places import Places
from edgelark.simcore.arrays import Floats

_CARRYING = (*rebuild.RUNNING, "aside", "travel")


class Transfer(NamedTuple):
    """A part on a link. An end is a node's name, or "cloud", which has no position."""

    task: int
    part: int
    sender: str
    receiver: str
    rate_bps: float | None  # 0 while it is paused, and None while only the link's latency is left


class Scene(NamedTuple):
    """A run just after an event, or at a time before the next."""

    event: int
    time_s: float
    positions_m: Floats  # x and y of each of `Places.names`; NaN where no path was stored
    serving: dict[str, str]  # the station of each device that has one
    transfers: list[Transfer]
    queues: dict[str, tuple[int, int]]  # the parts running and waiting at each busy processor
    battery_j: dict[str, float]
    battery_share: dict[str, float]  # of its capacity, if that is finite
    off: frozenset[str]
    down: frozenset[str]
    absent: frozenset[str]


class Scenes:
    """The scenes of a trace. `places` has what they share: nodes, buildings and the extent."""

    def __init__(self, trace: TraceIndex) -> None:
        self.trace = trace
        self.places = Places(trace.result)
        self.presence = trace.of_kind("enter", "leave")
        # A device is absent at the start if the first that is told of it is that it enters.
        nodes, firsts = np.unique(trace.node[self.presence], return_index=True)
        late = nodes[trace.is_kind(["enter"], self.presence[firsts])].tolist()
        flow, enters_s, _ = trace.tasks.stays
        flows, firsts = np.unique(flow, return_index=True)
        self._late = {self.places.names[node] for node in late}
        self._late |= {trace.tasks.flows[each][0] for each in flows[enters_s[firsts] > 0]}

    def at_time(self, time_s: float) -> Scene:
        return self.at(self.trace.at_time(time_s), time_s)

    def at(self, event: int, time_s: float | None = None) -> Scene:
        """Return the scene after `event`, with positions and batteries as they are at `time_s`."""
        trace = self.trace
        parts = rebuild.OpenParts(trace, trace.checked(event))
        time_s = float(trace.time_s[event]) if time_s is None else time_s
        battery_j, capacity_j = trace.batteries.at(event, time_s), trace.tasks.capacity_j
        return Scene(
            event=event,
            time_s=time_s,
            positions_m=self.places.at(time_s),
            serving=self.serving(event),
            transfers=[each for _, each in transfers(trace, np.sort(parts.last))],
            queues={
                node: (len(queue.running), len(queue.waiting))
                for (node, resource), queue in parts.queues().items()
                if resource == "cpu"
            },
            battery_j=battery_j,
            battery_share={
                name: level_j / full_j
                for name, level_j in battery_j.items()
                if math.isfinite(full_j := float(capacity_j[trace.nodes[name]]))
            },
            off=rebuild.left_by(trace, trace.switches, "off", event),
            down=rebuild.left_by(trace, trace.outages, "down", event),
            absent=self.absent(event),
        )

    def serving(self, event: int) -> dict[str, str]:
        tasks = self.trace.tasks
        first = dict(zip(tasks.devices, tasks.stations, strict=True))
        now = first | rebuild.serving(self.trace, event)
        return {device: station for device, station in now.items() if station}

    def absent(self, event: int) -> frozenset[str]:
        entered = rebuild.left_by(self.trace, self.presence, "enter", event)
        return rebuild.left_by(self.trace, self.presence, "leave", event) | (self._late - entered)


def transfers(trace: TraceIndex, events: Ints) -> Iterator[tuple[int, Transfer]]:
    """Yield those of some parts' events, given in order, that leave the part on a link."""
    events = events[
        trace.is_kind(_CARRYING, events) & (trace.queue[events] != trace.resources["cpu"])
    ]
    names, file = list(trace.nodes), trace.file
    rows = zip(
        events.tolist(),
        file.texts("target", events),
        file.texts("detail", events),
        file.numbers("rate", events).tolist(),
        file.numbers("delay_s", events).tolist(),
        strict=True,
    )
    for event, peer, detail, rate_bps, delay_s in rows:
        sender, receiver = names[trace.node[event]], peer
        if trace.queue[event] == trace.resources["backhaul"]:
            sender, _, receiver = sender.partition(">")
        elif peer and trace.queue[event] == trace.resources["downlink"] and detail != "propagation":
            sender, receiver = peer, sender  # a download's events are at its receiver
        if receiver:
            rate = rate_bps if math.isfinite(rate_bps) else None if delay_s >= 0 else 0.0
            task, part = int(trace.task[event]), int(trace.part[event])
            yield event, Transfer(task, part, sender, receiver, rate)
