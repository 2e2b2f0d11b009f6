"""The measures of each event."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pursuitlab.analysis.events.labels import BLINK, LABELS, OTHER, PSO, SACCADE, Codes
from pursuitlab.analysis.events.pupil import pupil_change_mm
from pursuitlab.analysis.events.trace import Samples, samples_of, window_sums
from pursuitlab.analysis.events.with_target import saccade_classes, seen_target
from pursuitlab.analysis.series import covered, holds_any
from pursuitlab.analysis.tasks.table import shows_peaks
from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.recording import AXES, Recording

#: The half-width of the triangle under which velocity is averaged, in fast and in slow events.
FAST_REACH_S, SLOW_REACH_S = 0.0035, 0.04
#: A peak is withheld unless it stands this many standard deviations above the noise.
PEAK_OVER_NOISE = 6.0


def event_columns(
    recording: Recording, rows: Ints, codes: Codes, spans_s: Floats
) -> dict[str, NDArray[Any]]:
    """Measure the events that fill these ``(k, 2)`` rows. What is withheld is NaN."""
    samples = samples_of(recording)
    fast, moved = np.isin(codes, (SACCADE, PSO)), ~np.isin(codes, (BLINK, OTHER))
    # A saccade is under way before its first sample and after its last.
    ends = rows + np.where((codes == SACCADE)[:, None], [-1, 0], [0, -1])
    whole = _seen_whole(samples, ends, codes) & moved
    ends = np.clip(ends, 0, len(samples.time_s) - 1)
    places_deg = np.where(whole[:, None], samples.position_deg[ends], np.nan)
    travel_deg = places_deg[:, 1] - places_deg[:, 0]
    peak_deg_s = np.where(
        fast,
        _peak_deg_s(samples, rows, FAST_REACH_S) if shows_peaks(samples.rate_hz) else np.nan,
        _peak_deg_s(samples, rows, SLOW_REACH_S, covered(rows[moved & ~fast], len(samples.valid))),
    )
    classes = np.full(len(codes), "", dtype=object)
    if (target := seen_target(recording)) and (saccades := codes == SACCADE).any():
        times_s = samples.time_s[ends[saccades]]
        classes[saccades] = saccade_classes(target, times_s, places_deg[saccades])
    return {
        "label": np.array(LABELS)[codes],
        "onset_s": spans_s[:, 0],
        "duration_s": spans_s[:, 1] - spans_s[:, 0],
        "amplitude_deg": np.abs(travel_deg),
        "peak_velocity_deg_s": np.where(whole, peak_deg_s, np.nan),
        "direction_deg": np.where(travel_deg != 0, np.angle(travel_deg, deg=True) % 360, np.nan),
        "saccade_class": classes,
    } | _mean_columns(recording, samples, rows, moved)


def _seen_whole(samples: Samples, ends: Ints, codes: Codes) -> Bools:
    """Return the movements whose ends were seen and, for a saccade, everything between too."""
    seen = np.pad(samples.valid, 1)
    late = np.pad(np.diff(samples.time_s) > 2.5 / samples.rate_hz, (1, 1))
    broken = holds_any(ends + np.array([1, 2]), ~seen) | holds_any(ends + 1, late)
    return np.where(codes == SACCADE, ~broken, seen[ends + 1].all(axis=1))


def _peak_deg_s(samples: Samples, rows: Ints, reach_s: float, taken: Bools | None = None) -> Floats:
    """Return each event's highest speed, from the steps between samples that are ``taken``."""
    if len(samples.time_s) < 2:
        return np.full(len(rows), np.nan)
    width = max(round(reach_s * samples.rate_hz), 1)
    taken = samples.valid if taken is None else taken & samples.valid
    weights = np.append(taken[1:] & taken[:-1], False) * 1.0
    steps_deg = np.append(np.diff(samples.position_deg), 0) * weights
    travel_deg, weight = (
        window_sums(window_sums(each, width - 1, 0), 0, width - 1) for each in (steps_deg, weights)
    )
    # Stamps may be rounded or jittered, while a camera's frames are evenly spaced.
    speed_deg_s = np.abs(travel_deg) * (weight > 0.9 * width**2) / np.maximum(weight, 1)
    peak_deg_s = np.maximum.reduceat(speed_deg_s, rows[:, 0]) * samples.rate_hz
    noise_deg_s = np.sqrt(2 / width**3) * samples.noise_deg * samples.rate_hz
    return np.where(peak_deg_s > PEAK_OVER_NOISE * noise_deg_s, peak_deg_s, np.nan)


def _mean_columns(
    recording: Recording, samples: Samples, rows: Ints, open_eyed: Bools
) -> dict[str, Floats]:
    series = dict(zip((f"{axis}_deg" for axis in AXES), recording.gaze_deg.T, strict=True))
    series |= {f"{eye}_pupil_change_mm": mm for eye, mm in pupil_change_mm(recording).items()}
    columns = {}
    for name, values in series.items():
        seen = np.isfinite(values) & samples.valid
        counts = np.add.reduceat(seen * 1.0, rows[:, 0]) * open_eyed
        sums = np.add.reduceat(np.where(seen, values, 0), rows[:, 0])
        columns[name] = sums / np.where(counts > 0, counts, np.nan)
    return columns
