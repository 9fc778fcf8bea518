"""Builds the flows of a group's members."""

from __future__ import annotations

import math
from itertools import islice, takewhile
from typing import Any

from edgelark.simcore.extension import CheckedTimes
from edgelark.simcore.kernel.build.graphs import graph_of
from edgelark.simcore.kernel.build.users import UsersArrivals
from edgelark.simcore.kernel.core.graph import GraphSource
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.tally import Tally
from edgelark.simcore.kernel.core.task import Decider
from edgelark.simcore.kernel.events.clock import to_ns
from edgelark.simcore.kernel.workload.arrivals import Arrivals
from edgelark.simcore.kernel.workload.closed_loop import ClosedLoop
from edgelark.simcore.kernel.workload.flow import ATTRIBUTES, Attributes, Flow, FlowKind, Labels
from edgelark.simcore.kernel.workload.variants import VARIED, Variants
from edgelark.simcore.kernel.world import World
from edgelark.simcore.laws import Certain, InTurn, Law, Salted
from edgelark.simcore.randomness import key
from edgelark.simcore.scenario import workload
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.schema import Scenario
from edgelark.simcore.scenario.services import Zipf
from edgelark.simcore.scenario.values import Column, Distribution

_SAMPLED = 2000  # arrivals of a user's model, to learn its rate


def add_flows(
    world: World,
    specs: list[workload.Flow],
    members: Members,
    devices: list[Node],
    texts: set[str],
    decider: Decider,
) -> None:
    """Flows are numbered by member, and then by their place in the group.

    `texts` names the scenario's task attributes that can be other than a number.
    """
    if not devices:
        return
    context, columns, terms = world.context, [], len(world.terms.terms)
    for spec in specs:
        own = members.part(f"tasks/{spec.name}")
        arrivals, limit = own.part("arrivals"), spec.arrivals.limit
        start_ns = to_ns(world.scenario.warmup)
        tally = Tally(devices[0].member.group, spec.name, start_ns, world.clock.end_ns, terms)
        world.tallies.append(tally)
        attributes = _attributes(spec, own, world.scenario, submitted=False)
        each = zip(
            arrivals.keys("draws"),
            _arrivals(spec.arrivals, arrivals, world.scenario.duration),
            arrivals.draw("limit", math.inf if limit is None else limit),
            attributes,
            _attributes(spec, own, world.scenario, submitted=True)
            if spec.columns()
            else attributes,
            strict=True,
        )
        model = ClosedLoop if isinstance(spec.arrivals, workload.ChainArrivals) else Flow
        kind = _kind(world, spec, devices[0].is_wired)
        if _labels(spec, world.scenario):
            constants = {name: one.constants() for name, one in (spec.attributes or {}).items()}
            kind.labels = Labels(constants, texts, _services(world.scenario))
        kind.variants = _variants(spec, kind.keys)
        weights = own.draw("age_weight", 1.0 if spec.age_weight is None else spec.age_weight)
        ages = zip(weights, own.draw("age_limit", spec.age_limit or math.inf), strict=True)
        states = None if spec.state is None else iter(own.draw("state", spec.state))
        columns.append((model, kind, tally, each, ages, graph_of(spec, kind.keys), states))
    for device in devices:
        for model, kind, tally, each, ages, graph, states in columns:
            flow = model(context, len(world.flows), device, decider, kind, tally, *next(each))
            flow.age.weight, limit_s = next(ages)
            flow.age.limit_ns = to_ns(limit_s)
            if graph is not None:
                flow.graphs = GraphSource(graph)
            if states is not None:
                world.homes.add(flow, next(states))
            world.add_flow(flow)


