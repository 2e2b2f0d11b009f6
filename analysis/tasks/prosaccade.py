"""Pro-saccades: latency, gain, peak velocity and the main sequence, on each axis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pursuitlab.analysis.following import MOST_POSITION_GAIN
from pursuitlab.analysis.tasks.estimates import Estimate, average, valid
from pursuitlab.analysis.tasks.table import Row
from pursuitlab.records.arrays import Floats

#: If this share of the answers goes or ends away from the target, they are no pro-saccades.
MOST_AWAY = 0.25
#: The amplitudes tried as the one at which peak velocity reaches 63% of its limit.
CONSTANTS_DEG = np.geomspace(1, 100, 300)
STANDARD_DEG = 10.0
#: The limit is reported if the saccades reach this many of those constants, and so 78% of it.
SATURATED = 1.5


@dataclass(frozen=True)
class MainSequence:
    """``peak = limit (1 - exp(-amplitude / constant))``: Baloh et al. (1975, Neurology 25:1065)."""

    limit_deg_s: float
    constant_deg: float

    def peak_deg_s(self, amplitude_deg: Floats | float) -> Floats:
        """Return the peak velocity of saccades of these sizes."""
        return np.asarray(-self.limit_deg_s * np.expm1(-amplitude_deg / self.constant_deg))


def estimates(rows: Sequence[Row]) -> dict[str, Estimate]:
    """Return the measures of each axis that had steps."""
    found: dict[str, Estimate] = {}
    for axis in ("horizontal", "vertical"):
        if own := [row for row in rows if row["orientation"] == axis]:
            found |= {f"{axis}_{key}": value for key, value in _on_one_axis(own).items()}
    return found


def objection(rows: Sequence[Row]) -> str | None:
    """Return why these answers cannot be taken for pro-saccades, if they cannot."""
    answers = valid(rows)
    if answers and np.median([row["gain"] for row in answers]) > MOST_POSITION_GAIN:
        return "The gaze jumped over twice as far as the target: check its scale."
    away = sum(not row["towards"] or bool(row["reversed"]) for row in answers)
    if away < max(MOST_AWAY * len(answers), min(2, len(answers)), 1):
        return None
    return (
        f"The eye went to the side opposite the target after {away} of {len(answers)} steps. "
        "If these were anti-saccades, set the analysis's task to antisaccade."
    )


def peaks(rows: Sequence[Row]) -> tuple[Floats, Floats]:
    """Return the amplitudes and the peak velocities of the answers that have both."""
    pairs = [(r["amplitude_deg"], r["peak_velocity_deg_s"]) for r in rows]
    amplitude_deg, peak_deg_s = np.reshape([pair for pair in pairs if pair[1]], (-1, 2)).T
    return amplitude_deg, peak_deg_s


def fit_main_sequence(amplitude_deg: Floats, peak_deg_s: Floats) -> MainSequence:
    """Fit by the least absolute error of the logarithms, which an artefact cannot pull far."""
    logs = np.log(peak_deg_s / -np.expm1(-amplitude_deg / CONSTANTS_DEG[:, None]))
    limits = np.median(logs, axis=1)
    best = np.abs(logs - limits[:, None]).sum(axis=1).argmin()
    return MainSequence(float(np.exp(limits[best])), float(CONSTANTS_DEG[best]))


def _on_one_axis(rows: Sequence[Row]) -> dict[str, Estimate]:
    answers = [row for row in valid(rows) if row["towards"]]
    return {
        **{key: average(answers, key) for key in ("latency_s", "gain", "peak_velocity_deg_s")},
        **_main_sequence(*peaks(answers)),
    }


def _main_sequence(amplitude_deg: Floats, peak_deg_s: Floats) -> dict[str, Estimate]:
    standard = limit = Estimate(None, len(amplitude_deg))
    if len(amplitude_deg):
        fit = fit_main_sequence(amplitude_deg, peak_deg_s)
        small_deg, large_deg = np.percentile(amplitude_deg, [15, 85])
        sizes = f"The saccades, mostly of {small_deg:.0f}° to {large_deg:.0f}°,"
        standard = replace(standard, value=float(fit.peak_deg_s(STANDARD_DEG)))
        if not small_deg / 1.2 <= STANDARD_DEG <= large_deg * 1.2:
            standard = replace(standard, objection=f"{sizes} say little about one of 10°.")
        limit = replace(limit, value=fit.limit_deg_s)
        if large_deg < max(2 * small_deg, SATURATED * fit.constant_deg):
            limit = replace(limit, objection=f"{sizes} do not show where velocity levels off.")
    return {"velocity_at_10_deg_s": standard, "velocity_limit_deg_s": limit}
