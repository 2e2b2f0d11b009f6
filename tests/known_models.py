"""Each model's output for known parameters, written from the thesis, and ways to fit it.

The outputs use none of the code under test.
"""

from functools import cache
from math import comb, exp, pi

import numpy as np
from scipy import sparse
from scipy.integrate import odeint
from scipy.optimize import linprog
from scipy.signal import fftconvolve, lfilter

from pursuitlab.analysis import AnalysisSettings
from pursuitlab.analysis.models.interface import Problem, Series
from pursuitlab.analysis.models.table import fit_model
from pursuitlab.records.recording import Recording, Target

RATE_HZ = 60
#: Poles at 0.5 and 0.8 ± 0.15j.
DENOMINATOR = np.poly([0.5, 0.8 + 0.15j, 0.8 - 0.15j]).real
STATIC_GAIN = 0.9
DELAY_SAMPLES = 4
LINEAR = {
    "static_gain": STATIC_GAIN,
    **dict(zip(("a1", "a2", "a3"), DENOMINATOR[1:], strict=True)),
    "b": STATIC_GAIN * DENOMINATOR.sum(),
    "lag_s": (DELAY_SAMPLES - DENOMINATOR @ np.arange(4) / DENOMINATOR.sum()) / RATE_HZ,
}
REACH_DEG = 12.0
KNOTS_DEG = np.linspace(-REACH_DEG, REACH_DEG, 7)
CURVE_DEG = np.array([-9.0, -7.2, -4.0, 0, 4.2, 7.6, 9.4])
WIENER = {
    **{name: LINEAR[name] for name in ("a1", "a2", "a3", "lag_s")},
    **{f"f{k}_deg": rise for k, rise in enumerate(np.delete(CURVE_DEG, 3), 1)},
}
ALPHA = 0.6
VOLTERRA = {"y0": 0.3, "g1_0": 0.2, "g1_1": -0.12, "g2_00": 0.003, "g2_12": -0.002}
GREYBOX = {"Mk": 0.0038, "Mm": 0.1874}


def multisine(duration_s=26.0, seed=0, cutoff_hz=1.3, reach_deg=REACH_DEG, delay_s=0.0):
    """A flat spectrum that sets off from rest. It can be evaluated late, exactly."""
    frequency_hz = np.arange(1, int(cutoff_hz * 26) + 1) / 26
    phases = np.random.default_rng(seed).uniform(0, 2 * pi, len(frequency_hz))

    def path(time_s):
        waves = np.sin(2 * pi * np.outer(time_s, frequency_hz) + phases).sum(axis=1)
        return waves * np.sin(pi / 2 * np.clip(time_s, 0, 1)) ** 2

    time_s = np.arange(round(duration_s * RATE_HZ)) / RATE_HZ
    return path(time_s - delay_s) * reach_deg / np.abs(path(time_s)).max()


def noise(count, seed, sd=0.3, pole=0.0):
    """White noise or, with a pole of 0.9, noise that is as correlated as real residuals."""
    white = np.random.default_rng([seed, 1]).normal(size=count + 200)
    return sd * lfilter([np.sqrt(1 - pole**2)], [1, -pole], white)[200:]


def linear(target, denominator=DENOMINATOR, gain=STATIC_GAIN):
    return lfilter([0] * DELAY_SAMPLES + [gain * denominator.sum()], denominator, target)


def wiener(target):
    return np.interp(linear(target, gain=1), KNOTS_DEG, CURVE_DEG)


@cache
def laguerre_function(j, alpha, length=300):
    """Paper V, (3)."""

    def value(i):
        terms = (
            (-1) ** k * comb(i, k) * comb(j, k) * alpha ** (j - k) * (1 - alpha) ** k
            for k in range(j + 1)
        )
        return alpha ** ((i - j) / 2) * (1 - alpha) ** 0.5 * sum(terms)

    return np.array([value(i) for i in range(length)])


