"""The Lund 2013 recordings, split so that each person is wholly on one side."""

import csv
from collections import Counter

import numpy as np
from models_common import DATA
from timing import cpu_s, table

from pursuitlab.analysis.events.labels import BLINK, LABELS
from pursuitlab.analysis.events.scoring import event_f1, kappa
from pursuitlab.app.event_training import read_examples

__all__ = ["DATA", "agreement", "cpu_s", "folds", "lund", "table"]

MOVEMENTS = LABELS[:BLINK]


def lund(coder="RA"):
    """Return each recording that the coder labelled, with its person."""
    with (DATA / "lund2013" / "index.csv").open() as index:
        return [
            (row["subject"], example)
            for row in csv.DictReader(index)
            for example in read_examples(DATA / "lund2013" / row["file"], f"label_{coder}")
        ]


def folds(people, count=5):
    """Yield training and test examples. The longest-recorded people are dealt out first."""
    samples = Counter()
    for person, example in people:
        samples[person] += len(example.codes)
    fold_of = {person: rank % count for rank, (person, _) in enumerate(samples.most_common())}
    for fold in range(count):
        yield tuple(
            [example for person, example in people if (fold_of[person] == fold) == tested]
            for tested in (False, True)
        )


def agreement(pairs):
    """Return "kappa / event F1" for each movement, from pairs of true and found codes.

    Kappa is over all samples together, less those that the coder called blink or other.
    """
    # The blink between recordings keeps two events from joining.
    truth, found = (np.concatenate([np.append(p[side], BLINK) for p in pairs]) for side in (0, 1))
    kept = truth < BLINK
    return [
        f"{kappa(truth[kept] == code, found[kept] == code):.3f} / "
        f"{event_f1(truth == code, found == code):.2f}"
        for code in range(len(MOVEMENTS))
    ]
