"""Gzip, Parquet and xlsx files, as the plain text that they stand for."""

import csv
import gzip
import io
import re
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from edgelark.simcore.errors import InputError
from edgelark.simcore.inputs.files import MB, quoted, read_bytes

_XML_PER_TEXT = 5  # a sheet's XML is several times the size of its cells
# A number, a time or a name is one short line, so no cell that can be used loses anything.
_LONGEST_CELL = 1000
_ROW_ENDS = (b"</v></c></row>", b"</is></c></row>")
_LINE_BREAK = re.compile(r"[\r\n]+")

DAY_OF_CLOCKS = datetime(1900, 1, 1)  # the date that strptime gives to a time of day


def has_cells(path: Path) -> bool:
    """Say whether a file keeps its cells apart and typed, so that their text is ours."""
    return path.suffix.lower() in (".parquet", ".xlsx")


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def read_unpacked(path: Path, limit_bytes: int) -> bytes:
    """Return a file's content. That of Parquet or xlsx is comma-separated text."""
    content = read_bytes(path, limit_bytes)
    if (suffix := path.suffix.lower()) not in _READERS:
        return content
    try:
        text = _READERS[suffix](io.BytesIO(content), limit_bytes)
    except Exception as error:  # each library has many errors of its own for a damaged file
        raise InputError(
            f"{path}:1: this is no readable {suffix} file ({quoted(str(error))}). "
            "Save it again, or correct the end of its name."
        ) from None
    if text is None or len(text) > limit_bytes:
        raise InputError(
            f"{path}:1: unpacked, the file is larger than the limit of {limit_bytes // MB} MB. "
            "Cut it down to what the run needs."
        )
    return text


def _gzip(file: io.BytesIO, limit_bytes: int) -> bytes:
    return gzip.GzipFile(fileobj=file).read(limit_bytes + 1)


def _parquet(file: io.BytesIO, limit_bytes: int) -> bytes | None:
    import pyarrow as pa
    from pyarrow import parquet
    from pyarrow.csv import WriteOptions, write_csv

    source, text = parquet.ParquetFile(file), io.BytesIO()
    for batch in source.iter_batches(8192):
        columns = pa.table(list(map(_writable, batch.columns)), names=batch.schema.names)
        write_csv(columns, text, WriteOptions(include_header=not text.tell()))
        if text.tell() > limit_bytes:
            return None
    return text.getvalue()


def _writable(column: Any) -> Any:
    """Return a Parquet column as numbers or text. One that has none, such as a list, is empty."""
    import pyarrow as pa
    from pyarrow import compute

    if pa.types.is_integer(kind := column.type) or kind in (pa.float32(), pa.float64()):
        return column
    if pa.types.is_duration(kind):
        per_s = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return compute.divide(column.cast("int64").cast("double", safe=False), per_s)
    if str(kind) == "extension<arrow.uuid>":
        return pa.array([each and str(each) for each in column.to_pylist()], pa.string())
    if not (isinstance(kind, pa.BaseExtensionType) or "binary" in str(kind)):
        with suppress(pa.ArrowNotImplementedError, pa.ArrowInvalid):
            texts = compute.utf8_slice_codeunits(column.cast(pa.string()), 0, _LONGEST_CELL)
            return compute.replace_substring_regex(texts, _LINE_BREAK.pattern, " ")
    return pa.nulls(len(column), pa.string())


def _xlsx(file: io.BytesIO, limit_bytes: int) -> bytes | None:
    import openpyxl

    if sum(part.file_size for part in zipfile.ZipFile(file).filelist) > _XML_PER_TEXT * limit_bytes:
        return None
    text = io.StringIO()
    writer = csv.writer(text)
    with warnings.catch_warnings(action="ignore"):  # about styles
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheet = next(sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
        for row in sheet.values:
            # Empty cells that only have a format can reach to the edge of the sheet.
            width = max((place for place, cell in enumerate(row, 1) if cell is not None), default=0)
            writer.writerow(map(_cell_text, row[:width]))
            if text.tell() > limit_bytes:
                return None
    return text.getvalue().encode()


def workbook_rows(path: Path, limit_bytes: int) -> int:
    """Count the rows that end in a value in the sheet that is read, far more quickly than reading.

    Any other file, or a damaged one, has 0.
    """
    if path.suffix.lower() != ".xlsx":
        return 0
    from openpyxl.reader.excel import ExcelReader

    rows, content = 0, read_bytes(path, limit_bytes)
    with suppress(Exception), warnings.catch_warnings(action="ignore"):  # reading will say why
        book = ExcelReader(io.BytesIO(content), read_only=True)
        book.read_manifest()
        book.read_workbook()
        name = next(
            to.target for sheet, to in book.parser.find_sheets() if sheet.state == "visible"
        )
        with book.archive.open(name) as xml:
            tail = b""
            while xml.tell() < _XML_PER_TEXT * limit_bytes and (piece := xml.read(MB)):
                whole, end, tail = (tail + piece).rpartition(b"</row>")
                rows += sum(map((whole + end).count, _ROW_ENDS))
                tail = tail[-len(_ROW_ENDS[-1]) :]
    return rows


def _cell_text(cell: object) -> str:
    if isinstance(cell, timedelta):  # a clock that goes on past 24 h
        moment = DAY_OF_CLOCKS + cell
        cell = moment if cell.days else moment.time()
    return "" if cell is None else _LINE_BREAK.sub(" ", str(cell)[:_LONGEST_CELL])


_READERS: dict[str, Callable[[io.BytesIO, int], bytes | None]] = {
    ".gz": _gzip,
    ".parquet": _parquet,
    ".xlsx": _xlsx,
}
