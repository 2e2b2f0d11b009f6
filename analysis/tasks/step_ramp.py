"""Step-ramps (Rashbass 1961, Journal of Physiology 159:326): how pursuit starts, and its gain."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.tasks.block import (
    UNSEEN,
    Block,
    Findings,
    aligned_curves,
    along,
    orientation,
)
from pursuitlab.analysis.tasks.estimates import Estimate, average, plain, valid
from pursuitlab.analysis.tasks.script import Ramp
from pursuitlab.analysis.tasks.table import Row
from pursuitlab.records.arrays import Floats

BIN_S = 0.01
#: The times, from the ramp's start, of each row's ``velocity``.
VELOCITY_S = np.arange(-10, 71) * BIN_S
STEADY_S = (0.4, 0.7)
LEAST_STEADY_S = 0.08
#: The eye cannot answer sooner to the end of the ramp, or to its start.
REACTION_S = 0.06
ONSETS_S = np.arange(50, 401) / 1000
#: Pursuit runs without feedback for this long.
OPEN_LOOP_S = 0.1
#: How long the first rise may take. The line through it is fitted for no longer than that.
RISES_S = np.array([0.002, 0.01, 0.02, 0.03, 0.045, 0.06, 0.08, OPEN_LOOP_S])
#: The open loop must gain this share of the target's velocity, and this many standard errors.
LEAST_RISE, LEAST_RISE_ERRORS = 0.1, 6.0
#: The variance of the eye's own unsteadiness in a bin, relative to that from the tracker's noise.
UNSTEADINESS = 0.1
_LEAST_RAMPS = 3


@dataclass(frozen=True)
class Onset:
    """Two lines through the mean velocity: a level one, and one that rises from it."""

    latency_s: float
    baseline_deg_s: float
    slope_deg_s2: float
    #: Where the rise levels off, if it does so within the open loop.
    rise_s: float

    def velocity_deg_s(self, time_s: Floats) -> Floats:
        """Return the fitted velocity."""
        risen_s = np.clip(time_s - self.latency_s, 0, self.rise_s)
        return np.asarray(self.baseline_deg_s + self.slope_deg_s2 * risen_s)


def find_ramps(block: Block) -> Findings:
    """Return a row for each ramp, with the gaze aligned on its start."""
    ramps = block.script.ramps
    ways = {orientation(ramp.velocity_deg_s) for ramp in ramps}
    traces_deg = [block.aligned_deg(ramp.start_s, ramp.velocity_deg_s) for ramp in ramps]
    condition = "several directions" if len(ways) > 1 else "".join(ways)
    return Findings([_row(block, ramp) for ramp in ramps], condition, aligned_curves(traces_deg))


def estimates(rows: Sequence[Row]) -> dict[str, Estimate]:
    """Return the measures. Single ramps are too noisy to time, so their mean is."""
    rows = valid(rows)
    found = {"gain": average(rows, "gain")}
    if (onset := fit_onset(rows)) is None:
        why = "The mean velocity shows no clear onset of pursuit."
        return found | dict.fromkeys(
            ("latency_s", "acceleration_deg_s2"), Estimate(None, len(rows), why)
        )
    opening = (onset.latency_s - BIN_S <= VELOCITY_S) & (
        onset.latency_s + OPEN_LOOP_S >= VELOCITY_S
    )
    count = int(np.isfinite(_velocities(rows)[:, opening]).sum(axis=0).min())
    return found | {
        "latency_s": Estimate(onset.latency_s, count),
        "acceleration_deg_s2": Estimate(onset.slope_deg_s2 * onset.rise_s / OPEN_LOOP_S, count),
    }


def mean_velocity_deg_s(rows: Sequence[Row]) -> Floats:
    """Return the valid rows' mean at ``VELOCITY_S``, each scaled to the ramps' mean speed."""
    shares = _velocities(rows)
    counts = np.isfinite(shares).sum(axis=0)
    mean = np.nansum(shares, axis=0) / np.where(
        counts >= min(_LEAST_RAMPS, len(rows)), counts, np.nan
    )
    return np.asarray(mean * mean_speed_deg_s(rows))


def mean_speed_deg_s(rows: Sequence[Row]) -> float:
    """Return the ramps' mean speed."""
    return float(np.mean([row["speed_deg_s"] for row in rows]))


def fit_onset(rows: Sequence[Row]) -> Onset | None:
    """Fit the valid rows' mean, after Carl and Gellman (1987, J Neurophysiology 57:1446).

    The fit reaches to the end of the open loop, which the fit itself places.
    """
    if len(rows) < _LEAST_RAMPS:
        return None
    mean_deg_s = mean_velocity_deg_s(rows)
    until_s = VELOCITY_S[-1] if (half_s := _halfway_s(mean_deg_s)) is None else half_s + 0.05
    for _ in range(3):
        taken = np.isfinite(mean_deg_s) & (until_s >= VELOCITY_S)
        if taken.sum() < 15:
            return None
        onset, error_deg_s = _two_lines(VELOCITY_S[taken], mean_deg_s[taken])
        until_s = onset.latency_s + OPEN_LOOP_S
    least_deg_s = max(LEAST_RISE * mean_speed_deg_s(rows), LEAST_RISE_ERRORS * error_deg_s)
    clear = onset.slope_deg_s2 * onset.rise_s > least_deg_s
    return onset if clear and ONSETS_S[0] < onset.latency_s < ONSETS_S[-1] else None


