"""Asks which column of a table holds what, and plots the answer as it is given."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from pursuitlab.app.exchange.mappings import mappings_folder, preview, save_mapping, saved_mappings
from pursuitlab.app.window.parts.chart_view import ChartView
from pursuitlab.app.window.parts.dialogs import Question
from pursuitlab.app.window.parts.widgets import (
    ElidedLabel,
    button,
    card,
    choice,
    column,
    holder,
    label,
    row,
    scrolled,
    show_text,
)
from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import ColumnMapping
from pursuitlab.records.settings import parse_settings

_UNITS = {
    "deg": "degrees",
    "px": "pixels",
    "cm": "centimetres",
    "mm": "millimetres",
    "fraction": "fractions of the screen",
    "rad": "radians",
}
_ZEROS = {
    "top_left": "top left, y down",
    "centre": "centre, y up",
    "centre_y_down": "centre, y down",
    "bottom_left": "bottom left, y up",
}
_TIME_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
#: What an empty choice says, and the options.
_CHOICES = {
    "time_unit": ("unit…", _TIME_UNITS),
    "unit": ("unit…", _UNITS),
    "origin": ("zero at…", _ZEROS),
    "target_unit": ("same unit", _UNITS),
    "target_origin": ("same zero", _ZEROS),
}
_TYPED = {"lost": "such as -1 or 0", "valid": "such as 1 or Valid"}
_TEXT_COLUMNS = ("trial", "message", "gaze_validity", "left_validity", "right_validity")
_ROWS = {
    "Time": ("time", "time_unit"),
    "Gaze x, y": ("gaze_x", "gaze_y"),
    "or left eye x, y": ("left_x", "left_y"),
    "and right eye x, y": ("right_x", "right_y"),
    "Positions are in": ("unit", "origin"),
    "Marks of a lost eye": ("lost",),
    "Target x, y": ("target_x", "target_y"),
    "The target is in": ("target_unit", "target_origin"),
    "Trial, messages": ("trial", "message"),
    "Validity of gaze": ("gaze_validity",),
    "or of left, right": ("left_validity", "right_validity"),
    "Codes for valid": ("valid",),
    "Pupils (mm)": ("left_pupil_mm", "right_pupil_mm"),
}
_ANY_CASE = Qt.MatchFlag.MatchFixedString
_REQUIRED = {
    "time": "the column that holds the time",
    "time_unit": "the unit of time",
    "unit": "the unit of the positions",
    "origin": "where the positions' zero lies",
}


class MappingDialog(Question):
    """Starts from the latest saved mapping that fits. No unit is ever filled in by guess."""

    def __init__(
        self,
        parent: QWidget,
        file_name: str,
        headings: Sequence[str],
        columns: Mapping[str, Floats],
        accept: Callable[[ColumnMapping], object],
    ) -> None:
        super().__init__(parent)
        self._headings, self._columns, self._accept = headings, columns, accept
        self.fields: dict[str, QComboBox | QLineEdit] = {}
        form = QFormLayout()
        for title, keys in _ROWS.items():
            form.addRow(label(title), row(*map(self._field, keys)))
        self.chart, self.rate = ChartView(), label(wrap=True)
        self.name = QLineEdit(placeholderText="a name, such as the tracker's")
        choices = scrolled(holder(form, margins=(2, 2)))
        choices.setFixedWidth(470)
        plot = card(self.chart, self.rate, grow=self.chart)
        body = row(column(choices, *self._make_saving(), grow=choices), plot, grow=plot)
        self.resize(1080, 660)
        heading = ElidedLabel(f"Which column of {file_name} holds what?", "heading")
        self.ask("Columns", "Use these columns", heading, body, grow=body)
        for name, mapping in list(saved_mappings(headings).items())[:1]:
            self.adopt(name, mapping)
        self._draw()

    def adopt(self, name: str, mapping: ColumnMapping) -> None:
        """Fill in a saved mapping, as far as the table has its columns."""
        self.name.setText(name)
        for key, field in self.fields.items():
            value = getattr(mapping, key)
            if isinstance(field, QLineEdit):
                field.setText(" ".join(v if isinstance(v, str) else f"{v:.10g}" for v in value))
            else:
                field.setCurrentIndex(max(field.findData(value or "", flags=_ANY_CASE), 0))

    def answer(self) -> Callable[[], object]:
        """Check the mapping and save it."""
        chosen = {key: value for key, value in self._chosen().items() if value}
        if lacking := [what for key, what in _REQUIRED.items() if key not in chosen]:
            raise PursuitLabError(f"Choose {', and '.join(lacking)}.")
        mapping = parse_settings(ColumnMapping, chosen, "These columns cannot be read")
        save_mapping(mapping, self.name.text())
        return partial(self._accept, mapping)

    def _field(self, key: str) -> QWidget:
        if key in _TYPED:
            entry = self.fields[key] = QLineEdit(placeholderText=_TYPED[key])
            entry.textChanged.connect(self._draw)
            return entry
        names = self._headings if key in _TEXT_COLUMNS else self._columns
        nothing, options = _CHOICES.get(key, ("–", {name: name for name in names}))
        box = self.fields[key] = choice()
        for value, text in {"": nothing, **options}.items():
            box.addItem(text, value)
        box.setAccessibleName(ColumnMapping.model_fields[key].title or key)
        box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 24, 480))
        box.currentIndexChanged.connect(self._draw)
        return box

    def _make_saving(self) -> list[QWidget]:
        load = button("Load…", self._ask_for_saved)
        where = ElidedLabel(f"Kept in {mappings_folder()}, for --mapping too", "muted")
        where.setToolTip(str(mappings_folder()))
        return [holder(row(label("Save as"), self.name, load, grow=self.name)), where]

    def _ask_for_saved(self) -> None:
        kinds = "Column mappings (*.toml)"
        if name := QFileDialog.getOpenFileName(self, "Load", str(mappings_folder()), kinds)[0]:
            try:
                self.adopt(Path(name).stem, ColumnMapping.load(Path(name)))
            except PursuitLabError as error:
                show_text(self.problem, str(error))

    def _chosen(self) -> dict[str, str]:
        return {
            key: field.text().strip() if isinstance(field, QLineEdit) else field.currentData()
            for key, field in self.fields.items()
        }

    def _draw(self) -> None:
        seen = preview(self._chosen(), self._columns)
        self.chart.draw(seen.sheet)
        show_text(self.rate, seen.rate, "error" if seen.is_doubtful else "")
        show_text(self.problem, "")
