"""Gaze and target brought onto one grid."""

from dataclasses import dataclass

import numpy as np

from pursuitlab.analysis.cleaning import Gaze
from pursuitlab.analysis.saccades import Saccades
from pursuitlab.analysis.series import during, on_grid, runs, window_s
from pursuitlab.analysis.target_path import TargetLog, TargetPath, grid_for, path_on
from pursuitlab.analysis.track import GRID_HZ, Track
from pursuitlab.records.arrays import Bools, Floats


@dataclass(frozen=True, eq=False)
class Resampled:
    """Gaze and target at ``GRID_HZ``. The gaze is usable only where the target is known."""

    gaze: Gaze
    path: TargetPath
    #: How far from its own time a grid sample draws on the tracker's samples.
    reach_s: float

    def gaze_on(self, axis: int) -> Floats:
        """Return the gaze on an axis that was recorded."""
        return np.asarray(self.gaze.position_deg[self.gaze.axes.index(axis)])

    def smooth(self, saccades: Saccades) -> Bools:
        """Return the usable samples that neither a saccade nor a jump of the target touches."""
        spans_s = saccades.disturbed_s + np.array([-self.reach_s, self.reach_s])
        return self.gaze.usable & ~self.path.unsteady & ~during(spans_s, self.path.time_s)

    def track(self, saccades: Saccades) -> Track:
        """Return the track, with central differences as velocities."""
        smooth = np.pad(self.smooth(saccades), 1, mode="edge")
        gaze, path = self.gaze, self.path
        eye_deg_s = np.gradient(gaze.position_deg, 1 / GRID_HZ, axis=1)
        target_deg_s = np.gradient(path.smooth_deg, 1 / GRID_HZ, axis=1)
        return Track(
            time_s=path.time_s,
            target_deg=_columns(path.position_deg[path.axes], path.axes),
            gaze_deg=_columns(gaze.position_deg, gaze.axes, gaze.usable),
            target_velocity_deg_s=_columns(target_deg_s[path.axes], path.axes),
            smooth_velocity_deg_s=_columns(
                eye_deg_s, gaze.axes, smooth[:-2] & smooth[1:-1] & smooth[2:]
            ),
        )


def resample(gaze: Gaze, log: TargetLog) -> Resampled | None:
    """Return gaze and target on the grid, or None if they share next to no time."""
    # Below one sample a second the grid would outgrow the recording for nothing.
    if gaze.rate_hz < 1:
        return None
    grid_s = grid_for(gaze, log.time_s[[0, -1]])
    if len(grid_s) < 3:
        return None
    path = path_on(grid_s, log)
    half_s = window_s(gaze.rate_hz) / 2
    # The slack keeps a grid time that falls on a sample, give or take the stamp's rounding.
    inset_s = half_s - 0.05 / GRID_HZ
    seen_s = gaze.time_s[runs(gaze.usable) - np.array([0, 1])] + [inset_s, -inset_s]
    usable = during(seen_s[seen_s[:, 0] < seen_s[:, 1]], grid_s) & path.known
    if not usable.any():
        return None
    position_deg = on_grid(grid_s, gaze.time_s, gaze.position_deg, gaze.rate_hz)
    noise_deg = gaze.noise_deg * min(1.0, (GRID_HZ / gaze.rate_hz) ** 0.5)
    on_the_grid = Gaze(
        grid_s, position_deg, usable, gaze.axes, GRID_HZ, noise_deg, gaze.rounding_deg
    )
    return Resampled(on_the_grid, path, half_s + max(0.0, 1 / gaze.rate_hz - 1 / GRID_HZ))


def _columns(rows: Floats, axes: list[int], where: Bools | bool = True) -> Floats:
    columns = np.full((rows.shape[1], 2), np.nan)
    columns[:, axes] = np.where(where, rows, np.nan).T
    return columns
