"""The Subject step's longer work: a visit's report, and backing up and verifying the study."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog, QWidget

from pursuitlab.app.window.parts.progress import ProgressDialog
from pursuitlab.app.window.parts.saving import ask_where_to_save
from pursuitlab.app.window.parts.widgets import button
from pursuitlab.app.window.subject.visit_dialogs import TextDialog
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.reading import OnStage
from pursuitlab.records.study.safekeeping import Verification, back_up, verify
from pursuitlab.records.visit import Visit

_T = TypeVar("_T")
_NAME_CHARACTERS = 50


class StudyErrands:
    """Each shows its progress, can be cancelled, and then says what it did."""

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        self._parent, self._workspace = parent, workspace

    def ask_for_report(self, visit: Visit) -> None:
        """Ask where a visit's PDF is to go."""
        code = re.sub(r"[^\w-]+", "_", visit.subject)[:_NAME_CHARACTERS]
        name = f"report {code} {visit.started_at:%Y-%m-%d} visit {visit.id}.pdf"
        suggested = self._workspace.require_study().path.parent / name
        report = partial(self.report, visit)
        ask_where_to_save(self._parent, "Report", suggested, {".pdf": "PDF"}, report)

    def report(self, visit: Visit, out: Path | None = None) -> None:
        """Show a visit's paragraphs to copy, after writing its PDF if there is to be one."""
        from pursuitlab.app.report.paragraphs import PARAGRAPHS
        from pursuitlab.app.report.writing import report_visit

        study = self._workspace.require_study()
        write = partial(report_visit, study, visit.subject, out, visit=visit.id, overwrite=True)

        def show(paragraphs: dict[str, str]) -> None:
            texts = {PARAGRAPHS[name][0]: text for name, text in paragraphs.items()}
            opener = [button("Open the PDF", partial(_open, out))] if out else []
            TextDialog(self._parent, f"Saved {out.name}" if out else "Paragraphs", texts, *opener)

        self._run("Report", lambda progress: write(progress=progress, in_workers=True), show)

    def ask_to_back_up(self) -> None:
        """Ask for a place, and make a dated folder there."""
        study = self._workspace.require_study()
        if place := QFileDialog.getExistingDirectory(self._parent, "Back up into this folder"):
            out = Path(place) / f"{study.path.name} {datetime.now():%Y-%m-%d %H%M%S}"
            self._run("Back up", partial(back_up, study, out), partial(self._tell, "The backup"))

    def verify(self) -> None:
        """Read all of the study back."""
        study = self._workspace.require_study()
        self._run("Verify", partial(verify, study), partial(self._tell, "The study"))

    def _tell(self, what: str, found: Verification) -> None:
        if found.problems:
            TextDialog(self._parent, "Verify", {f"{what} has problems": found.describe()})
        else:
            self._workspace.told.emit(f"{what} {found.describe()}")

    def _run(self, title: str, work: Callable[[OnStage], _T], then: Callable[[_T], object]) -> None:
        self._workspace.noticed.emit("")
        ProgressDialog(
            self._parent, self._workspace, title, work, then, self._workspace.notice, exclusive=True
        )


def _open(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))
