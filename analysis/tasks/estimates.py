"""A measure as the rows give it, before its gate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, SupportsFloat

import numpy as np

from pursuitlab.analysis.tasks.table import Row


@dataclass(frozen=True)
class Estimate:
    """A value, and how many of what its gate counts it rests on."""

    value: float | None
    count: float
    #: Why there is no value although the count may suffice.
    objection: str | None = None


def valid(rows: Sequence[Row]) -> list[Row]:
    """Return the rows that could be measured."""
    return [row for row in rows if row["fault"] is None]


def average(
    rows: Sequence[Row], key: str, how: Callable[[Sequence[Any]], Any] = np.median
) -> Estimate:
    """Return the median, or another average, of the rows that have a value under a key."""
    return average_of([row[key] for row in rows if row.get(key) is not None], how)


def average_of(
    values: Sequence[float], how: Callable[[Sequence[Any]], Any] = np.median
) -> Estimate:
    """Return the median, or another average, of values."""
    return Estimate(float(how(values)) if len(values) else None, len(values))


def total(rows: Sequence[Row], key: str) -> float:
    """Return the sum of the rows' values under a key."""
    return float(sum(row[key] for row in rows))


def ratio(above: float, below: float, count: float) -> Estimate:
    """Return a quotient, which has no value if nothing is below the line."""
    return Estimate(above / below if below else None, count)


def plain(value: SupportsFloat) -> float | None:
    """Return a number as strict JSON."""
    return round(float(value), 5) if np.isfinite(float(value)) else None
