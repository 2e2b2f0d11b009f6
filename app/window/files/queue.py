"""Takes files in turn, asking for whatever a file does not say itself."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from PySide6.QtWidgets import QCheckBox, QWidget

from pursuitlab.app.failures import explain
from pursuitlab.app.window.files.eog_question import EogAnswer
from pursuitlab.app.window.files.mapping_dialog import MappingDialog
from pursuitlab.app.window.parts.dialogs import SettingsDialog
from pursuitlab.app.window.parts.progress import ProgressDialog
from pursuitlab.app.window.parts.settings_form import SettingsForm
from pursuitlab.app.window.parts.widgets import label
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import GeometryNeededError, MappingNeededError, ScaleNeededError
from pursuitlab.records.reading import ColumnMapping, Geometry, OnStage, Reading, preview_columns

_T = TypeVar("_T")


class FileQueue(Generic[_T]):
    """Does ``work`` on each file. One that fails, or is not answered for, stops no other."""

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        verb: str,
        work: Callable[[Path, Reading, OnStage], _T],
        *,
        exclusive: bool = False,
    ) -> None:
        self._window, self._workspace, self._verb = window, workspace, verb
        self._work, self._exclusive = work, exclusive
        self._outcomes: list[_T] = []
        self._problems: list[str] = []
        #: What the user has said of the screen, for every file that does not say it.
        self._for_all: dict[str, float] = {}
        self._eog_answer: dict[str, object] = {}

    def start(
        self, paths: Sequence[Path], reading: Reading, then: Callable[[list[_T], list[str]], object]
    ) -> None:
        """Begin. At the end ``then`` gets the outcomes, and a line for each file without one."""
        self._paths, self._reading, self._then = deque(paths), reading, then
        self._next()

    def _next(self) -> None:
        if self._paths:
            self._attempt(self._paths.popleft(), self._reading)
        else:
            self._then(self._outcomes, self._problems)

    def _attempt(self, path: Path, reading: Reading) -> None:
        ProgressDialog(
            self._window,
            self._workspace,
            f"{self._verb} {path.name}",
            partial(self._work, path, reading),
            self._succeeded,
            partial(self._failed, path, reading),
            exclusive=self._exclusive,
        )

    def _succeeded(self, outcome: _T) -> None:
        self._outcomes.append(outcome)
        self._next()

    def _skip(self, problem: str) -> None:
        self._problems.append(problem)
        self._next()

    def _failed(self, path: Path, reading: Reading, error: Exception) -> None:
        if isinstance(error, GeometryNeededError):
            self._complete_geometry(path, reading, error.known)
        elif isinstance(error, MappingNeededError) and error.columns:
            self._ask_for_mapping(path, reading, error)
        elif isinstance(error, ScaleNeededError):
            self._ask_for_scale(path, reading)
        elif isinstance(error, CancelledError):
            rest = f", with the {len(self._paths)} after it" * bool(self._paths)
            self._paths.clear()
            self._skip(f"{path.name} was cancelled{rest}.")
        else:
            self._skip(explain(error))

    def _complete_geometry(self, path: Path, reading: Reading, known: dict[str, float]) -> None:
        def retry(changes: dict[str, float]) -> None:
            geometry = reading.geometry.model_copy(update=changes)
            self._attempt(path, reading.model_copy(update={"geometry": geometry}))

        def accept(geometry: Geometry) -> None:
            # What the file says is left to it, since it may differ between its recordings.
            changes = {key: v for key, v in geometry if v is not None and v != _shown(known, key)}
            self._for_all = changes if for_all.isChecked() else {}
            retry(changes)

        if lacking := {key: v for key, v in self._for_all.items() if key not in known}:
            retry(lacking)
            return
        why = f"{path.name} is not in degrees. Which screen was it recorded on?"
        why += " What is known so far is filled in." * bool(known)
        for_all = QCheckBox("Use this for the remaining files too, where they lack it")
        form = SettingsForm(Geometry, {key: _shown(known, key) for key in known})
        for entry in form.fields.values():
            entry.setProperty("placeholderText", "")
        extras = [label(why, wrap=True), *[for_all] * bool(self._paths)]
        dialog = SettingsDialog(self._window, self._verb, form, accept, *extras)
        dialog.rejected.connect(lambda: self._skip(f"{path.name} was left out: no geometry."))
        next((entry for key, entry in form.fields.items() if key not in known), form).setFocus()

    def _ask_for_mapping(self, path: Path, reading: Reading, error: MappingNeededError) -> None:
        def accept(mapping: ColumnMapping) -> None:
            self._reading = self._reading.model_copy(update={"mapping": mapping})
            self._attempt(path, reading.model_copy(update={"mapping": mapping}))

        def ask(preview: dict[str, Floats]) -> None:
            dialog = MappingDialog(self._window, path.name, error.columns, preview, accept)
            dialog.rejected.connect(lambda: self._skip(f"{path.name} was left out: no mapping."))

        self._workspace.in_background(
            partial(preview_columns, path), ask, lambda cause: self._skip(explain(cause))
        )

    def _ask_for_scale(self, path: Path, reading: Reading) -> None:
        def accept(answer: EogAnswer) -> None:
            self._eog_answer = dict(answer)
            self._workspace.in_background(
                partial(answer.applied, reading, self._problems.append),
                partial(self._attempt, path),
                partial(self._failed, path, reading),
            )

        why = label(f"{path.name} is in microvolts. Which channels, counted from 1?", wrap=True)
        form = SettingsForm(EogAnswer, self._eog_answer)
        dialog = SettingsDialog(self._window, self._verb, form, accept, why)
        dialog.rejected.connect(lambda: self._skip(f"{path.name} was left out: no scale."))


def _shown(known: dict[str, float], key: str) -> float | None:
    return round(known[key], 2) if key in known else None
