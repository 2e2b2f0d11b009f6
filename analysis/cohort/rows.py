"""Which rows of a table are compared."""

from dataclasses import replace

import numpy as np

from pursuitlab.analysis.cohort.settings import Question
from pursuitlab.analysis.cohort.table import TrialTable, listed
from pursuitlab.records.arrays import Bools
from pursuitlab.records.errors import PursuitLabError

_YES = ("true", "yes", "1")
_NO_PERSONS_OWN = ("simulated", "replayed", "pointer")
_TOTALS = ("total", "grand total", "sum", "mean", "average", "median")


def usable_rows(table: TrialTable, question: Question) -> TrialTable:
    """Leave out what is marked as unusable, or lacks its person or class, with a note of each."""
    for name, value in question.only.items():
        found = table.categories(heading := table.heading(name))
        if not (is_wanted := found.among(value)).any():
            raise PursuitLabError(f"{heading} is never {value!r}. It is {listed(found.names)}.")
        table = table.without(~is_wanted, f"in which {heading} is not {value}")
    table = table.without(table.holds("excluded", *_YES), "marked as excluded")
    table = table.without(table.holds("status", "interrupted"), "marked as interrupted")
    table = table.without(table.holds("verdict", "repeat"), 'whose verdict is "repeat"')
    table = table.without(table.holds(question.person, *_TOTALS), "of totals")
    for heading in (question.person, *question.target):
        table = table.without(table.categories(heading).index < 0, f"with no {heading}")
    return _of_one_origin(table)


def is_simulated(table: TrialTable) -> bool:
    """Tell whether every row is of a simulated eye."""
    return bool(_are(table, "simulated").all())


def _of_one_origin(table: TrialTable) -> TrialTable:
    origins = {origin: _are(table, origin) for origin in _NO_PERSONS_OWN}
    present = {origin: rows for origin, rows in origins.items() if rows.any()}
    for origin, rows in present.items():
        if rows.all():
            return replace(table, notes=(f"All these trials are {origin}.", *table.notes))
    if present and np.logical_or.reduce(list(present.values())).all():
        raise PursuitLabError(
            f"its trials are {' and '.join(present)}, which are never mixed. "
            f"Keep one kind, as with --only origin={next(iter(present))}."
        )
    for origin in present:
        reason = f"of {origin} gaze, which is never mixed with real gaze"
        table = table.without(_are(table, origin), reason)
    return table


def _are(table: TrialTable, origin: str) -> Bools:
    return table.holds("origin", origin) | table.holds(origin, *_YES)
