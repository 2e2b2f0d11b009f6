"""Settings that users type: checked on entry, with errors that name the key."""

from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from pursuitlab.records.errors import PursuitLabError


class Settings(BaseModel):
    """Base of every group of settings. A field's ``title`` is its label in the window."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


SettingsT = TypeVar("SettingsT", bound=Settings)


def parse_settings(kind: type[SettingsT], values: Mapping[str, object], where: str) -> SettingsT:
    """Check ``values``, raising one message that names ``where`` and each wrong key."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            key = ".".join(str(p + 1 if isinstance(p, int) else p) for p in problem["loc"])
            cause = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                cause = "no such setting"
                if len(problem["loc"]) == 1:
                    cause += f" (there are: {', '.join(kind.model_fields) or 'none'})"
            problems.append(f"{key}: {cause}" if key else cause)
        raise PursuitLabError(f"{where}: {'; '.join(problems)}") from None
