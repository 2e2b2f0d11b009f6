"""Model files: named arrays in NumPy's ``.npz`` format. Nothing in one is ever run as code."""

import io
import zlib
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from pursuitlab.records.errors import PursuitLabError

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
Model = TypeVar("Model")

#: Raised whenever a feature changes its meaning.
FORMAT = 1
LARGEST_BYTES = 50_000_000


def shipped(method: str) -> Path:
    """Return the model that comes with the program."""
    return Path(__file__).with_name(f"{method}.npz")


def model_bytes(method: str, arrays: Arrays, credit: str) -> bytes:
    """Return a model's file, with a note of what it was trained on."""
    notes: dict[str, Any] = {"method": method, "format": FORMAT, "credit": credit}
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **notes, **arrays)
    return file.getvalue()


def load_model(path: Path | None, method: str, build: Callable[[Arrays], Model]) -> Model:
    """Return a user's model, or the shipped one for ``None``."""
    path = path or shipped(method)
    try:
        status = path.stat()
        return build(_read(path, method, (status.st_mtime_ns, status.st_size)))
    except OSError as error:
        raise PursuitLabError(f"{path}: {error.strerror or error}") from None
    except (BadZipFile, EOFError, IndexError, KeyError, TypeError, ValueError, zlib.error):
        raise PursuitLabError(
            f"{path}: not a model for the method {method}, as this version's "
            "`pursuitlab train-events` writes it"
        ) from None


@lru_cache(maxsize=4)
def _read(path: Path, method: str, _stamp: tuple[int, int]) -> Arrays:
    with ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_BYTES:
            raise ValueError
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    numbers = [each for each in arrays.values() if each.dtype.kind != "U"]
    if (arrays["method"], arrays["format"]) != (method, FORMAT):
        raise ValueError
    if not all(np.isfinite(each).all() for each in numbers):
        raise ValueError
    return arrays
