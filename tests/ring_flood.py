"""A writer for another process, with rows so wide that copying one takes a while."""

import numpy as np

ROW = np.dtype([("values", "<i8", 512)])


def numbered(first, count):
    rows = np.empty(count, ROW)
    rows["values"] = np.arange(first, first + count)[:, None]
    return rows


def flood(ring, total):
    for first in range(0, total, 10):
        ring.push(numbered(first, 10))
