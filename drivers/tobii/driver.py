"""A Tobii Pro tracker as a source of gaze."""

import math
import threading
from concurrent.futures import Future
from typing import Any

import numpy as np

from pursuitlab.drivers.device_clock import DeviceClock
from pursuitlab.drivers.interface import Driver, Surroundings
from pursuitlab.drivers.tobii.calibration import TobiiCalibration
from pursuitlab.drivers.tobii.connection import Connection, TobiiSettings
from pursuitlab.drivers.tobii.geometry import head_in_box
from pursuitlab.drivers.tobii.sdk import clock_offset_s, load_sdk, plain_errors, search
from pursuitlab.records.arrays import Floats, Records
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.samples import GAZE

#: A Tobii sends samples with or without eyes, so this long without one is a problem.
SILENCE_S = 0.6
#: After this long the connection is made anew. A tracker takes a moment to start its cameras.
GIVE_UP_S = 4.0
RETRY_S = 1.0
SYNCHRONISE_S = 1.0
#: The position guide has no stamps. It counts for the samples that come this soon after it.
GUIDE_LASTS_S = 0.5
_SILENT = "The tracker sends nothing. Check its cable and power."


class TobiiDriver(Driver[TobiiSettings]):
    """Each eye's gaze on the display area, timed by the tracker's stamps."""

    label = "Tobii Pro"
    settings_type = TobiiSettings
    calibrated_by = "device"

    def __init__(self, settings: TobiiSettings, surroundings: Surroundings) -> None:
        super().__init__(settings, surroundings)
        self._sdk = load_sdk()
        self._address = _address(self._sdk, settings.address)
        connection = Connection(self._sdk, self._address, settings, surroundings.screen)
        connection.start()
        self._connection: Connection | None = connection
        self._serial_number = connection.tracker.serial_number
        self.calibration = self._calibration = TobiiCalibration(self._sdk, connection)
        self._attempt: Future[Connection] | None = None
        self._clock = DeviceClock()
        self._last_us = (-math.inf, -math.inf)
        self._offset_s, self._synchronised_s = 0.0, -math.inf
        self._head: Floats = np.full(3, np.nan)
        self._head_s = -math.inf
        self._heard_s = self._retry_s = surroundings.clock()

    @classmethod
    def discover(cls) -> dict[str, dict[str, str]]:
        """Search USB and the network, which takes a few seconds if there is no tracker."""
        return {name: {"address": address} for name, address in search(load_sdk()).items()}

    def read(self) -> Records:
        """Return the new samples, or go on reconnecting."""
        if (connection := self._connection) is None:
            self._await_connection()
            return np.empty(0, GAZE)
        gaze = self._in_order([connection.gaze.popleft() for _ in range(len(connection.gaze))])
        now_s = self.surroundings.clock()
        if gaze:
            self._heard_s, self.problem = now_s, None
        elif now_s - self._heard_s > SILENCE_S:
            self.problem = connection.complaint or self.problem or _SILENT
        silent = now_s - self._heard_s > GIVE_UP_S and not self._calibration.entered
        if connection.broken or silent:
            self.problem = connection.broken or self.problem
            self._reconnect(connection)
        return self._samples(connection, gaze, now_s) if gaze else np.empty(0, GAZE)

    def close(self) -> None:
        """Leave the calibration and unsubscribe."""
        self._calibration.leave()
        if self._connection:
            self._connection.close()
        if self._attempt:
            self._attempt.add_done_callback(_discard)

    def _in_order(self, gaze: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Sort by stamp, and drop repeats and latecomers. A restarted tracker's are neither."""
        device_us, system_us = self._last_us
        fresh = {
            sample["device_time_stamp"]: sample
            for sample in gaze
            if sample["device_time_stamp"] > device_us
            or sample["system_time_stamp"] > system_us + SILENCE_S * 1e6
        }
        return [fresh[stamp_us] for stamp_us in sorted(fresh)]

    def _samples(self, connection: Connection, gaze: list[dict[str, Any]], now_s: float) -> Records:
        samples = connection.display.samples(gaze)
        self._last_us = gaze[-1]["device_time_stamp"], gaze[-1]["system_time_stamp"]
        if now_s - self._synchronised_s > SYNCHRONISE_S:
            self._offset_s = clock_offset_s(self._sdk, self.surroundings.clock)
            self._synchronised_s = now_s
        # The SDK's clock exchange says when the last sample was taken, however late it came. The
        # spacing is the tracker's own, which keeps the exchange's corrections out of velocities.
        taken_s = min(self._last_us[1] / 1e6 + self._offset_s, now_s)
        stamps_s = np.array([sample["device_time_stamp"] for sample in gaze]) / 1e6
        samples["device_time_s"] = stamps_s
        samples["time_s"] = self._clock.times_s(stamps_s, taken_s, slack_s=now_s - taken_s)
        if connection.guide:
            self._head, self._head_s = head_in_box(connection.guide.pop()), now_s
        if now_s - self._head_s < GUIDE_LASTS_S:
            samples["head_in_box"] = self._head
        return samples

    def _reconnect(self, old: Connection | None) -> None:
        attempt: Future[Connection] = Future()
        self._connection, self._attempt = None, attempt
        self._calibration.attach(None)

        def connect() -> None:
            try:
                if old:
                    old.close()
                attempt.set_result(self._connect_again())
            except Exception as error:
                attempt.set_exception(error)

        threading.Thread(target=connect, name="tobii reconnection", daemon=True).start()

    def _connect_again(self) -> Connection:
        connection = Connection(self._sdk, self._address, self.settings, self.surroundings.screen)
        if connection.tracker.serial_number != self._serial_number:
            raise PursuitLabError(f"Another tracker now answers at {self._address}.")
        # A tracker that lost its power may have lost the subject's calibration with it.
        if record := self._calibration.record:
            with plain_errors("restore the calibration"):
                connection.tracker.apply_calibration_data(record)
        connection.start()
        return connection

    def _await_connection(self) -> None:
        now_s = self.surroundings.clock()
        if self._attempt is None:
            if now_s >= self._retry_s:
                self._reconnect(None)
        elif self._attempt.done():
            attempt, self._attempt = self._attempt, None
            try:
                self._connection, self._heard_s = attempt.result(), now_s
            except PursuitLabError as error:
                self.problem, self._retry_s = str(error), now_s + RETRY_S
            self._calibration.attach(self._connection)
            self._clock.restart()


def _discard(attempt: Future[Connection]) -> None:
    if not attempt.exception():
        attempt.result().close()


def _address(sdk: Any, given: str | None) -> str:
    if given is None:
        raise PursuitLabError(
            "The Tobii's address is not set. Search for the tracker in the Set-up step, or set "
            "'address' to 'search' or to the one that Tobii Pro Eye Tracker Manager shows."
        )
    if given.strip().lower() != "search":
        return given.strip()
    found = search(sdk)
    if not found:
        raise PursuitLabError("No Tobii tracker was found. Check its cable, power and driver.")
    if len(found) > 1:
        listed = "; ".join(f"{name} at {address}" for name, address in found.items())
        raise PursuitLabError(f"There are several Tobii trackers, so set 'address': {listed}.")
    return next(iter(found.values()))
