import re
from collections import namedtuple
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from exchange_files import assert_same
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from shared_data import DATA, needs_data
from stepped_rig import Bench, PaperDisplay, SteppedClock, short_protocol

from pursuitlab.analysis.measures import measure
from pursuitlab.app.live.plan import plan_resumption, plan_session, resumable_run
from pursuitlab.app.live.refresh import measure_refresh
from pursuitlab.app.live.setup import FieldTooLargeError, Monitor, Setup
from pursuitlab.app.live.state import Phase
from pursuitlab.app.live.watch import glimpse
from pursuitlab.app.visiting import SITTING, idle_time, open_visit
from pursuitlab.records.sources import read_recordings
from pursuitlab.records.study import Study


def outcomes(study):
    return [(entry.label[-2], entry.interruption) for entry in study.trials()]


def fill_disk(study, pages):
    with study._database.writing() as connection:
        connection.execute(f"PRAGMA max_page_count = {pages}")


@pytest.mark.parametrize("refresh_hz", [60, 144, None])
def test_the_log_holds_the_designed_path_at_any_refresh_rate(study, refresh_hz):
    bench = Bench(study, refresh_hz)
    session = bench.begin(short_protocol(1, wait_for_key=False, rest_s=0.1))
    bench.run_until(Phase.DONE)
    recording, stimulus = study.recording(1), session.state.plan.steps[0].stimulus
    target = recording.target
    assert target.position_deg == pytest.approx(stimulus.position_deg(target.time_s), abs=1e-4)
    assert 1 / np.diff(target.time_s) == pytest.approx(refresh_hz or 60)
    assert (recording.late_frames, recording.status) == (0, "complete")
    assert len(recording.time_s) == pytest.approx(4 * 300, abs=6)
    assert study.conditions(1)["synchronised"] == (refresh_hz is not None)


def test_late_frames_are_counted_and_change_no_measure(bench, study):
    setup = Setup(tracker_settings={"pursuit_gain": 0.7, "pursuit_latency_s": 0.14})
    bench.begin(short_protocol(1, 12), setup).start()
    for _ in range(10):
        bench.run_for(1)
        bench.clock.sleep(0.03)
    bench.run_until(Phase.DONE)
    summary = measure(study.recording(1)).summary()
    assert summary["quality"]["late_frames"] == 10
    for axis in summary["axes"].values():
        assert axis["pursuit_gain"] == pytest.approx(0.7, abs=0.03)
        assert axis["pursuit_latency_s"] == pytest.approx(0.14, abs=0.01)


@pytest.mark.parametrize("flip_s", [0.0005, 0.004, 0.0167])
def test_a_flip_that_merely_takes_time_is_no_refresh(flip_s):
    clock = SteppedClock()
    refresh = measure_refresh(PaperDisplay(clock, None, flip_s).flip, clock, clock.sleep)
    assert not refresh.synchronised


def test_a_trial_waits_for_the_key_of_either_window(bench, study):
    session = bench.begin()
    bench.run_for(10)
    assert bench.display.text == session.state.plan.protocol.instruction
    assert study.subjects() == []
    bench.display.keys.append("space")
    bench.run_for(0.2)
    assert (session.state.phase, bench.display.text) == (Phase.RUNNING, None)


def test_pause_repeat_and_skip_keep_what_was_recorded(bench, study):
    session = bench.begin(short_protocol(3))
    for order, phase in [("pause", Phase.PAUSED), ("repeat", Phase.READY), ("skip", Phase.READY)]:
        session.start()
        session.start()
        bench.run_for(1)
        getattr(session, order)()
        bench.run_until(phase)
    session.skip()
    session.start()
    bench.run_until(Phase.DONE)
    session.repeat()
    session.start()
    bench.run_until(Phase.DONE)
    assert outcomes(study) == [
        ("0", "paused by the operator"),
        ("0", "repeated by the operator"),
        ("0", "skipped by the operator"),
        ("2", None),
        ("2", None),
    ]
    assert all(len(study.recording(trial).time_s) > 100 for trial in bench.saved)
    assert resumable_run(study, "S1") is None


