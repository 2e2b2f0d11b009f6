"""The share of a part in which the eyes were seen."""

import math

import numpy as np

from pursuitlab.records.recording import Recording

#: Borys et al. (2017, section 3.5) leave out a part with less.
LEAST_TRACKING_RATIO = 0.9


def tracking_ratio(recording: Recording) -> float:
    """Return the samples with gaze over those that were due. One that never came is lost."""
    if len(recording.time_s) < 2:
        return 0.0
    span_s = float(np.ptp(recording.time_s)) + 1 / recording.rate_hz
    due = max(span_s, recording.drawing.end_s if recording.drawing else 0.0) * recording.rate_hz
    seen = np.isfinite(recording.gaze_deg).any(axis=1).sum()
    return float(seen / max(round(due), len(recording.time_s)))


def why_excluded(recording: Recording) -> str | None:
    """Return the reason to leave a part out, if its tracking ratio gives one."""
    if (ratio := tracking_ratio(recording)) >= LEAST_TRACKING_RATIO:
        return None
    percent = math.floor(1000 * ratio) / 10
    return f"the tracking ratio was {percent:g}%, under {LEAST_TRACKING_RATIO:.0%}"
