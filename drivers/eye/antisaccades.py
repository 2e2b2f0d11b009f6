"""Whether the simulated person resists a target that is not to be looked at."""

import math
from dataclasses import dataclass

import numpy as np

from pursuitlab.drivers.eye.settings import EyeParameters

CORRECTION_SPREAD = 0.25


@dataclass(frozen=True)
class Resolve:
    """How one jump in an anti-saccade block will be met."""

    errs: bool
    #: From the end of the wrong saccade to the one that puts it right, if any does.
    correction_s: float | None


class Inhibition:
    """Decides once for each jump, however often it is asked."""

    def __init__(self, parameters: EyeParameters, random: np.random.Generator) -> None:
        self._parameters, self._random = parameters, random
        self._jump_s = -math.inf

    def resolve(self, jump_s: float) -> Resolve:
        """Return what becomes of the jump at that time."""
        if jump_s != self._jump_s:
            eye, (error, correction) = self._parameters, self._random.random(2)
            delay_s = eye.anti_correction_s * self._random.lognormal(0, CORRECTION_SPREAD)
            corrects = correction < eye.anti_corrected_share
            self._jump_s = jump_s
            self._resolve = Resolve(error < eye.anti_error_share, delay_s if corrects else None)
        return self._resolve
