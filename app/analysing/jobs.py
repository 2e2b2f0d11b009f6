"""One trial's analysis as a job, which the window, the command line and workers all run."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from pursuitlab.analysis.settings import AnalysisSettings
from pursuitlab.app.analysing.remembered import remembered
from pursuitlab.records.reading import Reading
from pursuitlab.records.recording import Correction, Recording
from pursuitlab.records.result import Result
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.sources import open_source, read_recordings
from pursuitlab.records.study import Study
from pursuitlab.records.study.streams import readable


@dataclass(frozen=True)
class Job:
    """Names a trial rather than holding it, so that sending a job never waits."""

    source: Path
    trial: int
    settings: AnalysisSettings = field(default_factory=AnalysisSettings)
    reading: Reading = field(default_factory=Reading)
    validate: tuple[Path, ...] = ()
    #: Fit the visit's other trials together with this one, instead of judging the fit on them.
    jointly: bool = False
    stepwise: bool = False


@dataclass(frozen=True)
class Progress:
    """A job's result so far, or why it has none."""

    job: Job
    result: Result | None = None
    companions: tuple[int, ...] = ()
    error: str | None = None
    #: As the analysis saw them. The user may have made more meanwhile.
    corrections: tuple[Correction, ...] = ()

    @property
    def done(self) -> bool:
        """Whether this is the job's last word."""
        return self.result is None or bool(self.result.summary["finished"])


def stored_job(study: Study, trial: int) -> Job:
    """Return the job that brings a trial's result up to date, keeping its settings."""
    summary = study.summary(trial) or {}
    settings = parse_settings(AnalysisSettings, summary.get("settings", {}), f"trial {trial}")
    return Job(study.path, trial, settings, jointly=bool(summary.get("jointly")))


def refitted(job: Job, settings: AnalysisSettings, *, jointly: bool, keeps_task: bool) -> Job:
    """Give one of many jobs their common settings. A task that was stated is each trial's own."""
    own = {"task": job.settings.task} if keeps_task else {}
    return replace(job, settings=settings.model_copy(update=own), jointly=jointly)


def run_job(job: Job) -> Iterator[Progress]:
    """Analyse a trial, yielding early results too if the job is ``stepwise``."""
    # Loading the models takes a second, which a process that only hands out jobs never spends.
    from pursuitlab.analysis import analyse, analyse_stepwise

    with open_source(job.source, job.reading) as source:
        recording = source.recording(job.trial)
        companions = tuple(source.companions(job.trial))
        others = [other for _, other in readable(source.recording, companions)]
    recording, *others = remembered([recording, *others])
    validate = validation_trials(job.validate, job.reading)
    # No choice may see the trials that will validate it.
    unseen = {(Path(r.source).resolve(), r.trial) for r in validate}
    others = [r for r in others if (Path(r.source).resolve(), r.trial) not in unseen]
    trials = {"jointly" if job.jointly else "others": others, "validate": validate}
    if job.stepwise:
        analyses = analyse_stepwise(recording, job.settings, **trials)
    else:
        analyses = iter([analyse(recording, job.settings, **trials)])
    for analysis in analyses:
        yield Progress(job, analysis.result(), companions, corrections=recording.corrections)


@lru_cache(maxsize=1)
def validation_trials(paths: tuple[Path, ...], reading: Reading) -> list[Recording]:
    """Read the trials that many jobs share, once."""
    return [recording for path in paths for recording in read_recordings(path, reading)]
