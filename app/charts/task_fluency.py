"""The charts of design fluency: the designs, the scan path, a heat map and the pupils."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pursuitlab.analysis.tasks.table import Row
from pursuitlab.app.charts.chart import Chart, Line, Shading, Sheet, dots
from pursuitlab.app.charts.task_view import TaskView
from pursuitlab.app.charts.traces import TIME_LABEL, View
from pursuitlab.records.arrays import Floats
from pursuitlab.records.fluency.board import NEXT, SHELF, SQUARE, UNDO, Board, Box, cells
from pursuitlab.records.fluency.dots import DOT_RADIUS, SIDE, pairs_of

_PAGE = Box(0, 0, 130, 100)
_CIRCLE = DOT_RADIUS * np.array([(np.cos(a), np.sin(a)) for a in np.linspace(0, 2 * np.pi, 13)])
#: The blur of the heat map, about a tracker's error and the fovea's radius.
_BLUR_DEG = 1.0
_HEAT_CELLS = 160
_USUAL_REACH_DEG = 15.0


def fluency(view: TaskView) -> Sheet:
    """Return the designs of every part that is drawn, and the eyes of the trial itself."""
    own = ", this trial" * (len(view.results) > 1)
    path, heat, pupils = (
        replace(chart, title=chart.title + own)
        for chart in (*_gaze_charts(view), _pupils(view.trial))
    )
    return [[designs_chart(view.task["rows"]), path], [pupils, heat]]


def designs_chart(parts: Sequence[Row]) -> Chart:
    """Return the designs in the order of their drawing. A repeat is red, in a dashed frame."""
    drawn = [(np.array(p["dots"]), each) for p in parts for each in p.get("designs", ())]
    strokes: dict[tuple[str, bool], list[Floats]] = defaultdict(list)
    for (places, each), cell in zip(drawn, cells(_PAGE, len(drawn), 4), strict=True):
        shapes = {
            "frame": [_outline(SQUARE)],
            "dots": [place + _CIRCLE for place in places],
            "lines": [places[list(pair)] for pair in pairs_of(each["design"])],
        }
        for name, paths in shapes.items():
            strokes[name, each["is_repeat"]] += [p * cell.width / SIDE + cell[:2] for p in paths]
    lines = [
        _line("", "other", strokes["frame", False]),
        _line("", "guide", strokes["dots", False] + strokes["dots", True]),
        _line("New design", "target", strokes["lines", False]),
        _line("Repeat", "warning", strokes["lines", True]),
        replace(_line("", "warning", strokes["frame", True]), style="dashed"),
    ]
    repeats = sum(each["is_repeat"] for _, each in drawn)
    return Chart(
        f"Designs: {len(drawn) - repeats} unique, {repeats} repeated" if drawn else "Designs",
        "",
        "",
        [line for line in lines if len(line.x)],
        square=True,
        has_axes=False,
        empty="No design was finished",
    )


def board_lines(board: Board) -> list[Line]:
    """Return the board in outline, in degrees."""
    layout = board.layout
    paths = [
        *map(_outline, (SQUARE, SHELF, UNDO, NEXT)),
        *(_CIRCLE + place for place in layout.dots),
        *(_CIRCLE[::4, ::-1] + place for place in layout.triangles),
        *(np.reshape(line, (2, 2)) for line in layout.lines),
    ]
    return [_line("", "guide", map(board.to_deg, paths))]


def _gaze_charts(view: TaskView) -> tuple[Chart, Chart]:
    drawing, why = view.trial.recording.drawing, view.why("fixations")
    places_deg, lengths_s = (view.trial.curve(f"task/fixations_{unit}") for unit in ("deg", "s"))
    path = Chart("Scan path", "Right (°)", "Up (°)", square=True, empty=why or "No fixations")
    heat = replace(path, title="Heat map of fixation time")
    if why or places_deg is None or lengths_s is None or not np.isfinite(places_deg).any():
        return path, heat
    board = board_lines(drawing.board) if drawing else []
    reach_deg = drawing.board.reach_deg[0] if drawing else _USUAL_REACH_DEG
    scan = [Line("", "pursuit", *places_deg.T), *board, *dots("Fixation", "gaze", places_deg)]
    heat_map = _heat_map(places_deg, lengths_s, reach_deg + _BLUR_DEG)
    return replace(path, lines=scan), replace(heat, lines=board, shading=heat_map)


def _heat_map(places_deg: Floats, lengths_s: Floats, reach_deg: float) -> Shading:
    """Return the sum of a bell for each fixation, weighted by its duration."""
    grid_deg = reach_deg * ((2 * np.arange(_HEAT_CELLS) + 1) / _HEAT_CELLS - 1)
    across, up = (
        np.nan_to_num(np.exp(-0.5 * ((grid_deg - axis_deg[:, None]) / _BLUR_DEG) ** 2))
        for axis_deg in places_deg.T
    )
    dwell_s = (across.T * lengths_s) @ up
    opacity = dwell_s / (dwell_s.max() or 1.0)
    return Shading("Time in fixation", "anticipatory", grid_deg, grid_deg, opacity)


def _pupils(view: View) -> Chart:
    changes_mm = {eye: view.curve(f"task/{eye}_pupil_change_mm") for eye in ("left", "right")}
    lines = [
        Line(f"{eye.title()} pupil", eye, view.recording.time_s, change_mm)
        for eye, change_mm in changes_mm.items()
        if change_mm is not None and np.isfinite(change_mm).any()
    ]
    return Chart("Pupils", TIME_LABEL, "Change (mm)", lines, empty="No pupil has a baseline")


def _outline(box: Box) -> Floats:
    return np.asarray(np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * box[2:] + box[:2], float)


def _line(label: str, meaning: str, paths: Iterable[ArrayLike]) -> Line:
    """Return several paths as one broken line."""
    gap = np.full((1, 2), np.nan)
    points = np.vstack([gap[:0], *(part for path in paths for part in (path, gap))])
    return Line(label, meaning, points[:, 0], points[:, 1])
