"""An error that nobody foresaw is told in plain words, logged without names, and costs no data."""

import inspect
import re
import sys
from pathlib import Path

import pytest
from platformdirs import user_log_path
from PySide6.QtCore import QTimer
from stepped_rig import short_protocol
from virtual_screen import SIZE_CM, needs_xvfb

from pursuitlab.app.analysing.jobs import Job, Progress
from pursuitlab.app.live.plan import plan_session
from pursuitlab.app.live.setup import Monitor, Setup
from pursuitlab.app.live.state import Phase
from pursuitlab.app.window.parts.dialogs import Confirmation
from pursuitlab.app.window.parts.widgets import guarded

NAME = "Ann Example"


def fail(*_):
    raise KeyError(NAME)


@pytest.fixture
def log():
    path = user_log_path("pursuitlab", appauthor=False) / "errors.log"
    path.unlink(missing_ok=True)
    return path


@needs_xvfb
@pytest.mark.qt_no_exception_capture
def test_a_stray_quit_and_faults_in_any_thread_cost_no_sample(window, until, monkeypatch, log):
    workspace, told = window.workspace, []
    monkeypatch.setattr(sys, "excepthook", workspace.catch)
    workspace.noticed.connect(told.append)
    workspace.heard.connect(lambda news: isinstance(news, Progress) and told.append(news.error))
    setup = Setup(monitor=Monitor(number=2, fullscreen=True, size_cm=SIZE_CM))
    protocol = short_protocol(1, 4, wait_for_key=False, rest_s=0.1)
    workspace.begin(lambda: plan_session(NAME, protocol, setup))
    until(lambda: workspace.state and workspace.state.stimulus_time_s > 0)

    assert not window.close()  # As by Ctrl+Q.
    window.findChild(Confirmation).cancel.click()
    QTimer.singleShot(0, fail)
    workspace.in_background(fail)
    workspace.lab.analyse(Job(workspace.study.path, 1, settings=NAME))
    until(lambda: sum("met an unexpected error" in (text or "") for text in told) == 3)
    assert "unexpected error" in window.notice.text()
    until(lambda: workspace.state.phase is Phase.DONE)

    recording = workspace.study.recording(1)
    assert recording.status == "complete"
    assert len(recording.time_s) == pytest.approx(4 * 300, rel=0.1)
    assert log.read_text().count("in fail") == 2
    assert "AttributeError" in log.read_text()
    assert NAME not in log.read_text()
    assert str(workspace.study.path) not in log.read_text()


@pytest.mark.qt_no_exception_capture
def test_faults_at_every_tick_are_told_once_and_stop_no_other_part(window, monkeypatch, log):
    workspace, later = window.workspace, []
    monkeypatch.setattr(sys, "excepthook", workspace.catch)
    monkeypatch.setattr("pursuitlab.app.window.workspace.now_s", lambda: 0.0)
    slots = fail, lambda: 1 / 0, lambda: later.append(True)
    for slot in slots:
        workspace.ticked.connect(slot)
    for _ in range(3):
        workspace.ticked.emit()
    for slot in slots:
        workspace.ticked.disconnect(slot)
    assert len(later) == 3
    assert [log.read_text().count(kind) for kind in ("KeyError", "ZeroDivisionError")] == [1, 1]


@pytest.mark.qt_no_exception_capture
@pytest.mark.parametrize(
    "broken", ["record.live_view.Mirror._paint_scene", "parts.marks.Marks.to_px"]
)
def test_a_fault_in_painting_is_told_and_crashes_nothing(window, until, monkeypatch, log, broken):
    monkeypatch.setattr(sys, "excepthook", window.workspace.catch)
    monkeypatch.setattr(f"pursuitlab.app.window.{broken}", fail)
    window.go_to("Record")
    until(lambda: window.grab() and "unexpected error" in window.notice.text())
    assert "in paint" in log.read_text()
    monkeypatch.undo()


def test_every_handler_of_an_event_is_guarded():
    sources = Path(inspect.getfile(guarded)).parents[1].rglob("*.py")
    text = "".join(source.read_text("utf-8") for source in sources)
    lines_before = re.findall(r"(.*)\n    def (?:\w+Event|paint|data)\(", text)
    assert set(lines_before) == {"    @guarded"}
