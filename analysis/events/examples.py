"""Labelled recordings, and copies of them as other trackers and other tasks would give them."""

from dataclasses import dataclass, replace

import numpy as np

from pursuitlab.analysis.events.labels import FIXATION, PURSUIT, Codes
from pursuitlab.analysis.events.trace import window_means, window_sums
from pursuitlab.analysis.series import bridged, covered, interpolated
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import Recording

_RATES_HZ = (25, 30, 50, 60, 60, 60, 90, 120, 120, 150, 200, 250, 300, 500, 500, 500)
_MOST_NOISE_DEG = 0.5


@dataclass(frozen=True, eq=False)
class Example:
    """A recording with the true label of each sample."""

    recording: Recording
    codes: Codes

    def with_gaze(self, gaze_deg: Floats) -> "Example":
        """Return the same labels on other gaze."""
        return Example(replace(self.recording, eyes_deg={"gaze": gaze_deg}), self.codes)


def at_rate(example: Example, rate_hz: float) -> Example:
    """Return what a tracker with another rate would have sampled."""
    old_s, gaze_deg = example.recording.time_s, example.recording.gaze_deg
    count = min((old_s[-1] - old_s[0]) * rate_hz + 1, 100 * len(old_s))
    time_s = old_s[0] + np.arange(max(int(count), 2)) / rate_hz
    nearest = np.rint(np.interp(time_s, old_s, np.arange(len(old_s)))).astype(int)
    eyes_deg = {"gaze": interpolated(time_s, old_s, gaze_deg.T).T}
    recording = Recording(example.recording.source, time_s, eyes_deg, example.recording.target)
    return Example(recording, example.codes[nearest])


def with_noise(example: Example, noise_deg: float, random: np.random.Generator) -> Example:
    """Add white noise of this standard deviation to each axis."""
    gaze_deg = example.recording.gaze_deg
    return example.with_gaze(gaze_deg + random.normal(0, noise_deg, gaze_deg.shape))


def with_gaps(example: Example, share: float, random: np.random.Generator) -> Example:
    """Lose about this share of the samples, in runs of up to 30 ms."""
    count = len(example.codes)
    longest = max(round(0.03 * example.recording.rate_hz), 1)
    starts = np.flatnonzero(random.random(count) < 2 * share / (longest + 1))
    spans = np.column_stack((starts, starts + random.integers(1, longest + 1, len(starts))))
    lost = covered(spans, count)[:, None]
    return example.with_gaze(np.where(lost, np.nan, example.recording.gaze_deg))


def varied(example: Example, random: np.random.Generator) -> Example:
    """Return a copy with a random rate, noise, filter and losses, and sometimes a fast pursuit."""
    scale = random.uniform(0.85, 1.2) * np.array([random.choice([-1, 1]), 1])
    example = example.with_gaze(example.recording.gaze_deg * scale)
    if random.random() < 0.2:
        example = _carried(example, random)
    if random.random() < 0.25:
        example = example.with_gaze(_filtered(example, random.uniform(0.002, 0.008)))
    example = at_rate(example, random.choice(_RATES_HZ) * random.uniform(0.97, 1.03))
    if random.random() < 0.65:
        example = with_noise(example, _MOST_NOISE_DEG * random.random() ** 2, random)
    if random.random() < 0.3:
        example = _wobbling(example, random)
    return with_gaps(example, random.uniform(0, 0.1), random) if random.random() < 0.2 else example


def retimed(example: Example, random: np.random.Generator) -> Example:
    """Return what the same tracker would give of movements with another size and duration."""
    recording = example.recording
    example = at_rate(example, recording.rate_hz * random.uniform(0.88, 1.12))
    time_s = np.arange(len(example.codes)) / recording.rate_hz
    eyes_deg = {"gaze": example.recording.gaze_deg * random.uniform(0.75, 1.3)}
    example = Example(Recording(recording.source, time_s, eyes_deg), example.codes)
    return with_noise(example, random.uniform(0, 0.03), random)


def _wobbling(example: Example, random: np.random.Generator) -> Example:
    """Add noise that a tracker's filter has made slow, and that is easily taken for pursuit."""
    reach = max(round(random.uniform(0.005, 0.1) * example.recording.rate_hz), 1)
    white = random.normal(0, 1, (2, len(example.codes)))
    noise = np.array([window_sums(window_means(row, reach // 4, 0), reach, 0) for row in white]).T
    noise_deg = noise / np.sqrt(reach + 1) * random.uniform(0.03, _MOST_NOISE_DEG)
    return example.with_gaze(example.recording.gaze_deg + noise_deg)


def _filtered(example: Example, reach_s: float) -> Floats:
    recording = example.recording
    rows_deg, reach = recording.gaze_deg.T, round(reach_s * recording.rate_hz)
    seen = np.isfinite(rows_deg)
    means_deg = [
        window_means(bridged(recording.time_s, row[None], valid)[0], reach, reach)
        for row, valid in zip(rows_deg, seen, strict=True)
    ]
    return np.where(seen, means_deg, np.nan).T


def _carried(example: Example, random: np.random.Generator) -> Example:
    """Lay the saccades on a smooth path, as fast as a clinical target's."""
    frequency_hz = random.uniform(0.15, 1.3, (2, 3, 1))
    speed_deg_s = np.exp(random.uniform(np.log(3), np.log(22)))
    phase = 2 * np.pi * (frequency_hz * example.recording.time_s + random.random((2, 3, 1)))
    path_deg = (speed_deg_s / (2 * np.pi * frequency_hz) * np.sin(phase)).sum(axis=1)
    codes = np.where(example.codes == FIXATION, PURSUIT, example.codes).astype(np.int8)
    return Example(example.with_gaze(example.recording.gaze_deg + path_deg.T).recording, codes)
