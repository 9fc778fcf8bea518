"""Samples batteries and positions for the report. It only looks, so it changes no run."""

from __future__ import annotations

import math
from typing import Final, TypeVar, final

from librt.vecs import append, vec
from mypy_extensions import i64

from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.events.clock import OBSERVER, to_s
from edgelark.simcore.kernel.events.heap import Event
from edgelark.simcore.kernel.mobility.track import Track, Tracker
from edgelark.simcore.kernel.radio.path_loss import UNTOLD
from edgelark.simcore.kernel.world import World
from edgelark.simcore.state import Constant

_INSTANTS: Final = 200
_BATTERIES: Final = 500
_MOVERS: Final = 500
_TRACED_MOVERS: Final = 5_000  # the timeline's map shows each
_TURNS: Final = 1_000_000  # of all tracks together, at 24 bytes each
_TURNS_OF_ONE: Final = 50_000
N = TypeVar("N", bound=Node)


def _some(nodes: list[N], about: int) -> list[N]:
    """Return nodes from every group, evenly."""
    stride = max(math.ceil(len(nodes) / about), 1)
    return [node for node in nodes if int(node.member.index) % stride == 0]


def _with_batteries(nodes: list[Node]) -> list[Node]:
    return _some([n for n in nodes if n.supply and n.supply.battery.capacity_j], _BATTERIES)


@final
class FirstLinks(Constant):
    """Each device's loss and line of sight to its serving station at time 0, under ofdma."""

    def __init__(self, world: World) -> None:
        self.losses_db = vec[float]([math.nan] * len(world.devices))
        self.sights = vec[float]([float(UNTOLD)] * len(world.devices))
        if world.band is not None:
            channel = world.band.channel
            for index, device in enumerate(world.devices):
                if device.station is not None:
                    gain_db = channel.antenna_gain_db(device, device.station)
                    self.losses_db[index] = channel.loss_db(device, device.station) + gain_db
                    self.sights[index] = float(channel.link.sight)


@final
class Sampler(Event):
    def __init__(self, world: World, active: bool, is_traced: bool) -> None:
        super().__init__()
        self.world = world
        everyone, at = world.devices, world.positions
        self.charged = _with_batteries(everyone) + _with_batteries(list(world.stations.values()))
        moving, most = world.movements, _TRACED_MOVERS if is_traced else _MOVERS
        self.movers: list[Node] = []
        self.movers.extend(_some([d for d in everyone if d.member.group in moving], most))
        stations = [s for s in world.stations.values() if s.member.group in moving]
        self.movers.extend(_some(stations, most))
        self.first_x_m, self.first_y_m = at.x_m[:], at.y_m[:]
        self.first_stations = [device.station for device in everyone]
        self.first_links = FirstLinks(world)
        self.times_s: list[float] = []
        self.levels_j = vec[float]()
        self.positions_m = vec[float]()
        most_turns = min(_TURNS // max(len(self.movers), 1), _TURNS_OF_ONE)
        self.tracks = [Track(node, at, most_turns) for node in self.movers]
        if active and (self.charged or self.movers):
            world.clock.schedule(0, OBSERVER, self)
            for group, movement in moving.items():
                own = [track for track in self.tracks if track.node.member.group == group]
                movement.onlooker = Tracker(world.clock, own)

    def happen(self) -> None:
        clock, at = self.world.clock, self.world.positions
        self.times_s.append(to_s(clock.now_ns))
        for node in self.charged:
            if node.supply is not None:
                self.levels_j = append(self.levels_j, node.supply.level_now_j())
        for node in self.movers:
            self.positions_m = append(append(self.positions_m, at.x_m[node.row]), at.y_m[node.row])
        taken: i64 = len(self.times_s)
        if taken <= _INSTANTS:
            # In two terms, since the end times the count may not fit 64 bits.
            step_ns, rest_ns = clock.end_ns // _INSTANTS, clock.end_ns % _INSTANTS
            clock.schedule(step_ns * taken + rest_ns * taken // _INSTANTS, OBSERVER, self)
