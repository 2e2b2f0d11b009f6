"""Delimited text, as people save it, turned into named columns. Knows nothing of gaze."""

import csv
import gzip
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pursuitlab.records.arrays import Floats, Ints
from pursuitlab.records.errors import PursuitLabError

MAX_BYTES = 500_000_000
MAX_LINES = 10_000_000
MAX_HEADER_LINE = 200
MAX_HEADER_BYTES = 100_000
SEPARATORS = ",;\t| "

_MISSING = ("", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none", ".", "-")
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$|^[-+]?(nan|inf|infinity)$"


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
        label_types = dict.fromkeys(labels, pa.dictionary(pa.int32(), pa.binary()))
        try:
            cells, lines, cut_short = self._parse(label_types, numbers, pa.float64())
            values = {name: cells[name] for name in numbers}
        except pa.ArrowInvalid:
            cells, lines, cut_short = self._parse_as_text(label_types, numbers)
            values = self._tidy_numbers({name: cells[name] for name in numbers}, lines)
        return Columns(
            {name: _floats(column) for name, column in values.items()},
            {name: _labels(cells[name]) for name in labels},
            lines,
            cut_short,
        )

    def error(self, line: int, cause: str) -> PursuitLabError:
        """Return the error to raise about a line."""
        return PursuitLabError(f"{self.path}, line {line}: {cause}")

    def _parse_as_text(
        self, types: dict[str, Any], numbers: Sequence[str]
    ) -> tuple[Any, Ints, bool]:
        try:
            return self._parse(types, numbers, pa.string())
        except pa.ArrowInvalid:
            raise PursuitLabError(
                f"{self.path}: the rows are not UTF-8 text, or a quotation mark is never closed"
            ) from None

    def _parse(
        self, types: dict[str, Any], numbers: Sequence[str], number_type: Any
    ) -> tuple[Any, Ints, bool]:
        types = types | dict.fromkeys(numbers, number_type)
        odd_rows = _OddRows(self)
        has_commas = self.separator != "," and self.body.find(b".", 0, 100_000) < 0
        try:
            cells = pyarrow.csv.read_csv(
                pa.BufferReader(self.body or b"\n"),
                # Only one thread knows the line numbers.
                pyarrow.csv.ReadOptions(column_names=self.names, use_threads=False),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    ignore_empty_lines=False,
                    invalid_row_handler=odd_rows.judge,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=[*_MISSING, "NA"],
                    decimal_point="," if has_commas else ".",
                ),
            )
        except pa.ArrowInvalid:
            if odd_rows.fault:
                raise odd_rows.fault from None
            raise
        self._refuse_open_quotes(cells.num_rows + len(odd_rows.skipped))
        rows = np.arange(cells.num_rows + len(odd_rows.skipped))
        return cells, self.header_line + 1 + np.delete(rows, odd_rows.skipped), odd_rows.cut_short

    def _refuse_open_quotes(self, row_count: int) -> None:
        """Refuse a stray quotation mark, which would swallow the samples after it unnoticed."""
        if b'"' in self.body and row_count < self.body.count(b"\n"):
            for line, text in enumerate(self.body.splitlines(), self.header_line + 1):
                if text.count(b'"') % 2:
                    raise self.error(line, "a quotation mark is not closed on its line")

    def _tidy_numbers(self, columns: dict[str, Any], lines: Ints) -> dict[str, Any]:
        """Convert cells that the fast parser refused, or name the first that is no number."""
        import pyarrow.compute as pc  # Takes 50 ms, which clean files need not pay.

        has_points = any(
            pc.any(pc.match_substring_regex(c, r"\.\d")).as_py() for c in columns.values()
        )
        numbers = {}
        for name, column in columns.items():
            text = pc.utf8_lower(pc.utf8_trim_whitespace(column))
            text = pc.replace_substring_regex(
                text, f"^({'|'.join(map(re.escape, _MISSING))})$", "nan"
            )
            text = pc.replace_substring(text, "−", "-")
            # Beside decimal points, the comma of 1,234 may as well group thousands.
            text = text if has_points else pc.replace_substring(text, ",", ".")
            wrong = pc.indices_nonzero(pc.invert(pc.match_substring_regex(text, _NUMBER)))
            if len(wrong):
                row = wrong[0].as_py()
                raise self.error(lines[row], _why_no_number(name, column[row].as_py()))
            numbers[name] = text.cast(pa.float64())
        return numbers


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
    start = 0
    head = content[:MAX_HEADER_BYTES].splitlines(keepends=True)[:MAX_HEADER_LINE]
    for number, line in enumerate(head, 1):
        start += len(line)
        text = line.decode(errors="replace").rstrip("\r\n").replace("\0", "?")
        for separator in SEPARATORS:
            names = [_name(cell) for cell in next(csv.reader([text], delimiter=separator))]
            if is_header(names):
                return TextTable(path, names, separator, number, _body(path, content[start:], line))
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
    if len(body) > MAX_LINES and body.count(b"\n") > MAX_LINES:
        raise PursuitLabError(f"{path}: more than {MAX_LINES:,} lines. Split the file.")
    return body


def _name(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.lower()))


def _why_no_number(name: str, cell: str) -> str:
    cause = f"{name} is {cell[:40]!r}, which is not a number"
    if re.fullmatch(r"[-+\d\s.']*,[\d\s.,]*", cell):
        cause += ". Use one decimal mark throughout, and no thousands separators."
    return cause


# Arrow's own conversions to NumPy import pandas, which takes longer than reading most files.
def _floats(column: Any) -> Floats:
    array = column.combine_chunks()
    if not len(array):
        return np.empty(0)
    validity, data = array.buffers()
    values = np.frombuffer(data, np.float64, len(array)).copy()
    if array.null_count:
        valid = np.unpackbits(
            np.frombuffer(validity, np.uint8), count=len(array), bitorder="little"
        )
        values[valid == 0] = np.nan
    return values


def _labels(column: Any) -> Labels:
    array = column.combine_chunks()
    texts = [raw.decode(errors="backslashreplace").strip() for raw in array.dictionary.to_pylist()]
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    index = np.array([places[text] for text in texts], dtype=np.int64)
    return Labels(list(places), index[np.from_dlpack(array.indices)])
