"""Trains the learned detector's networks with scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.neural_network import MLPClassifier

from pursuitlab.analysis.events.examples import Example, retimed, varied
from pursuitlab.analysis.events.fast_features import FastFeatures
from pursuitlab.analysis.events.labels import (
    BLINK,
    FIXATION,
    LABELS,
    OTHER,
    PSO,
    PURSUIT,
    SACCADE,
    Codes,
)
from pursuitlab.analysis.events.learned import (
    LearnedModel,
    conditions,
    fast_chances,
    intervals_of,
)
from pursuitlab.analysis.events.network import Features, Network
from pursuitlab.analysis.events.slow_features import slow_features
from pursuitlab.analysis.events.trace import BIN, TRACE_HZ, Trace, samples_of, trace_of, window_sums
from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError

#: Each recording is also seen in this many varied and this many retimed copies.
COPIES, RETIMED_COPIES = 9, 3
#: Of the samples far from any fast event, which are many and easy, this share is kept.
_EASY_SHARE = 0.15
#: The share of rows taken from a varied copy, and the most rows that a network is trained on.
_COPY_SHARE, _MOST_ROWS = 0.3, 350_000


@dataclass(frozen=True)
class Recipe:
    """The size of a network, and how it is trained."""

    hidden: tuple[int, ...]
    members: int
    epochs: int
    penalty: float


FAST = Recipe(hidden=(64, 32), members=1, epochs=8, penalty=0.15)
SLOW = Recipe(hidden=(32,), members=3, epochs=4, penalty=0.7)
FAST_KEEN = Recipe(hidden=(64, 32), members=3, epochs=12, penalty=0.25)
#: Trained for longer, it learns the few people by heart.
SLOW_KEEN = Recipe(hidden=(32,), members=6, epochs=2, penalty=0.7)


Rows = tuple[Features, Codes, Floats]


@dataclass(frozen=True, eq=False)
class Lesson:
    """A trace with its labels, the share of it to learn from, and the first step's rows."""

    trace: Trace
    codes: Codes
    share: float
    fast_rows: Rows
    #: Whether it is a coder's recording, at its own rate and with about its own noise.
    faithful: bool


def train_learned(
    coded: Sequence[Example], simulated: Sequence[Example], seed: int = 0
) -> LearnedModel:
    """Train on the examples and on varied copies of them."""
    random = np.random.default_rng(seed)
    lessons = [lesson for each in coded for lesson in lessons_of(each, random, coded=True)]
    lessons += [lesson for each in simulated for lesson in lessons_of(each, random, coded=False)]
    return taught(lessons, random)


def taught(lessons: Sequence[Lesson], random: np.random.Generator) -> LearnedModel:
    """Train the networks. The second step learns from the intervals that the first finds."""
    faithful = [lesson for lesson in lessons if lesson.faithful]
    _require(faithful, (FIXATION, SACCADE, PSO, PURSUIT))
    _require(lessons, (BLINK,))
    fast = fit([lesson.fast_rows for lesson in lessons], FAST, random)
    slow = {lesson: slow_rows(lesson, fast, random) for lesson in lessons}
    seen = np.array([conditions(lesson.trace) for lesson in faithful])
    return LearnedModel(
        fast,
        fit([_without_blinks(lesson.fast_rows) for lesson in faithful], FAST_KEEN, random),
        fit(list(slow.values()), SLOW, random),
        fit([slow[lesson] for lesson in faithful], SLOW_KEEN, random),
        np.array([seen.min(axis=0), seen.max(axis=0)]),
    )


def _require(lessons: Sequence[Lesson], codes: Sequence[int]) -> None:
    known = {int(code) for lesson in lessons for code in np.unique(lesson.codes)}
    if missing := [LABELS[code] for code in codes if code not in known]:
        raise PursuitLabError(f"Training needs samples labelled {' and '.join(missing)} too.")


