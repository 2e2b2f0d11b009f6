"""A look at the last seconds of the rings, for whoever watches a session."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.events.shape import LIVE_S, following_confidence
from pursuitlab.drivers.ring import Ring
from pursuitlab.records.arrays import Bools, Floats, Records
from pursuitlab.records.calibration import Calibration
from pursuitlab.records.recording import Recording, eyes_of, mean_of_eyes
from pursuitlab.records.samples import has_signal
from pursuitlab.records.study.streams import target_of

#: A blink is shorter than this, and so is any pause between a tracker's deliveries.
_SILENCE_S = 0.5
_BOX_MM = 300.0
_LEAST_TRAVEL_DEG = 5.0
FOLLOWING = 0.5


@dataclass(frozen=True, eq=False)
class Glimpse:
    """Recent gaze and target, oldest first, with the age of each row."""

    gaze_age_s: Floats
    gaze_deg: Floats
    target_age_s: Floats
    target_deg: Floats
    #: For each sample, whether it holds anything, calibrated or not.
    has_signal: Bools
    #: The raw rows of the last moment.
    newest: Records

    @property
    def is_streaming(self) -> bool:
        """Whether samples are arriving."""
        return len(self.gaze_age_s) > 1 and bool(self.gaze_age_s[-1] < _SILENCE_S)

    @property
    def eyes_found(self) -> bool:
        """Whether an eye was seen just now."""
        return bool(self.has_signal[self.gaze_age_s < _SILENCE_S].any())

    @property
    def eyes_seen(self) -> list[str]:
        """The eyes that the tracker saw just now."""
        return list(eyes_of(self.newest))

    @property
    def head_in_box(self) -> Floats:
        """Where the head is in the tracker's box or, without one, before the screen's centre."""
        known = self.newest["head_in_box"][np.isfinite(self.newest["head_in_box"]).all(axis=1)]
        if len(known):
            return np.asarray(known[-1], dtype=float)
        return np.append(0.5 + self._head_mm[:2] / _BOX_MM, np.nan)

    @property
    def distance_cm(self) -> float | None:
        """How far the tracker finds the eyes from the screen, if it says."""
        return float(self._head_mm[2]) / 10 if np.isfinite(self._head_mm[2]) else None

    @property
    def _head_mm(self) -> Floats:
        eyes_mm = np.vstack([self.newest["left_eye_mm"], self.newest["right_eye_mm"]])
        known_mm = eyes_mm[np.isfinite(eyes_mm).all(axis=1)].astype(float)
        return np.asarray(known_mm.mean(axis=0)) if len(known_mm) else np.full(3, np.nan)

    @property
    def is_following(self) -> bool | None:
        """Whether the gaze has the shape of pursuit; ``None`` unless the target moves smoothly."""
        recent = self.target_age_s < LIVE_S
        steps_deg = np.linalg.norm(np.nan_to_num(np.diff(self.target_deg[recent], axis=0)), axis=1)
        if not len(steps_deg) or np.median(steps_deg) * len(steps_deg) < _LEAST_TRAVEL_DEG:
            return None
        confidence = following_confidence(-self.gaze_age_s, self.gaze_deg)
        return None if confidence is None else confidence >= FOLLOWING

    @property
    def rate_hz(self) -> float:
        """The measured sampling rate."""
        return Recording("live", -self.gaze_age_s, {}).rate_hz

    @property
    def data_loss(self) -> float:
        """The share of the expected samples that are missing or invalid."""
        expected = 1 + (self.gaze_age_s[0] - self.gaze_age_s[-1]) * self.rate_hz
        return max(1 - float(self.has_signal.sum() / expected), 0.0)


def glimpse(
    gaze: Ring, frames: Ring, now_s: float, span_s: float, calibration: Calibration | None = None
) -> Glimpse:
    """Copy the last ``span_s`` of both rings."""
    samples, flips = _recent(gaze, now_s - span_s), _recent(frames, now_s - span_s)
    target = target_of(flips, 0.0)
    eyes_deg = (calibration or Calibration()).eyes_deg(samples, target)
    return Glimpse(
        gaze_age_s=np.asarray(now_s - samples["time_s"]),
        gaze_deg=mean_of_eyes(eyes_deg.values(), len(samples)),
        target_age_s=now_s - target.time_s,
        target_deg=target.position_deg,
        has_signal=has_signal(samples),
        newest=samples[samples["time_s"] > now_s - _SILENCE_S],
    )


def _recent(ring: Ring, since_s: float) -> Records:
    count = 512
    while len(rows := ring.latest(count)) == count and rows["time_s"][0] > since_s:
        count *= 4
    return rows[np.searchsorted(rows["time_s"], since_s) :]
