"""Schema: movement, handover, loss and outages.

A Walker shell's members are numbered plane by plane, and the first crosses latitude and longitude 0
northwards at time 0. Time 0 of element sets is `start`, or that of the other dated files, or else
the latest epoch. With no date, it is noon at `origin` on an equinox. Links between nodes below 100
km are as on flat ground. A station keeps moving during an outage. A result returns by its part's
`via`, unless the device has handed over since that part was placed.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator, TypeAdapter

from edgelark.simcore import extension, limits
from edgelark.simcore.errors import Fault, InputError
from edgelark.simcore.inputs import units
from edgelark.simcore.inputs.held import FOR_OTHER_TABLES
from edgelark.simcore.inputs.movement import Movement, read_movement
from edgelark.simcore.inputs.table import Floats
from edgelark.simcore.inputs.tle import Elements, read_elements, sidereal_rad
from edgelark.simcore.kernel.core.node import Node
from edgelark.simcore.kernel.core.positions import LOWEST_ORBIT_M
from edgelark.simcore.kernel.mobility import orbit, outages, paths, steered
from edgelark.simcore.scenario import rules
from edgelark.simcore.scenario.columns import OFFSET, POSITION_ROLES, DataFile, TimeSpelling
from edgelark.simcore.scenario.members import Members
from edgelark.simcore.scenario.placement import Area
from edgelark.simcore.scenario.spec import (
    EXISTING_FILE,
    EXISTING_FILES,
    Keys,
    Pair,
    Spec,
    Wrapped,
    fault,
    models,
    one_of,
    unreadable,
    wrapping,
)
from edgelark.simcore.scenario.values import Rule, Value

_FASTEST_M_S = 1e5
_HIGHEST_ORBIT_M = 4e8  # the Moon's
_GAP_IN_STEPS = 10  # far more than a few lost samples


class Handover(Spec):
    margin: Annotated[float, Rule(units.DECIBEL, high=100.0, varies=False)] = 0.0
    """By how much another station's mean gain must exceed the serving one's, on a radio with a path
    loss."""
    interruption: Annotated[float, rules.FIXED_TIME] = 0.0
    """How long transfers pause at a handover."""


class Loss(Spec):
    shorthand = "probability"
    probability: Annotated[float, Rule(units.RATIO, high=1.0, varies=False)] = 0.0
    """The chance that an attempt at a transfer is lost."""
    retries: Annotated[int, Rule(units.NUMBER, high=10_000, integer=True, varies=False)] = 0
    """How many further attempts a transfer gets before its task is dropped."""
    backoff: Annotated[Value | None, rules.TIME] = None
    """The wait after a lost attempt. A distribution is drawn each time."""

    def faults(self) -> Iterator[Fault]:
        if self.backoff and not self.retries:
            yield fault("backoff", "has no effect without retries. Give some.")


class Outage(Spec):
    start: Annotated[Value, rules.TIME]
    """When the outage begins."""
    duration: Annotated[Value, rules.INTERVAL]
    """How long it lasts."""


class RandomOutages(Spec):
    mean_up: Annotated[Value, rules.INTERVAL]
    """The mean of the exponential times for which a station is up."""
    mean_down: Annotated[Value, rules.INTERVAL]
    """The mean of the exponential times for which it is down."""

    def make(self, members: Members, stations: list[Node]) -> list[outages.Switches]:
        each = zip(
            stations, members.draws(self, "mean_up mean_down"), members.keys("spells"), strict=True
        )
        return [
            outages.RandomOutages(station, up_s, down_s, key)
            for station, (up_s, down_s), key in each
        ]


def _parse_outages(raw: Any) -> list[Outage] | RandomOutages:
    if isinstance(raw, Mapping) and any(str(key).strip().lower().startswith("mean") for key in raw):
        return RandomOutages.model_validate(raw)
    if not isinstance(raw, list | tuple):
        return [Outage.model_validate(raw)]
    return TypeAdapter(list[Outage]).validate_python(raw)


OUTAGES = PlainValidator(_parse_outages)


class _Mobility(Spec):
    feature = "movement"
    model: str
    update: Annotated[float, rules.FIXED_INTERVAL] = 0.1
    """How often positions, gains and serving stations are brought up to date."""


class LinearMobility(_Mobility):
    model: str = "linear"
    """The node moves in a straight line."""
    velocity: Annotated[tuple[Value, Value], Pair(units.SPEED, -_FASTEST_M_S, _FASTEST_M_S)]
    """Its velocity, as `[vx, vy]`."""

    def make(
        self, members: Members, starts_m: list[tuple[float, float]], area: Area
    ) -> list[paths.Path]:
        (east, north), far_s = self.velocity, limits.DURATION_S
        each = zip(starts_m, members.draw("x", east), members.draw("y", north), strict=True)
        return [
            paths.Followed(x, y, paths.Waypoints([far_s, x + vx * far_s, y + vy * far_s]))
            for (x, y), vx, vy in each
        ]


class RandomWaypoint(_Mobility):
    model: str = "random_waypoint"
    """The node moves from one random point of `area` to the next."""
    speed: Annotated[Value, Rule(units.SPEED, high=_FASTEST_M_S)]
    """The speed between waypoints."""
    pause: Annotated[Value, rules.TIME] = 0.0
    """The wait at each waypoint."""

    def make(
        self, members: Members, starts_m: list[tuple[float, float]], area: Area
    ) -> list[paths.Path]:
        each = zip(
            starts_m, members.draws(self, "speed pause"), members.keys("waypoints"), strict=True
        )
        return [
            paths.RandomWaypoints(x, y, speed, pause, (area.origin_m, area.size_m), key)
            for (x, y), (speed, pause), key in each
        ]


class Steered(_Mobility):
    model: str = "steered"
    """The node goes where an agent's `Move` sends it."""
    max_speed: Annotated[
        Value, Rule(units.SPEED, high=_FASTEST_M_S, positive=True, unlimited=True)
    ] = math.inf
    """Its highest speed, which is also the default of a `Move`."""

    def make(
        self, members: Members, starts_m: list[tuple[float, float]], area: Area
    ) -> list[paths.Path]:
        each = zip(starts_m, members.draw("max_speed", self.max_speed), strict=True)
        return [steered.Steered(x, y, most_m_s) for (x, y), most_m_s in each]


