"""Stands in for the native module of Tobii's SDK, under the SDK's real Python layer.

The native library is never loaded, so nothing is searched for and no address is contacted.
"""

import importlib.util
import math
import sys
import threading
import types

import numpy as np

from pursuitlab.drivers.eye import simulate

HAS_SDK = importlib.util.find_spec("tobii_research") is not None
ADDRESS = "tobii-prp://TEST-0001"
GAZE, ERRORS, NOTIFICATIONS, GUIDE = 1, 4, 5, 7
UNLICENSED, UNSUPPORTED, UNREACHABLE, FAILED = 201, 202, 204, 214
#: The SDK's clock and the tracker's, against ours.
SYSTEM_OFFSET_S, DEVICE_OFFSET_S = 5432.1, 77.7
NAN = float("nan")
_NATIVE = "tobiiresearch.interop.python3.tobii_research_interop"
_TILT = math.radians(20)
#: The screen's right, up and out, as a tracker that is tilted towards the face has them.
AXES = np.array(
    [[1, 0, 0], [0, math.cos(_TILT), math.sin(_TILT)], [0, -math.sin(_TILT), math.cos(_TILT)]]
)
CENTRE_MM = np.array([0, 170, 0]) @ AXES


def display_area(width_mm, height_mm):
    corners = {"top_left": (-1, 1), "top_right": (1, 1), "bottom_left": (-1, -1)}
    return {
        name: tuple(CENTRE_MM + np.array([x * width_mm, y * height_mm, 0]) / 2 @ AXES)
        for name, (x, y) in corners.items()
    }


class Tobii:
    """A tracker and the native library. Each public method answers the call of the same name."""

    def __init__(self, clock):
        self.clock = clock
        self.plugged, self.serial_number = True, "TEST-0001"
        self.capabilities = [
            "capability_has_gaze_data",
            "capability_can_do_screen_based_calibration",
            "capability_can_do_monocular_calibration",
        ]
        self.rate_hz, self.area = 60.0, display_area(530, 300)
        #: A status to answer with, by a call's name or by a stream's number.
        self.refusals = {}
        self.searches = [[ADDRESS]]
        self.licence_verdict = 0
        self.streams, self.calls = {}, []
        self.calibrating, self.points, self.record, self.eye_seen = False, [], b"factory", None
        #: Cleared, it keeps a connection attempt waiting.
        self.answering = threading.Event()
        self.answering.set()
        self._install()

    def _install(self):
        native = sys.modules.setdefault(_NATIVE, types.ModuleType(_NATIVE))
        assert not hasattr(native, "__file__"), "the real native library is loaded"
        native.startup = native.cleanup = lambda: None
        native.call_function = self._call

    def _call(self, name, arguments, answer):
        self.calls.append(name)
        local = name in ("get_sdk_version", "get_system_time_stamp", "terminate")
        if name == "get_device":
            assert self.answering.wait(30)
        status = self.refusals.get(arguments[0] if name == "subscribe_to" else name)
        if not (self.plugged or local):
            status = UNREACHABLE
        answer((status, None) if status else getattr(self, name)(*arguments))
        return 0

    def send(self, stream, data):
        if callback := self.streams.get(stream):
            callback(data)

    def notify(self, name, **data):
        kind = f"eyetracker_notification_{name}"
        self.send(NOTIFICATIONS, {"notification_type": kind, "system_time_stamp": 0, **data})

    def unplug(self):
        self.notify("connection_lost")
        self.plugged, self.calibrating, self.record, self.rate_hz = False, False, b"factory", 60.0
        self.streams = {}

    def _device(self, address):
        return {
            "address": address,
            "device_name": "Test",
            "serial_number": self.serial_number if address == ADDRESS else address[-4:],
            "model": "Tobii Pro Spectrum",
            "firmware_version": "1",
            "runtime_version": "1",
            "device_capabilities": tuple(self.capabilities),
            "core_eyetracker": id(self),
        }

    def get_sdk_version(self):
        return 0, "2.1.0"

    def terminate(self):
        return (0,)

    def get_system_time_stamp(self):
        return 0, round((self.clock() + SYSTEM_OFFSET_S) * 1e6)

    def find_all_eyetrackers(self):
        return 0, [self._device(address) for address in self.searches.pop(0)]

    def get_device(self, address):
        return (0, self._device(address)) if address == ADDRESS else (UNREACHABLE, None)

    def get_display_area(self, _):
        return 0, self.area

    def apply_licenses(self, _, keys):
        return 0, [self.licence_verdict] * len(keys)

    def get_all_gaze_output_frequencies(self, _):
        return 0, [60.0, 120.0, 300.0, 1200.0]

    def get_gaze_output_frequency(self, _):
        return 0, self.rate_hz

    def set_gaze_output_frequency(self, _, rate_hz):
        self.rate_hz = rate_hz
        return (0,)

    def subscribe_to(self, stream, _, callback):
        status = 212 if stream in self.streams else 0
        self.streams[stream] = callback
        return (status,)

    def unsubscribe_from(self, stream, _):
        return (0 if self.streams.pop(stream, None) else 213,)

    def calibration_enter_calibration_mode(self, _):
        status, self.calibrating, self.points = 210 * self.calibrating, True, []
        return (status,)

    def calibration_leave_calibration_mode(self, _):
        status, self.calibrating = 211 * (not self.calibrating), False
        return (status,)

    def screen_based_monocular_calibration_collect_data(self, _, x, y, eye):
        self.points.append((x, y, eye))
        return 211 * (not self.calibrating), eye if self.eye_seen is None else self.eye_seen

    def screen_based_calibration_collect_data(self, core, x, y):
        return self.screen_based_monocular_calibration_collect_data(core, x, y, 2)[:1]

    def screen_based_monocular_calibration_discard_data(self, _, x, y, eye):
        self.points = [point for point in self.points if point != (x, y, eye)]
        return (211 * (not self.calibrating),)

    def screen_based_calibration_discard_data(self, core, x, y):
        return self.screen_based_monocular_calibration_discard_data(core, x, y, 2)

    def calibration_compute_and_apply(self, _):
        self.record = repr(self.points).encode()
        return (211 * (not self.calibrating),)

    def monocular_calibration_compute_and_apply(self, core):
        return *self.calibration_compute_and_apply(core), self.points[-1][2]

    def screen_based_calibration_get_calibration_points(self, _):
        sides = {"left_validity": 1, "right_validity": 1}
        keys = ("position", "left_sample_position", "right_sample_position")
        return 0, [dict.fromkeys(keys, point[:2]) | sides for point in self.points]

    def calibration_retrieve(self, _):
        return 0, self.record

    def calibration_apply(self, _, record):
        self.record = record
        return (0,)


