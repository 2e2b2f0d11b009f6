import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pursuitlab.records.screen import Screen

SCREEN = Screen(width_cm=50, height_cm=25, width_px=2000, height_px=1000, distance_cm=25)


def test_the_corners_lie_where_trigonometry_puts_them():
    assert SCREEN.px_to_deg([2000, 0]) == pytest.approx([45, 26.565051])
    assert SCREEN.px_to_deg([0, 1000]) == pytest.approx([-45, -26.565051])
    assert SCREEN.reach_deg == pytest.approx([45, 26.565051])


@given(st.floats(-80, 80), st.floats(-80, 80))
def test_degrees_survive_a_trip_through_pixels(x_deg, y_deg):
    back_deg = SCREEN.px_to_deg(SCREEN.deg_to_px([x_deg, y_deg]))
    assert back_deg == pytest.approx([x_deg, y_deg], abs=1e-9)


def test_one_axis_needs_no_other():
    x_deg, y_deg = SCREEN.px_to_deg([2000, np.nan])
    assert x_deg == pytest.approx(45)
    assert np.isnan(y_deg)
