"""What every tab of the Compare step has: the chosen trial, pickers, and work on an errand."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from PySide6.QtWidgets import QComboBox, QStackedWidget

from pursuitlab.analysis.norms.comparison import Comparison
from pursuitlab.analysis.norms.observation import Observation
from pursuitlab.analysis.norms.settings import NormSettings
from pursuitlab.analysis.norms.stimuli import like
from pursuitlab.app.compare.observing import StudyObserver
from pursuitlab.app.failures import explain
from pursuitlab.app.window.errand import Errand
from pursuitlab.app.window.parts.chart_view import ChartView
from pursuitlab.app.window.parts.widgets import Part, hint, holder, row
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import OnStage

NO_NORM = "Build or open a norm on the left, or create the demonstration study."


@dataclass(frozen=True, eq=False)
class Chosen:
    """The trial that is looked at. ``comparison`` is a reason where there is none."""

    observer: StudyObserver
    settings: NormSettings
    trial: Observation
    comparison: Comparison | str

    def alike(self, progress: OnStage, *, own: bool = False) -> list[Observation]:
        """Return the study's trials of the same stimulus, or only the subject's."""
        entries = self.observer.study.trials()
        entries = [e for e in entries if not own or e.subject == self.trial.subject]
        return like(self.trial, self.observer.observe(entries, self.settings.analysis, progress))

    def compared(self) -> Comparison:
        """Return the comparison, or raise why there is none."""
        if isinstance(self.comparison, str):
            raise PursuitLabError(self.comparison)
        return self.comparison


class Tab(QStackedWidget):
    """Pickers above a view, or above the reason why there is nothing to see."""

    def __init__(self, workspace: Workspace, *pickers: Part) -> None:
        super().__init__()
        self.errand = Errand(workspace, self.say_why)
        self.message = hint()
        self.addWidget(self.message)
        #: What stands above the view, and stays while there is only a message.
        self.pickers = holder(layout := row(*pickers))
        for place, part in enumerate(pickers):
            if isinstance(part, QComboBox):
                layout.setStretch(place, 1)
                part.activated.connect(self.refresh)
        self._chosen: Chosen | None = None

    def show_trial(self, chosen: Chosen | None) -> None:
        """Show a trial, or wait for one. Nothing of the trial before stays in view."""
        self._chosen = chosen
        self.errand.drop()
        self.say("Working…")
        if chosen:
            self._offer(chosen)
            self.refresh()

    def refresh(self) -> None:
        """Work the view out again, off the window's thread."""
        if self._chosen:
            self.errand.start(self._work(self._chosen), self._deliver)

    def say(self, text: str) -> None:
        """Show a message instead of the view."""
        self.message.setText(text)
        self.setCurrentIndex(0)

    def say_why(self, error: Exception) -> None:
        """Show why the work came to nothing."""
        self.say("Cancelled." if isinstance(error, CancelledError) else explain(error))

    def _deliver(self, outcome: Any) -> None:
        self.setCurrentIndex(1)
        self._draw(outcome)

    def _offer(self, chosen: Chosen) -> None:
        """Fill the pickers for a trial."""

    def _work(self, chosen: Chosen) -> Callable[[OnStage], Any]:
        """Read the pickers, and return what another thread is to do."""
        raise NotImplementedError

    def _draw(self, outcome: Any) -> None:
        raise NotImplementedError


class ChartTab(Tab):
    """A tab whose work gives a sheet of charts."""

    def __init__(self, workspace: Workspace, *pickers: Part) -> None:
        super().__init__(workspace, *pickers)
        self.charts = ChartView()
        self.addWidget(self.charts)

    def _draw(self, outcome: Any) -> None:
        self.charts.draw(outcome)
