"""What a user can choose about event detection."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

from pydantic import Field, field_validator, model_validator

from pursuitlab.records.settings import Settings

METHOD_LABELS = {"learned": "Learned", "ivt": "Tobii I-VT", "shape": "Shape features"}

EyeChoice: TypeAlias = Literal["average", "strict_average", "left", "right"]
NoiseFilter: TypeAlias = Literal["median", "mean", "none"]


@dataclass(frozen=True)
class IvtParameters:
    """The I-VT filter's steps in order, with Pro Lab's defaults. Zero switches a step off."""

    gap_fill_s: float = 0.0
    eye: EyeChoice = "average"
    noise_filter: NoiseFilter = "median"
    noise_samples: int = 3
    window_s: float = 0.02
    threshold_deg_s: float = 30.0
    merge_s: float = 0.075
    merge_deg: float = 0.5
    shortest_fixation_s: float = 0.06


IVT_PRESETS = {
    "pro_lab": IvtParameters(),
    "attention": IvtParameters(threshold_deg_s=100.0),
    "borys": IvtParameters(gap_fill_s=0.075, noise_filter="mean"),
}


class EventSettings(Settings):
    """The detector. An I-VT parameter that is ``None`` is the preset's."""

    method: Literal["learned", "ivt", "shape"] = Field(default="learned", title="Method")
    use_target: bool = Field(default=True, title="Learned: use the target where it is known")
    model_file: Path | None = Field(default=None, title="Learned or shape: own model file")
    preset: Literal["pro_lab", "attention", "borys"] = Field(default="pro_lab", title="I-VT preset")
    gap_fill_s: float | None = Field(default=None, ge=0, le=1, title="I-VT: fill gaps under (s)")
    eye: EyeChoice | None = Field(default=None, title="I-VT: eye")
    noise_filter: NoiseFilter | None = Field(default=None, title="I-VT: noise filter")
    noise_samples: int | None = Field(default=None, ge=1, le=51, title="I-VT: its width (samples)")
    window_s: float | None = Field(default=None, gt=0, le=0.5, title="I-VT: velocity window (s)")
    threshold_deg_s: float | None = Field(
        default=None, gt=0, le=1000, title="I-VT: threshold (°/s)"
    )
    merge_s: float | None = Field(
        default=None, ge=0, le=1, title="I-VT: merge fixations within (s)"
    )
    merge_deg: float | None = Field(default=None, ge=0, le=10, title="I-VT: and within (°)")
    shortest_fixation_s: float | None = Field(
        default=None, ge=0, le=2, title="I-VT: shortest fixation (s)"
    )

    @field_validator("noise_samples")
    @classmethod
    def _odd(cls, count: int | None) -> int | None:
        if count is not None and count % 2 == 0:
            raise ValueError("must be odd, so that the window has a centre")
        return count

    @model_validator(mode="after")
    def _check_method(self) -> "EventSettings":
        if self.method == "ivt" and self.model_file is not None:
            raise ValueError("the method ivt uses no model_file")
        unused = [*self._overrides(), *["preset"] * (self.preset != "pro_lab")]
        if self.method != "ivt" and unused:
            raise ValueError(f"{unused[0]} applies only to the method ivt")
        return self

    @property
    def ivt(self) -> IvtParameters:
        """The preset with the overrides applied."""
        return replace(IVT_PRESETS[self.preset], **self._overrides())

    def _overrides(self) -> dict[str, Any]:
        return self.model_dump(include={f.name for f in fields(IvtParameters)}, exclude_none=True)
