"""Trains the shape method: bounds, then mRMR, then the neighbours and the grading."""

from collections.abc import Sequence

import numpy as np

from pursuitlab.analysis.events.examples import Example, varied
from pursuitlab.analysis.events.labels import OTHER, PURSUIT, Codes
from pursuitlab.analysis.events.shape import Neighbours, ShapeModel, elapsed, graded, measured
from pursuitlab.analysis.events.shape_features import Bounds, Windows, binary
from pursuitlab.analysis.events.trace import samples_of, window_means
from pursuitlab.analysis.events.training import Recipe, fit
from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.errors import PursuitLabError

#: The paper's rate, and its best window, alpha and number of features.
WINDOWS, ALPHA, FEATURE_COUNT = Windows(rate_hz=25.0, window_s=0.16), 0.3, 50
GRADING = Recipe(hidden=(32, 16), members=1, epochs=16, penalty=0.05)
#: The grading also sees each recording in this many varied copies.
COPIES = 8
CLEAR_DEG_S = 2.0


def train_shape(examples: Sequence[Example], seed: int = 0) -> ShapeModel:
    """Train on every run of windows, as the detector will meet them in a stream."""
    random = np.random.default_rng(seed)
    measures, codes = stream_rows(examples, WINDOWS)
    bounds = fit_bounds(measures[codes == PURSUIT], ALPHA)
    features = binary(bounds.margins(measures))[codes != OTHER]
    pursuit = codes[codes != OTHER] == PURSUIT
    neighbours = neighbours_of(features, pursuit, mrmr(features, pursuit)[:FEATURE_COUNT])
    clear = [_without_slow_pursuit(example) for example in examples]
    copies = [varied(example, random) for example in clear for _ in range(COPIES)]
    measures, codes = stream_rows([*clear, *copies], WINDOWS)
    grades = graded(bounds.margins(measures))
    kept = (codes != OTHER) & np.isfinite(grades).all(axis=1)
    rows = grades[kept], (codes[kept] == PURSUIT).astype(np.int8), np.ones(kept.sum())
    return ShapeModel(WINDOWS, bounds, neighbours, fit([rows], GRADING, random))


def _without_slow_pursuit(example: Example) -> Example:
    """Leave out pursuit that half a second cannot tell from a stare."""
    samples, pursuit = samples_of(example.recording), example.codes == PURSUIT
    steps_deg = np.diff(samples.position_deg, prepend=samples.position_deg[0]) * pursuit
    reach = round(0.2 * samples.rate_hz)
    slow = np.abs(window_means(steps_deg, reach, reach)) * samples.rate_hz < CLEAR_DEG_S
    return Example(example.recording, np.where(pursuit & slow, np.int8(OTHER), example.codes))


def stream_rows(examples: Sequence[Example], windows: Windows) -> tuple[Floats, Codes]:
    """Return all windows' measures and labels, with a row of NaN after each recording."""
    measures, codes = [], []
    for example in examples:
        elapsed_s = elapsed(example.recording.time_s)
        rows, centres_s = measured(elapsed_s, example.recording.gaze_deg, windows)
        measures += [rows, np.full((1, rows.shape[1]), np.nan)]
        labels = example.codes[np.searchsorted(elapsed_s, centres_s)]
        codes += [np.where(centres_s > 0, labels, OTHER), np.array([OTHER])]
    return np.vstack(measures), np.concatenate(codes).astype(np.int8)


def fit_bounds(pursuit_measures: Floats, alpha: float) -> Bounds:
    """Return the bounds that the measures of training pursuits give."""
    whole = pursuit_measures[np.isfinite(pursuit_measures).all(axis=1)]
    if len(whole) < 10:
        raise PursuitLabError("Training needs at least a second of samples labelled pursuit.")
    return Bounds(whole.mean(axis=0), np.maximum(whole.std(axis=0, ddof=1), 1e-9), alpha)


def mrmr(features: Bools, classes: Bools) -> Ints:
    """Order features by relevance less mean redundancy (Peng, Long and Ding 2005, equation 7)."""
    shared = mutual_information(np.column_stack((features, classes)))
    relevance, order = shared[-1, :-1], list[int]()
    for _ in range(len(relevance)):
        merit = relevance - shared[order, :-1].sum(axis=0) / max(len(order), 1)
        merit[order] = -np.inf
        order.append(int(merit.argmax()))
    return np.array(order)


def mutual_information(columns: Bools) -> Floats:
    """Return the information, in nats, that each pair of binary columns shares."""
    states = np.hstack((columns, ~columns)).astype(float)
    joint, single = states.T @ states / len(states), states.mean(axis=0)
    ratio = np.divide(joint, np.outer(single, single), out=np.ones_like(joint), where=joint > 0)
    return np.asarray((joint * np.log(ratio)).reshape(2, columns.shape[1], 2, -1).sum(axis=(0, 2)))


def neighbours_of(features: Bools, pursuit: Bools, chosen: Ints) -> Neighbours:
    """Store training instances under the chosen features."""
    patterns, which = np.unique(features[:, chosen], axis=0, return_inverse=True)
    counts = np.bincount(2 * which + pursuit, minlength=2 * len(patterns)).reshape(-1, 2)
    return Neighbours(chosen, patterns, counts)
