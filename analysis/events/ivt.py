"""Tobii's I-VT filter (Olsen 2012), with the blinks of Borys et al. (2017).

A line of sight is held as its slopes right and up. Single precision resolves 0.00001 degrees of
those, in half the time. Where the description is silent, Pro Lab's own labels decided: see
docs/events.md.
"""

from functools import reduce
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pursuitlab.analysis.cleaning import BLINK_S
from pursuitlab.analysis.events.labels import BLINK, FIXATION, OTHER, SACCADE, Codes
from pursuitlab.analysis.events.settings import EyeChoice, IvtParameters
from pursuitlab.analysis.series import bridged, covered, merged, runs
from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Recording

#: ``(2, samples)``, NaN in both rows where a sample is lost.
Sight: TypeAlias = NDArray[np.float32]

#: Keeps a time that equals a limit from hanging on the rounding of its stamps.
_SLACK_S = 1e-4


def ivt_codes(recording: Recording, parameters: IvtParameters) -> Codes:
    """Label two or more samples. What the filter leaves unclassified is ``other``."""
    time_s, period_s = recording.time_s, 1 / recording.rate_hz
    eyes = [_filled(time_s, each, parameters.gap_fill_s) for each in _sights(recording, parameters)]
    sight = _denoised(_mean(eyes, parameters.eye), parameters)
    lost = runs(np.isnan(sight[0]))
    width = max(int(1.01 * parameters.window_s / period_s) + 1, 2)
    speed_deg_s = _speed_deg_s(time_s, sight, lost, width)
    still = _fixations(time_s, speed_deg_s < parameters.threshold_deg_s, sight, parameters)
    lengths_s = time_s[still[:, 1] - 1] - time_s[still[:, 0]] + period_s
    kept = lengths_s >= parameters.shortest_fixation_s - _SLACK_S
    codes = np.full(len(time_s), OTHER, dtype=np.int8)
    codes[speed_deg_s >= parameters.threshold_deg_s] = SACCADE
    for (start, stop), long in zip(still.tolist(), kept.tolist(), strict=True):
        codes[start:stop] = FIXATION if long else OTHER
    for start, stop in _blinks(time_s, merged(lost, width - 1), codes) if len(lost) else []:
        codes[start:stop] = BLINK
    return codes


def _sights(recording: Recording, parameters: IvtParameters) -> list[Sight]:
    """Return each chosen eye's line of sight, from where it was measured or from straight ahead."""
    choice = parameters.eye
    needed = {"average": [], "strict_average": ["left", "right"]}.get(choice, [choice])
    if absent := [eye for eye in needed if eye not in recording.eyes_deg]:
        raise PursuitLabError(f"{recording.name}: eye={choice} needs the {absent[0]} eye's gaze")
    sights = {eye: _slopes(recording.eyes_deg[eye]) for eye in needed or recording.eyes_deg}
    places_mm = _eye_positions_mm(recording)
    if places_mm.keys() >= sights.keys():
        # The angles are taken to be those from the eyes' usual distance.
        distance_mm = np.mean([np.median(place_mm[2]) for place_mm in places_mm.values()])
        for eye, sight in sights.items():
            sight[:] = (sight * distance_mm - places_mm[eye][:2]) / places_mm[eye][2]
    return list(sights.values())


def _eye_positions_mm(recording: Recording) -> dict[str, Floats]:
    """Return the ``(3, samples)`` positions of the eyes that have any, without gaps."""
    return {
        eye: bridged(recording.time_s, place_mm.T, seen)
        for eye, place_mm in recording.eye_positions_mm.items()
        if (seen := np.asarray(np.isfinite(place_mm).all(axis=1) & (place_mm[:, 2] > 0))).any()
    }


def _slopes(eye_deg: Floats) -> Sight:
    angle = np.multiply(eye_deg.T, np.pi / 180, dtype=np.float32, order="C")
    sight = np.sin(angle) / np.cos(angle)  # Unlike the tangent, these use vector instructions.
    lost = np.isnan(sight)
    if (lost[0] != lost[1]).any():
        absent = lost.all(axis=1)
        sight[absent], lost[absent] = 0, False
        sight[:, lost[0] | lost[1]] = np.nan
    return np.asarray(sight)


def _filled(time_s: Floats, sight: Sight, limit_s: float) -> Sight:
    """Fill each gap whose valid neighbours are less than the limit apart."""
    if limit_s == 0:
        return sight
    gaps = runs(np.isnan(sight[0]))
    rims = gaps[(gaps[:, 0] > 0) & (gaps[:, 1] < len(time_s))] - np.array([1, 0])
    rims = rims[np.diff(time_s[rims])[:, 0] < limit_s - _SLACK_S]
    inside, known = covered(rims + np.array([1, 0]), len(time_s)), np.unique(rims)
    for row in sight if len(rims) else []:
        row[inside] = np.interp(time_s[inside], time_s[known], row[known])
    return sight


