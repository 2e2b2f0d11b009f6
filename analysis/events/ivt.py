"""Tobii's I-VT filter (Olsen 2012), with the blinks of Borys et al. (2017).

Gaze points lie on the screen's plane, in units of the viewing distance. Single precision resolves
0.00001 degrees there, and halves the time.
"""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pursuitlab.analysis.cleaning import BLINK_S
from pursuitlab.analysis.events.labels import BLINK, FIXATION, OTHER, SACCADE, Codes
from pursuitlab.analysis.events.settings import EyeChoice, IvtParameters
from pursuitlab.analysis.series import covered, merged, runs
from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Recording

#: ``(coordinates, samples)``, NaN in every row where a sample is lost.
Rows: TypeAlias = NDArray[np.float32]


def ivt_codes(recording: Recording, parameters: IvtParameters) -> Codes:
    """Label two or more samples. What the filter leaves unclassified is ``other``."""
    time_s, period_s = recording.time_s, 1 / recording.rate_hz
    eyes = _chosen_eyes(recording, parameters.eye)
    points = [_filled(time_s, _on_screen(recording.eyes_deg[eye]), parameters) for eye in eyes]
    point = _denoised(_mean(points, parameters.eye), parameters)
    viewpoint = _viewpoint(recording, eyes)
    width = max(int(1.01 * parameters.window_s / period_s) + 1, 2)
    speed_deg_s = _speed_deg_s(time_s, point, viewpoint, width)
    still = _fixations(
        time_s, speed_deg_s < parameters.threshold_deg_s, point, viewpoint, parameters
    )
    lengths_s = time_s[still[:, 1] - 1] - time_s[still[:, 0]] + period_s
    codes = np.full(len(time_s), OTHER, dtype=np.int8)
    codes[speed_deg_s >= parameters.threshold_deg_s] = SACCADE
    # The allowance keeps a fixation of exactly the limit from hanging on rounding.
    kept = lengths_s >= parameters.shortest_fixation_s - 1e-6
    codes[covered(still[kept], len(codes))] = FIXATION
    codes[covered(still[~kept], len(codes))] = OTHER
    codes[covered(_blinks(time_s, np.isnan(point[0]), codes, width), len(codes))] = BLINK
    return codes


def _chosen_eyes(recording: Recording, choice: EyeChoice) -> list[str]:
    needed = {"average": [], "strict_average": ["left", "right"]}.get(choice, [choice])
    if absent := [eye for eye in needed if eye not in recording.eyes_deg]:
        raise PursuitLabError(f"{recording.name}: eye={choice} needs the {absent[0]} eye's gaze")
    return needed or list(recording.eyes_deg)


def _on_screen(eye_deg: Floats) -> Rows:
    angle = np.multiply(eye_deg.T, np.pi / 180, dtype=np.float32, order="C")
    point = np.sin(angle) / np.cos(angle)
    lost = np.isnan(point)
    absent = lost.all(axis=1)
    if not absent.all():
        point[absent], lost[absent] = 0, False
    np.copyto(point, np.nan, where=lost[0] | lost[1])
    return np.asarray(point)


def _filled(time_s: Floats, values: Rows, parameters: IvtParameters) -> Rows:
    """Fill each gap whose valid neighbours are less than the limit apart."""
    if parameters.gap_fill_s == 0:
        return values
    gaps = runs(np.isnan(values[0]))
    rims = gaps[(gaps[:, 0] > 0) & (gaps[:, 1] < len(time_s))] - np.array([1, 0])
    rims = rims[np.diff(time_s[rims])[:, 0] < parameters.gap_fill_s]
    inside, known = covered(rims + np.array([1, 0]), len(time_s)), np.unique(rims)
    for row in values if len(rims) else []:
        row[inside] = np.interp(time_s[inside], time_s[known], row[known])
    return values


def _mean(eyes: Iterable[Rows], choice: EyeChoice) -> Rows:
    mean, *others = eyes
    for other in others:
        both = (mean + other) / 2
        mean = (
            both
            if choice == "strict_average"
            else np.where(np.isnan(both), np.fmax(mean, other), both)
        )
    return mean


