"""Columns and cells that a run does not use do no harm."""

import uuid
from datetime import datetime, time, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from edgelark.simcore.inputs.layout import Layout
from edgelark.simcore.inputs.task_file import read_tasks

NOTE = "two lines:\n1, 2, 3, 4"


def times_s(path, date_format=None):
    return read_tasks(path, Layout((), False, "s", date_format)).times.seconds.tolist()


@pytest.fixture
def workbook(tmp_path):
    def write(rows, **cells):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for name, value in cells.items():
            book.active[name].value, book.active[name].number_format = value, "0.00"
        book.save(path := tmp_path / "tasks.xlsx")
        return path

    return write


@pytest.mark.parametrize(
    "unused",
    [
        pa.array([NOTE, "x" * 2_000_000]),
        pa.array([b"\xff", b"\x00"]).dictionary_encode(),
        pa.array([[1], []]),
        pa.array([Decimal("1.5"), None]),
        pa.array(np.ones(2, np.float16)),
        pa.nulls(2),
        pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((2, 3))),
    ],
    ids=lambda column: str(column.type)[:10],
)
def test_a_parquet_file_may_have_any_other_column(tmp_path, unused):
    parquet.write_table(
        pa.table({"other": unused, "time": [3, 4.5]}), path := tmp_path / "a.parquet"
    )
    assert times_s(path) == [3, 4.5]


@pytest.mark.skipif(not hasattr(pa, "uuid"), reason="Arrow has UUIDs from version 18")
def test_uuids_may_name_devices(tmp_path):
    ids = [uuid.UUID(int=255), uuid.UUID(int=1)]
    table = pa.table({"time": [3, 4], "id": pa.array([each.bytes for each in ids], pa.uuid())})
    parquet.write_table(table, path := tmp_path / "a.parquet")
    assert read_tasks(path, Layout((("node", "id"),), False, "s")).devices.names == [*map(str, ids)]


@pytest.mark.parametrize(
    "cells", [{"XFD1": None, "A9000": None}, {"XFD2": "far"}, {"B2": NOTE}, {"E1": "a", "E9": 7}]
)
def test_a_workbook_may_have_any_other_cell(workbook, cells):
    assert times_s(workbook([["time", "note"], [3], [4.5]], **cells)) == [3, 4.5]


def test_a_refusal_names_the_row_of_the_sheet(workbook, refused):
    refused(3, "is empty", times_s, workbook([["time", "note"], [3, NOTE], [None, "b"]]))


def test_a_quoted_cell_of_text_may_have_lines_with_commas(save):
    assert times_s(save('time,note\n3,"seen:\nsleet, 5 cm"\n4.5,\n')) == [3, 4.5]


@pytest.mark.parametrize(
    ("cells", "date_format"),
    [
        ([time(7), time(7, 0, 2, 250_000)], "%H:%M:%S.%f"),
        ([time(7), time(7, 0, 2, 250_000)], "%H:%M"),
        ([timedelta(seconds=86_399), timedelta(seconds=86_401.25)], "%H:%M:%S"),
        ([datetime(2030, 2, 1), datetime(2030, 2, 1, 0, 0, 2, 250_000)], "%d/%m/%Y %H:%M"),
    ],
)
def test_cells_that_hold_times_fit_any_format(workbook, cells, date_format):
    assert times_s(workbook([["time"], *([cell] for cell in cells)]), date_format) == [0, 2.25]
