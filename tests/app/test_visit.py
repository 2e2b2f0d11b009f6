"""Starting, annotating, moving and erasing visits, in the window and on the command line."""

import json
import re
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel
from stepped_rig import Bench, short_protocol

from pursuitlab.app.cli.parser import parse
from pursuitlab.app.cli.record import _plan
from pursuitlab.app.live.state import Phase
from pursuitlab.records.entries import Subject
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.study.database import StorageError
from pursuitlab.records.visit import VisitNotes

BRIEF = short_protocol(1, wait_for_key=False, rest_s=0.0)


def record(study, subject="S1", plan=None):
    bench = Bench(study)
    bench.begin(BRIEF, subject=subject, plan=plan)
    bench.run_until(Phase.RUNNING)
    bench.session.abandon()


def dialog():
    return QApplication.activeModalWidget()


@pytest.fixture
def plans(window, monkeypatch):
    """The plans that the window begins, on a subject who is chosen."""
    begun = []
    monkeypatch.setattr(window.workspace, "begin", lambda make: begun.append(make()))
    window.workspace.study.save_subject(Subject(code="S1", birth_year=1951, sex="female"))
    window.workspace.study_changed.emit()
    window.workspace.choose_subject("S1")
    window.workspace.protocol = BRIEF
    return begun


def test_nothing_begins_until_the_subject_is_confirmed(window, plans):
    window.workspace.begin_session()
    shown = " ".join(label.text() for label in dialog().findChildren(QLabel))
    assert "S1 born 1951 · female\nFirst visit" in shown
    dialog().reject()
    assert plans == []


def test_the_notes_are_taken_by_keyboard_and_reach_the_study(window, plans, qtbot):
    window.workspace.begin_session()
    for keys in ("of", "13,5", "on", "g", "41", "<b>tired"):
        qtbot.keyClicks(dialog().focusWidget(), keys)
        dialog().focusNextChild()
    qtbot.keyClick(dialog().form.fields["text"], Qt.Key.Key_Return)
    record(window.workspace.study, plan=plans[0])
    assert window.workspace.study.visit(1).notes == VisitNotes(
        medication="off",
        last_dose_h=13.5,
        dbs="on",
        glasses="glasses",
        updrs_iii=41,
        text="<b>tired",
    )


def test_a_sitting_stays_one_visit_and_a_new_state_makes_another(window, plans, monkeypatch):
    record(window.workspace.study)
    window.workspace.study.save_notes(1, VisitNotes(medication="off", text="fasting"))
    window.workspace.begin_session()
    dialog().confirm()
    window.workspace.begin_session()
    dialog().new.click()
    dialog().form.enter({"medication": "on"})
    dialog().confirm()
    monkeypatch.setattr("pursuitlab.app.window.subject.visit_dialogs.SITTING", timedelta(0))
    window.workspace.begin_session()
    dialog().confirm()
    assert [plan.visit for plan in plans] == [1, None, None]
    assert [plan.notes for plan in plans[1:]] == [VisitNotes(medication="on"), VisitNotes()]


def test_a_visit_is_found_annotated_moved_and_erased_in_the_window(window, until, qtbot):
    study, page = window.workspace.study, window.subject
    record(study, "S1"), record(study, "S10")
    window.workspace.study_changed.emit()
    qtbot.keyClicks(page.search, "s1\r")
    page.visit_buttons["Notes…"].click()
    dialog().form.enter({"updrs_iii": 12})
    dialog().confirm()
    assert page.visits.topLevelItem(0).text(4) == "MDS-UPDRS III 12"
    page.visit_buttons["Move…"].click()
    for code in ("S100", "S10"):
        dialog().form.enter({"code": code})
        dialog().confirm()
    until(lambda: page.visits.topLevelItemCount() == 2 and page.isEnabled())
    assert [(e.subject, e.exposure) for e in study.trials()] == [("S10", 1), ("S10", 2)]
    page.erase.click()
    for code in ("S1", "S10"):
        assert len(study.trials()) == 2
        dialog().form.enter({"code": code})
        dialog().confirm()
    until(dialog)
    assert list(dialog().boxes) == ["Erased S10: 2 visits, 2 trials"]
    dialog().accept()
    assert (page.list.count(), study.trials(), window.workspace.subject) == (1, [], None)


def test_the_commands_annotate_move_and_erase(study, command):
    words = ["run", "quick", "--study", str(study.path), "--subject", "S1", "--tracker=simulated"]
    record(study, plan=_plan(parse([*words, "--medication", "ON", "--note", "a\nb"])))
    assert _plan(parse([*words, "--same-visit"])).visit == 1
    study.close()
    assert "keeps its notes" in command(*words, "--same-visit", "--dbs", "on")[2]
    assert command("note", study.path, "--visit", 1, "--updrs", 30, "--note", "")[0] == 0
    assert "no subject S2" in command("move", study.path, "--visit", 1, "--to", "S2")[2]
    assert command("move", study.path, "--visit", 1, "--to", "S2", "--new")[0] == 0
    assert command("erase", study.path, "--subject", "S2")[0] == 1
    [listed] = json.loads(command("visits", study.path, "--json")[1])
    assert [listed[k] for k in ("subject", "medication", "updrs_iii", "text")] == [
        "S2",
        "on",
        30,
        None,
    ]
    assert "Erased S2: 1 visit" in command("erase", study.path, "--subject", "S2", "--yes")[1]
    assert "no study" in command("erase", study.path / "x", "--subject", "S2", "--yes")[2]


def test_a_trial_that_was_rescued_is_erased_too(bench, study, monkeypatch):
    def refuse(*_):
        raise StorageError("the disk is full")

    bench.begin(BRIEF)
    bench.run_until(Phase.RUNNING)
    monkeypatch.setattr(study, "append", refuse)
    bench.run_for(1)
    rescued = Path(re.search("written to (.*)", bench.session.abandon())[1])
    assert "1 rescued file" in study.erase_subject("S1").extent
    assert not rescued.parent.exists()


def test_the_command_resumes_no_run_of_another_day(study, monkeypatch):
    yesterday = (datetime.now().astimezone() - timedelta(hours=13)).isoformat()
    monkeypatch.setattr("pursuitlab.records.study.sessions.timestamp", lambda: yesterday)
    bench = Bench(study)
    bench.begin(short_protocol(name="quick")).start()
    words = ["run", "quick", "--study", str(study.path), "--subject", "S1", "--resume"]
    with pytest.raises(PursuitLabError, match="12 hours"):
        _plan(parse([*words, "--tracker", "simulated"]))
