"""From a table and a question to the whole answer."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from pursuitlab.analysis.cohort import differences, held_out
from pursuitlab.analysis.cohort.grouping import dendrogram, make_groups, principal_components
from pursuitlab.analysis.cohort.people import trial_counts
from pursuitlab.analysis.cohort.predictors import Predictors, choose_predictors
from pursuitlab.analysis.cohort.rows import is_simulated, usable_rows
from pursuitlab.analysis.cohort.scores import score
from pursuitlab.analysis.cohort.settings import Method, Question
from pursuitlab.analysis.cohort.table import Categories, TrialTable, listed
from pursuitlab.records.arrays import Floats, Ints
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.result import Result
from pursuitlab.records.version import VERSION

_NEGATIVE = ("control", "controls", "ctrl", "hc", "healthy", "normal", "no", "none", "low")
_Progress = Callable[[str, float], object]


@dataclass(frozen=True, eq=False)
class _Cohort:
    groups: Categories
    people: Ints
    predictors: Predictors
    method: Method
    progress: _Progress


def examine(table: TrialTable, question: Question, method: Method, progress: _Progress) -> Result:
    """Make the groups, test them and classify them, as docs/cohort.md describes.

    ``progress`` is told each stage and its fraction, and cancels the work by raising.
    """
    try:
        return _examine(table, _resolved(table, question), method, progress)
    except PursuitLabError as error:
        raise PursuitLabError(f"{table.source}: {error}") from None


def _examine(table: TrialTable, question: Question, method: Method, progress: _Progress) -> Result:
    progress("Making the groups", 0.0)
    table = usable_rows(table, question)
    people, grouping = table.categories(question.person), make_groups(table, question, method)
    groups = grouping.groups
    predictors = choose_predictors(table, question, groups.index, people)
    cohort = _Cohort(groups, people.index, predictors, method, progress)
    obstacle, positive = _obstacle(cohort), _positive(groups, question.positive)
    if obstacle and grouping.linkage is None:
        raise PursuitLabError(obstacle)
    # Clusters are worth seeing even where nothing more can be said of them.
    drawn = predictors.values
    curves: dict[str, Floats] = {"groups": groups.index.astype(float)}
    if grouping.linkage is not None:
        drawn = np.column_stack([table.numbers(heading) for heading in question.target])
        curves |= dendrogram(grouping.linkage, len(groups.names))
    curves["components"], explained = principal_components(drawn)
    tests = [] if obstacle or method.tests == "none" else _tests(cohort, curves)
    summary: dict[str, Any] = {"accuracy": None, "withheld": obstacle}
    if not obstacle and method.classifier != "none":
        summary |= _classification(cohort, positive, curves)
    summary |= _facts(table, cohort) | {"grouping": grouping.description, "tests": tests}
    summary |= {"explained_variance": explained, "question": question.model_dump()}
    return Result(_plain(summary), curves)


def _resolved(table: TrialTable, question: Question) -> Question:
    """Spell the columns as the table does."""
    names: dict[str, Any] = {
        role: tuple(dict.fromkeys(map(table.heading, getattr(question, role))))
        for role in ("target", "predictors", "ignore")
    }
    if (person := table.heading(question.person)) in names["target"]:
        raise PursuitLabError(f"{person} cannot be both the class and the person")
    return question.model_copy(update=names | {"person": person})


def _obstacle(cohort: _Cohort) -> str | None:
    sizes = np.count_nonzero(trial_counts(cohort.people, cohort.groups.index), axis=0)
    if sizes.min() < differences.FEWEST_PEOPLE:
        each = [f"{name} has {size}" for name, size in zip(cohort.groups.names, sizes, strict=True)]
        return (
            f"too few people: each class needs {differences.FEWEST_PEOPLE}, and {', '.join(each)}"
        )
    if not cohort.predictors.names:
        reasons = [f"{listed(v)} ({why})" for why, v in cohort.predictors.left_out.items()]
        return "no column is left to predict from" + f": {'; '.join(reasons)}" * bool(reasons)
    return None


def _positive(groups: Categories, named: str | None) -> int | None:
    if named is None:
        is_reversed = groups.names[1].casefold() in _NEGATIVE
        return int(not is_reversed) if len(groups.names) == 2 else None
    if not (rows := groups.among(named)).any():
        raise PursuitLabError(f"there is no class {named!r} (there are: {listed(groups.names)})")
    return int(groups.index[rows][0])


def _facts(table: TrialTable, cohort: _Cohort) -> dict[str, Any]:
    counts = trial_counts(cohort.people, cohort.groups.index)
    notes = list(table.notes)
    is_paired = differences.is_within_people(cohort.people, cohort.groups.index)
    if straddling := np.sum(np.count_nonzero(counts, axis=1) > 1):
        how = "are paired" if is_paired else "count each in the group with most of their trials"
        notes.append(f"People with trials in several groups: {straddling}. The group tests {how}.")
    if any(name not in table.columns for name in cohort.predictors.names):
        notes.append("A measure that several tasks share is taken for each task by itself.")
    if apart := cohort.predictors.separating(cohort.groups.index):
        notes.append(
            f"The groups do not overlap at all in {listed(apart)}. "
            "Ignore a column if the classes were made from it."
        )
    if missing := np.isnan(cohort.predictors.values).sum():
        notes.append(
            f"Missing values: {missing}. The group tests skip them, and the classifier takes "
            "the mean of its training trials."
        )
    return {
        "source": table.source,
        "simulated": is_simulated(table),
        "trials": table.rows,
        "people": len(counts),
        "classes": [
            {"name": name, "trials": own.sum(), "people": np.count_nonzero(own)}
            for name, own in zip(cohort.groups.names, counts.T, strict=True)
        ],
        "predictors": cohort.predictors.names,
        "left_out": cohort.predictors.left_out,
        "notes": notes,
        "method": cohort.method.model_dump(),
        "version": VERSION,
    }


def _tests(cohort: _Cohort, curves: dict[str, Floats]) -> list[dict[str, Any]]:
    names, groups = cohort.predictors.names, cohort.groups
    paired = differences.is_within_people(cohort.people, groups.index)
    measures = differences.person_samples(cohort.predictors.values, cohort.people, groups.index)
    findings = []
    for count, (name, samples) in enumerate(zip(names, measures, strict=True)):
        cohort.progress("Testing the groups", count / len(names))
        found = differences.compare(samples, groups.names, cohort.method.tests, paired=paired)
        findings.append({"measure": name} | found)
        curves |= {f"means/{group}/{name}": sample for group, sample in enumerate(samples)}
    return differences.corrected(findings, cohort.method)


def _classification(
    cohort: _Cohort, positive: int | None, curves: dict[str, Floats]
) -> dict[str, Any]:
    groups, people, method = cohort.groups.index, cohort.people, cohort.method
    numbers = held_out.folds_by_person(people, groups, method)
    folds = held_out.prepare(cohort.predictors.values, numbers)
    shuffles = islice(held_out.shuffles(groups, people, numbers, method.seed), method.permutations)
    predicted, balanced = np.empty_like(groups), np.zeros(method.permutations + 1)
    chosen = Counter[str]()
    for run, labels in enumerate(chain([groups], shuffles)):
        answers = np.empty_like(groups) if run else predicted
        for count, fold in enumerate(folds):
            cohort.progress("Classifying", (run + count / len(folds)) / len(balanced))
            answers[fold.is_held_out], columns = held_out.predict_fold(fold, labels, people, method)
            if not run:
                chosen.update(cohort.predictors.names[column] for column in columns)
        # Shuffling people changes each class's share of the trials, and plain accuracy with it.
        balanced[run] = np.mean(np.bincount(labels, answers == labels) / np.bincount(labels))
    curves["shuffled_balanced_accuracy"] = balanced[1:]
    return score(groups, predicted, people, positive, method.seed) | {
        "positive": None if positive is None else cohort.groups.names[positive],
        "largest_class_share": np.bincount(groups).max() / len(groups),
        "permutation": _baseline(balanced),
        "folds": len(folds),
        "selected": dict(chosen.most_common()),
    }


def _baseline(accuracies: Floats) -> dict[str, Any] | None:
    """Count the true groups, which come first, as one of the shuffles (Phipson and Smyth, 2010)."""
    if len(accuracies) < 2:
        return None
    return {
        "count": len(accuracies) - 1,
        "mean_balanced_accuracy": accuracies[1:].mean(),
        "balanced_accuracy_95th_percentile": np.quantile(accuracies[1:], 0.95),
        "p_value": np.mean(accuracies >= accuracies[0] - 1e-9),  # A tie may round either way.
    }


def _plain(value: Any) -> Any:
    """Return strict JSON, in which an undefined number is ``None``."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
