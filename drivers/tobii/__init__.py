"""Tobii Pro trackers, through the ``tobii_research`` SDK."""
