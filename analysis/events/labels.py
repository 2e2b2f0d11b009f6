"""The labels, and the small integers that stand for them."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pursuitlab.records.arrays import Ints
from pursuitlab.records.errors import PursuitLabError

LABELS = ("fixation", "saccade", "pso", "pursuit", "blink", "other")
FIXATION, SACCADE, PSO, PURSUIT, BLINK, OTHER = range(len(LABELS))

Codes: TypeAlias = NDArray[np.int8]


def codes_of(labels: ArrayLike) -> Codes:
    """Return each label's place in ``LABELS``."""
    names = np.asarray(labels, dtype=str)
    codes = np.full(names.shape, -1, dtype=np.int8)
    for code, label in enumerate(LABELS):
        codes[names == label] = code
    if (codes < 0).any():
        wrong = str(names[codes < 0][0])
        raise PursuitLabError(f"{wrong!r} is not a label (there are: {', '.join(LABELS)})")
    return codes


def stretches(codes: Codes) -> Ints:
    """Return the start and the exclusive stop of each run of one label, as ``(k, 2)``."""
    if len(codes) == 0:
        return np.empty((0, 2), dtype=np.int64)
    edges = np.concatenate(([0], np.flatnonzero(codes[1:] != codes[:-1]) + 1, [len(codes)]))
    return np.column_stack((edges[:-1], edges[1:]))
