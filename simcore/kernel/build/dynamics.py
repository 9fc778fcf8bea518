"""Builds what moves and fails."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat

from edgelark.simcore.extension import CheckedWaypoints
from edgelark.simcore.kernel.build.users import UsersPath
from edgelark.simcore.kernel.core.node import Node, Stays
from edgelark.simcore.kernel.core.positions import Positions
from edgelark.simcore.kernel.events.clock import Clock, to_ns, to_s
from edgelark.simcore.kernel.events.heap import NEVER
from edgelark.simcore.kernel.mobility.movement import Movement
from edgelark.simcore.kernel.mobility.outages import ListedOutages, Outages, Switches
from edgelark.simcore.kernel.mobility.paths import Followed, Path, Waypoints
from edgelark.simcore.kernel.mobility.propulsion import Drive
from edgelark.simcore.scenario import dynamics as specs
from edgelark.simcore.scenario.joined import JoinedFiles
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.propulsion import Propulsion

ALWAYS: Stays = [(0, NEVER)]


def stays(files: JoinedFiles, name: str, end_ns: int) -> Iterator[Stays]:
    """Yield when each member of a group is present."""
    if (stays_s := files.stays_s(name)) is None:
        return repeat(ALWAYS)
    return (_within_run(own_s.tolist(), end_ns) for own_s in stays_s)


def _within_run(stays_s: list[list[float]], end_ns: int) -> Stays:
    stays_ns = [(to_ns(enters_s), to_ns(leaves_s)) for enters_s, leaves_s in stays_s]
    within = [
        (enters_ns, leaves_ns if leaves_ns < end_ns else NEVER)
        for enters_ns, leaves_ns in stays_ns
        if enters_ns < min(leaves_ns, end_ns)
    ]
    return within or stays_ns[-1:]


def switches(
    spec: list[specs.Outage] | specs.RandomOutages,
    members: Members,
    stations: list[Node],
    presence: Iterable[Stays],
) -> list[Switches]:
    """A traced station is also down outside its stays."""
    if isinstance(spec, specs.RandomOutages):
        return spec.make(members, stations)
    drawn = [members.part(str(i)).draws(each, "start duration") for i, each in enumerate(spec)]
    found: list[Switches] = []
    for station, stays_ns, *own in zip(stations, presence, *drawn, strict=False):
        spells_s = [(float(start), float(length)) for start, length in own]
        edges_ns = [0, *chain.from_iterable(stays_ns), NEVER]
        for leaves_ns, enters_ns in zip(edges_ns[::2], edges_ns[1::2], strict=True):
            spells_s += [(to_s(leaves_ns), to_s(enters_ns - leaves_ns))] * (leaves_ns < enters_ns)
        if spells_s:
            found.append(ListedOutages(station, spells_s))
    return found


def movement(
    spec: specs.Mobility,
    members: Members,
    nodes: list[Node],
    positions: Positions,
    outages: Outages,
    files: JoinedFiles,
) -> Movement:
    starts_m = [positions.of(node.row) for node in nodes]
    paths: list[Path]
    if isinstance(spec, specs.FileMobility):
        ways = zip(starts_m, files.waypoints(spec, members.count), strict=True)
        paths = [Followed(*start, Waypoints(way.ravel().tolist())) for start, way in ways]
    elif isinstance(spec, specs.Orbit):
        paths = files.orbit_paths(nodes[0].member.group)
    elif isinstance(spec, specs.UsersMobility):
        paths = [
            UsersPath(*start, CheckedWaypoints(spec.plugin.make(), start, rng), rng)
            for start, rng in zip(starts_m, members.generators(), strict=True)
        ]
    else:
        paths = spec.make(members, starts_m, files.area)
    return Movement(positions, outages, nodes, paths, spec.update, isinstance(spec, specs.Steered))


def drives(
    spec: Propulsion,
    clock: Clock,
    nodes: Sequence[Node],
    movement: Movement | None,
    presence: Iterable[Stays],
) -> Iterator[Drive]:
    airframe = spec.make()
    for node, stays_ns in zip(nodes, presence, strict=False):
        node.propulsion = drive = Drive(clock, airframe, movement, node.member.index, stays_ns)
        if node.supply is not None:
            node.supply.carry(drive)
        yield drive
