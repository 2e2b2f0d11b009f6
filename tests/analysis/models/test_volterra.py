import known_models as known
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pursuitlab.analysis.models import laguerre, volterra
from pursuitlab.analysis.models.spice import Spice

TARGET = known.multisine()
GAZE = known.volterra(TARGET) + known.noise(len(TARGET), 0, pole=0.9)
ON_SUPPORT = {"laguerre_alpha": known.ALPHA, "volterra_support": tuple(known.VOLTERRA)}


@pytest.mark.parametrize("alpha", [0.05, 0.5, 0.9])
def test_the_recurrence_gives_the_closed_form(alpha):
    expected = [known.laguerre_function(j, alpha, 80) for j in range(6)]
    assert laguerre.functions(alpha, 5, 80) == pytest.approx(np.array(expected), abs=1e-10)


def test_a_target_at_rest_off_centre_leaves_no_transient():
    rows = laguerre.regressors(np.full(50, 7.0), 0.8, 3)
    assert np.ptp(rows, axis=1) == pytest.approx(0, abs=1e-9)


@given(st.integers(0, 999), st.integers(1, 5), st.floats(0.01, 0.98), st.sampled_from([0, 1, 9]))
def test_spice_reaches_the_printed_programs_optimum_from_any_start(seed, order, alpha, decimals):
    # Rounding to whole degrees fills the program with ties.
    target = known.multisine(3, seed).round(decimals)
    gaze = (np.roll(target, 7) + known.noise(len(target), seed)).round(decimals)
    columns = laguerre.regressors(target, alpha, order)
    spice = Spice(gaze, len(columns))
    cold = spice.solve(columns)
    spice.solve(laguerre.regressors(target, 0.5, order))
    least = known.printed_spice(columns, gaze)[1]
    for weights in (cold, spice.solve(columns)):
        assert known.spice_cost(columns, gaze, weights) == pytest.approx(least, rel=1e-6)


def test_the_search_ends_within_half_a_percent_of_the_full_grid():
    def error(alpha):
        model = volterra.fit(known.problem(TARGET, GAZE, laguerre_alpha=alpha)).model
        return np.sqrt(np.mean((GAZE - model.simulate(TARGET))[60:] ** 2))

    assert error(None) < 1.005 * min(map(error, volterra.alpha_grid(0.9)))


def test_spice_is_sparse_and_refitting_keeps_its_support():
    spice, refit, dense = (
        known.fitted("volterra", TARGET, GAZE, laguerre_alpha=0.6, volterra_method=method)
        for method in ("spice", "spice_refit", "least_squares")
    )
    assert len(spice.parameters) < 10 < len(dense.parameters) == 15
    assert refit.details["support"] == spice.details["support"]
    errors = [((GAZE - fit.simulate(TARGET))[60:] ** 2).sum() for fit in (dense, refit, spice)]
    assert errors[0] < errors[1] < errors[2]


def test_a_refit_on_the_support_gives_coefficients_kernels_and_norms():
    fit = known.fitted("volterra", TARGET, known.volterra(TARGET), **ON_SUPPORT)
    assert fit.parameters == pytest.approx(known.VOLTERRA, rel=1e-6)
    phi = [known.laguerre_function(j, known.ALPHA)[:61] for j in range(3)]
    first = 0.2 * phi[0] - 0.12 * phi[1]
    mixed = np.outer(phi[1], phi[2])
    second = 0.003 * np.outer(phi[0], phi[0]) - 0.001 * (mixed + mixed.T)
    assert fit.model.curves()["kernel1"] == pytest.approx(first, abs=1e-8)
    assert fit.model.curves()["kernel2"] == pytest.approx(second, abs=1e-8)
    norms = [fit.details[f"kernel{order}_norm"] for order in (1, 2)]
    assert norms == pytest.approx([np.linalg.norm(first), np.linalg.norm(second)], rel=1e-4)
