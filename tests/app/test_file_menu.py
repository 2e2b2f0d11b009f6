import threading

import numpy as np
import pytest
from exchange_files import SCREEN, assert_same, write_follower
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from pursuitlab.app.exchange.mappings import mappings_folder
from pursuitlab.app.window.files.exchange_dialogs import ExportDialog, ImportDialog
from pursuitlab.app.window.files.mapping_dialog import MappingDialog
from pursuitlab.app.window.files.target_dialog import TargetDialog
from pursuitlab.app.window.parts.dialogs import SettingsDialog
from pursuitlab.app.window.parts.progress import ProgressDialog
from pursuitlab.records.reading import ColumnMapping


@pytest.fixture
def asked(window, until):
    """Wait for a dialog of a kind, and return it."""

    def wait(kind):
        def shown():
            return [dialog for dialog in window.findChildren(kind) if dialog.isVisible()]

        until(shown)
        return shown()[0]

    return wait


@pytest.fixture(autouse=True)
def _no_analysis(lab, monkeypatch):
    monkeypatch.setattr(lab, "analyse", lambda *_: None)


def drop(window, *paths):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    how = Qt.DropAction.CopyAction, mime, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(window, kind(QPointF(300, 300), *how))


def reviewed(window):
    item = window.review.trials.current
    return item and item.source.recording(item.entry.id)


def test_a_dropped_folder_is_mapped_measured_and_the_mapping_kept(window, asked, until, tmp_path):
    (folder := tmp_path / "lab").mkdir()
    for name in "ab":
        rows = "".join(f"{10 * n},{-1 if n == 2 else 960 + n}\n" for n in range(50))
        (folder / f"{name}.csv").write_text(f"Clock,Eye H\n{rows}")
    (folder / "bad.txt").write_text("hello")
    drop(window, folder)
    dialog = asked(MappingDialog)
    dialog.fields["time"].setCurrentText("Clock")
    dialog.fields["gaze_x"].setCurrentText("Eye H")
    dialog.confirm()
    assert "the unit of time" in dialog.problem.text()
    for key, text in {"time_unit": "milliseconds", "unit": "pixels"}.items():
        dialog.fields[key].setCurrentText(text)
    dialog.fields["origin"].setCurrentIndex(1)
    dialog.fields["lost"].setText("-1")
    dialog.name.setText("../Our lab")
    np.testing.assert_array_equal(dialog.chart.sheet[0][0].lines[0].y[:3], [960, 961, np.nan])
    assert "at 100 Hz" in dialog.rate.text()
    dialog.confirm()
    geometry = asked(SettingsDialog)
    geometry.form.enter(SCREEN | {"distance_cm": None})
    geometry.confirm()
    geometry = asked(SettingsDialog)
    assert geometry.form.values()["width_px"] == "1920"
    geometry.form.enter({"distance_cm": 60})
    geometry.confirm()
    asked(SettingsDialog).reject()
    until(lambda: reviewed(window))
    assert reviewed(window).gaze_deg[49, 0] == pytest.approx(np.degrees(49 * 53 / 1920 / 60), 1e-3)
    assert "b.csv was left out" in window.notice.text()
    assert "bad.txt" in window.notice.text()
    assert ColumnMapping.load(mappings_folder() / "Our-lab.toml").lost == (-1,)
    drop(window, folder / "b.csv")
    dialog = asked(MappingDialog)
    assert "at 100 Hz" in dialog.rate.text()
    dialog.reject()


def test_a_file_gets_a_target_is_imported_with_it_and_exported(window, asked, until, tmp_path):
    path, out = tmp_path / "gaze.csv", tmp_path / "out"
    path.write_text("time_s,gaze_x_deg\n" + "".join(f"{n / 100},{n % 9}\n" for n in range(300)))
    window.files.open_paths([path])
    until(lambda: "has no target" in window.notice.text())
    window.files.ask_for_target()
    dialog = asked(TargetDialog)
    dialog.kind.setCurrentText("A second file")
    dialog.entries["file"].setText(str(write_follower(tmp_path / "target.csv", seconds=2)))
    dialog.entries["start_s"].setText("0,5")
    dialog.confirm()
    until(lambda: reviewed(window).target)
    from_file = reviewed(window)
    assert np.nanmax(np.abs(from_file.target.at(np.array([0.5])))) < 1e-6
    window.files.import_reviewed()
    dialog = asked(ImportDialog)
    dialog.confirm()
    assert "subject's code" in dialog.problem.text()
    dialog.subject.setCurrentText("S9")
    dialog.confirm()
    until(lambda: "gaze.csv: imported as trial 1" in window.notice.text())
    assert reviewed(window).subject == "S9"
    assert_same(reviewed(window), from_file)
    window.go_to("Subject")
    assert window.subject.visits.topLevelItem(0).text(2) == "imported: gaze.csv"
    window.files.ask_to_export()
    dialog = asked(ExportDialog)
    dialog.kind.setCurrentText("Results as text (.csv)")
    dialog.path.setText(str(path))
    dialog.confirm()
    assert "gaze.csv exists" in dialog.problem.text()
    dialog.kind.setCurrentText("Samples")
    dialog.path.setText(str(out))
    dialog.confirm()
    until(lambda: "Exported 1 trial" in window.notice.text())
    assert [p.name for p in out.glob("*.csv")] == ["sub-S9_visit-01_trial-001.csv"]


def test_a_file_in_microvolts_is_asked_for_its_channels_and_scale(window, asked, until, tmp_path):
    header = "%OpenBCI Raw EXG Data\n%Sample Rate = 250 Hz\n"
    header += "Sample Index, EXG Channel 0, EXG Channel 1, Timestamp\n"
    rows = "".join(f"{n % 256}, 0, {140 * (n // 250 % 2) + n % 3 / 10}, 0\n" for n in range(1500))
    (path := tmp_path / "OpenBCI-RAW.txt").write_text(header + rows)
    window.files.open_paths([path])
    dialog = asked(SettingsDialog)
    dialog.form.enter({"horizontal": 2, "right_uv_per_deg": 14})
    dialog.confirm()
    until(lambda: reviewed(window))
    before_deg, after_deg = reviewed(window).gaze_deg[[730, 770], 0]
    assert after_deg - before_deg == pytest.approx(10, abs=0.5)


def test_long_work_shows_its_progress_and_can_be_cancelled(window, until):
    go_on, endings = threading.Event(), []

    def work(progress):
        progress("Reading", 0.25)
        go_on.wait(60)
        progress("Reading", 0.5)

    end = endings.append
    dialog = ProgressDialog(window, window.workspace, "Open", work, end, end, exclusive=False)
    until(lambda: dialog.isVisible() and dialog.progress.bar.value() == 250)
    dialog.reject()
    go_on.set()
    until(lambda: endings)
    assert type(endings[0]).__name__ == "CancelledError"
