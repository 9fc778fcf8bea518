"""Settings that have no effect, or cannot work, because of what the rest of a scenario says.

They get a warning and are not refused: earlier releases accepted them, and a study may vary the
other key alone. A default never gets one, since a resolved scenario writes them all.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from edgelark.simcore.errors import Key, dotted
from edgelark.simcore.scenario.backhaul import Backhaul
from edgelark.simcore.scenario.dynamics import (
    FileMobility,
    Orbit,
    RandomWaypoint,
    Steered,
    UsersMobility,
)
from edgelark.simcore.scenario.energy import Battery, ConstantHarvester
from edgelark.simcore.scenario.nodes import DeviceGroup
from edgelark.simcore.scenario.placement import (
    DiscPositions,
    GridPositions,
    PointPositions,
    UniformPositions,
)
from edgelark.simcore.scenario.processors import BatchingServer, Processor
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.services import Cache
from edgelark.simcore.scenario.spec import Spec, specs_in
from edgelark.simcore.scenario.surroundings import (
    Group,
    ScenarioFacts,
    Surroundings,
    TaskFacts,
    draws_power,
)
from edgelark.simcore.scenario.values import Column, Distribution, TaskValue, span
from edgelark.simcore.scenario.workload import Flow, OnDemand
from edgelark.simcore.vocabulary import CHOICES


class Row(NamedTuple):
    """Some keys of a schema class, what to say of them, and when."""

    keys: str
    message: str
    applies: Callable[
        [Any, Surroundings], object
    ]  # given the part of the scenario that has the key
    for_agents: bool = False  # the setting may be there for an agent to read


def _least(value: TaskValue) -> float:
    return -math.inf if isinstance(value, Column) else span(value)[0]


def _most(value: TaskValue) -> float:
    return math.inf if isinstance(value, Column) else span(value)[1]


def _uses_area(group: Group) -> bool:
    place, moves = group.position, group.mobility
    centred = isinstance(place, DiscPositions) and not place.center
    spread = isinstance(place, UniformPositions | GridPositions)
    # The environments steer within it.
    roams = isinstance(moves, RandomWaypoint | Steered | UsersMobility)
    return roams or ((centred or spread) and not isinstance(moves, FileMobility | Orbit))


def _lists_points(group: Group) -> bool:
    axes = group.position.at if isinstance(group.position, PointPositions) else ()
    listed = (axis for axis in axes if isinstance(axis, Distribution) and axis.kind == "sequence")
    return any(len(axis.parameters) > 1 for axis in listed)


def _only_moves(group: Group) -> bool:
    comes_and_goes = isinstance(group.mobility, FileMobility) and group.mobility.traced
    return not (comes_and_goes or group.propulsion)


def _takes_no_time(cpu: Processor) -> bool:
    return _least(cpu.frequency) == math.inf and not isinstance(cpu, BatchingServer)


def _harvests(at: Surroundings) -> bool:
    return at.group is not None and at.group.harvester is not None


def _leaks_its_harvest(battery: Battery, at: Surroundings) -> bool:
    source = at.group.harvester if at.group else None
    if not isinstance(source, ConstantHarvester):
        return False
    stored_w = _most(source.power) * _most(source.factor) * _most(battery.charge_efficiency)
    return 0 < stored_w <= _least(battery.leakage)


def _never_full(cache: Cache, at: Surroundings) -> bool:
    services = at.scenario.services
    return bool(services and _least(cache.capacity) >= services.count * _most(services.size))


def _is_replaced(key: str, flow: Flow, at: Surroundings) -> bool:
    return bool(flow.variants and all(key in each.draws() for each in flow.variants.values()))


def _links_have(backhaul: Backhaul, key: str) -> bool:
    links = backhaul.links
    return bool(links and all(getattr(link, key) is not None for link in links))


def _sends_in_no_time(scenario: Scenario) -> bool:
    return all(rate_bps == math.inf for _, _, rate_bps, _ in scenario.backhaul_edges())


def _cannot_run_on(name: str, at: Surroundings) -> bool:
    if stations := at.scenario.stations.get(name):
        return stations.server is None
    if devices := at.scenario.devices.get(name):
        return not (devices is at.group or devices.serves) or devices.cpu is None
    return at.scenario.cloud is None


_NO_RADIO = "has no effect without a radio. Add one."
_NO_CYCLES = "has no effect, since no task that can come to it has cycles."
_NO_DISTANCE = "has no effect, since distance matters only under ofdma or among several stations."
_NO_SUCH_AGE = "has no effect, since no age can pass the run's duration."
_AFTER_THE_END = "is not before the end of the run"

# By the name of a schema class or of its base. The first row that applies to a key is the one told.
ROWS: dict[str, list[Row]] = {
    "Scenario": [
        Row(
            "agent",
            "has no effect, since every group has its own.",
            lambda _, at: (
                all(group.agent for group in at.whole.devices)
                and not any(group.tasks for group in at.whole.stations)
            ),
            for_agents=True,
        ),
        Row(
            "area",
            "has no effect, since no group is placed or moves by it.",
            lambda _, at: not any(map(_uses_area, at.whole.groups)),
        ),
        Row(
            "candidates",
            "has no effect, since there are no two servers or helpers to choose between.",
            lambda _, at: at.whole.server_count < 2 and at.whole.helper_count < 2,
        ),
        Row("cloud backhaul", _NO_RADIO, lambda _, at: not at.whole.reaches_stations),
        Row(
            "backhaul",
            "has no effect with one station and no cloud.",
            lambda _, at: not at.whole.uses_backhaul,
        ),
    ],
    "Objective": [
        Row(
            "energy",
            "has no effect, since no device draws power.",
            lambda weights, at: weights.energy and not any(map(draws_power, at.whole.devices)),
        ),
        Row(
            "age",
            "has no effect, since no flow tracks age.",
            lambda _, at: not any(f.track_age for group in at.whole.devices for f in group.tasks),
        ),
        Row(
            "station_energy",
            "has no effect, since no server or station draws power. Give a server a capacitance.",
            lambda _, at: not at.whole.stations_draw,
        ),
        Row(
            "money",
            "has no effect under this agent, since no server has a price. Give one a price.",
            lambda _, at: not at.whole.has_prices,
            for_agents=True,
        ),
    ],
    "Backhaul": [
        Row(
            "rate",
            "has no effect, since every link has its own.",
            lambda backhaul, at: _links_have(backhaul, "rate"),
        ),
        Row(
            "latency",
            "has no effect, since every link has its own.",
            lambda backhaul, at: _links_have(backhaul, "latency"),
        ),
        Row(
            "lanes",
            "has no effect, since every link has its own.",
            lambda backhaul, at: _links_have(backhaul, "lanes"),
        ),
        Row(
            "lanes",
            "has no effect at an unlimited rate. Give a rate.",
            lambda _, at: _sends_in_no_time(at.scenario),
        ),
    ],
    "_Group": [
        Row(
            "battery",
            "starts empty, and nothing charges it. Give it an initial charge, or a harvester.",
            lambda group, at: not (group.battery.initial or group.harvester),
        ),
        Row(
            "battery",
            "never changes, since these nodes draw no power. "
            "Give a processor a capacitance, or a transmitter a power.",
            lambda group, at: not (draws_power(group) or group.harvester or group.battery.leakage),
            for_agents=True,
        ),
        Row(
            "position",
            "lists several points for one member. Give a count.",
            lambda group, at: group.size == 1 and _lists_points(group),
        ),
        Row("height", _NO_DISTANCE, lambda _, at: not at.whole.distance_matters, for_agents=True),
        Row(
            "mobility",
            _NO_DISTANCE,
            lambda group, at: not at.whole.distance_matters and _only_moves(group),
            for_agents=True,
        ),
        Row(
            "mobility",
            "is steered, but this agent steers nothing, so its members stay where they are.",
            lambda group, at: isinstance(group.mobility, Steered),
            for_agents=True,
        ),
    ],
    "_Mobility": [
        Row(
            "update",
            f"{_AFTER_THE_END}, so gains and stations never follow the movement. Shorten it.",
            lambda moves, at: moves.update >= at.scenario.duration and type(moves) is not Steered,
        ),
    ],
    "StationGroup": [
        Row("server outages", _NO_RADIO, lambda _, at: not at.whole.reaches_stations),
        Row(
            "charger",
            'charges nothing. Give devices "harvester: {model: rf, efficiency: 50%}".',
            lambda _, at: not at.whole.has_rf_harvester,
        ),
    ],
    "Outage": [
        Row(
            "start",
            f"{_AFTER_THE_END}, so the outage never comes.",
            lambda outage, at: _least(outage.start) >= at.scenario.duration,
        ),
    ],
    "DeviceGroup": [
        Row(
            "cpu", _NO_CYCLES, lambda group, at: not (at.tasks.have_cycles or group.cpu.idle_power)
        ),
    ],
    "Battery": [
        Row(
            "leakage",
            "takes all that the harvester can store, so the battery never charges.",
            _leaks_its_harvest,
        ),
        Row(
            "charge_efficiency",
            "has no effect without a harvester, since nothing charges the battery.",
            lambda _, at: not _harvests(at),
        ),
        Row(
            "restart min_off",
            "has no effect without a harvester, since a node that goes off stays off.",
            lambda _, at: not _harvests(at),
        ),
    ],
    "_Harvester": [
        Row(
            "slot",
            "has no effect without a probability or a factor. Give one.",
            lambda source, at: not (source.changed("probability") or source.changed("factor")),
        ),
    ],
    "Processor": [
        Row(
            "price",
            'has no effect, since a device computes its own tasks for free. Add "serves: true".',
            lambda _, at: isinstance(at.group, DeviceGroup) and not at.group.serves,
        ),
        Row(
            "cores cores_per_part min_frequency capacitance busy_power memory batch queue "
            "scheduler cache",
            _NO_CYCLES,
            # A device's cpu gets one warning as a whole.
            lambda _, at: not (at.tasks.have_cycles or isinstance(at.group, DeviceGroup)),
        ),
        Row(
            "memory",
            "has no effect, since no task needs any. Give a flow a memory.",
            lambda _, at: not at.whole.tasks.need_memory,
        ),
        Row(
            "queue",
            "has no effect with unlimited cores, since nothing waits.",
            lambda cpu, at: (
                _least(cpu.cores) == math.inf
                and cpu.queue.order != "device_sharing"
                and cpu.memory is None
                and not isinstance(cpu, BatchingServer)
            ),
        ),
        Row(
            "queue",
            "has no effect at an unlimited frequency, since nothing waits.",
            lambda cpu, at: _takes_no_time(cpu) and _least(cpu.queue.waiting_places) == math.inf,
            for_agents=True,
        ),
        Row(
            "cores",
            "has no effect at an unlimited frequency, since nothing waits.",
            lambda cpu, at: (
                _takes_no_time(cpu) and _most(cpu.cores) < math.inf and cpu.cores_per_part == 1
            ),
            for_agents=True,
        ),
        Row(
            "cores",
            "has no effect under device_sharing, which gives a device one core.",
            lambda cpu, at: (
                isinstance(at.group, DeviceGroup) and cpu.queue.order == "device_sharing"
            ),
        ),
        Row(
            "cores_per_part",
            "has no effect on graphs, since a subtask runs on one core.",
            lambda _, at: at.tasks.are_graphs,
        ),
    ],
    "Queue": [
        Row(
            "order",
            "has no effect, since no task that can come to it has a deadline.",
            lambda queue, at: queue.order == "edf" and not at.tasks.have_deadlines,
        ),
        Row(
            "order",
            "has no effect, since all tasks that can come to it have the same priority.",
            lambda queue, at: queue.order == "priority" and not at.tasks.differ_in_priority,
        ),
        Row(
            "order overflow",
            "has no effect without waiting places.",
            lambda queue, at: not (_most(queue.waiting_places) or queue.preemptive),
        ),
    ],
    "Cache": [
        Row(
            "capacity",
            "changes no latency, since a fetch takes no time without a backhaul. Add one.",
            lambda _, at: at.scenario.backhaul is None,
        ),
        Row(
            "capacity",
            "is less than any service's size, so the cache stays empty.",
            lambda cache, at: (
                at.scenario.services
                and 0 < _most(cache.capacity) < _least(at.scenario.services.size)
            ),
        ),
        Row(
            "policy",
            "is agent, but this agent fills no cache, so it stays empty.",
            lambda cache, at: cache.policy == "agent",
            for_agents=True,
        ),
        Row(
            "policy",
            "has no effect, since the cache has room for every service.",
            lambda cache, at: cache.policy != "agent" and _never_full(cache, at),
        ),
    ],
    "Flow": [
        Row(
            "variants",
            "has no effect beyond the first, since choices leaves out variant. Add it.",
            lambda flow, at: (
                len(flow.variants) > 1 and "variant" not in (at.scenario.choices or CHOICES)
            ),
        ),
        *(
            Row(
                key,
                "has no effect, since every variant has its own.",
                partial(_is_replaced, key),
            )
            for key in ("size", "cycles", "cycles_per_bit", "memory", "quality")
        ),
        Row(
            "state",
            "moves in no time without a backhaul. Add one.",
            lambda _, at: at.scenario.backhaul is None,
        ),
        Row(
            "arrivals",
            "is on_demand, but this agent submits no task.",
            lambda flow, at: isinstance(flow.arrivals, OnDemand),
            for_agents=True,
        ),
        Row(
            "deadline",
            "is shorter than a slot, so no task that takes time can meet it.",
            lambda flow, at: _most(flow.deadline) < (at.scenario.slot or 0.0),
        ),
        Row(
            "deadline",
            "is shorter than decision_delay, so no task can meet it.",
            lambda flow, at: _most(flow.deadline) < (at.scenario.decision_delay or 0.0),
        ),
        Row(
            "priority",
            'has no effect under this agent, since no queue has that order. Add "queue: priority".',
            lambda _, at: not at.whole.ranks_by_priority,
            for_agents=True,
        ),
        Row(
            "service",
            "has no effect, since no server has a cache.",
            lambda _, at: not at.whole.has_cache,
            for_agents=True,
        ),
        Row(
            "service",
            "has no effect on tasks without cycles.",
            lambda flow, at: not TaskFacts([flow]).have_cycles,
            for_agents=True,
        ),
        Row(
            "age_weight",
            "has no effect under this agent, since objective.age is 0. Give age a weight.",
            lambda _, at: not at.scenario.objective.age,
            for_agents=True,
        ),
        Row("max_age", _NO_SUCH_AGE, lambda flow, at: flow.max_age >= at.scenario.duration),
        Row(
            "age_limit",
            _NO_SUCH_AGE,
            lambda flow, at: _least(flow.age_limit) >= at.scenario.duration,
        ),
    ],
    "TaskResult": [
        Row(
            "size ratio",
            "has no effect, since these devices have no cpu, and a server's result for the "
            "station is not sent.",
            lambda result, at: (
                (result.size or result.ratio)
                and result.to == "station"
                and isinstance(at.group, DeviceGroup)
                and at.group.cpu is None
                and all(flow.computes for flow in at.tasks.flows)
            ),
        ),
        Row(
            "size ratio",
            _NO_RADIO,
            lambda result, at: (
                (result.size or result.ratio)
                and not (at.whole.reaches_stations or at.scenario.direct)
            ),
        ),
    ],
    "Download": [
        Row(
            "source",
            "has no effect without a backhaul. Add one.",
            lambda _, at: at.scenario.backhaul is None,
        ),
    ],
    "Subtask": [
        Row(
            "cycles_on",
            "names a group on which these tasks cannot run.",
            lambda subtask, at: any(_cannot_run_on(name, at) for name in subtask.cycles_on),
        ),
    ],
    "ListArrivals": [
        Row(
            "limit",
            "has no effect, since there are no more times than that.",
            lambda arrivals, at: _least(arrivals.limit) >= len(arrivals.times),
        ),
    ],
    "_Arrivals": [
        Row(
            "start",
            f"{_AFTER_THE_END}, so no task arrives.",
            lambda arrivals, at: _least(arrivals.start) >= at.scenario.duration,
        ),
        Row(
            "times",
            f"has a time that {_AFTER_THE_END}, so that task never arrives.",
            lambda arrivals, at: any(_least(t) >= at.scenario.duration for t in arrivals.times),
        ),
    ],
}


def unused_warnings(scenario: Scenario) -> Iterator[str]:
    """Yield one warning for each kind of setting, however many groups or flows have it."""
    whole = ScenarioFacts(scenario)
    found: dict[tuple[str, Row], list[Key]] = defaultdict(list)
    for key, row in _search(scenario, (), Surroundings(whole, None, whole.tasks)):
        found[str(key[-1]), row].append(key)
    for (_, row), (first, *others) in found.items():
        more = f" (and {len(others):,} more like it)" if others else ""
        yield f"{dotted(first)}{more} {row.message}"


@cache
def _rows_by_key(kind: type[Spec]) -> dict[str, list[Row]]:
    rows = defaultdict(list)
    for base in kind.__mro__:
        for row in ROWS.get(base.__name__, ()):
            for key in row.keys.split():
                rows[key].append(row)
    return dict(rows)


def _search(spec: Spec, key: Key, at: Surroundings) -> Iterator[tuple[Key, Row]]:
    """Yield the written keys that a row applies to."""
    if isinstance(spec, Group):
        if not spec.size:
            return
        is_alone = isinstance(spec, DeviceGroup) and not at.scenario.direct
        own = TaskFacts(spec.tasks or []) if is_alone else at.tasks
        at = Surroundings(at.whole, spec, own)
    rows, written = _rows_by_key(type(spec)), spec.model_fields_set
    for name, value in vars(spec).items():
        if name not in written:
            continue
        if name in rows and spec.changed(name) and (row := _first(rows[name], spec, at)):
            yield (*key, name), row
        for inner, where in specs_in(value, (*key, name)):
            yield from _search(inner, where, at)


def _first(rows: list[Row], spec: Spec, at: Surroundings) -> Row | None:
    for row in rows:
        if row.applies(spec, at) and (not row.for_agents or at.whole.has_only_rules):
            return row
    return None
