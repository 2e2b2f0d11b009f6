"""Sinusoidal pursuit: gain and phase without saccades, and the saccades by class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pursuitlab.analysis.events.with_target import SACCADE_CLASSES
from pursuitlab.analysis.series import during
from pursuitlab.analysis.support import LEAST_TIMED_GAIN
from pursuitlab.analysis.tasks.block import UNSEEN, Block, Findings
from pursuitlab.analysis.tasks.estimates import Estimate, average_of, plain, ratio, total, valid
from pursuitlab.analysis.tasks.table import Row
from pursuitlab.analysis.tasks.wave import Wave, find_wave
from pursuitlab.analysis.track import GRID_HZ, Track
from pursuitlab.records.arrays import Bools, Floats
from pursuitlab.records.recording import AXES

#: The eye has not found the rhythm until this long after the target first moves.
SETTLING_S = 0.5
#: The shares of a half-cycle in which the eye must be seen, and be seen between saccades.
LEAST_SEEN, LEAST_SMOOTH = 0.5, 0.15


@dataclass(frozen=True, eq=False)
class _Following:
    """One axis on the grid. The velocity is a share of the target's peak, NaN in saccades."""

    time_s: Floats
    angle: Floats
    velocity: Floats
    error_deg: Floats

    def seen_error_deg(self, span_s: Floats) -> Floats:
        """Return the position errors in a span, where the eye was seen."""
        error_deg = self.error_deg[slice(*np.searchsorted(self.time_s, span_s))]
        return np.asarray(error_deg[np.isfinite(error_deg)])

    def phase(self, taken: Bools) -> float:
        """Return the lead in radians of the least-squares sinusoid through the velocity."""
        taken = taken & np.isfinite(self.velocity)
        basis = np.column_stack((np.cos(self.angle[taken]), -np.sin(self.angle[taken])))
        in_step, ahead = np.linalg.lstsq(basis, self.velocity[taken], rcond=None)[0]
        return float(np.arctan2(ahead, in_step))


def find_half_cycles(block: Block) -> Findings:
    """Return a row for each steady half-cycle, with the velocity folded onto one cycle."""
    wave, track = find_wave(block.script), block.measures.track
    if wave is None or track is None:
        return Findings([])
    halves_s = wave.halves_s[wave.halves_s[:, 0] >= block.script.time_s[1] + SETTLING_S]
    steady = during(halves_s, track.time_s)
    following = _following(wave, track, steady)
    phase = following.phase(steady)
    withheld = block.measures.axes[AXES[wave.axis]].withheld
    rows = [_row(block, wave, following, span_s, phase, withheld) for span_s in halves_s]
    smooth = steady & np.isfinite(following.velocity)
    folded = np.column_stack((np.degrees(following.angle + np.pi / 2) % 360, following.velocity))
    condition = f"{('horizontal', 'vertical')[wave.axis]}, {wave.frequency_hz:.2g} Hz"
    return Findings(rows, condition, {"folded": folded[smooth]})


def estimates(rows: Sequence[Row]) -> dict[str, Estimate]:
    """Return the measures. Each half-cycle weighs as much as its smooth gaze tells."""
    rows = valid(rows)
    gain, asymmetry = _weighted(rows, "gain"), _asymmetry(rows)
    found = {"gain": gain, "phase_deg": _weighted(rows, "phase_deg"), "asymmetry": asymmetry}
    for key, why in {"gain": "no_gain", "asymmetry": "no_gain", "phase_deg": "no_phase"}.items():
        if rows and all(row[why] for row in rows):
            found[key] = Estimate(None, len(rows), rows[0][why])
    if gain.value is not None and gain.value < LEAST_TIMED_GAIN:
        too_little = "There is too little smooth pursuit to compare its directions."
        found["asymmetry"] = replace(asymmetry, objection=too_little)
    seen_s = total(rows, "seen_s")
    squares = sum(row["position_error_deg"] ** 2 * row["seen_s"] for row in rows)
    found["position_error_deg"] = ratio(squares**0.5, seen_s**0.5, len(rows))
    found["saccade_rate_hz"] = ratio(sum(len(r["saccades"]) for r in rows), seen_s, len(rows))
    for name in SACCADE_CLASSES:
        sizes_deg = [s["amplitude_deg"] for r in rows for s in r["saccades"] if s["class"] == name]
        key = name.replace("-", "_")
        found[f"{key}_rate_hz"] = ratio(len(sizes_deg), seen_s, len(rows))
        found[f"{key}_amplitude_deg"] = average_of(sizes_deg)
    return found


