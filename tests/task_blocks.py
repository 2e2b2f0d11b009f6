"""Blocks of the clinical tasks, from the simulated eye or drawn by hand."""

from functools import cache

import numpy as np

from pursuitlab.analysis import AnalysisSettings, analyse_stepwise
from pursuitlab.drivers.eye import EyeSettings, simulate
from pursuitlab.protocols.tasks import TASKS
from pursuitlab.protocols.tasks.block import Stage
from pursuitlab.records.recording import Recording, Target


def performed(name, options=None, **eye):
    """Return the simulated eye's recording of a task, with its truth."""
    return _performed(name, tuple((options or {}).items()), tuple(eye.items()))


@cache
def _performed(name, options, eye):
    settings = EyeSettings(**dict(eye))
    target = TASKS[name](**dict(options)).design(Stage(), settings.seed).frames()
    return simulate(target, settings, name)


def measured(recording, **settings):
    """Return a recording's result before any model is fitted."""
    return next(analyse_stepwise(recording, AnalysisSettings(**settings))).result()


def task_of(recording, **settings):
    return measured(recording, **settings).summary["task"]


def saccade(time_s, onset_s, size_deg, duration_s=0.04):
    """Return a movement with a raised-cosine velocity, whose peak is twice its mean."""
    share = np.clip((time_s - onset_s) / duration_s, 0, 1)
    return size_deg * (share - np.sin(2 * np.pi * share) / (2 * np.pi))


def drawn(time_s, target_deg, gaze_deg, noise_deg=0.01, **fields):
    """Return a recording of horizontal paths, with a little noise on both axes."""
    noise = np.random.default_rng(0).normal(0, noise_deg, (len(time_s), 2))
    target = Target(time_s, np.column_stack([target_deg + 0 * time_s, 0 * time_s]))
    eyes_deg = {"gaze": np.column_stack([gaze_deg, 0 * time_s]) + noise}
    return Recording("drawn", time_s, eyes_deg, target, **fields)
