"""Turns each device into gaze samples on our clock."""
