"""Trials gathered by person, since a person's repeats are not independent of each other."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pursuitlab.records.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Cells:
    """A row for each person in each of their groups: the mean of their trials there."""

    people: Ints
    groups: Ints
    means: Floats


def trial_counts(people: Ints, groups: Ints) -> Ints:
    """Return how many trials each person (row) has in each group (column)."""
    shape = (people.max() + 1, groups.max() + 1)
    return np.bincount(people * shape[1] + groups, minlength=shape[0] * shape[1]).reshape(shape)


def cell_means(values: Floats, people: Ints, groups: Ints) -> Cells:
    """Average ``(trials, measures)``, skipping NaN."""
    group_count = groups.max() + 1
    cells, index = np.unique(people * group_count + groups, return_inverse=True)
    adder = sparse.csc_array((np.ones(len(index)), index, np.arange(len(index) + 1)))
    missing = np.isnan(values)
    if missing.any():
        with np.errstate(invalid="ignore"):
            means = (adder @ np.where(missing, 0, values)) / (adder @ (~missing).astype(float))
    else:
        means = (adder @ values) / np.bincount(index)[:, None]
    return Cells(cells // group_count, cells % group_count, means)
