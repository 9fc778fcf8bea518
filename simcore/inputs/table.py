"""Delimited tables as spreadsheets save them: any separator, titles, decimal commas."""

import csv
import io
import re
import unicodedata
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from edgelark.simcore.errors import InputError, nearest
from edgelark.simcore.inputs.containers import has_cells, is_parquet, read_unpacked, workbook_rows
from edgelark.simcore.inputs.files import MB, quoted
from edgelark.simcore.inputs.held import FOR_OTHER_TABLES
from edgelark.simcore.inputs.numerals import read_with_mark, reads_either_way

if TYPE_CHECKING:
    from edgelark.simcore.inputs.arrow_cells import ArrowCells

    _Cells = tuple[Sequence[int], Sequence[list[str] | ArrowCells]]  # lines, and columns

MAX_BYTES = 100 * MB
MAX_TITLE_ROWS = 50

Floats = NDArray[np.float64]

# The comma is last, so that it is a decimal comma in a table of one column.
_DELIMITERS = ";\t|,"
_DECORATION = re.compile(r"[\s_()\[\]°#-]")
_WITH_DIGIT = re.compile(rb"[0-9][^\r\n]*")
_LIKE_DATA = re.compile(r"\s*[-+−]?[.,]?[0-9]|.*[0-9]:[0-9]{2}")
_VALUE = re.compile(r"[-+−]?[.,]?[0-9][-+0-9.,:/ eETZ]*")
_WORTH_ARROW_BYTES = 100_000
_ROWS_OF_EVIDENCE = 1000
_COMMENT_MARKS = ("#", "%", "//")
_PLAIN_COMMENT = re.compile(r"(?:#+|%+|//)(?:\s|$)")  # unlike "#1", it cannot be a label
_MOST_COMMENT_ROWS = 1000
_SEMICOLON_LINE = re.compile(rb"(?<![^\r\n]);[^\r\n]*")
_MISSING = frozenset(("", "-", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none"))
_STRAY = "\N{REPLACEMENT CHARACTER}"  # stands for a byte that is not UTF-8
_NOT_UTF8 = "The file is not UTF-8 text. Save it as UTF-8."
_SUMMARIES = {"total", "totals", "grand total", "subtotal"}


def tidied(name: str) -> str:
    """Return one spelling for names that look alike: é as one character or two, any space."""
    return " ".join(unicodedata.normalize("NFKC", name).split())


def folded(name: str) -> str:
    """Return a column's name without its letter case, spacing and brackets."""
    return _DECORATION.sub("", tidied(name)).casefold() or name.strip()


class Labels(NamedTuple):
    names: list[str]  # each once, in order of first appearance
    codes: NDArray[np.intp]  # for each row, the place of its name


@dataclass(frozen=True)
class Table:
    path: Path
    content: bytes
    delimiter: str
    header: list[str]
    header_line: int
    is_guess: bool = False  # no row has a header that was asked for

    def refuse(self, line: int, message: str) -> NoReturn:
        if line == self.header_line and _STRAY in "".join(self.header):
            message += f" {_NOT_UTF8}"
        elif line == self.header_line and self.is_guess and not has_cells(self.path):
            message += f" {FOR_OTHER_TABLES}"
        raise InputError(f"{self.path}:{max(line, 1)}: {message}") from None

    def has(self, names: Sequence[str]) -> bool:
        return bool(self._places(names))

    def place(self, names: Sequence[str], remedy_for_two: str = "Rename one.") -> int:
        """Return the place of the one column that goes by any of `names`."""
        places = self._places(names)
        if not places:
            remedy = nearest(names[0], (quoted(name)[1:-1] for name in self.header if name))
            self.refuse(self.header_line, f"there is no column {quoted(names[0])}. {remedy}")
        if len(places) > 1:
            self.refuse(
                self.header_line,
                f"columns {places[0] + 1} and {places[1] + 1} could both be {quoted(names[0])}. "
                f"{remedy_for_two}",
            )
        return places[0]

    def columns(self, places: Sequence[int], skip_empty: bool = False) -> list["Column"]:
        lines, cells = self._regular_cells(places) or self._cells(places)
        if not lines:
            self.refuse(self.header_line, "there are no rows under the header. Add some.")
        found = [Column(self, self.header[p], c, lines) for p, c in zip(places, cells, strict=True)]
        if not skip_empty:
            return found
        if not (whole := np.logical_and.reduce([each.known() for each in found])).any():
            self.refuse(lines[0], "every row has an empty cell, so none is left. Fill them in.")
        return [column.kept(whole) for column in found]

    def _cells(self, places: Sequence[int]) -> "_Cells":
        lines = array("i")
        cells: list[list[str]] = [[] for _ in places]
        block = self._block(places)
        for line, row in self.rows():
            if not "".join(row[block]).strip():  # a note beside the table
                continue
            if row[0].strip(" :").lower() in _SUMMARIES:
                self.refuse(line, f"the row {quoted(row[0])} sums up the others. Remove it.")
            lines.append(line)
            for place, column in zip(places, cells, strict=True):
                column.append(row[place].strip())
        return lines, cells

    def _block(self, places: Sequence[int]) -> slice:
        """Return the columns around `places`, up to the next without a header on each side."""
        unnamed = [place for place, name in enumerate(self.header) if not name]
        first = max((place + 1 for place in unnamed if place < min(places)), default=0)
        return slice(first, min((place for place in unnamed if place > max(places)), default=None))

    def _regular_cells(self, places: Sequence[int]) -> "_Cells | None":
        """Read a large table quickly, if each line is a whole row. `_cells` judges all others."""
        if len(self.content) < _WORTH_ARROW_BYTES or self.delimiter == " ":
            return None
        from edgelark.simcore.inputs.arrow_cells import read_columns

        content, start, end = self.content, self._body_start(), len(self.content)
        while end > start and content[end - 1] in b"\r\n":
            end -= 1
        if b'"' in content and content.find(f'{self.delimiter} "'.encode(), start) >= 0:
            return None
        body = memoryview(content)[start:end]
        if not (cells := read_columns(body, self.delimiter, len(self.header), [0, *places])):
            return None
        firsts = cells[0].trimmed(" :")
        if len(firsts) != content.count(b"\n", start, end) + 1 or "" in firsts:
            return None
        if any(mark.encode() in firsts.text() for mark in _COMMENT_MARKS) and any(
            map(_PLAIN_COMMENT.match, firsts)
        ):
            return None
        if b"total" in firsts.text().lower() and _SUMMARIES.intersection(map(str.lower, firsts)):
            return None
        lines = range(self.header_line + 1, self.header_line + 1 + len(firsts))
        return lines, [cells[place] for place in places]

    def _body_start(self) -> int:
        return _end_of_line(self.content, self.header_line)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row under the header that holds anything, with its line."""
        named, width, ragged = _named_width(self), 0, has_cells(self.path)
        for line, row in self._above_notes(named):
            if ragged:  # a workbook's row ends at its last value, and cannot be shifted
                yield line, row + [""] * (named - len(row))
                continue
            # Rows may end in empty cells, but all alike: one stray separator shifts a row.
            width = width or (len(row) if len(row) >= named else named)
            if len(row) != width or "".join(row[len(self.header) :]).strip():
                expected = named if len(row) == width else width
                self.refuse(
                    line,
                    f"expected {expected} cells in this row but found {len(row)}. Fill in what is "
                    f"missing, or put quotes around a cell that holds {self.delimiter!r}.",
                )
            yield line, row

    def _above_notes(self, named: int) -> Iterator[tuple[int, list[str]]]:
        """Leave out comments, and the text that follows the last row after an empty line."""
        rows, last = _split(self.path, self.content, self.delimiter, self.header_line), 0
        if is_parquet(self.path):  # all its rows are data
            yield from rows
            return
        data_until = None  # the line of the last row with a value, once that is needed
        for line, row in rows:
            follows_gap, last = 0 < last < line - 1, line
            if _is_comment(row) and (len(row) < named or _PLAIN_COMMENT.match(row[0])):
                continue
            if follows_gap and sum(map(bool, row)) < named and not _has_value(row):
                if data_until is None:
                    rest = _split(self.path, self.content, self.delimiter, line, strict=False)
                    whole = (at for at, each in rest if len(each) >= named and _has_value(each))
                    data_until = max(whole, default=0)
                if line > data_until:
                    return
            yield line, row

    def heading(self, name: str) -> str:
        """Return the text above a column, even if it is known by its number."""
        if not (_is_number(name) and self.header[0] == "1"):
            return name
        above = self.content[: self._body_start()]
        rows = [row for _, row in _split(self.path, above, self.delimiter, strict=False)]
        return "".join(rows[-1][int(name) - 1 : int(name)]) if rows else ""

    def require_at_most(self, rows: int) -> None:
        """Count the rows that hold a digit, which is far quicker than splitting them."""
        found = _WITH_DIGIT.finditer(self.content, self._body_start())
        if next(islice(found, rows, None), None):
            raise _too_many(self.path, rows)

    def decimal_marks(self) -> set[str]:
        """Return the decimal marks that the table's unambiguous numbers use."""
        cells = {cell for _, row in islice(self.rows(), _ROWS_OF_EVIDENCE) for cell in row}
        marks = ([mark for mark in ".," if read_with_mark(cell, mark)] for cell in cells)
        return {possible[0] for possible in marks if len(possible) == 1}

    def _places(self, names: Sequence[str]) -> list[int]:
        if len(names) == 1 and names[0] in self.header:
            return [place for place, name in enumerate(self.header) if name == names[0]]
        if len(names) == 1 and _is_number(names[0]):
            return [int(names[0]) - 1] if int(names[0]) <= _named_width(self) else []
        wanted = {folded(name) for name in names}
        return [place for place, name in enumerate(self.header) if folded(name) in wanted]


@dataclass(frozen=True)
class Column:
    table: Table
    name: str
    cells: "list[str] | ArrowCells"
    lines: Sequence[int]

    def filled(self) -> NDArray[np.bool_]:
        if isinstance(self.cells, list):
            return np.fromiter(map(bool, self.cells), np.bool_)
        return self.cells.filled()

    def known(self) -> NDArray[np.bool_]:
        """Say which cells are neither empty nor marked as missing, as by NA."""
        if not isinstance(self.cells, list):
            return ~self.cells.among(_MISSING)
        return np.fromiter((cell.lower() not in _MISSING for cell in self.cells), np.bool_)

    def joined(self, other: "Column") -> "Column":
        """Return each cell, a space and the other's cell."""
        other.require(other.filled(), "")
        own = self.in_arrow()
        if has_cells(self.table.path):  # where a date is its midnight
            own = own.replaced(r" 00:00:00(\.0+)?$", "")
        return replace(self, cells=own.joined(other.in_arrow()))

    def kept(self, keep: NDArray[np.bool_]) -> "Column":
        if keep.all():
            return self
        cells, flags = self.cells, keep.tolist()
        cells = list(compress(cells, flags)) if isinstance(cells, list) else cells.kept(keep)
        return Column(self.table, self.name, cells, array("i", compress(self.lines, flags)))

    def in_arrow(self) -> "ArrowCells":
        from edgelark.simcore.inputs.arrow_cells import ArrowCells

        return ArrowCells.of(self.cells) if isinstance(self.cells, list) else self.cells

    def distinct(self) -> Labels:
        """Return the cells as they are written."""
        if not isinstance(self.cells, list):
            return Labels(*self.cells.distinct())
        codes = {cell: code for code, cell in enumerate(dict.fromkeys(self.cells))}
        return Labels(list(codes), np.fromiter(map(codes.__getitem__, self.cells), np.intp))

    def refuse(self, row: int, cause_and_remedy: str) -> NoReturn:
        if not self.cells[row]:
            message = 'is empty. Fill it in, or leave out such rows with "skip_empty: true".'
        else:
            if self.cells[row].lower() in _MISSING:
                cause_and_remedy += ' "skip_empty: true" leaves out such rows.'
            elif _STRAY in self.cells[row]:
                cause_and_remedy += f" {_NOT_UTF8}"
            message = f"is {quoted(self.cells[row])}, {cause_and_remedy}"
        self.table.refuse(self.lines[row], f"column {quoted(self.name)} {message}")

    def require(self, good: NDArray[np.bool_], cause_and_remedy: str) -> None:
        if not good.all():
            self.refuse(int(good.argmin()), cause_and_remedy)

    def labels(self) -> Labels:
        """Return the cells as names, so that no slip of spelling makes two things of one."""
        cells, codes = self.distinct()
        names = list(map(tidied, cells))
        first: dict[str, str] = {}
        for code, name in enumerate(names):
            if _STRAY in name:  # two names could become one
                self.require(codes != code, "which cannot be read.")
            if not name or first.setdefault(name.casefold(), name) != name:
                other = quoted(first.get(name.casefold(), ""))
                self.require(
                    codes != code,
                    f"which differs from {other} only in letter case. "
                    "Spell them alike, or rename one.",
                )
        places = {name: place for place, name in enumerate(first.values())}
        return Labels(list(places), np.array([places[name] for name in names], np.intp)[codes])

    def numbers(self, mark_is_decimal: bool = False) -> Floats:
        """Return the cells as a read-only array. One decimal mark serves the whole column.

        `mark_is_decimal` says that the values are too small for 1,500 to mean 1500.
        """
        mark, first_doubt = ".", None
        for row, cell in self._marked():
            if not reads_either_way(cell):
                mark, first_doubt = "." if read_with_mark(cell, ".") else ",", None
                break
            first_doubt = row if first_doubt is None else first_doubt
        if first_doubt is not None:
            written = self.cells[first_doubt][-4]
            mark = written if mark_is_decimal else self._settle(first_doubt, written)
        values = self._convert(mark)
        self.require(np.isfinite(values), "not a finite number. Correct it, or remove the row.")
        values.flags.writeable = False
        return values

    def _marked(self) -> Iterator[tuple[int, str]]:
        if isinstance(self.cells, list) or b"." in (text := self.cells.text()) or b"," in text:
            yield from (each for each in enumerate(self.cells) if "." in each[1] or "," in each[1])

    def _settle(self, row: int, written: str) -> str:
        """Return the decimal mark of a column in which every mark could part thousands."""
        marks = self.table.decimal_marks()
        if len(marks) == 1:
            return marks.pop()
        if written == "." and (self.table.delimiter != ";" or len(self.table.header) == 1):
            return "."
        large, small = (self.cells[row].replace(written, mark) for mark in ("", "."))
        self.refuse(
            row,
            f'in which "{written}" is ambiguous. Write {large}, or {small}0 with a fourth decimal.',
        )

    def _convert(self, mark: str) -> Floats:
        if not isinstance(self.cells, list):
            quick = self.cells.numbers(mark)
            return replace(self, cells=list(self.cells))._convert(mark) if quick is None else quick
        try:
            plain = self.cells if mark == "." else [_swap_marks(cell) for cell in self.cells]
            return np.array(plain, dtype=np.float64)
        except ValueError:
            return np.array([self._number(row, mark) for row in range(len(self.cells))])

    def _number(self, row: int, mark: str) -> float:
        if plain := read_with_mark(self.cells[row], mark):
            return float(plain)
        if read_with_mark(self.cells[row], _swap_marks(mark)):
            self.refuse(row, f'but other rows have "{mark}" as the decimal mark. Use one mark.')
        self.refuse(row, "not a number. Write a bare number, or remove the row.")


def _swap_marks(text: str) -> str:
    return text.translate({ord(","): ".", ord("."): ","})


def read_table(
    path: Path, names: Sequence[str], skip_lines: int = 0, most_rows: int | None = None
) -> Table:
    """Open the table whose header is the first row that has one of `names`.

    If no row has, the widest of the first rows stands as the header, for messages to quote.
    If `names` are numbers, the table needs no header.
    """
    if most_rows and workbook_rows(path, MAX_BYTES) > skip_lines + 1 + most_rows:
        raise _too_many(path, most_rows)
    table = _found(path, _content(path, skip_lines), names)
    if most_rows:
        table.require_at_most(most_rows)
    return table


def _too_many(path: Path, rows: int) -> InputError:
    problem = f"the file has more than {rows:,} rows."
    return InputError(f"{path}:1: {problem} Keep those that the run needs.")


def _content(path: Path, skip_lines: int) -> bytes:
    """Return a table's text. The lines that it leaves out are empty, so the others keep theirs."""
    content = read_unpacked(path, MAX_BYTES)
    if b"\0" in content[:1000] and not has_cells(path):
        problem = "the file is not UTF-8 text, Parquet or xlsx. Save it as one of them."
        raise InputError(f"{path}:1: {problem} {FOR_OTHER_TABLES}")
    _require_short_lines(path, content)
    if not content.isascii():  # a stray byte does no harm in a column that is not used
        content = content.decode("utf-8-sig", errors="replace").encode()
    if skip_lines and is_parquet(path):
        raise InputError(
            f'{path}:1: this table has no lines above its header. Remove "skip_lines".'
        )
    if skip_lines:
        if not (rest := content[_end_of_line(content, skip_lines) :]).strip():
            raise InputError(f"{path}:1: no row is left after {skip_lines} lines. Skip fewer.")
        content = b"\n" * skip_lines + rest
    if content.lstrip().startswith(b";"):  # comments, as in SWF, unless it parts the cells
        rest = _SEMICOLON_LINE.sub(b"", content)
        content = rest if rest.strip() and b";" not in rest else content
    return content


def _end_of_line(content: bytes, line: int) -> int:
    above = re.match(rb"(?:[^\r\n]*+(?:\r\n?|\n)){0,%d}" % line, content)
    return above.end() if above else 0


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith(_COMMENT_MARKS)


def _has_value(row: list[str]) -> bool:
    """Say whether a row has a number or a time, and not only words that may include one."""
    return any(_VALUE.fullmatch(cell.strip()) for cell in row)


def _first_rows(path: Path, content: bytes, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that may be the header."""
    titles = 0
    for line, row in islice(_split(path, content, delimiter, strict=False), _MOST_COMMENT_ROWS):
        if (titles := titles + (not _is_comment(row))) > MAX_TITLE_ROWS + 1:
            return
        yield line, row


def _found(path: Path, content: bytes, names: Sequence[str]) -> Table:
    tables = [
        Table(path, content, delimiter, [cell.strip() for cell in row], line)
        for delimiter in ("," if has_cells(path) else _DELIMITERS)
        for line, row in _first_rows(path, content, delimiter)
    ]
    if not tables:
        raise InputError(f"{path}:1: the file is empty. Give it a header and a row for each item.")
    if all(map(_is_number, names)):
        return _parquet_numbered(tables[0]) if is_parquet(path) else _numbered(tables)
    if found := [table for table in tables if table.has(names)]:
        # NumPy writes the header as a comment, but a comment may also name a column.
        return min(found, key=lambda t: (_named(t) == 1, _is_comment(t.header), t.header_line))
    return replace(max(tables, key=lambda t: (_named(t), -t.header_line)), is_guess=True)


def _parquet_numbered(table: Table) -> Table:
    """Its first row is its header, whatever that looks like."""
    if table.header[0] == "0":
        table.refuse(1, "its headers count from 0, and column numbers from 1. Name its columns.")
    return replace(table, header=[str(number) for number in range(1, len(table.header) + 1)])


def _is_number(name: str) -> bool:
    return re.fullmatch("[1-9][0-9]{0,2}", name) is not None


def _numbered(rows: list[Table]) -> Table:
    """Return the table that starts at the first row with a number or a time in it."""
    rows = [row for row in rows if not _PLAIN_COMMENT.match(row.header[0])] or rows
    data = [row for row in rows if any(map(_LIKE_DATA.match, row.header))] or rows
    first = min(data, key=lambda row: (len(row.header) == 1, row.header_line))
    cells, delimiter = first.header, first.delimiter
    if len(cells) == 1 and all(read_with_mark(word, ".") for word in cells[0].split()):
        cells, delimiter = cells[0].split(), " "
    header = [str(number) for number in range(1, len(cells) + 1)]
    return Table(first.path, first.content, delimiter, header, first.header_line - 1)


def _named_width(table: Table) -> int:
    return max(place for place, name in enumerate(table.header, 1) if name)


def _require_short_lines(path: Path, content: bytes) -> None:
    """A line is split all at once, which takes many times its size in memory."""
    for start in range(0, len(content) - MB, MB):
        if all(content.find(end, start, start + MB) < 0 for end in (b"\n", b"\r")):
            line = content.count(b"\n", 0, start) + 1
            raise InputError(f"{path}:{line}: this line is over 1 MB. Give each item its own row.")


def _named(table: Table) -> int:
    return sum(map(bool, table.header))


def _split(
    path: Path, content: bytes, delimiter: str, after_line: int = 0, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if strict and reader.line_num > line > after_line:
                _require_closed_quotes(row, delimiter)
            if line > after_line and "".join(row).strip():
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(
                f"{path}:{line}: this row cannot be split into cells ({error}). Check its quotes."
            ) from None


def _require_closed_quotes(row: list[str], delimiter: str) -> None:
    """Refuse a cell of several lines that has swallowed whole rows."""
    numeric = [at for at, cell in enumerate(row) if "\n" not in cell and _LIKE_DATA.match(cell)]
    for inner in (text.split(delimiter) for cell in row for text in cell.splitlines()[1:]):
        if len(inner) >= len(row) and all(_LIKE_DATA.match(inner[at].strip('"')) for at in numeric):
            raise csv.Error("a quote is not closed")
