"""What a stimulus is like, measured on its samples at 60 Hz, before anyone has to follow it."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.protocols.design import RATE_HZ
from pursuitlab.protocols.stimulus import Stimulus
from pursuitlab.protocols.uniformity import kolmogorov_distance
from pursuitlab.records.arrays import Floats

HISTOGRAM_BINS = 25
_SPEED_SPAN_S = 1 / 120


@dataclass(frozen=True, eq=False)
class Preview:
    """Curves, with a column for each axis, and figures, each for the worse axis.

    A figure is NaN if no axis of a recorded target is known throughout and moves.
    """

    time_s: Floats
    position_deg: Floats
    speed_deg_s: Floats
    frequency_hz: Floats
    #: The one-sided periodogram, in deg²/Hz.
    power: Floats
    histogram_edges_deg: Floats
    #: The share of the time spent in each bin.
    histogram: Floats
    #: A row for each axis: its minimum and maximum.
    range_deg: Floats
    mean_speed_deg_s: float
    peak_speed_deg_s: float
    #: A share from 0 to 1: the greater of the plain and the Hann-windowed periodogram's.
    power_above_cutoff: float | None
    kolmogorov_distance: float
    peak_ratio: float


def preview(stimulus: Stimulus) -> Preview:
    """Sample a stimulus and measure it."""
    time_s = np.arange(max(2, round(stimulus.duration_s * RATE_HZ))) / RATE_HZ
    position_deg = stimulus.position_deg(time_s)
    speed_deg_s = _speed_deg_s(stimulus, time_s)
    known_deg_s = speed_deg_s[np.isfinite(speed_deg_s)]
    range_deg = np.column_stack([np.fmin.reduce(position_deg), np.fmax.reduce(position_deg)])
    reach_deg = np.nan_to_num(np.abs(range_deg)).max() or 1.0
    edges_deg = np.linspace(-reach_deg, reach_deg, HISTOGRAM_BINS + 1)
    counts = np.column_stack([np.histogram(axis, edges_deg)[0] for axis in position_deg.T])
    moving_deg = position_deg[:, np.ptp(position_deg, axis=0) > 0]
    return Preview(
        time_s=time_s,
        position_deg=position_deg,
        speed_deg_s=speed_deg_s,
        frequency_hz=np.asarray(np.fft.rfftfreq(len(time_s), 1 / RATE_HZ), dtype=float),
        power=_periodogram(position_deg, np.ones(len(time_s))),
        histogram_edges_deg=edges_deg,
        histogram=counts / len(time_s),
        range_deg=range_deg,
        mean_speed_deg_s=float(known_deg_s.mean()) if len(known_deg_s) else float("nan"),
        peak_speed_deg_s=_worst(known_deg_s),
        power_above_cutoff=_power_above(moving_deg, stimulus.cutoff_hz),
        kolmogorov_distance=_worst(kolmogorov_distance(moving_deg.T)),
        peak_ratio=_worst((moving_deg**2).max(axis=0) / (moving_deg**2).mean(axis=0)),
    )


def _speed_deg_s(stimulus: Stimulus, time_s: Floats) -> Floats:
    before_deg = stimulus.position_deg(time_s - _SPEED_SPAN_S / 2)
    after_deg = stimulus.position_deg(time_s + _SPEED_SPAN_S / 2)
    squares = (after_deg - before_deg) ** 2
    speed_deg_s = np.sqrt(np.nansum(squares, axis=1)) / _SPEED_SPAN_S
    return np.where(np.isnan(squares).all(axis=1), np.nan, speed_deg_s)


def _periodogram(position_deg: Floats, window: Floats) -> Floats:
    tapered_deg = (position_deg - position_deg.mean(axis=0)) * window[:, None]
    power = np.abs(np.fft.rfft(tapered_deg, axis=0)) ** 2 / (RATE_HZ * (window**2).sum())
    power[1 : (len(window) + 1) // 2] *= 2
    return np.asarray(power)


def _power_above(position_deg: Floats, cutoff_hz: float | None) -> float | None:
    if cutoff_hz is None:
        return None
    count = len(position_deg)
    above = np.fft.rfftfreq(count, 1 / RATE_HZ) > cutoff_hz
    windows = np.array([np.ones(count), np.hanning(count)])
    powers = np.hstack([_periodogram(position_deg, window) for window in windows])
    return _worst(powers[above].sum(axis=0) / powers.sum(axis=0))


def _worst(figures: Floats) -> float:
    return float(figures.max()) if len(figures) else float("nan")
