"""Workbooks and Parquet files as delimited text, so that one reader serves every table."""

import csv
import io
import warnings
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, Any

#: A workbook's other sheets may hold notes of up to so many rows.
MAX_NOTE_ROWS = 200
MAX_COLUMNS = 1000
MAX_WORKBOOK_BYTES = 1_000_000_000


class UnreadableError(Exception):
    """Why a file is not a table. The caller adds its name."""


def workbook_text(file: IO[bytes], check: Callable[[int], None]) -> Iterator[tuple[bytes, float]]:
    """Yield the sheet of samples in pieces, as ``parquet_text`` does."""
    import openpyxl  # Takes 0.2 s.

    with zipfile.ZipFile(file) as archive:
        unpacked_bytes = sum(member.file_size for member in archive.infolist())
    check(unpacked_bytes)
    if unpacked_bytes > MAX_WORKBOOK_BYTES:
        raise UnreadableError("the workbook unpacks to more than 1 GB. Save it as CSV.")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and other things that are not read.
        sheet = _samples_sheet(openpyxl.load_workbook(file, read_only=True, data_only=True))
    row_count, done = sheet.max_row or 10**6, 0
    sheet.reset_dimensions()  # Some programs write wrong ones.
    rows, width = sheet.iter_rows(values_only=True), 0
    while batch := list(islice(rows, 2000)):
        width = width or min(max(map(len, batch)), MAX_COLUMNS)
        text = io.StringIO()
        padded = ((*row, *[None] * width)[:width] for row in batch)
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(padded)
        done += len(batch)
        yield text.getvalue().encode(), min(done / row_count, 0.99)


def _samples_sheet(workbook: Any) -> Any:
    sheets = workbook.worksheets
    if len(sheets) == 1:
        return sheets[0]
    counts = [sum(1 for _ in islice(sheet.values, MAX_NOTE_ROWS + 1)) for sheet in sheets]
    long = [s.title for s, count in zip(sheets, counts, strict=True) if count > MAX_NOTE_ROWS]
    if len(long) > 1:
        raise UnreadableError(f"the sheets {', '.join(long)} all hold data. Save each by itself.")
    return sheets[counts.index(max(counts))]


def parquet_text(file: IO[bytes], check: Callable[[int], None]) -> Iterator[tuple[bytes, float]]:
    """Yield the rows in pieces, each with the fraction done. ``check`` gets the size."""
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    table = pyarrow.parquet.ParquetFile(file)
    about, done = table.metadata, 0
    groups = (about.row_group(group) for group in range(about.num_row_groups))
    check(max(about.num_rows, sum(group.total_byte_size for group in groups)))
    names = [field.name for field in table.schema_arrow if not pa.types.is_nested(field.type)]
    for batch in table.iter_batches(10_000, columns=names, use_threads=False):
        text = pa.BufferOutputStream()
        pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=not done))
        done += batch.num_rows
        yield text.getvalue().to_pybytes(), min(done / about.num_rows, 0.99)
