"""The EOG chain from bytes to gain: accuracy, slow pursuit, speed, and a real recording.

Run it from the checkout, on Linux or macOS. It shares its rig with the tests.
"""

import sys
import time
import timeit
from contextlib import closing
from pathlib import Path

import numpy as np
import serial
from scipy import signal

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from driver_bench import Bench, drawn
from eog_bench import ACROSS_DEG, amplified, obedient, real_steps, stepping, true_scale
from eog_rig import calibrated_trial, settled, wired
from shared_data import DATA

from pursuitlab.analysis.eog.calibration import fit_eog_scale, validation_gaze_deg
from pursuitlab.drivers.eog.driver import EogDriver
from pursuitlab.drivers.eog.settings import EogSettings
from pursuitlab.drivers.eog.terminal import Terminal
from pursuitlab.drivers.eye import PROFILES
from pursuitlab.protocols.design import PRESETS, design
from pursuitlab.records.eog.conversion import Amplifier
from pursuitlab.records.recording import Target

FAULTS = {"drift_uv_s": 5, "hum_uv": 200, "burst_s": 0.016, "drift_ppm": 100, "latency_s": 0.02}
CASES = {
    "young": {},
    "older": {"profile": "older"},
    "parkinsonian": {"profile": "parkinsonian"},
    "young, fast path": {"preset": "thesis-fast"},
    "young, no counter, 50 ms bursts": {"counter": False, "burst_s": 0.05},
    "young, 1% lost, 1% garbled": {"loss": 0.01, "garbage": 0.01},
    "young, clock 2.4% slow": {"drift_ppm": -24_000},
    "young, 0.16 Hz declared": {"highpass_hz": 0.16},
    "young, 0.16 Hz twice, declared": {"highpass_hz": 0.16, "highpass_poles": 2},
    "young, 0.16 Hz undeclared": {"undeclared_highpass_hz": 0.16},
    "young, Cyton through BrainFlow": {"device": "cyton"},
}
SEEDS = 2
NOISES_UV = (4, 5, 6, 7, 8, 10, 14)


def heading(*columns):
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def worst(errors, style):
    known = [error for error in errors if error is not None]
    withheld = f" ({len(errors) - len(known)} withheld)" if len(known) < len(errors) else ""
    return format(max(known, key=abs), style) + withheld if known else "withheld"


def accuracy(cases=CASES):
    heading("Eye and amplifier", "Worst gain error", "Worst latency error (ms)", "Calibration")
    for name, case in cases.items():
        faults = FAULTS | case
        stimulus = design(PRESETS[faults.pop("preset", "thesis-slow")])
        path = drawn(lambda t, s=stimulus: s.position_deg(np.maximum(t - 1, 0)), 27)
        truth = PROFILES[faults.get("profile", "young")]
        runs = [calibrated_trial(path, seed=seed, **faults) for seed in range(SEEDS)]
        axes = [axis for _, measures in runs for axis in measures.axes.values()]
        gains = [a.pursuit_gain and a.pursuit_gain - truth.pursuit_gain for a in axes]
        lags = [
            a.pursuit_latency_s and 1e3 * (a.pursuit_latency_s - truth.pursuit_latency_s)
            for a in axes
        ]
        verdicts = ", ".join(sorted({fit.verdict for fit, _ in runs}))
        print(f"| {name} | {worst(gains, '+.3f')} | {worst(lags, '+.1f')} | {verdicts} |")


def noise():
    eyes = [(eye, uv) for eye in ("young", "parkinsonian") for uv in NOISES_UV]
    accuracy({f"{eye}, {uv} µV": {"profile": eye, "noise_uv": uv} for eye, uv in eyes})


def kept(time_s, eye_deg, gaze_deg):
    """Return the share of a 0.1 Hz wave's amplitude that is left, and its shift in ms."""
    phase = 2 * np.pi * 0.1 * time_s
    waves = np.column_stack([np.sin(phase), np.cos(phase), np.ones(len(phase))])
    fits = np.linalg.lstsq(waves, np.column_stack([eye_deg, gaze_deg]), rcond=None)[0]
    ratio = complex(*fits[:2, 1]) / complex(*fits[:2, 0])
    return f"{abs(ratio):.3f}, {1e3 * np.angle(ratio) / (0.2 * np.pi):+.0f} ms"


def slow_pursuit():
    heading("0.1 Hz, ±10°, gain 0.6", "Ours", "Ours, no target", "Linear detrend", "0.05 Hz filter")
    for seconds in (10, 20, 60):
        target = drawn(lambda t: np.outer(10 * np.sin(0.2 * np.pi * t.clip(0)), [1, 0]), seconds)
        time_s = np.arange(-1, seconds, 1 / 250)
        target = Target(np.append(-1, target.time_s), np.vstack([[0, 0], target.position_deg]))
        eye_deg = 0.6 * target.at(time_s - 0.15)
        samples = amplified(time_s, eye_deg, drift_uv_s=5)
        raw_deg = true_scale().drifting_deg(time_s, Amplifier().clean_uv(samples))[0]
        results = [true_scale().gaze_deg(samples, each)[:, 0] for each in (target, None)]
        results.append(signal.detrend(raw_deg))
        results.append(signal.filtfilt(*signal.butter(2, 0.05, "high", fs=250), raw_deg))
        print(f"| {seconds} s | {' | '.join(kept(time_s, eye_deg[:, 0], r) for r in results)} |")


