"""Stability as plain bounds, by fitting the linear block as a cascade of short sections.

With ``d = 1 - 1/q``, a section is ``1 + p d + r d^2``, or ``1 + p d`` for an odd pole out. It is
stable whenever ``p > -1/2`` and ``r >= 0``.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic

import numpy as np

from pursuitlab.analysis.models.interface import Model, ModelT
from pursuitlab.records.arrays import Floats

#: The least ``p`` also damps fast poles. Otherwise a fit could hide a sharp resonance above the
#: stimulus's band, which would ring after every jump of another target.
_LOWEST = np.array([-0.4, 0.0])
#: Time constants of 1.7 s and 0.5 s.
_HIGHEST = np.array([100.0, 900.0])


def first_sections(order: int, lag_samples: float) -> Floats:
    """Return well-damped sections, all different, that together lag by ``lag_samples``."""
    shares = np.arange((order + 1) // 2, 0, -1) + 1.0
    lags = lag_samples * shares / shares.sum()
    return np.column_stack([lags, 0.4 * lags**2]).ravel()[:order]


@dataclass(frozen=True, eq=False)
class Sectioned(Model, Generic[ModelT]):
    """Stands in for ``inner``, with ``p, r, p, ...`` in place of the moments that end ``theta``."""

    inner: ModelT
    order: int

    @cached_property
    def _expanded(self) -> tuple[Floats, Floats]:
        """The moments, and their ``(order, order)`` derivatives by the sections' numbers."""
        order = self.order
        numbers = self.theta[-order:].tolist()
        factors = [[1.0, *numbers[start : start + 2]] for start in range(0, order, 2)]
        slopes = np.zeros((order, order))
        for number in range(order):
            rest = _product(factors[: number // 2] + factors[number // 2 + 1 :])
            slopes[number, number % 2 : number % 2 + len(rest)] = rest
        return _product(factors)[1:], slopes

    @property
    def model(self) -> ModelT:
        """The model that these numbers stand for."""
        return self.inner.at(np.concatenate([self.theta[: -self.order], self._expanded[0]]))

    def linearise(self, target: Floats) -> tuple[Floats, Floats]:
        """Return the model's output, and its derivatives by the chain rule."""
        output, slopes = self.model.linearise(target)
        slopes[-self.order :] = self._expanded[1] @ slopes[-self.order :]
        return output, slopes

    def parameters(self) -> dict[str, float]:
        """Return the model's parameters."""
        return self.model.parameters()

    def bounds(self) -> tuple[Floats, Floats]:
        """Bound the sections alone."""
        free, kinds = np.full(len(self.theta) - self.order, np.inf), np.arange(self.order) % 2
        return np.concatenate([-free, _LOWEST[kinds]]), np.concatenate([free, _HIGHEST[kinds]])


def _product(factors: list[list[float]]) -> Floats:
    product: Floats = np.array(factors[0] if factors else [1.0])
    for factor in factors[1:]:
        product = np.asarray(np.convolve(product, factor))
    return product
