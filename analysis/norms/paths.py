"""Whether a trial shows the same target path as a norm, and its gaze at the norm's instants."""

from collections.abc import Iterator

import numpy as np

from pursuitlab.analysis.following import STILL_DEG
from pursuitlab.analysis.norms.observation import Observation
from pursuitlab.analysis.track import Track
from pursuitlab.records.arrays import Floats, Ints
from pursuitlab.records.task import Task

#: Two showings of one path share at least this much of the longer one.
LEAST_OVERLAP = 0.9
#: They differ by less than this distance plus this share of the path's SD...
TOLERANCE_DEG, TOLERANCE_SHARE = 0.05, 0.02
#: ...at this share of the instants. The rest allows for late frames and the edges of jumps.
LEAST_AGREEMENT = 0.93
#: Gaze that keeps closer than this to another trial's is the same recording.
SAME_RECORDING_DEG = 0.004
SIGNATURE_SAMPLES = 64
_MOST_STEPS = 12


def path_of(track: Track) -> Floats:
    """Return a trial's ``(instants, 2)`` target. An absent axis is one that stays at the centre."""
    return np.nan_to_num(track.target_deg)


def gaze_on_path(path_deg: Floats, task: Task | None, trial: Observation) -> Floats | None:
    """Return the ``(instants, 2)`` gaze at a path's instants, or ``None`` for another stimulus."""
    # Only anti-saccades ask for other gaze along the same path.
    if (track := trial.track) is None or (task == "antisaccade") != (trial.task == "antisaccade"):
        return None
    own_deg = path_of(track)
    lengths = sorted((len(own_deg), len(path_deg)))
    if lengths[0] < max(LEAST_OVERLAP * lengths[1], 5):
        return None
    for guess in _guesses(path_deg, own_deg):
        if (shift := _refined(path_deg, own_deg, guess)) is not None:
            return np.asarray(path_deg + _shifted(track.gaze_deg - own_deg, shift, len(path_deg)))
    return None


def _guesses(path_deg: Floats, own_deg: Floats) -> Iterator[float]:
    """Yield the samples by which the trial may be behind: none, or else the best fitting."""
    yield 0.0
    least = int(LEAST_OVERLAP * max(len(path_deg), len(own_deg)))
    shifts = np.arange(least - len(path_deg), len(own_deg) - least + 1)
    probes = np.linspace(0, len(path_deg) - 1, 128).astype(int)
    places = probes + shifts[:, None]
    inside = (places >= 0) & (places < len(own_deg))
    errors = np.abs(own_deg.take(places, axis=0, mode="clip") - path_deg[probes]).sum(axis=2)
    yield float(shifts[np.argmin((errors * inside).sum(axis=1) / inside.sum(axis=1))])


def _refined(path_deg: Floats, own_deg: Floats, shift: float) -> float | None:
    """Return the shift to a fraction of a sample, by Gauss-Newton steps, if the paths agree."""
    slopes, steps = np.gradient(path_deg, axis=0), np.arange(len(own_deg))
    is_still = path_deg.std(axis=0).max() < STILL_DEG
    for _ in range(_MOST_STEPS):
        places = np.arange(len(path_deg)) + shift
        inside = (places >= 0) & (places <= steps[-1])
        if inside.sum() + 1 < LEAST_OVERLAP * max(len(path_deg), len(own_deg)):
            return None
        seen_deg = np.column_stack([np.interp(places[inside], steps, a) for a in own_deg.T])
        errors_deg = path_deg[inside] - seen_deg
        change = (errors_deg * slopes[inside]).sum() / (np.square(slopes[inside]).sum() + 1e-9)
        if is_still or abs(change) < 0.002:
            break
        # Central differences understate the slope of a jump, so whole steps would overshoot.
        shift += float(np.clip(0.7 * change, -2, 2))
    tolerance_deg = TOLERANCE_DEG + TOLERANCE_SHARE * np.hypot(*path_deg.std(axis=0))
    return shift if np.mean(np.hypot(*errors_deg.T) < tolerance_deg) >= LEAST_AGREEMENT else None


def _shifted(errors_deg: Floats, shift: float, count: int) -> Floats:
    """Return the nearest sample, moved along the local trend.

    Interpolating would average two samples' noise, so that a trial's spread would depend on how
    its samples happened to fall between the norm's instants.
    """
    whole = round(shift)
    padded = np.pad(errors_deg, ((3, 3), (0, 0)), constant_values=np.nan)
    places = np.arange(count) + whole + 3
    before, nearest, after = (padded.take(places + k, axis=0, mode="clip") for k in (-2, 0, 2))
    return np.asarray(nearest + np.nan_to_num(after - before) / 4 * (shift - whole))


def signature_of(trial: Observation) -> Floats:
    """Return a few samples of a trial's gaze, by which it is recognised without a common path."""
    gaze_deg = np.full((1, 2), np.nan) if trial.track is None else trial.track.gaze_deg
    return gaze_deg.take(np.linspace(0, len(gaze_deg) - 1, SIGNATURE_SAMPLES).astype(int), axis=0)


def copies_of(trace_deg: Floats, traces_deg: Floats) -> Ints:
    """Return which traces are the same recording as one, even if it was saved in another form."""
    seen = np.flatnonzero(np.isfinite(trace_deg).any(axis=1))
    probes = seen[:: max(1, len(seen) // SIGNATURE_SAMPLES)]
    apart_deg = np.abs(traces_deg[:, probes] - trace_deg[probes])
    shared = np.isfinite(apart_deg).sum(axis=(1, 2))
    close = (apart_deg < SAME_RECORDING_DEG).sum(axis=(1, 2))
    return np.flatnonzero((shared >= 16) & (close > 0.6 * shared))
