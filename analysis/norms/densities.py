"""The three density estimates of Papers III and IV, at every instant at once.

Points are ``(trials, instants, dimensions)`` with one or two dimensions, NaN where missing.
A grid is ``(dimensions, instants, steps)``: each instant's coordinates along each dimension.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from pursuitlab.analysis.norms.settings import NormSettings
from pursuitlab.records.arrays import Floats

#: A calibrated density counts the mean covariance of all instants as this many further trials.
#: Otherwise the instants at which a few trials agree by chance decide the threshold.
BORROWED_TRIALS = 1.0
#: Keeps a density finite where all trials coincide. Far below any tracker's noise, in deg².
_LEAST_VARIANCE = 1e-8
_TINY = 1e-300


class Density(ABC):
    """An estimate for each instant, from trials that each have a weight."""

    def __init__(self, points: Floats, weights: Floats, settings: NormSettings) -> None:
        self.settings = settings
        by_axis = np.ascontiguousarray(points.T, dtype=float)
        seen = np.isfinite(by_axis).all(axis=0)
        #: The instants that at least two trials, and at least half of them, were seen at.
        self.known = seen.sum(axis=1) >= max(2, len(points) / 2)
        shares = np.where(self.known[:, None], seen * weights, 1.0)
        self.shares = shares / shares.sum(axis=1, keepdims=True)
        by_axis = np.where(seen, by_axis, 0.0)
        self.mean = np.einsum("dtn,tn->dt", by_axis, self.shares)
        self.centred = (by_axis - self.mean[..., None]) * seen
        self.covariance = self._covariance()
        self.sd = np.sqrt(np.einsum("tdd->dt", self.covariance))

    def _covariance(self) -> Floats:
        """Return Paper III's (3), with reliability weights."""
        scatter = np.einsum("dtn,etn->tde", self.centred * self.shares, self.centred)
        freedom = 1 / np.einsum("tn,tn->t", self.shares, self.shares)[:, None, None] - 1
        covariance = scatter * (1 + 1 / np.maximum(freedom, _TINY))
        if self.settings.thresholds == "calibrated" and self.known.any():
            usual = covariance[self.known].mean(axis=0)
            covariance += (usual - covariance) * BORROWED_TRIALS / (freedom + BORROWED_TRIALS)
        return np.asarray(covariance + _LEAST_VARIANCE * np.eye(len(self.mean)))

    def log_at(self, trace: Floats) -> Floats:
        """Return the log density along an ``(instants, dimensions)`` trace, NaN where unknown."""
        return np.where(self.known, self._log_at(trace.T - self.mean), np.nan)

    @property
    @abstractmethod
    def log_scale(self) -> Floats:
        """What makes a log density the same at every instant, however wide the gaze is spread."""

    @property
    @abstractmethod
    def reach(self) -> Floats:
        """The ``(dimensions, instants)`` distance from the mean that holds all but no mass."""

    @abstractmethod
    def on_grid(self, grid: Floats, instants: slice) -> Floats:
        """Return ``(instants, steps)`` or ``(instants, steps, steps)`` values, x before y."""

    @abstractmethod
    def _log_at(self, offset: Floats) -> Floats:
        """Return the log density at ``(dimensions, instants)`` offsets from the mean."""


class Normal(Density):
    """Paper III, (1) to (3)."""

    @cached_property
    def _precision(self) -> Floats:
        return np.asarray(np.linalg.inv(self.covariance), dtype=float)

    @cached_property
    def log_scale(self) -> Floats:
        """The log of the normalising constant."""
        return np.asarray(np.log(np.linalg.det(2 * np.pi * self.covariance)) / 2)

    @property
    def reach(self) -> Floats:
        """Five standard deviations."""
        return np.asarray(5 * self.sd)

    def on_grid(self, grid: Floats, instants: slice) -> Floats:
        """Return the values on a grid."""
        offsets = grid - self.mean[:, instants, None]
        if len(offsets) == 2:
            offsets = np.stack(np.broadcast_arrays(offsets[0, :, :, None], offsets[1, :, None, :]))
        squared = np.einsum("dt...,tde,et...->...t", offsets, self._precision[instants], offsets)
        return np.moveaxis(np.exp(-squared / 2 - self.log_scale[instants]), -1, 0)

    def _log_at(self, offset: Floats) -> Floats:
        squared = np.einsum("dt,tde,et->t", offset, self._precision, offset)
        return np.asarray(-squared / 2 - self.log_scale)


