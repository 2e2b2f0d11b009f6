"""The figures of an EOG calibration, and what they mean for the operator."""

from collections.abc import Iterator
from dataclasses import dataclass

from pursuitlab.analysis.quality import DIRECTIONS, NOISE_LIMITS_DEG, Fault
from pursuitlab.analysis.support import CATCH_UP_DEG
from pursuitlab.records.eog.conversion import Amplifier

#: Working limits, above which a calibration is doubtful and should be repeated. None is a standard.
SCALE_ERROR_LIMITS = (0.03, 0.08)
DRIFT_LIMITS_DEG_S = (1.0, 3.0)
CROSS_TALK_LIMITS = (0.35, 0.8)
UNCORRECTED_CROSS_TALK_LIMITS = (0.1, 0.3)
MISSED_LIMITS = (0.2, 0.4)
SATURATED_LIMITS = (0.02, 0.2)
HIGHPASS_LIMITS_HZ = (0.3, 1.0)
#: These are worth a remark, but do their harm through the noise, which is judged itself.
WEAK_UV_PER_DEG = 5.0
STRONG_HUM_DEG = 10.0


@dataclass(frozen=True)
class AxisFigures:
    """How well one direction is measured."""

    uv_per_deg: float
    #: The standard error of the scale, as a share of it. It passes into every gain.
    scale_error: float
    #: The channel's response to the other direction, as a share of that to its own.
    cross_talk: float
    #: The standard deviation of one sample during fixation, after the hum is taken out.
    noise_deg: float
    drift_deg_s: float
    #: The root mean square of the hum that was taken out.
    hum_uv: float
    saturated: float
    steps: int
    missed_steps: int


def axis_faults(axis: int, figures: AxisFigures, alone: bool) -> Iterator[Fault]:
    """Yield what is wrong with one direction, which may be the only one measured."""
    name, crossed = f"The {DIRECTIONS[axis]} signal", figures.cross_talk
    checks = [
        (
            figures.noise_deg,
            NOISE_LIMITS_DEG,
            f"is noisy, at {figures.noise_deg:.1f}° a sample. "
            "Clean the skin, renew the electrodes and ask for a loose jaw.",
        ),
        (
            figures.scale_error,
            SCALE_ERROR_LIMITS,
            f"has a scale that is uncertain by {figures.scale_error:.0%}, as every gain will be. "
            "Calibrate with more points.",
        ),
        (
            figures.drift_deg_s,
            DRIFT_LIMITS_DEG_S,
            f"drifts by {figures.drift_deg_s:.1f}° a second. Let the electrodes settle.",
        ),
        (
            crossed,
            UNCORRECTED_CROSS_TALK_LIMITS if alone else CROSS_TALK_LIMITS,
            f"has {crossed:.0%} cross-talk from {DIRECTIONS[1 - axis]} movements"
            f"{', which one channel cannot correct' if alone else ''}. Align the electrodes.",
        ),
        (
            figures.missed_steps / figures.steps,
            MISSED_LIMITS,
            f"did not follow {figures.missed_steps} of {figures.steps} steps of the target.",
        ),
        (
            figures.saturated,
            SATURATED_LIMITS,
            f"was saturated for {figures.saturated:.0%} of the time. Lower the amplifier's gain.",
        ),
    ]
    for value, (doubtful, repeat), words in checks:
        if value > doubtful:
            yield "repeat" if value > repeat else "doubtful", f"{name} {words}"
    if figures.uv_per_deg < WEAK_UV_PER_DEG:
        weak = f"is weak: {figures.uv_per_deg:.1f} µV per degree, where 5 to 20 are usual."
        yield "good", f"{name} {weak} Check the electrodes' places and the scale setting."
    if figures.hum_uv > STRONG_HUM_DEG * figures.uv_per_deg:
        hum = f"has {figures.hum_uv:.0f} µV of mains hum, which is filtered out."
        yield "good", f"{name} {hum} Check the ground electrode, and keep power cables away."


def resolution_faults(smallest_saccade_deg: float) -> Iterator[Fault]:
    """Warn now of the gains that trials will withhold, since catch-up saccades would hide."""
    words = f"Saccades under {smallest_saccade_deg:.1f}° hide in the noise, so pursuit gain"
    if smallest_saccade_deg > CATCH_UP_DEG[1]:
        yield "doubtful", f"{words} will be withheld. Position and delay can still be measured."
    elif smallest_saccade_deg > CATCH_UP_DEG[0]:
        yield "good", f"{words} will be withheld for slow targets."


def amplifier_faults(declared: Amplifier, found: Amplifier) -> Iterator[Fault]:
    """Yield what the steps showed of the amplifier that its settings do not say."""
    # Beyond the upper limit a step has sagged away before the eye settles, and tells no more.
    corner = f"near {found.highpass_hz:.2g} Hz"
    if found.highpass_hz > HIGHPASS_LIMITS_HZ[1]:
        corner = f"above {HIGHPASS_LIMITS_HZ[1]:g} Hz"
    if found.mains_hz != declared.mains_hz:
        words = f"The hum is at {found.mains_hz:g} Hz, not {declared.mains_hz:g}"
        yield "good", f"{words}, and is filtered there. Correct the mains frequency."
    if (found.highpass_hz, found.highpass_poles) != (declared.highpass_hz, declared.highpass_poles):
        stages = " in two stages" if found.highpass_poles > 1 else ""
        shown = f"a high-pass {corner}{stages}"
        yield (
            "doubtful",
            f"The steps show {shown if found.highpass_hz else 'no high-pass'}, unlike the "
            "settings. This estimate is used, but latencies depend on it: enter the corner from "
            "the amplifier's data sheet and calibrate again.",
        )
    if found.highpass_hz > HIGHPASS_LIMITS_HZ[0]:
        yield (
            "repeat" if found.highpass_hz > HIGHPASS_LIMITS_HZ[1] else "doubtful",
            f"A high-pass {corner} leaves little of slow pursuit. Use a DC-coupled amplifier.",
        )
