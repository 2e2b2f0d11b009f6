"""The grey-box model of Paper I: a muscle-driven eye under a controller with a dynamic gain."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from pursuitlab.analysis.models import gain_delay
from pursuitlab.analysis.models.eye_plant import follow
from pursuitlab.analysis.models.interface import Estimate, Intervals, Model, Problem, UnfitError
from pursuitlab.analysis.models.solver import minimise
from pursuitlab.analysis.models.uncertainty import intervals
from pursuitlab.analysis.settings import AnalysisSettings
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Bools, Floats

#: A run is Mk, the logarithm of Mm, the eye's start less the target's, and the delay.
_LOWEST = np.array([0, np.log(1e-3), -30, 0])
_HIGHEST = np.array([0.5, np.log(10), 30, gain_delay.DELAY_RANGE_S[1]])
#: Wide enough to step over the ripple that a muscle's switching leaves in the output.
_DIFFERENCES = np.array([5e-4, 0.08, 0.2, 2e-3])
_FIRST_MKS, _FIRST_MMS = (0.001, 0.012), (0.04, 0.1, 0.25, 0.7)
_TOLERANCE = 0.1


def _free(settings: AnalysisSettings) -> Bools:
    variant = settings.greybox_variant
    is_position = settings.signal == "position"
    return np.array([variant != "static_gain", True, is_position, variant == "delayed"])


@dataclass(frozen=True, eq=False)
class Greybox(Model):
    """``theta`` holds those numbers of a run that the variant leaves free; the rest are zero.

    The initial position belongs to the fitted trial, whose target began at ``target_start_deg``.
    On another trial the eye starts as far from the target as it did there.
    """

    settings: AnalysisSettings
    target_start_deg: float = 0.0

    @property
    def run(self) -> Floats:
        """All four numbers."""
        run = np.zeros(len(_LOWEST))
        run[_free(self.settings)] = self.theta
        return run

    def linearise(self, target: Floats) -> tuple[Floats, Floats]:
        """Return the output and its forward differences."""
        free = _free(self.settings)
        runs = np.vstack([self.run, self.run + np.diag(_DIFFERENCES)[free]])
        outputs = self.outputs(runs, np.tile(target, (len(runs), 1)))
        return outputs[0], (outputs[1:] - outputs[0]) / _DIFFERENCES[free, None]

    def simulate_many(self, targets: Floats) -> Floats:
        """Return the output for each row of ``targets``."""
        return self.outputs(np.tile(self.run, (len(targets), 1)), targets)

    def outputs(self, runs: Floats, targets: Floats) -> Floats:
        """Return the output of each run for its own target."""
        settings = self.settings
        if settings.greybox_variant == "delayed":
            pairs = zip(targets, runs[:, 3], strict=True)
            targets = np.array([gain_delay.delayed(target, late_s)[0] for target, late_s in pairs])
        is_position = settings.signal == "position"
        velocity = np.diff(targets) * GRID_HZ if is_position else _midpoints(targets)
        start_deg = runs[:, 2] + targets[:, 0] * is_position
        eye_deg = follow(
            velocity,
            np.column_stack([runs[:, 0], np.exp(runs[:, 1]), start_deg]),
            settings.greybox_constants,
            settings.greybox_substeps,
            first_order=settings.greybox_variant == "first_order",
        )
        return np.ascontiguousarray(
            eye_deg if is_position else np.gradient(eye_deg, axis=1) * GRID_HZ
        )

    def parameters(self) -> dict[str, float]:
        """Return the free ones of Mk, Mm, the initial position and the delay."""
        mk, log_mm, offset_deg, delay_s = self.run
        values = np.array([mk, np.exp(log_mm), offset_deg + self.target_start_deg, delay_s])
        named = zip(("Mk", "Mm", "initial_position_deg", "delay_s"), values.tolist(), strict=True)
        return dict(pair for pair, free in zip(named, _free(self.settings), strict=True) if free)

    def bounds(self) -> tuple[Floats, Floats]:
        """Keep the gains and the delay positive and bounded."""
        free = _free(self.settings)
        return _LOWEST[free], _HIGHEST[free]

    def details(self) -> dict[str, Any]:
        """Return the variant and the constants, without which Mk and Mm mean nothing."""
        constants = self.settings.greybox_constants.model_dump()
        return {"variant": self.settings.greybox_variant, "constants": constants}


def _midpoints(values: Floats) -> Floats:
    return (values[:, 1:] + values[:, :-1]) / 2


def fit(problem: Problem) -> Estimate:
    """Minimise Paper I's (18) from the best of a few pairs of gains."""
    solution = minimise(_start(problem), problem, _TOLERANCE)
    run = solution.model.run
    if (run >= _HIGHEST).any() or (run <= _LOWEST)[1:3].any():
        raise UnfitError("A parameter ran to its limit: this eye plant cannot move like the gaze.")
    if solution.cost > problem.observed.var() * len(problem.observed):
        raise UnfitError("The eye plant explains none of the gaze.")
    return Estimate(solution.model, lambda: _without_negatives(intervals(solution)))


def _without_negatives(bounds: Intervals) -> Intervals:
    positive = {"Mk", "Mm", "delay_s"} & bounds.keys()
    return bounds | {name: (max(bounds[name][0], 0.0), bounds[name][1]) for name in positive}


def _start(problem: Problem) -> Greybox:
    _, delay_s, offset_deg = problem.solved(gain_delay.fit).model.theta
    free = _free(problem.settings)
    gains = product(_FIRST_MKS, np.log(_FIRST_MMS))
    runs = np.array([[*pair, offset_deg, max(delay_s, 0)] for pair in gains]) * free
    model = Greybox(runs[0, free], problem.settings, float(problem.trials[0].target[0]))
    outputs = problem.gather(lambda target: model.outputs(runs, np.tile(target, (len(runs), 1))))
    errors = np.nan_to_num(np.abs(outputs - problem.observed).mean(axis=1), nan=np.inf)
    return model.at(runs[errors.argmin(), free])
