"""Reads a trace's Parquet file: a few columns whole, and the rest only where they are needed.

Whatever the format, columns are asked for by their names in the wide table that users see.
"""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from edgelark.analysis.run.stored import damaged, refuse_newer
from edgelark.analysis.trace.columns import Ints, to_codes, to_numpy
from edgelark.simcore.arrays import Floats
from edgelark.simcore.storage import columns, trace_table
from edgelark.simcore.storage.events import Event
from edgelark.simcore.vocabulary import KINDS, RESOURCES

_TEXTS = ("kind", "node", "resource", "target", "detail")
# Format 1 has the kinds up to "up", and their columns.
_WIDE_DETAILS = {name for kind in list(KINDS)[: list(KINDS).index("up")] for name in KINDS[kind]}
_WIDE_DETAILS.remove("others_j")  # estimates gained it later
_SLOTS = ("a", "b", "c", "d")


def open_trace(source: Path | Any) -> TraceFile:
    """Open a file, or the bytes of one."""
    path = source if isinstance(source, Path) else Path("trace.parquet")
    with _reading(path):
        file = pq.ParquetFile(source, pre_buffer=False)
        footer = (file.metadata.metadata or {}).get(trace_table.METADATA.encode())
        if footer is None:
            coded = pq.ParquetFile(
                source, metadata=file.metadata, read_dictionary=_TEXTS, pre_buffer=False
            )
            return WideFile(path, coded)
        about = json.loads(footer)
    refuse_newer(path, about)
    with _reading(path):
        return NarrowFile(path, file, about["texts"])


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, LookupError, TypeError, ValueError, pa.ArrowException) as error:
        raise damaged(path, f"it is cut off, or is no trace ({error})") from None


def listed_subcarriers(detail: str | None) -> tuple[int, ...]:
    """Read an uplink event's detail, which is its reason, a colon, and its subcarriers."""
    return tuple(map(int, (detail or "").partition(":")[2].split()))


class TraceFile(ABC):
    """Where a method takes `events`, they are sorted."""

    def __init__(self, path: Path, file: Any, needed: Iterable[str]) -> None:
        self.path, self.file = path, file
        if missing := {*needed} - set(file.schema_arrow.names):
            raise damaged(path, f"it has no column {min(missing)}")
        groups = range(file.num_row_groups)
        self.starts = np.cumsum([0, *(file.metadata.row_group(n).num_rows for n in groups)])
        self.size = int(self.starts[-1])
        self._kept = lru_cache(16)(self._read)
        # A timeline explains hundreds of tasks, from the same few row groups.
        self._column = lru_cache(64)(self._read_column)

    def whole(self, name: str, dtype: Any, names: dict[str, int] | None = None) -> NDArray[Any]:
        """Return a column as one array, a text column as codes from `names`. Null is -1.

        Here and in `texts`, a detail may come with or without its subcarriers.
        """
        out = np.empty(self.size, dtype)
        for group, (start, stop) in enumerate(pairwise(self.starts.tolist())):
            out[start:stop] = (
                self._plain(group, name, dtype)
                if names is None
                else self._codes(group, name, names)
            )
        return out

    def numbers(self, name: str, events: Ints) -> Floats:
        """Return a numeric column at some events."""
        found = [self._numbers(group, name, rows) for group, rows in self._by_group(events)]
        return np.concatenate([np.empty(0), *found])

    def texts(self, name: str, events: Ints) -> list[str | None]:
        """Return a text column at some events."""
        groups = self._by_group(events)
        return [text for group, rows in groups for text in self._texts(group, name, rows)]

    def subcarriers(self, events: Ints) -> list[tuple[int, ...]]:
        """Return the subcarriers granted at some events of an uplink."""
        groups = self._by_group(events)
        return [held for group, rows in groups for held in self._subcarriers(group, rows)]

    def events(self, events: Ints) -> list[Event]:
        found: list[Event] = []
        for group, rows in self._by_group(events):
            piece = self._widened(self._kept(group).take(columns.numbers(rows)), 0)
            for row, event in zip(piece.to_pylist(), rows + self.starts[group], strict=True):
                row["event"] = int(event)
                found.append(Event.from_row(row))
        return found

    def read_group(self, group: int) -> Any:
        """Return a row group as the wide table."""
        return self._widened(self._read(group), int(self.starts[group]))

    def _by_group(self, events: Ints) -> Iterator[tuple[int, Ints]]:
        """Yield each row group that holds some of the events, with their rows in it."""
        bounds = np.searchsorted(events, self.starts)
        for group in np.flatnonzero(np.diff(bounds)).tolist():
            yield group, events[bounds[group] : bounds[group + 1]] - self.starts[group]

    def _read(self, group: int, names: list[str] | None = None) -> Any:
        with _reading(self.path):
            return self.file.read_row_group(group, names, use_threads=False)

    def _read_column(self, group: int, name: str) -> Any:
        return self._read(group, [name])[0]

    def _plain(self, group: int, name: str, dtype: Any) -> NDArray[Any]:
        return to_numpy(self._column(group, name), -1, dtype)

    def _numbers(self, group: int, name: str, rows: Ints) -> Floats:
        return to_numpy(self._column(group, name), np.nan, np.float64)[rows]

    @abstractmethod
    def _codes(self, group: int, name: str, names: dict[str, int]) -> Ints: ...

    @abstractmethod
    def _texts(self, group: int, name: str, rows: Ints) -> Iterable[str | None]: ...

    @abstractmethod
    def _subcarriers(self, group: int, rows: Ints) -> Iterable[tuple[int, ...]]: ...

    @abstractmethod
    def _widened(self, stored: Any, first: int) -> Any: ...


