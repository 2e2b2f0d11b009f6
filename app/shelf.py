"""The trials that can be reviewed, from the study and from opened files, with their results."""

from dataclasses import dataclass
from pathlib import Path

from pursuitlab.analysis.settings import AnalysisSettings
from pursuitlab.app.analysing.jobs import Job, Progress, stored_job
from pursuitlab.app.readout import Summary, marks
from pursuitlab.records.entries import TrialEntry
from pursuitlab.records.result import Result
from pursuitlab.records.sources import RecordingFile
from pursuitlab.records.study import Study


@dataclass(frozen=True, eq=False)
class Item:
    """One trial, and where it lies."""

    source: Study | RecordingFile
    entry: TrialEntry

    @property
    def key(self) -> tuple[Path, int]:
        """What a job names this trial by."""
        return self.source.path, self.entry.id

    @property
    def group(self) -> str:
        """The subject's code, or the file's name."""
        return self.entry.subject or self.source.path.name

    @property
    def title(self) -> str:
        """A short name."""
        return f"Trial {self.entry.id}" if isinstance(self.source, Study) else self.entry.label

    @property
    def marks(self) -> str:
        """The words that must stand beside the trial."""
        return " · ".join(marks(self.entry.origin, self.entry.status, self.entry.excluded))


class Shelf:
    """A study keeps its own results; those of files are kept here until the window closes."""

    def __init__(self) -> None:
        self._files: dict[Path, RecordingFile] = {}
        self._results: dict[tuple[Path, int], Result] = {}

    def add(self, file: RecordingFile) -> None:
        """Put a file on the shelf, in place of an earlier reading of it."""
        self._files[file.path] = file
        self._results = {key: r for key, r in self._results.items() if key[0] != file.path}

    def items(self, study: Study | None) -> list[Item]:
        """List the study's trials and then the files'."""
        sources: list[Study | RecordingFile] = [*filter(None, [study]), *self._files.values()]
        return [Item(source, entry) for source in sources for entry in source.trials()]

    def hear(self, progress: Progress) -> None:
        """Keep a file's finished result."""
        if progress.job.source in self._files and progress.result and progress.done:
            self._results[progress.job.source, progress.job.trial] = progress.result

    def result(self, item: Item) -> Result | None:
        """Return a trial's result, if it has one."""
        if isinstance(item.source, Study):
            return item.source.result(item.entry.id)
        return self._results.get(item.key)

    def summary(self, item: Item) -> Summary | None:
        """Return the numbers of a trial's result, without loading its curves."""
        if isinstance(item.source, Study):
            return item.source.summary(item.entry.id)
        return self._results[item.key].summary if item.key in self._results else None

    def job(self, item: Item) -> Job:
        """Return the job that analyses a trial with the settings that it last had."""
        if isinstance(item.source, Study):
            return stored_job(item.source, item.entry.id)
        settings = AnalysisSettings(**(self.summary(item) or {}).get("settings", {}))
        return Job(*item.key, settings, item.source.reading)

    def is_current(self, item: Item) -> bool:
        """Tell whether a trial has a result that analysing again would not change."""
        if isinstance(item.source, Study):
            return item.source.has_current_result(item.entry.id)
        return item.key in self._results
