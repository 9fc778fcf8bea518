"""The vehicles in SUMO's floating-car data, or else its persons, as XML or as a table."""

import re
from array import array
from dataclasses import replace
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

import numpy as np
from numpy.typing import NDArray

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.containers import read_unpacked
from edgelark.simcore.inputs.layout import Layout
from edgelark.simcore.inputs.positions import (
    DEGREES,
    METRES,
    Positions,
    position_roles,
    positions_of,
)
from edgelark.simcore.inputs.table import MAX_BYTES, Column, Labels, Table
from edgelark.simcore.inputs.times import Times, times_of

_OPTIONS = re.compile(rb"<(?:sumoC|c)onfiguration\b")  # SUMO lists them above the data
_GEO = re.compile(rb'<fcd-output\.geo\s+value="(?:true|1|yes|on|x|t)"', re.IGNORECASE)
_HEADERS = {"time": "timestep_time", "node": "vehicle_id", "x": "vehicle_x", "y": "vehicle_y"}
_NO_VEHICLES = ("DEFAULT_PEDTYPE", "DEFAULT_CONTAINERTYPE")
# Steps in metres are about the distance driven, less on bends. In degrees they are 10⁻⁵ of it.
_LEAST_MATCH = 0.01
_CLOCK = re.compile(r"(?:([0-9]{1,5}):)?([0-9]{1,2}):([0-9]{2}):([0-9]{2}(?:\.[0-9]{1,9})?)")


def read_vehicles(path: Path, layout: Layout) -> tuple[Times, Labels, Positions]:
    content = read_unpacked(path, MAX_BYTES)
    head = content[:100_000]
    if head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        found = _xml_columns(path, content, "vehicle" if b"<vehicle" in content else "person")
        roles = position_roles(found[0].table, layout)
        places = (found[0].table.place(layout.names(role)) for role in ("time", "node", *roles))
        clock, nodes, *axes = (found[place] for place in places)
        speeds: Column | None = found[-1]
    else:
        table = layout.open(path, [_HEADERS["time"], *layout.names("time")])
        roles, (clock, nodes, *axes), speeds = _table_columns(table, layout)
    if ":" in clock.cells[0]:  # from --human-readable-time
        clocks, codes = clock.distinct()
        clock = replace(
            clock, cells=np.array(list(map(_in_seconds, clocks)), object)[codes].tolist()
        )
    times, labels = times_of(clock, "s", None), nodes.labels()
    if roles == METRES and not any(map(layout.given, METRES)):
        # On a network with no projection, SUMO lists the option for degrees but writes metres.
        geo = _GEO.search(head)
        if (_OPTIONS.search(head) and not geo) or _in_metres(times, labels, axes, speeds):
            layout = layout._replace(columns=(("x", "x"), ("y", "y")))
        elif geo:
            roles, axes = DEGREES, axes[::-1]
    return times, labels, positions_of(axes, roles, layout)


def _in_metres(times: Times, labels: Labels, axes: list[Column], speeds: Column | None) -> bool:
    """Say whether the coordinates are too large for degrees, or move as far as the speeds say."""
    points = np.column_stack([axis.numbers() for axis in axes])
    if (abs(points) > (360, 90)).any():
        return True
    if speeds is None or not speeds.filled().all():
        return False
    order = np.lexsort((times.seconds, labels.codes))
    same = np.diff(labels.codes[order]) == 0
    speeds_m_s = speeds.numbers(mark_is_decimal=True)[order]
    driven_m = (np.diff(times.seconds[order]) * (speeds_m_s[1:] + speeds_m_s[:-1]) / 2)[same].sum()
    moved = np.hypot(*np.diff(points[order], axis=0).T)[same].sum()
    return bool(moved > _LEAST_MATCH * driven_m > 0)


def _in_seconds(clock: str) -> str:
    if not (found := _CLOCK.fullmatch(clock)):
        return clock
    return repr(float(np.dot([float(n or 0) for n in found.groups()], (86_400, 3600, 60, 1))))


def _table_columns(
    table: Table, layout: Layout
) -> tuple[tuple[str, str], list[Column], Column | None]:
    kind = "person" if table.has(["person_id"]) and not table.has(["vehicle_id"]) else "vehicle"
    usual = {role: name.replace("vehicle", kind) for role, name in _HEADERS.items()}
    own = {role: name for role, name in usual.items() if table.has([name])}
    given = {role: own.get(name, name) for role, name in layout.columns}
    # The degrees check must still see x and y as not named by the user, so this layout stays here.
    named = layout._replace(columns=tuple((own | given).items()))
    roles = position_roles(table, named)
    columns = named.read(table, "time", "node", *roles)
    headers = {key: [f"{kind}_{key}", key] for key in ("speed", "lane", "edge", "type")}
    places = {key: table.place(names) for key, names in headers.items() if table.has(names)}
    others = dict(zip(places, table.columns([*places.values()]) if places else (), strict=True))
    # A step with no vehicle, or with a person, has a row too.
    if not (is_vehicle := columns[1].filled() | columns[2].filled()).any():
        table.refuse(table.header_line, "the file has no vehicle.")
    is_vehicle &= ~_persons(others, is_vehicle)
    speeds = others["speed"].kept(is_vehicle) if "speed" in others else None
    return roles, [column.kept(is_vehicle) for column in columns], speeds


def _persons(columns: dict[str, Column], filled: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Find the persons and containers that SUMO writes among the vehicles, in their columns."""
    if {"lane", "edge"} <= columns.keys() and (on_lane := columns["lane"].filled()).any():
        return columns["edge"].filled() & ~on_lane
    persons = np.zeros_like(filled)
    if "type" in columns:  # in a mesoscopic run, vehicles have no lane either
        types, codes = columns["type"].distinct()
        persons = np.isin(types, _NO_VEHICLES)[codes]
    return persons & (filled & ~persons).any()


def _xml_columns(path: Path, content: bytes, kind: str) -> list[Column]:
    parser, lines = expat.ParserCreate(), array("i")
    table = Table(path, b"", ",", ["time", "id", "x", "y", "speed"], 1)
    cells: list[list[str]] = [[] for _ in table.header]
    times, ids, xs, ys, speeds = cells
    time = ""

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal time
        if tag == kind:
            try:
                xs.append(attributes["x"])
                ys.append(attributes["y"])
                ids.append(attributes["id"])
            except KeyError as key:
                refuse(f"this {kind} has no {key.args[0]}. Use what sumo --fcd-output writes.")
            times.append(time)
            speeds.append(attributes.get("speed", ""))
            lines.append(parser.CurrentLineNumber)
        elif tag == "timestep":
            time = attributes.get("time", "")

    def refuse(message: str) -> NoReturn:
        table.refuse(parser.CurrentLineNumber, message)

    parser.StartElementHandler = start
    parser.StartDoctypeDeclHandler = lambda *_: refuse("SUMO writes no DOCTYPE. Remove it.")
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError) as error:
        raise InputError(
            f"{path}:{parser.CurrentLineNumber}: the XML is broken or cut short ({error}). "
            "Let SUMO finish writing it."
        ) from None
    if not ids:
        table.refuse(1, "the file has no vehicle or person. Use what sumo --fcd-output writes.")
    return [Column(table, *each, lines) for each in zip(table.header, cells, strict=True)]
