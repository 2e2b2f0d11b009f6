"""The eye's first answer to each step of the target, which pro- and anti-saccades share."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.tasks.block import (
    UNSEEN,
    Block,
    Findings,
    aligned_curves,
    along,
    orientation,
)
from pursuitlab.analysis.tasks.estimates import plain
from pursuitlab.analysis.tasks.script import Step
from pursuitlab.analysis.tasks.table import PEAK_VELOCITY_HZ, RATE_TOLERANCE, Row
from pursuitlab.records.arrays import Floats

#: Sooner than the first, a saccade is a guess. After the second it is no answer.
LATENCY_S = (0.08, 1.0)
#: An answer covers this share of the step, within these limits. Fixation has smaller saccades.
ANSWER_SHARE, ANSWER_DEG = 0.15, (0.75, 2.0)
#: The eye must start within this share of the step, or this distance, of where the target was.
START_SHARE, START_DEG = 0.5, 2.5
#: The eye's place before and after a saccade is its median over this time.
REST_S = 0.04
#: A minimum-jerk movement (Flash and Hogan 1985) covers these shares at these shares of its time.
COVERED, ELAPSED = (0.1, 0.5, 0.9), (0.2466, 0.5, 0.7534)
#: The share of a saccade's time, about its middle, from which its peak velocity is taken.
PEAK_SHARE = 0.55


@dataclass(frozen=True)
class Movement:
    """A saccade along the step's line, where positive is towards the target."""

    onset_s: float
    end_s: float
    start_deg: float
    landing_deg: float


def find_responses(block: Block) -> Findings:
    """Return a row for each step, with the gaze aligned on it."""
    steps = block.script.steps
    rows = [_row(block, step) for step in steps]
    traces_deg = [block.aligned_deg(step.hold.start_s, step.jump_deg) for step in steps]
    return Findings(rows, curves=aligned_curves(traces_deg))


def _row(block: Block, step: Step) -> Row:
    zero_s, size_deg = step.hold.start_s, abs(step.jump_deg)
    row: Row = {
        "time_s": plain(zero_s),
        "step_deg": plain(size_deg),
        "direction_deg": plain(np.angle(step.jump_deg, deg=True) % 360),
        "orientation": orientation(step.jump_deg),
    }
    # The eye cannot yet have answered to what the target does next.
    until_s = step.hold.end_s + LATENCY_S[0]
    first = _first_movement(block, step, min(zero_s + LATENCY_S[1], until_s))
    if isinstance(first, str):
        return row | {"fault": first}
    travel_deg = first.landing_deg - first.start_deg
    return row | {
        "fault": "the eye left too early" if first.onset_s - zero_s < LATENCY_S[0] else None,
        "latency_s": plain(first.onset_s - zero_s),
        "towards": travel_deg > 0,
        "amplitude_deg": plain(abs(travel_deg)),
        "gain": plain(abs(travel_deg) / size_deg),
        "peak_velocity_deg_s": plain(_peak_velocity_deg_s(block, first)),
        **_reversal(block, step, first, until_s),
    }


def _least_deg(step: Step) -> float:
    return float(np.clip(ANSWER_SHARE * abs(step.jump_deg), *ANSWER_DEG))


def _first_movement(block: Block, step: Step, until_s: float) -> Movement | str:
    """Return the first saccade that is large enough to be an answer, or why there is none."""
    from_s = step.hold.start_s - 2 * REST_S
    if not block.records(step.jump_deg):
        return "the gaze was not recorded on the step's axis"
    for saccade in block.saccades_in(from_s, until_s):
        start_deg, end_deg = block.ends_deg[saccade]
        span_s = block.saccades.spans_s[saccade]
        if not block.seen(from_s, span_s[1] + REST_S / 2):
            return UNSEEN
        if movement := _movement(block, step, span_s):
            if abs(start_deg - step.origin_deg) > max(START_SHARE * abs(step.jump_deg), START_DEG):
                return "the eye was not on the target before the step"
            if abs(end_deg - start_deg) < 1.5 * abs(movement.landing_deg - movement.start_deg):
                return movement
        if abs(end_deg - start_deg) > max(2 * _least_deg(step), ANSWER_DEG[1]):
            return "the eye went elsewhere"
    return "the eye did not answer" if block.seen(from_s, until_s) else UNSEEN


