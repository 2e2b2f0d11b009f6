"""Gathers what a report says of one visit from the study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pursuitlab.app.analysing.updating import Update
from pursuitlab.app.charts.traces import View
from pursuitlab.app.readout import ORIGIN_MARKS, Summary
from pursuitlab.records.entries import Subject, TrialEntry
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import OnStage, quietly
from pursuitlab.records.recording import Origin
from pursuitlab.records.result import Result
from pursuitlab.records.study import Study
from pursuitlab.records.visit import StoredCalibration, Visit


@dataclass(frozen=True, eq=False)
class Trial:
    """A trial that counts in the report."""

    entry: TrialEntry
    result: Result
    conditions: Mapping[str, Any]
    calibration: StoredCalibration | None

    @property
    def summary(self) -> Summary:
        """The numbers of its result."""
        return self.result.summary


@dataclass(frozen=True, eq=False)
class Examination:
    """One visit. All its ``trials`` have one ``origin``; each other one is ``left_out``."""

    study: Study
    subject: Subject
    visit: Visit
    origin: Origin
    trials: Sequence[Trial]
    left_out: Sequence[tuple[TrialEntry, str]]

    @property
    def mark(self) -> str | None:
        """The word that must stand on everything made from gaze that is not the person's own."""
        return ORIGIN_MARKS.get(self.origin)

    @cached_property
    def entries(self) -> list[TrialEntry]:
        """Every trial of the visit, whether it counts or not."""
        return [*(trial.entry for trial in self.trials), *(entry for entry, _ in self.left_out)]

    @property
    def is_dated(self) -> bool:
        """Whether the visit's date is that of the recording: a file's is that of its import."""
        return not all(entry.is_from_file for entry in self.entries)

    def view(self, trial: Trial, models: Sequence[str] | None = ()) -> View:
        """Return a trial as charts take it."""
        return View(self.study.recording(trial.entry.id), trial.result, models)


def examine(
    study: Study,
    code: str,
    visit: int | None = None,
    progress: OnStage = quietly,
    *,
    in_workers: bool = False,
) -> Examination:
    """Gather a subject's visit, by default the latest, computing the results that it lacks."""
    subject = study.subject(code)
    chosen = _chosen_visit(study, subject.code, visit)
    entries = [entry for entry in study.trials() if entry.visit == chosen.id]
    # A simulated trial must never pass for the person's own, nor be averaged with one.
    origin = "measured" if any(e.origin == "measured" for e in entries) else entries[-1].origin
    reasons = {entry.id: _why_left_out(entry, origin) for entry in entries}
    update = Update(study)
    update.run([t for t, reason in reasons.items() if not reason], progress, in_workers=in_workers)
    trials, left_out = [], []
    for entry in entries:
        if not reasons[entry.id] and (result := update.result(entry.id)):
            facts = study.conditions(entry.id), study.calibration(entry.id)
            trials.append(Trial(entry, result, *facts))
        else:
            left_out.append(
                (entry, reasons[entry.id] or f"not analysed: {update.failures[entry.id]}")
            )
    return Examination(study, subject, chosen, origin, trials, left_out)


def _chosen_visit(study: Study, code: str, number: int | None) -> Visit:
    visits = [visit for visit in study.visits(code) if visit.trials]
    if not visits:
        raise PursuitLabError(f"{study.path}: {code} has no trials to report")
    for visit in reversed(visits):
        if number in (None, visit.id):
            return visit
    theirs = ", ".join(str(visit.id) for visit in visits)
    raise PursuitLabError(f"{study.path}: {code} has no visit {number} (there are: {theirs})")


def _why_left_out(entry: TrialEntry, origin: Origin) -> str | None:
    if entry.excluded is not None:
        return f"excluded: {entry.excluded}"
    if entry.status != "complete":
        return f"interrupted: {entry.interruption}"
    return None if entry.origin == origin else f"{entry.origin}: the other trials are {origin}"