def line_rate(batch):
    """Return the samples per CPU second of the driver and of a pyserial ``readline`` loop."""
    lines = b"".join(b"12034.5,-11987.1,%d\r\n" % (n % 256) for n in range(256 * batch))
    chunks = [b"".join(c) for c in zip(*[iter(lines.splitlines(True))] * batch, strict=True)]
    bench, spent_s, count = Bench(), 0.0, 0
    with closing(Terminal()) as terminal:
        settings = EogSettings(port=str(terminal.port), rate_hz=100 * batch, counter_column=3)
        with closing(EogDriver(settings, bench.surroundings)) as driver:
            for chunk in chunks:
                terminal.write(chunk)
                bench.sleep(0.01)
                settled(driver)
                start_s = time.process_time()
                count += len(driver.read())
                spent_s += time.process_time() - start_s
        with serial.Serial(str(terminal.port), timeout=1) as port:
            start_s = time.process_time()
            for chunk in chunks[:50]:
                terminal.write(chunk)
                for _ in range(batch):
                    list(map(float, port.readline().split(b",")))
            plain_hz = 50 * batch / (time.process_time() - start_s)
    return count / spent_s, plain_hz, 256 * batch - 2 - count


def cyton_rate(batch=100, batches=256):
    """Return the packets per CPU second, with BrainFlow's thread and the sender counted in."""
    packets = [bytes([0xA0, n % 256]) + bytes(30) + b"\xc0" for n in range(batch * batches)]
    with wired(device="cyton") as rig:
        link, count, start_s = rig.driver._source.link, 0, time.process_time()
        for first in range(0, len(packets), batch):
            rig.emulator._terminal.write(b"".join(packets[first : first + batch]))
            while link._board.get_board_data_count() < batch:
                time.sleep(0.001)
            rig.bench.sleep(batch / 250)
            count += len(rig.driver.read())
        return count / (time.process_time() - start_s), len(packets) - count


def speed():
    heading("Stream", "Samples per CPU second", "`readline` loop", "Lost")
    for batch in (5, 20, 100):
        ours_hz, plain_hz, lost = line_rate(batch)
        print(f"| lines at {100 * batch} Hz | {ours_hz:,.0f} | {plain_hz:,.0f} | {lost} |")
    print("| Cyton packets | {:,.0f} | | {} |".format(*cyton_rate()))
    heading("Microvolts to gaze", "ms")
    for seconds, rate_hz in ((6, 250), (6, 1000), (27, 250), (600, 1000)):
        target, time_s = drawn(duration_s=seconds), np.arange(0, seconds, 1 / rate_hz)
        samples, scale = amplified(time_s, target.at(time_s)), true_scale()
        spent_s = best_s(lambda s=samples, t=target, k=scale: k.gaze_deg(s, t))
        print(f"| {seconds} s at {rate_hz} Hz | {1e3 * spent_s:.1f} |")
    samples = amplified(*obedient(stepping()))
    spent_s = best_s(lambda: fit_eog_scale(samples, stepping(), Amplifier()))
    print(f"| calibration on {len(ACROSS_DEG)} points | {1e3 * spent_s:.0f} |")


def best_s(call):
    return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=5))


def real():
    samples, target, video_deg = real_steps(DATA)
    fit = fit_eog_scale(samples, target, Amplifier())
    print(f"\nReal in-ear EOG: {fit.verdict}\n{fit.axes['x']}", *fit.remarks, sep="\n")
    errors_deg, slopes, scales = [], [], []
    for rows in np.array_split(np.arange(len(samples)), 12):
        part = Target(target.time_s[rows], target.position_deg[rows])
        gaze_deg = fit.scale.gaze_deg(samples[rows], part)[:, 0]
        seen = np.isfinite(gaze_deg + video_deg[rows])
        errors_deg.append(np.std((gaze_deg - video_deg[rows])[seen]))
        slopes.append(np.polyfit(video_deg[rows][seen], gaze_deg[seen], 1)[0])
        scales.append(fit_eog_scale(samples[rows], part, Amplifier()))
    print(f"30 s parts from video: {np.median(errors_deg):.1f} deg, slope {np.median(slopes):.2f}")
    print("Each calibrated alone:", [(f.verdict, round(f.axes["x"].uv_per_deg, 2)) for f in scales])
    print("High-pass found:", [each.scale.amplifier.highpass_hz for each in scales])
    validated_deg = validation_gaze_deg(fit.scale, samples, target)[:, 0]
    print(
        f"Validation, median error from video: {np.nanmedian(abs(validated_deg - video_deg)):.1f}"
    )


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "noise": noise, "slow": slow_pursuit}
    parts |= {"speed": speed, "real": real}
    for part in sys.argv[1:] or [name for name in parts if name != "real" or DATA.is_dir()]:
        parts[part]()
