"""Movement traces, as waypoints: BonnMotion, ns-2, SUMO, GPX and tables."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.containers import read_unpacked
from edgelark.simcore.inputs.files import MB, cached, decoded, matching, quoted, uncollected
from edgelark.simcore.inputs.gpx import read_tracks
from edgelark.simcore.inputs.layout import Layout
from edgelark.simcore.inputs.positions import Positions, open_table, position_roles, positions_of
from edgelark.simcore.inputs.sumo import read_vehicles
from edgelark.simcore.inputs.table import Column, Floats, Labels, Table, tidied
from edgelark.simcore.inputs.times import Times, counted_times, from_offset, in_one, times_of

MAX_BYTES = 100 * MB
_LARGEST = 1e10  # seconds or metres
ONE_NODE = ""  # in place of the header of `node`, for a table that is one track
_NS2 = re.compile(
    r'(?:\$ns_?\s+at\s+(?P<time>\S+)\s+)?"?\s*\$node_\((?P<node>[0-9]{1,9})\)\s+'
    r'(?:set\s+(?P<axis>[XYZ])_\s+(?P<value>[^\s"]+)|setdest\s+(?P<move>[^"]*?))\s*"?\s*;?',
    re.IGNORECASE,
)
_NUMBER = r"([0-9]{1,9}+(?:\.[0-9]{0,30}+)?+)"
_USUAL_MOVE = re.compile(
    rf'\$ns_ at {_NUMBER} "\$node_\(([0-9]{{1,9}})\) setdest {_NUMBER} {_NUMBER} {_NUMBER}"'
)
_Order = tuple[float, str, Sequence[float]]  # its time, the axis that it sets, and its numbers


class Movement(NamedTuple):
    """All nodes' waypoints, each node's in time order. Between two, a node moves evenly."""

    times: Times
    positions: Positions
    starts: list[int]  # each node's first row, and then the number of rows
    names: list[str] | None = None  # None if nodes are only counted from 0
    commands_s: Floats | None = None  # the times in the file, where they are not the waypoints'

    @property
    def nodes(self) -> int:
        return len(self.starts) - 1


@cached(entries=8)
@uncollected()
def read_movement(path: Path, format: str, layout: Layout = Layout()) -> Movement:  # noqa: B008
    files = matching(path)
    movement = (
        _of_file(path, format, layout) if files == [path] else _of_files(files, format, layout)
    )
    if layout.offset is None:
        return movement
    times, commands_s = from_offset(path, movement.times, layout.offset), movement.commands_s
    if commands_s is not None:
        commands_s = from_offset(path, Times(commands_s), layout.offset).seconds
    return movement._replace(times=times, commands_s=commands_s)


def _of_files(files: list[Path], format: str, layout: Layout) -> Movement:
    """Make a node of each file, named as the file is without its ending."""
    parts = {file: _of_file(file, format, layout, is_one_node=True) for file in files}
    geographic = parts[files[0]].positions.geographic
    for file, own in parts.items():
        if own.nodes > 1 and format != "gpx":  # a receiver begins a new track after each pause
            remedy = 'Name one file with all nodes, or write "columns: {node: false}".'
            _refuse(file, 1, f"the file has {own.nodes} nodes, but * makes one of each. {remedy}")
        if own.positions.geographic != geographic:
            _refuse(file, 1, f"only one of it and {files[0].name} is in degrees. Convert one.")
    rows = [len(own.times.seconds) for own in parts.values()]
    names = [tidied(Path(file.name.removesuffix(".gz")).stem) for file in files]
    return _by_node(
        in_one({file: own.times for file, own in parts.items()}),
        Labels(names, np.repeat(np.arange(len(files)), rows)),
        Positions(np.concatenate([own.positions.points for own in parts.values()]), geographic),
    )


def _of_file(path: Path, format: str, layout: Layout, is_one_node: bool = False) -> Movement:
    if format == "csv":
        return _csv(path, layout, is_one_node)
    if format == "gpx":
        return _by_node(*read_tracks(path))
    if format == "sumo":
        return _by_node(*read_vehicles(path, layout))
    if format == "ns2":
        return _ns2(path)
    return _joined(path, format, list(_bonnmotion(path)))


def _joined(path: Path, format: str, tracks: list[Floats]) -> Movement:
    if not tracks:
        _refuse(path, 1, f"the file has no node in the {format} format. Check the format.")
    rows = np.concatenate(tracks)
    starts = np.cumsum([0, *map(len, tracks)]).tolist()
    return Movement(counted_times(rows[:, 0]), Positions(rows[:, 1:], False), starts)


def _refuse(path: Path, line: int, message: str) -> NoReturn:
    raise InputError(f"{path}:{line}: {message}") from None


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    lines = io.StringIO(decoded(path, read_unpacked(path, MAX_BYTES)), newline=None)
    return filter(itemgetter(1), enumerate(map(str.strip, lines), 1))


def _numbers(path: Path, line: int, words: list[str]) -> list[float]:
    with suppress(ValueError):
        numbers = list(map(float, words))
        if sum(map(abs, numbers)) <= _LARGEST:
            return numbers
    numbers = []
    for word in words:
        try:
            numbers.append(float(word))
        except ValueError:
            _refuse(path, line, f"{quoted(word)} is not a number. Correct it, or check the format.")
        if not abs(numbers[-1]) <= _LARGEST:
            _refuse(path, line, f"{quoted(word)} is out of range. Give seconds and metres.")
    return numbers


def _bonnmotion(path: Path) -> Iterator[Floats]:
    width = 3
    for line, text in _lines(path):
        if text.startswith("#"):
            width = 4 if text.upper().startswith("#3D") else width
            continue
        numbers = _numbers(path, line, text.split())
        if len(numbers) % width:
            each = "t x y z"[: 2 * width - 1]
            _refuse(path, line, f"{len(numbers)} numbers make no whole waypoints of {each}.")
        track = np.reshape(numbers, (-1, width))[:, :3]
        if len(back := np.flatnonzero(np.diff(track[:, 0], prepend=0) < 0)):
            problem = f"the time of waypoint {back[0] + 1}, {track[back[0], 0]:g}, goes back."
            _refuse(path, line, f"{problem} Give each node's waypoints in order, from 0.")
        yield track


def _ns2(path: Path) -> Movement:
    homes: dict[int, dict[str, float]] = defaultdict(dict)
    orders: dict[int, list[_Order]] = defaultdict(list)
    first_lines: dict[int, int] = {}
    for line, text in _lines(path):
        if usual := _USUAL_MOVE.fullmatch(text):  # nearly every line, and right as it stands
            time, number, x, y, speed = usual.groups()
            first_lines.setdefault(node := int(number), line)
            orders[node].append((float(time), "", (float(x), float(y), float(speed))))
            continue
        if not (text := text.partition("#")[0].strip()) or "$god_" in text:
            continue
        found = _NS2.fullmatch(text) if len(text) < 500 else None
        if found is None or not (found["time"] or found["axis"]):
            _refuse(path, line, f"{quoted(text)} is no ns-2 set or setdest. Check the format.")
        node, axis = int(found["node"]), (found["axis"] or "").upper()
        first_lines.setdefault(node, line)
        values = _numbers(path, line, [found["value"]] if axis else found["move"].split())
        if len(values) == 4:
            del values[2]  # a height
        time_s = _numbers(path, line, [found["time"] or "0"])[0]
        if time_s < 0 or not (axis or (len(values) == 3 and values[2] >= 0)):
            _refuse(
                path, line, "a move needs a time, x, y and a speed, and no negative time or speed."
            )
        if axis and not time_s:
            homes[node][axis] = values[0]
        elif axis != "Z":  # a change of height must not stop a move
            orders[node].append((time_s, axis, values))
    tracks = []
    for node, line in sorted(first_lines.items()):
        if not {"X", "Y"} <= homes[node].keys():
            _refuse(path, line, f"node {node} has no first position. Set its X_ and Y_.")
        in_time = sorted(orders[node], key=itemgetter(0))
        tracks.append(_followed((homes[node]["X"], homes[node]["Y"]), in_time))
    movement, nodes = _joined(path, "ns2", tracks), sorted(first_lines)
    return movement._replace(
        names=None if nodes[-1] == len(nodes) - 1 else list(map(str, nodes)),
        commands_s=np.array([order[0] for own in orders.values() for order in own] or [0.0]),
    )


def _followed(home: tuple[float, float], orders: list[_Order]) -> Floats:
    """Each order cuts short the move that is under way."""
    track = [(0.0, *home)]
    for time_s, axis, values in orders:
        end_s, x_m, y_m = track[-1]
        if end_s > time_s:
            start_s, from_x_m, from_y_m = track[-2]
            share = (time_s - start_s) / (end_s - start_s)
            x_m, y_m = from_x_m + share * (x_m - from_x_m), from_y_m + share * (y_m - from_y_m)
            track.pop()
        track.append((time_s, x_m, y_m))
        if axis:
            track.append(
                (time_s, values[0] if axis == "X" else x_m, values[0] if axis == "Y" else y_m)
            )
        elif values[2] > 1e-12:
            track.append(
                (time_s + math.dist((x_m, y_m), values[:2]) / values[2], values[0], values[1])
            )
    return np.fromiter(chain.from_iterable(track), float).reshape(-1, 3)


def _csv(path: Path, layout: Layout, is_one_node: bool) -> Movement:
    table = open_table(path, layout)
    roles, node = position_roles(table, layout), layout.given("node")
    if node == ONE_NODE or (node is None and not table.has(layout.names("node"))):
        times, *axes = layout.read(table, "time", *roles)
        if node is None and not is_one_node:
            _require_one_track(table, [times, *axes], layout)
        labels = None
    else:
        times, nodes, *axes = layout.read(table, "time", "node", *roles)
        labels = nodes.labels()
        if node is None and len(labels.names) == len(labels.codes) > 1:
            table.refuse(
                table.header_line,
                f"each row has another {quoted(nodes.name)}, so no node would move. Say which "
                'column names the nodes, as in "columns: {node: HEADER}", or write '
                '"columns: {node: false}" for one track.',
            )
    timed = times_of(times, layout.time_unit, layout.date_format, "s")
    return _by_node(timed, labels, positions_of(axes, roles, layout))


def _require_one_track(table: Table, used: list[Column], layout: Layout) -> None:
    """A table without a node column is one track only if no other column could part several."""
    taken = {column.name for column in used}
    taken |= {table.header[table.place([name])] for name in layout.more_time}
    others = [place for place, name in enumerate(table.header) if name and name not in taken]
    for column in table.columns(others) if others else ():
        values = column.distinct().names
        measured = any(re.fullmatch(r"-?[0-9]+[.,][0-9]*[1-9]0*", value) for value in values)
        if 1 < len(values) < len(column.cells) and not measured:
            table.refuse(
                table.header_line,
                f'there is no column "node". If {quoted(column.name)} or another names the nodes, '
                'say so, as in "columns: {node: HEADER}". For one track, write '
                '"columns: {node: false}".',
            )


def _by_node(times: Times, labels: Labels | None, positions: Positions) -> Movement:
    names, owners = None, np.zeros(len(times.seconds), np.intp)
    if labels:
        # In natural order, so that the order of the rows plays no part.
        keys = [(re.sub(r"\d+", lambda n: n[0].zfill(20), name), name) for name in labels.names]
        ranked = sorted(range(len(keys)), key=keys.__getitem__)
        names, owners = [labels.names[code] for code in ranked], np.argsort(ranked)[labels.codes]
    order = np.lexsort((times.seconds, owners))
    return Movement(
        replace(times, seconds=times.seconds[order]),
        replace(positions, points=positions.points[order]),
        np.cumsum([0, *np.bincount(owners)]).tolist(),
        names,
    )
