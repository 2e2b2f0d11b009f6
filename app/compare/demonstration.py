"""A study of simulated controls and patients, in which every comparison can be seen."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from pursuitlab.analysis.norms.building import build_norm
from pursuitlab.analysis.norms.norm_file import save_norm
from pursuitlab.analysis.norms.settings import NormSettings
from pursuitlab.app.compare.norms import log_members
from pursuitlab.app.compare.observing import StudyObserver
from pursuitlab.app.compare.people import Person, preset_target, simulated_people
from pursuitlab.app.compare.selection import Selection
from pursuitlab.records.drafts import draft_folder
from pursuitlab.records.entries import Subject, TrialEntry
from pursuitlab.records.fingerprints import fingerprint
from pursuitlab.records.reading import OnStage, quietly
from pursuitlab.records.study import Study
from pursuitlab.records.study.imports import Arrival
from pursuitlab.records.visit import VisitNotes

CONTROLS, PATIENTS = "control", "patient"
NORM_NAME = "simulated controls.norm"
TRIALS_PER_VISIT = 2
#: The simulated tracker's own rate, so that a trial recorded with it can be compared as it is.
_RATE_HZ = 300.0
#: The share of a patient's impairment that is left on medication.
_LEFT_ON_MEDICATION = 0.45
_DAYS_BETWEEN_VISITS = 30


@dataclass(frozen=True)
class _Visit:
    subject: Subject
    person: Person
    day: int
    notes: VisitNotes


def create_demonstration(
    folder: Path | str,
    controls: int = 30,
    patients: int = 10,
    seed: int = 0,
    progress: OnStage = quietly,
) -> None:
    """Make the study in a new folder, whole or not at all, with a norm of its controls chosen."""
    with draft_folder(Path(folder)) as draft, Study(draft, writable=True) as study:
        visits = list(_visits(controls, patients, seed))
        with study.intake(Path(folder), {}) as intake:
            intake.take(_arrivals(visits, progress))
        settings, entries = NormSettings().analysis, Selection(group=CONTROLS).entries(study)
        built = build_norm(StudyObserver(study).observe(entries, settings, progress))
        save_norm(built.norm, draft / NORM_NAME)
        log_members(study, Path(folder) / NORM_NAME, built.used)
        study.choose_norm(draft / NORM_NAME)


def _visits(controls: int, patients: int, seed: int) -> Iterator[_Visit]:
    """Every third control comes back. Patients come off, on and again off their medication."""
    random, year = np.random.default_rng(seed), datetime.now().year
    well = VisitNotes(medication="none")
    for number, person in enumerate(simulated_people(controls, 2 * seed), 1):
        subject = Subject(code=f"C{number:02}", birth_year=year - person.age, group=CONTROLS)
        yield from (_Visit(subject, person, day, well) for day in range(1 + (number % 3 == 0)))
    people = simulated_people(patients, 2 * seed + 1, ages=(52, 76))
    for number, person in enumerate(people, 1):
        subject = Subject(code=f"P{number:02}", birth_year=year - person.age, group=PATIENTS)
        worst = 1.5 - 1.1 * (number - 1) / patients
        for day, state in enumerate(("off", "on", "off")):
            impairment = worst * (_LEFT_ON_MEDICATION if state == "on" else 1)
            score = max(0, round(random.normal(6 + 28 * impairment, 5)))
            notes = VisitNotes.model_validate({"medication": state, "updrs_iii": score})
            yield _Visit(subject, replace(person, impairment=impairment), day, notes)


def _arrivals(visits: list[_Visit], progress: OnStage) -> Iterator[Arrival]:
    (stimulus, target), now = preset_target(), datetime.now().astimezone()
    for count, visit in enumerate(visits):
        progress(f"Simulating {len(visits)} visits", count / len(visits))
        when = now - timedelta(days=_DAYS_BETWEEN_VISITS * (3 - visit.day))
        for trial in range(TRIALS_PER_VISIT):
            recording = visit.person.record(target, visit.day, trial, _RATE_HZ)
            entry = TrialEntry(
                trial + 1,
                stimulus.label,
                "simulated",
                started_at=when.isoformat(timespec="seconds"),
                exposure=visit.day * TRIALS_PER_VISIT + trial + 1,
                stimulus_identity=stimulus.identity,
            )
            conditions = {"stimulus": stimulus.description, "tracker": "simulated"}
            marks = fingerprint(recording)
            yield Arrival(
                recording, entry, marks, visit.subject, visit.day, False, conditions, visit.notes
            )
