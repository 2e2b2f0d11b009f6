"""Agreement between two labellings of the same samples."""

import numpy as np

from pursuitlab.analysis.series import runs
from pursuitlab.records.arrays import Bools


def kappa(truth: Bools, found: Bools) -> float:
    """Return Cohen's kappa (1960) for one class against the rest, NaN if neither has any."""
    chance = truth.mean() * found.mean() + (1 - truth.mean()) * (1 - found.mean())
    return float(((truth == found).mean() - chance) / (1 - chance)) if chance < 1 else np.nan


def event_f1(truth: Bools, found: Bools) -> float:
    """Return F1 over events, where a pair matches if it shares more than half of its union.

    No event can match two others by that rule (Startsev et al. 2019, Behav Res 51:556).
    """
    true_spans, found_spans, shared = runs(truth), runs(found), runs(truth & found)
    if len(true_spans) + len(found_spans) == 0:
        return np.nan
    one, other = (
        spans[np.searchsorted(spans[:, 0], shared[:, 0], side="right") - 1]
        for spans in (true_spans, found_spans)
    )
    union = np.maximum(one[:, 1], other[:, 1]) - np.minimum(one[:, 0], other[:, 0])
    matches = np.count_nonzero(2 * (shared[:, 1] - shared[:, 0]) > union)
    return float(2 * matches / (len(true_spans) + len(found_spans)))
