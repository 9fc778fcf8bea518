"""Buildings, and where a straight line enters one."""

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from edgelark.simcore.state import Constant, State

Point = tuple[float, float, float]  # x, y and height, in metres

_ASIDE_M: Final = 1e-7  # a line is tried this far to its left and right, which is above rounding
_TOUCH_M: Final = 1e-4  # an end that is no deeper in a building only touches it
_INDOORS_M: Final = 1e-3  # a point is indoors if those this far around it are
_CELLS_EACH: Final = 16.0  # the most cells of the grid, for each building


@final
class _Line(State):
    """A line that is being tried. Places on it are given in metres over the ground."""

    def __init__(self, start: Point, end: Point) -> None:
        self.x_m, self.y_m, self.z_m = start
        east_m, north_m = end[0] - self.x_m, end[1] - self.y_m
        self.length_m = math.sqrt(east_m * east_m + north_m * north_m)
        run_m = self.length_m if self.length_m > 0.0 else 1.0
        self.east, self.north = east_m / run_m, north_m / run_m
        self.up = (end[2] - self.z_m) / run_m
        self.left_m = 0.0  # how far it is moved aside
        self.may_leave = False  # the building that it starts in does not stop it

    def below(self, height_m: float) -> tuple[float, float]:
        """Return from where to where it is below a height."""
        whole = _TOUCH_M, self.length_m - _TOUCH_M
        return _between(whole, self.z_m, self.up, -math.inf, height_m - _ASIDE_M)


def _between(
    span_m: tuple[float, float], start_m: float, slope: float, low_m: float, high_m: float
) -> tuple[float, float]:
    """Narrow a span of a line to where one of its coordinates lies between two values."""
    if slope == 0.0:
        return span_m if low_m <= start_m <= high_m else (math.inf, -math.inf)
    one_m, other_m = (low_m - start_m) / slope, (high_m - start_m) / slope
    return max(span_m[0], min(one_m, other_m)), min(span_m[1], max(one_m, other_m))


