"""A task before it is used: where its target is and how fast it glides, over time."""

from functools import reduce
from operator import or_

import numpy as np

from pursuitlab.app.charts.chart import Chart, Line, Sheet
from pursuitlab.app.charts.task_fluency import board_lines
from pursuitlab.protocols.stimulus import Stimulus
from pursuitlab.protocols.tasks import TASKS
from pursuitlab.records.arrays import Floats
from pursuitlab.records.fluency.board import Board
from pursuitlab.records.fluency.dots import PAIRS

_RATE_HZ = 100
#: Speed is taken over so short a time that no jump falls into it.
_INSTANT_S = 1e-7
_JUMP_DEG = 0.1


def task_preview(stimulus: Stimulus) -> tuple[Sheet, dict[str, str]]:
    """Return the charts and the figures of one example of a task."""
    if stimulus.board:
        return _board_preview(stimulus.board)
    time_s = np.arange(1 / np.pi, stimulus.duration_s * _RATE_HZ) / _RATE_HZ
    axis = int(np.argmax(stimulus.reach_deg))
    at_deg, then_deg = (stimulus.position_deg(time_s + dt)[:, axis] for dt in (0, _INSTANT_S))
    velocity_deg_s = (then_deg - at_deg) / _INSTANT_S
    peak_deg_s = float(np.abs(velocity_deg_s).max())
    jumps = int((np.abs(np.diff(at_deg)) > peak_deg_s / _RATE_HZ + _JUMP_DEG).sum())
    lines = [Line("Target", "target", time_s, at_deg)]
    if (look := TASKS[str(stimulus.task)].look) != 1:
        lines.append(Line("Where to look", "gaze", time_s, look * at_deg, "dashed"))
    title = f"{('Horizontal', 'Vertical')[axis]} position"
    sheet = [[Chart(title, "Time (s)", "Position (°)", lines, y_range=_range(at_deg))]]
    if peak_deg_s:
        glide = [Line("", "target", time_s, velocity_deg_s)]
        sheet.append([Chart("Velocity between jumps", "Time (s)", "Velocity (°/s)", glide)])
    reach_deg = max(stimulus.reach_deg)
    return sheet, {
        "Duration": f"{stimulus.duration_s:.1f} s",
        "Farthest from the centre": f"{reach_deg:g}°",
        "Peak speed": f"{peak_deg_s:.0f}°/s" if peak_deg_s else "does not glide",
        "Jumps, with returns": str(jumps),
        "Order": "new each time" if "count" in stimulus.description else "always the same",
    }


def _board_preview(board: Board) -> tuple[Sheet, dict[str, str]]:
    segments = reduce(or_, (board.layout.line(*pair) for pair in PAIRS))
    return [[Chart("The board", "Right (°)", "Up (°)", board_lines(board), square=True)]], {
        "Duration": f"{board.duration_s:g} s",
        "Width": f"{board.width_deg:g}°",
        "Possible designs": str(2 ** segments.bit_count() - 1),
    }


def _range(position_deg: Floats) -> tuple[float, float]:
    reach_deg = 1.1 * max(float(np.abs(position_deg).max()), 1.0)
    return -reach_deg, reach_deg
