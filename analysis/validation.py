"""Accuracy, precision and loss while a person looks at known points.

The definitions are those of ETDQualitizer (Niehorster et al.): each figure is taken per eye and
per point, in Fick angles, and then averaged over the points.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import Recording

MAX_DATA_LOSS = 0.2
#: The worst point may be this many times as far off as the limit on the mean.
WORST_POINT_FACTOR = 2.0
_BCEA_SHARE = 0.68
_EYE_NAMES = {"gaze": "The gaze", "left": "The left eye", "right": "The right eye"}


@dataclass(frozen=True)
class Look:
    """A stretch of time in which the person is taken to look at a point."""

    point_deg: tuple[float, float]
    start_s: float
    end_s: float

    def rows(self, time_s: Floats) -> slice:
        """Return the samples within it."""
        return slice(*np.searchsorted(time_s, [self.start_s, self.end_s]))


@dataclass(frozen=True)
class PointQuality:
    """One eye at one point. Without samples, all but ``data_loss`` is NaN."""

    point_deg: tuple[float, float]
    data_loss: float
    gaze_deg: tuple[float, float] = (math.nan, math.nan)
    accuracy_deg: float = math.nan
    rms_s2s_deg: float = math.nan
    std_deg: float = math.nan
    bcea_deg2: float = math.nan


@dataclass(frozen=True)
class EyeQuality:
    """One eye at every point."""

    points: list[PointQuality]

    def mean(self, figure: str) -> float | None:
        """Return a figure's mean over the points that have it."""
        values = self._known(figure)
        return float(np.mean(values)) if values else None

    @property
    def worst_deg(self) -> float | None:
        """The largest error at any point."""
        return max(self._known("accuracy_deg"), default=None)

    def fault(self, eye: str, limit_deg: float) -> str | None:
        """Say why this eye does not pass, if it does not."""
        name, unseen = _EYE_NAMES[eye], len(self.points) - len(self._known("accuracy_deg"))
        accuracy_deg, worst_deg = self.mean("accuracy_deg"), self.worst_deg
        if accuracy_deg is None or worst_deg is None:
            return f"{name} was not seen."
        if unseen:
            return f"{name} was not seen at {unseen} of {len(self.points)} points."
        if (loss := self.mean("data_loss") or 0.0) > MAX_DATA_LOSS:
            return f"{name} was lost for {loss:.0%} of the time (limit {MAX_DATA_LOSS:.0%})."
        if accuracy_deg > limit_deg:
            return f"{name} is {accuracy_deg:.1f}° off on average (limit {limit_deg:g}°)."
        if worst_deg > (most_deg := WORST_POINT_FACTOR * limit_deg):
            return f"{name} is {worst_deg:.1f}° off at one point (limit {most_deg:g}°)."
        return None

    def _known(self, figure: str) -> list[float]:
        return [value for p in self.points if not math.isnan(value := getattr(p, figure))]


def validate(
    time_s: Floats, eyes_deg: Mapping[str, Floats], looks: Sequence[Look]
) -> dict[str, EyeQuality]:
    """Measure each eye at each point. A sample that never came, or lacks an axis, is lost."""
    rate_hz = np.nan_to_num(Recording("validation", time_s, {}).rate_hz)
    whole_deg = {eye: _on_every_axis(eye_deg) for eye, eye_deg in eyes_deg.items()}
    return {
        eye: EyeQuality(
            [
                point_quality(
                    eye_deg[look.rows(time_s)],
                    look.point_deg,
                    int((look.end_s - look.start_s) * rate_hz),
                )
                for look in looks
            ]
        )
        for eye, eye_deg in whole_deg.items()
    }


def point_quality(
    gaze_deg: Floats, point_deg: tuple[float, float], expected_samples: int = 0
) -> PointQuality:
    """Measure ``(n, 2)`` gaze at one point. An axis that is not recorded at all adds no error."""
    recorded = np.isfinite(gaze_deg).any(axis=0)
    gaze_deg = np.where(recorded, gaze_deg, point_deg)
    valid = np.asarray(np.isfinite(gaze_deg).all(axis=1) & recorded.any())
    data_loss = 1 - int(valid.sum()) / max(expected_samples, len(gaze_deg), 1)
    if valid.sum() < 3 or not (valid[1:] & valid[:-1]).any():
        return PointQuality(point_deg, data_loss)
    directions = _directions(np.where(valid[:, None], gaze_deg, np.nan))
    mean, aim = directions[valid].mean(axis=0), _directions(np.array([point_deg]))[0]
    right, up, ahead = directions.T
    fick_deg = np.degrees([np.arctan2(right, ahead), np.arcsin(up)])
    area = np.sqrt(max(np.linalg.det(np.cov(fick_deg[:, valid])), 0.0))
    x_deg, y_deg = np.degrees(np.arctan2(mean[:2], mean[2])).tolist()
    return PointQuality(
        point_deg,
        data_loss,
        gaze_deg=(x_deg, y_deg),
        accuracy_deg=math.degrees(math.atan2(np.linalg.norm(np.cross(mean, aim)), mean @ aim)),
        rms_s2s_deg=float(np.sqrt(np.nanmean((np.diff(fick_deg) ** 2).sum(axis=0)))),
        std_deg=float(np.sqrt(fick_deg[:, valid].var(axis=1).sum())),
        bcea_deg2=float(-2 * np.pi * np.log(1 - _BCEA_SHARE) * area),
    )


def _on_every_axis(eye_deg: Floats) -> Floats:
    """Blank the samples that lack a recorded axis, as where one EOG channel saturates."""
    seen = np.isfinite(eye_deg)
    return np.where((seen == seen.any(axis=0)).all(axis=1, keepdims=True), eye_deg, np.nan)


def _directions(angles_deg: Floats) -> Floats:
    """Return unit vectors (right, up, ahead) towards points given by our per-axis angles."""
    vectors = np.column_stack([np.tan(np.radians(angles_deg)), np.ones(len(angles_deg))])
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
