"""Each sample's place in the stream, from a counter that wraps, restarts and gets garbled."""

import math

import numpy as np

from pursuitlab.drivers.eog.link import NOTHING
from pursuitlab.records.arrays import Floats

#: A column that is no counter also goes up by one now and then. So rows are believed only while
#: more have counted than not, and that balance goes no farther from zero than this.
CREDIT = 50


class Counter:
    """Needs no word on where the counter wraps: that is the range of the values it has had."""

    def __init__(self) -> None:
        self._lowest, self._highest = math.inf, -math.inf
        self._last = math.nan
        self._unconfirmed = NOTHING
        self._credit = 0
        #: The count at which it wraps, once it has.
        self.cycle: float | None = None

    def steps(self, rows: Floats, most: float) -> tuple[Floats, Floats]:
        """Return the rows that can be trusted, and how many samples each is after the last.

        No format has a checksum, so a row counts only beside one whose number it continues.
        A step beyond ``most``, for which there was no time, is a restart and counts as one.
        """
        rows = np.concatenate([self._unconfirmed, rows[np.isfinite(rows[:, 2])]])
        rises = np.diff(rows[:, 2], prepend=self._last)
        follows = rises == 1
        trusted = follows | np.append(follows[1:], False)[: len(rows)]
        self._unconfirmed = rows[-1:][~trusted[-1:]]
        doubted = int((~trusted[:-1]).sum())
        self._credit = max(-CREDIT, min(self._credit + int(trusted.sum()) - doubted, CREDIT))
        rows = rows[trusted & (self._credit > 0)]
        rows = rows[np.diff(rows[:, 2], prepend=self._last) != 0]
        if not len(rows):
            return rows, np.empty(0)
        counts = rows[:, 2]
        self._lowest = min(self._lowest, float(counts.min()))
        self._highest = max(self._highest, float(counts.max()))
        steps = np.diff(counts, prepend=self._last)
        self._last = float(counts[-1])
        if (steps < 0).any():
            self.cycle = self._highest - self._lowest + 1
            steps %= self.cycle
        return rows, np.where(steps <= most, steps, 1.0)
