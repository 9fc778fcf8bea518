"""What to refuse, warn of and note where a scenario's data files meet its run."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edgelark.simcore.errors import Fault, InputError, Key
from edgelark.simcore.inputs.positions import is_graph
from edgelark.simcore.inputs.table import Floats
from edgelark.simcore.inputs.times import Times
from edgelark.simcore.inputs.topology import read_topology
from edgelark.simcore.scenario.dynamics import RandomWaypoint
from edgelark.simcore.scenario.joined import (
    Group,
    JoinedFiles,
    orbit_of,
    placed_by,
    rate_file_of,
    task_files,
    trace_of,
    weather_of,
)
from edgelark.simcore.scenario.nodes import DeviceGroup
from edgelark.simcore.scenario.placement import DiscPositions, GridPositions, UniformPositions
from edgelark.simcore.scenario.spec import fault, unreadable
from edgelark.simcore.scenario.timeline import zone_name
from edgelark.simcore.scenario.values import span
from edgelark.simcore.scenario.workload import DealtArrivals

_TRUE_TO_SCALE_M = 1e6  # the map's error passes 0.4% here
_LONG_GAP = 10  # times a log's usual step


class _Rows(NamedTuple):
    key: Key
    file: Path
    times_s: Floats
    late: NDArray[np.bool_]
    remedy: str  # if no row falls within the run


def file_faults(files: JoinedFiles, duration_s: float) -> Iterator[Fault]:
    try:
        files.timeline.check()
    except InputError as error:
        yield fault("start", f"cannot be settled: {error}")
        return
    has_weather = any(map(weather_of, files.groups.values()))
    has_sun = any(map(files.meets_eclipses, files.orbits))
    has_epoch = any(orbit.file for orbit in files.orbits.values())
    if files.start and not (files.timeline.dated or has_weather or has_epoch or has_sun):
        yield fault("start", "has no effect: no file has dates or Unix times. Remove it.")
    for key, file, times_s, late, remedy in _timed_rows(files, duration_s):
        if (late | (times_s < 0)).all() and (key[2] == "tasks" or late.all() or times_s.max() < 0):
            yield Fault(
                key,
                f"cannot be used: no row of {file} falls within the run. Its times go from "
                f"{times_s.min():,.10g} s to {times_s.max():,.10g} s{_counted_from(files)}, and "
                f"the run ends at {duration_s:,.10g} s. {remedy}",
            )
    for name, group in files.groups.items():
        yield from _weather_faults(files, name, duration_s)
        labelled = [index for index, arrivals in task_files(group).items() if arrivals.device]
        try:
            if labelled and group.size:
                files.owners(name)
        except InputError as error:
            key = (*_key(name, group), "tasks", labelled[-1], "arrivals", "device")
            names = ", ".join(dict.fromkeys(str(task_files(group)[i].file) for i in labelled))
            yield Fault(key, f"cannot be used with {names}: {error}")


def _key(name: str, group: Group) -> Key:
    return "devices" if isinstance(group, DeviceGroup) else "stations", name


def _counted_from(files: JoinedFiles) -> str:
    return f", counted from {zero}" if (zero := files.timeline.zero()) else ""


def _timed_rows(files: JoinedFiles, duration_s: float) -> Iterator[_Rows]:
    for name, group in files.groups.items():
        if trace := trace_of(group):
            movement = trace.movement()
            if (times_s := movement.commands_s) is None:
                times_s = files.timeline.seconds(movement.times)
            key: Key = (*_key(name, group), "mobility")
            remedy = _remedy(movement.times, times_s, trace.offset)
            yield _Rows(key, trace.file, times_s, times_s > duration_s, remedy)
        if measured := rate_file_of(group):
            times = measured.rates().times
            times_s = files.timeline.seconds(times) - span(measured.drawn_offset_s)[0]
            key = (*_key(name, group), "transmitter", "rate")
            remedy = _remedy(times, times_s, measured.offset)
            yield _Rows(key, measured.file, times_s, times_s >= duration_s, remedy)
        for index, arrivals in task_files(group).items():
            times_s = files.timeline.seconds(arrivals.tasks().times)
            key = (*_key(name, group), "tasks", index, "arrivals")
            remedy = _remedy(arrivals.tasks().times, times_s, arrivals.offset)
            yield _Rows(key, arrivals.file, times_s, times_s >= duration_s, remedy)


def _remedy(times: Times, times_s: Floats, offset: object) -> str:
    if offset is not None:
        return "They are counted from its offset. Check that, and their unit."
    if times.origins_ns:
        return 'Check duration and start, or begin at its first row with "offset: 0".'
    return f'Check their unit, or begin at its first row with "offset: {times_s.min():.15g} s".'


def _weather_faults(files: JoinedFiles, name: str, duration_s: float) -> Iterator[Fault]:
    if not (source := weather_of(files.groups[name])):
        return
    key = (*_key(name, files.groups[name]), "harvester", "weather")
    try:
        sun = files.sunlight(source)
    except InputError as error:
        yield Fault(key, unreadable("", error).message)
        return
    first_s, last_s = span(sun.offset_s)
    if (gap_s := sun.edges_s[0] - first_s) > 0:
        problem = f"begins {gap_s:g} s after time 0{_counted_from(files)}."
        yield Fault(key, f"{problem} Give an offset or a later start, or use a longer file.")
    elif last_s + duration_s > sun.edges_s[-1]:
        yield Fault(
            key,
            f"covers {sun.edges_s[-1] / 3600:g} h, but offset and duration reach "
            f"{(last_s + duration_s) / 3600:g} h. Shorten the run, or use a longer file.",
        )


def file_warnings(files: JoinedFiles, duration_s: float) -> Iterator[str]:
    for key, file, times_s, late, _ in _timed_rows(files, duration_s):
        if key[-1] == "rate":  # as with weather, a run is meant to use only some of it
            continue
        early = (times_s < 0) & (key[2] == "tasks")
        for rows, when in ((late, "after the end"), (early, "before the start")):
            if rows.any():
                yield (
                    f"{file.name} has {rows.sum():,} of its {len(rows):,} rows {when} of the run. "
                    f"Its times go from {times_s.min():,.10g} s to {times_s.max():,.10g} s."
                )
    for name in files.groups:
        yield from _absence_warnings(files, name)
        yield from _gap_warnings(files, name, duration_s)
        yield from _sun_warnings(files, name, duration_s)
        yield from _rate_warnings(files, name, duration_s)
    yield from _map_warnings(files)


def _absence_warnings(files: JoinedFiles, name: str) -> Iterator[str]:
    if not (stays_s := files.stays_s(name)):
        return
    for index, flow in enumerate(files.flows(name)):
        if not isinstance(dealt := flow.arrivals, DealtArrivals):
            continue
        arrivals = task_files(files.groups[name])[index]
        times_s = files.timeline.seconds(arrivals.tasks().times)
        # A device is absent when it has entered as often as it has left.
        missed = sum(
            int((np.searchsorted(own_s.ravel(), times_s[rows], "right") % 2 == 0).sum())
            for own_s, rows in zip(stays_s, dealt.rows, strict=True)
        )
        if missed:
            yield f"{arrivals.file.name} has {missed:,} tasks for devices that are absent then."


def _gap_warnings(files: JoinedFiles, name: str, duration_s: float) -> Iterator[str]:
    """A table's rows may be waypoints or samples, and only `present` can say which."""
    trace = trace_of(files.groups[name])
    if (
        not trace
        or trace.present
        or trace.format not in ("csv", "gpx")
        or not files.groups[name].size
    ):
        return
    gaps_s = np.concatenate([own_s.ravel()[1:-1] for own_s in files.sampled_s(name)])
    if longest_s := np.diff(gaps_s.clip(0, duration_s))[::2].max(initial=0):
        yield (
            f"{trace.file.name} has a gap of {longest_s:,.10g} s, through which a node moves in a "
            'straight line. Write "present: traced" if it is absent then, or else "always".'
        )


