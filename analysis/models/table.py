"""The models by name, and the one way to fit any of them."""

from collections.abc import Callable

import numpy as np

from pursuitlab.analysis.models import arx, gain_delay, greybox, linear, volterra, wiener
from pursuitlab.analysis.models.excitation import require_richness
from pursuitlab.analysis.models.interface import Estimate, Fit, Problem, UnfitError
from pursuitlab.analysis.models.uncertainty import NOT_IDENTIFIED
from pursuitlab.analysis.settings import BASELINE

#: The simplest first, which is the order of preference.
ESTIMATORS: dict[str, Callable[[Problem], Estimate]] = {
    BASELINE: gain_delay.fit,
    "greybox": greybox.fit,
    "arx": arx.fit,
    "linear": linear.fit,
    "wiener": wiener.fit,
    "volterra": volterra.fit,
}
LINEAR_MODELS = {BASELINE, "arx", "linear"}


def fit_model(name: str, problem: Problem) -> Fit:
    """Fit a model, or raise ``UnfitError`` with the reason why these data cannot support it."""
    if name != BASELINE:
        problem.solved(ESTIMATORS[BASELINE]).intervals()  # Raises if the gaze does not follow.
        problem.solved(require_richness)
    estimate = problem.solved(ESTIMATORS[name])
    model, intervals = estimate.model, estimate.intervals()
    if not np.isfinite(list(intervals.values())).all():
        raise UnfitError(NOT_IDENTIFIED)
    return Fit(model, model.parameters(), intervals, {**model.details(), **estimate.details})
