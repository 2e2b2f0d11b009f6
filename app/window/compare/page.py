"""Step 6: a subject against the controls, between groups and against their earlier visits."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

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
from pursuitlab.app.window.compare.tab import NO_NORM, Chosen, Tab
from pursuitlab.app.window.errand import Errand
from pursuitlab.app.window.parts.progress import ProgressRow
from pursuitlab.app.window.parts.widgets import (
    card,
    choice,
    column,
    guarded,
    holder,
    label,
    on_key,
    row,
    scrolled,
    show_text,
    title_row,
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
        self.panel = NormPanel(workspace)
        self._errand = Errand(workspace, lambda error: self.view.say_why(error))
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
        self.progress = ProgressRow(*self.errands)
        self.subjects.setFixedWidth(170)
        self.trials.setFixedWidth(440)
        top = title_row(label("Compare", "title"), self._mark, self.subjects, self.trials)
        outcome = row(self.verdict, self.sentence, grow=self.sentence)
        outcome.setAlignment(self.verdict, Qt.AlignmentFlag.AlignTop)
        top.setAlignment(self._mark, Qt.AlignmentFlag.AlignVCenter)
        centre = card(outcome, self.notes, self.tabs, self._stack, self.progress, grow=self._stack)
        body = row(card(scrolled(self.panel), width=310), centre, grow=centre)
        self.setLayout(column(top, body, grow=body))

    def _connect(self) -> None:
        self.subjects.activated.connect(self._list_trials)
        self.trials.activated.connect(self._load)
        self.tabs.currentChanged.connect(self._show_tab)
        self.panel.changed.connect(self._load)
        self.panel.group.activated.connect(self._show_tab)
        self._workspace.study_changed.connect(self._list_subjects)
        self._workspace.subject_changed.connect(lambda: setattr(self, "_follow_subject", True))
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

    @guarded
    def showEvent(self, _event: object) -> None:
        """List what was recorded meanwhile."""
        self._list_subjects()

    @guarded
    def hideEvent(self, _event: object) -> None:
        """Leave the processor to the other steps. A norm that is being built is finished."""
        for errand in self.errands[1:]:
            errand.drop()

    def _step_tab(self, step: int) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + step) % self.tabs.count())

    def _list_subjects(self) -> None:
        if not self.isVisible():
            return
        study, before = self._workspace.study, self.subjects.currentData()
        running = self._workspace.running_trial
        self._entries = (
            [e for e in study.trials() if (study.path, e.id) != running] if study else []
        )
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
            picker.setVisible(picker.count() > 0)
        self._show_chosen(None)
        study, code = self._workspace.study, self.subjects.currentData()
        entries = [entry for entry in self._entries if entry.subject == code]
        self._errand.start(lambda _: _likeliest(study, entries), self._begin_with)

    def _begin_with(self, trial: int | None) -> None:
        self.trials.setCurrentIndex(max(self.trials.findData(trial), 0))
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
            self.view.say(_NO_TRIAL)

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
            self.view.say(_NO_TRIAL)


def _likeliest(study: Study | None, entries: list[TrialEntry]) -> int | None:
    """Return the latest whole trial of a stimulus that the chosen norm names."""
    try:
        norm = chosen_norm(study) if study else None
    except PursuitLabError:  # ``_read`` will say why.
        return None
    named = {reference.conditions.stimulus for reference in norm.references} if norm else set()
    whole = (e for e in reversed(entries) if e.status == "complete" and not e.excluded)
    return next((entry.id for entry in whole if entry.label in named), None)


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
