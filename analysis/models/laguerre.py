"""Laguerre filters, and the regressors of a second-order Volterra series built on them."""

import numpy as np

from pursuitlab.analysis.models.compiled import compiled
from pursuitlab.records.arrays import Floats


def regressors(target: Floats, alpha: float, order: int) -> Floats:
    """Return the columns of Paper V's (12) as rows: 1, each filter, and each product of two."""
    rows = np.empty(((order + 2) * (order + 3) // 2, len(target)))
    _fill(target, alpha, order, rows)
    return rows


def functions(alpha: float, order: int, length: int) -> Floats:
    """Return the ``(order + 1, length)`` Laguerre functions, the filters' impulse responses."""
    impulse = np.zeros(length + 1)
    impulse[1] = 1
    return regressors(impulse, alpha, order)[1 : order + 2, 1:]


@compiled
def _fill(target: Floats, alpha: float, order: int, rows: Floats) -> None:
    """Run the recurrence (9), (10) from the state that a target at rest would have left."""
    pole, scale = alpha**0.5, (1 - alpha) ** 0.5
    for j in range(order + 1):
        rows[1 + j, 0] = (1 - 2 * (j % 2)) * target[0] * scale / (1 - pole)
    for now in range(1, len(target)):
        value = pole * rows[1, now - 1] + scale * target[now]
        rows[1, now] = value
        for row in range(2, order + 2):
            value = pole * (rows[row, now - 1] + value) - rows[row - 1, now - 1]
            rows[row, now] = value
    for now in range(len(target)):
        rows[0, now] = 1.0
    product = order + 2
    for first in range(1, order + 2):
        for second in range(first, order + 2):
            left, right, result = rows[first], rows[second], rows[product]
            for now in range(len(target)):
                result[now] = left[now] * right[now]
            product += 1
