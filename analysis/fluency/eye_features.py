"""Fixations, saccades, blinks and pupils, as in Borys et al. (2017, sections 3.5 and 3.6)."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.cleaning import LID_S, Losses
from pursuitlab.analysis.events.detection import detect
from pursuitlab.analysis.events.pupil import pupil_change_mm
from pursuitlab.analysis.events.result import Events
from pursuitlab.analysis.events.settings import EventSettings
from pursuitlab.analysis.events.trace import samples_of, window_sums
from pursuitlab.analysis.series import during, holds_any
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import Recording

LARGE_SACCADE_DEG = 10.0
#: The paper's moving mean, three samples at 300 Hz. Without it, noise would lengthen a path.
_SMOOTHING_S = 0.01
_DETECTOR = EventSettings(method="ivt", preset="borys")


@dataclass(frozen=True, eq=False)
class EyeEvents:
    """One value for each event."""

    fixations_s: Floats
    #: ``(fixations, 2)``.
    fixations_deg: Floats
    saccades_s: Floats
    saccades_deg: Floats
    blinks_s: Floats


def eye_events(recording: Recording) -> EyeEvents:
    """Detect events by the paper's I-VT filter, with the user's corrections."""
    events = detect(recording, _DETECTOR)
    fixations_s = events.spans("fixation")
    return EyeEvents(
        np.diff(fixations_s)[:, 0],
        _centres_deg(recording, fixations_s),
        *_saccades(events),
        np.diff(events.spans("blink"))[:, 0],
    )


def open_pupils_mm(recording: Recording, losses: Losses) -> dict[str, Floats]:
    """Return each pupil's change from the first 100 ms, without the times when a lid covers it."""
    lids_s = losses.blinks_s + np.array([-LID_S[0], LID_S[1]])
    covered = during(lids_s, recording.time_s)
    pupils_mm = {eye: np.where(covered, np.nan, mm) for eye, mm in recording.pupils_mm.items()}
    return pupil_change_mm(Recording(recording.source, recording.time_s, {}, None, pupils_mm))


def _centres_deg(recording: Recording, spans_s: Floats) -> Floats:
    seen = np.isfinite(recording.gaze_deg)
    start, stop = np.searchsorted(recording.time_s, spans_s).T
    sums, counts = (
        np.cumsum(np.pad(values, ((1, 0), (0, 0))), axis=0)
        for values in (np.where(seen, recording.gaze_deg, 0.0), seen)
    )
    taken = counts[stop] - counts[start]
    return np.asarray((sums[stop] - sums[start]) / np.where(taken > 0, taken, np.nan))


def _saccades(events: Events) -> tuple[Floats, Floats]:
    """Return the duration of each saccade that was seen whole, and the length of its path.

    That leaves out what a closing or opening lid makes of the gaze.
    """
    samples, spans_s = samples_of(events.recording), events.spans("saccade")
    reach = max(int(_SMOOTHING_S / 2 * samples.rate_hz), 1)
    weights = window_sums(samples.valid * 1.0, reach, reach)
    path_deg = window_sums(np.where(samples.valid, samples.position_deg, 0), reach, reach)
    steps_deg = np.abs(np.diff(path_deg / np.maximum(weights, 1)))
    travelled_deg = np.concatenate(([0.0], np.cumsum(steps_deg)))
    rows = np.searchsorted(samples.time_s, spans_s)
    unseen = ~samples.valid | np.append(np.diff(samples.time_s) > 2.5 / samples.rate_hz, False)
    whole = ~holds_any(rows + np.array([0, 2]), np.pad(unseen, 1, constant_values=True))
    start, stop = rows[whole].T
    return np.diff(spans_s[whole])[:, 0], travelled_deg[stop] - travelled_deg[start - 1]
