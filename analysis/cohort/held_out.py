"""Predicts each person's trials from other people's alone, with true and with shuffled groups."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

from pursuitlab.analysis.cohort.classifiers import fitted
from pursuitlab.analysis.cohort.people import trial_counts
from pursuitlab.analysis.cohort.selection import select
from pursuitlab.analysis.cohort.settings import Method
from pursuitlab.records.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Fold:
    """The trials held out, and the others. Both are scaled and filled in by the others' moments."""

    is_held_out: Bools
    training: Floats
    held_out: Floats


def folds_by_person(people: Ints, groups: Ints, method: Method) -> Ints:
    """Return each trial's fold. People are spread evenly by the rarest group that they are in."""
    is_in = trial_counts(people, groups) > 0
    sizes = is_in.sum(axis=0)
    strata = np.where(is_in, sizes, len(people) + 1).argmin(axis=1)
    count = int(min(method.folds, sizes.min(), np.bincount(strata).max()))
    folds = np.empty(len(strata), int)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A stratum may be smaller than any group is.
        splitter = StratifiedKFold(count, shuffle=True, random_state=method.seed)
        for number, (_, members) in enumerate(splitter.split(strata, strata)):
            folds[members] = number
    return np.asarray(folds[people])


def prepare(values: Floats, folds: Ints) -> list[Fold]:
    """Do once what does not depend on the groups."""
    prepared = []
    for is_held_out in (folds == fold for fold in np.unique(folds)):
        with np.errstate(invalid="ignore"):  # A column may be empty for everyone in training.
            scores = np.nan_to_num(StandardScaler().fit(values[~is_held_out]).transform(values))
        prepared.append(Fold(is_held_out, scores[~is_held_out], scores[is_held_out]))
    return prepared


def predict_fold(fold: Fold, groups: Ints, people: Ints, method: Method) -> tuple[Ints, list[int]]:
    """Select predictors and train without the fold. Return its predictions, and those columns."""
    known = groups[~fold.is_held_out]
    if known.min() == known.max():
        return np.full(len(fold.held_out), known[0]), []
    columns = select(fold.training, known, people[~fold.is_held_out], method)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        classifier = fitted(method, fold.training[:, columns], known)
        return classifier.predict(fold.held_out[:, columns]), columns


def shuffles(groups: Ints, people: Ints, folds: Ints, seed: int) -> Iterator[Ints]:
    """Yield groups as they might be if the measures said nothing of them.

    Whole people swap groups (Winkler et al., 2015), within their fold so that the folds stay as
    balanced as the true ones. If some are in several groups, people with equally many trials swap,
    and each person's own trials are shuffled too.
    """
    random = np.random.default_rng(seed)
    counts = trial_counts(people, groups)
    sizes, blocks = counts.sum(axis=1), np.zeros(len(counts), int)
    blocks[people] = folds
    is_pure = np.array_equal(counts.max(axis=1), sizes)
    if not is_pure:
        blocks += sizes * (folds.max() + 1)
    places = np.argsort(blocks, kind="stable")
    while True:
        donors = np.empty(len(counts), int)
        donors[places] = np.lexsort((random.random(len(counts)), blocks))
        if is_pure:
            yield counts.argmax(axis=1)[donors][people]
            continue
        shuffled = np.empty_like(groups)
        given = np.repeat(np.tile(np.arange(counts.shape[1]), len(counts)), counts[donors].ravel())
        shuffled[np.lexsort((random.random(len(people)), people))] = given
        yield shuffled
