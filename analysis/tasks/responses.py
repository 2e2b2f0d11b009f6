"""The eye's first answer to each step of the target, which pro- and anti-saccades share."""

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
from pursuitlab.analysis.tasks.movement import (
    ANSWER_DEG,
    REST_S,
    Movement,
    least_answer_deg,
    measure_movement,
    peak_velocity_deg_s,
)
from pursuitlab.analysis.tasks.script import Step
from pursuitlab.analysis.tasks.table import Row

#: Sooner than the first, a saccade is a guess. After the second it is no answer.
LATENCY_S = (0.08, 1.0)
#: The eye must start within this share of the step, or this distance, of where the target was.
START_SHARE, START_DEG = 0.5, 2.5
#: An eye that crosses to the other side this soon turned round within one detected saccade.
TURN_S = 0.1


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
        "peak_velocity_deg_s": plain(peak_velocity_deg_s(block, first)),
        **_reversal(block, step, first, until_s),
    }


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
        if movement := measure_movement(block, step, span_s):
            if abs(movement.start_deg) > max(START_SHARE * abs(step.jump_deg), START_DEG):
                return "the eye was not on the target before the step"
            net_deg = (end_deg - start_deg) / step.jump_deg * abs(step.jump_deg)
            if abs(net_deg.imag) < max(
                abs(net_deg.real), abs(movement.landing_deg - movement.start_deg)
            ):
                return movement
        if abs(end_deg - start_deg) > max(2 * least_answer_deg(step), ANSWER_DEG[1]):
            return "the eye went elsewhere"
    return "the eye did not answer" if block.seen(from_s, until_s) else UNSEEN


def _reversal(block: Block, step: Step, first: Movement, until_s: float) -> Row:
    """Say whether the eye then crossed to the other side, which is unknown if it was lost."""
    later = block.samples(first.end_s, until_s)
    time_s = block.gaze.time_s[later]
    back_deg = first.start_deg - along(block.place_deg[later] - step.origin_deg, step.jump_deg)
    back_deg *= np.sign(first.landing_deg - first.start_deg)
    crossed = (back_deg > least_answer_deg(step)) & block.gaze.usable[later]
    if not crossed.any():
        watched = block.seen(first.end_s, min(until_s, block.gaze.time_s[-1] - REST_S))
        return {"reversed": False if watched else None, "reversal_s": None}
    for saccade in block.saccades_in(first.end_s, time_s[crossed][0]):
        back = measure_movement(block, step, block.saccades.spans_s[saccade])
        turned = back and (back.landing_deg > back.start_deg) != (
            first.landing_deg > first.start_deg
        )
        if back and turned and block.seen(first.end_s, back.onset_s):
            return {"reversed": True, "reversal_s": plain(back.onset_s - first.onset_s)}
    merged = time_s[crossed][0] - first.end_s < TURN_S
    return {"reversed": True, "reversal_s": plain(first.end_s - first.onset_s) if merged else None}
