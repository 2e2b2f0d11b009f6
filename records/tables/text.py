"""Delimited text, as people save it, turned into named columns. Knows nothing of gaze."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.tables.block import Block, Parsed
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.numbers import decimal_pattern

MAX_LABELS = 1_000_000
THREADS = min(4, os.cpu_count() or 1)


@dataclass(frozen=True, eq=False)
class Labels:
    """A column of text: each distinct value in order of appearance, and each row's index in it."""

    values: list[str]
    index: NDArray[np.integer[Any]]

    def among(self, *texts: str) -> Bools:
        """Tell the rows that hold one of these texts, in any letter case."""
        wanted = {text.lower() for text in texts}
        return np.array([value.lower() in wanted for value in self.values], bool).take(self.index)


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

    def read(
        self,
        numbers: Sequence[str],
        labels: Sequence[str] = (),
        coarse: Sequence[str] = (),
        points: Mapping[str, Sequence[str]] | None = None,
    ) -> Columns:
        """Parse the named columns and ignore the others. A missing number is NaN.

        The ``coarse`` numbers are kept in single precision. ``points`` are columns of cells like
        ``(1, 2)``, each with the names that its parts are to have among the numbers.
        """
        points = points or {}
        parts = [part for names in points.values() for part in names]
        kinds = {name: np.float32 if name in coarse else float for name in (*numbers, *parts)}
        # A bytearray grows in place, so a long file is never held twice.
        grown = {name: bytearray() for name in kinds}
        indices: dict[str, list[Any]] = {name: [np.empty(0, np.uint8)] for name in labels}
        places: dict[str, dict[str, int]] = {name: {} for name in labels}
        lines, cut_short = bytearray(), False
        for parsed in self._parse(numbers, labels, points):
            lines += parsed.lines.data
            cut_short = parsed.cut_short
            for name, kind in kinds.items():
                grown[name] += floats(parsed.cells[name], kind).data
            for name, seen in places.items():
                indices[name].append(_index(parsed.cells[name], seen))
                if len(seen) > MAX_LABELS:
                    cause = f"{name} has more than {MAX_LABELS:,} values. Split the file."
                    raise self.document.refusal(cause)
        return Columns(
            {name: np.frombuffer(grown[name], kind) for name, kind in kinds.items()},
            {n: Labels(list(places[n]), np.concatenate(indices.pop(n))) for n in labels},
            np.frombuffer(lines, np.int64),
            cut_short,
        )

    def _parse(
        self, numbers: Sequence[str], labels: Sequence[str], points: Mapping[str, Sequence[str]]
    ) -> Iterator[Parsed]:
        for name in (*numbers, *labels, *points):
            if self.names.count(name) > 1:
                raise self.document.error(self.header_line, f"there is more than one column {name}")
            if name in numbers and name in labels:
                raise self.document.refusal(f"the column {name} cannot hold two things")
        mark = self._evident_decimal_mark()
        excerpts = [(self.header_line + 1, self.excerpt)] if self.excerpt else []

        def parse(part: tuple[int, bytes]) -> Parsed:
            block = Block(self.document, self.names, self.separator, *part)
            return block.parse(numbers, labels, mark, points)

        yield from _in_parallel(parse, iter(excerpts or self.document.blocks(self.start)))

    def _evident_decimal_mark(self) -> str | None:
        if self.separator == ",":
            return "."
        start = self.document.head[self.start : self.start + 10_000]
        # Dates and versions hold points too, so only whole cells count.
        cells = re.findall(rb"(?<![\w.,:(])-?\d*[.,]\d+(?![\w.,:)])", start)
        return next(
            (m for m in ",." if re.search(decimal_pattern(m).encode(), b" ".join(cells[:300]))),
            None,
        )


def _in_parallel(parse: Callable[[Any], Parsed], parts: Iterator[Any]) -> Iterator[Parsed]:
    """Parse in order, a few blocks ahead: Arrow works without the interpreter's lock."""
    first = list(islice(parts, 2))
    if len(first) < 2:
        yield from map(parse, first)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        pending: deque[Future[Parsed]] = deque()
        for part in chain(first, parts):
            pending.append(pool.submit(parse, part))
            if len(pending) > THREADS:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def floats(column: Any, kind: Any = float) -> Floats:
    """Convert an Arrow column. Its own conversion imports pandas, which outlasts most files."""
    if not len(column):
        return np.empty(0)
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    validity, data = array.buffers()
    values = np.frombuffer(data, np.float64, len(array))
    if array.null_count:
        valid = np.unpackbits(
            np.frombuffer(validity, np.uint8), count=len(array), bitorder="little"
        )
        values = np.where(valid.view(bool), values, np.nan)
    with np.errstate(over="ignore"):
        return values.astype(kind, copy=False)


def _index(column: Any, places: dict[str, int]) -> NDArray[np.integer[Any]]:
    """Return each row's place among the texts seen so far, adding the new ones."""
    if not len(column):
        return np.empty(0, np.uint8)
    array = column.combine_chunks()
    # A column of whole numbers is often saved as 1.0, 2.0 and so on.
    texts = [re.sub(r"^(\d+)[.,]0$", r"\1", text.strip()) for text in array.dictionary.to_pylist()]
    index = np.array([places.setdefault(text, len(places)) for text in texts])
    index = index.astype(np.min_scalar_type(len(places)))
    return index.take(np.asarray(np.from_dlpack(array.indices), np.int32))
