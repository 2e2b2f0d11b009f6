import csv
import sys
from contextlib import closing

import numpy as np
import pytest
import tobii_native as native
from driver_bench import Bench
from shared_data import DATA, needs_data
from tobii_native import ADDRESS, ERRORS, GAZE, GUIDE, NAN, display_area, sample

from pursuitlab.drivers.check import listen
from pursuitlab.drivers.tobii.connection import TobiiSettings
from pursuitlab.drivers.tobii.driver import TobiiDriver
from pursuitlab.drivers.tobii.sdk import clock_offset_s, load_sdk
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.screen import Screen

pytestmark = pytest.mark.skipif(not native.HAS_SDK, reason="tobii-research is absent")


class Desk(Bench):
    def __init__(self, **surroundings):
        super().__init__(**surroundings)
        self.tobii = native.Tobii(self.surroundings.clock)
        self.driver = None

    def open(self, address=ADDRESS, **settings):
        self.driver = TobiiDriver(TobiiSettings(address=address, **settings), self.surroundings)
        return self.driver

    def deliver(self, *gaze, after_s=0.1):
        self.sleep(after_s)
        for data in gaze:
            self.tobii.send(GAZE, data)
        return self.driver.read()

    def wait(self, seconds, streaming=False):
        batches = []
        for _ in range(round(seconds / 0.1)):
            batches.append(self.deliver(*[sample(self.now_s)] * streaming))
            native.finish_reconnecting()
        return np.concatenate(batches)


@pytest.fixture
def desk(monkeypatch):
    monkeypatch.setattr("pursuitlab.drivers.tobii.sdk.SEARCH_PAUSE_S", 0)
    desk = Desk()
    yield desk
    if desk.driver:
        desk.driver.close()
    native.finish_reconnecting()
    assert not desk.tobii.streams
    assert not desk.tobii.calibrating


def test_a_sample_becomes_angles_and_positions_on_our_screen(desk):
    desk.open()
    guide = {"left_user_position": (0.8, 0.3, 0.6), "right_user_position": (0.6, 0.3, 0.6)}
    desk.tobii.send(GUIDE, guide | {f"{key}_validity": 1 for key in guide})
    (row,) = desk.deliver(sample(100.02, left=(1, 0), right=(0.25, 0.5)))
    assert row["time_s"] == pytest.approx(100.02, abs=1e-5)
    assert row["device_time_s"] == pytest.approx(177.72)
    np.testing.assert_allclose(np.tan(np.radians(row["left_deg"])) * 60, [26.5, 15], atol=1e-4)
    np.testing.assert_allclose(np.tan(np.radians(row["right_deg"])) * 60, [-13.25, 0], atol=1e-4)
    np.testing.assert_allclose(row["left_eye_mm"], [-30, 0, 600], atol=1e-3)
    np.testing.assert_allclose(row["head_in_box"], [0.3, 0.7, 0.6])
    assert np.isnan(desk.deliver(sample(100.5), after_s=0.55)["head_in_box"]).all()


def test_each_value_has_its_own_validity(desk):
    desk.open()
    flags = {"left_gaze_point_validity": 0, "right_pupil_validity": 0}
    (row,) = desk.deliver(sample(100) | flags | {"right_gaze_origin_validity": 0})
    lost = {name for name in row.dtype.names if np.isnan(row[name]).all()}
    assert lost - {"gaze_deg", "head_in_box", "eog_uv"} == {
        "left_deg",
        "right_pupil_mm",
        "right_eye_mm",
    }


def test_late_bursts_keep_the_times_of_their_stamps(desk):
    desk.open()
    true_s = 99.9 + np.arange(240) / 120
    bursts = [desk.deliver(*map(sample, part), after_s=0.5) for part in np.split(true_s, 4)]
    np.testing.assert_allclose(np.concatenate(bursts)["time_s"], true_s, rtol=0, atol=1e-5)
    assert desk.tobii.calls.count("subscribe_to") == 4


