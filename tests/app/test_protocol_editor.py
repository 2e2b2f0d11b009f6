import numpy as np
import pytest
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QFileDialog

from pursuitlab.app.charts.task_preview import task_preview
from pursuitlab.app.live.lettering import lacking_font, write
from pursuitlab.app.window.parts.dialogs import Confirmation
from pursuitlab.protocols.design import FIELD_DEG
from pursuitlab.protocols.protocol import load_protocol
from pursuitlab.protocols.tasks import TASKS
from pursuitlab.protocols.tasks.block import Stage

UNASSIGNED = "\u0378"


@pytest.fixture
def editor(window, until):
    window.go_to("Set-up")
    window.setup.edit.click()
    until(QApplication.activeModalWidget)
    return QApplication.activeModalWidget()


def test_a_protocol_is_composed_saved_and_previewed(editor, window, until, tmp_path, monkeypatch):
    editor.form.enter({"name": "Mine", "closing_text": "谢谢\nתשע"})
    editor.add_task("antisaccade")
    editor.form.enter({"count": "10", "amplitude_deg": "44,5", "instruction": f"a\n{UNASSIGNED}"})
    assert "No font" in editor.problem.text()
    editor.up.click()
    editor.parts.setCurrentRow(1)
    editor.remove.click()
    editor.form.enter({"hold_s": "0"})
    assert "Time at the side" in editor.problem.text()
    assert not editor.save.isEnabled()
    editor.form.enter({"hold_s": "2"})
    # Three paths of 26 s and ten jumps of 3.5 s, each trial with 5 s to read and 1 s still.
    assert editor.total.text().startswith("4 trials, 2 min 18 s")
    (tmp_path / "taken.toml").write_text("mine")
    for name in ("taken", "new"):
        monkeypatch.setattr(
            QFileDialog, "getSaveFileName", lambda *_, n=name: (str(tmp_path / n), "")
        )
        editor.save.click()
        if name == "taken":
            editor.findChild(Confirmation).cancel.click()
    assert (tmp_path / "taken.toml").read_text() == "mine"
    saved = load_protocol(str(tmp_path / "new.toml"))
    assert saved == window.workspace.protocol
    assert (saved.closing_text, saved.trial[0].amplitude_deg) == ("谢谢\nתשע", 44.5)
    until(lambda: "44.5° does not fit" in window.setup.notes.text())
    assert "No font" in window.setup.notes.text()
    until(lambda: "Order" in window.setup.stimulus.figures)


@pytest.mark.parametrize(
    ("task", "peak", "jumps"),
    [("sine", "25°/s", "0"), ("step_ramp", "20°/s", "32"), ("fixation", "does not glide", "0")],
)
def test_a_preview_tells_jumps_from_gliding(task, peak, jumps):
    figures = task_preview(TASKS[task]().design(Stage(), 0))[1]
    assert (figures["Peak speed"], figures["Jumps, with returns"]) == (peak, jumps)


def pieces_of_ink(text):
    """Return the width of each stretch of columns with ink, from the left."""
    inked = (write(text, 60, 900, 400) > 100).any(axis=0)
    return np.diff(np.flatnonzero(np.diff(inked)))[::2]


def test_arabic_is_joined_and_hebrew_runs_from_the_right(qapp):
    if not QFontDatabase.families() or lacking_font(["ب", "ש"]):
        pytest.skip("no font has Arabic and Hebrew")
    assert len(pieces_of_ink("ببب")) == 1
    stop, letter = pieces_of_ink("ש.")
    assert letter > 2 * stop


def test_the_longest_text_shrinks_to_fit(qapp):
    assert write("Look here. " * 90, 54, 800, 600).shape[0] <= 602


def test_a_number_that_is_shown_rounded_keeps_its_value(editor):
    assert editor.form.fields["field_deg"].text() == "28.0725"
    assert float(editor.form.values()["field_deg"]) == FIELD_DEG
