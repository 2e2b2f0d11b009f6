"""Every fitted coefficient of a trial, model by model."""

from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from pursuitlab.app.readout import AXIS_NAMES, Summary, parameter_tables

#: A longer cell would be cut off, so its interval goes below its value.
_LINE_CHARACTERS = 32


class ParameterTree(QTreeWidget):
    """A column for each axis."""

    def __init__(self) -> None:
        super().__init__()
        self.setIndentation(10)

    def show_summary(self, summary: Summary | None) -> None:
        """Show a result's parameters, or none."""
        self.clear()
        axes = summary["axes"] if summary else {}
        self.setColumnCount(1 + len(axes))
        self.setHeaderLabels(["Value (95% interval)", *(AXIS_NAMES[axis] for axis in axes)])
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        bold = self.font()
        bold.setBold(True)
        for title, rows in parameter_tables(summary).items() if summary else ():
            group = QTreeWidgetItem(self, [title])
            group.setFont(0, bold)
            for cells in rows:
                QTreeWidgetItem(group, [*map(_broken, cells)])
        self.expandAll()


def _broken(cell: str) -> str:
    return cell.replace("  (", "\n(") if len(cell) > _LINE_CHARACTERS else cell
