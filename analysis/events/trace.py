"""Gaze from any tracker on one even grid, with positions as complex numbers ``x + iy``."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pursuitlab.analysis.artefacts import held, leaps, spikes, white_noise_deg
from pursuitlab.analysis.eyes import mean_gaze
from pursuitlab.analysis.series import bridged
from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.recording import Recording

Points: TypeAlias = NDArray[np.complex128]
Series: TypeAlias = NDArray[Any]

TRACE_HZ = 500.0
#: Slow movement is judged in bins of this many steps.
BIN = 10
BIN_HZ = TRACE_HZ / BIN
#: A longer pause between samples is cut to this, so that a wild stamp cannot swell the grid.
LONGEST_PAUSE_S = 0.7


@dataclass(frozen=True, eq=False)
class Samples:
    """The mean of the eyes at the tracker's rate, with straight lines where it is not valid."""

    time_s: Floats
    position_deg: Points
    valid: Bools
    rate_hz: float
    noise_deg: float


@dataclass(frozen=True, eq=False)
class Trace:
    """Samples at ``TRACE_HZ``, in a whole number of bins."""

    samples: Samples
    position_deg: Points
    lost: Bools
    #: The step nearest to each sample.
    steps: Ints


def samples_of(recording: Recording) -> Samples:
    """Return the gaze without its artefacts. An absent axis is zero."""
    time_s, rate_hz = recording.time_s, recording.rate_hz
    plane_deg = np.zeros((2, len(time_s)))
    axes, position_deg, _ = mean_gaze(recording) if len(time_s) > 1 else ([], plane_deg, 0.0)
    if not axes:
        return Samples(time_s, plane_deg[0] + 0j, np.zeros(len(time_s), bool), rate_hz, 0.0)
    valid = np.asarray(np.isfinite(position_deg).all(axis=0))
    noise_deg = white_noise_deg(position_deg, valid)
    position_deg = bridged(time_s, position_deg, valid & ~held(position_deg, rate_hz))
    valid &= ~spikes(position_deg, noise_deg) & ~leaps(position_deg, rate_hz)
    plane_deg[axes] = bridged(time_s, position_deg, valid)
    return Samples(time_s, plane_deg[0] + 1j * plane_deg[1], valid, rate_hz, noise_deg)


def trace_of(samples: Samples) -> Trace:
    """Interpolate two or more samples, first averaging those that come faster than the grid."""
    per_sample = TRACE_HZ / samples.rate_hz
    intervals = np.minimum(np.diff(samples.time_s), LONGEST_PAUSE_S) * TRACE_HZ
    places = np.append(0.0, np.cumsum(intervals))
    steps = np.rint(places).astype(np.int64)
    if abs(per_sample - 1) < 0.02:  # Interpolation would only blur such samples.
        places = steps = np.append(0, np.cumsum(np.maximum(np.rint(intervals), 1))).astype(np.int64)
    grid = np.arange((steps[-1] // BIN + 1) * BIN, dtype=float)
    width = max(round(1 / per_sample), 1)
    position_deg = np.interp(
        grid,
        np.convolve(np.pad(places, width - 1, "edge"), np.ones(width) / width, "valid"),
        np.convolve(np.pad(samples.position_deg, width - 1, "edge"), np.ones(width), "valid"),
    )
    seen = np.concatenate(([-1e9], places[samples.valid], [1e18]))
    after = np.searchsorted(seen, grid)
    away = np.minimum(seen[after] - grid, grid - seen[after - 1])
    return Trace(samples, position_deg / width, away > max(0.9 * per_sample, 0.9), steps)


def window_sums(values: Series, before: int, after: int) -> Series:
    """Return the sum from ``before`` places earlier to ``after`` places later, inclusive."""
    sums = np.cumsum(np.concatenate((np.zeros(before + 1), values, np.zeros(after))))
    return np.asarray(sums[before + after + 1 :] - sums[: len(values)])


def window_means(values: Series, before: int, after: int) -> Series:
    """Return the mean over as much of such a window as there is."""
    places = np.arange(len(values))
    counts = np.minimum(places, before) + np.minimum(places[::-1], after) + 1
    return np.asarray(window_sums(values, before, after) / counts)


def heading(vectors: Points) -> Points:
    """Return what turns each vector onto the positive real axis when multiplied by it."""
    return np.asarray(np.conj(vectors) / (np.abs(vectors) + 1e-9))
