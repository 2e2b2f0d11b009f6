"""Vidal et al.'s study on the Lund 2013 recordings, split by person, and the live indicator.

python benchmarks/events_shape.py [study] [stream] [live]
"""

import itertools
import sys

import numpy as np
from events_common import cpu_s, folds, lund, table
from models_common import random_walks, simulated

from pursuitlab.analysis.events import following_confidence
from pursuitlab.analysis.events.examples import at_rate
from pursuitlab.analysis.events.labels import BLINK, OTHER, PURSUIT, stretches
from pursuitlab.analysis.events.scoring import kappa
from pursuitlab.analysis.events.shape import shape_codes
from pursuitlab.analysis.events.shape_features import STEPS_S, Windows, binary
from pursuitlab.analysis.events.shape_training import (
    ALPHA,
    FEATURE_COUNT,
    fit_bounds,
    mrmr,
    neighbours_of,
)
from pursuitlab.app.event_training import train

ALPHAS = np.arange(1, 9) / 10
COUNTS = (1, 5, 10, 25, 40, 50, 63)


def movements(examples, rate_hz, window_s):
    """Cut at the coder's labels. Return the measures, each movement's rows, and the pursuits."""
    measures, pursuit = [], []
    for example in examples:
        example = at_rate(example, rate_hz) if rate_hz else example
        recording = example.recording
        windows = Windows(recording.rate_hz, window_s)
        for start, stop in stretches(example.codes):
            if example.codes[start] != OTHER:
                rows = windows.measures(recording.gaze_deg[start:stop])
                measures.append(np.vstack((rows, np.full(rows.shape[1], np.nan))))
                pursuit.append(example.codes[start] == PURSUIT)
    return np.vstack(measures), np.array([len(each) for each in measures]), np.array(pursuit)


def features(bounds, measures, lengths):
    """Give a movement each feature that holds anywhere within it."""
    return np.logical_or.reduceat(binary(bounds.margins(measures)), np.cumsum(lengths) - lengths)


def sweep(people, rate_hz, window_s):
    """Return both accuracies as (alphas, counts, 2), and the share that is not pursuit."""
    truths, found = [], []
    for sides in folds(people):
        (measures, lengths, pursuit), tested = (movements(e, rate_hz, window_s) for e in sides)
        truths.append(tested[2])
        votes = []
        for alpha in ALPHAS:
            bounds = fit_bounds(measures[np.repeat(pursuit, lengths)], alpha)
            known, asked = features(bounds, measures, lengths), features(bounds, *tested[:2])
            order = mrmr(known, pursuit)
            votes.append([neighbours_of(known, pursuit, order[:n]).pursuit(asked) for n in COUNTS])
        found.append(votes)
    truth = np.concatenate(truths)
    right = np.concatenate(found, axis=2) == truth
    balanced = (right[..., truth].mean(axis=2) + right[..., ~truth].mean(axis=2)) / 2
    return np.stack((right.mean(axis=2), balanced), axis=2), 1 - truth.mean()


def cells(scores):
    return [f"{100 * accuracy:.1f} / {100 * balanced:.1f}" for accuracy, balanced in scores]


def study():
    people = lund()
    alpha, count = list(ALPHAS).index(ALPHA), COUNTS.index(FEATURE_COUNT)
    for rate_hz, name in ((25, "25 Hz"), (None, "the native rate")):
        swept = {window_s: sweep(people, rate_hz, window_s) for window_s in STEPS_S}
        title = f"Accuracy / balanced accuracy (%) on pre-cut movements at {name}"
        print(f"\nNever answering pursuit scores {100 * swept[0.16][1]:.1f} / 50.0 at {name}.")
        rows = [[f"{1000 * w:.0f} ms", *cells(s[alpha])] for w, (s, _) in swept.items()]
        table(f"{title}, alpha {ALPHA}", ["Window \\ features", *map(str, COUNTS)], rows)
        rows = [[f"{1000 * w:.0f} ms", *cells(s[:, count])] for w, (s, _) in swept.items()]
        table(f"{title}, {FEATURE_COUNT} features", ["Window \\ alpha", *map(str, ALPHAS)], rows)


def stream():
    results = {None: [], 25: []}
    for training, tested in folds(lund()):
        model = train("shape", training)
        for (rate_hz, found), example in itertools.product(results.items(), tested):
            example = at_rate(example, rate_hz) if rate_hz else example
            codes, confidence = shape_codes(example.recording, model)
            marks = np.array([example.codes == PURSUIT, codes == PURSUIT, confidence > 0.5])
            found.append(marks[:, example.codes < BLINK])
    rows = []
    for rate_hz, found in results.items():
        truth, *answers = np.hstack(found)
        rows.append([rate_hz or "native", *(kappa(truth, each) for each in answers)])
    table("Pursuit kappa per sample", ["Hz", "3 nearest neighbours", "Confidence over 0.5"], rows)


def live():
    cases = {
        f"simulated, gain {gain}, {rate_hz} Hz, {noise_deg}° noise": [
            simulated(seed, pursuit_gain=gain, rate_hz=rate_hz, noise_deg=noise_deg)
            for seed in range(3)
        ]
        for (rate_hz, noise_deg), gain in itertools.product([(60, 0.3), (600, 0.05)], (0.9, 0.5, 0))
    }
    cases["a person following a random walk"] = random_walks()
    cases["people viewing pictures (in training)"] = [
        example.recording for _, example in lund() if "image" in example.recording.source
    ]
    rows = []
    for name, recordings in cases.items():
        calls = [
            (recording.time_s[:stop], recording.gaze_deg[:stop])
            for recording in recordings
            for stop in np.searchsorted(recording.time_s, np.arange(2, recording.time_s[-1], 0.5))
        ]
        time_s, answers = cpu_s(lambda calls=calls: [following_confidence(*c) for c in calls])
        answers = np.array(answers, dtype=float)
        answers = answers[np.isfinite(answers)]
        rows.append([name, np.median(answers), np.mean(answers > 0.5), 1000 * time_s / len(calls)])
    table("The live indicator", ["", "Median", "Share over 0.5", "ms a call"], rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("study", "stream", "live"):
        {"study": study, "stream": stream, "live": live}[part]()
