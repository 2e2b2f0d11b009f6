"""The rows that flow through the rings and into the study."""

from typing import get_args

import numpy as np

from pursuitlab.records.arrays import Bools, Records
from pursuitlab.records.task import Task

#: One tracker sample. A device fills ``left_deg`` and ``right_deg`` or, if it does not tell the
#: eyes apart, ``gaze_deg``. Whatever it lost or lacks is NaN. An eye's position runs right, up
#: and towards the subject, from the screen's centre. ``head_in_box`` places the head in the space
#: that the tracker sees, along the same axes, from 0 to 1. An EOG amplifier fills only ``eog_uv``,
#: horizontal and vertical, as it measured them.
GAZE = np.dtype(
    [
        ("time_s", "<f8"),
        ("device_time_s", "<f8"),
        ("gaze_deg", "<f4", 2),
        ("left_deg", "<f4", 2),
        ("right_deg", "<f4", 2),
        ("left_pupil_mm", "<f4"),
        ("right_pupil_mm", "<f4"),
        ("left_eye_mm", "<f4", 3),
        ("right_eye_mm", "<f4", 3),
        ("head_in_box", "<f4", 3),
        ("eog_uv", "<f8", 2),
    ]
)

#: One flip of the subject's screen. ``target_deg`` is NaN while no target is drawn. While a
#: trial's target is shown, ``trial`` is its id in the study and ``step`` its place in the
#: protocol, from 0; otherwise both are -1. ``stimulus_time_s`` is the instant of the stimulus
#: that was drawn, negative during the fixation before it. ``task`` is the ``task_code`` of what
#: the person was asked to do, also in practice. On the board of design fluency, the ``action``
#: fields hold one ``Action`` or none, and ``look_deg`` is where a simulated person means to look.
FRAME = np.dtype(
    [
        ("time_s", "<f8"),
        ("stimulus_time_s", "<f8"),
        ("target_deg", "<f4", 2),
        ("pointer_deg", "<f4", 2),
        ("trial", "<i4"),
        ("step", "<i4"),
        ("late", "?"),
        ("task", "i1"),
        ("action", "i1"),
        ("action_dots", "i1", 2),
        ("action_s", "<f8"),
        ("action_deg", "<f4", 2),
        ("look_deg", "<f4", 2),
    ]
)

EYES = ("gaze", "left", "right")


def task_code(task: Task | None) -> int:
    """Return a task's number in ``FRAME``, or -1 for none."""
    return -1 if task is None else get_args(Task).index(task)


def blank(dtype: np.dtype[np.void], count: int) -> Records:
    """Return rows in which everything is missing: NaN, -1 or false."""
    rows = np.zeros(count, dtype)
    for name in dtype.names or ():
        rows[name] = {"f": np.nan, "i": -1, "b": False}[dtype[name].base.kind]
    return rows


def has_signal(samples: Records) -> Bools:
    """Tell for each row of ``GAZE`` whether it holds an angle or a voltage."""
    values = np.hstack([samples["eog_uv"], *(samples[f"{eye}_deg"] for eye in EYES)])
    return np.asarray(np.isfinite(values).any(axis=1))
