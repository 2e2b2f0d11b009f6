"""What tells pursuit from fixation: straight lines fitted between saccades, and their agreement.

No line crosses a saccade, and every feature is the same for movement in any direction.
"""

import numpy as np

from pursuitlab.analysis.events.fast_features import compressed
from pursuitlab.analysis.events.network import Features
from pursuitlab.analysis.events.trace import (
    BIN,
    BIN_HZ,
    Points,
    Series,
    Trace,
    heading,
    window_means,
    window_sums,
)
from pursuitlab.analysis.series import covered, runs
from pursuitlab.records.arrays import Bools, Floats, Ints

#: Windows in bins before and after, within one interval between saccades and across them.
_WITHIN = (
    (2, 2),
    (5, 5),
    (10, 10),
    (20, 20),
    (40, 40),
    (100, 100),
    (8, 0),
    (0, 8),
    (22, 0),
    (0, 22),
)
_ACROSS = ((20, 20), (50, 50), (120, 120), (250, 250), (500, 500), (60, 0), (0, 60))
_PATH_REACHES = (12, 25, 50, 100)
#: An interruption this small and this brief does not end an interval.
_BLIP_DEG, _BLIP_BINS = 0.4, 6
#: A saccade smaller than this may be catching up with the same object.
_SMALL_SACCADE_DEG = 1.5
#: Slopes of noisy bins are drawn towards zero, as if slow movement had this standard deviation.
_USUAL_DEG_S = 2.5
_BRISK_DEG_S = 2.5
#: Noise below this is hidden from the network, which would learn to know people by it.
_HARMLESS_NOISE_DEG = 0.03


class Intervals:
    """The smooth bins of a trace, and lines through them. Results have one entry for each."""

    def __init__(self, trace: Trace, smooth: Bools) -> None:
        self.position_deg = trace.position_deg.reshape(-1, BIN).mean(axis=1)
        self.smooth = smooth.reshape(-1, BIN).mean(axis=1) > 0.85
        gaps, jumps_deg = self.gaps()
        blips = (jumps_deg < _BLIP_DEG) & (gaps[:, 1] - gaps[:, 0] <= _BLIP_BINS)
        blips &= (gaps[:, 0] > 0) & (gaps[:, 1] < len(self.smooth))
        self.smooth |= covered(gaps[blips], len(self.smooth))
        self.noise_deg = trace.samples.noise_deg * (BIN_HZ / trace.samples.rate_hz) ** 0.5
        self.bins, spans = np.flatnonzero(self.smooth), runs(self.smooth)
        self.start, self.stop = np.repeat(spans, spans[:, 1] - spans[:, 0], axis=0).T
        terms = (1, np.arange(len(self.smooth)))
        self._sums = [np.append(0, np.cumsum(self.position_deg * term)) for term in terms]

    def gaps(self) -> tuple[Ints, Floats]:
        """Return the runs of bins that are not smooth, and how far the gaze moves across each."""
        gaps = runs(~self.smooth)
        rims_deg = self.position_deg.take(gaps - np.array([1, 0]), mode="clip")
        return gaps, np.abs(rims_deg[:, 1] - rims_deg[:, 0])

    def around(self, before: int, after: int) -> tuple[Points, Floats]:
        """Return the velocity and duration of a line around each bin, within its interval."""
        start = np.maximum(self.bins - before, self.start)
        stop = np.minimum(self.bins + after + 1, self.stop)
        count = stop - start
        total, moment = (sums[stop] - sums[start] for sums in self._sums)
        leverage = count * (count**2 - 1.0) / 12 + 1 + (self.noise_deg * BIN_HZ / _USUAL_DEG_S) ** 2
        return (moment - total * ((start + stop - 1) / 2)) * (BIN_HZ / leverage), count / BIN_HZ

    def summed(self, values: Series, before: int, after: int) -> Series:
        """Sum the smooth bins' values over a window that runs across saccades."""
        every = np.zeros(len(self.smooth), values.dtype)
        every[self.bins] = values
        return np.asarray(window_sums(every, before, after)[self.bins])


