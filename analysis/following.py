"""Whether an axis holds an eye that follows a moving target, by pursuit or by saccades."""

from enum import Enum

import numpy as np

from pursuitlab.analysis.pursuit import lagged_products
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Bools, Floats

LEAST_GAZE_S = 1.5
LEAST_RATE_HZ = 20.0
#: A target with a smaller standard deviation is still.
STILL_DEG = 0.1
#: Gaze that covers less of the target's motion does not follow it, and more is wrongly scaled.
LEAST_POSITION_GAIN, MOST_POSITION_GAIN = 0.1, 2.0


class Unfit(Enum):
    """Why neither a gain nor a model may be reported on an axis."""

    NO_TARGET = "There is no target on this axis."
    OTHER_TASK = "This is no pursuit task."
    STILL_TARGET = "The target did not move on this axis."
    NO_GAZE = "There is no usable gaze on this axis."
    LITTLE_GAZE = f"The eye was seen for less than {LEAST_GAZE_S:g} s while the target was shown."
    SLOW_TRACKER = f"The gaze was sampled at less than {LEAST_RATE_HZ:g} Hz."
    UNSEEN_MOTION = "The eye was not seen while the target moved."
    FROZEN_GAZE = "The gaze never changed on this axis."
    MIRRORED = "The gaze moved against the target on this axis, as if it were reversed."
    OVERSCALED = "The gaze moved over twice as far as the target on this axis: check its scale."
    UNRELATED = "The gaze did not follow the target on this axis."

    def on(self, where: str) -> str:
        """Return the reason with its axis or axes named."""
        return self.value.replace("this axis", where)


def why_unfit(gaze_deg: Floats, target_deg: Floats, seen: Bools) -> Unfit | None:
    """Judge one axis on the grid by position, so that following by saccades alone passes."""
    if target_deg.std() < STILL_DEG:
        return Unfit.STILL_TARGET
    count = int(seen.sum())
    if count < LEAST_GAZE_S * GRID_HZ:
        return Unfit.LITTLE_GAZE
    if target_deg[seen].std() < STILL_DEG:
        return Unfit.UNSEEN_MOTION
    if np.ptp(gaze_deg[seen]) < 1e-6:
        return Unfit.FROZEN_GAZE
    weights = seen / count
    eye_deg = gaze_deg - gaze_deg[seen].mean()
    target_deg = target_deg - target_deg.mean()
    covariance = lagged_products(weights * eye_deg, target_deg)
    variance = lagged_products(weights, target_deg**2) - lagged_products(weights, target_deg) ** 2
    variance = np.maximum(variance, STILL_DEG**2)
    correlation = covariance / np.sqrt(variance) / eye_deg[seen].std()
    best = np.argmax(correlation)
    chance = _chance_correlation(target_deg, count)
    if correlation.min() < -max(chance, 1.2 * correlation[best]):
        return Unfit.MIRRORED
    if correlation[best] < chance or covariance[best] < LEAST_POSITION_GAIN * variance[best]:
        return Unfit.UNRELATED
    return Unfit.OVERSCALED if covariance[best] > MOST_POSITION_GAIN * variance[best] else None


def _chance_correlation(target_deg: Floats, count: int) -> float:
    """Return the correlation that unrelated gaze seldom reaches, given the target's bandwidth."""
    # A flat spectrum up to f has 2 f independent values a second, and this ratio is 2 π f / √3.
    ratio = np.diff(target_deg).std() / target_deg.std()
    independent = count * ratio * np.sqrt(3) / np.pi
    return float(np.clip(3.2 / np.sqrt(independent + 1), 0.3, 0.6))
