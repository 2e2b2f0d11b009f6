"""Lets a visit's jobs share their recordings, so that each is measured once and not by each job."""

from collections.abc import Sequence

import numpy as np

from pursuitlab.records.packing import arrays_of, facts_of
from pursuitlab.records.recording import Recording

_last: dict[str, Recording] = {}


def remembered(recordings: Sequence[Recording]) -> list[Recording]:
    """Return the recordings, with the previous call's own object for each that has not changed."""
    known = [
        before if (before := _last.get(each.name)) and _is_same(before, each) else each
        for each in recordings
    ]
    _last.clear()
    if len(known) > 1:  # A lone one may be an hour long, and has no next job to serve.
        _last.update((each.name, each) for each in known)
    return known


def _is_same(one: Recording, other: Recording) -> bool:
    arrays, others = arrays_of(one), arrays_of(other)
    return (
        (one.subject, arrays.keys(), facts_of(one))
        == (other.subject, others.keys(), facts_of(other))
    ) and all(np.array_equal(arrays[name], others[name], equal_nan=True) for name in arrays)
