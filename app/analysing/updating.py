"""Brings a study's results up to date for an export or a report."""

from collections.abc import Iterable
from contextlib import closing

from pursuitlab.app.analysing.batch import run_jobs
from pursuitlab.app.analysing.jobs import stored_job
from pursuitlab.app.readout import Summary
from pursuitlab.records.reading import OnStage
from pursuitlab.records.result import Result
from pursuitlab.records.study import Study
from pursuitlab.records.words import counted


class Update:
    """Stores the results that it computes if the study allows, and else keeps them itself."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._unstored: dict[int, Result] = {}
        #: Why each trial that has no result has none.
        self.failures: dict[int, str] = {}

    def run(self, trials: Iterable[int], progress: OnStage, *, in_workers: bool) -> None:
        """Analyse those of the trials whose result is missing or out of date."""
        study = self._study
        jobs = [stored_job(study, trial) for trial in trials if not study.has_current_result(trial)]
        stage = f"Analysing {counted(len(jobs), 'trial')}"
        if not jobs:
            return
        progress(stage, 0.0)
        with closing(run_jobs(jobs, in_workers=in_workers)) as outcomes:
            for count, done in enumerate(outcomes, 1):
                trial = done.job.trial
                if done.result is None:
                    self.failures[trial] = str(done.error)
                elif study.is_writable:
                    study.save_result(trial, done.result, done.companions, done.corrections)
                else:
                    self._unstored[trial] = done.result
                progress(stage, count / len(jobs))

    def result(self, trial: int) -> Result | None:
        """Return a trial's result, unless its analysis failed."""
        if trial in self.failures:
            return None
        return self._unstored.get(trial) or self._study.result(trial)

    def summary(self, trial: int) -> Summary | None:
        """Return the numbers of a trial's result, without loading its curves."""
        fresh = self._unstored.get(trial)
        return fresh.summary if fresh else self._study.summary(trial)