@final
class Buildings(Constant):
    """Upright prisms on flat ground, sorted into a grid.

    A line that only touches a wall or a roof is clear, unless there are walls on both its sides.
    """

    def __init__(self, outlines: list[list[list[list[float]]]], heights_m: list[float]) -> None:
        """An outline is its rings of [x, y]: the outer wall, and any courtyards."""
        self.heights_m = vec[float](heights_m)
        self.top_m = max(heights_m) if heights_m else -math.inf
        self.walls_m = vec[float]()  # x and y of one end, then of the other
        self.first_walls = vec[i64]([0])  # where each building's begin in `walls_m`
        boxes_m: list[tuple[float, float, float, float]] = []
        for rings in outlines:
            for ring in rings:
                for index in range(len(ring)):
                    for value_m in ring[index - 1] + ring[index]:
                        self.walls_m = append(self.walls_m, value_m)
            self.first_walls = append(self.first_walls, len(self.walls_m))
            xs_m = [point[0] for ring in rings for point in ring]
            ys_m = [point[1] for ring in rings for point in ring]
            low_m = min(xs_m) - _INDOORS_M, min(ys_m) - _INDOORS_M
            boxes_m.append((low_m[0], low_m[1], max(xs_m) + _INDOORS_M, max(ys_m) + _INDOORS_M))
        self.west_m = self.south_m = 0.0
        self.cell_m = 1.0
        self.columns: i64 = 1
        self.rows: i64 = 1
        self.members = vec[i64]()  # the buildings of each cell in turn
        self.first_members = vec[i64]([0, 0])
        if boxes_m:
            self._lay_out(boxes_m)

    def _lay_out(self, boxes_m: list[tuple[float, float, float, float]]) -> None:
        """Cells are about a building wide, so that each building is in few of them."""
        self.west_m, self.south_m = min([b[0] for b in boxes_m]), min([b[1] for b in boxes_m])
        width_m = max([b[2] for b in boxes_m]) - self.west_m
        depth_m = max([b[3] for b in boxes_m]) - self.south_m
        sides_m = [max(b[2] - b[0], b[3] - b[1]) for b in boxes_m]
        usual_m = math.sqrt(sum([side_m * side_m for side_m in sides_m]) / len(sides_m))
        share = 1.0 / (_CELLS_EACH * len(boxes_m))
        self.cell_m = max(
            usual_m, math.sqrt(width_m * depth_m * share), max(width_m, depth_m) * share
        )
        self.columns, self.rows = int(width_m / self.cell_m) + 1, int(depth_m / self.cell_m) + 1
        cells: dict[int, list[int]] = {}
        for building, box_m in enumerate(boxes_m):
            for row in range(self._row(box_m[1]), self._row(box_m[3]) + 1):
                for column in range(self._column(box_m[0]), self._column(box_m[2]) + 1):
                    cells.setdefault(row * self.columns + column, []).append(building)
        self.first_members = vec[i64]([0] * (self.columns * self.rows + 1))
        for cell in range(self.columns * self.rows):
            for building in cells.get(cell, []):
                self.members = append(self.members, building)
            self.first_members[cell + 1] = len(self.members)

    def _column(self, x_m: float) -> i64:
        return i64(min(max((x_m - self.west_m) / self.cell_m, 0.0), float(self.columns - 1)))

    def _row(self, y_m: float) -> i64:
        return i64(min(max((y_m - self.south_m) / self.cell_m, 0.0), float(self.rows - 1)))

    def blocks(self, start: Point, end: Point) -> bool:
        """Say whether any part of a line is in a building."""
        line = _Line(start, end)
        if line.length_m <= 2.0 * _TOUCH_M:
            return self._is_indoors((start[0], start[1], min(start[2], end[2])))
        return self._entry_m(line) < math.inf

    def stop_m(self, start: Point, goal_m: tuple[float, float]) -> tuple[float, float]:
        """Return where a level path would first enter a building, or else its goal."""
        line = _Line(start, (goal_m[0], goal_m[1], start[2]))
        length_m = line.length_m
        if length_m == 0.0:
            return goal_m
        line.may_leave = self._is_indoors(start)
        line.length_m += _INDOORS_M  # or many short steps could creep through a wall
        entry_m = self._entry_m(line)
        if entry_m > max(length_m, _TOUCH_M):
            return goal_m
        if entry_m <= _TOUCH_M:
            return start[0], start[1]
        return line.x_m + line.east * entry_m, line.y_m + line.north * entry_m

    def _is_indoors(self, point: Point) -> bool:
        x_m, y_m, z_m = point
        for east, north in ((1.0, 0.0), (-1.0, 0.0), (0.0, 1.0), (0.0, -1.0)):
            east_m, north_m = east * _INDOORS_M, north * _INDOORS_M
            near = x_m + east_m, y_m + north_m, z_m
            if not self.blocks(near, (near[0] + east_m, near[1] + north_m, z_m)):
                return False
        return True

    def _entry_m(self, line: _Line) -> float:
        line.left_m = _ASIDE_M
        entry_m = self._walk(line)
        if entry_m == math.inf:
            return entry_m
        line.left_m = -_ASIDE_M
        return max(entry_m, self._walk(line))

    def _walk(self, line: _Line) -> float:
        """Go through the cells that a line crosses below the highest roof, until it is stopped."""
        cell_m, span_m = self.cell_m, line.below(self.top_m)
        east_m = self.west_m + float(self.columns) * cell_m
        north_m = self.south_m + float(self.rows) * cell_m
        span_m = _between(span_m, line.x_m, line.east, self.west_m, east_m)
        from_m, to_m = _between(span_m, line.y_m, line.north, self.south_m, north_m)
        entry_m = math.inf
        if from_m >= to_m:
            return entry_m
        column = self._column(line.x_m + line.east * from_m)
        row = self._row(line.y_m + line.north * from_m)
        while 0 <= column < self.columns and 0 <= row < self.rows:
            cell = row * self.columns + column
            for index in range(self.first_members[cell], self.first_members[cell + 1]):
                entry_m = min(entry_m, self._entry_into(self.members[index], line))
            west_m, south_m = (
                self.west_m + float(column) * cell_m,
                self.south_m + float(row) * cell_m,
            )
            next_column_m = self._leaves_m(line.x_m - west_m, line.east)
            next_row_m = self._leaves_m(line.y_m - south_m, line.north)
            if min(next_column_m, next_row_m) >= min(entry_m, to_m):
                break
            if next_column_m < next_row_m:
                column += i64(1) if line.east > 0.0 else i64(-1)
            else:
                row += i64(1) if line.north > 0.0 else i64(-1)
        return entry_m

    def _leaves_m(self, start_m: float, slope: float) -> float:
        """Return where a coordinate that counts from a cell's corner leaves that cell."""
        if slope == 0.0:
            return math.inf
        return ((self.cell_m if slope > 0.0 else 0.0) - start_m) / slope

    def _entry_into(self, building: i64, line: _Line) -> float:
        """A place is inside if the line, from far behind, has crossed an odd number of walls."""
        from_m, to_m = line.below(self.heights_m[building])
        if from_m >= to_m:
            return math.inf
        walls_m, east, north = self.walls_m, line.east, line.north
        is_inside, next_m, second_m = False, math.inf, math.inf
        for wall in range(self.first_walls[building], self.first_walls[building + 1], 4):
            x_m, y_m = walls_m[wall] - line.x_m, walls_m[wall + 1] - line.y_m
            end_x_m, end_y_m = walls_m[wall + 2] - line.x_m, walls_m[wall + 3] - line.y_m
            left_m = east * y_m - north * x_m - line.left_m
            end_left_m = east * end_y_m - north * end_x_m - line.left_m
            if (left_m > 0.0) == (end_left_m > 0.0):
                continue
            share = left_m / (left_m - end_left_m)
            at_m = east * (x_m + (end_x_m - x_m) * share) + north * (y_m + (end_y_m - y_m) * share)
            if at_m <= from_m:
                is_inside = not is_inside
            else:
                next_m, second_m = min(next_m, at_m), min(second_m, max(next_m, at_m))
        if is_inside:
            next_m = second_m if line.may_leave else from_m
        return next_m if next_m < to_m else math.inf
