"""What the window remembers on this workstation."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_config_path, user_documents_path
from pydantic import Field, ValidationError

from pursuitlab.app.live.setup import CalibrationSettings, Latency, Monitor
from pursuitlab.records.settings import Settings


def _file() -> Path:
    return user_config_path("pursuitlab", appauthor=False) / "preferences.json"


class Preferences(Settings):
    """The last choices. Losing them loses no data, so a damaged file is simply ignored."""

    study: Path | None = None
    protocol: str = "pursuit"
    tracker: str = "simulated"
    settings_by_tracker: dict[str, dict[str, Any]] = Field(default_factory=dict)
    latency_by_tracker: dict[str, Latency] = Field(default_factory=dict)
    monitor: Monitor | None = None
    calibration: CalibrationSettings = CalibrationSettings()

    @classmethod
    def load(cls) -> "Preferences":
        """Return the stored preferences, or the defaults."""
        try:
            return cls.model_validate_json(_file().read_bytes())
        except (OSError, ValidationError):
            return cls()

    def save(self) -> None:
        """Store the preferences, if the disk allows."""
        with suppress(OSError):
            _file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            _file().write_text(self.model_dump_json(indent=2), "utf-8")

    @property
    def study_or_default(self) -> Path:
        """The last study if it is still there, or else the one for a first-time user."""
        if self.study and self.study.is_dir():
            return self.study
        return user_documents_path() / "PursuitLab study"
