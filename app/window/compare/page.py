"""Step 6: a subject against the controls, between groups and against their earlier visits."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QProgressBar, QStackedWidget, QTabBar, QWidget

from pursuitlab.analysis.norms.comparison import Comparison
from pursuitlab.analysis.norms.norm import Norm
from pursuitlab.analysis.norms.settings import NormSettings
from pursuitlab.app.charts import profile
from pursuitlab.app.compare import wording
from pursuitlab.app.compare.norms import chosen_norm, compare_trial
from pursuitlab.app.compare.observing import observer_of
from pursuitlab.app.compare.selection import group_key
from pursuitlab.app.readout import ORIGIN_MARKS
from pursuitlab.app.window.compare import tabs
from pursuitlab.app.window.compare.norm_panel import NormPanel
from pursuitlab.app.window.compare.tabs import NO_NORM, Chosen, Tab
from pursuitlab.app.window.errand import Errand
from pursuitlab.app.window.parts.widgets import (
    button,
    card,
    choice,
    column,
    holder,
    label,
    on_key,
    row,
    scrolled,
    show_text,
)
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.entries import TrialEntry
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.study import Study

_NO_TRIAL = "There is no trial to compare yet. Record one, or create the demonstration study."
_Loaded = tuple[Path | None, Norm | str | None, Chosen | None]


class ComparePage(QWidget):
    """Works out only the tab that is showing, and only while the page is."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._follow_subject = workspace, True
        self._entries: list[TrialEntry] = []
        self.chosen: Chosen | None = None
        self.panel, self._errand = NormPanel(workspace), Errand(workspace, self._say)
        self.subjects, self.trials = choice(), choice()
        self.verdict, self._mark = label(), label(role="mark")
        self.sentence, self.notes = label(wrap=True), label(role="muted", wrap=True)
        group = self.panel.group.currentData
        self.views: dict[str, Tab] = {
            "Gaze profile": tabs.ProfileTab(
                workspace, profile.heat_map, profile.one_instant, profile.timeline
            ),
            "Measures": tabs.MeasuresTab(workspace),
            "Parameters": tabs.ParametersTab(workspace),
            "Mixtures": tabs.GroupsTab(workspace, group),
            "Groups and score": tabs.ScoreTab(workspace, group),
            "Visits": tabs.VisitsTab(workspace),
            "Normality": tabs.ProfileTab(workspace, profile.quantiles, profile.normality),
        }
        self.tabs, self._stack = QTabBar(expanding=False), QStackedWidget()
        for name, view in self.views.items():
            self.tabs.addTab(name)
            self._stack.addWidget(holder(column(view.pickers, view, grow=view)))
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        self._stage, self._bar = label(role="muted"), QProgressBar(textVisible=False, maximum=1000)
        cancel = button("Cancel", self._cancel, "link")
        self.progress = holder(row(self._stage, self._bar, cancel, grow=self._bar))
        self.progress.hide()
        self.subjects.setFixedWidth(150)
        top = row(self.subjects, self.trials, self._mark, self.verdict, grow=self.trials)
        parts = top, self.sentence, self.notes, self.tabs, self._stack, self.progress
        centre = card(*parts, grow=self._stack)
        self.setLayout(row(card(scrolled(self.panel), width=280), centre, grow=centre))

    def _connect(self) -> None:
        self.subjects.activated.connect(self._list_trials)
        self.trials.activated.connect(self._load)
        self.tabs.currentChanged.connect(self._show_tab)
        self.panel.changed.connect(self._load)
        self.panel.group.activated.connect(self._show_tab)
        self._workspace.study_changed.connect(self._list_subjects)
        self._workspace.subject_changed.connect(lambda: setattr(self, "_follow_subject", True))
        for errand in self.errands:
            errand.progressed.connect(self._show_progress)
        if application := QApplication.instance():
            application.aboutToQuit.connect(self.panel.errand.cancel)
        on_key(self, "B", self.panel.build.click)
        for key, step in {"Ctrl+Left": -1, "Ctrl+Right": 1}.items():
            on_key(self, key, partial(self._step_tab, step))

    @property
    def errands(self) -> list[Errand]:
        """All of the page's background work, the norm panel's first."""
        return [self.panel.errand, self._errand, *(view.errand for view in self.views.values())]

    @property
    def view(self) -> Tab:
        """The tab that is showing."""
        return list(self.views.values())[self.tabs.currentIndex()]

    def showEvent(self, _event: object) -> None:
        """List what was recorded meanwhile."""
        self._list_subjects()

    def hideEvent(self, _event: object) -> None:
        """Leave the processor to the other steps. A norm that is being built is finished."""
        for errand in self.errands[1:]:
            errand.cancel()

    def _step_tab(self, step: int) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + step) % self.tabs.count())

    def _list_subjects(self) -> None:
        if not self.isVisible():
            return
        study, state, before = (
            self._workspace.study,
            self._workspace.lab.state,
            self.subjects.currentData(),
        )
        running = state.trial if state and state.is_in_trial else None
        self._entries = [e for e in study.trials() if e.id != running] if study else []
        recorded = {entry.subject for entry in self._entries}
        subjects = [s for s in study.subjects() if s.code in recorded] if study else []
        self.panel.list_groups()
        self.subjects.clear()
        for subject in subjects:
            self.subjects.addItem(
                " · ".join(filter(None, [subject.code, subject.group])), subject.code
            )
        others = [s.code for s in subjects if group_key(s.group) != self.panel.group.currentData()]
        wanted = [self._workspace.subject] * self._follow_subject + [before, *others]
        places = [self.subjects.findData(code) for code in wanted if code in recorded]
        self.subjects.setCurrentIndex(places[0] if places else 0)
        self._follow_subject = False
        self._list_trials()

    def _list_trials(self) -> None:
        self.trials.clear()
        for entry in reversed(self._entries):
            if entry.subject == self.subjects.currentData():
                day = (entry.started_at or "")[:10]
                self.trials.addItem(f"Trial {entry.id} · {day} · {entry.label}", entry.id)
        for picker in (self.subjects, self.trials):
            picker.setEnabled(picker.count() > 0)
        self._load()

    def _load(self) -> None:
        self._show_chosen(None)
        study, trial = self._workspace.study, self.trials.currentData()
        self._errand.start(lambda _: _read(study, trial), self._take)

    def _take(self, loaded: _Loaded) -> None:
        path, norm, chosen = loaded
        self.panel.show_norm(path, norm)
        self._show_chosen(chosen)
        if chosen is None:
            self._say(_NO_TRIAL)

    def _show_chosen(self, chosen: Chosen | None) -> None:
        self.chosen = chosen
        found = chosen.comparison if chosen and isinstance(chosen.comparison, Comparison) else None
        show_text(self._mark, ORIGIN_MARKS.get(chosen.trial.origin, "") if chosen else "")
        show_text(self.verdict, *(wording.badge(found) if found else ("", "")))
        show_text(self.sentence, wording.sentence(found) if found else "")
        show_text(self.notes, " ".join(found.notes) if found else "")
        self._show_tab()

    def _show_tab(self) -> None:
        self._stack.setCurrentIndex(self.tabs.currentIndex())
        for view in self.views.values():
            view.show_trial(self.chosen if view is self.view else None)
        if self.trials.count() == 0:
            self._say(_NO_TRIAL)

    def _say(self, text: str) -> None:
        self.view.say(text)

    def _show_progress(self, stage: str, fraction: float) -> None:
        self._stage.setText(stage)
        self._bar.setValue(round(1000 * fraction))
        self.progress.setVisible(bool(stage))

    def _cancel(self) -> None:
        if self.view.errand.is_running:
            self._say("Cancelled.")
        for errand in self.errands:
            errand.cancel()


def _read(study: Study | None, trial: int | None) -> _Loaded:
    if study is None:
        return None, None, None
    norm: Norm | str | None
    try:
        norm = chosen_norm(study)
    except PursuitLabError as error:
        norm = str(error)
    if trial is None:
        return study.chosen_norm(), norm, None
    observer, settings = (
        observer_of(study),
        norm.settings if isinstance(norm, Norm) else NormSettings(),
    )
    [observation] = observer.observe([study.entry(trial)], settings.analysis)
    comparison = compare_trial(observer, trial) or NO_NORM
    return study.chosen_norm(), norm, Chosen(observer, settings, observation, comparison)
