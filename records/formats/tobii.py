"""The data exports of Tobii Pro Lab and of Tobii Studio 2 and 3."""

import re
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.formats.rows import split_trials
from pursuitlab.records.formats.tobii_gaze import EYES, fine_time_s, gaze_of, time_unit_s
from pursuitlab.records.formats.units import Ruler
from pursuitlab.records.reading import Reading, Zero
from pursuitlab.records.recording import Recording
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.header import find_table
from pursuitlab.records.tables.text import Columns, Labels, TextTable

Messages: TypeAlias = list[tuple[float, str]]

_MICRO = "[uµμî¼âxb5]{1,4}s"
_PIXELS = "(dacspx|adcspx|px)?"
# What each column is called, without spaces or punctuation, in the order of preference.
_NUMBERS = {
    "time": [f"recordingtimestamp(ms|{_MICRO})?", "timestamp"],
    "device_time": [f"eyetrackertimestamp(ms|{_MICRO})?", "microsecondtimestamp"],
    **{f"gaze_{a}_px": [f"gazepoint{a}{_PIXELS}"] for a in "xy"},
    **{f"{e}_{a}_px": [f"gazepoint({e}{a}|{a}{e}){_PIXELS}"] for e in EYES for a in "xy"},
    **{f"{e}_{a}_mm": [f"gazepoint{e}{a}(dacs|adcs)mm"] for e in EYES for a in "xy"},
    **{f"{e}_place_{a}": [f"eyepos(ition)?{e}{a}(dacs|adcs)mm"] for e in EYES for a in "xyz"},
    **{f"{e}_pupil": [f"pupil(diameter)?{e}(mm)?"] for e in EYES},
}
_LABELS = {
    "recording": ["recordingname"],
    "participant": ["participantname"],
    "sensor": ["sensor"],
    "width": ["recordingresolution(width(px)?)?"],
    "height": ["recordingresolutionheight(px)?"],
    **{f"{e}_validity": [f"validity{e}"] for e in EYES},
}
# Each kind of event, and the column that adds to its text.
_EVENTS = {
    "event": "event(value)|descriptor",
    "studioevent": "studioeventdata",
    "externalevent": "externaleventvalue",
    "keypressevent": "keypresseventvalue",
    "mouseevent": "mouseeventvalue",
}
_LABELS |= {e: [e] for e in _EVENTS} | {f"{e}_value": [value] for e, value in _EVENTS.items()}
#: Studio's codes 2 to 4 mean that it is unsure which eye it saw, or saw none.
_VALID = ("valid", "0", "1")
#: No position is this many pixels or millimetres away.
_FAR = 1e6


def read(document: Document, reading: Reading) -> list[Recording] | None:
    """Return each recording of an export."""
    table = find_table(document, _is_header, b"timestamp")
    if table is None:
        return None
    columns = _columns(table)
    is_sample = _sample_rows(columns)
    names = _recording_names(columns)
    trials = split_trials(document, names, is_sample, columns.lines)
    events = {trial: _events(columns, names, trial) for trial in trials}
    said = {t: _resolution(table, columns, r) for t, r in trials.items()}
    people = _people(columns, trials)
    _blank_invalid_eyes(columns)
    columns.labels.clear()
    parts: dict[str | None, dict[str, Floats]] = {trial: {} for trial in trials}
    while columns.numbers:  # One column at a time, so that an hour's are never held twice.
        name, values = columns.numbers.popitem()
        for trial, rows in trials.items():
            parts[trial][name] = values[rows]
    zero: Zero = "bottom_left" if any("adcs" in name for name in table.names) else "top_left"
    recordings = []
    for trial, part in parts.items():
        unit_s = time_unit_s(table, _find(table.names, _NUMBERS)["time"], part["time"])
        time_s = fine_time_s(document, part, unit_s, columns.lines[trials[trial]])
        recording = gaze_of(
            document, time_s, part, zero, Ruler(document.path, reading.geometry, said[trial])
        )
        messages = [(stamp * unit_s, text) for stamp, text in events[trial]]
        own = trial if len(trials) > 1 else None
        recordings.append(
            replace(recording, messages=messages, trial=own, subject=people.get(trial))
        )
    if columns.cut_short:
        recordings[-1] = replace(recordings[-1], status="interrupted")
    return recordings


def _find(names: list[str], patterns: dict[str, list[str]]) -> dict[str, str]:
    plain = {name.replace("_", ""): name for name in reversed(names)}
    text, found = "\n".join(reversed(plain)), {}
    for key, choices in patterns.items():
        for choice in reversed(choices):
            if match := re.search(f"(?m)^({choice})$", text):
                found[key] = plain[match[0]]
    return found


def _is_header(names: list[str]) -> bool:
    if sum("gazepoint" in name.replace("_", "") for name in names) < 2:
        return False
    found = _find(names, _NUMBERS)
    # A bare "Timestamp" is Studio 2's only beside its other columns.
    is_tobii = found.get("time") != "timestamp" or {"datetimestamp", "validityleft"} & set(names)
    has_gaze = any({f"{e}_x_px", f"{e}_y_px"} <= found.keys() for e in (*EYES, "gaze"))
    return "time" in found and bool(is_tobii) and has_gaze


