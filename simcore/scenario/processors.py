"""Schema: queues, and the processors of stations, the cloud and devices.

Memory: a part on several cores holds an equal share on each, and one that is frozen by an empty
battery keeps it. On a shared or divided processor, the parts that fit share the cores, and the
others wait in order of entry. A part that was placed at `serving` before its device had a station
is dropped as `queue_full` if its server turns out too small.

Batches: parts that come at one instant join one batch, until the next does not fit in memory. A
part that waits for a batch to fill takes a waiting place. A member's `cpu_s` is the batch's whole
length, and the overhead has no price. An estimate plays the queue batch by batch. Once 32 parts
have come while others waited, it also expects more to join at the recent rate.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated, Any

from pydantic import PlainValidator

from edgelark.simcore import extension, limits
from edgelark.simcore.errors import Fault
from edgelark.simcore.inputs import units
from edgelark.simcore.kernel.compute import batching, divided, processor, sharing
from edgelark.simcore.kernel.core import waiting
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.plugins import Plugin
from edgelark.simcore.scenario.services import Cache
from edgelark.simcore.scenario.spec import (
    Keys,
    Spec,
    by_own_key,
    fault,
    is_users,
    one_of,
    pick,
    users_model,
)
from edgelark.simcore.scenario.values import Rule, Value, span

ORDERS: dict[str, type[waiting.Order]] = {
    "fcfs": waiting.Order,
    "lcfs": waiting.LastFirst,
    "edf": waiting.EarliestDeadline,
    "priority": waiting.HighestPriority,
    "shortest": waiting.Shortest,
    "processor_sharing": waiting.Order,
    "device_sharing": waiting.Order,
}
SHARING = ("processor_sharing", "device_sharing")


def _parse_order(raw: Any) -> str | Plugin:
    if isinstance(raw, dict) or is_users(raw):
        return users_model(raw, extension.QueueOrder)
    return pick(raw, ORDERS)


class Queue(Spec):
    shorthand = "order"
    order: Annotated[str | Plugin, PlainValidator(_parse_order)] = "fcfs"
    """Which part goes first: `fcfs`, `lcfs`, `edf` (earliest deadline), `priority`, `shortest`
    (least remaining work), or a class of your own. Under `processor_sharing` all parts run at once,
    and under `device_sharing` each device has an equal share."""
    preemptive: bool = False
    """Whether work that ranks earlier interrupts running work."""
    waiting_places: Annotated[Value, Rule(units.NUMBER, integer=True, unlimited=True)] = math.inf
    """The size of the buffer, not counting running work."""
    overflow: Annotated[str, one_of("drop_new", "drop_oldest")] = "drop_new"
    """Whether a full buffer drops the new part, or the oldest waiting one."""

    def faults(self) -> Iterator[Fault]:
        if self.order in SHARING:
            cause = "nothing waits" if self.order == "processor_sharing" else "it takes every part"
            for key in filter(self.changed, ("preemptive", "waiting_places", "overflow")):
                yield fault(key, f"has no effect under {self.order}: {cause}. Remove it.")
        elif self.preemptive and self.order == "fcfs":
            yield fault("preemptive", "has no effect under fcfs. Choose another order.")
        elif self.changed("overflow") and not self.changed("waiting_places"):
            yield fault("overflow", "has no effect with unlimited waiting_places. Limit them.")


MakeProcessor = Callable[[Context, str, Kind, processor.Chip, Discipline], processor.Processor]


class Processor(Spec):
    mistaken = dict.fromkeys(
        ("power", "active_power", "compute_power", "max_power", "kappa"),
        "A busy core draws capacitance × frequency³. "
        "For a power P at the clock f, set capacitance to P / f³: 1e-27 gives 1 W at 1 GHz. "
        "A fixed power while any core works is busy_power.",
    )

    cores: Annotated[Value, Rule(units.NUMBER, 1, limits.CORES, integer=True, unlimited=True)] = 1
    """How many parts run at once."""
    frequency: Annotated[Value, Rule(units.FREQUENCY, high=1e18, positive=True, unlimited=True)]
    """The highest clock, which it uses unless an agent chooses less."""
    min_frequency: Annotated[Value, Rule(units.FREQUENCY)] = 0.0
    """The lowest clock that an agent may choose."""
    capacitance: Annotated[Value | None, Rule(units.NUMBER)] = None
    """A busy core at the clock f draws this × f³ watts. Default: `0`."""
    idle_power: Annotated[Value, rules.POWER] = 0.0
    """The power that it draws whenever the node is on, busy or not."""
    busy_power: Annotated[Value | None, rules.POWER] = None
    """The power that it draws while any core works, on top of those two. Default: `0 W`."""
    memory: Annotated[Value | None, Rule(units.DATA, positive=True, unlimited=True)] = None
    """What the parts on its cores can hold together. Default: `unlimited`."""
    price: Annotated[Value | None, Rule(units.NUMBER, high=1e100)] = None
    """What other nodes' parts pay for each 10⁹ cycles. Default: `0`."""
    cores_per_part: Annotated[
        int, Rule(units.NUMBER, 1, limits.CORES_PER_PART, integer=True, varies=False)
    ] = 1
    """The cores that each part is spread over under any agent, at most 1,024."""
    queue: Queue = Queue.model_construct()
    """How parts wait for a core. Default: `fcfs`."""
    cache: Cache | None = None
    """A station's cache of services."""
    scheduler: Annotated[str | None, one_of("agent")] = None
    """With `agent`, your `on_server` divides a server, in place of `queue`."""

    def faults(self) -> Iterator[Fault]:
        if self.cores_per_part > span(self.cores)[0]:
            yield fault("cores_per_part", "can be above cores. Keep it at or below.")
        if self.capacitance and is_unlimited(self.frequency):
            yield fault("capacitance", "would draw unlimited power. Give a finite frequency.")
        if span(self.min_frequency)[1] > span(self.frequency)[0]:
            yield fault("min_frequency", "can be above frequency. Keep it at or below.")
        if self.queue.order == "device_sharing" and self.cores_per_part > 1:
            message = "has no effect under device_sharing: a device's parts go in order."
            yield fault("cores_per_part", f"{message} Remove it.")
        if self.queue.order == "device_sharing" and self.memory is not None:
            message = "cannot be combined with device_sharing, where no device waits for another."
            yield fault("memory", f"{message} Choose another queue, such as processor_sharing.")

    def make(self, slotted: bool) -> MakeProcessor:
        """Return what makes the processor of each member."""
        if self.queue.order == "processor_sharing":
            has_waits = slotted or self.memory is not None
            return divided.EquallyDivided if has_waits else sharing.SharedProcessor
        by_device = self.queue.order == "device_sharing"
        return divided.DeviceSharing if by_device else processor.Processor

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        said = {
            "memory": "A part holds its task's memory while it is on a core, and one that does "
            "not fit holds up those behind it.",
            "busy_power": "A processor draws its busy power while any core works, at any clock.",
        }
        found = [text for key, text in said.items() if key in keys]
        if keys.get("queue", {}).get("order") == "device_sharing":
            found.append("Sharing by device gives each an equal share, and its parts go in order.")
        return " ".join(found)