def _kind(world: World, spec: workload.Flow, of_station: bool) -> FlowKind:
    return FlowKind(
        spec.name,
        world.trace.code(spec.name),
        drops_late=spec.late == "drop",
        # A station's own work needs no radio: its result comes back to it, as to a device.
        to_station=spec.result.to == "station" and not of_station,
        from_cloud=spec.download is not None and spec.download.source == "cloud",
        tracks_age=spec.track_age and not of_station,
        max_age_s=spec.max_age or math.inf,
        on_demand=isinstance(spec.arrivals, workload.OnDemand),
        keys=list(drawn_values(spec, world.scenario)),
    )


def drawn_values(spec: workload.Flow, scenario: Scenario) -> dict[str, Any]:
    """Return what each task of a flow draws, by key."""
    values = ATTRIBUTES | spec.draws() | _labels(spec, scenario)
    if spec.variants or spec.memory is not None or spec.quality is not None:
        values |= {key: VARIED[key] for key in ("memory", "quality")} | spec.variant_draws()
    return values | spec.subtask_columns()


def _variants(spec: workload.Flow, keys: list[str]) -> Variants | None:
    if "quality" not in keys:
        return None
    places = {key: place for place, key in enumerate(keys)}
    return Variants(
        {
            name: [places.get(f"variants.{name}.{key}", places[key]) for key in VARIED]
            for name in spec.variants or [""]
        }
    )


def _arrivals(spec: workload.Arrivals, members: Members, duration_s: float) -> list[Arrivals]:
    if not isinstance(spec, workload.UsersArrivals):
        return spec.make(members)
    found: list[Arrivals] = []
    for rng, twin in zip(members.generators(), members.generators(), strict=True):
        sample = islice(CheckedTimes(spec.plugin.make(), twin), _SAMPLED)
        times_s = list(takewhile(lambda time_s: time_s < duration_s, sample))
        span_s = max(times_s[-1], 1e-9) if len(times_s) == _SAMPLED else duration_s
        found.append(
            UsersArrivals(CheckedTimes(spec.plugin.make(), rng), rng, len(times_s) / span_s)
        )
    return found


def _services(scenario: Scenario) -> int:
    return scenario.services.count if scenario.services else 0


def _labels(spec: workload.Flow, scenario: Scenario) -> dict[str, Any]:
    """Where there are services, an agent may submit a task with one to any flow."""
    return spec.labels() or ({"service": -1.0} if scenario.services else {})


def _drawn_as(name: str) -> str:
    """All variants share the flow's draws of a key, so a hard task or device is hard in each."""
    if not name.startswith("variants."):
        return name
    return next(own for own in sorted(VARIED, key=len, reverse=True) if name.endswith(f".{own}"))


def _stream(name: str) -> int:
    return list(ATTRIBUTES).index(name) if name in ATTRIBUTES else key(0, name)


def _attributes(
    spec: workload.Flow, members: Members, scenario: Scenario, submitted: bool
) -> list[Attributes]:
    """A submitted task has no row in a file, so its columns are NaN until the agent gives them."""
    values = drawn_values(spec, scenario)
    laws: list[list[Law]] = []
    for name, value in values.items():
        if isinstance(value, Zipf):
            laws.append([value.law(_services(scenario))] * members.count)
        elif name not in (*ATTRIBUTES, "service") and not isinstance(value, Column):
            drawn_as = _drawn_as(name)
            salt = _stream(drawn_as) ^ len(laws)  # so that its draws follow its name, not its place
            laws.append([Salted(law, salt) for law in members.laws(drawn_as, value)])
        elif not isinstance(value, Column):
            laws.append(members.laws(name, value))
        elif submitted or not isinstance(spec.arrivals, workload.DealtArrivals):
            laws.append([Certain(math.nan)] * members.count)
        else:
            column = spec.arrivals.values(value)
            laws.append([InTurn(column[rows].tolist()) for rows in spec.arrivals.rows])
    if any(
        isinstance(v, Column) or (isinstance(v, Distribution) and v.nested) for v in values.values()
    ):
        return [Attributes(list(own)) for own in zip(*laws, strict=True)]
    return [Attributes([each[0] for each in laws])] * members.count
