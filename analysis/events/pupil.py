"""The pupil's change from its size at the start, as in Borys et al. (2017)."""

import numpy as np

from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import Recording

BASELINE_S = 0.1


def pupil_change_mm(recording: Recording, baseline_s: float = BASELINE_S) -> dict[str, Floats]:
    """Return each eye's diameter at each sample, less its mean over the first ``baseline_s``.

    An eye that was not seen in that time has no baseline, and is NaN throughout.
    """
    early = recording.time_s < recording.time_s[:1] + baseline_s
    changes_mm = {}
    for eye, pupil_mm in recording.pupils_mm.items():
        seen = pupil_mm > 0
        baseline_mm = pupil_mm[early & seen].mean() if (early & seen).any() else np.nan
        changes_mm[eye] = np.where(seen, pupil_mm - baseline_mm, np.nan)
    return changes_mm
