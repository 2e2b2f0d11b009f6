"""A whole simulated trial at once, far faster than real time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from pursuitlab.drivers.eye.blinks import Blink
from pursuitlab.drivers.eye.camera import SIDES
from pursuitlab.drivers.eye.saccades import Saccade
from pursuitlab.drivers.eye.settings import EyeParameters, EyeSettings
from pursuitlab.drivers.eye.stream import Eye, Stretch
from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Recording, Target
from pursuitlab.records.samples import task_code
from pursuitlab.records.task import Task

LONGEST_TRIAL_S = 2 * 3600.0


@dataclass(frozen=True, eq=False)
class Truth:
    """What the eye really did. Arrays are ``(samples, 2)``; times are on the target's clock."""

    parameters: EyeParameters
    position_deg: Floats
    #: Without the saccades, with the motor noise.
    smooth_velocity_deg_s: Floats
    saccades: tuple[Saccade, ...]
    blinks: tuple[Blink, ...]
    #: The calibration error of the ``left`` and the ``right`` eye.
    offsets_deg: Mapping[str, Floats]
    #: The steady drift in a fixation block.
    fixation_drift_deg_s: Floats


@dataclass(frozen=True, eq=False)
class Simulation:
    """A recording with the truth behind it."""

    recording: Recording
    truth: Truth


def simulate(target: Target, settings: EyeSettings, task: Task | None = None) -> Simulation:
    """Record the simulated eye from the target's first frame to its last, doing a task."""
    _check(target)
    start_s, duration_s = float(target.time_s[0]), float(np.ptp(target.time_s))
    eye = Eye(settings, target.position_deg[0])
    eye.sight.add(Target(target.time_s - start_s, target.position_deg))
    eye.sight.instruct(np.array([-1.0]), np.array([task_code(task)]))
    eye.sight.hold(duration_s + 1)
    stretches = list(eye.advance(duration_s))
    samples = np.concatenate([stretch.samples for stretch in stretches])
    recording = Recording(
        source=f"simulated {settings.profile} eye, seed {settings.seed}",
        time_s=start_s + samples["time_s"],
        eyes_deg={side: np.array(samples[f"{side}_deg"], float) for side in SIDES},
        target=target,
        pupils_mm={side: np.array(samples[f"{side}_pupil_mm"], float) for side in SIDES},
        task=task,
        origin="simulated",
        latency_s=0.0,
    )
    return Simulation(recording, _truth(eye, stretches, start_s))


def _check(target: Target) -> None:
    time_s = target.time_s
    if len(time_s) == 0 or not np.isfinite(time_s).all() or (np.diff(time_s) <= 0).any():
        raise PursuitLabError("The simulated eye needs a target with frames at increasing times.")
    if np.ptp(time_s) > LONGEST_TRIAL_S:
        raise PursuitLabError(
            f"The target lasts {np.ptp(time_s):.0f} s, "
            f"and a simulated trial at most {LONGEST_TRIAL_S:.0f} s."
        )
    if (np.abs(target.position_deg) > 180).any():
        raise PursuitLabError("The target goes beyond 180 deg. Is it given in degrees?")


def _truth(eye: Eye, stretches: list[Stretch], start_s: float) -> Truth:
    saccades = (saccade for stretch in stretches for saccade in stretch.saccades)
    blinks = (blink for stretch in stretches for blink in stretch.blinks)
    return Truth(
        eye.parameters,
        np.concatenate([stretch.position_deg for stretch in stretches]),
        np.concatenate([stretch.smooth_velocity_deg_s for stretch in stretches]),
        tuple(replace(saccade, onset_s=start_s + saccade.onset_s) for saccade in saccades),
        tuple(replace(blink, onset_s=start_s + blink.onset_s) for blink in blinks),
        eye.camera.offsets_deg,
        eye.pursuit.drift_deg_s,
    )
