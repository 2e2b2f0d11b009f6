"""The learned detector: it finds fast events first, and then judges what lies between.

Each step has two networks. The hardy one has seen every rate, noise and task, simulated ones too,
and settles what is plain. The keen one has seen only the coder's recordings, and so follows the
coder more closely where it is not.
"""

from collections import ChainMap
from dataclasses import dataclass, fields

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
from pursuitlab.analysis.events.network import Features, Network
from pursuitlab.analysis.events.slow_features import Intervals, slow_features, wobbles
from pursuitlab.analysis.events.trace import BIN, TRACE_HZ, Series, Trace, samples_of, trace_of
from pursuitlab.analysis.events.with_target import SeenTarget, pursuit_evidence
from pursuitlab.analysis.series import covered, runs
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import Recording

#: The first step's classes. Fixation stands for all smooth movement.
FAST_CLASSES = np.array([FIXATION, SACCADE, PSO, BLINK], dtype=np.int8)
#: Rows are scored in batches that fit the processor's cache.
_BATCH = 2048
#: A loss of more steps than this may hide a saccade, so no line is fitted across it.
_BRIDGED_STEPS = 20
#: Log-odds are averaged over this many bins either way, where they are plain and where not.
_PLAIN_BINS, _DOUBTFUL_BINS = 4, 16
#: The keen network is not asked about a step that is this likely to be smooth.
_PLAINLY_SMOOTH = 0.98
#: Leaning to oscillations costs few smooth samples, and finds more of their faint ends.
_LEANINGS = np.array([[1.0], [1.1], [1.3], [1.0]])
#: The most log-odds that the keen network has, those that are plain, and the most of all.
_KEEN_ODDS, _PLAIN_ODDS, _MOST_ODDS = 1.0, 1.5, 4.0
#: The log-odds from which a bin is pursuit. Training holds more of it than recordings do.
_PURSUIT_FROM = 0.2
#: An oscillation passes through rest for up to this long.
_TURNING_S = 0.013
_SHORTEST_SACCADE_S = 0.007
_SLOW_TRACKER_HZ = 70.0


@dataclass(frozen=True, eq=False)
class LearnedModel:
    """The networks, and the lowest and highest ``conditions`` that the coder's recordings have."""

    fast: Network
    fast_keen: Network
    slow: Network
    slow_keen: Network
    familiar: Floats

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "LearnedModel":
        """Build the model from a file's arrays."""
        networks = {name: Network.from_arrays(arrays, name) for name in _NETWORKS}
        return cls(**networks, familiar=arrays["familiar"].reshape(2, 2))

    def arrays(self) -> Arrays:
        """Return what a file holds."""
        layers = [getattr(self, name).arrays(name) for name in _NETWORKS]
        return {"familiar": self.familiar} | dict(ChainMap(*layers))

    def knows(self, trace: Trace) -> bool:
        """Tell whether the keen network for fast events was taught on recordings like this one."""
        (least_hz, _), (most_hz, most_deg) = self.familiar
        rate_hz, noise_deg = conditions(trace)
        return bool(0.9 * least_hz <= rate_hz <= 1.1 * most_hz and noise_deg <= 1.5 * most_deg)


_NETWORKS = [field.name for field in fields(LearnedModel) if field.type is Network]


def conditions(trace: Trace) -> tuple[float, float]:
    """Return the rate that the trace keeps of its samples, and their noise."""
    return min(trace.samples.rate_hz, TRACE_HZ), trace.samples.noise_deg


def learned_codes(
    recording: Recording, model: LearnedModel, target: SeenTarget | None = None
) -> Codes:
    """Label two or more samples. One that was lost is a blink or ``other``, never a movement."""
    trace = trace_of(samples_of(recording))
    chances = fast_chances(trace, model.fast, model.fast_keen if model.knows(trace) else None)
    codes = _plausible(_likeliest(chances[:, trace.steps], trace), trace)
    intervals = intervals_of(trace, chances)
    if len(intervals.bins):
        scores = _pursuit_scores(trace, intervals, model, target)
        pursuing = np.interp(trace.steps, (intervals.bins + 0.5) * BIN, scores) > _PURSUIT_FROM
        codes[(codes == FIXATION) & pursuing] = PURSUIT
    codes[~trace.samples.valid & (codes != BLINK)] = OTHER
    lost = runs(~trace.samples.valid)
    lengths_s = np.diff(recording.time_s[lost - np.array([0, 1])])[:, 0]
    codes[covered(lost[(lengths_s > BLINK_S[1]) | ~trace.samples.valid.any()], len(codes))] = OTHER
    return codes


def fast_chances(trace: Trace, hardy: Network, keen: Network | None = None) -> Floats:
    """Return the probability of each of ``FAST_CLASSES`` at each step, as ``(4, steps)``."""
    features = FastFeatures(trace)
    steps = trace.steps[np.diff(trace.steps, prepend=-1) > 0]
    rows = np.vstack([_fast_rows(features.at(batch), hardy, keen) for batch in _batches(steps)])
    grid = np.arange(len(trace.lost))
    chances = [np.interp(grid, steps, row) for row in rows.T]
    return np.array([np.convolve(row, (0.25, 0.5, 0.25), "same") for row in chances])


def _fast_rows(features: Features, hardy: Network, keen: Network | None) -> Features:
    """Average the two opinions. Blinks are left to the hardy network, which has seen all losses."""
    chances = hardy.chances(features)
    if keen is not None:
        unsure = chances[:, 0] < _PLAINLY_SMOOTH
        chances[unsure, :-1] += keen.chances(features[unsure]) * (1 - chances[unsure, -1:])
        chances[unsure, :-1] /= 2
    return chances


def _batches(rows: Series) -> list[Series]:
    return np.split(rows, range(_BATCH, len(rows), _BATCH))


def intervals_of(trace: Trace, chances: Floats) -> Intervals:
    """Return the stretches that are smooth."""
    lost = runs(trace.lost)
    unseen = covered(lost[lost[:, 1] - lost[:, 0] > _BRIDGED_STEPS], len(trace.lost))
    return Intervals(trace, (chances[0] > 0.5) & ~unseen)


def _pursuit_scores(
    trace: Trace, intervals: Intervals, model: LearnedModel, target: SeenTarget | None
) -> Floats:
    """Return the log-odds of pursuit against fixation in each smooth bin."""
    batches = _batches(slow_features(intervals))
    hardy, keen = (
        np.concatenate([network.scores(batch)[:, 0] for batch in batches])
        for network in (model.slow, model.slow_keen)
    )
    both = np.clip(hardy / 2 + np.clip(keen, -_KEEN_ODDS, _KEEN_ODDS), -_PLAIN_ODDS, _PLAIN_ODDS)
    ceiling = np.where(wobbles(intervals), -1, _MOST_ODDS)
    evidence = 0.0 if target is None else pursuit_evidence(target, trace, intervals)
    plain, doubtful = (
        intervals.steadied(np.clip(scores, -_MOST_ODDS, ceiling) + evidence, reach)
        for scores, reach in ((hardy, _PLAIN_BINS), (both, _DOUBTFUL_BINS))
    )
    return np.where(np.abs(plain) > _PLAIN_ODDS, plain, doubtful)


def _likeliest(chances: Floats, trace: Trace) -> Codes:
    """Choose each sample's class.

    A slow tracker shows a saccade as one step, and the two samples around it share its chance.
    """
    codes = FAST_CLASSES[(chances * _LEANINGS).argmax(axis=0)]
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
