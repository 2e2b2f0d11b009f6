"""Trains an event detector on a coder's labels, together with simulated recordings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from pursuitlab.analysis.events.detection import check_rate
from pursuitlab.analysis.events.examples import Example
from pursuitlab.analysis.events.labels import LABELS, OTHER, codes_of
from pursuitlab.analysis.events.learned import LearnedModel
from pursuitlab.analysis.events.shape import ShapeModel
from pursuitlab.analysis.events.shape_training import train_shape
from pursuitlab.analysis.events.training import train_learned
from pursuitlab.app.simulated_examples import simulated_examples
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import Reading
from pursuitlab.records.sources import read_recordings
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.header import column_name, find_table

SIMULATED_TRIALS = 35


def train(method: str, examples: Sequence[Example], seed: int = 0) -> LearnedModel | ShapeModel:
    """Return a model for the method ``learned`` or ``shape``."""
    if not any((example.codes != OTHER).any() for example in examples):
        raise PursuitLabError("No sample is labelled as anything but other.")
    simulated = simulated_examples(SIMULATED_TRIALS, seed)
    with threadpool_limits(1):  # The matrices are too small to share out.
        if method == "shape":
            return train_shape([*examples, *simulated], seed)
        return train_learned(examples, simulated, seed)


def read_examples(path: Path, column: str, reading: Reading | None = None) -> list[Example]:
    """Return a table's trials with the labels in a column, or nothing if it has no such column.

    A sample with an empty cell is not learned from.
    """
    name = column_name(column)
    table = find_table(Document(path), lambda names: name in names)
    if table is None:
        return []
    columns = table.read([], [name])
    cells, codes = columns.labels[name], np.full(columns.lines.max(initial=0) + 1, OTHER, np.int8)
    if (unknown := ~cells.among("", *LABELS)).any():
        cell, line = cells.values[cells.index[unknown][0]], columns.lines[unknown][0]
        raise table.document.error(line, f"{cell!r} is not one of {', '.join(LABELS)}")
    codes[columns.lines] = codes_of([cell.lower() or "other" for cell in cells.values])[cells.index]
    examples = []
    for recording in read_recordings(path, reading):
        if recording.lines is None:
            raise table.document.refusal("labels are read from recording tables only")
        check_rate(recording)
        examples.append(Example(recording, codes[recording.lines]))
    return examples
