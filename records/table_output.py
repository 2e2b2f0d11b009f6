"""Columns of numbers written as comma-separated text, with every digit."""

import gzip
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError


def write_columns(path: Path, columns: Mapping[str, Floats]) -> None:
    """Write a header and the rows, leaving NaN empty. A name ending in .gz is gzipped."""
    text = pa.BufferOutputStream()
    text.write((",".join(columns) + "\n").encode())
    table = pa.Table.from_arrays([_arrow(values) for values in columns.values()], list(columns))
    pyarrow.csv.write_csv(table, text, pyarrow.csv.WriteOptions(include_header=False))
    content = text.getvalue()
    try:
        _replace(path, gzip.compress(content, 1) if path.suffix.lower() == ".gz" else content)
    except OSError as error:
        raise PursuitLabError(f"{path}: cannot be written: {error.strerror}") from None


def _arrow(values: Floats) -> Any:
    # pyarrow.array would import pandas.
    data = np.ascontiguousarray(values, dtype=np.float64)
    validity = np.packbits(np.isfinite(data), bitorder="little")
    buffers = [pa.py_buffer(validity), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.float64(), len(data), buffers)


def _replace(path: Path, content: bytes) -> None:
    """Write beside the file first, so that a full disk leaves an older file whole."""
    if path.exists() and not path.is_file():
        raise PursuitLabError(f"{path}: cannot be written: it is not an ordinary file")
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        draft.write_bytes(content)
        draft.replace(path)