@settings(max_examples=12, suppress_health_check=[HealthCheck.too_slow])
@given(
    st.lists(
        st.tuples(st.sampled_from(["start", "start", "pause", "repeat", "skip"]), st.floats(0, 1)),
        max_size=10,
    )
)
def test_no_order_of_keys_loses_a_trial_or_its_place(tmp_path_factory, presses):
    trials = [{"stimulus": {"method": "bouncing", "duration_s": 1}, "repeats": 3}]
    with Study(tmp_path_factory.mktemp("keys"), writable=True) as study:
        bench = Bench(study)
        session = bench.begin(short_protocol(trial=trials, fixation_s=0.0))
        for name, wait_s in presses:
            getattr(session, name)()
            bench.run_for(wait_s)
        session.stop()
        bench.run_until(Phase.STOPPED)
        assert [entry.id for entry in study.trials()] == bench.saved
        for run in study.runs("S1"):
            assert [*run.remaining_steps, None][0] == session.state.step


def test_at_any_moment_the_study_holds_all_but_the_last_half_second(bench, study):
    bench.begin().start()
    bench.run_for(0.6)
    with Study(study.path) as reader:
        for _ in range(40):
            bench.run_for(0.07)
            assert bench.clock() - reader.stream(1, "gaze")["time_s"][-1] < 0.25
        assert reader.recording(1).status == "interrupted"


def test_a_code_in_another_case_pauses_the_session_before_its_first_trial(bench, study):
    study.start_visit("S1")
    session = bench.begin(short_protocol(1, wait_for_key=False, rest_s=0.1), subject="s1")
    bench.run_until(Phase.PAUSED)
    assert "did you mean S1" in session.state.trouble.reason
    assert study.trials() == []


def test_a_visit_is_resumed_at_the_broken_trial(bench, study):
    session = bench.begin()
    session.start()
    bench.run_until(Phase.READY)
    session.start()
    bench.run_for(2)
    after_the_crash = Bench(study)
    after_the_crash.begin(plan=plan_resumption("S1", resumable_run(study, "S1"))).start()
    after_the_crash.run_until(Phase.DONE)
    assert outcomes(study) == [("0", None), ("1", "the program stopped"), ("1", None)]
    assert [(entry.visit, entry.exposure) for entry in study.trials()] == [(1, 1), (1, 1), (1, 2)]


@pytest.mark.parametrize("victim", ["presenter", "acquisition", "window"])
def test_a_dead_process_or_closed_window_interrupts_the_trial_and_no_more(bench, study, victim):
    session = bench.begin(short_protocol(1))
    session.start()
    bench.run_for(2)
    if victim == "window":
        bench.display.closed_by_user = True
    else:
        getattr(bench, victim).die()
    bench.run_until(Phase.PAUSED)
    assert victim in session.state.trouble.reason
    session.start()
    bench.run_until(Phase.READY)
    session.start()
    bench.run_until(Phase.DONE)
    assert [entry.status for entry in study.trials()] == ["interrupted", "complete"]
    assert study.recording(1).time_s[-1] > 1.3


def test_a_full_disk_costs_no_sample_once_there_is_room_again(bench, study):
    session = bench.begin(short_protocol(1))
    session.start()
    bench.run_for(1)
    fill_disk(study, 1)
    bench.run_for(8)
    assert (session.state.phase, session.state.is_saved) == (Phase.SAVING, False)
    assert "disk is full" in session.state.trouble.reason
    fill_disk(study, 10**6)
    bench.run_until(Phase.DONE)
    assert np.diff(study.recording(1).time_s) == pytest.approx(1 / 300)
    assert study.recording(1).time_s[-1] == pytest.approx(4, abs=0.03)


