"""Cohort statistics as the window, the command line and scripts call them."""
