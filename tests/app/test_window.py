"""The window's pages, without a session."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel
from simulated_files import write_simulated
from stepped_rig import Bench, short_protocol

from pursuitlab.analysis import analyse
from pursuitlab.app.live.state import Phase
from pursuitlab.app.preferences import Preferences
from pursuitlab.app.window.parts.saving import ask_where_to_save
from pursuitlab.app.window.review.tabs import CLOUD, EVENTS, SHEETS
from pursuitlab.app.window.review.trial_rows import HEADS
from pursuitlab.app.window.workspace import Workspace
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.sources import read_recordings


def finished(window):
    summary = window.review.panel.summary
    return summary if summary and summary["finished"] else None


def fill_and_confirm(**texts):
    dialog = QApplication.activeModalWidget()
    for key, text in texts.items():
        dialog.form.fields[key].setText(text)
    dialog.confirm()
    return dialog


def labels(window, tab):
    sheet = window.review.tabs.charts[tab].sheet
    return {line.label for row in sheet for chart in row for line in chart.lines}


@pytest.fixture
def reviewed(window, until):
    """The window on a study with two trials, showing the second."""
    bench = Bench(window.workspace.study)
    bench.begin(short_protocol(2, 6, wait_for_key=False, rest_s=0.1))
    bench.run_until(Phase.DONE)
    window.go_to("Review")
    until(lambda: finished(window))
    return window


def test_an_opened_file_shows_the_numbers_of_the_python_api_on_every_tab(window, until, tmp_path):
    path = write_simulated(tmp_path / "a.csv")
    window.files.open_paths([path])
    until(lambda: finished(window))
    assert finished(window)["axes"] == analyse(read_recordings(path)[0]).summary()["axes"]
    assert labels(window, "Traces") >= {"Target", "Gaze", "Gain and delay"}
    window.review.panel.rows["volterra"][0].click()
    for tab in SHEETS:
        window.review.tabs.show_tab(tab)
        assert any(label.startswith("Volterra") for label in labels(window, tab)), tab
        window.review.tabs.save(tmp_path / f"{tab}.svg")
    until(lambda: all((tmp_path / f"{tab}.svg").exists() for tab in SHEETS))
    until(lambda: window.notice.text().startswith("Saved"))


def test_a_bad_file_is_named_and_the_window_goes_on(window, until, tmp_path):
    (tmp_path / "&lt;.csv").write_text("time_s,gaze_x_deg\n0,1\nsoon,2\n")
    window.files.open_paths([tmp_path / "&lt;.csv"])
    until(lambda: "&lt;.csv" in window.notice.text())
    assert window.notice.textFormat() == Qt.TextFormat.PlainText


def test_a_refit_is_stored_with_its_settings(reviewed, until, qtbot):
    qtbot.keyClick(reviewed, "f")
    until(QApplication.activeModalWidget)
    assert fill_and_confirm(laguerre_order="9").isVisible()
    fill_and_confirm(laguerre_order="2", laguerre_alpha="0,6", models="volterra")
    until(lambda: finished(reviewed))
    stored = reviewed.workspace.study.summary(2)
    assert (stored["settings"]["laguerre_order"], stored["settings"]["laguerre_alpha"]) == (2, 0.6)
    assert list(stored["axes"]["x"]["models"]) == ["gain_delay", "volterra"]


def test_all_listed_trials_are_analysed_and_join_the_cloud(reviewed, until):
    reviewed.review.analyse_all.click()
    until(lambda: reviewed.workspace.study.summary(1))
    reviewed.review.tabs.show_tab(CLOUD)
    until(lambda: labels(reviewed, CLOUD) == {"This trial", "Other trials"})
    other = reviewed.review.tabs.charts[CLOUD].sheet[0][0].lines[0]
    assert other.y == [reviewed.workspace.study.summary(1)["axes"]["x"]["pursuit_gain"]]
    reviewed.review.analyse_all.click()
    until(lambda: reviewed.notice.text() == "No listed trial is left to analyse.")


def test_a_suffix_that_is_added_replaces_no_file_unasked(window, monkeypatch, tmp_path):
    (taken := tmp_path / "a.1.svg").touch()
    typed, saved = (str(tmp_path / "a.1"), "SVG (*.svg)"), []
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: typed)
    ask_where_to_save(window, "Save", "", {".png": "PNG", ".svg": "SVG"}, saved.append)
    assert not saved
    QApplication.activeModalWidget().confirm()
    assert saved == [taken]


def test_a_trial_is_excluded_for_a_reason_and_taken_back(reviewed, until):
    reviewed.review.exclude.click()
    fill_and_confirm(reason="sneezed")
    until(lambda: finished(reviewed) and finished(reviewed)["excluded"] == "sneezed")
    reviewed.review.exclude.click()
    until(lambda: finished(reviewed) and finished(reviewed)["excluded"] is None)
    assert reviewed.workspace.study.entry(2).excluded is None


def test_a_field_that_does_not_fit_is_shrunk_with_one_click(window, until):
    window.go_to("Set-up")
    form, stimulus = window.setup.screen_form, window.setup.stimulus
    form.form.enter({"width_cm": "30", "height_cm": "12,5"})
    assert "14.2° fits" in form.fit.text()
    assert not window.setup.next.isEnabled()
    form.shrink.click()
    assert window.setup.next.isEnabled()
    until(
        lambda: stimulus.charts.sheet and np.abs(stimulus.charts.sheet[0][0].lines[0].x).max() < 7
    )


def test_a_stimulus_designed_in_the_window_is_previewed_and_chosen(window, until):
    window.go_to("Set-up")
    window.setup.design.click()
    fill_and_confirm(cutoff_hz="0.8", max_speed_deg_s="30")
    until(lambda: "0.8 Hz" in window.setup.stimulus.choice.currentText())
    figures = window.setup.stimulus.figures
    until(lambda: figures and figures["Peak speed"].text() == "30°/s")
    assert window.workspace.protocol.trial[0].stimulus.cutoff_hz == 0.8


def test_every_tracker_s_form_fits_its_column(window):
    window.go_to("Set-up")
    form = window.setup.tracker_form
    for index in range(form.trackers.count()):
        form.trackers.activated.emit(form.trackers.setCurrentIndex(index) or index)
        QApplication.processEvents()
        assert form.minimumSizeHint().width() <= 340, form.name
        for caption in filter(QLabel.isVisible, form.findChildren(QLabel)):
            assert caption.heightForWidth(caption.width()) <= caption.height(), caption.text()


def test_every_page_fits_the_smallest_screen(reviewed):
    for step in reviewed.steps:
        reviewed.go_to(step)
        needed = reviewed.minimumSizeHint()
        assert (needed.width() <= 1366, needed.height() <= 700) == (True, True), step


def test_a_stretch_is_excluded_on_the_events_tab_and_the_fits_follow(reviewed, until):
    before, view = finished(reviewed), reviewed.review.tabs.events
    reviewed.review.tabs.show_tab(EVENTS)
    until(lambda: view.traces.sheet)
    assert view.table.model().rowCount() > 10
    assert view.sequence.sheet[0][0].lines
    view.table.chosen.emit(2.0, 4.0)
    view.apply.click()
    until(lambda: finished(reviewed) and finished(reviewed)["saccades"] != before["saccades"])
    assert finished(reviewed)["axes"]["x"]["delay_s"] != before["axes"]["x"]["delay_s"]
    until(lambda: len(view.traces.sheet[0][0].bands[0].spans))
    [other] = [band for band in view.traces.sheet[-1][0].bands if band.label == "Other"]
    assert np.diff(other.spans).max() >= 1.99
    view.undo.click()
    until(lambda: finished(reviewed) == before)


def test_the_table_sorts_trials_and_the_keys_follow_its_order(window, until, qtbot, tmp_path):
    gains = [0.9, 0.5, 0.7]
    window.files.open_paths(
        [write_simulated(tmp_path / f"{i}.csv", pursuit_gain=g) for i, g in enumerate(gains)]
    )
    trials = window.review.trials
    until(lambda: len(trials.items) == 3)
    window.review.analyse_all.click()
    qtbot.keyClick(window, "t")
    table = trials.view.model()
    gain = HEADS.index("Gain H")
    until(lambda: all(table.index(row, gain).data() for row in range(3)))
    assert table.index(0, HEADS.index("Task")).data() == "Pursuit"
    assert trials.header.length() <= trials.view.viewport().width()
    qtbot.keyClicks(window, "s" * (gain - 1))
    qtbot.keyClick(window, "r")
    assert [item.title for item in trials.items] == ["0.csv", "2.csv", "1.csv"]
    qtbot.keyClick(window, Qt.Key.Key_Home)
    qtbot.keyClick(window, Qt.Key.Key_Down)
    assert trials.current.title == "2.csv"
    qtbot.keyClick(window, "t")
    window.workspace.study_changed.emit()  # As after an export.
    until(lambda: not window.workspace.unfinished)
    assert [item.title for item in trials.items] == ["0.csv", "2.csv", "1.csv"]
    assert window.review.panel.isVisible()
    assert window.width() == 1366


def test_no_other_study_stands_in_for_one_whose_disk_is_absent(lab, tmp_path):
    workspace = Workspace(lab, Preferences(study=tmp_path / "unplugged"))
    workspace.study = None  # The tests share a lab, which holds the last one's study.
    with pytest.raises(PursuitLabError, match="unplugged, is not there"):
        workspace.require_study()
    assert workspace.study is None
