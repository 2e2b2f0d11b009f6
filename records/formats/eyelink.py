"""EyeLink ASC files, as SR Research's EDF2ASC writes them: blocks of samples among other lines."""

import re
from bisect import bisect
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from pursuitlab.records.arrays import Floats
from pursuitlab.records.formats.eyelink_lines import AscLines, Stretch
from pursuitlab.records.formats.rows import MAX_TRIALS, increasing_time_s
from pursuitlab.records.formats.units import Ruler
from pursuitlab.records.reading import Reading
from pursuitlab.records.recording import Recording
from pursuitlab.records.tables.document import Document

#: EDF2ASC can be told to write a lost position as -32768 or 1e8 instead of a dot.
LOST_PX = 32767

_MARK = re.compile(rb"\*\* CONVERTED FROM|^START\s+\d+\s+(LEFT|RIGHT)|^MSG\s+\d+\s", re.MULTILINE)


@dataclass
class _Trial:
    stretch: Stretch
    rows: slice
    #: Its messages start at this line, and end where the next trial's start.
    first_line: int
    name: str
    messages: list[tuple[float, str]] = field(default_factory=list)


def read(document: Document, reading: Reading) -> list[Recording] | None:
    """Return a recording for each block, or for each ``TRIALID`` in a block that has several."""
    head = document.head
    if not (
        head.startswith(b"** CONV") or (b"MSG" in head or b"START" in head)
    ) or not _MARK.search(head):
        return None
    lines = AscLines(document)
    trials = _trials(lines)
    if not trials:
        raise document.refusal("it holds no samples. Convert the EDF file again, with samples.")
    if len(trials) > MAX_TRIALS:
        raise document.refusal(f"more than {MAX_TRIALS:,} trials. Split the file.")
    first_lines = [trial.first_line for trial in trials[1:]]
    for line, time_s, text in lines.messages:
        trials[bisect(first_lines, line)].messages.append((time_s, text))
    resolutions = [_resolution(trial.stretch) for trial in trials]
    if all(resolution == resolutions[0] for resolution in resolutions):
        document.geometry = resolutions[0]
    return [_recording(document, reading, trial, len(trials) > 1) for trial in trials]


def _trials(lines: AscLines) -> list[_Trial]:
    names = {
        line: "".join(text.split()[1:2])
        for line, _, text in lines.messages
        if text.startswith("TRIALID")
    }
    marks, trials, end_line = list(names), [], 0
    for stretch in (each for each in lines.stretches if len(each.lines)):
        before = marks[bisect(marks, end_line) : bisect(marks, stretch.start_line)][-1:]
        end_line = int(stretch.lines[-1])
        own = before + marks[bisect(marks, stretch.start_line) : bisect(marks, end_line)]
        first_line = min([stretch.start_line, *before])
        if len(own) < 2:
            starts = [(first_line, names[own[0]] if own else "")]
        else:
            starts = [(first_line, "lead-in"), *((line, names[line]) for line in own)]
        rows = np.searchsorted(stretch.lines, [*(line for line, _ in starts), end_line + 1])
        trials += [
            _Trial(stretch, slice(first, last), *start)
            for start, first, last in zip(starts, rows, rows[1:], strict=False)
            if first < last
        ]
    seen: Counter[str] = Counter()
    for number, trial in enumerate(trials, 1):
        name = trial.name or str(number)
        seen[name] += 1
        trial.name = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return trials


def _resolution(stretch: Stretch) -> dict[str, float]:
    if stretch.corners_px is None:
        return {}
    left, top, right, bottom = stretch.corners_px
    # The last pixel is meant, as 1919, but many programs send the width itself.
    width, height = (round(abs(span)) + round(span) % 2 for span in (right - left, bottom - top))
    return {"width_px": width, "height_px": height}


def _recording(document: Document, reading: Reading, trial: _Trial, is_named: bool) -> Recording:
    stretch, rows = trial.stretch, trial.rows
    ruler = Ruler(document.path, reading.geometry, _resolution(stretch))
    time_s = stretch.time_ms[rows] / 1000
    time_s = increasing_time_s(document, time_s, stretch.lines[rows])
    is_cut = not stretch.has_ended and rows.stop == len(stretch.lines)
    return Recording(
        source=str(document.path),
        time_s=time_s,
        eyes_deg={eye: _eye_deg(stretch, eye, rows, ruler) for eye in stretch.eyes},
        messages=sorted(trial.messages, key=lambda message: message[0]),
        trial=trial.name if is_named else None,
        status="interrupted" if is_cut else "complete",
    )


def _eye_deg(stretch: Stretch, eye: str, rows: slice, ruler: Ruler) -> Floats:
    x_px, y_px, pupil = (stretch.column(f"{eye}_{part}")[rows] for part in ("x", "y", "pupil"))
    x_px /= stretch.prescaler
    y_px /= stretch.prescaler
    left, top, _, bottom = stretch.corners_px or (0, 0, 1, 1)
    eye_deg = ruler.point_deg(x_px - left, (y_px - top) * np.sign(bottom - top), "px", "top_left")
    is_seen = (np.abs(x_px) < LOST_PX) & (np.abs(y_px) < LOST_PX)
    eye_deg[~is_seen | ((pupil == 0) & ((x_px == y_px) | (pupil > 0).any()))] = np.nan
    return eye_deg
