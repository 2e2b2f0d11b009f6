"""Five-point design fluency: as many different designs as possible, by joining dots."""

import math
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from pursuitlab.protocols.layouts import LAYOUTS
from pursuitlab.protocols.stimulus import Stimulus, fingerprint
from pursuitlab.protocols.tasks.block import Block, Stage
from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.fluency.board import Board, widest_deg
from pursuitlab.records.fluency.dots import Layout
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.toml_file import read_toml

#: Practice ends after this long for each design, even if they are not all drawn.
PRACTICE_LIMIT_S = 20.0


class Fluency(Block):
    """One part. The paper's procedure (Borys et al. 2017) is the protocol ``fluency``."""

    title = "Design fluency"
    usual_instruction = (
        "Join two or more dots with straight lines, then press Next.\n"
        "Drag from dot to dot, or click one and then the other.\n"
        "Make as many different designs as you can."
    )

    task: Literal["fluency"] = "fluency"
    layout: Literal["pentagon", "triangles", "lines", "dice", "scatter", "own"] = Field(
        default="pentagon", title="Layout"
    )
    #: Read once into ``own_layout``, so that a stored protocol needs no file.
    layout_file: Path | None = Field(default=None, title="Or load a layout")
    own_layout: Layout | None = None
    duration_s: float = Field(default=60.0, ge=2, le=600, title="Duration (s)")
    width_deg: float = Field(default=30.0, ge=10, le=80, title="Width of the board (°)")
    undo_text: str = Field(default="Undo", max_length=30, title="Word for Undo")
    next_text: str = Field(default="Next", max_length=30, title="Word for Next")
    practice: int = Field(default=3, ge=0, le=20, title="Practice (designs)")

    @property
    def label(self) -> str:
        """The task and the layout."""
        return f"{self.title}, {self._layout.name}"

    @property
    def length_s(self) -> float:
        """The duration."""
        return self.duration_s

    def shortened(self, length: int) -> "Fluency":
        """Return the block that ends after that many designs."""
        changes = {"duration_s": PRACTICE_LIMIT_S * length, "practice": length}
        return _Rehearsal.model_validate(dict(self) | changes)

    def design(self, stage: Stage, seed: int) -> Stimulus:
        """Return the board, as wide as asked or as the screen allows."""
        layout = self._layout
        width_deg = min(self.width_deg, math.floor(10 * widest_deg(stage.edge_deg)) / 10)
        board = Board(
            layout=layout,
            width_deg=width_deg,
            duration_s=self.duration_s,
            designs=self.practice if isinstance(self, _Rehearsal) else None,
            undo_text=self.undo_text,
            next_text=self.next_text,
        )
        reduction = f"{self.title}: the board is {width_deg:g}° wide, not {self.width_deg:g}°."
        return Stimulus(
            self.duration_s,
            self.label,
            {"task": self.task, "board": board.model_dump(mode="json")},
            fingerprint(self.duration_s, width_deg, layout.dots, layout.triangles, layout.lines),
            _only_before,
            task=self.task,
            reach_deg=board.reach_deg,
            reduction=reduction if width_deg < self.width_deg else None,
            board=board,
        )

    @property
    def _layout(self) -> Layout:
        return LAYOUTS.get(self.layout) or Layout.model_validate(self.own_layout)

    @model_validator(mode="before")
    @classmethod
    def _take_in_layout(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        if isinstance(file := values.get("layout_file"), str | Path):
            try:
                own = load_layout(Path(file))
            except PursuitLabError as error:
                raise ValueError(str(error)) from None
            return values | {"layout": "own", "layout_file": None, "own_layout": own}
        return {"layout": "own"} | values if values.get("own_layout") else values

    @model_validator(mode="after")
    def _check_own(self) -> "Fluency":
        if self.layout == "own" and self.own_layout is None:
            raise ValueError("layout_file: give the file of your own layout")
        return self


class _Rehearsal(Fluency):
    """Ends after ``practice`` designs. The time is only a limit."""

    duration_s: float = Field(default=PRACTICE_LIMIT_S, gt=0)


def load_layout(path: Path) -> Layout:
    """Load a layout from a TOML file, whose name is its default name."""
    values = {"name": path.stem[:60]} | read_toml(path, "layout")
    return parse_settings(Layout, values, str(path))


def _only_before(time_s: Floats) -> Floats:
    """Return the still target that comes before the board, and none with it."""
    return np.where(time_s[:, None] > 0, np.nan, [0.0, 0.0])
