import known_models as known
import numpy as np
import pytest

from pursuitlab.analysis.models.uncertainty import autocorrelation, effective_count

TARGET = known.multisine(seed=4)
ON_SUPPORT = {"laguerre_alpha": known.ALPHA, "volterra_support": tuple(known.VOLTERRA)}
CASES = {
    "gain_delay": (
        0.9 * known.multisine(seed=4, delay_s=0.137),
        {"gain": 0.9, "delay_s": 0.137},
        {},
    ),
    "linear": (known.linear(TARGET), known.LINEAR, {"linear_delay_samples": 4}),
    "wiener": (
        known.wiener(TARGET),
        known.WIENER,
        {"linear_delay_samples": 4, "wiener_range_deg": 12},
    ),
    "volterra": (known.volterra(TARGET), known.VOLTERRA, ON_SUPPORT),
}


@pytest.mark.parametrize("model", CASES)
def test_intervals_cover_the_truth_although_the_noise_is_correlated(model):
    output, truth, settings = CASES[model]
    covered = []
    for seed in range(120):
        gaze = output + known.noise(len(output), seed, sd=0.1, pole=0.9)
        intervals = known.fitted(model, TARGET, gaze, **settings).intervals
        covered += [
            intervals[name][0] <= value <= intervals[name][1] for name, value in truth.items()
        ]
    assert 0.90 <= np.mean(covered) <= 0.99


def test_autocorrelation_is_not_diluted_by_gaps():
    residuals = known.noise(60_000, 0, pole=0.9)
    assert effective_count(residuals) == pytest.approx(60_000 / 19, rel=0.15)
    residuals[np.random.default_rng(0).random(60_000) < 0.3] = np.nan
    assert autocorrelation(residuals, 20) == pytest.approx(0.9 ** np.arange(20), abs=0.03)
