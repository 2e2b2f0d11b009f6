"""The calibration that trials are recorded with, and the quick check of it before each trial."""

import math
from dataclasses import dataclass, replace
from typing import Any

from pursuitlab.analysis.eog.calibration import recheck_eog_scale
from pursuitlab.analysis.validation import WORST_POINT_FACTOR, point_quality
from pursuitlab.app.live.attempt import Attempt
from pursuitlab.app.live.looks import PATIENT_TRIES, Looks, Procedure
from pursuitlab.protocols.targets import CENTRE, sweep_points
from pursuitlab.records.calibration import Calibration
from pursuitlab.records.recording import mean_of_eyes

#: An EOG's scale follows a change in sensitivity between these shares. Less is within the
#: check's own error; more is a loose electrode rather than a change of light.
LEAST_RESCALING, MOST_RESCALING = 0.03, 0.3


@dataclass(frozen=True)
class Accepted:
    """An attempt that passed, or that the operator chose for a stated reason."""

    attempt: Attempt
    override: str | None = None
    #: The EOG's present sensitivity over that at its calibration.
    sensitivity: float = 1.0
    #: Its number in the study, once a trial has used it.
    id: int | None = None

    @property
    def calibration(self) -> Calibration:
        """What is applied to the raw samples."""
        calibration = self.attempt.calibration or Calibration()
        if calibration.eog is None:
            return calibration
        return calibration.model_copy(update={"eog": calibration.eog.rescaled(self.sensitivity)})


@dataclass(frozen=True)
class DriftCheck:
    """What the check found, the calibration to go on with, and why not to, if so."""

    figures: dict[str, Any]
    accepted: Accepted
    problem: str | None = None


def check_drift(
    looks: Looks, accepted: Accepted, field_deg: float, limit_deg: float
) -> Procedure[DriftCheck]:
    """Look at the centre, or for EOG at a few steps. Gaze is never shifted to match."""
    original = accepted.attempt.calibration
    if original and original.eog:
        for point_deg in sweep_points(field_deg):
            yield from looks.show(point_deg)
            yield from looks.take(point_deg)
        return _rescaled(accepted, recheck_eog_scale(original.eog, looks.samples, looks.target))
    yield from looks.show(CENTRE)
    yield from looks.take(CENTRE, PATIENT_TRIES)
    samples = looks.samples
    samples = samples[looks.taken[CENTRE].rows(samples["time_s"])]
    gaze_deg = mean_of_eyes(accepted.calibration.eyes_deg(samples).values(), len(samples))
    offset_deg = point_quality(gaze_deg, CENTRE).accuracy_deg
    if math.isnan(offset_deg):
        return DriftCheck({"offset_deg": None}, accepted, "no eyes were seen at the centre")
    # One point is held to what the validation allows its worst one.
    has_drifted = offset_deg > WORST_POINT_FACTOR * limit_deg
    problem = f"the gaze is now {offset_deg:.1f}° off at the centre" if has_drifted else None
    return DriftCheck({"offset_deg": offset_deg}, accepted, problem)


def _rescaled(accepted: Accepted, ratio: float | None) -> DriftCheck:
    figures = {"sensitivity": ratio}
    if ratio is None:
        return DriftCheck(figures, accepted, "the EOG showed no clear steps")
    if abs(ratio - 1) > MOST_RESCALING:
        return DriftCheck(figures, accepted, f"the EOG is now {ratio:.0%} of its calibrated size")
    if abs(ratio / accepted.sensitivity - 1) > LEAST_RESCALING:
        accepted = replace(accepted, sensitivity=ratio, id=None)
    return DriftCheck(figures, accepted)
