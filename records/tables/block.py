"""One block of delimited rows, parsed by Arrow."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pursuitlab.records.arrays import Ints
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.tables.document import Document, count_lines
from pursuitlab.records.tables.numbers import MISSING, NotANumberError, split_points, tidy_numbers

SEPARATORS = ",;\t| "

_NULLS = [*MISSING, *map(str.upper, MISSING)]


class Parsed(NamedTuple):
    """Arrow columns by name, the line of each row, and whether the last row was unfinished."""

    cells: dict[str, Any]
    lines: Ints
    cut_short: bool


@dataclass(frozen=True, eq=False)
class Block:
    """Whole rows of a table, from the line ``first_line`` on."""

    document: Document
    names: list[str]
    separator: str
    first_line: int
    text: bytes

    def parse(
        self,
        numbers: Sequence[str],
        labels: Sequence[str],
        mark: str | None,
        points: Mapping[str, Sequence[str]] | None = None,
    ) -> Parsed:
        """Parse the named columns, as ``TextTable.read`` describes."""
        types = dict.fromkeys(labels, pa.dictionary(pa.int32(), pa.string()))
        parsed = self._numbers(numbers, types | dict.fromkeys(points or (), pa.string()), mark)
        for name, parts in (points or {}).items():
            try:
                parsed.cells.update(split_points(name, parsed.cells[name], parts))
            except NotANumberError as error:
                raise self.document.error(parsed.lines[error.row], str(error)) from None
        return parsed

    def _numbers(self, numbers: Sequence[str], types: dict[str, Any], mark: str | None) -> Parsed:
        """Let Arrow convert the numbers with the decimal ``mark``, or else tidy them as text."""
        if mark:
            with suppress(pa.ArrowInvalid):
                return self._parse(types | dict.fromkeys(numbers, pa.float64()), mark)
        try:
            cells, lines, cut_short = self._parse(types | dict.fromkeys(numbers, pa.string()))
        except pa.ArrowInvalid:
            self._refuse_stray_quotes()
            raise self.document.refusal("its rows cannot be told apart") from None
        # Semicolons come from countries where 1.234 is often a thousand and more.
        usual_mark = mark or (None if self.separator == ";" else ".")
        try:
            cells |= tidy_numbers({name: cells[name] for name in numbers}, usual_mark)
        except NotANumberError as error:
            raise self.document.error(lines[error.row], str(error)) from None
        return Parsed(cells, lines, cut_short)

    def _parse(self, types: dict[str, Any], decimal_mark: str = ".") -> Parsed:
        odd_rows, has_quotes = _OddRows(self), b'"' in self.text
        try:
            # Not read_csv: on Python 3.10 it walks every live object, for longer than this takes.
            cells = pyarrow.csv.open_csv(
                pa.BufferReader(self.text),
                pyarrow.csv.ReadOptions(
                    column_names=self.names, use_threads=False, block_size=len(self.text) + 1
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=has_quotes,
                    ignore_empty_lines=False,
                    invalid_row_handler=odd_rows.judge,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=_NULLS,
                    decimal_point=decimal_mark,
                    check_utf8=False,
                ),
            ).read_all()
        except pa.ArrowInvalid:
            if odd_rows.fault:
                self._refuse_stray_quotes()
                raise odd_rows.fault from None
            raise
        row_count = cells.num_rows + len(odd_rows.skipped)
        if has_quotes and row_count < count_lines(self.text) + (not self.text.endswith(b"\n")):
            self._refuse_stray_quotes()
        lines: Ints = np.arange(self.first_line, self.first_line + row_count)
        if odd_rows.skipped:
            lines = np.delete(lines, odd_rows.skipped)
        return Parsed({name: cells[name] for name in types}, lines, odd_rows.cut_short)

    def _refuse_stray_quotes(self) -> None:
        """Refuse a quoted cell that has swallowed rows, which would pass for a gap."""
        separator = self.separator.encode()
        for cell in re.finditer(b'"(?<![^\n%s]")[^"]*(?:""[^"]*)*"?' % separator, self.text):
            if b"\n" in cell[0] and cell[0].count(separator) >= len(self.names) - 1:
                line = self.first_line + self.text.count(b"\n", 0, cell.start())
                raise self.document.error(line, "a quotation mark is not closed")


class _OddRows:
    """Decides about rows that have too few or too many cells."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self.skipped: list[int] = []
        self.cut_short = False
        self.fault: PursuitLabError | None = None

    def judge(self, row: Any) -> str:
        text, body = row.text.strip(SEPARATORS + '"'), self._block.text
        if text and not text.startswith("#"):
            is_unfinished = body.endswith(row.text.encode()) and row.number > count_lines(body)
            if not (is_unfinished and row.actual_columns < row.expected_columns):
                self.fault = self._block.document.error(
                    self._block.first_line + row.number - 1,
                    f"{row.actual_columns} cells, where the header has {row.expected_columns}",
                )
                return "error"
            self.cut_short = True
        self.skipped.append(row.number - 1)
        return "skip"
