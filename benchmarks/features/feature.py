"""What every feature has."""

from dataclasses import dataclass
from pathlib import Path

TRIAL_S = 26


@dataclass
class Feature:
    """``prepare`` writes the input into a folder, in a copy of which each way in is timed.

    ``api`` and ``command`` are timed whole. ``window`` and ``baseline_s`` return their own times.
    """

    scale: int
    peers: Path | None
    command = window = None
    needs_peers = False

    def prepare(self, folder):
        pass
