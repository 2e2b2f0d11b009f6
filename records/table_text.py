"""Delimited text, as people save it, turned into named columns. Knows nothing of gaze."""

import csv
import gzip
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pursuitlab.records.arrays import Floats, Ints
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.table_numbers import MISSING, NotANumberError, decimal_pattern, tidy_numbers

MAX_BYTES = 500_000_000
MAX_LINES = 10_000_000
MAX_LABELS = 10_000
MAX_HEADER_LINE = 200
MAX_HEADER_BYTES = 100_000
SEPARATORS = ",;\t| "

_BLOCK_BYTES = 2**20
# Arrow columns by name, the line of each row, and whether the last row was unfinished.
_Parsed: TypeAlias = tuple[dict[str, Any], Ints, bool]


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of text: each distinct value in order of appearance, and each row's index in it."""

    values: list[str]
    index: Ints


@dataclass(frozen=True, eq=False)
class Columns:
    """Parsed columns by name. ``lines`` holds the line of the file that each row came from."""

    numbers: dict[str, Floats]
    labels: dict[str, Labels]
    lines: Ints
    #: The file ended in the middle of a row, which is left out.
    cut_short: bool


@dataclass(frozen=True, eq=False)
class TextTable:
    """A file whose header has been found. ``names`` are lower case, with ``_`` between words."""

    path: Path
    names: list[str]
    separator: str
    header_line: int
    body: bytes

    def read(self, numbers: Sequence[str], labels: Sequence[str] = ()) -> Columns:
        """Parse the named columns and ignore the others. A missing number is NaN."""
        for name in (*numbers, *labels):
            if self.names.count(name) > 1:
                raise self.error(self.header_line, f"there is more than one column {name}")
        types = dict.fromkeys(labels, pa.dictionary(pa.int32(), pa.string()))
        cells, lines, cut_short = self._parse_numbers(numbers, types)
        return Columns(
            {name: _floats(cells[name]) for name in numbers},
            {name: _labels(cells[name], f"{self.path}: {name}") for name in labels},
            lines,
            cut_short,
        )

    def error(self, line: int, cause: str) -> PursuitLabError:
        """Return the error to raise about a line."""
        return PursuitLabError(f"{self.path}, line {line}: {cause}")

    def _parse_numbers(self, numbers: Sequence[str], types: dict[str, Any]) -> _Parsed:
        """Let Arrow convert the numbers if it can, and otherwise tidy them as text."""
        if mark := self._evident_decimal_mark():
            for is_regular in (True, False):
                with suppress(pa.ArrowInvalid):
                    return self._parse(
                        types | dict.fromkeys(numbers, pa.float64()), mark, is_regular
                    )
        try:
            cells, lines, cut_short = self._parse(types | dict.fromkeys(numbers, pa.string()))
        except pa.ArrowInvalid:
            self._refuse_stray_quotes()
            raise PursuitLabError(f"{self.path}: a row is longer than 1 MB") from None
        # Semicolons come from countries where 1.234 is often a thousand and more.
        usual_mark = None if self.separator == ";" else "."
        try:
            cells |= tidy_numbers({name: cells[name] for name in numbers}, usual_mark)
        except NotANumberError as error:
            raise self.error(lines[error.row], str(error)) from None
        return cells, lines, cut_short

    def _evident_decimal_mark(self) -> str | None:
        if self.separator == ",":
            return "."
        start = self.body[:10_000]
        return next((m for m in ".," if re.search(decimal_pattern(m).encode(), start)), None)

    def _parse(
        self, types: dict[str, Any], decimal_mark: str = ".", is_regular: bool = False
    ) -> _Parsed:
        """Parse on all cores if every row is regular: only a single thread knows line numbers."""
        odd_rows, has_quotes = _OddRows(self), b'"' in self.body
        is_small = is_regular and len(self.body) < _BLOCK_BYTES
        parse = _parse_one_block if is_small else pyarrow.csv.read_csv
        try:
            cells = parse(
                pa.BufferReader(self.body or b"\n"),
                pyarrow.csv.ReadOptions(column_names=self.names, use_threads=is_regular),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=has_quotes,
                    ignore_empty_lines=False,
                    invalid_row_handler=None if is_regular else odd_rows.judge,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=[*MISSING, *map(str.upper, MISSING)],
                    decimal_point=decimal_mark,
                ),
            )
        except pa.ArrowInvalid:
            if odd_rows.fault:
                self._refuse_stray_quotes()
                raise odd_rows.fault from None
            raise
        row_count = cells.num_rows + len(odd_rows.skipped)
        if has_quotes and row_count < self.body.count(b"\n") + (not self.body.endswith(b"\n")):
            self._refuse_stray_quotes()
        lines = np.delete(np.arange(row_count) + (self.header_line + 1), odd_rows.skipped)
        return {name: cells[name] for name in types}, lines, odd_rows.cut_short

    def _refuse_stray_quotes(self) -> None:
        """Refuse a quoted cell that has swallowed rows, which would pass for a gap."""
        separator = self.separator.encode()
        for cell in re.finditer(b'"(?<![^\n%s]")[^"]*(?:""[^"]*)*"?' % separator, self.body):
            if b"\n" in cell[0] and cell[0].count(separator) >= len(self.names) - 1:
                line = self.header_line + 1 + self.body.count(b"\n", 0, cell.start())
                raise self.error(line, "a quotation mark is not closed")


