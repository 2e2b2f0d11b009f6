"""The thesis's claims, tried on the simulated eye."""

import numpy as np
from models_common import series, simulated
from timing import table

from pursuitlab.analysis import AnalysisSettings
from pursuitlab.analysis.judging.held_out import errors_on, rmse
from pursuitlab.analysis.judging.responses import STEP_DEG_S, STEP_TIME_S, step_velocity
from pursuitlab.analysis.models import volterra
from pursuitlab.analysis.models.greybox import Greybox
from pursuitlab.analysis.models.interface import Problem, UnfitError
from pursuitlab.analysis.models.table import fit_model

RUNS = 30
SHOWN = {
    "gain_delay": ("gain", "delay_s"),
    "arx": ("static_gain", "a1"),
    "linear": ("static_gain", "lag_s"),
}


def trials(stimulus=None, count=RUNS, **eye):
    return [series(simulated(seed, stimulus, offset_deg=0, **eye)) for seed in range(count)]


def fits(model, each, **settings):
    found = []
    for trial in each:
        try:
            found.append(fit_model(model, Problem([trial], AnalysisSettings(**settings))))
        except UnfitError:
            found.append(None)
    return found


def spread(found, name):
    return float(np.std([fit.parameters[name] for fit in found if fit], ddof=1))


def steadiness():
    stimuli = [trials(), trials({"method": "bouncing"})]
    for model, names in SHOWN.items():
        found = [fits(model, each) for each in stimuli]
        for name in names:
            yield f"`{model}`", name, *(spread(each, name) for each in found)


def wiener_curves():
    # Both kinds fill the same range, as in the paper, and stay within the speed of pursuit.
    size = {"max_reach_deg": 5, "max_speed_deg_s": 300}
    stimuli = [trials(size), trials({**size, "published_peak_ratio": True})]
    for count in (6, 10):
        cells = []
        for each in stimuli:
            found = fits("wiener", each, wiener_size=count, wiener_range_deg=5)
            spreads = [spread(found, f"f{k}_deg") for k in range(1, count + 1)]
            cells += [float(np.mean(spreads)), (spreads[0] + spreads[-1]) / 2, found.count(None)]
        yield count, *cells


def generalisation():
    eyes = {
        "young": {},
        "parkinsonian": {"profile": "parkinsonian"},
        "asymmetric": {"asymmetry": 0.4},
    }
    for label, eye in eyes.items():
        each = trials(count=10, **eye)
        for method in ("spice", "least_squares"):
            yield label, method, *(validated(each, order, method) for order in range(1, 6))


def validated(each, order, method):
    """Score every estimate, even one that the analysis would withhold as ill-determined."""
    settings = AnalysisSettings(laguerre_order=order, volterra_method=method)
    models = [volterra.fit(Problem([trial], settings)).model for trial in each]
    errors = [rmse(errors_on(model, each[:k] + each[k + 1 :])) for k, model in enumerate(models)]
    return f"{np.mean(errors):.3f}"


def step_gains():
    for mk, mm in [(0.0038, 0.1874), (0.0041, 0.1164), (0.0, 0.2270)]:
        model = Greybox(np.array([mk, np.log(mm), 0]), AnalysisSettings())
        gains = np.interp([0.5, 1.0], STEP_TIME_S, step_velocity(model, "position")) / STEP_DEG_S
        yield str(mk), str(mm), *gains.tolist()


if __name__ == "__main__":
    table(f"SD over {RUNS} paths", ["Model", "Parameter", "Designed", "Bouncing"], steadiness())
    kinds = [
        f"{bound}: {text}" for bound in ("Bound 3", "N/10") for text in ("all", "ends", "withheld")
    ]
    table(f"Mean SD of the Wiener curve over {RUNS} paths (deg)", ["Size", *kinds], wiener_curves())
    orders = [f"L = {order}" for order in range(1, 6)]
    table("Error on the nine other trials (deg)", ["Eye", "Method", *orders], generalisation())
    table("Gain after a step of 10 deg/s", ["Mk", "Mm", "At 0.5 s", "At 1 s"], step_gains())
