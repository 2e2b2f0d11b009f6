"""The Compare step's controls: which norm is in use, and building, opening or exporting one."""

from collections.abc import Callable
from datetime import datetime
from itertools import count
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QFormLayout, QSpinBox, QWidget

from pursuitlab.analysis.norms.building import Built
from pursuitlab.analysis.norms.norm import Norm
from pursuitlab.analysis.norms.norm_file import PERSONAL_DATA, SUFFIX, load_norm
from pursuitlab.analysis.norms.settings import DENSITY_LABELS, NormSettings
from pursuitlab.app.compare import wording
from pursuitlab.app.compare.norms import build_in_study, export_chosen
from pursuitlab.app.compare.observing import observer_of
from pursuitlab.app.compare.selection import Selection, groups_of
from pursuitlab.app.window.errand import Errand
from pursuitlab.app.window.parts.dialogs import Confirmation, SettingsDialog
from pursuitlab.app.window.parts.saving import ask_where_to_save
from pursuitlab.app.window.parts.settings_form import SettingsForm
from pursuitlab.app.window.parts.widgets import (
    STRETCH,
    button,
    choice,
    column,
    label,
    row,
    show_text,
)
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import OnStage

_KINDS = f"Norms (*{SUFFIX});;All files (*)"
_OLDEST = 130


class NormPanel(QWidget):
    """Changes the study's chosen norm. Its long work goes through ``errand``."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._settings = workspace, NormSettings()
        self.errand = Errand(workspace, workspace.notice)
        self.description, self._left_out = label(wrap=True), label(role="muted", wrap=True)
        self.group, self.density = choice(), choice()
        self.ages = QSpinBox(maximum=_OLDEST), QSpinBox(maximum=_OLDEST, value=_OLDEST)
        for name, text in DENSITY_LABELS.items():
            self.density.addItem(text, name)
        self.build = button("Build a norm (B)", self._build, "primary")
        self.export, self.drop = (
            button("Export…", self._ask_to_export),
            button("Use none", self._drop),
        )
        self.demonstrate = button("Create a demonstration study", self._demonstrate)
        controls = QFormLayout()
        controls.addRow(label("Group"), self.group)
        controls.addRow(label("Ages"), row(self.ages[0], label("to"), self.ages[1], STRETCH))
        controls.addRow(label("Density"), self.density)
        self.setLayout(
            column(
                label("Norm in use", "heading"),
                self.description,
                self._left_out,
                row(button("Open…", self._ask_for_norm), self.export, self.drop),
                label(""),
                label("Controls", "heading"),
                controls,
                button("More settings…", self._ask_for_settings, "link"),
                self.build,
                STRETCH,
                self.demonstrate,
            )
        )
        self.errand.progressed.connect(self._enable)
        workspace.study_changed.connect(lambda: show_text(self._left_out, ""))
        self._left_out.hide()

    def list_groups(self) -> None:
        """Offer the study's groups, and prefer one that sounds like controls."""
        study, before = self._workspace.study, self.group.currentData()
        groups = groups_of(study) if study else []
        self.group.clear()
        for group in groups:
            self.group.addItem(group, group)
        if not groups:
            self.group.addItem("Everyone", None)
        likely = [g for g in groups if g == before] + [g for g in groups if _sounds_healthy(g)]
        self.group.setCurrentIndex(groups.index(likely[0]) if likely else -bool(groups))
        self.group.setPlaceholderText("Choose")

    def show_norm(self, path: Path | None, norm: Norm | str | None) -> None:
        """Describe the chosen norm, or say why it cannot be read."""
        lines = wording.norm_lines(norm) if isinstance(norm, Norm) else [norm or ""]
        none = "None yet. Build one from your controls, or open one from another clinic."
        self.description.setText("\n".join([path.stem, *lines]) if path else none)
        self.export.setEnabled(isinstance(norm, Norm))
        self.drop.setEnabled(path is not None)

    def use(self, path: Path) -> None:
        """Choose a norm's file, if it can be read."""
        study = self._workspace.require_study()

        def choose(_progress: OnStage) -> None:
            load_norm(path)
            study.choose_norm(path)

        self._start(choose)

    def save_copy(self, path: Path) -> None:
        """Export the chosen norm."""
        observer = observer_of(self._workspace.require_study())
        self._start(lambda progress: export_chosen(observer, path, progress))

    def _start(self, work: Callable[[OnStage], object]) -> None:
        self._workspace.noticed.emit("")
        self.errand.start(work, self._done)

    def _done(self, outcome: object) -> None:
        left_out = outcome.left_out if isinstance(outcome, Built) else {}
        lines = [f"{t.subject}, trial {t.trial}: {why}" for t, why in left_out.items()]
        more = [f"…and {len(lines) - 3} more."] * (len(lines) > 3)
        show_text(self._left_out, "\n".join(["Left out:", *lines[:3], *more]) * bool(lines))
        self.changed.emit()

    def _enable(self, stage: str, _fraction: float) -> None:
        for action in (self.build, self.demonstrate):
            action.setEnabled(not stage)

    def _build(self) -> None:
        if self.group.currentIndex() < 0:
            raise PursuitLabError("Choose the group that holds the controls.")
        study, (youngest, oldest) = self._workspace.require_study(), (a.value() for a in self.ages)
        selection = Selection(
            group=self.group.currentData(),
            youngest=youngest or None,
            oldest=None if oldest == _OLDEST else oldest,
        )
        settings = self._settings.model_copy(update={"density": self.density.currentData()})
        out = _unused(study.path, f"Controls {datetime.now():%Y-%m-%d}", SUFFIX)
        self._start(lambda tell: build_in_study(observer_of(study), out, settings, selection, tell))

    def _drop(self) -> None:
        study = self._workspace.require_study()
        self._start(lambda _: study.choose_norm(None))

    def _ask_for_settings(self) -> None:
        def keep(settings: NormSettings) -> None:
            self._settings = settings
            self.density.setCurrentIndex(self.density.findData(settings.density))

        values = dict(self._settings) | {"density": self.density.currentData()}
        hint = label("The published thresholds flag healthy people far too often.", "muted")
        SettingsDialog(self, "Use these settings", SettingsForm(NormSettings, values), keep, hint)

    def _ask_for_norm(self) -> None:
        folder = str(self._workspace.study.path) if self._workspace.study else ""
        if name := QFileDialog.getOpenFileName(self, "Open a norm", folder, _KINDS)[0]:
            self.use(Path(name))

    def _ask_to_export(self) -> None:
        def ask_where() -> None:
            ask_where_to_save(self, "Export", f"controls{SUFFIX}", {SUFFIX: "Norm"}, self.save_copy)

        Confirmation(self, PERSONAL_DATA, "Export the norm", ask_where)

    def _demonstrate(self) -> None:
        self._workspace.require_rest("opening another study")
        beside = self._workspace.preferences.study_or_default.parent
        folder = _unused(beside, "PursuitLab demonstration")

        def create(progress: OnStage) -> None:
            progress("Starting", 0)
            from pursuitlab.app.compare.demonstration import create_demonstration

            beside.mkdir(parents=True, exist_ok=True)
            create_demonstration(folder, progress=progress)

        self.errand.start(create, lambda _: self._workspace.open_study(folder))


def _sounds_healthy(group: str) -> bool:
    return group == "hc" or any(word in group for word in ("control", "healthy"))


def _unused(folder: Path, stem: str, suffix: str = "") -> Path:
    paths = (folder / f"{stem}{f' ({n})' * (n > 1)}{suffix}" for n in count(1))
    return next(path for path in paths if not path.exists())
