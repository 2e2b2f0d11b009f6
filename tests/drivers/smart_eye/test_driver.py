import socket
import struct
import sys
from contextlib import ExitStack, closing

import numpy as np
import pytest
from driver_bench import Bench, drawn, frames_of
from shared_data import DATA, needs_data

from pursuitlab.drivers.check import listen
from pursuitlab.drivers.eye import EyeSettings, simulate
from pursuitlab.drivers.smart_eye.driver import SmartEyeDriver
from pursuitlab.drivers.smart_eye.packet import Hit, encode
from pursuitlab.drivers.smart_eye.settings import NEEDED, SmartEyeSettings
from pursuitlab.records.calibration import polynomial_terms
from pursuitlab.records.errors import PursuitLabError

CAPTURE = DATA / "smart-eye" / "SEP_DEFAULT_LICENSE_ALL_OUTPUT.bin"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs all of 127.0.0.0/8")


def frame(index, at=(960, 540), name="Screen", first=0, tick_ns=100, **items):
    """The least that will do, at 100 Hz."""
    needed = {
        "FrameNumber": (first + index) % 2**32,
        "TimeStamp": (500 + index) * 10**7 // tick_ns,
        "GazeDirectionQ": 0.49,
        "ClosestWorldIntersection": [Hit((0, 0, 0), (*at, 0), name)],
    }
    return encode({key: value for key, value in (needed | items).items() if value is not None})


class Desk(Bench, ExitStack):
    def __init__(self):
        Bench.__init__(self)
        ExitStack.__init__(self)

    def socket(self, host="127.0.0.1"):
        opened = self.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        opened.bind((host, 0))
        return opened

    def open(self, **values):
        with self.socket() as free:
            self.port = free.getsockname()[1]
        settings = SmartEyeSettings(port=self.port, **values)
        self.driver = self.enter_context(closing(SmartEyeDriver(settings, self.surroundings)))
        self.sender = self.socket()
        return self.driver

    def play(self, datagrams, rest_s=0.7):
        """Send one each 10 ms, or nothing for a None, and note the problem after the last."""
        batches = []
        for datagram in datagrams:
            self.sleep(0.01)
            if datagram is not None:
                self.sender.sendto(datagram, ("127.0.0.1", self.port))
            batches.append(self.driver.read())
        self.problem = self.driver.problem
        self.sleep(rest_s)
        return np.concatenate([*batches, self.driver.read()])

    def rehearse(self, duration_s, **faults):
        driver = self.open(emulate=True, emulator=faults)
        frames = frames_of(drawn(duration_s=duration_s), self.now_s)
        return self.run(driver, frames, self.now_s + np.arange(0.025, duration_s, 0.025))


@pytest.fixture
def desk():
    with Desk() as desk:
        yield desk


@pytest.mark.parametrize(
    ("settings", "point"),
    [
        ({}, (1440, 270)),
        ({"width_px": 3840, "height_px": 2160}, (2880, 540)),
        ({"unit": "fraction"}, (0.75, 0.25)),
        ({"unit": "metre", "y_direction": "up"}, (0.3975, 0.225)),
    ],
)
def test_each_unit_gives_the_same_angles(desk, settings, point):
    desk.open(object="ScreenCS.Screen", **settings)
    (row,) = desk.play([frame(0, point, "ScreenCS.Screen")])
    np.testing.assert_allclose(60 * np.tan(np.radians(row["gaze_deg"])), [13.25, 7.5], atol=1e-4)
    assert (row["time_s"], row["device_time_s"]) == pytest.approx((100.01, 5))


def test_poor_quality_a_miss_and_another_object_are_lost_samples_but_no_problem(desk):
    desk.open()
    rows = desk.play(
        [
            frame(0),
            frame(1, GazeDirectionQ=0.1),
            frame(2, GazeDirectionQ=np.nan),
            frame(3, ClosestWorldIntersection=[]),
            frame(4, name="Keyboard"),
            frame(5, (np.inf, 0)),
        ]
    )
    assert np.isfinite(rows["gaze_deg"][:, 0]).tolist() == [True] + [False] * 5
    assert desk.problem is None


