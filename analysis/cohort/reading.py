"""Files and data frames become tables of trials."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pursuitlab.analysis.cohort.table import TrialTable
from pursuitlab.records.arrays import Floats, Ints
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.tables.document import Document, count_lines
from pursuitlab.records.tables.header import column_name, find_table, guess_table
from pursuitlab.records.tables.numbers import (
    MISSING,
    NotANumberError,
    decimal_pattern,
    tidy_numbers,
)
from pursuitlab.records.tables.text import Labels, TextTable

MAX_COLUMNS = 5_000
MAX_CELLS = 20_000_000
#: Beyond this, squares overflow. No measure comes near it.
_LARGEST = 1e100
_NUMBER = re.compile(
    r"(?=.*\d)[-+−]?(\d{1,3}([.,'’\s]\d{3})+|\d*)([.,]\d*)?(e[-+]?\d+)?\s?%?|[-+]?inf(inity)?",  # noqa: RUF001
    re.IGNORECASE,
)


def read_trial_table(path: Path, expected: Sequence[str] = ()) -> TrialTable:
    """Read CSV, TSV, xlsx or Parquet. The ``expected`` columns help to find the header."""
    document = Document(path)
    text = _with_rows(_header(document, {column_name(name) for name in expected}))
    cells = text.read([], text.names)
    if cells.cut_short:
        raise document.refusal("its last row is cut short")
    if not len(cells.lines):
        raise document.refusal("there are no rows below the header")
    # Semicolons come from countries where 1.234 is often a thousand and more.
    usual_mark = None if text.separator == ";" else "."
    return _typed(str(path), cells.labels, cells.lines, usual_mark)


def table_of_columns(source: str, columns: Iterable[tuple[Any, Iterable[Any]]]) -> TrialTable:
    """Make a table of names with their cells, such as the items of a data frame."""
    named = list(columns)
    names = _distinct([str(name) for name, _ in named])
    texts = {name: _labels(cells) for name, (_, cells) in zip(names, named, strict=True)}
    lengths = {len(column.index) for column in texts.values()}
    if len(lengths) != 1 or 0 in lengths:
        raise PursuitLabError(f"{source}: the columns must be equally long, and not empty")
    return _typed(source, texts, np.arange(lengths.pop()) + 1, ".")


def _header(document: Document, expected: set[str]) -> TextTable:
    table = (
        (len(expected) > 1 and find_table(document, expected.issubset))
        or guess_table(document)
        or find_table(document, lambda names: sum(map(bool, names)) > 2)
    )
    if not table:
        raise document.refusal("it holds no table with a person, a class and a measure")
    if len(table.names) > MAX_COLUMNS:
        raise document.refusal(f"more than {MAX_COLUMNS:,} columns")
    return replace(table, names=_distinct(table.headings))


def _with_rows(table: TextTable) -> TextTable:
    """Fetch the rows, refusing too many before any is parsed."""
    blocks = []
    for line, block in table.document.blocks(table.start):
        if (line + count_lines(block)) * len(table.names) > MAX_CELLS:
            raise table.document.refusal(f"more than {MAX_CELLS:,} cells")
        blocks.append(block)
    return replace(table, excerpt=b"".join(blocks))


def _distinct(headings: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for place, heading in enumerate(headings, 1):
        names[f"{heading} (column {place})" if heading in names else heading] = None
    return list(names)


def _labels(cells: Iterable[Any]) -> Labels:
    places: dict[str, int] = {}
    index = [places.setdefault("" if c is None else str(c).strip(), len(places)) for c in cells]
    return Labels(list(places), np.array(index, np.int32))


def _typed(source: str, texts: dict[str, Labels], lines: Ints, mark: str | None) -> TrialTable:
    numeric = {name: column for name, column in texts.items() if _is_mostly_numbers(column)}
    sample = " ".join(value for column in numeric.values() for value in column.values[:50])
    marks = [each for each in ".," if re.search(decimal_pattern(each), sample)]
    columns: dict[str, Floats | Labels] = dict(texts)
    faults = {}
    for name, column in numeric.items():
        try:
            columns[name] = _numbers(name, column, marks[0] if len(marks) == 1 else mark)
        except NotANumberError as error:
            faults[name] = f"row {lines[np.argmax(column.index == error.row)]}: {error}"
    is_blank = np.logical_and.reduce([_is_blank(column) for column in texts.values()])
    table = TrialTable(source, columns, len(lines), faults).without(is_blank, "that are empty")
    return replace(table, notes=())


def _is_blank(column: Labels) -> Any:
    return column.index == (column.values.index("") if "" in column.values else -1)


def _is_mostly_numbers(column: Labels) -> bool:
    """Judge by up to 200 filled cells. A column of "none" and "-" alone holds classes."""
    counts = np.bincount(column.index)[:200]
    filled = [i for i in range(len(counts)) if column.values[i].lower() not in MISSING]
    if not filled:
        return len(column.values) < 2 or "none" not in map(str.lower, column.values)
    numbers = [i for i in filled if _NUMBER.fullmatch(column.values[i][:40])]
    return bool(2 * counts[numbers].sum() > counts[filled].sum())


def _numbers(name: str, column: Labels, mark: str | None) -> Floats:
    texts = column.values
    if all(text.endswith("%") or text.lower() in MISSING for text in texts):
        texts = [text.removesuffix("%") for text in texts]
    values = tidy_numbers({name: pa.chunked_array([texts], pa.string())}, mark)[name].to_numpy()
    return np.asarray(np.where(np.abs(values) < _LARGEST, values, np.nan)[column.index])