class _OddRows:
    """Decides about rows that have too few or too many cells."""

    def __init__(self, table: TextTable) -> None:
        self._table = table
        self.skipped: list[int] = []
        self.cut_short = False
        self.fault: PursuitLabError | None = None

    def judge(self, row: Any) -> str:
        text, body = row.text.strip(SEPARATORS + '"'), self._table.body
        if text and not text.startswith("#"):
            is_unfinished = body.endswith(row.text.encode()) and row.number > body.count(b"\n")
            if not (is_unfinished and row.actual_columns < row.expected_columns):
                self.fault = self._table.error(
                    self._table.header_line + row.number,
                    f"{row.actual_columns} cells, where the header has {row.expected_columns}",
                )
                return "error"
            self.cut_short = True
        self.skipped.append(row.number - 1)
        return "skip"


def open_text_table(path: Path, is_header: Callable[[list[str]], bool]) -> TextTable | None:
    """Find the first line whose names satisfy ``is_header``, or return None if there is none."""
    content = _read_bytes(path).removeprefix(BOM_UTF8)
    if not content.isascii():
        content = content.decode(errors="backslashreplace").encode()
    head = content[:MAX_HEADER_BYTES].splitlines(keepends=True)[:MAX_HEADER_LINE]
    # Spaces come last, so that a sentence about the columns is not taken for the header.
    for separator in SEPARATORS:
        for number, line in enumerate(head, 1):
            text = line.decode(errors="replace").replace("\0", "?")
            names = [_name(cell) for cell in next(csv.reader([text], delimiter=separator))]
            if is_header(names):
                body = _body(path, content[sum(map(len, head[:number])) :], line)
                return TextTable(path, names, separator, number, body)
    return None


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            is_gzip = file.peek(2).startswith(b"\x1f\x8b")
            too_large = path.stat().st_size > MAX_BYTES
            stream = gzip.GzipFile(fileobj=file) if is_gzip else file
            content = b"" if too_large else stream.read(MAX_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise PursuitLabError(f"{path}: the compressed file is damaged or cut short") from None
    except OSError as error:
        raise PursuitLabError(f"{path}: cannot be read: {error.strerror}") from None
    if too_large or len(content) > MAX_BYTES:
        raise PursuitLabError(f"{path}: more than {MAX_BYTES // 10**6} MB of text. Split the file.")
    return content


def _body(path: Path, body: bytes, header: bytes) -> bytes:
    if header.endswith(b"\r"):
        body = body.replace(b"\r", b"\n")
    if np.count_nonzero(np.frombuffer(body, np.uint8) == ord("\n")) > MAX_LINES:
        raise PursuitLabError(f"{path}: more than {MAX_LINES:,} lines. Split the file.")
    return body


def _parse_one_block(*arguments: Any) -> Any:
    # On Python 3.10 read_csv walks every live object, which takes longer than a small file.
    return pyarrow.csv.open_csv(*arguments).read_all()


def _name(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.lower()))


# Arrow's own conversions to NumPy import pandas, which takes longer than reading most files.
def _floats(column: Any) -> Floats:
    array = column.combine_chunks()
    if not len(array):
        return np.empty(0)
    validity, data = array.buffers()
    values = np.frombuffer(data, np.float64, len(array))
    if array.null_count:
        valid = np.unpackbits(
            np.frombuffer(validity, np.uint8), count=len(array), bitorder="little"
        )
        return np.where(valid.view(bool), values, np.nan)
    return values


def _labels(column: Any, where: str) -> Labels:
    # Each chunk is looked at first, because merging millions of values takes seconds.
    is_modest = all(len(chunk.dictionary) <= MAX_LABELS for chunk in column.chunks)
    if not is_modest or len((array := column.combine_chunks()).dictionary) > MAX_LABELS:
        raise PursuitLabError(f"{where} has more than {MAX_LABELS:,} values. Split the file.")
    # A column of whole numbers is often saved as 1.0, 2.0 and so on.
    texts = [re.sub(r"^(\d+)[.,]0$", r"\1", text.strip()) for text in array.dictionary.to_pylist()]
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    index = np.array([places[text] for text in texts], dtype=np.int64)
    return Labels(list(places), index[np.asarray(np.from_dlpack(array.indices), int)])
