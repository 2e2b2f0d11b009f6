"""Finds the screen's refresh period, and whether a flip waits for it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pursuitlab.records.arrays import Floats
from pursuitlab.records.clock import Clock

#: The pace where flips do not wait, as on a virtual screen.
PACED_HZ = 60.0
MAX_REFRESH_HZ = 600.0
_FLIPS = 20


@dataclass(frozen=True)
class Refresh:
    """The time between flips. If they are not ``synchronised``, the presenter paces them."""

    period_s: float
    synchronised: bool

    def next_flip_s(self, last_flip_s: float, now_s: float) -> float:
        """Return the first refresh that can still be met."""
        periods = max(math.ceil((now_s - last_flip_s) / self.period_s), 1)
        return last_flip_s + periods * self.period_s

    def is_late(self, interval_s: float) -> bool:
        """Tell whether a refresh went by between two flips."""
        return interval_s > 1.5 * self.period_s


def measure_refresh(
    flip: Callable[[], None], clock: Clock, sleep: Callable[[float], None]
) -> Refresh:
    """Time some flips.

    A flip that merely takes 4 ms looks like a 250 Hz screen. A pause before it tells them apart:
    it lengthens the interval, unless the flip was going to wait anyway.
    """

    def intervals_s(pause_s: float) -> Floats:
        times_s = []
        for _ in range(_FLIPS):
            sleep(pause_s)
            flip()
            times_s.append(clock())
        return np.diff(times_s)

    intervals_s(0.0)  # The first flips of a new window are irregular.
    period_s = float(np.median(intervals_s(0.0)))
    if period_s > 1 / MAX_REFRESH_HZ:
        paused_s = intervals_s(0.4 * period_s)
        on_time = np.abs(paused_s / period_s - 1) < 0.1
        if on_time.mean() >= 0.75:
            return Refresh(float(paused_s[on_time].mean()), synchronised=True)
    return Refresh(1 / PACED_HZ, synchronised=False)
