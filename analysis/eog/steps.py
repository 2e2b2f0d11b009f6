"""How a signal changes between fixations, which is all that a drifting signal can tell."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pursuitlab.analysis.series import SD_PER_MAD, runs
from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.recording import Target

#: The eye has landed and corrected itself this long after a step. The later time spares an eye
#: that needs several saccades, and is taken as far as it leaves this much of the fixation.
SETTLED_S, WANTED_S = (0.7, 0.9), 0.6
#: The eye stays for this long after the next step.
REACTION_S = 0.08
#: A fixation is cut into pieces of about this length, of which this share must have been seen.
PIECE_S, LEAST_PIECE_S, LEAST_SEEN = 0.4, 0.15, 0.4
#: Over a longer time, drift hides the step.
LONGEST_PAUSE_S = 6.0
#: The drift's speed is a polynomial, with one more term for each such time.
DRIFT_TERM_S, MOST_DRIFT_TERMS = 30.0, 20
#: Tukey's limit in standard deviations, and the least deviation that an eye is granted.
OUTLIER_SD, LEAST_SCATTER_DEG = 4.685, 0.15
ROUNDS = 8


@dataclass(frozen=True, eq=False)
class Fixations:
    """Each point's ``(k, 2)`` time on the screen, and its ``(k, 2)`` position."""

    spans_s: Floats
    points_deg: Floats


def fixations_of(target: Target) -> Fixations:
    """Return the points that stood still for long enough to be looked at."""
    still = runs((target.position_deg[1:] == target.position_deg[:-1]).all(axis=1))
    # A point is on the screen until the flip after its last one.
    spans_s = target.time_s[np.minimum(still + np.array([0, 1]), len(target.time_s) - 1)]
    long = spans_s[:, 1] - spans_s[:, 0] + REACTION_S >= SETTLED_S[0] + LEAST_PIECE_S
    return Fixations(spans_s[long], target.position_deg[still[long, 0]])


class Pieces:
    """Short stretches in which the eye rests on a known point, and the changes between them."""

    def __init__(self, fixations: Fixations, time_s: Floats, seen: Bools) -> None:
        period_s = float(np.median(np.diff(time_s)))
        self.rows: list[Ints] = []
        owners = []
        for owner, (shown_s, gone_s) in enumerate(fixations.spans_s):
            start_s = shown_s + np.clip(gone_s - shown_s - WANTED_S, *SETTLED_S)
            end_s = gone_s + REACTION_S
            count = max(1, round((end_s - start_s) / PIECE_S))
            edges = np.searchsorted(time_s, np.linspace(start_s, end_s, count + 1))
            for first, last in pairwise(edges):
                rows = first + np.flatnonzero(seen[first:last])
                if len(rows) >= max(3, LEAST_SEEN * (end_s - start_s) / count / period_s):
                    self.rows.append(rows)
                    owners.append(owner)
        self.owners = np.array(owners, dtype=int)
        self.time_s = self.levels(time_s)
        self._linked = np.diff(self.time_s) < LONGEST_PAUSE_S
        self.middles_s = ((self.time_s[1:] + self.time_s[:-1]) / 2)[self._linked]
        self.lapses_s = self.changes(time_s)
        self.steps_deg = np.diff(fixations.points_deg[self.owners], axis=0)[self._linked]
        self.stepped: Bools = np.asarray(self.steps_deg.any(axis=1))

    def levels(self, values: Floats) -> Floats:
        """Return the mean of a series in each piece."""
        return np.array([values[rows].mean() for rows in self.rows])

    def changes(self, values: Floats) -> Floats:
        """Return how much a series changes from each piece to the next."""
        return np.asarray(np.diff(self.levels(values))[self._linked])

    def noise(self, values: Floats) -> float:
        """Return the usual standard deviation of a series about a straight line in a piece."""
        lines = (np.polynomial.Polynomial.fit(rows, values[rows], 1)(rows) for rows in self.rows)
        rests = (values[rows] - line for rows, line in zip(self.rows, lines, strict=True))
        return float(np.median([rest.std(ddof=2) for rest in rests]))

    def drift_terms(self, least: int) -> Floats:
        """Return the changes that each term of a slowly varying drift would make."""
        span_s = float(np.ptp(self.time_s))
        terms = min(least + int(span_s / DRIFT_TERM_S), MOST_DRIFT_TERMS)
        share = 2 * (self.middles_s - self.time_s[0]) / span_s - 1
        return np.asarray(np.polynomial.legendre.legvander(share, terms - 1).T * self.lapses_s).T


@dataclass(frozen=True, eq=False)
class StepFit:
    """A series' changes as a response to the target's steps, plus drift. Units are the series'."""

    per_deg: Floats
    per_deg_error: Floats
    #: The drift's speed during each change, each change's weight, and which were outliers.
    drift_per_s: Floats
    weights: Floats
    ignored: Bools


def fit_steps(pieces: Pieces, changes: Floats, steps_deg: Floats, drift: Floats) -> StepFit:
    """Fit by least deviations and then with the biweight of Beaton and Tukey (1974).

    A step that the person missed is thus ignored. Steps scatter more than the pieces of one
    fixation, so each kind is weighted by its own scatter.
    """
    design, axes = np.hstack([steps_deg, drift]), steps_deg.shape[1]
    weights: Floats = np.ones(len(changes))
    kept = weights
    for round_ in range(2 * ROUNDS):
        solver = np.linalg.pinv(design * weights[:, None], rcond=1e-8) * weights
        fitted = solver @ changes
        residuals = changes - design @ fitted
        least = LEAST_SCATTER_DEG * float(np.linalg.norm(fitted[:axes])) + 1e-9
        scatter = _scatter(residuals, pieces.stepped, least, axes)
        if round_ < ROUNDS:
            weights = 1 / np.sqrt(np.maximum(np.abs(residuals), least) * least)
        else:
            kept = np.maximum(1 - (residuals / (OUTLIER_SD * scatter)) ** 2, 0)
            weights = kept / scatter
    errors = np.sqrt(solver**2 @ scatter**2)
    speeds = drift @ fitted[axes:] / pieces.lapses_s
    return StepFit(fitted[:axes], errors[:axes], speeds, weights, kept == 0)


def _scatter(residuals: Floats, stepped: Bools, least: float, fitted_terms: int) -> Floats:
    scatter = np.full(len(residuals), least)
    for kind in (stepped, ~stepped):
        if count := int(kind.sum()):
            # Few residuals are smaller than the errors were, since the fit has used them up.
            inflation = count / max(count - fitted_terms, 1)
            scatter[kind] = max(least, inflation * SD_PER_MAD * np.median(np.abs(residuals[kind])))
    # A step is never surer than the fixations on either side of it.
    return np.asarray(np.maximum(scatter, scatter[~stepped].max(initial=0.0)))
