"""Accuracy and speed of the model-free measures, beside a plain method on the same trials.

    python benchmarks/measures.py [accuracy] [noise] [speed]

The plain method interpolates to 60 Hz, takes central differences, drops samples more than 30 deg/s
from the target's velocity with their neighbours, and tries latencies 2 ms apart by least squares.
"""

import itertools
import sys

import numpy as np
from timing import cpu_s

from pursuitlab.analysis.measures import measure
from pursuitlab.drivers.eye import PROFILES, EyeSettings, simulate
from pursuitlab.protocols.design import PRESETS, design
from pursuitlab.records.recording import Target

FIRST_SEED = 1000


def target_of(preset, repeats=1):
    frames_s = np.arange(26 * 60 * repeats + 1) / 60
    # Every second repeat runs backwards, so that the path has no jump.
    return Target(frames_s, design(PRESETS[preset]).position_deg(26 - np.abs(frames_s % 52 - 26)))


def plain(recording):
    """Return the gain and latency on each axis, as rows."""
    grid_s = np.arange(recording.time_s[0], recording.time_s[-1], 1 / 60)
    gaze_deg = Target(recording.time_s, recording.gaze_deg).at(grid_s)
    eye_deg_s = np.gradient(gaze_deg, 1 / 60, axis=0)
    target_deg_s = np.gradient(recording.target.at(grid_s), 1 / 60, axis=0)
    fast = ~(np.hypot(*(eye_deg_s - target_deg_s).T) < 30)
    smooth = np.convolve(fast, np.ones(3), "same") == 0
    time_s, fits = grid_s[smooth], []
    for eye, axis_deg_s in zip(eye_deg_s[smooth].T, target_deg_s.T, strict=True):
        tried = []
        for lag_s in np.arange(0, 0.3, 0.002):
            lagged = np.interp(time_s - lag_s, grid_s, axis_deg_s)
            match, power = lagged @ eye, lagged @ lagged
            tried.append((match / np.sqrt(power), match / power, lag_s))
        fits.append(max(tried)[1:])
    return np.array(fits)


def ours(recording):
    axes = measure(recording).axes.values()
    return np.array([(axis.pursuit_gain, axis.pursuit_latency_s) for axis in axes], dtype=float)


def errors(preset, seeds, **settings):
    """Return the errors of ours and of the plain method, as (2, axes, 2)."""
    target, rows = target_of(preset), []
    for index, (profile, seed) in enumerate(itertools.product(PROFILES, range(seeds))):
        gain = 0.5 + 0.1 * (seed % 6)
        eye = EyeSettings(profile=profile, seed=FIRST_SEED + index, pursuit_gain=gain, **settings)
        simulation = simulate(target, eye)
        recording, truth = simulation.recording, simulation.truth
        fits = np.array([ours(recording), plain(recording)])
        rows.append(fits - [gain, truth.parameters.pursuit_latency_s])
    return np.concatenate(rows, axis=1) * [1, 1000]


def bias_and_worst(values, digits):
    values = values[np.isfinite(values)]
    if len(values) == 0:
        return "none"
    return f"{values.mean():+.{digits}f} / {np.abs(values).max():.{digits}f}"


def error_table(cases, seeds):
    print(f"\nBias / worst error over {6 * seeds} axes a row\n")
    print(
        "| Hz | Noise per eye | Stimulus | Gain | Latency, ms | Over 10 ms | Gains withheld "
        "| Plain gain | Plain latency, ms |"
    )
    print("|---" * 9 + "|")
    for (rate_hz, noise_deg), preset in itertools.product(cases, PRESETS):
        our, other = errors(preset, seeds, rate_hz=rate_hz, noise_deg=noise_deg)
        print(
            f"| {rate_hz} | {f'{noise_deg}°' if noise_deg else 'profile'} | {preset} "
            f"| {bias_and_worst(our[:, 0], 3)} | {bias_and_worst(our[:, 1], 1)} "
            f"| {(np.abs(our[:, 1]) > 10).sum()} | {np.isnan(our[:, 0]).sum()} "
            f"| {bias_and_worst(other[:, 0], 3)} | {bias_and_worst(other[:, 1], 1)} |"
        )


def best_ms(function, recording, repeat):
    return 1000 * cpu_s(lambda: function(recording), repeat)[0]


def speed():
    print("\n| Trial | Samples | `measure`, ms | µs a sample | Plain, ms |\n|---|---|---|---|---|")
    for repeats, rate_hz in [(1, 60), (1, 300), (1, 1200), (10, 1200), (139, 300)]:
        target = target_of("thesis-fast", repeats)
        recording = simulate(target, EyeSettings(rate_hz=rate_hz, seed=FIRST_SEED)).recording
        our_ms, plain_ms = (best_ms(f, recording, max(2, 15 // repeats)) for f in (measure, plain))
        count = len(recording.time_s)
        print(
            f"| {26 * repeats} s at {rate_hz} Hz | {count:,} | {our_ms:.0f} "
            f"| {1000 * our_ms / count:.1f} | {plain_ms:.0f} |"
        )


TABLES = {
    "accuracy": lambda: error_table([(60, None), (600, None)], seeds=60),
    "noise": lambda: error_table([(60, 0.3), (60, 0.42), (600, 0.42), (30, None), (30, 0.3)], 12),
    "speed": speed,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        TABLES[name]()
