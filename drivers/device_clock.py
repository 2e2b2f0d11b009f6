"""Puts a device's stamps on our clock, when all that links the two is the time of arrival.

A sample's lag, arrival minus stamp, is the clocks' offset plus a delay that is never negative. So
the offset is the line under all lags that lies closest to them: S. B. Moon, P. Skelly and
D. Towsley, Estimation and removal of clock skew from network delay measurements (INFOCOM 1999).
The shortest delay cannot be told from the offset, and stays in the device's latency.
"""

import math
from collections import deque
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from pursuitlab.records.arrays import Floats

#: Only the least lag of each bin is kept, for two minutes.
BIN_S = 0.5
BINS = 240
#: The time in which the offset in use closes on a new estimate, to 1/e.
EASING_S = 2.0
#: Stamps that gain this much on our clock in one step come from a clock that was set.
LEAP_S = 0.5
#: If even the promptest sample is this late for this long, the device's clock stood still.
BEHIND_S = 0.03
BEHIND_FOR_S = 2.0
#: However early a batch comes, its spacing shrinks to no less than this share.
LEAST_SPACING = 1e-3


class DeviceClock:
    """Times that strictly increase, are spaced by the stamps and do not run ahead of arrival.

    ``max_drift`` bounds the device's error of rate: the default suits a crystal. Give a counter
    as its count over the nominal rate, unwrapped. Drop repeated and reordered samples first,
    since a stamp that fails to increase is taken for a restart of the device.
    """

    def __init__(self, max_drift: float = 5e-4) -> None:
        self._max_drift = max_drift
        self._time_s = -math.inf
        self.restart()

    def restart(self) -> None:
        """Forget the device's clock, as after a reconnection. The times go on increasing."""
        self._envelope = _Envelope(self._max_drift)
        self._stamp_s = -math.inf
        self._arrival_s = self._on_time_s = math.nan

    @property
    def drift(self) -> float:
        """How much faster our clock runs than the device's: 1e-4 is 100 ppm."""
        return self._envelope.slope

    def times_s(self, stamps_s: Floats, arrival_s: float, slack_s: float = 0.0) -> Floats:
        """Return our time of each finite stamp of a batch, all of which came by ``arrival_s``.

        If that is only an estimate, the times may pass it by ``slack_s`` to stay smooth.
        """
        if not len(stamps_s):
            return np.empty(0)
        steps_s = stamps_s - np.concatenate([[self._stamp_s], stamps_s[:-1]])
        longest_s = arrival_s - self._time_s + LEAP_S
        breaks = np.flatnonzero((steps_s <= 0) | (steps_s > longest_s) | np.isinf(steps_s))
        if not len(breaks):
            return self._follow(stamps_s, arrival_s, slack_s)
        parts = [part for part in np.split(stamps_s, breaks) if len(part)]
        # Each part was over before the later ones began.
        spans_s = np.array([np.ptp(part) + _usual_step_s(steps_s) for part in parts])
        ends_s = arrival_s - (spans_s.sum() - np.cumsum(spans_s))
        continues = breaks[0] > 0
        return np.concatenate(
            [
                self._continue(part, end_s) if continues and not index else self._begin(part, end_s)
                for index, (part, end_s) in enumerate(zip(parts, ends_s.tolist(), strict=True))
            ]
        )

    def _begin(self, stamps_s: Floats, arrival_s: float) -> Floats:
        self.restart()
        self._envelope.add(float(stamps_s[-1]), arrival_s - float(stamps_s[-1]))
        self._arrival_s = self._on_time_s = arrival_s
        times_s: Floats = stamps_s - stamps_s[-1] + arrival_s
        if times_s[0] <= self._time_s:
            room_s = max(arrival_s - self._time_s, len(stamps_s) * 1e-8)
            times_s = self._time_s + room_s * np.arange(1, len(stamps_s) + 1) / len(stamps_s)
        self._stamp_s, self._time_s = float(stamps_s[-1]), float(times_s[-1])
        return times_s

    def _follow(self, stamps_s: Floats, arrival_s: float, slack_s: float) -> Floats:
        stamp_s = float(stamps_s[-1])
        self._envelope.add(stamp_s, arrival_s - stamp_s)
        # A silence says nothing about the clock: what was held up may be about to catch up.
        resumed = arrival_s - self._arrival_s > BEHIND_FOR_S / 2
        if resumed or arrival_s - stamp_s - self._envelope.at(stamp_s) < BEHIND_S:
            self._on_time_s = arrival_s
        elif arrival_s - self._on_time_s > BEHIND_FOR_S:
            return self._begin(stamps_s, arrival_s)
        self._arrival_s = arrival_s
        return self._continue(stamps_s, arrival_s + slack_s)

    def _continue(self, stamps_s: Floats, latest_s: float) -> Floats:
        stamp_s = float(stamps_s[-1])
        elapsed_s = stamp_s - self._stamp_s
        coasted_s = self._time_s + elapsed_s * (1 + self.drift)
        error_s = stamp_s + self._envelope.at(stamp_s) - coasted_s
        time_s = min(coasted_s - error_s * math.expm1(-elapsed_s / EASING_S), latest_s)
        spacing = max((time_s - self._time_s) / elapsed_s, LEAST_SPACING)
        times_s = self._time_s + (stamps_s - self._stamp_s) * spacing
        self._stamp_s, self._time_s = stamp_s, float(times_s[-1])
        return times_s


class _Envelope:
    """The line under the recent lags."""

    def __init__(self, max_slope: float) -> None:
        self._max_slope = max_slope
        self._least: deque[tuple[float, float]] = deque(maxlen=BINS)
        self._bin_ends_s = -math.inf
        self._touch = (0.0, math.inf)
        self.slope = 0.0

    def at(self, stamp_s: float) -> float:
        return self._touch[1] + self.slope * (stamp_s - self._touch[0])

    def add(self, stamp_s: float, lag_s: float) -> None:
        if stamp_s >= self._bin_ends_s:
            self._fit()
            self._bin_ends_s = stamp_s + BIN_S
            self._least.append((stamp_s, lag_s))
        elif self._height((stamp_s, lag_s)) < self._height(self._least[-1]):
            self._least[-1] = (stamp_s, lag_s)
        if lag_s < self.at(stamp_s):
            self._touch = (stamp_s, lag_s)

    def _height(self, point: tuple[float, float]) -> float:
        return point[1] - self.slope * point[0]

    def _fit(self) -> None:
        if len(self._least) < 4:
            return
        # The best line is the edge of the lower hull that lies under the mean stamp.
        mean_s = sum(stamp_s for stamp_s, _ in self._least) / len(self._least)
        left, right = next(e for e in pairwise(_lower_hull(self._least)) if e[1][0] >= mean_s)
        self.slope = min(max(_slope(left, right), -self._max_slope), self._max_slope)
        self._touch = min(self._least, key=self._height)


def _lower_hull(points: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    hull: list[tuple[float, float]] = []
    for point in points:
        while len(hull) > 1 and _slope(hull[-2], hull[-1]) >= _slope(hull[-1], point):
            hull.pop()
        hull.append(point)
    return hull


def _slope(left: tuple[float, float], right: tuple[float, float]) -> float:
    return (right[1] - left[1]) / (right[0] - left[0])


def _usual_step_s(steps_s: Floats) -> float:
    ordinary_s = steps_s[(steps_s > 0) & (steps_s < LEAP_S)]
    return float(np.median(ordinary_s)) if len(ordinary_s) else 0.0
