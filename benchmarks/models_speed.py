"""SPICE and the whole analysis beside the paper's way: its program in linprog at 200 alphas."""

import os
import resource
import subprocess
import sys
from tempfile import TemporaryDirectory

import numpy as np
from models_common import fresh, known, random_walks, series, simulated
from scipy import sparse
from scipy.optimize import linprog
from timing import cpu_s, table

from pursuitlab.analysis import AnalysisSettings, analyse, warm_up
from pursuitlab.analysis.judging.held_out import errors_on, rmse
from pursuitlab.analysis.models import laguerre, volterra
from pursuitlab.analysis.models.interface import Problem
from pursuitlab.analysis.models.spice import Spice

SETTINGS = AnalysisSettings()
ALPHAS = volterra.alpha_grid(SETTINGS.largest_alpha)
SIZES = {"26 s at 60 Hz": (26, 60), "260 s at 1200 Hz": (260, 1200)}


def columns_at(trial, alpha):
    return laguerre.regressors(trial.target, alpha, SETTINGS.laguerre_order)[:, trial.rows]


def split_spice(columns, observed):
    """Solve the same program with each unknown split by sign, which is how one would tune it."""
    unit = columns / np.linalg.norm(columns, axis=1, keepdims=True)
    matrix = sparse.hstack([unit.T, sparse.eye(len(observed))])
    linprog(np.ones(2 * matrix.shape[1]), A_eq=sparse.hstack([matrix, -matrix]), b_eq=observed)


def dual_spice(columns, observed):
    """Solve the dual, which has only as many constraints as there are coefficients."""
    unit = columns / np.linalg.norm(columns, axis=1, keepdims=True)
    linprog(-observed, A_ub=np.vstack([unit, -unit]), b_ub=np.ones(2 * len(unit)), bounds=(-1, 1))


def grid_s(solve, trial, count):
    """Time ``count`` evenly spread alphas and scale to all 200, each being solved afresh."""
    alphas = ALPHAS[len(ALPHAS) // (2 * count) :: len(ALPHAS) // count]
    time_s, solved = cpu_s(lambda: [solve(columns_at(trial, a), trial.observed) for a in alphas], 1)
    return time_s * len(ALPHAS) / count, dict(zip(alphas, solved, strict=True))


def optimum_gap(trial, solved):
    gaps = []
    for alpha, (_, cost) in solved.items():
        columns = columns_at(trial, alpha)
        weights = Spice(trial.observed, len(columns)).solve(columns)
        gaps.append(abs(known.spice_cost(columns, trial.observed, weights) / cost - 1))
    return max(gaps)


def search(trial, **changes):
    return volterra.fit(Problem([trial], AnalysisSettings(**changes))).model


def against_the_paper(label, recording, whole_s, count):
    trials = [series(recording, axis) for axis in (0, 1)]
    ours_s = cpu_s(lambda: [search(trial) for trial in trials])[0]
    forms = {"as printed": known.printed_spice, "split by sign": split_spice, "dual": dual_spice}
    for form, solve in forms.items():
        times_s, solved = zip(*(grid_s(solve, trial, count) for trial in trials), strict=True)
        gap = max(map(optimum_gap, trials, solved)) if solve is known.printed_spice else ""
        ratios = (f"{time_s:.3g} ({sum(times_s) / time_s:,.0f}x)" for time_s in (ours_s, whole_s))
        yield label, form, f"{sum(times_s):,.0f}", *ratios, gap


def search_losses(recordings):
    """Return how much larger the searched error is than the least on the full grid."""
    for trial in (series(recording, axis) for recording in recordings for axis in (0, 1)):
        errors = [rmse(errors_on(search(trial, laguerre_alpha=a), [trial])) for a in ALPHAS]
        yield rmse(errors_on(search(trial), [trial])) / min(errors) - 1


def search_rows():
    profiles = ("young", "older", "parkinsonian")
    eyes = [
        simulated(seed, {"cutoff_hz": (0.5, 1.3)[seed % 2]}, profile=profiles[seed % 3])
        for seed in range(12)
    ]
    for label, recordings in {"simulated": eyes, "random walks": random_walks()}.items():
        if losses := list(search_losses(recordings)):
            yield label, len(losses), f"{np.mean(losses):.3%}", f"{max(losses):.3%}"


def whole(duration_s, rate_hz):
    recording = simulated(1, {"duration_s": duration_s}, rate_hz=rate_hz)
    time_s = cpu_s(lambda: analyse(fresh(recording)).result())[0]
    return recording, time_s, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def start_rows():
    code = "import time, pursuitlab.analysis as a; a.warm_up(); print(time.process_time())"
    with TemporaryDirectory() as cache:
        for label in ("first ever, compiling", "later"):
            environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
            yield (
                label,
                float(subprocess.check_output([sys.executable, "-c", code], env=environment)),
            )


if __name__ == "__main__":
    table("A new process: imports and `warm_up`", ["Start", "CPU (s)"], start_rows())
    warm_up()
    runs = {size: whole(*size) for size in [(26, 60), (260, 60), (26, 1200), (260, 1200)]}
    table(
        "The whole analysis: measures, six models on both axes, judging and curves",
        ["Duration (s)", "Rate (Hz)", "CPU (s)", "Peak memory of the process (MB)"],
        [(*size, time_s, round(memory)) for size, (_, time_s, memory) in runs.items()],
    )
    table(
        "CPU seconds for both axes",
        [
            "Trial",
            "Program",
            "linprog at 200 alphas",
            "Our search",
            "Whole analysis",
            "Gap in optimum",
        ],
        (
            row
            for (label, size), count in zip(SIZES.items(), (20, 1), strict=True)
            for row in against_the_paper(label, *runs[size][:2], count)
        ),
    )
    table("Error above the full grid's", ["Trials", "Axes", "Mean", "Worst"], search_rows())
