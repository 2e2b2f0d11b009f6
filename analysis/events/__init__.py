"""Fixations, saccades, pursuit and blinks, by three detectors behind one interface."""

from pursuitlab.analysis.events.detection import detect
from pursuitlab.analysis.events.labels import LABELS
from pursuitlab.analysis.events.pupil import pupil_change_mm
from pursuitlab.analysis.events.result import Events
from pursuitlab.analysis.events.settings import METHOD_LABELS, EventSettings
from pursuitlab.analysis.events.shape import following_confidence
from pursuitlab.analysis.events.with_target import SACCADE_CLASSES

__all__ = [
    "LABELS",
    "METHOD_LABELS",
    "SACCADE_CLASSES",
    "EventSettings",
    "Events",
    "detect",
    "following_confidence",
    "pupil_change_mm",
]
