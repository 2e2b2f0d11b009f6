"""Rows of samples become trials whose time increases."""

import numpy as np

from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.stamps import spread_shared
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.text import Labels

MAX_TRIALS = 10_000


def refuse_first(document: Document, lines: Ints, wrong: Bools, cause: str) -> None:
    """Raise an error about the first row that is ``wrong``, if there is one."""
    if wrong.any():
        raise document.error(lines[wrong.argmax()], cause)


def split_trials(
    document: Document, trials: Labels | None, is_sample: Bools, lines: Ints
) -> dict[str | None, Ints | slice]:
    """Return each trial's rows, in order of first appearance."""
    if not is_sample.any():
        raise document.refusal("there are no samples below the header")
    if trials is None or not any(trials.values):
        return {None: slice(0, len(lines)) if is_sample.all() else np.flatnonzero(is_sample)}
    if len(trials.values) > MAX_TRIALS:
        raise document.refusal(f"more than {MAX_TRIALS:,} trials. Split the file.")
    refuse_first(document, lines, is_sample & trials.among(""), "the trial is missing")
    rows = np.flatnonzero(is_sample)
    if len(trials.values) == 1:
        return {trials.values[0]: compact(rows)}
    rows = rows[np.argsort(trials.index[rows], kind="stable")]
    groups = np.split(rows, np.flatnonzero(np.diff(trials.index[rows])) + 1)
    return {trials.values[trials.index[group[0]]]: compact(group) for group in groups}


def compact(rows: Ints) -> Ints | slice:
    """Return increasing rows as a slice if they are adjacent, which copies nothing."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows


def increasing_time_s(document: Document, time_s: Floats, lines: Ints) -> Floats:
    """Return increasing times, or name the first line whose time repeats or runs backwards."""
    unordered = time_s[1:] <= time_s[:-1]
    if unordered.any():
        if (spread_s := spread_shared(time_s)) is not time_s:
            return spread_s
        row = unordered.argmax()
        cause = (
            f"the time repeats that of line {lines[row]}. Each sample needs its own: "
            "remove the copy, or save the times with more digits."
            if time_s[row + 1] == time_s[row]
            else f"the time is earlier than on line {lines[row]}. Sort the rows or, "
            "if a new trial starts here, add a trial column or split the file."
        )
        raise document.error(lines[row + 1], cause)
    return time_s
