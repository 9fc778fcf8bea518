"""A scenario's data files, joined: on one map, from one time 0, with one member for each label."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgelark.simcore.earth import J2000
from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.positions import Positions, read_names
from edgelark.simcore.inputs.projection import Centre, Degrees, centre_of, project
from edgelark.simcore.inputs.table import Floats
from edgelark.simcore.inputs.times import Times
from edgelark.simcore.kernel.mobility import paths
from edgelark.simcore.kernel.mobility.orbit import Map
from edgelark.simcore.kernel.mobility.sun import Sun
from edgelark.simcore.scenario.buildings import BuildingsFile
from edgelark.simcore.scenario.dynamics import FileMobility, Orbit
from edgelark.simcore.scenario.energy import SolarHarvester, Sunlight, WeatherFile
from edgelark.simcore.scenario.labels import Roster, members_of
from edgelark.simcore.scenario.nodes import DeviceGroup, StationGroup
from edgelark.simcore.scenario.placement import DEFAULT_AREA_M, Area, FilePositions
from edgelark.simcore.scenario.rate_file import RateFile
from edgelark.simcore.scenario.timeline import Timeline
from edgelark.simcore.scenario.workload import DealtArrivals, FileArrivals, Flow

Group = StationGroup | DeviceGroup


def trace_of(group: Group) -> FileMobility | None:
    return group.mobility if type(group.mobility) is FileMobility else None


def orbit_of(group: Group) -> Orbit | None:
    return group.mobility if type(group.mobility) is Orbit and group.size else None


def weather_of(group: Group) -> WeatherFile | None:
    weather = getattr(vars(group).get("harvester"), "weather", None)
    return weather if type(weather) is WeatherFile else None


def rate_file_of(group: Group) -> RateFile | None:
    rate = group.transmitter.rate if isinstance(group, DeviceGroup) else None
    return rate if type(rate) is RateFile else None


def task_files(group: Group) -> dict[int, FileArrivals]:
    """Return the arrivals that come from a file, by the index of their flow."""
    flows = enumerate(group.tasks or ())
    return {i: flow.arrivals for i, flow in flows if type(flow.arrivals) is FileArrivals}


def placed_by(group: Group) -> tuple[Path, Positions] | None:
    if trace := trace_of(group):
        return trace.file, trace.movement().positions
    if type(group.position) is FilePositions:
        return group.position.file, group.position.positions()
    return None


@dataclass
class JoinedFiles:
    groups: Mapping[str, Group]
    start: str | None
    area_m: tuple[float, float] | None  # as the scenario gives it
    origin: Degrees | None = None  # likewise
    buildings: BuildingsFile | None = None

    @cached_property
    def timeline(self) -> Timeline:
        dated = [(file, times) for file, times in self._timed() if times.origins_ns]
        if self.start:
            return Timeline(datetime.fromisoformat(self.start), dated)
        epochs = (each.epoch for orbit in self.orbits.values() for each in orbit.elements())
        return Timeline(None if dated else max(epochs, default=None), dated)

    def zero_utc(self) -> datetime:
        """Return time 0 for the sun and for listed orbits. A start without a zone is in UTC."""
        zero = self.timeline.zero()
        local = [file for file, times in self.timeline.dated if times.zone_s is None]
        if zero is None or (local and zero.tzinfo is None):
            raise InputError(
                "its times are in UTC, and those of another file have no zone. "
                'Give "start" with their zone, as in "start: 2025-01-31 14:05:00+01:00".'
            )
        return zero if zero.tzinfo else zero.replace(tzinfo=UTC)

    @cached_property
    def orbits(self) -> dict[str, Orbit]:
        return {name: orbit for name, group in self.groups.items() if (orbit := orbit_of(group))}

    def orbit_paths(self, name: str) -> list[paths.Path]:
        """Return new paths for the members of a group in orbit, at time 0."""
        orbit, ground, count = self.orbits[name], Map(*self.centre), self.groups[name].size
        if orbit.file:
            return orbit.listed(ground, count, self.zero_utc())
        return orbit.shell(ground, count)

    def meets_eclipses(self, name: str) -> bool:
        """Say whether a group has solar panels in orbit."""
        return name in self.orbits and isinstance(self.groups[name].harvester, SolarHarvester)

    def sun(self) -> Sun:
        if not (self.timeline.start or self.timeline.dated):
            return Sun(Map(*self.centre), None)
        return Sun(Map(*self.centre), (self.zero_utc() - J2000) / timedelta(days=1))

    @property
    def has_degrees(self) -> bool:
        return any(positions.geographic for positions in self.sources)

    @property
    def centre(self) -> Centre:
        return centre_of(tuple(self.sources), self.origin)

    def _timed(self) -> Iterator[tuple[Path, Times]]:
        for group in self.groups.values():
            if trace := trace_of(group):
                yield trace.file, trace.movement().times
            for arrivals in task_files(group).values():
                yield arrivals.file, arrivals.tasks().times
            if measured := rate_file_of(group):
                yield measured.file, measured.rates().times
            if (source := weather_of(group)) and (times := source.dated_rows()):
                yield source.file, times

    @cached_property
    def sources(self) -> dict[Positions, Path]:
        sources = {found[1]: found[0] for found in map(placed_by, self.groups.values()) if found}
        if self.buildings:
            sources[self.buildings.footprints().corners] = self.buildings.file
        return sources

    @cached_property
    def points_m(self) -> dict[Positions, Floats]:
        return dict(zip(self.sources, project(tuple(self.sources), self.origin), strict=True))

    @cached_property
    def bounds(self) -> Area | None:
        """The box around all positions from files. A lone point gets a square around it."""
        if not self.points_m:
            return None
        points_m = np.concatenate(list(self.points_m.values()))
        low_m, size_m = points_m.min(axis=0), np.ptp(points_m, axis=0)
        if not size_m.any():
            low_m, size_m = low_m - np.divide(DEFAULT_AREA_M, 2), np.array(DEFAULT_AREA_M)
        return Area(tuple(low_m.tolist()), tuple(size_m.tolist()))

    @property
    def area(self) -> Area:
        return (not self.area_m and self.bounds) or Area((0.0, 0.0), self.area_m or DEFAULT_AREA_M)

    def positions_m(self, name: str, seed: int, stream: str) -> Floats:
        """Return where a group's members are at time 0. Random ones come from `stream`."""
        group = self.groups[name]
        if name in self.orbits:
            return np.array([(path.x_m, path.y_m) for path in self.orbit_paths(name)])
        if trace := trace_of(group):
            return np.array([way[0, 1:] for way in self.waypoints(trace, group.size)])
        if isinstance(group.position, FilePositions):
            return self.points_m[group.position.positions()][: group.size]
        return group.position.points_m(seed, stream, group.size, self.area)

    def waypoints(self, trace: FileMobility, count: int) -> list[Floats]:
        """Return each member's rows of time, x and y, none of them before time 0."""
        movement = trace.movement()
        times_s = self.timeline.seconds(movement.times)
        rows = np.column_stack([times_s, self.points_m[movement.positions]])
        return list(map(_from_time_0, np.split(rows, movement.starts[1:-1])[:count]))

    def stays_s(self, name: str) -> list[Floats] | None:
        """Return each member's rows of when it enters and leaves, if the group is traced."""
        trace = trace_of(self.groups[name])
        return self.sampled_s(name) if trace and trace.traced else None

    def sampled_s(self, name: str) -> list[Floats]:
        """Return each member's rows of when a run of samples with no gap starts and ends."""
        group = self.groups[name]
        trace = trace_of(group)
        assert trace
        movement = trace.movement()
        samples_s = np.split(self.timeline.seconds(movement.times), movement.starts[1:-1])
        return [trace.stays_s(own_s).clip(0.0) for own_s in samples_s[: group.size]]

    def sunlight(self, source: WeatherFile) -> Sunlight:
        return source.sunlight(self.timeline)

    def flows(self, name: str) -> list[Flow]:
        """Return a group's flows, with the rows of each task file dealt to the members."""
        group = self.groups[name]
        flows = list(group.tasks or ())
        for index, owners in self.owners(name).items():
            source = task_files(group)[index]
            times_s = self.timeline.seconds(source.tasks().times)
            rows = source.tasks().in_time
            rows = rows[times_s[rows] >= 0]
            rows = rows[np.argsort(owners[rows], kind="stable")]
            ends = np.cumsum(np.bincount(owners[rows], minlength=group.size))[:-1]
            dealt = DealtArrivals.of(source, times_s, np.split(rows, ends))
            flows[index] = flows[index].model_copy(update={"arrivals": dealt})
        return flows

    def owners(self, name: str) -> dict[int, NDArray[np.intp]]:
        """Return the member that each row belongs to, for each flow that has a file."""
        group = self.groups[name]
        files = {index: arrivals.tasks() for index, arrivals in task_files(group).items()}
        labels: dict[str, None] = {}
        for tasks in files.values():
            if devices := tasks.devices:
                firsts = np.full(len(devices.names), len(devices.codes))
                np.minimum.at(firsts, devices.codes[tasks.in_time], np.arange(len(devices.codes)))
                labels |= dict.fromkeys(devices.names[code] for code in np.argsort(firsts))
        members = members_of(list(labels), _rosters(group), name, group.size) if labels else {}
        return {
            index: np.array([members[label] for label in tasks.devices.names])[tasks.devices.codes]
            if tasks.devices
            else np.argsort(tasks.in_time) % max(group.size, 1)
            for index, tasks in files.items()
        }


def _rosters(group: Group) -> list[Roster]:
    if trace := trace_of(group):
        names = trace.movement().names
        return [Roster(trace.file, names)] if names else []
    if not isinstance(place := group.position, FilePositions):
        return []
    headers = tuple(each.device.column for each in task_files(group).values() if each.device)
    return [Roster(place.file, names) for names in read_names(place.file, place.layout(), headers)]


def _from_time_0(way: Floats) -> Floats:
    if way[0, 0] >= 0:
        return way
    here = [np.interp(0.0, way[:, 0], way[:, axis]) for axis in (1, 2)]
    return np.vstack([[0.0, *here], way[way[:, 0] > 0]])