class WideFile(TraceFile):
    """Format 1, which stores the wide table as it is."""

    def __init__(self, path: Path, file: Any) -> None:
        super().__init__(path, file, [*Event._fields[:-1], *_WIDE_DETAILS])

    def _codes(self, group: int, name: str, names: dict[str, int]) -> Ints:
        return to_codes(self._column(group, name), names)

    def _texts(self, group: int, name: str, rows: Ints) -> Iterable[str | None]:
        names: dict[str, int] = {}
        codes = self._codes(group, name, names)[rows]
        return map([*names, None].__getitem__, codes.tolist())

    def _subcarriers(self, group: int, rows: Ints) -> Iterable[tuple[int, ...]]:
        return map(listed_subcarriers, self._texts(group, "detail", rows))

    def _widened(self, stored: Any, first: int) -> Any:
        for name in trace_table.DETAILS:
            if name not in stored.column_names:
                stored = stored.append_column(name, pa.nulls(len(stored), pa.float64()))
        head = [name for name in stored.column_names if name not in trace_table.DETAILS]
        return stored.select([*head, *trace_table.DETAILS])


class NarrowFile(TraceFile):
    """Format 2: texts are places in a list, and an event's kind names its four numbers."""

    def __init__(self, path: Path, file: Any, texts: list[str]) -> None:
        super().__init__(path, file, ["time_ns", "cause", "task", "part", *_TEXTS, *_SLOTS])
        self._text_column = columns.texts(texts)
        words = [None, *texts[1:]]
        self._words: dict[str, Sequence[str | None]] = {
            **dict.fromkeys(("node", "target", "detail"), words),
            "kind": list(KINDS),
            "resource": [None, *RESOURCES[1:]],
        }

    @cached_property
    def _kinds(self) -> Ints:
        return self.whole("kind", np.int8)

    def _plain(self, group: int, name: str, dtype: Any) -> NDArray[Any]:
        if name == "time_s":
            return np.asarray(super()._plain(group, "time_ns", np.int64) / 1e9)
        values = super()._plain(group, name, np.int32 if name in _TEXTS else dtype)
        if name in _TEXTS and not 0 <= values.min() <= values.max() < len(self._words[name]):
            raise damaged(self.path, f"an event has a {name} that is not of this run")
        return values

    def _codes(self, group: int, name: str, names: dict[str, int]) -> Ints:
        places, words = self._plain(group, name, np.int32), self._words[name]
        # The list also holds the other columns' words, which are no names of this one.
        used = np.zeros(len(words), bool)
        used[places] = True
        codes = np.full(len(words), -1, np.int32)
        codes[used] = [
            -1 if (word := words[place]) is None else names.setdefault(word, len(names))
            for place in np.flatnonzero(used).tolist()
        ]
        return codes.take(places)

    def _numbers(self, group: int, name: str, rows: Ints) -> Floats:
        if name == "time_s":
            return self._plain(group, name, np.float64)[rows]
        slot_of_kind = np.array([of.index(name) if name in of else -1 for of in KINDS.values()])
        slots = slot_of_kind.take(self._kinds[self.starts[group] :].take(rows))
        found = np.full(len(rows), np.nan)
        for slot, column in enumerate(_SLOTS):
            if len(wanted := np.flatnonzero(slots == slot)):
                found[wanted] = super()._numbers(group, column, rows[wanted])
        return found

    def _texts(self, group: int, name: str, rows: Ints) -> Iterable[str | None]:
        return map(self._words[name].__getitem__, self._plain(group, name, np.int32)[rows].tolist())

    def _subcarriers(self, group: int, rows: Ints) -> Iterator[tuple[int, ...]]:
        if "subcarriers" not in self.file.schema_arrow.names:
            yield from [()] * len(rows)
            return
        for ends in self._column(group, "subcarriers").take(columns.numbers(rows)).to_pylist():
            runs = zip(ends[::2], ends[1::2], strict=True)
            yield tuple(each for first, stop in runs for each in range(first, stop))

    def _widened(self, stored: Any, first: int) -> Any:
        return trace_table.widened(stored, self._text_column, first)
