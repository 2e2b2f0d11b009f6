"""The errors that are meant for users."""

from collections.abc import Mapping, Sequence


class PursuitLabError(Exception):
    """A problem that the user can put right. Its message names the cause and is shown as it is."""


class GeometryNeededError(PursuitLabError):
    """Positions are not angles, and the screen is unknown in whole or in part."""

    def __init__(self, message: str, known: Mapping[str, float] | None = None) -> None:
        super().__init__(message)
        #: What the file and the user have said so far, by the names of ``Screen``'s fields.
        self.known = dict(known or {})


class ScaleNeededError(PursuitLabError):
    """A file holds microvolts, and its channels are unknown."""


class MappingNeededError(PursuitLabError):
    """A table's columns do not say what they hold."""

    def __init__(self, message: str, columns: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.columns = list(columns)
