"""Whether the equipment is fit to record with, and where the subject's head should go."""

import time
from dataclasses import dataclass

import numpy as np

from pursuitlab.app.live.presenter import Opened
from pursuitlab.app.live.setup import Setup
from pursuitlab.app.live.watch import Glimpse
from pursuitlab.records.study import Study
from pursuitlab.records.study.database import StorageError

LEAST_RATE_HZ = 50.0
LEAST_REFRESH_HZ = 59.0
#: A sample stamped further ahead of our clock than this is on another clock.
_MOST_AHEAD_S = 0.02
_MOST_BEHIND_S = 0.3
#: Sitting this much nearer or farther than stated changes every angle by as much.
DISTANCE_TOLERANCE = 0.05
_BOX_TOLERANCE = 0.2
_MOVES = [("to their right", "to their left"), ("up", "down"), ("back", "closer")]


@dataclass(frozen=True)
class Finding:
    """One line of the check."""

    name: str
    text: str
    is_fine: bool


def check_equipment(
    recent: Glimpse, opened: Opened, problem: str | None, study: Study
) -> list[Finding]:
    """Check the tracker, its rate, the screen's refresh, the disk and the clock."""
    streaming = recent.is_streaming and problem is None
    rate_hz = recent.rate_hz if recent.is_streaming else 0.0
    refresh_hz, synchronised = 1 / opened.refresh.period_s, opened.refresh.synchronised
    refresh = f"{refresh_hz:.0f} Hz" if synchronised else "flips do not wait for the refresh"
    return [
        Finding("Tracker", "sending" if streaming else "no usable samples", streaming),
        Finding("Rate", f"{rate_hz:.0f} Hz, measured", rate_hz >= LEAST_RATE_HZ),
        Finding("Screen", refresh, synchronised and refresh_hz >= LEAST_REFRESH_HZ),
        _disk(study),
        _clock(recent),
    ]


def head_hint(recent: Glimpse, setup: Setup) -> tuple[str, bool]:
    """Return what to tell the operator about the head, and whether all is well."""
    if not recent.eyes_found:
        return (
            "No eyes. Check that the tracker faces the subject, and that nothing hides them.",
            False,
        )
    if len(recent.eyes_seen) == 1 and "gaze" not in recent.eyes_seen:
        return f"Only the {recent.eyes_seen[0]} eye is seen. Check glasses, hair and lids.", False
    stated_cm, measured_cm = setup.monitor.distance_cm, recent.distance_cm
    if measured_cm is not None and abs(measured_cm / stated_cm - 1) > DISTANCE_TOLERANCE:
        return (
            f"The eyes are {measured_cm:.0f} cm from the screen, not the {stated_cm:g} cm of the "
            "set-up. Move the subject, or correct the distance.",
            False,
        )
    offsets = np.nan_to_num(recent.head_in_box - 0.5)
    axis = int(np.abs(offsets).argmax())
    if abs(offsets[axis]) > _BOX_TOLERANCE:
        return f"Move the subject {_MOVES[axis][int(offsets[axis] > 0)]}.", False
    return "The position is good." if np.isfinite(
        recent.head_in_box
    ).any() else "Signal found.", True


def _disk(study: Study) -> Finding:
    try:
        study.require_space()
    except StorageError:
        return Finding("Disk", "full, or nearly", is_fine=False)
    return Finding("Disk", "room to record", is_fine=True)


def _clock(recent: Glimpse) -> Finding:
    if time.get_clock_info("perf_counter").resolution > 1e-4:
        return Finding("Clock", "too coarse", is_fine=False)
    if not len(recent.gaze_age_s):
        return Finding("Clock", "no samples to compare", is_fine=False)
    age_s = float(recent.gaze_age_s[-1])
    is_fine = -_MOST_AHEAD_S < age_s < _MOST_BEHIND_S
    return Finding("Clock", "in step" if is_fine else f"samples are {age_s:.2f} s old", is_fine)
