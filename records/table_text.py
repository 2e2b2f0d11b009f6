"""Delimited text, as people save it, turned into named columns. Knows nothing of gaze."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.document import Document
from pursuitlab.records.table_block import Block, Parsed
from pursuitlab.records.table_numbers import decimal_pattern

MAX_LABELS = 1_000_000


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of text: each distinct value in order of appearance, and each row's index in it."""

    values: list[str]
    index: NDArray[np.int32]

    def among(self, *texts: str) -> Bools:
        """Tell the rows that hold one of these texts, in any letter case."""
        wanted = {text.lower() for text in texts}
        return np.array([value.lower() in wanted for value in self.values], bool)[self.index]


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
    """A document whose header has been found. ``names`` are its headings in a plain form."""

    document: Document
    headings: list[str]
    names: list[str]
    separator: str
    header_line: int
    #: The offset of the first row in the document's head.
    start: int
    #: The text of the only rows to be read, if not all are.
    excerpt: bytes | None = None

    def first_rows(self, count: int) -> "TextTable":
        """Return the table of up to so many rows."""
        _, text = next(self.document.blocks(self.start), (0, b""))
        return replace(self, excerpt=b"".join(text.splitlines(keepends=True)[:count]))

    def read(self, numbers: Sequence[str], labels: Sequence[str] = ()) -> Columns:
        """Parse the named columns and ignore the others. A missing number is NaN."""
        # A bytearray grows in place, so a long file is never held twice.
        grown = {name: bytearray() for name in (*numbers, *labels)}
        places: dict[str, dict[str, int]] = {name: {} for name in labels}
        lines, cut_short = bytearray(), False
        for cells, block_lines, cut_short in self.parse(numbers, labels):  # noqa: B007
            lines += block_lines.data
            for name, column in cells.items():
                is_text = name in places
                grown[name] += (_index(column, places[name]) if is_text else floats(column)).data
                if is_text and len(places[name]) > MAX_LABELS:
                    cause = f"{name} has more than {MAX_LABELS:,} values. Split the file."
                    raise self.document.refusal(cause)
        return Columns(
            {name: np.frombuffer(grown[name]) for name in numbers},
            {n: Labels(list(places[n]), np.frombuffer(grown[n], np.int32)) for n in labels},
            np.frombuffer(lines, np.int64),
            cut_short,
        )

    def parse(self, numbers: Sequence[str], labels: Sequence[str]) -> Iterator[Parsed]:
        """Yield the named columns block by block, as Arrow's."""
        for name in (*numbers, *labels):
            if self.names.count(name) > 1:
                raise self.document.error(self.header_line, f"there is more than one column {name}")
            if name in numbers and name in labels:
                raise self.document.refusal(f"the column {name} cannot hold two things")
        mark = self._evident_decimal_mark()
        excerpts = [(self.header_line + 1, self.excerpt)] if self.excerpt else []
        for line, text in excerpts or self.document.blocks(self.start):
            block = Block(self.document, self.names, self.separator, line, text)
            if (parsed := block.parse(numbers, labels, mark)).lines.size or parsed.cut_short:
                yield parsed

    def _evident_decimal_mark(self) -> str | None:
        if self.separator == ",":
            return "."
        start = self.document.head[self.start : self.start + 10_000]
        return next((m for m in ".," if re.search(decimal_pattern(m).encode(), start)), None)


def floats(column: Any) -> Floats:
    """Convert an Arrow column. Its own conversion imports pandas, which outlasts most files."""
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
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


def _index(column: Any, places: dict[str, int]) -> NDArray[np.int32]:
    """Return each row's place among the texts seen so far, adding the new ones."""
    array = column.combine_chunks()
    # A column of whole numbers is often saved as 1.0, 2.0 and so on.
    texts = [re.sub(r"^(\d+)[.,]0$", r"\1", text.strip()) for text in array.dictionary.to_pylist()]
    index = np.array([places.setdefault(text, len(places)) for text in texts], dtype=np.int32)
    return index[np.asarray(np.from_dlpack(array.indices), int)] if len(array) else index[:0]
