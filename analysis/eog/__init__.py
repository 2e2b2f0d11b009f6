"""Finds the scale of an EOG signal from a calibration, and judges it."""
