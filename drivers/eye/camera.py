"""What a video tracker makes of the simulated eye."""

import numpy as np

from pursuitlab.drivers.eye.settings import EyeParameters
from pursuitlab.drivers.eye.wander import Wander
from pursuitlab.records.arrays import Floats, Records
from pursuitlab.records.samples import GAZE, blank

SIDES = ("left", "right")
#: A lid over the top of the pupil moves its centre down and makes it look smaller.
LID_SHIFT_DEG = 4.0
LID_SHRINKAGE = 0.5
PUPIL_BAND_HZ = (0.02, 0.5)
PUPIL_UNREST = 0.04
PUPIL_NOISE_MM = 0.01


class Camera:
    """Adds each eye's calibration error and noise, the pupils and the lids' artefacts."""

    def __init__(self, parameters: EyeParameters, random: np.random.Generator) -> None:
        self._parameters = parameters
        self._random = random
        self._unrest = Wander(random, *PUPIL_BAND_HZ)
        self.offsets_deg = {side: random.normal(0, parameters.offset_deg, 2) for side in SIDES}

    def measure(self, time_s: Floats, position_deg: Floats, closure: Floats) -> Records:
        """Return rows of ``GAZE`` stamped with the simulation's own time."""
        eye = self._parameters
        covered = np.where(closure < 1, closure * closure, np.nan)
        apparent_deg = position_deg - np.outer(covered, [0.0, LID_SHIFT_DEG])
        pupil_mm = eye.pupil_mm * (1 + PUPIL_UNREST * self._unrest.at(time_s))
        pupil_mm *= 1 - LID_SHRINKAGE * covered
        # Drawn sample by sample, so that the size of a batch changes nothing.
        noise = self._random.standard_normal((len(time_s), len(SIDES), 3))
        rows = blank(GAZE, len(time_s))
        rows["time_s"] = rows["device_time_s"] = time_s
        rows["gaze_deg"] = np.nan
        for index, side in enumerate(SIDES):
            error_deg = self.offsets_deg[side] + eye.noise_deg * noise[:, index, :2]
            rows[f"{side}_deg"] = apparent_deg + error_deg
            rows[f"{side}_pupil_mm"] = pupil_mm + PUPIL_NOISE_MM * noise[:, index, 2]
        return rows
