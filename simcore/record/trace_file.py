"""Takes the recorder's batches to a Parquet file, on disk or else in memory."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from edgelark.simcore.arrays import viewed
from edgelark.simcore.interrupts import whole
from edgelark.simcore.record.recorder import LONG, REAL, SHORT, Batch
from edgelark.simcore.storage import columns
from edgelark.simcore.storage.events import Event
from edgelark.simcore.storage.trace_table import FORMAT, METADATA, widened


def narrow_table(batch: Batch, start: int, has_subcarriers: bool) -> Any:
    """Return a batch's rows from `start` on. They share its memory, which is soon written over."""
    found: dict[str, Any] = {}
    for names, values in ((LONG, batch.long), (SHORT, batch.short), (REAL, batch.real)):
        block = viewed(values).reshape(len(names), -1)[:, start : batch.size]
        found |= {name: columns.required(column) for name, column in zip(names, block, strict=True)}
    if has_subcarriers:
        starts = viewed(batch.run_starts)[start : batch.size]
        offsets = np.append(starts, np.int32(len(batch.runs)))
        runs = viewed(batch.runs)
        kind = pa.list_(pa.field("item", pa.int32(), nullable=False))
        found["subcarriers"] = pa.ListArray.from_arrays(
            columns.required(offsets), columns.required(runs), kind
        )
    return columns.strict_table(found, required=found)


class TraceSink:
    def __init__(self, path: Path | None, has_subcarriers: bool) -> None:
        self.path = path
        self.has_subcarriers = has_subcarriers
        self._texts = columns.texts([])
        self._earlier: list[Any] = []  # finished files in memory, from before each copy of the run
        self._place: Any = None
        self._writer: Any = None

    def __call__(self, batch: Batch) -> None:
        self._write(narrow_table(batch, 0, self.has_subcarriers))

    def __getstate__(self) -> dict[str, Any]:
        whole(self._set_aside)
        return vars(self) | {"path": None}

    def events(self, batches: list[Batch], first: int, texts: list[str]) -> list[Event]:
        """Return the events of some batches from number `first` on."""
        if len(texts) != len(self._texts):
            self._texts = columns.texts(texts)
        found = []
        for batch in batches:
            start = max(first - batch.first, 0)
            narrow = narrow_table(batch, start, self.has_subcarriers)
            wide = widened(narrow, self._texts, batch.first + start) if len(narrow) else narrow
            found += [Event.from_row(row) for row in wide.to_pylist()]
        return found

    def close(self, texts: list[str]) -> Any:
        """Finish the file, and return its path or its bytes."""
        if self._earlier:
            self._set_aside()
            for file in map(pq.ParquetFile, self._earlier):
                for group in range(file.num_row_groups):
                    self._write(file.read_row_group(group))
        about = json.dumps({"format": FORMAT, "texts": texts})
        self._writer.add_key_value_metadata({METADATA: about})
        self.abandon()
        place, self._place, self._earlier = self._place, None, []
        return self.path or place.getvalue()

    def abandon(self) -> None:
        if self._writer:
            writer, self._writer = self._writer, None
            writer.close()

    def _write(self, table: Any) -> None:
        if self._writer is None:
            self._place = self.path or pa.BufferOutputStream()
            self._writer = columns.writer(self._place, table.schema)
        self._writer.write_table(table)

    def _set_aside(self) -> None:
        if self._writer and not self.path:
            self.abandon()
            self._earlier, self._place = [*self._earlier, self._place.getvalue()], None
