"""Which task a target's path shows. It cannot show that the eye was asked to look away."""

from pursuitlab.analysis.target_path import read_log
from pursuitlab.analysis.tasks.script import STEP_S, Ramp, Script, read_script
from pursuitlab.analysis.tasks.wave import find_wave
from pursuitlab.records.recording import Recording
from pursuitlab.records.task import Task

#: Holds of this length are a test of steadiness, and no wait for the next step.
LONG_HOLD_S = 5.0
#: Step-ramps move the target for no longer than this each, a second ramp included.
LONGEST_RAMP_S = 4.0
LEAST_BACK_STEP_DEG = 0.4


def script_of(recording: Recording) -> Script | None:
    """Return what a recording's target did, if it has one."""
    if (log := read_log(recording.target)) is None:
        return None
    return read_script(log, float(recording.time_s[:1].min(initial=log.time_s[0])))


def recognise(recording: Recording) -> Task | None:
    """Return the task that the target shows: ``pursuit`` if no other, and None without a target."""
    if (script := script_of(recording)) is None:
        return None
    if script.moving_s <= STEP_S * len(script.holds):
        return _task_without_gliding(script)
    if find_wave(script):
        return "sine"
    stepped = sum(map(_steps_back, script.ramps))
    is_step_ramp = stepped > len(script.ramps) / 2 and script.moving_s < LONGEST_RAMP_S * stepped
    return "step_ramp" if is_step_ramp else "pursuit"


def _steps_back(ramp: Ramp) -> bool:
    along_deg = (ramp.jump_deg * ramp.velocity_deg_s.conjugate()).real / abs(ramp.velocity_deg_s)
    return along_deg < -LEAST_BACK_STEP_DEG


def _task_without_gliding(script: Script) -> Task:
    eccentric = [hold for hold in script.holds if not hold.central]
    if eccentric and all(hold.end_s - hold.start_s >= LONG_HOLD_S for hold in eccentric):
        return "gaze_holding"
    if script.steps:
        return "prosaccade"
    return "fixation" if len({hold.place_deg for hold in script.holds}) == 1 else "pursuit"
