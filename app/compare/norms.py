"""Building a norm from studies and files, and testing their trials against one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pursuitlab.analysis.norms.building import Built, build_norm
from pursuitlab.analysis.norms.comparison import Comparison, RefusedError, compare
from pursuitlab.analysis.norms.norm import Norm
from pursuitlab.analysis.norms.norm_file import load_norm, require_replaceable, save_norm
from pursuitlab.analysis.norms.observation import Observation, by_person
from pursuitlab.analysis.norms.settings import NormSettings
from pursuitlab.app.compare.observing import Observed, StudyObserver, observe, observe_sources
from pursuitlab.app.compare.selection import Selection
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import OnStage, Reading, quietly
from pursuitlab.records.recording import Recording
from pursuitlab.records.sources import paths_of, study_folder
from pursuitlab.records.study import Study


@dataclass(frozen=True)
class Outcome:
    """The trials that were tested, and why each other trial or source was not."""

    comparisons: Sequence[Comparison]
    problems: Sequence[str]


def build_from(
    sources: Iterable[Path | str] | Path | str,
    out: Path | str,
    settings: NormSettings | None = None,
    selection: Selection | None = None,
    reading: Reading | None = None,
    progress: OnStage = quietly,
) -> tuple[Built, list[str]]:
    """Build and save a norm; also return why any source could not be read."""
    paths, settings = paths_of(sources), settings or NormSettings()
    require_replaceable(Path(out))
    found = observe_sources(paths, settings.analysis, selection, reading, progress)
    try:
        built = build_from_controls(found.trials, settings)
    except PursuitLabError as error:
        raise PursuitLabError("; ".join([*found.problems, str(error)])) from None
    save_norm(built.norm, out)
    used = {trial.source for trial in built.used}
    for folder in (folder for folder in map(study_folder, paths) if str(folder) in used):
        with Study(str(folder)) as study:
            log_members(study, Path(out), built.used)
    return built, found.problems


def build_from_controls(controls: Sequence[Observation], settings: NormSettings) -> Built:
    """Build a norm, unless the trials come from several groups: patients are no controls."""
    groups = {trial.group for trial in controls if trial.visit is not None}
    if len(groups) > 1:
        names = ", ".join(sorted(group or "no group" for group in groups))
        raise PursuitLabError(f"choose the controls' group: these subjects are in {names}")
    return build_norm(controls, settings)


def log_members(study: Study, path: Path, members: Iterable[Observation]) -> None:
    """Have a study note whose trials a norm holds, so that erasing a subject can list it."""
    codes = {trial.subject for trial in members if trial.source == str(study.path)}
    study.log_copy("norm", path, filter(None, codes))


def build_in_study(
    observer: StudyObserver,
    out: Path,
    settings: NormSettings,
    selection: Selection,
    progress: OnStage = quietly,
) -> Built:
    """Build a norm from an open study's controls, and choose it for that study."""
    study = observer.study
    controls = observer.observe(selection.entries(study), settings.analysis, progress)
    progress("Calibrating", 1.0)
    built = build_from_controls(controls, settings)
    save_norm(built.norm, out)
    log_members(study, out, built.used)
    study.choose_norm(out)
    return built


def export_chosen(observer: StudyObserver, out: Path, progress: OnStage = quietly) -> None:
    """Copy a study's chosen norm for another clinic, and note whose trials went with it."""
    study = observer.study
    if (norm := chosen_norm(study)) is None:
        raise PursuitLabError("Choose a norm first.")
    trials = observer.observe(study.trials(), NormSettings().analysis, progress)
    save_norm(norm, out)
    log_members(study, out, (t for t in trials if any(r.holds(t) for r in norm.references)))


def compare_sources(
    norm: Norm | Path | str,
    sources: Iterable[Path | str] | Path | str,
    selection: Selection | None = None,
    reading: Reading | None = None,
    progress: OnStage = quietly,
) -> Outcome:
    """Test every chosen trial that can be tested."""
    norm = norm if isinstance(norm, Norm) else load_norm(norm)
    found = observe_sources(sources, norm.settings.analysis, selection, reading, progress)
    return compare_observed(norm, found)


def compare_observed(norm: Norm, found: Observed) -> Outcome:
    """Test trials that were measured with ``norm.settings.analysis``."""
    people, comparisons, problems = by_person(found.trials + found.others), [], [*found.problems]
    for trial in found.trials:
        try:
            comparisons.append(compare(norm, trial, people[trial.person]))
        except RefusedError as refusal:
            problems.append(f"{trial.name}: {refusal}")
    return Outcome(comparisons, problems)


def chosen_norm(study: Study) -> Norm | None:
    """Return the norm that a study's trials are compared with. A file is read once."""
    if (path := study.chosen_norm()) is None:
        return None
    if not path.is_file():
        raise PursuitLabError(f"The chosen norm is no longer at {path}.")
    return _loaded(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _loaded(path: Path, _stamp: int) -> Norm:
    return load_norm(path)


def compare_trial(observer: StudyObserver, trial: int) -> Comparison | str | None:
    """Return a trial against its study's chosen norm, why that is refused, or ``None``."""
    study = observer.study
    try:
        if (norm := chosen_norm(study)) is None:
            return None
        entry = study.entry(trial)
        others = [e for e in study.trials() if e.subject == entry.subject and e.id != trial]
        [tested] = observer.observe([entry], norm.settings.analysis)
        own = observer.observe(others, NormSettings().analysis)  # Only their gaze is looked at.
        return compare(norm, tested, own)
    except PursuitLabError as refusal:
        return str(refusal)


def compare_recording(observer: StudyObserver, recording: Recording) -> Comparison | str | None:
    """Return what ``compare_trial`` does, for a trial of that study or of any file."""
    if recording.source == str(observer.study.path):
        return compare_trial(observer, int(recording.trial or 0))
    try:
        norm = chosen_norm(observer.study)
        return None if norm is None else compare(norm, observe(recording, norm.settings.analysis))
    except PursuitLabError as refusal:
        return str(refusal)
