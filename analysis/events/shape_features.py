"""The measures and shape features of Vidal, Bulling and Gellersen (2012, ETRA, 177-180)."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from pursuitlab.records.arrays import Bools, Floats, Ints

MEASURES = ("slope", "range", "mean velocity", "variance", "integral", "energy", "waveform length")
#: A feature asks whether a measure stays within its bounds for this many windows in a row.
RUNS = (3, 4, 5)
#: The paper's window lengths, each with its step.
STEPS_S = {0.08: 0.05, 0.1: 0.06, 0.12: 0.07, 0.14: 0.08, 0.16: 0.09}


@dataclass(frozen=True)
class Windows:
    """Sliding windows over evenly spaced samples."""

    rate_hz: float
    window_s: float

    @property
    def size(self) -> int:
        """The samples in one window."""
        return max(round(self.window_s * self.rate_hz), 2)

    def starts(self, count: int) -> Ints:
        """Return the first sample of each whole window among ``count`` samples."""
        step = STEPS_S[self.window_s] * self.rate_hz
        starts = np.rint(np.arange(0, count, step)).astype(np.int64)
        return np.asarray(starts[starts + self.size <= count])

    def measures(self, gaze_deg: Floats) -> Floats:
        """Return Table 1's measures as ``(windows, 21)``, NaN where a window holds a loss."""
        places = self.starts(len(gaze_deg))[:, None] + np.arange(self.size)
        signals = np.vstack((gaze_deg.T, np.hypot(*gaze_deg.T)))[:, places]
        signals = signals - signals[..., :1]
        time_s = (np.arange(self.size) - (self.size - 1) / 2) / self.rate_hz
        duration_s = time_s[-1] - time_s[0]
        slope = signals @ time_s / (time_s @ time_s)
        integral = duration_s * signals[..., -1] / 2
        energy = (signals**2).sum(axis=2)
        for summed in (slope, integral, energy):  # The others combine the axes before measuring.
            summed[2] = summed[0] + summed[1]
        velocity, length = signals[..., -1] / duration_s, np.abs(np.diff(signals)).sum(axis=2)
        spread, variance = np.ptp(signals, axis=2), signals.var(axis=2, ddof=1)
        every = np.array([slope, spread, velocity, variance, integral, energy, length])
        return every.transpose(2, 1, 0).reshape(-1, 3 * len(MEASURES))


@dataclass(frozen=True, eq=False)
class Bounds:
    """Each measure's mean and standard deviation in the training pursuits."""

    mean: Floats
    deviation: Floats
    alpha: float

    def margins(self, measures: Floats) -> Floats:
        """Return the graded features of each window and those before it, as ``(windows, 63, 2)``.

        They say how far, in SD, the run's worst window lies inside the lower and the upper bound
        of ``mean ± alpha SD``. A run that is incomplete or holds a loss gives NaN.
        """
        inside = self.alpha + ((measures - self.mean) / self.deviation)[..., None] * [1, -1]
        padded = np.vstack((np.full((max(RUNS), *inside.shape[1:]), np.nan), inside))
        earlier = [padded[max(RUNS) - back : len(padded) - back] for back in range(max(RUNS))]
        return np.hstack([reduce(np.minimum, earlier[:run]) for run in RUNS])


def binary(margins: Floats) -> Bools:
    """Return the paper's features: whether each run stays within both bounds."""
    return np.asarray((margins[..., 0] >= 0) & (margins[..., 1] >= 0))
