"""Brings recordings into a study, and recordings and results out of it."""
