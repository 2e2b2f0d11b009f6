"""Protocols: which trials are shown, in what order and with what words. See docs/stimuli.md."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import tomli
from pydantic import Field, field_validator, model_validator

from pursuitlab.protocols.design import CIRCLE_DEG, FIELD_DEG, PRESETS, StimulusSettings, design
from pursuitlab.protocols.stimulus import Stimulus
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import Settings, parse_settings

FORMAT = 1
MAX_BYTES = 1_000_000
MAX_TRIALS = 500
MAX_DURATION_S = 4 * 3600
MAX_TEXT = 1000


@dataclass(frozen=True)
class Step:
    """One trial to show."""

    stimulus: Stimulus
    instruction: str


class TrialSettings(Settings):
    """One ``[[trial]]`` table."""

    task: Literal["pursuit"] = "pursuit"
    stimulus: StimulusSettings
    repeats: int = Field(default=1, ge=1, le=MAX_TRIALS)
    instruction: str | None = Field(default=None, max_length=MAX_TEXT)

    @field_validator("stimulus", mode="before")
    @classmethod
    def _expand_preset(cls, value: object) -> object:
        if isinstance(value, dict | StimulusSettings):
            return value
        if (name := str(value).strip().lower()) in PRESETS:
            return PRESETS[name]
        raise ValueError(
            f"give a preset ({', '.join(PRESETS)}) or settings such as {{ cutoff_hz = 1.0 }}"
        )


class Protocol(Settings):
    """A whole protocol file. It holds every setting, so a stored copy needs no file."""

    format: int = Field(default=FORMAT, ge=1, le=FORMAT)
    name: str = Field(min_length=1, max_length=100)
    description: str = Field(default="", max_length=MAX_TEXT)
    instruction: str = Field(
        default="Follow the white circle with your eyes.\nKeep your head still.",
        max_length=MAX_TEXT,
    )
    pause_text: str = Field(default="A short break.\nYou may rest your eyes.", max_length=MAX_TEXT)
    calibration_text: str = Field(
        default="Look at the centre of each white circle\nuntil it moves.", max_length=MAX_TEXT
    )
    closing_text: str = Field(default="That is all. Thank you.", max_length=MAX_TEXT)
    wait_for_key: bool = True
    rest_s: float = Field(default=5.0, ge=0, le=600)
    fixation_s: float = Field(default=1.0, ge=0, le=30)
    circle_deg: float = Field(default=CIRCLE_DEG, ge=0.1, le=5)
    field_deg: float = Field(default=FIELD_DEG, ge=2, le=100)
    trial: tuple[TrialSettings, ...] = Field(max_length=MAX_TRIALS)

    @property
    def duration_s(self) -> float:
        """The time that all trials take, without the waits for a key."""
        lead_in_s = self.fixation_s + (0 if self.wait_for_key else self.rest_s)
        return sum(t.repeats * (lead_in_s + t.stimulus.duration_s) for t in self.trial)

    def with_field(self, field_deg: float) -> "Protocol":
        """Return this protocol in a field of another width."""
        return parse_settings(Protocol, self.model_dump() | {"field_deg": field_deg}, self.name)

    def steps(self) -> list[Step]:
        """Return the trials in rounds, each table once a round: people learn a repeated path."""
        stimuli = {
            settings: design(settings, self.field_deg, self.circle_deg)
            for settings in {trial.stimulus for trial in self.trial}
        }
        return [
            Step(stimuli[t.stimulus], self.instruction if t.instruction is None else t.instruction)
            for repeat in range(max(trial.repeats for trial in self.trial))
            for t in self.trial
            if repeat < t.repeats
        ]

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


def shipped_protocols() -> list[str]:
    """Return the names of the protocols that come with the program."""
    return sorted(path.stem for path in Path(__file__).parent.glob("*.toml"))


def load_protocol(name_or_path: str) -> Protocol:
    """Load a shipped protocol by its name, or else a TOML file, whose name is its default name."""
    path = Path(name_or_path)
    if name_or_path.lower() in shipped_protocols():
        path = Path(__file__).with_name(f"{name_or_path.lower()}.toml")
    return parse_settings(Protocol, {"name": path.stem} | _read_toml(path), name_or_path)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise PursuitLabError(f"{path}: larger than {MAX_BYTES // 10**6} MB, so not a protocol")
        return tomli.loads(text)
    except FileNotFoundError:
        shipped = ", ".join(shipped_protocols())
        raise PursuitLabError(f"{path}: no such file or shipped protocol ({shipped})") from None
    except OSError as error:
        raise PursuitLabError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise PursuitLabError(f"{path}: not UTF-8 text. Save it again as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise PursuitLabError(f"{path}: not valid TOML: {error}") from None
