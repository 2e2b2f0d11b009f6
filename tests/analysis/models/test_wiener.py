import known_models as known
import numpy as np
import pytest

from pursuitlab.analysis.models.interface import UnfitError

TARGET = known.multisine(seed=4)
CLEAN = known.wiener(TARGET)
GAZE = CLEAN + known.noise(len(TARGET), 0, sd=0.05)


@pytest.mark.parametrize(
    ("method", "tolerance_deg", "tolerance_s"), [("batch", 0.06, 0.003), ("recursive", 0.2, 0.02)]
)
def test_the_curve_is_recovered(method, tolerance_deg, tolerance_s):
    fit = known.fitted("wiener", TARGET, GAZE, wiener_method=method, wiener_range_deg=12)
    expected = np.column_stack([known.KNOTS_DEG, known.CURVE_DEG])
    assert fit.model.curves()["curve_deg"] == pytest.approx(expected, abs=tolerance_deg)
    assert fit.parameters["lag_s"] == pytest.approx(known.LINEAR["lag_s"], abs=tolerance_s)


def test_the_published_scale_misses_the_grid():
    fit = known.fitted("wiener", TARGET, GAZE, wiener_method="published", wiener_range_deg=12)
    assert np.abs(fit.details["knots_deg"]).max() < 4
    assert fit.parameters["offset_deg"] == 0
    assert 0.1 < np.std(fit.simulate(TARGET) - CLEAN) < 0.7


@pytest.mark.parametrize("size", [4, 6, 10, 14])
def test_each_size_has_that_many_parameters(size):
    fit = known.fitted("wiener", TARGET, GAZE, wiener_size=size)
    assert sum(name.startswith("f") for name in fit.parameters) == size
    assert np.std(fit.simulate(TARGET) - CLEAN) < 0.15


def test_beyond_what_was_seen_the_curve_keeps_its_mean_slope():
    fit = known.fitted("wiener", TARGET, GAZE)
    (left, low), *_, (right, high) = fit.model.curves()["curve_deg"]
    far = fit.simulate(np.full(5, right + 10))
    assert far == pytest.approx(high + 10 * (high - low) / (right - left))


def test_a_grid_wider_than_the_target_is_withheld():
    with pytest.raises(UnfitError, match="hardly visits"):
        known.fitted("wiener", TARGET, GAZE, wiener_range_deg=30)
