"""Asks whose recordings are imported, and what is exported where."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QCompleter, QFileDialog, QFormLayout, QLineEdit, QWidget

from pursuitlab.app.exchange.exporting import table_files
from pursuitlab.app.exchange.importing import Importer
from pursuitlab.app.exchange.results_table import Disclosure
from pursuitlab.app.window.files.target_dialog import OWN_TARGET, TargetChoice, TargetDialog
from pursuitlab.app.window.parts.dialogs import Question
from pursuitlab.app.window.parts.widgets import ElidedLabel, button, choice, label, row, show_text
from pursuitlab.records.drafts import require_empty
from pursuitlab.records.entries import Subject
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.study import Study

_TABLE = "One row for each trial, with its quality, measures and parameters, and a data dictionary."
#: The name, the format, the end of the suggested path, and what is written.
_EXPORTS = [
    ("Results for Excel (.xlsx)", "table", "results.xlsx", _TABLE),
    ("Results as text (.csv)", "table", "results.csv", _TABLE),
    ("Results as Parquet", "table", "results.parquet", _TABLE),
    ("Samples", "samples", "samples", "A new folder with a table of gaze and target per trial."),
    ("BIDS data set", "bids", "BIDS", "A new folder with gaze, target, events and fits."),
]


class ImportDialog(Question):
    """No subject is filled in beforehand: a hasty Enter must not give a file to the wrong one."""

    def __init__(
        self,
        parent: QWidget,
        study: Study,
        paths: Sequence[Path],
        accept: Callable[[Importer, TargetChoice], object],
        *,
        offer_target: bool,
    ) -> None:
        super().__init__(parent)
        self._study, self._accept, self._target = study, accept, OWN_TARGET
        self._have_codes = all(path.is_dir() for path in paths)
        self._known = [subject.code for subject in study.subjects()]
        self.subject = choice()
        self.subject.setEditable(True)
        self.subject.addItems(self._known)
        self.subject.setCurrentIndex(-1)
        # Completing in the line would turn a new S1 into an old S10.
        if completer := self.subject.completer():
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
        form = QFormLayout()
        form.addRow(label("Into the study"), ElidedLabel(str(study.path)))
        form.addRow(label("Subject"), self.subject)
        self.person = QLineEdit(placeholderText="only if the source holds several people")
        form.addRow(label("Named there as"), self.person)
        self._target_title = label(OWN_TARGET.title)
        if offer_target:
            change = button("Change…", self._ask_for_target)
            form.addRow(label("Target"), row(self._target_title, change, grow=self._target_title))
        advice = "Choose a subject, or type a new code. Use a code, never a name."
        advice += " Leave it empty to keep the codes that the source has." * self._have_codes
        what = paths[0].name if len(paths) == 1 else f"{len(paths)} files of one visit"
        heading = ElidedLabel(f"Import {what}", "heading")
        self.ask("Import", "Import", heading, form, label(advice, "muted", wrap=True))
        self.subject.setFocus()

    def answer(self) -> Callable[[], object]:
        """Check the code."""
        importer = Importer(self._study, self._code(), self.person.text().strip() or None)
        return partial(self._accept, importer, self._target)

    def _code(self) -> str | None:
        if not (typed := self.subject.currentText().strip()):
            if not self._have_codes:
                raise PursuitLabError("Choose or type the subject's code.")
            return None
        code = parse_settings(Subject, {"code": typed}, "The subject").code
        alike = [known for known in self._known if known.casefold() == code.casefold()]
        if alike and code not in alike:
            raise PursuitLabError(f"This study already has a subject {alike[0]}.")
        return code

    def _ask_for_target(self) -> None:
        def keep(target: TargetChoice) -> None:
            self._target = target
            self._target_title.setText(target.title)

        TargetDialog(self, None, self._target, keep)


class ExportDialog(Question):
    """Hands on the format, the path, what may be revealed, and whether to overwrite."""

    def __init__(
        self, parent: QWidget, study: Study, accept: Callable[[str, Path, Disclosure, bool], object]
    ) -> None:
        super().__init__(parent)
        self._study, self._accept = study, accept
        self.kind, self.path = choice(), QLineEdit()
        self.kind.addItems([name for name, *_ in _EXPORTS])
        self.notes = QCheckBox("Free text on visits and trials, file names and messages")
        self.dates = QCheckBox("The dates and times of the recordings")
        self.replace = QCheckBox("Replace it")
        self._advice = label(role="muted", wrap=True)
        form = QFormLayout()
        form.addRow(label("What"), self.kind)
        self._advice.setMinimumHeight(32)
        form.addRow(label(), self._advice)
        form.addRow(label("Where"), row(self.path, button("…", self._browse), grow=self.path))
        form.addRow(label("Include"), self.notes)
        form.addRow(label(), self.dates)
        form.addRow(label(), label("Both can help to identify a person.", "muted"))
        form.addRow(label(), self.replace)
        heading = ElidedLabel(f"Export {study.path.name}", "heading")
        self.ask("Export", "Export", heading, form)
        self.kind.currentIndexChanged.connect(self._suggest)
        self.path.textChanged.connect(self._forget_consent)
        self._suggest()

    def answer(self) -> Callable[[], object]:
        """Check the path, asking before anything is replaced."""
        kind, out = _EXPORTS[self.kind.currentIndex()][1], self._out
        if not out.is_absolute() or not out.parent.is_dir():
            raise PursuitLabError("Give a whole path, within a folder that exists.")
        if kind != "table":
            require_empty(out)
        elif (old := [p for p in table_files(out) if p.exists()]) and not self.replace.isChecked():
            self.replace.show()
            raise PursuitLabError(f"{old[0].name} exists. Choose another name, or tick Replace it.")
        shown = Disclosure(self.notes.isChecked(), self.dates.isChecked())
        return partial(self._accept, kind, out, shown, self.replace.isChecked())

    @property
    def _out(self) -> Path:
        return Path(self.path.text().strip())

    def _suggest(self) -> None:
        _, _, name, advice = _EXPORTS[self.kind.currentIndex()]
        folder = self._out.parent if self._out.is_absolute() else self._study.path.parent
        self.path.setText(str(folder / f"{self._study.path.name} {name}"))
        self._advice.setText(advice)

    def _forget_consent(self) -> None:
        self.replace.setChecked(False)
        self.replace.hide()
        show_text(self.problem, "")

    def _browse(self) -> None:
        quiet = QFileDialog.Option.DontConfirmOverwrite
        if name := QFileDialog.getSaveFileName(self, "Export", self.path.text(), options=quiet)[0]:
            self.path.setText(name)
