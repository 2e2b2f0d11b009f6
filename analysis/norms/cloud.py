"""The density of two parameters among the controls, and its outlier region (Paper IV, 4)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pursuitlab.analysis.norms.densities import Density, estimate
from pursuitlab.analysis.norms.profile import (
    TooFewError,
    left_out_scores,
    rank_p_value,
    unit_weights,
)
from pursuitlab.analysis.norms.regions import grid_of, published_log_levels
from pursuitlab.analysis.norms.settings import NormSettings
from pursuitlab.records.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Cloud:
    """``(trials, 2)`` finite parameters. Each is scaled by its SD, since a kernel is round."""

    points: Floats
    units: Ints
    settings: NormSettings

    def __post_init__(self) -> None:
        if len(self.units) == 0 or len(self.units) - np.bincount(self.units).max() < 3:
            needed = self.settings.needed
            raise TooFewError(f"Too few controls have both measures: {needed} are needed.")

    @cached_property
    def _scale(self) -> Floats:
        return np.where(np.ptp(self.points, axis=0) > 0, self.points.std(axis=0), 1.0)

    @cached_property
    def _density(self) -> Density:
        scaled = self.points[:, None] / self._scale
        return estimate(scaled, unit_weights(self.units), self.settings)

    @cached_property
    def _left_out(self) -> Floats:
        return left_out_scores(self.points[:, None] / self._scale, self.units, self.settings)[:, 0]

    @cached_property
    def _zero(self) -> float:
        if self.settings.thresholds == "published":
            return float(published_log_levels(self._density, self.settings.instant_level)[0])
        return float(-self._density.log_scale[0])

    @cached_property
    def _threshold(self) -> float:
        """The score below which a point is an outlier: calibrated, where p reaches ``level``."""
        if self.settings.thresholds == "published":
            return 0.0
        rank_p_value(0.0, self._left_out, self.units, self.settings)  # Raises with too few.
        weights, order = unit_weights(self.units), np.argsort(self._left_out)
        allowed = self.settings.level * (weights.sum() + 1) - 1 + 1e-9
        return float(self._left_out[order[np.cumsum(weights[order]) > allowed][0]])

    def _score(self, point: Floats) -> float:
        return float(self._density.log_at((point / self._scale)[None])[0] - self._zero)

    def p_value(self, point: Floats) -> float:
        """Return how often a left-out control lies at as low a density."""
        return rank_p_value(-self._score(point), -self._left_out, self.units, self.settings)

    def is_outlier(self, point: Floats) -> bool:
        """Tell whether a point lies in the outlier region."""
        return self._score(point) < self._threshold

    def surface(self, steps: int = 320) -> tuple[Floats, Floats]:
        """Return a ``(2, steps)`` grid, and scores on it that are negative among outliers."""
        return surface(self._density, 0, self._zero + self._threshold, steps, self._scale)


def surface(
    density: Density, instant: int, log_level: float, steps: int, scale: Floats | float = 1.0
) -> tuple[Floats, Floats]:
    """Return one instant's grid, and its log density above the outlier region's."""
    now = slice(instant, instant + 1)
    grid = grid_of(density, steps)[:, now]
    mean = density.mean[:, now, None]
    grid = mean + 1.5 * (grid - mean)  # A calibrated region can be wider than the mass.
    values = np.asarray(density.on_grid(grid, now)[0], dtype=float)
    return grid[:, 0] * np.reshape(scale, (-1, 1)), np.log(values + 1e-300) - log_level
