"""The parts of ``break_it.py``: what is broken, the kills, and the other faults."""
