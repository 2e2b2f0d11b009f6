"""Times what a user waits for, and counts late frames beside a bare PsychoPy loop.

xvfb-run -a -s "-screen 0 1366x768x24" uv run python benchmarks/application.py
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

COMMAND = Path(sys.executable).with_name("pursuitlab")
TRIALS = 10_000
TASKS = """wait_for_key = false
rest_s = 0
trial = [
    { task = "step_ramp", count = 6 },
    { stimulus = "thesis-slow" },
    { task = "prosaccade", count = 8 },
    { task = "fixation", duration_s = 10 },
    { task = "sine", frequency_hz = 0.8, cycles = 5 },
]
"""
now_s = time.perf_counter


def command_s(*words, runs=3):
    times_s = []
    for _ in range(runs):
        start_s = now_s()
        subprocess.run([COMMAND, *map(str, words)], capture_output=True, check=True)
        times_s.append(now_s() - start_s)
    return min(times_s)


def until_recording_s(folder):
    words = ["run", "quick", "--study", folder, "--subject", "S1", "--tracker", "simulated"]
    start_s = now_s()
    with subprocess.Popen(
        [COMMAND, *words], stderr=subprocess.PIPE, stdout=subprocess.DEVNULL
    ) as run:
        waited_s = next(now_s() - start_s for line in run.stderr if line.startswith(b"Recording"))
        run.communicate()
    return waited_s


def in_new_process(work, *arguments):
    with multiprocessing.get_context("spawn").Manager() as keeper:
        figures = keeper.dict(started_s=now_s())
        process = multiprocessing.get_context("spawn").Process(
            target=work, args=(figures, *arguments)
        )
        process.start()
        process.join()
        return dict(figures)


@contextmanager
def window_on(folder):
    from pursuitlab.app.lab import Lab
    from pursuitlab.app.window.launch import open_window

    lab = Lab(asleep=True)
    with open_window(lab) as window:
        window.workspace.noticed.connect(lambda text: text and print(text, file=sys.stderr))
        window.workspace.open_study(folder)
        yield window
    lab.close()


def run_events(until):
    """Run Qt's events until a condition holds; return the longest that they were held up.

    That is given by the clock, and as the CPU time of the window's thread, which other programs
    do not add to.
    """
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    def tick():
        times_s.append((now_s(), time.thread_time()))
        if until():
            loop.quit()

    loop, times_s = QEventLoop(), [(now_s(), time.thread_time())]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=tick)
    timer.start()
    loop.exec()
    timer.stop()
    return [max(b - a for a, b in pairwise(clock_s)) for clock_s in zip(*times_s, strict=True)]


def paint():
    """Have all changes painted. A plot needs several turns, and ``repaint`` leaves it out."""
    from PySide6.QtWidgets import QApplication

    for _ in range(4):
        QApplication.processEvents()


def late_share(study, trials):
    recordings = [study.recording(trial) for trial in trials]
    return sum(r.late_frames for r in recordings) / sum(len(r.target.time_s) for r in recordings)


def session_in_window(figures, folder):
    with window_on(folder) as window:
        run_events(window.windowHandle().isExposed)
        paint()
        figures["usable_s"] = now_s() - figures["started_s"], time.thread_time()
        workspace, review = window.workspace, window.review
        window.subject.demo.click()
        run_events(lambda: workspace.state and workspace.state.is_in_trial)
        figures["stall_s"] = run_events(lambda: not workspace.state.is_active)
        run_events(lambda: not workspace.lab.unfinished_jobs)
        figures["late"] = late_share(workspace.study, (1, 2))
        workspace.lab.command("stop")
        window.go_to("Review")
        steps_s = []
        for trial in "21212121":
            start_s, cpu_s = now_s(), time.process_time()
            review.trials.step(1 if trial == "2" else -1)
            run_events(lambda trial=trial: (review.panel.summary or {}).get("trial") == trial)
            paint()
            steps_s.append((now_s() - start_s, time.process_time() - cpu_s))
            run_events(lambda start_s=start_s: now_s() > start_s + 0.6)
        figures["step_s"] = sorted(steps_s[1:])[3]


def tasks_with_norm(figures, folder):
    """Record what draws most: one task after another without a rest, each compared with a norm."""
    from pursuitlab.app.live.plan import plan_session
    from pursuitlab.app.live.setup import Monitor, Setup
    from pursuitlab.protocols.protocol import load_protocol

    (path := folder.with_suffix(".toml")).write_text(TASKS)
    with window_on(folder) as window:
        workspace = window.workspace
        setup = Setup(monitor=Monitor(size_cm=(53, 30)))  # The controls' path must fit.
        workspace.begin(lambda: plan_session("S1", load_protocol(str(path)), setup))
        run_events(lambda: workspace.state and workspace.state.is_in_trial)
        figures["stall_s"] = run_events(lambda: not workspace.state.is_active)


def large_study(figures, small, folder):
    from pursuitlab.records.entries import TrialStart
    from pursuitlab.records.study import Study

    with Study(small) as study:
        result, [run] = study.result(1), study.runs("S1")
    # The curves are never read to list trials, and would take several gigabytes.
    result = type(result)(result.summary, {})
    with Study(folder, writable=True) as study:
        for subject in range(TRIALS // 20):
            number = study.start_run(study.start_visit(f"S{subject}"), run.protocol, run.setup, 0)
            for step in range(20):
                trial = study.start_trial(TrialStart(number, step, "simulated", "path", "a", 0, {}))
                study.save_result(trial, result, [])
    with window_on(small) as window:
        run_events(window.windowHandle().isExposed)
        window.go_to("Review")
        start_s = now_s()
        window.workspace.open_study(folder)
        run_events(lambda: len(window.review.trials.items) == TRIALS)
        paint()
        figures["open_s"] = now_s() - start_s


def bare_psychopy(figures):
    """Draw the same circle in the same window at the same pace, with nothing else running."""
    import numpy as np
    from psychopy import logging, visual

    logging.console.setLevel(logging.ERROR)

    window = visual.Window((640, 640), units="norm", color="black", checkTiming=False)
    circle, flips_s = visual.GratingStim(window, tex=None, mask="raisedCos", size=0.04), [now_s()]
    for _ in range(52 * 60):
        circle.pos = np.sin([flips_s[-1], 2 * flips_s[-1]]) * 0.9
        circle.draw()
        time.sleep(1 / 60 - now_s() % (1 / 60))
        window.flip()
        flips_s.append(now_s())
    figures["late"] = float(np.mean(np.diff(flips_s[60:]) > 1.5 / 60))


def main():
    from pursuitlab.analysis import warm_up
    from pursuitlab.app.compare.demonstration import create_demonstration
    from pursuitlab.records.study import Study
    from pursuitlab.records.tables.recording_table import write_table

    warm_up()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["XDG_CONFIG_HOME"] = name
        recording_s = until_recording_s(folder / "run")
        with Study(folder / "run") as study:
            late, trial = late_share(study, (1, 2)), study.recording(2)
        target_deg = trial.target.at(trial.time_s)
        write_table(folder / "a.csv", trial.time_s, target_deg=target_deg, eyes_deg=trial.eyes_deg)
        shown = in_new_process(session_in_window, folder / "window")
        create_demonstration(folder / "norm", patients=1)
        clinical = in_new_process(tasks_with_norm, folder / "norm")
        rows = [
            ("`--help`", command_s("--help"), 0.3),
            ("The window is usable", shown["usable_s"], 2),
            ("`run quick` is recording", recording_s, 10),
            ("`analyse` one file, cold", command_s("analyse", folder / "a.csv"), 3),
            ("Step to the next trial", shown["step_s"], 0.1),
            (
                f"Open a study of {TRIALS} trials",
                in_new_process(large_study, folder / "run", folder / "large")["open_s"],
                1,
            ),
            ("Longest stall of the window in a session", shown["stall_s"], 0.05),
            ("The same, with five tasks and a norm", clinical["stall_s"], 0.05),
        ]
    print("| Wait | Measured (s) | Of that, CPU (s) | Budget (s) |\n|---|---|---|---|")
    for what, taken_s, budget_s in rows:
        wall_s, *cpu_s = [taken_s] if isinstance(taken_s, float) else taken_s
        print(f"| {what} | {wall_s:.3f} | {''.join(f'{s:.3f}' for s in cpu_s)} | {budget_s:g} |")
    print("\n| Late frames in 52 s | Share |\n|---|---|")
    print(f"| A bare PsychoPy loop | {in_new_process(bare_psychopy)['late']:.2%} |")
    print(f"| A session without the window | {late:.2%} |")
    print(f"| A session with the live plots | {shown['late']:.2%} |")


if __name__ == "__main__":
    main()
