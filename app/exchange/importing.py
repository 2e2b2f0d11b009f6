"""Imports recording files, BIDS data sets and other studies into a study."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from pursuitlab.app.failures import problem_with
from pursuitlab.records.entries import Subject, TrialEntry
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.fingerprints import content_digest, fingerprint, name_digest
from pursuitlab.records.formats.bids_names import session_of
from pursuitlab.records.reading import OnProgress, OnStage, Reading, quietly
from pursuitlab.records.screen import Screen
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.sources import RecordingFile, paths_of, study_folder
from pursuitlab.records.study import Study
from pursuitlab.records.study.database import FILE_NAME
from pursuitlab.records.study.imports import Arrival, Imported, printable


class Importer:
    """Imports sources one at a time. Its files make one visit for each subject.

    ``study`` is an open study, or the folder of one that is made if need be. Without a
    ``subject``, the trials keep the codes that their study or data set gives them. ``person``
    picks one of several people in a source, by the source's own name for them.
    """

    def __init__(
        self, study: Study | Path | str, subject: str | None, person: str | None = None
    ) -> None:
        self._study = study if isinstance(study, Study) else Path(study)
        self._code = None if subject is None else _subject(subject).code
        self._person = person
        self._visits: dict[Hashable, int] = {}

    def add(
        self, path: Path, reading: Reading | Screen | None = None, progress: OnStage = quietly
    ) -> Imported:
        """Import one source in one transaction, or raise and leave the study as it was."""
        storing = partial(progress, f"Storing {path.name}")
        if folder := study_folder(path):
            with Study(folder) as source:
                entries = self._chosen(folder, source.trials())
                imported = self._store(folder, self._from_study(source, entries, storing))
                home = self._study.path if isinstance(self._study, Study) else self._study
                source.log_copy("study", home, {entry.subject or "" for entry in entries})
                return imported
        file = RecordingFile(path, reading, partial(progress, f"Reading {path.name}"))
        return self._store(path, self._from_file(file, storing))

    def _store(self, source: Path, arrivals: Iterable[Arrival]) -> Imported:
        with _opened(self._study) as study:
            if source.samefile(study.path):
                raise PursuitLabError(f"{source}: a study cannot be imported into itself")
            with study.intake(source, self._visits) as intake:
                imported = intake.take(arrivals)
        self._visits = intake.visits
        return imported

    def _from_file(self, file: RecordingFile, progress: OnProgress) -> list[Arrival]:
        named = [replace(e, subject=file.recording(e.id).subject) for e in file.trials()]
        entries, arrivals = self._chosen(file.path, named), []
        content = content_digest(file.path)
        for place, entry in enumerate(entries):
            recording = file.recording(entry.id)
            # A file of several people names each trial by its person, and a study holds no names.
            trial = f"{recording.trial or ''} ".removeprefix(f"{entry.subject} ").strip() or None
            label = replace(recording, source=printable(file.path.name), trial=trial).name
            session = session_of(recording.trial)
            arrivals.append(
                Arrival(
                    recording,
                    replace(entry, label=label),
                    fingerprint(recording, f"{content} {recording.trial}"),
                    _subject(self._code or entry.subject or ""),
                    sitting=session and (file.path.parent, session),
                    alone=True,
                    progress=partial(_tell, progress, place, len(entries)),
                )
            )
        return arrivals

    def _from_study(
        self, source: Study, entries: list[TrialEntry], progress: OnProgress
    ) -> Iterator[Arrival]:
        subjects = {subject.code: subject for subject in source.subjects()}
        notes = {visit.id: visit.notes for visit in source.visits()}

        def arrival(place: int, entry: TrialEntry) -> Arrival:
            recording, subject = source.recording(entry.id), subjects[entry.subject or ""]
            marks = fingerprint(recording)
            if marks.gaze is None:
                place_name = f"{entry.started_at} {entry.subject} {entry.id}"
                marks = replace(marks, file=name_digest(place_name))
            return Arrival(
                recording,
                entry,
                marks,
                subject.model_copy(update={"code": self._code or subject.code}),
                sitting=(source.path, entry.visit),
                alone=source.is_alone(entry.id),
                notes=notes[entry.visit or 0],
                conditions=source.conditions(entry.id),
                progress=partial(_tell, progress, place, len(entries)),
            )

        return map(arrival, range(len(entries)), entries)

    def _chosen(self, path: Path, entries: list[TrialEntry]) -> list[TrialEntry]:
        """Return the entries to import, never making one subject of several people."""
        codes = list(dict.fromkeys(entry.subject for entry in entries))
        if not entries:
            raise PursuitLabError(f"{path}: there are no trials to import")
        if self._code is None and (None in codes or not path.is_dir()):
            raise PursuitLabError(f"{path}: say whose recording this is, with a subject's code")
        if self._person is None and (self._code is None or len(codes) == 1):
            return entries
        if (wanted := self._person or self._code) in codes:
            return [entry for entry in entries if entry.subject == wanted]
        named = ", ".join(filter(None, codes[:8])) + "…" * (len(codes) > 8) or "nobody"
        if self._person:
            raise PursuitLabError(f"{path}: it has no {self._person}; it names {named}")
        others = " To import all under their own codes, give no subject." * path.is_dir()
        raise PursuitLabError(
            f"{path}: it holds {len(codes)} subjects ({named}), who cannot all be {self._code}. "
            f"Say which person to take (--person).{others}"
        )


def import_sources(
    sources: Iterable[Path | str] | Path | str,
    study: Study | Path | str,
    subject: str | None = None,
    reading: Reading | Screen | None = None,
    progress: OnStage = quietly,
    *,
    person: str | None = None,
) -> list[Imported]:
    """Import each source that can be imported. The outcome of each other one has its ``error``."""
    importer, outcomes = Importer(study, subject, person), []
    for path in paths_of(sources):
        try:
            outcomes.append(importer.add(path, reading, progress))
        except Exception as error:
            outcomes.append(Imported(path, error=problem_with(path, error)))
    return outcomes


def describe(imported: Imported) -> str:
    """Say what became of a source that was read."""
    parts = [
        imported.added and f"imported as {_numbers(imported.added)}",
        imported.known and f"already in the study as {_numbers(imported.known)}",
    ]
    return "; ".join(part for part in parts if part)


def _numbers(trials: tuple[int, ...]) -> str:
    if len(trials) == 1:
        return f"trial {trials[0]}"
    return f"{len(trials)} trials, from {min(trials)} to {max(trials)}"


def _subject(code: str) -> Subject:
    return parse_settings(Subject, {"code": code}, "subject")


def _tell(progress: OnProgress, done: int, count: int, fraction: float) -> None:
    progress((done + fraction) / count)


@contextmanager
def _opened(study: Study | Path) -> Iterator[Study]:
    """Give the study to write in. If it is made for this and this fails, it is removed again."""
    if isinstance(study, Study):
        yield study
        return
    new_folders = [folder for folder in (study, *study.parents) if not folder.exists()]
    is_new = not (study / FILE_NAME).exists()
    with Study(study, writable=True) as opened:
        try:
            yield opened
        except BaseException:
            if is_new and not opened.trials():
                opened.discard()
                with suppress(OSError):
                    for folder in new_folders:
                        folder.rmdir()
            raise