def volterra(target):
    psi = [fftconvolve(target, laguerre_function(j, ALPHA))[: len(target)] for j in range(3)]
    terms = [1, psi[0], psi[1], psi[0] ** 2, psi[1] * psi[2]]
    return sum(weight * term for weight, term in zip(VOLTERRA.values(), terms, strict=True))


def printed_spice(columns, observed):
    """Paper V's program (19) in ``linprog``, with unit columns. Returns coefficients and cost."""
    norms = np.linalg.norm(columns, axis=1)
    matrix = sparse.hstack([columns.T / norms, sparse.eye(len(observed))])
    size = matrix.shape[1]
    identity = sparse.eye(size)
    solved = linprog(
        np.repeat([0, 1], size),
        A_ub=sparse.bmat([[identity, -identity], [-identity, -identity]]),
        b_ub=np.zeros(2 * size),
        A_eq=sparse.hstack([matrix, sparse.csr_matrix(matrix.shape)]),
        b_eq=observed,
        bounds=[(None, None)] * size + [(0, None)] * size,
    )
    return solved.x[: len(columns)] / norms, solved.fun


def spice_cost(columns, observed, weights):
    penalty = np.linalg.norm(columns, axis=1) @ np.abs(weights)
    return np.abs(observed - weights @ columns).sum() + penalty


def _tendon_rate(force, activation, angle, speed):
    """Paper I, (3) to (13), for the muscle that shortens as the angle grows."""
    scale = 180 / (pi * 1.24)
    length = 4.0 - angle / scale - (force / 1.5 / scale + 0.2)
    tendon = 0.0333 * force + 1.5 if force < 30 else 2.5
    growth = exp(0.0387 * scale * (length - 3.7))
    passive, stiffness = 0.126 / 0.0387 * (growth - 1), scale * 0.126 * growth
    if length < 3.7:
        passive = stiffness = 0
    elif length >= 4.8:
        passive, stiffness = scale * 0.9 * (length - 4.8) + 20, scale * 0.9
    if activation >= 0.01:
        strength = activation * 100 * max(1 - ((length / 4.65 - 1) / 0.5) ** 2, 0.001)
        lengthening = 2.164 * ((force - passive) / strength - 1) ** 3
    else:
        lengthening = -tendon * speed / (stiffness + scale * tendon)
    return tendon * (-speed - scale * lengthening)


def greybox(target, mk=GREYBOX["Mk"], mm=GREYBOX["Mm"]):
    """Paper I's (15) by LSODA."""
    velocity = (np.diff(target) * RATE_HZ).tolist()

    def rates(state, time_s):
        angle, speed, lateral, medial, control = state.tolist()
        wanted = velocity[min(int(time_s * RATE_HZ), len(velocity) - 1)]
        return [
            speed,
            (lateral - medial - 0.158 * speed - 0.79 * angle) / 6e-5,
            _tendon_rate(lateral, control, angle, speed),
            _tendon_rate(medial, -control, -angle, -speed),
            (mk * abs(speed) + mm) * (wanted - speed),
        ]

    time_s = np.arange(len(target)) / RATE_HZ
    start = [target[0], 0, 0, 0, 0]
    return odeint(rates, start, time_s, rtol=1e-6, atol=1e-6, hmax=0.004, mxstep=50_000)[:, 0]


def recording(target, gaze, source="known", **fields):
    """A recording at 60 Hz from one axis or from ``(n, 2)`` arrays."""
    target, gaze = (
        np.column_stack([each, np.full(len(each), np.nan)]) if each.ndim == 1 else each
        for each in (target, gaze)
    )
    time_s = np.arange(len(target)) / RATE_HZ
    return Recording(source, time_s, {"gaze": gaze}, Target(time_s, target), **fields)


def problem(target, gaze, **settings):
    return Problem([Series(target, gaze)], AnalysisSettings(**settings))


def fitted(model, target, gaze, **settings):
    return fit_model(model, problem(target, gaze, **settings))