def _following(wave: Wave, track: Track, steady: Bools) -> _Following:
    # The grid's central difference passes this much of the target's peak velocity.
    peak_deg_s = wave.amplitude_deg * GRID_HZ * np.sin(2 * np.pi * wave.frequency_hz / GRID_HZ)
    error_deg = (track.gaze_deg - track.target_deg)[:, wave.axis]
    seen_deg = error_deg[steady & np.isfinite(error_deg)]
    return _Following(
        track.time_s,
        wave.angle(track.time_s),
        track.smooth_velocity_deg_s[:, wave.axis] / peak_deg_s,
        error_deg - (seen_deg.mean() if len(seen_deg) else 0.0),
    )


def _row(
    block: Block,
    wave: Wave,
    following: _Following,
    span_s: Floats,
    phase: float,
    withheld: Mapping[str, str],
) -> Row:
    positive = bool(np.cos(wave.angle(span_s.mean())) > 0)
    row: Row = {"time_s": plain(span_s[0]), "end_s": plain(span_s[1]), "positive": positive}
    error_deg = following.seen_error_deg(span_s)
    samples = GRID_HZ / wave.frequency_hz / 2
    if len(error_deg) < LEAST_SEEN * samples:
        return row | {"fault": UNSEEN}
    # The eye's own half-cycle, so that a lag does not mix the two directions.
    own_s = span_s - phase / (2 * np.pi * wave.frequency_hz)
    own = slice(*np.searchsorted(following.time_s, own_s))
    smooth = np.isfinite(following.velocity[own])
    shape = np.cos(following.angle[own][smooth] + phase)
    weight = float(shape @ shape)
    enough = smooth.sum() >= LEAST_SMOOTH * samples and "pursuit_gain" not in withheld
    return row | {
        "fault": None,
        "no_gain": withheld.get("pursuit_gain"),
        "no_phase": withheld.get("pursuit_latency_s"),
        "gain": plain(following.velocity[own][smooth] @ shape / weight) if enough else None,
        "phase_deg": plain(np.degrees(phase)) if enough and not withheld else None,
        "weight": plain(weight),
        "seen_s": plain(len(error_deg) / GRID_HZ),
        "position_error_deg": plain(np.sqrt(np.mean(error_deg**2))),
        "saccades": [_saccade(block, index) for index in block.saccades_in(*span_s)],
    }


def _saccade(block: Block, index: int) -> Row:
    return {
        "time_s": plain(block.saccades.spans_s[index, 0]),
        "amplitude_deg": plain(block.saccades.amplitudes_deg[index]),
        "class": str(block.classes[index]),
    }


def _weighted(rows: Sequence[Row], key: str) -> Estimate:
    rows = [row for row in rows if row[key] is not None]
    return ratio(sum(row[key] * row["weight"] for row in rows), total(rows, "weight"), len(rows))


def _asymmetry(rows: Sequence[Row]) -> Estimate:
    """Return the difference of the two directions' gains over their sum."""
    one, other = (
        _weighted([r for r in rows if r["positive"] is way], "gain") for way in (True, False)
    )
    count = min(one.count, other.count)
    if one.value is None or other.value is None:
        return Estimate(None, count)
    return ratio(one.value - other.value, one.value + other.value, count)
