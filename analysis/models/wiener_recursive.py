"""The recursive prediction-error method that Paper II uses for its Wiener model."""

from collections.abc import Sequence

import numpy as np

from pursuitlab.analysis.models import all_pole
from pursuitlab.analysis.models.interface import SETTLING_SAMPLES, Series
from pursuitlab.records.arrays import Floats

#: The forgetting factor starts here and tends to 1, so that early errors fade.
_FIRST_FORGETTING, _FORGETTING_RATE = 0.95, 0.99
_FIRST_POLE, _LARGEST_POLE = 0.5, 0.99
_COEFFICIENT_VARIANCE, _CURVE_VARIANCE = 0.001, 0.1


def identify(
    trials: Sequence[Series], knots: Floats, order: int, delay_samples: int, unit_gain: bool
) -> tuple[Floats, Floats]:
    """Return ``[1, a1, ...]`` and the curve at the knots after one pass through the trials.

    Each sample makes one Gauss-Newton update, which is skipped if the block would turn unstable.
    The paper has ``b = 1`` and a curve through the origin; ``unit_gain`` sets ``b = A(1)`` and
    frees the curve's centre.
    """
    recursion = _Recursion(knots, order, unit_gain)
    for trial in trials:
        recursion.rest_at(trial.target[0])
        for now, gaze in enumerate(trial.gaze):
            output, slopes = recursion.predict(trial.target[max(now - delay_samples, 0)])
            if now >= SETTLING_SAMPLES and np.isfinite(gaze):
                recursion.update(gaze - output, slopes)
    return recursion.polynomial, recursion.values


class _Recursion:
    def __init__(self, knots: Floats, order: int, unit_gain: bool) -> None:
        self.polynomial = np.asarray(np.poly([_FIRST_POLE] * order))
        self.values = knots * (1 if unit_gain else self.polynomial.sum())
        self._knots, self._unit_gain, self._forgetting = knots, unit_gain, _FIRST_FORGETTING
        if not unit_gain:
            self.values -= self.values[len(knots) // 2]
        variances = np.repeat([_COEFFICIENT_VARIANCE, _CURVE_VARIANCE], [order, len(knots)])
        variances[order + len(knots) // 2] *= unit_gain
        self._covariance = np.diag(variances)
        # Row k holds the inner signal k + 1 samples ago, then its derivative by each coefficient.
        self._past = np.zeros((order, order + 1))

    def rest_at(self, target: float) -> None:
        inner = target if self._unit_gain else target / self.polynomial.sum()
        self._past[:, 0] = inner
        self._past[:, 1:] = 0 if self._unit_gain else -inner / self.polynomial.sum()

    def predict(self, target: float) -> tuple[float, Floats]:
        now = -self.polynomial[1:] @ self._past
        now[0] += target * (self.polynomial.sum() if self._unit_gain else 1)
        now[1:] += target * self._unit_gain - self._past[:, 0]
        self._past[1:], self._past[0] = self._past[:-1], now
        spacing = self._knots[1] - self._knots[0]
        place = (now[0] - self._knots[0]) / spacing
        piece = int(min(max(place, 0), len(self._knots) - 2))
        weights = np.zeros(len(self._knots))
        weights[piece : piece + 2] = piece + 1 - place, place - piece
        slope = (self.values[piece + 1] - self.values[piece]) / spacing
        return float(weights @ self.values), np.concatenate([slope * now[1:], weights])

    def update(self, error: float, slopes: Floats) -> None:
        spread = self._covariance @ slopes
        weight = 1 / (self._forgetting + slopes @ spread)
        self._covariance = (self._covariance - weight * np.outer(spread, spread)) / self._forgetting
        self._forgetting = 1 - _FORGETTING_RATE * (1 - self._forgetting)
        step, order = weight * error * spread, len(self._past)
        polynomial = np.array([1, *(self.polynomial[1:] + step[:order])])
        if all_pole.largest_pole(polynomial) < _LARGEST_POLE:
            self.polynomial, self.values = polynomial, self.values + step[order:]
