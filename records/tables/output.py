"""Columns of numbers written as delimited text, with every digit."""

import gzip
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pursuitlab.records.arrays import Floats
from pursuitlab.records.drafts import draft_files

_BLOCK_ROWS = 50_000


def write_columns(path: Path, columns: Mapping[str, Floats]) -> None:
    """Write a header and the rows, leaving NaN empty. A name ending in .gz is gzipped."""
    header = (",".join(columns) + "\n").encode()
    with draft_files([path], overwrite=True) as (draft,):
        write_blocks(draft, chain([header], text_blocks(list(columns.values()))))


def text_blocks(
    columns: Sequence[Floats], separator: str = ",", missing: bytes = b""
) -> Iterator[bytes]:
    """Yield the rows as text, a block at a time."""
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator)
    for first in range(0, len(columns[0]), _BLOCK_ROWS):
        arrays = [_arrow(values[first : first + _BLOCK_ROWS]) for values in columns]
        text = pa.BufferOutputStream()
        pyarrow.csv.write_csv(pa.Table.from_arrays(arrays, [""] * len(arrays)), text, options)
        yield text.getvalue().to_pybytes().replace(b"nan", missing)


def write_blocks(path: Path, blocks: Iterable[bytes]) -> None:
    """Write text, gzipped if the name ends in .gz. The archive holds no name and no date."""
    with path.open("wb") as file:
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
                packed.writelines(blocks)
        else:
            file.writelines(blocks)


def _arrow(values: Floats) -> Any:
    # pyarrow.array would import pandas.
    data = np.where(np.isfinite(values), values, np.nan).astype(np.float64, copy=False)
    return pa.Array.from_buffers(pa.float64(), len(data), [None, pa.py_buffer(data)])
