"""One gaze signal from a recording's eyes, with what is not the eye's movement taken out."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.series import (
    SD_PER_MAD,
    bridged,
    covered,
    during,
    holds_any,
    interpolated,
    merged,
    middle,
    runs,
)
from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.recording import Recording, mean_of_eyes

#: No screen reaches farther from its centre.
OFF_SCREEN_DEG = 60.0
#: Gaze that leaves by this much and is back within two samples is no eye movement.
SPIKE_DEG = 2.0
#: So is gaze that leaps this far, at a speed beyond any saccade's, and soon leaps back.
LEAP_DEG, LEAP_DEG_S, LEAP_BACK_S = 10.0, 1000.0, 0.5
#: A tracker that repeats one value for this long has lost the eye.
FROZEN_S = 0.3
#: Stamps rounded to 1 ms make intervals this much too long with no sample missing.
ROUNDING_S = 0.001
#: A loss of this length is taken for a blink.
BLINK_S = (0.05, 0.6)
#: The lid drags the measured gaze for this long before and after the pupil is hidden.
LID_S = (0.06, 0.1)
#: A loss this short lies within one step of the grid, and a straight line stands in for it.
BRIDGE_S = 0.009


@dataclass(frozen=True, eq=False)
class Gaze:
    """Gaze on the axes that were recorded, finite throughout but meaningful only where usable."""

    time_s: Floats
    #: ``(len(axes), samples)``.
    position_deg: Floats
    usable: Bools
    axes: list[int]
    rate_hz: float
    #: The standard deviation of one sample on one axis.
    noise_deg: float


@dataclass(frozen=True, eq=False)
class Losses:
    """When the eye was not seen. Spans are ``(k, 2)``, on the recording's time axis."""

    blinks_s: Floats
    gaps_s: Floats
    #: The share of the trial without gaze. The lid's margins are left out of fits, but not lost.
    fraction: float

    @property
    def longest_s(self) -> float:
        """The longest time without gaze."""
        return float(np.diff(np.vstack((self.blinks_s, self.gaps_s))).max(initial=0.0))


def clean(recording: Recording, shown_s: Floats | None) -> tuple[Gaze | None, Losses]:
    """Return the usable gaze, if any, and the losses over the span that the target was shown."""
    if len(recording.time_s) < 2:
        return None, Losses(np.empty((0, 2)), np.empty((0, 2)), 1.0)
    rate_hz = recording.rate_hz
    axes, position_deg = _mean_gaze(recording)
    valid = np.asarray(np.isfinite(position_deg).all(axis=0) & bool(axes))
    position_deg = bridged(recording.time_s, position_deg, valid)
    frozen, noise_deg = _frozen_and_noise(position_deg, valid, rate_hz)
    hidden = ~valid
    valid &= ~_spikes(position_deg, noise_deg) & ~_leaps(position_deg, rate_hz)
    if recording.origin != "pointer":
        valid &= ~frozen
    holes = _holes(recording.time_s, rate_hz)
    # One lost sample at each end of a hole stands for all of it, however long it is.
    rims_s = np.column_stack((recording.time_s[holes - 1], recording.time_s[holes]))
    rims_s += np.minimum(1 / rate_hz, np.diff(rims_s) * 0.499) * [1, -1]
    rows = np.repeat(holes, 2)
    time_s = np.insert(recording.time_s, rows, rims_s.ravel())
    valid, hidden = np.insert(valid, rows, False), np.insert(hidden, rows, False)
    losses, usable = _losses(time_s, valid, hidden, rate_hz, shown_s)
    if usable.sum() < 2:
        return None, losses
    position_deg = bridged(time_s, np.insert(position_deg, rows, 0.0, axis=1), valid & usable)
    return Gaze(time_s, position_deg, usable, axes, rate_hz, noise_deg), losses


