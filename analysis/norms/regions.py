"""Outlier regions as published: where a density's least probable share lies."""

import numpy as np

from pursuitlab.analysis.norms.densities import Density, Normal
from pursuitlab.records.arrays import Floats

GRID_STEPS = 64
#: Grids are made for this many instants at a time, which keeps them in the processor's cache.
_BLOCK = 32


def outlier_level(values: Floats, cell_size: Floats | float, alpha: float) -> Floats:
    """Return the value at or below which any density holds ``alpha`` of its mass.

    Paper III, (13). ``values`` is ``(densities, ...)`` on uniform grids, whose cells have the
    length, area or volume ``cell_size``.
    """
    ordered = np.sort(values.reshape(len(values), -1))
    allowed = np.reshape(alpha / cell_size, (-1, 1)).astype(ordered.dtype)
    summed = np.count_nonzero(np.cumsum(ordered, axis=1) <= allowed, axis=1)
    return np.asarray(ordered[np.arange(len(ordered)), np.maximum(summed - 1, 0)], dtype=float)


def grid_of(density: Density, steps: int = GRID_STEPS) -> Floats:
    """Return a grid for each instant that covers its density."""
    unit = np.linspace(-1, 1, steps)
    return np.asarray(density.mean[..., None] + density.reach[..., None] * unit)


def published_log_levels(density: Density, alpha: float) -> Floats:
    """Return the log density below which gaze is an outlier at each instant (Paper III, 4)."""
    if isinstance(density, Normal):
        from scipy.special import chdtri

        return np.asarray(-chdtri(len(density.mean), alpha) / 2 - density.log_scale)
    grid = grid_of(density)
    cell_sizes = (grid[..., 1] - grid[..., 0]).prod(axis=0)
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(cell_sizes), _BLOCK)]
    levels = [outlier_level(density.on_grid(grid[:, b], b), cell_sizes[b], alpha) for b in blocks]
    return np.asarray(np.log(np.maximum(np.concatenate(levels), np.finfo(np.float32).tiny)))
