"""The state of a running world."""

from collections import defaultdict
from collections.abc import Iterable

from edgelark.simcore.kernel.core.part import PartState
from edgelark.simcore.kernel.events.clock import to_s
from edgelark.simcore.kernel.radio.direct import DirectTransmitter
from edgelark.simcore.kernel.radio.medium import STALLED_BPS, TransferState
from edgelark.simcore.kernel.world import World
from edgelark.simcore.storage.events import PartId, QueueState, State
from edgelark.simcore.vocabulary import CPU_WAIT, DOWNLINK, HELD, OFF, UPLINK, UPLINK_WAIT


def _ids(parts: Iterable[PartState]) -> list[PartId]:
    return [(part.task.id, part.index) for part in parts if part.task.id >= 0]  # not fetches


def _is_aside(part: PartState) -> bool:
    return isinstance(link := part.resource, DirectTransmitter) and part in (link.aside or ())


def _is_on_air(part: PartState) -> bool:
    is_between_slots = part.rate == STALLED_BPS and not part.power_w
    return part.stage == UPLINK and bool(part.rate) and not is_between_slots


def live_state(world: World) -> State:
    now_ns, devices = world.clock.now_ns, world.devices
    parts = [part for task in world.router.live.members() for part in task.unended_parts()]
    # A subtask that waits for data, a station or its turn in a schedule is nowhere yet.
    parts = [
        w for w in parts if w.resource is not None or w.stage not in (HELD, UPLINK_WAIT, CPU_WAIT)
    ]
    sending: dict[str, dict[PartId, tuple[int, ...]]] = defaultdict(dict)
    for part in parts:
        if _is_on_air(part) and isinstance(transfer := part.unit, TransferState):
            sending[transfer.peer().name][part.task.id, part.index] = tuple(transfer.granted())
    supplies = {n.name: n.supply for n in [*devices, *world.stations.values()] if n.supply}
    # A download is on its way, unless it is paused at a receiver that is off.
    paused = {
        (device.name, "downlink"): QueueState(tuple(sorted(ids)), ())
        for device in devices
        if device.receiver
        and (ids := _ids(part for part in device.receiver.running.members() if part.stage == OFF))
    }
    homeless = set(world.homes.homeless)
    return State(
        event=world.trace.count - 1,
        time_s=to_s(now_ns),
        queues=paused
        | {
            (each.name, each.kind.name): QueueState(
                tuple(sorted(_ids(each.running.members()))), tuple(_ids(each.waiting_in_order()))
            )
            for each in world.resources()
            if _ids(each.running.members()) or _ids(each.waiting_in_order())
        },
        held=tuple(sorted(world.router.held)),
        travelling=tuple(
            sorted(_ids(w for w in parts if w.resource is None or w.stage == DOWNLINK))
        ),
        aside=tuple(sorted(_ids(part for part in parts if _is_aside(part)))),
        sending=dict(sending),
        off=frozenset(name for name, supply in supplies.items() if not supply.on),
        down=frozenset(name for name, station in world.stations.items() if station.in_outage),
        serving={d.name: d.station.name for d in devices if d.attachment.changed and d.station},
        homes={
            (flow.node.name, flow.kind.name): flow.home.name
            for flow in world.flows
            if flow.home is not None and flow not in homeless
        },
        position_m={
            name: world.positions.of(node.row)
            for movement in world.movements.values()
            for name, node in movement.traced.items()
        },
        variants={
            task.id: task.variant.name
            for task in world.router.live.members()
            if task.shares and task.variant and task.variant.name
        },
        prices=dict(world.set_prices),
        battery_j={n: s.level_now_j() for n, s in supplies.items() if s.battery.capacity_j},
        age_s={(f.node.name, f.kind.name): f.age.now_s(now_ns) for f in world.flows},
    )