class FileMobility(_Mobility, DataFile):
    model: str = "file"
    """The node follows a movement file, which replaces `position`."""
    file: Annotated[Path, EXISTING_FILES]
    """The file to read, or in Python a DataFrame. A `*` in its name makes a node of each file."""
    format: Annotated[
        str, one_of("bonnmotion", "ns2", "csv", "sumo", "gpx", otherwise=FOR_OTHER_TABLES)
    ]
    """The layout of the file. Any table is `csv`."""
    offset: Annotated[float | str | None, OFFSET] = None
    """The file's time at which the run starts."""
    time: TimeSpelling | None = None
    """How a table writes its times."""
    present: Annotated[str | None, one_of("traced", "always")] = None
    """Under `traced`, a node comes and goes: it exists only from its first sample to its last.
    Default: `traced` for `sumo`, else `always`."""
    max_gap: Annotated[
        float | None, Rule(units.TIME, positive=True, unlimited=True, varies=False)
    ] = None
    """A node that comes and goes is absent through a longer gap in its samples. Default: ten times
    its median step, or `unlimited` for `bonnmotion` and `ns2`."""

    @property
    def traced(self) -> bool:
        """Whether a node exists only while the file has samples of it."""
        return self.present == "traced" if self.present else self.format == "sumo"

    def stays_s(self, samples_s: Floats) -> Floats:
        """Return a row of start and end for each run of a node's samples that has no gap."""
        steps_s, longest_s = np.diff(samples_s), self.max_gap or math.inf
        # The other formats have waypoints, between which a long time is only a long leg.
        if self.max_gap is None and self.format in ("csv", "sumo", "gpx") and steps_s.any():
            longest_s = _GAP_IN_STEPS * float(np.median(steps_s[steps_s > 0]))
        gaps = np.flatnonzero((steps_s - longest_s).round(6) > 0)  # Unix times are no finer
        return np.column_stack([samples_s[np.append(0, gaps + 1)], samples_s[np.append(gaps, -1)]])

    def movement(self) -> Movement:
        return read_movement(self.file, self.format, self.layout(self.time, self.offset))

    def faults(self) -> Iterator[Fault]:
        of_tables = "columns skip_empty skip_lines time"
        keys = {"csv": "", "sumo": "skip_empty skip_lines time"}.get(self.format, of_tables)
        roles = (*POSITION_ROLES, "time", "node")
        yield from self.unused(keys, roles, f"movement in the {self.format} format")
        if self.max_gap is not None and not self.traced:
            remedy = 'Write "present: traced", or remove it.'
            yield fault("max_gap", f"has no effect on a node that is always present. {remedy}")
        try:
            self.movement()
        except InputError as error:
            yield unreadable("file", error)


_SHELL_KEYS = ("altitude", "inclination", "planes", "phasing", "spread")