def _without_blinks(rows: Rows) -> Rows:
    features, codes, weights = rows
    kept = codes != BLINK
    return features[kept], codes[kept], weights[kept]


def lessons_of(example: Example, random: np.random.Generator, *, coded: bool) -> list[Lesson]:
    """Return the example as it is, and its copies."""
    return [
        _lesson(example, 1.0, coded, random),
        *(
            _lesson(retimed(example, random), _COPY_SHARE, coded, random)
            for _ in range(RETIMED_COPIES)
        ),
        *(_lesson(varied(example, random), _COPY_SHARE, False, random) for _ in range(COPIES)),
    ]


def _lesson(example: Example, share: float, faithful: bool, random: np.random.Generator) -> Lesson:
    """Draw the first step's rows, each weighted by the inverse of its chance."""
    trace = trace_of(samples_of(example.recording))
    codes = np.where(example.codes == PURSUIT, FIXATION, example.codes).astype(np.int8)
    reach = round(0.02 * trace.samples.rate_hz) + 1
    near = window_sums(codes != FIXATION, reach, reach) > 0
    chance = np.where(near, np.where(codes == BLINK, 0.5, 1.0), _EASY_SHARE)
    drawn = random.random(len(codes)) < chance * share * (TRACE_HZ / trace.samples.rate_hz) ** 0.5
    rows = np.flatnonzero(drawn & (codes != OTHER))
    features = FastFeatures(trace).at(trace.steps[rows])
    return Lesson(trace, example.codes, share, (features, codes[rows], 1 / chance[rows]), faithful)


def slow_rows(lesson: Lesson, fast: Network, random: np.random.Generator) -> Rows:
    """Draw the second step's rows."""
    trace = lesson.trace
    intervals = intervals_of(trace, fast_chances(trace, fast))
    middles = np.searchsorted(trace.steps, intervals.bins * BIN + BIN // 2)
    codes = lesson.codes.take(middles, mode="clip")
    kept = np.isin(codes, (FIXATION, PURSUIT)) & (random.random(len(codes)) < lesson.share)
    return slow_features(intervals)[kept], codes[kept], np.ones(kept.sum())


def fit(parts: Sequence[Rows], recipe: Recipe, random: np.random.Generator) -> Network:
    """Train on standardised features, and fold the standardisation into the first layer."""
    features, codes, weights = (np.concatenate(each) for each in zip(*parts, strict=True))
    kept = random.permutation(len(codes))[:_MOST_ROWS]
    features, codes, weights = features[kept], codes[kept], weights[kept] / weights.mean()
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 0.05
    rows = (features - mean) / deviation, codes, weights.astype(np.float32)
    members = [_member(rows, recipe, int(random.integers(2**31))) for _ in range(recipe.members)]
    layers = [np.array(each) for each in zip(*members, strict=True)]
    layers[0][:, :-1] /= deviation[:, None]
    layers[0][:, -1] -= mean @ layers[0][:, :-1]
    return Network(tuple(layers))


def _member(rows: Rows, recipe: Recipe, seed: int) -> list[Features]:
    """Average the weights over the later part of training (Izmailov et al. 2018)."""
    classes, random = np.unique(rows[1]), np.random.default_rng(seed)
    classifier = MLPClassifier(
        recipe.hidden,
        alpha=recipe.penalty,
        batch_size=min(512, max(len(rows[1]) // 4, 1)),
        learning_rate_init=0.004,
        shuffle=False,
        random_state=seed,
    )
    snapshots = []
    for _ in range(recipe.epochs):
        for part in np.array_split(random.permutation(len(rows[1])), 4):
            features, codes, weights = (each[part] for each in rows)
            classifier.partial_fit(features, codes, sample_weight=weights, classes=classes)
            pairs = zip(classifier.coefs_, classifier.intercepts_, strict=True)
            snapshots.append([np.vstack(pair) for pair in pairs])
    return [np.mean(each, axis=0) for each in zip(*snapshots[len(snapshots) // 2 :], strict=True)]
