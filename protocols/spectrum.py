"""Paths with a flat spectrum and a bounded peak-to-average power ratio.

D. Jansson, licentiate thesis (Uppsala University, 2014), Paper II, section 3 and Algorithm 1.
docs/stimuli.md lists the departures from it.
"""

from dataclasses import dataclass
from functools import cached_property
from math import isqrt
from random import Random
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pursuitlab.protocols.uniformity import UNIFORM_PEAK_RATIO, kolmogorov_distance
from pursuitlab.records.arrays import Floats

Complexes: TypeAlias = NDArray[np.complex128]

# Changing any of these changes every stimulus, and so voids every norm.
ITERATIONS = 100
STARTS_PER_ROUND = 6
MAX_ROUNDS = 5
GOOD_DISTANCE = 0.09
GOOD_CORRELATION = 0.2

_POINTS_PER_CYCLE = 8
_POINTS_PER_CYCLE_FOR_PEAKS = 128
_BLOCK_SAMPLES = 512


@dataclass(frozen=True, eq=False)
class Harmonics:
    """The path ``Re sum(c[k] exp(2 pi i (k + 1) t / period))``, with ``c`` of shape ``(k, 2)``."""

    coefficients_deg: Complexes
    period_s: float
    #: How far each axis gets from the centre.
    reach_deg: float

    def __call__(self, time_s: Floats) -> Floats:
        """Return the ``(n, 2)`` positions."""
        position_deg = np.empty((len(time_s), 2))
        for start in range(0, len(time_s), _BLOCK_SAMPLES):
            block = slice(start, start + _BLOCK_SAMPLES)
            position_deg[block] = self._sum(np.exp(2j * np.pi / self.period_s * time_s[block]))
        return position_deg

    def _sum(self, turn: Complexes) -> Floats:
        # Powers of ``turn`` up to the square root of the count serve every group of harmonics,
        # which leaves the bulk of the work to one matrix product.
        side = len(self._groups)
        small = turn[:, None].repeat(side, axis=1).cumprod(axis=1)
        large = small[:, -1:].repeat(side, axis=1).cumprod(axis=1) / small[:, -1:]
        group_sums = (small @ self._groups).reshape(len(turn), side, 2)
        return np.asarray((large[:, None] @ group_sums)[:, 0].real)

    @cached_property
    def _groups(self) -> Complexes:
        """The coefficients with a row for each place in a group, and two columns for each group."""
        count = len(self.coefficients_deg)
        side = isqrt(count - 1) + 1
        padded = np.pad(self.coefficients_deg, ((0, side**2 - count), (0, 0)))
        return padded.reshape(side, side, 2).transpose(1, 0, 2).reshape(side, 2 * side)


def flat_spectrum_path(
    duration_s: float,
    cutoff_hz: float,
    max_peak_ratio: float,
    seed: int,
    reach_deg: float,
    max_speed_deg_s: float,
) -> Harmonics:
    """Return the largest path of a seed's shape that keeps within a reach and a speed."""
    count = harmonic_count(duration_s, cutoff_hz)
    axes = _two_axes(count, max_peak_ratio, Random(seed))
    axes /= np.array([[_peak(axis[None])] for axis in axes])
    rates_rad_s = 2 * np.pi * np.arange(1, count + 1) / duration_s
    unit_speed_deg_s = _peak(np.asarray(1j * rates_rad_s * axes, dtype=complex))
    scale_deg = min(reach_deg, max_speed_deg_s / unit_speed_deg_s)
    return Harmonics(np.ascontiguousarray(scale_deg * axes.T), duration_s, scale_deg)


def harmonic_count(duration_s: float, cutoff_hz: float) -> int:
    """Return the number of harmonics, one short of the cut-off: a Hann window spreads by one."""
    return int(duration_s * cutoff_hz + 1e-9) - 1


