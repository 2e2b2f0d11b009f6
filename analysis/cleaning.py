"""One gaze signal from a recording's eyes, with what is not the eye's movement taken out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pursuitlab.analysis.artefacts import held, leaps, rounding_deg, spikes, white_noise_deg
from pursuitlab.analysis.eyes import mean_gaze
from pursuitlab.analysis.series import (
    bridged,
    covered,
    during,
    holds_any,
    merged,
    runs,
    unrounded,
)
from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.recording import Recording
from pursuitlab.records.stamps import MILLISECOND_S, tick_s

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
    #: The step that the tracker or the file rounded it to, or zero.
    rounding_deg: float = 0.0
    #: The standard deviation of the offset between two eyes.
    disagreement_deg: float = 0.0

    @cached_property
    def live_axes(self) -> list[int]:
        """The axes without those that hold one value, as a frozen or an untracked one does."""
        ranges_deg = np.ptp(self.position_deg, axis=1)
        return [axis for axis, deg in zip(self.axes, ranges_deg, strict=True) if deg > 1e-6]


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
    recording = replace(recording, time_s=unrounded(recording.time_s))
    axes, position_deg, disagreement_deg = mean_gaze(recording)
    valid = np.asarray(np.isfinite(position_deg).all(axis=0) & bool(axes))
    noise_deg, step_deg = white_noise_deg(position_deg, valid), rounding_deg(position_deg)
    position_deg = bridged(recording.time_s, position_deg, valid & ~held(position_deg, rate_hz))
    hidden = ~valid
    valid &= ~spikes(position_deg, noise_deg) & ~leaps(position_deg, rate_hz)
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
    gaze = Gaze(time_s, position_deg, usable, axes, rate_hz, noise_deg, step_deg, disagreement_deg)
    return gaze, losses


def _holes(time_s: Floats, rate_hz: float) -> Ints:
    """Return the index after each interval in which samples were never delivered.

    A late stamp also makes a long interval, but then the stamps around it keep their pace.
    """
    period_s = 1 / rate_hz
    intervals_s = np.diff(time_s)
    # Rounded stamps make an interval up to a tick too long with no sample missing.
    rounding_s = 0.999 * min(tick_s(time_s), MILLISECOND_S)
    after = np.flatnonzero(intervals_s > period_s + max(0.5 * period_s, rounding_s)) + 1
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
