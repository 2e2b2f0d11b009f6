"""Whether each estimator recovers known parameters, and its 95% intervals cover them."""

import sys

import numpy as np
from models_common import known
from timing import table

from pursuitlab.analysis.models.interface import UnfitError
from pursuitlab.protocols.design import PRESETS, design

POLES = {"white": 0.0, "correlated": 0.9}


def cases():
    """Yield a label, the model, its settings, a target, the clean output and the truth."""
    path, time_s = design(PRESETS["thesis-fast"]).position_deg, np.arange(1560) / 60
    scale = known.REACH_DEG / np.abs(path(time_s)[:, 0]).max()
    target, late = scale * path(time_s)[:, 0], 0.9 * scale * path(time_s - 0.137)[:, 0] + 0.4
    yield (
        "gain_delay",
        "gain_delay",
        {},
        target,
        late,
        {"gain": 0.9, "delay_s": 0.137, "offset_deg": 0.4},
    )
    yield "linear", "linear", {}, target, known.linear(target), known.LINEAR
    given = {"linear_delay_samples": known.DELAY_SAMPLES}
    yield "linear, delay given", "linear", given, target, known.linear(target), known.LINEAR
    yield "arx (published)", "arx", {}, target, known.linear(target), known.LINEAR
    for method in ("batch", "recursive", "published"):
        settings = {"wiener_method": method, "wiener_range_deg": known.REACH_DEG}
        # With b = 1 the curve lies on other knots, so only the linear block is comparable.
        truth = {k: v for k, v in known.WIENER.items() if method != "published" or k[0] != "f"}
        yield f"wiener, {method}", "wiener", settings, target, known.wiener(target), truth
    fixed, output = {"laguerre_alpha": known.ALPHA}, known.volterra(target)
    on_support = {**fixed, "volterra_support": tuple(known.VOLTERRA)}
    yield "volterra, on its support", "volterra", on_support, target, output, known.VOLTERRA
    yield "volterra, SPICE", "volterra", fixed, target, output, known.VOLTERRA
    shown = path(time_s)[:, 0]
    yield "greybox", "greybox", {}, shown, known.greybox(shown), known.GREYBOX


def fits(model, settings, target, output, pole, count):
    for seed in range(count):
        gaze = output + known.noise(len(target), seed, pole=pole)
        try:
            yield known.fitted(model, target, gaze, **settings)
        except UnfitError:
            continue


def rows(count):
    for label, model, settings, target, output, truth in cases():
        runs = [list(fits(model, settings, target, output, pole, count)) for pole in POLES.values()]
        for name, value in truth.items():
            cells = [label, name, f"{value:.4g}"]
            for found in runs:
                values = [fit.parameters.get(name, 0) for fit in found]
                ends = np.array([fit.intervals.get(name, (0, 0)) for fit in found]).reshape(-1, 2)
                covered = ((ends[:, 0] <= value) & (value <= ends[:, 1])).sum() / max(len(found), 1)
                spread = f"{np.mean(values):.4g} ± {np.std(values):.2g}" if found else "none"
                withheld = f" ({count - len(found)} withheld)" * (len(found) < count)
                cells += [spread + withheld, f"{covered:.1%}"]
            yield cells


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    header = [text for noise in POLES for text in (f"Mean ± SD, {noise} noise", "Covered")]
    table(
        f"{count} runs of 26 s, noise of 0.3 deg",
        ["Estimator", "Parameter", "Truth", *header],
        rows(count),
    )
