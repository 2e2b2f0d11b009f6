"""The learned detector: one network finds fast events, and a second judges what lies between."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.cleaning import BLINK_S
from pursuitlab.analysis.events.fast_features import FastFeatures
from pursuitlab.analysis.events.labels import (
    BLINK,
    FIXATION,
    OTHER,
    PSO,
    PURSUIT,
    SACCADE,
    Codes,
    stretches,
)
from pursuitlab.analysis.events.model_file import Arrays
from pursuitlab.analysis.events.network import Network
from pursuitlab.analysis.events.slow_features import Intervals, slow_features, wobbles
from pursuitlab.analysis.events.trace import BIN, Trace, samples_of, trace_of
from pursuitlab.analysis.events.with_target import SeenTarget, pursuit_evidence
from pursuitlab.analysis.series import covered, runs
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import Recording

#: The first network's classes. Fixation stands for all smooth movement.
FAST_CLASSES = np.array([FIXATION, SACCADE, PSO, BLINK], dtype=np.int8)
#: Rows are scored in batches that fit the processor's cache.
_BATCH = 2048
#: A loss of more steps than this may hide a saccade, so no line is fitted across it.
_BRIDGED_STEPS = 20
_STEADYING_BINS = 8
#: The log-odds from which a bin is pursuit. Training holds more of it than recordings do.
_PURSUIT_FROM = 0.2
#: An oscillation passes through rest for up to this long.
_TURNING_S = 0.013
_SHORTEST_SACCADE_S = 0.007
_SLOW_TRACKER_HZ = 70.0


@dataclass(frozen=True, eq=False)
class LearnedModel:
    """The two networks."""

    fast: Network
    slow: Network

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "LearnedModel":
        """Build the model from a file's arrays."""
        return cls(Network.from_arrays(arrays, "fast"), Network.from_arrays(arrays, "slow"))

    def arrays(self) -> Arrays:
        """Return what a file holds."""
        return self.fast.arrays("fast") | self.slow.arrays("slow")


def learned_codes(
    recording: Recording, model: LearnedModel, target: SeenTarget | None = None
) -> Codes:
    """Label two or more samples. One that was lost is a blink or ``other``, never a movement."""
    trace = trace_of(samples_of(recording))
    chances = fast_chances(trace, model.fast)
    codes = _plausible(_likeliest(chances[:, trace.steps], trace), trace)
    intervals = intervals_of(trace, chances)
    if len(intervals.bins):
        scores = _pursuit_scores(trace, intervals, model.slow, target)
        pursuing = np.interp(trace.steps, (intervals.bins + 0.5) * BIN, scores) > _PURSUIT_FROM
        codes[(codes == FIXATION) & pursuing] = PURSUIT
    codes[~trace.samples.valid & (codes != BLINK)] = OTHER
    lost = runs(~trace.samples.valid)
    lengths_s = np.diff(recording.time_s[lost - np.array([0, 1])])[:, 0]
    codes[covered(lost[(lengths_s > BLINK_S[1]) | ~trace.samples.valid.any()], len(codes))] = OTHER
    return codes


def fast_chances(trace: Trace, network: Network) -> Floats:
    """Return the probability of each of ``FAST_CLASSES`` at each step, as ``(4, steps)``."""
    features = FastFeatures(trace)
    steps = trace.steps[np.diff(trace.steps, prepend=-1) > 0]
    batches = np.split(steps, range(_BATCH, len(steps), _BATCH))
    scores = np.vstack([network.scores(features.at(batch)) for batch in batches]).T.copy()
    odds = np.exp(scores - scores.max(axis=0))
    grid = np.arange(len(trace.lost))
    chances = [np.interp(grid, steps, row) for row in odds / odds.sum(axis=0)]
    return np.array([np.convolve(row, (0.25, 0.5, 0.25), "same") for row in chances])


def intervals_of(trace: Trace, chances: Floats) -> Intervals:
    """Return the stretches that are smooth."""
    lost = runs(trace.lost)
    unseen = covered(lost[lost[:, 1] - lost[:, 0] > _BRIDGED_STEPS], len(trace.lost))
    return Intervals(trace, (chances[0] > 0.5) & ~unseen)


def _pursuit_scores(
    trace: Trace, intervals: Intervals, network: Network, target: SeenTarget | None
) -> Floats:
    """Return the log-odds of pursuit against fixation in each smooth bin."""
    features = slow_features(intervals)
    batches = np.split(features, range(_BATCH, len(features), _BATCH))
    scores = np.concatenate([network.scores(batch)[:, 0] for batch in batches])
    scores = np.clip(scores, -4, np.where(wobbles(intervals), -1, 4))
    if target is not None:
        scores += pursuit_evidence(target, trace, intervals)
    # Averaged within the interval only: pursuit often starts or ends with a saccade.
    sums = np.append(0, np.cumsum(scores, dtype=float))
    rows = np.arange(len(scores))
    start = rows - np.minimum(intervals.bins - intervals.start, _STEADYING_BINS)
    stop = rows + np.minimum(intervals.stop - intervals.bins, _STEADYING_BINS + 1)
    return np.asarray((sums[stop] - sums[start]) / (stop - start))


def _likeliest(chances: Floats, trace: Trace) -> Codes:
    """Choose each sample's class.

    A slow tracker shows a saccade as one step, and the two samples around it share its chance.
    """
    codes = FAST_CLASSES[chances.argmax(axis=0)]
    if trace.samples.rate_hz < _SLOW_TRACKER_HZ:
        padded = np.pad(chances[1], 1)
        beside = np.maximum(padded[:-2], padded[2:])
        codes[(codes == FIXATION) & (chances[1] > beside) & (chances[1] + beside > 0.5)] = SACCADE
    return np.asarray(codes)


def _plausible(codes: Codes, trace: Trace) -> Codes:
    """Drop events too brief to be real, and oscillations that follow no saccade."""
    spans = stretches(codes)
    kinds, lengths = codes[spans[:, 0]], spans[:, 1] - spans[:, 0]
    lengths_s = lengths / trace.samples.rate_hz
    before = np.append(FIXATION, kinds[:-1])
    brief = (kinds == SACCADE) & (lengths_s < _SHORTEST_SACCADE_S)
    brief |= (kinds == BLINK) & (lengths_s < BLINK_S[0])
    kinds[brief] = np.where(before[brief] == PSO, PSO, FIXATION)
    kinds[(kinds == FIXATION) & (lengths_s < _TURNING_S) & (np.append(kinds[1:], 0) == PSO)] = PSO
    codes = np.repeat(kinds, lengths)
    ringing = runs(codes == PSO)
    codes[covered(ringing[np.append(FIXATION, codes)[ringing[:, 0]] != SACCADE], len(codes))] = (
        FIXATION
    )
    return codes
