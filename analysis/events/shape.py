"""Pursuit by shape features and three nearest neighbours, on a recording or a live stream."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.events.fast_features import compressed
from pursuitlab.analysis.events.labels import OTHER, PURSUIT, Codes
from pursuitlab.analysis.events.model_file import Arrays, load_model
from pursuitlab.analysis.events.network import Features, Network
from pursuitlab.analysis.events.shape_features import RUNS, STEPS_S, Bounds, Windows, binary
from pursuitlab.analysis.events.trace import LONGEST_PAUSE_S
from pursuitlab.analysis.series import interpolated
from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.recording import Recording

NEIGHBOURS = 3
#: The live indicator looks this far back, and averages over the windows that end in that time.
LIVE_S = 1.8
#: Samples are interpolated across a loss up to this long.
_BRIDGE_S = 0.075
_BATCH = 512


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The training instances: each pattern once, with how often it was and was not pursuit."""

    #: The features that mRMR chose, best first.
    chosen: Ints
    patterns: Bools
    counts: Ints

    def pursuit(self, features: Bools) -> Bools:
        """Let the three nearest vote, with all that are as near as the third."""
        asked, back = np.unique(features[:, self.chosen], axis=0, return_inverse=True)
        batches = np.split(asked, range(_BATCH, len(asked), _BATCH))
        return np.concatenate([self._vote(batch) for batch in batches])[back]

    def _vote(self, asked: Bools) -> Bools:
        one, other = (np.where(each, 1, -1).astype(np.float32) for each in (asked, self.patterns))
        distance = -(one @ other.T)
        each_once = np.repeat(distance, np.minimum(self.counts.sum(axis=1), NEIGHBOURS), axis=1)
        third = np.partition(each_once, NEIGHBOURS - 1, axis=1)[:, NEIGHBOURS - 1, None]
        return np.asarray((distance <= third) @ (self.counts @ np.array([-1.0, 1.0])) > 0)


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """The published classifier, and a network that turns the graded features into a confidence."""

    windows: Windows
    bounds: Bounds
    neighbours: Neighbours
    grading: Network

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "ShapeModel":
        """Build the model from a file's arrays."""
        rate_hz, window_s, alpha = arrays["choices"].tolist()
        return cls(
            Windows(rate_hz, window_s),
            Bounds(arrays["mean"], arrays["deviation"], alpha),
            Neighbours(arrays["chosen"], arrays["patterns"], arrays["counts"]),
            Network.from_arrays(arrays, "grading"),
        )

    def arrays(self) -> Arrays:
        """Return what a file holds."""
        choices = np.array([self.windows.rate_hz, self.windows.window_s, self.bounds.alpha])
        bounds = {"mean": self.bounds.mean, "deviation": self.bounds.deviation}
        return (
            {"choices": choices} | bounds | vars(self.neighbours) | self.grading.arrays("grading")
        )

    def confidence(self, margins: Floats) -> Floats:
        """Return the probability of clear pursuit for each row, NaN where a margin is missing."""
        scores = self.grading.scores(graded(margins))[:, 0]
        return np.asarray(0.5 + 0.5 * np.tanh(scores / 2), dtype=float)


def graded(margins: Floats) -> Features:
    """Return margins on the scale that the grading network takes."""
    return compressed(3 * margins.reshape(-1, 2 * margins.shape[1]).astype(np.float32))


def shape_codes(recording: Recording, model: ShapeModel) -> tuple[Codes, Floats]:
    """Return ``pursuit`` or ``other`` for each sample, and the confidence of pursuit."""
    elapsed_s = elapsed(recording.time_s)
    measures, centres_s = measured(elapsed_s, recording.gaze_deg, model.windows)
    if len(measures) == 0:
        return np.full(len(elapsed_s), OTHER, dtype=np.int8), np.full(len(elapsed_s), np.nan)
    margins = model.bounds.margins(measures)
    nearest = np.rint(np.interp(elapsed_s, centres_s, np.arange(len(centres_s)))).astype(int)
    nearest = np.maximum(nearest, min(max(RUNS), len(measures)) - 1)
    seen = np.isfinite(recording.gaze_deg).any(axis=1)
    confidence = np.where(seen, model.confidence(margins)[nearest], np.nan)
    pursuit = model.neighbours.pursuit(binary(margins))[nearest] & np.isfinite(confidence)
    return np.where(pursuit, PURSUIT, OTHER).astype(np.int8), confidence


def following_confidence(time_s: Floats, gaze_deg: Floats) -> float | None:
    """Return how sure it is, from 0 to 1, that the eye has just been pursuing something.

    Pass the stream's latest ``(n,)`` times and ``(n, 2)`` angles, with NaN where lost. Only the
    last ``LIVE_S`` count. The answer is None while too little of that time was seen.
    """
    if len(time_s) < 2:
        return None
    model = load_model(None, "shape", ShapeModel.from_arrays)
    recent = time_s >= time_s[-1] - LIVE_S
    measures, _ = measured(elapsed(time_s[recent]), gaze_deg[recent], model.windows)
    confidences = model.confidence(model.bounds.margins(measures))
    confidences = confidences[np.isfinite(confidences)]
    return float(confidences.mean()) if len(confidences) >= 3 else None


def elapsed(time_s: Floats) -> Floats:
    """Return the time since the first sample, with long pauses cut short."""
    return np.append(0.0, np.cumsum(np.clip(np.diff(time_s), 0, LONGEST_PAUSE_S)))


def measured(elapsed_s: Floats, gaze_deg: Floats, windows: Windows) -> tuple[Floats, Floats]:
    """Return each window's measures, and the middle of the run of windows that ends with it."""
    even_deg = evenly(elapsed_s, gaze_deg, windows.rate_hz)
    middles_s = (windows.starts(len(even_deg)) + (windows.size - 1) / 2) / windows.rate_hz
    return windows.measures(even_deg), middles_s - STEPS_S[windows.window_s] * (RUNS[1] - 1) / 2


def evenly(elapsed_s: Floats, gaze_deg: Floats, rate_hz: float) -> Floats:
    """Average the gaze in even steps, since most measures depend on the rate.

    An absent axis is zero, and a loss too long to bridge is NaN.
    """
    finite = np.isfinite(gaze_deg)
    recorded = finite.any(axis=0)
    seen = finite[:, recorded].all(axis=1) & recorded.any()
    places = np.rint(elapsed_s * rate_hz).astype(np.int64)
    grid_s = np.arange(places[-1] + 1) / rate_hz
    counts = np.bincount(places[seen])
    if not counts.any():
        return np.full((len(grid_s), 2), np.nan)
    time_s, *axes_deg = (
        np.bincount(places[seen], each[seen])[counts > 0] / counts[counts > 0]
        for each in (elapsed_s, *np.nan_to_num(gaze_deg).T)
    )
    even_deg = interpolated(grid_s, time_s, np.array(axes_deg)).T
    known_s = np.concatenate(([-np.inf], time_s, [np.inf]))
    after = np.searchsorted(known_s, grid_s)
    away_s = np.minimum(known_s[after] - grid_s, grid_s - known_s[after - 1])
    even_deg[away_s > _BRIDGE_S * 0.6] = np.nan
    return even_deg
