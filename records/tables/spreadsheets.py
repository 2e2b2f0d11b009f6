"""Tables of text and numbers as CSV, TSV, xlsx or Parquet, in which no cell can be a formula."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

Cell: TypeAlias = str | float | int | bool | None

# A spreadsheet set up for another separator starts a new cell after a semicolon or a tab too.
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])")  # noqa: RUF001
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Table:
    """Rows by column name. A cell that a row lacks is empty."""

    columns: Sequence[str]
    rows: Sequence[Mapping[str, Cell]]

    def cells(self) -> list[list[Cell]]:
        """Return the header and the rows."""
        return [list(self.columns), *([r.get(name) for name in self.columns] for r in self.rows)]


def inert(text: str) -> str:
    """Return text with an apostrophe wherever a spreadsheet would begin to read a formula."""
    return _FORMULA_START.sub(r"\1'", _CONTROL.sub(" ", text))


def write_csv(path: Path, table: Table) -> None:
    """Write comma-separated text, with the mark that Excel needs if it is not plain ASCII."""
    text = io.StringIO()
    rows = ([inert(cell) if isinstance(cell, str) else cell for cell in r] for r in table.cells())
    csv.writer(text).writerows(rows)
    path.write_bytes(text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig"))


def write_tsv(path: Path, table: Table) -> None:
    """Write the ``tsv_lines``."""
    path.write_bytes(b"".join(tsv_lines(table)))


def tsv_lines(table: Table) -> list[bytes]:
    """Return header and rows as BIDS wants them: nothing quoted, and ``n/a`` for an empty cell."""

    def text(cell: Cell) -> str:
        if isinstance(cell, str):
            return inert(" ".join(cell.replace('"', "'").split())) or "n/a"
        return "n/a" if cell is None else str(cell).lower()

    return [("\t".join(map(text, row)) + "\n").encode() for row in table.cells()]


def write_xlsx(path: Path, sheets: Mapping[str, Table]) -> None:
    """Write a workbook whose text cells are marked as text, and stay so when they are edited."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def typed(sheet: Any, value: Cell) -> Any:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, _CONTROL.sub(" ", value))
        cell.data_type = "s"
        if inert(value) != value:
            cell.quotePrefix = True
        return cell

    book = Workbook(write_only=True)
    for title, table in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for row in table.cells():
            sheet.append([typed(sheet, value) for value in row])
    book.save(path)


def write_parquet(path: Path, table: Table) -> None:
    """Write typed columns."""
    import pyarrow as pa
    import pyarrow.parquet

    columns = {name: [row.get(name) for row in table.rows] for name in table.columns}
    with path.open("wb") as file:
        pyarrow.parquet.write_table(pa.table(columns), file)
