"""Charts as they are saved and as the window draws them."""

import numpy as np
import pytest
from matplotlib.font_manager import findSystemFonts
from matplotlib.ft2font import FT2Font
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGraphicsView

from pursuitlab.app.charts.chart import Chart, Line, dots
from pursuitlab.app.charts.figure import save_sheets
from pursuitlab.app.window.parts.chart_view import ChartView
from pursuitlab.app.window.parts.marks import thinned
from pursuitlab.app.window.parts.theme import ink_of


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


@pytest.fixture
def view(qtbot):
    qtbot.addWidget(shown := ChartView())
    shown.resize(600, 400)
    shown.show()
    return shown


def test_a_sheet_leaves_nothing_of_the_one_before(view):
    view.draw([[chart(10)], [chart(10)], [chart(10)]])
    view.draw([[chart(100), chart(1000, log_x=True)]])
    ends = [axes.view.viewRange()[0][1] for axes in view.axes]
    assert ends == pytest.approx([100, 3], rel=0.05)


def test_a_dot_is_painted_at_the_ticks_of_its_values(view):
    marks = dots("", "warning", [(4, 20)])
    view.draw([[Chart("", "x", "y", marks, x_range=(0, 10), y_range=(-10, 30))]])
    [axes], canvas = view.axes, view.findChild(QGraphicsView)
    image = canvas.viewport().grab().toImage()
    x_px, y_px = axes.ticks(0)["4"], axes.ticks(1)["20"]
    assert (x_px / axes.view.width(), y_px / axes.view.height()) == pytest.approx((0.4, 0.25))
    place = canvas.mapFromScene(axes.view.mapToScene(x_px, y_px))
    assert image.pixelColor(place) == ink_of("warning")


def test_a_low_chart_has_a_scale(view):
    view.draw([[chart(10, y_range=(-17, 17))]] * 4)
    assert [list(axes.ticks(1)) for axes in view.axes] == [["-10", "0", "10"]] * 4


def test_a_double_click_on_a_lower_chart_undoes_the_zoom_of_all(view, qtbot):
    view.draw([[chart(10)], [chart(5)]])
    (top, lower), canvas = view.axes, view.findChild(QGraphicsView)
    whole = top.view.viewRange()[0]
    top.view.setXRange(2, 3)
    place = canvas.mapFromScene(lower.view.sceneBoundingRect().center())
    qtbot.mouseDClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert top.view.viewRange()[0] == pytest.approx(whole)
    assert whole[1] == pytest.approx(10, rel=0.05)


def test_thinning_a_curve_keeps_its_peaks_and_gaps():
    x_px, y_px = np.arange(-5000, 15000) / 100, np.zeros(20_000)
    y_px[[6003, 7001, 100]], y_px[9000:9003] = (9, -7, 99), np.nan
    thin_x, thin_y = thinned(x_px, y_px, 100)
    assert len(thin_x) < 220
    assert (np.nanmin(thin_y), np.nanmax(thin_y)) == (-7, 9)
    assert set(np.floor(thin_x[np.isnan(thin_y) & (thin_x > 0) & (thin_x < 100)])) == {40}
