"""Movement traces, as waypoints: BonnMotion, ns-2 and CSV."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.dates import seconds_from_earliest
from edgelark.simcore.inputs.files import MB, cached, quoted, read_text
from edgelark.simcore.inputs.numerals import read_with_mark
from edgelark.simcore.inputs.positions import COLUMNS, Positions, positions_of
from edgelark.simcore.inputs.table import Floats, read_table

MAX_BYTES = 100 * MB
_LARGEST = 1e10  # seconds or metres
_TIME = ["time", "t", "time s", "t s", "timestamp"]
_NODE = ["node", "id", "device", "node id", "device id", "vehicle", "vehicle id"]
_NS2 = re.compile(
    r'(?:\$ns_?\s+at\s+(?P<time>\S+)\s+)?"?\s*\$node_\((?P<node>[0-9]{1,9})\)\s+'
    r'(?:set\s+(?P<axis>[XYZ])_\s+(?P<value>[^\s"]+)|setdest\s+(?P<move>[^"]*?))\s*"?\s*;?',
    re.IGNORECASE,
)


class Movement(NamedTuple):
    """All nodes' waypoints, each node's in time order. Between two, a node moves evenly."""

    times_s: Floats
    positions: Positions
    starts: list[int]  # each node's first row, and then the number of rows

    @property
    def nodes(self) -> int:
        return len(self.starts) - 1


@cached(entries=8)
def read_movement(path: Path, layout: str) -> Movement:
    if layout == "csv":
        return _csv(path)
    tracks = list(_bonnmotion(path) if layout == "bonnmotion" else _ns2(path))
    if not tracks:
        _refuse(path, 1, f"the file has no node in the {layout} format. Check the format.")
    rows = np.concatenate(tracks)
    starts = np.cumsum([0, *map(len, tracks)]).tolist()
    return Movement(rows[:, 0], Positions(rows[:, 1:], False), starts)


def _refuse(path: Path, line: int, message: str) -> NoReturn:
    raise InputError(f"{path}:{line}: {message}") from None


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    numbered = enumerate(re.split(r"\r\n?|\n", read_text(path, MAX_BYTES)), 1)
    return ((line, text.strip()) for line, text in numbered if text.strip())


def _numbers(path: Path, line: int, words: list[str]) -> list[float]:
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


def _ns2(path: Path) -> Iterator[Floats]:
    homes: dict[int, dict[str, float]] = defaultdict(dict)
    orders: dict[int, list[tuple[float, str, list[float]]]] = defaultdict(list)
    first_lines: dict[int, int] = {}
    for line, text in _lines(path):
        if text.startswith("#") or "$god_" in text:
            continue
        found = _NS2.fullmatch(text) if len(text) < 500 else None
        if found is None or not (found["time"] or found["axis"]):
            _refuse(path, line, f"{quoted(text)} is no ns-2 set or setdest. Check the format.")
        node, axis = int(found["node"]), (found["axis"] or "").upper()
        first_lines.setdefault(node, line)
        values = _numbers(path, line, [found["value"]] if axis else found["move"].split())
        time_s = _numbers(path, line, [found["time"] or "0"])[0]
        if time_s < 0 or not (axis or (len(values) == 3 and values[2] >= 0)):
            _refuse(
                path, line, "a move needs a time, x, y and a speed, and no negative time or speed."
            )
        if axis and not time_s:
            homes[node][axis] = values[0]
        else:
            orders[node].append((time_s, axis, values))
    for node, line in sorted(first_lines.items()):
        if not {"X", "Y"} <= homes[node].keys():
            _refuse(path, line, f"node {node} has no first position. Set its X_ and Y_.")
        in_time = sorted(orders[node], key=lambda order: order[0])
        yield _followed((homes[node]["X"], homes[node]["Y"]), in_time)


def _followed(home: tuple[float, float], orders: list[tuple[float, str, list[float]]]) -> Floats:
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
    return np.array(track)


def _csv(path: Path) -> Movement:
    table = read_table(path, COLUMNS)
    if not table.has(_TIME):
        table.refuse(table.header_line, 'there is no column "time". Give one, in seconds or dates.')
    positions, times, nodes = positions_of(table), table.column(*_TIME), table.column(*_NODE)
    if any(read_with_mark(times.cells[0], mark) for mark in ".,"):
        times_s = times.numbers()
        times.require((times_s >= 0) & (times_s < 1e9), "out of range. Count seconds from 0.")
    else:
        times_s = seconds_from_earliest(times, None)
    labels = nodes.labels()
    # In natural order, so that the order of the rows plays no part.
    names = sorted(
        set(labels), key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(20), name), name)
    )
    number = {name: index for index, name in enumerate(names)}
    owners = np.array([number[name] for name in labels])
    order = np.lexsort((times_s, owners))
    starts = np.cumsum([0, *np.bincount(owners)]).tolist()
    return Movement(times_s[order], positions._replace(points=positions.points[order]), starts)
