"""Protocols: which trials are shown, in what order and with what words. See docs/protocols.md."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from pursuitlab.protocols.design import CIRCLE_DEG, FIELD_DEG
from pursuitlab.protocols.steps import Prelude, Step
from pursuitlab.protocols.tasks import TASKS
from pursuitlab.protocols.tasks.block import MAX_TEXT, MAX_TRIALS, Block, Stage
from pursuitlab.records.drafts import draft_files
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import Settings, parse_settings
from pursuitlab.records.task import Task
from pursuitlab.records.toml_file import MAX_BYTES, read_toml
from pursuitlab.records.words import counted

FORMAT = 1
MAX_DURATION_S = 4 * 3600
#: An instruction that was just acted on is shown again for at most this long.
REMINDER_S = 2.0


def _as_block(table: object) -> object:
    if isinstance(table, Block):
        return table
    if not isinstance(table, dict):
        raise ValueError("give a table headed [[trial]]")
    name = str(table.get("task", "pursuit")).strip().lower()
    _TaskName.model_validate({"task": name})
    return TASKS[name].model_validate(table | {"task": name})


def _text(default: str, title: str) -> Any:
    return Field(default=default, max_length=MAX_TEXT, title=title)


class _TaskName(Settings):
    task: Task


class Protocol(Settings):
    """A whole protocol file. It holds every setting, so a stored copy needs no file."""

    format: int = Field(default=FORMAT, ge=1, le=FORMAT)
    name: str = Field(min_length=1, max_length=100, title="Name")
    wait_for_key: bool = Field(default=True, title="Wait for Space after each instruction")
    rest_s: float = Field(default=5.0, ge=0, le=600, title="Time for an instruction (s)")
    fixation_s: float = Field(default=1.0, ge=0, le=30, title="Still target at the start (s)")
    circle_deg: float = Field(default=CIRCLE_DEG, ge=0.1, le=5, title="Circle diameter (°)")
    field_deg: float = Field(default=FIELD_DEG, ge=2, le=100, title="Field width (°)")
    description: str = _text("", "Description")
    instruction: str = _text(
        "Follow the white circle with your eyes.\nKeep your head still.", "Before pursuit"
    )
    demonstration_text: str = _text(
        "First watch. The blue ring shows where to look.", "Before a demonstration"
    )
    practice_text: str = _text("Now practise.", "Before practice")
    test_text: str = _text("Now the test.", "After those")
    pause_text: str = _text("A short break.\nYou may rest your eyes.", "In a break")
    calibration_text: str = _text(
        "Look at the centre of each white circle\nuntil it moves.", "Before calibration"
    )
    closing_text: str = _text("That is all. Thank you.", "At the end")
    trial: tuple[Annotated[SerializeAsAny[Block], BeforeValidator(_as_block)], ...] = Field(
        max_length=MAX_TRIALS
    )

    @property
    def duration_s(self) -> float:
        """The time that everything takes, without the waits for a key."""
        return self._total_s(0.0 if self.wait_for_key else self.rest_s)

    @property
    def expected_s(self) -> float:
        """The time that everything takes if each key comes when an unattended run would go on."""
        return self._total_s(self.rest_s)

    @property
    def summary(self) -> str:
        """The number of trials and the time, in words."""
        count = sum(block.repeats for block in self.trial)
        minutes, seconds = divmod(round(self.expected_s), 60)
        length = f"{minutes} min " * bool(minutes) + f"{seconds} s"
        return f"{counted(count, 'trial')}, {length} without calibration"

    @property
    def texts(self) -> list[str]:
        """Everything that the subject may be given to read."""
        general = [text for key, text in self if key.endswith("_text")]
        buttons = [text for block in self.trial for key, text in block if key.endswith("_text")]
        return [*general, *buttons, *map(self.instruction_for, self.trial)]

    def instruction_for(self, block: Block) -> str:
        """Return a block's own words, or else the protocol's."""
        return self.instruction if block.instruction is None else block.instruction

    def with_field(self, field_deg: float) -> "Protocol":
        """Return this protocol in a field of another width."""
        return parse_settings(Protocol, self.model_dump() | {"field_deg": field_deg}, self.name)

    def steps(self, edge_deg: tuple[float, float] = Stage.edge_deg) -> list[Step]:
        """Return the trials in rounds, each table once a round: people learn a repeated path.

        ``edge_deg`` holds the angles of the screen's right and top edge.
        """
        stage = Stage(edge_deg, self.field_deg, self.circle_deg)
        examples = {block: block.design(stage, 0) for block in set(self.trial)}
        steps = []
        for repeat in range(max(block.repeats for block in self.trial)):
            for block in (block for block in self.trial if repeat < block.repeats):
                preludes = tuple(self._preludes(block, stage, is_first=repeat == 0))
                rehearsed = any(prelude.design for prelude in preludes)
                words = _joined(self.test_text * rehearsed, self.instruction_for(block))
                steps.append(Step(examples[block], words, partial(block.design, stage), preludes))
        return steps

    def _preludes(self, block: Block, stage: Stage, *, is_first: bool) -> Iterator[Prelude]:
        words = self.instruction_for(block)
        if block.break_s:
            yield Prelude("break", self.pause_text, block.break_s)
        if is_first and (shown := block.demonstration):
            text, design = _joined(words, self.demonstration_text), partial(shown.design, stage)
            yield Prelude("demonstration", text, design=design, guide=block.look)
        if is_first and (tried := block.exercise):
            text, design = _joined(self.practice_text, words), partial(tried.design, stage)
            yield Prelude("practice", text, design=design)

    def _total_s(self, reading_s: float) -> float:
        total_s = 0.0
        for block in self.trial:
            total_s += block.repeats * (
                block.break_s + reading_s + self.fixation_s + block.length_s
            )
            for rehearsal in filter(None, (block.demonstration, block.exercise)):
                total_s += self.fixation_s + rehearsal.length_s + min(reading_s, REMINDER_S)
        return total_s

    @model_validator(mode="before")
    @classmethod
    def _check_outline(cls, values: Any) -> Any:
        """Refuse what would otherwise be reported as a flood of lesser faults."""
        if isinstance(values, dict):
            version, trials = values.get("format"), values.get("trial")
            if isinstance(version, int) and version > FORMAT:
                raise ValueError(
                    f"format: {version} needs a newer PursuitLab; this one reads format {FORMAT}"
                )
            if not (isinstance(trials, list | tuple) and 1 <= len(trials) <= MAX_TRIALS):
                raise ValueError(f"trial: give 1 to {MAX_TRIALS} tables, each headed [[trial]]")
        return values

    @model_validator(mode="after")
    def _check_totals(self) -> "Protocol":
        if sum(trial.repeats for trial in self.trial) > MAX_TRIALS:
            raise ValueError(f"repeats: more than {MAX_TRIALS} trials in all")
        if self.duration_s > MAX_DURATION_S:
            raise ValueError(f"trial: more than {MAX_DURATION_S // 3600} hours in all")
        if self.field_deg < 2 * self.circle_deg:
            raise ValueError("field_deg: must be at least twice circle_deg")
        return self


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def shipped_protocols() -> list[str]:
    """Return the names of the protocols that come with the program."""
    return sorted(path.stem for path in Path(__file__).parent.glob("*.toml"))


def load_protocol(name_or_path: str) -> Protocol:
    """Load a shipped protocol by its name, or else a TOML file, whose name is its default name."""
    path = Path(name_or_path)
    if name_or_path.lower() in shipped_protocols():
        path = Path(__file__).with_name(f"{name_or_path.lower()}.toml")
    missing = f"no such file or shipped protocol ({', '.join(shipped_protocols())})"
    values = {"name": path.stem} | read_toml(path, "protocol", missing)
    for table in tables if isinstance(tables := values.get("trial"), list) else ():
        if isinstance(table, dict) and isinstance(table.get("layout_file"), str):
            table["layout_file"] = path.parent / table["layout_file"]
    return parse_settings(Protocol, values, name_or_path)


def save_protocol(protocol: Protocol, path: Path, *, overwrite: bool = False) -> None:
    """Write a protocol with every setting spelt out, so that it loads back equal."""
    values = protocol.model_dump(mode="json", exclude_none=True)
    # Texts are easier to translate line by line, but that form cannot hold a carriage return.
    content = tomli_w.dumps(values, multiline_strings=r"\r" not in repr(values)).encode()
    if len(content) > MAX_BYTES:
        raise PursuitLabError(f"{path}: a protocol may take at most {MAX_BYTES // 10**6} MB")
    with draft_files([path], overwrite=overwrite) as [draft]:
        draft.write_bytes(content)
