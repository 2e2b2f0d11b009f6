"""The clinical measures against the simulated eye's truth, and the time that they take.

Usage: python benchmarks/tasks.py [accuracy|speed] [TASK...]
"""

import sys
from collections import defaultdict
from dataclasses import replace
from itertools import product

import numpy as np
from timing import cpu_s

from pursuitlab.analysis import analyse, analyse_stepwise, warm_up
from pursuitlab.analysis.tasks.table import TASKS
from pursuitlab.drivers.eye.saccades import MAIN_SEQUENCE_DEG
from pursuitlab.drivers.eye.settings import PROFILES, EyeSettings
from pursuitlab.drivers.eye.simulation import simulate
from pursuitlab.protocols import tasks as stimuli
from pursuitlab.protocols.tasks.block import Stage

RATES_HZ = (60, 300, 1200)
SEEDS = range(100, 104)
#: Each task's blocks. A seed chooses among them in turn.
BLOCKS = {
    "sine": [
        {"frequency_hz": 0.2, "cycles": 4},
        {"frequency_hz": 0.4},
        {"frequency_hz": 0.4, "axis": "vertical"},
        {"frequency_hz": 0.8, "cycles": 10},
    ],
    "step_ramp": [{}, {"axis": "vertical"}],
    "prosaccade": [
        {"count": 24, "sizes": 4, "amplitude_deg": 20, "axis": axis}
        for axis in ("horizontal", "vertical")
    ],
    "antisaccade": [{"count": 40, "amplitude_deg": 8}],
    "fixation": [{}],
    "gaze_holding": [{"centre_s": 5}, {"centre_s": 5, "axis": "vertical", "amplitude_deg": 12}],
}


def simulated(name, options, profile, rate_hz, seed):
    target = stimuli.TASKS[name](**options).design(Stage(), seed).frames()
    return simulate(target, EyeSettings(profile=profile, rate_hz=rate_hz, seed=seed), name)


def median(values):
    return np.median(values) if len(values) else np.nan


def within(time_s, rows):
    spans_s = np.array([(row["time_s"], row["end_s"]) for row in rows]).reshape(-1, 2)
    time_s = np.asarray(time_s).reshape(-1, 1)
    return ((spans_s[:, 0] <= time_s) & (time_s < spans_s[:, 1])).any(axis=1)


def sine_truth(simulation, rows, options):
    truth, recording = simulation.truth, simulation.recording
    eye, axis = truth.parameters, int(options.get("axis") == "vertical")
    taken = within(recording.time_s, rows)
    error_deg = (truth.position_deg - recording.target.at(recording.time_s))[taken, axis]
    found = {
        "gain": eye.pursuit_gain,
        "phase_deg": -360 * options["frequency_hz"] * eye.sine_lag_s,
        "asymmetry": eye.sine_asymmetry,
        "position_error_deg": error_deg.std(),
    }
    made = [s for s in truth.saccades if within(s.onset_s, rows)[0]]
    found["saccade_rate_hz"] = len(made) * recording.rate_hz / taken.sum()
    # The simulator has no name for a correction at a turn, where the target is all but still.
    kinds = {"catch_up": ("catch_up", "corrective")}
    for name in ("catch_up", "back_up", "anticipatory", "intrusive"):
        sizes_deg = [s.amplitude_deg for s in made if s.kind in kinds.get(name, (name,))]
        found[f"{name}_rate_hz"] = len(sizes_deg) * recording.rate_hz / taken.sum()
        found[f"{name}_amplitude_deg"] = median(sizes_deg)
    return found


def step_ramp_truth(simulation, rows, _):
    eye = simulation.truth.parameters
    return {
        "latency_s": eye.pursuit_latency_s,
        "acceleration_deg_s2": eye.ramp_acceleration_deg_s2,
        "gain": eye.pursuit_gain,
    }


def answers(simulation, rows, kind):
    """Return the true saccades of a kind that answer the steps, with each step's size."""
    return [
        (saccade, row["step_deg"])
        for saccade in simulation.truth.saccades
        if saccade.kind == kind
        for row in rows
        if abs(saccade.onset_s - saccade.latency_s - row["time_s"]) < 0.005
    ]


def saccade_truth(pairs):
    return {
        "latency_s": median([saccade.latency_s for saccade, _ in pairs]),
        "gain": median([saccade.amplitude_deg / step_deg for saccade, step_deg in pairs]),
        "peak_velocity_deg_s": median([saccade.peak_speed_deg_s for saccade, _ in pairs]),
    }


def prosaccade_truth(simulation, rows, options):
    limit_deg_s = simulation.truth.parameters.saccade_speed_deg_s
    found = saccade_truth(answers(simulation, rows, "jump")) | {
        "velocity_at_10_deg_s": limit_deg_s * -np.expm1(-10 / MAIN_SEQUENCE_DEG),
        "velocity_limit_deg_s": limit_deg_s,
    }
    return {f"{options['axis']}_{key}": value for key, value in found.items()}


def antisaccade_truth(simulation, rows, _):
    correct, errors, corrections = (
        answers(simulation, rows, kind) for kind in ("anti", "error", "correction")
    )
    wrong_s = np.array([error.onset_s for error, _ in errors])
    return saccade_truth(correct) | {
        "error_fraction": len(errors) / (len(errors) + len(correct)),
        "corrected_fraction": len(corrections) / max(len(errors), 1),
        "error_latency_s": median([error.latency_s for error, _ in errors]),
        "correction_time_s": median(
            [c.onset_s - wrong_s[wrong_s < c.onset_s][-1] for c, _ in corrections]
        ),
    }


