"""Times for samples that carry none: spaced by their count, and placed by their arrival."""

import math
import statistics
from collections import deque

import numpy as np

from pursuitlab.drivers.device_clock import DeviceClock
from pursuitlab.records.arrays import Floats, Records
from pursuitlab.records.samples import GAZE, blank

#: A hobby board's rate may be off by this share: some that claim 256 Hz run at 250.
RATE_TOLERANCE = 0.03
#: The rate is judged by the median of these windows. One alone may be off by this much more.
WINDOW_S, WINDOWS, WINDOW_ERROR = 0.25, 17, 0.2
#: Samples that come this late are held back. If none has caught up after this long, others
#: were lost before them.
LATE_S, HOLD_S = 0.04, 0.5


class Pace:
    """Measures the rate from the promptest arrival in each window."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz
        self._errors: deque[float] = deque(maxlen=WINDOWS)
        self._start_s = self._least_s = self._last_least_s = math.inf
        self.known = False
        self.problem: str | None = None

    def watch(self, stamp_s: float, arrival_s: float) -> None:
        """Take the last sample of a batch."""
        self._least_s = min(self._least_s, arrival_s - stamp_s)
        self._start_s = min(self._start_s, arrival_s)
        elapsed_s = arrival_s - self._start_s
        if elapsed_s < WINDOW_S:
            return
        if math.isfinite(self._last_least_s):
            self._judge((self._last_least_s - self._least_s) / elapsed_s)
        self._last_least_s = self._least_s
        self._start_s, self._least_s = arrival_s, math.inf

    def _judge(self, error: float) -> None:
        self._errors.append(error)
        usual = statistics.median(self._errors)
        self.known, self.problem = True, None
        if abs(usual) > RATE_TOLERANCE + WINDOW_ERROR / len(self._errors) ** 1.5:
            self.problem = (
                f"The amplifier sends about {self._rate_hz * (1 + usual):.0f} samples a second, "
                f"not {self._rate_hz:g}. Correct rate_hz, or raise the baud rate at both ends."
            )


class Timeline:
    """Gives out rows of ``GAZE`` once their times can be trusted. Losses are holes in time."""

    def __init__(self, rate_hz: float) -> None:
        self._rate_hz = rate_hz
        self._clock = DeviceClock(RATE_TOLERANCE)
        self.pace = Pace(rate_hz)
        #: The samples that were counted, and those whose loss only the time of arrival showed.
        self._counted = self._uncounted = 0.0
        #: The lag of a prompt sample, and when the last such one came.
        self._prompt_lag_s, self._prompt_s = math.inf, -math.inf
        self._late: list[tuple[Floats, Floats, float]] = []
        self._ready: list[Records] = []

    def add(
        self, channels_uv: Floats, steps: Floats, arrival_s: float, cycle: float | None
    ) -> None:
        """Take samples, each ``steps`` after the last by a counter that may wrap at ``cycle``."""
        counts = self._counted + np.cumsum(steps)
        self._counted = float(counts[-1])
        self.pace.watch(self._counted / self._rate_hz, arrival_s)
        self._late.append((channels_uv, counts, arrival_s))
        if self._lag_s(counts, arrival_s) - self._prompt_lag_s > LATE_S:
            if arrival_s - self._late[0][2] < HOLD_S:
                return
            self._skip(cycle)
        # The allowance lets the prompt lag rise with a slow clock, but not through a silence.
        allowance_s = RATE_TOLERANCE * min(arrival_s - self._prompt_s, HOLD_S)
        self._prompt_lag_s = min(self._prompt_lag_s + allowance_s, self._lag_s(counts, arrival_s))
        self._prompt_s = arrival_s
        self._ready += [self._samples(*batch) for batch in self._late]
        self._late = []

    def take(self) -> Records:
        """Return what is ready: nothing until the rate is known, and nothing while it is wrong."""
        if not self.pace.known or not self._ready:
            return np.empty(0, GAZE)
        ready, self._ready = self._ready, []
        if self.pace.problem:
            self._clock.restart()
            return np.empty(0, GAZE)
        return ready[0] if len(ready) == 1 else np.concatenate(ready)

    def _lag_s(self, counts: Floats, arrival_s: float) -> float:
        return arrival_s - (float(counts[-1]) + self._uncounted) / self._rate_hz

    def _skip(self, cycle: float | None) -> None:
        """Open the hole that explains why the held samples are late."""
        least_s = min(self._lag_s(counts, arrival_s) for _, counts, arrival_s in self._late)
        missing = (least_s - self._prompt_lag_s) * self._rate_hz
        wrapped = round(missing / cycle) * cycle if cycle else 0.0
        if wrapped and abs(missing - wrapped) < LATE_S * self._rate_hz:
            self._uncounted += wrapped
        else:
            self._uncounted += round(missing)
            self._clock.restart()

    def _samples(self, channels_uv: Floats, counts: Floats, arrival_s: float) -> Records:
        samples = blank(GAZE, len(counts))
        stamps_s = (counts + self._uncounted) / self._rate_hz
        samples["eog_uv"], samples["device_time_s"] = channels_uv, stamps_s
        samples["time_s"] = self._clock.times_s(stamps_s, arrival_s)
        return samples
