"""What can be chosen about the simulated eye, and its three profiles."""

from dataclasses import dataclass, replace
from typing import Literal

from pydantic import Field

from pursuitlab.records.settings import Settings


@dataclass(frozen=True)
class EyeParameters:
    """Every number that makes one simulated person. ``EyeSettings`` explains each."""

    pursuit_gain: float
    pursuit_latency_s: float
    motor_noise_deg_s: float
    saccade_threshold_deg: float
    saccade_latency_s: float
    saccade_gain: float
    saccade_speed_deg_s: float
    anticipations_per_min: float
    blinks_per_min: float
    pupil_mm: float
    noise_deg: float
    offset_deg: float
    sine_lag_s: float
    sine_asymmetry: float
    ramp_acceleration_deg_s2: float
    anti_latency_s: float
    anti_error_share: float
    anti_corrected_share: float
    anti_correction_s: float
    fixation_drift_deg_s: float
    jerks_per_min: float
    gaze_leak_per_s: float
    resonance_hz: float | None = None
    damping: float = 0.5
    saturation_deg_s: float | None = None
    asymmetry: float = 0.0
    cross_coupling: float = 0.0


#: Illustrations of the direction in which age and disease act. They are no norms.
PROFILES = {
    "young": EyeParameters(
        pursuit_gain=0.92,
        pursuit_latency_s=0.12,
        motor_noise_deg_s=0.5,
        saccade_threshold_deg=0.6,
        saccade_latency_s=0.19,
        saccade_gain=0.95,
        saccade_speed_deg_s=500.0,
        anticipations_per_min=1.0,
        blinks_per_min=8.0,
        pupil_mm=5.0,
        noise_deg=0.05,
        offset_deg=0.25,
        sine_lag_s=0.02,
        sine_asymmetry=0.02,
        ramp_acceleration_deg_s2=120.0,
        anti_latency_s=0.27,
        anti_error_share=0.2,
        anti_corrected_share=0.95,
        anti_correction_s=0.12,
        fixation_drift_deg_s=0.1,
        jerks_per_min=4.0,
        gaze_leak_per_s=0.01,
    ),
    "older": EyeParameters(
        pursuit_gain=0.8,
        pursuit_latency_s=0.15,
        motor_noise_deg_s=0.7,
        saccade_threshold_deg=0.7,
        saccade_latency_s=0.22,
        saccade_gain=0.9,
        saccade_speed_deg_s=470.0,
        anticipations_per_min=3.0,
        blinks_per_min=10.0,
        pupil_mm=3.8,
        noise_deg=0.07,
        offset_deg=0.35,
        sine_lag_s=0.03,
        sine_asymmetry=0.04,
        ramp_acceleration_deg_s2=90.0,
        anti_latency_s=0.32,
        anti_error_share=0.3,
        anti_corrected_share=0.9,
        anti_correction_s=0.15,
        fixation_drift_deg_s=0.15,
        jerks_per_min=10.0,
        gaze_leak_per_s=0.02,
    ),
    "parkinsonian": EyeParameters(
        pursuit_gain=0.65,
        pursuit_latency_s=0.18,
        motor_noise_deg_s=0.9,
        saccade_threshold_deg=0.8,
        saccade_latency_s=0.24,
        saccade_gain=0.78,
        saccade_speed_deg_s=450.0,
        anticipations_per_min=10.0,
        blinks_per_min=4.0,
        pupil_mm=3.8,
        noise_deg=0.07,
        offset_deg=0.35,
        sine_lag_s=0.05,
        sine_asymmetry=0.08,
        ramp_acceleration_deg_s2=60.0,
        anti_latency_s=0.38,
        anti_error_share=0.45,
        anti_corrected_share=0.8,
        anti_correction_s=0.2,
        fixation_drift_deg_s=0.25,
        jerks_per_min=24.0,
        gaze_leak_per_s=0.04,
    ),
}


