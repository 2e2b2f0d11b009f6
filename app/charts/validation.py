"""A calibration's errors as lines from each point to where the gaze fell."""

import numpy as np

from pursuitlab.app.charts.chart import Chart, Line, Sheet, dots
from pursuitlab.app.live.attempt import Attempt

EYE_LABELS = {"gaze": "Gaze", "left": "Left eye", "right": "Right eye"}


def error_vectors(attempt: Attempt | None, field_deg: float, empty: str) -> Sheet:
    """Return the field with the calibration points and the validation's errors."""
    lines = _lines(attempt) if attempt else []
    span = (-field_deg / 2, field_deg / 2)
    labels = "Errors at the validation points", "Horizontal (°)", "Vertical (°)"
    return [[Chart(*labels, lines, x_range=span, y_range=span, square=True, empty=empty)]]


def _lines(attempt: Attempt) -> list[Line]:
    kept_deg = [point for point in attempt.points_deg if point not in attempt.missed_deg]
    lines = dots("Calibration point", "guide", kept_deg)
    lines += dots("Missed", "warning", attempt.missed_deg, "spots")
    for eye, quality in attempt.eyes.items():
        path = [(p.point_deg, p.gaze_deg, (np.nan, np.nan)) for p in quality.points]
        x_deg, y_deg = np.reshape(path, (-1, 2)).T
        lines.append(Line("", eye, x_deg, y_deg))
        lines += dots("Validation point", "target", [p.point_deg for p in quality.points])
        lines += dots(EYE_LABELS[eye], eye, [p.gaze_deg for p in quality.points])
    return lines