def _mean(eyes: list[Sight], choice: EyeChoice) -> Sight:
    """Average two eyes. A lone one keeps the offset from the mean that it last had."""
    if len(eyes) == 1:
        return eyes[0]
    one, other = eyes[:2]
    mean = np.asarray((one + other) / 2, dtype=np.float32)
    if choice == "average":
        both, alone = np.flatnonzero(~np.isnan(mean[0])), np.flatnonzero(np.isnan(mean[0]))
        last = np.append(0, both)[np.searchsorted(both, alone)]
        half = np.nan_to_num(other[:, last] - one[:, last]) / 2
        mean[:, alone] = np.fmax(one[:, alone] + half, other[:, alone] - half)
    return mean


def _denoised(sight: Sight, parameters: IvtParameters) -> Sight:
    """Filter over a centred window, which shrinks beside gaps and ends."""
    result = sight.copy()
    widest = min(parameters.noise_samples, sight.shape[1])
    for width in range(3, widest + 1, 2) if parameters.noise_filter != "none" else []:
        shifted = [sight[:, k : sight.shape[1] - width + 1 + k] for k in range(width)]
        if parameters.noise_filter == "mean":
            middle = reduce(np.add, shifted) / width
        elif width == 3:  # Many times as fast as the general median.
            first, second, third = shifted
            high = np.minimum(np.maximum(first, second), third)
            middle = np.maximum(np.minimum(first, second), high)
        else:
            middle = np.median(shifted, axis=0)
        np.copyto(result[:, width // 2 : -(width // 2)], middle, where=~np.isnan(middle))
    return result


def _angle_deg(one: Sight, other: Sight) -> NDArray[np.float32]:
    (x, y), (dx, dy) = one, other - one
    cross = np.sqrt(dx * dx + dy * dy + (x * dy - y * dx) ** 2)
    return np.asarray(np.arctan2(cross, x * other[0] + y * other[1] + 1) * (180 / np.pi))


def _speed_deg_s(time_s: Floats, sight: Sight, lost: Ints, width: int) -> NDArray[np.float32]:
    """Return the speed from the first to the last sample of a window around each sample.

    Beside a gap the window is the nearest one that fits. Where none fits there is no speed.
    """
    count, before, after = len(time_s), width // 2, (width - 1) // 2
    speed_deg_s = np.full(count, np.nan, dtype=np.float32)
    if (windows := count - width + 1) <= 0:
        return speed_deg_s
    angle_deg = _angle_deg(sight[:, :windows], sight[:, -windows:])
    speed_deg_s[before : count - after] = angle_deg / (time_s[-windows:] - time_s[:windows]).astype(
        np.float32
    )
    edges = [0, *lost.ravel().tolist(), count, count]
    for start, stop, resumed in zip(edges[::2], edges[1::2], edges[2::2], strict=False):
        if stop - start >= width:
            speed_deg_s[start : start + before] = speed_deg_s[start + before]
            speed_deg_s[stop - after : stop] = speed_deg_s[stop - after - 1]
        speed_deg_s[stop if stop - start >= width else start : resumed] = np.nan
    return speed_deg_s


def _fixations(time_s: Floats, slow: Bools, sight: Sight, parameters: IvtParameters) -> Ints:
    """Return the slow runs, joined where they are close in time and their centres in angle."""
    spans = runs(slow)
    if len(spans) < 2:
        return spans
    sums = np.add.reduceat(sight, spans.ravel()[spans.ravel() < len(slow)], axis=1)[:, ::2]
    centres = sums / (spans[:, 1] - spans[:, 0])
    apart = time_s[spans[1:, 0]] - time_s[spans[:-1, 1] - 1] >= parameters.merge_s - _SLACK_S
    apart |= _angle_deg(centres[:, :-1], centres[:, 1:]) >= parameters.merge_deg
    return np.column_stack((spans[np.append(True, apart), 0], spans[np.append(apart, True), 1]))


def _blinks(time_s: Floats, lost: Ints, codes: Codes) -> Ints:
    """Return the losses that last as long as a blink, between the two saccades that a lid makes."""
    lost = lost[(lost[:, 0] > 0) & (lost[:, 1] < len(codes))]
    lengths_s = time_s[lost[:, 1]] - time_s[lost[:, 0]]
    blink = (codes[lost[:, 0] - 1] == SACCADE) & (codes[lost[:, 1]] == SACCADE)
    return np.asarray(lost[blink & (lengths_s >= BLINK_S[0]) & (lengths_s <= BLINK_S[1])])
