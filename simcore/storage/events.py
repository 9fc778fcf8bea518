"""One event of a trace, and the state of a run just after one. Live and stored runs share them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from edgelark.simcore.vocabulary import KINDS

PartId = tuple[int, int]  # a task's id, and the part's index


class Event(NamedTuple):
    """One event of a trace. A field that its kind lacks is None.

    Attributes:
        event: Its number, from 0.
        time_s: When it happened.
        kind: What happened, such as "arrive" or "drop".
        node: The name of the device, station or link.
        task: The task's number.
        part: The part's index in the task's plan.
        cause: The number of the event that led to it.
        resource: One of cpu, uplink, backhaul and downlink.
        target: The target that it concerns, or the other end of the radio link.
        detail: A word that depends on its kind, such as a reason.
        numbers: The figures of its kind by name, such as `size_bits`.
    """

    event: int
    time_s: float
    kind: str
    node: str | None
    task: int | None
    part: int | None
    cause: int | None
    resource: str | None
    target: str | None
    detail: str | None
    numbers: dict[str, float]

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Event:
        numbers = {name: row[name] for name in KINDS[row["kind"]] if row[name] is not None}
        return cls._make([*(row[name] for name in cls._fields[:-1]), numbers])


class QueueState(NamedTuple):
    """The parts in a queue, each as its task's number and its index.

    Attributes:
        running: Those that hold a core or link, by task.
        waiting: The others, the next to be served first.
    """

    running: tuple[PartId, ...]
    waiting: tuple[PartId, ...]


@dataclass(frozen=True)
class State:
    """The state of a run just after an event. A part is its task's number and its index.

    Attributes:
        event: The event's number.
        time_s: Its time.
        queues: The queues that are not empty, by (node, resource).
        held: The numbers of the tasks that agents hold.
        travelling: The parts in a link's latency, or on a station's downlink.
        aside: The transfers that have given up their link, until they can reach their receiver.
        sending: By station or device, the parts that it receives from devices,
            each with its subcarriers.
        off: The devices and stations whose batteries have run empty.
        down: The stations that have an outage.
        serving: The stations of the devices that have had a handover.
        homes: The server that holds each state, by (device, flow).
        position_m: The positions of the stations and steered devices that have moved.
        variants: The variant of each unfinished task that was placed as one, by its number.
        prices: The prices that have been `Set`, by node.
        battery_j: The energy in each battery.
        age_s: The age of information, by (device, flow).
    """

    event: int
    time_s: float
    queues: dict[tuple[str, str], QueueState]
    held: tuple[int, ...]
    travelling: tuple[PartId, ...]
    aside: tuple[PartId, ...]
    sending: dict[str, dict[PartId, tuple[int, ...]]]
    off: frozenset[str]
    down: frozenset[str]
    serving: dict[str, str]
    homes: dict[tuple[str, str], str]
    position_m: dict[str, tuple[float, float]]
    variants: dict[int, str]
    prices: dict[str, float]
    battery_j: dict[str, float] = field(compare=False)  # equal but for rounding
    age_s: dict[tuple[str, str], float] = field(compare=False)
