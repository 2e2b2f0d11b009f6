"""The report, read back from its PDF, and backing up from the window and the command line."""

import os
import shutil
import stat
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication
from simulated_files import write_simulated
from stepped_rig import Bench, short_protocol

from pursuitlab.app.exchange.importing import import_sources
from pursuitlab.app.live.state import Phase
from pursuitlab.app.report import circumstances
from pursuitlab.app.report.blocks import Document, Figure, Panel, Panels, Table, Text
from pursuitlab.app.report.canvas import thinned
from pursuitlab.app.report.examination import examine
from pursuitlab.app.report.findings import findings
from pursuitlab.app.report.pdf import render
from pursuitlab.app.report.writing import report_visit
from pursuitlab.records.calibration import Calibration
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.study import Study
from pursuitlab.records.visit import StoredCalibration, VisitNotes

CODE = "<b>Ωμέγα & $x$"
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler-utils")


def pages_of(path):
    words = ["pdftotext", "-raw", "-enc", "UTF-8", path, "-"]
    text = subprocess.run(words, capture_output=True, encoding="utf-8", check=True).stdout
    return [" ".join(page.split()) for page in text.split("\f")[:-1]]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """One visit with two good trials, an excluded one and an interrupted one."""
    with Study(tmp_path_factory.mktemp("report") / "study", writable=True) as study:
        bench = Bench(study)
        bench.begin(short_protocol(4, 5, wait_for_key=False, rest_s=0.0), subject=CODE)
        while len(bench.saved) < 3:
            bench.step()
        bench.run_until(Phase.RUNNING)
        bench.session.abandon()
        study.exclude(3, "sneezed")
        study.save_notes(1, VisitNotes(medication="off", updrs_iii=0, text="Дрожь <i>головы"))
        examine(study, CODE)
    return study.path


@pytest.fixture
def copied(recorded, tmp_path):
    return shutil.copytree(recorded, tmp_path / "study")


@needs_poppler
def test_the_command_needs_no_display_and_its_first_page_stands_alone(copied, tmp_path):
    words = [Path(sys.executable).with_name("pursuitlab"), "report", copied, "--subject", CODE]
    unseen = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "QT_QPA_PLATFORM")}
    subprocess.run([*words, "--out", tmp_path / "r.pdf"], env=unseen, check=True)
    first, *rest = pages = pages_of(tmp_path / "r.pdf")
    with Study(copied) as study:
        gain = sum(study.summary(trial)["axes"]["x"]["pursuit_gain"] for trial in (1, 2)) / 2
        assert [copy.kind for copy in study.foresee_erasure(CODE).copies] == ["report"]
    assert gain == pytest.approx(0.92, abs=0.05)
    for said in (
        f"Horizontal pursuit gain {gain:.2f}",
        "medication off, MDS-UPDRS III 0",
        "Дрожь <i>головы",
        "2 trials: 2 good",
        "1 trial excluded, 1 trial interrupted",
        "Position (°)",
    ):
        assert said in first
    assert all(CODE in page and "SIMULATED" in page for page in pages)
    assert "excluded: sneezed" in " ".join(rest)
    assert sys.platform == "win32" or stat.S_IMODE((tmp_path / "r.pdf").stat().st_mode) == 0o600


def test_only_an_untouched_report_is_replaced_unasked(copied, tmp_path, qapp, monkeypatch):
    monkeypatch.setattr("pursuitlab.app.report.sections.SECTIONS", [lambda _: [Text("a")]])
    out = tmp_path / "r.pdf"
    for _ in range(2):
        report_visit(copied, CODE, out)
    for other in (out.read_bytes() + b"a signature\n%%EOF\n", b"%PDF-1.4 a thesis\n%%EOF\n"):
        out.write_bytes(other)
        with pytest.raises(PursuitLabError, match="it exists"):
            report_visit(copied, CODE, out)
        assert out.read_bytes() == other
    report_visit(copied, CODE, out, overwrite=True)
    assert b"thesis" not in out.read_bytes()


def test_a_wrong_request_is_named(copied, command):
    for words, cause in [
        (["--subject", "S9", "--print", "letter"], "no subject S9"),
        (["--subject", CODE, "--visit", 7, "--print", "letter"], "no visit 7 (there are: 1)"),
        (["--subject", CODE, "--out", copied / "study.sqlite", "--overwrite"], "end in .pdf"),
    ]:
        status, _, error = command("report", copied, *words)
        assert (status, cause in error) == (1, True)


