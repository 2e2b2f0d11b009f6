"""A sinusoid in the target's log: its direction, its frequency, and where it is steady."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.tasks.script import LEAST_STEP_DEG, Script
from pursuitlab.records.arrays import Bools, Floats

#: The RMS misfit of a steady half-cycle, as a share of the amplitude. A triangle wave's is 0.09.
MISFIT = 0.03
#: The steady half-cycles must fill this share of the time for which the target moves.
LEAST_SHARE = 0.5
FREQUENCIES_HZ = (0.02, 3.0)


@dataclass(frozen=True, eq=False)
class Wave:
    """The target is ``amplitude_deg * sin(angle(t))`` from its middle, along one axis."""

    axis: int
    frequency_hz: float
    amplitude_deg: float
    #: A time at which it passes its middle, going right or up.
    rising_s: float
    #: The start and end of each steady half-cycle, from one extreme to the other.
    halves_s: Floats

    def angle(self, time_s: Floats) -> Floats:
        """Return the phase in radians."""
        return 2 * np.pi * self.frequency_hz * (time_s - self.rising_s)


def find_wave(script: Script) -> Wave | None:
    """Return the one horizontal or vertical sinusoid that the target follows, if there is one."""
    time_s, place_deg = script.time_s[script.known], script.place_deg[script.known]
    ranges_deg = np.ptp(place_deg.real), np.ptp(place_deg.imag)
    axis = int(np.argmax(ranges_deg))
    half_deg = ranges_deg[axis] / 2
    if half_deg < LEAST_STEP_DEG / 2 or ranges_deg[1 - axis] > 0.2 * half_deg:
        return None
    along_deg = (place_deg.real, place_deg.imag)[axis]
    along_deg = along_deg - along_deg.min() - half_deg
    crossings_s, rising = _crossings_s(time_s, along_deg, half_deg / 2)
    if len(crossings_s) < 2:
        return None
    # The median is not moved by the crossings of an eased start and stop.
    half_s = float(np.median(np.diff(crossings_s)))
    counts = np.rint((crossings_s - crossings_s[len(crossings_s) // 2]) / half_s)
    halves_s = crossings_s[:, None] + np.array([-0.5, 0.5]) * half_s
    steady = np.array([_misfit(time_s, along_deg / half_deg, span) < MISFIT for span in halves_s])
    if len(set(counts[steady])) < 2 or steady.sum() * half_s < LEAST_SHARE * script.moving_s:
        return None
    counts = counts[steady] - counts[steady][0] + (not rising[steady][0])
    half_s, rising_s = np.polyfit(counts, crossings_s[steady], 1)
    even = np.abs(rising_s + counts * half_s - crossings_s[steady]).max() < 0.02 * half_s
    if not (even and FREQUENCIES_HZ[0] <= 0.5 / half_s <= FREQUENCIES_HZ[1]):
        return None
    halves_s = rising_s + (counts[:, None] + np.array([-0.5, 0.5])) * half_s
    return Wave(axis, float(0.5 / half_s), float(half_deg), float(rising_s), halves_s)


def _crossings_s(time_s: Floats, along_deg: Floats, far_deg: float) -> tuple[Floats, Bools]:
    """Return when the path passes zero on its way from one far side to the other, and which way."""
    far = np.flatnonzero(np.abs(along_deg) > far_deg)
    swings = np.flatnonzero(np.diff(along_deg[far] > 0))
    zeros = np.flatnonzero(np.diff(along_deg > 0))
    before = zeros[np.searchsorted(zeros, far[swings])]
    share = along_deg[before] / (along_deg[before] - along_deg[before + 1])
    return time_s[before] + share * (time_s[before + 1] - time_s[before]), along_deg[before] <= 0


def _misfit(time_s: Floats, along: Floats, span_s: Floats) -> float:
    """Return how far a path of unit amplitude is from half a cosine over the span."""
    rows = slice(*np.searchsorted(time_s, span_s))
    share = (time_s[rows] - span_s[0]) / (span_s[1] - span_s[0])
    if len(share) < 5 or np.diff(share, prepend=0, append=1).max() > 0.25:
        return np.inf
    ideal = np.cos(np.pi * share) * np.sign(along[rows][0])
    return float(np.sqrt(np.mean((along[rows] - ideal) ** 2)))
