"""Finds a table's header among the first lines of a document."""

import csv
import re
from collections.abc import Callable

from pursuitlab.records.tables.block import SEPARATORS
from pursuitlab.records.tables.document import MAX_HEADER_LINE, Document
from pursuitlab.records.tables.numbers import MISSING
from pursuitlab.records.tables.text import TextTable

_NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)


def column_name(heading: str) -> str:
    """Return a heading in lower case, with ``_`` between its words."""
    return "_".join(re.findall(r"[^\W_]+", heading.lower()))


def find_table(
    document: Document, is_header: Callable[[list[str]], bool], marker: bytes = b""
) -> TextTable | None:
    """Find the first line whose names satisfy ``is_header``, among those that hold ``marker``."""
    lines = _first_lines(document)
    candidates = [number for number, line in enumerate(lines) if marker in line.lower()]
    # Spaces come last, so that a sentence about the columns is not taken for the header.
    for separator in SEPARATORS:
        for number in candidates:
            headings = _cells(lines[number], separator)
            if is_header([column_name(heading) for heading in headings]):
                return _table(document, headings, separator, lines[: number + 1])
    return None


def guess_table(document: Document) -> TextTable | None:
    """Find the first rows of numbers, and the headings above them. Without any, number them."""
    lines = _first_lines(document)
    # A comma may be a decimal one, so it comes after the separators that cannot be.
    for separator in "\t;|, ":
        rows = [(n, _cells(line, separator)) for n, line in enumerate(lines) if line.strip()]
        widths = [len(cells) for _, cells in rows if _holds_numbers(cells)]
        width = max(set(widths), key=widths.count, default=0)
        rows = [(number, cells) for number, cells in rows if len(cells) == width and any(cells)]
        if width < 2 or len(rows) < 2:
            continue
        first = next(place for place, (_, cells) in enumerate(rows) if _holds_numbers(cells))
        if first == 0:
            headings = [f"Column {place + 1}" for place in range(width)]
            return _table(document, headings, separator, lines[: rows[0][0]])
        number, headings = max(rows[:first], key=lambda row: len(set(row[1]) - {""}))
        return _table(document, headings, separator, lines[: number + 1])
    return None


def _first_lines(document: Document) -> list[bytes]:
    return document.head.split(b"\n", MAX_HEADER_LINE)[:MAX_HEADER_LINE]


def _cells(line: bytes, separator: str) -> list[str]:
    text = line[:100_000].decode(errors="replace").replace("\0", "?")
    return [cell.strip() for cell in next(csv.reader([text], delimiter=separator))]


def _holds_numbers(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    return sum(bool(_NUMBER.fullmatch(cell[:40])) for cell in filled) >= max(2, len(filled) / 10)


def _table(
    document: Document, headings: list[str], separator: str, above: list[bytes]
) -> TextTable:
    headings = [h if column_name(h) else f"Column {i}" for i, h in enumerate(headings, 1)]
    names = [column_name(heading) for heading in headings]
    start = sum(len(line) + 1 for line in above)
    return TextTable(document, headings, names, separator, len(above), start)
