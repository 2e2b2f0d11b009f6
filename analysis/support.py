"""Which measures the data can support, and why the others are withheld."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.cleaning import Gaze
from pursuitlab.analysis.following import LEAST_GAZE_S
from pursuitlab.analysis.pursuit import PursuitFit
from pursuitlab.analysis.quality import DOUBTFUL_RATE_HZ
from pursuitlab.analysis.saccades import Saccades
from pursuitlab.analysis.track import GRID_HZ

#: A measure with a larger standard error is withheld.
GAIN_ERROR_LIMIT = 0.1
LATENCY_ERROR_LIMIT_S = 0.025
#: Catch-up saccades that hide in the noise pass for pursuit. They are about as large as the
#: target's travel in this time, within these limits, so larger ones must not be able to hide.
CATCH_UP_S = 0.08
CATCH_UP_DEG = (0.6, 1.25)
#: If saccades this large can hide in the noise, a count says more about the tracker than the eye.
UNCOUNTED_DEG = 1.0
#: With less gain or less time, the best of many latencies is often a matter of chance.
LEAST_TIMED_GAIN = 0.2
LEAST_TIMED_S = 3.0
TOO_NOISY = "The gaze is too noisy to tell small saccades from pursuit."


@dataclass(frozen=True)
class AxisMeasures:
    """Pursuit on one axis. ``withheld`` gives the reason for each measure that is None."""

    pursuit_gain: float | None
    pursuit_latency_s: float | None
    withheld: dict[str, str]


@dataclass(frozen=True)
class SaccadeMeasures:
    """Saccades in any direction. Their rate is per second of usable gaze."""

    count: int | None = None
    rate_hz: float | None = None
    median_amplitude_deg: float | None = None
    withheld: str | None = None


def withheld_axis(reason: str) -> AxisMeasures:
    """Return an axis with every measure withheld for one reason."""
    return AxisMeasures(None, None, {"pursuit_gain": reason, "pursuit_latency_s": reason})


def supported_pursuit(fit: PursuitFit | None, saccades: Saccades) -> AxisMeasures:
    """Return what the data support of a fit."""
    if fit is None:
        return withheld_axis("There is too little gaze between saccades while the target glides.")
    # Below the grid's rate, few samples lie between saccades and each missed one weighs more.
    hidden_deg = saccades.threshold_deg * max(1.0, GRID_HZ / saccades.rate_hz) ** 0.5
    if hidden_deg > np.clip(CATCH_UP_S * fit.target_speed_deg_s, *CATCH_UP_DEG):
        return withheld_axis(TOO_NOISY)
    if fit.gain_error > GAIN_ERROR_LIMIT:
        return withheld_axis("The pursuit is too brief or too uneven to have one gain.")
    if fit.gain >= LEAST_TIMED_GAIN and not fit.inside:
        return withheld_axis("The eye led or lagged by more than pursuit can: check the clocks.")
    if fit.gain < LEAST_TIMED_GAIN or fit.smooth_s < LEAST_TIMED_S:
        reason = "There is too little smooth pursuit to time it."
    elif fit.latency_error_s > LATENCY_ERROR_LIMIT_S:
        reason = "The pursuit is too uneven to time against so steady a target."
    else:
        return AxisMeasures(fit.gain, fit.latency_s, {})
    return AxisMeasures(fit.gain, None, {"pursuit_latency_s": reason})


def supported_saccades(gaze: Gaze | None, found: Saccades | None) -> SaccadeMeasures:
    """Return the saccades' measures, unless many may have been missed."""
    if gaze is None or found is None or gaze.usable.sum() < LEAST_GAZE_S * gaze.rate_hz:
        return SaccadeMeasures(withheld="There is too little usable gaze to count saccades.")
    if not gaze.live_axes:
        return SaccadeMeasures(withheld="The gaze never changed.")
    if gaze.rate_hz < DOUBTFUL_RATE_HZ:
        return SaccadeMeasures(withheld="The tracker is too slow to count saccades.")
    if found.threshold_deg > UNCOUNTED_DEG:
        return SaccadeMeasures(withheld=TOO_NOISY)
    count = len(found.spans_s)
    median_deg = float(np.median(found.amplitudes_deg)) if count else None
    return SaccadeMeasures(count, count / found.searched_s, median_deg)