class Orbit(_Mobility):
    """A Walker shell, whose members are numbered plane by plane, or the satellites of a file."""

    feature = "orbits"
    model: str = "orbit"
    """The members are the satellites of a Walker shell, or those of a file."""
    update: Annotated[float, rules.FIXED_INTERVAL] = 1.0  # from 550 km, under 1° of the sky
    """How often positions, gains and serving stations are brought up to date."""
    altitude: Annotated[
        float | None, Rule(units.LENGTH, LOWEST_ORBIT_M, _HIGHEST_ORBIT_M, varies=False)
    ] = None
    """The height of a shell's circular orbits."""
    inclination: Annotated[float | None, Rule(units.ANGLE, high=180.0, varies=False)] = None
    """The angle of those orbits to the equator."""
    planes: Annotated[
        int | None, Rule(units.NUMBER, 1, limits.STATIONS, integer=True, varies=False)
    ] = None
    """The number of a shell's orbits, which share its members equally. Default: `1`."""
    phasing: Annotated[int | None, Rule(units.NUMBER, integer=True, varies=False)] = None
    """Walker's F: each plane's members lead those of the last by F × 360° / `count`. Default:
    `0`."""
    spread: Annotated[float | None, Rule(units.ANGLE, high=360.0, positive=True, varies=False)] = (
        None
    )
    """The longitude over which the planes are spaced, which is `180 deg` for a polar star. Default:
    `360 deg`."""
    file: Annotated[Path | None, EXISTING_FILE] = None
    """A file of two-line element sets, in place of a shell."""

    def elements(self) -> tuple[Elements, ...]:
        return read_elements(self.file) if self.file else ()

    @property
    def default_count(self) -> int:
        return len(self.elements()) or self.planes or 1

    def shell(self, ground: orbit.Map, count: int) -> list[paths.Path]:
        assert self.altitude is not None and self.inclination is not None
        planes, inclination_rad = self.planes or 1, math.radians(self.inclination)
        apart_rad = math.radians(self.spread or 360.0) / planes
        return [
            orbit.CircularOrbit(
                ground,
                self.altitude,
                inclination_rad,
                plane * apart_rad,
                math.tau * (place * planes + plane * (self.phasing or 0)) / count,
            )
            for plane in range(planes)
            for place in range(count // planes)
        ]

    def listed(self, ground: orbit.Map, count: int, zero: datetime) -> list[paths.Path]:
        turned_rad = sidereal_rad(zero)
        return [
            orbit.Sgp4Orbit(ground, each, (zero - each.epoch).total_seconds(), turned_rad)
            for each in self.elements()[:count]
        ]

    def faults(self) -> Iterator[Fault]:
        if self.file:
            for key in filter(self.changed, _SHELL_KEYS):
                yield fault(key, "has no effect: the file gives the orbits. Remove it.")
            try:
                self.elements()
            except InputError as error:
                yield unreadable("file", error)
            return
        for key, example in ("altitude", "550 km"), ("inclination", "53 deg"):
            if not self.changed(key):
                yield fault(key, f'is missing. Give one, such as "{example}", or a TLE file.')
        planes = self.planes or 1
        if (self.phasing or 0) >= planes:
            yield fault("phasing", f"must be below the number of planes, {planes}. Lower it.")
        if self.spread and planes == 1:
            yield fault("spread", "has no effect on one plane. Give planes, or remove it.")

    def count_faults(self, count: int) -> Iterator[Fault]:
        if self.file and count > (listed := len(self.elements())):
            yield fault("count", f"is {count}, but {self.file} has {listed} satellites. Lower it.")
        if count % (self.planes or 1):
            yield fault("count", f"is {count}. Give a multiple of the {self.planes} planes.")

    @classmethod
    def sentence(cls, keys: Keys) -> str:
        kind = "follow SGP4" if "file" in keys else "are circles"
        return (
            f"Orbits {kind} round a sphere that turns, and a satellite below the horizon is out of "
            "reach. Solar panels give nothing in the Earth's shadow, and the backhaul is never "
            "faster than light. Doppler shift and the atmosphere are left out."
        )


class UsersMobility(_Mobility, Wrapped):
    model: str = "user"


Mobility = LinearMobility | RandomWaypoint | Steered | FileMobility | Orbit | UsersMobility
_MODELS = {
    "linear": LinearMobility,
    "random_waypoint": RandomWaypoint,
    "steered": Steered,
    "file": FileMobility,
    "orbit": Orbit,
    "none": None,
}
MOBILITY = wrapping(models(_MODELS, extension.Mobility), UsersMobility, "update")