def test_reordered_repeated_and_nearly_equal_stamps_give_increasing_times(desk):
    desk.open()
    first = desk.deliver(*map(sample, [100.02, 100.01, 100.02, 100.020001]))
    second = desk.deliver(*map(sample, [100.015, 100.020001, 100.03]))
    times_s = np.concatenate([first, second])["time_s"]
    np.testing.assert_allclose(times_s, [100.01, 100.02, 100.020001, 100.03], rtol=0, atol=1e-7)


@pytest.mark.parametrize("step_us", [3000, -3000])
def test_a_step_in_the_clock_exchange_leaves_the_spacing_even(desk, step_us):
    desk.open()
    gaze = [sample(100 + index / 100) for index in range(400)]
    for data in gaze[100:]:
        data["system_time_stamp"] += step_us
    rows = np.concatenate([desk.deliver(*gaze[i : i + 5], after_s=0.05) for i in range(0, 400, 5)])
    np.testing.assert_allclose(np.diff(rows["time_s"]), 0.01, rtol=0.003)


def test_the_offset_comes_from_the_quickest_reading(desk):
    ours_s = iter([99.9, 100.3, 99.99, 100.2, 99.9999, 100.0001, 99.5, 100, 100, 101])
    offset_s = clock_offset_s(load_sdk(), lambda: next(ours_s))
    assert offset_s == pytest.approx(-native.SYSTEM_OFFSET_S, abs=1e-5)


def test_samples_that_the_sdk_drops_are_counted():
    desk = Desk(screen=None)
    desk.tobii.area = display_area(340, 190)
    with closing(desk.open()) as driver:
        for index in np.delete(np.arange(300), [7, 8, 200]):
            desk.tobii.send(GAZE, sample(99 + index / 300))
        heard = listen(driver, 0.1, desk.surroundings.clock, desk.sleep)
    expected = {"samples": 297, "rate_hz": 300, "lost": 3, "valid_fraction": 1}
    assert heard == pytest.approx(expected, rel=1e-4)


@needs_data
def test_a_real_dump_gives_its_own_gaze_points_and_distances():
    def parsed(text):
        numbers = tuple(map(float, text.strip("()").split(",")))
        return numbers if len(numbers) > 1 else numbers[0]

    with (DATA / "vendor" / "tobii-sdk-dump.csv").open() as file:
        lines = list(csv.DictReader(file, delimiter=";"))[:-1]  # The last line is cut short.
    gaze = [{key: parsed(text) for key, text in line.items()} for line in lines]
    for data in gaze:  # Its recorder wrote wall time, to the nearest 10 ms.
        data["system_time_stamp"] += (native.SYSTEM_OFFSET_S + 100) * 1e6 - 1.56466617033e15
    screen = Screen(width_cm=59.7, height_cm=33.58, width_px=2560, height_px=1440, distance_cm=60)
    desk = Desk(screen=screen)
    # The corners follow from the dump's points in both of Tobii's frames.
    desk.tobii.area = {
        "top_left": (-298.5, 332.42, 112.95),
        "top_right": (298.5, 332.42, 112.95),
        "bottom_left": (-298.5, 16.86, -1.91),
    }
    with closing(desk.open()):
        rows = np.concatenate([desk.deliver(*gaze[i : i + 9]) for i in range(0, 453, 9)])
    np.testing.assert_allclose(np.diff(rows["time_s"]), 0.011103, rtol=0.005)
    for side, valid in (("left", 448), ("right", 415)):
        assert np.isfinite(rows[f"{side}_deg"][:, 0]).sum() == valid
        eye_mm, point_mm = (
            np.array([data[f"{side}_gaze_{key}_in_user_coordinate_system"] for data in gaze])
            for key in ("origin", "point")
        )
        ours_mm = np.pad(600 * np.tan(np.radians(rows[f"{side}_deg"])), [(0, 0), (0, 1)])
        np.testing.assert_allclose(ours_mm[:, 0], point_mm[:, 0], atol=0.05)
        np.testing.assert_allclose(
            np.linalg.norm(rows[f"{side}_eye_mm"] - ours_mm, axis=1),
            np.linalg.norm(eye_mm - point_mm, axis=1),
            atol=0.05,
        )


