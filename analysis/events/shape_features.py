"""The measures and shape features of Vidal, Bulling and Gellersen (2012, ETRA, 177-180)."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pursuitlab.records.arrays import Floats, Ints

MEASURES = ("slope", "range", "mean velocity", "variance", "integral", "energy", "waveform length")
#: A feature asks whether a measure stays within its bounds for this many windows in a row.
RUNS = (3, 4, 5)
FEATURE_NAMES = tuple(
    f"{measure} of {signal}, {run} windows"
    for run in RUNS
    for signal in ("x", "y", "x and y")
    for measure in MEASURES
)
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
        """Return the graded features of each window and those before it, as ``(windows, 63)``.

        A margin is how far the run's worst window lies inside ``mean ± alpha SD``, in SD. The
        binary feature is ``margin >= 0``. A run that is incomplete or holds a loss gives NaN.
        """
        inside = self.alpha - np.abs(measures - self.mean) / self.deviation
        padded = np.vstack((np.full((max(RUNS), inside.shape[1]), np.nan), inside))
        latest = sliding_window_view(padded, max(RUNS), axis=0)[1:]
        return np.hstack([latest[..., -run:].min(axis=2) for run in RUNS])