def _movement(block: Block, step: Step, span_s: Floats) -> Movement | None:
    """Measure a detected saccade. If it turns round at once, only its first leg counts."""
    near = block.samples(span_s[0] - REST_S, span_s[1] + REST_S)
    time_s = block.gaze.time_s[near]
    along_deg = along(block.place_deg[near] - step.origin_deg, step.jump_deg)
    start_deg = float(np.median(along_deg[time_s <= span_s[0]]))
    far = np.abs(along_deg - start_deg) > _least_deg(step)
    far &= (time_s > span_s[0]) & (time_s <= span_s[1] + REST_S / 2)
    if not far.any():
        return None
    sign = np.sign(along_deg[far][0] - start_deg)
    gone_deg = (along_deg - start_deg) * sign
    size_deg = float(np.median(gone_deg[time_s >= min(span_s[1], time_s[-1])]))
    if size_deg < gone_deg.max() / 2:
        size_deg = float(gone_deg.max())
    if size_deg < _least_deg(step):
        return None
    early_s, middle_s, late_s = (_passing_s(time_s, gone_deg / size_deg, s) for s in COVERED)
    # A threshold is crossed late, and the later the noisier the gaze. These shares are not.
    beyond = ELAPSED[0] / (ELAPSED[1] - ELAPSED[0])
    onset_s, end_s = early_s - beyond * (middle_s - early_s), late_s + beyond * (late_s - middle_s)
    return Movement(onset_s, end_s, start_deg, float(start_deg + sign * size_deg))


def _passing_s(time_s: Floats, covered: Floats, share: float) -> float:
    """Return when a movement passes a share of its way, on the flank that leads to halfway."""
    after = max(int(np.argmax(covered >= max(share, 0.5))), 1)
    while after > 1 and covered[after - 1] >= share:
        after -= 1
    pair = slice(after - 1, after + 1)
    return float(np.interp(_elapsed(share), _elapsed(covered[pair]), time_s[pair]))


def _elapsed(covered: Floats | float) -> Floats:
    """Return the share of a minimum-jerk movement's time, in which it is straight."""
    elapsed = np.linspace(0, 1, 41)
    return np.asarray(
        np.interp(covered, elapsed**3 * (10 - 15 * elapsed + 6 * elapsed**2), elapsed)
    )


def _peak_velocity_deg_s(block: Block, movement: Movement) -> float:
    """Return the top speed of a cubic through the middle of a saccade, or NaN if it is unseen.

    The largest difference between samples would be the one that noise raised most.
    """
    rate_hz, middle_s = block.gaze.rate_hz, (movement.onset_s + movement.end_s) / 2
    reach_s = max(PEAK_SHARE * (movement.end_s - movement.onset_s), 5 / rate_hz) / 2
    near = block.samples(middle_s - reach_s, middle_s + reach_s)
    place_deg = block.place_deg[near]
    if rate_hz < PEAK_VELOCITY_HZ * RATE_TOLERANCE or len(place_deg) < max(
        4, 2 * reach_s * rate_hz - 2
    ):
        return np.nan
    if not block.gaze.usable[near].all():
        return np.nan
    # Stamps may be rounded or jittered, while a camera's frames are evenly spaced.
    time_s = (np.arange(len(place_deg)) - (len(place_deg) - 1) / 2) / rate_hz
    velocity = np.polyder(np.polyfit(time_s, place_deg, 3))
    return float(np.abs(np.polyval(velocity, np.linspace(-0.6, 0.6, 25) * time_s[-1])).max())


def _reversal(block: Block, step: Step, first: Movement, until_s: float) -> Row:
    """Say whether the eye then crossed to the other side, which is unknown if it was lost."""
    later = block.samples(first.end_s, until_s)
    time_s = block.gaze.time_s[later]
    back_deg = first.start_deg - along(block.place_deg[later] - step.origin_deg, step.jump_deg)
    back_deg *= np.sign(first.landing_deg - first.start_deg)
    crossed = (back_deg > _least_deg(step)) & block.gaze.usable[later]
    if not crossed.any():
        watched = block.seen(first.end_s, min(until_s, block.gaze.time_s[-1] - REST_S))
        return {"reversed": False if watched else None, "reversal_s": None}
    for saccade in block.saccades_in(first.end_s, time_s[crossed][0]):
        back = _movement(block, step, block.saccades.spans_s[saccade])
        turned = back and (back.landing_deg > back.start_deg) != (
            first.landing_deg > first.start_deg
        )
        if back and turned and block.seen(first.end_s, back.onset_s):
            return {"reversed": True, "reversal_s": plain(back.onset_s - first.onset_s)}
    merged = block.seen(first.end_s, time_s[crossed][0])
    return {"reversed": True, "reversal_s": plain(first.end_s - first.onset_s) if merged else None}
