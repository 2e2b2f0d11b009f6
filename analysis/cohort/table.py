"""A table with one row for each trial, in columns of numbers or of text."""

import difflib
import re
from dataclasses import dataclass, field, replace

import numpy as np

from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.tables.header import column_name
from pursuitlab.records.tables.text import Labels
from pursuitlab.records.words import counted

#: Fewer than for numbers: "none" and "-" may well be classes.
_NO_LABEL = ("", "nan", "na", "n/a", "#n/a", "<na>", "null")


@dataclass(frozen=True, eq=False)
class Categories:
    """A column's distinct values in order, and each row's place among them, or -1 for none."""

    names: list[str]
    index: Ints

    def among(self, *names: str) -> Bools:
        """Tell the rows that hold one of these, in any letter case."""
        wanted = {_folded(name) for name in names}
        return np.isin(self.index, [i for i, n in enumerate(self.names) if _folded(n) in wanted])


@dataclass(frozen=True, eq=False)
class TrialTable:
    """``faults`` says, of a column that would be numbers but for some cells, what is wrong."""

    source: str
    columns: dict[str, Floats | Labels]
    rows: int
    faults: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def find(self, name: str) -> str | None:
        """Return the heading that a user means by a name."""
        if name in self.columns:
            return name
        alike = [known for known in self.columns if column_name(known) == column_name(name)]
        return alike[0] if len(alike) == 1 else None

    def heading(self, name: str) -> str:
        """Return what ``find`` does, or raise."""
        if found := self.find(name):
            return found
        known = list(self.columns)
        close = difflib.get_close_matches(name, known, 3)
        hint = f"Did you mean {' or '.join(close)}?" if close else f"It has {listed(known, 20)}."
        raise PursuitLabError(f"there is no column {name!r}. {hint}")

    def numbers(self, heading: str) -> Floats:
        """Return a column that must hold numbers."""
        column = self.columns[heading]
        if isinstance(column, Labels):
            raise PursuitLabError(self.faults.get(heading, f"{heading} holds text, not numbers"))
        return column

    def categories(self, heading: str) -> Categories:
        """Return a column's values as names. Letter case and spacing do not set two apart."""
        column = self.columns[heading]
        if not isinstance(column, Labels):
            values, index = np.unique(column, return_inverse=True)
            names = [f"{value:.17g}" if value % 1 == 0 else str(value) for value in values.tolist()]
            return Categories(
                [n for n in names if n != "nan"], np.where(column == column, index, -1)
            )
        spelling: dict[str, str] = {}
        for place in np.argsort(-np.bincount(column.index), kind="stable")[
            : len(set(column.index))
        ]:
            spelling.setdefault(_folded(column.values[place]), column.values[place])
        keys = sorted(spelling.keys() - _NO_LABEL, key=_natural)
        places = {key: place for place, key in enumerate(keys)}
        index = np.array([places.get(_folded(value), -1) for value in column.values], int)
        return Categories([spelling[key] for key in keys], index[column.index])

    def holds(self, name: str, *values: str) -> Bools:
        """Tell the rows in which a column, if there is one, has one of these values."""
        heading = self.find(name)
        return self.categories(heading).among(*values) if heading else np.zeros(self.rows, bool)

    def without(self, rows: Bools, reason: str) -> "TrialTable":
        """Return the table without some rows, noting why."""
        if not (count := int(rows.sum())):
            return self
        if count == self.rows:
            raise PursuitLabError(f"there are only rows {reason}")
        columns: dict[str, Floats | Labels] = {
            name: Labels(c.values, c.index[~rows]) if isinstance(c, Labels) else c[~rows]
            for name, c in self.columns.items()
        }
        note = f"Left out {counted(count, 'row')} {reason}."
        return replace(self, columns=columns, rows=self.rows - count, notes=(*self.notes, note))


def listed(names: list[str], most: int = 8) -> str:
    """Join names, and count those that are too many to read."""
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _natural(text: str) -> list[str]:
    """Sort S2 before S10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text)] + [
        text
    ]