def test_each_eye_has_its_own_gaze_quality_and_pupil(desk):
    desk.open()
    left = {"LeftClosestWorldIntersection": [Hit((0, 0, 0), (0, 540, 0), "Screen")]}
    right = {"RightClosestWorldIntersection": [Hit((0, 0, 0), (900, 540, 0), "Screen")]}
    pupils = {"LeftPupilDiameter": 0.003, "RightPupilDiameter": 0.0}
    (row,) = desk.play([frame(0, **left, **right, **pupils, RightGazeDirectionQ=0.0)])
    assert row["left_deg"] == pytest.approx([-23.83, 0], abs=0.01)
    assert row["left_pupil_mm"] == pytest.approx(3)
    assert np.isnan([*row["right_deg"], *row["gaze_deg"], row["right_pupil_mm"]]).all()


@pytest.mark.parametrize("first", [0, 2**32 - 4])
def test_frames_come_out_once_and_in_order_and_lost_ones_are_holes(desk, first):
    desk.open()
    order = [1, 0, 2, 2, 4, 3, 6, *range(8, 20), 7, 20, 3, 21]
    rows = desk.play([frame(index, first=first) for index in order])
    kept = np.delete(np.arange(22), [5, 7])
    np.testing.assert_allclose(rows["device_time_s"], 5 + kept / 100)
    assert (np.diff(rows["time_s"]) > 0).all()


@pytest.mark.parametrize(
    "after",
    [
        [frame(index) for index in range(-400, -300)],
        [frame(index) for index in range(100, 200)],
        [frame(index, first=-200) for index in range(200, 300)],
    ],
    ids=["all restarted", "clock stood still", "counter reset"],
)
def test_after_a_silence_it_goes_on_at_the_right_time(desk, after):
    desk.open()
    desk.play([*map(frame, range(100)), *[None] * 100], rest_s=0)
    assert "No packets come" in desk.problem
    np.testing.assert_allclose(desk.play(after)["time_s"], 102.01 + np.arange(100) / 100, atol=1e-3)
    assert desk.problem is None


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        *((lambda i, item=item: frame(i, **{item: None}), f"lacks {item}:") for item in NEEDED),
        (lambda i: frame(i, name="Left.Screen"), "called 'Screen', only 'Left.Screen'"),
        (lambda i: frame(i, (0.49, 0.46)), r"\(0.49, 0.46\), which is hardly in pixels"),
        (lambda i: frame(i, tick_ns=1000), "about 1000 ns, not 100 ns"),
        (lambda i: frame(i, tick_ns=1), "about 1 ns, not 100 ns"),
        (lambda i: frame(i, TimeStamp=0, GazeDirectionQ=0), "stands still"),
        (lambda i: b"hello", "is not Smart Eye's"),
        (lambda i: None, r"No packets come to 127.0.0.1.*set 'address'"),
    ],
)
def test_a_check_names_what_is_wrong(desk, make, cause):
    driver, indices = desk.open(), iter(range(999))

    def sleep(seconds):
        desk.sleep(seconds)
        if datagram := make(next(indices)):
            desk.sender.sendto(datagram, ("127.0.0.1", desk.port))

    with pytest.raises(PursuitLabError, match=cause):
        listen(driver, 1, desk.surroundings.clock, sleep)


def test_pixels_are_not_taken_for_metres(desk):
    desk.open(unit="metre")
    assert np.isnan(desk.play([frame(0)] + [None] * 9)["gaze_deg"]).all()
    assert "hardly in metres" in desk.problem


def test_another_time_unit_works_once_it_is_set(desk):
    desk.open(tick_ns=1000)
    rows = desk.play([frame(index, tick_ns=1000) for index in range(100)])
    np.testing.assert_allclose(np.diff(rows["time_s"]), [0.01] * 99, rtol=1e-6)


