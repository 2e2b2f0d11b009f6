"""An eye of a few lines, which shares nothing with the simulator or the analysis."""

import numpy as np

from pursuitlab.records.recording import Recording, Target


def wavy_deg(time_s):
    """Return a path of three sinusoids on each axis."""
    hz = np.array([[0.21, 0.47, 0.83], [0.17, 0.53, 0.71]])
    return (np.sin(2 * np.pi * hz * time_s[:, None, None]) * [4.0, 2.5, 1.5]).sum(axis=2)


def recording_of(
    gain=0.8,
    latency_s=0.13,
    *,
    rate_hz=300.0,
    duration_s=20.0,
    noise_deg=0.03,
    every_s=0.4,
    path=wavy_deg,
    eyes=("gaze",),
):
    """Record scaled, delayed pursuit, with a 30 ms saccade onto the target at fixed intervals."""
    time_s = np.arange(round(duration_s * rate_hz)) / rate_hz
    gaze_deg = gain * path(time_s - latency_s)
    onsets_s = np.arange(0.305, duration_s, every_s) if every_s else np.empty(0)
    errors_deg = path(onsets_s) - gain * path(onsets_s - latency_s)
    for onset_s, step_deg in zip(onsets_s, np.diff(errors_deg, axis=0, prepend=0), strict=True):
        phase = np.clip((time_s - onset_s) / 0.03, 0, 1)
        gaze_deg += np.outer(1 - np.cos(np.pi * phase), step_deg / 2)
    random = np.random.default_rng(0)
    eyes_deg = {eye: gaze_deg + random.normal(0, noise_deg, gaze_deg.shape) for eye in eyes}
    frames_s = np.arange(round(duration_s * 60) + 1) / 60
    return Recording("closed form", time_s, eyes_deg, Target(frames_s, path(frames_s)))


def between(recording, start_s, stop_s):
    """Return the mask of the samples in a span."""
    return (recording.time_s > start_s - 1e-9) & (recording.time_s < stop_s - 1e-9)
