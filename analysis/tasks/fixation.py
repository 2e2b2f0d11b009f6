"""Fixation: how widely the gaze scatters, its square-wave jerks, and its drift."""

from collections.abc import Sequence

import numpy as np

from pursuitlab.analysis.events.trace import Points
from pursuitlab.analysis.series import runs
from pursuitlab.analysis.tasks.block import UNSEEN, Block, Findings
from pursuitlab.analysis.tasks.estimates import Estimate, average_of, plain, ratio, total, valid
from pursuitlab.analysis.tasks.script import Hold
from pursuitlab.analysis.tasks.table import Row
from pursuitlab.records.arrays import Floats

#: The eye needs this long to reach a new target and correct its landing.
SETTLING_S = 1.0
LEAST_HOLD_S = 0.8
#: Farther than this from its usual place, the eye has looked away.
AWAY_DEG = 5.0
#: Or from the target, beyond this distance and this share of the target's eccentricity.
OFF_TARGET_DEG, OFF_TARGET_SHARE = 4.0, 0.35
#: The ellipse that holds 68% of a normal distribution has semi-axes of this many deviations.
BCEA_RADIUS = float(np.sqrt(-2 * np.log(1 - 0.68)))
#: A square-wave jerk: two opposite horizontal saccades of like size, this far apart.
JERK_DEG, JERK_PAUSE_S, JERK_LIKENESS = (0.5, 5.0), (0.05, 0.4), 0.5
LEAST_SLOW_PHASE_S = 0.08
SCATTER_POINTS = 1500


