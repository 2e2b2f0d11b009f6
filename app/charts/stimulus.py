"""A stimulus before it is used: its path, spectrum, histogram and speeds."""

import numpy as np

from pursuitlab.app.charts.chart import Chart, Line, Sheet
from pursuitlab.protocols.preview import Preview
from pursuitlab.records.arrays import Floats

_SHOWN_HZ = 3.0


def stimulus_sheet(preview: Preview, cutoff_hz: float | None) -> Sheet:
    """Return the four charts."""
    shown = preview.frequency_hz <= max(_SHOWN_HZ, 1.5 * (cutoff_hz or 0))
    spectrum = _per_axis(preview.frequency_hz[shown], preview.power[shown])
    steps_deg = np.repeat(preview.histogram_edges_deg, 2)[1:-1]
    histogram = _per_axis(steps_deg, 100 * np.repeat(preview.histogram, 2, axis=0))
    most = max(float(line.y.max()) for line in histogram)
    path = [Line("", "target", *np.nan_to_num(preview.position_deg).T)]
    speed = [Line("", "target", preview.time_s, preview.speed_deg_s)]
    return [
        [
            Chart("Path", "Horizontal (°)", "Vertical (°)", path, square=True),
            Chart("Spectrum", "Frequency (Hz)", "Power (deg²/Hz)", spectrum),
        ],
        [
            Chart("Histogram", "Position (°)", "Time (%)", histogram, y_range=(0, 1.15 * most)),
            Chart("Speed", "Time (s)", "Speed (°/s)", speed),
        ],
    ]


def stimulus_figures(preview: Preview) -> dict[str, str]:
    """Return the figures by which a stimulus is judged, in words."""
    above = preview.power_above_cutoff
    horizontal, vertical = (f"{low:.1f}° to {high:.1f}°" for low, high in preview.range_deg)
    return {
        "Horizontal range": horizontal,
        "Vertical range": vertical,
        "Mean speed": f"{preview.mean_speed_deg_s:.0f}°/s",
        "Peak speed": f"{preview.peak_speed_deg_s:.0f}°/s",
        "Power above cut-off": "no cut-off" if above is None else f"{above:.2%}",
        "Distance from uniform": f"{preview.kolmogorov_distance:.2f}",
    }


def _per_axis(x: Floats, columns: Floats) -> list[Line]:
    return [
        Line("Horizontal", "target", x, columns[:, 0]),
        Line("Vertical", "guide", x, columns[:, 1], "dashed"),
    ]
