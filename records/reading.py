"""What a recording file does not say itself. See docs/formats.md."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import tomli_w
from pydantic import ConfigDict, Field, field_validator, model_validator

from pursuitlab.records.arrays import Floats
from pursuitlab.records.drafts import draft_files
from pursuitlab.records.eog.conversion import EogScale
from pursuitlab.records.recording import Recording, Target
from pursuitlab.records.screen import Screen, SideCm
from pursuitlab.records.settings import Settings, parse_settings
from pursuitlab.records.toml_file import read_toml

#: Is told the fraction of a file that has been read. It cancels the reading by raising.
OnProgress: TypeAlias = Callable[[float], None]
#: Is told what is being done, and the fraction of that which is done.
OnStage: TypeAlias = Callable[[str, float], None]
TimeUnit: TypeAlias = Literal["s", "ms", "us", "ns"]
#: A ``fraction`` is one of the screen's width or height.
Unit: TypeAlias = Literal["deg", "rad", "cm", "mm", "px", "fraction"]
#: Where zero lies. y runs up from ``centre`` and ``bottom_left``, and down from the others.
Zero: TypeAlias = Literal["centre", "centre_y_down", "top_left", "bottom_left"]


def quietly(_stage: str, _fraction: float) -> None:
    """Report no progress."""


class Geometry(Settings):
    """As much of a ``Screen`` as is known."""

    width_cm: SideCm | None = Field(default=None, title="Width (cm)")
    height_cm: SideCm | None = Field(default=None, title="Height (cm)")
    width_px: int | None = Field(default=None, ge=100, le=32768, title="Width (pixels)")
    height_px: int | None = Field(default=None, ge=100, le=32768, title="Height (pixels)")
    distance_cm: float | None = Field(
        default=None, ge=10, le=1000, title="Distance from the eyes (cm)"
    )


class ColumnMapping(Settings):
    """Which column of a table holds what, by its heading. Units have no defaults."""

    time: str = Field(min_length=1, title="Time")
    time_unit: TimeUnit = Field(title="Unit of time")
    gaze_x: str | None = Field(default=None, title="Gaze, horizontal")
    gaze_y: str | None = Field(default=None, title="Gaze, vertical")
    left_x: str | None = Field(default=None, title="Left eye, horizontal")
    left_y: str | None = Field(default=None, title="Left eye, vertical")
    right_x: str | None = Field(default=None, title="Right eye, horizontal")
    right_y: str | None = Field(default=None, title="Right eye, vertical")
    unit: Unit = Field(title="Unit of position")
    origin: Zero = Field(title="Where zero lies")
    lost: tuple[float, ...] = Field(default=(), title="Values that mark a lost eye")
    target_x: str | None = Field(default=None, title="Target, horizontal")
    target_y: str | None = Field(default=None, title="Target, vertical")
    target_unit: Unit | None = Field(default=None, title="The target's unit, if another")
    target_origin: Zero | None = Field(default=None, title="The target's zero, if another")
    trial: str | None = Field(default=None, title="Trial")
    message: str | None = Field(default=None, title="Messages")
    gaze_validity: str | None = Field(default=None, title="Validity of the gaze")
    left_validity: str | None = Field(default=None, title="Validity of the left eye")
    right_validity: str | None = Field(default=None, title="Validity of the right eye")
    valid: tuple[str, ...] = Field(default=(), title="Codes that mean valid")
    left_pupil_mm: str | None = Field(default=None, title="Left pupil's diameter (mm)")
    right_pupil_mm: str | None = Field(default=None, title="Right pupil's diameter (mm)")

    @field_validator("time_unit", "unit", "origin", "target_unit", "target_origin", mode="before")
    @classmethod
    def _keyword(cls, value: object) -> object:
        return (
            value.strip().lower().replace("center", "centre") if isinstance(value, str) else value
        )

    @field_validator("lost", "valid", mode="before")
    @classmethod
    def _list(cls, value: object) -> object:
        if isinstance(value, str):
            value = value.replace(";", " ").replace(",", " ").split()
        return [str(item) for item in (value if isinstance(value, list | tuple) else [value])]

    @model_validator(mode="after")
    def _check(self) -> "ColumnMapping":
        positions = [name for key, name in self if key.endswith(("_x", "_y")) and name]
        if not positions:
            raise ValueError("name the column of at least one position, such as gaze_x")
        if len({*positions, self.time}) <= len(positions):
            raise ValueError("the time and each position need a column of their own")
        if bool(self.valid) != any((self.gaze_validity, self.left_validity, self.right_validity)):
            raise ValueError("a column of validity and the codes that mean valid go together")
        return self

    def save(self, path: Path) -> None:
        """Write the mapping as TOML."""
        with draft_files([path], overwrite=True) as [draft]:
            draft.write_text(tomli_w.dumps(self.model_dump(exclude_defaults=True)), "utf-8")

    @classmethod
    def load(cls, path: Path) -> "ColumnMapping":
        """Read a mapping that was saved or typed."""
        values = read_toml(path, "column mapping")
        return parse_settings(cls, values, str(path))


class TargetSource(Settings):
    """A target from a second file, from stimuli or from messages, in place of the file's own.

    In a pattern ``*`` stands for any word, and ``{x_px}``, ``{y_deg}`` and so on for a number.
    """

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    file: Path | None = Field(default=None, title="A table that holds the target")
    #: Paths from ``pack_target``: one for all trials, or one for each.
    stimuli: tuple[bytes, ...] = Field(default=(), repr=False)
    position: tuple[str, ...] = Field(default=(), title="Messages that give its position")
    on: str | None = Field(default=None, title="The message at which it starts")
    off: str | None = Field(default=None, title="The message at which it ends")
    start_s: float | None = Field(
        default=None, title="Its start (s), from that message or else the first sample"
    )
    rest: Literal["unknown", "centre"] = Field(default="unknown", title="Where it is otherwise")

    @model_validator(mode="after")
    def _check(self) -> "TargetSource":
        if sum(map(bool, (self.file, self.stimuli, self.position))) != 1:
            raise ValueError("give one of a second file, a stimulus and messages with its position")
        if self.stimuli and self.on is None and self.start_s is None:
            raise ValueError("a stimulus needs its start: a time, or the message that marks it")
        return self


class EogChannels(Settings):
    """The channels of a file in microvolts, counted from 1, and their scale."""

    horizontal: int = Field(ge=1, title="Horizontal channel")
    vertical: int | None = Field(default=None, ge=1, title="Vertical channel")
    scale: EogScale | None = None


class Reading(Settings):
    """How to read a file. What is given here overrides what the file says."""

    geometry: Geometry = Geometry()
    #: Used for the tables that have its columns.
    mapping: ColumnMapping | None = None
    target: TargetSource | None = None
    eog: EogChannels | None = None

    @field_validator("geometry", mode="before")
    @classmethod
    def _accept_screen(cls, value: object) -> object:
        return value.model_dump() if isinstance(value, Screen) else value


def as_reading(given: "Reading | Screen | None") -> Reading:
    """Return the reading that a bare screen, or nothing, stands for."""
    if isinstance(given, Reading):
        return given
    return Reading() if given is None else Reading.model_validate({"geometry": given})


def pack_target(target: Target) -> bytes:
    """Return a path in a form that can be hashed, compared and sent to another process."""
    return np.column_stack([target.time_s, target.position_deg]).astype("<f8").tobytes()


def unpack_target(packed: bytes) -> Target:
    """Undo ``pack_target``."""
    rows = np.frombuffer(packed, "<f8").reshape(-1, 3)
    return Target(rows[:, 0], rows[:, 1:])


def read_file(
    path: Path, reading: Reading | Screen | None = None, progress: OnProgress | None = None
) -> list[Recording]:
    """Read a file of any known format, recognised by its content: one recording for each trial.

    ``GeometryNeededError`` and ``MappingNeededError`` say what the reading lacks.
    """
    from pursuitlab.records.formats.known import read_known  # The readers are slow to import.

    return read_known(path, as_reading(reading), progress)


def preview_columns(path: Path, rows: int = 2000) -> dict[str, Floats]:
    """Return the first rows of a table's numeric columns by heading, to choose a mapping by."""
    from pursuitlab.records.formats.mapped import preview

    return preview(path, rows)
