"""The linear block of Paper II, ``q^-delay / A(q)``, scaled to unit static gain.

With the difference ``d = 1 - 1/q``, write ``A(q) / A(1) = 1 + c1 d + c2 d^2 + ...``. The output is
nearly linear in these *moments* for a slow target, whereas the coefficients of ``A`` lie along a
narrow curved valley. Models therefore hold the moments.
"""

from functools import cache
from math import comb

import numpy as np

from pursuitlab.analysis.models.compiled import compiled
from pursuitlab.analysis.models.interface import Complexes
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Floats


@cache
def _binomials(size: int) -> Floats:
    """Return the matrix that substitutes ``1 - x`` for ``x``. It is its own inverse."""
    return np.array([[(-1.0) ** i * comb(j, i) for j in range(size)] for i in range(size)])


def _unit_gain_polynomial(moments: Floats) -> Floats:
    matrix = _binomials(len(moments) + 1)
    return matrix[:, 0] + matrix[:, 1:] @ moments


def denominator(moments: Floats) -> Floats:
    """Return ``[1, a1, a2, ...]``."""
    polynomial = _unit_gain_polynomial(moments)
    return np.asarray(polynomial / polynomial[0])


def moments_of(polynomial: Floats) -> Floats:
    """Return the moments of ``[1, a1, a2, ...]``."""
    return np.asarray((_binomials(len(polynomial)) @ polynomial)[1:] / polynomial.sum())


def largest_pole(polynomial: Floats) -> float:
    """Return the largest magnitude among the roots of ``[1, a1, a2, ...]``."""
    companion = np.eye(len(polynomial) - 1, k=-1)
    companion[0] = -polynomial[1:]
    return float(np.abs(np.linalg.eigvals(companion)).max())


def respond(moments: Floats, delay_samples: int, target: Floats) -> Floats:
    """Return the output in row 0 and its derivative by each moment below, starting at rest."""
    rows = np.zeros((len(moments) + 1, len(target)))
    _filter(_unit_gain_polynomial(moments), delay_samples, target, rows)
    return rows


@compiled
def _filter(polynomial: Floats, delay: int, target: Floats, rows: Floats) -> None:
    order, count = len(polynomial) - 1, len(target)
    scale = 1 / polynomial[0]
    for now in range(count):
        once, twice = target[max(now - delay, 0)] - target[0], 0.0
        for lag in range(min(order, now), 0, -1):
            once -= polynomial[lag] * rows[0, now - lag]
            twice -= polynomial[lag] * rows[order, now - lag]
        rows[0, now] = once * scale
        rows[order, now] = (twice - once * scale) * scale
    # The derivative by moment k is the k-th difference of minus the twice-filtered target.
    for moment in range(1, order + 1):
        source, previous = rows[moment - 1 if moment > 1 else order], 0.0
        for now in range(count):
            rows[moment, now], previous = source[now] - previous, source[now]
    for now in range(count):
        rows[0, now] += target[0]


def transfer(moments: Floats, delay_samples: int, frequency_hz: Floats) -> Complexes:
    """Return the block's frequency response."""
    back = np.exp(-2j * np.pi * frequency_hz / GRID_HZ)
    return np.asarray(back**delay_samples / np.polyval(_unit_gain_polynomial(moments)[::-1], back))


def describe(moments: Floats, delay_samples: int) -> dict[str, float]:
    """Return the lag behind a slow target, the pure delay within it, and the coefficients."""
    coefficients = denominator(moments).tolist()
    return {
        "lag_s": (delay_samples + float(moments[0])) / GRID_HZ,
        "delay_s": delay_samples / GRID_HZ,
        **{f"a{k}": coefficients[k] for k in range(1, len(coefficients))},
    }
