"""A study as a BIDS data set, with the results as its derivatives."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.app.exchange.results_table import Disclosure, findings
from pursuitlab.records.entries import Subject, TrialEntry
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.formats.bids_names import DESCRIPTION, subject_labels
from pursuitlab.records.formats.bids_output import BidsTrial
from pursuitlab.records.formats.remarks import write_json
from pursuitlab.records.recording import Recording
from pursuitlab.records.result import Result
from pursuitlab.records.tables.output import text_blocks, write_blocks
from pursuitlab.records.tables.spreadsheets import Cell, Table, write_tsv
from pursuitlab.records.version import VERSION

BIDS_VERSION = "1.11.1"
_EVENTS = f"Model-labelled by PursuitLab {VERSION}'s learned detector, in the mean of the eyes."
#: The keys of a task's rows that hold a reading of the recording's clock, and not a duration.
_INSTANTS = ("time_s", "end_s")
_PARTICIPANTS = {
    "code": "The subject's code in the study.",
    "birth_year": "The year of birth.",
    "group": "The subject's group.",
}
_README = """\
Eye movements, exported by PursuitLab {version}.

Each run is one trial, numbered as in the study, and each session is one visit. Gaze (_physio) and
target (_stim) share a clock, and are in degrees from the screen's centre, x right and y up.
A run with an acq entity (simulated, replayed or pointer) is not a person's own gaze.
Each run's _events.json says under "PursuitLab" whether it was interrupted or excluded.

derivatives/pursuitlab holds the measures and fitted models: results.tsv has a row for each run.
"""


class BidsExport:
    """Takes trials one at a time, and then the files that list them."""

    def __init__(self, folder: Path, subjects: Mapping[str, Subject], shown: Disclosure) -> None:
        self._folder, self._derived = folder, folder / "derivatives" / "pursuitlab"
        self._subjects, self._shown = subjects, shown
        self._labels = subject_labels(subjects)
        self.trials: list[TrialEntry] = []

    def add(
        self,
        entry: TrialEntry,
        recording: Recording,
        conditions: Mapping[str, Any],
        result: Result | None,
        shift_s: float,
    ) -> None:
        """Write a trial, whose times lie ``shift_s`` before those of its result."""
        subject, session = self._participant(entry), _session(entry)
        task = recording.task or ("viewing" if recording.target is None else "pursuit")
        mark = f"_acq-{entry.origin}" * (entry.origin != "measured")
        place = Path(subject, session, "beh")
        stem = f"{subject}_{session}_task-{task.replace('_', '')}{mark}_run-{entry.id:03}"
        BidsTrial(self._folder / place, stem, recording, conditions).write(
            _events(recording), _EVENTS
        )
        if result:
            (self._derived / place).mkdir(parents=True, exist_ok=True)
            start_s = shift_s + float(recording.time_s[0])
            _write_fits(self._derived / place / f"{stem}_desc-fits", result, shift_s, start_s)
        self.trials.append(entry)

    def finish(self, results: Table, dictionary: Table) -> None:
        """Write what describes the whole."""
        self._derived.mkdir(parents=True, exist_ok=True)
        for folder, kind in ((self._folder, "raw"), (self._derived, "derivative")):
            description = {"Name": "PursuitLab study", "BIDSVersion": BIDS_VERSION}
            maker = [{"Name": "PursuitLab", "Version": VERSION}]
            write_json(
                folder / DESCRIPTION, {**description, "DatasetType": kind, "GeneratedBy": maker}
            )
        (self._folder / "README").write_bytes(_README.format(version=VERSION).encode())
        self._write_participants()
        if self._shown.dates:
            self._write_sessions()
        self._write_results(results, dictionary)

    def _participant(self, entry: TrialEntry) -> str:
        return f"sub-{self._labels[entry.subject or '']}"

    def _write_participants(self) -> None:
        subjects = {self._participant(e): self._subjects[e.subject or ""] for e in self.trials}
        rows = [{"participant_id": name, **s.model_dump()} for name, s in sorted(subjects.items())]
        table = Table(["participant_id", *Subject.model_fields], rows)
        write_tsv(self._folder / "participants.tsv", table)
        described = {name: {"Description": text} for name, text in _PARTICIPANTS.items()}
        write_json(self._folder / "participants.json", described)

    def _write_sessions(self) -> None:
        sessions: dict[str, dict[str, Cell]] = {}
        for entry in self.trials:
            when = None if entry.is_from_file else entry.started_at
            sessions.setdefault(self._participant(entry), {}).setdefault(_session(entry), when)
        for subject, times in sessions.items():
            rows = [{"session_id": name, "acq_time": when} for name, when in times.items()]
            table = Table(["session_id", "acq_time"], rows)
            write_tsv(self._folder / subject / f"{subject}_sessions.tsv", table)

    def _write_results(self, results: Table, dictionary: Table) -> None:
        rows = [
            {"participant_id": f"sub-{self._labels[str(row['subject'])]}", **row}
            for row in results.rows
        ]
        write_tsv(self._derived / "results.tsv", Table(["participant_id", *results.columns], rows))
        described = {
            str(row["column"]): {"Description": row["description"]}
            | ({"Units": row["unit"]} if row["unit"] else {})
            for row in dictionary.rows
        }
        write_json(self._derived / "results.json", described)
        (self._derived / ".bidsignore").write_bytes(b"results.*\n")


def _session(entry: TrialEntry) -> str:
    return f"ses-{entry.visit:02}"


def _events(recording: Recording) -> list[tuple[float, float, str]]:
    from pursuitlab.analysis.events import LABELS, detect  # Only this format needs a detector.

    try:
        events = detect(recording)
    except PursuitLabError:  # No detector was made for its rate.
        return []
    return [(start, end, label) for label in LABELS for start, end in events.spans(label).tolist()]


def _earlier(part: Any, shift_s: float) -> Any:
    """Return part of a task's summary with each instant in it ``shift_s`` earlier."""
    if isinstance(part, list):
        return [_earlier(each, shift_s) for each in part]
    if not isinstance(part, dict):
        return part
    return {
        key: value - shift_s if key in _INSTANTS and value else _earlier(value, shift_s)
        for key, value in part.items()
    }


def _write_fits(start: Path, result: Result, shift_s: float, start_s: float) -> None:
    """Write a trial's numbers, and what each model makes of the target."""
    task = _earlier(result.summary["task"], shift_s)
    write_json(Path(f"{start}_beh.json"), findings(result.summary) | {"task": task})
    outputs = {
        name.replace("/output", "").replace("/", "_"): values
        for name, values in result.curves.items()
        if "/output_" in name
    }
    if not outputs:
        return
    time_s = result.curves["time_s"]
    columns = {"timestamp": time_s - shift_s, **outputs}
    write_blocks(Path(f"{start}_physio.tsv.gz"), text_blocks([*columns.values()], "\t", b"n/a"))
    described = {
        name: {
            "Description": "The free run of this model on this axis.",
            "Units": "deg/s" if name.endswith("_deg_s") else "deg",
        }
        for name in outputs
    }
    timing = {"SamplingFrequency": GRID_HZ, "StartTime": float(np.min(time_s)) - start_s}
    keys = {**timing, "Columns": list(columns), "timestamp": {"Units": "s"}, **described}
    write_json(Path(f"{start}_physio.json"), keys)
