"""One connection to a Tobii tracker, from its set-up to its loss."""

from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field

from pursuitlab.drivers.check import NOMINAL_SCREEN
from pursuitlab.drivers.tobii.geometry import Display
from pursuitlab.drivers.tobii.sdk import UNLICENSED, UNREACHABLE, plain_errors
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.screen import Screen
from pursuitlab.records.settings import Settings

#: Nearly a minute of the fastest tracker.
QUEUED_SAMPLES = 2**16
#: A licence key is a few kilobytes.
LARGEST_LICENCE_BYTES = 2**20
_STREAM_ERRORS = {
    "stream_error_connection_lost": UNREACHABLE,
    "stream_error_insufficient_license": UNLICENSED,
    "stream_error_too_many_subscribers": "Too many programs are using the tracker.",
}


class TobiiSettings(Settings):
    """An ``address`` of ``search`` looks for the only tracker there is."""

    address: str | None = Field(
        default=None, min_length=1, max_length=300, title="Address, or 'search'"
    )
    rate_hz: float | None = Field(default=None, gt=0, le=10_000, title="Sampling rate (Hz)")
    licence_file: Path | None = Field(default=None, title="Licence key file")


class Connection:
    """Making one may take seconds.

    The SDK's thread holds up the stream while a callback runs, and swallows what that raises. So
    the callbacks only store what they are given.
    """

    def __init__(
        self, sdk: Any, address: str, settings: TobiiSettings, screen: Screen | None
    ) -> None:
        self._sdk = sdk
        self._subscribed: list[str] = []
        self.gaze: deque[dict[str, Any]] = deque(maxlen=QUEUED_SAMPLES)
        self.guide: deque[dict[str, Any]] = deque(maxlen=1)
        #: Why the connection can no longer be trusted, even if samples come again.
        self.broken: str | None = None
        #: The last thing that the tracker complained of, which may explain a silence.
        self.complaint: str | None = None
        with plain_errors(f"connect to the Tobii at {address}"):
            self.tracker = sdk.EyeTracker(address)
            if settings.licence_file:
                self._apply_licence(settings.licence_file)
            self.display = Display(self.tracker.get_display_area(), screen or NOMINAL_SCREEN)
            if screen:
                self.display.verify()
            if settings.rate_hz:
                self._set_rate(settings.rate_hz)

    def start(self) -> None:
        """Subscribe, once for all trials. Errors come first, since gaze may only fail later."""
        sdk = self._sdk
        try:
            self._subscribe(sdk.EYETRACKER_STREAM_ERRORS, self._on_error)
            self._subscribe(sdk.EYETRACKER_NOTIFICATION_CONNECTION_LOST, self._on_loss)
            self._subscribe(sdk.EYETRACKER_NOTIFICATION_DISPLAY_AREA_CHANGED, self._on_new_area)
            self._subscribe(sdk.EYETRACKER_NOTIFICATION_DEVICE_FAULTS, self._on_faults)
            with suppress(PursuitLabError):  # Not every model has a position guide.
                self._subscribe(sdk.EYETRACKER_USER_POSITION_GUIDE, self.guide.append)
            self._subscribe(sdk.EYETRACKER_GAZE_DATA, self.gaze.append)
        except PursuitLabError:
            self.close()
            raise

    def close(self) -> None:
        """Unsubscribe, as far as the tracker still answers."""
        while self._subscribed:
            with suppress(PursuitLabError), plain_errors("stop the tracker"):
                self.tracker.unsubscribe_from(self._subscribed.pop())

    def _subscribe(self, kind: str, callback: Any) -> None:
        # The SDK keeps even a subscription that failed, and would refuse the next.
        self._subscribed.append(kind)
        with plain_errors("start the Tobii's stream"):
            self.tracker.subscribe_to(kind, callback, as_dictionary=True)

    def _apply_licence(self, path: Path) -> None:
        try:
            if not path.is_file() or path.stat().st_size > LARGEST_LICENCE_BYTES:
                raise PursuitLabError(f"{path}: there is no licence key of that name.")
            key = path.read_bytes()
        except OSError as error:
            raise PursuitLabError(f"{path}: {error.strerror}") from None
        for failure in self.tracker.apply_licenses(key):
            cause = failure.validation_result.removeprefix("license_").replace("_", " ")
            raise PursuitLabError(f"{path}: the tracker refused this licence key ({cause}).")

    def _set_rate(self, rate_hz: float) -> None:
        rates_hz = self.tracker.get_all_gaze_output_frequencies()
        if rate_hz not in rates_hz:
            offered = ", ".join(f"{rate:g}" for rate in sorted(rates_hz))
            raise PursuitLabError(
                f"This {self.tracker.model} offers {offered} Hz, not {rate_hz:g}."
            )
        if rate_hz != self.tracker.get_gaze_output_frequency():
            self.tracker.set_gaze_output_frequency(rate_hz)

    def _on_error(self, report: dict[str, Any]) -> None:
        other = f"The tracker reports: {report.get('message')}"
        self.complaint = _STREAM_ERRORS.get(str(report.get("error")), self.complaint or other)

    def _on_faults(self, report: dict[str, Any]) -> None:
        if report.get("faults") not in (None, "", "ok"):
            self.complaint = f"The tracker reports a fault: {report['faults']}"

    def _on_loss(self, _: object) -> None:
        self.broken = UNREACHABLE

    def _on_new_area(self, _: object) -> None:
        self.broken = "Another program changed the tracker's display area."