def _mean_gaze(recording: Recording) -> tuple[list[int], Floats]:
    """Return the axes that were recorded, and the mean of the eyes on them."""
    eyes_deg = [
        np.where((np.abs(eye_deg) < OFF_SCREEN_DEG), eye_deg, np.nan)
        for eye_deg in recording.eyes_deg.values()
    ]
    mean_deg = np.ascontiguousarray(mean_of_eyes(eyes_deg, len(recording.time_s)).T)
    if len(eyes_deg) == 2:
        for axis, axis_deg in enumerate(mean_deg):
            _restore_offset(axis_deg, eyes_deg[0][:, axis], eyes_deg[1][:, axis], recording)
    counts = np.isfinite(mean_deg).sum(axis=1)
    axes = np.flatnonzero(counts > counts.max() / 2).tolist()
    return axes, mean_deg[axes]


def _restore_offset(mean_deg: Floats, one_deg: Floats, other_deg: Floats, trial: Recording) -> None:
    """Move a lone eye to where the mean would be, so that losing the other makes no step."""
    has_one, has_other = np.isfinite(one_deg), np.isfinite(other_deg)
    both, alone = np.flatnonzero(has_one & has_other), np.flatnonzero(has_one ^ has_other)
    if len(both) == 0 or len(alone) == 0:
        return
    # Medians over a quarter of a second ignore the lid's artefact beside the loss.
    size = int(np.clip(trial.rate_hz / 4, 1, len(both)))
    blocks = both[: len(both) // size * size].reshape(-1, size)
    halves_deg = middle(other_deg[blocks] - one_deg[blocks])[None] / 2
    half_deg = interpolated(trial.time_s[alone], trial.time_s[blocks[:, size // 2]], halves_deg)[0]
    mean_deg[alone] += np.where(has_one[alone], half_deg, -half_deg)


def _frozen_and_noise(position_deg: Floats, valid: Bools, rate_hz: float) -> tuple[Bools, float]:
    """Find where a tracker that is otherwise noisy repeats one value."""
    repeats = runs((position_deg[:, 1:] == position_deg[:, :-1]).all(axis=0) & valid[1:])
    long = repeats[:, 1] - repeats[:, 0] > FROZEN_S * rate_hz
    frozen = covered(repeats[long] + 1, len(valid))
    live = valid & ~frozen
    noise_deg = _noise_deg(position_deg, live)
    if not frozen.any() or (noise_deg > 0.01 and live.sum() > valid.sum() / 4):
        return frozen, noise_deg
    return np.zeros_like(frozen), _noise_deg(position_deg, valid)


def _noise_deg(position_deg: Floats, valid: Bools) -> float:
    """Estimate white noise from third differences, in which pursuit all but cancels."""
    starts = np.flatnonzero(valid[3:] & valid[2:-1] & valid[1:-2] & valid[:-3])
    if len(starts) == 0:
        return 0.0
    starts = starts[:: len(starts) // 4000 + 1]
    first, second, third, fourth = (position_deg.take(starts + k, axis=1) for k in range(4))
    axes_deg = SD_PER_MAD * middle(np.abs(fourth - first + 3 * (second - third))) / np.sqrt(20)
    return float(np.sqrt(np.mean(axes_deg**2)))


def _spikes(position_deg: Floats, noise_deg: float) -> Bools:
    """Find samples far from the median of five, which follows a saccade exactly."""
    count, limit_deg = position_deg.shape[1], SPIKE_DEG + 6 * noise_deg
    steps = np.flatnonzero((np.abs(np.diff(position_deg)) > limit_deg).any(axis=0))
    suspects = np.union1d(steps, steps + 1)
    around = np.clip(suspects - 2, 0, max(count - 5, 0))[:, None] + np.arange(min(count, 5))
    away_deg = np.abs(position_deg[:, suspects] - middle(position_deg[:, around]))
    spikes = np.zeros(count, dtype=bool)
    spikes[suspects] = (away_deg > limit_deg).any(axis=0)
    return spikes


def _leaps(position_deg: Floats, rate_hz: float) -> Bools:
    """Find stretches in which the tracker reports another place, such as the screen's corner."""
    steps_deg = np.diff(position_deg)
    sizes_deg = np.abs(steps_deg).max(axis=0, initial=0.0)
    leaps = np.flatnonzero(sizes_deg > max(LEAP_DEG, LEAP_DEG_S / rate_hz))
    out, back = leaps[:-1], leaps[1:]
    missed_deg = np.abs(steps_deg[:, out] + steps_deg[:, back]).max(axis=0, initial=0.0)
    returns = (missed_deg < sizes_deg[out] / 2) & (back - out < LEAP_BACK_S * rate_hz)
    # In a chain of leaps, every second stretch is the eye again.
    order = np.arange(len(returns))
    returns &= (order - np.maximum.accumulate(np.where(returns, -1, order))) % 2 == 1
    return covered(np.column_stack((out, back))[returns] + 1, position_deg.shape[1])


def _holes(time_s: Floats, rate_hz: float) -> Ints:
    """Return the index after each interval in which samples were never delivered.

    A late stamp also makes a long interval, but then the stamps around it keep their pace.
    """
    period_s = 1 / rate_hz
    intervals_s = np.diff(time_s)
    after = np.flatnonzero(intervals_s > max(1.5 * period_s, period_s + ROUNDING_S * 0.75)) + 1
    behind_s = time_s - np.arange(len(time_s)) * period_s
    nearby = np.arange(4)
    later_s = behind_s.take(after[:, None] + nearby, mode="clip").min(axis=1)
    earlier_s = behind_s.take(after[:, None] - 1 - nearby, mode="clip").max(axis=1)
    missing = (later_s - earlier_s > 0.5 * period_s) | (intervals_s[after - 1] > 5 * period_s)
    return np.asarray(after[missing])


def _losses(
    time_s: Floats, valid: Bools, hidden: Bools, rate_hz: float, shown_s: Floats | None
) -> tuple[Losses, Bools]:
    """Sort the lost runs into blinks and gaps, and return the samples that remain usable."""
    half_s = 0.5 / rate_hz
    lost = runs(~valid)
    lost_s = time_s[lost - np.array([0, 1])] + [-half_s, half_s]
    lengths_s = lost_s[:, 1] - lost_s[:, 0]
    # Samples that were never delivered say nothing about the lid.
    closed = holds_any(lost, hidden) & (lengths_s > BLINK_S[0] - half_s / 2)
    inside = (lost[:, 0] > 0) & (lost[:, 1] < len(valid))
    lids_s = lost_s[closed] + [-LID_S[0], LID_S[1]]
    usable = valid | covered(lost[inside & (lengths_s < BRIDGE_S)], len(valid))
    usable &= ~during(lids_s, time_s)
    blink = closed & inside & (lengths_s <= BLINK_S[1])
    seen_s = time_s[[0, -1]] + [-half_s, half_s]
    missed_s = _missed_s(seen_s, shown_s, rate_hz)
    missed_total_s = np.diff(missed_s).sum()
    fraction = (lengths_s.sum() + missed_total_s) / (seen_s[1] - seen_s[0] + missed_total_s)
    gaps_s = merged(np.vstack((lost_s[~blink], missed_s)), half_s)
    return Losses(merged(lost_s[blink], LID_S[0]), gaps_s, min(float(fraction), 1.0)), usable


def _missed_s(seen_s: Floats, shown_s: Floats | None, rate_hz: float) -> Floats:
    """Return the spans in which the target was shown before the first sample or after the last."""
    if shown_s is None:
        return np.empty((0, 2))
    missed_s = np.array([[shown_s[0], seen_s[0]], [seen_s[1], shown_s[1]]])
    return np.asarray(missed_s[missed_s[:, 1] - missed_s[:, 0] > 0.05 + 1 / rate_hz])
