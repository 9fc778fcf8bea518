"""Builds the processors, transmitters and supplies of a group's members."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache

from edgelark.simcore.extension import CheckedSteps
from edgelark.simcore.kernel.build.users import UsersOrder, UsersProfile
from edgelark.simcore.kernel.compute.processor import Chip, Processor
from edgelark.simcore.kernel.core.resource import Context, Discipline, Kind
from edgelark.simcore.kernel.energy.eclipse import Eclipsed
from edgelark.simcore.kernel.energy.harvest import Profile
from edgelark.simcore.kernel.mobility.sun import Sunlight
from edgelark.simcore.scenario import processors as specs
from edgelark.simcore.scenario.energy import Profiled
from edgelark.simcore.scenario.joined import JoinedFiles
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.plugins import Plugin


def processors(
    context: Context, spec: specs.Processor | None, members: Members, names: list[str], kind: Kind
) -> list[Processor | None]:
    if spec is None:
        return [None] * len(names)
    keys = "cores frequency min_frequency capacitance idle_power cores_per_part price"
    keys += " memory busy_power"
    each = zip(
        names, members.make(_chip, spec, keys), disciplines(spec.queue, members), strict=True
    )
    model = spec.make(context.clock.slot_ns > 0)
    return [model(context, name, kind, chip, discipline) for name, chip, discipline in each]


def profiles(
    spec: Profiled, members: Members, files: JoinedFiles, name: str, end_ns: int
) -> list[Profile]:
    """Return the harvest of the first members of the group with that name."""
    if isinstance(spec, Plugin):
        return [UsersProfile(CheckedSteps(spec.make(), rng), rng) for rng in members.generators()]
    made = spec.make(members, files.timeline)
    if not files.meets_eclipses(name):
        return made
    sun, paths = files.sun(), files.orbit_paths(name)
    return [
        Eclipsed(base, Sunlight(sun, path), end_ns) for base, path in zip(made, paths, strict=False)
    ]


def disciplines(spec: specs.Queue, members: Members) -> Iterator[Discipline]:
    drop_oldest, discipline = spec.overflow == "drop_oldest", lru_cache(1)(Discipline)
    shared = None if isinstance(spec.order, Plugin) else specs.ORDERS[spec.order]()
    for places in members.draw("waiting_places", spec.waiting_places):
        order = shared or UsersOrder(spec.order.make())  # type: ignore[union-attr]
        yield discipline(order, spec.preemptive, places, drop_oldest)


def _chip(
    cores: float,
    max_hz: float,
    min_hz: float,
    capacitance: float,
    idle_w: float,
    per_part: float,
    price: float,
    memory_bits: float,
    busy_w: float,
) -> Chip:
    memory_bits = memory_bits or math.inf  # a key that is left out is drawn as 0
    return Chip(
        cores, max_hz, min_hz, capacitance, idle_w, int(per_part), price, memory_bits, busy_w
    )
