"""Runs the analysis of trials, in this process or in workers."""
