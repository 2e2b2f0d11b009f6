"""Whether a target's path is rich enough to identify a model."""

import numpy as np

from pursuitlab.analysis.models.interface import Problem, UnfitError
from pursuitlab.analysis.track import GRID_HZ

#: Above this the target's power is mostly its rounding to pixels and frames.
HIGHEST_HZ = 4.0

LEAST_SPREAD = 0.05
_BASELINE_S = 1.0
_DYNAMICS_S = 5.0
_ONE_TONE_SHARE = 0.96
#: Half the main lobe of a Hann window, in units of one over the duration.
_LOBE_BINS = 2.0


def require_movement(problem: Problem) -> None:
    """Refuse data from which not even a gain and a delay follow."""
    _require_duration(problem, _BASELINE_S)
    if problem.gather(lambda target: target).std() < LEAST_SPREAD:
        raise UnfitError("The target hardly moves while the eye is seen.")
    if problem.observed.std() < 1e-6:
        raise UnfitError("The gaze does not move.")


def require_richness(problem: Problem) -> None:
    """Refuse data from which no more than a gain and a delay follow."""
    _require_duration(problem, _DYNAMICS_S)
    if _share_of_strongest_tone(problem) > _ONE_TONE_SHARE:
        raise UnfitError(
            "The target moves at one frequency, which shows a gain and a delay but no more."
        )


def _require_duration(problem: Problem, least_s: float) -> None:
    duration_s = len(problem.observed) / GRID_HZ
    if duration_s < least_s:
        raise UnfitError(
            f"The model needs {least_s:g} s of usable gaze after the first second, "
            f"and there are {np.floor(duration_s * 10) / 10:.1f} s."
        )


def _share_of_strongest_tone(problem: Problem) -> float:
    """Return the share of the target's velocity power that one sinusoid would explain."""
    paths = [trial.target[trial.rows[0] - 1 : trial.rows[-1] + 1] for trial in problem.trials]
    if problem.settings.signal == "position":
        paths = [np.diff(path) for path in paths]
    longest = max(map(len, paths))
    size = 2 << longest.bit_length()
    frequency_hz = np.fft.rfftfreq(size, 1 / GRID_HZ)
    tapered = [(path - path.mean()) * np.hanning(len(path)) for path in paths]
    power = np.sum([np.abs(np.fft.rfft(path, size)) ** 2 for path in tapered], axis=0)
    power[frequency_hz > HIGHEST_HZ] = 0
    # A long sinusoid's frequency wanders with the display's clock, hence the least width.
    lobe_hz = max(_LOBE_BINS * GRID_HZ / longest, 0.02)
    near = np.abs(frequency_hz - frequency_hz[power.argmax()]) <= lobe_hz
    return float((power[near].sum() + 1e-12) / (power.sum() + 1e-12))
