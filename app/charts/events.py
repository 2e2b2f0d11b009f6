"""A recording's labels as a band under its traces, and the main sequence of its saccades."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pursuitlab.analysis.events import LABELS, SACCADE_CLASSES, Events
from pursuitlab.analysis.tasks.table import shows_peaks
from pursuitlab.app.charts.chart import Band, Chart, Line, Sheet
from pursuitlab.app.charts.traces import TIME_LABEL, View, trace

if TYPE_CHECKING:
    import pandas as pd

EVENT_NAMES = {label: label.capitalize() for label in LABELS} | {"pso": "Post-saccadic"}


def labelled_traces(events: Events) -> Sheet:
    """Return each axis's gaze, with the band of labels below."""
    recording = events.recording
    # The labels are the recording's own, so the gaze is not moved by the equipment's latency.
    view = View(replace(recording, latency_s=None))
    corrected_s = np.reshape([(c.start_s, c.end_s) for c in recording.corrections], (-1, 2))
    corrected = [Band("Corrected", "warning", corrected_s)]
    bands = [Band(name, label, events.spans(label)) for label, name in EVENT_NAMES.items()]
    return [
        *([replace(trace(view, axis), bands=corrected)] for axis in view.axes),
        [Chart("Labels", TIME_LABEL, "", bands=bands, is_strip=True)],
    ]


def main_sequence(table: "pd.DataFrame", rate_hz: float) -> Sheet:
    """Return each saccade's peak velocity against its amplitude, where the rate supports that."""
    saccades = table[table["label"] == "saccade"].dropna(
        subset=["amplitude_deg", "peak_velocity_deg_s"]
    )
    lines = [
        Line(
            kind.capitalize() or "Saccade",
            kind or "gaze",
            rows["amplitude_deg"].to_numpy(),
            rows["peak_velocity_deg_s"].to_numpy(),
            "dots",
        )
        for kind in ["", *SACCADE_CLASSES]
        if len(rows := saccades[saccades["saccade_class"] == kind])
    ]
    too_slow = f"At {rate_hz:.0f} Hz a healthy saccade looks slow; peak velocity needs 200 Hz"
    empty = "No saccade was seen whole" if shows_peaks(rate_hz) else too_slow
    return [[Chart("Main sequence", "Amplitude (°)", "Peak velocity (°/s)", lines, empty=empty)]]
