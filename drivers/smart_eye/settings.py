"""What can be chosen about the Smart Eye driver and its emulator."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from pursuitlab.drivers.simulated import ExtendedEyeSettings
from pursuitlab.records.settings import Settings

#: The items without which there is no gaze.
NEEDED = ("FrameNumber", "TimeStamp", "GazeDirectionQ", "ClosestWorldIntersection")

Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
Tick: TypeAlias = Annotated[float, Field(ge=1, le=1e6)]


class Stream(Settings):
    """What Smart Eye Pro sends, and where. The world model declares the screen and its size."""

    port: int = Field(default=5001, ge=1, le=65535, title="UDP port")
    object: str = Field(
        default="Screen", min_length=1, max_length=200, title="Screen object's name"
    )
    unit: Literal["pixel", "metre", "fraction"] = Field(default="pixel", title="Unit on the screen")
    y_direction: Literal["down", "up"] = Field(default="down", title="Direction of y")
    width_px: int | None = Field(default=None, ge=1, le=100_000, title="Declared width (pixels)")
    height_px: int | None = Field(default=None, ge=1, le=100_000, title="Declared height (pixels)")


class Faults(ExtendedEyeSettings):
    """The emulated eye, and what goes wrong on its way to the driver. By default nothing does."""

    rate_hz: float = Field(default=120.0, ge=25, le=2000, title="Sampling rate (Hz)")
    miscalibration_deg: float = Field(
        default=0.0, ge=0, le=5, title="Shift, with a stretch and a bend to match (°)"
    )
    loss: Share = Field(default=0.0, title="Share of packets lost")
    repeats: Share = Field(default=0.0, title="Share sent twice")
    reordering: Share = Field(default=0.0, title="Share overtaken by the next")
    garbage: Share = Field(default=0.0, title="Share followed by a damaged one")
    burst_s: float = Field(default=0.0, ge=0, le=1, title="Time between bursts (s)")
    latency_s: float = Field(default=0.0, ge=0, le=1, title="Time until a packet is sent (s)")
    drift_ppm: float = Field(default=0.0, ge=-1e4, le=1e4, title="Clock drift (ppm)")
    silence_s: float = Field(default=0.0, ge=0, le=3600, title="Length of a silence (s)")
    silence_after_s: float = Field(default=20.0, gt=0, title="Time between silences (s)")
    tick_ns: Tick = Field(default=100.0, title="Unit of TimeStamp (ns)")
    omit: (
        Literal["FrameNumber", "TimeStamp", "GazeDirectionQ", "ClosestWorldIntersection"] | None
    ) = Field(default=None, title="Item left out")
    per_eye: bool = Field(default=True, title="Send each eye's gaze, pupil and position")


class EmulatorSettings(Faults, Stream):
    """An emulator that runs by itself must also be told where to send what."""


class SmartEyeSettings(Stream):
    """Without an ``address``, only this computer is heard."""

    address: str | None = Field(
        default=None, min_length=1, max_length=253, title="Tracker's computer"
    )
    min_quality: Share = Field(default=0.3, title="Lowest quality (0 to 1)")
    tick_ns: Tick = Field(default=100.0, title="Unit of TimeStamp (ns)")
    emulate: bool = Field(default=False, title="Rehearse with a simulated eye")
    emulator: Faults = Field(default=Faults(), title="The simulated eye and its faults")
