"""The files that hold detected events: a label for each sample, and a table of the events."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pursuitlab.analysis.events import Events
from pursuitlab.records.drafts import draft_files
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.tables.spreadsheets import inert

LABELS_SUFFIX, TABLE_SUFFIX = ".csv", ".events.tsv"
#: A file that starts otherwise is not ours to replace. It may be the recording itself.
_STARTS = {LABELS_SUFFIX: b"time_s,label\n", TABLE_SUFFIX: b"label\tonset_s\t"}


def bare_name(path: Path) -> str:
    """Return a file's name without its extensions, or a folder's whole name."""
    if path.is_dir():
        return path.resolve().name
    return (path.with_suffix("") if path.suffix.lower() == ".gz" else path).stem


class Names:
    """Hands out each name once, even where the file system ignores letter case."""

    def __init__(self, expected: Iterable[str]) -> None:
        self._expected = {name.casefold() for name in expected}
        self._given: set[str] = set()

    def claim(self, wanted: str) -> str:
        """Return the name or, if it is taken, one with a number that no other source needs."""
        name, number = wanted, 1
        while name.casefold() in self._given or (number > 1 and name.casefold() in self._expected):
            number += 1
            name = f"{wanted}-{number}"
        self._given.add(name.casefold())
        return name


def write_events(folder: Path, name: str, trials: Sequence[Events]) -> Path:
    """Write both files for the trials of one source, and return the path of the labels."""
    paths = {suffix: folder / f"{name}{suffix}" for suffix in _STARTS}
    for suffix, path in paths.items():
        _refuse_foreign(path, _STARTS[suffix])
    table = pd.concat([_table(events) for events in trials])
    text = table.to_csv(sep="\t", index=False, lineterminator="\n")
    with draft_files(list(paths.values()), overwrite=True) as (labels_draft, table_draft):
        labels_draft.write_bytes(_STARTS[LABELS_SUFFIX] + _label_rows(trials).encode())
        table_draft.write_bytes(text.encode())
    return paths[LABELS_SUFFIX]


def _refuse_foreign(path: Path, start: bytes) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(start)) != start:
                raise PursuitLabError(
                    f"{path}: this file holds something else and is left as it is. "
                    "Choose another folder with --out."
                )


def _label_rows(trials: Sequence[Events]) -> str:
    time_s = np.concatenate([events.recording.time_s for events in trials])
    labels = np.concatenate([events.labels for events in trials])
    lines = [events.recording.lines for events in trials if events.recording.lines is not None]
    if sum(map(len, lines)) == len(time_s) > 0:
        order = np.argsort(np.concatenate(lines), kind="stable")
        time_s, labels = time_s[order], labels[order]
    return "".join(map("{!r},{}\n".format, time_s.tolist(), labels.tolist()))


def _table(events: Events) -> pd.DataFrame:
    table, trial = events.table(), inert(events.recording.trial or "")
    digits = {name: 6 if name in ("onset_s", "duration_s") else 3 for name in table}
    return table.round(digits).assign(trial=trial, origin=events.recording.origin)