class DividedServer(Processor):
    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        if self.changed("queue"):
            yield fault("queue", "has no effect when the agent divides the server. Remove it.")
        if is_unlimited(self.frequency):
            yield fault("scheduler", "cannot divide an unlimited frequency. Give a finite one.")

    def make(self, slotted: bool) -> MakeProcessor:
        return divided.AgentDivided

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        own = "An agent that divides a server sets each part's clock, and so what it draws."
        return f"{own} {super().sentence(keys)}".strip()


class Batch(Spec):
    shorthand = "size"
    size: Annotated[int, Rule(units.NUMBER, 1, limits.CORES, integer=True, varies=False)]
    """The most parts in one batch."""
    overhead: Annotated[float, rules.FIXED_TIME] = 0.0
    """The time that a batch takes beside its parts' cycles."""
    wait: Annotated[float, rules.FIXED_TIME] = 0.0
    """How long a part waits for a batch to fill, before a smaller one starts."""

    def faults(self) -> Iterator[Fault]:
        if self.size == 1 and self.wait:
            yield fault("wait", "has no effect: one part fills a batch of size 1. Remove it.")


class BatchingServer(Processor):
    batch: Batch
    """Lets a core run several parts as one batch."""

    def faults(self) -> Iterator[Fault]:
        yield from super().faults()
        queue, alone = self.queue, "a batch has its core to itself until it ends"
        if self.scheduler:
            yield fault("scheduler", f"cannot be combined with batch: {alone}. Remove one.")
        if queue.order in SHARING:
            yield fault("queue", f"cannot be {queue.order} with batch: {alone}. Choose an order.")
        elif queue.preemptive:
            yield fault("queue.preemptive", f"cannot be combined with batch: {alone}. Remove it.")
        if self.cores_per_part > 1:
            message = "cannot be combined with batch: a batch runs on one core."
            yield fault("cores_per_part", f"{message} Remove it, and raise frequency.")
        if self.batch.wait and span(queue.waiting_places)[0] < 1:
            message = "leaves no place in which to wait for a batch."
            yield fault("queue.waiting_places", f"{message} Raise it, or remove batch.wait.")

    def make(self, slotted: bool) -> MakeProcessor:
        rule = batching.BatchRule(self.batch.size, self.batch.overhead, to_ns(self.batch.wait))
        return partial(batching.Batching, rule=rule)

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        own = "A batch runs for its overhead and all its parts' cycles, even if some are dropped."
        return f"{own} {super().sentence(keys)}".strip()


# Each way to serve, under the key that asks for it.
PROCESSOR = by_own_key({"": Processor, "batch": BatchingServer, "scheduler": DividedServer})


def is_unlimited(value: Value) -> bool:
    return math.inf in getattr(value, "parameters", (value,))
