"""Which saccade detector serves the pursuit measures better: their own, or the learned one.

python benchmarks/events_saccades.py
"""

import itertools
from collections import Counter
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from events_common import DATA, cpu_s, table
from measures import target_of

from pursuitlab.analysis import measures
from pursuitlab.analysis.events import detect
from pursuitlab.analysis.events.with_target import SACCADE_CLASSES
from pursuitlab.analysis.saccades import ONSET_S, RINGING_S
from pursuitlab.drivers.eye import PROFILES, EyeSettings, simulate
from pursuitlab.protocols.design import PRESETS
from pursuitlab.records.recording import Target
from pursuitlab.records.screen import Screen
from pursuitlab.records.sources import read_recordings

CASES = [(60, 0.05), (60, 0.3), (300, 0.05), (600, 0.42)]
SCREEN = Screen(width_cm=53, height_cm=30, width_px=1920, height_px=1080, distance_cm=60)


def with_learned(recording):
    """Measure with the learned detector's saccades, and the same margins around them."""
    spans_s, own = detect(recording).spans("saccade"), measures._saccades
    disturbed_s = spans_s + np.array([-ONSET_S - 1 / recording.rate_hz, RINGING_S])

    def swapped(*arguments):
        return replace(own(*arguments), spans_s=spans_s, disturbed_s=disturbed_s)

    with patch.object(measures, "_saccades", swapped):
        return measures.measure(recording)


DETECTORS = {"measures' own": measures.measure, "`learned`": with_learned}


def overlap(true_s, found_s):
    """Return the share of true saccades that were found, and of found ones that are true."""
    pairs = (true_s[:, :1] - 0.01 <= found_s[:, 1]) & (true_s[:, 1:] + 0.01 >= found_s[:, 0])
    return pairs.any(axis=1).mean(), pairs.any(axis=0).mean() if len(found_s) else np.nan


def simulated():
    rows, targets = [], [target_of(preset) for preset in PRESETS]
    for rate_hz, noise_deg in CASES:
        eye = {"rate_hz": rate_hz, "noise_deg": noise_deg}
        trials = [
            simulate(target, EyeSettings(profile=profile, seed=7000 + seed, **eye))
            for seed, (target, profile) in enumerate(itertools.product(targets, PROFILES))
        ]
        for name, measure in DETECTORS.items():
            shares, errors = [], []
            for trial in trials:
                found, truth = measure(trial.recording), trial.truth
                true_s = np.array([(s.onset_s, s.onset_s + s.duration_s) for s in truth.saccades])
                shares.append(overlap(true_s, found.saccades_s))
                gains = [axis.pursuit_gain for axis in found.axes.values() if axis.pursuit_gain]
                errors += [gain - truth.parameters.pursuit_gain for gain in gains]
            gain = f"{np.mean(errors):+.3f} / {np.abs(errors).max():.3f}"
            rows.append([f"{rate_hz} Hz, {noise_deg}°", name, *np.nanmean(shares, axis=0), gain])
    header = ["Tracker", "Detector", "Found", "Real", "Gain: bias / worst error"]
    table("Six simulated trials a row", header, rows)


def classes():
    time_s = np.arange(0, 30, 1 / 60)
    sine = Target(time_s, np.column_stack((12 * np.sin(np.pi * time_s / 2), 0 * time_s)))
    counts = Counter()
    for seed, profile in enumerate(2 * list(PROFILES)):
        eye = EyeSettings(profile=profile, seed=50 + seed, rate_hz=300, anticipations_per_min=15)
        trial = simulate(sine, eye)
        found = detect(trial.recording).table().query("label == 'saccade'")
        for true in trial.truth.saccades:
            near = found.saccade_class[(found.onset_s - true.onset_s).abs() < 0.02]
            counts[true.kind, next(iter(near), "missed")] += 1
    names = [*SACCADE_CLASSES, "missed"]
    kinds = ("catch_up", "back_up", "anticipatory")
    rows = [[kind, *(counts[kind, name] for name in names)] for kind in kinds]
    table("Simulated saccades in a sine at 300 Hz, by their class", ["Made as", *names], rows)


def real():
    rows = []
    for path in [*sorted(DATA.glob("sine/*.csv")), *sorted(DATA.glob("random-walk/smooth-*"))]:
        [recording] = read_recordings(path, SCREEN)
        own, learned = (measure(recording) for measure in DETECTORS.values())
        gains = [each.axes["x"].pursuit_gain or "withheld" for each in (own, learned)]
        counts = [len(each.saccades_s) for each in (own, learned)]
        times_ms = [
            round(1000 * cpu_s(lambda f=f, r=recording: f(r), 1)[0])
            for f in (measures.measure, detect)
        ]
        shared = overlap(learned.saccades_s, own.saccades_s)[0]
        rows.append([f"{path.parent.name}/{path.name}", *counts, shared, *gains, *times_ms])
    header = ["", "Own", "`learned`", "Of those, own too", "Gain, own", "Gain, `learned`"]
    table("Real recordings", [*header, "`measure`, ms", "`detect`, ms"], rows)


if __name__ == "__main__":
    simulated()
    classes()
    real()