def sample(time_s, left=(0.5, 0.5), right=(0.5, 0.5), drift=0.0):
    """Return what the SDK delivers for eyes 60 cm before the screen, looking at shares of it."""
    data = {
        "device_time_stamp": round((DEVICE_OFFSET_S + time_s * (1 + drift)) * 1e6),
        "system_time_stamp": round((SYSTEM_OFFSET_S + time_s) * 1e6),
    }
    for side, share, x_mm in (("left", left, -30), ("right", right, 30)):
        valid = int(not math.isnan(share[0]))
        origin_mm = tuple((CENTRE_MM + np.array([x_mm, 0, 600]) @ AXES).tolist())
        data |= {
            f"{side}_gaze_point_on_display_area": tuple(share),
            f"{side}_gaze_point_in_user_coordinate_system": (NAN,) * 3,
            f"{side}_gaze_origin_in_user_coordinate_system": origin_mm if valid else (NAN,) * 3,
            f"{side}_pupil_diameter": 4.0 if valid else NAN,
            **{f"{side}_{key}_validity": valid for key in ("gaze_point", "gaze_origin", "pupil")},
        }
    return data


def eye_samples(target, settings, start_s, latency_s, drift):
    """Return the simulated eye before a 53 x 30 cm screen, and when each sample was stamped."""
    recording = simulate(target, settings).recording
    stamped_s = start_s + recording.time_s + latency_s
    left, right = (
        (0.5 + 60 * np.tan(np.radians(recording.eyes_deg[side])) / [53, -30]).tolist()
        for side in ("left", "right")
    )
    rows = zip(stamped_s.tolist(), left, right, strict=True)
    return stamped_s, [sample(*row, drift) for row in rows]


def finish_reconnecting():
    for thread in threading.enumerate():
        if thread.name == "tobii reconnection":
            thread.join()
