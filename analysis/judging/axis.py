"""One axis of a trial: each model fitted, then judged on data that it has not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pursuitlab.analysis.judging import held_out, responses
from pursuitlab.analysis.judging.held_out import Errors, Halves, errors_on, rmse
from pursuitlab.analysis.judging.validation import Scored, validation_rmse
from pursuitlab.analysis.models.interface import Fit, Problem, Series, UnfitError
from pursuitlab.analysis.models.table import fit_model
from pursuitlab.analysis.models.uncertainty import autocorrelation
from pursuitlab.analysis.settings import BASELINE, Signal
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Floats

LAG_S = np.arange(121) / GRID_HZ


@dataclass(frozen=True, eq=False)
class JudgedFit(Fit):
    """A fit with its free-run errors, in the unit of the signal that was fitted."""

    trial: Series = field(repr=False)
    signal: Signal
    held_out_errors: Errors | None = field(repr=False)
    validation_rmse: float | None

    @cached_property
    def output(self) -> Floats:
        """The free-run output on the trial itself."""
        return self.model.simulate(self.trial.target)

    @property
    def rmse(self) -> float | None:
        """The error on the trial itself."""
        return rmse([self.trial.observed - self.output[self.trial.rows]])

    @property
    def held_out_rmse(self) -> float | None:
        """The error on the data that the axis's ``held_out`` names."""
        return rmse(self.held_out_errors)

    @cached_property
    def curves(self) -> dict[str, Floats]:
        """What can be plotted of the model, beside its output."""
        gain, phase_deg = responses.bode(self.model, self.signal)
        residuals = (self.trial.gaze - self.output)[self.trial.rows[0] :]
        return {
            "autocorrelation": autocorrelation(residuals, len(LAG_S)),
            "gain": gain,
            "phase_deg": phase_deg,
            "step_velocity_deg_s": responses.step_velocity(self.model, self.signal),
            **self.model.curves(),
        }


@dataclass(frozen=True, eq=False)
class AxisAnalysis:
    """The models tried so far: each is in ``fits``, or in ``withheld`` with the reason."""

    fits: Mapping[str, JudgedFit] = field(default_factory=dict)
    withheld: Mapping[str, str] = field(default_factory=dict)
    #: What the held-out data were, in plain words.
    held_out: str | None = None
    #: Gain and delay of the position, whichever signal the models were fitted to, or why not.
    position: Fit | str | None = None

    @property
    def best_model(self) -> str | None:
        """The simplest model that no other clearly beats on the held-out data."""
        if BASELINE not in self.fits:
            return None
        errors = {name: fit.held_out_errors for name, fit in self.fits.items()}
        return held_out.best_model({name: each for name, each in errors.items() if each})


@dataclass(frozen=True, eq=False)
class AxisJudge:
    """Fits ``problem``, whose first trial is the one shown, and judges each fit."""

    problem: Problem
    others: Sequence[Series]
    validate: Sequence[Scored]

    def with_model(self, axis: AxisAnalysis, name: str) -> AxisAnalysis:
        """Return ``axis`` with one more model."""
        try:
            fit = self._judged(name)
        except UnfitError as error:
            return replace(axis, withheld={**axis.withheld, name: str(error)})
        words = self._held_out_words(fit) if name == BASELINE else axis.held_out
        return replace(axis, fits={**axis.fits, name: fit}, held_out=words)

    def _judged(self, name: str) -> JudgedFit:
        fit = fit_model(name, self.problem)
        errors = errors_on(fit.model, self.others) if self.others else self._halves.errors(name)
        return JudgedFit(
            **vars(fit),
            trial=self.problem.trials[0],
            signal=self.problem.settings.signal,
            held_out_errors=errors if rmse(errors) is not None else None,
            validation_rmse=validation_rmse(fit.model, self.validate),
        )

    @cached_property
    def _halves(self) -> Halves:
        return Halves(self.problem)

    def _held_out_words(self, baseline: JudgedFit) -> str:
        if count := len(self.others):
            return "1 other trial" if count == 1 else f"{count} other trials"
        if baseline.held_out_errors is None:
            return "none: the model cannot be fitted to half of the trial"
        whole = "the trial" if len(self.problem.trials) == 1 else "the trials"
        return f"each half of {whole}, predicted from the other half"