def test_a_search_is_repeated_but_not_for_ever(desk):
    desk.tobii.searches = [[], [], [ADDRESS], [], [], []]
    assert TobiiDriver.discover() == {"Tobii Pro Spectrum (TEST-0001)": {"address": ADDRESS}}
    assert TobiiDriver.discover() == {}
    assert not desk.tobii.searches


def test_it_searches_only_when_asked_and_never_guesses(desk):
    with pytest.raises(PursuitLabError, match="address is not set"):
        desk.open(None)
    assert "find_all_eyetrackers" not in desk.tobii.calls
    desk.tobii.searches = [[ADDRESS, "tobii-prp://TEST-0002"], [], [], [], [ADDRESS]]
    with pytest.raises(PursuitLabError, match=r"several.*TEST-0002"):
        desk.open("search")
    with pytest.raises(PursuitLabError, match="No Tobii tracker was found"):
        desk.open("search")
    desk.open("Search")
    assert len(desk.deliver(sample(100))) == 1


def test_the_rate_is_one_that_the_device_offers(desk):
    with pytest.raises(PursuitLabError, match="offers 60, 120, 300, 1200 Hz, not 600"):
        desk.open(rate_hz=600)
    desk.open(rate_hz=300)
    assert desk.tobii.rate_hz == 300


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"plugged": False}, "cannot be reached"),
        ({"refusals": {"get_device": 18}}, "probably expired"),
        ({"refusals": {"get_device": 10}}, "SDK says: An invalid parameter"),
        ({"refusals": {GAZE: native.UNLICENSED}}, "licence does not allow"),
        ({"refusals": {"get_display_area": 14}}, "no valid display area"),
        ({"area": display_area(0, 0)}, "no display area"),
        ({"area": display_area(597, 336)}, r"59.7 × 33.6 cm, and this screen is 53.0 × 30.0"),
    ],
)
def test_a_failure_to_open_has_a_plain_cause(desk, change, cause):
    vars(desk.tobii).update(change)
    with pytest.raises(PursuitLabError, match=cause):
        desk.open()


def test_a_licence_key_is_applied_or_its_refusal_explained(desk, tmp_path):
    key = tmp_path / "key"
    with pytest.raises(PursuitLabError, match="no licence key of that name"):
        desk.open(licence_file=key)
    key.write_bytes(b"key")
    desk.tobii.licence_verdict = 7
    with pytest.raises(PursuitLabError, match="invalid serial number"):
        desk.open(licence_file=key)
    desk.tobii.licence_verdict = 0
    desk.open(licence_file=key)


def test_a_licence_error_in_the_stream_explains_the_silence(desk):
    driver = desk.open()
    desk.tobii.send(ERRORS, {"error": "stream_error_insufficient_license", "message": "201"})
    with pytest.raises(PursuitLabError, match="licence does not allow"):
        listen(driver, 1, desk.surroundings.clock, desk.sleep)


def test_a_model_without_guide_or_eye_openness_streams_and_calibrates(desk):
    desk.tobii.refusals[GUIDE] = native.UNSUPPORTED
    calibration = desk.open().calibration
    calibration.enter("both")
    assert calibration.collect((0, 0))
    assert len(desk.wait(1, streaming=True)) == 10
    assert desk.driver.problem is None


def test_a_pulled_cable_is_a_hole_after_which_rate_and_calibration_are_back(desk):
    calibration = desk.open(rate_hz=300).calibration
    calibration.enter("both")
    calibration.collect((0, 0))
    record = calibration.apply()
    before = desk.wait(1, streaming=True)
    desk.tobii.unplug()
    assert not len(desk.wait(3))
    assert "cannot be reached" in desk.driver.problem
    with pytest.raises(PursuitLabError, match="not connected"):
        calibration.collect((0, 0))
    desk.tobii.plugged = True
    desk.wait(1.5)
    after = desk.deliver(sample(105.5) | {"device_time_stamp": 1000})
    assert desk.driver.problem is None
    assert (desk.tobii.rate_hz, desk.tobii.record) == (300, record)
    assert after["time_s"] - before["time_s"][-1] == pytest.approx([4.6])
    with pytest.raises(PursuitLabError, match="broken off"):
        calibration.apply()


