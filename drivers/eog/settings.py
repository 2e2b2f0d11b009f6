"""What can be chosen about an EOG amplifier, and about its emulator."""

from typing import Any, Literal

from pydantic import Field, model_validator

from pursuitlab.drivers.eye.settings import EyeSettings
from pursuitlab.records.eog.conversion import Amplifier
from pursuitlab.records.settings import Settings

#: A Cyton at its default gain of 24.
CYTON_RATE_HZ, CYTON_BAUD, CYTON_CHANNELS, CYTON_FULL_SCALE_UV = 250.0, 115_200, 8, 187_500.0
MOST_COLUMNS = 64
DEVICE_TITLE = "Amplifier (lines of numbers, or OpenBCI Cyton)"


class Wiring(Settings):
    """Where the amplifier is, and how to read what it sends. A Cyton's columns are its channels."""

    port: str = Field(default="", title="Serial port")
    device: Literal["lines", "cyton"] = Field(default="lines", title=DEVICE_TITLE)
    rate_hz: float = Field(default=250.0, ge=25, le=20_000, title="Samples per second")
    baud: int = Field(default=115_200, ge=300, le=12_000_000, title="Baud rate")
    horizontal_column: int = Field(
        default=1, ge=0, le=MOST_COLUMNS, title="Horizontal column or channel (0 if none)"
    )
    vertical_column: int = Field(
        default=2, ge=0, le=MOST_COLUMNS, title="Vertical column or channel (0 if none)"
    )
    counter_column: int = Field(
        default=0, ge=0, le=MOST_COLUMNS, title="Counter column (0 if none)"
    )
    uv_per_unit: float = Field(default=1.0, gt=0, le=1e9, title="Microvolts per unit")
    zero: float = Field(default=0.0, title="Number that means 0 µV")

    @model_validator(mode="after")
    def _check_columns(self) -> "Wiring":
        signals = [self.horizontal_column, self.vertical_column]
        used = [column for column in (*signals, self.counter_column) if column]
        if not any(signals):
            raise ValueError("horizontal_column and vertical_column cannot both be 0")
        if len(set(used)) < len(used):
            raise ValueError("the horizontal, vertical and counter columns must differ")
        if self.device == "cyton" and max(signals) > CYTON_CHANNELS:
            raise ValueError(f"a Cyton has channels 1 to {CYTON_CHANNELS}")
        return self


class Electrodes(EyeSettings):
    """The simulated person with electrodes on, and the faults of the rehearsed amplifier."""

    rate_hz: float = Field(default=250.0, ge=25, le=2000, title="Sampling rate (Hz)")
    horizontal_uv_per_deg: float = Field(
        default=16.0, ge=-100, le=100, title="Horizontal signal (µV/deg)"
    )
    vertical_uv_per_deg: float = Field(
        default=14.0, ge=-100, le=100, title="Vertical signal (µV/deg)"
    )
    cross_talk: float = Field(default=0.1, ge=-1, le=1, title="Cross-talk between channels")
    noise_uv: float = Field(default=2.0, ge=0, le=1000, title="Amplifier noise (µV)")
    offset_uv: float = Field(default=12_000.0, ge=-1e6, le=1e6, title="Electrode offset (µV)")
    drift_uv_s: float = Field(default=3.0, ge=0, le=1000, title="Electrode drift (µV/s)")
    hum_uv: float = Field(default=50.0, ge=0, le=10_000, title="Mains hum (µV)")
    undeclared_highpass_hz: float = Field(
        default=0.0, ge=0, le=5, title="High-pass that the settings do not declare (Hz)"
    )
    drift_ppm: float = Field(default=0.0, ge=-50_000, le=50_000, title="Clock drift (ppm)")
    latency_s: float = Field(default=0.0, ge=0, le=1, title="Latency (s)")
    burst_s: float = Field(default=0.0, ge=0, le=0.4, title="Time between bursts (s)")
    loss: float = Field(default=0.0, ge=0, le=1, title="Share of samples lost")
    garbage: float = Field(default=0.0, ge=0, le=1, title="Share of samples garbled")
    unplug_after_s: float = Field(default=30.0, gt=0, title="Pull the cable after each (s)")
    unplug_s: float = Field(default=0.0, ge=0, title="Leave it out for (s)")


class EmulatorSettings(Amplifier, Electrodes):
    """An emulated amplifier. Lines hold the two channels in microvolts, and then any counter."""

    device: Literal["lines", "cyton"] = Field(default="lines", title=DEVICE_TITLE)
    counter: bool = Field(default=True, title="Lines end with a counter")

    @model_validator(mode="after")
    def _check_rate(self) -> "EmulatorSettings":
        if self.device == "cyton" and self.rate_hz != CYTON_RATE_HZ:
            raise ValueError(f"a Cyton sends {CYTON_RATE_HZ:g} samples a second")
        return self


class EogSettings(Amplifier, Wiring):
    """The tracker ``eog``."""

    emulate: bool = Field(default=False, title="Rehearse with a simulated eye")
    emulator: Electrodes = Field(default=Electrodes(), title="The rehearsal's eye and faults")

    @model_validator(mode="before")
    @classmethod
    def _know_the_cyton(cls, values: Any) -> Any:
        """Replace what the board decides, which may be left over from another amplifier."""
        if not isinstance(values, dict) or values.get("device") != "cyton":
            return values
        fixed = {"rate_hz": CYTON_RATE_HZ, "baud": CYTON_BAUD, "full_scale_uv": CYTON_FULL_SCALE_UV}
        return values | fixed | {"counter_column": 0, "uv_per_unit": 1.0, "zero": 0.0}
