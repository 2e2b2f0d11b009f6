"""Everything that a script needs, in one place and with no display. See docs/python.md."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from pursuitlab.analysis import AnalysisSettings, TrialAnalysis, analyse
from pursuitlab.app import readout
from pursuitlab.app.charts.figure import save_sheets
from pursuitlab.app.charts.tasks import task_sheet
from pursuitlab.app.charts.traces import View
from pursuitlab.app.cohort.saving import save_cohort
from pursuitlab.app.cohort.tables import classify
from pursuitlab.app.compare import api as norms
from pursuitlab.app.exchange.exporting import Export, export_study, opened_for_export
from pursuitlab.app.exchange.importing import import_sources
from pursuitlab.app.exchange.results_table import Disclosure, own_cells, tabulate
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.formats.exported import sample_columns
from pursuitlab.records.reading import ColumnMapping, Geometry, Reading, TargetSource, quietly
from pursuitlab.records.recording import Recording
from pursuitlab.records.sources import read_recordings
from pursuitlab.records.study import Study
from pursuitlab.records.tables.spreadsheets import Table

__all__ = [
    "AnalysisSettings",
    "ColumnMapping",
    "Geometry",
    "PursuitLabError",
    "Reading",
    "Study",
    "TargetSource",
    "analyse",
    "classify",
    "export_study",
    "import_sources",
    "norms",
    "read_recordings",
    "results_frame",
    "samples_frame",
    "save_cohort",
    "save_plot",
    "study_frame",
]


def samples_frame(recording: Recording) -> pd.DataFrame:
    """Return a row for each sample, with the columns of a recording table and the eyes' mean."""
    mean = {"gaze_x_deg": recording.gaze_deg[:, 0], "gaze_y_deg": recording.gaze_deg[:, 1]}
    return pd.DataFrame(sample_columns(recording) | mean)


def results_frame(analyses: Iterable[TrialAnalysis]) -> pd.DataFrame:
    """Return a row for each analysed trial, with the columns of an exported table."""
    summaries = [analysis.summary() for analysis in analyses]
    return _frame(*tabulate([(own_cells(summary), summary) for summary in summaries]))


def study_frame(
    study: Study | Path | str, *, notes: bool = False, dates: bool = False
) -> pd.DataFrame:
    """Return the table that ``export_study`` writes, computing the results that are missing."""
    with opened_for_export(study) as opened:
        return _frame(*Export(opened, Disclosure(notes, dates), quietly).tables())


def save_plot(analysis: TrialAnalysis, path: Path | str) -> None:
    """Draw the task's charts, or else the traces and their fit, into a .png, .svg or .pdf file."""
    result = analysis.result()
    sheet = task_sheet(View(analysis.recording, result))
    save_sheets(Path(path), [(readout.heading(result.summary), sheet)])


def _frame(results: Table, dictionary: Table) -> pd.DataFrame:
    frame = pd.DataFrame(list(results.rows), columns=list(results.columns))
    # A measure that is withheld for every trial is still a column of numbers.
    empty = frame.columns[frame.isna().all()]
    frame = frame.astype(dict.fromkeys(empty, float))
    frame.attrs["dictionary"] = {row["column"]: row["description"] for row in dictionary.rows}
    return frame
