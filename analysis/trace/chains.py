"""Where a graph's subtasks ran, and where its critical chain spent the time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from edgelark.analysis.formatting import counted, printable, seconds
from edgelark.analysis.trace.graphs import Shape
from edgelark.analysis.trace.text import listed

_MOST_SUBTASKS = 10
Row = dict[str, Any]


class CriticalChain:
    """The subtasks that a task's end waited for, each after the one before."""

    def __init__(self, shape: Shape, rows: list[Row], end_s: float) -> None:
        self.shape, self.rows, self.end_s = shape, rows, end_s
        self.subtasks = [index for index in shape.order if rows[index]["critical"]]

    def parts(self) -> list[int]:
        """Return its subtasks, the transfers that they waited for, and the last one's output."""
        inputs = [
            self.shape.last_input(subtask, self.rows[subtask]["waited_for"])
            for subtask in self.subtasks
        ]
        return [
            *self.subtasks,
            *inputs,
            *(2 * len(self.rows) + subtask for subtask in self.subtasks[-1:]),
        ]

    def placement(self) -> str:
        places: dict[str | None, list[str]] = defaultdict(list)
        for row in self.rows:
            places[row["target"]].append(printable(row["subtask"]))
        told = [
            f"{listed(names, 4)} {f'on {target}' if target else 'nowhere'}"
            for target, names in places.items()
        ]
        more = f"; and more on {counted(len(told) - 6, 'other node')}" if len(told) > 6 else ""
        return f"Its subtasks were placed: {'; '.join(told[:6])}{more}."

    def lines(self) -> Iterator[str]:
        total = counted(len(self.rows), "subtask")
        if (done := sum(row["status"] == "done" for row in self.rows)) < len(self.rows):
            yield f"It got through {done:,} of its {total}."
        if not self.subtasks:
            return
        spent = self._spent()
        longest = set(
            sorted(spent, key=lambda subtask: -sum(spent[subtask].values()))[:_MOST_SUBTASKS]
        )
        cut = f". The {_MOST_SUBTASKS} that took longest" if len(spent) > _MOST_SUBTASKS else ""
        yield f"Its critical chain had {len(self.subtasks):,} of its {total}{cut}:"
        for subtask in filter(longest.__contains__, self.subtasks):
            row, times = self.rows[subtask], spent[subtask].items()
            told = ", ".join(f"{seconds(time_s)} {what}" for what, time_s in times if time_s)
            where = f" on {row['target']}" if row["target"] else ""
            state = "" if row["status"] == "done" else f" ({row['status']})"
            yield f"  {self.shape.part_name(subtask)}{where}{state}: {told or 'no time'}"
        waits = [
            (time_s, what, subtask)
            for subtask, times in spent.items()
            for what, time_s in times.items()
            if time_s and what != "computing"
        ]
        if len(waits) > 1:
            time_s, what, subtask = max(waits)
            name = self.shape.part_name(subtask)
            yield f"The longest wait was that of {name}: {seconds(time_s)} {what}."

    def _spent(self) -> dict[int, dict[str, float]]:
        """Divide the time from the chain's start to the task's end among its subtasks."""
        spent, now_s = {}, self._at(self.subtasks[0], "ready_s")
        for subtask in self.subtasks:
            row = self.rows[subtask]
            placed_s = max(self._at(subtask, "placed_s"), now_s)
            queued_s, end_s = self._at(subtask, "queued_s"), self._at(subtask, "end_s")
            parent = row["waited_for"]
            data = "its input" if parent is None else f"the data of {printable(parent)}"
            busy_s = (row["cpu_wait_s"] or 0.0), (row["cpu_s"] or 0.0)
            spent[subtask] = {
                "until it was placed": placed_s - now_s,
                f"for {data if row['queued_s'] is not None else 'its data'}": queued_s - placed_s,
                "waiting for a core": busy_s[0],
                "computing": busy_s[1],
                "held up otherwise": end_s - queued_s - sum(busy_s),
            }
            now_s = end_s
        spent[self.subtasks[-1]]["for its output"] = self.end_s - now_s
        return {
            subtask: {what: max(round(time_s, 9), 0.0) for what, time_s in times.items()}
            for subtask, times in spent.items()
        }

    def _at(self, subtask: int, column: str) -> float:
        """Return when a subtask got so far, or else when its task ended."""
        return self.end_s if (time_s := self.rows[subtask][column]) is None else float(time_s)
