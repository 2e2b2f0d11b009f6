"""Asks for the settings with which trials are to be fitted again."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypedDict

from PySide6.QtWidgets import QCheckBox, QWidget

from pursuitlab.analysis.settings import AnalysisSettings
from pursuitlab.app.analysing.blocks import same_visit
from pursuitlab.app.analysing.jobs import Job
from pursuitlab.app.shelf import Item, Shelf
from pursuitlab.app.window.parts.dialogs import SettingsDialog
from pursuitlab.app.window.parts.settings_form import SettingsForm
from pursuitlab.records.study import Study


class Changes(TypedDict):
    """The fields of a job that a refit replaces."""

    settings: AnalysisSettings
    jointly: bool


def ask_to_refit(
    parent: QWidget, item: Item, job: Job, refit: Callable[[Changes, bool], object]
) -> None:
    """Hand on the changes to a trial's job, and whether they are for every listed trial."""
    for_all = QCheckBox("Refit every listed trial")
    jointly = QCheckBox("Fit the visit's trials together")
    jointly.setChecked(job.jointly)
    jointly.setEnabled(isinstance(item.source, Study))

    def accept(settings: AnalysisSettings) -> None:
        refit(Changes(settings=settings, jointly=jointly.isChecked()), for_all.isChecked())

    form = SettingsForm(AnalysisSettings, dict(job.settings))
    SettingsDialog(parent, "Refit", form, accept, for_all, jointly)


def restating_jobs(shelf: Shelf, item: Item, task: str) -> list[Job]:
    """Give the rest of a trial's file or visit its new task too, so that blocks stay together."""
    jobs = [
        shelf.job(Item(item.source, entry))
        for entry in same_visit(item.source.trials(), item.entry)
        if entry.id != item.entry.id and entry.imported_from == item.entry.imported_from
    ]
    return [replace(job, settings=job.settings.model_copy(update={"task": task})) for job in jobs]
