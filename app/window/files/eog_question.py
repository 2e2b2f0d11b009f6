"""What the window asks about a file in microvolts."""

from collections.abc import Callable
from pathlib import Path

from pydantic import Field, model_validator

from pursuitlab.app.exchange.eog_scale import fitted_scale, typed_scale
from pursuitlab.records.eog.conversion import Amplifier
from pursuitlab.records.reading import EogChannels, Reading
from pursuitlab.records.settings import Settings


class EogAnswer(Settings):
    """The channels, and their scale or a calibration that gives it."""

    horizontal: int = Field(ge=1, title="Horizontal channel")
    vertical: int | None = Field(default=None, ge=1, title="Vertical channel")
    right_uv_per_deg: float | None = Field(default=None, title="µV per degree right")
    up_uv_per_deg: float | None = Field(default=None, title="µV per degree up")
    calibration: Path | None = Field(default=None, title="or a calibration's file")
    steps: Path | None = Field(default=None, title="and its target's file")
    mains_hz: float = Field(default=50.0, ge=45, le=65, title="Mains frequency (Hz)")

    @model_validator(mode="after")
    def _check(self) -> "EogAnswer":
        if (self.right_uv_per_deg is None) == (self.calibration is None):
            raise ValueError("Give either the scale or a calibration.")
        return self

    def applied(self, reading: Reading, tell: Callable[[str], object]) -> Reading:
        """Return a reading with these channels. Fitting a calibration takes a while."""
        channels = EogChannels(horizontal=self.horizontal, vertical=self.vertical)
        amplifier = Amplifier(mains_hz=self.mains_hz)
        if self.calibration:
            files = [self.calibration, *filter(None, [self.steps])]
            scale = fitted_scale(
                files, reading.model_copy(update={"eog": channels}), amplifier, tell
            )
        else:
            typed = [uv for uv in (self.right_uv_per_deg, self.up_uv_per_deg) if uv is not None]
            scale = typed_scale(typed, 1 if self.vertical is None else 2, amplifier, "The scale")
        return reading.model_copy(update={"eog": channels.model_copy(update={"scale": scale})})
