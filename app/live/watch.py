"""A look at the last seconds of the rings, for whoever watches a session."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.drivers.ring import Ring
from pursuitlab.records.arrays import Floats, Records
from pursuitlab.records.recording import Recording, eyes_of, mean_of_eyes

#: A blink is shorter than this, and so is any pause between a tracker's deliveries.
_SILENCE_S = 0.5


@dataclass(frozen=True, eq=False)
class Glimpse:
    """Recent gaze and target, oldest first, with the age of each row."""

    gaze_age_s: Floats
    gaze_deg: Floats
    target_age_s: Floats
    target_deg: Floats

    @property
    def is_streaming(self) -> bool:
        """Whether samples are arriving."""
        return len(self.gaze_age_s) > 1 and bool(self.gaze_age_s[-1] < _SILENCE_S)

    @property
    def eyes_found(self) -> bool:
        """Whether an eye was seen just now."""
        return bool(np.isfinite(self.gaze_deg[self.gaze_age_s < _SILENCE_S]).any())

    @property
    def rate_hz(self) -> float:
        """The measured sampling rate."""
        return Recording("live", -self.gaze_age_s, {}).rate_hz

    @property
    def data_loss(self) -> float:
        """The share of the expected samples that are missing or invalid."""
        expected = 1 + (self.gaze_age_s[0] - self.gaze_age_s[-1]) * self.rate_hz
        return max(1 - float(np.isfinite(self.gaze_deg).any(axis=1).sum() / expected), 0.0)


def glimpse(gaze: Ring, frames: Ring, now_s: float, span_s: float) -> Glimpse:
    """Copy the last ``span_s`` of both rings."""
    samples, flips = _recent(gaze, now_s - span_s), _recent(frames, now_s - span_s)
    return Glimpse(
        gaze_age_s=np.asarray(now_s - samples["time_s"]),
        gaze_deg=mean_of_eyes(eyes_of(samples).values(), len(samples)),
        target_age_s=np.asarray(now_s - flips["time_s"]),
        target_deg=flips["target_deg"].astype(float),
    )


def _recent(ring: Ring, since_s: float) -> Records:
    count = 512
    while len(rows := ring.latest(count)) == count and rows["time_s"][0] > since_s:
        count *= 4
    return rows[np.searchsorted(rows["time_s"], since_s) :]
