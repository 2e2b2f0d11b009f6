"""Turns the trials of studies and files into observations, all measured in the same way."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from pursuitlab.analysis.norms.observation import Observation
from pursuitlab.analysis.norms.paths import path_of
from pursuitlab.analysis.quality import LOSS_LIMITS
from pursuitlab.analysis.settings import AnalysisSettings
from pursuitlab.analysis.tasks.table import TaskSummary, title
from pursuitlab.analysis.track import Track
from pursuitlab.app.compare.selection import Selection, age_at, group_key
from pursuitlab.app.exchange.results_table import tabulate
from pursuitlab.app.failures import problem_with
from pursuitlab.app.readout import AXIS_NAMES, Summary
from pursuitlab.records.entries import Subject, TrialEntry
from pursuitlab.records.reading import OnStage, Reading, quietly
from pursuitlab.records.recording import Recording
from pursuitlab.records.screen import Screen
from pursuitlab.records.sources import paths_of, read_recordings, study_folder
from pursuitlab.records.study import Study
from pursuitlab.records.visit import Visit

#: Lost gaze is merely not judged, until so little is left that it describes nobody.
_MOST_LOSS = 2 / 3
_SHUFFLED = ("step_ramp", "prosaccade", "antisaccade", "gaze_holding")
#: Numeric columns of the table of trials that describe the fit or the equipment, or repeat another.
_NO_MEASURE = re.compile(
    r"jointly|task_.*|saccades_count|.*(_low|_high|_order|_alpha|_samples|_y0|offset_deg)"
    r"|.*(held_out_rmse|initial_position|description_length|noise_bcea).*|._gain_delay_(gain|delay_s)"
)


def measures_of(summary: Summary) -> dict[str, float]:
    """Return the columns of the table of trials that describe the person's eyes."""
    parts = {key: summary[key] for key in ("axes", "saccades", "task", "jointly", "settings")}
    [row] = tabulate([({}, parts)])[0].rows
    return {
        name: float(cell)
        for name, cell in row.items()
        if isinstance(cell, int | float) and not _NO_MEASURE.fullmatch(name)
    }


def observe(recording: Recording, settings: AnalysisSettings, **facts: Any) -> Observation:
    """Measure a recording. ``facts`` are further fields; its source is the person by default."""
    from pursuitlab.analysis import analyse  # The models are slow to import.

    analysis = analyse(recording, settings)
    summary, quality = analysis.summary(), analysis.measures.quality
    is_only_lossy = LOSS_LIMITS[1] < quality.data_loss <= _MOST_LOSS
    is_faulty = quality.verdict == "repeat" and (
        recording.status != "complete" or not is_only_lossy
    )
    task = summary["task"]
    observation = Observation(
        source=recording.source,
        person=f"{recording.source} {recording.subject or ''}",
        track=analysis.measures.track,
        measures=measures_of(summary),
        origin=recording.origin,
        trial=recording.trial,
        subject=recording.subject,
        task=task["name"],
        shuffled=_shuffled(task, analysis.measures.track),
        rate_hz=summary["rate_hz"],
        delays_include_latency=summary["delays_include_latency"],
        excluded=recording.excluded,
        fault=quality.reason if is_faulty else None,
        doubt=quality.reason if quality.verdict != "good" and not is_faulty else None,
    )
    return replace(observation, **facts)


def _shuffled(task: TaskSummary, track: Track | None) -> str | None:
    """Name a stated task whose events come in a new order each time, with how far they reach."""
    if task["name"] not in _SHUFFLED or task["recognised"] or track is None:
        return None
    if task["name"] == "step_ramp":
        return title(task)
    reaches_deg = zip(AXIS_NAMES.values(), np.abs(path_of(track)).max(axis=0), strict=True)
    sizes = [f"{name.lower()} to {deg + 0.01:.0f}°" for name, deg in reaches_deg if deg > 1]
    return ", ".join([title(task), *sizes])


