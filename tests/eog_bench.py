"""Calibration targets, and the microvolts of an eye, made with SciPy and none of our filters."""

import numpy as np
import pandas as pd
from scipy import signal

from pursuitlab.records.eog.conversion import Amplifier, EogScale
from pursuitlab.records.recording import Target
from pursuitlab.records.samples import GAZE, blank

#: The centre, and then eight points in an order that crosses the screen at each step.
ACROSS_DEG = 11.0 * np.array(
    [(0, 0), (-1, -1), (1, 1), (-1, 0), (1, -1), (-1, 1), (1, 0), (0, 1), (0, -1)]
)
UV_PER_DEG = np.array([[16.0, 1.5], [-2.0, 12.0]])
OFFSET_UV = np.array([20_000.0, -7_000.0])


def stepping(points_deg=ACROSS_DEG, seed=0, dwell_s=(1.5, 2.2), pause_s=0.0):
    dwells_s = np.random.default_rng(seed).uniform(*dwell_s, len(points_deg))
    frames = [
        np.vstack(
            [np.tile(point, (round(60 * each_s), 1)), np.full((round(60 * pause_s), 2), np.nan)]
        )
        for point, each_s in zip(points_deg, dwells_s, strict=True)
    ]
    position_deg = np.vstack(frames).astype(float)
    return Target(np.arange(len(position_deg)) / 60, position_deg)


def obedient(target, rate_hz=250.0):
    """Return times and an eye that lands exactly on each point, in 50 ms, after 0.2 s."""
    time_s = np.arange(0, target.time_s[-1], 1 / rate_hz)
    shown = np.isfinite(target.position_deg[:, 0])
    seen = Target(target.time_s[shown], target.position_deg[shown])
    return time_s, np.mean([seen.at(time_s - s) for s in np.linspace(0.2, 0.25, 12)], axis=0)


def amplified(
    time_s,
    eye_deg,
    uv_per_deg=UV_PER_DEG,
    noise_uv=2.0,
    hum_uv=100.0,
    mains_hz=50.1,
    drift_uv_s=4.0,
    highpass_hz=0.0,
    poles=1,
    seed=0,
):
    random = np.random.default_rng(seed)
    since_s = (time_s - time_s[0])[:, None]
    input_uv = eye_deg @ uv_per_deg.T + drift_uv_s * (since_s - since_s**2 / 200) * [1, -1]
    for _ in range(poles if highpass_hz else 0):
        design = signal.butter(1, highpass_hz, "high", fs=1 / (time_s[1] - time_s[0]))
        input_uv = signal.lfilter(*design, input_uv, axis=0)
    phase = 2 * np.pi * mains_hz * since_s + random.uniform(0, 6, 2)
    input_uv += hum_uv * (np.sin(phase) + 0.2 * np.sin(3 * phase))
    samples = blank(GAZE, len(time_s))
    samples["time_s"] = samples["device_time_s"] = time_s
    samples["eog_uv"] = input_uv + OFFSET_UV + random.normal(0, noise_uv, input_uv.shape)
    return samples


def true_scale(**amplifier):
    return EogScale(
        amplifier=Amplifier(**amplifier),
        deg_per_uv=np.linalg.inv(UV_PER_DEG).tolist(),
        rest_uv=OFFSET_UV.tolist(),
    )


def real_steps(folder):
    """Return the in-ear recording's samples, its target and the video tracker's gaze."""
    table = pd.read_csv(folder / "eog" / "steps-with-drift.csv.gz")
    samples = blank(GAZE, len(table))
    samples["time_s"], samples["eog_uv"][:, 0] = table.time_s, 1000 * table.eog_mv
    position_deg = np.column_stack([table.target_x_deg, np.zeros(len(table))])
    return samples, Target(table.time_s.to_numpy(), position_deg), table.video_gaze_x_deg.to_numpy()
