"""Tobii's SDK, loaded late since that starts its native library, and its errors in plain words."""

import importlib
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pursuitlab.records.clock import Clock
from pursuitlab.records.errors import PursuitLabError

#: A first search can miss a tracker that is there.
SEARCHES = 3
SEARCH_PAUSE_S = 1.0
CLOCK_READINGS = 5

UNREACHABLE = "The tracker cannot be reached. Check its cable and power."
UNLICENSED = (
    "The tracker's licence does not allow research use. Consumer models need a key from Tobii, "
    "given as 'licence_file'."
)
#: The SDK's exceptions have no base of their own, so they go by name.
_CAUSES = {
    "EyeTrackerConnectionFailedError": UNREACHABLE,
    "EyeTrackerUnavailableError": UNREACHABLE,
    "EyeTrackerLicenseError": UNLICENSED,
    "EyeTrackerSavedLicenseFailedToApplyError": "The licence stored in the tracker was refused. "
    "It has probably expired.",
    "EyeTrackerFeatureNotSupportedError": "This model cannot do that.",
    "EyeTrackerDisplayAreaNotValidError": "The tracker has no valid display area. Set one in "
    "Tobii Pro Eye Tracker Manager.",
    "EyeTrackerInvalidOperationError": "The tracker is in another state. Close any other program "
    "that uses it.",
    "EyeTrackerOperationFailedError": "The tracker is busy. Close any other program that uses it.",
}


def load_sdk() -> Any:
    """Return the ``tobii_research`` module."""
    try:
        return importlib.import_module("tobii_research")
    except (ImportError, OSError) as error:
        raise PursuitLabError(
            f"Tobii's SDK, the package tobii-research 2.1.0, is missing or does not load ({error})."
            " It exists for Python 3.10 on macOS and on x86-64 Windows and Linux; this is Python "
            f"{platform.python_version()} on {platform.machine()}. The other trackers work."
        ) from None


@contextmanager
def plain_errors(action: str) -> Iterator[None]:
    """Turn the SDK's exceptions into a message that says what could not be done, and why."""
    try:
        yield
    except Exception as error:
        name = type(error).__name__
        if not name.startswith("EyeTracker") and not isinstance(error, ValueError):
            raise
        cause = _CAUSES.get(name, f"Tobii's SDK says: {error}")
        raise PursuitLabError(f"Cannot {action}. {cause}") from None


def search(sdk: Any) -> dict[str, str]:
    """Look on USB and the network, and return each tracker's address by its name."""
    for attempt in range(SEARCHES):
        time.sleep(SEARCH_PAUSE_S if attempt else 0)
        with plain_errors("search for Tobii trackers"):
            trackers = sdk.find_all_eyetrackers()
        if trackers:
            break
    return dict(sorted((f"{t.model} ({t.serial_number})", t.address) for t in trackers))


def clock_offset_s(sdk: Any, clock: Clock) -> float:
    """Return our clock minus the SDK's, from the quickest of a few readings of both."""
    readings = [
        (clock(), sdk.get_system_time_stamp() / 1e6, clock()) for _ in range(CLOCK_READINGS)
    ]
    before_s, theirs_s, after_s = min(readings, key=lambda reading: reading[2] - reading[0])
    return float((before_s + after_s) / 2 - theirs_s)
