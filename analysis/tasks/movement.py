"""One detected saccade, measured closely: its onset, its landing and its peak velocity."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.saccades import ONSET_S, RINGING_S
from pursuitlab.analysis.tasks.block import Block, along
from pursuitlab.analysis.tasks.script import Step
from pursuitlab.analysis.tasks.table import shows_peaks
from pursuitlab.records.arrays import Floats

#: An answer covers this share of the step, within these limits. Fixation has smaller saccades.
ANSWER_SHARE, ANSWER_DEG = 0.15, (0.75, 2.0)
#: The eye's place before and after a saccade is its median over this time.
REST_S = 0.04
#: A saccade's onset is extrapolated from the times at which it has covered these shares of its way.
ONSET_SHARES = (0.06, 0.3)
#: The eye has paused if it moves this share of its top speed so far, for this long.
PAUSE_SHARE, PAUSE_S = 0.1, 0.02
#: The share of a saccade's rise or fall, whichever is briefer, that its peak is fitted over.
PEAK_SHARE = 0.55


@dataclass(frozen=True)
class Movement:
    """A saccade along the step's line, where positive is towards the target."""

    onset_s: float
    end_s: float
    start_deg: float
    landing_deg: float


def least_answer_deg(step: Step) -> float:
    """Return the size from which a saccade is an answer to a step."""
    return float(np.clip(ANSWER_SHARE * abs(step.jump_deg), *ANSWER_DEG))


def measure_movement(block: Block, step: Step, span_s: Floats) -> Movement | None:
    """Measure a detected saccade. If it pauses or turns round, only its first leg counts."""
    near = block.samples(span_s[0] - REST_S, span_s[1] + REST_S)
    time_s = block.gaze.time_s[near]
    along_deg = along(block.place_deg[near] - step.origin_deg, step.jump_deg)
    start_deg = float(np.median(along_deg[time_s <= span_s[0]]))
    far = np.abs(along_deg - start_deg) > least_answer_deg(step)
    far &= (time_s > span_s[0]) & (time_s <= span_s[1] + REST_S / 2)
    if not far.any():
        return None
    sign = np.sign(along_deg[far][0] - start_deg)
    gone_deg = (along_deg - start_deg) * sign
    landed_s = min(_pause_s(time_s, gone_deg, int(far.argmax()), span_s[1]), time_s[-1])
    leg = time_s <= landed_s + REST_S
    time_s, gone_deg = time_s[leg], gone_deg[leg]
    size_deg = float(np.median(gone_deg[time_s >= min(landed_s, time_s[-1])]))
    if size_deg < gone_deg.max() / 2:
        size_deg = float(gone_deg.max())
    if size_deg < least_answer_deg(step):
        return None
    onset_s = _extrapolated_s(time_s, gone_deg / size_deg, ONSET_SHARES, 0)
    end_s = _extrapolated_s(time_s, gone_deg / size_deg, (0.5, 0.9), 1)
    # The slower a saccade, the longer it is under way before it is detected.
    onset_s = max(onset_s, span_s[0] - max(ONSET_S, (landed_s - span_s[0]) / 5))
    return Movement(onset_s, max(end_s, onset_s), start_deg, float(start_deg + sign * size_deg))


def _pause_s(time_s: Floats, gone_deg: Floats, under_way: int, end_s: float) -> float:
    """Return when the eye first stops, if that is well before the detected end, or else the end."""
    ahead_deg = np.interp(time_s + PAUSE_S, time_s, gone_deg) - gone_deg
    paused = (ahead_deg < PAUSE_SHARE * np.maximum.accumulate(ahead_deg))[under_way:]
    paused &= time_s[under_way:] < end_s - RINGING_S
    return float(time_s[under_way + paused.argmax()]) if paused.any() else end_s


def _extrapolated_s(time_s: Floats, covered: Floats, shares: tuple[float, float], to: int) -> float:
    """Return the start or the end of a minimum-jerk movement that passes two shares as this does.

    A threshold would be crossed late, and the later the noisier the gaze. The shape is that of
    Flash and Hogan (1985, Journal of Neuroscience 5:1688).
    """
    first_s, second_s = (_passing_s(time_s, covered, share) for share in shares)
    first, second = _elapsed(np.array(shares))
    return float(first_s + (to - first) * (second_s - first_s) / (second - first))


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


def peak_velocity_deg_s(block: Block, movement: Movement) -> float:
    """Return the top speed of a cubic through a saccade's fastest part, or NaN if unseen.

    The largest difference between samples would be the one that noise raised most.
    """
    rate_hz, length_s = block.gaze.rate_hz, movement.end_s - movement.onset_s
    whole = block.samples(movement.onset_s - REST_S, movement.end_s + REST_S)
    tried_s = movement.onset_s + length_s * np.linspace(0.2, 0.7, 26)
    before_deg, after_deg = (
        np.interp(tried_s + side * length_s, block.gaze.time_s[whole], block.place_deg[whole])
        for side in (-0.15, 0.15)
    )
    middle_s = tried_s[np.abs(after_deg - before_deg).argmax()]
    flank_s = min(middle_s - movement.onset_s, movement.end_s - middle_s)
    reach_s = max(PEAK_SHARE * flank_s, 2.5 / rate_hz)
    near = block.samples(middle_s - reach_s, middle_s + reach_s)
    place_deg = block.place_deg[near]
    if not shows_peaks(rate_hz) or len(place_deg) < max(4, 2 * reach_s * rate_hz - 2):
        return np.nan
    if not block.gaze.usable[near].all():
        return np.nan
    # Stamps may be rounded or jittered, while a camera's frames are evenly spaced.
    time_s = (np.arange(len(place_deg)) - (len(place_deg) - 1) / 2) / rate_hz
    velocity = np.polyder(np.polyfit(time_s, place_deg, 3))
    return float(np.abs(np.polyval(velocity, np.linspace(-0.6, 0.6, 25) * time_s[-1])).max())