def test_reading_and_closing_do_not_wait_for_a_connection_that_hangs(desk):
    desk.open()
    desk.tobii.answering.clear()
    desk.tobii.notify("connection_lost")
    assert not any(len(desk.deliver()) for _ in range(50))
    desk.driver.close()
    desk.tobii.answering.set()
    native.finish_reconnecting()
    assert desk.tobii.calls.count("get_device") == 2


def test_a_stream_that_dies_without_notice_is_started_again(desk):
    desk.open()
    del desk.tobii.streams[GAZE]
    desk.wait(1, streaming=True)
    assert "sends nothing" in desk.driver.problem
    assert len(desk.wait(4, streaming=True))
    assert desk.driver.problem is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"serial_number": "OTHER"}, "Another tracker"), ({"area": display_area(340, 190)}, "34.0")],
)
def test_another_tracker_or_display_area_gives_no_gaze(desk, change, cause):
    desk.open()
    vars(desk.tobii).update(change)
    desk.tobii.notify("display_area_changed", display_area=desk.tobii.area)
    desk.wait(0.1)
    assert not len(desk.wait(2, streaming=True))
    assert cause in desk.driver.problem


@pytest.mark.parametrize(("eye", "code"), [("both", 2), ("left", 0), ("right", 1)])
def test_a_point_is_redone_and_an_earlier_attempt_restored(desk, eye, code):
    calibration = desk.open().calibration
    calibration.enter(eye)
    corner_deg = tuple(np.degrees(np.arctan([13.25 / 60, 7.5 / 60])))
    assert calibration.collect(corner_deg)
    first = calibration.apply()
    assert calibration.collect((0, 0))
    assert calibration.collect(corner_deg)
    np.testing.assert_allclose(desk.tobii.points, [(0.5, 0.5, code), (0.75, 0.25, code)])
    assert calibration.apply() == desk.tobii.record != first
    calibration.restore(first)
    assert desk.tobii.record == first
    calibration.enter(eye)
    assert not desk.tobii.points


def test_a_missed_point_and_an_empty_or_failed_result_are_ordinary(desk):
    calibration = desk.open().calibration
    calibration.enter("both")
    desk.tobii.refusals = {"screen_based_calibration_collect_data": native.FAILED}
    assert calibration.collect((0, 0)) is False
    assert calibration.apply() is None
    desk.tobii.refusals = {"calibration_compute_and_apply": native.FAILED}
    assert calibration.collect((0, 0)) is True
    assert calibration.apply() is None


@pytest.mark.parametrize(
    "change",
    [
        {"eye_seen": 1},
        {"refusals": {"screen_based_monocular_calibration_collect_data": native.FAILED}},
        {"refusals": {"screen_based_monocular_calibration_collect_data": 216}},
    ],
)
def test_one_eyes_point_fails_unless_that_eye_was_seen(desk, change):
    calibration = desk.open().calibration
    calibration.enter("left")
    vars(desk.tobii).update(change)
    assert calibration.collect((0, 0)) is False


@pytest.mark.parametrize(("kept", "cause"), [(2, "cannot calibrate one eye"), (1, "on a screen")])
def test_a_calibration_that_the_model_lacks_is_refused(desk, kept, cause):
    del desk.tobii.capabilities[kept:]
    with pytest.raises(PursuitLabError, match=cause):
        desk.open().calibration.enter("left")


def test_no_eyes_is_no_problem(desk):
    desk.open()
    rows = desk.deliver(sample(101, (NAN, NAN), (NAN, NAN)), after_s=1)
    assert np.isnan(rows["left_deg"]).all()
    assert desk.driver.problem is None


def test_without_the_sdk_the_message_names_it(desk, monkeypatch):
    monkeypatch.setitem(sys.modules, "tobii_research", None)
    for action in (desk.open, TobiiDriver.discover):
        with pytest.raises(PursuitLabError, match=r"tobii-research 2.1.0, is missing.*Python 3.10"):
            action()