def nearest_vector(signals: Floats, max_peak_ratio: float) -> Floats:
    """Return the nearest rows with a mean square of 1 and no square above the bound.

    Paper II, (11) and (12), solved as in Tropp, Dhillon, Heath and Strohmer, IEEE Trans. Inf.
    Theory 51 (2005): clip the fewest peaks that let the others, scaled up, stay within the bound.
    """
    length = signals.shape[1]
    squares = np.sort(signals**2, axis=1)
    # Column j supposes that all but the j + 1 smallest entries are clipped.
    spare_energy = length - max_peak_ratio * np.arange(length - 1, -1, -1)
    free_energy = squares.cumsum(axis=1)
    fits = spare_energy * squares <= max_peak_ratio * free_energy
    last = length - 1 - fits[:, ::-1].argmax(axis=1)
    gain = np.sqrt(spare_energy[last] / free_energy[np.arange(len(signals)), last])
    limit = np.sqrt(max_peak_ratio)
    return np.asarray(np.clip(signals * gain[:, None], -limit, limit))


def _two_axes(count: int, max_peak_ratio: float, random: Random) -> Complexes:
    """Return two solutions: the best pair of several, if the bound asks for uniformity."""
    if max_peak_ratio > UNIFORM_PEAK_RATIO:
        return _cycle(_random_starts(2, count, random), max_peak_ratio)
    solutions: Complexes = np.empty((0, count), complex)
    for _ in range(MAX_ROUNDS):
        fresh = _cycle(_random_starts(STARTS_PER_ROUND, count, random), max_peak_ratio)
        solutions = np.vstack([solutions, fresh])
        faults = _pair_faults(_sample(solutions, 4 * _POINTS_PER_CYCLE))
        if faults.min() < 1:
            break
    return solutions[list(divmod(faults.argmin(), len(solutions)))]


def _pair_faults(signals: Floats) -> Floats:
    """Score each pair of rows: below 1, both are near uniform and neither predicts the other."""
    unevenness = kolmogorov_distance(signals) / GOOD_DISTANCE
    likeness = np.abs(np.corrcoef(signals)) / GOOD_CORRELATION
    # Rounded, so that no machine's last digit decides between equally good pairs.
    return np.asarray(np.maximum(np.maximum.outer(unevenness, unevenness), likeness).round(6))


def _random_starts(rows: int, count: int, random: Random) -> Complexes:
    # Python promises that random() never changes for a seed. NumPy's generators do not.
    turns = np.reshape([random.random() for _ in range(rows * count)], (rows, count))
    return np.asarray(np.exp(2j * np.pi * turns))


def _cycle(spectra: Complexes, max_peak_ratio: float) -> Complexes:
    """Run Algorithm 1 on each row, with the start at rest as a third constraint."""
    count = spectra.shape[1]
    restless = _restless_directions(count)
    for _ in range(ITERATIONS):
        signals = nearest_vector(_sample(spectra, _POINTS_PER_CYCLE), max_peak_ratio)
        spectra = np.fft.rfft(signals)[:, 1 : count + 1]
        spectra /= np.abs(spectra)  # Equation (10): keep the phases, restore the flat magnitudes.
        parts = spectra.view(np.float64)
        parts -= parts @ restless @ restless.T
    return spectra


def _restless_directions(count: int) -> Floats:
    """Return an orthonormal basis of what gives position, velocity or acceleration at time 0."""
    rates = -1j * np.arange(1, count + 1) / count
    derivatives = np.array([np.ones(count, complex), rates, rates * rates])
    return np.asarray(np.linalg.qr(derivatives.view(np.float64).T)[0])


def _sample(spectra: Complexes, points_per_cycle: int) -> Floats:
    """Return one period of each row, with at least so many points per cycle of its top harmonic."""
    length = 1 << (points_per_cycle * spectra.shape[1] - 1).bit_length()
    padded = np.zeros((len(spectra), length // 2 + 1), complex)
    padded[:, 1 : spectra.shape[1] + 1] = spectra / 2
    return np.fft.irfft(padded, norm="forward")


def _peak(axes: Complexes) -> float:
    """Return a bound on the length of the vector of ``axes``, at most 0.03% above its maximum."""
    sampled = np.linalg.norm(_sample(axes, _POINTS_PER_CYCLE_FOR_PEAKS), axis=0).max()
    # Near its peak, a sum of harmonics falls no faster than its top harmonic would.
    return float(sampled / np.cos(np.pi / _POINTS_PER_CYCLE_FOR_PEAKS))
