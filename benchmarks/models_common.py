"""What the benchmarks of the models share: simulated trials and the known systems."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from pursuitlab.analysis.measures import measure
from pursuitlab.analysis.models.interface import Series
from pursuitlab.drivers.eye import EyeSettings, simulate
from pursuitlab.protocols.design import StimulusSettings, design
from pursuitlab.records.reading import read_file
from pursuitlab.records.recording import Target

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import known_models as known
from shared_data import DATA

__all__ = ["fresh", "known", "random_walks", "series", "simulated"]

threadpool_limits(1)


def simulated(seed, stimulus=None, **eye):
    """Return the simulated eye on a path of its own, by default the thesis's 26 s to 1.3 Hz."""
    settings = StimulusSettings(**{"seed": 100 + seed, **(stimulus or {})})
    time_s = np.arange(round(settings.duration_s * 60)) / 60
    target = Target(time_s, design(settings).position_deg(time_s))
    return simulate(target, EyeSettings(**{"seed": seed, "rate_hz": 60, **eye})).recording


def random_walks():
    return [read_file(path)[0] for path in sorted(DATA.glob("random-walk/smooth-*.csv"))]


def series(recording, axis=0):
    track = measure(recording).track
    return Series(track.target_deg[:, axis].copy(), track.gaze_deg[:, axis].copy())


def fresh(recording):
    """Return a copy that has not been measured yet."""
    return replace(recording)
