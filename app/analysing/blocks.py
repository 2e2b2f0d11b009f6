"""Which trials are blocks of one task that may be pooled: those of one visit, or of one file."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from pursuitlab.analysis.tasks.pooling import groups
from pursuitlab.app.readout import Summary
from pursuitlab.records.entries import TrialEntry

_Key = TypeVar("_Key")


def same_visit(entries: Iterable[TrialEntry], entry: TrialEntry) -> list[TrialEntry]:
    """Return a source's trials that share one's visit. A file's trials all do."""
    return [other for other in entries if other.visit == entry.visit]


def pooled_groups(trials: Sequence[tuple[_Key, Summary]]) -> list[list[_Key]]:
    """Sort one visit's trials, each known by a key, into the groups that are pooled."""
    keys = {id(summary): key for key, summary in trials}
    found = groups(summary for _, summary in trials)
    return [[keys[id(summary)] for summary in group] for group in found]


def pooled_with(key: _Key, trials: Sequence[tuple[_Key, Summary]]) -> list[_Key]:
    """Return the group that holds a trial, or nothing if it has no other block."""
    return next((group for group in pooled_groups(trials) if key in group and len(group) > 1), [])
