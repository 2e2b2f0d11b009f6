"""A trial over the controls' gaze profile, as in the thesis's Fig. 4.1."""

import numpy as np

from pursuitlab.analysis.norms.cloud import surface
from pursuitlab.analysis.norms.comparison import OnPath
from pursuitlab.analysis.norms.normality import lilliefors_p_values, quantile_pairs
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.app.charts.chart import Band, Chart, Line, Shading, Sheet, dots
from pursuitlab.app.compare.wording import non_normal_text
from pursuitlab.app.readout import AXIS_NAMES
from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import AXES

#: The heat map shows this many instants on either side of the chosen one.
REACH = 45
DARKEST = 0.75
_STEPS = 150
_AXIS_INKS = ("control", "greybox")
_DENSITY = ("Controls' density", "control")


def worst_instant(gaze: OnPath) -> int:
    """Return an outlier amid the stretch with most of them, or else the trial's middle."""
    outlying = gaze.deviation.outlying
    nearby = np.convolve(outlying, np.hanning(2 * REACH + 1))[REACH:-REACH] * outlying
    return int(np.argmax(nearby)) if outlying.any() else len(outlying) // 2


def overview(gaze: OnPath) -> Sheet:
    """Return the stretch that deviates most, beside the whole trial."""
    instant = worst_instant(gaze)
    return [[heat_map(gaze, instant), timeline(gaze, instant)]]


def heat_map(gaze: OnPath, instant: int) -> Chart:
    """Return the densities around an instant, each scaled to its peak, under the subject's path."""
    density, names = gaze.profile.density, _axis_labels(gaze)
    span = slice(max(0, instant - REACH), instant + REACH + 1)
    trace_deg, known = gaze.trace_deg[span], density.known[span]
    time_s = np.arange(len(density.known))[span] / GRID_HZ
    title = f"Gaze from {time_s[0]:.1f} to {time_s[-1]:.1f} s"
    if not known.any():
        return Chart(title, names[0], "", empty="Too few controls were seen here")
    edges_deg = [(density.mean + k * density.sd)[:, span][:, known].T for k in (-4, 4)]
    everything = np.vstack([*edges_deg, trace_deg])
    steps = np.linspace(np.nanmin(everything, axis=0), np.nanmax(everything, axis=0), _STEPS).T
    values = density.on_grid(np.repeat(steps[:, None], len(known), axis=1), span)
    peaks = values.reshape(len(known), -1).max(axis=1) + 1e-30
    values = (values.T * (DARKEST * known / peaks)).T
    is_flat = len(steps) == 1
    points = np.column_stack([time_s, trace_deg]) if is_flat else trace_deg
    usual = np.append(instant / GRID_HZ, density.mean[:, instant])[-2:]
    usual += 0 if density.known[instant] else np.nan
    grid = (time_s, steps[0], values) if is_flat else (steps[0], steps[1], values.max(axis=0))
    lines = [
        Line("This trial", "gaze", *points.T),
        *dots("Outlying", "outlier", points[gaze.deviation.outlying[span]]),
        *dots("The controls at this instant", "target", usual[None]),
        *dots("", "gaze", points[[instant - span.start]], "spots"),
    ]
    x_label, y_label = ["Time (s)", *names][-2:]
    shading = Shading(*_DENSITY, *grid)
    return Chart(title, x_label, y_label, lines, shading=shading, square=not is_flat)


def one_instant(gaze: OnPath, instant: int) -> Chart:
    """Return the controls, their outlier region and the subject at one instant."""
    profile, names = gaze.profile, _axis_labels(gaze)
    title, own_deg = f"At {instant / GRID_HZ:.2f} s", gaze.trace_deg[[instant]]
    if not profile.density.known[instant]:
        return Chart(title, names[0], "", empty="Too few controls were seen")
    grid, scores = surface(profile.density, instant, profile.log_levels[instant], _STEPS)
    if len(grid) == 2:
        return region_chart(title, names, grid, scores, profile.traces[:, instant], own_deg)
    heights = np.exp(scores + profile.log_levels[instant])
    level = np.full(2, np.exp(profile.log_levels[instant]))
    lines = [
        Line("", "control", grid[0], heights),
        Line("Edge of the outlier region", "target", grid[0, [0, -1]], level, "dashed"),
        *dots("", "gaze", np.column_stack([own_deg, [0.0]]), "spots"),
    ]
    return Chart(title, names[0], "Density (per degree)", lines)


