"""Small recordings and studies for the tests of importing and exporting."""

import hashlib
from dataclasses import fields

import numpy as np

from pursuitlab.records.entries import TrialStart
from pursuitlab.records.packing import arrays_of
from pursuitlab.records.reading import read_file
from pursuitlab.records.recording import Recording
from pursuitlab.records.samples import FRAME, GAZE, blank
from pursuitlab.records.tables.recording_table import write_table

SCREEN = {"width_cm": 53, "height_cm": 30, "width_px": 1920, "height_px": 1080, "distance_cm": 60}
GAIN, DELAY_S = 0.9, 0.12


def path_deg(time_s):
    return np.column_stack(
        [3 * np.sin(np.outer(time_s, [1.1, 2.3, w])).sum(axis=1) for w in (4, 5)]
    )


def follower_deg(time_s, seed):
    noise_deg = np.random.default_rng(seed).normal(0, 0.02, (len(time_s), 2))
    return GAIN * path_deg(time_s - DELAY_S) + noise_deg


def write_follower(path, seed=0, seconds=6, start_s=0.0):
    time_s = np.arange(seconds * 120) / 120
    eyes_deg = {"gaze": follower_deg(time_s, seed)}
    write_table(path, start_s + time_s, target_deg=path_deg(time_s), eyes_deg=eyes_deg)
    return path


def read_content(path, content, reading=None):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_file(path, reading)


def record_trial(study, visit, seed, origin="simulated", interruption=None):
    """Store six seconds as a session does, with a blink, lost frames and a late flip."""
    run = study.start_run(visit, {"name": "quick"}, {"tracker": "simulated"}, 1)
    conditions = {"screen": SCREEN, "refresh_hz": 60.0, "tracker": "simulated"}
    conditions["screen_measured"] = True
    trial = study.start_trial(TrialStart(run, 0, origin, "Sines", "sines", 0.004, conditions))
    time_s = np.delete(np.arange(1500) / 250 + 0.001, range(900, 905))
    gaze, frames = blank(GAZE, len(time_s)), blank(FRAME, 360)
    gaze["time_s"] = 500 + time_s
    for number, eye in enumerate(("left", "right")):
        gaze[f"{eye}_deg"] = follower_deg(time_s, [seed, number])
        gaze[f"{eye}_deg"][500:540] = np.nan
        gaze[f"{eye}_pupil_mm"], gaze[f"{eye}_eye_mm"] = 3.5 + number, (60 * number - 30, 5, 600)
    frames["stimulus_time_s"] = np.delete(np.arange(361) / 60, 100)
    frames["time_s"], frames["late"][100] = 500 + frames["stimulus_time_s"], True
    frames["target_deg"] = path_deg(frames["stimulus_time_s"])
    study.append(trial, {"gaze": gaze, "frames": frames})
    study.end_trial(trial, interruption, [])
    return trial


def assert_same(one, other, but=()):
    """Compare everything in two recordings but their names."""
    arrays, others = arrays_of(one), arrays_of(other)
    assert arrays.keys() == others.keys()
    for name in arrays:
        np.testing.assert_array_equal(arrays[name], others[name], err_msg=name)
    placed = {name.split("/")[0] for name in arrays} | {"lines"}
    for name in {f.name for f in fields(Recording)} - {"source", "trial", "subject", *placed, *but}:
        a, b = getattr(one, name), getattr(other, name)
        assert list(a) == list(b) if isinstance(a, list | tuple) else a == b, name


def contents(folder):
    return {p: p.is_file() and hashlib.sha256(p.read_bytes()).digest() for p in folder.rglob("*")}
