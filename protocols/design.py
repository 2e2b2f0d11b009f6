"""Stimulus settings, the presets, and the design of a stimulus from them."""

from typing import Literal

import numpy as np
from pydantic import Field, model_validator

from pursuitlab.protocols.bouncing import bouncing_path
from pursuitlab.protocols.spectrum import flat_spectrum_path, harmonic_count
from pursuitlab.protocols.stimulus import Stimulus, fingerprint
from pursuitlab.protocols.uniformity import UNIFORM_PEAK_RATIO
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.screen import cm_to_deg
from pursuitlab.records.settings import Settings

#: The full width of the thesis's field: 25 cm seen from 50 cm.
FIELD_DEG = float(2 * cm_to_deg(12.5, 50))
#: The diameter of the target.
CIRCLE_DEG = 0.6
#: The thesis's sampling rate, at which a stimulus is judged and written to a file.
RATE_HZ = 60
# Starting at rest takes up three degrees of freedom, and a flat spectrum needs some left.
MIN_HARMONICS = 4


class StimulusSettings(Settings):
    """All that decides a path. The cut-off and the peak ratio apply to ``spectrum`` only."""

    method: Literal["spectrum", "bouncing"] = Field(default="spectrum", title="Method")
    duration_s: float = Field(default=26.0, ge=1, le=600, title="Duration (s)")
    cutoff_hz: float = Field(default=1.3, ge=0.05, le=5, title="Cut-off frequency (Hz)")
    seed: int = Field(default=1, ge=0, le=2**32 - 1, title="Seed")
    max_peak_ratio: float = Field(
        default=UNIFORM_PEAK_RATIO, ge=1.5, le=1000, title="Peak-to-average power bound"
    )
    published_peak_ratio: bool = Field(default=False, title="Use the paper's bound, N/10")
    max_speed_deg_s: float = Field(default=70.0, ge=1, le=300, title="Speed limit (°/s)")
    # The default leaves room in the thesis's field for a circle of up to 2 degrees.
    max_reach_deg: float = Field(default=13.0, ge=1, le=45, title="Farthest from centre (°)")

    @property
    def label(self) -> str:
        """The path in a few words."""
        smooth = f"Smooth path up to {self.cutoff_hz:g} Hz"
        kind = smooth if self.method == "spectrum" else "Bouncing path"
        for name, preset in PRESETS.items():
            if self == preset:
                return f"{kind} ({name})"
        return f"{kind} ({self.duration_s:g} s, seed {self.seed})"

    @model_validator(mode="after")
    def _require_enough_cycles(self) -> "StimulusSettings":
        too_few = harmonic_count(self.duration_s, self.cutoff_hz) < MIN_HARMONICS
        if self.method == "spectrum" and too_few:
            needed_s = np.ceil(10 * (MIN_HARMONICS + 1) / self.cutoff_hz) / 10
            raise ValueError(
                f"duration_s must be at least {needed_s:g} where cutoff_hz is {self.cutoff_hz:g}"
            )
        return self


PRESETS = {
    "thesis-slow": StimulusSettings(cutoff_hz=0.5, seed=2),
    "thesis-fast": StimulusSettings(cutoff_hz=1.3, seed=1),
}


def design(
    settings: StimulusSettings, field_deg: float = FIELD_DEG, circle_deg: float = CIRCLE_DEG
) -> Stimulus:
    """Return the stimulus of ``settings``, shrunk only if its circle would leave the field."""
    if not field_deg > circle_deg:
        raise PursuitLabError(
            f"A field of {field_deg:g} deg leaves a circle of {circle_deg:g} deg no room to move."
        )
    reach_deg = min(settings.max_reach_deg, (field_deg - circle_deg) / 2)
    return {"spectrum": _spectrum, "bouncing": _bouncing}[settings.method](settings, reach_deg)


def _spectrum(settings: StimulusSettings, reach_deg: float) -> Stimulus:
    duration_s, cutoff_hz = settings.duration_s, settings.cutoff_hz
    ratio = duration_s * RATE_HZ / 10 if settings.published_peak_ratio else settings.max_peak_ratio
    path = flat_spectrum_path(
        duration_s, cutoff_hz, ratio, settings.seed, reach_deg, settings.max_speed_deg_s
    )
    identity = fingerprint(duration_s, path.coefficients_deg.view(np.float64))
    description = _description(settings, path.reach_deg)
    return Stimulus(duration_s, settings.label, description, identity, path, cutoff_hz)


def _bouncing(settings: StimulusSettings, reach_deg: float) -> Stimulus:
    duration_s = settings.duration_s
    path = bouncing_path(duration_s, settings.seed, reach_deg, settings.max_speed_deg_s)
    shown_deg = path(np.linspace(0, duration_s, round(duration_s * RATE_HZ), dtype=float))
    description = _description(settings, float(np.abs(shown_deg).max()))
    identity = fingerprint(duration_s, shown_deg)
    return Stimulus(duration_s, settings.label, description, identity, path)


def _description(settings: StimulusSettings, reach_deg: float) -> dict[str, object]:
    unused = {"cutoff_hz", "max_peak_ratio", "published_peak_ratio"}
    exclude = unused if settings.method == "bouncing" else None
    return settings.model_dump(mode="json", exclude=exclude) | {"reach_deg": round(reach_deg, 2)}