def region_chart(
    title: str, names: list[str], grid: Floats, scores: Floats, controls: Floats, own: Floats
) -> Chart:
    """Return points over a log density whose zero is the edge of the outlier region.

    The first of ``own`` is the trial itself, and the rest are the subject's others.
    """
    from contourpy import contour_generator

    outlines = contour_generator(grid[0], grid[1], scores.T, line_type="ChunkCombinedNan").lines(0)
    edge = np.empty((0, 2)) if outlines[0][0] is None else np.asarray(outlines[0][0], float)
    lines = [
        Line("Edge of the outlier region", "target", edge[:, 0], edge[:, 1], "dashed"),
        *dots("Controls", "guide", controls),
        *dots("The subject's other trials", "gain_delay", own[1:]),
        *dots("This trial", "gaze", own[:1], "spots"),
    ]
    shading = Shading(*_DENSITY, grid[0], grid[1], DARKEST * np.exp(scores - scores.max()))
    x_range, y_range = (padded(values) for values in np.vstack([edge, controls, own]).T)
    x_label, y_label = names
    return Chart(title, x_label, y_label, lines, shading=shading, x_range=x_range, y_range=y_range)


def quantiles(gaze: OnPath, instant: int) -> Chart:
    """Return the Q-Q plot of the controls at an instant, each axis standardised."""
    lines = []
    for dimension, axis in enumerate(gaze.axes):
        expected, values = quantile_pairs(gaze.profile, instant, dimension)
        if len(values) > 2 and np.ptp(values) > 0:
            standard = (values - values.mean()) / values.std(ddof=1)
            lines.append(Line(AXIS_NAMES[AXES[axis]], _AXIS_INKS[axis], expected, standard, "dots"))
    ends = np.array([-2.5, 2.5])
    lines += [Line("Normal", "guide", ends, ends)] * bool(lines)
    title = f"The controls' gaze at {instant / GRID_HZ:.2f} s"
    return Chart(title, "Normal quantile", "Gaze (SD)", lines, empty="Too few controls were seen")


def normality(gaze: OnPath, instant: int) -> Chart:
    """Return how much of each second Lilliefors's test rejects, and how much of the whole."""
    rejected = lilliefors_p_values(gaze.profile) < gaze.profile.settings.level
    time_s, second = np.arange(len(rejected)) / GRID_HZ, np.full(61, 100 / 61)
    lines = [
        Line("", _AXIS_INKS[axis], time_s, np.convolve(column, second)[30:-30])
        for axis, column in zip(gaze.axes, rejected.T, strict=True)
    ]
    lines.append(Line("", "target", time_s[[instant, instant]], np.array([0.0, 100.0])))
    title = f"Not normal by Lilliefors's test: {non_normal_text(gaze.profile, gaze.axes)}"
    return Chart(
        title, "Time (s)", "Instants (%)", lines, x_range=(0, time_s[-1]), y_range=(0, 100)
    )


def timeline(gaze: OnPath, instant: int | None = None) -> Chart:
    """Return the distance from the controls' mean, with the outlying stretches shaded."""
    density = gaze.profile.density
    apart_deg = np.linalg.norm(gaze.trace_deg - density.mean.T, axis=1)
    apart_deg[~gaze.deviation.judged] = np.nan
    time_s, top_deg = np.arange(len(apart_deg)) / GRID_HZ, np.nanmax(apart_deg, initial=0.5) * 1.05
    lines = [Line("", "gaze", time_s, apart_deg)]
    if instant is not None:
        lines.append(Line("", "target", time_s[[instant, instant]], np.array([0, top_deg])))
    bands = [Band("Outlying", "outlier", gaze.outlying_s)]
    title, whole_s = "Distance from the controls' mean", (0.0, float(time_s[-1]))
    return Chart(
        title, "Time (s)", "Distance (°)", lines, bands, x_range=whole_s, y_range=(0, top_deg)
    )


def padded(values: Floats) -> tuple[float, float]:
    """Return a range with some room around the finite values."""
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    margin = 0.08 * (high - low) or 1.0
    return low - margin, high + margin


def _axis_labels(gaze: OnPath) -> list[str]:
    return [f"{AXIS_NAMES[AXES[axis]]} (°)" for axis in gaze.axes]
