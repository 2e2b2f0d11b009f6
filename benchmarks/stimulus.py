"""Measure designed stimuli over many seeds, and time the design beside Algorithm 1 as printed."""

from functools import partial

import numpy as np
from timing import cpu_s

from pursuitlab.protocols.design import PRESETS, RATE_HZ, StimulusSettings, design
from pursuitlab.protocols.preview import preview
from pursuitlab.protocols.spectrum import ITERATIONS, nearest_vector

SEEDS = range(1000, 1200)
SWEEPS = {
    "default (1.3 Hz)": {},
    "0.5 Hz": {"cutoff_hz": 0.5},
    "2 Hz": {"cutoff_hz": 2},
    "10 s": {"duration_s": 10},
    "the paper's bound, N/10": {"published_peak_ratio": True},
    "bouncing": {"method": "bouncing"},
}
FIGURES = {
    "Kolmogorov distance": (".3f", lambda p: p.kolmogorov_distance),
    "Peak ratio": (".1f", lambda p: p.peak_ratio),
    "Share above cut-off": (".0e", lambda p: p.power_above_cutoff or np.nan),
    "Least reach (deg)": (".1f", lambda p: np.abs(p.range_deg).min()),
    "Mean speed (deg/s)": (".0f", lambda p: p.mean_speed_deg_s),
    "Peak speed (deg/s)": (".1f", lambda p: p.peak_speed_deg_s),
}


def print_figures(name, settings):
    previews = [preview(design(each)) for each in settings]
    cells = []
    for style, figure in FIGURES.values():
        values = [figure(each) for each in previews]
        extremes = dict.fromkeys(format(pick(values), style) for pick in (min, max))
        cells.append("–".join(extremes).replace("nan", ""))
    print(f"| {name} | {' | '.join(cells)} |")


def algorithm_as_printed(duration_s, cutoff_hz=1.3):
    """Design two axes at the full 60 Hz, from one start each, with as many iterations."""
    count = round(duration_s * RATE_HZ)
    magnitudes = np.abs(np.fft.fftfreq(count, 1 / RATE_HZ)) < cutoff_hz
    signals = np.random.default_rng(0).normal(size=(2, count))
    for _ in range(ITERATIONS):
        phases = np.angle(np.fft.fft(signals))
        signals = nearest_vector(np.fft.ifft(magnitudes * np.exp(1j * phases)).real, 3)
    return signals


def best_ms(run, number=1):
    return 1000 * cpu_s(lambda: [run() for _ in range(number)], 5)[0] / number


def main():
    print(f"| Stimulus | {' | '.join(FIGURES)} |\n|{'---|' * (len(FIGURES) + 1)}")
    for name, preset in PRESETS.items():
        print_figures(f"`{name}`", [preset])
    for name, changes in SWEEPS.items():
        print_figures(name, [StimulusSettings(seed=seed, **changes) for seed in SEEDS])
    print("\n| Duration (s) | Design (ms) | As printed (ms) | Preview (ms) | One frame (µs) |")
    print("|---|---|---|---|---|")
    for duration_s in (26, 260, 600):
        make = partial(design, StimulusSettings(duration_s=duration_s))
        stimulus = make()
        runs = (make, partial(algorithm_as_printed, duration_s), partial(preview, stimulus))
        frame_us = 1000 * best_ms(partial(stimulus.position_deg, np.array([1.234])), 2000)
        print(
            f"| {duration_s} | {' | '.join(f'{best_ms(r):.0f}' for r in runs)} | {frame_us:.0f} |"
        )


if __name__ == "__main__":
    main()
