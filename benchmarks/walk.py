"""Walks the real windows as an operator, a clinician and a researcher, saving every view.

    uv run python benchmarks/walk.py FOLDER [--dark] [--scale 2] [--whole] [--only WALK]

It needs Xvfb and poppler. It fails on an unexpected error, on text that is cut off, and on an axis
without a label. Unless --whole is given, `clinic` is shortened and the cohort has 50 trials.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
PORT = 50917
SHORT = """name = "short clinic"
rest_s = 0.5
trial = [
    { task = "fixation", duration_s = 10, demonstrate = true },
    { stimulus = "thesis-slow" },
    { task = "sine", frequency_hz = 0.8, cycles = 5 },
    { task = "step_ramp", count = 6 },
    { task = "prosaccade", count = 6 },
    { task = "antisaccade", count = 5 },
    { task = "gaze_holding", hold_s = 3, centre_s = 1 },
    { task = "fluency", duration_s = 20, practice = 0 },
]
"""


def phase(tour):
    return tour.window.workspace.phase.name


def add_subject(tour, code):
    tour.press("Ctrl+1")
    tour.click("Add a subject")
    tour.dialog("add subject", code=code, birth_year=1958, sex="female", group="patient").confirm()


def every_tab(tour, bar, name):
    for index in filter(bar.isTabVisible, range(bar.count())):
        bar.setCurrentIndex(index)
        tour.look(f"{name} {bar.tabText(index)}")
    bar.setCurrentIndex(next(filter(bar.isTabVisible, range(bar.count()))))


def analysed(tour, page):
    tour.settle()
    tour.until(lambda: page.panel.summary and page.panel.summary["finished"])


def calibrate(tour, view):
    page = tour.window.calibrate
    tour.until(lambda: phase(tour) == "CALIBRATING" and page.go.isEnabled())
    tour.rest(2)
    tour.look(f"{view} head")
    attempts = page.attempts.count()
    tour.press("Space")
    tour.rest(2)
    tour.look(f"{view} running")
    tour.until(lambda: page.attempts.count() > attempts)
    tour.look(view)


def operator(tour, _whole):
    window = tour.window
    for number, step in enumerate(window.steps, 1):
        tour.press(f"Ctrl+{number}")
        tour.look(f"empty {step}")
    add_subject(tour, "S014")
    tour.press("Ctrl+2")
    setup, trackers = window.setup, window.setup.tracker_form
    for index in range(trackers.trackers.count()):
        tour.choose(trackers.trackers, trackers.trackers.itemText(index))
        tour.look(f"tracker {trackers.name}")
    tour.choose(setup.protocols, "fluency")
    tour.look("fluency")
    tour.choose(setup.protocols, "clinic")
    tour.click("Edit")
    editor = tour.dialog("protocol")
    editor.parts.setCurrentRow(9)
    tour.dialog("protocol task").reject()
    tour.click("Design a stimulus")
    tour.dialog("design").reject()
    tour.choose(setup.protocols, "quick")
    tour.choose(trackers.trackers, "Smart Eye")
    trackers.form.enter({"port": PORT})
    setup.screen_form.form.enter({"distance_cm": 90})
    tour.look("too far")
    setup.screen_form.form.enter({"distance_cm": 45})
    tour.click("Check the scale")
    tour.until(tour.dialog("scale opening").matches.isEnabled)
    tour.dialog("scale", bar_cm=15)
    tour.click("It matches")
    tour.click("Go to Calibrate")
    window.calibrate.form.enter({"points": 5})
    tour.press("Space")
    tour.dialog("confirm").confirm()
    tour.until(lambda: phase(tour) not in ("STOPPED", "OPENING"))
    tour.rest(3)
    tour.look("tracker silent")
    # This eye follows a path of its own, as an inattentive subject's would.
    words = [Path(sys.executable).with_name("pursuitlab"), "emulate", "smarteye"]
    with subprocess.Popen([*words, "--set", f"port={PORT}"], stdout=subprocess.PIPE) as emulator:
        try:
            tour.until(lambda: window.status.eyes.text() == "eyes found")
            calibrate(tour, "bad calibration")
            tour.click("Record without a pass")
            tour.dialog("override").reject()
            tour.click("End session")
        finally:
            emulator.terminate()
    tour.press("Ctrl+2")
    tour.click("More settings")
    tour.click("Rehearse")
    tour.look("rehearsal")
    tour.press("Ctrl+3", "Space")
    tour.dialog("confirm again").confirm()
    calibrate(tour, "good calibration")
    tour.press("Return")
    tour.until(lambda: phase(tour) == "READY")
    tour.look("ready")
    tour.click("End session")


def clinician(tour, whole):
    window = tour.window
    tour.press("Ctrl+6")
    tour.click("Create a demonstration")
    tour.look("demonstration", settled=False)
    tour.settle()
    add_subject(tour, "患者 07")
    tour.press("Ctrl+2")
    tour.choose(window.setup.tracker_form.trackers, "Simulated")
    if whole:
        tour.choose(window.setup.protocols, "clinic")
    else:
        (tour.scratch / "short.toml").write_text(SHORT)
        tour.will_pick(tour.scratch / "short.toml")
        tour.click("Open a file")
    window.setup.screen_form.form.enter({"distance_cm": 45})
    tour.look("set-up")
    tour.click("Go to Record")
    tour.press("Space")
    tour.dialog("confirm", medication="off", updrs_iii=41).confirm()
    record_visit(tour)
    tour.press("Space")
    for _ in window.review.trials.items:
        analysed(tour, window.review)
        tour.look("review")
        tour.press("Up")
    tour.press("Ctrl+6")
    every_tab(tour, window.compare.tabs, "compare")
    tour.choose(window.compare.trials, "Gaze holding")
    tour.look("compare without controls")
    tour.choose(window.compare.subjects, "P01")
    every_tab(tour, window.compare.tabs, "three visits")
    tour.click("More settings")
    tour.dialog("norm settings").reject()
    tour.click("Export")
    tour.dialog("export the norm").reject()
    tour.press("Ctrl+1")
    tour.look("visits")
    for action in ("Notes", "Move", "Erase"):
        tour.click(action)
        tour.dialog(action).reject()
    tour.will_pick(report := tour.out / "report.pdf")
    tour.click("Report")
    tour.dialog("report progress")
    tour.settle()
    tour.dialog("report").accept()
    subprocess.run(["pdftoppm", "-r", "70", "-png", report, tour.out / "report"], check=True)


def record_visit(tour):
    """Pause the first trial, repeat the third, and look at each result."""
    workspace = tour.window.workspace
    tour.until(lambda: phase(tour) == "READY")
    tour.look("ready")
    to_pause = to_repeat = True
    while phase(tour) != "DONE":
        tour.press("Space")
        tour.until(lambda: phase(tour) in ("RUNNING", "READY"))
        if phase(tour) == "READY":  # After a demonstration or practice.
            continue
        if to_pause:
            tour.rest(2)
            tour.look("recording", settled=False)
            tour.press("Ctrl+Q")
            tour.dialog("quit").reject()
            tour.press("P")
            to_pause = False
        elif tour.window.record.comparison.badge.text():
            tour.rest(7)
            tour.look("recording beside a comparison", settled=False)
        tour.until(lambda: phase(tour) in ("READY", "PAUSED", "DONE"))
        tour.until(lambda: not workspace.lab.unfinished_jobs)
        tour.rest(1)
        tour.look("result")
        if to_repeat and workspace.state.step == 3:
            tour.press("R")
            to_repeat = False


def import_files(tour):
    window = tour.window
    for names, geometry in {
        ("sine/smooth.csv", "sine/saccadic.csv"): (53, 30, 1920, 1080, 60),
        ("step-ramp/trials.csv.gz",): None,
        ("random-walk/smooth-1.csv",): None,
    }.items():
        tour.will_pick(*(DATA / name for name in names))
        tour.press("Ctrl+I")
        tour.asked().subject.setCurrentText(Path(names[0]).parts[0])
        tour.dialog("import").confirm()
        tour.settle()
        if geometry:
            keys = ("width_cm", "height_cm", "width_px", "height_px", "distance_cm")
            tour.click("Use this for the remaining")
            tour.dialog("geometry", **dict(zip(keys, geometry, strict=True))).confirm()
        analysed(tour, window.review)
        tour.until(lambda: not window.workspace.lab.unfinished_jobs)
        tour.rest(1)
        tour.look("imported")
    tour.will_pick(DATA / "validation" / "Tobii_Spectrum_120Hz.tsv")
    tour.press("Ctrl+O")
    tour.settle()
    tour.dialog("columns").reject()
    tour.will_pick(DATA / "vendor" / "tobii-pro-lab-1.csv")
    tour.press("Ctrl+O")
    analysed(tour, window.review)
    tour.look("no target")
    window.files.ask_for_target()
    tour.choose(tour.asked().kind, "A rule")
    tour.dialog("target").reject()


def researcher(tour, whole):
    from pursuitlab.app.compare.demonstration import create_demonstration

    window, review = tour.window, tour.window.review
    create_demonstration(tour.scratch / "cohort", *((48, 12) if whole else (12, 3)))
    window.workspace.open_study(tour.scratch / "cohort")
    tour.press("Ctrl+5")
    analysed(tour, review)
    tour.click("Analyse all")
    tour.rest(2)
    tour.look("analysing")
    tour.until(lambda: not window.workspace.lab.unfinished_jobs)
    every_tab(tour, review.tabs.tabs, "review")
    review.tabs.show_tab("Events")
    for look in ("Table", "Main", "Traces"):
        tour.choose(review.tabs.events.looks, look)
        tour.look(f"events {look}")
    review.tabs.show_tab("Traces")
    tour.press("T")
    tour.settle()
    tour.press(*"SSSSS", "End")  # By horizontal gain.
    tour.look("table")
    tour.press(*["Up"] * (len(review.trials.items) - 1))
    assert review.trials.current is review.trials.items[0]
    analysed(tour, review)
    tour.press("X")
    tour.dialog("exclude", reason="looked away").confirm()
    tour.look("excluded")
    tour.press("T", "Down")
    analysed(tour, review)
    tour.press("F")
    tour.dialog("refit", laguerre_alpha=0.6).confirm()
    analysed(tour, review)
    tour.press("Ctrl+E")
    tour.dialog("export").confirm()
    tour.look("exported")
    tour.press("Ctrl+7")
    tour.click("This study")
    tour.look("cohort")
    tour.click("Analyse")
    every_tab(tour, window.pages["Cohort"].view.tabs.tabBar(), "cohort")
    if DATA.is_dir():
        import_files(tour)


WALKS = {walk.__name__: walk for walk in (operator, clinician, researcher)}


def walk(arguments, scratch):
    from walk_tour import Tour

    from pursuitlab.app.lab import Lab
    from pursuitlab.app.window.launch import open_window
    from pursuitlab.app.window.parts import theme

    theme.is_dark = lambda: arguments.dark  # A virtual screen has no desktop to ask.
    with closing(Lab(asleep=True)) as lab, open_window(lab) as window:
        tour = Tour(window, arguments.folder, scratch)
        try:
            for name in arguments.only or WALKS:
                tour.name, tour.count = name, 0
                WALKS[name](tour, arguments.whole)
        finally:
            print(*tour.flaws, sep="\n")
            print(*(log.read_text() for log in scratch.rglob("errors.log")))
    return bool(tour.flaws) or any(scratch.rglob("errors.log"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--only", action="append", choices=WALKS)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    sys.path.append(str(ROOT / "tests"))
    import virtual_screen

    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("CONFIG_HOME", "DATA_HOME", "STATE_HOME", "DOCUMENTS_DIR"):
            os.environ[f"XDG_{kind}"] = scratch
        os.environ["DISPLAY"] = virtual_screen.start(arguments.scale)
        os.environ |= {"QT_QPA_PLATFORM": "xcb", "QT_SCALE_FACTOR": str(arguments.scale)}
        return walk(arguments, Path(scratch))


if __name__ == "__main__":
    sys.exit(main())
