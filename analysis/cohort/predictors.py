"""Which columns may be compared between the groups and predict them, and why the others may not."""

import re
from dataclasses import dataclass

import numpy as np
from scipy import stats

from pursuitlab.analysis.cohort.ours import (
    CIRCUMSTANCE,
    COEFFICIENT,
    DRAWING_SCORE,
    by_task,
    is_ours,
    tasks_of,
)
from pursuitlab.analysis.cohort.settings import Question
from pursuitlab.analysis.cohort.table import Categories, TrialTable
from pursuitlab.records.arrays import Floats, Ints
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.tables.header import column_name

#: A column that agrees so well with what made the groups is taken for a copy with slips in it.
NEAR_COPY = 0.95
_IDENTIFIER = re.compile(
    r"(.*_)?id|index|unnamed(_\d+)?|(row|trial|visit|session|run|repeat|repetition|subject|"
    r"participant|patient|person|record)(_?(id|no|nr|num|number|index|code))?"
)
_ALWAYS_BARRED = "a copy of what made the groups"


@dataclass(frozen=True, eq=False)
class Predictors:
    """``values`` is ``(trials, names)``, with NaN. ``left_out`` lists columns by the reason."""

    names: list[str]
    values: Floats
    left_out: dict[str, list[str]]

    def separating(self, groups: Ints) -> list[str]:
        """Return the columns in which no two groups overlap. A threshold may have made them."""
        own = [self.values[groups == group] for group in range(groups.max() + 1)]
        lows, highs = (np.sort([end(v, axis=0) for v in own], 0) for end in (np.nanmin, np.nanmax))
        return [self.names[i] for i in np.flatnonzero((lows[1:] > highs[:-1]).all(axis=0))]


def choose_predictors(
    table: TrialTable, question: Question, groups: Ints, people: Categories
) -> Predictors:
    """Screen the columns. One that is named as a predictor is spared the mere suspicions."""
    screen = _Screen(table, question, groups, people)
    kept, left_out = {}, dict[str, list[str]]()
    for name in question.predictors or table.columns:
        if name in (question.person, *question.target) and not question.predictors:
            continue
        if reason := screen.objection(name):
            left_out.setdefault(reason, []).append(name)
            continue
        for part, values in by_task(name, table.numbers(name), screen.tasks).items():
            if reason := screen.objection_to(values):
                left_out.setdefault(reason, []).append(part)
            else:
                kept[part] = values
    matrix = np.array(list(kept.values())).reshape(len(kept), table.rows).T
    return Predictors(list(kept), matrix, left_out)


class _Screen:
    def __init__(
        self, table: TrialTable, question: Question, groups: Ints, people: Categories
    ) -> None:
        self._table, self._question, self._groups, self._people = table, question, groups, people
        is_measured = question.split != "column"
        self._sources = [table.numbers(name) for name in question.target if is_measured]
        self._is_ours, self.tasks = is_ours(table), tasks_of(table, question)
        digits = [re.sub(r"\D", "", name)[:15] or "nan" for name in people.names]
        self._person_numbers = np.array(digits, float)[people.index]

    def objection(self, name: str) -> str | None:
        """Return why a column is left out, whatever its numbers are."""
        question, values = self._question, self._table.columns[name]
        if name in question.ignore:
            return "as asked"
        if name in (question.person, *question.target):
            return "the person, or what made the groups"
        if not question.predictors and (reason := self._by_name(column_name(name))):
            return reason
        if fault := self._table.faults.get(name):
            raise PursuitLabError(f"{fault.rstrip('.')}. Correct it, or ignore the column.")
        return None if isinstance(values, np.ndarray) else "text"

    def objection_to(self, values: Floats) -> str | None:
        """Return why a column with these numbers is left out."""
        reason = self._unusable(values)
        return reason if reason or self._question.predictors else self._suspect(values)

    def _by_name(self, name: str) -> str | None:
        if _IDENTIFIER.fullmatch(name):
            return "an identifier"
        if self._is_ours and COEFFICIENT.fullmatch(name):
            return "a model's detail, comparable only between fits with the same structure"
        if self._is_ours and CIRCUMSTANCE.fullmatch(name):
            return "about the recording rather than the eyes"
        if DRAWING_SCORE.fullmatch(name) and any(
            map(DRAWING_SCORE.fullmatch, self._question.target)
        ):
            return "a score of the designs that made the groups"
        return None

    def _unusable(self, values: Floats) -> str | None:
        known = ~np.isnan(values)
        if not known.any():
            return "empty"
        if np.ptp(values[known]) <= 1e-12 * np.abs(values[known]).max():
            return "constant"
        if len(np.unique(self._groups[known])) <= self._groups.max():
            return "empty in a whole group"
        if np.array_equal(values[known], self._person_numbers[known]):
            return "an identifier"
        return _ALWAYS_BARRED if self._likeness(values) > 1 - 1e-9 else None

    def _suspect(self, values: Floats) -> str | None:
        if 2 * len(np.unique(self._people.index[~np.isnan(values)])) < len(self._people.names):
            return "empty for most people"
        if self._likeness(values) >= NEAR_COPY:
            return f"nearly {_ALWAYS_BARRED}"
        return "a running number" if self._counts_off(values) else None

    def _likeness(self, values: Floats) -> float:
        """Return how far a column is the groups in another code, or ranks as their source does."""
        known = ~np.isnan(values)
        values, groups = values[known], self._groups[known]
        kinds, index = np.unique(values, return_inverse=True)
        likeness = [0.0]
        if len(kinds) <= 2 * (groups.max() + 1):
            counts = stats.contingency.crosstab(groups, index).count
            if len(set(counts.argmax(axis=1))) > 1:
                likeness.append(np.mean(counts.max(axis=1) / counts.sum(axis=1)))
        for source in (source[known] for source in self._sources):
            if np.ptp(source):
                likeness.append(abs(stats.spearmanr(values, source).statistic))
        return float(max(likeness))

    def _counts_off(self, values: Floats) -> bool:
        """Tell a column that numbers rows or people, and so the groups of a sorted table."""
        known = ~np.isnan(values)
        values, people = values[known], self._people.index[known]
        kinds = np.unique(values)
        if np.any(kinds % 1):
            return False
        is_per_person = len(np.unique(np.c_[people, values], axis=0)) == len(set(people))
        is_unique = len(kinds) == (len(set(people)) if is_per_person else len(values))
        return bool(is_unique and np.median(np.diff(kinds)) == 1)
