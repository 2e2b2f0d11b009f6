"""A calibration's errors as lines from each point to where the gaze fell."""

import numpy as np

from pursuitlab.app.charts.chart import Chart, Line, Sheet
from pursuitlab.app.live.attempt import Attempt

EYE_LABELS = {"gaze": "Gaze", "left": "Left eye", "right": "Right eye"}


def error_vectors(attempt: Attempt | None, field_deg: float, empty: str) -> Sheet:
    """Return the field with the calibration points and the validation's errors."""
    lines = _lines(attempt) if attempt else []
    span = (-field_deg / 2, field_deg / 2)
    labels = "Errors at the validation points", "Horizontal (°)", "Vertical (°)"
    return [[Chart(*labels, lines, x_range=span, y_range=span, square=True, empty=empty)]]


def _lines(attempt: Attempt) -> list[Line]:
    dots = {
        ("Calibration point", "guide"): [
            p for p in attempt.points_deg if p not in attempt.missed_deg
        ],
        ("Missed", "warning"): list(attempt.missed_deg),
    }
    vectors = []
    for eye, quality in attempt.eyes.items():
        dots["Validation point", "target"] = [point.point_deg for point in quality.points]
        dots[EYE_LABELS[eye], eye] = [point.gaze_deg for point in quality.points]
        path = [(p.point_deg, p.gaze_deg, (np.nan, np.nan)) for p in quality.points]
        x_deg, y_deg = np.reshape(path, (-1, 2)).T
        vectors.append(Line("", eye, x_deg, y_deg))
    return vectors + [
        Line(label, meaning, np.array(points)[:, 0], np.array(points)[:, 1], "dots")
        for (label, meaning), points in dots.items()
        if points
    ]