def _columns(table: TextTable) -> Columns:
    """Read the columns that are needed, under our own names."""
    numbers, labels = _find(table.names, _NUMBERS), _find(table.names, _LABELS)
    # An export may hold the mean of both eyes beside only one of them.
    eyes = [eye for eye in EYES if {f"{eye}_x_px", f"{eye}_y_px"} <= numbers.keys()]
    if eyes:
        numbers = {key: name for key, name in numbers.items() if not key.startswith("gaze")}
    coarse = [
        name
        for key, name in numbers.items()
        if "place" in key or (key.endswith("px") and key.replace("px", "mm") in numbers)
    ]
    columns = table.read(list(numbers.values()), list(labels.values()), coarse=coarse)
    return replace(
        columns,
        numbers={key: columns.numbers[name] for key, name in numbers.items()},
        labels={key: columns.labels[name] for key, name in labels.items()},
    )


def _sample_rows(columns: Columns) -> Bools:
    """Tell the tracker's rows from those of events and the mouse, by the best column there is."""
    labels, numbers = columns.labels, columns.numbers
    is_timed: Bools = np.isfinite(numbers["time"])
    if "sensor" in labels and (is_tracker := labels["sensor"].among("Eye Tracker")).any():
        return is_timed & is_tracker
    if validities := [labels[key] for key in labels if key.endswith("validity")]:
        return np.asarray(is_timed & ~np.all([v.among("", "NA") for v in validities], axis=0))
    if "device_time" in numbers:
        return np.asarray(is_timed & np.isfinite(numbers["device_time"]))
    is_event = np.any([~labels[key].among("", "NA") for key in _EVENTS if key in labels], axis=0)
    has_gaze = np.any([np.isfinite(v) for key, v in numbers.items() if key.endswith("px")], axis=0)
    # Without an event column, only its stamp shows that an empty row is no lost sample.
    steps = np.diff(numbers["time"], prepend=-np.inf, append=np.inf)
    is_own = (steps[1:] != 0) & (steps[:-1] != 0)
    return np.asarray(is_timed & (has_gaze | (~is_event & is_own)))


def _people(columns: Columns, trials: dict[str | None, Ints | slice]) -> dict[str | None, str]:
    """Name each recording's participant if there are several, so that no import joins them."""
    if (names := columns.labels.get("participant")) is None:
        return {}
    people = {trial: names.values[names.index[rows][0]] for trial, rows in trials.items()}
    return people if len(set(people.values())) > 1 else {}


def _recording_names(columns: Columns) -> Labels | None:
    """Name each row's recording, with its participant where the file has several."""
    recording, participant = (columns.labels.get(key) for key in ("recording", "participant"))
    if recording is None or participant is None or len(set(participant.values) - {""}) < 2:
        return recording or participant
    count = len(recording.values)
    pairs, index = np.unique(
        participant.index * np.int64(count) + recording.index, return_inverse=True
    )
    names = [
        f"{participant.values[p // count]} {recording.values[p % count]}".strip() for p in pairs
    ]
    return Labels(names, index.astype(np.int32))


def _events(columns: Columns, names: Labels | None, trial: str | None) -> Messages:
    """Return a recording's events, stamped in the file's own unit."""
    stamps, events = columns.numbers["time"], []
    for kind in sorted(_EVENTS.keys() & columns.labels.keys()):
        parts = [columns.labels[key] for key in (kind, f"{kind}_value") if key in columns.labels]
        for row in np.flatnonzero(~parts[0].among("", "NA") & np.isfinite(stamps)):
            if names is None or trial is None or names.values[names.index[row]] == trial:
                text = " ".join(part.values[part.index[row]] for part in parts).strip()
                events.append((float(stamps[row]), text))
    return sorted(events, key=lambda event: event[0])


def _resolution(table: TextTable, columns: Columns, rows: Ints | slice) -> dict[str, float]:
    sides = [columns.labels[key] for key in ("width", "height") if key in columns.labels]
    above = table.document.head[: table.start].decode(errors="replace")
    text = " x ".join(side.values[side.index[rows][0]] for side in sides)
    text = text or "".join(re.findall(r"(?i)Recording resolution:(.*)", above))
    match = re.search(r"(\d{3,5}) ?x ?(\d{3,5})", text)
    return {"width_px": int(match[1]), "height_px": int(match[2])} if match else {}


def _blank_invalid_eyes(columns: Columns) -> None:
    numbers, labels = columns.numbers, columns.labels
    invalid = {e: ~labels[key].among(*_VALID) for e in EYES if (key := f"{e}_validity") in labels}
    if len(invalid) == 2:
        invalid["gaze"] = invalid["left"] & invalid["right"]
    for eye in (*EYES, "gaze"):
        lost = invalid.get(eye, False)
        if {f"{eye}_x_px", f"{eye}_y_px"} <= numbers.keys():
            x_px, y_px = numbers[f"{eye}_x_px"], numbers[f"{eye}_y_px"]
            lost = lost | ((x_px == y_px) & ((x_px == 0) | (x_px == -1)))
        for name, values in numbers.items():
            if name.startswith(eye):
                least = 0 if name.endswith("pupil") else -_FAR
                values[lost | (values <= least) | (values > _FAR)] = np.nan
