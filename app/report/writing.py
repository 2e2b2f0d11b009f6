"""Writes a visit's report to a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pursuitlab.app.exchange.exporting import opened_for_export
from pursuitlab.app.report.examination import Examination, examine
from pursuitlab.app.report.paragraphs import PARAGRAPHS
from pursuitlab.records.drafts import draft_files
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import OnStage, quietly
from pursuitlab.records.study import Study


def report_visit(
    study: Study | Path | str,
    code: str,
    out: Path | str | None = None,
    *,
    visit: int | None = None,
    overwrite: bool = False,
    progress: OnStage = quietly,
    in_workers: bool = False,
) -> dict[str, str]:
    """Write a visit's PDF if ``out`` is given, and return its ``letter`` and ``methods`` text.

    The visit is the subject's latest by default. An earlier report at ``out`` is replaced, and
    any other file only with ``overwrite``. Many missing results are computed in spawned workers,
    so a script must call this under ``if __name__ == "__main__":``.
    """
    with opened_for_export(study) as opened:
        gather = partial(examine, opened, code, visit, progress, in_workers=in_workers)
        if out is None:
            examination = gather()
        else:
            with _draft(Path(out), overwrite) as draft:
                _write(examination := gather(), draft, progress)
            opened.log_copy("report", out, [examination.subject.code])
    return {name: write(examination) for name, (_, write) in PARAGRAPHS.items()}


@contextmanager
def _draft(out: Path, overwrite: bool) -> Iterator[Path]:
    from pursuitlab.app.report.pdf import is_report

    if out.suffix.lower() != ".pdf":
        raise PursuitLabError(f"{out}: a report's name must end in .pdf")
    with draft_files([out], overwrite=overwrite or (out.is_file() and is_report(out))) as [draft]:
        yield draft


def _write(examination: Examination, path: Path, progress: OnStage) -> None:
    # Qt and matplotlib take a second to load, which the paragraphs alone do not need.
    from pursuitlab.app.report.pdf import render
    from pursuitlab.app.report.sections import compose

    path.write_bytes(render(compose(examination), partial(progress, "Drawing the pages")))
