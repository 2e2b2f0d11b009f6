"""One trial as the raw files of BIDS 1.11 (its pages on physiological recordings and events)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.formats import remarks
from pursuitlab.records.formats.bids_names import RECEIVED, RECORDED_EYES, entities
from pursuitlab.records.recording import Recording, Target
from pursuitlab.records.screen import Screen
from pursuitlab.records.tables.document import MAX_LINES
from pursuitlab.records.tables.output import text_blocks, write_blocks
from pursuitlab.records.tables.spreadsheets import Cell, Table, tsv_lines, write_tsv
from pursuitlab.records.version import VERSION

_RIGHT = "angle from the screen's centre, positive to the right"
_UP = "angle from the screen's centre, positive upwards"
_COLUMNS: dict[str, dict[str, Any]] = {
    "timestamp": {"Description": "Time on the clock of the gaze and the target.", "Units": "s"},
    "x_coordinate": {"Description": f"Horizontal gaze: the {_RIGHT}.", "Units": "deg"},
    "y_coordinate": {"Description": f"Vertical gaze: the {_UP}.", "Units": "deg"},
    "pupil_size": {"Description": "The pupil's diameter.", "Units": "mm"},
    "target_x": {"Description": f"The target's {_RIGHT}.", "Units": "deg"},
    "target_y": {"Description": f"The target's {_UP}.", "Units": "deg"},
    RECEIVED: {"Description": "0 in a row that only holds the place of one that never came."},
    **{n: {"Description": "The pupil's diameter.", "Units": "mm"} for n in remarks.PUPILS.values()},
    **{
        name: {"Description": f"The eye's place {way} the screen's centre.", "Units": "mm"}
        for names in remarks.POSITIONS.values()
        for name, way in zip(names, ("right of", "above", "in front of"), strict=True)
    },
}
_EVENT_COLUMNS = {
    "onset": {"Description": "The start, on the clock of the timestamp column.", "Units": "s"},
    "duration": {"Description": "The length.", "Units": "s"},
    "trial_type": {"Description": "fixation, saccade, pso, pursuit, blink or other."},
    "message": {"Description": "What the recording software logged."},
}


@dataclass(frozen=True)
class BidsTrial:
    """A trial, and the folder and the start of the names of its files."""

    folder: Path
    stem: str
    recording: Recording
    #: The study's record of the screen and the tracker, as far as they are known.
    conditions: Mapping[str, Any]

    def write(self, events: Sequence[tuple[float, float, str]], events_method: str) -> None:
        """Write the samples, the target and the events, each given by its start, end and label."""
        self.folder.mkdir(parents=True, exist_ok=True)
        recording = self.recording
        eyes_deg = recording.eyes_deg or {"gaze": recording.gaze_deg}
        own_pupils = {remarks.PUPILS[eye] for eye in eyes_deg}
        extras = {n: v for n, v in remarks.extra_columns(recording).items() if n not in own_pupils}
        for number, (eye, eye_deg) in enumerate(eyes_deg.items(), 1):
            columns = {"x_coordinate": eye_deg[:, 0], "y_coordinate": eye_deg[:, 1]}
            if eye in recording.pupils_mm:
                columns["pupil_size"] = recording.pupils_mm[eye]
            columns |= extras if number == 1 else {}
            name = f"recording-eye{number}_physio"
            self._write_series(name, recording.time_s, columns, self._eye_keys(eye))
            self._write_physio_events(f"{name}events", events, events_method)
        has_frames = recording.target is not None and self._write_target(recording.target)
        self._write_task(remarks.remarks_of(recording, with_frames=not has_frames))

    def _path(self, end: str) -> Path:
        return self.folder / f"{self.stem}_{end}"

    def _eye_keys(self, eye: str) -> dict[str, Any]:
        is_eog = self.conditions.get("tracker") == "eog"
        system = "gaze-on-screen" if "screen" in self.conditions else "custom"
        origin = self.recording.origin
        return {
            "PhysioType": "eyetrack",
            "RecordedEye": RECORDED_EYES[eye],
            "SampleCoordinateSystem": "eye-in-head" if is_eog else system,
            "SampleCoordinateSystemDescription": "Degrees from the screen's centre, x right and y "
            "up. Each axis has its own angle, atan(offset on the screen / distance).",
            **({"EyeTrackingMethod": "EOG"} if is_eog else {}),
            **({"EyeTrackingMethod": f"none: {origin} gaze"} if origin != "measured" else {}),
        }

    def _write_target(self, target: Target) -> bool:
        """Write the target's frames if they are regular, as BIDS requires, and say so."""
        steps_s = np.diff(target.time_s)
        is_regular = len(steps_s) > 1 and bool(np.ptp(np.percentile(steps_s, [10, 90])) < 0.02)
        is_regular = is_regular and bool(np.median(steps_s) > 0.25 * steps_s.mean())
        time_s = target.time_s if is_regular else self.recording.time_s
        x_deg, y_deg = remarks.target_per_sample(target, time_s).T
        self._write_series("stim", time_s, {"target_x": x_deg, "target_y": y_deg}, {})
        return is_regular

    def _write_series(
        self, name: str, time_s: Floats, columns: Mapping[str, Floats], keys: Mapping[str, Any]
    ) -> None:
        rate_hz = Recording("", time_s, {}).rate_hz
        rows = _at_one_rate(time_s, rate_hz, columns, self.recording.name)
        write_blocks(self._path(f"{name}.tsv.gz"), text_blocks(list(rows.values()), "\t", b"n/a"))
        timing = {
            "SamplingFrequency": round(rate_hz, 6),
            "StartTime": float(time_s[0] - self.recording.time_s[0]),
            "Columns": list(rows),
        }
        described = {column: _COLUMNS[column] for column in rows}
        remarks.write_json(self._path(f"{name}.json"), {**timing, **keys, **described})

    def _write_physio_events(
        self, name: str, events: Sequence[tuple[float, float, str]], method: str
    ) -> None:
        rows: list[dict[str, Cell]] = [
            {"onset": start_s, "duration": round(end_s - start_s, 9), "trial_type": label}
            for start_s, end_s, label in events
        ]
        rows += [{"onset": time_s, "message": text} for time_s, text in self.recording.messages]
        if not rows:
            return
        table = Table(list(_EVENT_COLUMNS), sorted(rows, key=lambda row: row["onset"] or 0.0))
        write_blocks(self._path(f"{name}.tsv.gz"), tsv_lines(table)[1:])
        keys = {"Columns": table.columns, "OnsetSource": "timestamp", "Description": method}
        remarks.write_json(self._path(f"{name}.json"), {**keys, **_EVENT_COLUMNS})

    def _write_task(self, ours: Mapping[str, Any]) -> None:
        recording, task = self.recording, entities(self.stem)["task"]
        length_s = round(float(np.ptp(recording.time_s)) + 1 / recording.rate_hz, 9)
        row: dict[str, Cell] = {"onset": 0.0, "duration": length_s, "trial_type": task}
        write_tsv(self._path("events.tsv"), Table(list(row), [row]))
        keys = {"TaskName": task, "trial_type": {"Description": "The whole trial."}}
        shown = {"StimulusPresentation": self._presentation()} if self.conditions else {}
        remarks.write_json(self._path("events.json"), {**keys, **shown, remarks.KEY: ours})

    def _presentation(self) -> dict[str, Any]:
        keys: dict[str, Any] = {"SoftwareName": "PursuitLab", "SoftwareVersion": VERSION}
        if refresh_hz := self.conditions.get("refresh_hz"):
            keys["ScreenRefreshRate"] = round(refresh_hz, 3)
        if "screen" in self.conditions:
            screen = Screen.model_validate(self.conditions["screen"])
            keys["ScreenDistance"] = screen.distance_cm / 100
            keys["ScreenOrigin"] = ["center", "center"]
            keys["ScreenResolution"] = [screen.width_px, screen.height_px]
            keys["ScreenSize"] = [screen.width_cm / 100, screen.height_cm / 100]
        return keys


def _at_one_rate(
    time_s: Floats, rate_hz: float, columns: Mapping[str, Floats], where: str
) -> dict[str, Floats]:
    """Return the columns with an empty row for each sample that never came, and their times."""
    steps = np.maximum(np.rint(np.diff(time_s) * rate_hz), 1)
    if steps.sum() == len(steps):
        return {"timestamp": time_s, **columns}
    if steps.sum() >= MAX_LINES:
        raise PursuitLabError(
            f"{where}: BIDS needs a row for each sample that never came, and this trial's gaps "
            f"would make more than {MAX_LINES:,}. Export it as samples instead."
        )
    places = np.concatenate(([0], np.cumsum(steps))).astype(np.int64)
    everywhere = np.arange(places[-1] + 1)
    filled = {name: np.full(len(everywhere), np.nan) for name in columns}
    filled[RECEIVED] = np.zeros(len(everywhere))
    for name, values in {**columns, RECEIVED: np.ones(1)}.items():
        filled[name][places] = values
    return {"timestamp": np.interp(everywhere, places, time_s), **filled}
