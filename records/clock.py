"""The one clock, which reads the same in every process."""

import time
from collections.abc import Callable
from typing import TypeAlias

Clock: TypeAlias = Callable[[], float]

# PsychoPy's clock can be wall time, and time.monotonic ticks at 15.6 ms on Windows.
now_s: Clock = time.perf_counter
