"""Intervals that allow for residuals that are correlated and of uneven size."""

import numpy as np
from scipy.special import stdtrit

from pursuitlab.analysis.models.interface import Intervals, ModelT, UnfitError
from pursuitlab.analysis.models.solver import Solution, row_norms
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Floats

NOT_IDENTIFIED = "This target's path cannot tell the model's parameters apart."

#: Several times longer than an error of pursuit lasts before a saccade ends it.
_BLOCK_SAMPLES = round(2 * GRID_HZ)
_LEAST_PAIRS = 20.5
_SMALLEST_EIGENVALUE = 1e-13


def blocks(values: Floats) -> list[Floats]:
    """Split along the last axis into 4 to 24 stretches that are nearly independent."""
    count = min(max(values.shape[-1] // _BLOCK_SAMPLES, 4), 24)
    return np.array_split(values, count, axis=-1)


def student(block_count: int) -> float:
    """Return the standard errors either side of a 95% interval for a mean over blocks."""
    return float(stdtrit(block_count - 1, 0.975))


def intervals(solution: Solution[ModelT]) -> Intervals:
    """Return 95% intervals by the delete-a-block jackknife of the linearised fit (Künsch, 1989)."""
    shifts = _shifts_without_each_block(solution.slopes, solution.residuals)
    count = len(shifts)
    changes = shifts @ _parameter_slopes(solution.model)
    margins = student(count) * np.sqrt((count - 1) / count * (changes**2).sum(axis=0))
    parameters = solution.model.parameters()
    return {
        name: (value - margin, value + margin)
        for (name, value), margin in zip(parameters.items(), margins.tolist(), strict=True)
    }


def _shifts_without_each_block(slopes: Floats, residuals: Floats) -> Floats:
    norms = row_norms(slopes)
    parts = blocks(slopes / norms[:, None])
    grams = np.array([part @ part.T for part in parts])
    scores = np.array([part @ r for part, r in zip(parts, blocks(residuals), strict=True)])
    whole = grams.sum(axis=0)
    if np.linalg.eigvalsh(whole)[0] < _SMALLEST_EIGENVALUE:
        raise UnfitError(NOT_IDENTIFIED)
    # Only least squares at an interior optimum leaves scores that already sum to zero.
    scores -= grams @ np.linalg.solve(whole, scores.sum(axis=0))
    without = whole * (1 + 1e-6) - grams
    return np.asarray(np.linalg.solve(without, scores[..., None])[..., 0] / norms)


def _parameter_slopes(model: ModelT) -> Floats:
    """Return the ``(len(theta), parameters)`` derivatives of what is reported."""
    steps = 1e-6 * np.maximum(np.abs(model.theta), 1e-2)
    points = [model.theta, *(model.theta + np.diag(steps))]
    values = np.array([list(model.at(point).parameters().values()) for point in points])
    return np.asarray((values[1:] - values[0]) / steps[:, None])


def autocorrelation(residuals: Floats, lag_count: int) -> Floats:
    """Return the autocorrelation about the mean, over the pairs in which neither is NaN."""
    valid = np.isfinite(residuals)
    centred = np.where(valid, residuals - residuals[valid].mean(), 0.0)
    sums, pairs = lagged_products(np.array([centred, valid]), None, lag_count)
    covariance = sums / np.where(pairs > _LEAST_PAIRS, pairs, np.nan)
    return np.asarray(np.clip(covariance / max(covariance[0], 1e-30), -1, 1))


def lagged_products(late: Floats, early: Floats | None, lag_count: int) -> Floats:
    """Return the sum of ``late[t + lag] * early[t]`` for each lag from 0; ``None`` is ``late``."""
    size = 1 << (late.shape[-1] + lag_count).bit_length()
    spectrum = np.fft.rfft(late, size)
    other = spectrum if early is None else np.fft.rfft(early, size)
    return np.fft.irfft(spectrum * other.conj(), size)[..., :lag_count]


def effective_count(residuals: Floats) -> float:
    """Return how many independent samples the residuals are worth, for slow signals."""
    correlation = autocorrelation(residuals, min(_BLOCK_SAMPLES, len(residuals) // 2))[1:]
    still_positive = np.logical_and.accumulate(correlation > 0)
    return len(residuals) / (1 + 2 * float(correlation[still_positive].sum()))