def find_holds(block: Block) -> Findings:
    """Return a row for each hold, with a sample of the gaze about its mean."""
    holds = [h for h in block.script.holds if h.end_s - h.start_s >= SETTLING_S + LEAST_HOLD_S]
    measured = [_measured(block, hold) for hold in holds]
    scatter_deg = np.concatenate([np.empty(0), *(about_deg for _, about_deg in measured)])
    scatter_deg = scatter_deg[:: len(scatter_deg) // SCATTER_POINTS + 1]
    curves = {"scatter_deg": np.column_stack((scatter_deg.real, scatter_deg.imag))}
    return Findings([row for row, _ in measured], curves=curves)


def estimates(rows: Sequence[Row]) -> dict[str, Estimate]:
    """Return the measures."""
    rows = valid(rows)
    found = steadiness(rows)
    for axis, (name, direction) in enumerate({"horizontal": 1, "vertical": 1j}.items()):
        recorded = [row for row in rows if axis in row["axes"]]
        found[f"{name}_drift_deg_s"] = drift(recorded, [direction] * len(recorded))
    return found


def steadiness(rows: Sequence[Row]) -> dict[str, Estimate]:
    """Return the scatter about each valid hold's own mean, and the square-wave jerks."""
    seen_s, covariance = total(rows, "seen_s"), covariance_deg2(rows)
    area = np.pi * BCEA_RADIUS**2
    values = {
        "bcea_deg2": (area * np.sqrt(max(np.linalg.det(covariance), 0)), {0, 1}),
        "noise_bcea_deg2": (area * max((r["noise_deg"] for r in rows), default=0) ** 2, {0, 1}),
        "horizontal_sd_deg": (np.sqrt(covariance[0, 0]), {0}),
        "vertical_sd_deg": (np.sqrt(covariance[1, 1]), {1}),
    }
    sizes_deg = [jerk["amplitude_deg"] for row in rows for jerk in row["jerks"]]
    values["square_wave_jerks_per_min"] = (60 * len(sizes_deg) / (seen_s or 1), {0})
    return {
        key: Estimate(float(value), seen_s, _unrecorded(rows, axes))
        for key, (value, axes) in values.items()
    } | {"square_wave_jerk_amplitude_deg": average_of(sizes_deg)}


def covariance_deg2(rows: Sequence[Row]) -> Floats:
    """Return the 2 by 2 covariance of the gaze within valid holds."""
    weighted = sum(np.array(row["covariance_deg2"]) * row["seen_s"] for row in rows)
    return np.zeros((2, 2)) + weighted / (total(rows, "seen_s") or 1)


def drift(rows: Sequence[Row], directions: Sequence[complex], key: str = "drift") -> Estimate:
    """Return the mean velocity between saccades, with each hold's taken along its direction."""
    drifts = [row[key] for row in rows]
    travel_deg = sum(
        (complex(*each["velocity_deg_s"]) * way.conjugate()).real / abs(way) * each["smooth_s"]
        for each, way in zip(drifts, directions, strict=True)
    )
    smooth_s = total(drifts, "smooth_s")
    return ratio(travel_deg, smooth_s, smooth_s)


def slow_phases(block: Block, start_s: float, end_s: float) -> Row:
    """Return the mean slope of the stretches between saccades, and their length in all."""
    near = block.samples(start_s, end_s)
    time_s, place_deg = block.gaze.time_s[near], block.place_deg[near]
    travel_deg, smooth_s = 0j, 0.0
    for start, stop in runs(block.smooth[near]):
        since_s = time_s[start:stop] - time_s[start:stop].mean()
        if (length_s := float(since_s[-1] - since_s[0])) >= LEAST_SLOW_PHASE_S:
            travel_deg += length_s * (since_s @ place_deg[start:stop]) / (since_s @ since_s)
            smooth_s += length_s
    mean_deg_s = travel_deg / (smooth_s or 1)
    velocity_deg_s = [plain(mean_deg_s.real), plain(mean_deg_s.imag)]
    return {"velocity_deg_s": velocity_deg_s, "smooth_s": plain(smooth_s)}


def _unrecorded(rows: Sequence[Row], axes: set[int]) -> str | None:
    missing = any(not axes <= set(row["axes"]) for row in rows)
    return "The gaze was recorded on one axis only." if missing else None


def _measured(block: Block, hold: Hold) -> tuple[Row, Points]:
    """Return a hold's row, and its gaze about the mean."""
    start_s, nothing = hold.start_s + SETTLING_S, np.empty(0, complex)
    row: Row = {
        "time_s": plain(start_s),
        "end_s": plain(hold.end_s),
        "place_deg": [plain(hold.place_deg.real), plain(hold.place_deg.imag)],
    }
    near = block.samples(start_s, hold.end_s)
    place_deg = block.place_deg[near][block.gaze.usable[near]]
    if len(place_deg) < max(LEAST_HOLD_S * block.gaze.rate_hz / 2, 3):
        return row | {"fault": UNSEEN}, nothing
    usual_deg = complex(np.median(place_deg.real), np.median(place_deg.imag))
    if abs(usual_deg - hold.place_deg) > max(
        OFF_TARGET_DEG, OFF_TARGET_SHARE * abs(hold.place_deg)
    ):
        return row | {"fault": "the eye was not on the target"}, nothing
    if np.ptp(place_deg.real) + np.ptp(place_deg.imag) == 0:
        return row | {"fault": "the gaze never changed"}, nothing
    kept_deg = place_deg[np.abs(place_deg - usual_deg) <= AWAY_DEG]
    if len(kept_deg) < max(len(place_deg) / 2, 3):
        return row | {"fault": "the eye looked away"}, nothing
    return row | {
        "fault": None,
        "axes": block.gaze.live_axes,
        "noise_deg": block.gaze.noise_deg,
        "seen_s": plain(len(kept_deg) / block.gaze.rate_hz),
        "covariance_deg2": np.cov(kept_deg.real, kept_deg.imag).tolist(),
        "drift": slow_phases(block, start_s, hold.end_s),
        "jerks": _square_wave_jerks(block, start_s, hold.end_s),
    }, kept_deg - kept_deg.mean()


def _square_wave_jerks(block: Block, start_s: float, end_s: float) -> list[Row]:
    """Pair saccades as in Herishanu and Sharpe (1981, IOVS 20:268). None is in two pairs."""
    spans_s, sizes_deg = block.saccades.spans_s, block.saccades.amplitudes_deg
    jumps_deg = np.diff(block.ends_deg)[:, 0]
    jerks, taken = [], -1
    for out in block.saccades_in(start_s, end_s)[:-1]:
        pair = slice(out, out + 2)
        size_deg = sizes_deg[pair].mean()
        if (
            out > taken
            and JERK_PAUSE_S[0] <= spans_s[out + 1, 0] - spans_s[out, 1] <= JERK_PAUSE_S[1]
            and JERK_DEG[0] <= size_deg <= JERK_DEG[1]
            and sizes_deg[pair].min() >= JERK_LIKENESS * sizes_deg[pair].max()
            and (np.abs(jumps_deg[pair].real) > np.abs(jumps_deg[pair].imag)).all()
            and jumps_deg[pair].real.prod() < 0
        ):
            times = {"time_s": plain(spans_s[out, 0]), "end_s": plain(spans_s[out + 1, 1])}
            jerks.append(times | {"amplitude_deg": plain(size_deg)})
            taken = out + 1
    return jerks
