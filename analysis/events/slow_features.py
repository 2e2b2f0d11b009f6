"""What tells pursuit from fixation: straight lines fitted between saccades, and their agreement.

No line crosses a saccade.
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
#: Other intervals count for less with their distance in bins and in degrees, at these scales.
_NEARNESS = ((75, 1.5), (250, 2.0), (1000, 2.0))
#: So many intervals either way are asked. Each is fitted after the eye has settled from a saccade.
_NEIGHBOURS, _SETTLING_BINS = 60, 4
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
        return self.slope_deg_s(start, stop), (stop - start) / BIN_HZ

    def slope_deg_s(self, start: Ints, stop: Ints) -> Points:
        """Return the velocity of a line through each of these runs of bins."""
        count = stop - start
        total, moment = (sums[stop] - sums[start] for sums in self._sums)
        leverage = count * (count**2 - 1.0) / 12 + 1 + (self.noise_deg * BIN_HZ / _USUAL_DEG_S) ** 2
        return np.asarray((moment - total * ((start + stop - 1) / 2)) * (BIN_HZ / leverage))

    def centre_deg(self, start: Ints, stop: Ints) -> Points:
        """Return the mean position in each of these runs of bins."""
        return np.asarray((self._sums[0][stop] - self._sums[0][start]) / (stop - start))

    def typical(self, speed_deg_s: Floats, weight: Floats, reach: int) -> Floats:
        """Return a mean over the bins nearby, which a few high speeds hardly move."""
        logs = self.summed(np.log1p(speed_deg_s) * weight, reach, reach)
        return np.asarray(np.expm1(logs / self.summed(weight, reach, reach)))

    def steadied(self, values: Floats, reach: int) -> Floats:
        """Average within each interval only: pursuit often starts or ends with a saccade."""
        sums, rows = np.append(0, np.cumsum(values, dtype=float)), np.arange(len(values))
        start = rows - np.minimum(self.bins - self.start, reach)
        stop = rows + np.minimum(self.stop - self.bins, reach + 1)
        return np.asarray((sums[stop] - sums[start]) / (stop - start))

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
    columns += _context(intervals, own_deg_s, own_s**2)
    for velocity_deg_s in _advances_deg_s(intervals, _PATH_REACHES):
        columns += [3 * np.abs(velocity_deg_s), 3 * (velocity_deg_s * turn).real]
    # In slow noise the speed falls with the length of the line.
    columns += [
        intervals.typical(np.abs(intervals.around(r, r)[0]), own_s**2, 50) for r in (3, 8, 40)
    ]
    columns += _by_axis(intervals, own_deg_s, own_s**2) + _at_the_same_place(intervals)
    return compressed(np.array(columns, np.float32).T)


def wobbles(intervals: Intervals) -> Bools:
    """Return where the gaze moves briskly for seconds but gets nowhere: a tracker's slow noise."""
    weight = intervals.around(15, 15)[1] ** 2
    brief_deg_s, lasting_deg_s = (
        intervals.typical(np.abs(velocity_deg_s), weight, 75)
        for velocity_deg_s in (intervals.around(3, 3)[0], *_advances_deg_s(intervals, (25,)))
    )
    return np.asarray((brief_deg_s > 2.2 * np.maximum(lasting_deg_s, 1.4)) & (lasting_deg_s < 2.4))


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


def _by_axis(intervals: Intervals, own_deg_s: Points, weight: Floats) -> list[Floats]:
    """Describe each axis alone: lids and the pupil's size make a camera's gaze drift vertically."""
    columns = []
    for reach in (10, 40):
        velocity_deg_s, duration_s = intervals.around(reach, reach)
        across, up = np.abs(velocity_deg_s.real), np.abs(velocity_deg_s.imag)
        columns += [2 * across, 2 * up, 5 * across * duration_s]
    parts = (2 * np.abs(own_deg_s.real), 2 * np.abs(own_deg_s.imag))
    return columns + [
        3 * np.log1p(intervals.typical(part, weight, reach))
        for reach in (50, 250)
        for part in parts
    ]


def _at_the_same_place(intervals: Intervals) -> list[Floats]:
    """Describe how the eye glided when it looked here before or after, likely at the same thing."""
    start, stop = runs(intervals.smooth).T
    bins = stop - start
    velocity_deg_s = intervals.slope_deg_s(start + np.minimum(bins // 3, _SETTLING_BINS), stop)
    log_speed = np.log1p(2 * np.abs(velocity_deg_s))
    log_travel = np.log1p(5 * np.abs(velocity_deg_s) * bins / BIN_HZ)
    wanted = np.arange(len(bins))[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)
    others = np.clip(wanted, 0, len(bins) - 1)
    apart_bins, apart_deg = (
        np.abs(each[others] - each[:, None])
        for each in ((start + stop) / 2, intervals.centre_deg(start, stop))
    )
    trust = np.minimum(bins, 30)[others] ** 2.0 * (others == wanted)
    turn, columns = heading(intervals.around(25, 25)[0]), []
    for scale_bins, scale_deg in _NEARNESS:
        weight = trust * np.exp(-apart_bins / scale_bins - apart_deg / scale_deg)
        speed, mean_deg_s, travel = (
            np.repeat(np.average(each[others], axis=1, weights=weight), bins)
            for each in (log_speed, velocity_deg_s, log_travel)
        )
        columns += [np.expm1(speed), 3 * (mean_deg_s * turn).real, np.expm1(travel)]
    return columns


def _advances_deg_s(intervals: Intervals, reaches: tuple[int, ...]) -> list[Points]:
    """Return how the gaze advances by gliding and by small saccades together, at each reach."""
    gaps, jumps_deg = intervals.gaps()
    large = gaps[jumps_deg > _SMALL_SACCADE_DEG] + np.array([0, 1])
    path_deg = np.cumsum(_steps_deg(intervals) * ~covered(large, len(intervals.smooth)))
    return [
        (window_means(path_deg, 0, reach) - window_means(path_deg, reach, 0))[intervals.bins]
        * (BIN_HZ / reach)
        for reach in reaches
    ]


def _steps_deg(intervals: Intervals) -> Points:
    return np.diff(intervals.position_deg, prepend=intervals.position_deg[0])
