"""The File menu: what comes into the window from the disk, and what goes out to it."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import cache, partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QDropEvent, QKeySequence
from PySide6.QtWidgets import QFileDialog, QMainWindow

from pursuitlab.app.exchange.exporting import Export, Exported
from pursuitlab.app.exchange.importing import Importer, describe
from pursuitlab.app.exchange.results_table import Disclosure
from pursuitlab.app.shelf import Item
from pursuitlab.app.window.files.exchange_dialogs import ExportDialog, ImportDialog
from pursuitlab.app.window.files.queue import FileQueue
from pursuitlab.app.window.files.target_dialog import OWN_TARGET, TargetChoice, TargetDialog
from pursuitlab.app.window.parts.progress import ProgressDialog
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import OnStage, Reading
from pursuitlab.records.sources import RecordingFile, study_folder
from pursuitlab.records.study import Study
from pursuitlab.records.study.database import FILE_NAME
from pursuitlab.records.study.imports import Imported

_PATTERNS = "*.csv *.tsv *.txt *.log *.asc *.xlsx *.parquet *.gz"
_BANNER_LINES = 5


class FileMenu(QObject):
    """Hands each file that is read to ``show_file``. ``reviewed`` gives the trial in Review."""

    def __init__(
        self,
        window: QMainWindow,
        workspace: Workspace,
        show_file: Callable[[RecordingFile], None],
        reviewed: Callable[[], Item | None],
    ) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self._show_file, self._reviewed = show_file, reviewed
        self._last_target = OWN_TARGET
        menu = window.menuBar().addMenu("&File")
        menu.addAction("&Open recording files…", QKeySequence("Ctrl+O"), self.ask_for_files)
        menu.addAction("Open a &folder of recordings, or BIDS…", self.ask_for_folder)
        menu.addAction("Open or create a &study…", QKeySequence("Ctrl+Shift+O"), self.ask_for_study)
        menu.addSeparator()
        menu.addAction("Choose the &target of the file in Review…", self.ask_for_target)
        menu.addAction("Import the file in &Review…", self.import_reviewed)
        menu.addAction("&Import files…", QKeySequence("Ctrl+I"), self.ask_to_import_files)
        menu.addAction("Import a fol&der, a study or BIDS…", self.ask_to_import_folder)
        menu.addAction("&Export the study…", QKeySequence("Ctrl+E"), self.ask_to_export)
        menu.addSeparator()
        menu.addAction("&Quit", QKeySequence("Ctrl+Q"), window.close)
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:  # noqa: N802
        """Open what is dropped on the window."""
        if not isinstance(event, QDropEvent):
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        if paths:
            event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the source would delete.
            event.accept()
            if event.type() == QEvent.Type.Drop:
                QTimer.singleShot(0, self, partial(self.open_paths, paths))  # Out of Qt's call.
        return bool(paths)

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Open studies, recording files and folders of them. One bad file stops no other."""
        self._workspace.noticed.emit("")
        sources = [source for path in paths for source in _sources_in(path)]
        for folder in filter(None, map(study_folder, sources)):
            self._workspace.open_study(folder)
        self._open([path for path in sources if not study_folder(path)], Reading(), None)

    def ask_for_study(self) -> None:
        """Let the user choose a study's folder."""
        for folder in self._folder("Open a study, or a folder for a new one"):
            self._workspace.noticed.emit("")
            self._workspace.open_study(folder)

    def ask_for_files(self) -> None:
        """Let the user choose recording files to review."""
        self.open_paths(self._files("Open recording files"))

    def ask_for_folder(self) -> None:
        """Let the user choose a folder of recordings to review."""
        self.open_paths(self._folder("Open a folder of recordings, or a BIDS data set"))

    def ask_for_target(self) -> None:
        """Read the file in Review again, with a target from elsewhere."""
        file, trial = self._reviewed_file()

        def reread(target: TargetChoice) -> None:
            self._last_target = target
            self._open([file.path], file.reading, target)

        TargetDialog(self._window, file.recording(trial), self._last_target, reread)

    def import_reviewed(self) -> None:
        """Import the file in Review, just as it was read."""
        file, _ = self._reviewed_file()
        self.import_paths([file.path], file.reading)

    def ask_to_import_files(self) -> None:
        """Let the user choose files to import."""
        self.import_paths(self._files("Import recording files"))

    def ask_to_import_folder(self) -> None:
        """Let the user choose a folder to import."""
        self.import_paths(self._folder("Import a folder of recordings, a study or a BIDS data set"))

    def import_paths(self, paths: Sequence[Path], reading: Reading | None = None) -> None:
        """Ask whose recordings these are, and import them."""
        if sources := [source for path in paths for source in _sources_in(path)]:
            study = self._idle_study()
            begin = partial(self._import, study, sources, reading or Reading())
            offer = reading is None and not any(map(study_folder, sources))
            ImportDialog(self._window, study, sources, begin, offer_target=offer)

    def ask_to_export(self) -> None:
        """Ask what to export where, and do so."""
        if not (self._workspace.study and self._workspace.study.trials()):
            raise PursuitLabError("There is nothing to export: record or import a trial first.")
        study = self._idle_study()
        ExportDialog(self._window, study, partial(self._export, study))

    def _open(self, paths: list[Path], reading: Reading, target: TargetChoice | None) -> None:
        aim = _aiming(target)

        def read(path: Path, reading: Reading, progress: OnStage) -> RecordingFile:
            return RecordingFile(path, aim(reading), partial(progress, f"Reading {path.name}"))

        def show(files: list[RecordingFile], problems: list[str]) -> None:
            for file in files:
                self._show_file(file)
            if files and lacks_target(files[-1]):
                advice = "To measure pursuit, choose one in the File menu."
                problems.append(f"{files[-1].path.name} has no target. {advice}")
            self._tell(problems)

        if paths:
            FileQueue(self._window, self._workspace, "Open", read).start(paths, reading, show)

    def _import(
        self,
        study: Study,
        paths: list[Path],
        start: Reading,
        importer: Importer,
        target: TargetChoice,
    ) -> None:
        aim = _aiming(target if target.values else None)

        def add(path: Path, reading: Reading, progress: OnStage) -> Imported:
            return importer.add(path, aim(reading), progress)

        def show(outcomes: list[Imported], problems: list[str]) -> None:
            if trials := [trial for outcome in outcomes for trial in outcome.added + outcome.known]:
                self._workspace.choose_subject(study.entry(trials[-1]).subject)
                self._workspace.subject_changed.emit()
                self._workspace.study_changed.emit()
                self._workspace.step_wanted.emit("Review")
            self._tell(problems, [f"{o.source.name}: {describe(o)}." for o in outcomes])

        queue = FileQueue(self._window, self._workspace, "Import", add, exclusive=True)
        queue.start(paths, start, show)

    def _export(self, study: Study, kind: str, out: Path, shown: Disclosure, anew: bool) -> None:
        def write(progress: OnStage) -> Exported:
            return Export(study, shown, progress, in_workers=True).write(kind, out, overwrite=anew)

        def show(done: Exported) -> None:
            self._workspace.study_changed.emit()
            self._tell(done.problems, [done.describe()])

        def failed(error: Exception) -> None:
            if isinstance(error, CancelledError):
                self._tell([], ["The export was cancelled, and nothing was written."])
            else:
                self._workspace.notice(error)

        ProgressDialog(self._window, self._workspace, "Export", write, show, failed, exclusive=True)

    def _idle_study(self) -> Study:
        self._workspace.require_rest("importing or exporting")
        return self._workspace.require_study()

    def _reviewed_file(self) -> tuple[RecordingFile, int]:
        item = self._reviewed()
        if item is None or not isinstance(item.source, RecordingFile):
            raise PursuitLabError("Open a recording file, and choose it in Review, first.")
        return item.source, item.entry.id

    def _files(self, title: str) -> list[Path]:
        kinds = f"Recordings ({_PATTERNS});;All files (*)"
        return [*map(Path, QFileDialog.getOpenFileNames(self._window, title, "", kinds)[0])]

    def _folder(self, title: str) -> list[Path]:
        folder = QFileDialog.getExistingDirectory(self._window, title)
        return [Path(folder)] if folder else []

    def _tell(self, problems: Sequence[str], outcomes: Sequence[str] = ()) -> None:
        lines = [*problems, *outcomes]
        more = len(lines) - _BANNER_LINES
        shown = [*lines[:_BANNER_LINES], f"And {more} more."] if more > 1 else lines
        (self._workspace.noticed if problems else self._workspace.told).emit("\n".join(shown))


def _aiming(target: TargetChoice | None) -> Callable[[Reading], Reading]:
    """Return what gives a reading the chosen target, which is worked out only once."""
    if target is None:
        return lambda reading: reading
    source = cache(target.source)
    return lambda reading: reading.model_copy(update={"target": source()})


def lacks_target(file: RecordingFile) -> bool:
    """Design fluency has a drawing, and needs no target."""
    recordings = (file.recording(entry.id) for entry in file.trials())
    return all(each.target is None and each.drawing is None for each in recordings)


def _sources_in(path: Path) -> list[Path]:
    """Return a source itself, or the recording files in a folder that is no source."""
    if study_folder(path) != path or (path / FILE_NAME).exists():
        return [path]
    suffixes = _PATTERNS.replace("*", "").split()
    found = [p for p in sorted(path.glob("[!.]*")) if p.suffix.lower() in suffixes and p.is_file()]
    if not found:
        raise PursuitLabError(f"{path}: this folder holds no study and no recording files")
    return found
