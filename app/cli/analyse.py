"""``pursuitlab analyse`` and ``pursuitlab reanalyse``."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pursuitlab.analysis.settings import AnalysisSettings
from pursuitlab.app import readout
from pursuitlab.app.batch import run_jobs
from pursuitlab.app.charts.chart import Sheet
from pursuitlab.app.charts.traces import View, traces
from pursuitlab.app.cli.console import print_json, print_summary, tell
from pursuitlab.app.cli.options import nested_settings, reading_of
from pursuitlab.app.failures import explain
from pursuitlab.app.jobs import Job, Progress, validation_trials
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.result import Result
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.sources import open_source
from pursuitlab.records.study import Study


def analyse(arguments: Namespace) -> int:
    """Print the results of every trial of every source that can be read."""
    jobs, unreadable = _jobs(arguments)
    if arguments.plot:
        from pursuitlab.app.charts import figure  # Matplotlib takes half a second to import.

        figure.check_destination(arguments.plot, len(jobs))
    summaries, sheets = [], []
    for progress, result in _results(jobs):
        summaries.append(result.summary)
        if not arguments.json:
            print_summary(result.summary)
        if arguments.plot:
            sheets.append(_sheet(progress.job, result))
    if arguments.json:
        print_json(summaries)
    if sheets:
        figure.save_sheets(arguments.plot, sheets)
    return unreadable or len(summaries) < len(jobs)


def reanalyse(arguments: Namespace) -> int:
    """Replace the stored result of every trial in a study."""
    template = _template(arguments)
    Study(arguments.study).close()  # Opening for writing would make a study where there is none.
    with Study(arguments.study, writable=True) as study:
        jobs = [replace(template, source=study.path, trial=entry.id) for entry in study.trials()]
        stored = 0
        for progress, result in _results(jobs):
            study.save_result(progress.job.trial, result, progress.companions, progress.corrections)
            stored += 1
    print(f"Stored the results of {stored} of {len(jobs)} trials.")
    return stored < len(jobs)


def _template(arguments: Namespace) -> Job:
    settings = parse_settings(AnalysisSettings, nested_settings(arguments), "--set")
    return Job(Path(), 0, settings, jointly=arguments.jointly)


def _jobs(arguments: Namespace) -> tuple[list[Job], bool]:
    reading, validate = reading_of(arguments), tuple(arguments.validate)
    template = replace(_template(arguments), reading=reading, validate=validate)
    validation_trials(validate, reading)  # A bad file here would fail every job alike.
    jobs, unreadable = [], False
    for path in arguments.sources:
        try:
            with open_source(path, reading) as source:
                jobs += [replace(template, source=path, trial=e.id) for e in source.trials()]
                if not source.trials():
                    tell(f"{path}: this study has no trials yet")
        except (PursuitLabError, OSError) as error:
            tell(f"pursuitlab: {explain(error)}")
            unreadable = True
    return jobs, unreadable


def _results(jobs: Sequence[Job]) -> Iterator[tuple[Progress, Result]]:
    for count, progress in enumerate(run_jobs(jobs), 1):
        if progress.result is None:
            tell(f"pursuitlab: {progress.job.source}, trial {progress.job.trial}: {progress.error}")
            continue
        if len(jobs) > 1:
            tell(f"Analysed {count} of {len(jobs)}")
        yield progress, progress.result


def _sheet(job: Job, result: Result) -> tuple[str, Sheet]:
    with open_source(job.source, job.reading) as source:
        return readout.heading(result.summary), traces(View(source.recording(job.trial), result))
