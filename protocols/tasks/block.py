"""What every task provides. One block of a task is one trial in the study."""

from abc import abstractmethod
from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar

from pydantic import Field, model_validator

from pursuitlab.protocols.design import CIRCLE_DEG, FIELD_DEG
from pursuitlab.protocols.stimulus import Stimulus
from pursuitlab.records.settings import Settings
from pursuitlab.records.task import Task

MAX_TRIALS = 500
MAX_TEXT = 1000


@dataclass(frozen=True)
class Stage:
    """The room that a stimulus has."""

    #: The angles of the screen's right and top edge.
    edge_deg: tuple[float, float] = (inf, inf)
    field_deg: float = FIELD_DEG
    circle_deg: float = CIRCLE_DEG


class Block(Settings):
    """One ``[[trial]]`` table."""

    #: The task's name for the operator.
    title: ClassVar[str]
    #: What is said unless the table has its own words. ``None`` leaves it to the protocol.
    usual_instruction: ClassVar[str | None] = None
    #: The length of the demonstration, in the unit of ``practice``.
    demonstration_length: ClassVar[int] = 2
    #: Where the eyes belong, as a multiple of the target's position.
    look: ClassVar[float] = 1.0

    task: Task
    repeats: int = Field(default=1, ge=1, le=MAX_TRIALS, title="Repeats")
    instruction: str | None = Field(default=None, max_length=MAX_TEXT, title="Instruction")
    break_s: float = Field(default=0.0, ge=0, le=600, title="Break before it (s)")
    demonstrate: bool = Field(default=False, title="Demonstrate first")
    practice: int = Field(default=0, ge=0, le=60, title="Practice (s)")

    @property
    def demonstration(self) -> "Block | None":
        """What is shown first, if anything."""
        return self.shortened(self.demonstration_length) if self.demonstrate else None

    @property
    def exercise(self) -> "Block | None":
        """What is practised, if anything."""
        return self.shortened(self.practice) if self.practice else None

    @property
    @abstractmethod
    def label(self) -> str:
        """The block in a few words."""

    @property
    @abstractmethod
    def length_s(self) -> float:
        """How long the block lasts, whatever its seed and its stage."""

    @abstractmethod
    def shortened(self, length: int) -> "Block":
        """Return the block for a demonstration or for practice, in the unit of ``practice``."""

    @abstractmethod
    def design(self, stage: Stage, seed: int) -> Stimulus:
        """Return the stimulus. The seed decides whatever must not be foreseen."""

    @model_validator(mode="before")
    @classmethod
    def _spell_out_instruction(cls, values: Any) -> Any:
        """Put the words into the protocol, where they are stored and can be translated."""
        if isinstance(values, dict) and values.get("instruction") is None:
            return values | {"instruction": cls.usual_instruction}
        return values
