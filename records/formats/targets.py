"""Gives recordings a target from a second file, from stimuli or from their own messages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pursuitlab.records.arrays import Floats
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.formats.units import Ruler
from pursuitlab.records.reading import TargetSource, Unit, Zero
from pursuitlab.records.recording import AXES, Recording, Target

#: Positions logged further apart than this are steps, and closer ones are frames of a movement.
MAX_FRAME_S = 0.1
#: How long a step takes: less than any sampling interval.
STEP_S = 1e-4

_UNITS: dict[str, Unit] = {"deg": "deg", "cm": "cm", "px": "px"}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_MAX_MESSAGE = 300


def with_paths(
    recordings: list[Recording], paths: Sequence[Target], source: TargetSource
) -> list[Recording]:
    """Give all trials the one path, or each its own."""
    if len(paths) not in (1, len(recordings)):
        raise PursuitLabError(
            f"{recordings[0].source}: the number of its trials is {len(recordings)}, and that of "
            f"the target's is {len(paths)}. Give one target for all, or one for each."
        )
    targets = [_placed(r, paths[i % len(paths)], source) for i, r in enumerate(recordings)]
    cause = (
        f"no message matches {source.on!r} in time for the target to be seen"
        if source.on
        else "the target's times lie outside the recording's. Give its start with --target-start"
    )
    return _attached(recordings, targets, cause)


def with_logged_target(
    recordings: list[Recording], source: TargetSource, ruler: Ruler
) -> list[Recording]:
    """Give each trial the target that its messages describe."""
    unit = _unit(source.position)
    targets = [_logged(recording, source, ruler, unit) for recording in recordings]
    patterns = " and ".join(map(repr, [*source.position, *filter(None, [source.on])]))
    return _attached(recordings, targets, f"no trial has messages that match {patterns}")


def _attached(
    recordings: list[Recording], targets: list[Target | None], cause: str
) -> list[Recording]:
    if not any(targets):
        raise PursuitLabError(f"{recordings[0].source}: {cause}")
    return [replace(r, target=target) for r, target in zip(recordings, targets, strict=True)]


def _placed(recording: Recording, path: Target, source: TargetSource) -> Target | None:
    time_s = path.time_s
    if source.on or source.start_s is not None:
        starts_s = _times(recording, source.on) if source.on else [recording.time_s[0]]
        if not starts_s:
            return None
        time_s = time_s - time_s[0] + starts_s[0] + (source.start_s or 0)
    return _shown(recording, time_s, path.position_deg, time_s[-1], source)


def _logged(recording: Recording, source: TargetSource, ruler: Ruler, unit: Unit) -> Target | None:
    logged = np.array(list(_positions(recording, source.position))).reshape(-1, 3)
    starts_s = _times(recording, source.on) if source.on else logged[:1, 0].tolist()
    if not (len(logged) and starts_s):
        return None
    zero: Zero = "top_left" if unit == "px" else "centre"
    position_deg = ruler.point_deg(logged[:, 1], logged[:, 2], unit, zero)
    # A position that was logged only after the target came on, as a trial's variable is, holds
    # from the start.
    later = np.flatnonzero(logged[:, 0] > starts_s[0])
    first = max(0, len(logged) - len(later) - 1)
    time_s = np.r_[starts_s[0], logged[first + 1 :, 0]] + (source.start_s or 0)
    time_s, position_deg = _stepped(time_s, position_deg[first:])
    return _shown(recording, time_s, position_deg, np.inf, source)


def _positions(recording: Recording, patterns: Sequence[str]) -> Iterator[list[float]]:
    """Yield a time, x and y whenever each axis that the patterns name has been given anew."""
    expressions = [_compiled(pattern) for pattern in patterns]
    axes = {axis for expression in expressions for axis in expression.groupindex}
    given: dict[str, str] = {}
    for time_s, text in recording.messages:
        for expression in expressions:
            if match := expression.search(text[:_MAX_MESSAGE]):
                given |= match.groupdict()
        if given.keys() == axes:
            yield [time_s, *(float(given.get(axis, "nan")) for axis in AXES)]
            given = {}


def _stepped(time_s: Floats, position_deg: Floats) -> tuple[Floats, Floats]:
    """Keep the last position of each instant, and hold it until just before a distant next one."""
    is_last = np.diff(time_s, append=np.inf) > 0
    time_s, position_deg = time_s[is_last], position_deg[is_last]
    steps = np.flatnonzero(np.diff(time_s) > MAX_FRAME_S) + 1
    held_deg = np.insert(position_deg, steps, position_deg[steps - 1], axis=0)
    return np.insert(time_s, steps, time_s[steps] - STEP_S), held_deg


def _shown(
    recording: Recording, time_s: Floats, position_deg: Floats, end_s: float, source: TargetSource
) -> Target | None:
    """Return the path while it is on, and its resting place for the rest of the recording."""
    first_s, last_s = recording.time_s[[0, -1]]
    ends_s = [t for t in _times(recording, source.off) if t > time_s[0]] if source.off else []
    on_s, off_s = max(time_s[0], first_s), min(end_s, last_s, *ends_s)
    if on_s >= off_s:
        return None
    times_s = np.r_[on_s, time_s[(time_s > on_s) & (time_s < off_s)], off_s]
    shown_deg = Target(time_s, position_deg).at(times_s)
    has_axis = np.isfinite(position_deg).any(axis=0)
    rest_deg = np.where(has_axis & (source.rest == "centre"), 0.0, np.nan)
    before_s = [first_s, on_s - STEP_S] if first_s < on_s - STEP_S else []
    after_s = [off_s + STEP_S, last_s] if off_s + STEP_S < last_s else []
    return Target(
        np.r_[before_s, times_s, after_s],
        np.vstack([*[rest_deg] * len(before_s), shown_deg, *[rest_deg] * len(after_s)]),
    )


def _times(recording: Recording, pattern: str) -> list[float]:
    expression = _compiled(pattern)
    return [time_s for time_s, text in recording.messages if expression.search(text[:_MAX_MESSAGE])]


def _compiled(pattern: str) -> re.Pattern[str]:
    """Return an expression that finds the pattern's whole words anywhere in a message."""
    expression = r"\s+".join(re.escape(word) for word in pattern.split())
    expression = re.sub(r"(\\\*)+", r"\\S+", expression)
    expression = re.sub(r"\\\{([xy])_\w+\\\}", lambda m: f"(?P<{m[1]}>{_NUMBER})", expression)
    try:
        return re.compile(rf"(?<![\w.-]){expression}(?!\w|\.\d)", re.IGNORECASE)
    except re.error:
        raise PursuitLabError(f"the pattern {pattern!r} names an axis twice") from None


def _unit(patterns: Sequence[str]) -> Unit:
    places = [re.findall(r"\{(.*?)\}", pattern) for pattern in patterns]
    units = {re.sub("^[xy]_", "", place) for found in places for place in found}
    is_named = all(found and all(p[:2] in ("x_", "y_") for p in found) for found in places)
    if not is_named or len(units) != 1 or not units <= _UNITS.keys():
        raise PursuitLabError(
            "each pattern for the target's position needs a place for its number, such as "
            "{x_px} or {y_px}, and all need the same unit: px, cm or deg"
        )
    return _UNITS[units.pop()]