def _denoised(point: Rows, parameters: IvtParameters) -> Rows:
    """Filter over a centred window, which shrinks beside gaps and ends."""
    result = point.copy()
    widest = min(parameters.noise_samples, point.shape[1])
    for width in range(3, widest + 1, 2) if parameters.noise_filter != "none" else []:
        windows = sliding_window_view(point, width, axis=1)
        if parameters.noise_filter == "mean":
            middle = sum(windows[..., k] for k in range(width)) / width
        elif width == 3:  # Thirty times as fast as the general median.
            low, high = np.minimum(*windows.T[:2]).T, np.maximum(*windows.T[:2]).T
            middle = np.maximum(low, np.minimum(high, windows[..., 2]))
        else:
            middle = np.median(windows, axis=2)
        np.copyto(result[:, width // 2 : -(width // 2)], middle, where=~np.isnan(middle))
    return result


def _viewpoint(recording: Recording, eyes: list[str]) -> Rows:
    """Return the eye's position at each sample: straight ahead where it was not measured."""
    known = recording.eye_positions_mm
    places = [known[eye] for eye in eyes if eye in known] or list(known.values())
    ahead = np.broadcast_to(np.array([[0], [0], [1]], np.float32), (3, len(recording.time_s)))
    if not places:
        return ahead
    place_mm = _mean((np.array(each.T, np.float32, order="C") for each in places), "average")
    seen = np.isfinite(place_mm).all(axis=0) & (place_mm[2] > 0)
    if not seen.any():
        return ahead
    if not seen.all():
        for row in place_mm:
            row[~seen] = np.interp(recording.time_s[~seen], recording.time_s[seen], row[seen])
    return np.asarray(place_mm / np.median(place_mm[2, seen]))


def _angle_deg(one: Rows, other: Rows, viewpoint: Rows) -> Rows:
    """Return the angle between two points of the screen, as the eye sees them."""
    (x, y), (dx, dy), depth = one - viewpoint[:2], other - one, viewpoint[2]
    cross = np.sqrt(depth * depth * (dx * dx + dy * dy) + (x * dy - y * dx) ** 2)
    return np.asarray(
        np.arctan2(cross, x * (x + dx) + y * (y + dy) + depth * depth) * (180 / np.pi)
    )


def _speed_deg_s(time_s: Floats, point: Rows, viewpoint: Rows, width: int) -> Rows:
    """Return the speed from each window's first to its last sample, NaN if it holds a gap."""
    speed_deg_s = np.full(len(time_s), np.nan, dtype=np.float32)
    count = len(time_s) - width + 1
    if count > 0:
        centres = slice(width // 2, width // 2 + count)
        angle_deg = _angle_deg(point[:, :count], point[:, -count:], viewpoint[:, centres])
        speed_deg_s[centres] = angle_deg / (time_s[-count:] - time_s[:count])
        near_gaps = runs(np.isnan(point[0])) + np.array([-((width - 1) // 2), width // 2])
        speed_deg_s[covered(near_gaps, len(time_s))] = np.nan
    return speed_deg_s


def _fixations(
    time_s: Floats, slow: Bools, point: Rows, viewpoint: Rows, parameters: IvtParameters
) -> Ints:
    """Return the slow runs, joined where they are close in time and their centres in angle."""
    spans = runs(slow)
    if len(spans) < 2:
        return spans
    sums = np.add.reduceat(point, spans.ravel()[spans.ravel() < len(slow)], axis=1)[:, ::2]
    centres = sums / np.diff(spans)[:, 0]
    apart_deg = _angle_deg(centres[:, :-1], centres[:, 1:], viewpoint[:, spans[1:, 0]])
    apart_s = time_s[spans[1:, 0]] - time_s[spans[:-1, 1] - 1]
    apart = (apart_s >= parameters.merge_s) | (apart_deg >= parameters.merge_deg)
    return np.column_stack((spans[np.append(True, apart), 0], spans[np.append(apart, True), 1]))


def _blinks(time_s: Floats, lost: Bools, codes: Codes, width: int) -> Ints:
    """Return the losses that last as long as a blink and lie between two saccades.

    The moving lid makes those saccades. The samples beside a loss have no speed and are skipped,
    and so are stray samples within it.
    """
    spans = runs(lost)
    if len(spans) == 0:
        return spans
    spans = merged(spans, width - 1)
    before, after = spans[:, 0] - 1 - (width - 1) // 2, spans[:, 1] + width // 2
    inside = (before >= 0) & (after < len(codes))
    spans, before, after = spans[inside], before[inside], after[inside]
    lengths_s = time_s[spans[:, 1]] - time_s[spans[:, 0]]
    blink = (codes[before] == SACCADE) & (codes[after] == SACCADE)
    return np.asarray(spans[blink & (lengths_s >= BLINK_S[0]) & (lengths_s <= BLINK_S[1])])