def _sun_warnings(files: JoinedFiles, name: str, duration_s: float) -> Iterator[str]:
    if not (source := weather_of(files.groups[name])):
        return
    sun = files.sunlight(source)
    first_s, last_s = span(sun.offset_s)
    seen = (sun.edges_s[1:] > first_s) & (sun.edges_s[:-1] < last_s + duration_s)
    if not sun.irradiance_w_m2[seen].any():
        yield (
            f"The run sees no sun in {source.file.name}, so {name} harvests nothing. "
            'To start by day, give its weather an offset, such as "21 Jun 12:00".'
        )
    steps_s = np.diff(sun.edges_s)
    if (gap_s := steps_s[seen].max(initial=0)) > _LONG_GAP * np.median(steps_s):
        yield f"{source.file.name} has a gap of {gap_s:,.10g} s, through which one value holds."


def _rate_warnings(files: JoinedFiles, name: str, duration_s: float) -> Iterator[str]:
    if not (source := rate_file_of(files.groups[name])):
        return
    times_s = files.timeline.seconds(source.rates().times)
    first_s, last_s = span(source.drawn_offset_s)
    steps_s = np.diff(times_s)
    step_s = np.median(steps_s) if len(steps_s) else 0.0
    if (early_s := times_s[0] - first_s) > step_s:
        yield f"{source.file.name} begins at {early_s:,.10g} s. Its first rate holds until then."
    if round(last_s + duration_s - times_s[-1] - step_s, 6) > 0:
        yield f"{source.file.name} ends before the run does. Its last rate holds from then on."
    seen = (times_s[1:] > first_s) & (times_s[:-1] < last_s + duration_s)
    if (gap_s := steps_s[seen].max(initial=0)) > _LONG_GAP * step_s:
        yield f"{source.file.name} has a gap of {gap_s:,.10g} s, through which one value holds."


