"""The verdict on a trial's data. It judges the recording, never how well the person pursues."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from pursuitlab.analysis.cleaning import Gaze, Losses
from pursuitlab.analysis.following import LEAST_GAZE_S, LEAST_RATE_HZ, Unfit
from pursuitlab.analysis.tasks.table import PURSUIT_TASKS, TASKS, TaskSummary
from pursuitlab.records.recording import Recording

Verdict: TypeAlias = Literal["good", "doubtful", "repeat"]
Fault: TypeAlias = tuple[Verdict, str]

#: Working limits, above which a trial is doubtful and should be repeated. None is a standard.
LOSS_LIMITS = (0.15, 0.35)
GAP_LIMITS_S = (2.0, 8.0)
NOISE_LIMITS_DEG = (0.35, 1.0)
ROUNDING_LIMITS_DEG = (0.6, 1.5)
LATE_FRAME_LIMITS = (0.05, 0.25)
DOUBTFUL_RATE_HZ = 48.0
DOUBTFUL_DISAGREEMENT_DEG = 1.5
LEAST_VALID_SHARE = 0.5
DIRECTIONS = ("horizontal", "vertical")


@dataclass(frozen=True)
class Quality:
    """How far a trial's data can be trusted, and the worst thing about it."""

    verdict: Verdict
    reason: str
    data_loss: float
    noise_deg: float | None
    longest_gap_s: float
    blinks: int
    gaps: int
    late_frames: int | None


def judge(
    recording: Recording, gaze: Gaze | None, losses: Losses, unfit: Mapping[int, Unfit | None]
) -> Quality:
    """Return the quality of a trial, with the first of its worst faults as the reason."""
    faults = [*_recording_faults(recording, gaze, losses), *_following_faults(unfit)]
    fine: Fault = ("good", f"The eye was seen for {1 - losses.fraction:.0%} of the trial.")
    verdict, reason = min(faults, key=lambda fault: fault[0] != "repeat", default=fine)
    return Quality(
        verdict=verdict,
        reason=reason,
        data_loss=losses.fraction,
        noise_deg=None if gaze is None or gaze.usable.sum() < 20 else gaze.noise_deg,
        longest_gap_s=losses.longest_s,
        blinks=len(losses.blinks_s),
        gaps=len(losses.gaps_s),
        late_frames=recording.late_frames,
    )


def with_task(quality: Quality, task: TaskSummary) -> Quality:
    """Doubt a good recording that gave little of its task. The person may be the cause."""
    reason = task["objection"]
    if not reason and task["valid_trials"] < LEAST_VALID_SHARE * task["trials"]:
        faults = Counter(row["fault"] for row in task["rows"] if row["fault"])
        share = f"{faults.total()} of the {task['trials']} {TASKS[task['name']].rows}"
        subject, mostly = share if task["trials"] > 1 else "It", "mostly " * (len(faults) > 1)
        reason = f"{subject} could not be measured, {mostly}because {faults.most_common(1)[0][0]}."
    doubted = reason is not None and quality.verdict == "good"
    return replace(quality, verdict="doubtful", reason=reason or "") if doubted else quality


def _recording_faults(recording: Recording, gaze: Gaze | None, losses: Losses) -> Iterator[Fault]:
    if recording.status == "interrupted":
        yield "repeat", "The trial was interrupted before its end."
    if gaze is None:
        yield "repeat", "No usable gaze was recorded."
        return
    lost = f"The eye was lost for {losses.fraction:.0%} of the trial."
    yield from _graded(losses.fraction, LOSS_LIMITS, lost)
    gap = f"The eye was lost for {losses.longest_s:.1f} s at a stretch."
    yield from _graded(losses.longest_s, GAP_LIMITS_S, gap)
    if recording.task in PURSUIT_TASKS and gaze.usable.sum() < LEAST_GAZE_S * gaze.rate_hz:
        yield "repeat", f"Less than {LEAST_GAZE_S:g} s of usable gaze was recorded."
    slow = f"The tracker gave only {gaze.rate_hz:.3g} samples a second."
    yield from _graded(-gaze.rate_hz, (-DOUBTFUL_RATE_HZ, -LEAST_RATE_HZ), slow)
    coarse = f"The gaze is rounded to steps of {gaze.rounding_deg:.1f}°, which hide small saccades."
    yield from _graded(gaze.rounding_deg, ROUNDING_LIMITS_DEG, coarse)
    noisy = f"The gaze is noisy, at {gaze.noise_deg:.2f}° a sample."
    yield from _graded(gaze.noise_deg, NOISE_LIMITS_DEG, noisy)
    if not gaze.live_axes:
        yield "repeat", "The gaze never changed, so the tracker may have frozen."
    if gaze.disagreement_deg > DOUBTFUL_DISAGREEMENT_DEG:
        yield "doubtful", "The two eyes did not move together, so their mean describes neither."
    if recording.overridden:
        yield "doubtful", "It was recorded without a calibration that had passed."
    if recording.late_frames and recording.target is not None:
        share = recording.late_frames / max(len(recording.target.time_s), recording.late_frames)
        late = f"The target moved unevenly: {share:.0%} of its frames were late."
        yield from _graded(share, LATE_FRAME_LIMITS, late)


def _graded(value: float, limits: tuple[float, float], reason: str) -> Iterator[Fault]:
    if value > limits[0]:
        yield "repeat" if value > limits[1] else "doubtful", reason


def _following_faults(unfit: Mapping[int, Unfit | None]) -> Iterator[Fault]:
    """Ask for a repeat only if no axis is left, and the person's eyes cannot be the cause."""
    idle = (Unfit.OTHER_TASK, Unfit.NO_TARGET, Unfit.STILL_TARGET)
    moving = {axis: why for axis, why in unfit.items() if why not in idle}
    verdict: Verdict = "doubtful" if {None, Unfit.UNRELATED} & set(moving.values()) else "repeat"
    for axis, why in moving.items():
        if why is not None:
            alike = len(moving) > 1 and len(set(moving.values())) == 1
            where = "either axis" if alike else f"the {DIRECTIONS[axis]} axis"
            yield verdict, why.on(where)