class EyeSettings(Settings):
    """A profile, and whatever is to differ from it. ``None`` means as the profile."""

    profile: Literal["young", "older", "parkinsonian"] = Field(
        default="young", title="Profile (illustrative)"
    )
    rate_hz: float = Field(default=300.0, ge=25, le=2000, title="Sampling rate (Hz)")
    seed: int = Field(default=0, ge=0, title="Random seed")

    pursuit_gain: float | None = Field(default=None, ge=0, le=1.5, title="Pursuit gain")
    pursuit_latency_s: float | None = Field(default=None, ge=0, le=0.5, title="Pursuit latency (s)")
    motor_noise_deg_s: float | None = Field(
        default=None, ge=0, le=10, title="Unsteadiness of pursuit (°/s)"
    )
    saccade_threshold_deg: float | None = Field(
        default=None, ge=0.2, le=1000, title="Error that prompts a saccade (°)"
    )
    saccade_latency_s: float | None = Field(
        default=None, ge=0.12, le=0.6, title="Saccade latency (s)"
    )
    saccade_gain: float | None = Field(default=None, ge=0.3, le=1.3, title="Saccade gain")
    saccade_speed_deg_s: float | None = Field(
        default=None, ge=50, le=900, title="Top speed of large saccades (°/s)"
    )
    anticipations_per_min: float | None = Field(
        default=None, ge=0, le=60, title="Anticipatory saccades per minute"
    )
    blinks_per_min: float | None = Field(default=None, ge=0, le=60, title="Blinks per minute")
    pupil_mm: float | None = Field(default=None, ge=2, le=9, title="Pupil diameter (mm)")
    noise_deg: float | None = Field(default=None, ge=0, le=5, title="Tracker noise (°)")
    offset_deg: float | None = Field(default=None, ge=0, le=10, title="Calibration error (°)")

    # Each of these acts in its own task only.
    sine_lag_s: float | None = Field(default=None, ge=0, le=0.5, title="Lag behind a sinusoid (s)")
    sine_asymmetry: float | None = Field(
        default=None, ge=-1, le=1, title="Share of gain added right or up on a sinusoid"
    )
    ramp_acceleration_deg_s2: float | None = Field(
        default=None, ge=10, le=5000, title="Acceleration on a step-ramp (°/s²)"
    )
    anti_latency_s: float | None = Field(
        default=None, ge=0.12, le=0.7, title="Latency of a correct anti-saccade (s)"
    )
    anti_error_share: float | None = Field(
        default=None, ge=0, le=1, title="Share of anti-saccades that go wrong"
    )
    anti_corrected_share: float | None = Field(
        default=None, ge=0, le=1, title="Share of those that are corrected"
    )
    anti_correction_s: float | None = Field(
        default=None, ge=0.02, le=0.5, title="Pause before a correction (s)"
    )
    fixation_drift_deg_s: float | None = Field(
        default=None, ge=0, le=10, title="Drift in fixation (°/s)"
    )
    jerks_per_min: float | None = Field(
        default=None, ge=0, le=100, title="Square-wave jerks per minute"
    )
    gaze_leak_per_s: float | None = Field(
        default=None, ge=0, le=1, title="Drift to the centre per degree held (1/s)"
    )

    resonance_hz: float | None = Field(
        default=None, ge=0.2, le=20, title="Natural frequency of a second-order lag (Hz)"
    )
    damping: float | None = Field(default=None, ge=0.1, le=5, title="Damping of that lag")
    saturation_deg_s: float | None = Field(
        default=None, ge=1, le=1000, title="Top speed of pursuit (°/s)"
    )
    asymmetry: float | None = Field(
        default=None, ge=-1, le=1, title="Share of gain added rightwards and lost leftwards"
    )
    cross_coupling: float | None = Field(
        default=None, ge=-1, le=1, title="Share of each axis's pursuit that enters the other"
    )

    @property
    def parameters(self) -> EyeParameters:
        """The profile with the overrides applied."""
        overrides = self.model_dump(exclude={"profile", "rate_hz", "seed"}, exclude_none=True)
        return replace(PROFILES[self.profile], **overrides)
