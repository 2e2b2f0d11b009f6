"""Qt and PsychoPy on two virtual monitors, with real processes, keys and pixels."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import ImageGrab
from PySide6.QtTest import QSignalSpy
from PySide6.QtWidgets import QApplication
from stepped_rig import short_protocol
from virtual_screen import HEIGHT_PX, SIZE_CM, WIDTH_PX, needs_xvfb, wait_for, xdotool

from pursuitlab.app.live.plan import Plan, plan_session
from pursuitlab.app.live.setup import Monitor, Setup
from pursuitlab.app.live.state import Phase
from pursuitlab.protocols.steps import Step
from pursuitlab.protocols.stimulus import recorded_stimulus
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Target
from pursuitlab.records.study import Study

pytestmark = needs_xvfb

SHORT = "fixation_s = 0.3\nrest_s = 0.2\n[[trial]]\nstimulus = { duration_s = 4 }\nrepeats = 2\n"


def click(button):
    """Click with the real pointer, and again if the layout moved the button from under it."""
    clicks = QSignalSpy(button.clicked)
    for _ in range(30):
        centre = button.mapToGlobal(button.rect().center())
        xdotool("mousemove", centre.x(), centre.y(), "click", 1)
        if clicks.count() or clicks.wait(2000):
            return
    pytest.fail(f"no click reached {button.text()}")


def subject_pixels(display):
    picture = ImageGrab.grab((WIDTH_PX, 0, 2 * WIDTH_PX, HEIGHT_PX), xdisplay=display)
    return np.asarray(picture.convert("L"), dtype=float)


def in_phase(window, phase):
    return lambda: window.workspace.state and window.workspace.state.phase is phase


def test_a_session_from_a_new_subject_to_its_review(window, until, display, tmp_path, monkeypatch):
    (tmp_path / "short.toml").write_text(SHORT)
    monkeypatch.setattr(
        "PySide6.QtWidgets.QFileDialog.getOpenFileName",
        lambda *_: (str(tmp_path / "short.toml"), ""),
    )
    click(window.subject.add)
    until(QApplication.activeModalWidget)
    QApplication.activeModalWidget().form.fields["code"].setText("<b>S014")
    QApplication.activeModalWidget().confirm()
    until(lambda: window.status.subject.text() == "<b>S014")
    click(window.steps["Set-up"])
    until(window.setup.isVisible)
    click(window.setup.open)
    until(lambda: window.workspace.protocol.name == "short")
    assert window.workspace.setup.monitor == Monitor(number=2, fullscreen=True, size_cm=SIZE_CM)
    click(window.steps["Record"])
    until(lambda: "Begin" in window.record.buttons["start"].text())
    click(window.record.buttons["start"])
    until(QApplication.activeModalWidget)
    QApplication.activeModalWidget().confirm()
    until(in_phase(window, Phase.READY))

    until(lambda: subject_pixels(display).any())
    text_rows = np.flatnonzero(subject_pixels(display).any(axis=1))
    assert np.ptp(text_rows) > HEIGHT_PX / 12
    xdotool("windowfocus", "--sync", xdotool("search", "--name", "PursuitLab stimulus").strip())
    xdotool("key", "space")
    until(lambda: window.workspace.state.stimulus_time_s > 1)
    assert all(np.nanstd(line.y) > 0.1 for line in window.record.live.axes[0].chart.lines)
    xdotool("windowfocus", "--sync", int(window.winId()))
    until(window.isActiveWindow)
    until(lambda: window.record.panel.summary and window.record.panel.summary["finished"])
    for key, phase in [("space", Phase.RUNNING), ("p", Phase.PAUSED), ("s", Phase.DONE)]:
        xdotool("key", key)
        until(in_phase(window, phase))
    xdotool("key", "space")

    until(lambda: window.review.panel.summary and window.review.panel.summary["interrupted"])
    xdotool("key", "Up")
    until(lambda: window.review.panel.summary and window.review.panel.summary["trial"] == "1")
    summary = window.review.panel.summary
    assert summary["axes"]["x"]["position_gain"] == pytest.approx(1, abs=0.15)
    assert summary["samples"] == pytest.approx(1200, rel=0.1)
    assert window.notice.text() == ""


def test_one_click_starts_a_simulated_session(window, until):
    click(window.subject.demo)
    until(lambda: window.workspace.state and window.workspace.state.stimulus_time_s > 0)
    assert window.record.isVisible()
    until(lambda: window.status.eyes.text() == "eyes found")


@pytest.mark.parametrize(("fullscreen", "point_deg"), [(True, (12.3, -7.7)), (False, (-9, 11))])
def test_the_circle_has_its_true_place_and_size(window, until, display, fullscreen, point_deg):
    still = Target(np.array([0.0, 60]), np.array([point_deg] * 2, dtype=float))
    monitor = Monitor(number=2, fullscreen=fullscreen, size_cm=SIZE_CM, distance_cm=50)
    protocol = short_protocol(wait_for_key=False, rest_s=0.0, fixation_s=0.0, circle_deg=2.0)
    step = Step(recorded_stimulus(still, 0, 60, "still"), "")
    window.workspace.lab.begin(Plan("S1", protocol, Setup(monitor=monitor), [step], [0]))
    until(lambda: window.workspace.state and window.workspace.state.stimulus_time_s > 0.1)
    pixels = subject_pixels(display)
    assert pixels.max() == 255
    for axis, (side_px, side_cm) in enumerate(zip((WIDTH_PX, HEIGHT_PX), SIZE_CM, strict=True)):
        low_px, centre_px, high_px = (
            50 * np.tan(np.radians(point_deg[axis] + edge_deg)) * side_px / side_cm
            for edge_deg in (-1, 0, 1)
        )
        seen_px = np.average(np.arange(side_px) + 0.5, weights=pixels.sum(axis=axis))
        assert (seen_px - side_px / 2) * (1, -1)[axis] == pytest.approx(centre_px, abs=0.2)
        assert (pixels > 127).any(axis=axis).sum() == pytest.approx(high_px - low_px, abs=1.5)


def test_a_monitor_that_is_not_there_is_named(window, until):
    window.workspace.lab.begin(
        plan_session("S1", short_protocol(), Setup(monitor=Monitor(number=3)))
    )
    until(lambda: "no monitor 3" in window.notice.text())
    assert window.workspace.study.trials() == []


def test_a_killed_session_leaves_no_process_and_is_resumed(display, tmp_path):
    (tmp_path / "short.toml").write_text(SHORT.replace("repeats = 2", ""))
    words = [Path(sys.executable).with_name("pursuitlab"), "run", tmp_path / "short.toml"]
    words += ["--study", tmp_path / "s", "--subject", "S1", "--tracker", "simulated", "--json"]

    def recorded_a_second():
        try:
            with Study(tmp_path / "s") as study:
                return study.recording(1).time_s[-1:].sum() > 1
        except PursuitLabError:
            return False

    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as first:
        wait_for(recorded_a_second)
        with pytest.raises(PursuitLabError, match="another PursuitLab"):
            Study(tmp_path / "s", writable=True)
        children = psutil.Process(first.pid).children(recursive=True)
        os.kill(first.pid, signal.SIGKILL)
    assert len(children) >= 3
    wait_for(lambda: not any(is_alive(child) for child in children))

    resumed = subprocess.run([*words, "--resume"], capture_output=True, text=True, check=True)
    assert [trial["trial"] for trial in json.loads(resumed.stdout)] == ["2"]
    with Study(tmp_path / "s") as study:
        assert [(e.visit, e.status) for e in study.trials()] == [
            (1, "interrupted"),
            (1, "complete"),
        ]
        assert study.recording(1).time_s[-1] > 1


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_scale_is_corrected_with_a_ruler_before_a_real_tracker_may_record(
    window, until, display
):
    def bar_px():
        return (
            (subject_pixels(display)[HEIGHT_PX // 2 - 45 : HEIGHT_PX // 2] > 127).sum(axis=1).max()
        )

    window.go_to("Set-up")
    trackers = window.setup.tracker_form.trackers
    trackers.setCurrentIndex(trackers.findData("smarteye"))
    trackers.activated.emit(trackers.currentIndex())
    assert not window.setup.next.isEnabled()
    window.setup.screen_form.check.click()
    dialog = QApplication.activeModalWidget()
    until(lambda: bar_px() == pytest.approx(15 * WIDTH_PX / SIZE_CM[0], abs=1.5))
    dialog.form.enter({"bar_cm": "18,75"})  # The monitor is a quarter larger than it claims.
    until(lambda: bar_px() == pytest.approx(12 * WIDTH_PX / SIZE_CM[0], abs=1.5))
    dialog.matches.click()
    monitor = window.workspace.setup.monitor
    assert monitor.size_cm == pytest.approx(1.25 * np.array(SIZE_CM), abs=0.1)
    assert window.setup.next.isEnabled()
    window.setup.screen_form.form.enter({"width_cm": 40})
    assert not window.workspace.setup.monitor.measured


def test_an_emulated_tracker_is_calibrated_in_the_window(window, until):
    eye = {"miscalibration_deg": 3, "blinks_per_min": 0, "saccade_threshold_deg": 0.3}
    window.workspace.choose_subject("S1")
    window.workspace.setup = window.workspace.setup.model_copy(
        update={"tracker": "smarteye", "tracker_settings": {"emulate": True, "emulator": eye}}
    )
    page = window.calibrate
    page.form.enter({"points": 5, "limit_deg": 2})
    window.go_to("Calibrate")
    page.go.click()
    QApplication.activeModalWidget().confirm()
    until(lambda: page.head.hint.text() == "The position is good." and page.go.isEnabled())
    assert not page.use.isEnabled()
    page.go.click()
    until(page.panel.verdict.text)
    assert page.panel.verdict.text() == "passed", page.panel.words.text()
    until(page.use.isEnabled)
    page.use.click()
    until(lambda: window.record.isVisible() and window.workspace.state.phase is Phase.READY)