def test_the_latest_visit_is_reported_even_if_it_is_imported(copied, tmp_path, command, qapp):
    with Study(copied, writable=True) as study:
        import_sources(write_simulated(tmp_path / "a.csv"), study, CODE)
    words = ["report", copied, "--subject", CODE, "--print", "letter", "--print", "methods"]
    letter, methods = command(*words, "--out", tmp_path / "r.pdf")[1].split("\n\n")
    assert (tmp_path / "r.pdf").exists()
    assert "were imported on" in letter
    assert "medication state not noted" in letter
    assert "not known for imported trials" in methods
    assert "medication off" in command(*words, "--visit", 1)[1]


@needs_poppler
def test_a_visit_without_a_usable_trial_says_so(copied, tmp_path, qapp):
    with Study(copied, writable=True) as study:
        study.exclude(1, "asleep"), study.exclude(2, "asleep")
        assert "No trial was usable" in report_visit(study, CODE, tmp_path / "r.pdf")["letter"]
    assert "3 trials excluded" in pages_of(tmp_path / "r.pdf")[0]


def test_simulated_trials_never_count_beside_a_person_s(copied):
    with Study(copied, writable=True) as study:
        study._change("UPDATE trials SET origin = 'measured' WHERE id = 2", [])
        examination = examine(study, CODE)
    assert ([t.entry.id for t in examination.trials], examination.mark) == ([2], None)
    assert examination.left_out[0][1].startswith("simulated")


def test_a_withheld_number_gives_way_to_its_reason_and_a_failed_calibration_shows(recorded):
    with Study(recorded) as study:
        trial = examine(study, CODE).trials[0]
    trial.summary["axes"]["x"] |= {"pursuit_gain": None, "withheld": {"pursuit_gain": "Too noisy."}}
    assert findings([trial])[0].figures[0] == Figure(
        "Horizontal pursuit gain", None, "Too noisy.", True
    )
    trial.summary["quality"] |= {"verdict": "repeat"}
    assert findings([trial])[0].caveat == "poor data"
    eyes = {"left": [{"accuracy_deg": 1.0}, {"accuracy_deg": 2.0}], "right": [{"accuracy_deg": 9}]}
    failed = StoredCalibration(Calibration(eye="left"), {"passed": False, "eyes": eyes}, "ptosis")
    assert circumstances.calibrations([replace(trial, calibration=failed)]) == (
        "NOT PASSED (used because: ptosis), mean error 1.50° at 2 validation points, the left eye"
    )


@needs_poppler
def test_nothing_is_lost_over_page_breaks(tmp_path, qapp):
    panels = [Panel(f"panel{n};", [Figure("a", None, "why " * 20)] * 3) for n in range(40)]
    rows = [[f"row{n};", "x" * 150] for n in range(150)]
    prose = " ".join(f"word{n};." for n in range(2000))
    blocks = [Panels(panels), Table((0.5, 0.5), rows, ("Head", "er")), Text(prose)]
    (tmp_path / "r.pdf").write_bytes(render(Document(blocks, "S1", "", None)))
    pages = pages_of(tmp_path / "r.pdf")
    assert [" ".join(pages).count(kind) for kind in ("panel", "row", "word")] == [40, 150, 2000]
    assert all("Head" in page for page in pages if "row" in page)


def test_the_window_reports_backs_up_and_verifies(
    window, until, copied, tmp_path, monkeypatch, command
):
    def texts():
        return getattr(QApplication.activeModalWidget(), "boxes", None)

    chooser = "PySide6.QtWidgets.QFileDialog"
    monkeypatch.setattr(f"{chooser}.getSaveFileName", lambda *_: (str(tmp_path / "r"), ""))
    monkeypatch.setattr(f"{chooser}.getExistingDirectory", lambda *_: str(tmp_path))
    window.workspace.open_study(copied)
    window.workspace.choose_subject(CODE)
    window.subject.visit_buttons["Report…"].click()
    until(texts)
    letter = command("report", copied, "--subject", CODE, "--print", "letter")[1]
    assert texts()["For a letter"].toPlainText() == letter.strip()
    assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF")
    QApplication.activeModalWidget().accept()
    for action, what in (
        (window.subject.back_up, "The backup"),
        (window.subject.verify, "The study"),
    ):
        action.click()
        until(lambda what=what: window.notice.text().startswith(what))
        assert window.notice.text().endswith("is sound: 4 trials read back.")
    assert command("backup", copied, "--out", tmp_path / "b")[0] == 0
    assert "4 trials" in command("verify", tmp_path / "b")[1]


def test_a_thinned_line_keeps_its_spikes_gaps_and_ends():
    points = np.column_stack([np.arange(10_000.0), np.sin(np.arange(10_000) / 900)])
    points[[2050, 2060, 7033], 1] = 5, -5, np.nan
    kept = thinned(points, 100)[:, 0]
    assert len(kept) < 220
    assert {0, 2050, 2060, 7032, 7033, 7034, 9999} <= set(kept)
    assert (np.diff(kept) > 0).all()
