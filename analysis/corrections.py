"""Lays a researcher's corrections over what the analysis found. The samples stay as they are."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from pursuitlab.analysis.cleaning import Gaze
from pursuitlab.analysis.saccades import Saccades
from pursuitlab.analysis.series import during, interpolated, merged
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import Correction

LEFT_OUT = ("excluded", "blink", "other")
NOT_SMOOTH = ("saccade", "pso")
#: The pursuit during a marked saccade is the median velocity over so many such steps either side.
_FLANK_STEPS, _FLANK_STEP_S = 5, 0.02


def corrected_spans_s(corrections: Sequence[Correction], labels: Collection[str]) -> Floats:
    """Return the ``(k, 2)`` stretches whose latest correction gave one of these labels."""
    spans_s: Floats = np.empty((0, 2))
    for correction in corrections:
        span_s = np.array([[correction.start_s, correction.end_s]])
        is_wanted = correction.label in labels
        spans_s = merged(np.vstack([spans_s, span_s])) if is_wanted else _less(spans_s, span_s)
    return spans_s


def corrected_gaze(gaze: Gaze, corrections: Sequence[Correction]) -> Gaze | None:
    """Return the gaze without the stretches that were left out, if any of it remains."""
    usable = gaze.usable & ~during(corrected_spans_s(corrections, LEFT_OUT), gaze.time_s)
    return replace(gaze, usable=usable) if usable.sum() >= 2 else None


def corrected_saccades(
    found: Saccades, gaze: Gaze, corrections: Sequence[Correction], latency_s: float
) -> Saccades:
    """Return the saccades as corrected, on the gaze's times, which are ``latency_s`` earlier."""
    if not corrections:
        return found
    marked_s, not_smooth_s, smooth_s, touched_s = (
        corrected_spans_s(corrections, labels) - latency_s
        for labels in (
            ["saccade"],
            NOT_SMOOTH,
            ["pursuit", "fixation"],
            [c.label for c in corrections],
        )
    )
    kept = ~during(touched_s, found.spans_s.mean(axis=1))
    spans_s = np.vstack([found.spans_s[kept], marked_s])
    amplitudes_deg = np.append(found.amplitudes_deg[kept], _amplitudes_deg(gaze, marked_s))
    order = np.argsort(spans_s[:, 0])
    return replace(
        found,
        spans_s=spans_s[order],
        amplitudes_deg=amplitudes_deg[order],
        disturbed_s=merged(np.vstack([_less(found.disturbed_s, smooth_s), not_smooth_s])),
    )


def _amplitudes_deg(gaze: Gaze, spans_s: Floats) -> Floats:
    """Return each marked saccade's size less the pursuit during it, as a detected one's is."""
    flank_s = np.arange(_FLANK_STEPS + 1) * _FLANK_STEP_S
    times_s = np.stack([spans_s[:, :1] - flank_s[::-1], spans_s[:, 1:] + flank_s])
    places_deg = interpolated(times_s.ravel(), gaze.time_s, gaze.position_deg)
    before_deg, after_deg = places_deg.reshape(len(gaze.axes), *times_s.shape).swapaxes(0, 1)
    steps_deg = np.concatenate([np.diff(before_deg), np.diff(after_deg)], axis=2)
    pursued_deg = np.median(steps_deg, axis=2) * np.diff(spans_s).T / _FLANK_STEP_S
    return np.asarray(np.linalg.norm(after_deg[..., 0] - before_deg[..., -1] - pursued_deg, axis=0))


def _less(spans_s: Floats, holes_s: Floats) -> Floats:
    """Return what remains of spans outside the holes."""
    for start_s, end_s in holes_s:
        pieces_s = np.vstack([np.minimum(spans_s, start_s), np.maximum(spans_s, end_s)])
        spans_s = merged(pieces_s[pieces_s[:, 1] > pieces_s[:, 0]])
    return spans_s
