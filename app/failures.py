"""Turns any error into one message for the user."""

import traceback
from concurrent.futures import CancelledError
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from platformdirs import user_log_path

from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.version import VERSION


def explain(error: BaseException) -> str:
    """Return the error's cause in plain words. An unexpected one is also logged."""
    if isinstance(error, PursuitLabError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    log = user_log_path("pursuitlab", appauthor=False) / "errors.log"
    # Only places in the code are logged: messages and folders may hold a subject's or user's name.
    places = [
        f"  {'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno} in {frame.name}\n"
        for frame in traceback.extract_tb(error.__traceback__)
    ]
    with suppress(OSError):
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8") as file:
            file.write(f"{datetime.now():%Y-%m-%d %H:%M} {VERSION} {type(error).__name__}\n")
            file.writelines(places)
    return (
        f"PursuitLab met an unexpected error ({type(error).__name__}: {error}). To have it mended, "
        f"send the developers {log}, which holds no personal data."
    )


def problem_with(source: Path, error: Exception) -> str:
    """Explain why one of several sources failed. A cancellation is for all, and is raised again."""
    if isinstance(error, CancelledError):
        raise error
    cause = explain(error)
    return cause if source.name in cause else f"{source}: {cause}"
