"""Free-run errors on data that a model was not fitted to, and the choice that follows."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from pursuitlab.analysis.models.interface import (
    SETTLING_SAMPLES,
    Model,
    Problem,
    Series,
    UnfitError,
)
from pursuitlab.analysis.models.table import ESTIMATORS, LINEAR_MODELS
from pursuitlab.analysis.models.uncertainty import blocks, student
from pursuitlab.analysis.settings import BASELINE
from pursuitlab.records.arrays import Floats

#: The residuals at the scored samples of each trial.
Errors: TypeAlias = Sequence[Floats]

#: The share by which a richer model must cut the error. A nonlinear one can go far wrong where
#: another target leaves the range that it saw, so it must beat every simpler model, and by more.
_LINEAR_GAIN, _NONLINEAR_GAIN = 0.05, 0.10
#: Differences below this, in degrees, are rounding and not evidence.
_NEGLIGIBLE_ERROR = 0.005


def errors_on(model: Model, trials: Sequence[Series]) -> Errors:
    """Return the free-run residuals at the valid samples after each trial's first second."""
    return [trial.observed - model.simulate(trial.target)[trial.rows] for trial in trials]


def rmse(errors: Errors | None) -> float | None:
    """Return the mean of the trials' root-mean-square errors, if there is a finite one."""
    if not errors:
        return None
    with np.errstate(over="ignore"):
        mean = float(np.mean([np.sqrt(np.mean(residuals**2)) for residuals in errors]))
    return mean if np.isfinite(mean) else None


class Halves:
    """Two-fold cross-validation: fit on one half of each trial and predict the other half."""

    def __init__(self, problem: Problem) -> None:
        self._trials = problem.trials
        self._middles = [int(trial.rows[len(trial.rows) // 2]) for trial in problem.trials]
        pairs = list(zip(self._trials, self._middles, strict=True))
        early = [_part(trial, slice(middle)) for trial, middle in pairs]
        late = [_part(trial, slice(middle - SETTLING_SAMPLES, None)) for trial, middle in pairs]
        self._problems = [Problem(half, problem.settings) for half in (early, late)]

    def errors(self, name: str) -> Errors | None:
        """Return each sample's residual under the fit that did not see it, if both fits exist."""
        try:
            for problem in self._problems:
                problem.solved(ESTIMATORS[BASELINE])
            models = [problem.solved(ESTIMATORS[name]).model for problem in self._problems]
        except UnfitError:
            return None
        by_early, by_late = (errors_on(model, self._trials) for model in models)
        return [
            np.where(trial.rows < middle, by_late[k], by_early[k])
            for k, (trial, middle) in enumerate(zip(self._trials, self._middles, strict=True))
        ]


def _part(trial: Series, samples: slice) -> Series:
    return Series(trial.target[samples], trial.gaze[samples])


def best_model(held_out: Mapping[str, Errors]) -> str:
    """Return the simplest model that no richer one clearly beats. Unjudged, it is the baseline."""
    best = BASELINE
    simpler: list[str] = []
    for name in (name for name in ESTIMATORS if {name, BASELINE} <= held_out.keys()):
        rivals = [best] if name in LINEAR_MODELS else simpler
        share = _LINEAR_GAIN if name in LINEAR_MODELS else _NONLINEAR_GAIN
        errors = held_out[name]
        is_smaller = all(_much_smaller(errors, held_out[rival], share) for rival in rivals)
        if is_smaller and _beyond_chance(errors, held_out[best]):
            best = name
        simpler.append(name)
    return best


def _much_smaller(challenger: Errors, holder: Errors, share: float) -> bool:
    # Each trial has its own calibration error, which a model can match by luck. The gain must
    # therefore remain when every trial's mean residual is taken out.
    pairs = [map(rmse, (challenger, holder)), map(rmse, map(_centred, (challenger, holder)))]
    return all(
        new is not None and old is not None and old - new > max(share * old, _NEGLIGIBLE_ERROR)
        for new, old in pairs
    )


def _beyond_chance(challenger: Errors, holder: Errors) -> bool:
    """Test the squared errors in pairs, over blocks that are nearly independent."""
    saving = np.concatenate(_centred(holder)) ** 2 - np.concatenate(_centred(challenger)) ** 2
    means = np.array([block.mean() for block in blocks(saving)])
    return bool(means.mean() > student(len(means)) * means.std(ddof=1) / np.sqrt(len(means)))


def _centred(errors: Errors) -> Errors:
    return [residuals - residuals.mean() for residuals in errors]
