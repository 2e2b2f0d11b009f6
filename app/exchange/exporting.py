"""Exports a study as a table of results, as recording tables or as BIDS."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from pursuitlab.app.analysing.updating import Update
from pursuitlab.app.exchange.bids import BidsExport
from pursuitlab.app.exchange.results_table import Disclosure, tabulate, trial_cells
from pursuitlab.app.readout import Summary
from pursuitlab.records.drafts import draft_files, draft_folder
from pursuitlab.records.entries import TrialEntry
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.formats.bids_names import subject_labels
from pursuitlab.records.formats.exported import write_exported
from pursuitlab.records.reading import OnStage, quietly
from pursuitlab.records.recording import Recording, Target
from pursuitlab.records.sources import study_folder
from pursuitlab.records.study import Study
from pursuitlab.records.study.database import StorageError
from pursuitlab.records.study.streams import DamagedSamplesError
from pursuitlab.records.tables.spreadsheets import Cell, Table, write_csv, write_parquet, write_xlsx
from pursuitlab.records.words import counted

TABLE_SUFFIXES = (".csv", ".xlsx", ".parquet")
#: A clock that has run for three years counts from a calendar date, and so gives the day away.
_CALENDAR_S = 1e8


@dataclass
class Exported:
    """What an export wrote, and what it had to leave out or empty."""

    path: Path
    trials: int = 0
    problems: list[str] = field(default_factory=list)
    #: Whether an analysis failed. A trial that has no samples is no fault of the export.
    is_faulty: bool = False

    def describe(self) -> str:
        """Say what was written."""
        return f"Exported {counted(self.trials, 'trial')} to {self.path}."


class Export:
    """One export from an open study. It stores the results it computes, if the study allows."""

    def __init__(
        self, study: Study, shown: Disclosure, progress: OnStage, *, in_workers: bool = False
    ) -> None:
        self._study, self._shown, self._progress = study, shown, progress
        self._in_workers = in_workers
        self._entries = study.trials()
        self._subjects = {subject.code: subject for subject in study.subjects()}
        self._update = Update(study)
        self._problems: list[str] = []
        if not self._entries:
            raise PursuitLabError(f"{study.path}: this study has no trials to export")

    def write(self, kind: str, out: Path, *, overwrite: bool = False) -> Exported:
        """Write one of ``FORMATS``. Only a table can be overwritten."""
        if kind not in FORMATS:
            raise PursuitLabError(f"there is no format {kind!r} (there are: {', '.join(FORMATS)})")
        count = FORMATS[kind](self, out, overwrite)
        self._study.log_copy("export", out, {entry.subject or "" for entry in self._entries})
        return Exported(out, count, self._problems, bool(self._update.failures))

    def tables(self) -> tuple[Table, Table]:
        """Return the table of results and its dictionary."""
        self._compute()
        notes = {visit.id: visit.notes for visit in self._study.visits()}
        rows: list[tuple[dict[str, Cell], Summary | None]] = []
        for entry in self._entries:
            subject = self._subjects[entry.subject or ""]
            cells = trial_cells(entry, subject, notes[entry.visit or 0], self._shown)
            if cause := self._update.failures.get(entry.id):
                # The cause may name folders, and so the user.
                rows.append((cells | {"problem": cause if self._shown.notes else "failed"}, None))
            else:
                rows.append((cells, self._update.summary(entry.id)))
        return tabulate(rows)

    def _table(self, out: Path, overwrite: bool) -> int:
        with draft_files(table_files(out), overwrite=overwrite) as drafts:
            results, dictionary = self.tables()
            self._progress("Writing", 0.0)
            if (suffix := out.suffix.lower()) == ".xlsx":
                write_xlsx(drafts[0], {"results": results, "dictionary": dictionary})
            else:
                (write_csv if suffix == ".csv" else write_parquet)(drafts[0], results)
                write_csv(drafts[1], dictionary)
            self._progress("Writing", 1.0)
        return len(results.rows)

    def _samples(self, out: Path, _overwrite: bool) -> int:
        labels, count = subject_labels(self._subjects), 0
        with draft_folder(out) as folder:
            for entry, recording, _ in self._recordings():
                name = f"sub-{labels[entry.subject or '']}_visit-{entry.visit:02}"
                mark = f"_{entry.origin}" * (entry.origin != "measured")
                write_exported(folder / f"{name}_trial-{entry.id:03}{mark}.csv", recording)
                count += 1
        return count

    def _bids(self, out: Path, _overwrite: bool) -> int:
        with draft_folder(out) as folder:
            tables = self.tables()
            bids = BidsExport(folder, self._subjects, self._shown)
            for entry, recording, shift_s in self._recordings():
                conditions = self._study.conditions(entry.id)
                bids.add(entry, recording, conditions, self._update.result(entry.id), shift_s)
            bids.finish(*tables)
        return len(bids.trials)

    def _compute(self) -> None:
        trials, failures = [entry.id for entry in self._entries], self._update.failures
        self._update.run(trials, self._progress, in_workers=self._in_workers)
        self._problems += [f"trial {trial} has no result: {why}" for trial, why in failures.items()]

    def _recordings(self) -> Iterator[tuple[TrialEntry, Recording, float]]:
        """Yield each trial as it may be shown, with what was taken off its times."""
        usable = 0
        for count, entry in enumerate(self._entries):
            self._progress("Writing", count / len(self._entries))
            try:
                recording = self._study.recording(entry.id)
            except DamagedSamplesError as error:
                self._problems.append(f"trial {entry.id} is left out: {error}")
                continue
            if len(recording.time_s) < 2:
                self._problems.append(f"trial {entry.id} is left out: it has under two samples")
                continue
            usable += 1
            tells_date = not self._shown.dates and recording.time_s[0] > _CALENDAR_S
            shift_s = float(np.floor(recording.time_s[0])) if tells_date else 0.0
            if not self._shown.notes:
                excluded = recording.excluded and "excluded before the export"
                recording = replace(recording, messages=(), excluded=excluded)
            yield entry, _earlier(recording, shift_s) if shift_s else recording, shift_s
        if not usable:
            raise PursuitLabError(f"{self._study.path}: no trial has samples to export")
        self._progress("Writing", 1.0)


FORMATS: dict[str, Callable[[Export, Path, bool], int]] = {
    "table": Export._table,
    "samples": Export._samples,
    "bids": Export._bids,
}


def export_study(
    study: Study | Path | str,
    kind: str,
    out: Path | str,
    *,
    notes: bool = False,
    dates: bool = False,
    overwrite: bool = False,
    progress: OnStage = quietly,
) -> Exported:
    """Export a study as ``table``, ``samples`` or ``bids``, computing the results that it lacks.

    Many missing results are computed in spawned workers, so a script must call this under
    ``if __name__ == "__main__":``.
    """
    with opened_for_export(study) as opened:
        export = Export(opened, Disclosure(notes, dates), progress)
        return export.write(kind, Path(out), overwrite=overwrite)


def table_files(out: Path) -> list[Path]:
    """Return the files that a table's export writes: the table, and its dictionary if apart."""
    if out.suffix.lower() not in TABLE_SUFFIXES:
        raise PursuitLabError(f"{out}: a table's name must end in {', '.join(TABLE_SUFFIXES)}")
    name = out.stem if out.suffix.lower() == ".csv" else out.name
    dictionary = out.with_name(f"{name}.dictionary.csv")
    return [out] if out.suffix.lower() == ".xlsx" else [out, dictionary]


@contextmanager
def opened_for_export(study: Study | Path | str) -> Iterator[Study]:
    """Give a study, writable if there are results to store and nobody else is writing it."""
    if isinstance(study, Study):
        yield study
        return
    folder = study_folder(Path(study)) or Path(study)
    with Study(folder) as reader:
        is_current = all(reader.has_current_result(entry.id) for entry in reader.trials())
    try:
        opened = Study(folder, writable=not is_current)
    except StorageError:
        opened = Study(folder)
    with opened:
        yield opened


def _earlier(recording: Recording, shift_s: float) -> Recording:
    target = recording.target
    return replace(
        recording,
        time_s=recording.time_s - shift_s,
        target=target and Target(target.time_s - shift_s, target.position_deg),
        messages=[(time_s - shift_s, text) for time_s, text in recording.messages],
        corrections=tuple(
            replace(c, start_s=c.start_s - shift_s, end_s=c.end_s - shift_s)
            for c in recording.corrections
        ),
    )
