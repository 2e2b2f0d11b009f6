"""Results as one tidy row for each trial."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pursuitlab.app.exchange.data_dictionary import DICTIONARY_COLUMNS, Place, define
from pursuitlab.app.readout import Summary
from pursuitlab.records.entries import Subject, TrialEntry
from pursuitlab.records.tables.spreadsheets import Cell, Table
from pursuitlab.records.visit import VisitNotes

#: What a summary says of the trial rather than of the eyes. The study has it too, or it is private.
_IDENTITY = ("source", "trial", "subject", "origin", "simulated", "status", "excluded")
_UNLISTED = (*_IDENTITY, "interrupted", "finished", "jointly", "settings", "notes")
#: These levels of a summary add nothing to a column's name.
_UNNAMED = ("axes", "models", "parameters", "details", "intervals", "quality", "tasks", "measures")
_TASK_FACTS = ("name", "condition", "recognised", "trials", "valid_trials")


@dataclass(frozen=True)
class Disclosure:
    """What an export may reveal besides the measurements."""

    #: Free text: notes, reasons, file names and paths, and the recording software's messages.
    notes: bool = False
    dates: bool = False


def trial_cells(
    entry: TrialEntry, subject: Subject, notes: VisitNotes, shown: Disclosure
) -> dict[str, Cell]:
    """Return what the study says of a trial."""
    # A file's name stands in as the label of whatever was replayed or imported from a file.
    is_designed = entry.origin != "replayed" and not entry.is_from_file
    cells: dict[str, Cell] = {
        "trial": entry.id,
        "subject": subject.code,
        "visit": entry.visit,
        "group": subject.group,
        "sex": subject.sex,
        "birth_year": subject.birth_year,
        "origin": entry.origin,
        "simulated": entry.origin == "simulated",
        "status": entry.status,
        "excluded": entry.excluded is not None,
        "imported": entry.imported_from is not None,
        "stimulus": entry.label if is_designed or shown.notes else None,
        "stimulus_id": entry.stimulus_identity or None,
        "exposure": entry.exposure,
        **notes.model_dump(exclude={"text"}),
    }
    if shown.dates:
        cells["recorded_at"] = None if entry.is_from_file else entry.started_at
    if shown.notes:
        cells["exclusion_reason"], cells["interruption"] = entry.excluded, entry.interruption
        cells["source"] = entry.imported_from
        cells["visit_notes"] = notes.text
    return cells


def own_cells(summary: Summary) -> dict[str, Cell]:
    """Return what a result that belongs to no study says of its trial."""
    return {key: summary[key] for key in _IDENTITY} | {"excluded": summary["excluded"] is not None}


def findings(summary: Summary) -> dict[str, Any]:
    """Return a summary without anything that names the trial's person, file or day."""
    found = {key: value for key, value in summary.items() if key not in _UNLISTED}
    return found | {"jointly": len(summary["jointly"]), "settings": summary["settings"]}


def tabulate(trials: Sequence[tuple[Mapping[str, Cell], Summary | None]]) -> tuple[Table, Table]:
    """Return the table of trials, each given by its own cells and its result, and a dictionary."""
    seen: dict[Place, Cell] = {}
    rows = []
    for cells, summary in trials:
        found: dict[Place, Cell] = {}
        _gather({**cells, **(_tabled(summary) if summary else {})}, (), found)
        rows.append({_name(place): cell for place, cell in found.items()})
        seen |= found
    places = {_name(place): place for place in seen}
    groups = {group: n for n, group in enumerate(dict.fromkeys(map(_group, places.values())))}
    names = sorted(
        places, key=lambda n: (_depth(places[n]), groups[_group(places[n])], "withheld" in n)
    )
    return Table(names, rows), Table(DICTIONARY_COLUMNS, [define(n, places[n]) for n in names])


def _tabled(summary: Summary) -> dict[str, Any]:
    """Give each task columns of its own, since a key's meaning depends on the task."""
    found, task = findings(summary), summary["task"]
    own = {task["name"]: {part: task[part] for part in ("measures", "withheld")}}
    return found | {"task": {key: task[key] for key in _TASK_FACTS}, "tasks": own}


def _gather(values: Mapping[str, Any], within: Place, found: dict[Place, Cell]) -> None:
    for key, value in values.items():
        place = (*within, key)
        # A model's label is in the dictionary, and its constants are among the settings.
        if key in ("label", "constants"):
            continue
        if within[-1:] == ("intervals",):
            found.update(zip([(*place, "low"), (*place, "high")], value, strict=True))
        elif place == ("settings",) or isinstance(value, list):
            found[place] = json.dumps(value)
        elif isinstance(value, dict):
            _gather(value, place, found)
        else:
            found[place] = value


@cache
def _name(place: Place) -> str:
    return "_".join(key for key in place if key not in _UNNAMED)


def _group(place: Place) -> Place:
    return place[: 4 if "models" in place else 2 if place[0] in ("axes", "tasks") else 1]


def _depth(place: Place) -> int:
    """Put the plain measures first, then the coefficients, then how they were computed."""
    if place[0] in ("jointly", "settings", "version"):
        return 2
    return int("models" in place or place[0] == "coupling")
