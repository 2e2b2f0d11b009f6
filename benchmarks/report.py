"""Time the report against 2% of the recording's length, and a study's backup, check and erasure."""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import cpu_s, once_s

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from stepped_rig import Bench

from pursuitlab.app.live.plan import plan_session
from pursuitlab.app.live.setup import Monitor, Setup
from pursuitlab.app.live.state import Phase
from pursuitlab.app.report.examination import examine
from pursuitlab.app.report.writing import report_visit
from pursuitlab.protocols.protocol import load_protocol
from pursuitlab.records.entries import TrialStart
from pursuitlab.records.samples import GAZE, blank
from pursuitlab.records.study import Study
from pursuitlab.records.study.safekeeping import back_up, verify

VISITS = [("quick", 300), ("quick", 1200), ("clinic", 300)]


def record(study, code, name, rate_hz):
    protocol = load_protocol(name).model_copy(update={"wait_for_key": False, "rest_s": 0.0})
    monitor = Monitor(size_cm=(53, 30), fullscreen=True)
    setup = Setup(tracker_settings={"rate_hz": rate_hz}, monitor=monitor)
    bench = Bench(study)
    bench.begin(plan=plan_session(code, protocol, setup))
    bench.run_until(Phase.DONE, 3600)


def time_reports(folder):
    print("| Visit | Recording (s) | Report (CPU s) | Share | PDF (MB) |\n|---|---|---|---|---|")
    with Study(folder / "visits", writable=True) as study:
        for name, rate_hz in VISITS:
            code, out = f"{name}, {rate_hz} Hz", folder / "report.pdf"
            record(study, code, name, rate_hz)
            length_s = sum(trial.summary["duration_s"] for trial in examine(study, code).trials)
            report_s = cpu_s(partial(report_visit, study, code, out), 2)[0]
            share, size_mb = report_s / length_s, out.stat().st_size / 1e6
            print(f"| {code} | {length_s:.0f} | {report_s:.2f} | {share:.2%} | {size_mb:.1f} |")


def fill(study, trials):
    gaze = blank(GAZE, 26 * 300)
    gaze["time_s"] = np.arange(len(gaze)) / 300
    for subject in range(trials // 10):
        run = study.start_run(study.start_visit(f"S{subject}"), {}, {}, 10)
        for step in range(10):
            trial = study.start_trial(TrialStart(run, step, "simulated", "", "a", None, {}))
            study.append(trial, {"gaze": gaze})


def time_safekeeping(folder):
    print("\n| Trials | MB | Plain copy | Verify | Back up and verify | Erase one subject |")
    print("|---|---|---|---|---|---|")
    for trials in (40, 400):
        with Study(folder / f"study {trials}", writable=True) as study:
            fill(study, trials)
        size_mb = sum(file.stat().st_size for file in study.path.iterdir()) / 1e6
        times_s = [once_s(partial(shutil.copytree, study.path, folder / f"copy {trials}"))]
        with Study(study.path, writable=True) as study:
            times_s.append(once_s(partial(verify, study)))
            times_s.append(once_s(partial(back_up, study, folder / f"backup {trials}")))
            times_s.append(once_s(partial(study.erase_subject, "S0")))
        print(f"| {trials} | {size_mb:.0f} | {' | '.join(f'{each:.2f}' for each in times_s)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_reports(Path(scratch))
        time_safekeeping(Path(scratch))
