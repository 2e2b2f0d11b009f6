"""What every model takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from pursuitlab.analysis.settings import AnalysisSettings
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Floats, Ints
from pursuitlab.records.errors import PursuitLabError

#: A model starts at rest on the target, which the eye may not have done, so the first second
#: is neither fitted nor scored.
SETTLING_SAMPLES = round(GRID_HZ)

Complexes: TypeAlias = NDArray[np.complex128]
Intervals: TypeAlias = dict[str, tuple[float, float]]
ModelT = TypeVar("ModelT", bound="Model")


class UnfitError(PursuitLabError):
    """The data cannot support a model. The message is the reason shown in place of numbers."""


@dataclass(frozen=True, eq=False)
class Series:
    """One axis of one trial at ``GRID_HZ``. ``gaze`` is NaN where lost; ``target`` is finite."""

    target: Floats
    gaze: Floats

    @cached_property
    def rows(self) -> Ints:
        """The samples that are fitted and scored."""
        return np.flatnonzero(np.isfinite(self.gaze[SETTLING_SAMPLES:])) + SETTLING_SAMPLES

    @cached_property
    def observed(self) -> Floats:
        """The gaze at ``rows``."""
        return self.gaze[self.rows]


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """A map from target to gaze. ``theta`` holds the free numbers, as the solver sees them."""

    theta: Floats

    @abstractmethod
    def linearise(self, target: Floats) -> tuple[Floats, Floats]:
        """Return the ``(n,)`` free-run output and its ``(len(theta), n)`` derivatives."""

    @abstractmethod
    def parameters(self) -> dict[str, float]:
        """Return the numbers to report, each a smooth function of ``theta``."""

    def simulate(self, target: Floats) -> Floats:
        """Return the free-run output for a target at ``GRID_HZ``."""
        return self.linearise(target)[0]

    def simulate_many(self, targets: Floats) -> Floats:
        """Return the output for each row of ``targets``."""
        return np.array([self.simulate(target) for target in targets])

    def bounds(self) -> tuple[Floats, Floats]:
        """Return the lowest and the highest ``theta``."""
        return np.full(len(self.theta), -np.inf), np.full(len(self.theta), np.inf)

    def transfer(self, frequency_hz: Floats) -> Complexes | None:
        """Return the frequency response, which only a linear model has."""
        return None

    def details(self) -> dict[str, Any]:
        """Return whatever else describes the model, as JSON."""
        return {}

    def curves(self) -> dict[str, Floats]:
        """Return the arrays that are particular to this kind of model."""
        return {}

    def at(self: ModelT, theta: Floats) -> ModelT:
        """Return the same structure with other free numbers."""
        return replace(self, theta=theta)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A fitted model. Its intervals are deferred, because refits on part of a trial need none."""

    model: Model
    intervals: Callable[[], Intervals]
    details: Mapping[str, Any] = field(default_factory=dict)


ResultT = TypeVar("ResultT")


class Problem:
    """The trials to fit together. Models start from simpler ones, which are found only once."""

    def __init__(self, trials: Sequence[Series], settings: AnalysisSettings) -> None:
        self.trials = [trial for trial in trials if len(trial.rows)]
        self.settings = settings
        self.observed = np.concatenate([np.empty(0), *(t.observed for t in self.trials)])
        self._solved: dict[object, Any] = {}

    def solved(self, solve: Callable[["Problem"], ResultT]) -> ResultT:
        """Return ``solve(self)``, remembering it."""
        if solve not in self._solved:
            self._solved[solve] = solve(self)
        result: ResultT = self._solved[solve]
        return result

    def gather(self, signals: Callable[[Floats], Floats]) -> Floats:
        """Return ``signals(target)``, time last, at the fitted samples of all the trials."""
        return _joined([signals(t.target).take(t.rows, axis=-1) for t in self.trials])

    def linearise(self, model: Model) -> tuple[Floats, Floats]:
        """Return the residuals and the output's derivatives at the fitted samples."""
        outputs, slopes = [], []
        for trial in self.trials:
            output, slope = model.linearise(trial.target)
            outputs.append(output.take(trial.rows))
            slopes.append(slope.take(trial.rows, axis=1))
        return self.observed - _joined(outputs), _joined(slopes)


def _joined(parts: list[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


@dataclass(frozen=True, eq=False)
class Fit:
    """A model fitted to one axis, with 95% intervals for its parameters."""

    model: Model
    parameters: Mapping[str, float]
    intervals: Mapping[str, tuple[float, float]]
    details: Mapping[str, Any]

    def simulate(self, target: Floats) -> Floats:
        """Return the free-run output for a finite target sampled at ``GRID_HZ``."""
        target = np.ascontiguousarray(target, dtype=float)
        if target.ndim != 1 or len(target) < 2 or not np.isfinite(target).all():
            raise PursuitLabError("a target to simulate is one axis of at least two finite samples")
        return self.model.simulate(target)
