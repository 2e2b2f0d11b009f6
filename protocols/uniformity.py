"""How evenly a signal covers its range."""

import numpy as np

from pursuitlab.records.arrays import Floats

#: The peak-to-average power ratio of a uniform distribution.
UNIFORM_PEAK_RATIO = 3.0


def kolmogorov_distance(signals: Floats) -> Floats:
    """Return each row's distance from the uniform distribution between its own extremes."""
    ordered = np.sort(signals, axis=1)
    uniform = (ordered - ordered[:, :1]) / (ordered[:, -1:] - ordered[:, :1])
    count = signals.shape[1]
    return np.asarray(np.abs(uniform - (np.arange(count) + 0.5) / count).max(axis=1) + 0.5 / count)
