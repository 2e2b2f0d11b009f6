"""The frequency response and coherence as measured, with no model."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pursuitlab.analysis.models.excitation import HIGHEST_HZ, LEAST_SPREAD
from pursuitlab.analysis.models.interface import Complexes, Series
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Bools, Floats, Ints

_LONGEST_SEGMENT, _SHORTEST_SEGMENT = 512, 120
#: With fewer independent segments the coherence is near 1 whatever the gaze does.
_LEAST_SEGMENTS = 3
_LEAST_POWER_SHARE = 0.002
_COHERENT = 0.5
#: Lags in samples, close enough for a target of up to ``HIGHEST_HZ``.
_TAPS = range(-12, 49, 4)


def measured_response(trial: Series) -> dict[str, Floats]:
    """Return Welch's estimate where the target has power, or nothing if the trial is too short."""
    length = min(_LONGEST_SEGMENT, len(trial.rows) // _LEAST_SEGMENTS)
    if length < _SHORTEST_SEGMENT or trial.target[trial.rows].std() < LEAST_SPREAD:
        return {}
    span = slice(trial.rows[0], trial.rows[-1] + 1)
    eye, target = _spectra(_bridged(trial)[span], length), _spectra(trial.target[span], length)
    earlier = _spectra(trial.target[span.start - 1 : span.stop - 1], length)
    power, eye_power = (np.abs(target) ** 2).sum(axis=0), (np.abs(eye) ** 2).sum(axis=0)
    cross = (eye * target.conj()).sum(axis=0)
    # The phase gained in one sample is the frequency of what a bin really holds. A bin that
    # holds only the leakage of a distant tone is thereby recognised and dropped.
    turn = np.angle((target * earlier.conj()).sum(axis=0))
    frequency_hz = turn * GRID_HZ / (2 * np.pi)
    bins = _excited_bins(frequency_hz, GRID_HZ / length, power * (eye_power > 0))
    if not len(bins):
        return {}
    # The bridges carry no noise, so what the target leaves unexplained is scaled back up.
    explained = np.abs(cross[bins]) ** 2 / power[bins]
    seen_share = len(trial.rows) / (span.stop - span.start)
    coherence = explained / (explained + (eye_power[bins] - explained) / seen_share)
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


def _bridged(trial: Series) -> Floats:
    """Return the gaze with each gap filled by a free-form filter of the target.

    Blanking the gaps in both signals would lower the gain, because the gaze is late.
    """
    now = np.arange(len(trial.target))
    taps = np.array([np.ones(len(now)), *(trial.target.take(now - k, mode="clip") for k in _TAPS)])
    seen = taps[:, trial.rows]
    gram = seen @ seen.T
    weights = np.linalg.solve(gram + np.diag(1e-5 * gram.diagonal() + 1e-9), seen @ trial.observed)
    return np.where(np.isfinite(trial.gaze), trial.gaze, weights @ taps)


def _spectra(values: Floats, length: int) -> Complexes:
    segments, window = sliding_window_view(values, length)[:: length // 4], np.hanning(length)
    means = segments @ window / window.sum()
    return np.fft.rfft((segments - means[:, None]) * window)