class StudyObserver:
    """Observes a study's trials, and measures each again only after it has been corrected."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._measured: dict[tuple[int, AnalysisSettings], tuple[object, Observation]] = {}

    def observe(
        self, entries: Sequence[TrialEntry], settings: AnalysisSettings, progress: OnStage = quietly
    ) -> list[Observation]:
        """Return an observation for each entry, with what the study says of it today."""
        subjects, found = {subject.code: subject for subject in self.study.subjects()}, []
        visits = {visit.id: visit for visit in self.study.visits()}
        for count, entry in enumerate(entries):
            progress(f"Measuring {len(entries)} trials", count / len(entries))
            facts = self._facts(entry, subjects[entry.subject or ""])
            facts |= _visit_facts(visits[entry.visit or 0])
            found.append(replace(self._measure(entry, settings), **facts))
        return found

    def _measure(self, entry: TrialEntry, settings: AnalysisSettings) -> Observation:
        if entry.imported_from and (stored := self.study.summary(entry.id)):
            # Whoever reviewed an imported trial may have said which task it was.
            settings = settings.model_copy(update={"task": stored["settings"]["task"]})
        key, basis = (entry.id, settings), (entry.status, self.study.corrections(entry.id))
        if key not in self._measured or self._measured[key][0] != basis:
            self._measured[key] = basis, observe(self.study.recording(entry.id), settings)
        return self._measured[key][1]

    def _facts(self, entry: TrialEntry, subject: Subject) -> dict[str, Any]:
        conditions = self.study.conditions(entry.id)
        is_designed = entry.origin != "replayed" and entry.exposure is not None
        return {
            "person": self.person(subject.code),
            "subject": subject.code,
            "group": group_key(subject.group),
            "age": age_at(entry, subject),
            "stimulus": entry.label if is_designed else None,
            "exposure": entry.exposure,
            "tracker": conditions.get("tracker"),
            "screen": Screen(**conditions["screen"]) if conditions.get("screen") else None,
            "excluded": entry.excluded,
        }

    def person(self, code: str) -> str:
        """Return what observations call a subject of this study."""
        return f"{self.study.path.resolve()} {code}"


def _visit_facts(visit: Visit) -> dict[str, Any]:
    notes = visit.notes
    state = [notes.medication, notes.dbs in ("on", "off") and f"stimulation {notes.dbs}"]
    return {
        "visit": visit.id,
        "visited_at": visit.started_at,
        "medication": ", ".join(part for part in state if part) or None,
        "score": notes.updrs_iii,
    }


@lru_cache(maxsize=1)
def observer_of(study: Study) -> StudyObserver:
    """Return the one observer of the open study, so that the window measures each trial once."""
    return StudyObserver(study)


@dataclass
class Observed:
    """The chosen trials of several sources, and why any source could not be read."""

    trials: list[Observation] = field(default_factory=list)
    #: The chosen people's other trials, by which a norm may recognise them.
    others: list[Observation] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def observe_sources(
    sources: Iterable[Path | str] | Path | str,
    settings: AnalysisSettings,
    selection: Selection | None = None,
    reading: Reading | None = None,
    progress: OnStage = quietly,
) -> Observed:
    """Read studies and files. Each file is one person, and one that fails stops no other."""
    paths, found = list({path.resolve(): path for path in paths_of(sources)}.values()), Observed()
    for count, path in enumerate(paths):
        progress("Reading", count / len(paths))
        try:
            if folder := study_folder(path):
                _add_study(found, folder, settings, selection or Selection(), progress)
            else:
                found.trials += [observe(each, settings) for each in read_recordings(path, reading)]
        except Exception as error:
            found.problems.append(problem_with(path, error))
    return found


def _add_study(
    found: Observed, folder: Path, settings: AnalysisSettings, chosen: Selection, progress: OnStage
) -> None:
    with Study(folder) as study:
        observer, entries = StudyObserver(study), chosen.entries(study)
        codes, numbers = {e.subject for e in entries}, {e.id for e in entries}
        others = [e for e in study.trials() if e.subject in codes and e.id not in numbers]
        found.trials += observer.observe(entries, settings, progress)
        found.others += observer.observe(others, settings, progress)
