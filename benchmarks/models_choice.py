"""How the models, and the choice among them, do on trials that they have not seen."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
from models_common import random_walks, series, simulated
from timing import table

from pursuitlab.analysis import AnalysisSettings, analyse
from pursuitlab.analysis.judging.validation import on_samples, validation_rmse
from pursuitlab.analysis.measures import measure

VARIANTS = [
    ("gain_delay", {}),
    ("arx", {}),
    ("linear", {}),
    ("linear", {"linear_mdl": True}),
    ("wiener", {}),
    ("wiener", {"wiener_method": "recursive"}),
    ("wiener", {"wiener_method": "published"}),
    ("volterra", {}),
    ("volterra", {"largest_alpha": 0.995}),
    ("volterra", {"volterra_method": "least_squares"}),
    ("greybox", {}),
    ("greybox", {"greybox_variant": "static_gain"}),
    ("greybox", {"greybox_variant": "first_order"}),
    ("greybox", {"greybox_variant": "delayed"}),
]
NO_SACCADES = {"saccade_threshold_deg": 1000, "anticipations_per_min": 0}
EYES = {
    "young": {},
    "parkinsonian": {"profile": "parkinsonian"},
    "young, no saccades": NO_SACCADES,
    "resonance at 1 Hz": {"resonance_hz": 1.0, "damping": 0.3},
    "resonance at 1 Hz, no saccades": {"resonance_hz": 1.0, "damping": 0.3, **NO_SACCADES},
    "lag at 1.5 Hz": {"resonance_hz": 1.5, "damping": 1.0},
    "saturation at 15 deg/s": {"saturation_deg_s": 15},
    "asymmetry 0.4": {"asymmetry": 0.4},
}


def rest(trials, trial):
    return [other for other in trials if other is not trial]


def each_on_the_rest(trials, settings=None):
    return [analyse(trial, settings, validate=rest(trials, trial)) for trial in trials]


def summarised(errors, count):
    withheld = f", {count - len(errors)} withheld" * (len(errors) < count)
    return f"{np.mean(errors):.2f} ({max(errors):.2f}{withheld})" if errors else "withheld"


def model_rows(trials):
    scored = [[on_samples(series(t, axis), t, measure(t), axis) for t in trials] for axis in (0, 1)]
    plain = [validation_rmse(SimpleNamespace(simulate=np.asarray), axis) for axis in scored]
    yield "gaze = target", *(f"{error:.2f}" for error in plain)
    for model, changes in VARIANTS:
        found = each_on_the_rest(trials, AnalysisSettings(models=(model,), **changes))
        fits = [[a.axes[axis].fits.get(model) for a in found] for axis in "xy"]
        cells = [summarised([f.validation_rmse for f in axis if f], len(trials)) for axis in fits]
        yield " ".join([f"`{model}`", *(f"`{k}={v}`" for k, v in changes.items())]), *cells


def choice_cells(axes):
    best, baseline = (
        np.mean([axis.fits[name or axis.best_model].validation_rmse for axis in axes])
        for name in (None, "gain_delay")
    )
    counts = Counter(axis.best_model for axis in axes).most_common()
    return ", ".join(f"{name} {count}" for name, count in counts), f"{best / baseline - 1:+.1%}"


def with_one_other(trials):
    """Choose on the next trial, and score on those after it."""
    turns = [trials[k:] + trials[:k] for k in range(len(trials))]
    return [analyse(turn[0], others=turn[1:2], validate=turn[2:]) for turn in turns]


def real_rows(trials):
    found = each_on_the_rest(trials), with_one_other(trials)
    for axis in "xy":
        yield axis, *(cell for each in found for cell in choice_cells([a.axes[axis] for a in each]))


def simulated_rows():
    for label, eye in EYES.items():
        trials = [simulated(seed, **eye) for seed in range(6)]
        found = each_on_the_rest(trials), with_one_other(trials)
        cells = [cell for each in found for cell in choice_cells([a.axes["x"] for a in each])]
        yield label, *cells, hindsight([a.axes["x"] for a in found[0]])


def hindsight(axes):
    always_fitted = set.intersection(*(set(axis.fits) for axis in axes))
    errors = {name: np.mean([a.fits[name].validation_rmse for a in axes]) for name in always_fitted}
    best = min(errors, key=errors.get)
    return f"{best} {errors[best] / errors['gain_delay'] - 1:+.1%}"


if __name__ == "__main__":
    header = ["Chosen on halves", "Error against baseline", "Chosen on another trial", "Error"]
    if walks := random_walks():
        table("Mean (worst) error on the other trials, deg", ["Model", "x", "y"], model_rows(walks))
        table("The best model on the random walks", ["Axis", *header], real_rows(walks))
    table(
        "The best model of the simulated eye, x",
        ["Eye", *header, "Best in hindsight"],
        simulated_rows(),
    )
