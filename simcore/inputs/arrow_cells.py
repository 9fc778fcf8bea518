"""The cells of a long column, kept and converted by Arrow.

A conversion gives None for a column that is irregular, which is then judged cell by cell.
Arrays pass by their buffers, since `pyarrow.array` and `to_numpy` import pandas.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute, csv

_PIECE = 4096


class ArrowCells(Sequence[str]):
    def __init__(self, array: Any) -> None:
        self.array = array

    @classmethod
    def of(cls, cells: list[str]) -> ArrowCells:
        encoded = list(map(str.encode, cells))
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
        return cls(pa.Array.from_buffers(pa.string(), len(cells), buffers))

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, row: Any) -> Any:
        return self.array[row].as_py()

    def __iter__(self) -> Iterator[str]:
        starts = range(0, len(self), _PIECE)
        return chain.from_iterable(self.array.slice(at, _PIECE).to_pylist() for at in starts)

    def __contains__(self, cell: object) -> bool:
        return not self.filled().all() if cell == "" else super().__contains__(cell)

    def text(self) -> bytes:
        """Return all the cells, run together."""
        _, offsets, data = self.array.buffers()
        return bytes(data.slice(0, int(np.frombuffer(offsets, np.int32, len(self) + 1)[-1])))

    def filled(self) -> NDArray[np.bool_]:
        return _values(compute.binary_length(self.array), np.int32) > 0

    def among(self, words: Iterable[str]) -> NDArray[np.bool_]:
        """Say which cells are one of some words, in any letter case."""
        found = compute.is_in(compute.ascii_lower(self.array), self.of(list(words)).array)
        return _values(found.cast(pa.int8()), np.int8) > 0

    def kept(self, keep: NDArray[np.bool_]) -> ArrowCells:
        bits = pa.py_buffer(np.packbits(keep, bitorder="little"))
        return ArrowCells(
            self.array.filter(pa.Array.from_buffers(pa.bool_(), len(keep), [None, bits]))
        )

    def distinct(self) -> tuple[list[str], NDArray[np.intp]]:
        coded = self.array.dictionary_encode()
        return coded.dictionary.to_pylist(), _values(coded.indices, np.int32).astype(np.intp)

    def numbers(self, mark: str) -> NDArray[np.float64] | None:
        if mark == ".":
            return _cast(self.array, pa.float64(), np.float64)
        if b"." in self.text():
            return None
        return _cast(compute.replace_substring(self.array, ",", "."), pa.float64(), np.float64)

    def iso_times_ns(self, zoned: bool) -> NDArray[np.int64] | None:
        return _cast(self.array, pa.timestamp("ns", "UTC" if zoned else None), np.int64)

    def trimmed(self, characters: str) -> ArrowCells:
        return ArrowCells(compute.utf8_trim(self.array, characters))

    def replaced(self, pattern: str, replacement: str) -> ArrowCells:
        return ArrowCells(compute.replace_substring_regex(self.array, pattern, replacement))

    def joined(self, other: ArrowCells) -> ArrowCells:
        """Return each cell, a space and the other's cell."""
        space = self.of([" "]).array[0]
        return ArrowCells(compute.binary_join_element_wise(self.array, other.array, space))

    def parts(self, pattern: str) -> list[ArrowCells]:
        """Return the text of each named group of a pattern that fits every cell."""
        return list(map(ArrowCells, compute.extract_regex(self.array, pattern).flatten()))


def read_columns(
    body: memoryview, delimiter: str, width: int, places: Sequence[int]
) -> dict[int, ArrowCells] | None:
    """Return some columns of a table without a header, with no spaces around their cells."""
    wanted = list(map(str, dict.fromkeys(places)))
    try:
        table = csv.read_csv(
            pa.BufferReader(body),
            read_options=csv.ReadOptions(
                column_names=list(map(str, range(width))), use_threads=False
            ),
            parse_options=csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            convert_options=csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()), include_columns=wanted
            ),
        )
    except pa.ArrowInvalid:
        return None
    if not len(table):
        return None
    whole = {int(name): pa.concat_arrays(table[name].chunks) for name in wanted}
    return {place: ArrowCells(compute.utf8_trim_whitespace(each)) for place, each in whole.items()}


def _cast(array: Any, kind: Any, dtype: type) -> NDArray[Any] | None:
    try:
        return _values(array.cast(kind), dtype)
    except pa.ArrowInvalid:
        return None


def _values(array: Any, dtype: type) -> NDArray[Any]:
    return np.frombuffer(array.buffers()[1], dtype, len(array))
