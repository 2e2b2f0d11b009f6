"""Design fluency: eye features beside the simulated eye's truth, and what each step costs."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from timing import cpu_s

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from hand import board_of, performed

from pursuitlab.analysis import analyse
from pursuitlab.analysis.events import EventSettings, detect
from pursuitlab.analysis.fluency.eye_features import eye_events
from pursuitlab.analysis.fluency.scoring import enumeration_runs, finished_designs, rotation_runs
from pursuitlab.app.live.board_painting import pixels
from pursuitlab.app.live.sketching import Picture
from pursuitlab.records.fluency.drawing import Sketch

SEEDS = range(100, 105)
TRACKERS = [(60, 0.05), (120, 0.05), (120, 0.2), (300, 0.05), (300, 0.2), (1200, 0.1), (1200, 0.2)]
#: Smaller saccades do not reach the filter's 30°/s over its window.
LEAST_DEG = 0.75
KEYS = {
    "saccades": "Saccades",
    "large_saccades": "Large ones",
    "saccade_amplitude_mean_deg": "Mean path",
    "saccade_duration_mean_s": "Saccade time",
    "fixation_duration_mean_s": "Fixation time",
    "blinks": "Blinks",
    "blink_duration_mean_s": "Blink time",
}


def true_features(truth):
    saccades = [each for each in truth.saccades if each.amplitude_deg > LEAST_DEG]
    sizes_deg = np.array([each.amplitude_deg for each in saccades])
    spans_s = sorted((e.onset_s, e.onset_s + e.duration_s) for e in (*saccades, *truth.blinks))
    between_s = np.diff(np.ravel(spans_s))[1::2]
    return [
        len(saccades),
        (sizes_deg > 10).sum(),
        sizes_deg.mean(),
        np.mean([each.duration_s for each in saccades]),
        between_s[between_s >= 0.06].mean(),
        len(truth.blinks),
        np.mean([each.duration_s for each in truth.blinks]),
    ]


def print_accuracy():
    print(f"| Rate (Hz) | Noise per eye (°) | {' | '.join(KEYS.values())} |")
    print("|---" * (len(KEYS) + 2) + "|")
    for rate_hz, noise_deg in TRACKERS:
        found, true = [], []
        for seed in SEEDS:
            recording, truth, _ = performed(seed=seed, rate_hz=rate_hz, noise_deg=noise_deg)
            measures = analyse(recording).summary()["task"]["measures"]
            found.append([measures[key] for key in KEYS])
            true.append(true_features(truth))
        errors = np.array(found, float).sum(axis=0) / np.sum(true, axis=0) - 1
        cells = ["withheld" if np.isnan(error) else f"{error:+.0%}" for error in errors]
        print(f"| {rate_hz} | {noise_deg} | {' | '.join(cells)} |", flush=True)


def least_ms(work):
    return f"{1000 * cpu_s(work, 5)[0]:.1f}"


def costs_ms(duration_s):
    recording = performed(seed=SEEDS[0], duration_s=duration_s)[0]
    designs, layout = finished_designs(recording.drawing), recording.drawing.board.layout
    picture = Picture(board_of(), Sketch(tuple(each.design for each in designs)))
    works = [
        lambda: [
            runs(finished_designs(recording.drawing), layout)
            for runs in (rotation_runs, enumeration_runs)
        ],
        lambda: eye_events(recording),
        lambda: detect(recording, EventSettings(method="ivt", preset="borys")).table(),
        lambda: analyse(replace(recording)).result(),
        lambda: pixels(picture, 1000, 798),
    ]
    return [str(duration_s), str(len(designs)), *map(least_ms, works)]


if __name__ == "__main__":
    print_accuracy()
    print("\n| Part (s) | Designs | Scores | Eye events | Baseline: event table | All | Repaint |")
    print("|---" * 7 + "|")
    for length_s in (60, 600):
        print(f"| {' | '.join(costs_ms(length_s))} |")
