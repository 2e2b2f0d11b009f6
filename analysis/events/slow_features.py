"""What tells pursuit from fixation: straight lines fitted between saccades, and their agreement.

No line crosses a saccade, and every feature is the same for movement in any direction.
"""

import numpy as np

from pursuitlab.analysis.events.fast_features import compressed
from pursuitlab.analysis.events.network import Features
from pursuitlab.analysis.events.trace import (
    BIN,
    BIN_HZ,
    TRACE_HZ,
    Points,
    Trace,
    heading,
    window_means,
    window_sums,
)
from pursuitlab.analysis.series import runs
from pursuitlab.records.arrays import Bools, Floats, Ints

#: Windows in bins before and after, within one interval between saccades and across them.
_WITHIN = ((2, 2), (5, 5), (10, 10), (20, 20), (40, 40), (8, 0), (0, 8), (22, 0), (0, 22))
_ACROSS = ((20, 20), (50, 50), (120, 120), (250, 250), (60, 0), (0, 60))
#: The bins of a line on either side of its centre, beyond which it would span several movements.
_LONGEST = 100


class Intervals:
    """The smooth bins of a trace, and lines through them. Arrays have one entry for each."""

    def __init__(self, trace: Trace, smooth: Bools) -> None:
        self.position_deg = trace.position_deg.reshape(-1, BIN).mean(axis=1)
        self.smooth = smooth.reshape(-1, BIN).mean(axis=1) > 0.85
        self.bins = np.flatnonzero(self.smooth)
        self.spans = runs(self.smooth)
        self.index = np.repeat(np.arange(len(self.spans)), np.diff(self.spans)[:, 0])
        self.start, self.stop = self.spans[self.index].T
        terms = (1, np.arange(len(self.smooth)), np.conj(self.position_deg))
        self._sums = [np.append(0, np.cumsum(self.position_deg * term)) for term in terms]

    def around(self, before: int, after: int) -> tuple[Points, Floats, Floats]:
        """Fit a line around each smooth bin, within its interval."""
        start = np.maximum(self.bins - before, self.start)
        return self.lines(start, np.minimum(self.bins + after + 1, self.stop))

    def lines(self, start: Ints, stop: Ints) -> tuple[Points, Floats, Floats]:
        """Return the least-squares velocity (deg/s), the duration (s) and the scatter (deg)."""
        count = stop - start
        total, moment, power = (sums[stop] - sums[start] for sums in self._sums)
        leverage = count * (count**2 - 1.0) / 12
        # The constant draws the slope of a few noisy bins towards zero.
        slope = (moment - total * (start + stop - 1) / 2) / (leverage + 1)
        left = power.real - np.abs(total) ** 2 / count - np.abs(slope) ** 2 * (leverage + 2)
        return slope * BIN_HZ, count / BIN_HZ, np.sqrt(np.maximum(left, 0) / count)

    def spread(self, values: Points | Floats) -> Points:
        """Return values of the smooth bins among zeros for the others."""
        every = np.zeros(len(self.smooth), complex)
        every[self.bins] = values
        return every


def slow_features(trace: Trace, intervals: Intervals) -> Features:
    """Return one row for each smooth bin."""
    own_deg_s, own_s, _ = intervals.around(15, 15)
    turn = heading(own_deg_s)
    columns = [
        np.minimum(intervals.bins - intervals.start, _LONGEST) / 5,
        np.minimum(intervals.stop - intervals.bins, _LONGEST) / 5,
        np.full(len(turn), max(TRACE_HZ / trace.samples.rate_hz, 1)),
        np.full(len(turn), 20 * trace.samples.noise_deg * (BIN_HZ / trace.samples.rate_hz) ** 0.5),
    ]
    for before, after in (*_WITHIN, (_LONGEST, _LONGEST)):
        velocity_deg_s, duration_s, scatter_deg = intervals.around(before, after)
        speed_deg_s = np.abs(velocity_deg_s)
        columns += [2 * speed_deg_s, 5 * speed_deg_s * duration_s, 20 * scatter_deg]
        columns.append(2 * (velocity_deg_s * turn).real)
    columns += _neighbours(intervals, turn) + _context(intervals, own_deg_s, own_s, turn)
    return compressed(np.array(columns, np.float32).T)


def _neighbours(intervals: Intervals, turn: Points) -> list[Floats]:
    """Describe the intervals on either side, and the saccades that lead to them."""
    velocity_deg_s, duration_s, _ = intervals.lines(*intervals.spans.T)
    first_deg, last_deg = intervals.position_deg[intervals.spans - np.array([0, 1])].T
    jumps_deg = np.pad(first_deg[1:] - last_deg[:-1], 1)
    velocity_deg_s, duration_s = np.pad(velocity_deg_s, 1), np.pad(np.minimum(duration_s, 4), 1)
    columns = []
    for side in (0, 1):
        other = intervals.index + 2 * side
        for vector in (velocity_deg_s[other] * turn, jumps_deg[intervals.index + side] * turn):
            columns += [np.abs(vector), vector.real, heading(vector).real]
        columns.append(5 * duration_s[other])
    return columns


def _context(intervals: Intervals, own_deg_s: Points, own_s: Floats, turn: Points) -> list[Floats]:
    """Describe how fast and how consistently the eye glides over seconds."""
    weight = own_s**2
    weights, vectors = intervals.spread(weight).real, intervals.spread(own_deg_s * weight)
    log_speeds = intervals.spread(np.log1p(2 * np.abs(own_deg_s)) * weight).real
    jumps_deg = np.abs(np.diff(intervals.position_deg, prepend=intervals.position_deg[0]))
    jumps_deg *= ~intervals.smooth
    columns = []
    for window in _ACROSS:
        total = window_sums(weights, *window)[intervals.bins]
        mean_deg_s = window_sums(vectors, *window)[intervals.bins] / total
        columns += [
            3 * np.abs(mean_deg_s),
            3 * (mean_deg_s * turn).real,
            np.expm1(window_sums(log_speeds, *window)[intervals.bins] / total),
            window_means(jumps_deg, *window)[intervals.bins] * BIN_HZ,
            window_means(weights, *window)[intervals.bins] * 5,
        ]
    return columns
