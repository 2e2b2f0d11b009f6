"""Time and memory of a gaze profile, beside a loop over SciPy's kernel estimate.

python benchmarks/norms_speed.py
"""

import tracemalloc
from functools import partial

import numpy as np
from models_common import fresh
from scipy.stats import gaussian_kde
from timing import cpu_s, table

from pursuitlab.analysis.norms.densities import estimate
from pursuitlab.analysis.norms.profile import build_profile
from pursuitlab.analysis.norms.regions import grid_of, outlier_level, published_log_levels
from pursuitlab.app.api import norms
from pursuitlab.app.compare.people import preset_target, simulated_people

from known_people import gaze, observation  # isort: skip

DENSITIES = ("kde", "osa", "normal")
TARGET = preset_target()[1]


def plain(count):
    random = np.random.default_rng(0)
    return np.array([gaze(random, TARGET.time_s, TARGET.at) for _ in range(count)])


def with_regions(traces, density):
    settings = norms.NormSettings(density=density, thresholds="published")
    return published_log_levels(estimate(traces, np.ones(len(traces)), settings), 0.01)


def scipy_loop(traces, grid):
    for instant, (x, y) in enumerate(grid.transpose(1, 0, 2)):
        points = np.reshape(np.meshgrid(x, y), (2, -1))
        values = gaussian_kde(traces[:, instant].T, bw_method=0.5)(points)
        outlier_level(values[None], (x[1] - x[0]) * (y[1] - y[0]), 0.01)


def speed():
    traces, people = plain(20), simulated_people(21, 0)
    grid = grid_of(estimate(traces, np.ones(20), norms.NormSettings()))
    peer_s, rows = cpu_s(partial(scipy_loop, traces, grid), 2)[0], []
    analysis = norms.NormSettings().analysis
    controls = [norms.observe(person.record(TARGET), analysis) for person in people[1:]]
    recording = people[0].record(TARGET, rate_hz=300)
    for density in DENSITIES:
        settings = norms.NormSettings(density=density)
        own_s = cpu_s(partial(with_regions, traces, density))[0]
        calibration_s = cpu_s(partial(build_profile, traces, np.arange(20), settings))[0]
        norm = norms.build_norm(controls, settings).norm
        test_s = cpu_s(
            lambda norm=norm: norms.compare(
                norm, norms.observe(fresh(recording), analysis)
            ).summary()
        )[0]
        rows.append(
            [density, own_s, f"{peer_s / own_s:.0f}×", calibration_s, test_s, f"{test_s / 26:.2%}"]
        )
    title = f"1560 instants, 20 trials, a 64 × 64 grid. The loop over gaussian_kde: {peer_s:.2f} s"
    header = [
        "Density",
        "With regions (s)",
        "Faster",
        "Calibration (s)",
        "Test (s)",
        "Of its length",
    ]
    table(title, header, rows)


def size():
    rows = []
    for count in (50, 500):
        trials = [observation(str(n), TARGET.position_deg, t) for n, t in enumerate(plain(count))]
        for density in DENSITIES:
            tracemalloc.start()
            time_s = cpu_s(
                partial(norms.build_norm, trials, norms.NormSettings(density=density)), 1
            )[0]
            rows.append([count, density, time_s, round(tracemalloc.get_traced_memory()[1] / 1e6)])
            tracemalloc.stop()
    table("Building a whole norm", ["Trials", "Density", "Time (s)", "Peak allocated (MB)"], rows)


if __name__ == "__main__":
    speed()
    size()
