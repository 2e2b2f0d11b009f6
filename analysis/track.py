"""A trial on the uniform grid that every model is fitted on."""

from dataclasses import dataclass

from pursuitlab.records.arrays import Floats

#: The thesis's rate. Coefficients are comparable only at one rate, whatever the tracker's.
GRID_HZ = 60.0


@dataclass(frozen=True, eq=False)
class Track:
    """Target and gaze at ``GRID_HZ``. Every array but ``time_s`` is ``(n, 2)``.

    An axis of ``target_deg`` is finite throughout, or NaN throughout if it is absent.
    ``gaze_deg`` includes saccades and is NaN where the eye was lost or the target unknown.
    ``smooth_velocity_deg_s`` is also NaN in and around saccades and jumps of the target.
    ``target_velocity_deg_s`` went through the same differentiator, leaves out the target's
    jumps, and is finite wherever ``target_deg`` is.
    """

    time_s: Floats
    target_deg: Floats
    gaze_deg: Floats
    target_velocity_deg_s: Floats
    smooth_velocity_deg_s: Floats
