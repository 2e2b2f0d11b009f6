"""The one way in to every detector."""

import numpy as np

from pursuitlab.analysis.events.ivt import ivt_codes
from pursuitlab.analysis.events.labels import LABELS, OTHER
from pursuitlab.analysis.events.learned import LearnedModel, learned_codes
from pursuitlab.analysis.events.model_file import load_model
from pursuitlab.analysis.events.result import Events
from pursuitlab.analysis.events.settings import EventSettings
from pursuitlab.analysis.events.shape import ShapeModel, shape_codes
from pursuitlab.analysis.events.with_target import seen_target
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Recording

#: Trackers sold as 25 to 2000 Hz, with room for inexact clocks and dropped frames.
RATES_HZ = (20.0, 2500.0)


def detect(recording: Recording, settings: EventSettings | None = None) -> Events:
    """Label every sample, by the learned detector unless another is chosen, and as corrected."""
    events = _detected(recording, settings or EventSettings())
    for correction in recording.corrections:
        label = LABELS[OTHER] if correction.label == "excluded" else correction.label
        events = events.relabelled(correction.start_s, correction.end_s, label)
    return events


def _detected(recording: Recording, settings: EventSettings) -> Events:
    if len(recording.time_s) < 2 or not recording.eyes_deg:
        return Events(recording, np.full(len(recording.time_s), OTHER, dtype=np.int8))
    check_rate(recording)
    if settings.method == "ivt":
        return Events(recording, ivt_codes(recording, settings.ivt))
    if settings.method == "shape":
        shape = load_model(settings.model_file, "shape", ShapeModel.from_arrays)
        return Events(recording, *shape_codes(recording, shape))
    model = load_model(settings.model_file, "learned", LearnedModel.from_arrays)
    target = seen_target(recording) if settings.use_target else None
    return Events(recording, learned_codes(recording, model, target))


def check_rate(recording: Recording) -> None:
    """Refuse a recording whose rate no detector was made for."""
    if not RATES_HZ[0] <= recording.rate_hz <= RATES_HZ[1]:
        raise PursuitLabError(
            f"{recording.name}: the samples come at {recording.rate_hz:.4g} Hz, and events can be "
            "told apart at 25 to 2000 Hz. Check the unit of time."
        )
