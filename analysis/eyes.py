"""The mean of the valid eyes, without the step that losing one of them would make."""

import numpy as np

from pursuitlab.analysis.artefacts import frozen
from pursuitlab.analysis.series import SD_PER_MAD, middle
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import Recording, mean_of_eyes

#: No screen reaches farther from its centre.
OFF_SCREEN_DEG = 60.0


def mean_gaze(recording: Recording) -> tuple[list[int], Floats, float]:
    """Return the axes recorded, the mean on them, and how much the eyes' difference varies."""
    eyes_deg = [_believable(eye_deg, recording) for eye_deg in recording.eyes_deg.values()]
    # Some trackers fill the columns of an eye that they do not track with one value.
    eyes_deg = [eye_deg for eye_deg in eyes_deg if (np.abs(np.diff(eye_deg)) > 0).any()] or eyes_deg
    columns_deg = mean_of_eyes((eye_deg.T for eye_deg in eyes_deg), len(recording.time_s))
    mean_deg = np.ascontiguousarray(columns_deg.T)
    counts = np.isfinite(mean_deg).sum(axis=1)
    axes = np.flatnonzero(counts > counts.max() / 2).tolist()
    disagreement_deg = 0.0
    for axis in axes if len(eyes_deg) == 2 else []:
        one_deg, other_deg = (eye_deg[axis] for eye_deg in eyes_deg)
        varies_deg = _restore_offset(mean_deg[axis], one_deg, other_deg, recording)
        disagreement_deg = max(disagreement_deg, varies_deg)
    return axes, mean_deg[axes], disagreement_deg


def _believable(eye_deg: Floats, recording: Recording) -> Floats:
    """Return one eye as ``(2, samples)``, NaN where it is off the screen or frozen."""
    rows_deg = np.array(eye_deg.T, dtype=float, order="C")
    rows_deg[np.abs(rows_deg) >= OFF_SCREEN_DEG] = np.nan
    if recording.origin != "pointer":
        rows_deg[:, frozen(rows_deg, recording.rate_hz)] = np.nan
    return rows_deg


def _restore_offset(
    mean_deg: Floats, one_deg: Floats, other_deg: Floats, trial: Recording
) -> float:
    """Move a lone eye to where the mean would be, and return the deviation of the eyes' offset."""
    has_one, has_other = np.isfinite(one_deg), np.isfinite(other_deg)
    both, alone = np.flatnonzero(has_one & has_other), np.flatnonzero(has_one ^ has_other)
    if len(both) == 0:
        return 0.0
    # Medians over a quarter of a second ignore the lid's artefact beside the loss.
    size = int(np.clip(trial.rate_hz / 4, 1, len(both)))
    blocks = both[: len(both) // size * size].reshape(-1, size)
    offsets_deg = middle((other_deg - one_deg)[blocks])
    half_deg = np.interp(trial.time_s[alone], trial.time_s[blocks[:, size // 2]], offsets_deg) / 2
    mean_deg[alone] += np.where(has_one[alone], half_deg, -half_deg)
    return SD_PER_MAD * float(middle(np.abs(offsets_deg - middle(offsets_deg))))
