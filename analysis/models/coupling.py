"""Horizontal and vertical together: how much of each gaze axis follows the other target axis."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.models.gain_delay import GainDelay, delayed
from pursuitlab.analysis.models.interface import Fit, Problem, UnfitError
from pursuitlab.analysis.models.solver import minimise, regress
from pursuitlab.analysis.models.uncertainty import intervals
from pursuitlab.records.arrays import Floats

#: The share of the other axis's variance that this axis's position and velocity must leave.
_LEAST_INDEPENDENCE = 0.2


@dataclass(frozen=True, eq=False)
class Coupled(GainDelay):
    """The baseline plus ``theta[3]`` times the other axis, equally late. Targets are ``(2, n)``."""

    def linearise(self, target: Floats) -> tuple[Floats, Floats]:
        """Return the output and its derivatives."""
        gain, delay_s, offset, cross = self.theta
        (own, own_slope), (other, other_slope) = (delayed(axis, delay_s) for axis in target)
        slopes = [own, gain * own_slope + cross * other_slope, np.ones_like(own), other]
        return gain * own + cross * other + offset, np.array(slopes)

    def parameters(self) -> dict[str, float]:
        """Return the baseline's parameters and the cross gain."""
        return {**super().parameters(), "cross_gain": float(self.theta[3])}


def fit(problem: Problem, baseline: Fit) -> Fit:
    """Fit one row of the gain matrix. Each target holds the gaze's own axis, then the other."""
    start = Coupled(np.append(baseline.model.theta, 0.0))
    slopes = problem.linearise(start)[1]
    unexplained = slopes[3] - regress(slopes[:3], slopes[3]) @ slopes[:3]
    if not unexplained.var() > _LEAST_INDEPENDENCE * slopes[3].var():
        raise UnfitError("The target's two axes move together, as on a line or a circle.")
    solution = minimise(start, problem)
    return Fit(solution.model, solution.model.parameters(), intervals(solution), {})
