"""Sends the simulated eye as Smart Eye Pro's packets, to this computer only."""

import math
import socket
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np

from pursuitlab.drivers.emulator import Emulator
from pursuitlab.drivers.interface import Surroundings
from pursuitlab.drivers.simulated import SimulatedDriver
from pursuitlab.drivers.smart_eye.gaze import SIDES
from pursuitlab.drivers.smart_eye.geometry import Surface
from pursuitlab.drivers.smart_eye.listener import LOOPBACK
from pursuitlab.drivers.smart_eye.packet import Hit, encode
from pursuitlab.drivers.smart_eye.settings import EmulatorSettings, Stream
from pursuitlab.records.arrays import Floats, Records

#: The tracker has been running for a while.
FIRST_FRAME, FIRST_STAMP_S = 40_000, 800.0
#: The world has x to the subject's left and z ahead, and the screen's centre here.
WORLD_AXES = np.array([-1.0, 1.0, -1.0])
SCREEN_CENTRE_M = np.array([0.02, -0.05, 0.6])
GOOD_QUALITY = 0.9
#: For each degree of miscalibration: a shift, a stretch with a shear, and a bend in x² and y².
SHIFT = np.array([0.8, -0.6])
STRETCH_PER_DEG = np.array([[0.05, 0.02], [-0.01, -0.04]])
BEND_PER_DEG2 = np.array([[0.001, 0.0015], [0.0, -0.001]])


class SmartEyeEmulator(Emulator[EmulatorSettings]):
    """A tracker that is switched on when it is made."""

    settings_type = EmulatorSettings

    def __init__(self, settings: EmulatorSettings, surroundings: Surroundings) -> None:
        super().__init__(settings, surroundings)
        self._start_s = surroundings.clock()
        self._eye = SimulatedDriver(settings, surroundings)
        self._surface = Surface(settings, surroundings.screen)
        self._random = np.random.default_rng([settings.seed, 1])
        self._frame = FIRST_FRAME
        self._queue: deque[tuple[float, bytes]] = deque()
        self._overtaken: list[bytes] = []
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind((LOOPBACK, 0))
        self._socket.setblocking(False)

    @property
    def driver_settings(self) -> dict[str, str]:
        """The port, and whatever else about the stream is not the default."""
        stream = self.settings.model_dump(include=set(Stream.model_fields), exclude_defaults=True)
        return {key: str(value) for key, value in ({"port": self.settings.port} | stream).items()}

    def step(self) -> None:
        """Send the packets that are due."""
        if len(samples := self._eye.read()):
            times_s = samples["device_time_s"].tolist()
            for time_s, items in zip(times_s, self._gaze_items(samples), strict=True):
                self._post(time_s, self._packet(time_s, items))
        elapsed_s = self.surroundings.clock() - self._start_s
        while self._queue and self._queue[0][0] <= elapsed_s:
            with suppress(OSError):  # As on a real network, what cannot be sent is lost.
                self._socket.sendto(self._queue.popleft()[1], (LOOPBACK, self.settings.port))

    def close(self) -> None:
        """Stop sending."""
        self._socket.close()

    def _gaze_items(self, samples: Records) -> list[dict[str, Any]]:
        seen_deg = {side: self._distort(samples[f"{eye}_deg"]) for eye, side in SIDES.items()}
        columns = self._sight("", (seen_deg["Left"] + seen_deg["Right"]) / 2)
        for eye, side in SIDES.items() if self.settings.per_eye else ():
            columns |= self._sight(side, seen_deg[side])
            eye_m = SCREEN_CENTRE_M + samples[f"{eye}_eye_mm"] / 1000 * WORLD_AXES
            columns[f"{side}EyePosition"] = _or_zero(eye_m)
            columns[f"{side}PupilDiameter"] = _or_zero(samples[f"{eye}_pupil_mm"] / 1000)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _distort(self, true_deg: Floats) -> Floats:
        error = SHIFT + true_deg @ STRETCH_PER_DEG + true_deg**2 @ BEND_PER_DEG2
        return np.asarray(true_deg + self.settings.miscalibration_deg * error)

    def _sight(self, side: str, gaze_deg: Floats) -> dict[str, list[Any]]:
        points = self._surface.from_deg(gaze_deg)
        world_m = SCREEN_CENTRE_M + self._surface.to_cm(points) / 100 @ np.diag(WORLD_AXES)[:2]
        hits = [
            [] if math.isnan(x) else [Hit(point_m, (x, y, 0.0), self.settings.object)]
            for (x, y), point_m in zip(points.tolist(), world_m.tolist(), strict=True)
        ]
        return {
            f"{side}GazeDirectionQ": [GOOD_QUALITY * len(hit) for hit in hits],
            f"{side}ClosestWorldIntersection": hits,
        }

    def _packet(self, time_s: float, gaze: dict[str, Any]) -> bytes:
        settings = self.settings
        stamp_s = FIRST_STAMP_S + time_s * (1 + settings.drift_ppm / 1e6)
        self._frame += 1
        items = {"FrameNumber": self._frame, "TimeStamp": round(stamp_s * 1e9 / settings.tick_ns)}
        return encode({name: v for name, v in (items | gaze).items() if name != settings.omit})

    def _post(self, time_s: float, packet: bytes) -> None:
        faults = self.settings
        lose, repeat, delay, damage, cut = self._random.random(5).tolist()
        silent = time_s % (faults.silence_after_s + faults.silence_s) > faults.silence_after_s
        if silent or lose < faults.loss:
            return
        packets = [packet] * (1 + (repeat < faults.repeats))
        if damage < faults.garbage:
            packets.append(packet[: int(cut * len(packet))])
        if delay < faults.reordering and not self._overtaken:
            self._overtaken = packets
            return
        due_s = math.ceil(time_s / faults.burst_s) * faults.burst_s if faults.burst_s else time_s
        self._queue.extend((due_s + faults.latency_s, p) for p in packets + self._overtaken)
        self._overtaken = []


def _or_zero(values: Floats) -> list[Any]:
    return list(np.where(np.isnan(values), 0.0, values).tolist())
