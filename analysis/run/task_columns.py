"""A run's tasks, a column at a time. A million tasks take 300 MB as one table."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from edgelark.analysis.run.earlier import ADDED_COLUMNS
from edgelark.analysis.run.stored import StoredRun, damaged, read_summary
from edgelark.simcore.errors import InputError


class TaskColumns:
    """Reads from the run's folder while that still holds the run, and otherwise from memory."""

    def __init__(self, result: StoredRun) -> None:
        self.path = (result.folder or Path()) / "tasks.parquet"
        self._whole = None
        self.filled: set[str] = set()  # the columns that an earlier release did not store
        if result.folder and self.path.is_file():
            with suppress(InputError, OSError, pa.ArrowException):
                if read_summary(result.folder / "summary.json") == result.summary:
                    self.names: list[str] = pq.read_schema(self.path).names
                    self.filled = {*ADDED_COLUMNS["tasks"]} - {*self.names}
                    if not self.filled:
                        return
        self._whole = result.table("tasks")  # which also says what is wrong with a file
        self.names = self._whole.column_names

    def column(self, name: str) -> pa.ChunkedArray:
        if self._whole is not None:
            return self._whole[name]
        try:
            with pq.ParquetFile(self.path, pre_buffer=False) as file:
                return file.read([name], use_threads=False)[0]
        except (OSError, pa.ArrowException) as error:
            raise damaged(self.path, str(error)) from None

    def rows(self, tasks: list[int]) -> pa.Table:
        if self._whole is not None:
            return pa.concat_tables(self._whole.slice(task, 1) for task in tasks)
        with pq.ParquetFile(self.path, pre_buffer=False) as file:
            groups = range(file.num_row_groups)
            starts = np.cumsum([0, *(file.metadata.row_group(n).num_rows for n in groups)])
            places = zip(tasks, np.searchsorted(starts, tasks, "right") - 1, strict=True)
            return pa.concat_tables(
                file.read_row_group(group, use_threads=False).take([task - starts[group]])
                for task, group in places
            )