@pytest.mark.parametrize(
    ("tracker", "settings"),
    [("simulated", {"calibrate": True, "offset_deg": 2}), ("eog", {"emulate": True})],
)
def test_a_trial_that_the_disk_never_takes_is_rescued_as_it_would_have_read(
    study, tracker, settings
):
    setup = Setup(tracker=tracker, tracker_settings=settings, calibration={"points": 5})
    bench = Bench(study, refresh_hz=20)
    session = bench.begin(short_protocol(1), setup)
    bench.run_for(1)
    bench.calibrate()
    session.accept(0, "a test")
    session.start()
    bench.run_for(1)
    fill_disk(study, 1)
    bench.run_for(5)
    [rescued] = read_recordings(Path(re.search("written to (.*)", session.abandon())[1]))
    assert study.recording(1).status == "interrupted"
    fill_disk(study, 10**6)
    assert session._recorder.save_at_once([]) is None
    assert np.isfinite(rescued.gaze_deg).any()
    assert_same(rescued, study.recording(1))


def test_no_trial_begins_on_a_nearly_full_disk(bench, study, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(3_000_000))
    session = bench.begin()
    session.start()
    assert session.state.phase is Phase.PAUSED
    assert "3 MB free" in session.state.trouble.reason
    assert study.trials() == []


def test_a_field_that_does_not_fit_is_refused_with_one_that_does():
    setup = Setup(monitor=Monitor(size_cm=(34, 19), distance_cm=50))
    with pytest.raises(FieldTooLargeError, match=r"needs 25\.0 cm.*21\.5° fits"):
        plan_session("S1", short_protocol(), setup)
    plan = plan_session("S1", short_protocol().with_field(21.5), setup)
    reach_deg = np.abs(plan.steps[0].stimulus.position_deg(np.linspace(0, 4, 999))).max()
    assert 50 * np.tan(np.radians(reach_deg + 0.3)) <= 19 / 2


def test_the_mouse_is_recorded_as_gaze_and_marked(bench, study):
    bench.begin(short_protocol(1), Setup(tracker="mouse")).start()
    bench.run_until(Phase.DONE)
    assert study.recording(1).origin == "pointer"
    assert np.unique(study.recording(1).gaze_deg, axis=0).tolist() == [[1, -2]]


@needs_data
@pytest.mark.parametrize("name", ["smooth-1", "jumps-1"])
def test_a_replayed_file_measures_as_the_file_does(bench, study, name):
    path = DATA / "random-walk" / f"{name}.csv"
    bench.begin(setup=Setup(tracker="replay", tracker_settings={"file": path})).start()
    bench.run_until(Phase.DONE)
    [original], replayed = read_recordings(path), study.recording(1)
    np.testing.assert_allclose(replayed.gaze_deg, original.gaze_deg, atol=1e-5)
    before, after = (measure(r).summary()["axes"]["x"] for r in (original, replayed))
    assert after["pursuit_gain"] == pytest.approx(before["pursuit_gain"], abs=0.03)
    assert replayed.origin == "replayed"


@pytest.mark.parametrize(("gain", "expected"), [(0.92, True), (0.0, False)])
def test_the_operator_sees_whether_the_eye_follows(bench, gain, expected):
    eye = {"pursuit_gain": gain, "blinks_per_min": 0}
    bench.begin(short_protocol(1, 10), Setup(tracker_settings=eye))
    bench.run_for(2)
    assert glimpse(bench.rig.gaze, bench.rig.frames, bench.clock(), 5).is_following is None
    bench.session.start()
    bench.run_for(3)
    seen = []
    for _ in range(12):
        bench.run_for(0.5)
        seen.append(glimpse(bench.rig.gaze, bench.rig.frames, bench.clock(), 5).is_following)
    assert seen.count(expected) >= 10


def test_no_trial_begins_when_the_studys_folder_is_gone(bench, study, tmp_path):
    session = bench.begin()
    study.path = tmp_path / "unplugged"
    session.start()
    assert session.state.phase is Phase.PAUSED
    assert "folder is gone" in session.state.trouble.reason


def test_a_clock_that_is_set_back_does_not_reopen_an_earlier_visit(bench, study, monkeypatch):
    for hours in (1, 0):
        stamp = (datetime.now().astimezone() + timedelta(hours=hours)).isoformat()
        monkeypatch.setattr("pursuitlab.records.study.sessions.timestamp", lambda s=stamp: s)
        bench.begin().start()
    assert open_visit(study.visits("S1")).id == 2
    assert idle_time(study.visit(1)) > SITTING
