"""The frequency response and coherence as measured, with no model."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pursuitlab.analysis.models.excitation import HIGHEST_HZ, LEAST_SPREAD
from pursuitlab.analysis.models.interface import SETTLING_SAMPLES, Complexes, Series
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Bools, Floats, Ints

_LONGEST_SEGMENT, _SHORTEST_SEGMENT = 512, 120
#: With fewer independent segments the coherence is near 1 whatever the gaze does.
_LEAST_SEGMENTS = 3
_LEAST_POWER_SHARE = 0.002
_COHERENT = 0.5
_GAP_TAPER_SAMPLES = 9


def measured_response(trial: Series) -> dict[str, Floats]:
    """Return Welch's estimate where the target has power, or nothing if the trial is too short."""
    length = min(_LONGEST_SEGMENT, len(trial.rows) // _LEAST_SEGMENTS)
    if length < _SHORTEST_SEGMENT or trial.target[trial.rows].std() < LEAST_SPREAD:
        return {}
    gaze = trial.gaze[SETTLING_SAMPLES:]
    weights = _segments(_fade_at_gaps(np.isfinite(gaze)), length) * np.hanning(length)
    eye = _spectra(np.nan_to_num(gaze), weights)
    target = _spectra(trial.target[SETTLING_SAMPLES:], weights)
    earlier = _spectra(trial.target[SETTLING_SAMPLES - 1 : -1], weights)
    power, eye_power = (np.abs(target) ** 2).sum(axis=0), (np.abs(eye) ** 2).sum(axis=0)
    cross = (eye * target.conj()).sum(axis=0)
    # The phase gained in one sample is the frequency of what a bin really holds. A bin that
    # holds only the leakage of a distant tone or of a gap is thereby recognised and dropped.
    turn = np.angle((target * earlier.conj()).sum(axis=0))
    frequency_hz = turn * GRID_HZ / (2 * np.pi)
    bins = _excited_bins(frequency_hz, GRID_HZ / length, power * (eye_power > 0))
    if not len(bins):
        return {}
    coherence = np.abs(cross[bins]) ** 2 / (power[bins] * eye_power[bins])
    return {
        "frequency_hz": frequency_hz[bins],
        "gain": np.abs(cross[bins]) / power[bins],
        "phase_deg": np.degrees(_unwrapped(np.angle(cross[bins]), coherence > _COHERENT)),
        "coherence": coherence,
    }


def _excited_bins(frequency_hz: Floats, width_hz: float, power: Floats) -> Ints:
    """Return the bins with power of their own, by rising frequency, and one for each tone."""
    nominal_hz = np.arange(len(power)) * width_hz
    own = (np.abs(frequency_hz - nominal_hz) < width_hz) & (frequency_hz > width_hz / 2)
    power = power * (own & (nominal_hz <= HIGHEST_HZ))
    strong = np.flatnonzero(power > _LEAST_POWER_SHARE * power.max())
    bins = strong[frequency_hz[strong].argsort()]
    return np.asarray(bins[np.diff(frequency_hz[bins], prepend=-np.inf) > width_hz / 4])


def _unwrapped(phase: Floats, trusted: Bools) -> Floats:
    """Unwrap along the trusted bins alone, so that a noisy one cannot add a turn to the rest."""
    if not trusted.any():
        return phase
    guide = np.interp(np.arange(len(phase)), np.flatnonzero(trusted), np.unwrap(phase[trusted]))
    return np.asarray(phase + 2 * np.pi * np.round((guide - phase) / (2 * np.pi)))


def _fade_at_gaps(valid: Bools) -> Floats:
    """Return weights that fall smoothly to zero at lost samples, for target and gaze alike."""
    taper = np.hanning(2 * _GAP_TAPER_SAMPLES + 1)
    nearby = np.convolve(valid, taper / taper.sum(), "same")
    return np.asarray(valid * nearby**2)


def _segments(values: Floats, length: int) -> Floats:
    return sliding_window_view(values, length)[:: length // 4]


def _spectra(values: Floats, weights: Floats) -> Complexes:
    segments = _segments(values, weights.shape[1])
    means = (segments * weights).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-12)
    return np.fft.rfft((segments - means[:, None]) * weights)