def slow_features(intervals: Intervals) -> Features:
    """Return one row for each smooth bin. The factors set where the compression begins."""
    own_deg_s, own_s = intervals.around(15, 15)
    turn = heading(own_deg_s)
    columns: list[Floats] = [
        np.full(len(turn), 10 * max(intervals.noise_deg - _HARMLESS_NOISE_DEG, 0))
    ]
    for window in _WITHIN:
        velocity_deg_s, duration_s = intervals.around(*window)
        speed_deg_s = np.abs(velocity_deg_s)
        columns += [2 * speed_deg_s, 5 * speed_deg_s * duration_s, 2 * (velocity_deg_s * turn).real]
    columns += _context(intervals, own_deg_s, own_s**2) + _progress(intervals, turn)
    columns += _wobble(intervals, own_s**2)
    return compressed(np.array(columns, np.float32).T)


def wobbles(intervals: Intervals) -> Bools:
    """Return where the gaze moves briskly for seconds but gets nowhere: a tracker's slow noise."""
    weight = intervals.around(15, 15)[1] ** 2
    brief_deg_s, lasting_deg_s = (
        intervals.summed(np.abs(intervals.around(reach, reach)[0]) * weight, 75, 75)
        / intervals.summed(weight, 75, 75)
        for reach in (3, 25)
    )
    return np.asarray((brief_deg_s > 3.5 * np.maximum(lasting_deg_s, 0.85)) & (lasting_deg_s < 1.5))


def _context(intervals: Intervals, own_deg_s: Points, weight: Floats) -> list[Floats]:
    """Describe how fast and how consistently the eye glides over seconds."""
    turn, speed_deg_s = heading(own_deg_s), np.abs(own_deg_s)
    terms = [
        weight * each for each in (own_deg_s, np.log1p(2 * speed_deg_s), speed_deg_s > _BRISK_DEG_S)
    ]
    jumps_deg = np.abs(_steps_deg(intervals)) * ~intervals.smooth
    columns = []
    for window in _ACROSS:
        total = intervals.summed(weight, *window)
        mean_deg_s, log_speed, brisk = (intervals.summed(term, *window) / total for term in terms)
        columns += [3 * np.abs(mean_deg_s), 3 * (mean_deg_s * turn).real, np.expm1(log_speed)]
        columns += [10 * brisk, window_means(jumps_deg, *window)[intervals.bins] * BIN_HZ]
        columns.append(5 * total / intervals.summed(np.ones(len(total)), *window))
    return columns


def _wobble(intervals: Intervals, weight: Floats) -> list[Floats]:
    """Describe the speed nearby at short and long scales. In slow noise it falls with the scale."""
    total = intervals.summed(weight, 50, 50)
    speeds_deg_s = (np.abs(intervals.around(reach, reach)[0]) for reach in (3, 8, 40))
    return [np.expm1(intervals.summed(np.log1p(s) * weight, 50, 50) / total) for s in speeds_deg_s]


def _progress(intervals: Intervals, turn: Points) -> list[Floats]:
    """Describe how the gaze advances by gliding and by small saccades together."""
    gaps, jumps_deg = intervals.gaps()
    large = gaps[jumps_deg > _SMALL_SACCADE_DEG] + np.array([0, 1])
    path_deg = np.cumsum(_steps_deg(intervals) * ~covered(large, len(intervals.smooth)))
    columns = []
    for reach in _PATH_REACHES:
        advance_deg = window_means(path_deg, 0, reach) - window_means(path_deg, reach, 0)
        velocity_deg_s = advance_deg[intervals.bins] * BIN_HZ / reach
        columns += [3 * np.abs(velocity_deg_s), 3 * (velocity_deg_s * turn).real]
    return columns


def _steps_deg(intervals: Intervals) -> Points:
    return np.diff(intervals.position_deg, prepend=intervals.position_deg[0])