def _map_warnings(files: JoinedFiles) -> Iterator[str]:
    for file in filter(is_graph, files.sources.values()):
        yield from read_topology(file).warnings(file.name)
    in_degrees = {positions.geographic: file.name for positions, file in files.sources.items()}
    if len(in_degrees) == 2 and not files.origin:
        yield (
            f"{in_degrees[True]} is in degrees and {in_degrees[False]} in metres. The metres are "
            "taken to count from the south-west corner of the points in degrees."
        )
    if mapped := [points_m for each, points_m in files.points_m.items() if each.geographic]:
        middle_m = np.quantile(np.concatenate(mapped), 0.5, axis=0, method="lower")
        for positions, file in files.sources.items():
            far = np.hypot(*(files.points_m[positions] - middle_m).T) > _TRUE_TO_SCALE_M
            if positions.geographic and far.any() and not is_graph(file):
                yield (
                    f"{file.name} has {far.sum():,} of its points over 1,000 km from the middle. "
                    "Distances out there are stretched, and a default area takes them in."
                )
    if files.area_m and (box := files.bounds) and any(map(_fills_area, files.groups.values())):
        middle_m = np.add(box.origin_m, np.divide(box.size_m, 2))
        if ((middle_m < 0) | (middle_m > files.area_m)).any():
            yield (
                "The area starts at (0, 0) and misses the middle of the positions from files, "
                f"({middle_m[0]:,.0f} m, {middle_m[1]:,.0f} m). Leave out area to cover them."
            )


def _fills_area(group: Group) -> bool:
    place = group.position
    centred = isinstance(place, DiscPositions) and not place.center
    spread = isinstance(place, UniformPositions | GridPositions) and not placed_by(group)
    spread = spread and not orbit_of(group)
    return centred or spread or isinstance(getattr(group, "mobility", None), RandomWaypoint)


def file_notes(files: JoinedFiles) -> Iterator[str]:
    if zero := files.timeline.zero():
        yield f"Time 0 is {zero}."
    if files.orbits and not (files.origin or files.has_degrees):
        yield "(0 m, 0 m) is at latitude and longitude 0. Set origin to put it elsewhere."
    if not files.area_m and (box := files.bounds):
        (x_m, y_m), (width_m, height_m) = box
        yield (
            f"The area is {width_m:,.0f} m by {height_m:,.0f} m from ({x_m:,.0f} m, {y_m:,.0f} m), "
            "around the positions from files."
        )
    for source in filter(None, map(weather_of, files.groups.values())):
        weather, (first_s, last_s) = source.weather(), span(files.sunlight(source).offset_s)
        zone = "have no zone" if weather.zone_s is None else f"are in {zone_name(weather.zone_s)}"
        note = f"The times of {source.file.name} {zone}."
        if first_s == last_s and (clock := weather.clock_at(first_s)):
            note += f" The run starts there at {clock.day} {clock:%b %H:%M}."
        yield note
