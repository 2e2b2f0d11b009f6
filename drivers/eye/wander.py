"""Slow random signals that are functions of time, whenever and however often they are read."""

import numpy as np

from pursuitlab.records.arrays import Floats

_KNOTS = 8192
_KNOTS_PER_CYCLE = 12


class Wander:
    """Noise of unit variance in a band. It repeats after some 700 of its fastest cycles."""

    def __init__(self, random: np.random.Generator, low_hz: float, high_hz: float) -> None:
        self._knot_rate_hz = _KNOTS_PER_CYCLE * high_hz
        frequency_hz = np.fft.rfftfreq(_KNOTS, 1 / self._knot_rate_hz)
        in_band = (frequency_hz >= low_hz) & (frequency_hz <= high_hz)
        spectrum = np.zeros(len(frequency_hz), complex)
        spectrum[in_band] = np.exp(2j * np.pi * random.random(in_band.sum()))
        cycle = np.fft.irfft(spectrum)
        self._values = np.append(cycle, cycle[0]) / cycle.std()
        self._knots = np.arange(_KNOTS + 1.0)

    def at(self, time_s: Floats) -> Floats:
        """Return the signal at times from 0 on."""
        place = np.fmod(time_s * self._knot_rate_hz, _KNOTS)
        return np.asarray(np.interp(place, self._knots, self._values))