def steadiness_truth(simulation, rows):
    truth, recording = simulation.truth, simulation.recording
    holds_deg = [truth.position_deg[within(recording.time_s, [row])] for row in rows]
    about_deg = np.vstack([hold_deg - hold_deg.mean(axis=0) for hold_deg in holds_deg])
    sd_deg, correlation = about_deg.std(axis=0), np.corrcoef(about_deg.T)[0, 1]
    per_variance = -2 * np.pi * np.log(1 - 0.68)
    jerks = [s for s in truth.saccades if s.kind == "jerk" and within(s.onset_s, rows)[0]]
    return {
        "bcea_deg2": per_variance * sd_deg.prod() * np.sqrt(1 - correlation**2),
        "noise_bcea_deg2": per_variance * truth.parameters.noise_deg**2 / 2,
        "horizontal_sd_deg": sd_deg[0],
        "vertical_sd_deg": sd_deg[1],
        "square_wave_jerks_per_min": 60 * len(jerks) * recording.rate_hz / len(about_deg),
        "square_wave_jerk_amplitude_deg": median([jerk.amplitude_deg for jerk in jerks]),
    }


def fixation_truth(simulation, rows, _):
    right_deg_s, up_deg_s = simulation.truth.fixation_drift_deg_s
    drifts = {"horizontal_drift_deg_s": right_deg_s, "vertical_drift_deg_s": up_deg_s}
    return steadiness_truth(simulation, rows) | drifts


def gaze_holding_truth(simulation, rows, _):
    held = [row for row in rows if row["side"] != "centre"]
    leak_per_s = simulation.truth.parameters.gaze_leak_per_s
    drifts = {f"{r['side']}_drift_deg_s": leak_per_s * np.hypot(*r["place_deg"]) for r in held}
    return steadiness_truth(simulation, held) | drifts | {"rebound_drift_deg_s": 0.0}


TRUTHS = {
    "sine": sine_truth,
    "step_ramp": step_ramp_truth,
    "prosaccade": prosaccade_truth,
    "antisaccade": antisaccade_truth,
    "fixation": fixation_truth,
    "gaze_holding": gaze_holding_truth,
}


def errors(name, rate_hz):
    """Return each measure's pairs of what was found, NaN if withheld, and what is true."""
    pairs = defaultdict(list)
    for (number, profile), seed in product(enumerate(PROFILES), SEEDS):
        options = BLOCKS[name][seed % len(BLOCKS[name])]
        simulation = simulated(name, options, profile, rate_hz, seed + 10 * number)
        task = next(analyse_stepwise(simulation.recording)).task.summary
        rows = [row for row in task["rows"] if row["fault"] is None]
        truth = TRUTHS[name](simulation, rows, options)
        for key, value in task["measures"].items():
            pairs[key].append((np.nan if value is None else value, truth[key]))
    return pairs


def cell(measure, pairs):
    found, true = np.array(pairs).T
    relative = "velocity" in measure.label
    error = 100 * (found / true - 1) if relative else (found - true) * measure.scale
    given = error[np.isfinite(error)]
    if len(given) == 0:
        return "withheld"
    decimals, unit = (1, "%") if relative else (measure.decimals + 1, "")
    text = f"{given.mean():+.{decimals}f} ± {given.std():.{decimals}f}{unit}"
    text += f" ({np.abs(given).max():.{decimals}f})"
    return text + f", {len(given)} of {len(error)}" * (len(given) < len(error))


def accuracy(names):
    print("| Task | Measure | " + " | ".join(f"{rate} Hz" for rate in RATES_HZ) + " |")
    print("|---" * (2 + len(RATES_HZ)) + "|")
    for name in names:
        by_rate, label = [errors(name, rate_hz) for rate_hz in RATES_HZ], TASKS[name].label
        for key, measure in TASKS[name].measures.items():
            cells = " | ".join(cell(measure, pairs[key]) for pairs in by_rate)
            print(f"| {label} | {measure.heading} | {cells} |", flush=True)
            label = ""


def analysis_s(recording, whole):
    analysed = analyse if whole else lambda fresh: next(analyse_stepwise(fresh))
    return cpu_s(lambda: analysed(replace(recording)).result())[0]


def speed(names):
    warm_up()
    print("\n| Task | Hz | Length, s | Task's result, ms | Share | With the models, ms | Share |")
    print("|---" * 7 + "|")
    longer = {"cycles": 40, "count": 200, "duration_s": 300, "hold_s": 100}
    for name in names:
        fields = stimuli.TASKS[name].model_fields
        tenfold = dict([next((key, value) for key, value in longer.items() if key in fields)])
        for rate_hz, options in [(60, {}), (1200, {}), (1200, tenfold)]:
            recording = simulated(name, BLOCKS[name][0] | options, "older", rate_hz, 7).recording
            length_s = np.ptp(recording.time_s)
            times_s = [analysis_s(recording, whole) for whole in (False, True)]
            cells = " | ".join(f"{1000 * each:.0f} | {each / length_s:.2%}" for each in times_s)
            print(f"| {TASKS[name].label} | {rate_hz} | {length_s:.0f} | {cells} |", flush=True)


if __name__ == "__main__":
    tables = [table for table in (accuracy, speed) if table.__name__ in sys.argv]
    for table in tables or (accuracy, speed):
        table([name for name in TASKS if name in sys.argv] or list(TASKS))
