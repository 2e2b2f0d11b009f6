"""The File menu: what comes into the window from the disk."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFileDialog, QMainWindow

from pursuitlab.app.window.settings_form import SettingsDialog, SettingsForm
from pursuitlab.app.window.widgets import label
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.errors import GeometryNeededError
from pursuitlab.records.screen import Screen
from pursuitlab.records.sources import RecordingFile, study_folder


class FileMenu:
    """Opens studies and recording files, and hands each file that is read to ``show_file``."""

    def __init__(
        self, window: QMainWindow, workspace: Workspace, show_file: Callable[[RecordingFile], None]
    ) -> None:
        self._window, self._workspace, self._show_file = window, workspace, show_file
        self._last_screen: Screen | None = None
        menu = window.menuBar().addMenu("&File")
        menu.addAction("&Open recording files…", QKeySequence("Ctrl+O"), self.ask_for_files)
        menu.addAction("Open or create a &study…", QKeySequence("Ctrl+Shift+O"), self.ask_for_study)
        menu.addSeparator()
        menu.addAction("&Quit", QKeySequence("Ctrl+Q"), window.close)

    def open_paths(self, paths: Sequence[Path], screen: Screen | None = None) -> None:
        """Open a study, or recording files. One bad file does not stop the others."""
        self._workspace.noticed.emit("")
        for path in paths:
            if folder := study_folder(path):
                self._workspace.open_study(folder)
            else:
                self._workspace.in_background(
                    partial(RecordingFile, path, screen),
                    self._show_file,
                    partial(self._not_opened, path),
                )

    def ask_for_study(self) -> None:
        """Let the user choose a study's folder."""
        title = "Open a study, or a folder for a new one"
        if folder := QFileDialog.getExistingDirectory(self._window, title):
            self.open_paths([Path(folder)])

    def ask_for_files(self) -> None:
        """Let the user choose recording files."""
        kinds = "Recordings (*.csv *.tsv *.txt *.gz);;All files (*)"
        names, _ = QFileDialog.getOpenFileNames(self._window, "Open recording files", "", kinds)
        self.open_paths([Path(name) for name in names])

    def _not_opened(self, path: Path, error: Exception) -> None:
        if not isinstance(error, GeometryNeededError):
            self._workspace.notice(error)
            return

        def retry(screen: Screen) -> None:
            self._last_screen = screen
            self.open_paths([path], screen)

        why = label(f"{path.name} is not in degrees. Which screen was it recorded on?", wrap=True)
        form = SettingsForm(Screen, dict(self._last_screen or {}))
        SettingsDialog(self._window, "Open", form, retry, why)
