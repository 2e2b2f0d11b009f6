"""Where a table of trials comes from, and the one call that examines it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

from pursuitlab.analysis.cohort.reading import read_trial_table, table_of_columns
from pursuitlab.analysis.cohort.settings import Method, Question
from pursuitlab.analysis.cohort.table import TrialTable
from pursuitlab.app.exchange.exporting import Export, opened_for_export
from pursuitlab.app.exchange.results_table import Disclosure
from pursuitlab.records.reading import OnStage, quietly
from pursuitlab.records.result import Result
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.sources import study_folder
from pursuitlab.records.study import Study


class Frame(Protocol):
    """A data frame, or a dictionary of columns."""

    def items(self) -> Iterable[tuple[Any, Any]]:
        """Give each column's name and cells."""


def classify(
    table: Path | str | Study | Frame,
    target: str | Sequence[str],
    group: str,
    *,
    progress: OnStage = quietly,
    **options: Any,
) -> Result:
    """Compare and classify the classes in ``target``, where ``group`` names each trial's person.

    ``options`` are fields of ``Question`` and ``Method``, or ``preset``. See docs/cohort.md.
    """
    asked = {key: options.pop(key) for key in Question.model_fields if key in options}
    question = parse_settings(Question, asked | {"target": target, "person": group}, "classify")
    method = parse_settings(Method, options, "classify")
    loaded = load_table(table, (*question.target, group), progress)
    from pursuitlab.analysis.cohort.examination import examine  # Takes over a second to import.

    return examine(loaded, question, method, progress)


def load_table(
    source: Path | str | Study | Frame, expected: Sequence[str] = (), progress: OnStage = quietly
) -> TrialTable:
    """Return the trials of a file, a study or a data frame."""
    if isinstance(source, Study):
        return table_of_columns(str(source.path), study_columns(source, progress))
    if not isinstance(source, Path | str):
        return table_of_columns("the table", source.items())
    if not (Path(source).is_dir() or study_folder(Path(source))):
        return read_trial_table(Path(source), expected)
    with opened_for_export(source) as study:
        return load_table(study, progress=progress)


def study_columns(
    study: Study, progress: OnStage, *, in_workers: bool = False
) -> list[tuple[str, list[Any]]]:
    """Return the columns of a study's exported table, computing the results that are missing."""
    results, _ = Export(study, Disclosure(notes=True), progress, in_workers=in_workers).tables()
    return [(name, [row.get(name) for row in results.rows]) for name in results.columns]
