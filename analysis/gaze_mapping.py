"""Our own calibration: a polynomial from a tracker's gaze to the points that were looked at."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.validation import Look
from pursuitlab.records.arrays import Bools, Floats
from pursuitlab.records.calibration import polynomial_terms

AFFINE, QUADRATIC = 3, 6
LEAST_POINTS = 4
#: A point this far from the map that the others agree on was not looked at.
STRAY_DEG = 1.5
#: A map that stretches or shrinks by more than this rests on gaze that did not follow.
MAX_STRETCH = 2.0
_LEAST_SEEN = 0.3


@dataclass(frozen=True, eq=False)
class GazeMapping:
    """``weights`` multiply ``polynomial_terms``; ``used`` marks the looks that they rest on."""

    weights: Floats
    used: Bools


def fit_mapping(time_s: Floats, eye_deg: Floats, looks: Sequence[Look]) -> GazeMapping | None:
    """Fit one eye's map, or return ``None`` if too few points were seen and followed.

    Each look counts by its median, which ignores blinks and glances away. The map is the one
    that most points agree on, and it bends only if that predicts left-out points clearly better.
    """
    seen_deg = np.array([_median_deg(eye_deg[look.rows(time_s)]) for look in looks])
    points_deg = np.array([look.point_deg for look in looks])
    terms = polynomial_terms(seen_deg)
    seen = np.flatnonzero(np.isfinite(seen_deg).all(axis=1))
    for strays in range(len(seen) // 4 + 1):
        fits = [
            (*_fit(terms[rows], points_deg[rows]), rows)
            for kept in itertools.combinations(seen, len(seen) - strays)
            if len(rows := list(kept)) >= LEAST_POINTS
        ]
        agreeing = [fit for fit in fits if fit[1].max() < STRAY_DEG and _is_plausible(fit[0])]
        if agreeing:
            weights, _, rows = min(agreeing, key=lambda fit: _doubt(fit[0], fit[1]))
            return GazeMapping(weights, np.isin(np.arange(len(looks)), rows))
    return None


def _median_deg(gaze_deg: Floats) -> Floats:
    valid = np.isfinite(gaze_deg).all(axis=1)
    if valid.sum() < max(3, _LEAST_SEEN * len(gaze_deg)):
        return np.full(2, np.nan)
    return np.asarray(np.median(gaze_deg[valid], axis=0))


def _fit(terms: Floats, points_deg: Floats) -> tuple[Floats, Floats]:
    """Return the weights of the affine or the quadratic map, and each point's misfit."""
    fits = []
    for count in [AFFINE, QUADRATIC] if len(terms) >= QUADRATIC + 2 else [AFFINE]:
        inverse = np.linalg.pinv(terms[:, :count])
        weights = inverse @ points_deg
        misfit_deg = np.linalg.norm(terms[:, :count] @ weights - points_deg, axis=1)
        leverage = np.einsum("ij,ji->i", terms[:, :count], inverse)
        # Dividing by this turns a point's misfit into its error when it is left out.
        left_out_deg = misfit_deg / np.maximum(1 - leverage, 1e-6)
        handicap = 2 if count == QUADRATIC else 1
        # Halfway between the two, a stray corner stands out though it drags the map after it.
        fits.append(
            (handicap * np.mean(left_out_deg**2), weights, np.sqrt(misfit_deg * left_out_deg))
        )
    return min(fits, key=lambda fit: fit[0])[1:]


def _doubt(weights: Floats, misfit_deg: Floats) -> float:
    # Of five points, either end of a diagonal could be the stray one. The milder map is likelier.
    return float(np.mean(misfit_deg**2) + np.sum((weights[1:AFFINE] - np.eye(2)) ** 2))


def _is_plausible(weights: Floats) -> bool:
    stretches = np.linalg.svd(weights[1:AFFINE], compute_uv=False)
    return bool(stretches.max() < MAX_STRETCH and stretches.min() > 1 / MAX_STRETCH)
