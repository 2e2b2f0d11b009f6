"""The linear model beside SIPPY's output-error fit, which is no dependency of the project.

uv run --with sippy_unipi==1.0.1 python benchmarks/models_sippy.py
"""

from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO

import numpy as np
from models_common import random_walks, series, simulated
from scipy.signal import lfilter, lfilter_zi
from sippy_unipi import system_identification
from timing import cpu_s, table

from pursuitlab.analysis import AnalysisSettings, warm_up
from pursuitlab.analysis.judging.held_out import errors_on, rmse
from pursuitlab.analysis.models.interface import Problem
from pursuitlab.analysis.models.table import fit_model

DELAY_SAMPLES = 4
DIVERGED_DEG = 5


def without_gaps(trial):
    """SIPPY takes no lost samples, so both fits get them interpolated."""
    now, seen = np.arange(len(trial.gaze)), np.isfinite(trial.gaze)
    return replace(trial, gaze=np.interp(now, now[seen], trial.gaze[seen]))


def sippy(trial):
    with redirect_stdout(StringIO()):
        orders = [1, 3, DELAY_SAMPLES - 1]
        gaze, target = (each - each.mean() for each in (trial.gaze, trial.target))
        return system_identification(gaze, target, "OE", OE_orders=orders)


def sippy_error(model, trial):
    """Score SIPPY's model as ours is scored: from rest on the target, after the first second.

    It has no offset and ours has, so it is given the best one.
    """
    b, a = [0, *model.NUMERATOR[0][0]], model.DENOMINATOR[0][0]
    output = lfilter(b, a, trial.target, zi=lfilter_zi(b, a) * trial.target[0])[0]
    return float(np.std(trial.observed - output[trial.rows]))


def ours(trial, delay):
    settings = AnalysisSettings(linear_delay_samples=delay)
    time_s, fit = cpu_s(lambda: fit_model("linear", Problem([trial], settings)))
    return time_s, rmse(errors_on(fit.model, [trial]))


def compare(trial):
    time_s, model = cpu_s(lambda: sippy(trial), 1)
    return (time_s, sippy_error(model, trial)), ours(trial, DELAY_SAMPLES), ours(trial, None)


def row(label, recordings, axes):
    """Average the errors over the fits in which SIPPY's model does not diverge."""
    found = np.array([compare(without_gaps(series(r, a))) for r in recordings for a in axes], float)
    stable = found[found[:, 0, 1] < DIVERGED_DEG, :, 1]
    times_s = found[:, :, 0].mean(axis=0)
    cells = [f"{times_s[0]:.3g}", *(f"{t:.3g} ({times_s[0] / t:.0f}x)" for t in times_s[1:])]
    errors = " / ".join(f"{error:.3f}" for error in stable.mean(axis=0)) if len(stable) else ""
    worst = f"{(stable[:, 1:] / stable[:, :1]).max():.3f}" if len(stable) else ""
    return label, *cells, f"{len(found) - len(stable)} of {len(found)}", errors, worst


def rows():
    yield row("simulated, 26 s at 60 Hz", [simulated(seed) for seed in range(3)], (0, 1))
    if walks := random_walks():
        yield row("random walks", walks, (0, 1))
    yield row(
        "simulated, 260 s at 1200 Hz", [simulated(1, {"duration_s": 260}, rate_hz=1200)], (0,)
    )


if __name__ == "__main__":
    warm_up()
    times = ["SIPPY (s)", "Ours, same delay (s)", "Ours, delay estimated (s)"]
    errors = ["SIPPY diverged", "Errors of the rest (deg)", "Worst ratio of errors"]
    table("CPU time per axis and free-run error", ["Trials", *times, *errors], rows())
