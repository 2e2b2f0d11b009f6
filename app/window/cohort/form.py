"""The choices of the Cohort step: the columns' roles, and the methods."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QListWidget, QListWidgetItem, QWidget

from pursuitlab.analysis.cohort.settings import PRESETS, Method, Question
from pursuitlab.analysis.cohort.table import TrialTable
from pursuitlab.app.window.parts.settings_form import SettingsForm, folded
from pursuitlab.app.window.parts.widgets import STRETCH, choice, column, holder, label, row
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.tables.text import Labels

_SPLITS = {"column": "a column", "median": "a median split", "clusters": "clustering"}
_PERSON_NAMES = (
    "subject",
    "person",
    "participant",
    "patient",
    "subject_id",
    "participant_id",
    "id",
)
_CLASS_NAMES = ("group", "class", "label", "diagnosis", "condition")
_MOST_VALUES = 100


class _Ticks(QListWidget):
    """Columns with a box to tick for each."""

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(140)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def offer(self, names: Sequence[str]) -> None:
        ticked = self.ticked()
        self.clear()
        for name in names:
            state = Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked
            QListWidgetItem(name, self).setCheckState(state)

    def ticked(self) -> list[str]:
        items = map(self.item, range(self.count()))
        return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]


class CohortForm(QWidget):
    """Offers a table's columns. Choices that a new table allows are kept."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._table: TrialTable | None = None
        self.person, self.split, self.target = choice(), choice(), choice()
        self.only, self.only_value, self.preset = choice(), choice(), choice()
        self.clustered, self.predictors, self.ignored = _Ticks(), _Ticks(), _Ticks()
        self.method = SettingsForm(Method, {}, shown=3)
        self.split.addItems(list(_SPLITS.values()))
        self.preset.addItems(["defaults", *PRESETS])
        self._roles = QFormLayout()
        self._roles.addRow(label("Person"), self.person)
        self._roles.addRow(label("Groups from"), self.split)
        self._roles.addRow(label("Column"), self.target)
        self._roles.addRow(self.clustered)
        self._roles.addRow(label("Rows"), holder(column(self.only, self.only_value)))
        preset = row(label("Method", "heading"), self.preset, grow=self.preset)
        hint = label("With none ticked, every measure is used.", "muted", wrap=True)
        lists = [
            folded("Use only some columns", holder(column(hint, self.predictors))),
            folded("Ignore some columns", self.ignored),
        ]
        self.setLayout(column(holder(self._roles), *lists, preset, self.method, STRETCH))
        self._connect()
        self._offer_targets()
        self._offer_values()

    def offer(self, table: TrialTable) -> None:
        """List a table's columns, and guess the person and the class from their names."""
        self._table = table
        names = list(table.columns)
        _fill(self.person, names, "choose…", map(table.find, _PERSON_NAMES))
        _fill(self.only, names, "all", (), lambda name: f"by {name}")
        for ticks in (self.clustered, self.predictors):
            ticks.offer(self._measures())
        self.ignored.offer([*table.faults, *self._measures()])
        self._offer_targets()
        self._offer_values()

    def question(self) -> Question:
        """Return the roles, or raise what is still to be chosen."""
        split = list(_SPLITS)[self.split.currentIndex()]
        target = self.clustered.ticked() if split == "clusters" else self.target.currentData()
        if self.person.currentData() is None:
            raise PursuitLabError("Choose the column that names each trial's person.")
        if not target:
            raise PursuitLabError("Choose the column that the groups come from.")
        values = {"person": self.person.currentData(), "target": target, "split": split}
        values |= {"predictors": self.predictors.ticked(), "ignore": self.ignored.ticked()}
        if self.only.currentData():
            values["only"] = {self.only.currentData(): self.only_value.currentText()}
        return parse_settings(Question, values, "The columns")

    def _connect(self) -> None:
        self.split.currentIndexChanged.connect(self._offer_targets)
        self.only.currentIndexChanged.connect(self._offer_values)
        self.preset.activated.connect(self._use_preset)
        for box in (self.person, self.split, self.target, self.only, self.only_value):
            box.activated.connect(self.edited)
        for ticks in (self.clustered, self.predictors, self.ignored):
            ticks.itemChanged.connect(self.edited)
        self.method.edited.connect(self.edited)

    def _measures(self) -> list[str]:
        columns = self._table.columns if self._table else {}
        return [name for name, values in columns.items() if not isinstance(values, Labels)]

    def _offer_targets(self) -> None:
        split, table = list(_SPLITS)[self.split.currentIndex()], self._table
        self._roles.setRowVisible(self.target, split != "clusters")
        self._roles.setRowVisible(self.clustered, split == "clusters")
        if table and split == "column":
            _fill(self.target, list(table.columns), "choose…", map(table.find, _CLASS_NAMES))
        else:
            _fill(self.target, self._measures(), "choose…", ())

    def _offer_values(self) -> None:
        heading, kept = self.only.currentData(), self.only_value.currentText()
        self.only_value.clear()
        self.only_value.setVisible(bool(heading))
        if heading and self._table:
            self.only_value.addItems(self._table.categories(heading).names[:_MOST_VALUES])
            self.only_value.setCurrentText(kept)

    def _use_preset(self) -> None:
        method = Method.model_validate(PRESETS.get(self.preset.currentText(), {}))
        changed = {key for preset in PRESETS.values() for key in preset} | {"kernel"}
        self.method.enter(method.model_dump(include=changed))


def _fill(
    box: QComboBox,
    names: Sequence[str],
    none: str,
    guesses: Iterable[str | None],
    title: Callable[[str], str] = str,
) -> None:
    chosen = next((name for name in (box.currentData(), *guesses) if name in names), None)
    box.clear()
    box.addItem(none)
    for name in names:
        box.addItem(title(name), name)
    box.setCurrentIndex(0 if chosen is None else names.index(chosen) + 1)
