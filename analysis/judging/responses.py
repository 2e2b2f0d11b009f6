"""What a model does with sinusoids and with a step in velocity (Paper I, 4.3 and 4.4)."""

import numpy as np

from pursuitlab.analysis.models.interface import Complexes, Model
from pursuitlab.analysis.settings import Signal
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Floats

#: Each has a whole number of cycles in the window.
FREQUENCY_HZ = np.array([1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 24, 30, 40]) / 10
AMPLITUDES_DEG = (1.0, 10.0)
STEP_DEG_S = 10.0
STEP_TIME_S = np.arange(-15, 91) / GRID_HZ

_SETTLING_S, _WINDOW_S = 2.0, 10.0


def bode(model: Model, signal: Signal) -> tuple[Floats, Floats]:
    """Return gain and phase in degrees: one row if the model is linear, else one per amplitude."""
    exact = model.transfer(FREQUENCY_HZ)
    response = _fundamentals(model, signal) if exact is None else exact[None]
    return np.abs(response), np.degrees(np.unwrap(np.angle(response)))


def _fundamentals(model: Model, signal: Signal) -> Complexes:
    time_s = np.arange(round((_SETTLING_S + _WINDOW_S) * GRID_HZ)) / GRID_HZ
    rate = 2j * np.pi * FREQUENCY_HZ[:, None]
    turning = np.exp(rate * time_s)
    waves = (turning if signal == "position" else rate * turning).imag
    targets = np.multiply.outer(AMPLITUDES_DEG, waves)
    outputs = model.simulate_many(targets.reshape(-1, len(time_s))).reshape(targets.shape)
    probe = turning.conj() * (time_s >= _SETTLING_S)
    return np.asarray((outputs * probe).sum(axis=-1) / (targets * probe).sum(axis=-1))


def step_velocity(model: Model, signal: Signal) -> Floats:
    """Return the eye's velocity at ``STEP_TIME_S`` as the target sets off from the centre."""
    if signal == "smooth_velocity":
        return model.simulate(STEP_DEG_S * np.heaviside(STEP_TIME_S, 0.5))
    eye_deg = model.simulate(STEP_DEG_S * np.maximum(STEP_TIME_S, 0))
    return np.asarray(np.gradient(eye_deg) * GRID_HZ)