@linux_only
def test_only_the_named_computer_is_heard(desk):
    desk.open(address="127.0.0.2")
    assert not len(desk.play([frame(0)]))
    assert "Packets from 127.0.0.1 are ignored" in desk.driver.problem
    desk.sender = desk.socket("127.0.0.2")
    assert len(desk.play([frame(1)])) == 1


def test_a_port_in_use_is_named(desk):
    port = desk.socket().getsockname()[1]
    with pytest.raises(PursuitLabError, match=f"UDP port {port}.*no other program"):
        SmartEyeDriver(SmartEyeSettings(port=port), desk.surroundings)


@needs_data
def test_the_real_packet_is_a_sample_with_pupils_and_no_gaze(desk):
    desk.open()
    (row,) = desk.play([CAPTURE.read_bytes()])
    assert (row["device_time_s"], row["left_pupil_mm"]) == pytest.approx((846.2866257, 2.987227))
    assert np.isnan(row["gaze_deg"]).all()


def test_damaged_packets_neither_crash_it_nor_keep_it_from_recovering(desk):
    random = np.random.default_rng(0)
    hit = [Hit((0.1, 0.2, 0.6), (500, 400, 0), "Screen")]
    more = {"LeftClosestWorldIntersection": hit, "LeftEyePosition": (0, 0, 1)}
    wild = [struct.pack(">d", value) for value in (np.nan, np.inf, -1e308, 1e-320)]

    def damaged(index):
        data = bytearray(frame(index, **more, LeftPupilDiameter=0.004))
        at = random.integers(len(data) - 8)
        data[at : at + 8] = wild[index % 4] if index % 3 else random.bytes(8)
        return bytes(data)

    desk.open()
    before = desk.play(map(damaged, range(1500)), rest_s=0)
    after = desk.play([frame(index, **more) for index in range(1500, 1800)])
    assert (np.diff(np.concatenate([before, after])["time_s"]) > 0).all()
    np.testing.assert_allclose(after["time_s"][-50:], 117.51 + np.arange(50) / 100, atol=0.01)


def test_a_rehearsal_is_simulated_and_follows_what_is_drawn(desk):
    rows = desk.rehearse(3, repeats=0.2, reordering=0.2, garbage=0.2, blinks_per_min=60)
    settings = EyeSettings(rate_hz=120, blinks_per_min=60)
    truth = simulate(drawn(duration_s=3), settings).recording
    assert len(rows) > 350
    np.testing.assert_allclose(rows["left_deg"], truth.eyes_deg["left"][: len(rows)], atol=1e-3)
    np.testing.assert_allclose(np.nanmean(rows["left_eye_mm"], axis=0), [-31.5, 0, 600], atol=5)
    assert SmartEyeDriver.origin_of(desk.driver.settings) == "simulated"
    assert SmartEyeDriver.origin_of(SmartEyeSettings()) == "measured"


def test_the_emulator_loses_falls_silent_and_drifts_as_told(desk):
    rows = desk.rehearse(3, loss=0.2, silence_s=1, silence_after_s=1.5, drift_ppm=1e4)
    steps_s = np.diff(rows["device_time_s"])
    assert len(rows) == pytest.approx(0.8 * 2 * 120, rel=0.1)
    assert steps_s.max() == pytest.approx(1, abs=0.06)
    assert steps_s.min() == pytest.approx(1.01 / 120, rel=1e-4)


def test_the_emulators_miscalibration_is_one_that_a_mapping_undoes(desk):
    rows = desk.rehearse(3, miscalibration_deg=2, per_eye=False, blinks_per_min=0)
    settings = EyeSettings(rate_hz=120, blinks_per_min=0)
    true_deg = simulate(drawn(duration_s=3), settings).recording.gaze_deg[: len(rows)]
    terms = polynomial_terms(rows["gaze_deg"].astype(float))
    assert np.hypot(*(rows["gaze_deg"] - true_deg).T).mean() > 1.5
    assert np.abs(terms @ np.linalg.lstsq(terms, true_deg)[0] - true_deg).max() < 0.05