class Kernel(Density):
    """Paper III, (6), with 1/h² in two dimensions and the rule of 6.2 for the bandwidth."""

    @cached_property
    def bandwidth(self) -> Floats:
        """A share of the larger of each instant's standard deviations."""
        return np.asarray(self.settings.bandwidth * self.sd.max(axis=0))

    @cached_property
    def log_scale(self) -> Floats:
        """The log of one kernel's normalising constant."""
        return np.asarray(len(self.mean) * np.log(np.sqrt(2 * np.pi) * self.bandwidth))

    @property
    def reach(self) -> Floats:
        """Four bandwidths beyond the farthest trial."""
        return np.asarray(np.abs(self.centred).max(axis=2) + 4 * self.bandwidth)

    def on_grid(self, grid: Floats, instants: slice) -> Floats:
        """Return the values on a grid. The kernel is separable, so this is a matrix product."""
        width = np.sqrt(2) * self.bandwidth[instants, None]
        steps = ((grid - self.mean[:, instants, None]) / width).astype(np.float32)
        centres = (self.centred[:, instants] / width).astype(np.float32)
        # The cap keeps products clear of the denormal numbers, which are many times slower.
        factors = np.exp(-np.minimum(np.square(steps[..., None] - centres[:, :, None]), 36))
        heights = self.shares[instants] * np.exp(-self.log_scale[instants, None])
        values = factors[0] * heights[:, None].astype(np.float32)
        return np.asarray(values @ factors[1].mT if len(grid) == 2 else values.sum(axis=2))

    def _log_at(self, offset: Floats) -> Floats:
        apart = self.centred - offset[..., None]
        exponents = np.einsum("dtn,dtn->tn", apart, apart) / (2 * self.bandwidth[:, None] ** 2)
        exponents[self.shares == 0] = np.inf
        nearest = exponents.min(axis=1, keepdims=True)
        total = np.einsum("tn,tn->t", np.exp(np.maximum(nearest - exponents, -60)), self.shares)
        return np.asarray(np.log(total) - nearest[:, 0] - self.log_scale)


class Hermite(Density):
    """Paper IV, (1) to (8), with the scale 2/SD of its (14).

    The series goes negative. As published it is clipped there, which puts a quarter of healthy
    gaze at zero; a calibrated one takes its absolute value.
    """

    @cached_property
    def _scale(self) -> Floats:
        return np.asarray(2 / self.sd)

    @cached_property
    def log_scale(self) -> Floats:
        """The log of 1 / det(Γ)."""
        return np.asarray(-np.log(self._scale).sum(axis=0))

    @property
    def reach(self) -> Floats:
        """Well past the last function's turning point."""
        return np.asarray((np.sqrt(2 * self.settings.hermite_order + 1) + 4) / self._scale)

    @cached_property
    def _coefficients(self) -> Floats:
        """Return (4) as ``(instants, orders, orders)``, or ``(instants, orders, 1)`` in 1-D."""
        scaled = self.centred * self._scale[..., None]
        factors = self._polynomials(scaled)
        weights = (self.shares * np.exp(-np.square(scaled).sum(axis=0) / 2))[:, None]
        return np.asarray(factors[0] @ (weights * factors[1] if len(factors) == 2 else weights).mT)

    def _polynomials(self, scaled: Floats) -> Floats:
        """Return ``(d, t, orders, n)`` Hermite functions of ``(d, t, n)``, less their envelope."""
        rows = np.empty((self.settings.hermite_order + 1, *scaled.shape))
        rows[0] = np.pi**-0.25
        for order in range(1, len(rows)):
            np.multiply(scaled * np.sqrt(2 / order), rows[order - 1], out=rows[order])
            if order > 1:
                rows[order] -= np.sqrt((order - 1) / order) * rows[order - 2]
        return rows.transpose(1, 2, 0, 3)

    def _series(self, factors: Floats, instants: slice) -> Floats:
        values = factors[0].mT @ self._coefficients[instants]
        values = values @ factors[1] if len(factors) == 2 else values[..., 0]
        is_clipped = self.settings.thresholds == "published"
        return np.asarray(np.maximum(values, 0) if is_clipped else np.abs(values))

    def on_grid(self, grid: Floats, instants: slice) -> Floats:
        """Return the values on a grid."""
        scale = self._scale[:, instants, None]
        scaled = (grid - self.mean[:, instants, None]) * scale
        envelope = scale * np.exp(-(scaled**2) / 2)
        return self._series(self._polynomials(scaled) * envelope[:, :, None], instants)

    def _log_at(self, offset: Floats) -> Floats:
        scaled = offset * self._scale
        series = self._series(self._polynomials(scaled[..., None]), slice(None)).ravel()
        return np.asarray(np.log(series + _TINY) - (scaled**2).sum(axis=0) / 2 - self.log_scale)


def estimate(points: Floats, weights: Floats, settings: NormSettings) -> Density:
    """Return the density that the settings name."""
    kinds: dict[str, type[Density]] = {"kde": Kernel, "osa": Hermite, "normal": Normal}
    return kinds[settings.density](points, weights, settings)
