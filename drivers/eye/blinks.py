"""The simulated eye's blinks."""

import math
from dataclasses import dataclass

import numpy as np

from pursuitlab.records.arrays import Floats

DURATION_S = (0.08, 0.22)
#: The lid covers part of the pupil for this long before the signal is lost, and after.
CLOSING_S, OPENING_S = 0.03, 0.06
SHORTEST_PAUSE_S = 0.3


@dataclass(frozen=True)
class Blink:
    """The time for which the pupil is hidden. The lid disturbs the samples on either side."""

    onset_s: float
    duration_s: float


class Lids:
    """Closes both eyes at random times."""

    def __init__(self, blinks_per_min: float, random: np.random.Generator) -> None:
        self._blinks_per_min = blinks_per_min
        self._random = random
        self._next = self._blink_after(0.0)
        self._last: list[Blink] = []

    def advance(self, time_s: Floats) -> tuple[Floats, list[Blink]]:
        """Return the closure, from 0 to 1, at the next samples, and the blinks begun in them."""
        begun = []
        while self._next.onset_s - CLOSING_S <= time_s[-1]:
            begun.append(self._next)
            self._next = self._blink_after(self._next.onset_s + self._next.duration_s)
        closure = np.zeros(len(time_s))
        for blink in self._last + begun:
            end_s = blink.onset_s + blink.duration_s
            corners_s = [blink.onset_s - CLOSING_S, blink.onset_s, end_s, end_s + OPENING_S]
            span = slice(*np.searchsorted(time_s, [corners_s[0], corners_s[-1]]))
            closure[span] = np.interp(time_s[span], corners_s, [0, 1, 1, 0])
        self._last = begun[-1:] or self._last
        return closure, begun

    def _blink_after(self, time_s: float) -> Blink:
        if not self._blinks_per_min:
            return Blink(math.inf, 0.0)
        mean_wait_s = 60 / self._blinks_per_min - SHORTEST_PAUSE_S - sum(DURATION_S) / 2
        onset_s = time_s + SHORTEST_PAUSE_S + self._random.exponential(mean_wait_s)
        return Blink(onset_s, self._random.uniform(*DURATION_S))
