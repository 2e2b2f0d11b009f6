"""A Tobii's own calibration, point by point."""

from contextlib import suppress
from typing import Any, Literal

from pursuitlab.drivers.interface import DeviceCalibration
from pursuitlab.drivers.tobii.connection import Connection
from pursuitlab.drivers.tobii.sdk import plain_errors
from pursuitlab.records.errors import PursuitLabError


class TobiiCalibration(DeviceCalibration):
    """Outlasts a connection, so that the next one gets the same calibration."""

    def __init__(self, sdk: Any, connection: Connection) -> None:
        self._sdk = sdk
        self._connection: Connection | None = connection
        #: The SDK's calibration while one is under way, and its argument for the eye, if any.
        self._mode: Any = None
        self._eye: tuple[str, ...] = ()
        self._successes: set[str] = set()
        self._tried: set[tuple[float, float]] = set()
        #: The calibration in use, if we made it.
        self.record: bytes | None = None

    @property
    def entered(self) -> bool:
        """Whether a calibration is under way."""
        return self._mode is not None

    def attach(self, connection: Connection | None) -> None:
        """Change the connection. The points of an unfinished calibration go with the old one."""
        self._connection, self._mode = connection, None

    def enter(self, eye: Literal["both", "left", "right"]) -> None:
        """Begin a calibration with no points."""
        self.leave()
        sdk, tracker = self._sdk, self._connected().tracker
        if sdk.CAPABILITY_CAN_DO_SCREEN_BASED_CALIBRATION not in tracker.device_capabilities:
            raise PursuitLabError(f"This {tracker.model} cannot be calibrated on a screen.")
        self._successes, self._eye, self._tried = {sdk.CALIBRATION_STATUS_SUCCESS}, (), set()
        if eye == "both":
            mode = sdk.ScreenBasedCalibration(tracker)
        elif sdk.CAPABILITY_CAN_DO_MONOCULAR_CALIBRATION in tracker.device_capabilities:
            mode = sdk.ScreenBasedMonocularCalibration(tracker)
            self._eye = (getattr(sdk, f"SELECTED_EYE_{eye.upper()}"),)
            self._successes.add(getattr(sdk, f"CALIBRATION_STATUS_SUCCESS_{eye.upper()}_EYE"))
        else:
            raise PursuitLabError(f"This {tracker.model} cannot calibrate one eye. Choose both.")
        with plain_errors("begin the calibration"):
            mode.enter_calibration_mode()
        self._mode = mode

    def collect(self, point_deg: tuple[float, float]) -> bool:
        """Take the point that is looked at now, in place of an earlier try; tell if that worked."""
        point, mode = self._connected().display.from_deg(point_deg), self._under_way()
        with plain_errors("calibrate this point"):
            if point in self._tried:
                mode.discard_data(*point, *self._eye)
            self._tried.add(point)
            try:
                # A failure is a non-empty string too.
                return mode.collect_data(*point, *self._eye) in self._successes
            except IndexError:  # The SDK's answer when a tracker is too busy for one eye's point.
                return False

    def apply(self) -> bytes | None:
        """Use the points so far; return the device's record of them, or ``None`` on failure."""
        mode = self._under_way()
        with plain_errors("compute the calibration"):
            try:
                status = mode.compute_and_apply().status
            except ValueError:  # The SDK's answer when the tracker succeeds with no samples.
                return None
            if status not in self._successes:
                return None
            self.record = self._connected().tracker.retrieve_calibration_data() or None
        return self.record

    def leave(self) -> None:
        """End the calibration, if one was entered. A tracker that is gone has ended it itself."""
        mode, self._mode = self._mode, None
        if mode:
            with suppress(PursuitLabError), plain_errors("end the calibration"):
                mode.leave_calibration_mode()

    def restore(self, record: bytes) -> None:
        """Go back to an earlier result of ``apply``."""
        with plain_errors("restore the calibration"):
            self._connected().tracker.apply_calibration_data(record)
        self.record = record

    def _connected(self) -> Connection:
        if self._connection is None:
            raise PursuitLabError("The tracker is not connected. Calibrate when it is back.")
        return self._connection

    def _under_way(self) -> Any:
        if self._mode is None:
            raise PursuitLabError("The tracker's calibration was broken off. Begin it again.")
        return self._mode
