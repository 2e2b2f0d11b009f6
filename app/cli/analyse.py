"""``pursuitlab analyse`` and ``pursuitlab reanalyse``."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, starmap
from pathlib import Path
from typing import Any

from pursuitlab.analysis.settings import AnalysisSettings
from pursuitlab.analysis.tasks.pooling import pool_blocks
from pursuitlab.app import readout
from pursuitlab.app.analysing.batch import run_jobs
from pursuitlab.app.analysing.blocks import pooled_groups
from pursuitlab.app.analysing.jobs import Job, Progress, refitted, stored_job, validation_trials
from pursuitlab.app.charts.chart import Sheet
from pursuitlab.app.charts.tasks import task_sheet
from pursuitlab.app.charts.traces import View
from pursuitlab.app.cli.console import print_json, print_pooled, print_summary, tell
from pursuitlab.app.cli.options import nested_settings, reading_of
from pursuitlab.app.failures import explain
from pursuitlab.app.readout import Summary
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.result import Result
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.sources import existing_study, open_source


@dataclass(frozen=True, eq=False)
class _Pool:
    """The blocks of one task in one file or visit."""

    visit: int | None
    blocks: list[tuple[Job, Result]]

    @cached_property
    def summary(self) -> dict[str, Any]:
        summaries = [result.summary for _, result in self.blocks]
        return {
            **{key: summaries[0][key] for key in ("source", "subject", "origin", "simulated")},
            "visit": self.visit,
            "trials": [summary["trial"] for summary in summaries],
            "delays_include_latency": any(each["delays_include_latency"] for each in summaries),
            "task": pool_blocks([summary["task"] for summary in summaries]),
        }

    @property
    def heading(self) -> str:
        whole = {"trial": None, "status": "complete", "excluded": None}
        visit = f" · visit {self.visit}" * (self.visit is not None)
        return f"{readout.heading(self.summary | whole)}{visit} · pooled"

    def sheet(self) -> tuple[str, Sheet]:
        example = max(self.blocks, key=lambda block: block[1].summary["task"]["valid_trials"])
        return self.heading, task_sheet(_view(*example), [r for _, r in self.blocks])


def analyse(arguments: Namespace) -> int:
    """Print the results of every trial of every source that can be read."""
    jobs, unreadable = _jobs(arguments)
    if arguments.plot:
        from pursuitlab.app.charts import figure  # Matplotlib takes half a second to import.

        figure.check_destination(arguments.plot, 1 if arguments.pooled else len(jobs))
    done = []
    for progress, result in _results(jobs):
        done.append((progress.job, result if arguments.plot else Result(result.summary, {})))
        if not (arguments.json or arguments.pooled):
            print_summary(result.summary)
    if arguments.validate and done and not any(_is_validated(r.summary) for _, r in done):
        tell(
            "Nothing was validated: that needs a fitted model, and a --validate trial of pursuit "
            "with target and gaze on the same axis."
        )
    pools = _pools(done)
    if arguments.pooled and done and not pools:
        tell("There is no clinical task to pool.")
    _print(arguments, [result.summary for _, result in done], pools)
    if arguments.plot and (
        sheets := [p.sheet() for p in pools] if arguments.pooled else [*starmap(_sheet, done)]
    ):
        figure.save_sheets(arguments.plot, sheets)
    return unreadable or len(done) < len(jobs)


def reanalyse(arguments: Namespace) -> int:
    """Replace the stored result of every trial in a study."""
    settings = _template(arguments).settings
    how = {"jointly": arguments.jointly, "keeps_task": "task" not in settings.model_fields_set}
    with existing_study(arguments.study, writable=True) as study:
        jobs = [refitted(stored_job(study, entry.id), settings, **how) for entry in study.trials()]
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


def _is_validated(summary: Summary) -> bool:
    return any(
        readout.model_error(summary, axis, name, "validation_rmse") != readout.WITHHELD
        for axis, found in summary["axes"].items()
        for name in found["models"]
    )


def _pools(done: Sequence[tuple[Job, Result]]) -> list[_Pool]:
    clinical = {job: result for job, result in done if readout.is_clinical(result.summary)}
    visits: dict[tuple[Path, int | None], list[tuple[Job, Summary]]] = {}
    for path, jobs in groupby(clinical, lambda job: job.source):
        own = list(jobs)
        with open_source(path, own[0].reading) as source:
            visit_of = {entry.id: entry.visit for entry in source.trials()}
        for job in own:
            visits.setdefault((path, visit_of[job.trial]), []).append((job, clinical[job].summary))
    return [
        _Pool(visit, [(job, clinical[job]) for job in group])
        for (_, visit), trials in visits.items()
        for group in pooled_groups(trials)
    ]


def _print(arguments: Namespace, summaries: list[Summary], pools: list[_Pool]) -> None:
    """Print what could not be printed as each trial was done."""
    if arguments.json:
        print_json([pool.summary for pool in pools] if arguments.pooled else summaries)
        return
    for pool in pools:
        if arguments.pooled or len(pool.blocks) > 1:
            task, unknown = pool.summary["task"], pool.summary["delays_include_latency"]
            print_pooled(
                pool.heading, task, readout.task_notes(task, delays_include_latency=unknown)
            )


def _view(job: Job, result: Result) -> View:
    with open_source(job.source, job.reading) as source:
        return View(source.recording(job.trial), result)


def _sheet(job: Job, result: Result) -> tuple[str, Sheet]:
    return readout.heading(result.summary), task_sheet(_view(job, result))
