"""Trains an event detector on a coder's labels, together with simulated recordings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from pursuitlab.analysis.events.detection import check_rate
from pursuitlab.analysis.events.examples import Example
from pursuitlab.analysis.events.labels import codes_of
from pursuitlab.analysis.events.learned import LearnedModel
from pursuitlab.analysis.events.shape import ShapeModel
from pursuitlab.analysis.events.shape_training import train_shape
from pursuitlab.analysis.events.training import train_learned
from pursuitlab.app.simulated_examples import simulated_examples
from pursuitlab.records.document import Document
from pursuitlab.records.screen import Screen
from pursuitlab.records.sources import read_recordings
from pursuitlab.records.table_header import find_table

SIMULATED_TRIALS = 16


def train(method: str, examples: Sequence[Example], seed: int = 0) -> LearnedModel | ShapeModel:
    """Return a model for the method ``learned`` or ``shape``."""
    every = [*examples, *simulated_examples(SIMULATED_TRIALS, seed)]
    with threadpool_limits(1):  # The matrices are too small to share out.
        return train_shape(every, seed) if method == "shape" else train_learned(every, seed)


def read_examples(path: Path, column: str, reading: Screen | None = None) -> list[Example]:
    """Return a table's trials with the labels in a column, or nothing if it has no such column."""
    name = column.lower()
    table = find_table(Document(path), lambda names: name in names)
    if table is None:
        return []
    recordings = read_recordings(path, reading)
    cells = table.read([], [name]).labels[name]
    codes = codes_of([cell.lower() or "other" for cell in cells.values])[cells.index]
    counts = [len(recording.time_s) for recording in recordings]
    for recording in recordings:
        check_rate(recording)
    return [
        Example(*pair)
        for pair in zip(recordings, np.split(codes, np.cumsum(counts)[:-1]), strict=True)
    ]
