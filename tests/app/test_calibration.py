"""Calibration, validation and drift checks through the stepped session."""

import json

import numpy as np
import pytest
import tobii_native
from stepped_rig import short_protocol

from pursuitlab.analysis.measures import measure
from pursuitlab.app.live.attempt import best_of
from pursuitlab.app.live.plan import plan_session
from pursuitlab.app.live.readiness import check_equipment, head_hint
from pursuitlab.app.live.setup import (
    CalibrationSettings,
    Latency,
    Monitor,
    Setup,
    UnmeasuredScreenError,
)
from pursuitlab.app.live.state import Phase
from pursuitlab.app.live.watch import glimpse
from pursuitlab.drivers.simulated import SimulatedDriver
from pursuitlab.drivers.trackers import TRACKERS
from pursuitlab.records.errors import PursuitLabError

MEASURED = Monitor(size_cm=(53, 30), distance_cm=60, measured=True)
STEADY = {"rate_hz": 120, "saccade_threshold_deg": 0.3, "blinks_per_min": 0, "pursuit_gain": 0.7}


class Faulty(SimulatedDriver):
    """A tracker that stretches gaze by a fifth, with faults that a test can switch."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.blind, self.shift_deg = (), 2.0

    def read(self):
        samples = super().read()
        for eye in ("left", "right"):
            samples[f"{eye}_deg"] = 1.2 * samples[f"{eye}_deg"] + self.shift_deg
        for eye in self.blind:
            samples[f"{eye}_deg"] = np.nan
        return samples[: 0 if self.problem else None]


@pytest.fixture
def begin(bench, monkeypatch):
    """Begin a session on the faulty tracker, and return its driver."""
    monkeypatch.setitem(TRACKERS, "faulty", Faulty)

    def begin(duration_s=4, **calibration):
        settings = CalibrationSettings(**{"points": 5} | calibration)
        setup = Setup(
            tracker="faulty", tracker_settings=STEADY | {"calibrate": True}, calibration=settings
        )
        bench.begin(short_protocol(2, duration_s), setup)
        return bench.acquisition.service._driver

    return begin


def record_trial(bench):
    bench.session.start()
    saved = len(bench.saved)
    while len(bench.saved) == saved:
        bench.step()
    return bench.study.recording(bench.saved[-1])


def stored_calibrations(study):
    return study._select("SELECT validation, override FROM calibrations")


def test_a_calibration_gives_back_the_true_gain_and_leaves_the_samples_raw(bench, study, begin):
    begin(duration_s=10, points=9)
    assert bench.calibrate().accuracy_deg < 0.5
    bench.session.accept(0)
    summary = measure(record_trial(bench)).summary()
    assert [axis["pursuit_gain"] for axis in summary["axes"].values()] == pytest.approx(
        [0.7] * 2, abs=0.03
    )
    assert study.stream(1, "gaze")["left_deg"][-1] == pytest.approx([2, 2], abs=1.5)
    [(validation, override)] = stored_calibrations(study)
    assert (json.loads(validation)["passed"], override) == (True, None)


def test_no_eyes_is_an_outcome_and_recording_waits_for_a_pass_or_a_reason(bench, study, begin):
    begin().blind = ("left", "right")
    assert bench.calibrate().faults[0].startswith("No eyes")
    bench.session.start()
    for override in (None, " "):
        with pytest.raises(PursuitLabError, match="did not pass"):
            bench.session.accept(0, override)
    assert (bench.session.state.phase, study.trials()) == (Phase.CALIBRATING, [])
    bench.acquisition.service._driver.blind = ()
    bench.session.accept(0, "cannot hold fixation")
    assert "without a calibration" in measure(record_trial(bench)).summary()["quality"]["reason"]
    assert stored_calibrations(study)[0][1] == "cannot hold fixation"


def test_a_failed_attempt_is_shown_as_failed_and_the_best_is_kept(bench, begin):
    tracker = begin()
    assert not bench.calibrate().faults
    tracker.blind = ("left", "right")
    assert bench.calibrate().faults
    assert best_of(bench.session.calibrator.attempts) == 0


def test_one_eye_can_be_used_when_the_other_is_lost(bench, begin):
    tracker, calibrator = begin(), bench.session.calibrator
    calibrator.begin()
    while "Validating: point 3" not in calibrator.state.activity:
        bench.step()
    tracker.blind = ("left",)
    assert bench.calibrate(lambda: None).faults[-1] == "The right eye alone would pass."
    calibrator.configure(CalibrationSettings(points=5, eye="right"))
    bench.session.accept(0)
    tracker.blind = ()
    assert list(record_trial(bench).eyes_deg) == ["right"]


def test_a_missed_point_is_redone_alone(bench, begin):
    tracker, calibrator = begin(), bench.session.calibrator
    calibrator.begin()
    while calibrator.state.activity.startswith("Calibrating"):
        tracker.blind = ("left", "right") * ("point 3" in calibrator.state.activity)
        bench.step()
    first = bench.calibrate(lambda: None)
    assert first.missed_deg == [first.points_deg[2]]
    calibrator.redo(first.points_deg[2])
    assert calibrator.state.activity == "Calibrating: point 1 of 1"
    second = bench.calibrate(lambda: None)
    assert (second.missed_deg, second.faults) == ([], [])


def test_a_paced_point_waits_for_a_key_that_comes_after_it(bench, begin):
    begin(paced=True)
    calibrator = bench.session.calibrator
    calibrator.begin()
    bench.session.start()
    bench.run_for(10)
    assert (calibrator.state.activity, calibrator.state.awaits_key) == (
        "Calibrating: point 1 of 5",
        True,
    )
    bench.display.keys.append("space")
    bench.run_for(3)
    assert calibrator.state.activity == "Calibrating: point 2 of 5"


def test_drift_stops_the_next_trial_until_it_is_calibrated_away(bench, study, begin):
    tracker, session = begin(), bench.session
    bench.calibrate()
    session.accept(0)
    record_trial(bench)
    tracker.shift_deg += 2.4
    session.start()
    bench.run_until(Phase.PAUSED)
    assert session.state.has_drifted
    assert "° off at the centre" in session.state.trouble.reason
    session.calibrate()
    bench.calibrate()
    session.accept(0)
    record_trial(bench)
    session.repeat()
    record_trial(bench)
    assert study._select("SELECT calibration FROM trials") == [(1,), (2,), (2,)]
    assert study.conditions(3)["drift_check"]["offset_deg"] < 0.6


def test_a_pulled_cable_leaves_a_gap_and_holds_the_next_trial(bench, study, begin):
    tracker, session = begin(check_drift=False), bench.session
    bench.calibrate()
    session.accept(0)
    session.start()
    bench.run_for(2)
    tracker.problem = "The cable is out."
    bench.run_until(Phase.READY)
    session.repeat()
    session.start()
    assert (session.state.phase, session.state.tracker_problem) == (
        Phase.READY,
        "The cable is out.",
    )
    quality = measure(study.recording(1)).summary()["quality"]
    assert (quality["verdict"], quality["longest_gap_s"]) == ("repeat", pytest.approx(2.5, abs=0.1))
    tracker.problem = None
    bench.run_for(0.1)
    assert measure(record_trial(bench)).summary()["quality"]["verdict"] == "good"
    assert study.entry(2).exposure == 2


def test_the_check_and_the_hints_name_what_is_wrong(bench, study, begin):
    tracker, setup = begin(), bench.session.state.plan.setup

    def look():
        bench.run_for(1)
        return glimpse(bench.rig.gaze, bench.rig.frames, bench.clock(), 3)

    def failing(recent):
        findings = check_equipment(recent, bench.rig.opened, bench.rig.problem, study)
        return [finding.name for finding in findings if not finding.is_fine]

    assert (head_hint(look(), setup)[1], failing(look())) == (True, [])
    assert "50 cm from the screen, not the 60" in head_hint(look(), Setup(monitor=MEASURED))[0]
    recent = look()
    recent.newest["head_in_box"] = (0.9, 0.5, 0.5)
    assert head_hint(recent, setup)[0] == "Move the subject to their left."
    tracker.blind = ("right",)
    assert head_hint(look(), setup)[0].startswith("Only the left eye")
    tracker.problem = "The cable is out."
    assert failing(look()) == ["Tracker", "Rate", "Clock"]


def test_a_real_tracker_never_records_on_a_guessed_or_changed_screen(bench):
    with pytest.raises(UnmeasuredScreenError):
        plan_session(
            "S1", short_protocol(), Setup(tracker="smarteye", monitor=Monitor(size_cm=(53, 30)))
        )
    scaled = MEASURED.model_copy(update={"resolution_px": (1536, 864)})
    assert "Check the scale again" in bench.begin(setup=Setup(monitor=scaled)).state.trouble.reason


def test_the_corner_patch_shows_exactly_while_the_target_moves(bench, study):
    bench.begin(setup=Setup(monitor=Monitor(corner_patch=True)))
    recording = record_trial(bench)
    assert bench.display.patches == len(recording.target.time_s)


def test_an_emulated_smart_eye_gives_the_true_gain_and_latency(bench):
    faults = STEADY | {
        "miscalibration_deg": 2,
        "latency_s": 0.03,
        "burst_s": 0.05,
        "drift_ppm": 100,
    }
    setup = Setup(
        tracker="smarteye",
        tracker_settings={"emulate": True, "emulator": faults},
        latency=Latency(display_ms=0, tracker_ms=30),
    )
    bench.begin(short_protocol(1, 13), setup)
    bench.calibrate()
    bench.session.accept(0)
    recording = record_trial(bench)
    bench.session.stop()
    bench.run_for(0.1)
    summary = measure(recording).summary()
    assert (recording.origin, summary["delays_include_latency"]) == ("simulated", False)
    for axis in summary["axes"].values():
        assert axis["pursuit_gain"] == pytest.approx(0.7, abs=0.03)
        assert axis["pursuit_latency_s"] == pytest.approx(0.12, abs=0.01)


@pytest.mark.skipif(not tobii_native.HAS_SDK, reason="Tobii's SDK is not installed")
def test_a_tobii_calibrates_itself_and_gets_its_best_attempt_back(bench):
    tobii, session_step, offset = tobii_native.Tobii(bench.clock), bench.step, [0.0]

    def step():
        [target_deg] = np.nan_to_num(bench.rig.frames.latest(1)["target_deg"]).tolist() or [(0, 0)]
        share = 0.5 + 60 * np.tan(np.radians(target_deg)) / [53, -30] + offset[0]
        tobii.send(tobii_native.GAZE, tobii_native.sample(bench.clock(), share, share))
        session_step()

    bench.step = step
    settings = {"address": tobii_native.ADDRESS}
    session = bench.begin(setup=Setup(tracker="tobii", tracker_settings=settings, monitor=MEASURED))
    good = bench.calibrate()
    assert (good.faults, len(tobii.points)) == ([], 9)
    session.calibrator.configure(CalibrationSettings(points=5))
    offset[0] = 0.05
    assert "° off on average" in bench.calibrate().faults[0]
    session.accept(best_of(session.calibrator.attempts))
    bench.run_for(0.1)
    assert (tobii.record, tobii.calibrating) == (good.device_record, False)
    session.stop()
    bench.run_for(0.1)


def test_an_emulated_eog_is_scaled_from_its_saccades_and_rechecked(bench, study):
    emulator = {"pursuit_gain": 0.7, "noise_uv": 1}
    setup = Setup(
        tracker="eog",
        tracker_settings={"emulate": True, "emulator": emulator},
        calibration=CalibrationSettings(points=5),
    )
    session = bench.begin(short_protocol(2, 10), setup)
    with pytest.raises(PursuitLabError, match="without a scale"):
        session.accept(None, "in a hurry")
    assert bench.calibrate().faults == []
    session.accept(0)
    for _ in range(2):
        gain = measure(record_trial(bench)).summary()["axes"]["x"]["pursuit_gain"]
        assert gain == pytest.approx(0.7, abs=0.05)
    assert study.conditions(2)["drift_check"]["sensitivity"] == pytest.approx(1, abs=0.05)
    assert np.isfinite(study.stream(2, "gaze")["eog_uv"]).all()