def _halfway_s(mean_deg_s: Floats) -> float | None:
    """Return when the velocity has risen halfway, as the time that best splits low from high."""
    known = np.isfinite(mean_deg_s)
    if not known.any():
        return None
    halfway_deg_s = np.percentile(mean_deg_s[known], [10, 80]).mean()
    return float(VELOCITY_S[known][np.cumsum(mean_deg_s[known] - halfway_deg_s).argmin()])


def _two_lines(time_s: Floats, velocity_deg_s: Floats) -> tuple[Onset, float]:
    """Return the least-squares onset, and the standard error of the velocity that it gains."""
    # Each bin is a mean over time, so the corners are rounded alike.
    since_s = time_s - ONSETS_S[:, None, None, None] + np.array([[-0.6], [0], [0.6]]) * BIN_S
    shapes = np.clip(since_s, 0, RISES_S[:, None, None]).mean(axis=2)
    whiten = _whitening(time_s)
    level, white_deg_s = whiten.sum(axis=1), whiten @ velocity_deg_s
    level /= np.linalg.norm(level)
    white = shapes @ whiten.T
    white -= (white @ level)[..., None] * level
    power, match = (white**2).sum(axis=2) + 1e-12, white @ white_deg_s
    best = np.unravel_index((match / np.sqrt(power)).argmax(), power.shape)
    slope = float(match[best] / power[best])
    baseline_deg_s = float(np.mean(velocity_deg_s - slope * shapes[best]))
    onset = Onset(float(ONSETS_S[best[0]]), baseline_deg_s, slope, float(RISES_S[best[1]]))
    rest_deg_s = white_deg_s - (white_deg_s @ level) * level - slope * white[best]
    return onset, float(rest_deg_s.std() / np.sqrt(power[best]) * onset.rise_s)


def _whitening(time_s: Floats) -> Floats:
    """Return the matrix that makes the bins' noise independent. Neighbours share a position."""
    apart = np.rint(np.abs(time_s - time_s[:, None]) / BIN_S)
    covariance = (1 + UNSTEADINESS) * (apart == 0) - 0.5 * (apart == 1)
    return np.asarray(np.linalg.inv(np.linalg.cholesky(covariance)), dtype=float)


def _velocities(rows: Sequence[Row]) -> Floats:
    return np.array([row["velocity"] for row in rows], dtype=float).reshape(-1, len(VELOCITY_S))


def _row(block: Block, ramp: Ramp) -> Row:
    speed_deg_s = abs(ramp.velocity_deg_s)
    row: Row = {
        "time_s": plain(ramp.start_s),
        "speed_deg_s": plain(speed_deg_s),
        "direction_deg": plain(np.angle(ramp.velocity_deg_s, deg=True) % 360),
    }
    if not block.records(ramp.velocity_deg_s):
        return row | {"fault": "the gaze was not recorded on the ramp's axis"}
    if not block.seen(ramp.start_s, ramp.start_s + STEADY_S[0] - OPEN_LOOP_S):
        return row | {"fault": UNSEEN}
    velocity = _smooth_velocity_deg_s(block, ramp) / speed_deg_s
    velocity[ramp.end_s - ramp.start_s + REACTION_S < VELOCITY_S] = np.nan
    steady = velocity[(STEADY_S[0] <= VELOCITY_S) & np.isfinite(velocity)]
    return row | {
        "fault": None,
        "gain": plain(steady.mean()) if len(steady) * BIN_S >= LEAST_STEADY_S else None,
        "velocity": [plain(round(share, 3)) for share in velocity],
    }


def _smooth_velocity_deg_s(block: Block, ramp: Ramp) -> Floats:
    """Return the difference of mean positions in successive bins, NaN in saccades and losses."""
    near = block.samples(ramp.start_s + VELOCITY_S[0] - 0.1, ramp.start_s + VELOCITY_S[-1] + 0.1)
    along_deg = along(block.place_deg[near], ramp.velocity_deg_s)
    along_deg[~block.smooth[near]] = np.nan
    parts = 20
    fine_s = (
        VELOCITY_S[0] + (np.arange((len(VELOCITY_S) + 1) * parts) + 0.5) / parts * BIN_S - BIN_S
    )
    fine_deg = np.interp(ramp.start_s + fine_s, block.gaze.time_s[near], along_deg, np.nan, np.nan)
    return np.asarray(np.diff(fine_deg.reshape(-1, parts).mean(axis=1)) / BIN_S)
