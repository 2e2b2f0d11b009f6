"""An amplifier's high-pass, found from how the signal sags while the eye holds still."""

import numpy as np

from pursuitlab.analysis.eog.steps import Pieces, fit_steps
from pursuitlab.records.arrays import Floats
from pursuitlab.records.eog.conversion import Amplifier
from pursuitlab.records.eog.signal import integral

CORNERS_HZ = np.append(0.0, np.geomspace(0.01, 5.0, 180))
#: Twice the log likelihood ratio that overrules the declared filter, and that adds a stage.
CONVINCING, CONVINCING_STAGE = 20.0, 8.0
#: A corner that differs from the declared one by less than this, plus this share, agrees with it.
AGREEING_HZ, AGREEING_SHARE = 0.015, 0.2


def with_found_highpass(
    declared: Amplifier, pieces: Pieces, time_s: Floats, centred_uv: Floats, steps_deg: Floats
) -> Amplifier:
    """Return the amplifier with the high-pass that ``(channels, n)`` signals clearly show."""
    terms_uv = []
    for channel_uv in centred_uv:
        once = integral(time_s, channel_uv)
        terms_uv.append(
            [pieces.changes(each) for each in (channel_uv, once, integral(time_s, once))]
        )
    corners_hz = np.append(np.tile(CORNERS_HZ, 2), declared.highpass_hz)
    poles = np.append(np.repeat([1, 2], len(CORNERS_HZ)), declared.highpass_poles)
    turn = 2 * np.pi * corners_hz
    # (1 + ω/s) or its square, multiplied out.
    mixtures = np.column_stack([np.ones(len(turn)), poles * turn, (poles - 1) * turn**2])
    candidates_uv = mixtures @ np.array(terms_uv)
    best = len(turn) - 1
    for _ in range(3):
        misfit = np.sum([_misfit(pieces, each, best, steps_deg) for each in candidates_uv], axis=0)
        best = int(np.argmin(misfit + CONVINCING_STAGE * (poles > declared.highpass_poles)))
    apart_hz = abs(poles[best] * corners_hz[best] - poles[-1] * corners_hz[-1])
    agrees = apart_hz < AGREEING_HZ + AGREEING_SHARE * declared.highpass_hz
    if misfit[-1] - misfit[best] < CONVINCING or agrees:
        return declared
    found = {"highpass_hz": float(corners_hz[best]), "highpass_poles": int(poles[best])}
    return declared.model_copy(update=found)


def _misfit(pieces: Pieces, candidates_uv: Floats, best: int, steps_deg: Floats) -> Floats:
    """Return minus twice each filter's log likelihood, with the weights of the best so far.

    Errors count in degrees, or the filter that made the signal smallest would win.
    """
    drift = pieces.drift_terms(2)
    weights = fit_steps(pieces, candidates_uv[best], steps_deg, drift).weights
    design = np.hstack([steps_deg, drift]) * weights[:, None]
    weighted = (candidates_uv * weights).T
    fitted = np.linalg.lstsq(design, weighted, rcond=None)[0]
    error = ((weighted - design @ fitted) ** 2).sum(axis=0) + 1e-12
    response = (fitted[: steps_deg.shape[1]] ** 2).sum(axis=0) + 1e-12
    freedom = max(np.count_nonzero(weights) - design.shape[1], 0)
    return np.asarray(freedom * np.log(error / response))
