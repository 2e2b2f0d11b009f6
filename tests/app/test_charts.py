"""Charts as they are saved and as the window draws them."""

import numpy as np
import pytest
from matplotlib.font_manager import findSystemFonts
from matplotlib.ft2font import FT2Font

from pursuitlab.app.charts.chart import Chart, Line
from pursuitlab.app.charts.figure import save_sheets
from pursuitlab.app.window.parts.chart_view import ChartView


def chart(end, **options):
    return Chart("", "x", "y", [Line("", "gaze", np.array([1.0, end]), np.ones(2))], **options)


def test_a_code_in_another_script_is_set_in_a_font_that_has_it(tmp_path):
    if not any(FT2Font(path).get_char_index(ord("患")) for path in findSystemFonts()):
        pytest.skip("no font for Chinese is installed")
    pictures = []
    for code in "患者":  # Missing letters would be the same box, and raise a warning.
        save_sheets(tmp_path / "a.png", [(code, [[chart(2)]])])
        pictures.append((tmp_path / "a.png").read_bytes())
    assert pictures[0] != pictures[1]


def test_a_sheet_drawn_gradually_leaves_nothing_of_the_one_before(qtbot):
    qtbot.addWidget(view := ChartView())
    view.show()
    view.draw([[chart(10)], [chart(10)], [chart(10)]])
    view.draw_gradually([[chart(100), chart(1000, log_x=True)]])
    assert not any(axes.opacity() for axes in view.axes)
    qtbot.waitUntil(lambda: all(axes.opacity() for axes in view.axes), timeout=60_000)
    ends = [axes.view.viewRange()[0][1] for axes in view.axes]
    assert ends == pytest.approx([100, 3], rel=0.15)
